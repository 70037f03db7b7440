"""The measurements. Each takes a running peer and gives one row: figures by column name."""

import asyncio
import contextlib
import itertools
import statistics
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass

from bench.relay import FailedError
from bench.relay.client import Connection, Endpoint
from bench.relay.peers import Peer
from bench.relay.provider import END_ALL
from bench.relay.usage import cpu_seconds, family, resident_mb

Row = dict[str, float | str]

CONNECTIONS = 32
RATE = 200
RAMP = 50  # streams that are being opened at once
AFTERMATH_SECONDS = 0.3
SIZES = {"100 kB": 10**5, "1 MB": 10**6, "10 MB": 10**7}


@dataclass(frozen=True)
class Trial:
    peer: Peer
    direct: Endpoint
    seconds: float
    soak_calls: int
    streams: int


@contextlib.asynccontextmanager
async def connections(endpoint: Endpoint, count: int) -> AsyncIterator[list[Connection]]:
    opened = [await endpoint.connect() for _ in range(count)]
    try:
        yield opened
    finally:
        for connection in opened:
            connection.transport.close()


def cpu_meter(peer: Peer) -> Callable[[], float]:
    """Microseconds of CPU that all of the peer's processes have used since now."""
    pids = family(peer.pid)
    before = cpu_seconds(pids)
    return lambda: (cpu_seconds(pids) - before) * 1e6


def lasting(seconds: float) -> Iterator[object]:
    end = time.monotonic() + seconds
    return iter(lambda: time.monotonic() < end, False)


async def saturate(opened: list[Connection], tickets: Iterator[object]) -> int:
    """One call for each ticket, as fast as the connections go. Returns how many."""
    endpoint = opened[0].endpoint
    request, before = endpoint.request(), endpoint.answered

    async def work(connection: Connection) -> None:
        for _ in tickets:
            await connection.call(request)

    await asyncio.gather(*map(work, opened))
    return endpoint.answered - before


async def stream_all(opened: list[Connection], events: int, gap_ms: int, spread: float) -> None:
    """Starts are spread over `spread` seconds, so that events do not come in bursts."""

    async def stream(index: int) -> None:
        await asyncio.sleep(spread * index / len(opened))
        await opened[index].stream(events, gap_ms)

    await asyncio.gather(*map(stream, range(len(opened))))


async def settle(peer: Peer) -> None:
    """Waits for what a peer still does after it is ready, such as starting a second process."""
    for _ in lasting(10):
        with contextlib.suppress(FailedError):
            used = cpu_meter(peer)
            await asyncio.sleep(0.5)
            if used() < 15_000:
                return


@contextlib.asynccontextmanager
async def cpu_used(peer: Peer) -> AsyncIterator[Callable[[], float]]:
    """A meter to read on leaving. What a peer does after its answers have gone counts with the calls that caused it."""
    await asyncio.sleep(AFTERMATH_SECONDS)
    yield cpu_meter(peer)
    await asyncio.sleep(AFTERMATH_SECONDS)


async def rest(trial: Trial) -> Row:
    return {
        "Start to ready (s)": trial.peer.start_seconds,
        "Main process (MB)": resident_mb([trial.peer.pid]),
        "All processes (MB)": resident_mb(family(trial.peer.pid)),
    }


async def calls(trial: Trial) -> Row:
    async with connections(trial.peer.endpoint, CONNECTIONS) as opened:
        await saturate(opened, lasting(trial.seconds / 6))
        async with cpu_used(trial.peer) as used:
            began = time.monotonic()
            count = await saturate(opened, lasting(trial.seconds * 2 / 3))
            rate = count / (time.monotonic() - began)
        return {"CPU per call (µs)": used() / count, "Calls/s": rate}


async def events(trial: Trial) -> Row:
    gap_ms = 25
    each = int(trial.seconds * 1000 / gap_ms)
    async with connections(trial.peer.endpoint, CONNECTIONS) as opened:
        await stream_all(opened, 2, gap_ms, 0)
        reads = sum(connection.reads for connection in opened)
        async with cpu_used(trial.peer) as used:
            await stream_all(opened, each, gap_ms, gap_ms / 1000)
        reads = sum(connection.reads for connection in opened) - reads
        return {"CPU per event (µs)": used() / (each * CONNECTIONS), "Events per read": each * CONNECTIONS / reads}


async def latency(trial: Trial) -> Row:
    """Calls go out on a clock, whether or not earlier ones are back, and alternate with direct ones."""

    async def timed(idle: list[Connection], connection: Connection, request: bytes) -> float:
        began = time.perf_counter()
        await connection.call(request)
        idle.append(connection)
        return (time.perf_counter() - began) * 1000

    async with connections(trial.peer.endpoint, CONNECTIONS) as through, connections(trial.direct, CONNECTIONS) as past:
        await saturate(through, iter(range(CONNECTIONS)))
        ways = itertools.cycle([(idle[:], idle[0].endpoint.request()) for idle in (through, past)])
        tasks, began, count = [], time.monotonic(), int(trial.seconds * 2 * RATE) * 2
        for index, (idle, request) in zip(range(count), ways, strict=False):
            await asyncio.sleep(began + index / RATE / 2 - time.monotonic())
            if not idle:
                break
            tasks.append(asyncio.create_task(timed(idle, idle.pop(), request)))
        times = await asyncio.gather(*tasks)
    if len(times) < count:
        return {"Added p50 (ms)": f"fell {CONNECTIONS} calls behind"}
    proxied, direct = (statistics.quantiles(times[way::2], n=100) for way in (0, 1))
    return {
        "Added p50 (ms)": proxied[49] - direct[49],
        "Added p99 (ms)": proxied[98] - direct[98],
        "Direct p50 (ms)": direct[49],
        "Direct p99 (ms)": direct[98],
    }


async def sizes(trial: Trial) -> Row:
    row: Row = {}
    async with connections(trial.peer.endpoint, 1) as (connection,):
        for name, size in SIZES.items():
            request, count = trial.peer.endpoint.request(size), max(3, 10**7 // size)
            await connection.upload(request)
            async with cpu_used(trial.peer) as used:
                for _ in range(count):
                    await connection.upload(request)
            row[f"{name} (µs per kB)"] = used() / count / (size / 1000)
    return row


async def begun(connection: Connection, stream: asyncio.Task[None]) -> None:
    while not (connection.pieces or stream.done()):
        await asyncio.sleep(0.001)


async def stalls(trial: Trial) -> Row:
    """The longest that any event took from the provider to the app, in phases with and without prompts going by."""
    endpoint, phase = trial.peer.endpoint, trial.seconds * 2 / 3
    prompts = {"No prompts": b""} | {f"{name} prompts": endpoint.request(SIZES[name]) for name in ("100 kB", "10 MB")}
    row: Row = {}
    delays: list[float] = []
    async with connections(endpoint, trial.streams + 1) as (uploader, *opened):
        streams = []
        for index, connection in enumerate(opened):
            connection.on_event = delays.append
            streams.append(asyncio.create_task(connection.stream(10**6, 1000)))
            await asyncio.sleep(0.001)  # so that events do not come in bursts
            await begun(opened[max(0, index - RAMP)], streams[max(0, index - RAMP)])
        await asyncio.gather(*map(begun, opened[-RAMP:], streams[-RAMP:]))
        await asyncio.sleep(0.5)
        for name, request in prompts.items():
            delays.clear()
            for _ in lasting(phase):
                await (uploader.upload(request) if request else asyncio.sleep(0))
                await asyncio.sleep(0.1)
            row[f"{name} (ms)"] = max(delays, default=phase) * 1000
        row["All processes (MB)"] = resident_mb(family(trial.peer.pid))
        await uploader.call(endpoint.request(order=END_ALL))
        await asyncio.gather(*streams)
    return row


async def soak(trial: Trial) -> Row:
    row: Row = {}
    done = 0
    async with connections(trial.peer.endpoint, CONNECTIONS) as opened:
        for percent in (1, 10, 25, 50, 75, 100):
            done += await saturate(opened, iter(range(trial.soak_calls * percent // 100 - done)))
            row[f"{done:,} (MB)"] = resident_mb(family(trial.peer.pid))
    return row


@dataclass(frozen=True)
class Section:
    measure: Callable[[Trial], Awaitable[Row]]
    title: str
    compared: bool = False  # in rounds, with ratios of the first column to nginx and to sidecanary
    peers: tuple[str, ...] | None = None  # the rest would take too long
    schemes: tuple[str, ...] = ("plain", "tls")


LIGHT = ("nginx", "sidecanary", "intercept")
SECTIONS = {
    section.measure.__name__: section
    for section in (
        Section(rest, "Start to ready, and memory at rest"),
        Section(calls, "CPU per call", compared=True),
        Section(events, "CPU per streamed event", compared=True),
        Section(latency, f"Added latency at {RATE} calls/s"),
        Section(soak, "Memory of all processes, by calls made", peers=("sidecanary",), schemes=("plain",)),
        Section(sizes, "CPU against prompt size", peers=LIGHT),
        Section(stalls, "Worst stall among the open streams", peers=LIGHT),
    )
}
