"""Free-form tests, and faults that strike a whole process."""

import contextlib
import gc
import threading
import time

import pytest
from kazoo.client import KazooClient
from kazoo.exceptions import KazooException, NodeExistsError

import zksim


def membership(rejoins):
    protocol = zksim.Protocol()

    @protocol.service("broker", 1, 3)
    def broker(actor):
        zk, changed = KazooClient("zookeeper.example:2181"), threading.Event()
        zk.add_listener(lambda _: rejoins and changed.set())
        zk.start(timeout=3600)
        while True:
            changed.clear()
            with contextlib.suppress(NodeExistsError):
                zk.retry(zk.create, f"/brokers/{actor.number}-{actor.restarts}", ephemeral=True, makepath=True)
            changed.wait()

    @protocol.role("admin")
    def admin(actor):
        def look():
            zk = actor.connect()
            listed = zk.retry(zk.get_children, "/brokers")
            return len(listed) == actor.count_of("broker"), listed

        actor.sleep(30)
        actor.eventually("every broker is listed", look)

    return protocol


def test_eventually_passes_a_service_that_rejoins():
    assert membership(rejoins=True).check(40)["judged"]["every broker is listed"] >= 40


def test_eventually_fails_one_that_does_not():
    with pytest.raises(zksim.Failure, match=r"every broker is listed.*\[\] at test_protocols.py"):
        membership(rejoins=False).check()


def test_a_leader_that_ignores_its_connection_is_caught():
    protocol = zksim.Protocol(demand=["mutual-exclusion"], random_faults=["expiry"])

    @protocol.role("candidate", 2)
    def candidate(actor):
        with contextlib.suppress(KazooException), actor.connect().Lock("/leader"):
            actor.leads()
            actor.sleep(20)
            actor.steps_down()

    with pytest.raises(zksim.Failure, match="mutual-exclusion"):
        protocol.check()


lock_of_all_processes = threading.Lock()


def test_a_crash_runs_no_finally_and_frees_a_module_s_lock():
    crash = {"kind": "client-crash", "client": 0, "at": "1s", "lasts": "10s"}
    protocol = zksim.Protocol(list, faults=[crash])

    @protocol.role("worker", 2)
    def worker(actor):
        actor.sleep(actor.number / 2)
        with lock_of_all_processes:
            try:
                actor.shared.append((actor.number, actor.restarts))
                actor.sleep(2)
            finally:
                actor.shared.append("finally")
        if actor.restarts:
            expected = [(0, 0), (1, 0), "finally", (0, 1), "finally"]
            actor.always("the first life left no trace", (actor.shared == expected, actor.shared))

    assert protocol.check(3)["judged"]["the first life left no trace"] == 3


@pytest.mark.parametrize(
    ("fault", "is_seen"),
    [
        ({"kind": "pause"}, lambda own, _: own > 4),
        ({"kind": "clock-drift", "percent": 50}, lambda _, other: other > 5),
    ],
    ids=["pause", "drift"],
)
def test_a_fault_strikes_one_process_s_threads(fault, is_seen):
    protocol = zksim.Protocol(list, faults=[{"client": 0, "at": "100ms", "lasts": "5s", **fault}])

    @protocol.role("worker", 2)
    def worker(actor):
        began = time.monotonic()
        if actor.number == 0:
            timer = threading.Timer(3, lambda: actor.shared.append((time.monotonic() - began, len(actor.shared) / 10)))
            timer.start()
            timer.join()
            times = next(entry for entry in actor.shared if entry)
            actor.always("the fault shows", (is_seen(*times), times))
        else:
            for _ in range(60):
                actor.sleep(0.1)
                actor.shared.append(None)

    assert protocol.check(3)["judged"]["the fault shows"] == 3


def test_a_class_without_its_family_s_methods_is_refused():
    with pytest.raises(TypeError, match="object needs acquire and release"):
        zksim.Scenario("lock", object)


def test_a_wrong_setting_is_named():
    protocol = zksim.Protocol(severs=3)
    protocol.role("worker")(id)
    with pytest.raises(RuntimeError, match="severs"):
        protocol.check()


def test_an_adapter_forgets_its_runs():
    protocol = zksim.Protocol(faults=[])

    @protocol.role("worker")
    def worker(actor):
        gc.collect()
        clients = sum(type(each) is KazooClient for each in gc.get_objects())
        actor.always("no earlier client is left", (clients == 0, clients))
        actor.connect()

    assert protocol.check(10)["verdict"] == "pass"
