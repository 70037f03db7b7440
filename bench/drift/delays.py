"""How long the engine takes to warn and to page, with its default settings."""

import math
import random
from functools import partial
from statistics import median

from bench.drift.exam import exam
from bench.drift.looks import looks
from bench.drift.race import WARM_UP, trial
from bench.drift.sources import engine_for
from probes.verdict.baseline import GRADED
from probes.verdict.engine import State


def rounds_to_alarm(baseline, stream):
    engine, state, warned = engine_for(baseline), State(), math.inf
    for now, results in enumerate(stream, 1):
        state = engine.judge(state, results, now)
        if state.verdict.findings and now > WARM_UP:
            warned = min(warned, now - WARM_UP)
            if state.verdict.verdict == "page":
                return warned, now - WARM_UP
    return warned, math.inf


def _medians(pairs):
    return [median(each) for each in zip(*pairs, strict=True)]


def recorded(source, logprobs, condition, share, trials):
    """Median calls. Billed input tokens are withheld, so that a hidden prompt has to be found by its answers."""
    rng, results = random.Random(0), partial(source.results, logprobs=logprobs, usage=False)
    rounds = (trial(source, rng, condition, share, source.longest) for _ in range(trials))
    found = _medians(rounds_to_alarm(map(results, baseline), map(results, stream)) for baseline, stream in rounds)
    return [each * len(source.prompts) for each in found]


def glancing(source, logprobs, condition, trials):
    """Median calls to warn where the scheduler glances, with billed input tokens withheld."""
    rng, results, found = random.Random(0), partial(source.results, logprobs=logprobs, usage=False), []
    for _ in range(trials):
        baseline, stream = (list(map(results, each)) for each in trial(source, rng, condition, 1, source.longest))
        engine, state, calls = engine_for(baseline), State(), 0
        for now, answers in enumerate(stream, 1):
            if now <= WARM_UP:
                state = engine.judge(state, answers, now)
            elif not state.verdict.findings:
                *_, (asked, state) = looks(engine, state, answers, now, rng)
                calls += len(asked)
        found.append(calls if state.verdict.findings else math.inf)
    return median(found)


def by_input_tokens(source, trials):
    """Median calls to warn of a hidden prompt, where the provider bills for it."""
    rng = random.Random(0)
    rounds = (trial(source, rng, "system-prompt", 1, 2) for _ in range(trials))
    warned, _ = _medians(rounds_to_alarm(*(map(source.results, each) for each in pair)) for pair in rounds)
    return warned * len(source.prompts)


def simulated(categories, change, trials):
    """Median rounds."""
    rng, found = random.Random(0), []
    for _ in range(trials):
        ask = exam(rng, categories)
        usual = [ask() for _ in range(GRADED + WARM_UP)]
        found.append(rounds_to_alarm(usual[:GRADED], usual[GRADED:] + [ask(**change) for _ in range(30)]))
    return _medians(found)
