"""Which upstream a request goes to, at what path, and who sent it."""

import hmac
from collections.abc import Iterable
from functools import lru_cache

from proxy.relay.failures import Failure, RelayError
from proxy.relay.messages import Message
from proxy.relay.ports import Direction, Upstream
from shadow.marks import SOURCE_HEADER

REMEMBERED = 256  # targets, and bytes in each: an app asks for the same few again and again


class Router:
    def __init__(self, secret: str) -> None:
        self._secret = secret.encode()
        self._upstreams: list[Upstream] = []
        self._remembered = lru_cache(REMEMBERED)(self._by_prefix)

    def update(self, upstreams: Iterable[Upstream]) -> None:
        self._upstreams = sorted(upstreams, key=lambda upstream: -len(upstream.route.prefix))
        self._remembered.cache_clear()

    def direct(self, request: Message) -> Direction:
        target = request.line
        if (mark := request.noted.get(SOURCE_HEADER)) is not None and (ours := self._verify(mark)):
            return _direction(*ours, target.decode("latin-1"))
        return self._remembered(target) if len(target) <= REMEMBERED else self._by_prefix(target)

    def _by_prefix(self, target: bytes) -> Direction:
        for upstream in self._upstreams:
            if (path := upstream.route.remove_prefix(target.decode("latin-1"))) is not None:
                return _direction("production", upstream, path)
        prefixes = ", ".join(sorted(upstream.route.prefix for upstream in self._upstreams))
        raise RelayError(Failure.NO_ROUTE, f"the prefixes are {prefixes}")

    def _verify(self, mark: bytes) -> tuple[str, Upstream] | None:
        words = mark.split()
        if len(words) != 3 or not hmac.compare_digest(words[0], self._secret):
            return None
        for upstream in self._upstreams:
            if upstream.route.name.encode() == words[2]:
                return words[1].decode("latin-1"), upstream
        raise RelayError(Failure.NO_ROUTE, "the route that was asked for by name is gone")


def _direction(source: str, upstream: Upstream, path: str) -> Direction:
    if upstream.route.may_escape(path):
        raise RelayError(Failure.DOT_SEGMENT)
    return upstream, upstream.route.upstream_path(path).encode("latin-1"), source
