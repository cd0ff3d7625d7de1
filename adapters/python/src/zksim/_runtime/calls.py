"""Answers the workload's calls on the user's object, in one client process."""

from __future__ import annotations

import functools
import threading
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from . import places
from .scheduler import Process, SimThread, current

if TYPE_CHECKING:
    from ..actor import Actor

# A dropped connection excuses an error, but not these.
_BUGS = (
    ArithmeticError,
    AssertionError,
    AttributeError,
    ImportError,
    LookupError,
    NameError,
    RecursionError,
    TypeError,
)
_METHODS_WITHOUT_RESULT = {
    *("acquire", "acquire_shared", "release", "write", "campaign", "resign", "enter", "leave", "requeue"),
    *("delete", "subscribe", "register", "unregister", "update", "close", "run"),
    *("set_paths", "join", "start", "set_data"),
}


def _decode(value: Any) -> Any:
    if isinstance(value, dict):
        return b64decode(value["base64"])
    return [_decode(item) for item in value] if isinstance(value, list) else value


def _encode(value: object) -> object:
    if isinstance(value, bytes | bytearray):
        return {"base64": b64encode(value).decode()}
    if value is None or isinstance(value, int | str):
        return value
    if isinstance(value, Mapping):
        return {str(key): _encode(item) for key, item in value.items()}
    if isinstance(value, Iterable):
        return [_encode(item) for item in value]
    raise TypeError(f"zksim cannot use a result of type {type(value).__name__}")


class Calls:
    """Calls run on the process's main thread, as a lock that belongs to a thread needs, unless that is busy."""

    def __init__(self, process: Process, actor: Actor) -> None:
        self.process = process
        self.actor = actor
        self.tested: Any = None
        self.in_progress: dict[int, tuple[str, SimThread]] = {}
        self._workers: list[SimThread] = []
        self._assigned: dict[SimThread, Callable[[], None]] = {}

    def begin(self, call: int, method: str, args: list[Any]) -> None:
        if method == "lost":
            worker = self._spawn("lost", lambda: self._await_loss(call))
            worker.may_stall = False
        else:
            worker = next((each for each in self._workers if each not in self._assigned), None) or self._add_worker()
            self._assigned[worker] = functools.partial(self._answer, call, method, self.tested, _decode(args))
            worker.wake()
        self.in_progress[call] = method, worker

    def cancel(self, call: int) -> None:
        """A thread cannot be interrupted, so only its result is dropped."""
        self.in_progress.pop(call, None)

    def _spawn(self, name: str, target: Callable[[], None]) -> SimThread:
        return self.process.spawn(target, threading.Thread(name=name, daemon=False))

    def _add_worker(self) -> SimThread:
        def work() -> None:
            while True:
                worker.wait_until(lambda: worker in self._assigned, None)
                self._assigned[worker]()
                del self._assigned[worker]

        worker = self._spawn(f"Caller-{len(self._workers)}" if self._workers else "MainThread", work)
        self._workers.append(worker)
        return worker

    def _answer(self, call: int, method: str, tested: Any, args: list[Any]) -> None:
        process, result = self.process, None
        try:
            if method == "open":
                self.tested = process.run.scenario._open(self.actor, *args)
            elif method in ("look", "checked"):
                result = getattr(self.actor, f"_{method}")(*args)
            else:
                result = getattr(tested, method)(*args)
            self._finish(call, "returned", value=None if method in _METHODS_WITHOUT_RESULT else _encode(result))
        except _BUGS:
            raise
        except (Exception, SystemExit) as error:
            self._finish(call, "raised", error=places.describe_error(error))
        if method in ("open", "run", "release", "close"):
            process.run.thread_count.check(process, f"or before {method}")

    def _finish(self, call: int, outcome: str, **fields: object) -> None:
        if self.in_progress.pop(call, None):
            self.process.tell(outcome, call=call, **fields)

    def _await_loss(self, call: int) -> None:
        holds, thread = getattr(self.tested, "holds", None), current()
        while holds and thread and call in self.in_progress:
            if not holds():
                return self._finish(call, "returned", value=None)
            self.process.pollers.append(thread)
            thread.wait()
