"""Applying the config again when its file changes, or on SIGHUP."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

from prometheus_client import Metric

from probes.errors import InputError, describe_crash
from proxy.config import Config, Options, load
from proxy.telemetry import faults
from proxy.telemetry.exposition import gauge
from proxy.watch import Watch
from proxy.worker.link import Loaded

POLL_SECONDS = 1.0
NEED_RESTART = ("listen", "admin", "ui", "intercept", "store", "scope")

log = logging.getLogger(__name__)


class Reloader:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._watch = Watch([Path(options.config)] if options.config else [])
        self.loaded = Loaded(load(options))
        self._asked = threading.Event()
        self._loaded_at = time.time()

    def ask(self) -> None:
        self._asked.set()

    async def run(self, apply: Callable[[Config], None], tell: Callable[[Loaded], Awaitable[None]]) -> None:
        """Until cancelled. `apply` may refuse a config with an InputError; `tell` hears of every attempt."""
        try:
            while True:
                await asyncio.to_thread(self._wait_for_cause)
                self.loaded = await self._reload(apply)
                await tell(self.loaded)
        finally:
            self._asked.set()  # frees the thread

    def collect(self) -> Iterator[Metric]:
        _, fault, unapplied = self.loaded
        yield gauge("config_last_reload_successful", "0 while the last good config is in use.", not fault)
        yield gauge("config_last_reload_success_timestamp_seconds", "When the config was loaded.", self._loaded_at)
        yield gauge("config_restart_needed", "1 while a changed setting awaits a restart.", bool(unapplied))

    def _wait_for_cause(self) -> None:
        """Polls in its thread, so that the event loop sleeps on."""
        while True:
            asked = self._asked.wait(POLL_SECONDS)
            if self._watch.changed() or asked:
                self._asked.clear()
                return

    async def _reload(self, apply: Callable[[Config], None]) -> Loaded:
        running = self.loaded.config
        try:
            written = await asyncio.to_thread(load, self._options)
            config = written.model_copy(update={key: getattr(running, key) for key in NEED_RESTART})
            apply(config)
        except InputError as error:
            log.error("keeping the last good config: %s", error)
            return self.loaded._replace(fault=str(error))
        except Exception as error:
            faults.report("reloading the config", error)
            return self.loaded._replace(fault=f"reloading crashed with {describe_crash(error)}")
        self._loaded_at = time.time()
        unapplied = tuple(key for key in NEED_RESTART if getattr(written, key) != getattr(running, key))
        log.info("config reloaded%s", f"; a change to {', '.join(unapplied)} needs a restart" if unapplied else "")
        return Loaded(config, None, unapplied)
