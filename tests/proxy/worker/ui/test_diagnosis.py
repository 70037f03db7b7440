import time
from collections import Counter
from types import SimpleNamespace

import pytest

from probes.runner.schedule import Schedule
from probes.runner.status import Baselines, Standing, Status
from probes.runner.subject import Subject
from probes.target import Target
from probes.verdict.verdict import Notice, Verdict
from proxy.config import Options, load
from proxy.worker.ui import diagnosis
from proxy.worker.ui.calls import Recent
from proxy.worker.ui.commands import STEPS, commands
from proxy.worker.watchlist import Watched
from tests.support.trails import alarm, verdict

NOW = time.time()
TARGET = Target(name="chat", model="m")


def diagnosed(after, outcomes=None, store_fault=None, scheduler_fault=None, config_fault=None):
    status = Status(after, Baselines(frozen=12), outcomes or {"ok": 12})
    standing = Standing(Subject(TARGET, "main", str), status, Schedule(), 0, after)
    scheduler = SimpleNamespace(fault=scheduler_fault)
    watched = Watched(None, None, standing.subject, scheduler, None, config_fault, standing)
    return [(it.state, it.side) for it in diagnosis.of_target(watched, store_fault, [], NOW)]


def lately(state, *kinds):
    return verdict(state, last_round=NOW - 5, notices=tuple(Notice(kind, "Why") for kind in kinds))


@pytest.mark.parametrize(
    ("after", "outcomes", "expected"),
    [
        (lately("stable"), {"ok": 12}, ("stable", None)),
        (lately("stable"), {"ok": 9, "timeout": 3}, ("stable", None)),
        (Verdict(), {}, ("learning", None)),
        (lately("learning"), {"ok": 12}, ("learning", None)),
        (lately("learning", "key_rejected"), {"auth_error": 12}, ("blind", "us")),
        (alarm("warn", NOW), {"ok": 12}, ("warn", "them")),
        (lately("page", "suspect"), {"ok": 12}, ("page", None)),
        (lately("inconclusive", "backing_off"), {"rate_limited": 3, "unsent": 9}, ("failing", "them")),
        (lately("inconclusive", "unreachable"), {"connect_error": 12}, ("failing", "them")),
        (lately("inconclusive", "budget_spent"), {"overloaded": 1, "unsent": 11}, ("blind", "us")),
        (lately("inconclusive", "key_rejected"), {"unsent": 12}, ("blind", "us")),
        (lately("inconclusive", "probe_rejected"), {"bad_request": 12}, ("blind", "us")),
        (lately("inconclusive", "probe_rejected"), {"ok": 9, "bad_request": 3}, ("blind", "us")),
        (lately("inconclusive", "grader_error"), {"ok": 12}, ("blind", "us")),
        (lately("inconclusive"), {"proxy_error": 12}, ("blind", "us")),
        (lately("inconclusive"), {"unobserved": 12}, ("blind", None)),
        (lately("inconclusive", "replayed"), {"ok": 12}, ("blind", None)),
        (lately("inconclusive", "stale"), {"overloaded": 12}, ("blind", "us")),
        (lately("inconclusive", "baseline_lost"), {"ok": 12}, ("blind", "us")),
    ],
)
def test_each_standing_has_one_answer(after, outcomes, expected):
    assert diagnosed(after, outcomes) == [expected]


@pytest.mark.parametrize(
    ("fault", "state"), [("store_fault", "blind"), ("scheduler_fault", "blind"), ("config_fault", "warn")]
)
def test_a_fault_of_the_monitor_hides_a_stable_verdict_and_never_a_page(fault, state):
    assert diagnosed(lately("stable"), **{fault: "broken"}) == [(state, "us")]
    assert diagnosed(alarm("page", NOW), **{fault: "broken"}) == [("page", "them"), (state, "us")]


def test_a_failing_round_is_reported_once():
    assert diagnosed(lately("inconclusive", "not_probing"), scheduler_fault="broken") == [("blind", "us")]


@pytest.mark.parametrize(
    ("outcomes", "sides"),
    [
        ({"ok": 90, "overloaded": 10}, ["them"]),
        ({"ok": 90, "auth_error": 10}, ["us"]),
        ({"timeout": 5, "bad_request": 5}, ["them", "us"]),
        ({"ok": 990, "overloaded": 10}, []),
        ({"overloaded": 2}, []),
        ({"client_cancelled": 50, "refused": 50}, []),
    ],
)
def test_production_is_failing_only_past_a_share_and_a_count(outcomes, sides):
    recent = Recent(300, {("main", "m"): Counter(outcomes)})
    assert [found.side for _, found in diagnosis.of_calls(recent)] == sides


@pytest.mark.parametrize(("probes", "side"), [("confirmed", "them"), ("stable", "us"), ("waiting", None)])
def test_the_probes_decide_whose_doing_traffic_drift_is(probes, side):
    calm = {"route": "main", "model": "n", "findings": []}
    moved = calm | {
        "model": "m",
        "findings": [{"summary": "Shorter.", "deviation": -0.4}],
        "probes": probes,
        "explanation": "why",
    }
    assert [(model, it.side) for model, it in diagnosis.of_traffic([calm, moved])] == [(("main", "m"), side)]


def test_commands_quote_paths_and_leave_out_a_stores_password(project):
    config = project.config.rename(project.folder / "it's $HOME.yaml")
    options = Options(config=str(config), store="redis://:hunter2@127.0.0.1:1")
    ((_, command),) = commands(["probe", "probe"], "chat", options, load(options))
    assert command.endswith("""it'"'"'s $HOME.yaml' --store REDIS_URL""")


def test_every_command_is_one_that_the_cli_takes(project):
    project.run("baseline", "record")
    project.run("baseline", "export", "--output", project.folder / "saved.json")
    options = Options(config=str(project.config))
    for _, command in commands(STEPS, "chat", options, load(options)):
        files = {"FILE": project.folder / "saved.json", "report.html": project.folder / "report.html"}
        done = project.run(*(files.get(word, word) for word in command.split()[1:]), code=None)
        assert "Usage:" not in done.stderr, command
