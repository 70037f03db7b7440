"""The channels that score one answer at a time, as a table of gauges."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import NamedTuple

from probes.results import Grade, Result
from probes.verdict import norms
from probes.verdict.answers import commonest, content, right
from probes.verdict.norms import Norm
from probes.verdict.past import Past
from probes.verdict.verdict import Direction
from shadow.outcomes import Outcome

USUAL = (0.05, 0.15)
# For accuracy, and doubled within a category. Probes that nearly always pass have little wobble to tolerate.
STRICT, RELIABLE = (0.02, 0.10), (0.02, 0.07)
# Noise tends to strike late in an answer and another model early, so text is compared up to several lengths.
HORIZONS = (sys.maxsize, 64, 24, 8)
CUT_SHORT = (Outcome.TRUNCATED, Outcome.REASONING_EXHAUSTED)
DECLINED = (Outcome.REFUSED, Outcome.FILTERED)


class Fact(NamedTuple):
    """What to show of an answer, beside its text."""

    name: str
    read: Callable[[Result], object]


@dataclass(frozen=True, slots=True)
class Gauge:
    channel: str
    direction: Direction
    says: str  # what the calls that score did, to follow "30% of calls"; gauges that say the same share a finding
    fit: Callable[[Past], Norm | None]
    tolerances: tuple[float, float] = USUAL
    page_gap: float = 0.0  # a page needs this much more than harmless noise could bring; 1 never pages
    fact: Fact | None = None
    trips_at: int = 0  # this many calls in one round warn without statistics, unless the baseline itself wavered
    weight: float = 1.0  # its part of the false alarms that the target may raise, against other gauges'


def _text(horizon: int, graded: bool, past: Past) -> Norm | None:
    if past.graded != graded:
        return None
    usual = commonest(result.grade for result in past.results)

    def opening(result: Result) -> str | None:
        text = content(result)
        return None if text is None or result.grade != usual else text[:horizon]  # a new grade has its own channel

    if len(set(map(opening, past.results))) > len(past.results) * (0.2 if past.sampled else 0.6):
        return None  # a new answer would be no news
    return norms.novelty(past, opening, past.flip_chance(horizon))


def _wrong(result: Result) -> bool | None:
    """A refused, cut or garbled answer has its own channel, and does not pass for lost accuracy."""
    was_right = right(result)
    return None if was_right is None or not (was_right or result.outcome is Outcome.OK) else not was_right


def _solved(result: Result) -> bool | None:
    """Only a plainly correct answer is a gain. Leave out the rest, and losing the hard cases would look like one."""
    return result.grade is Grade.CORRECT if result.graded and result.grade is not Grade.GRADER_ERROR else None


def _gain(fit: Callable[[Past, Callable[[Result], bool | None]], Norm | None], past: Past) -> Norm | None:
    """A probe that comes right by losing its wrapping has changed its format, not its accuracy."""
    return None if commonest(each.grade for each in past.results) is Grade.FORMAT_CHANGED else fit(past, _solved)


def _unless_usual(norm: Norm | None) -> Norm | None:
    """What nearly always happens to a probe cannot happen more, and would only dilute the others."""
    return norm if norm and norm.mean < 0.9 else None


def _outcome(outcomes: tuple[Outcome, ...], happened: bool, share_of_flips: float, past: Past) -> Norm | None:
    unseen = 0.0 if past.graded else past.flip_chance() * share_of_flips
    norm = _unless_usual(norms.rate(past, lambda result: (result.outcome in outcomes) == happened, unseen))
    # The others still count, as calls with no news. Or one flipped token, in the one answer that ends just short of
    # its cap, would be a change in all the calls that are scored.
    return norm or (None if past.graded else norms.rate(past, lambda result: False, unseen))


def _misshapen(happened: bool, past: Past) -> Norm | None:
    def event(result: Result) -> bool | None:
        if result.outcome is Outcome.MALFORMED_OUTPUT:
            return happened
        if result.outcome is not Outcome.OK or (result.graded and not right(result)):
            return None  # only a right answer shows whether its wrapping would have passed
        return (result.grade is Grade.FORMAT_CHANGED) == happened

    return _unless_usual(norms.rate(past, event))


def _length(result: Result) -> int | None:
    text = content(result)
    return None if text is None or result.outcome in DECLINED else len(text)


def reasoning(result: Result) -> int | None:
    if result.reasoning_tokens is not None or result.output_tokens is None or result.calls > 1 or result.tool_calls:
        return result.reasoning_tokens
    # Some providers bill thinking as output without saying how much. No text takes more tokens than it has bytes.
    return max(0, result.output_tokens - len(result.text.encode(errors="replace")))


def _input_tokens(past: Past) -> Norm | None:
    counts = [result.input_tokens for result in past.results if result.input_tokens]
    if not counts:
        return None
    usual = commonest(counts)
    known = {count + step for count in counts for step in (-1, 0, 1)}  # a date in the template moves it by a token

    def score(result: Result) -> bool | None:
        return result.input_tokens not in known if result.input_tokens else None

    return norms.scored(score, [abs(count - usual) > 1 and counts.count(count) == 1 for count in counts])


def _schema(result: Result) -> str:
    return "unreadable" if result.outcome is Outcome.SCHEMA_CHANGED else " ".join(result.fields)


def _size(read: Callable[[Result], int | None], unit: str, rising: bool, slack: int) -> partial[Gauge]:
    fit = partial(norms.size, read=read, rising=rising, slack=slack)
    return partial(Gauge, fit=fit, fact=Fact(unit, read))


MODEL = Fact("model", attrgetter("served_model"))
BILLED = Fact("input tokens", attrgetter("input_tokens"))
SCHEMA = Fact("fields", _schema)
_surprisal = partial(Gauge, "surprisal", "changed")
_identity = partial(Gauge, "identity", "changed")
_worse = partial(Gauge, "accuracy", "worse", "were wrong", tolerances=STRICT)
_better = partial(Gauge, "accuracy", "better", "were right", tolerances=STRICT)
_new_text = partial(Gauge, "text", "changed", "gave an answer that the baseline never gave", page_gap=0.3)

GAUGES: dict[str, Gauge] = {
    "wrong": _worse(partial(norms.rate, event=_wrong)),
    "newly wrong": _worse(partial(norms.rare, event=_wrong), tolerances=RELIABLE, weight=8),
    "right": _better(partial(_gain, norms.rate)),
    "newly right": _better(partial(_gain, norms.rare)),
    "refused": Gauge("refusal", "worse", "were refused or filtered", partial(_outcome, DECLINED, True, 0.08)),
    "not refused": Gauge("refusal", "changed", "were not refused", partial(_outcome, DECLINED, False, 0.5)),
    "truncated": Gauge("truncation", "worse", "ran into their token cap", partial(_outcome, CUT_SHORT, True, 0.4)),
    "empty": Gauge("empty", "worse", "were empty", partial(_outcome, (Outcome.EMPTY,), True, 0)),
    "misshapen": Gauge("format", "changed", "came in a changed format", partial(_misshapen, True)),
    "well shaped": Gauge("format", "better", "came in the expected format", partial(_misshapen, False)),
    "less reasoning": _size(reasoning, "reasoning tokens", False, 8)("reasoning", "worse", "reasoned clearly less"),
    "more reasoning": _size(reasoning, "reasoning tokens", True, 16)("reasoning", "changed", "reasoned clearly more"),
    "shorter": _size(_length, "characters", False, 4)("length", "changed", "were clearly shorter"),
    "longer": _size(_length, "characters", True, 12)("length", "changed", "were clearly longer"),
    "served model": _identity(
        "named another served model", partial(norms.novelty, read=MODEL.read), fact=MODEL, trips_at=1
    ),
    "input tokens": _identity(
        "were billed other input tokens for the same prompt", _input_tokens, page_gap=1, fact=BILLED, trips_at=2
    ),
    "schema": _identity(
        "had another response schema", partial(norms.novelty, read=SCHEMA.read), page_gap=1, fact=SCHEMA, trips_at=2
    ),
    "logprobs": Gauge("logprobs", "changed", "had other first-token logprobs", norms.logprobs, page_gap=0.15, weight=4),
    **{
        f"text {n}{' graded' * graded}": _new_text(partial(_text, horizon, graded))
        for graded in (False, True)
        for n, horizon in enumerate(HORIZONS)
    },
    "rarer": _surprisal("made rare choices, weighed by their rarity", partial(norms.surprisal, rising=True)),
    "commoner": _surprisal("made common choices, weighed by how common", partial(norms.surprisal, rising=False)),
}
