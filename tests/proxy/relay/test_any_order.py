"""Messages, damaged or not, cut anywhere and mixed with every other event. h11 judges what came out on each side."""

import random

import h11

from proxy.relay.failures import Failure
from shadow.exchange import Ending
from tests.support.relay_script import GET, H2C, HANDSHAKE, SWITCH, UPLOAD, Script
from tests.support.upstream import LAST_CHUNK, OK, STREAM, answer, chunk, post

CHUNKS = chunk(b"a") + chunk(OK) + chunk(b"b\r\n\r\n")
REQUESTS = [
    *(GET, HANDSHAKE, post(b"body"), UPLOAD + CHUNKS + LAST_CHUNK, UPLOAD + CHUNKS + b"0\r\nX-Sum: 1\r\n\r\n"),
    *(GET.replace(b"GET", b"HEAD"), GET.replace(b"1.1", b"1.0"), post(b"body").replace(b"1.1", b"1.0")),
]
RESPONSES = [
    *(OK, OK, SWITCH, STREAM + CHUNKS + LAST_CHUNK, STREAM + CHUNKS + b"0\r\nX-Sum: 1\r\n\r\n"),
    *(b"HTTP/1.0 200 OK\r\n\r\nto the end", b"HTTP/1.1 204 None\r\n\r\n", answer(b"", status=b"304 Same")),
    *(b"HTTP/1.1 %d Soon\r\n\r\n%b" % (status, OK) for status in (100, 103, 199)),
]
HEADERS = [
    *(H2C, b"Connection: close\r\n", b"Connection: keep-alive\r\n", b"Proxy-Connection: keep-alive\r\n"),
    *(b"Connection: upgrade\r\n", b"Upgrade: websocket\r\n", b"Connection: host, x-sum\r\n", b"Host: a\r\n", b"X:\r\n"),
    *(b"Content-Length: 0\r\n", b"Content-Length: 4\r\n", b"Content-Length: 4 \r\n", b"Expect: 100-continue\r\n"),
    *(b"Transfer-Encoding: chunked\r\n", b"Transfer-Encoding: chunked\t\r\n", b"Transfer-Encoding: \r\n"),
]
JUNK = [b"", b"\r", b"\n", b"\r\n", b" ", b"\t", b"0", b"2", b":", b";", b",", b"\xff"]


def spoiled(message, dice):
    while dice.random() < 0.35:
        at = dice.choice([at + 2 for at in range(len(message)) if message.startswith(b"\r\n", at)] or [0])
        message = message[:at] + dice.choice(HEADERS) + message[at:]
    while dice.random() < 0.15:
        at = dice.randrange(len(message))
        message = message[:at] + dice.choice(JUNK) + message[at + dice.randrange(3) :]
    return message


def piece(data, dice):
    """All, a line, a chunk or any few bytes, and the rest."""
    line = data.find(b"\n") + 1
    at = dice.choice([len(data), len(data), line, data.find(b"\n", line) + 1, dice.randrange(12)]) or 1
    return data[:at], data[at:]


def play(seed):
    dice, script = random.Random(seed), Script()
    conversation, client = script.conversation, script.client
    up, down = b"".join(spoiled(dice.choice(REQUESTS), dice) for _ in range(4)), {}
    for _ in range(60):
        line = script.line if script.lines and not script.line.ends else None
        roll = dice.random()
        if roll < 0.4 and up and not client.paused:
            data, up = piece(up, dice)
            script.up(data)
        elif roll < 0.9 and line and not line.paused:
            if rest := down.setdefault(line, spoiled(dice.choice(RESPONSES), dice)):
                data, down[line] = piece(rest, dice)
                script.down(data)
            elif roll < 0.6:
                line.call.upstream_closed(clean=True)
        elif 0.9 < roll < 0.94:
            conversation.client_blocked(not conversation.blocked)
        elif 0.94 < roll < 0.97 and line:
            line.call.upstream_blocked(not line.call.blocked)
        elif roll > 0.997 and line:
            line.call.fail(Failure.CONNECT)
        elif roll > 0.99:
            dice.choice([conversation.drain, conversation.shut_down, lambda: script.wait(dice.choice([61, 901]))])()
        if "abort" in client.ends:
            break
    conversation.client_left()
    return script


def read(role, data, method="GET"):
    """One message's body and what follows it, or None if it is not whole. h11 raises on what is not HTTP."""
    connection, body = h11.Connection(role), b""
    if role is h11.CLIENT:
        connection.send(h11.Request(method=method, target="/", headers=[("Host", "up"), ("Upgrade", "websocket")]))
    connection.receive_data(data)
    while (event := connection.next_event()) not in (h11.NEED_DATA, h11.PAUSED):
        if isinstance(event, h11.Data):
            body += event.data
        elif isinstance(event, h11.EndOfMessage):
            return body, connection.trailing_data[0]
    return None


def check(seed):
    script = play(seed)
    answers = script.client.sent
    for line, seen in zip(script.lines, script.observer.calls, strict=True):
        assert len(line.ends) == len(seen.endings) == 1
        if seen.ending is Ending.UPGRADED:
            return
        asked = read(h11.SERVER, line.sent)
        assert asked in (None, (seen.request, b""))
        assert asked or line.ends == ["abort"]
        answered = read(h11.CLIENT, answers, seen.method) if answers else None
        if answered is None:
            assert seen.ending is not Ending.COMPLETE or line.call.request.http10
            assert seen is script.observer.calls[-1]
            return
        body, answers = answered
        assert (seen.ending, body) == (Ending.COMPLETE, seen.response) or seen.status is None


def test_no_order_of_events_mixes_up_messages_or_leaves_a_call_open():
    for seed in range(1500):
        check(seed)
