"""The signals' names, and the form in which a call speaks of them."""

from shadow.outcomes import Outcome

SERVED_MODEL, FIELDS, OPENING = "served_model", "fields", "opening"
REASONING, TOOL_CALLS = "reasoning_tokens", "tool_calls"
BANDS = 128  # of the size of a text, in a bill

# By signal: what its one mark is called, and the outcomes that earn it.
RATES = {
    "refusal": ("refused", (Outcome.REFUSED, Outcome.FILTERED)),
    "truncation": ("cut short by their cap", (Outcome.TRUNCATED, Outcome.REASONING_EXHAUSTED)),
    "empty": ("empty", (Outcome.EMPTY,)),
    "malformed": ("malformed or unreadable", (Outcome.MALFORMED_OUTPUT, Outcome.SCHEMA_CHANGED)),
}

# A number or some marks, for each signal of which the call says something.
Traits = list[tuple[str, int | tuple[str, ...]]]
