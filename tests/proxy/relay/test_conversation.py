"""The connection logic alone, driven by scripts of wire events and a clock that the test turns."""

import gc
from itertools import pairwise

import h11
import pytest
from hypothesis import given
from hypothesis import strategies as st

from proxy.relay.call import Call
from proxy.relay.conversation import CLOSING_SECONDS, HEAD_SECONDS, IDLE_SECONDS
from proxy.relay.messages import MAX_HEAD, Message, ResponseReader
from shadow.exchange import Ending
from tests.support.relay_script import GET, H2C, HANDSHAKE, SWITCH, UPLOAD, Script
from tests.support.upstream import LAST_CHUNK, OK, STREAM, answer, chunk, post


def test_a_call_costs_one_write_each_way():
    script = Script(post(host=b"up")).down(OK)
    assert (script.line.writes, script.client.writes) == ([post(host=b"up")], [OK])
    assert (script.line.ends, script.client.ends, script.endings) == (["release"], [], [Ending.COMPLETE])


def test_events_that_arrive_together_leave_in_one_write():
    script = Script(GET).down(STREAM, chunk(b"a") + chunk(b"b"), chunk(b"c")[:2], chunk(b"c")[2:], LAST_CHUNK)
    assert [data for data in script.client.writes if data] == [STREAM, chunk(b"ab"), chunk(b"c"), LAST_CHUNK]


@pytest.mark.parametrize(
    ("pieces", "body"),
    [
        ([b"6\r\n", chunk(b"b"), b"\r\n"], chunk(b"b")),
        ([b"1", chunk(b"b"), b"x" * 14 + b"\r\n"], b"b\r\n" + b"x" * 14),
        ([chunk(b"b") + b"6\r\n", chunk(b"c"), b"\r\n"], b"b" + chunk(b"c")),
        ([b"7\r\n\n", chunk(b"b"), b"\r\n"], b"\n" + chunk(b"b")),
    ],
)
def test_what_only_looks_like_a_whole_chunk_is_not_taken_for_one(pieces, body):
    script = Script(GET).down(STREAM, chunk(b"a"), *pieces, chunk(b"z"), LAST_CHUNK)
    assert script.observer.calls[0].response == read_by_h11(h11.CLIENT, script.client.sent)[1] == b"a" + body + b"z"


@pytest.mark.parametrize("events", [3, 33, 100])
@pytest.mark.parametrize(
    "end",
    [
        lambda script: script.down(LAST_CHUNK),
        lambda script: script.line.call.upstream_closed(False),
        lambda script: script.conversation.client_left(),
    ],
    ids=["whole", "cut", "left"],
)
def test_the_tap_gets_every_event_and_its_time_however_the_stream_ends(events, end):
    script = Script(GET).down(STREAM)
    for second in range(events):
        script.down(chunk(b"%d," % second)).wait(1)
    seen = script.observer.calls[0]
    assert len(seen.arrivals) > events - 32
    end(script)
    assert (seen.response, seen.arrivals) == (b"".join(b"%d," % n for n in range(events)), list(range(events)))


def test_an_http_10_client_gets_no_chunk_of_a_long_stream():
    script = Script(b"GET / HTTP/1.0\r\n\r\n").down(STREAM, chunk(b"a"), chunk(b"b"), chunk(b"c"), LAST_CHUNK)
    assert script.client.sent.endswith(b"\r\n\r\nabc")


def test_bytes_are_forwarded_before_the_tap_sees_them():
    script, shown = Script(UPLOAD), []
    seen = script.observer.calls[0]
    seen.request_data = lambda data: shown.append(data in script.line.sent)
    seen.response_data = lambda data, at: shown.append(data in script.client.sent)
    script.up(chunk(b"question") + LAST_CHUNK)
    script.down(answer(b"reply"))
    assert shown == [True, True]


def test_a_target_with_unescaped_punctuation_goes_as_it_came():
    request = post(path=b'/v1/a|{x}^?q="[1]"%zz', host=b"up")
    assert Script(request).line.sent == request


def test_hop_by_hop_headers_go_but_never_the_framing():
    hops = b"Connection: X-Hop, Content-Length, Host\r\nx-hop: 1\r\nKeep-Alive: timeout=5\r\nTE: trailers\r\n"
    script = Script(post(headers=hops + b"Proxy-Authorization: Basic x\r\n")).down(answer(b"ok", hops))
    assert (script.line.sent, script.client.sent) == (post(host=b"up"), OK)


def test_trailers_stay_trailers_and_carry_no_mark():
    trailers = b"0\r\nX-Sum: 1\r\n\r\n"
    script = Script(UPLOAD + chunk(b"a") + b"0\r\nX-Sum: 1\r\nx-sidecanary-source: x\r\n\r\n")
    script.down(STREAM + chunk(b"b") + trailers)
    assert (script.line.sent, script.client.sent) == (UPLOAD + chunk(b"a") + trailers, STREAM + chunk(b"b") + trailers)


def test_interim_responses_are_relayed_and_do_not_free_the_line():
    request = post(b"body", headers=b"Expect: 100-continue\r\n", host=b"up")
    interim = b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n"
    script = Script(request[:-4]).down(interim)
    assert (script.line.sent, script.client.sent, script.line.ends) == (request[:-4], interim, [])
    script.up(b"body")
    script.down(OK)
    assert (script.client.sent, script.line.ends, script.observer.calls[0].status) == (interim + OK, ["release"], 200)


@pytest.mark.parametrize("framing", [b"Content-Length: 9\r\n", b"Transfer-Encoding: chunked\r\n", b""])
@pytest.mark.parametrize(("method", "status"), [(b"HEAD", b"200 OK"), (b"GET", b"304 Same"), (b"GET", b"204 None")])
def test_a_response_without_a_body_ends_at_its_head(method, status, framing):
    head = b"HTTP/1.1 %b\r\n%b\r\n" % (status, framing)
    script = Script(GET.replace(b"GET", method) + GET).down(head).down(OK)
    assert (script.client.sent, script.endings) == (head + OK, [Ending.COMPLETE] * 2)


def test_pipelined_requests_take_turns_and_stop_the_reading():
    script = Script(post(b"1") + post(b"2") + post(b"3")[:-1])
    assert (len(script.lines), script.client.paused) == (1, True)
    script.down(answer(b"one")).down(answer(b"two"))
    assert not script.client.paused
    script.up(b"3")
    script.down(answer(b"three"))
    assert script.client.sent == answer(b"one") + answer(b"two") + answer(b"three")
    assert [seen.request for seen in script.observer.calls] == [b"1", b"2", b"3"]


def test_a_bad_request_waits_for_the_good_one_before_it():
    script = Script(GET + b"junk\r\n").down(OK)
    assert script.client.sent.startswith(OK + b"HTTP/1.1 400 ")


@pytest.mark.parametrize("request_", [post(b"body", host=b"up"), UPLOAD + chunk(b"body") + LAST_CHUNK, GET])
def test_an_offer_of_h2c_is_dropped_and_the_body_kept(request_):
    offering = request_.replace(b"Host: up\r\n", b"Host: up\r\n" + H2C)
    script = Script(offering * 2).down(OK).down(OK)
    assert [line.sent for line in script.lines] == [request_] * 2


def test_a_websocket_holds_early_bytes_until_the_upstream_agrees():
    script = Script(HANDSHAKE + b"early")
    assert (script.line.sent, script.client.paused) == (HANDSHAKE, True)
    script.down(SWITCH + b"hello", b"more")
    script.up(b" late")
    script.wait(86400)
    assert (script.line.sent, script.client.sent) == (HANDSHAKE + b"early late", SWITCH + b"hellomore")
    script.conversation.client_left()
    assert (script.line.ends, script.endings) == (["close"], [Ending.UPGRADED])


def test_a_declined_websocket_smuggles_nothing():
    script = Script(HANDSHAKE + GET).down(answer(b"", status=b"401 No"))
    assert ([line.sent for line in script.lines], script.client.ends) == ([HANDSHAKE], ["linger"])


@pytest.mark.parametrize(
    "response",
    [
        SWITCH,
        b"SSH-2.0\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nX: " + b"x" * MAX_HEAD,
        STREAM.replace(b"chunked", b"chunked\t"),
        OK.replace(b"1.1", b"2.0"),
    ],
    ids=range(7),
)
def test_an_unreadable_response_is_a_502(response):
    script = Script(GET).down(response[:20], response[20:], b"x" * 20)
    assert (script.error, script.line.ends, script.endings) == ("bad_response", ["abort"], [Ending.UPSTREAM_BROKE])


@pytest.mark.parametrize("surplus", [answer(b"another's"), b"HTTP/1.1 2", b"junk"])
def test_a_line_that_says_too_much_is_not_used_again(surplus):
    script = Script(GET).down(OK + surplus)
    assert (script.client.sent, script.line.ends, script.endings) == (OK, ["abort"], [Ending.COMPLETE])


@pytest.mark.parametrize(("clean", "end", "ends"), [(True, LAST_CHUNK, []), (False, b"", ["close"])])
def test_a_body_that_ends_at_close_is_chunked_so_that_a_cut_shows(clean, end, ends):
    script = Script(GET).down(b"HTTP/1.0 200 OK\r\n\r\nsome")
    script.line.call.upstream_closed(clean)
    assert script.client.sent == b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + chunk(b"some") + end
    assert (script.client.ends, script.line.ends) == (ends, ["abort"])


def test_an_http_10_client_gets_no_chunks_and_no_interim_response():
    script = Script(b"GET / HTTP/1.0\r\n\r\n")
    script.down(b"HTTP/1.1 100 Continue\r\n\r\n" + STREAM + chunk(b"a") + LAST_CHUNK)
    assert script.line.sent == GET
    assert script.client.sent == b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\na"
    assert script.client.ends == ["close"]


def test_an_http_10_client_may_keep_its_connection():
    script = Script(b"GET / HTTP/1.0\r\nConnection: Keep-Alive\r\n\r\n").down(OK)
    assert (b"Connection: keep-alive" in script.client.sent, script.client.ends) == (True, [])


def test_an_early_answer_is_relayed_and_the_rest_of_the_upload_discarded():
    script = Script(UPLOAD)
    script.line.call.upstream_blocked(True)
    script.down(answer(b"big", status=b"413 Too Large"))
    script.up(chunk(b"more"))
    assert script.client.sent == b"HTTP/1.1 413 Too Large\r\nContent-Length: 3\r\nConnection: close\r\n\r\nbig"
    assert (script.client.paused, script.client.ends, script.line.ends) == (False, ["linger"], ["abort"])


@pytest.mark.parametrize(
    ("request_", "reason"),
    [
        (b"GET http://elsewhere.invalid/ HTTP/1.1\r\nHost: up\r\n\r\n", "not_a_proxy"),
        (b"CONNECT elsewhere.invalid:443 HTTP/1.1\r\nHost: up\r\n\r\n", "not_a_proxy"),
        (post(headers=b"Transfer-Encoding: chunked\r\n"), "malformed"),
        (post(headers=b"Content-Length: 3\r\n"), "malformed"),
        (post(headers=b"Host: other\r\n"), "malformed"),
        (post(headers=b"X: a\r\n folded\r\n"), "malformed"),
        (post(headers=b"X : a\r\n"), "malformed"),
        (post(headers=b"X: a\nY: b\r\n"), "malformed"),
        (post(path="/é".encode()), "malformed"),
        (post().replace(b": 2", b": +2"), "malformed"),
        (UPLOAD.replace(b"chunked", b"gzip, chunked"), "malformed"),
        (UPLOAD.replace(b"chunked", b"xchunked"), "malformed"),
        (UPLOAD.replace(b"chunked\r\n", b"chunked\t\r\n" + H2C), "malformed"),
        (UPLOAD.replace(b"1.1", b"1.0"), "malformed"),
        (UPLOAD.replace(b"1.1", b"1.0\r\nProxy-Connection: keep-alive"), "malformed"),
        (GET.replace(b"1.1", b"2.0"), "malformed"),
        (GET.replace(b"1.1", b"0.9"), "malformed"),
        (UPLOAD + b"zz\r\n", "malformed"),
        (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", "malformed"),
        (b"\x16\x03\x01\x02\x00", "malformed"),
        pytest.param(post(headers=b"X: %b\r\n" % (b"x" * MAX_HEAD)), "head_too_large", id="large"),
    ],
)
def test_what_is_ambiguous_or_not_for_a_base_url_is_refused(request_, reason):
    script = Script(request_, GET)
    assert (script.error, script.observer.rejections) == (reason, [reason])
    assert (script.lines, script.client.ends) == ([], ["linger"])


@pytest.mark.parametrize("start", [b"GET /", b"GET / HTTP/1.1\r\nX: ", UPLOAD + b"1;", UPLOAD + b"0\r\nX: "])
def test_nothing_endless_is_buffered(start):
    assert Script(start, *[b"x" * 1024] * (MAX_HEAD // 1024 + 1)).error == "head_too_large"


def test_a_large_head_within_the_limit_passes():
    request = post(headers=b"X: %b\r\n" % (b"x" * (MAX_HEAD - 200)), host=b"up")
    assert Script(request[:100], request[100:]).line.sent == request


def test_an_upload_that_turns_bad_is_never_completed_upstream():
    script = Script(UPLOAD + chunk(b"a"), b"zz\r\n")
    assert (script.error, script.line.sent, script.line.ends) == ("malformed", UPLOAD + chunk(b"a"), ["abort"])


ROUTES = [{"name": "short", "prefix": "/a"}, {"name": "long", "prefix": "/a/b", "upstream": "http://up/v1"}]


@pytest.mark.parametrize(
    ("path", "mark", "expected"),
    [
        (b"/a/b/v1/x?q", b"", ("long", "production", b"/v1/x?q")),
        (b"/a/bc", b"", ("short", "production", b"/bc")),
        (b"/a/x", b"the-secret probe long", ("long", "probe", b"/v1/a/x")),
        (b"/a/x", b"the-secre probe long", ("short", "production", b"/x")),
        (b"/a/x", b"\xff probe long", ("short", "production", b"/x")),
    ],
)
def test_the_longest_prefix_wins_unless_our_own_call_names_a_route(path, mark, expected):
    script = Script(post(path=path, headers=b"X-Sidecanary-Source: %b\r\n" % mark), routes=ROUTES)
    seen = script.observer.calls[0]
    assert (seen.route, seen.source, seen.target) == expected
    assert script.line.sent == post(path=seen.target, host=b"up")


@pytest.mark.parametrize(("path", "reason"), [(b"/x?key=hush", "no_route"), (b"/a/b/../hush", "dot_segment")])
def test_a_path_with_no_place_to_go_is_refused(path, reason):
    script = Script(post(path=path), routes=ROUTES)
    assert (script.error, script.lines, b"hush" in script.client.sent) == (reason, [], False)


def test_a_blocked_client_holds_back_the_upstream_and_the_next_call():
    script = Script(GET + GET)
    script.conversation.client_blocked(True)
    assert script.line.paused
    script.down(OK)
    assert len(script.lines) == 1
    script.conversation.client_blocked(False)
    assert len(script.lines) == 2


def test_ten_silent_minutes_are_survived_again_and_again():
    script = Script(GET)
    for data in (STREAM, chunk(b": ping\n\n"), LAST_CHUNK):
        script.wait(610)
        script.down(data)
    assert script.endings == [Ending.COMPLETE]


@pytest.mark.parametrize(
    ("request_", "stall", "seconds", "reason", "ending"),
    [
        (GET, lambda script: None, 900, "read_timeout", Ending.TIMED_OUT),
        (UPLOAD, lambda script: None, 600, "slow_client", Ending.CLIENT_LEFT),
        (UPLOAD, lambda script: script.line.call.upstream_blocked(True), 600, "write_timeout", Ending.TIMED_OUT),
        (GET, lambda script: script.conversation.client_blocked(True), 600, "slow_client", Ending.CLIENT_LEFT),
    ],
)
def test_a_timeout_blames_whoever_stalled(request_, stall, seconds, reason, ending):
    script = Script(request_)
    stall(script)
    script.wait(seconds - 1)
    assert not script.endings
    script.wait(1)
    assert (script.error, script.endings, script.line.ends) == (reason, [ending], ["abort"])


def test_a_trickling_head_gets_one_deadline_and_then_so_does_the_close():
    script = Script(b"GET / HTTP/1.1\r\n")
    for _ in range(4):
        assert not script.client.ends
        script.up(b"X: y\r\n")
        script.wait(HEAD_SECONDS / 4)
    script.up(b"X: y\r\n")
    script.wait(CLOSING_SECONDS)
    assert (script.error, script.client.ends) == ("slow_client", ["linger", "abort"])


def test_an_idle_client_is_closed_without_a_word_even_if_it_sends_blank_lines():
    script = Script(GET).down(OK)
    script.wait(IDLE_SECONDS - 1)
    script.up(b"\r\n")
    assert not script.client.ends
    script.wait(1)
    assert (script.client.sent, script.client.ends) == (OK, ["close"])


def test_draining_serves_a_request_that_has_begun_and_says_that_it_is_the_last():
    script = Script(GET[:9])
    script.conversation.drain()
    script.up(GET[9:] + GET)
    script.down(OK)
    assert (b"Connection: close" in script.client.sent, len(script.lines), script.client.ends) == (True, 1, ["linger"])


def test_finished_calls_leave_nothing_behind_even_for_the_garbage_collector():
    script = Script()

    def objects_after(calls):
        for _ in range(calls):
            script.up(post())
            script.down(STREAM, chunk(b"a"), LAST_CHUNK)
            script.lines.pop().call = None
            script.observer.calls.remove(script.observer.ended())
        return sum(type(item) in (Call, Message, ResponseReader) for item in gc.get_objects())

    gc.disable()
    try:
        assert objects_after(1) == objects_after(200)
    finally:
        gc.enable()


# Properties: h11, an independent parser, must read the same messages on both sides, however the bytes are cut.

FIELDS = st.lists(
    st.tuples(st.sampled_from([b"X-a", b"x-A", b"Cookie"]), st.sampled_from([b"", b"1", b"a, b:c", b"\xe9\t x"])),
    max_size=4,
)
PIECES = st.lists(st.binary(min_size=1, max_size=40) | st.sampled_from([LAST_CHUNK, OK, GET]), max_size=3)


def lines(fields):
    return b"".join(b"%b: %b\r\n" % field for field in fields)


@st.composite
def messages(draw, first_lines):
    head, pieces = draw(st.sampled_from(first_lines)) + lines(draw(FIELDS)), draw(PIECES)
    if draw(st.booleans()):
        return head + b"Content-Length: %d\r\n\r\n%b" % (len(body := b"".join(pieces)), body)
    body = b"".join(b"%X%b\r\n%b\r\n" % (len(data), draw(st.sampled_from([b"", b";a=b"])), data) for data in pieces)
    return head + b"Transfer-Encoding: chunked\r\n\r\n%b0\r\n%b\r\n" % (body, lines(draw(FIELDS)))


REQUESTS = messages([b"POST /a/%2f?b=c HTTP/1.1\r\nHost: up\r\n", b"PUT / HTTP/1.1\r\nhost: up\r\n" + H2C])
RESPONSES = messages([b"HTTP/1.1 200 OK\r\n", b"HTTP/1.1 529 \r\n", b"HTTP/1.1 103 Hi\r\n\r\nHTTP/1.1 400 Not So\r\n"])


def read_by_h11(role, data):
    connection, story, body = h11.Connection(role), [], b""
    if role is h11.CLIENT:
        connection.send(h11.Request(method="GET", target="/", headers=[("Host", "up")]))
    connection.receive_data(data)
    while (event := connection.next_event()) is not h11.NEED_DATA:
        if isinstance(event, h11.Data):
            body += event.data
            continue
        headers = [field for field in event.headers.raw_items() if b"%b: %b\r\n" % field not in H2C]
        story.append([getattr(event, part, None) for part in ("method", "target", "status_code", "reason")] + headers)
        if isinstance(event, h11.EndOfMessage):
            return story, body, connection.trailing_data[0]
    return None


def cut(data, draw):
    anywhere = st.sets(st.integers(1, len(data) - 1), max_size=8).map(sorted)
    return [data[a:b] for a, b in pairwise([0, *draw(anywhere | st.just(range(1, len(data)))), len(data)])]


@given(st.lists(st.tuples(REQUESTS, RESPONSES), min_size=1, max_size=3), st.data())
def test_h11_reads_the_same_messages_on_both_sides_under_any_split(calls, data):
    script = Script(*cut(b"".join(request for request, _ in calls), data.draw))
    for at, (request, response) in enumerate(calls):
        script.client.writes.clear()
        script.down(*cut(response, data.draw))
        asked, answered = read_by_h11(h11.SERVER, request), read_by_h11(h11.CLIENT, response)
        assert read_by_h11(h11.SERVER, script.lines[at].sent) == asked
        assert read_by_h11(h11.CLIENT, script.client.sent) == answered
        seen = script.observer.calls[at]
        assert (seen.request, seen.response, seen.ending) == (asked[1], answered[1], Ending.COMPLETE)


def damaged(message, draw):
    at = draw(st.integers(0, len(message) - 1))
    return message[:at] + draw(st.sampled_from([b"", b"\n", b"\r", b" ", b"\0", b"9", b":"])) + message[at + 1 :]


@given(REQUESTS, st.data())
def test_a_damaged_request_is_refused_or_forwarded_alike_under_any_split(request, data):
    request = damaged(request, data.draw)
    whole, split = Script(request), Script(*cut(request, data.draw))
    assert whole.client.sent[:12] == split.client.sent[:12]
    if whole.lines and whole.line.call.request.complete:
        assert read_by_h11(h11.SERVER, whole.line.sent) == read_by_h11(h11.SERVER, split.line.sent)


@given(RESPONSES, st.data())
def test_a_response_cut_anywhere_never_looks_whole(response, data):
    script = Script(GET).down(response[: data.draw(st.integers(0, len(response) - 1))])
    script.line.call.upstream_closed(True)
    assert script.endings == [Ending.UPSTREAM_BROKE]
    if script.observer.calls[0].status is None:
        assert script.error == "upstream_closed"
    else:
        assert read_by_h11(h11.CLIENT, script.client.sent) is None
        assert script.client.ends == ["close"]
