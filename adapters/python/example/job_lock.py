"""Production code: it knows nothing of zksim."""

import threading

from kazoo.client import KazooClient
from kazoo.exceptions import NoNodeError


class JobLock:
    """ZooKeeper's lock recipe, with a bug: a create that is retried may have been applied already."""

    def __init__(self, zk: KazooClient, path: str) -> None:
        self.zk, self.path = zk, path
        self.node = ""

    def acquire(self) -> None:
        self.node = self.zk.retry(self.zk.create, f"{self.path}/job-", ephemeral=True, sequence=True, makepath=True)
        while not self.zk.retry(self._is_first_or_wait):
            pass

    def _is_first_or_wait(self) -> bool:
        line = sorted(f"{self.path}/{name}" for name in self.zk.get_children(self.path))
        if self.node not in line:
            raise NoNodeError(self.node)
        if line[0] == self.node:
            return True
        changed = threading.Event()
        if self.zk.exists(line[line.index(self.node) - 1], watch=lambda _: changed.set()):
            changed.wait()
        return False

    def release(self) -> None:
        self.zk.retry(self.zk.delete, self.node, recursive=True)
