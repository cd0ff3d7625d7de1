"""A pytest fixture that gives each test an ensemble of its own. It needs `zksim` on the PATH."""

import json
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import pytest


class Ensemble:
    """The connect string and the control channel of one `zksim serve`."""

    def __init__(self, hosts: str) -> None:
        self.hosts = hosts

    def control(self, do: str, **fields: Any) -> dict[str, Any]:
        host, port = self.hosts.split(",")[0].split(":")
        with socket.create_connection((host, int(port))) as channel, channel.makefile() as answers:
            channel.sendall(json.dumps({"do": do, **fields}).encode() + b"\n")
            answer: dict[str, Any] = json.loads(answers.readline())
        if "error" in answer:
            raise ValueError(answer["error"])
        return answer

    def inject(self, kind: str, session: int | None = None, **fields: Any) -> dict[str, Any]:
        return self.control("inject", fault={"kind": kind, **fields}, session=session)


@contextmanager
def serve(*options: str) -> Iterator[Ensemble]:
    with subprocess.Popen(["zksim", "serve", "--port", "0", *options], stdout=subprocess.PIPE, text=True) as process:
        assert process.stdout
        try:
            yield Ensemble(process.stdout.readline().strip())
        finally:
            process.terminate()


@pytest.fixture
def ensemble() -> Iterator[Ensemble]:
    with serve("--servers", "3", "--tick", "500ms") as started:
        yield started
