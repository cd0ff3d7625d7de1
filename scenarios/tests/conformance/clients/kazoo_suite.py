"""Runs the tests that ship in the kazoo package against `zksim serve` with three servers."""

import os
import runpy
import sys
import time
from pathlib import Path
from typing import Any
from unittest.mock import Mock

import pytest

EXAMPLE = runpy.run_path(str(Path(__file__).parents[3] / "examples/kazoo/conftest.py"))
RECIPES = "barrier cache counter election lease lock partitioner party queue watchers"
MODULES = ["client", "connection", "interrupt", *RECIPES.split()]
NOT_MODELLED = ["TestSSLClient", "TestReconfig", "TestReadOnlyMode"]
USE_NO_SERVER = ["TestClientConstructor", "TestSessionCallbacks", "TestSequence"]


class Member:
    """What kazoo's harness takes for a server process. Stopping it injects a crash."""

    def __init__(self, ensemble: Any, number: int) -> None:
        self.ensemble, self.number = ensemble, number
        self.address: str = ensemble.hosts.split(",")[number]
        self.crash: int | None = None

    @property
    def running(self) -> bool:
        return self.crash is None

    def stop(self) -> None:
        self.crash = self.ensemble.inject("crash", server=self.number)["id"]

    def run(self) -> None:
        if self.crash is not None:
            self.ensemble.control("lift", id=self.crash)
            self.crash = None
        while any(server["mode"] == "looking" for server in self.ensemble.control("status")["servers"]):
            time.sleep(0.05)


def main() -> int:
    # Under CI, kazoo's tests would take the server's version from the environment.
    os.environ.pop("CI", None)
    # Only the TLS tests use these.
    sys.modules.update(OpenSSL=Mock(), jks=Mock())
    from kazoo.testing import harness

    with EXAMPLE["serve"]("--servers", "3", "--tick", "1s") as ensemble:
        members = [Member(ensemble, number) for number in range(3)]
        cluster = Mock(__iter__=lambda _: iter(members), __getitem__=lambda _, index: members[index], get_logs=list)
        harness.get_global_cluster = lambda: cluster
        wanted = " and ".join(f"not {name}" for name in NOT_MODELLED + USE_NO_SERVER)
        modules = [f"kazoo.tests.test_{name}" for name in MODULES]
        # A test that times out can hang again as it tears down, so a timeout ends the process.
        limit = ["--timeout=60", "--timeout-method=thread"]
        return pytest.main(["-q", "-p", "no:cacheprovider", *limit, "-k", wanted, "--pyargs", *modules])


if __name__ == "__main__":
    status = main()
    sys.stdout.flush()
    # Some tests leave clients behind, which would go on dialling the closed ports during a normal exit.
    os._exit(status)
