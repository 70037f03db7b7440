"""What can be read from one result."""

import json
import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from hashlib import blake2b
from typing import TypeVar

from probes.results import Grade, Result
from shadow.outcomes import ANSWERED, Outcome

T = TypeVar("T", bound=Hashable)
# Scripts written without spaces go by the character.
WORD = re.compile(r"[^\W\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]+|\S")
SHOWN = 300  # characters of an answer in an example


def answered(result: Result) -> bool:
    return result.outcome in ANSWERED and not result.replayed


class Asked:
    """The results of one round that have baselines."""

    def __init__(self, results: Sequence[Result]) -> None:
        self.results = results
        self.answers = list(filter(answered, results))
        self.attempts = self.answers + [result for result in results if result.outcome is Outcome.TIMEOUT]


def content(result: Result) -> str | None:
    """All that the model said, or None if we could not read it."""
    if result.outcome is Outcome.SCHEMA_CHANGED:
        return None
    if not result.tool_calls:
        return result.text.strip()
    return " ".join([result.text, *(f"{call.name}({_tidy(call.arguments)})" for call in result.tool_calls)]).strip()


def _tidy(arguments: str) -> str:
    """Servers write the same arguments with their keys in any order."""
    try:
        return json.dumps(json.loads(arguments), sort_keys=True)
    except (ValueError, RecursionError):
        return arguments


def words(text: str) -> list[str]:
    return WORD.findall(text)


def choices(result: Result) -> frozenset[str]:
    """What a sampled answer chose: its first word or, if packed, all of them, in whatever order and layout."""
    found = words((content(result) or "")[:SHOWN])
    return frozenset([word.casefold() for word in found if word.isalnum()] if result.packed else found[:1])


def right(result: Result) -> bool | None:
    """Whether the substance was right, in whatever wrapping. None without a grade."""
    return None if result.grade in (None, Grade.GRADER_ERROR) else result.grade is not Grade.WRONG


def shown(result: Result) -> str:
    text = content(result) or f"({result.outcome})"
    return text if len(text) <= SHOWN else text[: SHOWN - 1] + "…"


def commonest(values: Iterable[T]) -> T:
    return Counter(values).most_common(1)[0][0]


def digest(value: object, size: int = 6) -> str:
    return blake2b(ascii(value).encode(), digest_size=size).hexdigest()
