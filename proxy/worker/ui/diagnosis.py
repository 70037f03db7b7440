"""Is it them, us, or nothing? It is nothing only if a round was lately judged and no fault is known."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from probes.report.view import ALARMS
from probes.runner.status import Standing
from probes.verdict.verdict import ALL
from probes.words import ago, counted, duration, percent
from proxy.worker.link import Loaded
from proxy.worker.ui.calls import Recent
from proxy.worker.ui.sides import Side, answered, failures
from proxy.worker.watchlist import Watched
from shadow.outcomes import ANSWERED

STATES = ("page", "failing", "warn", "blind", "learning", "stable")  # worst first
# Production is failing when one side fails this share of a model's recent calls, and this many.
FAILING_SHARE, FAILING_CALLS = 0.05, 5

CHANGES = {"worse": "The model got worse", "better": "The model changed for the better"}
# Notices that mean we cannot see, whatever the latest round was like: a title, and the next steps.
BLINDING = {
    "baseline_lost": ("The baseline is lost", ("import", "record")),
    "stale": ("Rounds have stopped", ("probe",)),
    "unmeasured": ("Nothing has been judged yet", ("probe",)),
}
# Notices that explain an inconclusive round, when the cause is on our side.
OUR_FAULTS = {
    "budget_spent": ("The budget is spent", ("check",)),
    "key_rejected": ("The probes have no working key", ("probe",)),
    "probe_rejected": ("The probes’ requests are rejected", ("check", "probe")),
    "grader_error": ("The graders are failing", ("check", "probe")),
}


class Diagnosis(NamedTuple):
    state: str
    side: Side | None
    title: str
    detail: str
    steps: tuple[str, ...] = ()  # names in commands.STEPS


OfModel = tuple[tuple[str, str], Diagnosis]  # with the route and the model that it is about


def severity(diagnosis: Diagnosis) -> int:
    return STATES.index(diagnosis.state)


def of_target(watched: Watched, store_fault: str | None, others: Iterable[Diagnosis], now: float) -> list[Diagnosis]:
    """Worst first, and never empty. `others` are those that concern it too, such as of the app's calls."""
    standing = watched.standing
    found = [*_of_monitor(watched, store_fault), *(_of_standing(standing, now) if standing else ()), *others]
    if not found:
        found.append(_at_ease(standing, now))
    return sorted(found, key=severity)


def of_config(loaded: Loaded) -> Iterator[Diagnosis]:
    if loaded.fault:
        detail = f"The last good one goes on: {_sentence(loaded.fault)}"
        yield Diagnosis("warn", "us", "The config file does not load", detail, ("check",))
    if loaded.unapplied:
        detail = f"Until then, the change to {', '.join(loaded.unapplied)} is not in effect."
        yield Diagnosis("warn", "us", "The config needs a restart", detail)


def of_traffic(flows: Iterable[Mapping[str, Any]]) -> Iterator[OfModel]:
    """Traffic cannot tell them from us, and the probes of the same model can."""
    sides: dict[str, Side] = {"confirmed": "them", "stable": "us"}
    for flow in flows:
        if flow["findings"]:
            finding = max(flow["findings"], key=lambda it: abs(it["deviation"]))
            title = f"The app’s answers from {flow['model']} have drifted"
            detail = f"{finding['summary']} {flow['explanation'].capitalize()}."
            found = Diagnosis("warn", sides.get(flow["probes"]), title, detail, ("probe", "traffic"))
            yield (flow["route"], flow["model"]), found


def of_calls(recent: Recent) -> Iterator[OfModel]:
    titles: dict[Side, str] = {
        "them": "The provider has been failing the app’s calls",
        "us": "The app’s calls have been failing on our side",
    }
    for (route, model), outcomes in recent.outcomes.items():
        for side, title in titles.items():
            failed = failures(outcomes, side)
            if failed.total() >= max(FAILING_CALLS, FAILING_SHARE * outcomes.total()):
                share = f"{percent(failed.total() / outcomes.total())} of {counted(outcomes.total(), 'call')}"
                detail = f"{share} to {model} on route {route} failed {recent.window}: {_listed(failed)}."
                yield (route, model), Diagnosis("failing", side, title, detail)


def _of_monitor(watched: Watched, store_fault: str | None) -> Iterator[Diagnosis]:
    if store_fault:
        yield Diagnosis(
            "blind", "us", "The store is down", f"Probing has stopped: {_sentence(store_fault)}", ("status",)
        )
    elif watched.scheduler and (fault := watched.scheduler.fault):
        yield Diagnosis("blind", "us", "Rounds are failing", f"The latest attempt: {_sentence(fault)}", ("probe",))
    if watched.config_fault:
        state, effect = ("warn", "The last good one goes on") if watched.scheduler else ("blind", "Nothing is probed")
        detail = f"{effect}: {_sentence(watched.config_fault)}"
        yield Diagnosis(state, "us", "A suite or pinned baseline does not load", detail, ("check",))


def _of_standing(standing: Standing, now: float) -> Iterator[Diagnosis]:
    verdict, outcomes = standing.verdict, standing.status.outcomes
    notices = {notice.kind: notice.summary for notice in verdict.notices}
    if verdict.verdict in ALARMS:
        yield _of_alarm(standing, "suspect" in notices, now)
    blinding = [kind for kind in BLINDING if kind in notices]
    for kind in blinding:
        title, steps = BLINDING[kind]
        yield Diagnosis("blind", "us", title, notices[kind], steps)
    if blinding or "not_probing" in notices:
        return  # the latest round is old news
    if 2 * answered(outcomes) < sum(outcomes.values()):
        yield _of_unanswered(outcomes, notices)
    elif verdict.verdict == "inconclusive":
        detail = next(iter(notices.values()), "The latest round says nothing about the model.")
        yield _our_fault(notices) or Diagnosis("blind", None, "Nothing could be judged", detail, ("probe",))


def _of_alarm(standing: Standing, suspect: bool, now: float) -> Diagnosis:
    verdict = standing.verdict
    title = CHANGES.get(verdict.direction or "", "The model changed")
    if verdict.since:
        title += f" {ago(now - verdict.since)}"
    worst = sorted(verdict.findings, key=lambda it: (it.level != "page", it.direction != verdict.direction))
    detail = "".join(it.summary if it.category == ALL else f"In {it.category}: {it.summary}" for it in worst[:1])
    if suspect:
        detail += " Some probes broke on other models too, so check those probes first."
    return Diagnosis(verdict.verdict, None if suspect else "them", title, detail, ("report", "accept"))


def _of_unanswered(outcomes: Mapping[str, int], notices: Mapping[str, str]) -> Diagnosis:
    theirs, ours = failures(outcomes, "them"), failures(outcomes, "us")
    # Probes that were held back count for whoever caused it.
    if theirs.total() > ours.total() and "budget_spent" not in notices:
        detail = f"{_heard(outcomes)}. That is uptime, and says nothing about the model."
        return Diagnosis("failing", "them", "The provider is not answering", detail, ("probe",))
    return _our_fault(notices) or Diagnosis(
        "blind", "us" if ours else None, "The probes went unanswered", f"{_heard(outcomes)}.", ("probe",)
    )


def _our_fault(notices: Mapping[str, str]) -> Diagnosis | None:
    for kind, (title, steps) in OUR_FAULTS.items():
        if kind in notices:
            return Diagnosis("blind", "us", title, _sentence(notices[kind]), steps)
    return None


def _at_ease(standing: Standing | None, now: float) -> Diagnosis:
    if not standing or not standing.verdict.last_round:
        return Diagnosis("learning", None, "No round has run yet", "Nothing is known about the model.", ("record",))
    verdict, baselines = standing.verdict, standing.status.baselines
    if verdict.verdict == "learning":
        wait = duration(baselines.rounds_to_go * standing.subject.target.every)
        detail = f"No change can be seen for up to {counted(baselines.rounds_to_go, 'more round')}, about {wait}."
        return Diagnosis("learning", None, "Still learning the baseline", detail, ("record",))
    detail = f"The latest round, {ago(now - standing.verdict.last_round)}, raised no alarm."
    if verdict.hurry:
        detail += " Some answers differ, but too few to tell yet."
    if answered(outcomes := standing.status.outcomes) < sum(outcomes.values()):
        detail += f" Only {_heard(outcomes)}."
    if baselines.learning:
        detail += f" Still learning {counted(baselines.learning, 'probe')}."
    return Diagnosis("stable", None, "No change found", detail, ("probe", "report"))


def _heard(outcomes: Mapping[str, int]) -> str:
    absent = Counter({outcome: count for outcome, count in outcomes.items() if outcome not in ANSWERED})
    return f"{answered(outcomes):,} of {counted(sum(outcomes.values()), 'probe')} got an answer ({_listed(absent)})"


def _listed(outcomes: Counter[str]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common(3))


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."
