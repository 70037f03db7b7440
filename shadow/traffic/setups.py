"""Parting what the app chose for a call from its conversation, in any dialect."""

from typing import Any

import msgspec

from shadow.dialects.dialect import ABSENT
from shadow.wire.payload import Decoder

LARGEST_PART = 256 * 1024

CONVERSATION = frozenset(
    {"messages", "input", "contents", "prompt", "message", "chat_history", "inputText", "suffix", "prediction"}
    | {"documents", "images", "context", "texts", "content", "inputs", "instances", "requests"}
)
SYSTEM = frozenset({"system", "instructions", "systemInstruction", "system_instruction", "preamble"})
# These name a caller or a call, and do not steer the answer.
LABELS = frozenset(
    {"model", "user", "user_id", "metadata", "requestMetadata", "labels", "safety_identifier", "prompt_cache_key"}
    | {"seed", "random_seed", "session_id", "request_id", "trace", "keep_alive"}
)
# Whether there is one matters, but not which.
HANDLES = frozenset({"previous_response_id", "conversation", "conversation_id", "container"})
TOOLS = frozenset({"tools", "functions", "toolConfig"})
BILLED = CONVERSATION | SYSTEM | TOOLS


class _Turn(msgspec.Struct, gc=False):
    role: Any = None
    content: msgspec.Raw = ABSENT
    tool_calls: msgspec.Raw = msgspec.Raw()
    arguments: msgspec.Raw = msgspec.Raw()  # these two are a tool's call and result in the Responses API
    output: msgspec.Raw = msgspec.Raw()


_members = Decoder(dict[str, msgspec.Raw])
_turns = Decoder(list[_Turn])


class Setup(msgspec.Struct, array_like=True, frozen=True, gc=False):
    settings: dict[str, bytes]  # the request's parameters and tools, as JSON
    system: list[bytes]  # the parts of its system prompt, as JSON
    prompt_size: int  # in bytes, of what the model reads; 0 if the provider holds some of that


def setup_of(request: bytes, api: str | None) -> Setup | None:
    """None if the request is not a JSON object, since nothing then says which calls it is like."""
    members = _members(request)
    if members is None:
        return None
    settings, system, size, whole = {}, [], 0, True
    for name, value in members.items():
        if name in ("messages", "input") and (turns := _turns(value)):
            system += _leading_system(turns)
            for turn in turns:
                size += len(turn.content) + len(turn.tool_calls) + len(turn.arguments) + len(turn.output)
            continue
        if name in BILLED:
            size += len(value)
        if name in SYSTEM:
            system.append(_clipped(value))
        elif name in HANDLES:
            settings[name] = b""
            whole &= value == ABSENT
        elif name == "prompt" and api == "openai-responses":  # a stored prompt, and its variables
            stored = _members(value) or {}
            settings |= {f"prompt.{key}": _clipped(stored[key]) for key in ("id", "version") if key in stored}
        elif name not in CONVERSATION and name not in LABELS:
            settings[name] = _clipped(value)
    return Setup(settings, system, size if whole else 0)


def _leading_system(turns: list[_Turn]) -> list[bytes]:
    """A system message in mid-conversation belongs to that conversation."""
    parts = []
    for turn in turns:
        if turn.role not in ("system", "developer"):
            break
        parts.append(_clipped(turn.content))
    return parts


def _clipped(value: msgspec.Raw) -> bytes:
    if len(value) <= LARGEST_PART:
        return bytes(value)
    view = memoryview(value)
    return b"".join((view[: LARGEST_PART // 2], view[-LARGEST_PART // 2 :]))
