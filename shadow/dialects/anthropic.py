"""Anthropic Messages, also on Vertex and inside Bedrock's InvokeModel."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import msgspec

from shadow.dialects.dialect import ABSENT, Ask, Event, Finishes, Form, Layout, Part, Reply, Tokens, count, total
from shadow.dialects.openai_chat import json_form
from shadow.dialects.probe_api import Body, ProbeApi, described, system_apart
from shadow.outcomes import Outcome
from shadow.question import Tool
from shadow.wire.payload import Decoder, as_text, dig, listed

_INPUTS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")
_DEFAULT_CAP = 1024  # the API demands one
_WORK = ("server_tool_use", "mcp_tool_use", "container_upload", "compaction")  # and each tool's "..._tool_result"
_NOTES = ("fallback", "mcp_tool_listing")


class _Ask(Ask):
    output_config: msgspec.Raw = ABSENT
    output_format: msgspec.Raw = ABSENT  # the beta's name

    def format(self) -> msgspec.Raw:
        return self.output_config if self.output_format == ABSENT else self.output_format


class _Block(Part):
    type: Any = None
    text: Any = None
    thinking: Any = None
    name: Any = None
    input: Any = None


class _Delta(Part):
    text: Any = None
    partial_json: Any = None
    thinking: Any = None
    signature: Any = None
    stop_reason: Any = None


class _Message(Event):
    model: Any = None
    content: list[_Block] | None = None
    stop_reason: Any = None
    usage: Any = None


class _Event(_Message):
    type: Any = None
    index: int | None = None
    delta: _Delta | str | None = None
    content_block: _Block | None = None
    message: _Message | str | None = None


class Anthropic(ProbeApi):
    api = "anthropic"
    path = r"/(?:v\d\w*|anthropic)/messages|/publishers/anthropic/models/(?!count-tokens)([^/]+):(?:r|streamR)awPredict"
    ask = Decoder(_Ask)
    event = Decoder(_Event)
    finishes: ClassVar[Finishes] = {
        "end_turn": None,
        "stop_sequence": None,
        "tool_use": None,
        "pause_turn": Outcome.OK,  # the caller is to continue
        "compaction": Outcome.OK,
        "max_tokens": Outcome.TRUNCATED,
        "model_context_window_exceeded": Outcome.TRUNCATED,
        "refusal": Outcome.REFUSED,
        "schema_enforcement_failed": Outcome.MALFORMED_OUTPUT,
        "server_timeout": Outcome.TIMEOUT,
    }
    layout: ClassVar[Layout] = {
        "": ("content delta content_block",),
        "content_block_start": ("content_block",),
        "content_block_delta": ("delta",),
        "message_delta": ("delta",),
        **dict.fromkeys(("content", "content_block"), ()),
        "delta": ("text partial_json thinking signature citation content stop_reason",),
        **dict.fromkeys(("text", "text_delta"), ("text",)),
        "input_json_delta": ("partial_json",),
        "tool_use": ("name", "input"),
    }
    asides = frozenset({"caller", "toolset_name", "stop_details", "container", "encrypted_content"})

    probe_path = "/v1/messages"
    probe_headers: ClassVar[Mapping[str, str]] = {"anthropic-version": "2023-06-01"}
    envelopes = ("", "usage", "message", "message.usage")
    incidental = frozenset(
        {"index", "content_block", "stop_details", "container", "server_tool_use", "iterations"}
        | {"output_tokens_details"}
    )

    def read(self, events: Sequence[_Event], reply: Reply) -> None:
        for event in events:
            delta = event.delta
            if type(delta) is _Delta:
                if delta.text:
                    reply.say(delta.text)
                elif delta.partial_json:
                    reply.add_arguments(event.index, delta.partial_json)
                elif delta.thinking or delta.signature:
                    reply.reasoned = True
                else:
                    reply.stop(delta.stop_reason)
                    reply.count(event.usage)
            elif event.content_block:
                _read_block(event.content_block, event.index, reply)
            elif event.type == "message_stop":
                reply.known = reply.closed = True
            elif event.type == "ping":
                reply.known = True
            else:
                _read_message(event.message if type(event.message) is _Message else event, reply)

    def tokens(self, usage: dict[str, Any]) -> Tokens:
        cached = usage.get("cache_read_input_tokens")
        # Compacting the context is billed too, and is left out of the top level.
        compactions = [step for step in listed(usage.get("iterations")) if dig(step, "type") == "compaction"]
        inputs = [step.get(name) for step in (usage, *compactions) for name in _INPUTS]
        return Tokens(
            total(*inputs),
            total(*(step.get("output_tokens") for step in (usage, *compactions))),
            count(cached),
            count(dig(usage, "output_tokens_details", "thinking_tokens")),
        )

    def declared(self, tools: Any) -> Sequence[tuple[Any, Any]]:
        return [(dig(tool, "name"), dig(tool, "input_schema")) for tool in listed(tools)]

    def form(self, format: Any) -> Form | None:
        return json_form(dig(format, "format") or format)

    def key_headers(self, key: str) -> dict[str, str]:
        return {"x-api-key": key}

    def conversation(self, messages: Sequence[Mapping[str, Any]]) -> Body:
        system, turns = system_apart(messages)
        body: Body = {"max_tokens": _DEFAULT_CAP, "messages": turns}
        if system:
            body["system"] = [{"type": "text", **block} if isinstance(block, dict) else block for block in system]
        return body

    def offer(self, tools: Sequence[Tool]) -> Body:
        return {"tools": [described(tool, "input_schema") for tool in tools]}

    def demand(self, schema: Mapping[str, Any]) -> Body:
        return {"output_config": {"format": {"type": "json_schema", "schema": schema}}}


def _read_message(message: _Message, reply: Reply) -> None:
    reply.known |= message.content is not None or not (reply.closed or message.usage is None)
    reply.model = message.model or reply.model
    for block in message.content or ():
        _read_block(block, None, reply)
    reply.stop(message.stop_reason)
    reply.count(message.usage)
    if not (reply.closed or reply.finished):  # message_start holds a placeholder, which a cut stream would keep
        reply.usage.pop("output_tokens", None)


def _read_block(block: _Block, index: int | None, reply: Reply) -> None:
    if block.type == "text":
        reply.say(block.text)
        reply.garbled |= block.text is None and reply.closed
    elif block.type == "tool_use":  # in a stream the input starts as {}, and its deltas replace that
        reply.call(block.name, as_text(block.input) if block.input or reply.closed else "", index)
    elif block.type in ("thinking", "redacted_thinking"):
        reply.reasoned |= bool(reply.closed or block.thinking or block.type == "redacted_thinking")
    else:
        reply.garbled |= block.type is None
        if block.type in _WORK or as_text(block.type).endswith("_tool_result"):
            reply.other_output = True
        elif block.type not in _NOTES:
            reply.foreign = True
        reply.last_message = len(reply.text)
