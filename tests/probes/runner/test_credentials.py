import hashlib
import hmac
import json
import sys
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import quote

import pytest
import trustme

from probes.errors import InputError
from probes.files import validate
from probes.runner.credentials import Credentials, scrub
from probes.runner.door import Door
from proxy.routes import Route
from shadow.dialects import PROBE_APIS
from shadow.question import Question
from tests.support import answers
from tests.support.playback import playback
from tests.support.relay_door import SECRET, Recorder, relay_door

KEY = "sk-abc1De/f+Gh2=ijKLmn3opwxyz"
PATH = "/model/a.b-v1%3A0/converse"
HOST = "bedrock-runtime.eu-west-3.amazonaws.com"


def sign(host=HOST, **settings):
    headers = {"content-type": "application/json"}
    return Credentials(**settings).sign(PROBE_APIS["openai-chat"], f"https://{host}{PATH}", headers, b"{}")


def test_a_key_file_is_reread_however_it_was_saved(tmp_path):
    file = tmp_path / "key"
    for key, saved in (("one", b"one\n"), ("two", b"\xef\xbb\xbftwo\r\n")):
        file.write_bytes(saved)
        signed = sign(api_key_file=file, api_key_header="api-key")
        assert signed.headers == {"content-type": "application/json", "api-key": key}
        assert signed.secrets == (key,)


@pytest.mark.parametrize("value", ["", " \n", "hunter2\nmore", "hunter2é"])
def test_a_bad_key_is_named_and_not_shown(monkeypatch, value):
    monkeypatch.setenv("MY_KEY", value)
    with pytest.raises(InputError, match="MY_KEY") as error:
        Credentials(api_key_env="MY_KEY").check()
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("setting", ["api_key_env", "api_key_file"])
@pytest.mark.parametrize("key", ["sk-proj-Ab3dEf6hIj9kLm2nOp5qRs8t", "gsk_Ab3dEf6hIj9kLm2nOp5qRs8t", "a1b2c3d4" * 4])
def test_a_pasted_key_is_not_echoed(setting, key):
    with pytest.raises(InputError) as error:
        validate({setting: key}, Credentials, "config").check()
    assert key[-12:] not in str(error.value)


def test_extra_headers_are_literal_or_secret(monkeypatch):
    monkeypatch.setenv("GATE", "Bearer " + KEY)
    signed = sign(headers={"x-team": "search", "x-gate": {"env": "GATE"}})
    assert (signed.headers["x-team"], signed.headers["x-gate"]) == ("search", "Bearer " + KEY)
    assert set(signed.secrets) == {KEY, "Bearer " + KEY}


@pytest.mark.parametrize("echo", [KEY, KEY.replace("/", "\\/"), quote(KEY, safe=""), "sk-abc1***wxyz", "sk-...wxyz"])
def test_an_echoed_key_is_scrubbed(echo):
    assert scrub(f"Bad key: {echo}.", [KEY]) == "Bad key: [redacted]."


def test_ordinary_answers_survive_scrubbing():
    answer = "**Let x** be the test... of an EMPTY set"
    assert scrub(answer, ["x", "test", "EMPTY", KEY]) == answer


@pytest.fixture
def static_aws_keys(monkeypatch):
    for name, value in (("ACCESS_KEY_ID", "AKIDEXAMPLE"), ("SECRET_ACCESS_KEY", KEY), ("SESSION_TOKEN", "tok")):
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


def due_signature(target, headers, body, service="bedrock"):
    """The Authorization header that AWS would work out from a request as it arrived, by its published steps."""
    path, _, query = target.partition("?")
    time, names = headers["x-amz-date"], ("content-type", "host", "x-amz-date", "x-amz-security-token")
    scope = f"{time[:8]}/eu-west-3/{service}/aws4_request"
    lines = "".join(f"{name}:{headers[name]}\n" for name in names)
    request = "\n".join(["POST", quote(path), query, lines, ";".join(names), hashlib.sha256(body).hexdigest()])
    key = f"AWS4{KEY}".encode()
    text = f"AWS4-HMAC-SHA256\n{time}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
    for part in (*scope.split("/"), text):
        key = hmac.digest(key, part.encode(), "sha256")
    return f"AWS4-HMAC-SHA256 Credential=AKIDEXAMPLE/{scope}, SignedHeaders={';'.join(names)}, Signature={key.hex()}"


@pytest.mark.parametrize(
    ("host", "service"),
    [
        (HOST, "bedrock"),
        ("bedrock-mantle.eu-west-3.api.aws", "bedrock-mantle"),
        ("aws-external-anthropic.eu-west-3.api.aws", "aws-external-anthropic"),
    ],
)
def test_sigv4_takes_its_region_and_service_from_the_host(static_aws_keys, host, service):
    signed = sign(host, aws=True)
    headers = {name.lower(): value for name, value in signed.headers.items()}
    assert headers["authorization"] == due_signature(PATH, headers | {"host": host}, b"{}", service)
    assert "host" not in headers
    assert {KEY, "tok"} <= set(signed.secrets)


@pytest.mark.parametrize(("base", "path"), [("", None), ("/gateway", None), ("", "/model/a(1)!{b}/converse?v=1")])
def test_a_signature_is_still_valid_after_the_door(static_aws_keys, base, path):
    api = PROBE_APIS["bedrock-converse"]
    model = "arn:aws:bedrock:eu-west-3:123456789012:inference-profile/eu.a.b-v1:0"
    request = api.build(Question(model, [{"role": "user", "content": "Où?"}]))
    path = path or request.path
    with playback() as upstream:
        upstream.response = 200, {}, [answers.dump(answers.converse().whole)]
        route = Route(name="aws", upstream=upstream.url + base)
        credentials = Credentials(aws={"region": "eu-west-3"}, headers={"user-agent": "ours"})
        signed = credentials.sign(api, route.upstream_url(path), request.headers, request.body)
        with (
            relay_door([route], Recorder()) as relay,
            closing(Door(f"http://127.0.0.1:{relay.port}", SECRET, ())) as door,
        ):
            assert door.post("aws", path, signed.headers, request.body, 30)[0].outcome == "ok"
    target, body = upstream.received
    assert target == base + path
    assert upstream.headers["authorization"] == due_signature(target, upstream.headers, body)
    assert upstream.headers.get_all("user-agent") == ["ours"]


def test_a_google_token_is_kept_until_near_expiry(tmp_path):
    tokens = [{"access_token": "brief", "expires_in": 5}, {"access_token": "lasting", "expires_in": 3600}]

    class Tokens(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["content-length"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(tokens.pop(0)).encode())

    file = tmp_path / "account.json"
    with HTTPServer(("127.0.0.1", 0), Tokens) as server:
        account = {
            "client_email": "probe@example.test",
            "token_uri": f"http://127.0.0.1:{server.server_port}/token",
            "private_key": trustme.CA(key_type=trustme.KeyType.RSA).private_key_pem.bytes().decode(),
        }
        file.write_text(json.dumps(account))
        threading.Thread(target=server.serve_forever, daemon=True).start()
        sent = [sign(google={"file": file}).headers["authorization"] for _ in range(3)]
        server.shutdown()
    assert sent == ["Bearer brief", "Bearer lasting", "Bearer lasting"]


@pytest.mark.parametrize(
    ("extra", "module"), [("aws", "botocore.session"), ("google", "google.auth.transport.requests")]
)
def test_a_missing_extra_says_how_to_install_it(monkeypatch, extra, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=rf'pip install "\.\[{extra}\]"'):
        Credentials(**{extra: True}).check()
