"""Sampled answers: whether the latest ones are drawn from another distribution than the baseline's.

No single answer says much, so this channel keeps the last few rounds and tests them together.
"""

import sys
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from probes.results import Result
from probes.verdict.answers import Asked, commonest, content, words
from probes.verdict.gauges import USUAL, reasoning
from probes.verdict.past import Past, disagreement
from probes.verdict.scopes import EXAMPLES, MOST_WITNESSES, SHELF_LIFE, Bars, by_scope
from probes.verdict.thresholds import Thresholds
from probes.verdict.verdict import ALL, Example, Finding
from shadow.change.shuffle import Path, log_mean, wealth
from shadow.change.watch import Levels

MOST_ROUNDS, LEAST_ROUNDS, MOST_ANSWERS = 64, 4, 4000  # kept
KEPT = 96  # characters of an answer
DEPTH = 16  # words and marks
# Nats for each answer, times the tolerance squared. Pinsker's inequality gives the 2; a page asks for more.
CHARGES = Levels(2, 5)


@dataclass(frozen=True, slots=True)
class Aspect:
    channel: str
    noun: str
    read: Callable[[Result], str | None]
    varies: Callable[[Past], bool]


def _opening(result: Result) -> str | None:
    text = content(result)
    return None if text is None else text[:KEPT]


def _effort(result: Result) -> str | None:
    tokens = reasoning(result)
    return None if tokens is None else str(tokens)


ASPECTS = {
    "openings": Aspect("choices", "answers", _opening, lambda past: past.sampled),
    # A new cap on reasoning piles the counts up on one value, and may barely move their mean.
    "efforts": Aspect(
        "reasoning",
        "reasoning-token counts",
        _effort,
        lambda past: disagreement([result.reasoning_tokens for result in past.results]) > 0.7,
    ),
}


class Drawn(NamedTuple):
    time: float
    answers: dict[str, str]  # by probe key


class Alarm(msgspec.Struct, frozen=True):
    finding: Finding
    took: int  # rounds, to raise it
    away: int = 0  # rounds since any of its witnesses was asked


class Choices(msgspec.Struct, frozen=True, omit_defaults=True):
    recent: tuple[Drawn, ...] = ()  # newest first
    alarms: dict[str, Alarm] = {}  # by category
    progress: float = 0.0  # the evidence for the next level, as a share of its bar
    evidence: float = 0.0  # for a warning

    @property
    def shelved(self) -> bool:
        return any(alarm.away for alarm in self.alarms.values())


class Tested(NamedTuple):
    """One probe's recent answers. Each list has an entry for the latest round, the latest two, and so on."""

    result: Result
    wealth: list[list[float]]  # by hunch
    answers: list[int]
    tolerances: tuple[float, float]


@lru_cache(2 * MOST_ANSWERS)  # the kept answers are read again in every round
def _path(text: str) -> Path:
    return (*map(sys.intern, words(text)[:DEPTH]), None)


def _answers(key: str, rounds: Sequence[Drawn]) -> list[str]:
    return [each.answers[key] for each in rounds if key in each.answers]


def _evidence(tests: Collection[Tested]) -> list[Levels]:
    """Of the probes together. Each answer is charged for the tolerance, so that a wobble never adds up to an alarm."""
    found = []
    for back, won in enumerate(zip(*(test.wealth for test in tests), strict=True)):
        whole = log_mean([sum(each) for each in zip(*won, strict=True)])
        charges = (CHARGES[n] * sum(test.answers[back] * test.tolerances[n] ** 2 for test in tests) for n in (0, 1))
        found.append(Levels(*(whole - charge for charge in charges)))
    return found


def _shift(old: Sequence[str], new: Sequence[str]) -> tuple[float, float]:
    """The share of the new answers, and of the old, that open in a way that is commoner lately."""
    before, after = (Counter(_path(text)[:3] for text in texts) for texts in (old, new))
    rose = sum(n for way, n in after.items() if (n - 1) * len(old) >= before[way] * max(len(new) - 1, 0.5))
    usual = sum(n for way, n in before.items() if after[way] * (len(old) - 1) >= (n - 1) * len(new))
    return rose / len(new), usual / len(old)


class Urn:
    """An aspect, fitted to every probe whose answers vary in it."""

    def __init__(self, aspect: Aspect, pasts: Mapping[str, Past], thresholds: Thresholds) -> None:
        self._aspect, self._thresholds = aspect, thresholds
        self._texts = {
            key: [text for text in map(aspect.read, past.results) if text is not None]
            for key, past in pasts.items()
            if aspect.varies(past)
        }
        self._paths = {key: list(map(_path, texts)) for key, texts in self._texts.items()}

    def step(self, choices: Choices, round_: Asked, bars: Bars, now: float) -> Choices:
        asked = {result.key: result for result in round_.results if result.key in self._paths}
        if not (asked or choices.recent or choices.alarms):
            return choices
        texts = {result.key: self._aspect.read(result) for result in round_.answers if result.key in asked}
        drawn = Drawn(now, {key: text for key, text in texts.items() if text is not None})
        window = min(MOST_ROUNDS, max(LEAST_ROUNDS, MOST_ANSWERS // max(len(asked), 1)))
        recent = (drawn, *choices.recent)[:window] if asked or any(each.answers for each in choices.recent) else ()
        alarms = {}
        for scope, alarm in choices.alarms.items():
            witnesses = [asked[key] for key in alarm.finding.keys if key in asked]
            if not witnesses:
                if alarm.away < SHELF_LIFE:
                    alarms[scope] = replace(alarm, away=alarm.away + 1)
            elif span := self._recovered(witnesses, recent, min(max(2 * alarm.took, LEAST_ROUNDS), window), window):
                recent = recent[:span]  # or the change that has ended would raise the alarm again
            else:
                alarms[scope] = replace(alarm, away=0)
        progress = most = 0.0
        for scope, tests in by_scope(self._test(asked.values(), recent)):
            old = alarms[scope] if scope in alarms and not alarms[scope].away else None
            evidence = _evidence(tests)
            raised, share = self._judge(old, scope, tests, evidence, recent, bars.of(scope))
            progress, most = max(progress, share), max(most, *(each.warn for each in evidence))
            if raised:
                alarms[scope] = raised
        return Choices(recent, alarms, progress, most)

    def _test(self, results: Collection[Result], recent: Sequence[Drawn]) -> list[Tested]:
        references = {result.key: self._paths[result.key] for result in results}
        rounds = [{key: _path(text) for key, text in each.answers.items() if key in references} for each in recent]
        won = wealth(references, rounds)
        return [
            Tested(
                result,
                won[result.key],
                list(accumulate(int(result.key in each) for each in rounds)),
                self._thresholds.tolerances(result.category, USUAL),
            )
            for result in results
        ]

    def _against_baseline(self, results: Collection[Result], recent: Sequence[Drawn]) -> Levels:
        """The evidence that just these rounds differ from the baseline, with no older ones in the pool."""
        return _evidence(self._test(results, recent))[-1]

    def _recovered(self, witnesses: Sequence[Result], recent: Sequence[Drawn], rounds: int, window: int) -> int:
        """How many of the latest rounds look like the baseline, if they hold `rounds` answers from each witness."""
        answers = accumulate(sum(result.key in each.answers for result in witnesses) for each in recent)
        span = next((n for n, count in enumerate(answers, 1) if count >= rounds * len(witnesses)), window)
        return span if span <= len(recent) and self._against_baseline(witnesses, recent[:span]).warn < -1 else 0

    def _judge(
        self,
        old: Alarm | None,
        scope: str,
        tests: Sequence[Tested],
        evidence: Sequence[Levels],
        recent: Sequence[Drawn],
        bars: Levels,
    ) -> tuple[Alarm | None, float]:
        """The scope's alarm, and how near its next level is."""
        warn, page = (max(range(len(evidence)), key=lambda back: evidence[back][n]) for n in (0, 1))
        paging = evidence[page].page >= bars.page
        if old is None:
            if not paging and evidence[warn].warn < bars.warn:
                return None, evidence[warn].warn / bars.warn
            old = Alarm(self._finding(scope, tests, recent[: warn + 1]), warn + 1)
        elif paging:  # a rollback also differs from the rounds before it
            paging = self._against_baseline([test.result for test in tests], recent[: page + 1]).page > 0
        finding = self._sized(replace(old.finding, level="page") if paging else old.finding, tests, recent)
        return replace(old, finding=finding), 0.0 if finding.level == "page" else evidence[page].page / bars.page

    def _finding(self, scope: str, tests: Sequence[Tested], since: Sequence[Drawn]) -> Finding:
        gains = sorted(((max(test.wealth[len(since) - 1]), test.result) for test in tests), key=lambda each: -each[0])
        witnesses = [result for gain, result in gains if gain >= gains[0][0] / 4]
        categories = {result.category for result in witnesses}
        return Finding(
            channel=self._aspect.channel,
            category=categories.pop() if len(categories) == 1 else scope,
            level="warn",
            direction="changed",
            deviation=0,
            since=since[-1].time,
            summary="",
            examples=tuple(self._example(result, since) for result in witnesses[:EXAMPLES]),
            keys=tuple(result.key for result in witnesses[:MOST_WITNESSES]),
        )

    def _sized(self, finding: Finding, tests: Sequence[Tested], recent: Sequence[Drawn]) -> Finding:
        since = [each for each in recent if each.time >= finding.since]
        shifts = [
            _shift(self._texts[test.result.key], new)
            for test in tests
            if finding.category in (ALL, test.result.category) and (new := _answers(test.result.key, since))
        ]
        if not shifts:
            return finding
        rose, usual = (sum(shares) / len(shifts) for shares in zip(*shifts, strict=True))
        summary = (
            f"The {self._aspect.noun} are spread otherwise: {rose:.0%} are of a kind that has grown commoner, "
            f"against {usual:.0%} in the baseline."
        )
        return replace(finding, deviation=round(max(rose - usual, 0), 4), summary=summary)

    def _example(self, result: Result, since: Sequence[Drawn]) -> Example:
        old, new = self._texts[result.key], _answers(result.key, since)
        grown = max(new, key=lambda text: new.count(text) / len(new) - old.count(text) / len(old))
        return Example(result.probe, commonest(old), grown)
