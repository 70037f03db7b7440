"""Judging one round against the frozen baselines."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Literal

import msgspec
from msgspec.structs import replace

from probes.results import Grade, Result
from probes.verdict.answers import Asked, answered, words
from probes.verdict.baseline import Baseline
from probes.verdict.choices import ASPECTS, Choices, Urn
from probes.verdict.findings import condensed, direction, levels, ordered
from probes.verdict.gauges import GAUGES
from probes.verdict.past import Past, disagreement, study
from probes.verdict.portrait import Departures, Portrait, accuracy, lately, stability
from probes.verdict.replays import replay_notice
from probes.verdict.rotation import Rotation
from probes.verdict.scopes import Bars
from probes.verdict.thresholds import Thresholds
from probes.verdict.timeouts import Timeouts
from probes.verdict.tracks import Panel, Tracks
from probes.verdict.verdict import ALL, Finding, Notice, Verdict
from shadow.change.watch import Levels, bar

NAMES: tuple[Literal["stable", "warn", "page"], ...] = ("stable", "warn", "page")
FINGERPRINT = "fingerprint/"
LEAST_ASKED = 6  # fingerprint probes
GLANCE_WEIGHT = 1 / 24  # a dozen glances together may raise half the false alarms of a round
WITHDRAWN = Notice("withdrawn", "A finding was withdrawn, because the probes that showed it are no longer judged.")


class State(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    verdict: Verdict = Verdict()
    tracks: dict[str, Tracks] = {}  # by gauge
    choices: dict[str, Choices] = {}  # by aspect
    timeouts: Timeouts = Timeouts()
    rotation: Rotation = Rotation()
    departures: tuple[Departures, ...] = ()

    @property
    def evidence(self) -> dict[str, float]:
        """For a warning, by gauge and aspect: the most in any scope."""
        found = {name: own.evidence for name, own in self.tracks.items()}
        return found | {name: own.evidence for name, own in self.choices.items()}


def _idle(baselines: Mapping[str, Baseline], pasts: Mapping[str, Past]) -> frozenset[str]:
    """Fingerprint probes whose answers hardly ever open alike, so that no change could show in them."""
    spread = {
        key: disagreement([tuple(words(result.text)[:2]) for result in past.results])
        for key, past in pasts.items()
        if baselines[key].probe.startswith(FINGERPRINT) and not past.graded and not past.results[0].top_logprobs
    }
    return frozenset(key for key in sorted(spread, key=spread.__getitem__)[LEAST_ASKED:] if spread[key] > 0.97)


def _notices(results: Sequence[Result]) -> list[Notice]:
    notices = [notice] if (notice := replay_notice(results)) else []
    if broken := [result for result in results if result.grade is Grade.GRADER_ERROR]:
        first = f"{broken[0].probe}: {broken[0].note}"
        notices.append(Notice("grader_error", f"{len(broken)} of the answers could not be graded ({first})."))
    return notices


def _conclusive(results: Sequence[Result]) -> bool:
    return 2 * sum(map(answered, results)) >= len(results)


class Engine:
    def __init__(self, baselines: Mapping[str, Baseline], thresholds: Thresholds, rounds_per_day: float) -> None:
        pasts = study(baselines)
        self.idle = _idle(baselines, pasts)
        pasts = {key: past for key, past in pasts.items() if key not in self.idle}
        self._baselines = {key: baselines[key] for key in pasts}
        self.spread = frozenset(key for key in pasts if baselines[key].probe.startswith(FINGERPRINT))
        self._panels = {name: Panel(gauge, pasts, thresholds) for name, gauge in GAUGES.items()}
        self._urns = {name: Urn(aspect, pasts, thresholds) for name, aspect in ASPECTS.items()}
        self._portrait = Portrait(pasts)
        tests = sum(each.gauge.weight for each in self._panels.values() if each.norms) + len(self._urns) + 1  # timeouts
        days = thresholds.days_between_false_warnings, thresholds.days_between_false_pages
        self.bars = Levels(*(bar(rounds_per_day, each, 2 * tests) for each in days))  # half is for the categories

    def judge(self, state: State, results: Sequence[Result], now: float, roster: Sequence[Result] = ()) -> State:
        """A short round comes with the `roster`: an unsent result for each probe of a whole one."""
        fixed = [result for result in results if not result.rotating and result.key not in self.idle]
        judged = [result for result in fixed if result.key in self._baselines]
        verdict = replace(
            state.verdict,
            calls=sum(result.calls for result in results),
            tokens=sum(result.tokens for result in results),
            notices=tuple(_notices(results)),
            conclusive=bool(fixed) and _conclusive(fixed) and _conclusive(judged),
            last_round=now,
            accuracy=None,
            distances={},
            hurry=False,
        )
        if not verdict.conclusive:
            return replace(state, verdict=verdict if verdict.findings else replace(verdict, verdict="inconclusive"))
        state = replace(state, verdict=replace(verdict, accuracy=accuracy(fixed), last_conclusive_round=now))
        asked = {result.key for result in judged}
        judged += [blank for blank in roster if blank.key in self._baselines and blank.key not in asked]
        return self._conclude(state, judged, results, now, GLANCE_WEIGHT if roster else 1)

    def glance(
        self, state: State, results: Iterable[Result], now: float, roster: Sequence[Result]
    ) -> Iterator[tuple[list[Result], State]]:
        """Takes results one at a time, for as long as they add to the evidence and have not yet raised a finding.

        After each it gives those taken so far, and the state that a short round of them would lead to.
        """
        taken: list[Result] = []
        for result in results:
            taken = [*taken, result]
            after = self.judge(state, taken, now, roster)
            yield taken, after
            grown = sum(after.evidence.values()) > sum(state.evidence.values())
            if after.verdict.findings or not (grown and answered(result)):
                return

    def _conclude(
        self, state: State, judged: Sequence[Result], results: Sequence[Result], now: float, weight: float
    ) -> State:
        categories = sorted({result.category for result in judged})
        bars = Bars(self.bars, max(len(categories), 1)).weighted(weight)
        asked = Asked(judged)
        alike: defaultdict[object, list[Finding]] = defaultdict(list)
        tracks, hurry = {}, False
        for name, panel in self._panels.items():
            if panel.norms or name in state.tracks:
                before, own = state.tracks.get(name, Tracks()), bars.weighted(panel.gauge.weight)
                tracks[name], found = panel.follow(before, asked, own, now)
                alike[panel.gauge.says] += found
                hurry = hurry or tracks[name].rising(before, own)
        choices = {}
        for name, urn in self._urns.items():
            earlier = state.choices.get(name, Choices())
            later = choices[name] = urn.step(earlier, asked, bars, now)
            alike[name] = [alarm.finding for alarm in later.alarms.values() if not alarm.away]
            hurry = hurry or later.progress > max(earlier.progress, 0.5)
        timeouts = state.timeouts.step(self._baselines, asked.attempts, self.bars, now)
        alike[Timeouts] = [timeouts.finding] if timeouts.finding else []

        findings = ordered(chain.from_iterable(map(condensed, alike.values())))
        rotation = state.rotation.step(results, findings, self.bars, now)
        notices = [*state.verdict.notices, rotation.notice(findings)]
        if any(each.shelved for each in tracks.values()) or any(each.shelved for each in choices.values()):
            notices.append(WITHDRAWN)
        since = min((finding.since for finding in findings), default=None)
        latest, distances = self._portrait.departures(asked.answers, now)
        departures = lately([*state.departures, latest], since) if judged else ()
        found_levels = levels(chain.from_iterable(alike.values()), categories) if judged else {}
        verdict = replace(
            state.verdict,
            verdict=NAMES[found_levels[ALL]] if judged else "learning",
            direction=direction(findings),
            since=since,
            stability=stability(departures),
            findings=findings,
            notices=tuple(filter(None, notices)),
            levels=found_levels,
            distances=distances,
            hashes=self._portrait.hashes(findings) if judged else {},
            hurry=bool(judged) and found_levels[ALL] < 2 and (hurry or rotation.rising(state.rotation, self.bars)),
        )
        return State(
            verdict=verdict,
            tracks={name: own for name, own in tracks.items() if own.live or own.shelved},
            choices={name: own for name, own in choices.items() if own.recent or own.alarms},
            timeouts=timeouts,
            rotation=rotation,
            departures=departures,
        )
