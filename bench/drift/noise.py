"""False alarms on harmless noise, with default settings. Each function runs one baseline."""

import random

from msgspec.structs import replace

from bench.drift.exam import exam
from bench.drift.looks import looks
from bench.drift.sources import HARMLESS, ROUNDS_PER_DAY, UNCHANGED, engine_for
from probes.verdict.engine import State
from shadow.outcomes import Outcome

MIXED = (*HARMLESS, "429")  # each day is steady, doubly noisy, on other kernel flags, or loses 30% of its calls to 429s
# With each, its share of the calls. A slot with glances costs a dozen times more to judge.
GREEDY = {
    "steady": (0.1, {}),
    "steady, with glances": (0.02, {"glancing": True}),
    "after quiet": (0.05, {"quiet": True}),
    "after quiet, with glances": (0.01, {"quiet": True, "glancing": True}),
    "mixed": (1, {"kinds": MIXED}),
    "mixed, with glances": (0.02, {"kinds": MIXED, "glancing": True}),
}


def _verdicts(baseline, stream, glancing=False):
    engine, state, met, rng = engine_for(baseline), State(), set(), random.Random(0)
    for now, results in enumerate(stream, 1):
        if glancing:
            *_, (_, state) = looks(engine, state, results, now, rng)
        else:
            state = engine.judge(state, results, now)
        met.add(state.verdict.verdict)
    return met


def days(source, calls, seed, kinds=(UNCHANGED,), quiet=False, glancing=False):
    """A quiet baseline is one round, repeated exactly. Then the load comes."""
    rng = random.Random(seed)
    baseline = source.draw(rng, UNCHANGED, source.baseline_rounds)

    def stream():
        for _ in range(-(-calls // (ROUNDS_PER_DAY * len(source.prompts)))):
            kind = rng.choice(kinds)
            for answers in source.draw(rng, UNCHANGED if kind == "429" else kind, ROUNDS_PER_DAY):
                yield [
                    replace(each, outcome=Outcome.RATE_LIMITED) if kind == "429" and rng.random() < 0.3 else each
                    for each in source.results(answers, logprobs=True)
                ]

    baseline = [baseline[0]] * len(baseline) if quiet else baseline
    return _verdicts([source.results(answers, logprobs=True) for answers in baseline], stream(), glancing)


def sampled(source, size, rounds, seed):
    results = [source.results(answers) for answers in source.draw(random.Random(seed), UNCHANGED, size + rounds)]
    return _verdicts(results[:size], results[size:])


def graded(categories, size, rounds, seed):
    ask = exam(random.Random(seed), categories)
    return _verdicts([ask() for _ in range(size)], (ask() for _ in range(rounds)))
