"""What reading one call gives."""

from dataclasses import dataclass
from typing import Literal

import msgspec

from shadow.outcomes import Outcome


class Shape(msgspec.Struct, gc=False):
    """Counts and names, with no prompt or answer. What is unknown is None, never 0."""

    api: str | None = None
    model: str | None = None  # as requested, without any account number
    served_model: str | None = None
    streamed: bool = False
    finish_reason: str | None = None  # raw
    refusal_source: Literal["field", "text"] | None = None
    input_tokens: int | None = None  # cached included
    output_tokens: int | None = None  # reasoning included
    cached_tokens: int | None = None
    reasoning_tokens: int | None = None
    text_chars: int | None = None
    tool_calls: int | None = None
    first_token_seconds: float | None = None
    requests_headroom: float | None = None  # the share of the provider's rate limit that is left
    tokens_headroom: float | None = None


class ToolCall(msgspec.Struct, frozen=True):
    name: str
    arguments: str  # as the model wrote them, so perhaps not JSON


@dataclass(slots=True)
class Reading:
    outcome: Outcome
    shape: Shape


@dataclass(slots=True)
class Answer(Reading):
    """A probe's reading, with the content that is never kept of a production call."""

    text: str  # without reasoning; a refusal field's words count as text here
    tool_calls: tuple[ToolCall, ...]
    top_logprobs: dict[str, float] | None  # of the first token
    response_id: str | None
    fields: tuple[str, ...]  # the response's schema: sorted paths that do not depend on what was answered
    error: str | None  # the provider's own words, which may echo a key
    retry_after: float | None  # seconds
    replayed: bool  # a gateway says that it answered from its cache
    body: bytes  # the response, decompressed
