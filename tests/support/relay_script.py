"""A conversation with no sockets, driven by wire events and a clock that the test turns."""

import json

from proxy.relay.conversation import Conversation
from proxy.relay.router import Router
from proxy.routes import Route
from tests.support.relay_door import SECRET, Recorder

GET = b"GET / HTTP/1.1\r\nHost: up\r\n\r\n"
UPLOAD = b"POST / HTTP/1.1\r\nHost: up\r\nTransfer-Encoding: chunked\r\n\r\n"
HANDSHAKE = b"GET / HTTP/1.1\r\nHost: up\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
SWITCH = b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
H2C = b"Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c\r\nHTTP2-Settings: AAEAAEAA\r\n"


class Wire:
    """A client or a line that remembers what was done to it."""

    dialling = False

    def __init__(self, call=None):
        self.call = call
        self.writes = []
        self.paused = False
        self.ends = []

    @property
    def sent(self):
        return b"".join(self.writes)

    def write(self, data):
        assert not self.ends
        self.writes.append(data)

    write_soon = write

    def pause(self):
        self.paused = True

    def resume(self):
        self.paused = False

    def __getattr__(self, name):
        assert name in ("close", "abort", "linger", "reset", "release")
        return lambda *_: self.ends.append(name)


class FakeUpstream:
    host, origin = b"up", b""

    def __init__(self, route, lines):
        self.route, self.proxy_headers, self._lines = route, [], lines

    def acquire(self, call):
        self._lines.append(Wire(call))
        return self._lines[-1]


class Script:
    def __init__(self, *pieces, routes=({"name": "main"},)):
        self.now = 0
        self.client, self.lines, self.observer = Wire(), [], Recorder()
        router = Router(SECRET)
        router.update(FakeUpstream(Route(**{"upstream": "http://up"} | route), self.lines) for route in routes)
        self.conversation = Conversation(self.client, router, self.observer, lambda: self.now)
        self.up(*pieces)

    @property
    def line(self):
        return self.lines[-1]

    @property
    def endings(self):
        return [seen.ending for seen in self.observer.calls if seen.endings]

    @property
    def error(self):
        return json.loads(self.client.sent.rpartition(b"\r\n\r\n")[2])["error"]["type"].removeprefix("sidecanary_")

    def up(self, *pieces):
        for data in pieces:
            self.conversation.client_data(data)

    def down(self, *pieces):
        line = self.line
        for data in pieces:
            if not line.ends:
                line.call.upstream_data(data)
        return self

    def wait(self, seconds):
        self.now += seconds
        self.conversation.check_time()
