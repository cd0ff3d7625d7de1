"""kazoo's barriers."""

from __future__ import annotations

from dataclasses import dataclass

from ..actor import Actor
from ..scenario import Protocol
from .connection import Connected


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


@dataclass
class _Gate:
    is_created: bool = False
    is_being_removed: bool = False


def gate(**settings: object) -> Protocol:
    """`Barrier` counts nobody, so it has no place in the barrier family."""
    protocol = Protocol(_Gate, demand=(), waive=(), **settings)
    protocol.about = "Barrier, which one client removes while others wait"

    @protocol.role("keeper")
    def keeper(actor: Actor) -> None:
        barrier = actor.connect().Barrier("/gate")
        if not actor.shared.is_being_removed:
            barrier.create()
            actor.shared.is_created = True
            actor.sleep(2)
        actor.shared.is_being_removed = True
        barrier.remove()

    @protocol.role("waiter", 1, 3)
    def waiter(actor: Actor) -> None:
        zk = actor.connect()
        while not actor.shared.is_created:
            actor.sleep(0.1)
        zk.retry(zk.sync, "/gate")
        if not zk.retry(zk.Barrier("/gate").wait, 0.5):
            zk.retry(zk.Barrier("/gate").wait)
        actor.always("nobody passes a barrier that stands", actor.shared.is_being_removed)

    return protocol
