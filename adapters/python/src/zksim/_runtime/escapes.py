"""Fails a run whose code leaves the simulation, or keeps the real thread to itself."""

from __future__ import annotations

import _thread
import os
import signal
import sys
from collections.abc import Callable
from types import CodeType, FrameType
from typing import NoReturn

from greenlet import GreenletExit

from . import places
from .scheduler import Process, SimThread, current, simulate

TICK_SECONDS = 0.05
# zksim gives a step 10 s. Shrinking meets the same loop many times, so a known one gets less.
HANG_TICKS = 100
KNOWN_HANG_TICKS = 3

_ESCAPES = {
    "socket.__new__": "opens a real socket",
    **dict.fromkeys(["socket.connect", "socket.sendto", "socket.sendmsg", "socket.bind"], "uses a real socket"),
    **dict.fromkeys(["socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"], "looks up a real host"),
    **dict.fromkeys(["subprocess.Popen", "os.system", "os.posix_spawn", "os.exec"], "starts a real process"),
    **dict.fromkeys(["os.fork", "os.forkpty"], "forks"),
    "os.kill": "signals a real process",
}
_TASKS = "/proc/self/task"


class EscapeError(RuntimeError):
    """Refuses the call. The run has failed whether or not this is caught."""


def install() -> None:
    def audit(event: str, _: object) -> None:
        if event in _ESCAPES and (caller := current()):
            _refuse(caller, "uses asyncio" if places.is_in_module(sys._getframe(), "asyncio") else _ESCAPES[event])

    sys.addaudithook(audit)
    simulate(_thread, "start_new_thread", lambda caller, *_: _refuse(caller, "starts a real thread"))


def _refuse(caller: SimThread, what: str) -> NoReturn:
    caller.process.fail("repeatable", f"leaves the simulation: it {what} at {places.of_caller()}")
    raise EscapeError(f"code in the simulation {what}")


class ThreadCount:
    """Notices threads that Python did not start, where the system lists them."""

    def __init__(self) -> None:
        self._is_listed = os.path.isdir(_TASKS)
        self._allowed = self._count()
        self._first_seen: str | None = None

    def _count(self) -> int:
        return os.stat(_TASKS).st_nlink if self._is_listed else 0

    def check(self, process: Process, during: str) -> None:
        if self._first_seen is None and self._count() > self._allowed:
            self._first_seen = during
        if self._first_seen is not None:
            problem = f"a real thread, such as a C extension's, was started during {self._first_seen}"
            process.fail("repeatable", f"leaves the simulation: {problem}")


class HangGuard:
    """Ends a thread that runs or blocks for seconds of real time, unless a debugger holds it."""

    def __init__(self, on_debugging: Callable[[], None]) -> None:
        self.ticks = 0
        self._on_debugging = on_debugging
        self._known: set[CodeType] = set()
        signal.signal(signal.SIGALRM, self._tick)
        signal.setitimer(signal.ITIMER_REAL, TICK_SECONDS, TICK_SECONDS)

    def stop(self) -> None:
        signal.setitimer(signal.ITIMER_REAL, 0)

    def _tick(self, _: int, frame: FrameType | None) -> None:
        caller = current()
        if caller is None or frame is None:
            return
        self.ticks += 1
        if self.ticks < (KNOWN_HANG_TICKS if frame.f_code in self._known else HANG_TICKS):
            return
        self.ticks = 0
        if places.is_in_module(frame, "bdb"):
            return self._on_debugging()
        self._known.add(frame.f_code)
        place = places.of_frame(frame)
        caller.process.fail("progress", f"blocks or computes for seconds of real time at {place}")
        raise GreenletExit
