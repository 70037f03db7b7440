"""Ollama's own API."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import msgspec

from shadow.dialects.dialect import ABSENT, Ask, Event, Finishes, Form, Layout, Part, Reply, Tokens, count
from shadow.dialects.openai_chat import CALL_LAYOUT, declared_functions
from shadow.dialects.probe_api import Body, ProbeApi, by_token
from shadow.outcomes import Outcome
from shadow.wire.payload import Decoder, as_text, dig, listed


class _Ask(Ask):
    demanded: msgspec.Raw = msgspec.field(default=ABSENT, name="format")

    def format(self) -> msgspec.Raw:
        return self.demanded


class _Message(Part):
    content: Any = None
    thinking: Any = None
    tool_calls: Any = None


class _Event(Event):
    model: Any = None
    message: _Message | None = None
    response: Any = None
    thinking: Any = None
    image: msgspec.Raw = ABSENT
    done: Any = None
    done_reason: Any = None
    prompt_eval_count: Any = None
    eval_count: Any = None


class Ollama(ProbeApi):
    api = "ollama"
    path = r"/api/(?:chat|generate)"
    ask = Decoder(_Ask)
    event = Decoder(_Event)
    finishes: ClassVar[Finishes] = {
        "stop": None,
        "length": Outcome.TRUNCATED,
        "load": Outcome.UNOBSERVED,  # housekeeping, with nothing asked of the model
        "unload": Outcome.UNOBSERVED,
    }
    layout: ClassVar[Layout] = {"": ("message response",), "message": ("content tool_calls",), **CALL_LAYOUT}
    asides = frozenset({"thinking", "done_reason"})

    probe_path = "/api/chat"
    settings = ("options",)
    cap_names = ("num_predict",)
    offers_logprobs = True
    incidental = frozenset(  # whatever is zero is left out
        {"load_duration", "prompt_eval_count", "prompt_eval_duration", "eval_count", "eval_duration", "logprobs"}
    )

    def read(self, events: Sequence[_Event], reply: Reply) -> None:
        for event in events:
            if message := event.message:
                reply.known = True
                reply.say(message.content)
                if message.thinking:
                    reply.reasoned = True
                if message.tool_calls:
                    for call in listed(message.tool_calls):
                        reply.call(dig(call, "function", "name"), as_text(dig(call, "function", "arguments")))
            elif event.response is not None:
                reply.known = True
                reply.say(event.response)
                reply.reasoned |= bool(event.thinking)
                reply.other_output |= event.image is not ABSENT
            if event.done:
                reply.finished = reply.closed = True
                reply.stop(event.done_reason)
                reply.count({"input": event.prompt_eval_count, "output": event.eval_count})
            elif event.done is False and not reply.finished:  # even a whole response can say so
                reply.closed = False
            if event.model:
                reply.model = event.model

    def tokens(self, usage: dict[str, Any]) -> Tokens:
        return Tokens(count(usage.get("input")), count(usage.get("output")))

    def declared(self, tools: Any) -> Sequence[tuple[Any, Any]]:
        return declared_functions(tools)

    def form(self, format: Any) -> Form | None:
        return Form(format) if format == "json" or isinstance(format, dict) else None

    def conversation(self, messages: Sequence[Mapping[str, Any]]) -> Body:
        return {"messages": list(messages), "stream": False}  # it streams unless told not to

    def demand(self, schema: Mapping[str, Any]) -> Body:
        return {"format": schema}

    def top_logprobs(self, event: Any) -> dict[str, float] | None:
        return by_token(dig(event, "logprobs", 0, "top_logprobs"))
