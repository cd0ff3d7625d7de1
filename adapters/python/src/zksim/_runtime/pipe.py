"""The adapter's end of the protocol in `docs/adapters.md`."""

from __future__ import annotations

import gc
import os
import signal
from collections.abc import Mapping
from typing import TYPE_CHECKING

import orjson

from . import clock, conditions, console, escapes, randomness, sockets, threads
from .run import Run

if TYPE_CHECKING:
    from ..scenario import BaseScenario

VERSION = 1
RUNS_BETWEEN_COLLECTIONS = 4


class Pipe:
    """Takes standard input and output for the protocol, and prepares the interpreter for the code under test."""

    def __init__(self) -> None:
        self._commands = open(os.dup(0), "rb")  # noqa: SIM115
        self._answers = open(os.dup(1), "wb")  # noqa: SIM115
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        for part in (clock, randomness, threads, conditions, console, sockets, escapes):
            part.install()

    def _send(self, line: object) -> None:
        self._answers.write(orjson.dumps(line, option=orjson.OPT_APPEND_NEWLINE))
        self._answers.flush()

    def serve(self, scenarios: Mapping[str, BaseScenario]) -> None:
        """Returns when zksim closes the pipe."""
        offers = [scenario._offer(name) for name, scenario in scenarios.items()]
        # Ctrl-C reaches zksim too, which finishes its runs and reports.
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        self._send({"zksim_adapter": VERSION, "thread": os.getpid(), "scenarios": offers})
        console.take_over()
        guard = escapes.HangGuard(lambda: self._send({"debugging": True}))
        gc.disable()
        gc.freeze()
        try:
            self._obey(scenarios, guard)
        except BrokenPipeError:
            pass
        finally:
            guard.stop()
            gc.enable()

    def _obey(self, scenarios: Mapping[str, BaseScenario], guard: escapes.HangGuard) -> None:
        run, runs, thread_count = None, 0, escapes.ThreadCount()
        for line in self._commands:
            command = orjson.loads(line)
            kind, guard.ticks = command["do"], 0
            if run and kind == "step":
                self._send(run.step(command["process"], command["now"], command["inputs"]))
            elif run and kind == "kill":
                run.kill(command["process"])
            elif run and kind == "describe":
                self._send({"remarks": run.describe()})
            else:
                if run:
                    run.end()
                run, runs = None, runs + 1
                if runs % RUNS_BETWEEN_COLLECTIONS == 0:
                    gc.collect()
                threads.reset()
                randomness.reset(command["seed"])
                console.reset(command["log"])
                run = Run(scenarios[command["scenario"]], command, thread_count)
        if run:
            run.end()
