import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

pytest_plugins = ["pytester"]

KAZOO = shlex.join([sys.executable, "-m", "zksim.kazoo"])


@pytest.fixture(autouse=True)
def failures_go_elsewhere(tmp_path, monkeypatch):
    monkeypatch.setenv("ZKSIM_OUT", str(tmp_path))


@pytest.fixture
def cli(tmp_path):
    def run(*arguments, adapter=KAZOO):
        command = [Path(sys.executable).parent / "zksim", *arguments, *(["--adapter", adapter] if adapter else [])]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)

    return run


@pytest.fixture
def report(cli):
    def run(*arguments, **options):
        done = cli(*arguments, "--json", **options)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return run
