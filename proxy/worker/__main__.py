"""The worker's main loop."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
import time
from collections.abc import Iterator
from functools import partial

import uvicorn
import uvloop
from prometheus_client import CollectorRegistry, generate_latest

from probes.errors import describe_crash
from probes.runner.door import Door
from proxy.worker.gauges import Gauges
from proxy.worker.link import Link
from proxy.worker.shadowing import Shadowing
from proxy.worker.ui import make_app
from proxy.worker.watchlist import Watchlist

log = logging.getLogger("sidecanary")

REFRESH_EVERY, REFRESH_WITHOUT_TARGETS = 0.5, 1.0
# A refresh may wait on a slow store, but past this the heartbeat stops and the relay restarts us.
LONGEST_REFRESH = 120


class Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # they are the worker's to handle

    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second, which would be the largest cost of an idle sidecar."""
        await asyncio.Event().wait()


async def publish(
    link: Link, watchlist: Watchlist, gauges: Gauges, shadowing: Shadowing, refreshed: asyncio.Event
) -> None:
    registry = CollectorRegistry()
    registry.register(gauges)
    registry.register(shadowing)

    def refresh() -> bytes:
        watchlist.refresh(link.loaded)
        shadowing.refresh()
        return generate_latest(registry)

    while True:
        refreshing, started = asyncio.create_task(asyncio.to_thread(refresh)), time.monotonic()
        while not (await asyncio.wait([refreshing], timeout=1))[0]:
            if time.monotonic() - started < LONGEST_REFRESH:
                await link.publish(b"")
        await link.publish(refreshing.result())
        refreshed.set()
        # With many targets, refreshing still takes a small share of a core.
        shortest = REFRESH_EVERY if watchlist.targets else REFRESH_WITHOUT_TARGETS
        await asyncio.sleep(min(max(shortest, 20 * (time.monotonic() - started)), 2))


async def serve_ui(watchlist: Watchlist, gauges: Gauges, refreshed: asyncio.Event) -> None:
    """A port that is taken does not stop the probes."""
    address = watchlist.config.ui
    while True:
        try:
            listener = socket.create_server(address, family=socket.AF_INET6 if ":" in address.host else socket.AF_INET)
            break
        except OSError as error:
            if gauges.ui_up:
                log.error("the status page is off: %s", address.cannot_listen(error))
            gauges.ui_up = False
            await asyncio.sleep(2)
    gauges.ui_up = True
    await refreshed.wait()
    config = uvicorn.Config(make_app(watchlist), lifespan="off", ws="none", log_config=None, log_level="error")
    await Server(config).serve([listener])


async def main() -> int:
    link = await Link.connect()
    watchlist = Watchlist(link.options, link.loaded, partial(Door, link.door_url, link.secret))
    shadowing = Shadowing(link, watchlist)
    gauges, refreshed, stopping = Gauges(watchlist), asyncio.Event(), asyncio.Event()
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, stopping.set)
    jobs = (
        serve_ui(watchlist, gauges, refreshed),
        publish(link, watchlist, gauges, shadowing, refreshed),
        link.closed(),
        stopping.wait(),
    )
    done, _ = await asyncio.wait(map(asyncio.create_task, jobs), return_when=asyncio.FIRST_COMPLETED)
    watchlist.stop(patience=1)
    shadowing.stop(patience=0.5)
    if crash := done.pop().exception():
        log.error("the worker crashed: %s", describe_crash(crash))
    return bool(crash)


if __name__ == "__main__":
    logging.basicConfig(format="sidecanary: %(message)s")
    log.setLevel(logging.INFO)
    # A thread may be waiting minutes for a provider, and an ordinary exit would wait for it.
    os._exit(uvloop.new_event_loop().run_until_complete(main()))
