"""The framings, given seeded soups of their own parts."""

import random
import re

from shadow.wire import framing
from tests.support.answers import frame

LINES = [b"data: a", b"data:b", b'data: {"c": "data: d"}', b"data:", b": data: e", b"event: f", b"id: 1", b"", b"", b""]
PARTS = [
    *(b"data:", b"event: error", b"error:", b"\n", b"\r", b"\r\n", b"\n\n", b" ", b"\xef\xbb\xbf", b"\0", b"\xff"),
    *(b"{", b"}", b"[", b"]", b",", b'"', b"\\", b'{"a": 1}', b'{"error": []}', b"NaN", b"1e999", b"[" * 2000),
    *(frame("chunk", {"bytes": "e30="}), frame("a%b", {}), frame("throttled", b"", "exception"), frame("a", {})[:40]),
]


def as_browsers_read(body):
    events, data = [], []
    for line in [*re.split(rb"\r\n|\r|\n", body), b""]:
        if line.startswith(b"data:"):
            data += line[5:].split()
        elif not line and data:
            events, data = [*events, data], []
    return events


def check_events(seed):
    dice = random.Random(seed)
    endings = dice.sample([b"\n", b"\r\n", b"\r"], dice.choice([1, 1, 2, 3]))
    body = b"".join(line + dice.choice(endings) for line in [b": hello", *dice.choices(LINES, k=12)])
    assert [words for payload in framing.split(body).payloads if (words := payload.split())] == as_browsers_read(body)


def check_offsets(seed):
    dice = random.Random(seed)
    body = b"".join(dice.choices(PARTS, k=dice.randrange(12)))
    events = framing.split(body, dice.choice([b"", b"application/x-ndjson"]))
    ends = [events.end_of(index) for index in range(len(events.payloads))] if events.end_of else []
    assert [0, *ends, len(body)] == sorted([0, *ends, len(body)])


def test_server_sent_events_are_read_as_browsers_read_them(monkeypatch):
    for seed in range(3000):
        monkeypatch.setattr(framing, "_WINDOW", 1 + seed % 100)
        check_events(seed)


def test_any_bytes_split_into_events_that_end_in_order_within_the_body():
    for seed in range(3000):
        check_offsets(seed)
