from types import SimpleNamespace

import pytest

from probes.runner.subject import Subject
from probes.traffic.status import Flow
from probes.verdict.verdict import Verdict
from shadow.traffic.group import Finding, Summary

FINDING = Finding("length", -0.5, since=100, raised=200, summary="")
FLOW = Flow("main", "m", drifting={"g": Summary("main", "m", "m", 0, ("length",), (FINDING,), True, "", None)})


def standing(verdict, conclusive_at, route="main", model="m", **more):
    subject = Subject(SimpleNamespace(model=model), route, str)
    return SimpleNamespace(
        subject=subject, verdict=Verdict(verdict=verdict, last_conclusive_round=conclusive_at, **more)
    )


@pytest.mark.parametrize(
    ("standings", "said"),
    [
        ([standing("stable", 300)], "stable"),
        ([standing("stable", 300, model="models/m")], "stable"),
        ([standing("stable", 300), standing("page", 150)], "confirmed"),
        ([standing("stable", 150)], "waiting"),
        ([standing("stable", 300, hurry=True)], "waiting"),
        ([standing("page", 50)], "waiting"),
        ([standing("inconclusive", 300)], "waiting"),
        ([standing("learning", None)], "waiting"),
        ([standing("page", 300, route="other"), standing("page", 300, model="mm")], "uncovered"),
    ],
)
def test_only_a_conclusive_round_after_the_change_explains_it(standings, said):
    assert FLOW.probes_say(standings) == said
