"""How the traffic to each model stands, and what the probes of that model say to it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from probes.runner.status import Standing, iso
from probes.runner.subject import Subject
from shadow.traffic.group import IDLE_SECONDS, Finding, Summary

EXPLANATIONS = {
    "confirmed": "probes confirm: the model changed",
    "stable": "probes are stable: probably your inputs",
    "waiting": "probes have not yet said whether the model changed",
    "uncovered": "no probes cover this model",
}


@dataclass
class Flow:
    """The groups of one route and model."""

    route: str
    model: str  # as the metrics name it
    learning: int = 0
    watched: int = 0
    signals: set[str] = field(default_factory=set)
    drifting: dict[str, Summary] = field(default_factory=dict)

    @property
    def verdict(self) -> str:
        return "warn" if self.drifting else "stable" if self.watched else "learning"

    @property
    def findings(self) -> list[Finding]:
        """For each signal, the check that moved most. Length leads, since it often explains the others."""
        by_size = sorted(self._all_findings(), key=lambda finding: abs(finding.deviation))
        largest = {finding.signal: finding for finding in by_size}
        return sorted(largest.values(), key=lambda finding: (finding.signal != "length", finding.signal))

    @property
    def onset(self) -> float | None:
        return min((finding.since for finding in self._all_findings()), default=None)

    @property
    def raised(self) -> float:
        """When the latest signal began to warn. A round before this may have come before the change."""
        first = {finding.signal: finding.raised for finding in sorted(self._all_findings(), key=lambda it: -it.raised)}
        return max(first.values(), default=0)

    def is_probed_by(self, subject: Subject) -> bool:
        return any(subject.asks(self.route, it.model) for it in self.drifting.values())

    def probes_say(self, standings: Sequence[Standing]) -> str:
        verdicts = [standing.verdict for standing in standings if self.is_probed_by(standing.subject)]
        if not verdicts:
            return "uncovered"
        if any(
            it.verdict in ("warn", "page") and (it.last_conclusive_round or 0) > (self.onset or 0) for it in verdicts
        ):
            return "confirmed"
        calm = [it.verdict == "stable" and (it.last_conclusive_round or 0) > self.raised for it in verdicts]
        doubtful = any(it.hurry or it.verdict in ("warn", "page") for it in verdicts)
        return "stable" if any(calm) and not doubtful else "waiting"

    def to_json(self, standings: Sequence[Standing]) -> dict[str, Any]:
        probes = self.probes_say(standings) if self.drifting else None
        return {
            "route": self.route,
            "model": self.model,
            "verdict": self.verdict,
            "since": iso(self.onset),
            "groups": {"watched": self.watched, "learning": self.learning, "drifting": len(self.drifting)},
            "findings": [
                {"signal": it.signal, "deviation": it.deviation, "since": iso(it.since), "summary": it.summary}
                for it in self.findings
            ],
            "probes": probes,
            "explanation": probes and EXPLANATIONS[probes],
        }

    def _all_findings(self) -> Iterable[Finding]:
        return (finding for summary in self.drifting.values() for finding in summary.findings)


def flows_of(summaries: Mapping[str, Summary], now: float) -> list[Flow]:
    """Groups that the app has stopped using are left out, alarms and all."""
    grouped: dict[tuple[str, str], dict[str, Summary]] = defaultdict(dict)
    for name, summary in summaries.items():
        if now - summary.seen < IDLE_SECONDS:
            grouped[summary.route, summary.label][name] = summary
    return [
        Flow(
            *key,
            learning=sum(it.by_prompt and not it.signals for it in groups.values()),
            watched=sum(it.by_prompt and bool(it.signals) for it in groups.values()),
            signals={signal for it in groups.values() for signal in it.signals},
            drifting={name: it for name, it in groups.items() if it.findings},
        )
        for key, groups in sorted(grouped.items())
    ]
