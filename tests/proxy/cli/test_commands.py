import json
import pwd
import subprocess

import pytest

from tests.support.processes import SIDECANARY
from tests.support.provider import bad, completion, good


def test_check_prints_the_daily_cost_and_sends_and_stores_nothing(project, chat, tmp_path):
    assert "288" in project.run("check").stdout
    assert not chat.requests
    assert not (tmp_path / "sidecanary-state").exists()


def test_the_builtin_suites_fit_a_hundred_thousand_tokens_a_day(project):
    project.write_config({"suites": ["builtin:fingerprint", "builtin:skills"]})
    assert json.loads(project.run("check", "--json").stdout)["targets"][0]["tokens_per_day"] < 100_000


def test_check_warns_of_a_small_budget_and_a_missing_key(project):
    project.write_config({"every": "1s", "daily_token_budget": 200000, "api_key_env": "NO_SUCH_KEY"})
    out = project.run("check").stdout
    assert "budget covers" in out
    assert "NO_SUCH_KEY" in out
    assert "NO_SUCH_KEY" in project.run("probe", code=2).stderr


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ({"route": "nope"}, "unknown route 'nope'"),
        ({"every": "10ms"}, "1s or more"),
        ({"every": "soon"}, "not a duration"),
        ({"api": "openai"}, "openai-chat"),
        ({"modle": "m"}, "modle"),
        ({"suites": ["absent.yaml"]}, "absent.yaml"),
        ({"suites": ["builtin:nope"]}, "builtin:"),
    ],
)
def test_a_bad_config_is_one_line_and_exit_code_2(project, target, message):
    project.write_config(target)
    [line] = project.run("check", code=2).stderr.splitlines()
    assert message in line


def test_target_narrows_a_command(project, chat):
    project.write_config({}, {"name": "other", "model": "n"})
    targets = json.loads(project.run("probe", "--json", "--target", "other").stdout)["targets"]
    assert ([target["name"] for target in targets], {request["model"] for request in chat.requests}) == (
        ["other"],
        {"n"},
    )
    assert "the config has chat, other" in project.run("status", "--target", "nope", code=2).stderr


@pytest.mark.parametrize(
    ("typed", "offered"),
    [("status -c {} --target ", ["chat", "other"]), ("compare -c {} chat o", ["other"]), ("status -c no -t ", [])],
)
def test_the_shell_completes_target_names(project, typed, offered):
    project.write_config({}, {"name": "other"})
    words = "sidecanary " + typed.format(project.config)
    env = {"_SIDECANARY_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    done = subprocess.run([SIDECANARY], env=env, capture_output=True, text=True, check=True)
    assert (done.stdout.split(), done.stderr) == (offered, "")


def test_a_user_with_no_name_is_asked_for_one(project, monkeypatch):
    for variable in ("LOGNAME", "USER", "LNAME", "USERNAME"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setattr(pwd, "getpwuid", {}.__getitem__)
    assert "give --by WHO" in project.run("baseline", "revert", "--target", "chat", code=2).stderr


def test_a_table_keeps_each_row_on_one_line_in_a_pipe(project):
    name = "日本-" + "long" * 14
    project.write_config({}, {"name": name})
    heading, _, *rows = project.run("check").stdout.splitlines()[1:5]
    assert [row.split()[:3] for row in rows] == [["chat", "12", "288"], [name, "12", "288"]]
    assert heading.index("Probes") == rows[0].index("12") == rows[1].index("12") + 2  # two characters are wide


def test_drift_on_one_target_outranks_blindness_on_another(project, chat):
    project.write_config({}, {"name": "other", "model": "n"})
    project.run("baseline", "record")
    chat.model = lambda request: bad(request) if request["model"] == "m" else (500, {}, {})
    project.until("page", 5)
    project.run("status", code=1)
    project.run("status", "--target", "other", code=3)


def test_an_unreachable_store_could_not_measure(project, chat):
    project.write_config(store="redis://127.0.0.1:1")
    project.run("probe", code=3)
    assert not chat.requests


def test_a_models_words_cannot_steer_the_terminal(project, chat):
    project.run("baseline", "record")
    chat.model = lambda request: completion("\x1b[2J[red]x[/red] :smile:\x07")
    project.until("page", 5)
    out = project.run("status", code=1).stdout
    assert "[red]x[/red] :smile:" in out
    assert not {"\x1b", "\x07"} & set(out)


def test_compare_tells_one_model_from_two(project, chat):
    project.write_config({}, {"name": "alias", "model": "alias"}, {"name": "other", "model": "n"})
    chat.model = lambda request: (bad if request["model"] == "n" else good)(request)
    project.run("compare", "chat", "alias", code=0)
    project.run("compare", "chat", "other", code=1)
    assert project.trail() == []


def test_the_installed_command_finds_its_config_in_the_environment_and_ignores_a_proxy(project, chat, tmp_path):
    (tmp_path / "work").mkdir()
    env = {"SIDECANARY_CONFIG": str(project.config), "HTTP_PROXY": "http://127.0.0.1:1"}
    done = subprocess.run(
        [SIDECANARY, "probe", "--json"], env=env, cwd=tmp_path / "work", capture_output=True, check=True
    )
    assert json.loads(done.stdout)["targets"][0]["outcomes"] == {"ok": 12}
    assert (tmp_path / "sidecanary-state").is_dir()
