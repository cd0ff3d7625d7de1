"""Code that leaves the simulation never hangs it, and never passes."""

import _thread
import asyncio
import contextlib
import ctypes
import itertools
import select
import socket
import subprocess
import sys
import threading

import pytest

import zksim


def failure_of(code):
    protocol = zksim.Protocol(faults=[])
    protocol.role("worker")(code)
    with pytest.raises(zksim.Failure) as raised:
        protocol.check(3)
    return raised.value.report["failure"]


ESCAPES = {
    "opens a real socket": lambda: socket.socket(),
    "looks up a real host": lambda: socket.getaddrinfo("localhost", 1),
    "starts a real process": lambda: subprocess.run([sys.executable, "-V"]),
    "uses asyncio": lambda: asyncio.new_event_loop(),
    "starts a real thread": lambda: _thread.start_new_thread(int, ()),
}


@pytest.mark.parametrize("words", ESCAPES)
def test_an_escape_fails_the_run_even_if_its_error_is_caught(words):
    def code(_):
        with contextlib.suppress(Exception):
            ESCAPES[words]()

    failure = failure_of(code)
    assert failure["property"] == "repeatable"
    assert f"{words} at test_escapes.py:{ESCAPES[words].__code__.co_firstlineno}" in failure["summary"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lists a process's threads")
def test_a_thread_of_c_code_is_noticed():
    def code(_):
        libc = ctypes.CDLL(None)
        libc.pthread_create(ctypes.byref(ctypes.c_ulong()), None, libc.pause, None)

    assert "a real thread, such as a C extension's" in failure_of(code)["summary"]


def test_a_real_wait_is_ended():
    failure = failure_of(lambda _: select.select([], [], []))
    assert "seconds of real time at test_escapes.py" in failure["summary"]


def test_state_that_outlives_a_run_is_reported():
    runs = itertools.count()

    def code(actor):
        actor.say(f"run {next(runs)}")
        actor.always("nothing", True)

    assert failure_of(code)["property"] == "repeatable"


def test_a_thread_that_raises_fails_the_run():
    failure = failure_of(lambda _: threading.Thread(target=lambda: 1 / 0).start())
    assert failure["property"] == "no-panic"
    assert "ZeroDivisionError: division by zero at test_escapes.py" in failure["summary"]


def test_a_deadlock_is_placed():
    def code(_):
        threading.Event().wait()

    failure = failure_of(code)
    assert failure["property"] == "progress"
    assert f"Worker 0 waits at test_escapes.py:{code.__code__.co_firstlineno + 1} in code." in failure["remarks"]
