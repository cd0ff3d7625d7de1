"""Shortens the paths of `threading.Condition`, which every kazoo request takes several times."""

from __future__ import annotations

import threading
from operator import attrgetter
from typing import Any

from greenlet import getcurrent

from .scheduler import SimThread


class _Waiter:
    """Stands in for the lock that `Condition.notify` releases."""

    __slots__ = ("is_notified", "thread")

    def __init__(self, thread: SimThread) -> None:
        self.thread, self.is_notified = thread, False

    def release(self) -> None:
        self.is_notified = True
        self.thread.wake()


class _Forwarded(property):
    """A method of another object, at no cost. `ExitStack` calls it on the class."""

    def __call__(self, owner: object, *args: object) -> object:
        return self.__get__(owner)(*args)


def install() -> None:
    real_wait = threading.Condition.wait

    def wait(self: Any, timeout: float | None = None) -> bool:
        thread = getcurrent()
        if type(thread) is not SimThread or not self._is_owned():
            return real_wait(self, timeout)
        waiter = _Waiter(thread)
        self._waiters.append(waiter)
        held = self._release_save()
        try:
            if timeout is None:
                while not waiter.is_notified:
                    thread.wait()
            else:
                thread.wait_until(lambda: waiter.is_notified, timeout)
            return waiter.is_notified
        finally:
            was_notified = waiter.is_notified
            self._acquire_restore(held)
            if not was_notified and waiter in self._waiters:
                self._waiters.remove(waiter)

    threading.Condition.wait = wait  # type: ignore[method-assign]
    for name in ("__enter__", "__exit__"):
        setattr(threading.Condition, name, _Forwarded(attrgetter(f"_lock.{name}")))
