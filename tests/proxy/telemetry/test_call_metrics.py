import random
import string
import uuid

import pytest
import uvloop
from hypothesis import given
from hypothesis import strategies as st

from proxy.telemetry.exposition import Exposition
from proxy.telemetry.metrics import CallMetrics
from proxy.telemetry.record import Record
from shadow.outcomes import Outcome
from shadow.reading import Shape
from tests.support.sidecar import Scrape


def record(model, outcome=Outcome.OK, source="production", status=200, seconds=0.3, **shape):
    return Record(0, "r", source, status, seconds, outcome, Shape(model=model, **shape))


def fresh(max_models=100):
    metrics = CallMetrics()
    metrics.configure(["r"], max_models)
    return metrics


def scrape(metrics):
    return Scrape(uvloop.run(Exposition([metrics.collect], lambda: b"").render()).decode())


def test_token_kinds_do_not_overlap():
    metrics = fresh()
    metrics.add(record("m", input_tokens=100, cached_tokens=40, output_tokens=30, reasoning_tokens=20))
    kinds = {s.labels["kind"]: s.value for s in scrape(metrics).select("tokens_total", model="m")}
    assert kinds == {"input": 60, "cached": 40, "output": 10, "reasoning": 20}


def test_counts_that_a_provider_got_wrong_spoil_no_counter():
    metrics = fresh()
    metrics.add(record("m", input_tokens=5, cached_tokens=40, output_tokens=-3, reasoning_tokens=-1))
    metrics.add(record("m", input_tokens=10**400, reasoning_tokens=10**400))
    seen = scrape(metrics)
    assert (min(sample.value for sample in seen.samples), seen.total("tokens_total")) == (0, 40)


def test_every_outcome_of_a_model_waits_at_zero():
    metrics = fresh()
    metrics.add(record("m"))
    calls = scrape(metrics).select("calls_total", model="m")
    assert {(s.labels["tier"], s.labels["outcome"]): s.value for s in calls} == {
        (outcome.tier, outcome): outcome is Outcome.OK for outcome in Outcome
    }


def test_a_call_of_a_quarter_of_an_hour_has_a_finite_bucket():
    metrics = fresh()
    metrics.add(record("m", seconds=900, first_token_seconds=700))
    seen = scrape(metrics)
    for name in ("call_duration_seconds_bucket", "first_token_seconds_bucket"):
        assert (seen.total(name, le="600.0"), seen.total(name, le="1800.0")) == (0, 1)


def test_an_absent_answer_is_not_a_short_one():
    metrics = fresh()
    metrics.add(record("m", text_chars=500))
    metrics.add(record("m", Outcome.CUT_OFF, text_chars=3, reasoning_tokens=1))
    seen = scrape(metrics)
    assert (seen.total("answer_characters_count"), seen.total("answer_characters_sum")) == (1, 500)
    assert seen.total("reasoning_tokens_count") is None


def test_headroom_is_the_latest_that_was_known():
    metrics = fresh()
    for headroom in (0.9, 0.25, None):
        metrics.add(record("m", tokens_headroom=headroom))
    assert [(s.labels["limit"], s.value) for s in scrape(metrics).select("rate_limit_headroom_ratio")] == [
        ("tokens", 0.25)
    ]


@pytest.mark.parametrize("junk", ["junk-{}", "gpt-4o-typo-{}"])
@pytest.mark.parametrize("outcome", [Outcome.OK, Outcome.BAD_REQUEST, Outcome.RATE_LIMITED])
def test_junk_models_leave_series_flat_totals_exact_and_real_models_named(junk, outcome):
    metrics = fresh()
    metrics.add(record("early"))
    series = []
    for start in (0, 1000):
        for number in range(start, 1000 + 9 * start):
            name = junk.format(number)
            metrics.add(record(name, outcome, served_model=name, input_tokens=2))
        series.append(len(scrape(metrics).samples))
    assert series[0] == series[1] < 2500
    for _ in range(4):
        metrics.add(record("late"))
        metrics.add(record("throttled", Outcome.RATE_LIMITED))
    seen = scrape(metrics)
    assert [seen.total("calls_total", model=name) for name in ("early", "late", "throttled")] == [1, 4, 4]
    assert (seen.total("calls_total"), seen.total("tokens_total")) == (10_009, 20_000)


def test_a_well_known_model_is_named_at_its_first_call_after_junk():
    metrics = fresh()
    for number in range(3000):
        metrics.add(record(f"junk-{number}"))
    metrics.add(record("claude-sonnet-4-5", Outcome.OVERLOADED))
    assert scrape(metrics).total("calls_total", model="claude-sonnet-4-5") == 1


def numbered(dice):
    return f"junk-{dice.randrange(10**9)}"


def hashed(dice):
    return f"gpt-4o-{uuid.UUID(int=dice.getrandbits(128))}"


def lettered(dice):
    return "gpt-" + "".join(dice.choices(string.ascii_lowercase, k=12))


def flood(metrics, junk, count, seed=0):
    dice = random.Random(seed)
    for _ in range(count):
        metrics.add(record(junk(dice)))


@pytest.mark.parametrize("name", ["in-house", "gpt-5-mini"])
@pytest.mark.parametrize(
    ("junk", "scraped", "calls"), [(numbered, False, 1), (hashed, False, 1), (lettered, True, 1), (lettered, False, 2)]
)
def test_a_new_model_keeps_its_first_calls_after_a_flood_that_was_answered(junk, scraped, calls, name):
    metrics = fresh()
    flood(metrics, junk, 3000)
    if scraped:
        scrape(metrics)
    for _ in range(calls):
        metrics.add(record(name))
    seen = scrape(metrics)
    assert (seen.total("calls_total", model=name), seen.total("calls_total")) == (calls, 3000 + calls)


def test_a_model_called_once_in_the_midst_of_a_flood_is_named():
    metrics = fresh()
    flood(metrics, numbered, 3000)
    metrics.add(record("in-house"))
    flood(metrics, numbered, 3000, seed=1)
    assert scrape(metrics).total("calls_total", model="in-house") == 1


def test_junk_that_drips_in_between_scrapes_does_not_raise_the_price_of_a_place():
    metrics = fresh()
    for seed in range(120):
        flood(metrics, lettered, 1, seed)
        next(metrics.collect())
    for _ in range(4):
        metrics.add(record("in-house"))
    assert scrape(metrics).total("calls_total", model="in-house") == 4


def test_a_steady_model_is_named_in_the_midst_of_junk_that_is_retried():
    metrics = fresh()
    for number in range(3000):
        for _ in range(3):
            metrics.add(record(f"junk-{number}"))
        if number > 1000 and number % 200 == 0:
            metrics.add(record("in-house"))
    assert scrape(metrics).total("calls_total", model="in-house") > 0


def test_junk_from_the_provider_is_bounded_too():
    metrics = fresh()
    for number in range(500):
        metrics.add(record("m", status=200 + number, served_model=f"s{number}", finish_reason=f"f{number}"))
    seen = scrape(metrics)
    for name in ("responses_total", "served_models_total", "finish_reasons_total"):
        assert (len(seen.select(name)), seen.total(name)) == (13, 500)


def test_probes_change_none_of_productions_series():
    alone, probed = fresh(4), fresh(4)
    for number in range(50):
        probed.add(record(f"probe-{number}", source="probe", input_tokens=9))
    for metrics in (alone, probed):
        metrics.add(record("m", input_tokens=1))
    assert [s for s in scrape(probed).samples if s.labels["source"] == "production"] == scrape(alone).samples


MODELS = st.sampled_from([None, "", "other", "unknown", 'quo"te\\', *"abcdef"])


@given(st.lists(st.lists(st.tuples(MODELS, st.sampled_from(Outcome)), max_size=30), max_size=3))
def test_each_scrape_is_exact_and_no_counter_falls(batches):
    metrics, before, sent = fresh(6), {}, 0
    for batch in batches:
        for model, outcome in batch:
            metrics.add(record(model, outcome))
        sent += len(batch)
        samples = [s for part in metrics.collect() for s in part.samples if s.name == "sidecanary_calls_total"]
        now = {tuple(sample.labels.values()): sample.value for sample in samples}
        assert (len(now), sum(now.values())) == (len(samples), sent)
        assert all(now[labels] >= value for labels, value in before.items())
        before = now
