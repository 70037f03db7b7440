"""Choosing the calls that traffic drift sees: all of them, short of a rate at which that would cost much.

Calls wait in a queue that is served at that rate, and the oldest give way. So a flood is sampled, and its end, which
says how things stand now, is seen whole.
"""

import time
from collections import deque
from collections.abc import Callable, Iterator

import msgspec
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily

from proxy.feed import LARGEST_REQUEST
from proxy.telemetry.exposition import labelled
from shadow.classify.call import Opened
from shadow.outcomes import Outcome
from shadow.traffic.glimpse import Glimpse, glimpse_of
from shadow.traffic.setups import setup_of

RATE, BURST = 400, 2000  # calls a second, and at once. A large call counts as several
LATEST = 400  # calls that may wait for their turn
# What costs as much as a call: bytes of system prompt, bytes that are sent on, and bytes that are only skimmed.
SYSTEM_BYTES, SENT_BYTES, SKIMMED_BYTES = 4096, 16 * 1024, 32 * 1024
MOST_BYTES = 8 * 2**20  # that wait
BATCH, BATCH_BYTES = 100, 2**20  # of one message, during which the relay does nothing else
BEHIND_SECONDS = 2  # for which the worker has taken nothing


class Sampler:
    def __init__(self, label: Callable[[str, str | None], str]) -> None:
        self.enabled = False
        self.waiting: deque[tuple[Glimpse, bytes]] = deque()  # each with its request
        self._label = label
        self._bytes = 0
        self._credit, self._credited_at, self._served_at = float(BURST), time.time(), 0.0
        self._results = dict.fromkeys(("sampled", "unsampled", "unreadable", "dropped"), 0)

    def offer(self, route: str, call: Opened, outcome: Outcome) -> None:
        request, waiting, now = call.request, self.waiting, time.time()
        if len(request) > LARGEST_REQUEST:
            self._results["unreadable"] += 1
            return
        if not waiting:
            self._served_at = now
        glimpse = glimpse_of(route, call, outcome, now)
        waiting.append((glimpse, request))
        self._bytes += glimpse.size + len(request)
        while self._bytes > MOST_BYTES or len(waiting) - LATEST > max(self._credit, 0):
            self._next()
            self._results["dropped" if now - self._served_at > BEHIND_SECONDS else "unsampled"] += 1

    def refill(self) -> None:
        now = time.time()
        self._credit = min(self._credit + RATE * max(now - self._credited_at, 0), BURST)
        self._credited_at = self._served_at = now

    def batch(self) -> bytes | None:
        glimpses: list[Glimpse] = []
        until = self._bytes - BATCH_BYTES
        # Credit is looked at before the call is, and may go below zero, so that size has no say in what is sampled.
        while self.waiting and self._credit > 0 and len(glimpses) < BATCH and self._bytes > until:
            glimpse, request = self._next()
            self._credit -= 1 + len(request) // SKIMMED_BYTES
            if setup := setup_of(request, glimpse.shape.api):
                glimpse.setup, glimpse.label = setup, self._label(glimpse.route, glimpse.shape.model)
                glimpses.append(glimpse)
                sent = glimpse.size + sum(map(len, setup.settings.values()))
                self._credit -= sum(map(len, setup.system)) // SYSTEM_BYTES + sent // SENT_BYTES
            self._results["sampled" if setup else "unreadable"] += 1
        return msgspec.msgpack.encode(glimpses) if glimpses else None

    def collect(self) -> Iterator[Metric]:
        if self.enabled:
            counts: dict[tuple[str, ...], float] = {(result,): count for result, count in self._results.items()}
            meaning = "Production's answered calls, by whether traffic drift saw them."
            yield labelled(CounterMetricFamily, "traffic_calls", meaning, ["result"], counts)

    def _next(self) -> tuple[Glimpse, bytes]:
        glimpse, request = self.waiting.popleft()
        self._bytes -= glimpse.size + len(request)
        return glimpse, request
