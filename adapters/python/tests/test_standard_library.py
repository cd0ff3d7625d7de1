"""What the code under test may use, and that a seed decides all of it."""

import contextlib
import datetime
import os
import pickle
import queue
import random
import secrets
import threading
import time
import uuid
from concurrent.futures import ThreadPoolExecutor, as_completed
from time import monotonic

import pytest

import zksim

module_generator = random.Random()
module_lock = threading.Lock()


def alone(code, **settings):
    protocol = zksim.Protocol(**{"faults": [], **settings})
    protocol.role("worker")(code)
    return protocol


def test_every_clock_is_virtual():
    def code(actor):
        clocks = [time.time, monotonic, time.perf_counter, lambda: datetime.datetime.now().timestamp()]
        clocks += [lambda: time.time_ns() / 1e9, lambda: time.mktime(time.localtime())]
        before = [clock() for clock in clocks]
        actor.sleep(3600)
        passed = [round(clock() - then) for clock, then in zip(clocks, before, strict=True)]
        actor.always("an hour has passed", (set(passed) == {3600}, passed))
        now = datetime.datetime.now(datetime.timezone.utc)
        actor.always("it is a plain date in 2024", now.year == 2024 and pickle.loads(pickle.dumps(now)) == now)
        actor.always("today agrees", datetime.date.today() == datetime.datetime.now().date())

    assert alone(code).check(5)["judged"]["an hour has passed"] == 5


def test_waits_end_on_time():
    def code(actor):
        held, semaphore = threading.Lock(), threading.Semaphore(0)
        held.acquire()
        sleeper = threading.Thread(target=time.sleep, args=[60])
        sleeper.start()
        waits = [threading.Event().wait, sleeper.join, lambda limit: held.acquire(timeout=limit)]
        waits += [lambda limit: semaphore.acquire(timeout=limit)]
        waits += [lambda limit: queue.SimpleQueue().get(timeout=limit)]
        for wait in waits:
            began = monotonic()
            with contextlib.suppress(queue.Empty):
                wait(2.5)
            actor.always("it waits 2.5 s", (abs(monotonic() - began - 2.5) < 0.001, monotonic() - began))

    assert alone(code).check(5)["judged"]["it waits 2.5 s"] == 25


def test_threads_have_their_own_locals_and_locks_have_owners():
    def code(actor):
        local, lock, seen = threading.local(), threading.RLock(), []
        local.name = "main"
        with lock, lock:
            other = threading.Thread(target=lambda: seen.extend([hasattr(local, "name"), lock.acquire(False)]))
            other.start()
            other.join()
        actor.always("the other thread has neither", (seen == [False, False] and local.name == "main", seen))

    alone(code).check(5)


def test_a_spinning_thread_sees_time_pass():
    def code(actor):
        end, done = monotonic() + 0.1, threading.Event()
        while monotonic() < end:
            pass
        threading.Timer(0.1, done.set).start()
        while not done.is_set():
            time.sleep(0)
        actor.always("both loops end", monotonic() >= end + 0.1)

    alone(code).check(2)


def test_a_seed_decides_randomness_and_the_order_of_threads(monkeypatch):
    def code(actor):
        import fractions  # Only an adapter's first run loads it.

        def draw(number):
            with module_lock:
                drawn = [random.random(), uuid.uuid4(), uuid.uuid1(), secrets.token_hex(), random.Random().random()]
            return number, threading.current_thread().name, threading.get_ident(), os.getpid(), drawn

        with ThreadPoolExecutor(4) as pool:
            results = [done.result() for done in as_completed([pool.submit(draw, number) for number in range(8)])]
        actor.say(repr([results, module_generator.random(), set("abcdef"), fractions.Fraction(1, 3)]))
        actor.sometimes("the first is overtaken", results[0][0] != 0)
        actor.always("all are done", len(results) == 8)

    protocol = alone(code, varied=True)
    whole = protocol.check(30)
    assert 0 < whole["sometimes"]["the first is overtaken"] < 30
    first = protocol.check(11)
    monkeypatch.setenv("ZKSIM_SEED", "11")
    monkeypatch.setenv("ZKSIM_SEEDS", "19")
    rest = protocol.check()
    assert (int(first["trace_hash"], 16) + int(rest["trace_hash"], 16)) % 2**64 == int(whole["trace_hash"], 16)


def test_a_race_between_threads_is_found():
    def code(actor):
        lock, total = threading.Lock(), [0]

        def add():
            with lock:
                seen = total[0]
            with lock:
                total[0] = seen + 1

        with ThreadPoolExecutor(2) as pool:
            pool.submit(add), pool.submit(add)
        actor.always("no update is lost", (total == [2], total))

    with pytest.raises(zksim.Failure, match=r"(?s)no update is lost.*\[1\] at test_standard_library.py:\d+ in code"):
        alone(code, varied=True).check()


def test_one_thread_can_stall_while_time_passes_for_another():
    def code(actor):
        lock, ticks = threading.Lock(), []
        threading.Timer(0.002, lambda: ticks.append(1)).start()
        for _ in range(200):
            with lock:
                pass
        actor.always("the loop takes no time", not ticks)

    with pytest.raises(zksim.Failure, match="stalls a thread at test_standard_library"):
        alone(code, varied=True).check()


def test_a_test_without_a_check_has_real_threads_and_the_real_clock():
    assert type(threading.Lock()).__module__ == "_thread"
    assert type(time.time).__name__ == "builtin_function_or_method"
