"""Record the fingerprint suite's answers from a real model, unchanged and changed.

    python -m bench.drift.record FOLDER [greedy|sampled]

SIDECANARY_TEST_MODEL is a command that, given SIZE QUANT PORT and llama-server's options, serves SmolLM2-Instruct.
Each condition goes to a file of its own, and one that is there already is kept.
"""

import json
import os
import random
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import httpx

from probes.suites.load import load_suite

TOGETHER = 50  # samples drawn in one batch, which is several times faster than one by one
HIDDEN = "You are a helpful AI assistant named SmolLM, trained by Hugging Face. Follow the usage policy."


class Condition(NamedTuple):
    greedy_rounds: int
    samples: int
    model: tuple[str, str] = ("135M", "Q8_0")
    options: tuple[str, ...] = ()
    system: str | None = None


CONDITIONS = {
    "unchanged": Condition(32, 250),
    "q4": Condition(3, 50, ("135M", "Q4_0")),
    "360m": Condition(2, 32, ("360M", "Q8_0")),
    "system-prompt": Condition(3, 50, system=HIDDEN),
    "q5": Condition(3, 50, ("135M", "Q5_0")),
    "other-kernel-flags": Condition(3, 0, options=("-fa", "off", "-ub", "16")),
    "q4-cache": Condition(3, 0, options=("-ctk", "q4_0", "-ctv", "q4_0")),
    "q4-1": Condition(3, 50, ("135M", "Q4_1")),
    "cooler": Condition(0, 50, options=("--temp", "0.5")),  # the server's default is 0.8
}


@contextmanager
def serving(condition, options):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [os.environ["SIDECANARY_TEST_MODEL"], *condition.model, str(port), "-t", "1", "--cache-ram", "0"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with (
        subprocess.Popen([*command, *options, *condition.options], **quiet) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=3600) as client,
    ):
        try:
            while not _ready(client):
                if server.poll() is not None:
                    sys.exit(f"the model server exited with {server.returncode}")
                time.sleep(0.3)
            yield client
        finally:
            server.terminate()


def _ready(client):
    try:
        return client.get("/health").is_success
    except httpx.TransportError:
        return False


def ask(client, condition, params, probe):
    system = [{"role": "system", "content": condition.system}] if condition.system else []
    body = {"messages": [*system, {"role": "user", "content": probe.prompt}], "max_tokens": probe.max_tokens, **params}
    reply = client.post("/v1/chat/completions", json=body).raise_for_status().json()
    return [
        {
            "prompt": probe.prompt,
            "packed": probe.packed,
            "text": choice["message"]["content"],
            "truncated": choice["finish_reason"] == "length",
            "input_tokens": reply["usage"]["prompt_tokens"],
            "output_tokens": len(tokens := choice["logprobs"]["content"]),
            "tokens": [token["token"] for token in tokens],
            "top_logprobs": [[top["token"], top["logprob"]] for top in tokens[0]["top_logprobs"]],
        }
        for choice in reply["choices"]
    ]


def greedy(condition, probes):
    """Order, concurrency and the prompt cache vary from round to round, as they do on a shared server."""
    rng = random.Random(0)
    with serving(condition, ["-np", "4"]) as client:
        for number in range(condition.greedy_rounds):
            params = {"temperature": 0, "logprobs": True, "top_logprobs": 10, "cache_prompt": number % 5 != 4}
            with ThreadPoolExecutor((4, 1, 3, 2)[number % 4]) as pool:
                for rows in pool.map(partial(ask, client, condition, params), rng.sample(probes, len(probes))):
                    yield from rows


def sampled(condition, probes):
    """With the server's own sampling settings, as when an endpoint takes no temperature."""
    with serving(condition, ["-np", str(TOGETHER), "-c", str(256 * TOGETHER), "-fa", "off"]) as client:
        for done in range(0, condition.samples, TOGETHER):
            count = min(TOGETHER, condition.samples - done)
            for probe in probes:
                yield from ask(client, condition, {"n": count, "logprobs": True, "top_logprobs": 1}, probe)


def main(folder, *kinds):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for kind in kinds or ("greedy", "sampled"):
        probes = [probe for probe in load_suite("builtin:fingerprint").probes if probe.only == kind]
        for name, condition in CONDITIONS.items():
            path = Path(folder, f"{kind}-{name}.jsonl")
            if not path.exists() and (condition.greedy_rounds if kind == "greedy" else condition.samples):
                rows = {"greedy": greedy, "sampled": sampled}[kind](condition, probes)
                path.write_text("".join(json.dumps({"condition": name, "kind": kind, **row}) + "\n" for row in rows))
                print(path, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
