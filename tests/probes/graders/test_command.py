import fcntl
import json
import sys

import pytest

from probes.graders import digest, grade
from probes.graders.rewrite import with_text
from tests.support.grading import graders, result


@pytest.fixture
def run(tmp_path):
    def run(script, answer=None, timeout=60):
        (tmp_path / "check.sh").write_text(script)
        return grade(graders(f"{{command: sh check.sh, timeout: {timeout}}}", tmp_path), answer or result("a"))

    return run


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("exit 0", ("correct", None)),
        ("echo one; echo two >&2; exit 1", ("wrong", "the command says wrong: two")),
        (r"printf '\033[31mred'; exit 2", ("grader_error", r"the command exited with 2: \x1b[31mred")),
        ("kill -9 $$", ("grader_error", "the command was killed by signal 9")),
    ],
)
def test_the_exit_status_is_the_grade(run, script, expected):
    assert run(script) == expected


def test_a_missing_program_is_a_grader_error(tmp_path):
    expected = ("grader_error", "cannot run './absent': no such file or directory")
    assert grade(graders("command: ./absent", tmp_path), result("a")) == expected


def test_a_program_is_found_beside_the_suite(tmp_path):
    (tmp_path / "my check").symlink_to("/bin/sh")
    assert grade(graders("command: [./my check, -c, exit 0]", tmp_path), result("a"))[0] == "correct"


def test_it_gets_the_response_and_the_answer_but_no_secret(run, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "hush")
    answer = result("é $(x)", body="raw " * 100_000)
    assert run('cat > body; cp "$SIDECANARY_ANSWER_FILE" answer; env > env', answer)[0] == "correct"
    assert (tmp_path / "body").read_text() == answer.body
    assert (tmp_path / "answer").read_text() == answer.text
    assert "hush" not in (tmp_path / "env").read_text()


def test_a_result_stored_without_its_response_gets_no_grade(run):
    assert run("exit 1", result("a", body=None)) == (None, "the raw response was not kept")


def test_endless_output_ends_at_the_timeout(run):
    assert run("yes", timeout=0.2) == ("grader_error", "the command ran for over 0.2s")


@pytest.mark.parametrize(("ending", "timeout", "verdict"), [("wait", 1, "grader_error"), ("exit 0", 60, "correct")])
def test_no_child_outlives_the_command(run, tmp_path, ending, timeout, verdict):
    assert run(f"exec 9> lock; flock 9; sleep 1000 & {ending}", timeout=timeout)[0] == verdict
    with (tmp_path / "lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # blocks for as long as the child lives


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [
        ("x = 1", "correct"),
        ("```python\nx = 1\n```", "format_changed"),
        ("```python\nx = (1\n```", "wrong"),
        ("print([1, 2]", "wrong"),
        ("if x: 1 1", "wrong"),
        ("def f(x: 1", "wrong"),
    ],
)
def test_it_is_rerun_on_the_unwrapped_response(answer, verdict):
    script = "import json, sys; compile(json.load(sys.stdin)['choices'][0]['message']['content'], '', 'exec')"
    expect = graders(json.dumps({"command": [sys.executable, "-S", "-c", script]}))
    assert grade(expect, result(answer))[0] == verdict


def test_a_streamed_answer_is_replaced_piece_by_piece():
    def stream(*pieces):
        return "".join(f'data: {{"id": "`", "delta": {{"content": {json.dumps(each)}}}}}\n\n' for each in pieces)

    rewritten = with_text(result('`é"`', body=stream("", "`", 'é"', "`")), "new")
    assert rewritten.body == stream("", "new", "", "")


def test_the_digest_follows_the_script_and_not_its_folder(tmp_path):
    def digest_in(folder, script):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "check.sh").write_text(script)
        return digest(graders("command: sh check.sh", tmp_path / folder))

    assert digest_in("a", "exit 0") == digest_in("b", "exit 0") != digest_in("c", "exit 1")
