"""One round: ask, learn, judge, store."""

import time
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from probes.results import Result
from probes.runner.adaptation import UnansweredError
from probes.runner.asking import Asker
from probes.runner.door import Door
from probes.runner.ledger import OURSELVES, Kept, Ledger
from probes.runner.monitor import Monitor
from probes.runner.plan import Plan
from probes.runner.status import Status
from probes.runner.summary import note_round, sum_up
from probes.store.entries import Gap, Round, Trigger
from probes.verdict.answers import answered
from probes.verdict.baseline import freeze, learn
from probes.verdict.replays import flag_replays, stamps
from probes.version import VERSION

Freezing = Literal["when ready", "not yet", "now"]
GAP_SLACK = 5
FORGET_UNPLANNED = 30 * 86400


def run_round(
    monitor: Monitor, ledger: Ledger, door: Door, trigger: Trigger, freezing: Freezing = "when ready"
) -> None:
    """A `record` round asks only the probes that are still learning, so it is no news of the others."""
    started = time.time()
    if trigger != "schedule":
        ledger.ahead = {}
    asker = Asker(monitor.subject, door, monitor.store, monitor.lease.check)
    results = flag_replays(ledger.stamps, _ask(monitor, ledger, asker, trigger))  # a cache teaches nothing
    now, plan = time.time(), monitor.plan(ledger.index.adaptation)
    judging = trigger != "record" or not any(map(ledger.frozen, plan.fixed))
    _learn(ledger, plan, results, now, freezing)
    if judging:
        ledger.state = monitor.engine(ledger).judge(ledger.state, results, now)
    close_round(monitor, ledger, asker, trigger, results, started, now)
    ledger.schedule = replace(ledger.schedule, tokens=ledger.state.verdict.tokens)
    ledger.commit(monitor.lease)


def close_round(
    monitor: Monitor,
    ledger: Ledger,
    asker: Asker,
    trigger: Trigger,
    results: Sequence[Result],
    started: float,
    now: float,
) -> None:
    """Writes a judged round into the status and the trail."""
    before, plan, spent = ledger.status, monitor.plan(ledger.index.adaptation), [*asker.trials, *results]
    calls, tokens = sum(result.calls for result in spent), sum(result.tokens for result in spent)
    ledger.state = replace(ledger.state, verdict=replace(ledger.state.verdict, calls=calls, tokens=tokens))
    note_round(ledger, plan, spent if plan.needs_adaptation else results, asker)
    sum_up(ledger, monitor.subject, plan, now)
    ledger.stamps = {key: stamp for key, stamp in (ledger.stamps | stamps(results)).items() if key in plan.fixed}
    ledger.schedule = replace(ledger.schedule, not_before=asker.throttle.not_before, glance=None)
    ahead, ledger.ahead = sum(result.key in ledger.ahead for result in results), {}
    # Of rounds in which nothing could be sent only the first is stored; a gap will cover the rest.
    if calls or (results and not _why_unsent(before)):
        target = monitor.subject.target
        _note_gap(ledger, before, started, target.every)
        ledger.entries.append(
            Round(
                time=now,
                version=VERSION,
                trigger=trigger,
                model=target.model,
                suite_hash=plan.hash,
                every=target.every,
                results=tuple(spent),
                ahead=ahead,
                verdict=ledger.status.verdict,
            )
        )
        ledger.schedule = replace(ledger.schedule, last_round=now, rounds=ledger.schedule.rounds + 1)


def _ask(monitor: Monitor, ledger: Ledger, asker: Asker, trigger: Trigger) -> list[Result]:
    plan, excuse = monitor.plan(ledger.index.adaptation), None
    if plan.needs_adaptation and not ledger.index.lost:
        try:
            ledger.index.adaptation = asker.adapt()
            plan = monitor.plan(ledger.index.adaptation)
        except UnansweredError as error:
            excuse = str(error)
    idle = monitor.engine(ledger).idle
    probes = [planned for key, planned in plan.fixed.items() if key not in idle and not ledger.is_lost(key)]
    if trigger == "record":
        probes = [planned for planned in probes if not ledger.frozen(planned.key)]
    elif any(map(ledger.frozen, plan.fixed)):
        probes += plan.sample(ledger.schedule.rounds)
    glanced = [planned for planned in probes if planned.key in ledger.ahead]
    probes = [planned for planned in probes if planned.key not in ledger.ahead]
    waiting = [planned.unsent(excuse) for planned in probes if excuse and planned.adaptation]
    ready = [planned for planned in probes if not (excuse and planned.adaptation)]
    # Batching changes answers, so a baseline must see calls both alone and together.
    most = monitor.subject.target.concurrency
    concurrency = (most, 1, most, (most + 1) // 2)[ledger.schedule.rounds % 4] if ledger.learning else most
    fresh = asker.ask_all(ready, concurrency) + waiting
    if fresh and not any(map(answered, fresh)):  # earlier answers must not pass an outage off as a stable round
        ledger.ahead = {}
        return asker.ask_all(glanced, concurrency) + fresh
    return [ledger.ahead[planned.key] for planned in glanced] + fresh


def _learn(ledger: Ledger, plan: Plan, results: Sequence[Result], now: float, freezing: Freezing) -> None:
    for result in results:
        if result.rotating or result.outcome is None or ledger.frozen(result.key):
            continue
        old = ledger.learning.get(result.key)
        baseline = learn(old.baseline if old else None, result)
        if freezing == "not yet":
            baseline = replace(baseline, frozen=False)
        ledger.learning[result.key] = Kept(baseline, plan.fixed[result.key].graders, now)
    for key, kept in list(ledger.learning.items()):
        if key in plan.fixed and freezing == "now":
            ledger.learning[key] = replace(kept, baseline=freeze(kept.baseline))
        elif key not in plan.fixed and now - kept.until > FORGET_UNPLANNED:
            del ledger.learning[key]
    if ready := {key: kept for key, kept in ledger.learning.items() if kept.baseline.frozen}:
        ledger.decide("learn", OURSELVES, f"{len(ready)} probes have enough answers.", ready)


def _why_unsent(status: Status) -> str | None:
    """If nothing at all was sent in that round."""
    return status.faults[0].summary if status.faults and not status.verdict.calls else None


def _note_gap(ledger: Ledger, before: Status, started: float, every: float) -> None:
    last, reason = ledger.schedule.last_round, _why_unsent(before)
    if last and (reason or started - last > 2 * every + GAP_SLACK):
        reason = reason or "No prober was running, or it could not use the store."
        ledger.entries.insert(0, Gap(time=started, version=VERSION, start=last, reason=reason))
