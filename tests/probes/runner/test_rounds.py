import itertools
import threading
import time

import pytest

from probes.runner.recording import record
from probes.runner.rounds import run_round
from probes.store.entries import Decision, Gap, Round, VerdictChange
from proxy.cli.common import monitored
from proxy.cli.door import own_door
from tests.support.provider import bad, completion, failure, good, question, sums


def notices(verdict):
    return {notice["kind"] for notice in verdict["notices"]}


def test_a_target_learns_then_stays_stable_then_pages_then_clears(project, chat):
    assert project.verdict("status", code=0)["verdict"] == "learning"
    assert project.verdict(code=0)["verdict"] == "learning"
    project.run("baseline", "record")
    stable = project.verdict(code=0)
    assert (stable["verdict"], stable["calls"], stable["tokens"], stable["findings"]) == ("stable", 12, 300, [])
    assert stable["accuracy"] == {"answered": 1, "low": 1, "high": 1}
    chat.model = bad
    page = project.until("page", 5)
    assert page == project.verdict("status", code=1)
    assert page["since"].endswith("Z")
    assert page["stability"] < stable["stability"]
    chat.model = good
    project.until("stable", 12)
    assert [entry.verdict.verdict for entry in project.trail(VerdictChange)][-1] == "stable"
    assert [entry.action for entry in project.trail(Decision)] == ["learn"]


def test_a_users_probe_is_sent_as_written(project, chat):
    project.write_suite([{"id": "a", "prompt": "Hi", "params": {"seed": 3}}])
    project.verdict()
    assert chat.requests == [{"model": "m", "messages": [{"role": "user", "content": "Hi"}], "seed": 3}]
    [(path, headers)] = chat.heads
    assert path == "/v1/chat/completions"
    assert not [name for name in headers if "sidecanary" in name.lower() or name.lower() == "authorization"]


def test_turns_are_chained_with_the_models_real_answers(project, chat):
    project.write_suite([{"id": "a", "turns": ["Add 1 and 2", "Add 3 and 4"], "expect": {"equals": "7"}}])
    verdict = project.verdict()
    assert [message["content"] for message in chat.requests[1]["messages"]] == ["Add 1 and 2", "3", "Add 3 and 4"]
    assert (verdict["calls"], verdict["tokens"], verdict["accuracy"]["answered"]) == (2, 50, 1)


@pytest.mark.parametrize("first", [failure(500), completion("", "length")])
def test_a_conversation_that_breaks_off_is_not_graded(project, chat, first):
    project.write_suite([{"id": "a", "turns": ["One", "Two"], "expect": {"equals": "7"}}])
    chat.model = lambda request: first
    assert project.verdict()["accuracy"] is None
    assert len(chat.requests) == 1


def test_429s_are_inconclusive_and_cut_the_round_short(project, chat):
    project.write_suite(sums(35))
    project.run("baseline", "record", "--rounds", 12)
    calls = itertools.count()
    chat.model = lambda request: failure(429) if next(calls) else bad(request)
    verdict = project.verdict(code=3)
    assert (verdict["verdict"], verdict["accuracy"], verdict["findings"]) == ("inconclusive", None, [])
    assert verdict["calls"] < 12
    assert "backing_off" in notices(verdict)


def test_an_inconclusive_round_does_not_clear_a_page(project, chat):
    project.run("baseline", "record")
    chat.model = bad
    project.until("page", 5)
    chat.model = lambda request: failure(503)
    assert project.verdict(code=1)["verdict"] == "page"


def test_a_long_retry_after_ends_the_round_at_once(project, chat):
    project.write_config({"concurrency": 1})
    chat.model = lambda request: failure(429, headers={"retry-after": "600"})
    assert project.verdict(code=3)["calls"] == 1


def test_a_provider_that_never_answers_is_a_timeout(project, chat):
    project.write_config({"timeout": "100ms"})
    released = threading.Event()
    chat.model = lambda request: released.wait(30) and good(request)
    verdict = project.verdict(code=3)
    released.set()
    assert verdict["outcomes"].keys() == {"timeout", "unsent"}


def test_a_provider_that_is_down_is_named(project):
    project.upstream = "http://127.0.0.1:1"
    project.write_config()
    verdict = project.verdict(code=3)
    assert (verdict["outcomes"], verdict["tokens"], notices(verdict)) == ({"connect_error": 12}, 0, {"unreachable"})
    assert "could not connect" in verdict["notices"][0]["summary"]
    assert "127.0.0.1:1" in verdict["notices"][0]["summary"]


def test_the_budget_counts_reasoning_is_never_passed_and_outlives_the_process(project, chat):
    project.write_suite([probe | {"params": {"max_completion_tokens": 1000}} for probe in sums()])
    project.write_config({"daily_token_budget": 5000})
    usage = {"prompt_tokens": 7, "completion_tokens": 951, "completion_tokens_details": {"reasoning_tokens": 950}}
    chat.model = lambda request: (200, good(request)[1] | {"usage": usage}, {})
    for _ in range(4):
        verdict = project.verdict(code=3)
    assert "budget_spent" in notices(verdict)
    assert verdict["budget"]["spent"] == 958 * len(chat.requests)
    assert 3000 < verdict["budget"]["spent"] <= 5000


def test_unknown_usage_is_charged_at_the_cap(project, chat):
    project.write_suite([{"id": "a", "prompt": "Hi", "max_tokens": 700}])
    chat.model = lambda request: completion("Hello", usage=None)
    assert 700 < project.verdict()["tokens"] < 760


def test_rounds_that_could_send_nothing_become_one_gap(project):
    project.verdict()
    project.write_config({"daily_token_budget": 0})
    for _ in range(4):
        project.verdict(code=3)
    project.write_config()
    project.verdict()
    [gap] = project.trail(Gap)
    assert "budget" in gap.reason
    assert len(project.trail(Round)) == 3


def test_a_verdict_that_nobody_has_renewed_does_not_look_healthy(project, monkeypatch):
    project.run("baseline", "record")
    later = time.time() + 4 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    verdict = project.verdict("status", code=3)
    assert (verdict["verdict"], notices(verdict)) == ("inconclusive", {"stale"})
    project.verdict(code=0)
    assert len(project.trail(Gap)) == 1


def test_a_changed_prompt_relearns_that_probe_only(project, chat):
    project.run("baseline", "record")
    project.write_suite([*sums()[1:], sums(1, start=50)[0] | {"id": "sum-0"}])
    verdict = project.verdict(code=0)
    assert (verdict["verdict"], verdict["baselines"]["frozen"], verdict["baselines"]["learning"]) == ("stable", 11, 1)
    chat.requests.clear()
    project.run("baseline", "record")
    assert set(map(question, chat.requests)) == {"Add 50 and 100"}


def test_renaming_and_reordering_relearn_nothing(project):
    project.run("baseline", "record")
    params = {"max_tokens": 16, "temperature": 0}
    project.write_suite([p | {"id": f"new-{p['id']}", "category": "other", "params": params} for p in reversed(sums())])
    verdict = project.verdict(code=0)
    assert (verdict["verdict"], verdict["baselines"]["learning"]) == ("stable", 0)


def test_two_probes_with_one_request_keep_their_own_grades(project):
    [probe] = sums(1)
    project.write_suite([probe, probe | {"id": "twin", "expect": {"equals": "nope"}}])
    project.run("baseline", "record")
    verdict = project.verdict(code=0)
    assert (verdict["verdict"], verdict["accuracy"]["answered"]) == ("stable", 0.5)


def test_a_changed_grader_regrades_and_is_not_blamed_on_the_model(project, chat):
    project.run("baseline", "record")
    project.write_suite([probe | {"expect": {"equals": "never"}} for probe in sums()])
    for _ in range(8):
        verdict = project.verdict(code=0)
    assert (verdict["verdict"], verdict["accuracy"]["answered"], verdict["baselines"]["learning"]) == ("stable", 0, 0)
    assert [entry.action for entry in project.trail(Decision)] == ["learn", "regrade"]


def test_a_changed_grader_does_not_clear_a_page(project, chat):
    project.run("baseline", "record")
    chat.model = bad
    since = project.until("page", 5)["since"]
    project.write_suite([probe | {"expect": {"regex": "^1..$"}} for probe in sums()])
    chat.model = lambda request: failure(503)
    verdict = project.verdict(code=1)
    assert (verdict["verdict"], verdict["since"]) == ("page", since)


def test_the_rotating_sample_takes_turns_and_learns_nothing(project, chat):
    project.write_suite(sums(), rotating={"per_round": 2, "probes": sums(6, start=20)})
    project.run("baseline", "record")
    chat.requests.clear()
    verdicts = [project.verdict(code=0) for _ in range(3)]
    assert [verdict["calls"] for verdict in verdicts] == [14] * 3
    assert len(set(map(question, chat.requests))) == 18
    assert verdicts[-1]["baselines"] == {"frozen": 12, "learning": 0, "lost": 0, "rounds_to_go": 0}


def test_a_probe_that_breaks_on_unrelated_models_is_suspect(project, chat):
    project.write_config({}, {"name": "other", "model": "n"})
    project.run("baseline", "record")
    chat.model = lambda request: (bad if question(request) == "Add 3 and 100" and request["model"] == "m" else good)(
        request
    )
    assert "suspect" not in notices(project.verdict())
    chat.model = lambda request: (bad if question(request) == "Add 3 and 100" else good)(request)
    [notice] = [notice for notice in project.verdict()["notices"] if notice["kind"] == "suspect"]
    assert "own/sum-3" in notice["summary"]


def test_a_gateway_that_replays_its_cache_does_not_look_healthy(project, chat):
    project.run("baseline", "record")
    cache = {}
    chat.model = lambda request: cache.setdefault(question(request), good(request))
    for _ in range(4):
        verdict = project.verdict()
    assert verdict["verdict"] == "inconclusive"
    assert any("cache" in notice["summary"] for notice in verdict["notices"])


def test_calls_in_flight_do_not_make_the_budget_look_spent(project, chat):
    project.write_suite([probe | {"params": {}} for probe in sums()])
    project.write_config({"daily_token_budget": 2000})
    chat.model = lambda request: time.sleep(0.02) or good(request)
    assert project.verdict(code=0)["outcomes"] == {"ok": 12}


def test_a_suite_that_is_rejected_whole_does_not_look_healthy(project, chat, tmp_path):
    (tmp_path / "more.yaml").write_text("probes: [{prompt: Hi}]")
    project.write_config({"suites": ["suite.yaml", "more.yaml"]})
    project.run("baseline", "record", "--rounds", 12)
    chat.model = lambda request: failure(400) if question(request) == "Hi" else good(request)
    assert notices(project.verdict(code=3)) == {"probe_rejected"}


def test_graders_that_all_fail_do_not_look_healthy(project):
    project.write_suite([{"prompt": "Hi", "expect": {"command": "sh -c 'exit 2'"}}])
    assert notices(project.verdict(code=3)) == {"grader_error"}


def test_a_graders_program_that_is_edited_under_a_monitor_is_not_blamed_on_the_model(project, tmp_path):
    (tmp_path / "grade.sh").write_text("exit 0")
    project.write_suite([probe | {"expect": {"command": "sh grade.sh"}} for probe in sums(3)])
    with monitored(str(project.config), None, None) as (config, [monitor]), own_door(config, []) as door:
        record(monitor, door, 12, 0, lambda done, total: None)
        (tmp_path / "grade.sh").write_text("exit 1")
        with monitor.hold() as ledger:
            run_round(monitor, ledger, door, "probe")
    assert [entry.action for entry in project.trail(Decision)] == ["learn", "regrade"]


def test_a_pod_with_other_probes_does_not_make_a_page_flap(project, chat):
    project.run("baseline", "record", "--rounds", 12)
    chat.model = bad
    project.until("page", 5)
    seen = []
    for start in (40, 0) * 3 + (40,) * 13:
        project.write_suite(sums(start=start))
        seen.append(project.verdict()["verdict"])
    assert seen[1:8] == ["page"] * 7
    assert seen[-1] != "page"  # the old pods have gone
