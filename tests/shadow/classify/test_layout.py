"""A provider changes where its answer lies."""

import json
from typing import get_args

import pytest

from shadow.wire.framing import split
from shadow.wire.payload import parse
from tests.support import answers, recordings
from tests.support.answers import data, dump, exchange
from tests.support.reading import outcome, read

each_dialect = pytest.mark.parametrize("make", answers.ALL)
both_ways = pytest.mark.parametrize("streamed", [False, True])
WORD = "Hello"
CHANGES = {
    "renamed": lambda key, value: {"words": value},
    "moved": lambda key, value: {"body": {key: value}},
    "retyped": lambda key, value: {key: 7},
}


def changed(call, change):
    """The same call with `change` made to each object, inner ones first. A stream comes back as server-sent events."""

    def again(payload):
        return json.loads(payload, object_hook=change) if type(parse(payload)) is dict else payload.strip()

    events = split(b"".join(call.response_chunks), dict(call.response_headers).get(b"Content-Type", b""))
    call.response_chunks = [(data if events.end_of else dump)(again(each)) for each in events.payloads if each.strip()]
    call.target = call.target.replace(b"/model/asked", b"/model/meta.llama")
    return call


def wherever(is_answer, change):
    def apply(holder):
        key = next((key for key, value in holder.items() if is_answer(key, value)), None)
        if key:
            holder.update(change(key, holder.pop(key)))
        return holder

    return apply


@each_dialect
@both_ways
@pytest.mark.parametrize("change", CHANGES)
def test_text_that_is_elsewhere_is_a_changed_schema(make, streamed, change):
    call = changed(make([WORD]).exchange(streamed), wherever(lambda _, value: value == WORD, CHANGES[change]))
    answer = read(call)
    assert (answer.outcome, answer.text) == ("schema_changed", "")


@pytest.mark.parametrize("make", answers.WITH_TOOLS)
@both_ways
@pytest.mark.parametrize("part", ["name", "arguments input args partial_json", "tool_calls toolUse functionCall"])
def test_a_call_that_is_elsewhere_is_not_the_models_fault(make, streamed, part):
    schema = {"type": "object", "required": ["a"]}
    tool = {"name": "f", "parameters": schema, "input_schema": schema, "inputSchema": {"json": schema}}
    tools = [{**tool, "function": tool, "functionDeclarations": [tool], "toolSpec": tool}]
    call = make((), tool=("f", {"a": 1})).exchange(streamed, request={"tools": tools, "toolConfig": {"tools": tools}})
    call = changed(call, wherever(lambda key, _: key in part.split(), CHANGES["renamed"]))
    assert outcome(call) == ("schema_changed" if b'"words"' in b"".join(call.response_chunks) else "ok")


@each_dialect
@both_ways
@pytest.mark.parametrize("words", [(), ("",), (" ",)])
def test_an_empty_answer_with_new_fields_is_still_empty(make, streamed, words):
    def add(holder):
        blank = any(type(value) is str and not value.strip() for value in holder.values())
        return holder | {"region": "north"} if blank or "usage" in holder or "usageMetadata" in holder else holder

    assert outcome(changed(make(words).exchange(streamed), add)) == "empty"


def blocks(*more):
    """For each API whose answer is a list of blocks: a path, and a response with these after the given text."""
    for text in ([], [WORD]):
        typed = [*({"type": "text", "text": each} for each in text), *more]
        keyed = [*({"text": each} for each in text), *({block["type"]: block} for block in more)]
        said = [{"type": "message", "content": typed[: len(text)]}, *more]
        yield {
            "/v1/messages": {"content": typed, "stop_reason": "end_turn"},
            "/v1/chat/completions": {"choices": [{"message": {"content": typed}, "finish_reason": "stop"}]},
            "/v1/responses": {"output": said, "status": "completed"},
            "/models/m:generateContent": {"candidates": [{"content": {"parts": keyed}, "finishReason": "STOP"}]},
            "/model/m/converse": {"output": {"message": {"content": keyed}}, "stopReason": "end_turn"},
        }


def test_a_new_kind_of_block_is_harmless_only_beside_an_answer():
    for bodies, expected in zip(blocks({"type": "prose", "prose": WORD}), ("schema_changed", "ok"), strict=True):
        assert {outcome(exchange(path, [body])) for path, body in bodies.items()} == {expected}


def test_every_kind_of_block_in_the_sdks_is_known():
    from anthropic.types.beta import BetaContentBlock
    from openai.types.responses import ResponseOutputItem

    for path, union in (("/v1/messages", BetaContentBlock), ("/v1/responses", ResponseOutputItem)):
        for block in get_args(get_args(union)[0]):
            (kind,) = get_args(block.model_fields["type"].annotation)
            body = next(blocks({"type": kind, "text": ""}))[path]
            assert outcome(exchange(path, [body])) != "schema_changed", kind


@pytest.mark.parametrize(("path", "kind"), [("/v1/messages", "fallback"), ("/v1/responses", "mcp_list_tools")])
def test_the_servers_own_notes_are_no_answer(path, kind):
    assert outcome(exchange(path, [next(blocks({"type": kind}))[path]])) == "empty"


def test_reasoning_is_not_blamed_for_text_that_moved():
    message = {"reasoning": "Hm", "words": WORD}
    body = {"choices": [{"message": message, "finish_reason": "length"}]}
    assert outcome(exchange("/v1/chat/completions", [body])) == "truncated"


def test_a_last_event_of_other_types_is_not_a_cut():
    retype = wherever(lambda key, value: key == "output" and value, CHANGES["retyped"])
    assert outcome(changed(answers.responses().exchange(True), retype)) == "schema_changed"


def test_real_answers_whose_words_are_taken_out_are_empty():
    """Whatever else real hosts send beside the text must not pass for an answer that moved."""
    wrong, tried = {}, 0
    for row in recordings.load():
        if row["status"] != 200 or "content-encoding" in row["response_headers"]:
            continue
        call = exchange(row["path"], [row["response_body"]], headers=row["response_headers"])
        if (answer := read(call)).outcome != "ok" or not answer.text or answer.tool_calls:
            continue
        keys, tried = ("text", "content", "delta", "generation", "completion", "outputText", "response"), tried + 1
        call = changed(call, lambda held, keys=keys: held | {key: "" for key in keys if type(held.get(key)) is str})
        if (found := outcome(call)) == "schema_changed":
            wrong[row["id"]] = found
    assert (wrong, tried > 300) == ({}, True)
