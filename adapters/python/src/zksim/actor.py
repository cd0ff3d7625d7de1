"""What a test is told of its client process, and how it states what must hold."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._runtime import places

if TYPE_CHECKING:
    from ._runtime.scheduler import Process

Condition = bool | tuple[bool, object]
"""Whether something holds, alone or with the values to show if it does not."""


def _found(condition: Condition, place: Callable[[], str]) -> str | None:
    holds, *values = condition if isinstance(condition, tuple) else (condition,)
    return None if holds else places.without_addresses("".join(f"{value!r} " for value in values)) + f"at {place()}"


class Actor:
    """One life of a client process. After a crash, the code starts again with a new one."""

    def __init__(self, process: Process, number: int, restarts: int) -> None:
        self.name: str = process.name
        """What reports call it, such as "client 0" or "broker 2"."""
        self.number = number
        """Its number within its role."""
        self.restarts = restarts
        self.hosts: str = process.run.hosts
        """For `KazooClient`."""
        self.session_timeout: float = process.run.session_timeout
        """The scenario's setting in seconds, for `KazooClient`."""
        self.is_varied: bool = process.run.has_stalls
        """Whether the load is `varied`. If not, as in a comparison, code should make only the calls asked of it."""
        self._process = process
        self._client: Any = None
        self._looks: list[tuple[Callable[[], Condition], str, threading.Event]] = []

    @property
    def shared(self) -> Any:
        """What the protocol's `shared` function has made for this run. It outlasts crashes."""
        return self._process.run.shared[0]

    def connect(self) -> Any:
        """This process's own `KazooClient`, with kazoo's defaults. It is started by the first call."""
        from kazoo.client import KazooClient

        if self._client is None:
            client = KazooClient(self.hosts, timeout=self.session_timeout)
            client.start()
            self._client = client
        return self._client

    def count_of(self, role: str = "client") -> int:
        """How many clients have that role in this run."""
        return self._process.run.counts[role]

    def always(self, name: str, condition: Condition) -> None:
        """Fails the run at once if `condition` does not hold."""
        self._process.tell("always", name=name, found=_found(condition, places.of_caller))

    def sometimes(self, name: str, is_met: bool) -> None:
        """Counts the runs in which this is met. The report lists it if there are none."""
        self._process.tell("sometimes", name=name, is_met=bool(is_met))

    def eventually(self, name: str, look: Callable[[], Condition]) -> None:
        """Waits until the faults are over and all is at rest, and then checks what `look` returns."""
        checked = threading.Event()
        self._looks.append((look, places.of_caller(), checked))
        self._process.tell("eventually", name=name, look=len(self._looks) - 1)
        checked.wait()

    def say(self, words: str) -> None:
        """Adds a line to the story."""
        self._process.tell("say", words=places.without_addresses(words))

    def sleep(self, seconds: float) -> None:
        """Unlike `time.sleep`, this does not count toward a hang. With 0 it only marks progress."""
        self._process.tell("progress", ahead=max(0, round(seconds * 1e6)))
        time.sleep(seconds)

    def leads(self, token: int | None = None) -> None:
        """Says that this client now believes that it leads, for `mutual-exclusion` and `fencing` to judge."""
        self._process.tell("note", note={"leads": token})

    def steps_down(self) -> None:
        self._process.tell("note", note="steps_down")

    def _look(self, index: int) -> str | None:
        look, place, _ = self._looks[index]
        return _found(look(), lambda: place)

    def _checked(self, index: int) -> None:
        self._looks[index][2].set()
