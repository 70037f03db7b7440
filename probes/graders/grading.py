"""From a probe's graders and its result to one grade."""

import hashlib
import json
from collections.abc import Iterator, Sequence

from probes.graders.base import Grader, GraderError
from probes.graders.command import Command
from probes.graders.outcome import EndsAs
from probes.graders.registry import Not, passes_unwrapped
from probes.results import Grade, Result
from probes.words import one_line
from shadow.outcomes import ANSWERED, Outcome

REVISION = 1  # raise it when a change to this package may change a grade, so that stored answers are graded again
MAX_NOTE = 160


def grade(expect: Sequence[Grader], result: Result) -> tuple[Grade | None, str | None]:
    """The grade, and why it is not `correct`. Blocks for a bounded time, is thread-safe and never raises."""
    if not expect or result.outcome not in ANSWERED:
        return None, None
    try:
        graded, note = _grade(expect, result)
    except GraderError as error:
        graded, note = Grade.GRADER_ERROR, str(error)
    except Exception as error:  # one probe's grader must not cost the round
        graded, note = Grade.GRADER_ERROR, f"the grader failed with {type(error).__name__}"
    return graded, note and one_line(note[:MAX_NOTE])[:MAX_NOTE]


def needs_body(expect: Sequence[Grader]) -> bool:
    return any(isinstance(grader, Command) for grader in _leaves(expect))


def digest(expect: Sequence[Grader]) -> str:
    """Changes when grading may change, and not with the folder that the suite is in."""
    rules = json.dumps([REVISION, [grader.rules() for grader in expect]], sort_keys=True)
    return hashlib.sha256(rules.encode()).hexdigest()[:16]


def _grade(expect: Sequence[Grader], result: Result) -> tuple[Grade | None, str | None]:
    content = []
    for grader in _one_by_one(expect):
        if not all(isinstance(leaf, EndsAs) for leaf in _leaves([grader])):
            content.append(grader)
        elif fault := grader.fault(result):
            return Grade.WRONG, fault
    if not content:
        return Grade.CORRECT, None
    if result.body is None and needs_body(content):
        return None, "the raw response was not kept"
    if result.outcome is not Outcome.OK and not any(isinstance(grader, EndsAs) for grader in expect):
        return Grade.CORRECT if _settled(content, result) else None, None

    for grader in content:
        if fault := grader.fault(result):
            # What must not be said is looked for in the whole answer, wrapping and all.
            allowed = all(other.fault(result) is None for other in content if isinstance(other, Not))
            if allowed and passes_unwrapped(content, grader, result):
                return Grade.FORMAT_CHANGED, f"right once unwrapped; as it stands: {fault}"
            return Grade.WRONG, fault
    return Grade.CORRECT, None


def _settled(content: Sequence[Grader], result: Result) -> bool:
    # A refusal arrives whole, and may be a right answer that only sounds like one.
    whole = result.outcome is Outcome.REFUSED
    enough = any if whole else all
    return enough(grader.settles(result, whole) for grader in content) and not any(
        grader.fault(result) for grader in content
    )


def _one_by_one(expect: Sequence[Grader]) -> Iterator[Grader]:
    """One `not` may hold both an outcome and content, which are judged apart."""
    for grader in expect:
        if isinstance(grader, Not):
            yield from (grader.model_copy(update={"value": [negated]}) for negated in grader.value)
        else:
            yield grader


def _leaves(expect: Sequence[Grader]) -> Iterator[Grader]:
    for grader in expect:
        yield from _leaves(grader.value) if isinstance(grader, Not) else [grader]
