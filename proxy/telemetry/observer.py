"""Giving each call a tap, and the backlog each call that has ended."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from proxy.tap import Tap
from proxy.telemetry.backlog import Backlog, Onlooker
from proxy.telemetry.capture import Buffers, Capture
from proxy.telemetry.exposition import gauge, labelled
from proxy.telemetry.metrics import PRODUCTION
from proxy.telemetry.record import Consumer
from proxy.telemetry.settings import ObserveSettings
from proxy.telemetry.unwatched import NULL_TAP
from shadow.exchange import Headers


class CallObserver:
    def __init__(self, consumers: Sequence[Consumer], onlooker: Onlooker = lambda *_: None) -> None:
        self._backlog = Backlog(consumers, onlooker)
        self._buffers = Buffers()
        self._open: set[Capture] = set()
        self._lanes: set[tuple[str, ...]] = set()
        self._rejected: Counter[str] = Counter()
        self.configure(ObserveSettings(), ())

    def configure(self, settings: ObserveSettings, routes: Iterable[str]) -> None:
        self._enabled = settings.enabled
        self._backlog.configure(settings)
        self._buffers.max_body, self._buffers.max_total = settings.max_body, settings.max_buffered
        self._lanes.update((route, PRODUCTION) for route in routes)

    def open(self, route: str, source: str, method: bytes, target: bytes, headers: Headers) -> Tap:
        if not self._enabled:
            return NULL_TAP
        call = Capture(route, source, method, target, headers, self._buffers, self._ended)
        self._open.add(call)
        return call

    def rejected(self, reason: str) -> None:
        self._rejected[reason] += 1

    async def flush(self, seconds: float) -> None:
        await self._backlog.flush(seconds)

    def collect(self) -> Iterator[Metric]:
        """It must come before its consumers' metrics, so that a scrape counts the calls that have just ended."""
        self._backlog.work()
        yield gauge("observing", "0 while observation is switched off.", self._enabled)
        yield gauge("observer_buffered_bytes", "Bodies that are kept until their calls are read.", self._buffers.total)
        in_flight: Counter[tuple[str, ...]] = Counter((call.route, call.source) for call in self._open)
        self._lanes.update(in_flight)
        lanes = {lane: in_flight[lane] for lane in sorted(self._lanes)}
        yield labelled(GaugeMetricFamily, "calls_in_flight", "Calls that are open.", ("route", "source"), lanes)
        for name, meaning, label, counts in (
            ("rejected_requests", "Requests refused before they had a route.", "reason", self._rejected),
            ("observer_faults", "Calls that the observer failed on.", "stage", self._backlog.faults),
            ("observer_dropped_bodies", "Bodies forwarded but not kept.", "limit", self._buffers.past_limit),
        ):
            yield labelled(CounterMetricFamily, name, meaning, [label], {(key,): n for key, n in counts.items()})

    def _ended(self, call: Capture) -> None:
        if call in self._open:
            self._open.remove(call)
            self._backlog.add(call)
