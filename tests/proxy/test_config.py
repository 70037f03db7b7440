import pytest

from probes.errors import InputError
from proxy.address import HostPort, parse_address
from proxy.config import Options, load


def test_flags_alone_make_one_default_route_on_loopback_and_no_target():
    config = load(Options(upstream="https://api.openai.com"))
    assert ([route.name for route in config.routes], config.targets) == (["default"], [])
    assert {config.listen.host, config.admin.host, config.ui.host} == {"127.0.0.1"}


@pytest.mark.parametrize(
    ("upstream", "variable"),
    [
        ("https://api.openai.com/v1", "OPENAI_API_KEY"),
        ("http://127.0.0.1:8080", "OPENAI_API_KEY"),
        ("https://api.openai.com.example.org", None),
        ("https://api.groq.com/openai", None),
    ],
)
def test_openais_key_goes_to_no_third_party_unasked(monkeypatch, upstream, variable):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-test")
    assert load(Options(upstream=upstream, probe_model="m")).targets[0].api_key_env == variable


def test_a_files_paths_are_relative_to_it_and_a_flags_to_the_working_folder(project, tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    config = load(Options(config=str(project.config), call_log="calls.jsonl", listen="9000"))
    assert config.targets[0].suites == [str(tmp_path / "suite.yaml")]
    assert (config.call_log, config.listen) == (tmp_path / "work/calls.jsonl", ("127.0.0.1", 9000))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"upstream": "api.openai.com"}, "--upstream: must begin with https://"),
        ({"probe_model": ""}, "--probe-model: must not be empty"),
        ({"listen": "nowhere"}, "--listen: 'nowhere' is not an address"),
        ({"store": "redis:6379"}, "--store: the URL is not"),
    ],
)
def test_a_mistake_in_a_flag_is_named_by_that_flag(options, message):
    with pytest.raises(InputError, match=f"^{message}"):
        load(Options(**{"upstream": "http://127.0.0.1:1"} | options))


def test_two_routes_cannot_share_a_prefix(project):
    project.write_config(routes=[{"name": name, "upstream": "https://example.org"} for name in "ab"])
    with pytest.raises(InputError, match="2 routes have the prefix"):
        load(Options(config=str(project.config)))


@pytest.mark.parametrize(
    ("text", "address"),
    [("0.0.0.0:80", ("0.0.0.0", 80)), (":80", ("127.0.0.1", 80)), (80, ("127.0.0.1", 80)), ("[::1]:80", ("::1", 80))],
)
def test_addresses(text, address):
    assert parse_address(text) == HostPort(*address)


@pytest.mark.parametrize("text", ["localhost", "a:70000", "http://a:1", "::1:80"])
def test_what_is_no_address(text):
    with pytest.raises(ValueError, match="not an address"):
        parse_address(text)
