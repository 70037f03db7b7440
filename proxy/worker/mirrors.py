"""The mirrors in the worker: each sends its copies from threads of its own, and the relay hears every result."""

import asyncio
import functools
import logging
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import msgspec

from probes.errors import StoreError, describe_crash
from probes.mirror.sender import Sender
from probes.runner.door import Door
from probes.store.interface import Store
from proxy.config import Config
from proxy.worker.link import Copy, Link
from proxy.worker.samples import Sample

log = logging.getLogger("sidecanary")

LONGEST_WAIT = 60  # for a turn; the pair's two sides should be of the same moment

HELP = {
    "mirror_difference_ratio": "The candidate against production, with the bounds of a 95% interval.",
    "mirror_differs": "1 where the pairs show a difference beyond a model's own noise.",
    "mirror_budget_spent_tokens": "Tokens that a mirror has spent or reserved today (UTC).",
    "mirror_budget_limit_tokens": "A mirror's daily token budget.",
}


class Mirrors:
    def __init__(self, link: Link, store: Store, config: Config) -> None:
        self._link, self._store = link, store
        self._door_to = functools.lru_cache(maxsize=1)(Door)
        self._senders: dict[str, tuple[Sender, ThreadPoolExecutor]] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._follow(config)

    def refresh(self, config: Config) -> None:
        """Blocks on the store."""
        self.sync()
        self._follow(config)

    def sync(self) -> None:
        for sender, _ in self._senders.values():
            with suppress(StoreError):  # its copies are then skipped, and say why
                sender.sync()

    async def take(self, message: bytes) -> None:
        copy = msgspec.msgpack.decode(message, type=Copy)
        phrases = tuple(self._link.loaded.config.observe.refusal_phrases)  # those that production's side was read by
        task = asyncio.create_task(self._send(copy, self._door_to(copy.door_url, self._link.secret, phrases)))
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def samples(self) -> Iterator[Sample]:
        for name, (sender, _) in self._senders.items():
            yield "mirror_budget_spent_tokens", {"mirror": name}, sender.spent
            yield "mirror_budget_limit_tokens", {"mirror": name}, sender.candidate.mirror.daily_token_budget
            for difference in sender.record.pairs.differences():
                labels = {"mirror": name, "measure": difference.measure}
                yield "mirror_differs", labels, difference.differs
                for bound in ("estimate", "low", "high"):
                    yield "mirror_difference_ratio", labels | {"bound": bound}, getattr(difference, bound)

    def _follow(self, config: Config) -> None:
        senders = {}
        for candidate in config.candidates():
            mirror, old = candidate.mirror, self._senders.get(candidate.mirror.name)
            was = old and old[0].candidate
            same = was and (was.mirror, was.route, was.document) == (mirror, candidate.route, candidate.document)
            # The threads of a pool that is let go end when its copies have.
            senders[mirror.name] = (
                old if old and same else (Sender(candidate, self._store), ThreadPoolExecutor(mirror.concurrency))
            )
        self._senders = senders

    async def _send(self, copy: Copy, door: Door) -> None:
        result, came = "skipped_reloading", time.monotonic()
        if found := self._senders.get(copy.mirror):
            sender, pool = found

            def send() -> str:
                if self._senders.get(copy.mirror) is not found:  # a mirror that was taken out sends no more
                    return "skipped_reloading"
                return sender.send(copy.primary, door) if time.monotonic() - came < LONGEST_WAIT else "skipped_busy"

            try:
                result = await asyncio.wrap_future(pool.submit(send))
            except Exception as error:
                log.error("mirror %s: a copy crashed with %s", copy.mirror, describe_crash(error))
                result = "failed_worker"
        await self._link.report(copy.number, result)
