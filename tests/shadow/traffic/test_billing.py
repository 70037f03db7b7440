"""Bills are held against those for as much text."""

import random

import pytest

from tests.support.traffic import Replay, prose, request, response

SYSTEM = "You help."


def calls(rng, asked=80, answered=400, hidden=0, rate=1, **more):
    def call():
        prompt, text = prose(rng, asked), prose(rng, answered) if answered else rng.choice(["No", "Yes."])
        billed = int(rate * len(SYSTEM + prompt) / 4) + 12 + hidden
        return request(SYSTEM, prompt, **more), response(text, billed=billed, tokens=int(rate * len(text) / 4) + 3)

    return call


@pytest.mark.parametrize(
    ("change", "signals"),
    [
        ({"metadata": {"trace": "a" * 200}, "user": "someone"}, set()),
        ({"asked": 160}, set()),
        ({"asked": 900}, set()),
        ({"asked": 30}, set()),
        ({"answered": 50}, {"length"}),
        ({"answered": 0}, {"length", "opening"}),
        ({"hidden": 15}, {"billed_input"}),
        ({"hidden": 30, "asked": 160}, {"billed_input"}),
        ({"rate": 1.3}, {"billed_input", "billed_output"}),
        ({"rate": 0.7}, {"billed_input", "billed_output"}),
    ],
    ids=lambda value: str(sorted(value) if isinstance(value, set) else value),
)
def test_only_the_providers_doing_is_a_change_of_billing(change, signals):
    rng = random.Random(1)
    assert Replay().send(calls(rng), 300).send(calls(rng, **change), 300).signals == signals


def test_a_conversation_that_the_provider_holds_has_no_size():
    rng = random.Random(1)
    replay = Replay().send(calls(rng, conversation="c"), 200)
    assert not replay.send(calls(rng, conversation="c", hidden=900), 200).signals


def test_length_leads_the_findings():
    rng = random.Random(1)
    replay = Replay().send(calls(rng), 200).send(calls(rng, answered=60, hidden=40), 100)
    assert [finding.signal for finding in replay.flows()[0].findings] == ["length", "billed_input"]
