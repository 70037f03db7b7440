"""The relay's end of what crosses the link."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec
from prometheus_client import Metric

from probes.errors import InputError
from proxy.config import Config
from proxy.feed.copier import Copier
from proxy.feed.sampler import Sampler
from proxy.tap import Observer
from proxy.telemetry import faults
from proxy.worker.link import Kind, Messages
from shadow.classify.call import Opened
from shadow.outcomes import ANSWERED, Outcome

GATHER_SECONDS = 0.25  # waking the worker costs as much as several calls

log = logging.getLogger(__name__)


class Feed:
    observer: Observer  # of the mirrors' door

    def __init__(self, secret: str, label: Callable[[str, str | None], str]) -> None:
        self._sampler, self._copier = Sampler(label), Copier(secret)
        self._wanted = asyncio.Event()

    def configure(self, config: Config) -> None:
        self._sampler.enabled = config.traffic and config.observe.enabled
        self._copier.configure(config)
        self._wanted.set()

    def offer(self, route: str, call: Opened, outcome: Outcome, seconds: float) -> None:
        """A production call to a model, with its names already redacted."""
        if outcome in ANSWERED and self._sampler.enabled:
            self._sampler.offer(route, call, outcome)
            self._wanted.set()
        if route in self._copier.by_route and self._copier.offer(route, call, outcome, seconds):
            self._wanted.set()

    async def open_door(self) -> None:
        await self._copier.open_door(self.observer)

    @contextmanager
    def connected(self, messages: Messages) -> Iterator[None]:
        """For as long as one worker lives."""
        running = asyncio.create_task(self._run(messages))
        try:
            yield
        finally:
            running.cancel()
            self._copier.fail_all("failed_worker")

    async def _run(self, messages: Messages) -> None:
        """While the worker is behind, this waits and the queues fill."""
        while True:
            if not self._sampler.waiting:
                await self._wanted.wait()
            await asyncio.sleep(GATHER_SECONDS)
            self._wanted.clear()
            try:
                await self._send(messages)
            except InputError as error:
                log.error("the mirrors' door cannot open: %s", error)
                self._copier.fail_all("failed_proxy_error")
            except Exception as error:
                faults.report("feeding the worker", error)
                self._copier.fail_all("failed_proxy_error")

    def heard(self, payload: bytes) -> None:
        self._copier.settle(*msgspec.msgpack.decode(payload, type=tuple[int, str]))

    def collect(self) -> Iterator[Metric]:
        yield from self._sampler.collect()
        yield from self._copier.collect()

    async def _send(self, messages: Messages) -> None:
        self._sampler.refill()
        while batch := self._sampler.batch():
            await messages.send(Kind.GLIMPSES, batch)
            await asyncio.sleep(0)
        await self.open_door()
        while copy := self._copier.next_copy():
            await messages.send(Kind.COPY, copy)
            await asyncio.sleep(0)
