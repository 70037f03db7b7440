"""Each signal warns on its own change, within 300 calls, and clears when the change is over."""

import json
import random

import pytest

from shadow.traffic.group import FROZEN_AT
from tests.support import needs
from tests.support.traffic import CHAT, CLOCK, NOW, Replay, glimpse, prose, request, response

REFUSAL = "I'm sorry, but I can't help with that."
TOOL = {"name": "look", "parameters": {"type": "object"}}
ASKED = request("You help.", tools=[{"type": "function", "function": TOOL}])


def calling(arguments):
    return {"tool_calls": [{"id": "1", "function": {"name": "look", "arguments": arguments}}]}


def usual(rng, **changes):
    text = changes.pop("text", None)
    reasoning = {"reasoning": int(rng.lognormvariate(6.2, 0.6))}
    return response(prose(rng) if text is None else text, **reasoning | changes)


def capped(rng):
    """A tenth of the calls land on one value, near the median."""
    return usual(rng, **({"reasoning": 516} if rng.random() < 0.12 else {}))


def sometimes(share, **changes):
    return lambda rng: usual(rng, **(changes if rng.random() < share else {}))


def without(field):
    return lambda rng: {key: value for key, value in usual(rng).items() if key != field}


CHANGES = {
    "shorter": ("length", lambda rng: usual(rng, text=prose(rng, 250))),
    "longer": ("length", lambda rng: usual(rng, text=prose(rng, 650))),
    "less reasoning": ("reasoning_tokens", lambda rng: usual(rng, reasoning=int(rng.lognormvariate(5.4, 0.6)))),
    "a pile-up": ("reasoning_pile_up", capped),
    "refusals": ("refusal", sometimes(0.15, text=REFUSAL)),
    "truncation": ("truncation", sometimes(0.15, finish="length")),
    "empty answers": ("empty", sometimes(0.15, text="")),
    "bad tool calls": ("malformed", sometimes(0.15, text="", message=calling("{"))),
    "more tool calls": ("tool_calls", sometimes(0.2, text="", message=calling("{}"))),
    "a swap on 5%": ("served_model", sometimes(0.05, served="m-mini")),
    "overbilling": ("billed_output", lambda rng: usual(rng, text=(text := prose(rng)), tokens=len(text) // 3)),
    "a hidden prompt": ("billed_input", lambda rng: usual(rng, billed=40)),
    "fences": ("format", lambda rng: usual(rng, text=f"```{prose(rng)}```")),
    "other first words": ("opening", lambda rng: usual(rng, text=f"Sure {prose(rng)}"[:-5])),
    "a new field": ("fields", lambda rng: usual(rng, service_tier="flex")),
    "a lost field": ("fields", without("object")),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_warns_on_its_signal_and_then_clears(change):
    (signal, changed), rng = CHANGES[change], random.Random(change)
    replay = Replay().send(lambda: (ASKED, usual(rng)), 500)
    assert signal in replay.flows()[0].signals and not replay.signals
    replay.send(lambda: (ASKED, changed(rng)), 300)
    assert signal in replay.signals
    also = {"tool_calls", "billed_output"} if "tool" in change else {"opening"} if signal == "format" else set()
    assert replay.signals - {signal} <= also
    assert not replay.send(lambda: (ASKED, usual(rng)), 700).signals


def test_every_signal_stays_quiet_on_varied_calls_that_do_not_change():
    rng = random.Random(1)
    kinds = [usual] * 30 + [changed for _, changed in CHANGES.values()]
    calls = [glimpse(ASKED, rng.choice(kinds)(rng)) for _ in range(1000)]
    replay = Replay()
    assert not replay.until_warning(lambda: rng.choice(calls), 10_000)
    assert replay.flows()[0].signals == {signal for signal, _ in CHANGES.values()}


def test_refusals_that_get_shorter_warn_though_they_are_no_commoner():
    rng = random.Random(1)

    def refusing(reasons):
        return lambda: (ASKED, usual(rng, text=f"{REFUSAL} {prose(rng, reasons)}" if rng.random() < 0.5 else None))

    assert Replay().send(refusing(300), 300).send(refusing(30), 100).signals == {"refusal_length"}


@pytest.mark.parametrize(("code", "signal"), [("content_filter", "refusal"), ("tool_use_failed", "malformed")])
def test_an_error_that_is_the_models_doing_counts_among_the_streams_that_it_stands_for(code, signal):
    event = {"model": "m-1", "choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}
    stream = b"data: %b\n\ndata: [DONE]\n\n" % json.dumps(event).encode()
    replay = Replay().send(lambda: (request(stream=True), stream), 100)
    assert replay.send(lambda: (request(stream=True), {"error": {"code": code}}, CHAT, 400), 20).signals == {signal}


def test_answers_that_open_with_the_date_do_not_drift():
    replay = Replay().send(lambda: (ASKED, response("2027-01-31: all is well.")), 200)
    assert not replay.send(lambda: (ASKED, response("2027-02-01: all is well.")), 200).signals


def test_a_finding_says_what_moved_by_how_much_and_since_when():
    replay = Replay()
    for number in range(300):
        seen = glimpse(ASKED, response("Fine.", "stop" if number < 200 else "length"))
        seen.time += number
        replay.census.add(seen)
    [finding] = replay.flows()[0].findings
    assert (finding.deviation, finding.summary) == (1, "Answers cut short by their cap: 100%, from 0%.")
    assert 200 <= finding.since - NOW <= finding.raised - NOW < 220


def test_a_reference_freezes_and_a_lasting_change_is_never_absorbed():
    rng = random.Random(1)
    replay = Replay().send(lambda: (ASKED, usual(rng)), 1600)
    references = [tracker.group.reference.digest() for tracker in replay.census.trackers.values()]
    assert {tracker.group.reference.calls for tracker in replay.census.trackers.values()} == {FROZEN_AT}
    assert replay.send(lambda: (ASKED, CHANGES["shorter"][1](rng)), 1500).signals == {"length"}
    assert [tracker.group.reference.digest() for tracker in replay.census.trackers.values()] == references


def test_a_swap_is_seen_across_a_deploy():
    rng = random.Random(2)
    replay = Replay().send(lambda: (request("Old."), usual(rng)), 150)
    assert replay.send(lambda: (request("New."), usual(rng, served="m-2")), 40).signals == {"served_model"}


def test_the_alarm_of_a_prompt_that_is_no_longer_used_lapses():
    replay = Replay().send(lambda: (ASKED, response("Fine.")), 100).send(lambda: (ASKED, response("")), 40)
    assert replay.signals
    assert not replay.flows(next(CLOCK) + 86400)


@pytest.mark.parametrize("before", [100, 1600])
@pytest.mark.parametrize("task", ["prime", "leetcode"])
@pytest.mark.parametrize("models", [("gpt-4-0314", "gpt-4-0613"), ("gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613")])
def test_march_2023_is_quiet_against_itself_and_june_shows(task, models, before):
    rows = list(map(json.loads, needs.data(f"gpt-2023/{task}.jsonl").read_text().splitlines()))
    march, june = ([row for row in rows if row["model"] == model] for model in models)
    rng, replay = random.Random(3), Replay()

    def call(among):
        row = rng.choice(among)
        return request(None, row["prompt"]), response(row["answer"], billed=len(row["prompt"]) // 4)

    assert not replay.until_warning(lambda: call(march), before)
    assert replay.until_warning(lambda: call(june), 300)
