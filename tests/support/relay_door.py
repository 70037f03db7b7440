"""The base-URL door in a thread, and an observer that remembers what it was shown."""

import asyncio
import queue
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field

import uvloop

from proxy.relay import Relay
from tests.support.upstream import PATIENCE, Peer

SECRET = "the-secret"


@dataclass
class Seen:
    route: str
    source: str
    method: bytes
    target: bytes
    headers: list
    ended: queue.Queue = field(compare=False, repr=False)
    request: bytearray = field(default_factory=bytearray)
    status: int | None = None
    response_headers: list | None = None
    response: bytearray = field(default_factory=bytearray)
    arrivals: list = field(default_factory=list, compare=False)
    endings: list = field(default_factory=list)

    def request_data(self, data):
        self.request += data

    def response_head(self, status, headers):
        self.status, self.response_headers = status, list(headers)

    def response_data(self, data, at):
        self.response += data
        self.arrivals.append(at)

    def close(self, ending):
        self.endings.append(ending)
        self.ended.put(self)

    @property
    def ending(self):
        (only,) = self.endings
        return only


class Recorder:
    def __init__(self):
        self.calls = []
        self.rejections = []
        self._ended = queue.Queue()

    def open(self, route, source, method, target, headers):
        self.calls.append(Seen(route, source, method, target, list(headers), self._ended))
        return self.calls[-1]

    def rejected(self, reason):
        self.rejections.append(reason)

    def ended(self):
        """The next call to end."""
        return self._ended.get(timeout=PATIENCE)


class RelayDoor:
    def __init__(self, loop, relay):
        self.loop = loop
        self.relay = relay
        self.clients = []
        self.port = None

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self.loop).result(PATIENCE)

    def do(self, function, *arguments):
        async def on_loop():
            return function(*arguments)

        return self.run(on_loop())

    @contextmanager
    def frozen(self):
        """The door sees nothing of what happens inside until it has all happened."""
        inside, over = threading.Event(), threading.Event()
        self.loop.call_soon_threadsafe(lambda: (inside.set(), over.wait(PATIENCE)))
        inside.wait(PATIENCE)
        try:
            yield
        finally:
            over.set()

    def client(self, data=b""):
        self.clients.append(Peer(socket.create_connection(("127.0.0.1", self.port))))
        self.clients[-1].send(data)
        return self.clients[-1]

    def update(self, routes):
        self.do(self.relay.update, routes)

    def drain(self, seconds):
        self.run(self.relay.drain(seconds))


@contextmanager
def relay_door(routes, observer, port=0):
    """Also fails the test if anything raised inside the event loop."""
    relay = Relay(routes, observer, SECRET)
    loop, errors = uvloop.new_event_loop(), []
    loop.set_exception_handler(lambda _, context: errors.append(context))
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    door = RelayDoor(loop, relay)
    try:
        door.port = door.run(relay.start("127.0.0.1", port))
        yield door
    finally:
        door.drain(0)
        door.run(asyncio.sleep(0.002))  # lets cancelled dials unwind
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
        for client in door.clients:
            client.close()
    assert not errors
