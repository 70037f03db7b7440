"""OpenAI Responses."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import msgspec

from shadow.dialects.dialect import ABSENT, Ask, Event, Finishes, Form, Layout, Part, Reply, Tokens, count
from shadow.dialects.openai_chat import AZURE_DEPLOYMENT, declared_functions, json_form
from shadow.dialects.probe_api import SCHEMA_NAME, TOP_LOGPROBS, Body, ProbeApi, by_token, described
from shadow.outcomes import Outcome
from shadow.question import Tool
from shadow.wire.payload import Decoder, as_text, dig, listed

_LAST_EVENTS = ("response.completed", "response.incomplete", "response.failed", "response.done")
# Besides functions, the items that the client must act on.
_CLIENT_CALLS = ("custom_tool_call", "computer_call", "local_shell_call", "shell_call", "apply_patch_call")
# What the server tells the model, or keeps for the next turn.
_NOTES = ("mcp_list_tools", "additional_tools", "reasoning_deadline", "current_time_reminder", "configuration_update")
# A server-side tool's work. Other hosts have search tools of their own.
_WORK = re.compile(
    r"(?:\w+_search|image_generation|code_interpreter|clock|video_\w+|mcp)_call|\w+_call_output|tool_search_output"
    r"|program(?:_output)?|compaction|mcp_approval_\w+"
)


class _Ask(Ask):
    text: msgspec.Raw = ABSENT

    def format(self) -> msgspec.Raw:
        return self.text


class _Content(Part):
    type: Any = None
    text: Any = None
    refusal: Any = None


class _Item(Part):
    type: Any = None
    content: list[_Content] | str | None = None
    name: Any = None
    arguments: Any = None
    input: Any = None


class _Response(Event):
    model: Any = None
    status: Any = None
    incomplete_details: Any = None
    output: list[_Item] | str | None = None
    usage: Any = None


class _Event(_Response):
    type: Any = None
    delta: Any = None
    output_index: int | None = None
    item: _Item | None = None
    response: _Response | None = None
    code: Any = None
    message: Any = None


class Responses(ProbeApi):
    api = "openai-responses"
    path = AZURE_DEPLOYMENT + "/responses"
    ask = Decoder(_Ask)
    event = Decoder(_Event)
    finishes: ClassVar[Finishes] = {
        # status
        "completed": None,
        "queued": Outcome.OK,
        "in_progress": Outcome.OK,
        "incomplete": Outcome.TRUNCATED,
        "failed": Outcome.STREAM_ERROR,
        "cancelled": Outcome.CLIENT_CANCELLED,
        # incomplete_details.reason
        "max_output_tokens": Outcome.TRUNCATED,
        "max_messages": Outcome.TRUNCATED,
        "reasoning_deadline_exceeded": Outcome.TRUNCATED,
        "content_filter": Outcome.FILTERED,
        "steered": Outcome.OK,  # the caller broke in, and another response follows
    }
    layout: ClassVar[Layout] = {
        "": ("output",),
        **dict.fromkeys(_LAST_EVENTS, ("response",)),
        "response": ("output",),
        "output": (),
        "message": ("content",),
        "function_call": ("name", "arguments"),
    }
    asides = frozenset({"call_id", "phase", "namespace", "caller"})

    probe_path = "/v1/responses"
    cap_names = ("max_output_tokens",)
    offers_logprobs = True
    envelopes = ("", "usage", "response", "response.usage")
    incidental = frozenset(
        {"item", "item_id", "output_index", "content_index", "summary_index", "part", "delta", "text", "refusal"}
        | {"arguments", "name", "input", "logprobs", "obfuscation", "annotation", "annotation_index", "completed_at"}
        | {"code"}
    )

    def read(self, events: Sequence[_Event], reply: Reply) -> None:
        for event in events:
            kind = event.type
            if kind == "response.output_text.delta":
                reply.say(event.delta)
            elif kind == "response.function_call_arguments.delta":
                reply.add_arguments(event.output_index, event.delta)
            elif kind == "response.refusal.delta":
                reply.refusal.append(as_text(event.delta))
            elif kind in ("response.reasoning_summary_text.delta", "response.reasoning_text.delta"):
                reply.reasoned = True
            elif event.item:
                _read_streamed_item(event.item, event.output_index, kind == "response.output_item.done", reply)
            elif event.response:
                reply.known = True
                reply.closed |= kind in _LAST_EVENTS
                _read_response(event.response, reply)
            elif kind == "error":
                reply.error = event.error or {"code": event.code, "message": event.message}
            elif kind is None or event.output is not None:  # a whole response
                reply.known |= type(event.output) is list or event.status in ("queued", "in_progress", "failed")
                _read_response(event, reply)

    def tokens(self, usage: dict[str, Any]) -> Tokens:
        return Tokens(
            count(usage.get("input_tokens")),
            count(usage.get("output_tokens")),
            count(dig(usage, "input_tokens_details", "cached_tokens")),
            count(dig(usage, "output_tokens_details", "reasoning_tokens")),
        )

    def declared(self, tools: Any) -> Sequence[tuple[Any, Any]]:
        return declared_functions(tools)

    def form(self, format: Any) -> Form | None:
        return json_form(dig(format, "format"))

    def conversation(self, messages: Sequence[Mapping[str, Any]]) -> Body:
        return {"input": list(messages), "store": False}

    def offer(self, tools: Sequence[Tool]) -> Body:
        # Unlike in Chat, a tool is strict unless told otherwise.
        return {"tools": [{"type": "function", **described(tool, "parameters"), "strict": False} for tool in tools]}

    def demand(self, schema: Mapping[str, Any]) -> Body:
        return {"text": {"format": {"type": "json_schema", "name": SCHEMA_NAME, "schema": schema, "strict": False}}}

    def logprobs(self) -> Body:
        return {"include": ["message.output_text.logprobs"], "top_logprobs": TOP_LOGPROBS}

    def top_logprobs(self, event: Any) -> dict[str, float] | None:
        parts = [event, *(dig(item, "content", 0) for item in listed(dig(dig(event, "response") or event, "output")))]
        return next(filter(None, (by_token(dig(part, "logprobs", 0, "top_logprobs")) for part in parts)), None)


def _read_response(response: _Response, reply: Reply) -> None:
    reply.model = response.model or reply.model
    reply.finish = response.status or reply.finish
    reply.error = reply.error or response.error
    reply.count(response.usage)
    if not reply.closed:
        return
    reply.finished = True
    reply.cause = dig(response.incomplete_details, "reason")
    if response.output and type(response.output) is list:  # the last event repeats all that was streamed
        streamed, reply.text, reply.refusal, reply.calls = reply.text, [], [], []
        for item in response.output:
            _read_item(item, None, reply)
        reply.text = reply.text or streamed


def _read_streamed_item(item: _Item, index: int | None, done: bool, reply: Reply) -> None:
    if not done:
        if item.type != "reasoning":  # which opens long before its first token
            _read_item(item, index, reply)
    elif item.type == "function_call" and index in reply.open_calls:
        reply.open_calls[index].arguments = [as_text(item.arguments)]
    elif item.type == "message" and len(reply.text) == reply.last_message and not reply.refusal:
        _read_item(item, index, reply)


def _read_item(item: _Item, index: int | None, reply: Reply) -> None:
    if item.type == "message":
        reply.last_message = len(reply.text)
        if not isinstance(item.content, list):
            reply.say(item.content)
            return
        for part in item.content:
            if part.type == "refusal":
                reply.refusal.append(as_text(part.refusal))
            elif part.type in ("output_text", "text"):
                reply.say(part.text)
                reply.garbled |= part.text is None and reply.closed
            elif part.type in ("output_audio", "output_image"):
                reply.other_output = True
            else:
                reply.foreign = True
    elif item.type == "reasoning":
        reply.reasoned = True
    elif item.type == "function_call":
        reply.call(item.name, as_text(item.arguments), index)
    elif item.type in _CLIENT_CALLS:
        reply.call(item.name or item.type, as_text(item.input), index, checked=False)
    elif type(item.type) is str and _WORK.fullmatch(item.type):
        reply.other_output = True
    elif item.type not in _NOTES:
        reply.foreign = True
