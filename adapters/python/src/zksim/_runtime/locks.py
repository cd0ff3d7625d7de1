"""The locks on which the standard library builds its conditions, events, semaphores and queues."""

from __future__ import annotations

from _thread import allocate_lock, get_ident
from typing import Any

from greenlet import getcurrent

from .scheduler import SimThread

# Nothing wakes a waiter when the holder's process is killed.
DEATH_POLL_SECONDS = 0.1


class Lock:
    """`threading.Lock`. Each acquire in the simulation is a point where threads may switch."""

    __slots__ = ("__weakref__", "_holder", "_real", "_waiters")

    def __init__(self) -> None:
        self._real = allocate_lock()
        self._holder: SimThread | None = None
        self._waiters: list[SimThread] | None = None

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        thread = getcurrent()
        if type(thread) is not SimThread:
            return self._take(None) or self._real.acquire(blocking, timeout)
        if timeout != -1 and (timeout < 0 or not blocking):
            allocate_lock().acquire(blocking, timeout)  # raises as the real one does
        thread.countdown -= 1
        if thread.countdown < 0:
            thread.preempt()
        if self._real.acquire(False):
            self._holder = thread
            return True
        return self._wait(thread, None if timeout < 0 else timeout) if blocking else self._take(thread)

    __enter__ = acquire

    def _take(self, thread: SimThread | None) -> bool:
        # Processes share a module's locks only here, so a dead one must not keep them.
        if self._real.acquire(False) or (self._holder is not None and not self._holder.process.is_alive):
            self._holder = thread
            return True
        return False

    def _wait(self, thread: SimThread, seconds: float | None) -> bool:
        process = thread.process
        end = None if seconds is None else process.now + seconds * 1e6
        while not self._take(thread):
            if end is not None and process.now >= end:
                return False
            waiters = self._waiters = self._waiters or []
            waiters.append(thread)
            left = None if end is None else (end - process.now) / 1e6
            try:
                if left is None and self._holder is not None and self._holder.process is not process:
                    thread.wait(DEATH_POLL_SECONDS, is_heartbeat=True)
                else:
                    thread.wait(left)
            finally:
                waiters.remove(thread)
        return True

    def release(self, *_: object) -> None:
        self._holder = None
        self._real.release()
        if self._waiters:
            for waiter in self._waiters:
                waiter.wake()

    __exit__ = release

    def locked(self) -> bool:
        return self._real.locked()

    def _is_owned(self) -> bool:
        return self._real.locked()

    def _at_fork_reinit(self) -> None:
        self._real, self._holder, self._waiters = allocate_lock(), None, None


class RLock(Lock):
    """`threading.RLock`, with the methods that a `Condition` looks for."""

    __slots__ = ("_count", "_owner")

    def __init__(self) -> None:
        self._real = allocate_lock()
        self._holder = self._waiters = None
        self._owner: object = None
        self._count = 0

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        caller: Any = getcurrent()
        if type(caller) is not SimThread:
            caller = get_ident()
        elif caller.countdown > 0 and timeout == -1 and self._real.acquire(False):
            caller.countdown -= 1
            self._holder, self._owner, self._count = caller, caller, 1
            return True
        if self._owner == caller:
            self._count += 1
        elif Lock.acquire(self, blocking, timeout):
            self._owner, self._count = caller, 1
        else:
            return False
        return True

    __enter__ = acquire

    def release(self, *_: object) -> None:
        if self._owner is not getcurrent() and not self._is_owned():
            raise RuntimeError("cannot release un-acquired lock")
        self._count -= 1
        if not self._count:
            self._owner = None
            Lock.release(self)

    __exit__ = release

    def _is_owned(self) -> bool:
        caller = getcurrent()
        return self._owner == (caller if type(caller) is SimThread else get_ident())

    def _release_save(self) -> int:
        count, self._count = self._count, 1
        self.release()
        return count

    def _acquire_restore(self, count: int) -> None:
        self.acquire()
        self._count = count

    def _recursion_count(self) -> int:
        return self._count if self._is_owned() else 0

    def _at_fork_reinit(self) -> None:
        super()._at_fork_reinit()
        self._owner, self._count = None, 0
