import errno
import json
import select
import shutil
import socket
import ssl

import certifi
import pytest

from probes.errors import InputError
from proxy.relay import dial, trust
from proxy.routes import Route
from shadow.exchange import Ending
from shadow.marks import ENDING_HEADER
from tests.support.relay_door import relay_door
from tests.support.upstream import Authority, echo, post


def works(door):
    return door.client(post(b"hello")).message().body == b"hello"


def failure(door):
    """The status and kind of the door's own error, and its message."""
    response = door.client(post(path=b"/v1?key=hush", headers=b"Authorization: hush\r\n")).message()
    assert "hush" not in repr(response)
    assert response.get(ENDING_HEADER).decode() == door.relay.observer.ended().ending
    error = json.loads(response.body)["error"]
    return f"{response.status} {error['type'].removeprefix('sidecanary_')}", error["message"]


def test_each_phase_names_its_failure(lab, dns):
    hangs_up = lab.upstream(serve=lambda peer: peer.close())
    dns.update(refusing=[lab.refusing_port()], silent=[lab.silent_port()], rude=[hangs_up.port])
    assert failure(lab.door("http://unknown"))[0] == "502 dns"
    assert "route main to refusing: connection refused" in failure(lab.door("http://refusing"))[1]
    assert failure(lab.door("http://silent", timeouts={"connect": 0.1}))[0] == "504 connect_timeout"
    assert failure(lab.door("https://rude", ca_file=lab.authority.file))[0] == "502 tls"
    assert {seen.ending for seen in lab.observer.calls} == {Ending.CONNECT_FAILED}


def test_running_out_of_descriptors_is_not_blamed_on_the_provider(lab, monkeypatch):
    async def exhausted(*_):
        raise OSError(errno.EMFILE, "")

    monkeypatch.setattr(dial, "_connect", exhausted)
    assert failure(lab.pair()[0])[0] == "503 no_descriptors"
    assert lab.observer.calls[0].ending == Ending.PROXY_FAILED


def test_dead_addresses_are_passed_over(lab, dns):
    dns["provider.test"] = [lab.refusing_port(), lab.silent_port(), lab.upstream(serve=echo).port]
    assert works(lab.door("http://provider.test"))


def test_an_ipv6_upstream_is_reached_and_verified(lab):
    try:
        upstream = lab.upstream(lab.authority.server("::1"), host="::1")
    except OSError:
        pytest.skip("no IPv6 loopback")
    lab.door(upstream.url, ca_file=lab.authority.file).client(post())
    assert upstream.accept().head().get(b"host") == b"[::1]:%d" % upstream.port


def test_a_name_goes_through_the_resolver_and_into_sni(lab):
    context, names = lab.authority.server("localhost"), []
    context.sni_callback = lambda _, name, __: names.append(name)
    assert works(lab.door(f"https://localhost:{lab.upstream(context, echo).port}", ca_file=lab.authority.file))
    assert names == ["localhost"]


def test_an_unknown_ca_or_another_hosts_certificate_is_refused(lab):
    stranger, misnamed = lab.upstream(lab.authority.server()), lab.upstream(lab.authority.server("other.test"))
    assert "certificate not trusted" in failure(lab.door(stranger.url))[1]
    assert "mismatch" in failure(lab.door(misnamed.url, ca_file=lab.authority.file))[1]
    assert stranger.peers == misnamed.peers == []


def test_ssl_cert_file_is_trusted_and_must_be_readable(lab, monkeypatch, tmp_path):
    url = lab.upstream(lab.authority.server(), echo).url
    monkeypatch.setenv("SSL_CERT_FILE", str(lab.authority.file))
    assert works(lab.door(url))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "gone"))
    with pytest.raises(InputError, match=r"SSL_CERT_FILE .*gone is not a readable"):
        lab.door(url)


def test_an_image_with_no_bundle_trusts_certifi(lab, monkeypatch):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(ssl.SSLContext, "set_default_verify_paths", lambda _: None)
    monkeypatch.setattr(certifi, "where", lambda: lab.authority.file)
    monkeypatch.setattr(trust, "_shared_context", trust._shared_context.__wrapped__)
    assert works(lab.door(lab.upstream(lab.authority.server(), echo).url))


def test_a_client_certificate_is_presented_and_its_absence_is_a_connect_failure(lab, tmp_path):
    context = lab.authority.server()
    context.verify_mode = ssl.CERT_REQUIRED
    lab.authority.ca.configure_trust(context)
    url, issued = lab.upstream(context, echo).url, lab.authority.ca.issue_cert("app.test")
    issued.cert_chain_pems[0].write_to_path(cert := tmp_path / "cert.pem")
    issued.private_key_pem.write_to_path(key := tmp_path / "key.pem")
    kind, message = failure(lab.door(url, ca_file=lab.authority.file))
    assert (kind, "certificate required" in message) == ("502 tls", True)
    assert works(lab.door(url, ca_file=lab.authority.file, client_cert_file=cert, client_key_file=key))


def test_a_rotated_ca_file_is_picked_up_and_a_half_written_one_is_not(lab, tmp_path):
    rotated = Authority(tmp_path / "new.pem")
    door = lab.door(lab.upstream(rotated.server(), echo).url, ca_file=lab.authority.file)
    lab.authority.file.write_text("-----BEGIN")
    assert "not trusted" in failure(door)[1]
    shutil.copy(rotated.file, lab.authority.file)
    assert works(door)


def test_a_route_back_to_the_door_is_refused_at_start_on_update_and_when_dns_hides_it(lab, dns):
    door = lab.door("http://alias.test")
    dns["alias.test"] = [door.port]
    assert failure(door)[0] == "508 loop"
    back = [Route(name="back", upstream=f"http://localhost:{door.port}/v1")]
    with pytest.raises(InputError, match=r"'back'.* is this sidecar itself"):
        door.update(back)
    door.drain(0)
    with pytest.raises(InputError, match="is this sidecar itself"), relay_door(back, lab.observer, door.port):
        pass


def tunnel_to(upstream, requests):
    """An egress proxy that leads to this one upstream, whatever it is asked for."""

    def serve(peer):
        requests.append(peer.head())
        with socket.create_connection(("127.0.0.1", upstream.port)) as far:
            peer.send(b"HTTP/1.0 200 Connection established\r\n\r\n")
            other = {far: peer.socket, peer.socket: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)

    return serve


@pytest.mark.parametrize("scheme", ["http", "https"])
def test_tls_runs_inside_the_egress_proxys_tunnel(lab, dns, monkeypatch, scheme):
    upstream, requests = lab.upstream(lab.authority.server("provider.test"), echo), []
    context = lab.authority.server("egress.test") if scheme == "https" else None
    dns["egress.test"] = [lab.upstream(context, tunnel_to(upstream, requests)).port]
    monkeypatch.setenv("SSL_CERT_FILE", str(lab.authority.file))
    monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://me:p%40ss@egress.test:3128")
    door, body = lab.door("https://provider.test"), bytes(100_000)
    assert works(door)
    assert door.client(post(body)).message().body == body
    (request,) = requests
    assert request.line == b"CONNECT provider.test:443 HTTP/1.1"
    assert request.get(b"proxy-authorization") == b"Basic bWU6cEBzcw=="


def test_an_egress_proxys_refusal_is_named_without_its_password(lab, dns, monkeypatch):
    dns["egress.test"] = [lab.upstream(serve=lambda peer: (peer.head(), peer.send(b"HTTP/1.1 407 Who\r\n\r\n"))).port]
    monkeypatch.setenv("https_proxy", "me:hush@egress.test:3128")
    kind, message = failure(lab.door("https://provider.test", ca_file=lab.authority.file))
    assert (kind, "answered 407" in message) == ("502 egress_proxy", True)


def test_plain_http_goes_to_the_egress_proxy_in_absolute_form(lab, dns, monkeypatch):
    dns["egress.test"] = [(egress := lab.upstream()).port]
    monkeypatch.setenv("HTTP_PROXY", "http://me:p%40ss@egress.test")
    lab.door("http://provider.test:8000").client(post(path=b"/v1?a"))
    request = egress.accept().head()
    assert (request.target, request.get(b"host")) == (b"http://provider.test:8000/v1?a", b"provider.test:8000")
    assert request.get(b"proxy-authorization") == b"Basic bWU6cEBzcw=="
