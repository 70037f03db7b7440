"""Opening an exchange: from its bytes to a reply and a shape, with nothing judged yet."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from shadow.classify.headers import LIMIT_NAMES, REQUEST_LIMITS, TOKEN_LIMITS, headroom
from shadow.classify.names import name_of
from shadow.dialects import Dialect, recognise
from shadow.dialects.dialect import Ask, Reply
from shadow.exchange import Exchange
from shadow.reading import Shape
from shadow.wire.encoding import Opaque, inflate
from shadow.wire.framing import Events, split
from shadow.wire.payload import BAD_JSON, cut_short, dig, parse

_LONGEST_ERROR = 1 << 16
_RUN = 256  # events that are alive at once: a long stream's would keep the garbage collector busy
_THINKING = re.compile(r"\s{0,32}<(think|thought|reasoning)>")
_STREAM_TYPES = re.compile(rb"(?i)event-?stream|ndjson|stream\+json")


class Opened(msgspec.Struct, gc=False):
    exchange: Exchange
    headers: Mapping[bytes, bytes]  # of the response
    shape: Shape
    reply: Reply
    carrier: Dialect | None  # the dialect of the path, and the model that it names
    path_model: str | None
    dialect: Dialect | None = None  # that of the response; None unless it was a success whose body we opened
    request: bytes = b""
    ask: Ask | None = None
    chunks: Sequence[bytes] = ()  # of the body, decompressed
    body: bytes = b""
    events: Events = Events(())
    torn: bool = False  # the body stops inside an event
    text: str = ""  # without inline reasoning


def open_calls(exchanges: Sequence[Exchange], max_inflated: int) -> list[Opened]:
    """A step at a time for all of them. One step's code fits in the CPU's caches; all steps' code does not."""
    calls = [_unwrap(exchange, max_inflated) for exchange in exchanges]
    answered = [(call, call.carrier, call.dialect) for call in calls if call.carrier and call.dialect]
    for call, _, dialect in answered:
        _read_events(call, dialect)
    for call, carrier, dialect in answered:
        _measure(call, carrier, dialect)
    for call in calls:
        if call.carrier:
            _read_request(call, call.carrier, max_inflated)
    return calls


def _unwrap(exchange: Exchange, max_inflated: int) -> Opened:
    headers = {name.lower(): value for name, value in exchange.response_headers}
    carrier, model = recognise(exchange.method, exchange.target)
    call = Opened(exchange, headers, shape := Shape(), Reply(), carrier, model)
    if not LIMIT_NAMES.isdisjoint(headers):
        shape.requests_headroom = headroom(headers, REQUEST_LIMITS)
        shape.tokens_headroom = headroom(headers, TOKEN_LIMITS)
    status = exchange.status or 0
    if status >= 400:
        call.body = b"".join(_response(call, max_inflated) or ())
        call.reply.error = _error_body(call.body[:_LONGEST_ERROR])
    elif carrier and 200 <= status < 300:
        chunks = _response(call, max_inflated)
        label = headers.get(b"content-type", b"")
        if not chunks:
            shape.streamed = bool(_STREAM_TYPES.search(label))
        if chunks is not None:
            call.chunks, call.body = chunks, b"".join(chunks)
            call.events = split(call.body, label)
            call.dialect = carrier.speaker(model or "", call.events.payloads)
    return call


def _read_request(call: Opened, carrier: Dialect, max_inflated: int) -> None:
    call.request = _request(call.exchange, max_inflated)
    call.ask = ask = (call.dialect or carrier).ask(call.request)
    in_body, in_path = name_of(ask.model) if ask else None, call.path_model
    # An Azure deployment is only the customer's name for a model.
    by_body = not in_path or (in_body and b"/deployments/" in call.exchange.target)
    call.shape.api, call.shape.model = carrier.api, in_body if by_body else name_of(in_path)


def _request(exchange: Exchange, limit: int) -> bytes:
    body = exchange.request_body or b""
    if body.startswith(b'{"'):  # as no compressed body does
        return body
    encoding = b",".join(value for name, value in exchange.request_headers if name.lower() == b"content-encoding")
    try:
        return b"".join(inflate((body,), encoding, limit))
    except Opaque:
        return b""


def _response(call: Opened, limit: int) -> Sequence[bytes] | None:
    chunks = call.exchange.response_chunks
    try:
        return None if chunks is None else inflate(chunks, call.headers.get(b"content-encoding", b""), limit)
    except Opaque:
        return None


def _error_body(body: bytes) -> Any:
    whole = next(filter(None, map(parse, split(body).payloads)), None)
    error = dig(whole, "error")
    if isinstance(error, dict):
        return error
    return whole if isinstance(whole, dict) else body.decode(errors="replace").strip()


def _read_events(call: Opened, dialect: Dialect) -> None:
    reply = call.reply
    call.torn = call.events.torn
    if end_of := call.events.end_of:
        call.shape.streamed = True
        if (first := _read_stream(call, dialect)) is not None:
            call.shape.first_token_seconds = _arrival(call, end_of(first))
    else:
        reply.closed = True
        events = _decode(call, dialect, 0)[0]
        dialect.read(events, reply)
        if events and events[0].error:
            reply.error = events[0].error


def _measure(call: Opened, carrier: Dialect, dialect: Dialect) -> None:
    reply, shape = call.reply, call.shape
    tokens = carrier.amend(call.events.payloads, call.headers, reply, dialect.tokens(reply.usage))
    shape.input_tokens, shape.output_tokens = tokens.input, tokens.output
    shape.cached_tokens, shape.reasoning_tokens = tokens.cached, tokens.reasoning
    # On Azure the body may name only the deployment.
    served = call.headers.get(b"x-ms-served-model")
    shape.served_model = name_of(served.decode("latin-1") if served else reply.model)
    shape.finish_reason = name_of(str(reply.finish) if type(reply.finish) is int else reply.finish)
    text = "".join(reply.text)
    call.text = without_thinking(text)
    reply.reasoned |= call.text is not text
    if reply.known:
        shape.text_chars, shape.tool_calls = len(text), len(reply.calls)


def _read_stream(call: Opened, dialect: Dialect) -> int | None:
    """Returns the place of the payload that held the first token."""
    reply, first, error, ended = call.reply, None, None, False
    for start in range(0, len(call.events.payloads), _RUN):
        events, skipped, last_word = _decode(call, dialect, start)
        index = 0
        while first is None and index < len(events):
            dialect.read((events[index],), reply)
            if reply.has_content():
                first = start + _place(index, skipped)
            index += 1
        dialect.read(events[index:], reply)
        for event in events:
            if event.error:
                error = event.error
        ended |= last_word
    reply.error = error or reply.error
    reply.closed |= ended
    return first


def _decode(call: Opened, dialect: Dialect, start: int) -> tuple[list[Any], list[int], bool]:
    """A run's events, the places in it of payloads that were not events, and whether one was the last word."""
    payloads, strictly = call.events.payloads, dialect.event.strictly
    events: list[Any] = []
    skipped: list[int] = []
    ended = False
    for payload in payloads[start : start + _RUN]:
        try:
            events.append(strictly(payload))
        except BAD_JSON:
            words = payload.strip()
            if words.startswith((b"{", b"\xef\xbb\xbf{")):
                if event := dialect.event(words):
                    events.append(event)
                    continue
                if start + len(events) + len(skipped) == len(payloads) - 1 and cut_short(words):
                    call.torn = True
                else:
                    call.reply.garbled = True
            elif call.events.end_of is None:
                call.reply.garbled, call.torn = bool(words), not words
            ended |= words == dialect.last_payload
            skipped.append(len(events) + len(skipped))
    return events, skipped, ended


def _place(index: int, skipped: list[int]) -> int:
    """Which payload the event with this index came from."""
    for place in skipped:
        index += place <= index
    return index


def _arrival(call: Opened, offset: int) -> float | None:
    for chunk, seconds in zip(call.chunks, call.exchange.chunk_seconds, strict=False):
        offset -= len(chunk)
        if offset <= 0:
            return seconds
    return None


def without_thinking(text: str) -> str:
    """Some hosts leave reasoning in the text. Where the prompt's template opened the tag, only its end is seen."""
    if "<" not in text:  # a single character is found ten times faster than a tag
        return text
    if opening := _THINKING.match(text):
        return text.partition(f"</{opening[1]}>")[2].lstrip()
    end = text.find("\n</think>\n")
    return text if end < 0 or "<think>" in text[:end] else text[end + len("\n</think>") :].lstrip()
