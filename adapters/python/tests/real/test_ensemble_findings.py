"""The findings of `docs/findings.md` that need three real servers."""

import contextlib
import socket
import struct
import threading
import time

import pytest
from kazoo.client import KazooClient
from kazoo.exceptions import KazooException
from servers import Relay, free_port, wait_until, zookeeper

ACK = 3
SESSION_SECONDS = 4
# A leader that is cut off serves for 8 s more.
TIMING = "tickTime=500\ninitLimit=20\nsyncLimit=16\nmaxSessionTimeout=60000\n4lw.commands.whitelist=srvr\n"


class QuorumRelay(Relay):
    """In front of a server's port for followers. Late acknowledgements are what a follower's slow disk gives."""

    def __init__(self, port):
        self.passes_acks, self.is_cut = threading.Event(), False
        self.passes_acks.set()
        super().__init__(port)

    def _forward(self, source, target, is_request, _):
        with contextlib.suppress(OSError, struct.error), source.makefile("rb") as stream:
            while data := self._read_packet(stream) if is_request else stream.read1():
                if is_request and struct.unpack_from(">i", data) == (ACK,) and not self.passes_acks.is_set():
                    threading.Thread(target=self._send_late, args=(target, data), daemon=True).start()
                elif not self.is_cut:
                    target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)

    def _send_late(self, target, packet):
        self.passes_acks.wait()
        target.sendall(packet)

    @staticmethod
    def _read_packet(stream):
        packet = bytearray(stream.read(12))

        def read_length():
            packet.extend(stream.read(4))
            return max(0, *struct.unpack(">i", packet[-4:]))

        packet.extend(stream.read(read_length()))
        for _ in range(2 * read_length()):
            packet.extend(stream.read(read_length()))
        return packet


def mode_of(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(b"srvr")
        return connection.makefile().read().partition("Mode: ")[2].partition("\n")[0]


@pytest.fixture
def ensemble(tmp_path):
    """The client ports of the leader and of the followers, the relay between them, and a way to kill the leader."""
    relays, elections, ports = [QuorumRelay(free_port()) for _ in range(3)], [free_port() for _ in range(3)], []
    with contextlib.ExitStack() as all_servers:
        servers = [all_servers.enter_context(contextlib.ExitStack()) for _ in range(3)]
        for own in range(3):
            (folder := tmp_path / str(own)).mkdir()
            (folder / "myid").write_text(str(own + 1))
            peers = [f"127.0.0.1:{relay.port}" if peer == own else relay.hosts for peer, relay in enumerate(relays)]
            lines = "".join(f"server.{peer + 1}={peers[peer]}:{elections[peer]}\n" for peer in range(3))
            ports.append(servers[own].enter_context(zookeeper(folder, TIMING + lines)))
        wait_until(lambda: all(map(mode_of, ports)))
        leader = [mode_of(port) for port in ports].index("leader")
        yield ports.pop(leader), ports, relays[leader], servers[leader].close


@pytest.fixture
def start(ensemble):
    clients = []

    def start(hosts, timeout=30):
        clients.append(client := KazooClient(hosts, timeout, connection_retry={"max_tries": -1, "max_delay": 0.2}))
        client.start(60)
        return client

    yield start
    for client in clients:
        client.stop()


def acquire_in_background(lock):
    def acquire():
        with contextlib.suppress(KazooException):
            lock.acquire()

    threading.Thread(target=acquire, daemon=True).start()


def test_a_contender_waits_behind_its_own_node(ensemble, start):
    leader, (first, second), quorum, _ = ensemble
    relay, direct = Relay(first), start(f"127.0.0.1:{leader}")
    lock = start(relay.hosts).Lock("/lock")
    assert lock.contenders() == []
    quorum.passes_acks.clear()
    acquire_in_background(lock)
    time.sleep(1)
    relay.port = second
    relay.reset()
    time.sleep(3)
    quorum.passes_acks.set()
    wait_until(lambda: len(direct.get_children("/lock")) == 2)
    time.sleep(2)
    assert all(child.startswith(lock.prefix) for child in direct.get_children("/lock"))
    assert not lock.is_acquired


def test_a_new_session_holds_by_the_node_of_its_old_one(ensemble, start):
    leader, followers, quorum, kill_leader = ensemble
    relay, direct = Relay(leader), start(f"127.0.0.1:{followers[0]}")
    holder, client = direct.Lock("/lock"), start(relay.hosts, SESSION_SECONDS)
    lock, old_session = client.Lock("/lock"), client.client_id[0]
    holder.acquire()
    acquire_in_background(lock)
    wait_until(lambda: len(direct.get_children("/lock")) == 2)
    quorum.is_cut = relay.is_down = True
    relay.reset()
    time.sleep(SESSION_SECONDS + 1)
    relay.is_down = False
    wait_until(lambda: client.state == "LOST")
    kill_leader()
    quorum.reset()
    relay.port = followers[1]
    relay.reset()
    wait_until(lambda: client.connected and direct.connected)
    holder.release()
    wait_until(lambda: lock.is_acquired)
    assert client.client_id[0] != old_session
    assert holder.acquire(timeout=30)
    assert lock.is_acquired
    assert client.connected
