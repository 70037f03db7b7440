import gc
import json
import os
import socket
import ssl
import tracemalloc
from contextlib import suppress

import pytest

from probes.errors import InputError
from proxy.config import Options, load
from proxy.routes import Route
from shadow.exchange import Ending
from tests.support.processes import eventually, free_port, listening
from tests.support.upstream import LAST_CHUNK, OK, STREAM, answer, chunk, echo, in_background, post

pytestmark = pytest.mark.intercept


def error_type(response):
    return json.loads(response.body)["error"]["type"]


@pytest.fixture
def door(world):
    """One whose route plays no part in the test."""
    return world.door(world.route(world.upstream()))


def test_another_port_of_a_routed_host_keeps_its_own_certificate_and_is_not_observed(world, door):
    other = world.upstream(serve=echo)
    context = ssl.create_default_context(cafile=world.authority.file)
    client = world.peer(context.wrap_socket(door.tunnel("127.0.0.1", other.port), server_hostname="127.0.0.1"))
    client.send(post(b"private"))
    assert client.message().body == b"private"
    assert world.observer.calls == []


def test_a_tunnel_carries_a_greeting_and_a_half_close(world, door):
    other = world.upstream(tls=False)
    client, server = world.peer(door.tunnel("127.0.0.1", other.port)), other.accept()
    server.send(b"220 ready\r\n")
    assert client.exactly(11) == b"220 ready\r\n"
    client.send(b"\x00\xff")
    client.socket.shutdown(socket.SHUT_WR)
    assert server.rest() == b"\x00\xff"
    sent = in_background(lambda: (server.send(bytes(5_000_000)), server.close()))
    assert client.rest() == bytes(5_000_000)
    sent.result()


@pytest.mark.parametrize("who", [0, 1])
def test_a_reset_passes_through_a_tunnel_as_a_reset(world, door, who):
    other = world.upstream(tls=False)
    ends = [world.peer(door.tunnel("127.0.0.1", other.port)), other.accept()]
    ends[who].reset()
    with pytest.raises(ConnectionResetError):
        ends[1 - who].rest()


def test_a_tunnel_holds_back_a_sender_whose_peer_does_not_read(world, door):
    other = world.upstream(tls=False)
    assert world.peer(door.tunnel("127.0.0.1", other.port)).flood() < 50 << 20


def test_a_connect_that_cannot_be_served_gets_the_reason(world, door):
    for authority, status, kind in [
        (f"127.0.0.1:{world.closed_port()}", b" 502 ", "connect"),
        (f"127.0.0.1:{door.port}", b" 508 ", "loop"),
        ("127.0.0.1", b" 400 ", "malformed"),
        ("127.0.0.1:99999", b" 400 ", "malformed"),
    ]:
        sock, head = door.ask(authority)
        assert status in head
        assert json.loads(world.peer(sock).rest())["error"]["type"] == f"sidecanary_{kind}"


def test_an_endless_head_is_refused(world, door):
    client = world.peer(socket.create_connection(("127.0.0.1", door.port)))
    client.send(b"CONNECT " + b"a" * 140_000)
    eventually(lambda: world.observer.rejections == ["head_too_large"])


def test_the_port_used_as_a_base_url_says_so(world, door):
    client = world.peer(socket.create_connection(("127.0.0.1", door.port)))
    client.send(post())
    response = client.message()
    assert (response.status, b"not a base URL" in response.body) == (400, True)


def test_plain_requests_with_a_full_url_are_forwarded_and_only_a_route_s_are_observed(world):
    routed, other = world.upstream(tls=False), world.upstream(tls=False)
    client = world.peer(socket.create_connection(("127.0.0.1", world.door(world.route(routed)).port)))
    for upstream in (other, routed):
        host, extra = upstream.authority.encode(), b"Proxy-Connection: keep-alive\r\nX-Mine: 1\r\n"
        client.send(post(b"hello", b"http://%b/v1/x?a=%%2f" % host, extra, host))
        server = upstream.accept()
        request = server.message()
        assert (request.target, request.body) == (b"/v1/x?a=%2f", b"hello")
        assert request.headers == [(b"Host", host), (b"X-Mine", b"1"), (b"Content-Length", b"5")]
        server.send(STREAM + chunk(b"one"))
        assert (client.head().status, client.chunk()) == (200, b"one")
        server.send(LAST_CHUNK)
        assert (client.chunk(), client.exactly(2)) == (b"", b"\r\n")
    assert [(call.route, bytes(call.response)) for call in world.observer.calls] == [("main", b"one")]


def test_path_and_host_go_as_sent_and_the_path_picks_among_routes_to_one_host(world):
    upstream = world.upstream()
    door = world.door(world.route(upstream, "a", "/team"), world.route(upstream, "b", "/team/b"))
    client, servers = world.client(door, upstream), {}
    for path, route in [(b"/team/b/v1/x", "b"), (b"/team/bb", "a"), (b"/v1/../elsewhere?q=/team/b/", "a")]:
        client.send(post(path=path, host=b"As.Typed:443", headers=b"X-Sidecanary-Source: x probe b\r\n"))
        server = servers[route] = servers.get(route) or upstream.accept()
        request = server.message()
        assert (request.target, request.headers) == (path, [(b"Host", b"As.Typed:443"), (b"Content-Length", b"2")])
        server.send(OK)
        assert client.message().body == b"ok"
        call = world.observer.ended()
        assert (call.route, call.source, call.target) == (route, "production", path)


def test_an_upstream_that_is_not_trusted_gets_no_request(world):
    upstream = world.upstream()
    client = world.client(world.door(world.route(upstream, ca_file=None)), upstream)
    client.send(post())
    assert error_type(client.message()) == "sidecanary_tls"
    assert (world.observer.ended().ending, upstream.peers) == ("connect_failed", [])


def test_the_route_s_client_certificate_is_presented(world, tmp_path):
    context = world.authority.server()
    world.authority.ca.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    upstream = world.upstream(context, serve=echo)
    world.authority.ca.issue_cert("app.test").private_key_and_cert_chain_pem.write_to_path(tmp_path / "app.pem")
    client = world.client(world.door(world.route(upstream, client_cert_file=tmp_path / "app.pem")), upstream)
    client.send(post(b"hello"))
    assert client.message().body == b"hello"


def test_an_app_that_does_not_trust_the_door_is_counted_and_told_once(world, caplog):
    upstream = world.upstream()
    door = world.door(world.route(upstream))
    for _ in range(2):
        with pytest.raises(ssl.SSLCertVerificationError):
            context = ssl.create_default_context(cafile=world.authority.file)
            context.wrap_socket(door.tunnel("127.0.0.1", upstream.port), server_hostname="127.0.0.1")
    eventually(lambda: world.observer.rejections == ["client_tls"] * 2)
    assert caplog.text.count("sidecanary ca bundle") == 1


@pytest.fixture
def no_proxies(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)


@pytest.mark.parametrize("secure", [False, True])
def test_tunnels_and_calls_go_through_the_egress_proxy(world, monkeypatch, no_proxies, secure):
    egress = world.upstream(tls=secure)
    monkeypatch.setenv("HTTPS_PROXY", egress.url.replace("://", "://me:pw@"))
    monkeypatch.setenv("SSL_CERT_FILE", str(world.authority.file))
    door = world.door(Route(name="main", upstream="https://provider.test"))

    opening = in_background(door.tunnel, "other.test", 8443)
    proxy = egress.accept()
    asked = proxy.head()
    assert (asked.target, asked.get(b"proxy-authorization")) == (b"other.test:8443", b"Basic bWU6cHc=")
    proxy.send(b"HTTP/1.1 200 OK\r\n\r\n")
    client = world.peer(opening.result())
    client.send(b"ping")
    assert proxy.exactly(4) == b"ping"
    proxy.send(b"pong")
    assert client.exactly(4) == b"pong"

    client = world.peer(door.connect("provider.test", 443))
    client.send(post())
    proxy = egress.accept()
    assert proxy.head().target == b"provider.test:443"
    proxy.send(answer(b"", status=b"403 Forbidden"))
    assert error_type(client.message()) == "sidecanary_egress_proxy"


@pytest.mark.parametrize("spelling", ["http://127.0.0.1:%d", "localhost:%d/"])
def test_the_door_is_never_its_own_egress_proxy(world, monkeypatch, no_proxies, tmp_path, spelling):
    upstream, port = world.upstream(world.authority.server("provider.test"), serve=echo), free_port()

    async def look_up(host, _):
        assert host == "provider.test"
        return [(socket.AF_INET, ("127.0.0.1", upstream.port))]

    monkeypatch.setattr("proxy.relay.dial.look_up", look_up)
    monkeypatch.setenv("https_proxy", spelling % port)
    route = {"name": "main", "upstream": "https://provider.test", "ca_file": str(world.authority.file)}
    (path := tmp_path / "config.yaml").write_text(json.dumps({"routes": [route], "intercept": {"listen": port}}))
    door = world.door(*load(Options(config=str(path))).routes, listen=port)
    client = world.peer(door.connect("provider.test", 443))
    client.send(post(b"hello"))
    assert client.message().body == b"hello"
    assert len(world.observer.calls) == 1


def test_new_routes_apply_to_new_calls_and_a_bad_one_changes_nothing(world):
    first, second = world.upstream(serve=echo), world.upstream(serve=echo)
    door = world.door(world.route(first))
    door.update([world.route(second, "second")])
    with pytest.raises(InputError, match="this sidecar itself"):
        door.update([Route(name="loop", upstream=door.url)])
    client = world.client(door, second)
    client.send(post())
    assert (client.message().status, world.observer.ended().route) == (200, "second")
    with pytest.raises(ssl.SSLCertVerificationError):  # the upstream's own certificate, through a tunnel
        world.client(door, first)


def test_a_port_in_use_is_a_plain_error(world):
    upstream = world.upstream()
    with pytest.raises(InputError, match=f"cannot listen on 127.0.0.1:{upstream.port}: .*in use"):
        world.door(world.route(upstream), listen=upstream.port)


def test_a_drain_waits_for_tunnels_but_not_for_idle_connections(world):
    upstream, other = world.upstream(), world.upstream(tls=False)
    door = world.door(world.route(upstream))
    idle = [
        world.peer(socket.create_connection(("127.0.0.1", door.port))),
        world.peer(door.tunnel("127.0.0.1", upstream.port)),
        world.client(door, upstream),
    ]
    client, server = world.peer(door.tunnel("127.0.0.1", other.port)), other.accept()
    drained = in_background(door.drain, 90)
    assert all(peer.sees_close() for peer in idle)
    assert not listening(door.port)
    server.send(b"late")
    assert (client.exactly(4), drained.done()) == (b"late", False)
    server.close()
    client.close()
    drained.result(20)


def test_a_drain_neither_waits_for_a_handshake_nor_blames_the_app(world):
    upstream = world.upstream()
    door = world.door(world.route(upstream))
    client = world.peer(door.tunnel("127.0.0.1", upstream.port))
    door.drain(600)
    assert (client.rest(), world.observer.rejections) == (b"", [])


def test_a_request_that_comes_with_the_connect_is_served(world):
    upstream = world.upstream(tls=False, serve=echo)
    client = world.peer(socket.create_connection(("127.0.0.1", world.door(world.route(upstream)).port)))
    client.send(b"CONNECT 127.0.0.1:%d HTTP/1.1\r\n\r\n" % upstream.port + post(b"early"))
    assert world.observer.ended().response == b"early"


def say_with_the_handshake_s_end(world, upstream, protocol, data):
    """Returns the app's TLS, and a function that runs one of its methods over the socket."""
    door = world.door(world.route(upstream))
    sock, incoming, outgoing = world.enter(door.tunnel("127.0.0.1", upstream.port)), ssl.MemoryBIO(), ssl.MemoryBIO()
    app = door.context(protocol).wrap_bio(incoming, outgoing, server_hostname="127.0.0.1")

    def drive(step):
        while True:
            with suppress(ssl.SSLWantReadError):
                return step()
            sock.sendall(outgoing.read())
            if not incoming.write(sock.recv(65536)):
                incoming.write_eof()

    drive(app.do_handshake)
    app.write(data)
    sock.sendall(outgoing.read())
    return app, drive


def test_http2_that_comes_with_the_handshake_s_end_is_answered_with_settings_first(world):
    settings, acknowledgement = b"\4\0", b"\0\0\0\4\1\0\0\0\0"
    preface = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0%b\0\0\0\0" % settings
    app, drive = say_with_the_handshake_s_end(world, world.upstream(), "h2", preface)
    frames = b""
    while acknowledgement not in frames:
        frames += drive(app.read)
    assert frames[3:5] == settings


def test_a_request_that_comes_with_the_handshake_s_end_is_served_and_a_close_notify_cancels_it(world):
    upstream = world.upstream()
    app, drive = say_with_the_handshake_s_end(world, upstream, "http/1.1", post(b"early"))
    assert upstream.accept().message().body == b"early"
    with suppress(OSError):
        drive(app.unwrap)
    assert world.observer.ended().ending is Ending.CLIENT_LEFT


def test_a_tunnel_that_outlasts_the_drain_is_reset(world, door):
    client = world.peer(door.tunnel("127.0.0.1", world.upstream(tls=False).port))
    door.drain(0.01)
    with pytest.raises(ConnectionResetError):
        client.rest()


@pytest.fixture
def websocket(world):
    upstream = world.upstream()
    client = world.client(world.door(world.route(upstream)), upstream)
    upgrade = b"Connection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n\r\n"
    client.send(b"GET /v1/realtime HTTP/1.1\r\nHost: x\r\n" + upgrade)
    server = upstream.accept()
    server.head()
    server.send(b"HTTP/1.1 101 Switching Protocols\r\n" + upgrade)
    assert client.head().status == 101
    return client, server


def test_all_that_a_websocket_s_client_sent_before_closing_arrives(websocket):
    client, server = websocket
    sent = client.flood()
    client.socket.shutdown(socket.SHUT_WR)
    assert len(server.rest()) >= sent


def test_websocket_messages_are_not_kept(websocket):
    client, server = websocket
    frame = b"\x82\x7e\x75\x30" + bytes(30_000)
    tracemalloc.start()
    try:
        for _ in range(200):
            server.send(frame)
            assert client.exactly(len(frame)) == frame
        gc.collect()
        assert tracemalloc.get_traced_memory()[0] < 1_000_000
    finally:
        tracemalloc.stop()


def test_closed_connections_leave_no_descriptors_or_objects(world):
    from proxy.intercept.inner import InnerClient

    upstream = world.upstream(serve=echo)
    door = world.door(world.route(upstream))

    def visit():
        client = world.client(door, upstream)
        client.send(post())
        client.message()
        client.close()

    def objects():
        gc.collect()
        return sum(type(thing) is InnerClient for thing in gc.get_objects())

    visit()
    descriptors, before = len(os.listdir("/dev/fd")), objects()
    for _ in range(20):
        visit()
    eventually(lambda: len(os.listdir("/dev/fd")) <= descriptors and objects() <= before)
