"""kazoo's lock under faults. Run with `pytest` in this folder."""

import threading

import pytest
from kazoo.client import KazooClient, KazooState
from kazoo.exceptions import LockTimeout


@pytest.fixture
def connect(ensemble):
    clients = []

    def connect(timeout=10):
        clients.append(KazooClient(ensemble.hosts, timeout=timeout))
        clients[-1].start()
        return clients[-1]

    yield connect
    ensemble.control("heal")
    for client in clients:
        client.stop()


def test_a_lost_create_reply_leaves_one_lock_node(ensemble, connect):
    client = connect()
    client.ensure_path("/lock")
    fault = ensemble.inject("lost-reply", write="create")
    with client.Lock("/lock"):
        assert len(client.get_children("/lock")) == 1
    assert ensemble.control("lift", id=fault["id"]) == {"fired": True}


def test_expiry_frees_the_lock(ensemble, connect):
    holder, rival = connect(), connect()
    lost = threading.Event()
    holder.add_listener(lambda state: lost.set() if state == KazooState.LOST else None)
    holder.Lock("/lock").acquire()
    ensemble.inject("expiry", session=holder.client_id[0])
    assert rival.Lock("/lock").acquire(timeout=30)
    assert lost.wait(30)


def test_a_holder_that_is_cut_off_loses_the_lock(ensemble, connect):
    holder, rival = connect(timeout=2), connect()
    holder.Lock("/lock").acquire()
    ensemble.inject("cut-off", session=holder.client_id[0])
    assert rival.Lock("/lock").acquire(timeout=30)


def test_the_lock_outlives_the_leader(ensemble, connect):
    holder, rival = connect(), connect()
    holder.Lock("/lock").acquire()
    ensemble.inject("crash", server="leader")
    rival.retry(rival.sync, "/")
    with pytest.raises(LockTimeout):
        rival.Lock("/lock").acquire(timeout=1)
