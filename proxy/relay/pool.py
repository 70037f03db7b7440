"""A route's idle lines, and which of them are safe to use.

A call is never sent twice, so it must not be sent on a line that the upstream is closing. A close that has arrived
is seen. That leaves one on its way, which can only be when the line is about as old as the upstream's idle timeout.
"""

import asyncio
import re
import socket
import time
from collections.abc import Callable
from math import inf

from proxy.relay.call import Call
from proxy.relay.dial import Dialler
from proxy.relay.line import LineProtocol
from proxy.relay.turn import Turn
from proxy.routes import Route

# A plain connection is cheap, and its server is likely one with a 5 s timeout (uvicorn, Node, llama.cpp). TLS costs
# round trips, and load balancers allow 60 s or more.
IDLE_SECONDS = {"http": 4.0, "https": 55.0}
COMMON_TIMEOUTS = (2, 5, 10, 15, 20, 30)
LIFETIME_SECONDS = 300  # so that a busy route follows a DNS change too
MEMORY_SECONDS = 600  # how long an idle timeout that we saw is heeded; it may have been a restart


class Shelf:
    """How long a line may have been idle."""

    def __init__(self, scheme: str) -> None:
        self.limit = IDLE_SECONDS[scheme]
        self._seen = inf
        self._seen_at = -inf

    def told(self, keep_alive: bytes) -> None:
        if match := re.search(rb"timeout\s*=\s*(\d{1,9})", keep_alive.lower()):
            self.limit = min(max(int(match[1]) - 1, int(match[1]) / 2), IDLE_SECONDS["https"])

    def saw_close(self, idle: float, now: float) -> None:
        self._seen, self._seen_at = idle, now

    def is_safe(self, idle: float, now: float) -> bool:
        if idle >= self.limit or (now - self._seen_at < MEMORY_SECONDS and _near(idle, self._seen)):
            return False
        return idle < 1 or not any(_near(idle, timeout) for timeout in COMMON_TIMEOUTS)


def _near(idle: float, timeout: float) -> bool:
    return abs(idle - timeout) < min(0.5, timeout / 4)


class Pool:
    def __init__(self, route: Route, is_door: Callable[[socket.socket], bool], turn: Turn) -> None:
        self.route = route
        self.host = route.url.authority.encode()
        self.origin = b""
        self.proxy_headers: list[tuple[bytes, bytes]] = []
        self._dialler = Dialler(route, is_door)
        if self._dialler.egress and route.url.scheme == "http":  # proxies commonly refuse a tunnel to port 80
            self.origin, self.proxy_headers = route.url.origin.encode(), self._dialler.egress.headers
        self.turn = turn
        self._shelf = Shelf(route.url.scheme)
        self._idle: dict[LineProtocol, None] = {}  # oldest first
        self._sweeper: asyncio.TimerHandle | None = None
        self._closed = False

    def acquire(self, call: Call) -> LineProtocol:
        now = time.monotonic()
        while self._idle:
            line, _ = self._idle.popitem()
            if self._shelf.is_safe(now - line.idle_since, now) and line.is_quiet():
                line.call = call
                return line
            line.abort()
        return LineProtocol(self, self._dialler, call)

    def keep(self, line: LineProtocol, keep_alive: bytes | None) -> None:
        line.idle_since = now = time.monotonic()
        if keep_alive is not None:
            self._shelf.told(keep_alive)
        if self._closed or now - line.born_at > LIFETIME_SECONDS:
            line.abort()
            return
        self._idle[line] = None
        if self._sweeper is None:
            self._sweep()

    def forget(self, line: LineProtocol, by_upstream: bool) -> None:
        if line in self._idle:
            del self._idle[line]
            if by_upstream:
                now = time.monotonic()
                self._shelf.saw_close(now - line.idle_since, now)

    def close(self) -> None:
        """Lines in use close as their calls end."""
        self._closed = True
        for line in list(self._idle):
            line.abort()

    def _sweep(self) -> None:
        self._sweeper = None
        for line in list(self._idle):
            if (left := line.idle_since + self._shelf.limit - time.monotonic()) > 0:
                self._sweeper = asyncio.get_running_loop().call_later(max(left, 0.1), self._sweep)
                return
            line.abort()
