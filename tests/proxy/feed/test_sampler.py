import random
from types import SimpleNamespace

import msgspec
import pytest

from proxy.feed import sampler
from shadow.traffic.glimpse import Glimpse
from tests.support.traffic import reading, request, response


def asking(*parts, **more):
    return reading(request(*parts, **more), response("Hi"))


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(sampler, "time", SimpleNamespace(time=lambda: now[0]))
    return now


@pytest.fixture
def one(clock):
    made = sampler.Sampler(lambda route, model: "label")
    made.enabled = True
    return made


def offer(one, call, count, route="main"):
    for _ in range(count):
        one.offer(route, *call)


def served(one):
    one.refill()
    return [seen for batch in iter(one.batch, None) for seen in msgspec.msgpack.decode(batch, type=list[Glimpse])]


def results(one):
    return {sample.labels["result"]: sample.value for sample in next(one.collect()).samples if sample.value}


def test_a_burst_is_seen_whole_and_a_flood_is_sampled_but_for_its_end(one, clock):
    call = asking("Help.")
    offer(one, call, 2000)
    assert len(served(one)) == 2000
    for _ in range(8):
        clock[0] += 0.25
        offer(one, call, 1000)
        assert len(served(one)) == 100
    offer(one, call, 400, "last")
    clock[0] += 1
    assert [seen.route for seen in served(one)] == ["last"] * 400
    assert results(one) == {"sampled": 3200, "unsampled": 7200}


def test_the_size_of_a_call_has_no_say_in_whether_it_is_sampled(one, clock):
    rng, calls, seen = random.Random(1), {"small": asking("Help."), "large": asking("Help. " * 8000)}, []
    for _ in range(200):
        clock[0] += 0.25
        for route in rng.choices(list(calls), k=100):
            offer(one, calls[route], 1, route)
        seen += [it.route for it in served(one)]
    assert len(seen) < 5000 and 0.47 < seen.count("large") / len(seen) < 0.53


def test_what_the_worker_does_not_take_is_bounded_and_counted(one, clock):
    call = asking(tools="x" * 200_000)
    offer(one, call, 1)
    clock[0] += 10
    offer(one, call, 99)
    assert len(one.waiting) * 200_000 < sampler.MOST_BYTES and results(one) == {"dropped": 100 - len(one.waiting)}


def test_a_request_that_cannot_be_read_is_counted_and_holds_up_no_other(one):
    offer(one, reading([], response("Hi")), 150)
    offer(one, asking(None, "x" * sampler.LARGEST_REQUEST), 1)
    offer(one, asking(), 1)
    assert len(served(one)) == 1 and results(one) == {"unreadable": 151, "sampled": 1}


def test_the_conversation_never_crosses_the_link(one):
    offer(one, asking("Help.", "Zebra"), 1)
    batch = one.batch()
    assert b"Zebra" not in batch and msgspec.msgpack.decode(batch, type=list[Glimpse])[0].label == "label"
