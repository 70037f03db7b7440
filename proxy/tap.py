"""What a door needs from whoever watches its calls. No method here raises or blocks."""

from typing import Protocol

from shadow.exchange import Ending, Headers


class Tap(Protocol):
    """Sees one call go by: bodies without their transfer framing, after they have been forwarded."""

    def request_data(self, data: bytes) -> None: ...

    def response_head(self, status: int, headers: Headers) -> None:
        """The upstream's final response, or its 101; never one that the door made."""

    def response_data(self, data: bytes, at: float) -> None:
        """`at` is when it arrived, by the monotonic clock, which may be some events ago."""

    def close(self, ending: Ending) -> None:
        """Called exactly once."""


class Observer(Protocol):
    def open(self, route: str, source: str, method: bytes, target: bytes, headers: Headers) -> Tap:
        """A call has begun. `target` is the path and query as they go upstream."""

    def rejected(self, reason: str) -> None:
        """A request was refused before it had a route. `reason` is one of a fixed few."""
