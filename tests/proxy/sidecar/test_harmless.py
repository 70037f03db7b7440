"""Monitoring cannot hurt the app: each fault costs no call, leaves /readyz at 200, and shows in a metric."""

import fcntl
import json
import os
import signal
import subprocess
import sys

from tests.support.chat_provider import PATH, ask, completion, question
from tests.support.processes import eventually, free_port
from tests.support.sidecar import request, sidecar


def after(code):
    """The relay process's command, with something broken or sped up first."""
    return [sys.executable, "-c", f"{code}\nfrom proxy.sidecar.__main__ import main; main()"]


def assert_unhurt(running):
    assert request(running.port, PATH, question()) == (200, completion())
    assert request(running.admin_port, "/readyz")[0] == 200


def small_pipe():
    reading, writing = os.pipe()
    fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, 4096)
    return reading, writing


def test_a_fault_in_the_observer(tmp_path, provider):
    broken = "import proxy.telemetry.backlog as o; o.read_calls = lambda calls, *_: int(calls[0].request_body)"
    with sidecar(tmp_path, provider.url, command=after(broken)) as running:
        assert_unhurt(running)
        assert [(call["outcome"], call["status"]) for call in running.calls(1)] == [("unobserved", 200)]
        assert running.total("calls_total") == running.total("observer_faults_total") == 1
        eventually(lambda: "ValueError" in running.messages())
        assert "Hello" not in running.messages()


def test_a_blocked_stdout_and_stderr(tmp_path, provider):
    (stdout, out), (stderr, err) = small_pipe(), small_pipe()
    os.write(err, bytes(4096))
    few = after("import proxy.telemetry.spool as s; s.MAX_LINES = 30")
    with sidecar(tmp_path, provider.url, command=few, call_log="-", popen={"stdout": out, "stderr": err}) as running:
        for _ in range(100):
            assert_unhurt(running)
        eventually(lambda: running.total("call_log_up") == 0)
        dropped = int(running.total("call_log_dropped_lines_total"))
        assert dropped > 0
        with open(stdout, closefd=False) as pipe:
            assert {json.loads(pipe.readline())["outcome"] for _ in range(100 - dropped)} == {"ok"}
        eventually(lambda: running.total("call_log_up") == 1)
        for _ in range(30):
            assert_unhurt(running)
        assert running.stop() == 0
    for descriptor in (stdout, out, stderr, err):
        os.close(descriptor)


def test_a_closed_stdout(tmp_path, provider):
    with sidecar(tmp_path, provider.url, call_log="-", popen={"stdout": subprocess.PIPE}) as running:
        running.process.stdout.close()
        assert_unhurt(running)
        eventually(lambda: running.total("call_log_write_errors_total"))
        assert_unhurt(running)


def test_a_full_disk(tmp_path, provider):
    (tmp_path / "calls.jsonl").symlink_to("/dev/full")
    with sidecar(tmp_path, provider.url) as running:
        assert_unhurt(running)
        eventually(lambda: running.total("call_log_write_errors_total") and running.total("call_log_up") == 0)
        assert_unhurt(running)
        (tmp_path / "calls.jsonl").unlink()
        assert len(running.calls(2)) == 2
        assert running.messages().count("No space left on device") == 1


def test_a_dead_worker_and_then_a_hung_one(tmp_path, provider):
    impatient = after("import proxy.sidecar.supervisor as s; s.LATE_SECONDS, s.HUNG_SECONDS = 2, 4")
    with sidecar(tmp_path, provider.url, command=impatient) as running:
        for restarts, blow in enumerate((signal.SIGKILL, signal.SIGSTOP)):
            eventually(lambda: running.total("worker_up") and running.total("ui_up") is not None, 60)
            assert running.total("worker_restarts_total") == restarts
            os.kill(running.worker(), blow)
            eventually(lambda: running.total("worker_up") == 0)
            assert_unhurt(running)
            assert running.total("ui_up") is not None, "the worker's last metrics are kept"
        eventually(lambda: running.total("worker_restarts_total") == 2 and running.total("worker_up"), 60)


def test_a_bad_suite(tmp_path, provider):
    (tmp_path / "suite.yaml").write_text("probes: [")
    with sidecar(tmp_path, provider.url, targets=[{"name": "t", "model": "m", "suites": ["suite.yaml"]}]) as running:
        eventually(lambda: running.total("target_config_ok") == 0, 60)
        assert_unhurt(running)


def test_a_dead_store(tmp_path, provider):
    store = f"redis://127.0.0.1:{free_port()}"
    with sidecar(tmp_path, provider.url, store=store, targets=[{"name": "t", "model": "m"}]) as running:
        eventually(lambda: running.total("store_up") == 0, 60)
        assert_unhurt(running)


def test_a_body_past_the_limit(tmp_path, provider):
    with sidecar(tmp_path, provider.url, observe={"max_body": "10kB"}) as running:
        assert ask(running, prompt="a" * 100_000) == 200
        assert running.calls(1)[0]["outcome"] == "unobserved"
        assert running.total("observer_dropped_bodies_total") == 1
