"""Traffic drift through the real processes."""

import json
import re
import subprocess

import pytest

from tests.support.processes import SIDECANARY, eventually, free_port
from tests.support.provider import bad, completion, failure, good, question
from tests.support.sidecar import request, sidecar
from tests.support.traffic import caller
from tests.support.traffic import request as asking

SECRET_WORDS = "Zebra crossing"


def send(running, count):
    with caller(running) as call:
        for number in range(count):
            call(asking(f"{SECRET_WORDS} helps user {number}. It is 2027-01-02.", SECRET_WORDS))


def answering(text, probes=good):
    return lambda asked: completion(text) if question(asked) == SECRET_WORDS else probes(asked)


def level(running, signal="length"):
    return running.total("traffic_drift_level", route="main", model="m", signal=signal)


def traffic(project):
    return next(iter(json.loads(project.run("status", "--json", code=None).stdout)["traffic"]), {})


def drift(running, chat, probes=good):
    chat.model = answering(SECRET_WORDS * 20)
    send(running, 130)
    eventually(lambda: level(running) == 0)
    chat.model = answering(SECRET_WORDS, probes)
    send(running, 60)
    eventually(lambda: level(running) == 1)


def test_with_no_target_it_warns_survives_a_kill_and_is_accepted(project, chat):
    project.write_config(targets=[])
    with project.sidecar() as running:
        drift(running, chat)
        assert running.total("traffic_drift_deviation_ratio", signal="length") < -0.5
        stored = eventually(lambda: traffic(project).get("findings") and traffic(project))
        assert (stored["verdict"], stored["explanation"]) == ("warn", "no probes cover this model")
        assert re.search(r"length \(since [\d-]+ \d\d:\d\d\): Answers with under", project.run("status", code=0).stdout)
        eventually(lambda: running.messages().count("traffic to m on main warns: length") == 1)
        running.process.kill()
    with project.sidecar() as running:
        eventually(lambda: level(running) == 1)
        assert json.loads(request(running.ui_port, "/api/targets")[1])["traffic"] == [traffic(project)]
        words = [
            "baseline",
            "accept",
            "--store",
            project.folder / "sidecanary-state",
            "--by",
            "ana",
            "--reason",
            "Fine.",
        ]
        subprocess.run([SIDECANARY, *words], check=True, stdin=subprocess.DEVNULL)  # with no config
        eventually(lambda: not level(running))
        eventually(lambda: "traffic to m on main no longer warns" in running.messages())
        send(running, 130)
        eventually(lambda: level(running) == 0)
        assert "accept by ana, 1 group: Fine." in project.run("report").stdout
        project.run("report", "--output", project.folder / "report.html")
        project.run("trail", "verify")
        project.run("baseline", "revert")
        eventually(lambda: level(running) == 1)
        assert SECRET_WORDS not in running.scrape().text
    assert not [path for path in project.folder.rglob("*") if path.is_file() and b"Zebra" in path.read_bytes()]


@pytest.mark.parametrize(
    ("probes", "explanation"),
    [(good, "probes are stable: probably your inputs"), (bad, "probes confirm: the model changed")],
)
def test_it_brings_a_round_forward_and_says_which_it_was(project, chat, probes, explanation):
    project.write_config({"every": "24h"})
    project.run("baseline", "record")
    # As if the last round were older than the least time between two.
    (project.folder / "sitecustomize.py").write_text("import probes.runner.schedule as s; s.EARLY_DELAY = 0")
    with project.sidecar(popen={"env": {"PYTHONPATH": str(project.folder)}}) as running:
        eventually(lambda: any(getattr(entry, "trigger", "") == "schedule" for entry in project.trail()))
        drift(running, chat, probes)
        eventually(lambda: traffic(project).get("explanation") == explanation)
        assert "early" in [getattr(entry, "trigger", "") for entry in project.trail()]
        assert explanation in project.run("status", code=int(probes is bad)).stdout
        assert running.total("traffic_calls_total") == 190


def test_with_a_dead_store_it_goes_on_and_failures_enter_no_signal(project, chat):
    project.write_config(targets=[], store=f"redis://127.0.0.1:{free_port()}")
    with project.sidecar() as running:
        chat.model = lambda _: failure(500)
        send(running, 50)
        drift(running, chat)
        assert (running.total("traffic_store_up"), running.total("traffic_calls_total")) == (0, 190)
        assert level(running, "empty") == 0


def test_switched_off_it_sees_and_stores_nothing(tmp_path, chat):
    with sidecar(tmp_path, chat.url, traffic=False) as running:
        send(running, 30)
        eventually(lambda: running.total("worker_up"))
        assert "sidecanary_traffic" not in running.scrape().text
    assert not (tmp_path / "sidecanary-state").exists()
