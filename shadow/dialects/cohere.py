"""Cohere's Chat, versions 2 and 1, and its old Generate."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from shadow.dialects.dialect import Dialect, Event, Finishes, Form, Layout, Part, Reply, Tokens, count
from shadow.dialects.openai_chat import CALL_LAYOUT, ChatAsk, declared_functions, json_form
from shadow.dialects.probe_api import Body, ProbeApi
from shadow.outcomes import Outcome
from shadow.wire.payload import Decoder, as_text, dig, listed


class _V1Event(Event):
    text: Any = None
    event_type: Any = None
    is_finished: Any = None
    finish_reason: Any = None
    tool_calls: Any = None
    generations: Any = None
    meta: Any = None
    response: Any = None


class _Content(Part):
    text: Any = None
    thinking: Any = None


class _Message(Part):
    content: _Content | list[_Content] | None = None
    tool_plan: Any = None
    tool_calls: Any = None


class _Delta(Event):
    message: _Message | None = None
    finish_reason: Any = None
    usage: Any = None


class _Event(_Delta):
    type: Any = None
    index: int | None = None
    delta: _Delta | str | None = None


class CohereV1(Dialect):
    api = "cohere"
    path = r"/v1/(?:chat|generate)"
    ask = Decoder(ChatAsk)
    event: ClassVar[Decoder[Any]] = Decoder(_V1Event)
    finishes: ClassVar[Finishes] = {
        "COMPLETE": None,
        "STOP_SEQUENCE": None,
        "TOOL_CALL": None,
        "MAX_TOKENS": Outcome.TRUNCATED,
        "ERROR_LIMIT": Outcome.TRUNCATED,  # the context was full
        "ERROR_TOXIC": Outcome.FILTERED,
        "ERROR": Outcome.STREAM_ERROR,
        "TIMEOUT": Outcome.TIMEOUT,
        "USER_CANCEL": Outcome.CLIENT_CANCELLED,
    }
    layout: ClassVar[Layout] = {
        "": ("text generations response",),
        **dict.fromkeys(("text-generation", "generations"), ("text",)),
    }

    def read(self, events: Sequence[Any], reply: Reply) -> None:
        for event in events:
            if event.event_type == "text-generation":
                reply.say(event.text)
                continue
            if event.event_type is None:  # a whole response, or Generate's stream
                text = dig(event.generations, 0, "text") if event.generations else event.text
                reply.known |= text is not None
                reply.say(text)
            else:
                reply.known = True
                reply.foreign |= bool(event.text)
            for call in listed(event.tool_calls):
                reply.call(dig(call, "name"), as_text(dig(call, "parameters")))
            reply.stop(event.finish_reason or dig(event.generations, 0, "finish_reason"))
            reply.count(event.meta or dig(event.response, "meta"))
            reply.closed |= bool(event.is_finished) or event.event_type == "stream-end"

    def tokens(self, usage: dict[str, Any]) -> Tokens:
        # `billed_units` leaves out the prompt template, which other providers count.
        counts = usage.get("tokens") or usage.get("billed_units")
        return Tokens(
            count(dig(counts, "input_tokens")),
            count(dig(counts, "output_tokens")),
            count(usage.get("cached_tokens")),
            count(dig(counts, "reasoning_tokens")),
        )

    def declared(self, tools: Any) -> Sequence[tuple[Any, Any]]:
        return declared_functions(tools)

    def form(self, format: Any) -> Form | None:
        return json_form(format)


class Cohere(CohereV1, ProbeApi):
    path = r"/v2/chat"
    event = Decoder(_Event)
    layout: ClassVar[Layout] = {
        "": ("message delta",),
        **dict.fromkeys(("content-delta", "tool-call-start", "tool-call-delta"), ("delta",)),
        "delta": ("message",),
        "message": ("content tool_calls",),
        "content": ("text thinking",),
        **CALL_LAYOUT,
    }
    asides = frozenset({"tool_plan"})

    probe_path = "/v2/chat"
    envelopes = ("", "usage", "delta.usage")
    incidental = frozenset({"index", "logprobs", "cached_tokens"})

    def read(self, events: Sequence[_Event], reply: Reply) -> None:
        for event in events:
            delta = event.delta if type(event.delta) is _Delta else event
            if message := delta.message:
                reply.known = True
                content = message.content
                if delta is not event and type(content) is _Content and content.text:  # as nearly every event is
                    reply.say(content.text)
                    continue
                _read_message(message, event.index, reply)
            if delta.finish_reason or event.type == "message-end":
                reply.stop(delta.finish_reason)
                reply.count(delta.usage)
                reply.error = reply.error or delta.error
                reply.closed = True

    def demand(self, schema: Mapping[str, Any]) -> Body:
        return {"response_format": {"type": "json_object", "json_schema": schema}}


def _read_message(message: _Message, index: int | None, reply: Reply) -> None:
    for content in [message.content] if isinstance(message.content, _Content) else message.content or ():
        reply.say(content.text)
        reply.reasoned |= bool(content.thinking)
    reply.reasoned |= bool(message.tool_plan)
    calls = message.tool_calls
    for call in [calls] if type(calls) is dict else listed(calls):  # a stream sends one at a time
        name, arguments = dig(call, "function", "name"), as_text(dig(call, "function", "arguments"))
        if name:
            reply.call(name, arguments, index)
        elif arguments:
            reply.add_arguments(index, arguments)
