"""Mirrors through the real processes."""

import gzip
import json
import os
import signal
import socket
import threading

import pytest

from tests.support import answers
from tests.support.processes import eventually
from tests.support.provider import Provider, completion, failure
from tests.support.sidecar import request, sidecar
from tests.support.upstream import Peer, Upstream, answer, post

CHAT = "/v1/chat/completions"
MESSAGES = [{"role": "user", "content": "Zebra crossing"}]
KEYS = {"authorization": "Bearer production-key", "x-api-key": "production-key", "cookie": "production-key"}
ENV = {"env": os.environ | {"CANDIDATE_KEY": "candidate-key"}}

# Every dialect, whole and streamed, with a tool call where it has them.
SAMPLES = [make(tool=("look", {"at": 1})) if make in answers.WITH_TOOLS else make() for make in answers.ALL]
CALLS = [sample.exchange(streamed) for sample in SAMPLES for streamed in (False, True)]


@pytest.fixture
def candidate():
    with Provider() as provider:
        provider.released = threading.Event()
        yield provider
        provider.released.set()


def settings(chat, candidate, **mirror):
    routes = [{"name": "main", "upstream": chat.url}, {"name": "new", "upstream": candidate.url, "prefix": "/new"}]
    base = {"name": "try", "from": "main", "to": "new", "model": "n", "sample": 1, "api_key_env": "CANDIDATE_KEY"}
    return {"routes": routes, "mirrors": [base | mirror]}


def results(running, eligible):
    """Once so many calls have one. Every scrape on the way must add up."""

    def settled():
        seen = running.scrape()
        assert seen.total("mirror_eligible_calls_total") == seen.total("mirror_calls_total")
        return seen.total("mirror_calls_total") >= eligible and seen

    return {it.labels["result"]: it.value for it in eventually(settled).select("mirror_calls_total") if it.value}


def ask(running, count=1, **more):
    for _ in range(count):
        request(running.port, CHAT, {"model": "m", "messages": MESSAGES, "max_tokens": 50} | more, KEYS)


def in_dialect(asked):
    call = CALLS[asked["dialect"]]
    headers = {name.decode().lower(): value.decode() for name, value in call.response_headers}
    return 200, b"".join(call.response_chunks), headers


def call_in_dialect(running, number):
    """All that the app gets, but for the provider's clock."""
    target = CALLS[number].target + (b"&" if b"?" in CALLS[number].target else b"?") + b"key=production-key"
    keys = "".join(f"{name}: {value}\r\n" for name, value in KEYS.items()).encode()
    with socket.create_connection(("127.0.0.1", running.port)) as connection:
        client = Peer(connection)
        client.send(post(json.dumps({"model": answers.MODEL, "dialect": number}).encode(), target, keys))
        got = client.message()
    return got.line, [header for header in got.headers if header[0] != b"Date"], got.body


def test_production_is_the_same_with_the_mirror_off_on_failing_or_hung(tmp_path, chat, candidate):
    chat.model, seen = in_dialect, {}
    modes = {
        "off": (None, None),
        "on": (in_dialect, {"completed": len(CALLS)}),
        "failing": (lambda _: failure(500), {"failed_server_error": len(CALLS)}),
        "hung": (lambda _: candidate.released.wait(), {}),
    }
    for mode, (candidate.model, expected) in modes.items():
        config = settings(chat, candidate, concurrency=1) | ({"mirrors": []} if mode == "off" else {})
        del chat.requests[:], chat.heads[:]
        copies = len(candidate.requests) + (mode != "off")
        with sidecar(tmp_path / mode, popen=ENV, **config) as running:
            call_in_dialect(running, 0)
            eventually(lambda copies=copies: len(candidate.requests) == copies)  # so that the rest meet a hung mirror
            got = [call_in_dialect(running, number) for number in range(1, len(CALLS))]
            assert mode == "off" or results(running, sum(expected.values())) == expected
            eventually(lambda: running.total("calls_total", source="production") == len(CALLS))
            if mode == "on":  # the same answers, so neither side may read one differently
                agreement = {"measure": "tool_choice", "bound": "estimate"}
                eventually(lambda labels=agreement: running.total("mirror_difference_ratio", **labels) == 0)
            series = [it for it in running.scrape().samples if it.labels.get("source") == "production"]
        series = [it for it in series if not it.name.endswith(("_seconds_sum", "_seconds_bucket"))]
        seen[mode] = got, list(chat.requests), [(path, head.items()) for path, head in chat.heads], series
    assert seen["off"] == seen["on"] == seen["failing"] == seen["hung"]
    assert [body for _, _, body in got] == [b"".join(call.response_chunks) for call in CALLS[1:]]
    for (path, headers), body in zip(candidate.heads, candidate.requests, strict=True):
        assert "production-key" not in f"{path} {headers}" and "candidate-key" in str(headers)
        assert body["model"] == "n" and f"/{answers.MODEL}" not in path


def test_a_call_that_productions_filter_stopped_is_one_side_of_a_pair(tmp_path, chat, candidate):
    chat.model = lambda _: failure(400, code="content_filter")
    with sidecar(tmp_path, popen=ENV, **settings(chat, candidate, from_model="m")) as running:
        ask(running, 12)
        ask(running, model="another")
        assert results(running, 13) == {"completed": 12, "skipped_other_model": 1}
        eventually(lambda: running.total("mirror_difference_ratio", measure="refusal", bound="estimate") == -1)


def test_pairs_are_compared_in_metrics_status_and_report_and_no_text_is_kept(project, chat, candidate):
    chat.model, candidate.model = lambda _: completion("Zebra " * 5), lambda _: completion("Zebra " * 20)
    config = settings(chat, candidate)
    config["mirrors"].append({"name": "self", "from": "main", "model": "m", "sample": 1})
    project.write_config(targets=[], **config)
    assert "Mirror try copies 100.0% of calls on main to n on new" in project.run("check").stdout
    with project.sidecar(popen=ENV) as running:
        ask(running, 20)
        assert results(running, 40) == {"completed": 20}
        eventually(lambda: running.total("mirror_budget_spent_tokens") == 40 * 25)
        seen = eventually(lambda: (it := running.scrape()).total("mirror_differs", measure="length") == 1 and it)
        low, high = (
            seen.total("mirror_difference_ratio", mirror="try", measure="length", bound=b) for b in ("low", "high")
        )
        assert low < 121 / 31 - 1 < high
        assert [it["name"] for it in json.loads(request(running.ui_port, "/api/targets")[1])["mirrors"]] == [
            "try",
            "self",
        ]
    mirrors = json.loads(project.run("status", "--json").stdout)["mirrors"]
    found = [
        (it["pairs"], [m["measure"] for m in it["measures"] if m["differs"] and m["measure"] != "latency"])
        for it in mirrors
    ]
    assert found == [(20, ["length"]), (20, [])]
    assert "+290.3%" in project.run("status").stdout and "+290.3%" in project.run("report").stdout
    project.run("report", "--output", project.folder / "report.html")
    assert "+290.3%" in (project.folder / "report.html").read_text()
    assert not [path for path in project.folder.rglob("*") if path.is_file() and b"Zebra" in path.read_bytes()]


def test_each_skip_has_its_reason_and_the_budget_holds(tmp_path, chat, candidate):
    with sidecar(tmp_path, popen=ENV, **settings(chat, candidate, daily_token_budget=200, concurrency=1)) as running:
        ask(running, store=True)
        ask(running, tools=[{"type": "web_search"}])
        ask(running, padding="x" * 5_000_000)
        chat.model, usual = lambda _: failure(500), chat.model
        ask(running)
        chat.model = usual
        ask(running, 10)
        once = dict.fromkeys(
            ["skipped_state", "skipped_side_effects", "skipped_too_large", "skipped_primary_failed"], 1
        )
        assert results(running, 14) == once | {"completed": 5, "skipped_budget": 5}
        running.configure(**settings(chat, candidate, api_key_env="NOT_SET"))
        eventually(lambda: running.total("mirror_budget_limit_tokens") == 200_000)
        ask(running)
        assert results(running, 15)["skipped_credentials"] == 1
    assert len(candidate.requests) == 5


def test_both_sides_are_read_by_the_refusal_phrases_of_the_latest_reload(tmp_path, chat, candidate):
    chat.model = candidate.model = lambda _: completion("Ask our front desk.")
    with sidecar(tmp_path, popen=ENV, **settings(chat, candidate)) as running:
        ask(running)
        results(running, 1)
        reloaded = settings(chat, candidate, model="o", daily_token_budget=9999)
        running.configure(observe={"refusal_phrases": ["ask our front desk"]}, **reloaded)
        eventually(lambda: running.total("mirror_budget_limit_tokens") == 9999)
        ask(running, 12)
        assert results(running, 13) == {"completed": 13}
        refusal = {"measure": "refusal", "bound": "estimate"}
        (rate,) = eventually(lambda: running.scrape().select("mirror_difference_ratio", **refusal))
    assert rate.value == 0


def test_a_mirror_added_by_a_reload_sends_a_compressed_request_plain_on_its_own_connection(tmp_path):
    from tests.support.chat_provider import JSON, completion, question

    seen = []

    def serve(peer):
        while True:
            seen.append((peer, peer.message()))
            peer.send(answer(completion(), JSON))

    with Upstream(serve=serve) as upstream, sidecar(tmp_path, f"{upstream.url}/base/v1") as running:
        running.configure(mirrors=[{"name": "try", "model": "n", "sample": 1}])
        eventually(
            lambda: running.total("mirror_budget_limit_tokens") and running.scrape().select("mirror_calls_total")
        )
        request(running.port, CHAT, gzip.compress(question()), {"content-encoding": "gzip"})
        assert results(running, 1) == {"completed": 1}
    (production, first), (mirror, copy) = seen
    assert production is not mirror and first.target == copy.target
    assert (json.loads(copy.body), copy.get(b"content-encoding")) == (json.loads(question("n")), None)


def test_the_counts_add_up_when_the_worker_hangs_and_dies(tmp_path, chat, candidate):
    candidate.model = lambda _: candidate.released.wait()
    with sidecar(tmp_path, popen=ENV, **settings(chat, candidate, concurrency=2)) as running:
        ask(running, 10)
        eventually(lambda: len(candidate.requests) == 2)
        os.kill(worker := running.worker(), signal.SIGSTOP)
        ask(running, 260)
        assert results(running, 12) == {"skipped_busy": 12}
        os.kill(worker, signal.SIGKILL)
        assert results(running, 270) == {"skipped_busy": 12, "failed_worker": 258}
        assert (running.total("mirror_pending_calls"), len(candidate.requests)) == (0, 2)


def test_it_backs_off_from_a_rate_limit(tmp_path, chat, candidate):
    candidate.model = lambda _: failure(429, headers={"retry-after": "60"})
    with sidecar(tmp_path, popen=ENV, **settings(chat, candidate, concurrency=1)) as running:
        ask(running, 6)
        assert results(running, 6) == {"failed_rate_limited": 1, "skipped_backing_off": 5}


@pytest.mark.parametrize(
    ("mirror", "message"),
    [
        ({"to": "nowhere"}, "mirror 'try' names an unknown route 'nowhere'; choose from main, new"),
        ({"from": None}, "mirror 'try' needs `from`"),
        ({"sample": 5}, "sample"),
        ({"source": "main"}, "unknown key"),
    ],
)
def test_a_mistake_in_a_mirror_is_named(project, chat, candidate, mirror, message):
    project.write_config(targets=[], **settings(chat, candidate, **mirror))
    assert message in project.run("check", code=2).stderr


def test_a_mirror_whose_copies_all_fail_says_so_and_not_in_the_providers_words(project, chat, candidate):
    candidate.model, config = lambda _: failure(500, "Zebra"), settings(chat, candidate)
    config["mirrors"][0]["from_model"] = "m"
    project.write_config(targets=[], **config)
    with project.sidecar(popen=ENV) as running:
        ask(running, 3)
        assert results(running, 3) == {"failed_server_error": 3}
    [mirror] = json.loads(project.run("status", "--json").stdout)["mirrors"]
    assert (mirror["verdict"], mirror["failure"]) == ("failing", "failed_server_error")
    shown = project.run("status").stdout
    assert "Mirror try: failing, most often with server_error" in shown and "Zebra" not in shown
    assert "Copies calls to m on route main to the model n on route new." in shown
    project.run("report", "--output", project.folder / "report.html")
    assert "from m on main to n on new: failing, most often with server_error" in project.run("report").stdout
    page = (project.folder / "report.html").read_text()
    assert "from m on main to n on new" in page and "most often with <code>server_error</code>, after 0 pairs" in page
