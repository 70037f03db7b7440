import json
import os
import shutil
import signal
import socket
import subprocess

import trustme

from probes.store.entries import Round
from tests.support.needs import tool
from tests.support.processes import eventually
from tests.support.provider import bad, completion, question, sums
from tests.support.sidecar import request, sidecar


def level(running):
    return running.total("drift_level", scope="default", target="chat", category="all")


def test_scheduled_probes_go_through_the_door_and_raise_the_gauge(project, chat):
    project.run("baseline", "record")
    project.write_config({"every": "1s"})
    with project.sidecar() as running:
        eventually(lambda: level(running) == 0 and running.total("calls_total", source="probe", outcome="ok"))
        chat.model = bad
        eventually(lambda: level(running) == 2)
        scrape = running.scrape()
        assert scrape.total("stability_ratio", target="chat") < 1
        assert scrape.total("last_conclusive_round_timestamp_seconds", target="chat")
        assert not scrape.total("calls_total", source="production")
        subprocess.run([tool("promtool", "prometheus"), "check", "metrics"], input=scrape.text, text=True, check=True)
        project.run("baseline", "accept", "--by", "on-call", "--reason", "Expected")
        eventually(lambda: not level(running))
    assert "trail head" in running.messages()


def test_a_restart_runs_no_extra_round_and_exports_the_verdict_at_its_first_scrape(project, chat):
    project.run("baseline", "record")
    with project.sidecar():
        eventually(lambda: project.trail(Round)[-1].trigger == "schedule")
    chat.model = bad
    project.until("page", 5)
    sent = len(chat.requests)
    with project.sidecar() as running:
        assert level(running) == 2
        status, body = request(running.ui_port, "/api/targets")
        assert (status, json.loads(body)) == (200, json.loads(project.run("status", "--json", code=1).stdout))
        assert request(running.ui_port, "/api/targets", headers={"host": "rebound.example"})[0] == 403
    assert len(chat.requests) == sent


def test_the_drift_level_is_absent_while_learning(project):
    with project.sidecar() as running:
        eventually(lambda: running.total("last_round_timestamp_seconds"))
        assert (running.total("verdict", verdict="learning"), running.total("drift_level")) == (1, None)


def test_without_targets_nothing_is_sent_or_stored(tmp_path, chat):
    with sidecar(tmp_path, chat.url) as running:
        eventually(lambda: running.total("ui_up"))
        assert json.loads(request(running.ui_port, "/api/targets")[1])["targets"] == []
    assert not chat.requests
    assert not (tmp_path / "sidecanary-state").exists()


def test_a_route_with_tls_files_reaches_the_worker_even_once_they_are_gone(tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    with sidecar(tmp_path, routes=[{"name": "a", "upstream": "https://127.0.0.1:1", "ca_file": "ca.pem"}]) as running:
        (tmp_path / "ca.pem").unlink()
        eventually(lambda: running.total("ui_up"))
        assert running.total("worker_restarts_total") == 0


def test_a_bad_suite_costs_no_call_and_the_last_good_one_goes_on(project, chat):
    project.write_config({"every": "1s"})
    (project.folder / "suite.yaml").write_text("probes: [")
    with project.sidecar() as running:
        eventually(lambda: running.total("target_config_ok") == 0)
        assert json.loads(request(running.ui_port, "/api/targets")[1])["targets"][0]["verdict"] == "inconclusive"
        project.run("status", code=2)
        assert request(running.admin_port, "/readyz")[0] == 200
        assert request(running.port, "/v1/chat/completions", {"messages": [{"content": "Hi"}]})[0] == 200
        project.write_suite(sums(1, start=70))
        eventually(lambda: running.total("target_config_ok") == 1)
        (project.folder / "suite.yaml").write_text("probes: [")
        eventually(lambda: running.total("target_config_ok") == 0)
        chat.requests.clear()
        eventually(lambda: "Add 70 and 100" in map(question, chat.requests))


def test_targets_follow_the_config_file(project, chat):
    with project.sidecar() as running:
        eventually(lambda: running.total("target_info", target="chat"))
        running.configure(targets=[running.config["targets"][0] | {"name": "next", "model": "n"}])
        eventually(lambda: any(sent["model"] == "n" for sent in chat.requests))
        eventually(lambda: running.total("target_info", target="chat") is None)


def test_a_config_that_the_door_refuses_is_not_probed_and_a_new_worker_gets_the_last_good_one(project, chat):
    project.write_config({"every": "1s"})
    project.write_suite(sums(1))
    with project.sidecar() as running:
        eventually(lambda: chat.requests)
        targets = [running.config["targets"][0] | {"model": "n"}]
        running.configure(routes=[{"name": "main", "upstream": running.url}], targets=targets)
        eventually(lambda: b"The config file does not load" in request(running.ui_port, "/targets/chat")[1])
        running.configure(routes="none")
        eventually(lambda: b"routes: must be a list" in request(running.ui_port, "/")[1])
        os.kill(running.worker(), signal.SIGKILL)
        eventually(lambda: running.total("worker_restarts_total") and running.total("worker_up"))
        sent = len(chat.requests)
        eventually(lambda: len(chat.requests) > sent)
    assert {sent["model"] for sent in chat.requests} == {"m"}


def test_new_refusal_phrases_reach_the_probes_and_a_new_store_asks_for_a_restart(project, chat):
    project.write_config({"every": "1s"})
    project.write_suite(sums(1))
    chat.model = lambda sent: completion("Ask a teacher.")
    with project.sidecar() as running:
        eventually(lambda: project.trail(Round))
        running.configure(observe={"refusal_phrases": ["Ask a teacher"]}, store="elsewhere")
        eventually(lambda: project.trail(Round)[-1].results[0].outcome == "refused")
        assert running.total("config_restart_needed")
        assert b"the change to store is not in effect" in request(running.ui_port, "/")[1]


def test_a_store_that_is_emptied_under_a_running_sidecar_is_an_alert_and_no_new_start(project, chat):
    project.run("baseline", "record")
    project.write_config({"every": "1s"})
    with project.sidecar() as running:
        eventually(lambda: level(running) == 0)
        (project.folder / "sidecanary-state").rename(project.folder / "gone")
        shutil.rmtree(project.folder / "gone")
        eventually(lambda: running.total("notice", kind="baseline_lost"))
    verdict = project.verdict(code=3)
    assert verdict["baselines"] == {"frozen": 0, "learning": 0, "lost": 12, "rounds_to_go": 0}


def test_a_ui_port_that_is_taken_does_not_stop_the_probes(project, chat):
    with socket.create_server(("127.0.0.1", 0)) as taken, project.sidecar(ui=taken.getsockname()[1]) as running:
        eventually(lambda: running.total("ui_up") == 0 and chat.requests)
