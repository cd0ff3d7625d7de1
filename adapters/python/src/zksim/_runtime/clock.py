"""Puts `time` and `datetime` on each process's virtual clock."""

from __future__ import annotations

import ctypes
import datetime
import gc
import queue
import threading
import time
from collections.abc import Callable

from greenlet import getcurrent

from .scheduler import SPIN_LIMIT, SimThread, replace, simulate

# Every run begins at 2024-01-01 00:00 UTC.
EPOCH_MICROS = 1_704_067_200_000_000


def install() -> None:
    for name, start in (("time", EPOCH_MICROS), ("monotonic", 0), ("perf_counter", 0)):
        _install_clock(name, start)
    simulate(time, "sleep", _sleep)
    simulate(time, "clock_gettime", lambda _, clock: time.time() if clock == time.CLOCK_REALTIME else time.monotonic())
    simulate(time, "clock_gettime_ns", lambda _, clock: round(time.clock_gettime(clock) * 1e6) * 1000)
    for name in ("localtime", "gmtime", "ctime"):
        simulate(time, name, _of_now_by_default(getattr(time, name)))
    strftime, asctime = time.strftime, time.asctime
    simulate(time, "strftime", lambda _, form, when=None: strftime(form, when or time.localtime()))
    simulate(time, "asctime", lambda _, when=None: asctime(when or time.localtime()))
    vars(threading).update(_time=time.monotonic)
    vars(queue).update(time=time.monotonic)
    _install_datetime()


def _install_clock(name: str, start: int) -> None:
    real: Callable[[], float] = getattr(time, name)

    def seconds() -> float:
        caller = getcurrent()
        if type(caller) is not SimThread:
            return real()
        caller.clock_reads += 1
        if caller.clock_reads > SPIN_LIMIT:
            caller.pause_spinning()
        return (start + caller.process.now) / 1e6

    replace(time, name, seconds)
    simulate(time, f"{name}_ns", lambda _: round(seconds() * 1e6) * 1000)


def _sleep(caller: SimThread, seconds: float) -> None:
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    if seconds:
        caller.sleep(seconds)
    else:
        caller.preempt()


def _of_now_by_default(convert: Callable[[float], object]) -> Callable[..., object]:
    return lambda _, seconds=None: convert(time.time() if seconds is None else seconds)


def _install_datetime() -> None:
    # A subclass would break pickling and exact type checks, so the built-in type itself is changed.
    [attributes] = gc.get_referents(vars(datetime.datetime))
    attributes["now"] = classmethod(lambda kind, tz=None: kind.fromtimestamp(time.time(), tz))
    attributes["utcnow"] = classmethod(lambda kind: kind.now(datetime.timezone.utc).replace(tzinfo=None))
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime.datetime))
    [attributes] = gc.get_referents(vars(datetime.date))
    attributes["today"] = classmethod(lambda kind: kind.fromtimestamp(time.time()))
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(datetime.date))
