"""Logging, printing and the debugger. They speak only in a run that is being logged, as a replay is."""

from __future__ import annotations

import _thread
import io
import logging
import os
import pdb
import sys
from typing import TextIO

from . import places
from .scheduler import SimThread, current, outside, simulate

# The number of an inherited descriptor from which the debugger reads.
INPUT_VARIABLE = "ZKSIM_DEBUGGER_INPUT"


class _Stream(io.TextIOBase):
    def __init__(self, real: TextIO) -> None:
        self._real = real
        self._line = ""

    def fileno(self) -> int:
        return self._real.fileno()

    def write(self, text: str) -> int:
        caller = current()
        if caller is None:
            self._real.write(text)
        elif caller.process.run.is_logged:
            *lines, self._line = (self._line + text).split("\n")
            for line in lines:
                _log(caller, line)
        return len(text)

    def flush(self) -> None:
        self._real.flush()


def _log(caller: SimThread, text: str) -> None:
    caller.process.tell("log", text=places.without_addresses(text))


def _log_record(caller: SimThread, _: logging.Logger, record: logging.LogRecord) -> None:
    if caller.process.run.is_logged:
        # Formatting runs the user's code, which must not move the schedule of a logged run.
        _log(
            caller, outside(logging.Formatter("{levelname} {name} [{threadName}]: {message}", style="{").format, record)
        )


def install() -> None:
    # How often these locks are taken depends on the logging level, so they must not be switch points.
    logging.Handler.createLock = lambda self: setattr(self, "lock", _thread.RLock())  # type: ignore[method-assign]
    simulate(logging.Logger, "callHandlers", _log_record)


def take_over() -> None:
    """Comes after the user's set-up, which may have replaced the same things."""
    terminal = open(os.dup(2), "w", buffering=1)  # noqa: SIM115

    def set_trace(**_: object) -> None:
        caller = current()
        if caller and caller.process.run.is_logged:
            source = os.dup(int(os.environ[INPUT_VARIABLE])) if INPUT_VARIABLE in os.environ else "/dev/tty"
            print(f"{caller.process.name} at {caller.process.now / 1e6:.6f}s", file=terminal)
            # Unbuffered, so that the next stop finds the lines that this one did not use.
            commands = io.TextIOWrapper(io.FileIO(source))
            commands._CHUNK_SIZE = 1  # type: ignore[attr-defined]
            pdb.Pdb(stdin=commands, stdout=terminal, nosigint=True).set_trace(sys._getframe(1))

    pdb.set_trace = set_trace
    sys.stdout = sys.stderr = _Stream(terminal)
    logging.root.setLevel(min(logging.root.level, logging.INFO))


def reset(is_logged: bool) -> None:
    level = logging.NOTSET if is_logged else logging.CRITICAL
    if logging.root.manager.disable != level:
        logging.disable(level)
