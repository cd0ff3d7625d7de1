"""Client processes, whose threads take turns on one real thread in an order that the seed decides."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from random import Random
from typing import TYPE_CHECKING, Any, TypeVar

from greenlet import GreenletExit, getcurrent, greenlet

from . import places

if TYPE_CHECKING:
    from .run import Run

T = TypeVar("T")

# How many switch points a thread passes, on average, before it is preempted. Each process draws one.
PREEMPTION_INTERVALS = (2, 5, 20, 200)
STALL_CHANCES = (0.0, 0.0, 0.01, 0.05)
MAX_STALLS = 3
MAX_STALL_MICROS = 300_000
# A thread that does this much without waiting is spinning, and would see real time pass.
SPIN_LIMIT = 20_000
MAX_SPIN_PAUSE = 1.0
# A thread that catches its own end this often is left suspended.
MAX_EXITS = 100

_abandoned: list[SimThread] = []


class SimThread(greenlet):
    """A thread of a client process."""

    __slots__ = (
        *("clock_reads", "countdown", "exits", "ident", "is_finished", "is_waiting", "joiners", "may_stall"),
        *("process", "spin_pause", "target", "thread", "work"),
    )

    def __init__(self, process: Process, target: Callable[[], object], thread: threading.Thread) -> None:
        super().__init__(parent=process.run.scheduler)
        self.process = process
        self.target = target
        self.thread = thread
        self.ident = next(process.run.serials)
        self.countdown = process.draw_countdown()
        self.work = 0
        self.clock_reads = 0
        self.spin_pause = 0.001
        self.exits = 0
        self.is_waiting = False
        self.is_finished = False
        self.may_stall = True
        self.joiners: list[SimThread] = []

    def run(self) -> None:
        try:
            self.target()
        except (GreenletExit, SystemExit):
            pass
        except BaseException as error:
            self.process.fail("no-panic", f"raises {places.describe_error(error)}")
        finally:
            self.is_finished = True
            self.process.threads.pop(self, None)
            for joiner in self.joiners:
                joiner.wake()

    def wait(self, seconds: float | None = None, is_heartbeat: bool = False) -> None:
        """Lets the others run until `wake` is called or `seconds` have passed."""
        process = self.process
        if not process.is_alive:
            self._exit()
        if seconds is not None:
            timers = process.heartbeats if is_heartbeat else process.timers
            timers[self] = process.now + math.ceil(seconds * 1e6)
        self.is_waiting = True
        self.work = self.clock_reads = 0
        ready = process.ready
        # One that has not begun would begin on top of this stack, and so does from the scheduler's.
        if len(ready) == 1 and ready[0]:
            ready.pop().switch()
        else:
            process.run.scheduler.switch()

    def wait_until(self, is_done: Callable[[], object], seconds: float | None, is_heartbeat: bool = False) -> None:
        """Waits again after each `wake` that finds `is_done` false, for `seconds` in all."""
        process = self.process
        end = None if seconds is None else process.now + math.ceil(seconds * 1e6)
        while not is_done() and (end is None or process.now < end):
            self.wait(None if end is None else (end - process.now - 0.5) / 1e6, is_heartbeat)

    def sleep(self, seconds: float) -> None:
        self.wait_until(bool, seconds)

    def wake(self) -> None:
        if self.is_waiting:
            self.is_waiting = False
            process = self.process
            process.timers.pop(self, None)
            process.heartbeats.pop(self, None)
            process.ready.append(self)
            if process is not process.run.stepping and process.is_alive:
                process.run.woken[process.id] = None

    def switch_point(self) -> None:
        self.countdown -= 1
        if self.countdown < 0:
            self.preempt()

    def preempt(self) -> None:
        process = self.process
        self.countdown = process.draw_countdown()
        self.work += self.countdown + 1
        if self.work > SPIN_LIMIT:
            self.pause_spinning()
        elif not process.is_alive:
            return
        elif process.stalls_left and self.may_stall and process.choices.random() < process.stall_chance:
            process.stall(self)
        elif process.ready or process.deferred:
            # Many races need the others to get a long way first.
            (process.ready if process.choices.random() < 0.5 else process.deferred).append(self)
            process.run.scheduler.switch()

    def pause_spinning(self) -> None:
        self.sleep(self.spin_pause)
        self.spin_pause = min(2 * self.spin_pause, MAX_SPIN_PAUSE)

    def _exit(self) -> None:
        self.exits += 1
        if self.exits > MAX_EXITS:
            _abandoned.append(self)
            self.process.run.scheduler.switch()
        raise GreenletExit


class Process:
    """One life of a client process. Times are microseconds on its own clock."""

    def __init__(self, run: Run, process_id: int, name: str, seed: int) -> None:
        self.run = run
        self.id = process_id
        self.name = name
        self.pid = next(run.serials)
        self.now = 0
        self.is_alive = True
        self.outputs: list[dict[str, Any]] = []
        self.threads: dict[SimThread, None] = {}
        self.ready: list[SimThread] = []
        # Threads that run only when none is ready.
        self.deferred: list[SimThread] = []
        self.timers: dict[SimThread, int] = {}
        self.heartbeats: dict[SimThread, int] = {}
        # No timer or heartbeat ends before this.
        self.next_timer = math.inf
        # Threads that look at something again whenever the others have run.
        self.pollers: list[SimThread] = []
        self.choices = Random(seed)
        self.random = Random(self.choices.getrandbits(64))
        self.interval = self.choices.choice(PREEMPTION_INTERVALS) if run.has_stalls else PREEMPTION_INTERVALS[-1]
        self.stall_chance = self.choices.choice(STALL_CHANCES)
        self.stalls_left = MAX_STALLS if run.has_stalls and self.stall_chance else 0
        self.stalled: SimThread | None = None
        self.is_urgent = False

    def draw_countdown(self) -> int:
        return int(self.choices.random() * 2 * self.interval)

    def spawn(self, target: Callable[[], object], thread: threading.Thread) -> SimThread:
        spawned = SimThread(self, target, thread)
        self.threads[spawned] = None
        self.ready.append(spawned)
        return spawned

    def tell(self, kind: str, **fields: object) -> None:
        self.outputs.append({"is": kind, **fields})

    def fail(self, broken: str, summary: str) -> None:
        self.tell("fail", property=broken, summary=summary)

    def stall(self, thread: SimThread) -> None:
        """Holds `thread` back while the others run and time passes."""
        if self.stalled is not None or self.is_urgent:
            return
        self.stalls_left -= 1
        self.stalled = thread
        self.tell("stalled", thread=f"a thread at {places.of_caller()}")
        thread.wait(MAX_STALL_MICROS ** (0.5 + self.choices.random() / 2) / 1e6)
        self.stalled = None
        self.tell("stalled", thread=None)

    def advance(self, now: int) -> None:
        self.now = now
        if self.next_timer <= now:
            for thread, end in [*self.timers.items(), *self.heartbeats.items()]:
                if end <= now:
                    thread.wake()

    def run_until_idle(self, should_poll: bool = True) -> None:
        ready = self.ready
        while line := ready or self.deferred:
            line.pop(int(self.choices.random() * len(line)) if len(line) > 1 else 0).switch()
        if self.pollers and should_poll:
            pollers, self.pollers = self.pollers, []
            for poller in pollers:
                poller.wake()
            self.run_until_idle(should_poll=False)

    def unwind(self) -> None:
        """Frees the threads. A real kill runs no `finally`, so this waits until the run is over."""
        self.is_alive = False
        while self.threads:
            thread, _ = self.threads.popitem()
            thread.throw()
        # The collector does not track a dict that has only running greenlets, so it would miss these cycles.
        self.timers.clear()
        self.heartbeats.clear()


def current() -> SimThread | None:
    """The calling thread, if it is in the simulation."""
    thread = getcurrent()
    return thread if type(thread) is SimThread else None


def outside(function: Callable[..., T], *args: object) -> T:
    """Calls `function` with real threads and clocks."""
    result: T = greenlet(function).switch(*args)
    return result


def simulate(owner: object, name: str, simulated: Callable[..., object]) -> None:
    """Replaces a function, for callers in the simulation. `simulated` is given the calling thread first."""
    real = getattr(owner, name)

    def either(*args: object, **kwargs: object) -> object:
        thread = getcurrent()
        return simulated(thread, *args, **kwargs) if type(thread) is SimThread else real(*args, **kwargs)

    replace(owner, name, either)


def replace(owner: object, name: str, function: Callable[..., object]) -> None:
    function.__name__ = function.__qualname__ = name
    function.__module__ = getattr(owner, "__name__", __name__)
    setattr(owner, name, function if isinstance(owner, type) else _Function(function))


class _Function(staticmethod):  # type: ignore[type-arg]
    """Like a built-in function, and unlike one in Python, it does not bind as a class attribute."""

    def __reduce__(self) -> str:
        return self.__func__.__name__
