"""Traffic drift in the worker: one thread that judges the relay's glimpses and keeps the store in step."""

import asyncio
import logging
import threading
import time
from collections import deque
from collections.abc import Iterator

import msgspec

from probes.errors import StoreError, describe_crash
from probes.store.interface import Store
from probes.traffic.keeper import Keeper
from probes.traffic.status import Flow, flows_of
from probes.words import one_line
from proxy.worker.samples import Sample
from shadow.traffic.glimpse import Glimpse

log = logging.getLogger("sidecanary")

SYNC_SECONDS = 1.0
MOST_BYTES = 8 * 2**20  # unjudged; past this the link waits, and the relay drops and counts

HELP = {
    "traffic_drift_level": "1 while production's answers have left their reference; absent while learning.",
    "traffic_drift_deviation_ratio": "The share of calls since the onset minus the reference's; below 0 for less.",
    "traffic_drift_onset_timestamp_seconds": "When a signal's present drift began.",
    "traffic_groups": "Groups of like calls, by whether they have a reference.",
    "traffic_store_up": "0 while traffic drift cannot use the store, and goes on in memory.",
    "traffic_unplaced_calls": "Calls of groups for which there was no room, since the worker started.",
}

_glimpses = msgspec.msgpack.Decoder(list[Glimpse])


class Traffic:
    def __init__(self, store: Store) -> None:
        self.flows: list[Flow] = []
        self.ready = threading.Event()  # the stored groups have been read, or could not be
        self._keeper = Keeper(store)
        self._batches: deque[bytes] = deque()
        self._wake = threading.Event()
        self._stopping = False
        self._store_up = True
        self._crashes: set[str] = set()
        self._thread = threading.Thread(target=self._run, name="traffic", daemon=True)
        self._thread.start()

    async def take(self, batch: bytes) -> None:
        self._batches.append(batch)
        self._wake.set()
        while sum(map(len, self._batches.copy())) > MOST_BYTES:
            await asyncio.sleep(0.05)

    def stop(self, patience: float) -> None:
        self._stopping = True
        self._wake.set()
        self._thread.join(patience)

    def samples(self) -> Iterator[Sample]:
        yield "traffic_store_up", {}, self._store_up
        yield "traffic_unplaced_calls", {}, self._keeper.census.unplaced
        for flow in self.flows:
            labels = {"route": flow.route, "model": flow.model}
            yield "traffic_groups", labels | {"state": "learning"}, flow.learning
            yield "traffic_groups", labels | {"state": "watched"}, flow.watched
            findings = {finding.signal: finding for finding in flow.findings}
            for signal in sorted(flow.signals):
                yield "traffic_drift_level", labels | {"signal": signal}, signal in findings
            for signal, finding in findings.items():
                yield "traffic_drift_deviation_ratio", labels | {"signal": signal}, finding.deviation
                yield "traffic_drift_onset_timestamp_seconds", labels | {"signal": signal}, finding.since

    def _run(self) -> None:
        due = 0.0
        while True:
            stopping = self._stopping
            if stopping or time.monotonic() >= due:
                started = time.monotonic()
                self._sync()
                # A store that is slow to fail must leave most of the time for judging.
                due = time.monotonic() + max(SYNC_SECONDS, 4 * (time.monotonic() - started))
            if stopping:
                return
            self._wake.wait(max(0, due - time.monotonic()))
            self._wake.clear()
            alarms = self._alarms()
            for _ in range(len(self._batches)):
                self._judge(self._batches.popleft())
            if self._store_up and self._alarms() != alarms:
                due = 0
            elif not self._store_up:
                self._show()

    def _alarms(self) -> int:
        return sum(bool(tracker.group.alarms) for tracker in self._keeper.census.trackers.values())

    def _judge(self, batch: bytes) -> None:
        for glimpse in _glimpses.decode(batch):
            try:
                self._keeper.census.add(glimpse)
            except Exception as error:
                self._crashed(error)

    def _sync(self) -> None:
        try:
            self._keeper.sync(time.time())
            self._store_up = True
        except StoreError as error:
            if self._store_up:
                log.error("traffic drift goes on in memory: %s", error)
            self._store_up = False
        except Exception as error:
            self._store_up = False
            self._crashed(error)
        self._show()
        self.ready.set()

    def _show(self) -> None:
        census = self._keeper.census
        flows = flows_of({name: it.group.summary() for name, it in census.trackers.items()}, time.time())
        before, after = _warnings(self.flows), _warnings(flows)
        for flow in sorted(after.keys() - before.keys()):
            log.warning("traffic to %s warns: %s", flow, after[flow])
        for flow in sorted(before.keys() - after.keys()):
            log.info("traffic to %s no longer warns", flow)
        self.flows = flows

    def _crashed(self, error: Exception) -> None:
        if (crash := describe_crash(error)) not in self._crashes:
            self._crashes.add(crash)
            log.error("traffic drift passed over a fault: %s", crash)


def _warnings(flows: list[Flow]) -> dict[str, str]:
    return {
        f"{one_line(flow.model)} on {flow.route}": ", ".join(finding.signal for finding in flow.findings)
        for flow in flows
        if flow.drifting
    }
