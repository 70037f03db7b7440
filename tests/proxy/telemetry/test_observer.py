import asyncio
import gc
import gzip
import threading
import tracemalloc

import pytest
import uvloop

from proxy.telemetry import backlog as module
from proxy.telemetry.observer import CallObserver
from proxy.telemetry.settings import ObserveSettings
from shadow.exchange import Ending
from shadow.outcomes import Outcome
from tests.support.chat_provider import PATH, completion, event, question

JSON = [(b"Content-Type", b"application/json")]
GZIP = [*JSON, (b"Content-Encoding", b"gzip")]
EVENTS = [(b"Content-Type", b"text/event-stream")]
LARGE = "word " * 200_000


class Bench:
    def __init__(self, *consumers, **settings):
        self.records = []
        self.observer = CallObserver([*consumers, self.records.append])
        self.observer.configure(ObserveSettings(**settings), ["r"])

    def begin(self, request=None, request_headers=JSON, path=PATH):
        tap = self.observer.open("r", "production", b"POST", path.encode(), request_headers)
        tap.request_data(request or question())
        return tap

    def call(self, request=None, chunks=None, headers=JSON, **more):
        tap = self.begin(request, **more)
        tap.response_head(200, headers)
        for at, chunk in enumerate(chunks or [completion()], 1):
            tap.response_data(chunk, at)
        tap.close(Ending.COMPLETE)

    async def outcomes(self):
        await self.observer.flush(30)
        assert self.metric("observer_buffered_bytes") == 0
        return [record.outcome for record in self.records]

    def metric(self, name, **labels):
        samples = [sample for metric in self.observer.collect() for sample in metric.samples]
        return sum(s.value for s in samples if s.name == f"sidecanary_{name}" and labels.items() <= s.labels.items())


@pytest.fixture
def held_thread(monkeypatch):
    """Reading off the event loop waits for this event."""
    release, read_calls = threading.Event(), module.read_calls

    def held(*arguments):
        if threading.current_thread() is not threading.main_thread():
            release.wait(30)
        return read_calls(*arguments)

    monkeypatch.setattr(module, "read_calls", held)
    yield release
    release.set()


def test_a_call_is_read_only_after_the_door_has_had_its_turn():
    async def scenario():
        bench = Bench()
        bench.call()
        assert bench.records == []
        assert await bench.outcomes() == [Outcome.OK]

    uvloop.run(scenario())


@pytest.mark.parametrize(
    "heavy",
    [
        {"request": question(prompt=LARGE)},
        {"chunks": [completion(text=LARGE)]},
        {"chunks": [gzip.compress(completion(text=LARGE))], "headers": GZIP},
        {"request": gzip.compress(question(prompt=LARGE)), "request_headers": GZIP},
        {"chunks": [*[event("a")] * 5000, event(finish="stop"), b"data: [DONE]\n\n"], "headers": EVENTS},
        {"chunks": [event("a") + b":\n" * 20_000 + event(finish="stop") + b"data: [DONE]\n\n"], "headers": EVENTS},
    ],
    ids=["prompt", "answer", "compressed answer", "compressed prompt", "long stream", "many lines"],
)
def test_a_heavy_call_is_read_off_the_loop_and_keeps_its_place_in_the_order(heavy, held_thread):
    async def scenario():
        bench = Bench()
        bench.call(question("first"))
        bench.call(**heavy)
        bench.call(question("last"))
        for _ in range(10):
            bench.metric("observing")
            await asyncio.sleep(0)
        assert len(bench.records) == 1
        held_thread.set()
        assert await bench.outcomes() == [Outcome.OK] * 3
        assert [record.shape.model for record in bench.records] == ["first", "gpt-4o", "last"]

    uvloop.run(scenario())


@pytest.mark.parametrize("pings", [0, 63, 64, 128, 200, 5000])
def test_a_stream_of_any_length_keeps_its_events_and_their_times(pings, monkeypatch):
    monkeypatch.setattr("proxy.telemetry.capture.monotonic", lambda: 0)

    async def scenario():
        bench = Bench()
        bench.call(chunks=[*[b":\n\n"] * pings, *[event("ab")] * 126, event(finish="stop"), b"data: [DONE]\n\n"])
        assert await bench.outcomes() == [Outcome.OK]
        shape = bench.records[0].shape
        assert (shape.first_token_seconds, shape.text_chars) == (pings + 1, 252)

    uvloop.run(scenario())


def test_a_lone_call_is_read_unasked_and_a_scrape_waits_for_nothing():
    async def scenario():
        read = asyncio.Event()
        bench = Bench(lambda _: read.set())
        bench.call()
        await asyncio.wait_for(read.wait(), 30)
        bench.call()
        bench.metric("observing")
        assert len(bench.records) == 2

    uvloop.run(scenario())


def test_a_fault_in_reading_one_call_spares_the_rest_of_its_batch(monkeypatch):
    read_calls = module.read_calls

    def fussy(exchanges, *rest):
        assert not any(b"poison" in exchange.request_body for exchange in exchanges)
        return read_calls(exchanges, *rest)

    monkeypatch.setattr(module, "read_calls", fussy)

    async def scenario():
        bench = Bench()
        for model in ("a", "poison", "b"):
            bench.call(question(model))
        assert await bench.outcomes() == [Outcome.OK, Outcome.UNOBSERVED, Outcome.OK]
        assert bench.metric("observer_faults_total") == 1

    uvloop.run(scenario())


def test_a_stuck_reader_holds_up_a_bounded_number_of_calls(held_thread, monkeypatch):
    monkeypatch.setattr(module, "MAX_WAITING", 5)

    async def scenario():
        bench = Bench()
        bench.call(question(prompt=LARGE))
        for _ in range(9):
            bench.call()
        assert await bench.outcomes() == [Outcome.UNOBSERVED, *[Outcome.OK] * 9]
        assert bench.metric("observer_faults_total", stage="backlog") == 1

    uvloop.run(scenario())


def test_a_stuck_reader_does_not_hold_up_the_exit(held_thread):
    async def scenario():
        bench = Bench()
        bench.call(question(prompt=LARGE))
        await bench.observer.flush(0.01)
        assert [record.outcome for record in bench.records] == [Outcome.UNOBSERVED]

    uvloop.run(scenario())


def test_twenty_megabytes_of_images_are_within_the_default_limits():
    async def scenario():
        bench = Bench()
        bench.call(question(prompt="A" * 27_000_000))
        assert await bench.outcomes() == [Outcome.OK]

    uvloop.run(scenario())


@pytest.mark.parametrize(
    "call",
    [
        {"request": question(prompt=LARGE)},
        {"chunks": [completion(text=LARGE)]},
        {"chunks": [bytes([byte]) for byte in completion(text="a" * 2000)]},
    ],
    ids=["prompt", "answer", "tiny chunks"],
)
def test_a_body_past_its_limit_is_unobserved(call):
    async def scenario():
        bench = Bench(max_body="100kB")
        bench.call(**call)
        assert await bench.outcomes() == [Outcome.UNOBSERVED]
        assert bench.metric("observer_dropped_bodies_total", limit="max_body") == 1

    uvloop.run(scenario())


def test_a_body_that_inflates_past_its_limit_is_unobserved():
    async def scenario():
        bench = Bench(max_inflated="500kB")
        bench.call(chunks=[gzip.compress(completion(text=LARGE))], headers=GZIP)
        assert await bench.outcomes() == [Outcome.UNOBSERVED]

    uvloop.run(scenario())


def test_open_calls_share_one_limit_and_give_their_share_back():
    async def scenario():
        bench = Bench(max_buffered="2.5MB")
        taps = [bench.begin(question(prompt=LARGE)) for _ in range(4)]
        assert bench.metric("calls_in_flight") == 4
        assert 2e6 < bench.metric("observer_buffered_bytes") < 2.5e6
        for tap in taps:
            tap.response_head(200, JSON)
            tap.response_data(completion(), 1)
            tap.close(Ending.COMPLETE)
        assert await bench.outcomes() == [Outcome.OK] * 2 + [Outcome.UNOBSERVED] * 2
        assert bench.metric("observer_dropped_bodies_total", limit="max_buffered") == 2
        assert bench.metric("calls_in_flight") == 0

    uvloop.run(scenario())


def test_an_upload_that_is_no_llm_call_is_not_kept():
    async def scenario():
        bench = Bench()
        bench.begin(LARGE.encode(), path="/v1/files")
        assert bench.metric("observer_buffered_bytes") == 0

    uvloop.run(scenario())


def test_a_consumer_that_fails_does_not_stop_the_next(caplog):
    def broken(record):
        raise ValueError("private words")

    async def scenario():
        bench = Bench(broken)
        bench.call()
        assert await bench.outcomes() == [Outcome.OK]
        assert bench.metric("observer_faults_total", stage="recording") == 1

    uvloop.run(scenario())
    assert "ValueError" in caplog.text
    assert "private words" not in caplog.text


def test_nothing_is_kept_of_calls_that_have_ended(monkeypatch):
    monkeypatch.setattr("proxy.telemetry.redaction.MAX_REMEMBERED", 10)

    async def soak(bench, first):
        for number in range(first, first + 600):
            bench.call(question(f"junk-{number}"))
        await bench.outcomes()
        bench.records.clear()
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    async def scenario():
        bench = Bench()
        await soak(bench, 0)
        tracemalloc.start()
        try:
            before = await soak(bench, 10_000)
            assert await soak(bench, 20_000) - before < 20_000
        finally:
            tracemalloc.stop()

    uvloop.run(scenario())
