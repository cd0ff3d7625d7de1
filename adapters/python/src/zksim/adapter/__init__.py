"""Makes a Python program an adapter, for `zksim --adapter`."""

from __future__ import annotations

import os
import runpy
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from .._runtime.pipe import Pipe
    from ..scenario import BaseScenario

_pipe: Pipe | None = None


def serve(scenarios: Mapping[str, BaseScenario]) -> None:
    """Offers `scenarios` by name to the `zksim` that has started this program, until that is done."""
    if _pipe is not None:
        return _pipe.serve(scenarios)
    if sys.stdin.isatty():
        sys.exit(f'This program is an adapter. Try: zksim list --adapter "{" ".join(sys.orig_argv)}"')
    # The code under test has already bound real clocks and locks, so the program starts again.
    module = sys.modules["__main__"].__spec__
    _restart(["-m", module.name, *sys.argv[1:]] if module else sys.argv)


def _restart(program: list[str]) -> NoReturn:
    sys.stdout.flush()
    # The order of a set of strings depends on the hash seed.
    environment = {**os.environ, "PYTHONHASHSEED": "0"}
    os.execve(sys.executable, [sys.executable, "-m", __name__, *program], environment)


def launch(program: list[str]) -> None:
    """Runs `-m MODULE ARGS` or `SCRIPT ARGS` in an interpreter that is ready to simulate."""
    global _pipe
    if os.environ.get("PYTHONHASHSEED") != "0":
        _restart(program)
    from .._runtime.pipe import Pipe

    _pipe = Pipe()
    if program[0] == "-m":
        sys.argv = program[1:]
        runpy.run_module(program[1], run_name="__main__", alter_sys=True)
    else:
        sys.argv, sys.path[0] = program, os.path.dirname(os.path.abspath(program[0]))
        runpy.run_path(os.path.abspath(program[0]), run_name="__main__")
