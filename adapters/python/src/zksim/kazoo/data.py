"""kazoo's counter, queues, caches, watchers and party."""

from __future__ import annotations

import functools
import random
import threading
from collections.abc import Callable
from typing import Any

from kazoo.exceptions import NodeExistsError, NoNodeError
from kazoo.recipe import cache

from ..actor import Actor
from .connection import Connected


class Counter(Connected):
    """Counter."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor)
        self.counter = self.zk.Counter(path)

    def increment(self) -> int:
        if random.random() < 0.5:
            self.counter += 1
        else:
            self.counter -= -1
        return int(self.counter.post_value)

    def get(self) -> int:
        return int(self.counter.value)


class Queue(Connected):
    """Queue. It has no blocking call, so a watch says when to get again."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor)
        self.queue, self.path = self.zk.Queue(path), path
        self.changed = threading.Event()
        self.zk.add_listener(self._wake)

    def _wake(self, _: object) -> None:
        self.changed.set()

    def put(self, item: bytes) -> None:
        self.queue.put(item)

    def take(self) -> bytes:
        while (item := self.queue.get()) is None:
            self.changed.clear()
            if not self.zk.get_children(self.path, self._wake):
                self.changed.wait()
        return bytes(item)


class PriorityQueue(Queue):
    """Queue, with priorities."""

    def put_with_priority(self, priority: int, item: bytes) -> None:
        self.queue.put(item, priority)


class LockingQueue(Connected):
    """LockingQueue."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor)
        self.queue = self.zk.LockingQueue(path)

    def put(self, item: bytes) -> None:
        if random.random() < 0.5:
            self.queue.put(item)
        else:
            self.queue.put_all([item])

    def claim(self) -> bytes:
        return bytes(self.queue.get())

    def claim_timeout(self, seconds: float) -> bytes | None:
        item: bytes | None = self.queue.get(seconds)
        return item

    def acknowledge(self) -> bool:
        return bool(self.queue.consume())

    def requeue(self) -> None:
        self.queue.release()


class TreeCache(Connected):
    """TreeCache."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor)
        self.cache, self.path = cache.TreeCache(self.zk, path), path
        try:
            self.cache.start()
        except Exception:
            self.cache.close()
            raise

    def nodes(self) -> dict[str, bytes]:
        found, paths = {}, [self.path]
        while paths:
            path = paths.pop()
            if node := self.cache.get_data(path):
                found[path] = node.data or b""
            paths += [f"{path}/{child}" for child in self.cache.get_children(path, ())]
        return found


class DataWatch(Connected):
    """DataWatch, on settings that plain calls write."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor)
        self.path = path
        self.copy: dict[str, bytes | None] = {}

    def set(self, key: str, value: bytes) -> bool:
        try:
            self.zk.set(f"{self.path}/{key}", value)
        except NoNodeError:
            try:
                self.zk.create(f"{self.path}/{key}", value, makepath=True)
            except NodeExistsError:
                return False
        return True

    def delete(self, key: str) -> None:
        self.zk.delete(f"{self.path}/{key}", recursive=True)

    def subscribe(self, keys: list[str]) -> None:
        for key in keys:
            self.zk.DataWatch(f"{self.path}/{key}", self._store(key))

    def _store(self, key: str) -> Callable[[bytes | None, object], None]:
        return lambda data, _: self.copy.update({key: data})

    def values(self) -> list[bytes]:
        return [value for value in self.copy.values() if value is not None]


class Party(Connected):
    """Party, which promises nothing past its session."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor)
        self.path = path
        self.party = self._make("")

    def _make(self, record: str) -> Any:
        return self.zk.Party(self.path, record)

    def register(self, record: str) -> None:
        self.party.leave()
        self.party = self._make(record)
        self.party.join()

    def unregister(self) -> None:
        self.party.leave()

    def records(self) -> list[str]:
        return list(self.party)


class ShallowParty(Party):
    """ShallowParty."""

    def _make(self, record: str) -> Any:
        return self.zk.ShallowParty(self.path, record)


class ChildrenWatch(ShallowParty):
    """ChildrenWatch, on the members of a ShallowParty."""

    def __init__(self, actor: Actor, path: str) -> None:
        super().__init__(actor, path)
        self.children: list[str] = []
        self.zk.ensure_path(path)
        self.zk.ChildrenWatch(path, functools.partial(setattr, self, "children"))

    def records(self) -> list[str]:
        return [child.partition("-")[2] for child in self.children]
