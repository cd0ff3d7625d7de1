"""Gives each process its own seeded randomness and identity."""

from __future__ import annotations

import os
import random
import socket
import uuid
import weakref
from collections.abc import Callable

from greenlet import getcurrent

from .scheduler import SimThread, current, replace, simulate

# Generators that were made without a seed before any run, as at the top of a module.
_unseeded: list[weakref.ref[random.Random]] = []


def install() -> None:
    _install_seed()
    for name in random.__all__:
        if isinstance(getattr(getattr(random, name), "__self__", None), random.Random):
            replace(random, name, _on_own_generator(name))
    simulate(os, "urandom", lambda caller, count: caller.process.random.randbytes(count))
    vars(random).update(_urandom=os.urandom)
    vars(uuid).update(_generate_time_safe=None)
    simulate(uuid, "getnode", lambda caller: caller.process.id + 1)
    simulate(os, "getpid", lambda caller: caller.process.pid)
    simulate(socket, "gethostname", _host_name)
    simulate(socket, "getfqdn", lambda caller, name="": name or _host_name(caller))


def reset(seed: int) -> None:
    vars(uuid).update(_last_timestamp=None)
    for index, reference in enumerate(_unseeded):
        if generator := reference():
            generator.seed(seed + (index << 64))


def _host_name(caller: SimThread) -> str:
    return caller.process.name.replace(" ", "-")


def _on_own_generator(name: str) -> Callable[..., object]:
    method, shared = getattr(random.Random, name), getattr(random, name).__self__

    def draw(*args: object, **kwargs: object) -> object:
        caller = getcurrent()
        return method(caller.process.random if type(caller) is SimThread else shared, *args, **kwargs)

    return draw


def _install_seed() -> None:
    real = random.Random.seed

    def seed(self: random.Random, a: int | float | str | bytes | None = None, version: int = 2) -> None:
        if a is None:
            if caller := current():
                a = caller.process.choices.getrandbits(64)
            else:
                _unseeded.append(weakref.ref(self))
        real(self, a, version)

    random.Random.seed = seed  # type: ignore[method-assign,assignment]
