"""Changing baselines on someone's word. Each function works on a held ledger, and its caller commits."""

import statistics
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from probes.errors import InputError
from probes.runner.adaptation import Adaptation
from probes.runner.ledger import Kept, Ledger, Undo
from probes.runner.monitor import Monitor
from probes.runner.plan import Plan
from probes.store.entries import Round
from probes.verdict.baseline import freeze, learn, rounds_needed


@dataclass(frozen=True)
class Acceptance:
    verdict: str  # before it
    rounds: Sequence[Round]  # whose answers it uses
    frozen: int
    learning: int


def accept(monitor: Monitor, ledger: Ledger, by: str, reason: str, relearn: bool) -> Acceptance:
    """With `relearn`, no stored answer is used, and the built-in suites adapt to the endpoint anew."""
    verdict, plan = ledger.status.verdict, monitor.plan(ledger.index.adaptation)
    rounds = [] if relearn else _of_today(ledger, list(monitor.rounds_since(None, 2 * rounds_needed(False, False))))
    baselines = _learn_from(rounds, plan)
    # A relearned adaptation may give other keys, so none of the old baselines may stay to be picked up again.
    dropped = dict.fromkeys([*plan.fixed, *(ledger.index.digests if relearn else ())])
    _remember(ledger, "accept", by, dropped, rounds[0].time if rounds else time.time())
    ledger.decide("accept", by, reason, dropped | baselines)
    ledger.index.asked, ledger.index.lost = True, False
    if relearn:
        ledger.index.adaptation = None
    monitor.rejudge(ledger, rounds[-1].time if rounds else time.time())
    frozen = sum(kept.baseline.frozen for kept in baselines.values())
    return Acceptance(verdict.verdict, rounds, frozen, len(plan.fixed) - frozen)


def _of_today(ledger: Ledger, rounds: list[Round]) -> list[Round]:
    """The rounds since behaviour last changed. An older answer in the new baseline would hide a rollback."""
    if findings := ledger.status.verdict.findings:
        onset = max(finding.since for finding in findings)  # the last of several changes
        return _settled([old for old in rounds if old.time >= onset])
    decided, first = (ledger.index.undo[-1].time, ledger.index.undo[-1].first) if ledger.index.undo else (0, 0)
    drifted = max((old.time for old in rounds if old.verdict.findings and old.time > decided), default=0)
    return [old for old in rounds if old.time >= first and old.time > drifted]


def _settled(rounds: list[Round]) -> list[Round]:
    """An onset is only an estimate, and a change can land in the middle of a round."""
    distances = [old.verdict.distances.get("all") for old in rounds]
    known = [distance for distance in distances if distance is not None]
    if not known:
        return rounds
    floor = 0.8 * statistics.median_high(known)
    return rounds[next(n for n, distance in enumerate(distances) if distance is not None and distance >= floor) :]


def _learn_from(rounds: Sequence[Round], plan: Plan) -> dict[str, Kept]:
    baselines: dict[str, Kept] = {}
    for old in reversed(rounds):
        for result in old.results[old.ahead if old is rounds[0] else 0 :]:  # its glances may be from before the change
            planned, kept = plan.fixed.get(result.key), baselines.get(result.key)
            if planned and not (kept and kept.baseline.frozen):
                graded = result if old.suite_hash == plan.hash else planned.graded(result)
                baselines[result.key] = Kept(
                    learn(kept.baseline if kept else None, graded), planned.graders, rounds[-1].time
                )
    return {key: replace(kept, baseline=freeze(kept.baseline)) for key, kept in baselines.items()}


def adopt(
    monitor: Monitor, ledger: Ledger, by: str, reason: str, adaptation: Adaptation | None, baselines: Mapping[str, Kept]
) -> None:
    """Baselines from a file replace those of the same probes."""
    _remember(ledger, "import", by, baselines, time.time())
    ledger.decide("import", by, reason, baselines)
    ledger.index.adaptation = adaptation or ledger.index.adaptation
    ledger.index.lost = False
    monitor.regrade(ledger)
    monitor.rejudge(ledger, ledger.status.verdict.since)


def revert(monitor: Monitor, ledger: Ledger, by: str, reason: str) -> Undo:
    if not ledger.index.undo:
        raise InputError(f"{monitor.subject.name}: there is no accept or import to revert")
    undo = ledger.index.undo.pop()
    ledger.decide("revert", by, reason, undo.digests)
    ledger.index.adaptation, ledger.index.lost = undo.adaptation, undo.lost
    ledger.fetch({})
    monitor.regrade(ledger)
    monitor.rejudge(ledger, undo.since)
    return undo


def _remember(ledger: Ledger, action: str, by: str, keys: Mapping[str, object], first: float) -> None:
    index = ledger.index
    digests = {key: index.digests.get(key) for key in keys}
    index.undo.append(
        Undo(time.time(), action, by, digests, index.adaptation, index.lost, ledger.status.verdict.since, first)
    )
