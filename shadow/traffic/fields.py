"""The fields of a response that say something of the provider, and not of what was asked or answered.

A probe takes any difference for a change, so it reads few. Traffic compares shares, and can look deeper.
"""

import re
from functools import cache, lru_cache
from typing import Any

import msgspec

from shadow.dialects import PROBE_APIS
from shadow.traffic.glimpse import Glimpse
from shadow.wire.payload import Decoder, parse

_USAGE_DETAILS = ("usage.input_tokens_details", "usage.output_tokens_details")
# By API: the objects that are read besides the probes' envelopes.
DEEPER = {
    "openai-chat": ("choices.0.delta", "usage.prompt_tokens_details", "usage.completion_tokens_details"),
    "openai-responses": (*_USAGE_DETAILS, *(f"response.{details}" for details in _USAGE_DETAILS)),
    "gemini": ("candidates.0",),
    "ollama": ("message",),
    "cohere": ("usage.billed_units", "usage.tokens"),
}
# These count where they hold something, since a host that stops reasoning may leave them null.
THOUGHTS = frozenset({"reasoning", "reasoning_content", "reasoning_details", "thinking"})
MESSAGES = frozenset({"choices.0.message", "choices.0.delta", "message"})
# In the deeper objects, what comes and goes with the prompt, the cache or the answer.
WITH_CONTENT = re.compile(
    r"content|tool_calls|images|finishMessage|logprobsResult|tokenCount|grounding\w+|(citation|urlContext)Metadata"
    r"|(cache|text|audio|image|video|accepted|rejected|search|web_search)\w*"
)
NAME = re.compile(r"[A-Za-z_][\w.-]{0,59}", re.ASCII)  # any other key may be content

_members = Decoder(dict[str, msgspec.Raw])


class Node(msgspec.Struct):
    """A place in a response, on the way to the objects that are read."""

    envelope: str | None = None  # its path, if it is one of them
    below: dict[str, "Node"] = {}


def fields_of(glimpse: Glimpse) -> tuple[str, ...]:
    api = glimpse.speaker
    if api not in PROBE_APIS:
        return _named(api, (("", *(_members(glimpse.events[0]) or ())),))
    objects: list[tuple[str, ...]] = []
    for payload in glimpse.events:
        _gather(parse(payload), _tree(api), objects)
    return _named(api, tuple(objects))


def _gather(value: Any, node: Node, objects: list[tuple[str, ...]]) -> None:
    if type(value) is list and value and "0" in node.below:
        _gather(value[0], node.below["0"], objects)
    elif type(value) is dict:
        if node.envelope in MESSAGES and not THOUGHTS.isdisjoint(value):
            value = {key: item for key, item in value.items() if item or key not in THOUGHTS}
        if node.envelope is not None:
            objects.append((node.envelope, *value))
        for key, below in node.below.items():
            if key in value:
                _gather(value[key], below, objects)


@cache
def _tree(api: str) -> Node:
    root = Node()
    for envelope in (*PROBE_APIS[api].envelopes, *DEEPER.get(api, ())):
        node = root
        for step in filter(None, envelope.split(".")):
            node = node.below.setdefault(step, Node())
        node.envelope = envelope
    return root


@lru_cache(maxsize=64)
def _named(api: str, objects: tuple[tuple[str, ...], ...]) -> tuple[str, ...]:
    """Each object is its envelope, and then its keys."""
    incidental = PROBE_APIS[api].incidental if api in PROBE_APIS else frozenset()
    found = set()
    for envelope, *keys in objects:
        names = set(filter(NAME.fullmatch, keys)) - (incidental - THOUGHTS if envelope in MESSAGES else incidental)
        if envelope in DEEPER.get(api, ()):
            names = {name for name in names if not WITH_CONTENT.fullmatch(name)}
        found |= {f"{envelope}.{name}".removeprefix(".") for name in names}
    return tuple(sorted(found))
