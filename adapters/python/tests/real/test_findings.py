"""Each confirmed finding of `docs/findings.md`, on real ZooKeeper."""

import contextlib
import threading
import time

import kazoo.version
import pytest
from kazoo.exceptions import ConnectionLoss, KazooException, NoNodeError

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


def wait_until(is_so):
    for _ in range(3000):
        if is_so():
            return
        time.sleep(0.01)
    pytest.fail("it never came about")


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
