"""A second look at a response that seems empty or wrong, for an answer that has moved to where we do not read.

Dialects skip the fields that they do not know, so to them a renamed field is an absent one. The difference is that its
words are still there. Token counts cannot tell: real empty answers are billed too.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from shadow.dialects import Dialect
from shadow.wire.payload import as_text, parse

# Keys that hold no answer in any API.
_ASIDES = frozenset(
    {"id", "type", "event_type", "object", "model", "role", "name", "status", "created", "created_at", "usage"}
    | {"finish_reason", "stop_reason", "stop_sequence", "logprobs", "annotations", "citations", "obfuscation"}
    | {"p", "amazon-bedrock-guardrailAction", "amazon-bedrock-trace"}
)


def moved(dialect: Dialect, payloads: Sequence[bytes], streamed: bool) -> bool:
    for payload in payloads:
        event = parse(payload)
        if type(event) is not dict:
            continue
        if dialect.event(payload) is None:  # good JSON, of other types
            return True
        kind = event.get("type") or event.get("event_type")
        if streamed and type(kind) is str and kind not in dialect.layout:
            continue  # an event that holds no answer, or a new one
        if any(map(_worded, _strays(dialect, event))):
            return True
    return False


def _strays(dialect: Dialect, event: dict[str, Any]) -> Iterator[Any]:
    """Values under a key that belongs elsewhere, or under an unknown one in an object that lacks its own."""
    pending: list[tuple[str, Any]] = [("", event)]
    while pending:
        place, holder = pending.pop()
        if type(holder) is list:
            pending += [(place, each) for each in holder]
        if type(holder) is not dict:
            continue
        kind = holder.get("type") or holder.get("event_type")
        needs = [
            need.split() for need in dialect.layout[kind if type(kind) is str and kind in dialect.layout else place]
        ]
        own = {key for need in needs for key in need}
        lacking = any(all(holder.get(key) is None for key in need) for need in needs)
        for key, value in holder.items():
            if key in own:
                if key in dialect.layout:
                    pending.append((key, value))
            elif needs and key not in _ASIDES and key not in dialect.asides:
                calls = type(value) is list and "tool_calls" in own  # which may come beside blank text
                if lacking or calls or key in _answer_keys(dialect):
                    # A call's arguments may be all numbers.
                    yield as_text(value) if value and type(value) is dict and "name" in own else value


@cache
def _answer_keys(dialect: Dialect) -> frozenset[str]:
    return frozenset(key for needs in dialect.layout.values() for need in needs for key in need.split())


def _worded(value: Any) -> bool:
    pending = [value]
    while pending:
        value = pending.pop()
        if type(value) is dict:
            pending += [each for key, each in value.items() if key not in ("type", "role")]
        elif type(value) is list:
            pending += value
        elif type(value) is str and value.strip():
            return True
    return False
