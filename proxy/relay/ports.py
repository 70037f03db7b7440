"""All that the connection logic asks of the world. None of these methods raises or blocks."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

from proxy.relay.messages import Message
from proxy.routes import Route

if TYPE_CHECKING:
    from proxy.relay.call import Call

Clock = Callable[[], float]


class Wire(Protocol):
    def write(self, data: bytes) -> None: ...

    def write_soon(self, data: bytes) -> None:
        """Like write, but it may wait until the other calls that are ready now have been handled."""

    def pause(self) -> None:
        """Stop reading."""

    def resume(self) -> None: ...

    def close(self) -> None:
        """Close once all that was written has gone."""

    def abort(self) -> None:
        """Close now, dropping what has not gone."""


class Client(Wire, Protocol):
    def linger(self) -> None:
        """Like close, but read on for a while: closing on unread bytes resets, which can destroy our answer."""

    def reset(self) -> None:
        """Like close, but with a TCP reset."""


class Line(Wire, Protocol):
    """May be written to while it is still being dialled."""

    dialling: bool

    def release(self, keep_alive: bytes | None) -> None:
        """The call ended cleanly, with this Keep-Alive header, so another may have the line."""


class Upstream(Protocol):
    route: Route
    host: bytes
    # For plain HTTP through an egress proxy: what goes before the path, and the proxy's own headers.
    origin: bytes
    proxy_headers: list[tuple[bytes, bytes]]

    def acquire(self, call: "Call") -> Line: ...


Direction = tuple[Upstream, bytes, str]  # the upstream, the target to send it, and the call's source


class Director(Protocol):
    def direct(self, request: Message) -> Direction:
        """Unlike the rest, it raises: a RelayError, for a request that has nowhere to go."""
