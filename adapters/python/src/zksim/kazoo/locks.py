"""kazoo's locks, semaphore, election and barrier."""

from __future__ import annotations

import threading
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait

from kazoo.exceptions import LockTimeout

from ..actor import Actor
from .connection import Connected


class PlainLock(Connected):
    """Lock, with acquire and release alone."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor)
        self.lock = self.held = self.zk.Lock(path, actor.name)

    def acquire(self) -> None:
        self.held = self.lock
        if not self.lock.acquire():
            raise RuntimeError("a blocking acquire has returned False")

    def release(self) -> None:
        self.held.release()


class Lock(PlainLock):
    """Lock, with timed and non-blocking calls too."""

    def try_acquire(self) -> bool:
        return bool(self.lock.acquire(blocking=False))

    def acquire_timeout(self, seconds: float) -> bool:
        try:
            return bool(self.lock.acquire(timeout=seconds))
        except LockTimeout:
            return False


class ReadWrite(PlainLock):
    """ReadLock and WriteLock."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor, path)
        self.lock, self.reader = self.zk.WriteLock(path, actor.name), self.zk.ReadLock(path, actor.name)

    def acquire_shared(self) -> None:
        self.held = self.reader
        self.reader.acquire()


class Semaphore(Lock):
    """Semaphore, with two leases."""

    permits = 2

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor, path)
        self.lock = self.held = self.zk.Semaphore(path, actor.name, max_leases=self.permits)


class Election(Connected):
    """Election, whose leader function runs until the workload resigns."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor)
        self.election = self.zk.Election(path, actor.name)
        self.executor = ThreadPoolExecutor(1)

    def campaign(self) -> None:
        elected: Future[None] = Future()
        self.resigned = threading.Event()

        def lead() -> None:
            elected.set_result(None)
            self.resigned.wait()

        self.term = self.executor.submit(self.election.run, lead)
        wait([elected, self.term], return_when=FIRST_COMPLETED)
        if not elected.done():
            raise self.term.exception() or RuntimeError("run has returned without leading")

    def resign(self) -> None:
        self.resigned.set()
        self.term.result()

    def members(self) -> list[str]:
        return list(self.election.contenders())

    def leader(self) -> str | None:
        return next(iter(self.members()), None)


class DoubleBarrier(Connected):
    """DoubleBarrier, on a new path for each round."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor)
        self.path, self.name, self.parties = path, actor.name, actor.count_of()

    def enter(self, round_number: int) -> None:
        self.barrier = self.zk.DoubleBarrier(f"{self.path}/{round_number}", self.parties, self.name)
        self.barrier.enter()
        if not self.barrier.participating:
            raise RuntimeError("enter has failed")

    def leave(self, _: int) -> None:
        self.barrier.leave()
