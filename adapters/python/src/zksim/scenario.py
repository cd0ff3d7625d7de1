"""Says which code to test, with which workload and settings."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from types import SimpleNamespace
from typing import Any, Literal, TypeVar

from . import campaign
from .actor import Actor

Family = Literal[
    "lock",
    "election",
    "barrier",
    "queue",
    "work-queue",
    "cache",
    "config",
    "registry",
    "counter",
    "lease",
    "partitioner",
    "ttl-node",
]
Code = TypeVar("Code", bound=Callable[[Actor], object])

_REQUIRED_METHODS = {
    "lock": ("acquire", "release"),
    "election": ("campaign", "resign"),
    "barrier": ("enter",),
    "queue": ("put", "take"),
    "work-queue": ("put", "claim", "acknowledge", "requeue"),
    "cache": ("nodes",),
    "config": ("set", "delete", "subscribe", "values"),
    "registry": ("register", "unregister", "records"),
    "counter": ("increment", "get"),
    "lease": ("try_acquire",),
    "partitioner": ("join", "acquire_share", "holds", "release", "leave"),
    "ttl-node": ("start", "set_data"),
}


class BaseScenario:
    """What all scenarios have."""

    def __init__(self, demand: Iterable[str], waive: Iterable[str], settings: dict[str, object]) -> None:
        self.about = ""
        """One line for `zksim list`."""
        self.expect: str | None = None
        """The property that the code is known to break, for `zksim list`."""
        self._demand, self._waive = ([names] if isinstance(names, str) else list(names) for names in (demand, waive))
        # The checkers' allowances follow this setting, and it is what a plain KazooClient asks for.
        self._settings: dict[str, object] = {"session_timeout": "10s"}
        # kazoo's pause between tries doubles, so it may sleep for as long again as an outage has lasted.
        self._settings |= {"limits": {"patience": "5m"}, **settings}

    def check(self, seeds: int = 200) -> dict[str, Any]:
        """In a pytest test, runs a campaign. Returns its JSON report, or raises `Failure` unless it passes."""
        __tracebackhide__ = True
        return campaign.run(self, seeds)

    def check_saved(self, path: str | os.PathLike[str]) -> dict[str, Any]:
        """As `check`, for a failure that a test of the same name has saved."""
        __tracebackhide__ = True
        return campaign.replay(self, os.fspath(path))

    def _offer(self, name: str) -> dict[str, object]:
        demands = {"demand": self._demand, "waive": self._waive, "settings": self._settings}
        return {"name": name, "about": self.about, "expect": self.expect, **demands, **self._workload()}

    def _workload(self) -> dict[str, object]:
        raise NotImplementedError

    def _open(self, actor: Actor, path: str) -> object:
        raise NotImplementedError


class Scenario(BaseScenario):
    """A family's workload on `tested`, a class that each client process makes as `tested(actor, path)`.

    `demand` and `waive` add and remove properties. `settings` are the keys of a scenario file.
    """

    def __init__(
        self, family: Family, tested: type, *, demand: Iterable[str] = (), waive: Iterable[str] = (), **settings: object
    ) -> None:
        if family not in _REQUIRED_METHODS:
            raise ValueError(f"there is no family called {family!r}; there are {', '.join(_REQUIRED_METHODS)}")
        if missing := [name for name in _REQUIRED_METHODS[family] if not hasattr(tested, name)]:
            raise TypeError(f"{tested.__name__} needs {' and '.join(missing)} to be tested as a {family}")
        super().__init__(demand, waive, settings)
        self.about = (tested.__doc__ or "").strip().partition("\n")[0].rstrip(".")
        self._family, self._tested = family, tested

    def _workload(self) -> dict[str, object]:
        features = [name for name in dir(self._tested) if not name.startswith("_") and getattr(self._tested, name)]
        return {
            "family": self._family,
            "features": features,
            "options": {"permits": getattr(self._tested, "permits", 1)},
        }

    def _open(self, actor: Actor, path: str) -> object:
        return self._tested(actor, path)


class Protocol(BaseScenario):
    """A free-form test, whose clients have roles. `shared` makes each run's `Actor.shared`."""

    def __init__(
        self,
        shared: Callable[[], object] = SimpleNamespace,
        *,
        demand: Iterable[str] = (),
        waive: Iterable[str] = (),
        **settings: object,
    ) -> None:
        super().__init__(demand, waive, settings)
        self._shared = shared
        self._roles: list[dict[str, object]] = []
        self._code: dict[str, Callable[[Actor], object]] = {}

    def role(self, name: str, fewest: int = 1, most: int | None = None) -> Callable[[Code], Code]:
        """Decorates the code of clients that must finish. Each seed draws how many there are."""
        return self._add(name, fewest, most, is_service=False)

    def service(self, name: str, fewest: int = 1, most: int | None = None) -> Callable[[Code], Code]:
        """As `role`, for code that may run until the run ends."""
        return self._add(name, fewest, most, is_service=True)

    def _add(self, name: str, fewest: int, most: int | None, is_service: bool) -> Callable[[Code], Code]:
        def add(code: Code) -> Code:
            counts = {"fewest": fewest, "most": fewest if most is None else most}
            self._roles.append({"name": name, "is_service": is_service, **counts})
            self._code[name] = code
            return code

        return add

    def _workload(self) -> dict[str, object]:
        return {"family": "protocol", "features": [], "options": {"roles": self._roles}}

    def _open(self, actor: Actor, path: str) -> object:
        shared = actor._process.run.shared
        if not shared:
            shared.append(self._shared())
        code = self._code[actor.name.rpartition(" ")[0]]
        return SimpleNamespace(run=lambda: code(actor))
