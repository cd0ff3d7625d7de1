from __future__ import annotations

from ..actor import Actor


class Connected:
    """A recipe's own client, with kazoo's default retries."""

    def __init__(self, actor: Actor) -> None:
        self.zk = actor.connect()

    def holds(self) -> bool:
        """kazoo's recipes do not report a loss. Its manual tells holders to watch the connection."""
        return bool(self.zk.connected)
