"""Connects kazoo to the simulated ensemble."""

from __future__ import annotations

import socket
import sys
from binascii import b2a_base64
from collections.abc import Hashable, Iterable, Iterator, MutableSet, Sequence
from operator import attrgetter
from typing import Any

from greenlet import getcurrent

from .scheduler import Process, SimThread, current, simulate

PORT = 2181

_is_readable = attrgetter("is_readable")


class Socket:
    """What kazoo needs of a socket. Its other end is a server, or `peer`."""

    def __init__(self, process: Process) -> None:
        self.process = process
        self.id = next(process.run.serials)
        self.peer: Socket | None = None
        self.received = bytearray()
        self.has_ended = self.is_readable = False
        self.reader: SimThread | None = None

    def deliver(self, data: bytes) -> None:
        """No bytes mean that the other end has closed."""
        self.received += data
        self.has_ended = self.has_ended or not data
        self.is_readable = True
        if self.reader is not None:
            self.reader.wake()

    def send(self, data: bytes) -> int:
        caller = getcurrent()
        if type(caller) is SimThread:
            caller.switch_point()
        if self.peer is None:
            encoded = b2a_base64(data, newline=False).decode()
            self.process.outputs.append({"is": "bytes", "socket": self.id, "data": encoded})
        else:
            self.peer.deliver(data)
        return len(data)

    sendall = send

    def recv(self, most: int) -> bytes:
        if not self.received:
            _select(None, [self], (), ())
        data = bytes(self.received[:most])
        del self.received[:most]
        if not self.received:
            self.is_readable = self.has_ended
        return data

    def setblocking(self, _: bool) -> None:
        """kazoo selects before it reads, so the mode makes no difference."""

    def close(self) -> None:
        if self.process.run.sockets.pop(self.id, None):
            self.process.tell("close", socket=self.id)


class _OrderedSet(MutableSet[Hashable]):
    def __init__(self, items: Iterable[Hashable] = ()) -> None:
        self._items = dict.fromkeys(items)

    def __contains__(self, item: object) -> bool:
        return item in self._items

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __copy__(self) -> _OrderedSet:
        return _OrderedSet(self)

    def add(self, item: Hashable) -> None:
        self._items[item] = None

    def discard(self, item: Hashable) -> None:
        self._items.pop(item, None)


def install() -> None:
    # It binds `time.sleep` when it is imported, so the clock must be in place.
    import kazoo.client
    from kazoo.handlers.threading import SequentialThreadingHandler as Handler

    Handler.select = _select
    Handler.create_connection = _connect
    Handler.create_socket_pair = _pair
    # It keeps watchers and listeners in sets, where their addresses would order them.
    vars(kazoo.client).update(set=_OrderedSet)
    real = socket.getaddrinfo

    def resolve(caller: SimThread, host: str, *args: Any, **kwargs: Any) -> object:
        if sys._getframe(2).f_globals["__name__"].partition(".")[0] != "kazoo":
            return real(host, *args, **kwargs)
        names = caller.process.run.server_names
        # Any other name stands for the whole ensemble, as a name with several addresses does.
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (it, PORT)) for it in ([host] if host in names else names)]

    simulate(socket, "getaddrinfo", resolve)


def _select(
    _: object,
    readers: Sequence[Socket],
    writers: Sequence[Socket],
    errors: object,
    timeout: float | None = None,
) -> tuple[Sequence[Socket], Sequence[Socket], Sequence[Socket]]:
    if writers:
        return (), writers, ()
    if ready := [*filter(_is_readable, readers)]:
        return ready, (), ()
    caller = getcurrent()
    assert type(caller) is SimThread, "only a thread in the simulation has these sockets"
    for each in readers:
        each.reader = caller
    # kazoo waits here between pings, which must not keep a run from coming to rest.
    caller.wait(timeout, is_heartbeat=True)
    for each in readers:
        each.reader = None
    return [*filter(_is_readable, readers)], (), ()


def _process() -> Process:
    if caller := current():
        return caller.process
    raise RuntimeError("a KazooClient must be started by the code under test, and not at import or in a fixture")


def _connect(_: object, address: tuple[str, int], *args: object, **kwargs: object) -> Socket:
    process = _process()
    server = process.run.server_names.index(address[0])
    connection = Socket(process)
    process.run.sockets[connection.id] = connection
    process.tell("connect", socket=connection.id, server=server)
    return connection


def _pair(_: object) -> tuple[Socket, Socket]:
    first, second = Socket(_process()), Socket(_process())
    first.peer, second.peer = second, first
    return first, second
