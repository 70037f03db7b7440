"""The real `sidecanary trail` and `sidecanary report`."""

import csv
import json
import os
import pty
import re
import resource
import subprocess

import pytest

from tests.support.processes import SIDECANARY, free_port
from tests.support.raw_store import raw
from tests.support.redis_server import redis_server
from tests.support.trails import DAY, START, a_round, append, gap, result, store_at

CONFIG = """
store: {}
routes: [{{name: openai, upstream: "http://127.0.0.1:1"}}]
targets: [{{name: chat, model: gpt-4o}}]
"""
TIMES = START - 1, START, START + DAY - 0.5, START + DAY


@pytest.fixture
def run(tmp_path):
    (tmp_path / "config.yaml").write_text(CONFIG.format("state"))

    def run(*words, code=0, config="config.yaml", **options):
        # A zone far from UTC, and a terminal that knows only ASCII.
        env = os.environ | {"SIDECANARY_CONFIG": config, "TZ": "XXX-13", "PYTHONIOENCODING": "ascii"}
        env["TERM"] = "xterm"
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        done = subprocess.run([SIDECANARY, *map(str, words)], cwd=tmp_path, env=env, encoding="utf-8", **options)
        assert done.returncode == code, (done.stdout, done.stderr)
        return done

    return run


@pytest.fixture
def heads(tmp_path):
    with store_at(tmp_path / "state") as store:
        heads = [append(store, [a_round(time, [result("día")])], {"baseline": b"1"}) for time in TIMES]
        append(store, [gap(START)], target="retired")
        store.adjust("chat", "2025-03-01", 5)
    return heads


def test_verify_covers_retired_targets_and_names_the_first_fault(run, heads, tmp_path):
    done = run("trail", "verify", "--head", heads[1], "--head", heads[2].hash.upper())
    assert f"chat: 4 records verified, head {heads[3]}\nretired: 1 record verified" in done.stdout
    assert done.stderr == ""
    raw(tmp_path / "state").delete(3)
    done = run("trail", "verify", "--store", "state", config="", code=1)
    assert "FAILED chat: record 3 is missing" in done.stdout and "retired: 1 record verified" in done.stdout
    assert "chat" not in run("trail", "verify", "--target", "retired").stdout


def test_a_head_from_the_log_shows_a_trail_that_was_rolled_back(run, heads, tmp_path):
    raw(tmp_path / "state").delete(4)
    raw(tmp_path / "state").set_head(heads[2])
    assert "record 4 is missing" in run("trail", "verify", "-t", "chat", "--head", heads[3], code=1).stdout


def test_export_takes_whole_utc_days(run, heads, tmp_path):
    days = "--from", "2025-03-01", "--to", "2025-03-01"
    lines = [json.loads(line) for line in run("trail", "export", *days).stdout.splitlines()]
    assert [(line["target"], line["number"]) for line in lines] == [("chat", 2), ("chat", 3), ("retired", 1)]
    run("trail", "export", *days, "--output", "rounds.csv")
    with (tmp_path / "rounds.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [(row["target"], row["text"]) for row in csv.DictReader(file)] == [("chat", "día")] * 2
    assert run("trail", "export", "--format", "csv", "-o", "/dev/stdout").stdout.count("día") == 4


def test_an_auditor_verifies_an_export_by_the_head_in_the_report_with_no_store(run, heads, tmp_path):
    days = "--from", "2025-03-01", "--to", "2025-03-01"
    head = re.search(r"An export of this period ends at (\S+)", run("report", *days).stdout)[1]
    run("trail", "export", *days, "--output", "march.jsonl")
    done = run("trail", "verify", "march.jsonl", "--head", head, config="absent.yaml")
    assert f"chat: 2 records verified, head {heads[2]}" in done.stdout and "chat: holds the given head" in done.stdout
    first, second, retired = (tmp_path / "march.jsonl").read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "cut.jsonl").write_text(first + retired, "utf-8")
    assert "does not hold the head" in run("trail", "verify", "cut.jsonl", "--head", head, code=1).stdout
    (tmp_path / "edited.jsonl").write_text(first + second.replace("día", "dia") + retired, "utf-8")
    done = run("trail", "verify", "edited.jsonl", code=1)
    assert "FAILED chat: record 3 was altered" in done.stdout and "retired: 1 record verified" in done.stdout


@pytest.mark.parametrize("words", ["trail export", "check"])
def test_a_reader_that_leaves_does_not_read_as_drift(run, heads, words):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        assert run(*words.split(), stdout=pipe, code=141).stderr == ""


def test_a_failed_export_leaves_the_old_file(run, heads, tmp_path):
    (tmp_path / "out").mkdir()
    (old := tmp_path / "out/old.jsonl").write_text("old")
    with store_at(tmp_path / "state") as store:
        append(store, [a_round(START, [result("x" * 200_000)])])
    room = resource.RLIMIT_FSIZE, (100_000, 100_000)
    assert "too large" in run("trail", "export", "-o", old, code=2, preexec_fn=lambda: resource.setrlimit(*room)).stderr
    raw(tmp_path / "state").delete(3)
    assert "record 3 is missing" in run("trail", "export", "-o", old, code=1).stderr
    assert (list(old.parent.iterdir()), old.read_text()) == ([old], "old")


def test_a_terminal_gets_a_progress_bar_that_stays_out_of_the_export(run, heads):
    ours, theirs = pty.openpty()
    with open(ours, "rb", buffering=0) as terminal, open(theirs, "wb") as stderr:
        done = run("trail", "export", "-t", "chat", stderr=stderr)
        assert b"100%" in terminal.read(65536)
    assert len([json.loads(line) for line in done.stdout.splitlines()]) == 4


def test_a_store_goes_to_redis_and_back(run, heads, tmp_path):
    with redis_server(password="planted") as server:
        url = server.url.replace("//", "//:planted@")
        assert "planted" not in run("trail", "copy", url).stdout
        (tmp_path / "back.yaml").write_text(CONFIG.format("back") + "scope: moved")
        run("trail", "copy", "--store", url, "--to-config", "back.yaml")
    with store_at(tmp_path / "state") as first, store_at(tmp_path / "back", "moved") as last:
        assert [last.snapshot(name) for name in last.targets()] == [first.snapshot(name) for name in first.targets()]


def test_a_copy_that_would_overwrite_one_target_writes_none(run, heads, tmp_path):
    with store_at(tmp_path / "other") as other:
        append(other, [gap(1)], target="retired")
        assert "never overwritten" in run("trail", "copy", "other", code=2).stderr
        assert other.targets() == ["retired"]


def test_report_is_text_or_one_html_file_and_fails_on_a_broken_trail(run, heads, tmp_path):
    days = "--from", "2025-03-01", "--to", "2025-03-01"
    assert "Probes answered  2 of 2" in run("report", *days).stdout
    raw(tmp_path / "state").delete(3)
    assert "record 3 is missing" in run("report", *days, "--output", "march.html", code=1).stderr
    assert "The trail does not verify" in (tmp_path / "march.html").read_text("utf-8")


def test_reading_a_store_that_does_not_exist_creates_nothing(run, tmp_path):
    assert "nothing was verified" in run("trail", "verify", code=3).stderr
    assert "there is nothing in" in run("trail", "export", "--store", "mistyped", code=2).stderr
    assert "not .pdf" in run("report", "--output", "report.pdf", code=2).stderr
    assert "NOTHING WAS MEASURED" in run("report").stdout
    assert "nothing to copy" in run("trail", "copy", "other", code=2).stderr
    assert os.listdir(tmp_path) == ["config.yaml"]


@pytest.mark.parametrize(
    ("words", "code", "cause"),
    [
        ("trail verify --target typo", 2, "the config and store have chat, retired"),
        ("trail verify --head 4:abc", 2, "is not NUMBER:HASH"),
        ("trail export --output state/store.sqlite3", 2, "is the store itself"),
        ("trail copy", 2, "give one destination"),
        ("report --output absent/r.html", 2, "cannot write absent/r.html: no such file"),
        ("report --store redis://:planted@127.0.0.1:{port}", 3, "cannot use the store at redis://127.0.0.1"),
    ],
)
def test_a_failure_is_one_line_with_its_exit_code(run, heads, words, code, cause):
    (line,) = run(*words.format(port=free_port()).split(), code=code).stderr.splitlines()
    assert cause in line and "planted" not in line
