"""Keeping one worker running."""

import asyncio
import contextlib
import logging
import os
import pickle
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence

from prometheus_client import Metric, ProcessCollector

from probes.errors import describe_crash
from proxy.feed.feed import Feed
from proxy.telemetry.exposition import PREFIX, counter, gauge
from proxy.telemetry.spool import STDERR
from proxy.worker.link import FD_VARIABLE, Hello, Kind, Loaded, Messages

# -P, or a proxy.py in the working folder would be run in its place.
WORKER = (sys.executable, "-P", "-m", "proxy.worker")
NICENESS = 10
START_SECONDS = 60.0  # until the first heartbeat
LATE_SECONDS = 5.0  # without a heartbeat, it is reported down
HUNG_SECONDS = 15.0  # and then killed
STOP_SECONDS = 2.0
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 30.0

log = logging.getLogger(__name__)


class Supervisor:
    _hello: Hello  # once it runs

    def __init__(
        self, command: Sequence[str] = WORKER, reported: Callable[[], None] = lambda: None, feed: Feed | None = None
    ) -> None:
        self.exposition = b""  # outlives its worker, or a crash would resolve a page
        self._command, self._reported, self._feed = command, reported, feed
        self._process: subprocess.Popen[bytes] | None = None
        self._messages: Messages | None = None
        self._heard_at: float | None = None
        self._restarts = 0

    async def run(self, hello: Hello) -> None:
        """Until cancelled, which stops the worker."""
        self._hello, pause = hello, FIRST_PAUSE
        while True:
            started = time.monotonic()
            try:
                fate = await self._run_one()
            except OSError as error:
                fate = f"could not start ({error.strerror})"
            except Exception as error:  # or this task would end unseen, and no worker would ever run again
                fate = f"was stopped by our own fault ({describe_crash(error)})"
            if time.monotonic() - started > LONGEST_PAUSE:
                pause = FIRST_PAUSE
            log.warning("the worker %s; calls are not affected, and it restarts in %g s", fate, pause)
            await asyncio.sleep(pause)
            pause = min(2 * pause, LONGEST_PAUSE)
            self._restarts += 1

    async def tell(self, loaded: Loaded) -> None:
        """The present worker, and any that follows it."""
        self._hello = self._hello._replace(loaded=loaded)
        await self._greet()

    def kill(self) -> None:
        """The worker, and whatever it has started."""
        if self._process is not None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)

    def collect(self) -> Iterator[Metric]:
        up = self._heard_at is not None and time.monotonic() - self._heard_at < LATE_SECONDS
        yield gauge("worker_up", "1 while the worker's heartbeat arrives. At 0 its metrics are the last it sent.", up)
        yield counter("worker_restarts", "Times that the worker was started again.", self._restarts)
        if process := self._process:
            yield from ProcessCollector(PREFIX + "worker", lambda: process.pid, registry=None).collect()

    async def _run_one(self) -> str:
        ours, theirs = socket.socketpair()
        with theirs, contextlib.closing(await Messages.over(ours)) as messages:
            process = self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=STDERR,  # our stdout may be the call log
                pass_fds=[theirs.fileno()],
                env=os.environ | {FD_VARIABLE: str(theirs.fileno())},
                start_new_session=True,  # Ctrl-C is for us, and `kill` reaches its children
            )
            theirs.close()
            try:
                with contextlib.suppress(OSError):
                    os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + NICENESS)
                self._messages = messages
                await self._greet()
                with self._feed.connected(messages) if self._feed else contextlib.nullcontext():
                    await self._listen(messages)
                await _exit_of(process)
            except TimeoutError:
                return "stopped answering and was killed"
            except asyncio.CancelledError:
                process.terminate()
                await _exit_of(process)
                raise
            finally:
                self.kill()
                self._process = self._messages = self._heard_at = None
                await _exit_of(process)
        code = process.returncode
        return f"exited with status {code}" if code is not None and code >= 0 else "was killed"

    async def _greet(self) -> None:
        if self._messages:
            await self._messages.send(Kind.HELLO, pickle.dumps(self._hello))

    async def _listen(self, messages: Messages) -> None:
        while True:
            async with asyncio.timeout(START_SECONDS if self._heard_at is None else HUNG_SECONDS):
                message = await messages.receive()
            if message is None:
                return
            kind, payload = message
            self._heard_at = time.monotonic()
            if kind is Kind.EXPOSITION and payload:
                self.exposition = payload
                self._reported()
            elif kind is Kind.RESULT and self._feed:
                self._feed.heard(payload)


async def _exit_of(process: subprocess.Popen[bytes]) -> None:
    deadline = time.monotonic() + STOP_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        await asyncio.sleep(0.01)
