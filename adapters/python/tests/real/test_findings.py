"""Each confirmed finding of `docs/findings.md`, on real ZooKeeper."""

import contextlib
import datetime
import functools
import struct
import threading
import time
import zlib

import kazoo.version
import pytest
from kazoo.exceptions import ConnectionLoss, KazooException, NoNodeError
from kazoo.recipe.cache import TreeCache
from servers import wait_until, zookeeper

DELETE, SET_DATA, MULTI = 2, 5, 14
# Long enough for a thread that is not stuck to finish.
GRACE_SECONDS = 2


def in_background(function):
    def until_the_client_stops():
        with contextlib.suppress(KazooException):
            function()

    thread = threading.Thread(target=until_the_client_stops, daemon=True)
    thread.start()
    return thread


def is_stuck(thread):
    thread.join(GRACE_SECONDS)
    return thread.is_alive()


@pytest.fixture
def end_session(connect, relayed):
    session = relayed.client_id
    return lambda: connect(client_id=session).stop()


def test_counter_adds_twice(relay, relayed, path):
    counter = relayed.Counter(path)
    relay.lose(SET_DATA, is_applied=True)
    counter += 1
    assert counter.value == 2


def test_lock_leaves_its_node(relay, relayed, direct, path):
    holder = direct.Lock(path)
    holder.acquire()
    relay.lose(DELETE, is_applied=False)
    assert not relayed.Lock(path).acquire(blocking=False)
    holder.release()
    relayed.retry(relayed.exists, path)
    assert not holder.acquire(blocking=False)


def test_semaphore_is_granted_without_a_lease(relay, relayed, direct, path, end_session):
    relay.lose(DELETE, is_applied=False, then=end_session)
    assert relayed.Semaphore(path).acquire()
    assert relayed.connected
    assert direct.Semaphore(path).acquire(blocking=False)


def test_queue_loses_an_item(relay, relayed, direct, path):
    direct.Queue(path).put(b"item")
    relay.lose(DELETE, is_applied=True)
    assert relayed.Queue(path).get() is None
    assert len(direct.Queue(path)) == 0


def test_locking_queue_stops_watching(relay, relayed, direct, path):
    producer = direct.LockingQueue(path)
    assert len(producer) == 0
    consumer = in_background(relayed.LockingQueue(path).get)
    assert is_stuck(consumer)
    relay.reset()
    relayed.retry(relayed.exists, path)
    producer.put(b"item")
    assert is_stuck(consumer)


def test_locking_queue_gives_a_consumed_item_again(relay, relayed, path):
    queue = relayed.LockingQueue(path)
    queue.put(b"item")
    queue.get()
    relay.lose(MULTI, is_applied=True)
    with pytest.raises(ConnectionLoss):
        queue.consume()
    assert (len(queue), queue.get(0)) == (0, b"item")
    with pytest.raises(NoNodeError):
        queue.release()


def test_locking_queue_gives_an_item_that_another_has(relayed, direct, path, end_session):
    queue = relayed.LockingQueue(path)
    queue.put(b"item")
    queue.get()
    end_session()
    assert direct.LockingQueue(path).get(10) == b"item"
    assert not relayed.retry(queue.consume)
    assert queue.get(0) == b"item"


def test_double_barrier_stops_watching(relay, relayed, direct, path):
    first = in_background(relayed.DoubleBarrier(path, 2).enter)
    assert is_stuck(first)
    relay.reset()
    relayed.retry(relayed.exists, path)
    direct.DoubleBarrier(path, 2).enter()
    assert is_stuck(first)


def test_double_barrier_is_left_early(relay, relayed, direct, path):
    stays, goes = direct.DoubleBarrier(path, 2), relayed.DoubleBarrier(path, 2)
    # The names are random. The one that sorts last deletes its node and then waits.
    for barrier, name in ((stays, "a"), (goes, "b")):
        barrier.node_name, barrier.create_path = name, f"{path}/{name}"
    entering = in_background(stays.enter)
    assert is_stuck(entering)
    goes.enter()
    entering.join()
    relay.lose(DELETE, is_applied=True, naming=b"/b")
    goes.leave()
    assert direct.get_children(path) == ["a"]


def test_a_reader_waits_for_a_later_writer_in_2_8_only(connect, direct, path):
    holder = direct.WriteLock(path)
    holder.acquire()
    reader = in_background(connect().ReadLock(path).acquire)
    wait_until(lambda: len(direct.get_children(path)) == 2)
    in_background(connect().WriteLock(path).acquire)
    wait_until(lambda: len(direct.get_children(path)) == 3)
    holder.release()
    assert is_stuck(reader) == (kazoo.version.__version__ == "2.8.0")


def test_barrier_stops_watching(relay, relayed, direct, path):
    direct.Barrier(path).create()
    waiter = in_background(relayed.Barrier(path).wait)
    assert is_stuck(waiter)
    relay.reset()
    relayed.retry(relayed.exists, path)
    direct.Barrier(path).remove()
    assert is_stuck(waiter)


def test_queue_passes_over_a_more_urgent_item(direct, path):
    queue = direct.Queue(path)
    queue.put(b"first")
    queue.put(b"second")
    assert queue.get() == b"first"
    queue.put(b"urgent", priority=0)
    assert queue.get() == b"second"


def test_tree_cache_refresh_races_with_a_delete(relay, relayed, direct, path):
    names = [f"{path}/{number:04}" for number in range(2000)]
    direct.create(path)
    for created in [direct.create_async(name) for name in names]:
        created.get()
    cache, errors = TreeCache(relayed, path), []
    cache.listen_fault(errors.append)
    cache.start()
    wait_until(lambda: len(cache.get_children(path, ())) == len(names))
    # A refresh walks the children in order, so a delete of an early one is heard while it is still under way.
    reconnected, remaining = threading.Event(), iter(names)
    relayed.add_listener(lambda state: reconnected.set() if state == "CONNECTED" else None)
    for _ in range(20):
        reconnected.clear()
        relay.reset()
        assert reconnected.wait(60)
        for _ in range(20):
            time.sleep(0.01)
            direct.delete(next(remaining))
        if errors:
            break
    cache.close()
    assert any("changed size during iteration" in str(error) for error in errors)


def test_tree_cache_revives_a_deleted_root(direct, path):
    cache, is_slow, may_go_on = TreeCache(direct, path), threading.Event(), threading.Event()
    cache.listen(lambda _: (is_slow.set(), may_go_on.wait()))
    cache.start()
    is_slow.wait()
    direct.delete(path)
    time.sleep(1)
    direct.create(path, b"gone")
    time.sleep(1)
    direct.delete(path)
    time.sleep(1)
    may_go_on.set()
    time.sleep(1)
    assert cache.get_data(path).data == b"gone"
    cache.close()


def snapshot_with(path, cversion):
    """A snapshot of a tree that has one node beside the root."""

    def text(value):
        return struct.pack(">i", len(value)) + value.encode()

    def node(name, cversion):
        return text(name) + text("") + struct.pack(">qqqqqiiiqq", -1, 0, 0, 0, 0, 0, cversion, 0, 0, 0)

    body = b"ZKSN" + struct.pack(">iqii", 2, -1, 0, 0) + node("", 0) + node(path, cversion) + text("/")
    return body + struct.pack(">q", zlib.adler32(body)) + text("/")


def test_two_hold_at_the_sequence_limit(connect, tmp_path):
    (tmp_path / "version-2").mkdir()
    (tmp_path / "version-2/snapshot.0").write_bytes(snapshot_with("/lock", 2**31 - 1))
    with zookeeper(tmp_path) as port:
        first, second = (connect(f"127.0.0.1:{port}").Lock("/lock") for _ in range(2))
        assert first.acquire(blocking=False)
        assert second.acquire(blocking=False)


def test_lease_is_granted_twice_within_its_time(direct, path):
    # Both calls see one fixed moment, a tenth of a second into a second.
    now = datetime.datetime(2024, 1, 1, 0, 0, 0, 100_000)
    lease = functools.partial(direct.NonBlockingLease, path, datetime.timedelta(seconds=0.8), utcnow=lambda: now)
    assert lease(identifier="one")
    assert lease(identifier="other")


def test_partitioner_that_finishes_while_it_allocates_keeps_a_lock(direct, path):
    rival = direct.Lock(f"{path}/locks/a")
    rival.acquire()
    partitioner = direct.SetPartitioner(path, ["a"], time_boundary=0.1, max_reaction_time=60)
    wait_until(lambda: len(rival.contenders()) == 2)
    partitioner.finish()
    rival.release()
    time.sleep(GRACE_SECONDS)
    assert not rival.acquire(blocking=False)
