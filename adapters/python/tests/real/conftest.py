"""Real ZooKeeper on loopback, behind a relay that can lose one message."""

import contextlib
import os
import socket
import struct
import subprocess
import threading

import pytest
from kazoo.client import KazooClient

CLASSPATH = os.environ.get("ZOOKEEPER_CLASSPATH")


class Relay:
    def __init__(self, port):
        self.port, self.listener = port, socket.create_server(("127.0.0.1", 0))
        self.hosts = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.trap, self.sockets = None, []
        threading.Thread(target=self._accept, daemon=True).start()

    def lose(self, opcode, is_applied, naming=b"", then=lambda: None):
        """Resets the connection in place of the next such request, or of its reply."""
        self.trap = opcode, naming, is_applied, then

    def reset(self):
        sockets, self.sockets = self.sockets, []
        for each in sockets:
            with contextlib.suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, server = self.listener.accept()[0], socket.create_connection(("127.0.0.1", self.port))
                self.sockets += [client, server]
                doomed = {}
                for ends in ((client, server, True), (server, client, False)):
                    threading.Thread(target=self._forward, args=(*ends, doomed), daemon=True).start()

    def _forward(self, source, target, is_request, doomed):
        is_handshake = True
        with contextlib.suppress(OSError, struct.error), source.makefile("rb") as stream:
            while prefix := stream.read(4):
                body = stream.read(*struct.unpack(">i", prefix))
                xid, opcode = struct.unpack_from(">ii", body)
                if not is_handshake and is_request and self.trap and self.trap[0] == opcode and self.trap[1] in body:
                    (_, _, is_applied, doomed[xid]), self.trap = self.trap, None
                    if not is_applied:
                        return self._strike(doomed[xid])
                elif not is_request and xid in doomed:
                    return self._strike(doomed[xid])
                target.sendall(prefix + body)
                is_handshake = False
            target.shutdown(socket.SHUT_RDWR)

    def _strike(self, then):
        then()
        self.reset()


@pytest.fixture(scope="session")
def port(tmp_path_factory):
    if not CLASSPATH:
        pytest.skip("set ZOOKEEPER_CLASSPATH to ZooKeeper's jars")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        free = probe.getsockname()[1]
    folder = tmp_path_factory.mktemp("zookeeper")
    config = (
        f"dataDir={folder}\nclientPortAddress=127.0.0.1\nclientPort={free}\nadmin.enableServer=false\nforceSync=no\n"
    )
    (folder / "zoo.cfg").write_text(config)
    command = ["java", "-cp", CLASSPATH, "org.apache.zookeeper.server.ZooKeeperServerMain", folder / "zoo.cfg"]
    with subprocess.Popen(command) as server:
        yield free
        server.kill()


@pytest.fixture
def connect(port):
    clients = []

    def connect(hosts=f"127.0.0.1:{port}", **options):
        clients.append(client := KazooClient(hosts, **options))
        client.start(60)
        return client

    yield connect
    for client in clients:
        client.stop()


@pytest.fixture
def direct(connect):
    return connect()


@pytest.fixture
def relay(port, direct):
    relay = Relay(port)
    yield relay
    relay.listener.close()


@pytest.fixture
def relayed(relay, connect):
    client = connect(relay.hosts)
    yield client
    client.stop()


@pytest.fixture
def path(request):
    return f"/{request.node.name}"
