"""Following one gauge from round to round, over one category or over all."""

import heapq
import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from probes.results import Result
from probes.verdict.answers import Asked, content, shown
from probes.verdict.gauges import Gauge
from probes.verdict.norms import Norm
from probes.verdict.past import Past
from probes.verdict.scopes import EXAMPLES, MOST_WITNESSES, SHELF_LIFE, Bars, by_scope
from probes.verdict.thresholds import Thresholds
from probes.verdict.verdict import ALL, Example, Finding
from shadow.change.detector import upper_mean
from shadow.change.watch import PAGE, Batch, Levels, Watch

CONFINED = 0.8
FADE = 0.05  # taken from a witness's tally each round, so that a probe which moved by chance drops out
LEAST_FLIPS = 0.05


class Track(msgspec.Struct, frozen=True, omit_defaults=True):
    watch: Watch = Watch()
    tally: dict[str, float] = {}  # by probe key: its scores since the onset, less its usual ones
    examples: tuple[Example, ...] = ()
    detail: str = ""

    @property
    def level(self) -> int:
        return self.watch.level

    @property
    def witnesses(self) -> list[str]:
        """Those that moved most come first."""
        least = max(self.tally.values(), default=0) / 4
        return sorted((key for key, moved in self.tally.items() if moved >= least), key=lambda key: -self.tally[key])

    def heard_among(self, scored: Sequence["Scored"]) -> bool:
        witnesses = set(self.witnesses)
        return any(each.result.key in witnesses for each in scored) if witnesses else bool(scored)


class Tracks(msgspec.Struct, frozen=True, omit_defaults=True):
    """Of one gauge, by category."""

    live: dict[str, Track] = {}
    shelved: dict[str, tuple[Track, int]] = {}  # alarms whose witnesses are gone, and for how many rounds

    @property
    def evidence(self) -> float:
        return max((track.watch.warn.evidence for track in self.live.values()), default=0)

    def rising(self, before: "Tracks", bars: Bars) -> bool:
        return any(
            track.watch.rising(before.live.get(scope, Track()).watch, bars.of(scope))
            for scope, track in self.live.items()
        )


class Scored(NamedTuple):
    result: Result
    norm: Norm
    score: float | None


def _tallied(before: Mapping[str, float], scored: Sequence[Scored]) -> dict[str, float]:
    tally = dict(before)
    for result, norm, score in scored:
        if score is not None:
            tally[result.key] = round(tally.get(result.key, 0) + score - norm.mean - FADE, 3)
    return {key: tally[key] for key in heapq.nlargest(MOST_WITNESSES, tally, key=tally.__getitem__) if tally[key] > 0}


class Panel:
    """A gauge, fitted to every probe that it applies to."""

    def __init__(self, gauge: Gauge, pasts: Mapping[str, Past], thresholds: Thresholds) -> None:
        self.gauge, self._pasts, self._thresholds = gauge, pasts, thresholds
        self.norms = {key: norm for key, past in pasts.items() if (norm := gauge.fit(past))}
        self._trips = bool(gauge.trips_at) and not any(self._wavers(pasts[key]) for key in self.norms)

    def _wavers(self, past: Past) -> bool:
        """A fact that came and went, as behind a gateway with several providers, needs statistics after all."""
        assert self.gauge.fact
        return sum(one != other for one, other in pairwise(map(self.gauge.fact.read, past.results))) > 1

    def follow(self, before: Tracks, asked: Asked, bars: Bars, now: float) -> tuple[Tracks, list[Finding]]:
        # A timeout is no answer. But it is no gain either, and leaving it out would flatter the rest.
        counted = asked.attempts if self.gauge.direction == "better" else asked.answers
        scores = {result.key: norm.score(result) for result in counted if (norm := self.norms.get(result.key))}
        if not (before.live or before.shelved or any(scores.values())):
            return before, []
        scored = [
            Scored(each, norm, scores.get(each.key)) for each in asked.results if (norm := self.norms.get(each.key))
        ]
        scopes = dict(by_scope(scored))
        live, shelved = {}, {}
        for scope in dict.fromkeys([*scopes, *before.live, *before.shelved]):
            own = scopes.get(scope) or [each for each in scored if each.result.category == scope]
            track = before.live.get(scope)
            if scope in before.shelved:
                old, away = before.shelved[scope]
                if old.heard_among(own):
                    track = track if track and track.level > old.level else old
                elif away < SHELF_LIFE:
                    shelved[scope] = old, away + 1
            if track and track.level and not track.heard_among(own):
                shelved[scope], track = (track, 1), None
            if own and (track := self._step(track, scope, own, bars.of(scope), now)):
                live[scope] = track
        return Tracks(live, shelved), self._findings(live, scored)

    def _findings(self, tracks: Mapping[str, Track], scored: Sequence[Scored]) -> list[Finding]:
        """An alarm on the whole target is put down to one category, if that is where nearly all of its excess lies."""
        found = {scope: self._finding(scope, track) for scope, track in tracks.items() if track.level}
        if whole := found.get(ALL):
            categories = {each.result.category for each in scored}
            excess = {scope: track.watch.run.total - track.watch.run.usual for scope, track in tracks.items()}
            total = excess.pop(ALL)
            most = max(excess, key=excess.__getitem__, default=None)
            if len(categories) == 1:
                found[ALL] = replace(whole, category=categories.pop())
            elif most and excess[most] >= CONFINED * max(total, sum(excess.values())):
                part = self._finding(most, tracks[most])
                found[ALL] = replace(part, level=whole.level, examples=part.examples or whole.examples)
        return list(found.values())

    def _step(
        self, track: Track | None, scope: str, scored: Sequence[Scored], bars: Levels, now: float
    ) -> Track | None:
        """None while there is no evidence at all."""
        if track is None and sum(each.score - each.norm.mean for each in scored if each.score is not None) <= 0:
            return None
        track, batch = track or Track(), self._batch(scope, scored)
        keys = set(track.witnesses) if track.level else None
        witnesses = self._batch(scope, [each for each in scored if each.result.key in keys]) if keys else None
        watch = track.watch.step(batch, bars, now, witnesses)
        if self._trips and scope == ALL and batch.scores and sum(batch.scores) >= min(self.gauge.trips_at, len(scored)):
            watch = watch.tripped(batch, now)
        if watch == Watch():
            return None
        tally = _tallied(track.tally, scored)
        moved = [each for each in scored if each.result.key in tally and (each.score or 0) > each.norm.mean]
        if not (watch.level and moved):
            return Track(watch, tally, track.examples, track.detail)
        most = heapq.nlargest(EXAMPLES, moved, key=lambda each: tally[each.result.key])
        pairs = [(self._before(each), each.result) for each in most]
        return Track(watch, tally, tuple(self._example(*pair) for pair in pairs), self._detail(*pairs[0]))

    def _batch(self, scope: str, scored: Sequence[Scored]) -> Batch:
        """Each answer is paired with its own probe's baseline, so it does not matter which probes went missing."""
        # A norm that weighs less than a whole probe scores nothing, but has a say in what is usual.
        present = [each for each in scored if each.score is not None or each.norm.weight < 1]
        scores = [float(each.score) for each in present if each.score is not None]
        if not scores:
            return Batch((), 0.0, Levels(1.0, 1.0))
        norms = [each.norm for each in present]
        weight = sum(norm.weight for norm in norms)
        usual = sum(norm.mean * norm.weight for norm in norms) / weight
        variance = sum(norm.variance * norm.weight for norm in norms) / weight
        upper = upper_mean(usual, variance, weight**2 / sum(norm.weight**2 / norm.count for norm in norms))
        warn, page = self._tolerances(scope, [each.result.category for each in present])
        unseen = sum(norm.unseen for norm in norms) / len(norms)
        floor = self._floor(scope, unseen, len(scores))
        limit = max(upper + warn, floor)
        return Batch(scores, usual, Levels(limit, max(limit + page - warn, unseen + self.gauge.page_gap)))

    def _tolerances(self, scope: str, categories: Sequence[str]) -> tuple[float, float]:
        warn, page = self.gauge.tolerances
        default = (2 * warn, 2 * page) if scope != ALL and self.gauge.channel == "accuracy" else (warn, page)
        known = {name: self._thresholds.tolerances(name, default) for name in set(categories)}
        warn, page = (sum(known[name][level] for name in categories) / len(categories) for level in (0, 1))
        return warn, page

    def _floor(self, scope: str, unseen: float, probes: int) -> float:
        """Noise picks on some probes and spares others, so a few probes can be much noisier than the average."""
        if scope == ALL:
            return unseen + min(1.6 * math.sqrt(unseen * (1 - unseen) / probes), 0.22)
        unseen = max(unseen, LEAST_FLIPS) if self.gauge.channel == "text" else unseen
        return unseen + min(2.5 * math.sqrt(unseen * (1 - unseen) / probes), 0.4 if probes > 2 else 1)

    def _before(self, moved: Scored) -> Result:
        past = self._pasts[moved.result.key]
        return min(past.results, key=lambda old: (moved.norm.score(old) or 0, content(old) != past.usual_text))

    def _example(self, before: Result, after: Result) -> Example:
        fact = self.gauge.fact
        labels = [f"[{fact.name}: {fact.read(one)}] " if fact else "" for one in (before, after)]
        return Example(after.probe, labels[0] + shown(before), labels[1] + shown(after))

    def _detail(self, before: Result, after: Result) -> str:
        if not (fact := self.gauge.fact):
            return ""
        old, new = (set(str(fact.read(one)).split()) for one in (before, after))
        was, now = (" ".join(sorted(only))[:100] or "none" for only in (old - new, new - old))
        return f" ({fact.name} of {after.probe}: {was} before, {now} now)"

    def _finding(self, scope: str, track: Track) -> Finding:
        run = track.watch.run
        return Finding(
            channel=self.gauge.channel,
            category=scope,
            level="page" if track.level == PAGE else "warn",
            direction=self.gauge.direction,
            deviation=round(run.mean - run.usual_mean, 4),
            since=run.since,
            summary=f"{run.mean:.0%} of calls {self.gauge.says}, "
            f"against {run.usual_mean:.0%} in the baseline{track.detail}.",
            examples=track.examples,
            keys=tuple(track.witnesses),
        )
