"""kazoo's lease and set partitioner."""

from __future__ import annotations

import datetime
from typing import Any

from kazoo.exceptions import SessionExpiredError

from ..actor import Actor
from .connection import Connected

# How long the members must stay the same before they share out. kazoo's 30 s would only make runs longer.
_TIME_BOUNDARY = 1


class Lease(Connected):
    """NonBlockingLease."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor)
        self.name, self.path = actor.name, path

    def try_acquire(self, seconds: float) -> bool:
        duration = datetime.timedelta(seconds=seconds)
        return bool(self.zk.NonBlockingLease(self.path, duration, identifier=self.name))


class Partitioner(Connected):
    """SetPartitioner, made anew when it has failed."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor)
        self.name, self.path = actor.name, path
        self.partitioner: Any = None

    def join(self, partitions: list[str]) -> None:
        self.partitions = partitions
        self.partitioner = self.zk.SetPartitioner(
            self.path, partitions, identifier=self.name, time_boundary=_TIME_BOUNDARY
        )

    def acquire_share(self) -> list[str]:
        if self.partitioner.failed:
            self.join(self.partitions)
        partitioner = self.partitioner
        while True:
            partitioner.state_change_event.clear()
            if partitioner.acquired:
                return list(partitioner)
            if partitioner.failed:
                raise SessionExpiredError("the partitioner has failed")
            if partitioner.release:
                partitioner.release_set()
            else:
                partitioner.state_change_event.wait()

    def holds(self) -> bool:
        return bool(self.partitioner.acquired)

    def release(self) -> None:
        """Its manual has `release_set` only for a share that is outdated. Any other goes with `finish`."""
        if self.partitioner.release:
            self.partitioner.release_set()

    def leave(self) -> None:
        self.partitioner.finish()
