"""What one call adds to each signal. Nothing here can be turned back into a prompt or an answer."""

import math
import re
from collections.abc import Callable
from functools import lru_cache
from zlib import crc32

from shadow.outcomes import Outcome
from shadow.traffic.fields import fields_of
from shadow.traffic.glimpse import Glimpse
from shadow.traffic.signals import BANDS, FIELDS, OPENING, RATES, REASONING, TOOL_CALLS, Traits

PER = 1000  # billed tokens are counted for this many bytes
BANDS_AN_OCTAVE = 4
TINY = 32  # bytes; in a smaller answer, one more letter would swing the tokens for each
# An answer's first word, up to so many bytes, falls in one of a few bins. Each is shared by thousands of words.
OPENING_BYTES, OPENINGS = 8, 31

# Each pattern is tried on the text with a newline before it, if the text has the character, which is quicker to find.
FORMATS: dict[str, tuple[str, Callable[[str], object]]] = {
    "in a code fence": ("`", re.compile(r"\s*```").match),
    "in JSON": ("", re.compile(r'\s*(?:\{\s*"|\[\s*["{\d])').match),
    "with a code block": ("`", re.compile("```").search),
    "with bold text": ("*", re.compile(r"\*\*\w").search),
    "with headings": ("#", re.compile(r"\n#{2,4} ").search),
    "with a table": ("|", re.compile(r"\|[ :]*---").search),
    "with formulas": ("\\", re.compile(r"\\[(\[]").search),
    "with a long dash": ("—", bool),
    "with a list": ("\n", re.compile(r"\n(?:[-*•]|\d\d?\.) ").search),
    "in several lines": ("\n", bool),
    "in several paragraphs": ("\n", re.compile("\n\n").search),
}

_BY_OUTCOME: dict[Outcome, Traits] = {
    outcome: [(signal, (mark,) * (outcome in outcomes)) for signal, (mark, outcomes) in RATES.items()]
    for outcome in Outcome
}
_WRITTEN = frozenset({Outcome.OK, Outcome.TRUNCATED, Outcome.MALFORMED_OUTPUT})
_DIGITS = bytes.maketrans(b"123456789", b"0" * 9)  # or an answer that opens with the date would drift


def traits_of(glimpse: Glimpse) -> Traits:
    shape, outcome, text = glimpse.shape, glimpse.outcome, glimpse.text.strip()
    traits = _BY_OUTCOME[outcome].copy()
    if shape.tool_calls is not None:
        traits.append((TOOL_CALLS, ("with a tool call",) if shape.tool_calls else ()))
    if shape.reasoning_tokens is not None or shape.output_tokens is not None:  # some leave out a count of zero
        traits.append((REASONING, shape.reasoning_tokens or 0))
    if shape.input_tokens and glimpse.setup.prompt_size:
        traits.append(("billed_input", _bill(shape.input_tokens, glimpse.setup.prompt_size)))
    if outcome in _WRITTEN and shape.output_tokens and glimpse.answer_size >= TINY:
        visible = shape.output_tokens - (shape.reasoning_tokens or 0)
        traits.append(("billed_output", _bill(visible, glimpse.answer_size)))
    if text and shape.text_chars:
        traits.append((OPENING, _opening(text)))
        # Refusals are measured apart, or more of them would pass for a change of length as well.
        if outcome in _WRITTEN:
            traits += ("length", _rounded(shape.text_chars)), ("format", _formats(text))
        elif outcome is Outcome.REFUSED:
            traits.append(("refusal_length", _rounded(shape.text_chars)))
    if glimpse.events and outcome is not Outcome.FILTERED:  # a blocked prompt has a form of its own
        traits.append((FIELDS, fields_of(glimpse)))
    return traits


def _opening(text: str) -> tuple[str]:
    word = text[:OPENING_BYTES].split()[0].encode()[:OPENING_BYTES]
    return (str(crc32(word.translate(_DIGITS)) % OPENINGS),)


def _formats(text: str) -> tuple[str, ...]:
    lines = "\n" + text
    return tuple([name for name, (character, found) in FORMATS.items() if character in text and found(lines)])


def _bill(tokens: int, size: int) -> int:
    """The tokens for so much text and the band of its size, as one number that `divmod(it, BANDS)` takes apart."""
    return _rounded(PER * tokens // size) * BANDS + min(int(BANDS_AN_OCTAVE * math.log2(size)), BANDS - 1)


@lru_cache(maxsize=4096)
def _rounded(value: int) -> int:
    """To within 2%, so that a profile has few distinct values."""
    return round(2 ** (round(24 * math.log2(value)) / 24)) if value > 0 else 0
