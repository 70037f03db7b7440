"""Recorded answers, resampled into rounds."""

import json
import math
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path

import msgspec

from probes.results import Result
from probes.verdict.baseline import Baseline
from probes.verdict.engine import Engine
from probes.verdict.thresholds import Thresholds
from shadow.outcomes import Outcome

UNCHANGED, NOISY = "unchanged", "doubly noisy"
HARMLESS = (UNCHANGED, NOISY, "other-kernel-flags")
ROUNDS_PER_DAY = 24


class Answer(msgspec.Struct, frozen=True):
    prompt: str
    text: str
    tokens: tuple[str, ...]
    top_logprobs: dict[str, float]
    input_tokens: int
    truncated: bool = False
    packed: bool = False


class Source:
    """A set of prompts, with a pool of answers for each under each condition."""

    greedy = True
    baseline_rounds = 20
    longest = 40  # rounds for which a change is watched

    def __init__(self, name, rows):
        self.name = name
        self.pools = defaultdict(partial(defaultdict, list))
        for row in rows:
            fields = {**row, "top_logprobs": dict(row["top_logprobs"])}
            self.pools[row["condition"]][row["prompt"]].append(msgspec.convert(fields, Answer))
        self.prompts = sorted(self.pools[UNCHANGED])

    def draw(self, rng, condition, count):
        return [list(each) for each in zip(*(self.column(rng, condition, p, count) for p in self.prompts), strict=True)]

    def column(self, rng, condition, prompt, count):
        if condition != NOISY:
            return rng.choices(self.pools[condition][prompt], k=count)
        # Every answer but the usual one is twice as likely, as far as that can be.
        pool = self.pools[UNCHANGED][prompt]
        usual, times = Counter(answer.text for answer in pool).most_common(1)[0]
        weight = max(2 * times - len(pool), 0) / times
        return rng.choices(pool, [weight if each.text == usual else 2 for each in pool], k=count)

    def results(self, answers, logprobs=False, usage=True):
        return [
            Result(
                probe=answer.prompt,
                key=answer.prompt,
                category="fingerprint",
                outcome=Outcome.TRUNCATED if answer.truncated else Outcome.OK,
                greedy=self.greedy,
                packed=answer.packed,
                text=answer.text,
                top_logprobs=answer.top_logprobs if logprobs else None,
                input_tokens=answer.input_tokens if usage else None,
                tokens=answer.input_tokens + len(answer.tokens),
            )
            for answer in answers
        ]


class Samples(Source):
    """Real sampled answers. None is used twice in a trial, since repeats would pass for evidence."""

    greedy, baseline_rounds, longest = False, 100, 32

    def column(self, rng, condition, prompt, count):
        return rng.sample(self.pools[condition][prompt], count)


class Distributions(Source):
    """One-token answers, drawn at temperature 1 from the recorded top 200."""

    greedy, baseline_rounds, longest = False, 100, 80

    def column(self, rng, condition, prompt, count):
        answer = rng.choice(self.pools[condition][prompt])
        tokens = rng.choices(list(answer.top_logprobs), list(map(math.exp, answer.top_logprobs.values())), k=count)
        return [msgspec.structs.replace(answer, text=token, tokens=(token,), top_logprobs={}) for token in tokens]


def engine_for(rounds, **thresholds):
    columns = zip(*rounds, strict=True)
    baselines = {own[0].key: Baseline(key=own[0].key, probe=own[0].probe, results=own, frozen=True) for own in columns}
    return Engine(baselines, Thresholds(**thresholds), ROUNDS_PER_DAY)


def load(data: Path, recordings: Path | None) -> list[Source]:
    def read(paths, kind):
        rows = (json.loads(line) for path in paths for line in path.read_text().splitlines())
        return [row for row in rows if row["kind"] == kind]

    shared, live = [data / "smollm/answers.jsonl"], sorted(recordings.glob("*.jsonl")) if recordings else []
    sources = [
        Source("open, temperature 0", read(shared, "open")),
        Source("fingerprint, temperature 0", read(live, "greedy")),
        Distributions("one-word, sampled", read(shared, "word")),
        Samples("fingerprint, sampled", read(live, "sampled")),
    ]
    return [source for source in sources if source.prompts]
