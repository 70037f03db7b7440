"""The parts of the relay process, from start to drain."""

import asyncio
import logging
import os
import platform
import secrets
import signal
import time
from collections.abc import Iterator, Sequence
from typing import Protocol

from prometheus_client import Metric, ProcessCollector
from prometheus_client.core import GaugeMetricFamily

from probes.errors import InputError
from probes.version import VERSION
from proxy.address import HostPort
from proxy.config import Config, Options
from proxy.feed.feed import Feed
from proxy.intercept import open_door
from proxy.relay import Relay
from proxy.routes import Route
from proxy.sidecar.reload import Reloader
from proxy.sidecar.supervisor import Supervisor
from proxy.telemetry.admin import Admin
from proxy.telemetry.call_log import CallLog
from proxy.telemetry.exposition import Exposition, gauge, labelled
from proxy.telemetry.metrics import CallMetrics
from proxy.telemetry.observer import CallObserver
from proxy.worker.link import Hello

FIRST_REPORT_SECONDS = 8.0  # within Prometheus's default scrape timeout
FLUSH_SECONDS = 1.0  # for each of the observer and the call log

log = logging.getLogger(__name__)


class Door(Protocol):
    def update(self, routes: Sequence[Route]) -> None: ...

    async def drain(self, seconds: float) -> None: ...


class Sidecar:
    _address: HostPort  # of the base-URL door, once it listens

    def __init__(self, options: Options) -> None:
        self._options = options
        self._secret = secrets.token_urlsafe()
        self._reloader = Reloader(options)
        self._metrics = CallMetrics()
        self._feed = Feed(self._secret, self._metrics.label)
        self._supervisor = Supervisor(reported=lambda: self._admin.complete.set(), feed=self._feed)
        self._call_log = CallLog()
        # Whatever wants to see every call goes in this list.
        self._observer = self._feed.observer = CallObserver([self._metrics.add, self._call_log.add], self._feed.offer)
        self._doors: list[Door] = []
        self._ca_expires: float | None = None
        self._stopping = asyncio.Event()
        parts = (self._observer, self._metrics, self._call_log, self._feed, self._reloader, self._supervisor, self)
        collectors = [*(part.collect for part in parts), ProcessCollector(registry=None).collect]
        self._admin = Admin(Exposition(collectors, lambda: self._supervisor.exposition))

    async def start(self) -> None:
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGHUP, self._reloader.ask)
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, self._on_signal, number)
        config = self._reloader.loaded.config
        self._apply(config)
        relay = Relay(config.routes, self._observer, self._secret)
        if config.intercept:  # first, because loading mitmproxy would stall an open door
            intercept = open_door(config.intercept, config.routes, self._observer)
            await intercept.start()
            self._doors.append(intercept)
            self._ca_expires = intercept.ca_expires
        await self._feed.open_door()
        self._address = config.listen._replace(port=await relay.start(*config.listen))
        self._doors.insert(0, relay)
        try:
            admin = config.admin._replace(port=await self._admin.start(*config.admin))
        except OSError as error:
            raise config.admin.cannot_listen(error) from None
        # A new replica's first scrape should hold the stored verdicts, which only the worker can read.
        loop.call_later(FIRST_REPORT_SECONDS if config.targets else 0, self._admin.complete.set)
        _announce(config, self._address, admin)

    async def serve(self) -> None:
        """Until a signal, and the drain that follows it."""
        hello = Hello(self._options, self._address.url, self._secret, self._reloader.loaded)
        worker = asyncio.create_task(self._supervisor.run(hello))
        reloader = asyncio.create_task(self._reloader.run(self._apply, self._supervisor.tell))
        await self._stopping.wait()
        self._admin.ready = False
        seconds = self._reloader.loaded.config.drain
        deadline = time.monotonic() + seconds
        log.info("draining for up to %g s; a second signal exits at once", seconds)
        # The worker goes first, or it would take the closed door for the provider's failure.
        worker.cancel()
        reloader.cancel()
        await asyncio.wait([worker])
        await asyncio.gather(*(door.drain(max(0, deadline - time.monotonic())) for door in self._doors))
        await self._observer.flush(FLUSH_SECONDS)
        self._call_log.flush(FLUSH_SECONDS)

    def collect(self) -> Iterator[Metric]:
        versions: dict[tuple[str, ...], float] = {(VERSION, platform.python_version()): 1}
        yield labelled(GaugeMetricFamily, "build_info", "Always 1.", ("version", "python"), versions)
        if self._ca_expires is not None:
            yield gauge("ca_expiry_timestamp_seconds", "When the HTTPS_PROXY door's CA expires.", self._ca_expires)

    def _apply(self, config: Config) -> None:
        for place, door in enumerate(self._doors):  # first, since only a door may refuse
            try:
                door.update(config.routes)
            except InputError:
                for updated in self._doors[:place]:
                    updated.update(self._reloader.loaded.config.routes)
                raise
        routes = [route.name for route in config.routes] if config.observe.enabled else []
        self._observer.configure(config.observe, routes)
        self._metrics.configure(routes, config.observe.max_models)
        self._feed.configure(config)
        self._call_log.send_to(config.call_log)

    def _on_signal(self, number: int) -> None:
        if self._stopping.is_set():
            self._supervisor.kill()
            os._exit(128 + number)
        self._stopping.set()


def _announce(config: Config, door: HostPort, admin: HostPort) -> None:
    log.info("listening on %s, with metrics at %s/metrics", door, admin.url)
    log.info("the status page is at %s", config.ui.url)
    for route in config.routes:
        base = door.url + route.prefix.rstrip("/")
        message = "route %s goes to %s; the app's base URL is %s (%s/v1 for OpenAI's SDKs)"
        log.info(message, route.name, route.upstream, base, base)
    if config.intercept:
        log.info("or set HTTPS_PROXY=%s", config.intercept.listen.url)
    if not config.observe.enabled:
        log.info("observation is off: calls are forwarded, but neither counted nor logged")
