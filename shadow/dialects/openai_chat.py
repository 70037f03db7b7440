"""OpenAI Chat Completions and Completions, and their look-alikes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import msgspec

from shadow.dialects.dialect import ABSENT, Ask, Dialect, Event, Finishes, Form, Layout, Part, Reply, Tokens, count
from shadow.dialects.probe_api import SCHEMA_NAME, Body, ProbeApi, by_token
from shadow.outcomes import Outcome
from shadow.wire.payload import Decoder, as_text, dig, listed

AZURE_DEPLOYMENT = r"(?:/deployments/([^/]+))?"
# A call's `type` is "function", as is the key of the object inside it.
CALL_LAYOUT: Layout = {"tool_calls": ("function custom",), "function": ("name function", "arguments function")}
_OTHER_PARTS = ("image_url", "input_audio", "document_url", "file", "tool_file", "reference", "tool_reference")
_FILTERED = re.compile(rb'"filtered"\s*:\s*true')


class ChatAsk(Ask):
    functions: msgspec.Raw = ABSENT
    response_format: msgspec.Raw = ABSENT

    def tools(self) -> msgspec.Raw:
        return self.functions if self.offered == ABSENT else self.offered

    def format(self) -> msgspec.Raw:
        return self.response_format


class _Message(Part):
    content: Any = msgspec.UNSET
    refusal: Any = None
    tool_calls: Any = None
    function_call: Any = None
    reasoning: Any = None
    reasoning_content: Any = None
    reasoning_details: Any = None
    audio: Any = None
    images: Any = None


class _Choice(Part):
    index: Any = 0
    delta: _Message | tuple[()] | None = None  # some encoders write an empty object as []
    message: _Message | None = None
    text: Any = None
    finish_reason: Any = None
    stop_reason: Any = None  # Mistral's and DeepSeek's name for it on Bedrock
    error: Any = None  # OpenRouter
    content_filter_results: msgspec.Raw = ABSENT  # Azure sends them with healthy answers too


class _Event(Event):
    object: Any = None
    model: Any = None
    choices: list[_Choice] | None = None
    usage: Any = None
    x_groq: Any = None
    message: Any = None


class Completions(Dialect):
    api = "openai-completions"
    path = AZURE_DEPLOYMENT + "/completions"
    ask = Decoder(ChatAsk)
    event = Decoder(_Event)
    needs_last_event = False  # Perplexity and Hugging Face's router send none
    last_payload = b"[DONE]"
    finishes: ClassVar[Finishes] = {
        "stop": None,
        "tool_calls": None,
        "function_call": None,
        "eos": None,  # Together
        "length": Outcome.TRUNCATED,
        "model_length": Outcome.TRUNCATED,  # Mistral
        "max_tokens": Outcome.TRUNCATED,  # these three are Anthropic's, which some gateways pass on
        "model_context_window_exceeded": Outcome.TRUNCATED,
        "refusal": Outcome.REFUSED,
        "content_filter": Outcome.FILTERED,
        "function_call_filter": Outcome.MALFORMED_OUTPUT,  # Gemini
        "sensitive": Outcome.FILTERED,  # Z.ai
        "error": Outcome.STREAM_ERROR,  # Mistral, OpenRouter
        "network_error": Outcome.STREAM_ERROR,  # Z.ai
        "abort": Outcome.STREAM_ERROR,  # vLLM
        "insufficient_system_resource": Outcome.STREAM_ERROR,  # DeepSeek
    }
    layout: ClassVar[Layout] = {
        "": ("choices usage",),
        "choices": ("delta message text",),
        **dict.fromkeys(("delta", "message"), ("content tool_calls function_call audio images",)),
        "content": (),
        "text": ("text",),
        "function_call": ("name", "arguments"),
        **CALL_LAYOUT,
    }
    asides = frozenset(
        {"reasoning", "reasoning_content", "reasoning_details", "extra_content", "provider_specific_fields"}
        | {"native_finish_reason", "content_filter_results", "executed_tools", "thinking_blocks", "channel"}
    )

    def read(self, events: Sequence[_Event], reply: Reply) -> None:
        for event in events:
            if event.model:
                reply.model = event.model
            if event.x_groq:
                reply.count(dig(event.x_groq, "usage"))
                reply.error = reply.error or dig(event.x_groq, "error")
            if event.usage:
                reply.count(event.usage)
            if event.choices is None:
                if event.object == "error":  # Mistral, vLLM
                    reply.error = {"message": event.message}
                continue
            if not event.choices and not reply.finished:
                reply.known = True
            for choice in event.choices[:1] if reply.closed else event.choices:
                if choice.index and type(choice.index) is int and not reply.closed:
                    reply.other_choices[choice.index] = choice.finish_reason or reply.other_choices.get(choice.index)
                    continue
                # Perplexity sends both: in a stream `message` is all the text so far, and otherwise `delta` is empty.
                message = (choice.message or choice.delta) if reply.closed else (choice.delta or choice.message)
                if message:
                    reply.known = True
                    _read_message(message, reply)
                    if reply.closed and message.content is msgspec.UNSET and choice.finish_reason == "stop":
                        # Gemini leaves out content that is empty. If something was written, it is elsewhere.
                        reply.known = reply.has_content() or not reply.usage.get("completion_tokens")
                elif choice.text is not None:
                    reply.known = True
                    reply.say(choice.text)
                if choice.finish_reason or choice.stop_reason:
                    reply.stop(choice.finish_reason or choice.stop_reason)
                    if type(reply.finish) is str:  # Gemini writes "content_filter: PROHIBITED_CONTENT"
                        reply.cause = reply.finish.partition(":")[0]
                        reply.known |= reply.cause == "content_filter"  # Azure then sends no message
                if choice.error:
                    reply.error = choice.error
                if choice.content_filter_results is not ABSENT and _FILTERED.search(choice.content_filter_results):
                    reply.blocked = reply.known = reply.finished = True

    def tokens(self, usage: dict[str, Any]) -> Tokens:
        prompt, output = count(usage.get("prompt_tokens")), count(usage.get("completion_tokens"))
        reasoning = count(dig(usage, "completion_tokens_details", "reasoning_tokens"))
        cached = count(dig(usage, "prompt_tokens_details", "cached_tokens"))
        if cached is None:  # DeepSeek; Moonshot and Together
            cached = count(usage.get("prompt_cache_hit_tokens", usage.get("cached_tokens")))
        if prompt is not None and output is not None:
            rest = (count(usage.get("total_tokens")) or 0) - prompt - output
            # Mistral counts audio only in the total, and some gateways do so with a cached prompt.
            if rest > 0 and (usage.get("prompt_audio_seconds") or cached == rest != reasoning):
                prompt += rest
            elif rest > 0 and reasoning in (rest, None):  # and xAI and Gemini with reasoning
                output, reasoning = output + rest, rest
        return Tokens(prompt, output, cached, reasoning)

    def declared(self, tools: Any) -> Sequence[tuple[Any, Any]]:
        return declared_functions(tools)

    def form(self, format: Any) -> Form | None:
        return json_form(format)


def declared_functions(tools: Any) -> list[tuple[Any, Any]]:
    functions = (dig(tool, "function") or dig(tool, "custom") or tool for tool in listed(tools))
    return [(dig(function, "name"), dig(function, "parameters")) for function in functions]


def json_form(format: Any) -> Form | None:
    if dig(format, "type") not in ("json_object", "json_schema"):
        return None
    schema = dig(format, "json_schema", "schema") or dig(format, "json_schema") or dig(format, "schema")
    return Form(schema or {"type": ["object", "array"]})


def _read_message(message: _Message, reply: Reply) -> None:
    content = message.content
    if type(content) is str:
        if content:
            reply.text.append(content)
    elif type(content) is list:  # Mistral
        for part in content:
            _read_part(part, reply)
    elif content is not msgspec.UNSET:  # Cloudflare parses an answer that is JSON
        reply.say(as_text(content) if type(content) is dict and reply.closed else content)
    if message.reasoning or message.reasoning_content or message.reasoning_details:
        reply.reasoned = True
    if message.refusal and type(message.refusal) is str:
        reply.refusal.append(message.refusal)
    if message.audio or message.images:
        reply.other_output |= bool(message.images or dig(message.audio, "data") or dig(message.audio, "transcript"))
    if message.tool_calls:
        reply.garbled |= type(message.tool_calls) is not list
        for call in listed(message.tool_calls):
            _read_call(call, reply)
    elif message.function_call:
        _read_call({"index": 0, "function": message.function_call}, reply)


def _read_part(part: Any, reply: Reply) -> None:
    kind = dig(part, "type")
    if kind in ("text", "output_text"):
        reply.say(part.get("text"))
    elif kind in ("thinking", "reasoning"):
        reply.reasoned = True
    elif kind == "refusal":
        reply.refusal.append(as_text(part.get("refusal")))
    elif kind in _OTHER_PARTS:
        reply.other_output = True
    elif kind:
        reply.foreign = True
    else:
        reply.say(part)


def _read_call(call: Any, reply: Reply) -> None:
    if type(call) is not dict or type(function := call.get("function") or call.get("custom")) is not dict:
        reply.garbled |= bool(dig(call, "function"))
        return
    name, index, call_id = function.get("name"), count(call.get("index")), call.get("id")
    arguments = as_text(function.get("arguments") or function.get("input"))
    current = reply.open_calls.get(index)
    if current is None:
        begins = name or arguments  # Snowflake fills every field with a blank
    else:  # some hosts number every call 0, or not at all, and some repeat the name and id in every event
        begins = name and (reply.closed or (call_id != current.id if call_id else index is None))
    if begins:
        reply.call(name, arguments, index, checked="input" not in function).id = call_id
    elif current:
        current.name = current.name or as_text(name)
        current.arguments.append(arguments)


class Chat(Completions, ProbeApi):
    api = "openai-chat"
    path = AZURE_DEPLOYMENT + r"/chat/completions|/publishers/mistralai/models/([^/]+):(?:r|streamR)awPredict"
    probe_path = "/v1/chat/completions"
    # A host that does not know the second name ignores it, and one that has dropped the first says so.
    cap_names = ("max_tokens", "max_completion_tokens")
    offers_logprobs = True
    envelopes = ("", "choices.0", "choices.0.message", "usage")
    incidental = frozenset(
        {"content", "refusal", "tool_calls", "function_call", "annotations", "audio", "images", "extra_content"}
        | {"reasoning", "reasoning_content", "reasoning_details", "citations", "search_results", "executed_tools"}
        | {"obfuscation", "p", "stop_reason", "logprobs"}
        # Some hosts leave out counts that are zero.
        | {"prompt_tokens_details", "completion_tokens_details", "num_cached_tokens", "cached_tokens"}
    )

    def demand(self, schema: Mapping[str, Any]) -> Body:
        return {"response_format": {"type": "json_schema", "json_schema": {"name": SCHEMA_NAME, "schema": schema}}}

    def streaming(self) -> Body:
        return {"stream": True, "stream_options": {"include_usage": True}}

    def top_logprobs(self, event: Any) -> dict[str, float] | None:
        return by_token(dig(event, "choices", 0, "logprobs", "content", 0, "top_logprobs"))
