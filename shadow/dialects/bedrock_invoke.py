"""Bedrock InvokeModel, which carries each vendor's own JSON."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import msgspec
from msgspec.structs import astuple

from shadow.dialects.anthropic import Anthropic
from shadow.dialects.bedrock_converse import Converse
from shadow.dialects.dialect import Dialect, Finishes, Layout, Part, Reply, Tokens, count, total
from shadow.dialects.embeddings import Embeddings
from shadow.dialects.openai_chat import Completions
from shadow.outcomes import Outcome
from shadow.wire.payload import Decoder, as_text, dig, listed, parse

_INTERVENED = re.compile(rb'"amazon-bedrock-guardrailAction"\s*:\s*"INTERVENED"')
_METRICS = "amazon-bedrock-invocationMetrics"
_INPUT_HEADER = b"x-amzn-bedrock-input-token-count"
# Families that write text. InvokeModel also serves images, reranking and whatever a customer has deployed.
_TEXT_MODELS = re.compile(r"anthropic\.|meta\.|mistral\.|ai21\.|cohere\.command|titan-text|nova-(?:micro|lite|pro)")
_TEXTS = "text outputText generation completion data tool_calls"
_LISTS = ("results", "outputs", "generations", "completions")
_keys = Decoder(dict[str, msgspec.Raw])


class _Text(Part):
    """One completion, under any family's names."""

    text: Any = None  # Mistral, Cohere
    outputText: Any = None  # Titan
    generation: Any = None  # Llama
    completion: Any = None  # Claude before Messages
    data: Any = None  # AI21
    stop_reason: Any = None
    finish_reason: Any = None
    completionReason: Any = None
    finishReason: Any = None
    tool_calls: Any = None
    tokenCount: Any = None


class _Event(_Text):
    error: Any = None
    model: Any = None
    event_type: Any = None
    results: list[_Text] | None = None
    outputs: list[_Text] | None = None
    generations: list[_Text] | None = None
    completions: list[_Text] | None = None
    prompt_token_count: Any = None
    generation_token_count: Any = None
    inputTextTokenCount: Any = None
    totalOutputTextTokenCount: Any = None


class Invoke(Dialect):
    """Reads the plain completion families itself, and hands the others to their own dialects."""

    api = "bedrock-invoke"
    path = r"/model/(.+)/invoke(?:-with-response-stream)?"
    event = Decoder(_Event)
    needs_last_event = False
    finishes: ClassVar[Finishes] = {
        "stop": None,
        "stop_sequence": None,
        "endoftext": None,
        "FINISH": None,
        "STOP_CRITERIA_MET": None,
        "COMPLETE": None,
        "length": Outcome.TRUNCATED,
        "max_tokens": Outcome.TRUNCATED,
        "LENGTH": Outcome.TRUNCATED,
        "MAX_TOKENS": Outcome.TRUNCATED,
        "ERROR_LIMIT": Outcome.TRUNCATED,
        "CONTENT_FILTERED": Outcome.FILTERED,
        "ERROR_TOXIC": Outcome.FILTERED,
        "ERROR": Outcome.STREAM_ERROR,
    }
    layout: ClassVar[Layout] = {
        **dict.fromkeys(("", "completion", "text-generation"), (f"{_TEXTS} {' '.join(_LISTS)}",)),
        **dict.fromkeys((*_LISTS, "data"), (_TEXTS,)),
    }
    asides = frozenset(
        {"completionReason", "finishReason", "stop", "prompt", "generation_id", "response_id"}
        | {"chat_history", "documents", "search_queries", "search_results"}
    )

    def speaker(self, model: str, payloads: Sequence[bytes]) -> Dialect | None:
        keys = _keys(payloads[0]) if payloads else None
        if keys is None or keys.keys() == {"error"}:
            return self
        for marks, dialect in _SPEAKERS:
            if not marks.isdisjoint(keys):
                return dialect or self
        return self if _TEXT_MODELS.search(model) else None

    def read(self, events: Sequence[_Event], reply: Reply) -> None:
        for event in events:
            many = event.results or event.outputs or event.generations or event.completions
            one = many[0] if many else event
            text = (
                one.text or one.generation or one.outputText or one.completion or (one.data and dig(one.data, "text"))
            )
            finish = one.stop_reason or one.finish_reason or one.completionReason or one.finishReason
            if text and event.event_type != "tool-calls-generation":
                reply.say(text)
            if finish:
                reply.stop(dig(finish, "reason") or finish)
            if text or finish or event.event_type or "" in (one.text, one.generation, one.outputText, one.completion):
                reply.known = True
            if one.tool_calls:
                for call in listed(one.tool_calls):
                    reply.call(dig(call, "name"), as_text(dig(call, "parameters")))
            if event.model:
                reply.model = event.model
            if prompt := event.prompt_token_count or event.inputTextTokenCount:
                reply.usage["input"] = prompt
            if output := event.generation_token_count or event.totalOutputTextTokenCount or one.tokenCount:
                reply.usage["output"] = output

    def tokens(self, usage: dict[str, Any]) -> Tokens:
        return Tokens(count(usage.get("input")), count(usage.get("output")))

    def amend(self, payloads: Sequence[bytes], headers: Mapping[bytes, bytes], reply: Reply, tokens: Tokens) -> Tokens:
        whole = b"".join(payloads)
        if b'"INTERVENED"' in whole and _INTERVENED.search(whole):
            reply.blocked = reply.known = reply.finished = reply.closed = True
        # A whole response has its counts in headers, and a stream in its last event.
        metrics = dig(parse(payloads[-1]), _METRICS) if payloads and _INPUT_HEADER not in headers else None
        if metrics:
            reply.finished = reply.closed = True
        if tokens.input is not None and tokens.output is not None:
            return tokens

        def counted(header: bytes, metric: str) -> Any:
            value = headers.get(b"x-amzn-bedrock-%b-token-count" % header)
            return parse(value) if value else dig(metrics, metric)

        cached = counted(b"cache-read-input", "cacheReadInputTokenCount")
        written = counted(b"cache-write-input", "cacheWriteInputTokenCount")
        prompt, output = counted(b"input", "inputTokenCount"), counted(b"output", "outputTokenCount")
        bedrock = (total(prompt, cached, written), count(output), count(cached), None)
        return Tokens(*(theirs if own is None else own for own, theirs in zip(astuple(tokens), bedrock, strict=True)))


# Keys of the first event that tell whose JSON it is. None is this dialect's own reading.
_SPEAKERS: tuple[tuple[frozenset[str], Dialect | None], ...] = (
    (frozenset({"choices"}), Completions()),
    (frozenset({"embedding", "embeddings", "embeddingsByType"}), Embeddings()),
    (frozenset({"completion", "generation", "generations", "completions", "outputs", "outputText"}), None),
    (frozenset({"text", "event_type", "inputTextTokenCount"}), None),
    (frozenset({"output", "messageStart", "contentBlockDelta"}), Converse()),
    (frozenset({"type", "content"}), Anthropic()),
)
