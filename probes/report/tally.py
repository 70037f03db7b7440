"""One pass over a period's entries, in flat memory, that fills in a target's report."""

from collections import Counter, defaultdict
from typing import TypeVar

from probes.report.columns import Columns
from probes.report.view import ALARMS, STATES, Alert, Category, Seen, Silence, TargetReport, Timeline
from probes.store.entries import AnyEntry, Decision, Gap, Round, VerdictChange
from probes.verdict.answers import right
from probes.verdict.verdict import ALL, Verdict
from shadow.outcomes import ANSWERED, Tier

T = TypeVar("T")

MOST = {"alerts": 30, "changes": 200, "gaps": 100, "seen": 60}
SHORTEST_GAP = 60


class Tally:
    def __init__(self, report: TargetReport, plot_start: float, every: float, last_round: float | None) -> None:
        self._report, self._every = report, every
        self._columns = Columns(plot_start, report.end)
        self._last_round = last_round
        self._levels: dict[str, int] = {}
        self._alert: Alert | None = None
        if report.opening:
            self._note_verdict(report.opening, None)

    def add(self, entry: AnyEntry) -> None:
        match entry:
            case Round():
                self._note_round(entry)
            case VerdictChange():
                self._keep("changes", self._report.changes, entry)
                if entry.before in STATES:  # it held until now, though a sketch may have no round to show that
                    self._columns.mark(entry.before, entry.time)
                self._note_verdict(entry.verdict, entry.time)
            case Decision():
                self._report.decisions.append(entry)
            case Gap():
                self._note_gap(entry.start, entry.time, entry.reason)
                self._last_round = entry.time

    def add_pruned(self, time: float) -> None:
        self._report.totals.pruned += 1
        self._note_pace(time)
        self._columns.mark("pruned", time)

    def skip_to(self, time: float) -> None:
        """The rounds until then were left out on purpose, so their absence is no gap."""
        self._last_round = time

    def finish(self) -> None:
        report, columns = self._report, self._columns
        report.ends_blind = self._note_silence(report.end)
        if report.totals.rounds + report.totals.pruned:
            report.timeline = Timeline(
                columns.start,
                columns.end,
                columns.states(report.opening.verdict if report.opening else "gap"),
                *map(columns.series, ("stability", "accuracy", "answered")),
            )
        report.categories = [
            Category(name, level, columns.series(("distance", name)), columns.series(("accuracy", name)))
            for name, level in sorted(self._levels.items(), key=lambda item: (-item[1], item[0]))
        ]

    def _note_round(self, entry: Round) -> None:
        report, totals, verdict, time = self._report, self._report.totals, entry.verdict, entry.time
        self._note_pace(time, entry.every, took=sum(result.seconds or 0 for result in entry.results))
        self._note_verdict(verdict, time)
        self._note_results(entry)
        totals.rounds += 1
        totals.learning += verdict.verdict == "learning"
        if verdict.conclusive and verdict.verdict in ("stable", *ALARMS):
            totals.judged += 1
            if verdict.stability is not None:
                self._columns.add("stability", time, verdict.stability)
            # A short round holds only answers that were picked for being odd.
            for category, distance in verdict.distances.items() if entry.trigger != "glance" else ():
                self._columns.add(("distance", category), time, distance)
        for notice in {notice.kind: notice for notice in verdict.notices}.values():
            report.notices[notice.kind] = report.notices.get(notice.kind, (0, ""))[0] + 1, notice.summary
        served = sorted({result.served_model for result in entry.results if result.served_model})
        facts = [("Requested model", entry.model), *(("Served model", name) for name in served)]
        for fact in [*facts, ("Suite hash", entry.suite_hash), ("Product version", entry.version)]:
            if fact not in report.seen and len(report.seen) >= MOST["seen"]:
                report.omitted["seen"] += 1
                continue
            seen = report.seen.setdefault(fact, Seen(time, time))
            seen.first, seen.last, seen.rounds = min(seen.first, time), max(seen.last, time), seen.rounds + 1

    def _note_results(self, entry: Round) -> None:
        totals = self._report.totals
        answered = calls = tokens = 0
        graded: Counter[str] = Counter()
        correct: Counter[str] = Counter()
        # A round has many results, but few that differ in these three, and this loop is most of a report's time.
        alike = defaultdict(list)
        for result in entry.results:
            alike[result.category, result.outcome, result.grade].append(result)
            calls += result.calls
            tokens += result.tokens
        totals.calls += calls
        totals.tokens += tokens
        for (category, outcome, grade), results in alike.items():
            count = len(results)
            totals.outcomes[(outcome.tier, outcome) if outcome else (Tier.NONE, "not sent")] += count
            if outcome in ANSWERED:
                answered += count
            self._levels.setdefault(category, 0)
            if grade:
                totals.grades[grade] += count
            if entry.verdict.conclusive and (was_right := right(results[0])) is not None:
                graded[category] += count
                correct[category] += count * was_right
        totals.answered += answered
        self._columns.add("answered", entry.time, answered, len(entry.results))
        self._columns.add("accuracy", entry.time, correct.total(), graded.total())
        for category, count in graded.items():
            self._columns.add(("accuracy", category), entry.time, correct[category], count)

    def _note_verdict(self, verdict: Verdict, time: float | None) -> None:
        report, state = self._report, verdict.verdict
        report.closing = verdict
        if time is not None:
            self._columns.mark(state, time)
        for category, level in verdict.levels.items():
            if category != ALL:
                self._levels[category] = max(level, self._levels.get(category, 0))
        if state not in ALARMS:
            if self._alert:
                self._alert.cleared, self._alert = time, None
            return
        report.worst = max(state, report.worst or state, key=ALARMS.index)
        if self._alert is None:
            self._alert = Alert(time, state, verdict.since)
            self._keep("alerts", report.alerts, self._alert)
        self._alert.level = max(state, self._alert.level, key=ALARMS.index)
        for finding in verdict.findings:
            kept = self._alert.findings.setdefault((finding.channel, finding.category), finding)
            # Not the latest: by the time that a finding clears, its examples look like the baseline again.
            if (finding.level == "page", abs(finding.deviation)) > (kept.level == "page", abs(kept.deviation)):
                self._alert.findings[finding.channel, finding.category] = finding

    def _note_pace(self, time: float, every: float | None = None, took: float = 0) -> None:
        """A round is stamped when it ends, so the time that it `took`, at most, is no gap."""
        self._every = max(self._every, every or 0)  # across a change of pace, the slower one holds
        self._note_silence(time - took)
        self._last_round, self._every = time, every or self._every

    def _note_silence(self, until: float) -> bool:
        """A gap that no entry records: one that had not ended when the period did, or came before the trail began."""
        last = self._last_round
        since = self._report.start if last is None else last
        if until - since <= max(2 * self._every, SHORTEST_GAP):
            return False
        reason = "No round had run yet." if last is None else "No round was recorded."
        self._note_gap(since, until, "The trail does not verify." if self._report.damage else reason)
        return True

    def _note_gap(self, start: float, end: float, reason: str) -> None:
        start = max(start, self._report.start)
        if end > start:
            self._report.totals.unwatched += end - start
            self._keep("gaps", self._report.gaps, Silence(start, end, reason))
            if end > self._columns.start:
                self._columns.mark("gap", start, end)

    def _keep(self, name: str, rows: list[T], row: T) -> None:
        rows.append(row)
        if len(rows) > MOST[name]:
            del rows[0]
            self._report.omitted[name] += 1
