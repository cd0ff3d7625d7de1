"""One run: its processes, and what zksim tells them."""

from __future__ import annotations

import gc
import itertools
import math
from binascii import a2b_base64
from typing import TYPE_CHECKING, Any

from greenlet import getcurrent

from ..actor import Actor
from . import places
from .calls import Calls
from .escapes import ThreadCount
from .scheduler import Process
from .sockets import PORT, Socket

if TYPE_CHECKING:
    from ..scenario import BaseScenario

# The collector runs finalizers, so it runs at fixed steps and not when memory happens to fill.
STEPS_BETWEEN_COLLECTIONS = 20_000
STEPS_BETWEEN_THREAD_COUNTS = 64


class Run:
    def __init__(self, scenario: BaseScenario, begin: dict[str, Any], thread_count: ThreadCount) -> None:
        self.scenario = scenario
        self.thread_count = thread_count
        self.server_names = [f"server-{server}.invalid" for server in range(begin["servers"])]
        self.hosts = ",".join(f"{name}:{PORT}" for name in self.server_names)
        self.counts: dict[str, int] = dict(begin["roles"]) or {"client": begin["clients"]}
        self.session_timeout: float = begin["session_timeout"] / 1e6
        self.has_stalls: bool = begin["stalls"]
        self.is_logged: bool = begin["log"]
        self.shared: list[object] = []
        self.scheduler = getcurrent()
        self.serials = itertools.count(1000)
        self.sockets: dict[int, Socket] = {}
        self.stepping: Process | None = None
        self.woken: dict[int, None] = {}
        self._living: dict[int, Calls] = {}
        self._started: list[Process] = []
        self._steps = 0

    def step(self, process_id: int, now: int, inputs: list[dict[str, Any]]) -> dict[str, Any]:
        if inputs and inputs[0]["is"] == "start":
            self._start(process_id, inputs.pop(0))
        calls = self._living[process_id]
        process = self.stepping = calls.process
        process.advance(now)
        for given in inputs:
            self._apply(calls, given)
        process.run_until_idle()
        if process.is_urgent:
            self._finish_urgent_call(calls, inputs[-1]["call"])
        self._steps += 1
        if self._steps % STEPS_BETWEEN_THREAD_COUNTS == 0:
            self.thread_count.check(process, "the run")
            if self._steps % STEPS_BETWEEN_COLLECTIONS < STEPS_BETWEEN_THREAD_COUNTS:
                gc.collect()
                process.run_until_idle()
        self.stepping = None
        return self._answer(process)

    def _start(self, process_id: int, start: dict[str, Any]) -> None:
        process = Process(self, process_id, start["name"], start["seed"])
        self._living[process_id] = Calls(process, Actor(process, start["number"], start["restarts"]))
        self._started.append(process)

    def _apply(self, calls: Calls, given: dict[str, Any]) -> None:
        kind = given["is"]
        if kind == "call":
            calls.process.is_urgent = given["at_once"]
            calls.begin(given["call"], given["method"], given["args"] or [])
        elif kind == "cancel":
            calls.cancel(given["call"])
        elif socket := self.sockets.get(given["socket"]):
            socket.deliver(a2b_base64(given["data"]) if kind == "bytes" else b"")

    def _finish_urgent_call(self, calls: Calls, call: int) -> None:
        # It may need a lock that a stalled thread holds, and no time may pass.
        if call in calls.in_progress and calls.process.stalled:
            calls.process.stalled.wake()
            calls.process.run_until_idle()
        calls.process.is_urgent = False

    def _answer(self, process: Process) -> dict[str, Any]:
        answer: dict[str, Any] = {}
        if process.outputs:
            answer["outputs"], process.outputs = process.outputs, []
        timer = heartbeat = math.inf
        if process.timers:
            timer = answer["timer"] = min(process.timers.values())
        if process.heartbeats:
            heartbeat = answer["heartbeat"] = min(process.heartbeats.values())
        process.next_timer = timer if timer < heartbeat else heartbeat
        if self.woken:
            answer["woken"], self.woken = list(self.woken), {}
        return answer

    def kill(self, process_id: int) -> None:
        if calls := self._living.pop(process_id, None):
            calls.process.is_alive = False

    def describe(self) -> list[str]:
        """Where each call in progress is, and then each other thread in the user's code. One line has one place."""
        callers: dict[str, list[str]] = {}
        others: dict[str, list[str]] = {}
        for calls in self._living.values():
            methods = {thread: method for method, thread in calls.in_progress.values()}
            for thread in calls.process.threads:
                if methods.get(thread, "lost") != "lost":
                    callers.setdefault(places.of_frame(thread.gr_frame), []).append(calls.process.name)
                elif places.is_in_users_code(thread.gr_frame):
                    name = f"{calls.process.name}'s thread {thread.thread.name}"
                    others.setdefault(places.of_frame(thread.gr_frame), []).append(name)
        return [f"{_list(names)} at {place}." for place, names in (*callers.items(), *others.items())]

    def end(self) -> None:
        for process in self._started:
            process.is_alive = False
        for process in self._started:
            process.unwind()
        for calls in self._living.values():
            calls.in_progress.clear()


def _list(clients: list[str]) -> str:
    others = len(clients) - 1
    who = f"{clients[0]} and {others} more wait" if others else f"{clients[0]} waits"
    return who[0].upper() + who[1:]
