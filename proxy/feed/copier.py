"""Picking calls for the mirrors. The counts are kept here, so that they add up whatever becomes of the worker."""

import itertools
import random
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import msgspec
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from probes.mirror.settings import Mirror
from probes.target import is_model
from proxy.config import Config
from proxy.feed import LARGEST_REQUEST
from proxy.relay import Relay
from proxy.routes import VERSIONED, Route
from proxy.tap import Observer
from proxy.telemetry.exposition import labelled
from proxy.telemetry.metrics import Values
from proxy.worker.link import Copy
from shadow.classify.call import Opened
from shadow.mirror.side import Primary, primary_of
from shadow.outcomes import Outcome, Tier

MOST_WAITING = 256  # of one mirror, besides those being sent
MOST_BYTES = 24 * 2**20  # of all that have no result yet


class Pending(NamedTuple):
    mirror: str
    size: int


class Copier:
    def __init__(self, secret: str) -> None:
        self.by_route: dict[str, list[Mirror]] = {}
        self._secret = secret
        self._ends: dict[str, tuple[Route, Route]] = {}
        self._routes: Sequence[Route] = ()
        self._door: Relay | None = None
        self._door_url = ""
        self._numbers = itertools.count()
        self._unsent: deque[tuple[int, Primary]] = deque()
        self._pending: dict[int, Pending] = {}
        self._open: Counter[str] = Counter()
        self._bytes = 0
        self._results: dict[str, Counter[str]] = {}

    def configure(self, config: Config) -> None:
        self.by_route, routes = {}, {}
        for mirror in config.mirrors:
            source, to = config.routes_of(mirror)
            self.by_route.setdefault(source.name, []).append(mirror)
            self._ends[mirror.name], routes[to.name] = (source, to), to
            self._results.setdefault(mirror.name, Counter(completed=0))
        self._routes = list(routes.values())
        if self._door and routes:
            self._door.update(self._routes)

    async def open_door(self, observer: Observer) -> None:
        """Copies have a door of their own on loopback, and so connections of their own."""
        if self._routes and not self._door:
            door = Relay(self._routes, observer, self._secret)
            self._door_url, self._door = f"http://127.0.0.1:{await door.start('127.0.0.1', 0)}", door

    def offer(self, route: str, call: Opened, outcome: Outcome, seconds: float) -> bool:
        """Whether a copy now waits for the worker."""
        taken = False
        for mirror in self.by_route[route]:
            if reason := self._reason_to_skip(mirror, call, outcome):
                self._results[mirror.name][f"skipped_{reason}"] += 1
                continue
            target = _rebased(call.exchange.target.decode("latin-1"), *self._ends[mirror.name])
            number, primary = next(self._numbers), primary_of(call, outcome, seconds, target)
            self._pending[number] = Pending(mirror.name, size := _size(call))
            self._open[mirror.name] += 1
            self._bytes += size
            self._unsent.append((number, primary))
            taken = True
        return taken

    def _reason_to_skip(self, mirror: Mirror, call: Opened, outcome: Outcome) -> str | None:
        if mirror.from_model and not is_model(mirror.from_model, call.shape.model):
            return "other_model"
        if random.random() >= mirror.sample:
            return "unsampled"
        if outcome.tier is Tier.TRANSPORT:
            return "primary_failed"
        # A filter's error has no dialect. It is copied, or only the candidate would ever be seen to have one.
        if outcome is Outcome.UNOBSERVED or (call.dialect.api if call.dialect else call.shape.api) == "embeddings":
            return "unsupported"
        if (size := _size(call)) > LARGEST_REQUEST:
            return "too_large"
        if self._open[mirror.name] >= mirror.concurrency + MOST_WAITING or self._bytes + size > MOST_BYTES:
            return "busy"
        return None

    def next_copy(self) -> bytes | None:
        if not self._unsent:
            return None
        number, primary = self._unsent.popleft()
        return msgspec.msgpack.encode(Copy(number, self._pending[number].mirror, self._door_url, primary))

    def settle(self, number: int, result: str) -> None:
        if pending := self._pending.pop(number, None):
            self._results[pending.mirror][result] += 1
            self._open[pending.mirror] -= 1
            self._bytes -= pending.size

    def fail_all(self, result: str) -> None:
        self._unsent.clear()
        for number in list(self._pending):
            self.settle(number, result)

    def collect(self) -> Iterator[Metric]:
        # All at once, because calls go on between any two metrics of a scrape.
        named = self._results.items()
        results: Values = {(name, result): n for name, counts in named for result, n in counts.items()}
        eligible: Values = {(name,): counts.total() for name, counts in named}
        pending: Values = {(name,): self._open[name] for name, _ in named}
        if named:
            counter, gauge, by = CounterMetricFamily, GaugeMetricFamily, ["mirror"]
            yield labelled(counter, "mirror_calls", "Eligible calls, by what became of them.", [*by, "result"], results)
            yield labelled(counter, "mirror_eligible_calls", "Eligible calls that have a result.", by, eligible)
            yield labelled(gauge, "mirror_pending_calls", "Copies that are waiting or being sent.", by, pending)


def _rebased(target: str, source: Route, to: Route) -> str:
    """From where it went on one upstream, to what an app would ask of the other's route."""
    base = source.url.path
    if base == to.url.path or not target.startswith(base):
        return target
    return ("/v1" if VERSIONED.search(base) else "") + target.removeprefix(base)


def _size(call: Opened) -> int:
    return len(call.request) + len(call.text) + sum(sum(map(len, tool.arguments)) for tool in call.reply.calls)
