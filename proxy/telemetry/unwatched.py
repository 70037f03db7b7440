"""An observer that observes nothing, for one-shot commands and the off switch."""

from proxy.tap import Tap
from shadow.exchange import Ending, Headers


class NullTap:
    def request_data(self, data: bytes) -> None: ...

    def response_head(self, status: int, headers: Headers) -> None: ...

    def response_data(self, data: bytes, at: float) -> None: ...

    def close(self, ending: Ending) -> None: ...


NULL_TAP = NullTap()


class Unwatched:
    def open(self, route: str, source: str, method: bytes, target: bytes, headers: Headers) -> Tap:
        return NULL_TAP

    def rejected(self, reason: str) -> None: ...
