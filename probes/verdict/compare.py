"""Whether two targets behave as one model: the first one's answers are the baseline on which the second is judged."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Literal

import msgspec
from msgspec.structs import replace

from probes.results import Result
from probes.verdict.answers import answered, commonest
from probes.verdict.baseline import Baseline
from probes.verdict.engine import Engine, State
from probes.verdict.findings import ordered
from probes.verdict.gauges import MODEL, SCHEMA
from probes.verdict.portrait import accuracy
from probes.verdict.replays import flag_replays, replay_notice, stamps
from probes.verdict.thresholds import Thresholds
from probes.verdict.verdict import Accuracy, Finding, Notice

Rounds = Sequence[Sequence[Result]]
LEAST_TO_DIFFER, LEAST_TO_MATCH = 3, 8  # answers from a probe, on each side
# There is one look, not years of them: 1 chance in 1,000 of a false difference for each round.
ODDS = Thresholds(days_between_false_warnings=1e3, days_between_false_pages=1e5)


class Comparison(msgspec.Struct, frozen=True, kw_only=True):
    verdict: Literal["same", "different", "inconclusive"]
    summary: str
    probes: int  # that both answered often enough
    findings: tuple[Finding, ...] = ()  # how the second differs from the first; `since` counts rounds
    notices: tuple[Notice, ...] = ()
    stability: float | None = None
    accuracy: tuple[Accuracy | None, Accuracy | None] = (None, None)


def _fresh(rounds: Rounds) -> Iterator[list[Result]]:
    known: dict[str, str] = {}
    for results in rounds:
        yield [replace(result, key=result.probe) for result in flag_replays(known, results) if not result.rotating]
        known |= stamps(results)


def _answers(rounds: Rounds) -> dict[str, list[Result]]:
    found = defaultdict(list)
    for results in rounds:
        for result in filter(answered, results):
            found[result.key].append(result)
    return found


def _unlabelled(result: Result) -> Result:
    """A gateway renames models and adds fields. That is worth a notice, but is not behaviour."""
    return replace(result, served_model=None, fields=(), response_id=None)


def _notices(a: Sequence[Result], b: Sequence[Result]) -> Iterator[Notice]:
    if notice := replay_notice([*a, *b]):
        yield notice
    a, b = list(filter(answered, a)), list(filter(answered, b))
    if a and b:
        names = [commonest(map(MODEL.read, side)) for side in (a, b)]
        if names[0] != names[1]:
            yield Notice("served_model", f"The first names its model {names[0]}, and the second {names[1]}.")
        if commonest(map(SCHEMA.read, a)) != commonest(map(SCHEMA.read, b)):
            yield Notice("schema", "Their responses have different fields.")


def compare(a: Rounds, b: Rounds) -> Comparison:
    a, b = list(_fresh(a)), list(_fresh(b))
    first, second = _answers(a), _answers(b)
    counts = {key: min(len(first[key]), len(second[key])) for key in first if key in second}
    baselines = {
        key: Baseline(key=key, probe="", results=tuple(map(_unlabelled, first[key])), frozen=True)
        for key, count in counts.items()
        if count >= LEAST_TO_DIFFER
    }
    engine, state = Engine(baselines, ODDS, rounds_per_day=1), State()
    findings: tuple[Finding, ...] = ()
    judged = 0
    for number, results in enumerate(b, 1):
        state = engine.judge(state, [_unlabelled(result) for result in results if result.key in baselines], number)
        findings = state.verdict.findings or findings
        judged += state.verdict.conclusive
    sides = [[result for results in side for result in results] for side in (a, b)]
    asked = len({result.key for side in sides for result in side})
    enough = sum(count >= LEAST_TO_MATCH for count in counts.values())
    verdict: Literal["same", "different", "inconclusive"]
    if findings:
        channels = ", ".join(dict.fromkeys(finding.channel for finding in findings))
        verdict, summary = "different", f"They differ in: {channels}."
    elif judged >= LEAST_TO_MATCH and 2 * enough >= asked:
        verdict, summary = "same", f"No difference beyond noise, on {enough} probes over {judged} rounds."
    else:
        verdict, summary = "inconclusive", f"Too few answers: half of the probes need {LEAST_TO_MATCH} from each."
    return Comparison(
        verdict=verdict,
        summary=summary,
        probes=len(baselines),
        findings=ordered(findings),
        notices=tuple(_notices(*sides)),
        stability=state.verdict.stability,
        accuracy=(accuracy(sides[0]), accuracy(sides[1])),
    )
