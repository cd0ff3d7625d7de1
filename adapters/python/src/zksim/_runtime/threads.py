"""Puts `threading`, `queue` and `concurrent.futures` on the scheduler."""

from __future__ import annotations

import _thread
import _threading_local
import atexit
import contextlib
import importlib._bootstrap
import itertools
import queue
import threading
from concurrent.futures import _base as futures
from concurrent.futures import thread as thread_pool
from typing import Any

from .locks import Lock, RLock
from .scheduler import SimThread, current, outside, simulate

_hashes = itertools.count(1)


def install() -> None:
    vars(threading).update(Lock=Lock, _allocate_lock=Lock, RLock=RLock, local=_threading_local.local)
    vars(queue).update(SimpleQueue=vars(queue)["_PySimpleQueue"])
    _install_thread_methods()
    simulate(threading, "current_thread", lambda caller: caller.thread)
    simulate(threading, "get_ident", lambda caller: caller.ident)
    simulate(threading, "get_native_id", lambda caller: caller.ident)
    simulate(threading, "enumerate", lambda caller: [each.thread for each in caller.process.threads])
    simulate(threading, "active_count", lambda caller: len(caller.process.threads))
    vars(_threading_local).update(current_thread=threading.current_thread, RLock=_thread.RLock)
    # These are kept in sets or sorted by address, which would order them anew in each run.
    for kind in (threading.Thread, futures.Future):
        kind.__hash__ = _serial_hash  # type: ignore[method-assign]
    vars(futures).update(id=hash)
    # It guards only the interpreter's exit, and would tie all processes together.
    vars(thread_pool).update(_global_shutdown_lock=contextlib.nullcontext())
    simulate(atexit, "register", lambda _, function, /, *args, **kwargs: function)
    simulate(atexit, "unregister", lambda _, function: None)
    # Only the first run imports a module, so an import must leave no mark on the schedule.
    load = vars(importlib._bootstrap)["_find_and_load"]
    simulate(importlib._bootstrap, "_find_and_load", lambda _, *args: outside(load, *args))


def reset() -> None:
    global _hashes
    _hashes = itertools.count(1)
    vars(threading).update(_counter=itertools.count(1).__next__)
    thread_pool.ThreadPoolExecutor._counter = itertools.count().__next__  # type: ignore[attr-defined]


def _serial_hash(self: object) -> int:
    serial: int = vars(self).get("_zksim_hash") or vars(self).setdefault("_zksim_hash", next(_hashes))
    return serial


def _install_thread_methods() -> None:
    real_join, real_is_alive = threading.Thread.join, threading.Thread.is_alive

    def start(caller: SimThread, thread: Any) -> None:
        if thread._started.is_set():
            raise RuntimeError("threads can only be started once")
        thread._zksim = caller.process.spawn(thread.run, thread)
        thread._ident = thread._native_id = thread._zksim.ident
        thread._started.set()

    def is_alive(thread: threading.Thread) -> bool:
        simulated, caller = vars(thread).get("_zksim"), current()
        if simulated is None:
            return real_is_alive(thread)
        if caller:
            caller.switch_point()
        return not simulated.is_finished and simulated.process.is_alive

    def join(thread: threading.Thread, timeout: float | None = None) -> None:
        simulated, caller = vars(thread).get("_zksim"), current()
        if simulated is None:
            real_join(thread, timeout)
        elif simulated is caller:
            raise RuntimeError("cannot join current thread")
        elif caller:
            simulated.joiners.append(caller)
            caller.wait_until(lambda: simulated.is_finished, timeout)
            simulated.joiners.remove(caller)

    simulate(threading.Thread, "start", start)
    threading.Thread.is_alive, threading.Thread.join = is_alive, join  # type: ignore[method-assign,assignment]
