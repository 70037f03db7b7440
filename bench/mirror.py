"""What a mirror costs production's calls, and what it finds on a real model."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import median, quantiles

from tests.support.processes import eventually, free_port
from tests.support.provider import Provider, failure, good
from tests.support.sidecar import request as post
from tests.support.sidecar import sidecar
from tests.support.traffic import caller, request


def latency(options):
    """Production's calls go in turn to four sidecars, whose mirrors copy every one."""
    released = threading.Event()
    modes = {"off": None, "on": good, "failing": lambda _: failure(500), "hung": lambda _: released.wait()}
    callers, seconds = {}, defaultdict(list)
    with ExitStack() as stack:
        folder, production = stack.enter_context(tempfile.TemporaryDirectory()), stack.enter_context(Provider())
        for mode, model in modes.items():
            (candidate := stack.enter_context(Provider())).model = model
            routes = [
                {"name": "a", "upstream": production.url},
                {"name": "b", "upstream": candidate.url, "prefix": "/b"},
            ]
            copies = {"name": "try", "from": "a", "to": "b", "model": "n", "sample": 1, "daily_token_budget": 10**9}
            running = stack.enter_context(sidecar(Path(folder, mode), routes=routes, mirrors=[copies] if model else []))
            eventually(lambda running=running: running.total("worker_up"), 120)
            callers[mode] = stack.enter_context(caller(running))
        stack.callback(released.set)
        for _ in range(options.calls):
            for mode in random.sample(list(modes), len(modes)):
                time.sleep(0.005)
                started = time.perf_counter()
                callers[mode](request("Help."))
                seconds[mode].append(time.perf_counter() - started)
    print("| Mirror | Median (ms) | 90th percentile (ms) |\n|---|---|---|")
    for mode in modes:
        print(f"| {mode} | {1000 * median(seconds[mode]):.2f} | {1000 * quantiles(seconds[mode], n=10)[-1]:.2f} |")


def model(options):
    """Production is 135M. One mirror goes to the same server, and one to 360M."""
    ports, command = {"135M": free_port(), "360M": free_port()}, os.environ["SIDECANARY_TEST_MODEL"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    servers = [subprocess.Popen([command, size, "Q8_0", str(port), "-t", "1"], **quiet) for size, port in ports.items()]
    routes = [
        {"name": size, "upstream": f"http://127.0.0.1:{port}", "prefix": f"/{size}"} for size, port in ports.items()
    ]
    mirrors = [{"name": to, "from": "135M", "to": to, "model": "assistant", "sample": 1} for to in ports]
    topics = "rain, cats, bread, the moon, trains, music, rivers, sleep, salt, bees, chess, paper, wind, tea, maps"
    forms = ("Tell me about {}.", "Write one line about {}.", "Why do people like {}?", "Give a fact on {}.")
    prompts = [form.format(topic) for form in forms for topic in topics.split(", ")]

    def healthy(port):
        try:
            return post(port, "/health")[0] == 200
        except OSError:
            return False

    try:
        eventually(lambda: all(map(healthy, ports.values())), 600)
        with tempfile.TemporaryDirectory() as folder, sidecar(folder, routes=routes, mirrors=mirrors) as running:
            for sent, prompt in enumerate(prompts, 1):
                asked = request(None, prompt, temperature=options.temperature, max_tokens=options.max_tokens)
                post(running.port, "/135M/v1/chat/completions", asked | {"model": "assistant"})
                eventually(lambda sent=sent: running.total("mirror_eligible_calls_total") >= 2 * sent - 2, 600)
            eventually(lambda: not running.total("mirror_pending_calls"), 600)
            running.stop()
            subprocess.run([sys.executable, "-m", "proxy.cli", "status", "--config", running.config_file], check=True)
    finally:
        for server in servers:
            server.terminate()
            server.wait()


SECTIONS = {"latency": latency, "model": model}


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.mirror", description=__doc__)
    parser.add_argument("section", choices=list(SECTIONS))
    parser.add_argument("--calls", type=int, default=500)
    parser.add_argument("--temperature", type=float, default=0)
    parser.add_argument("--max-tokens", type=int, default=24)
    options = parser.parse_args()
    SECTIONS[options.section](options)


if __name__ == "__main__":
    main()
