"""Gemini, in Google's own API and on Vertex. Requests may spell each key in camelCase or snake_case."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar
from urllib.parse import quote

import msgspec

from shadow.dialects.dialect import ABSENT, Ask, Event, Finishes, Form, Layout, Part, Reply, Tokens, count, total
from shadow.dialects.probe_api import TOP_LOGPROBS, Body, ProbeApi, by_token, described, system_apart
from shadow.outcomes import Outcome
from shadow.question import Question, Tool
from shadow.wire.payload import Decoder, as_text, dig, listed, parse


class _Ask(Ask):
    generationConfig: msgspec.Raw = ABSENT
    generation_config: msgspec.Raw = ABSENT

    def format(self) -> msgspec.Raw:
        return self.generation_config if self.generationConfig == ABSENT else self.generationConfig


class _Part(Part, rename="camel"):
    text: Any = None
    thought: Any = None
    function_call: Any = None
    inline_data: msgspec.Raw = ABSENT
    file_data: Any = None
    executable_code: Any = None
    tool_call: Any = None  # of a server-side tool


class _Content(Part):
    parts: list[_Part] | None = None


class _Candidate(Part, rename="camel"):
    index: Any = 0
    content: _Content | None = None
    finish_reason: Any = None


class _Event(Event, rename="camel"):
    candidates: list[_Candidate] | None = None
    prompt_feedback: Any = None
    usage_metadata: msgspec.Raw = ABSENT  # in every event, and only the last counts
    model_version: Any = None


class Gemini(ProbeApi):
    api = "gemini"
    path = r"(?:/models/([^/]+)|/(\w+/[^/]+)):(?:g|streamG)enerateContent"
    ask = Decoder(_Ask)
    event = Decoder(_Event)
    needs_last_event = False  # there is none
    finishes: ClassVar[Finishes] = {
        "STOP": None,
        "MAX_TOKENS": Outcome.TRUNCATED,
        "CONTINUATION": Outcome.TRUNCATED,
        "SAFETY": Outcome.FILTERED,
        "RECITATION": Outcome.FILTERED,
        "LANGUAGE": Outcome.FILTERED,
        "BLOCKLIST": Outcome.FILTERED,
        "PROHIBITED_CONTENT": Outcome.FILTERED,
        "SPII": Outcome.FILTERED,
        "MODEL_ARMOR": Outcome.FILTERED,
        "ESCALATION": Outcome.FILTERED,
        "IMAGE_SAFETY": Outcome.FILTERED,
        "IMAGE_PROHIBITED_CONTENT": Outcome.FILTERED,
        "IMAGE_RECITATION": Outcome.FILTERED,
        "MALFORMED_FUNCTION_CALL": Outcome.MALFORMED_OUTPUT,
        "UNEXPECTED_TOOL_CALL": Outcome.MALFORMED_OUTPUT,
        "TOO_MANY_TOOL_CALLS": Outcome.MALFORMED_OUTPUT,
        "MALFORMED_RESPONSE": Outcome.MALFORMED_OUTPUT,
        "NO_IMAGE": Outcome.MALFORMED_OUTPUT,
        "MISSING_THOUGHT_SIGNATURE": Outcome.BAD_REQUEST,
        "PUP_LIMITED_DISABLED": Outcome.AUTH_ERROR,
        # With enum-encoding=int. Google's two APIs number the later ones differently.
        1: None,
        2: Outcome.TRUNCATED,
        3: Outcome.FILTERED,
        4: Outcome.FILTERED,
        6: Outcome.FILTERED,
        7: Outcome.FILTERED,
        8: Outcome.FILTERED,
    }
    layout: ClassVar[Layout] = {
        "": ("candidates usageMetadata promptFeedback",),
        "candidates": ("content",),
        "content": ("parts",),
        "parts": ("text functionCall inlineData fileData executableCode codeExecutionResult toolCall toolResponse",),
        "functionCall": ("name partialArgs", "args partialArgs"),
    }
    asides = frozenset(
        {"finishReason", "finishMessage", "safetyRatings", "citationMetadata", "groundingMetadata", "logprobsResult"}
        | {"urlContextMetadata", "continuationToken", "thoughtSignature", "modelVersion", "responseId", "createTime"}
    )

    model_in_body = False
    settings = ("generationConfig",)
    cap_names = ("maxOutputTokens",)
    offers_logprobs = True
    envelopes = ("", "usageMetadata")
    incidental = frozenset(  # whatever is zero or empty is left out
        {"candidates", "promptFeedback", "candidatesTokenCount", "candidatesTokensDetails", "thoughtsTokenCount"}
        | {"cachedContentTokenCount", "cacheTokensDetails", "toolUsePromptTokenCount", "toolUsePromptTokensDetails"}
    )

    def read(self, events: Sequence[_Event], reply: Reply) -> None:
        for event in events:
            if event.model_version:
                reply.model = event.model_version
            if event.prompt_feedback and dig(event.prompt_feedback, "blockReason"):
                reply.blocked = reply.known = reply.finished = True
            if event.candidates is None:
                continue
            reply.known = True
            for candidate in event.candidates[:1] if reply.closed else event.candidates:
                if candidate.index and type(candidate.index) is int and not reply.closed:
                    continue
                if candidate.content and candidate.content.parts:
                    for part in candidate.content.parts:
                        _read_part(part, reply)
                if candidate.finish_reason:
                    reply.stop(candidate.finish_reason)
        for event in reversed(events):
            usage = parse(event.usage_metadata)
            if dig(usage, "promptTokenCount") is not None or dig(usage, "candidatesTokenCount") is not None:
                reply.usage = usage or {}
                # A response with nothing to say has no candidates; one with output tokens has them elsewhere.
                reply.known |= not dig(usage, "candidatesTokenCount")
                break

    def tokens(self, usage: dict[str, Any]) -> Tokens:
        thoughts = usage.get("thoughtsTokenCount")
        return Tokens(
            total(usage.get("promptTokenCount"), usage.get("toolUsePromptTokenCount")),
            total(usage.get("candidatesTokenCount"), thoughts),
            count(usage.get("cachedContentTokenCount")),
            count(thoughts),
        )

    def declared(self, tools: Any) -> Sequence[tuple[Any, Any]]:
        found = []
        for tool in listed(tools) or [tools]:
            functions = _first(tool, "functionDeclarations", "function_declarations")
            for function in listed(functions) or [functions]:
                schema = _first(function, "parametersJsonSchema", "parameters_json_schema", "parameters")
                found.append((dig(function, "name"), schema))
        return found

    def form(self, format: Any) -> Form | None:
        for newer in listed(_first(format, "responseFormat", "response_format")):
            if _first(dig(newer, "text"), "mimeType", "mime_type") in ("application/json", "APPLICATION_JSON"):
                return Form(dig(newer, "text", "schema"))
        if _first(format, "responseMimeType", "response_mime_type") != "application/json":
            return None
        return Form(_first(format, "responseJsonSchema", "response_json_schema", "responseSchema", "response_schema"))

    def key_headers(self, key: str) -> dict[str, str]:
        return {"x-goog-api-key": key}

    def url_path(self, question: Question) -> str:
        model = question.model if question.model.startswith(("models/", "tunedModels/")) else f"models/{question.model}"
        action = "streamGenerateContent?alt=sse" if question.stream else "generateContent"
        return f"/v1beta/{quote(model, safe='/@')}:{action}"

    def conversation(self, messages: Sequence[Mapping[str, Any]]) -> Body:
        system, turns = system_apart(messages)
        body: Body = {"contents": list(map(_content, turns))}
        if system:
            body["systemInstruction"] = {"parts": system}
        return body

    def offer(self, tools: Sequence[Tool]) -> Body:
        return {"tools": [{"functionDeclarations": [described(tool, "parametersJsonSchema") for tool in tools]}]}

    def demand(self, schema: Mapping[str, Any]) -> Body:
        return {"generationConfig": {"responseMimeType": "application/json", "responseJsonSchema": schema}}

    def logprobs(self) -> Body:
        return {"generationConfig": {"responseLogprobs": True, "logprobs": TOP_LOGPROBS}}

    def top_logprobs(self, event: Any) -> dict[str, float] | None:
        top = dig(event, "candidates", 0, "logprobsResult", "topCandidates", 0, "candidates")
        return by_token(
            [{"logProbability": 0, **entry} for entry in listed(top) if type(entry) is dict], "logProbability"
        )


def _first(value: Any, *keys: str) -> Any:
    return next(filter(None, (dig(value, key) for key in keys)), None)


def _content(message: Mapping[str, Any]) -> Mapping[str, Any]:
    if not isinstance(message.get("content"), str):
        return message
    return {"role": "model" if message.get("role") == "assistant" else "user", "parts": [{"text": message["content"]}]}


def _read_part(part: _Part, reply: Reply) -> None:
    if part.thought:
        reply.reasoned = True
    elif part.text:
        reply.say(part.text)
    elif type(call := part.function_call) is dict:
        if call.get("name"):  # Vertex can stream arguments by JSON path, in later parts with no name
            reply.call(call["name"], as_text(call.get("args") or {}), checked=not call.get("willContinue"))
    elif part.inline_data is not ABSENT or part.file_data or part.executable_code or part.tool_call:
        reply.other_output = True
        reply.last_message = len(reply.text)
    elif call:
        reply.garbled = True
