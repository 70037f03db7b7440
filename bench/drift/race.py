"""Tokens to detect a change, beside peers, with every method held to one rate of false alarms."""

import math
import random
from collections import Counter, defaultdict
from functools import partial
from itertools import cycle, islice
from statistics import mean, median

import numpy as np

from bench.drift.looks import looks
from bench.drift.peers import PEERS, WINDOWS, billed
from bench.drift.sources import HARMLESS, UNCHANGED, engine_for
from probes.verdict.engine import State

OURS = "sidecanary"
FALSE_ALARMS = 1 / 500  # of harmless rounds
WARM_UP, STEADY = max(WINDOWS), 34  # rounds
STEADY_TRIALS = 60
MARGIN = 0.5  # nats over the noise, since we have many detectors and each may be unlucky


def trial(source, rng, condition, share, count):
    """A baseline's rounds, and a stream that changes after its warm-up."""
    size = source.baseline_rounds
    usual = source.draw(rng, UNCHANGED, size + WARM_UP + (count if condition == UNCHANGED or share < 1 else 0))
    baseline, stream = usual[:size], usual[size:]
    if condition == UNCHANGED:
        return baseline, stream
    changed = source.draw(rng, condition, count)
    if share < 1:
        pairs = zip(changed, stream[WARM_UP:], strict=True)
        changed = [[new if rng.random() < share else old for new, old in zip(*pair, strict=True)] for pair in pairs]
    return baseline, stream[:WARM_UP] + changed


def _evidence(state):
    found = {(name, "warn"): evidence for name, evidence in state.evidence.items()}
    for name, tracks in state.tracks.items():
        found[name, "page"] = max((track.watch.page.evidence for track in tracks.live.values()), default=0)
    return found


class Ours:
    """The engine, with each detector's bar set to the most evidence that harmless noise gave it."""

    def __init__(self, source, logprobs, harmless):
        self._results, self._rng, self._bars = partial(source.results, logprobs=logprobs), random.Random(0), {}
        for rounds in harmless:
            for _, _, evidence in self._watch(*rounds):
                self._bars |= {name: value for name, value in evidence.items() if value > self._bars.get(name, 0)}

    def _watch(self, baseline, stream):
        """After each call: its round, the tokens billed since the warm-up, and each detector's evidence."""
        engine = engine_for(map(self._results, baseline), days_between_false_warnings=1e6, days_between_false_pages=1e6)
        state, spent = State(), 0
        for now, results in enumerate(map(self._results, stream), 1):
            if now <= WARM_UP:
                state = engine.judge(state, results, now)
                continue
            for asked, after in looks(engine, state, results, now, self._rng):
                yield now, spent + sum(each.tokens for each in asked), _evidence(after)
            state, spent = after, spent + sum(each.tokens for each in asked)

    def alarms(self, baseline, stream):
        for now, tokens, evidence in self._watch(baseline, stream):
            if any(value > self._bars.get(name, 0) + MARGIN for name, value in evidence.items()):
                yield now, tokens


class Peer:
    """A published method, with a limit for each of its settings that it passes on just the allowed share of rounds."""

    def __init__(self, method, harmless):
        self._method, seen = method, defaultdict(list)
        for rounds in harmless:
            for setting, values in method(*rounds)[0].items():
                seen[setting].extend(values[WARM_UP:])
        self.limits = {setting: np.quantile(own, 1 - FALSE_ALARMS, method="higher") for setting, own in seen.items()}

    def alarms(self, baseline, stream):
        """For each setting, the tokens billed by the end of each round that alarms."""
        statistics, tokens = self._method(baseline, stream)
        spent = np.cumsum(tokens[WARM_UP:])
        return {name: spent[values[WARM_UP:] > self.limits[name] + 1e-9] for name, values in statistics.items()}


class Race:
    def __init__(self, source, logprobs):
        self._source, self._rng = source, random.Random(0)
        harmless = self._harmless()
        self._ours = Ours(source, logprobs, harmless)
        self._peers = {
            name: Peer(method, harmless) for name, method in PEERS.items() if logprobs or name != "Logprob tracking"
        }

    def _harmless(self):
        kinds = cycle(HARMLESS if self._source.greedy else [UNCHANGED])
        return [trial(self._source, self._rng, kind, 1, STEADY) for kind in islice(kinds, STEADY_TRIALS)]

    def false_alarms(self):
        """In 1,000 harmless rounds that no limit was fitted to. A peer's figure is the mean over its settings."""
        trials, counts = self._harmless(), Counter()
        for rounds in trials:
            counts[OURS] += len({now for now, _ in self._ours.alarms(*rounds)})
            for name, peer in self._peers.items():
                counts[name] += mean(map(len, peer.alarms(*rounds).values()))
        return {name: 1000 * count / (STEADY * len(trials)) for name, count in counts.items()}

    def tokens(self, condition, share, trials):
        """Each method's median tokens to its first alarm. A peer gets whichever setting suits this change best."""
        ours, theirs = [], defaultdict(partial(defaultdict, list))
        for _ in range(trials):
            rounds = trial(self._source, self._rng, condition, share, self._source.longest)
            ours.append(next((tokens for _, tokens in self._ours.alarms(*rounds)), math.inf))
            for name, peer in self._peers.items():
                for setting, spent in peer.alarms(*rounds).items():
                    theirs[name][setting].append(spent[0] if spent.size else math.inf)
        return {OURS: median(ours)} | {name: min(map(median, own.values())) for name, own in theirs.items()}

    def horizon(self):
        """The tokens that a whole trial costs, which is the least that a miss can have cost."""
        return billed(self._source.draw(self._rng, UNCHANGED, self._source.longest)).sum()
