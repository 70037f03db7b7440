"""Bedrock Converse, which Nova also speaks inside InvokeModel."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar
from urllib.parse import quote

import msgspec

from shadow.dialects.dialect import ABSENT, Ask, Event, Finishes, Form, Layout, Part, Reply, Tokens, count, total
from shadow.dialects.probe_api import SCHEMA_NAME, Body, ProbeApi, described, system_apart
from shadow.outcomes import Outcome
from shadow.question import Question, Tool
from shadow.wire.payload import Decoder, as_text, dig, listed, parse


class _Ask(Ask, rename="camel"):
    tool_config: msgspec.Raw = ABSENT
    output_config: msgspec.Raw = ABSENT

    def tools(self) -> msgspec.Raw:
        return self.tool_config

    def format(self) -> msgspec.Raw:
        return self.output_config


class _Block(Part, rename="camel"):
    """A content block, or its start, or an addition to it."""

    text: Any = None
    tool_use: Any = None
    reasoning_content: Any = None
    citations_content: Any = None
    tool_result: Any = None
    image: msgspec.Raw = ABSENT


class _Step(Part, rename="camel"):
    content_block_index: int | None = None
    delta: _Block | None = None
    start: _Block | None = None


class _Message(Part):
    content: list[_Block] | None = None


class _Output(Part):
    message: _Message | None = None


class _Event(Event, rename="camel"):
    content_block_delta: _Step | None = None
    content_block_start: _Step | None = None
    message_start: Any = None
    message_stop: Any = None
    metadata: Any = None
    output: _Output | None = None
    stop_reason: Any = None
    usage: Any = None


class Converse(ProbeApi):
    api = "bedrock-converse"
    path = r"/model/(.+)/converse(?:-stream)?"
    ask = Decoder(_Ask)
    event = Decoder(_Event)
    needs_last_event = False  # it holds only the counts
    finishes: ClassVar[Finishes] = {
        "end_turn": None,
        "tool_use": None,
        "stop_sequence": None,
        "max_tokens": Outcome.TRUNCATED,
        "model_context_window_exceeded": Outcome.TRUNCATED,
        "guardrail_intervened": Outcome.FILTERED,
        "content_filtered": Outcome.FILTERED,
        "malformed_model_output": Outcome.MALFORMED_OUTPUT,
        "malformed_tool_use": Outcome.MALFORMED_OUTPUT,
    }
    layout: ClassVar[Layout] = {
        "": ("output messageStart contentBlockStart contentBlockDelta contentBlockStop messageStop metadata",),
        "output": ("message",),
        "message": ("content",),
        "contentBlockStart": ("start",),
        "contentBlockDelta": ("delta",),
        **dict.fromkeys(
            ("content", "start", "delta"), ("text toolUse toolResult reasoningContent citationsContent citation image",)
        ),
        "toolUse": ("name", "input"),
    }
    asides = frozenset({"toolUseId"})

    model_in_body = False
    settings = ("inferenceConfig",)
    cap_names = ("maxTokens",)
    envelopes = ("", "usage", "metrics", "metadata", "metadata.usage")
    incidental = frozenset(
        {"contentBlockStart", "contentBlockDelta", "contentBlockStop", "trace", "additionalModelResponseFields", "p"}
        | {"cacheReadInputTokens", "cacheWriteInputTokens", "cacheReadInputTokenCount", "cacheWriteInputTokenCount"}
        | {"cacheDetails", "serverToolUsage"}
    )

    def read(self, events: Sequence[_Event], reply: Reply) -> None:
        for event in events:
            if step := event.content_block_delta or event.content_block_start:
                if block := step.delta or step.start:
                    _read_block(block, step.content_block_index, reply)
            elif event.message_start is not None:
                reply.known = True
            elif event.message_stop is not None:
                reply.known = reply.finished = True
                reply.stop(dig(event.message_stop, "stopReason"))
            elif event.output:
                if event.output.message and event.output.message.content is not None:
                    reply.known = True
                    for block in event.output.message.content:
                        _read_block(block, None, reply)
                reply.stop(event.stop_reason)
                reply.count(event.usage)
            elif event.metadata is not None:
                reply.closed |= reply.finished
                reply.count(dig(event.metadata, "usage"))

    def tokens(self, usage: dict[str, Any]) -> Tokens:
        cached = usage.get("cacheReadInputTokens", usage.get("cacheReadInputTokenCount"))
        written = usage.get("cacheWriteInputTokens", usage.get("cacheWriteInputTokenCount"))
        return Tokens(total(usage.get("inputTokens"), cached, written), count(usage.get("outputTokens")), count(cached))

    def declared(self, tools: Any) -> Sequence[tuple[Any, Any]]:
        specs = (dig(tool, "toolSpec") for tool in listed(dig(tools, "tools")) if not dig(tool, "cachePoint"))
        return [(dig(spec, "name"), dig(spec, "inputSchema", "json")) for spec in specs]

    def form(self, format: Any) -> Form | None:
        if dig(format, "textFormat", "type") != "json_schema":
            return None
        return Form(parse(as_text(dig(format, "textFormat", "structure", "jsonSchema", "schema")).encode()))

    def url_path(self, question: Question) -> str:
        return f"/model/{quote(question.model, safe='')}/converse{'-stream' if question.stream else ''}"

    def conversation(self, messages: Sequence[Mapping[str, Any]]) -> Body:
        system, turns = system_apart(messages)
        blocks = [{**t, "content": [{"text": t["content"]}]} if isinstance(t.get("content"), str) else t for t in turns]
        return {"messages": blocks, "system": system} if system else {"messages": blocks}

    def offer(self, tools: Sequence[Tool]) -> Body:
        specs = [described(tool, "inputSchema") | {"inputSchema": {"json": tool.parameters}} for tool in tools]
        return {"toolConfig": {"tools": [{"toolSpec": spec} for spec in specs]}}

    def demand(self, schema: Mapping[str, Any]) -> Body:
        structure = {"jsonSchema": {"name": SCHEMA_NAME, "schema": as_text(schema)}}
        return {"outputConfig": {"textFormat": {"type": "json_schema", "structure": structure}}}


def _read_block(block: _Block, index: int | None, reply: Reply) -> None:
    if block.text:
        reply.say(block.text)
    elif type(use := block.tool_use) is dict:
        if use.get("type") == "server_tool_use":
            reply.other_output = True
        elif "name" in use:
            reply.call(use["name"], as_text(use.get("input")), index)
        else:
            reply.add_arguments(index, use.get("input"))
    elif block.reasoning_content:
        reply.reasoned = True
    elif block.citations_content:
        for cited in listed(dig(block.citations_content, "content")):
            reply.say(dig(cited, "text"))
    elif block.tool_result or block.image is not ABSENT:
        reply.other_output = True
    elif use:
        reply.garbled = True
