"""kazoo's locks, semaphore and election."""

from __future__ import annotations

import contextlib
import random
import threading
from collections.abc import Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any

from kazoo.exceptions import CancelledError, KazooException, LockTimeout

from ..actor import Actor
from .connection import Connected


@contextlib.contextmanager
def _cancelled_after(seconds: float, recipe: Any) -> Iterator[None]:
    timer = threading.Timer(seconds, recipe.cancel)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()


class PlainLock(Connected):
    """Lock, with acquire and release alone."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor)
        self.actor, self.path = actor, path
        self.lock = self.held = self._make()

    def _make(self) -> Any:
        return self.zk.Lock(self.path, self.actor.name)

    def acquire(self) -> None:
        self.held = self.lock
        if not self.lock.acquire():
            raise RuntimeError("a blocking acquire has returned False")

    def release(self) -> None:
        self.held.release()


class Lock(PlainLock):
    """Lock, with timed, non-blocking and cancelled calls too."""

    def try_acquire(self) -> bool:
        self.held = self.lock
        return bool(self.lock.acquire(blocking=False))

    def acquire_timeout(self, seconds: float) -> bool:
        try:
            if random.random() < 0.5:
                self.held = self.lock
                return bool(self.lock.acquire(timeout=seconds))
            # A cancel that comes too late would end this object's next acquire.
            self.held = self._make()
            with _cancelled_after(seconds, self.held):
                return bool(self.held.acquire())
        except (LockTimeout, CancelledError):
            return False

    def _holders(self) -> list[str]:
        return list(self.held.contenders())

    def release(self) -> None:
        if self.actor.is_varied and random.random() < 0.25:
            with contextlib.suppress(KazooException):
                self.actor.sometimes("a holder is listed", self.actor.name in self._holders())
        super().release()


class PlainReadWrite(PlainLock):
    """ReadLock and WriteLock."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor, path)
        self.reader = self.zk.ReadLock(path, actor.name)

    def _make(self) -> Any:
        return self.zk.WriteLock(self.path, self.actor.name)

    def acquire_shared(self) -> None:
        self.held = self.reader
        self.reader.acquire()


class ReadWrite(PlainReadWrite, Lock):
    """ReadLock and WriteLock, with timed, non-blocking and cancelled writers too."""


class Semaphore(Lock):
    """Semaphore, with two leases."""

    permits = 2

    def _make(self) -> Any:
        return self.zk.Semaphore(self.path, self.actor.name, max_leases=self.permits)

    def _holders(self) -> list[str]:
        return list(self.held.lease_holders())


class Election(Connected):
    """Election, whose leader function runs until the workload resigns."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor)
        self.path, self.name = path, actor.name
        self.election = self.zk.Election(path, actor.name)
        self.executor = ThreadPoolExecutor(1)

    def campaign(self) -> None:
        if not self._run(self.election):
            raise RuntimeError("run has returned without leading")

    def campaign_timeout(self, seconds: float) -> bool:
        election = self.zk.Election(self.path, self.name)
        with _cancelled_after(seconds, election):
            return self._run(election)

    def _run(self, election: Any) -> bool:
        elected: Future[None] = Future()
        self.resigned = threading.Event()

        def lead() -> None:
            elected.set_result(None)
            self.resigned.wait()

        self.term = self.executor.submit(election.run, lead)
        wait([elected, self.term], return_when=FIRST_COMPLETED)
        if not elected.done():
            self.term.result()
        return elected.done()

    def resign(self) -> None:
        self.resigned.set()
        self.term.result()

    def members(self) -> list[str]:
        return list(self.election.contenders())

    def leader(self) -> str | None:
        return next(iter(self.members()), None)
