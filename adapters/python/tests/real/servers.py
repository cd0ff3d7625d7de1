"""Real ZooKeeper on loopback, behind a relay that can lose one message."""

import contextlib
import os
import socket
import struct
import subprocess
import threading
import time

import pytest

CLASSPATH = os.environ.get("ZOOKEEPER_CLASSPATH")


class Relay:
    def __init__(self, port):
        self.port, self.listener = port, socket.create_server(("127.0.0.1", 0))
        self.hosts = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.trap, self.sockets, self.is_down = None, [], False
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
            while client := self.listener.accept()[0]:
                server = socket.socket()
                if self.is_down or server.connect_ex(("127.0.0.1", self.port)):
                    client.close()
                    server.close()
                    continue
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


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextlib.contextmanager
def zookeeper(folder, settings=""):
    """Starts a server, and gives its client port."""
    if not CLASSPATH:
        pytest.skip("set ZOOKEEPER_CLASSPATH to ZooKeeper's jars")
    port = free_port()
    (folder / "zoo.cfg").write_text(
        f"dataDir={folder}\nclientPortAddress=127.0.0.1\nclientPort={port}\n"
        f"admin.enableServer=false\nforceSync=no\n{settings}"
    )
    command = ["java", "-cp", CLASSPATH, "org.apache.zookeeper.server.quorum.QuorumPeerMain", folder / "zoo.cfg"]
    with subprocess.Popen(command) as server:
        try:
            yield port
        finally:
            server.kill()


def wait_until(is_so):
    for _ in range(6000):
        if is_so():
            return
        time.sleep(0.01)
    pytest.fail("it never came about")
