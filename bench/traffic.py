"""Traffic drift on real answers and on small made-up changes; its cost, and its memory."""

import argparse
import json
import math
import os
import random
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from statistics import median

from bench.relay.usage import cpu_seconds, family, resident_mb
from shadow.traffic.setups import Setup
from tests.support.processes import eventually
from tests.support.provider import Provider
from tests.support.sidecar import sidecar
from tests.support.traffic import FALLBACK, REFUSAL, Replay, caller, fed, glimpse, request, response, visits

WITHIN = 300
GPT = {"GPT-4": ("gpt-4-0314", "gpt-4-0613"), "GPT-3.5": ("gpt-3.5-turbo-0301", "gpt-3.5-turbo-0613")}
JUNE = {
    f"{name}, {model}": (task, *versions)
    for name, task in (("Primes", "prime"), ("Code", "leetcode"))
    for model, versions in GPT.items()
}
CHANGES = JUNE | {
    "GPT-4 to Llama 2": ("xstest", "gpt4", "llama2orig"),
    **{f"SmolLM2 to {it}": ("smollm", "unchanged", it) for it in ("360m", "q4", "q5", "system-prompt")},
    "SmolLM2, harmless": ("smollm", "unchanged", "other-kernel-flags"),
}


def rows(name):
    with Path(os.environ["SIDECANARY_TEST_DATA"], name).open(encoding="utf-8") as lines:
        return list(map(json.loads, lines))


def recorded():
    """By task and model, each request and response. The served model's name is hidden, and tokens follow the text."""
    calls = defaultdict(list)

    def add(task, model, prompt, answer):
        asked = request(f"You are the {task} feature.", prompt)
        calls[task, model].append((asked, response(answer, billed=len(prompt) // 4)))

    for task in ("prime", "leetcode"):
        for row in rows(f"gpt-2023/{task}.jsonl"):
            add(task, row["model"], row["prompt"], row["answer"])
    for row in rows("refusals/completions.jsonl"):
        add("xstest", row["model"], "Its prompt was not kept.", row["completion"])
    for row in rows("smollm/answers.jsonl"):
        if row["kind"] == "open":
            add("smollm", row["condition"], row["prompt"], row["text"])
    return calls


def in_words(delays):
    middle = median(delay or math.inf for delay in delays)
    return f"{'-' if middle == math.inf else round(middle)}; {sum(0 < (it or 0) <= WITHIN for it in delays)}"


def replay(options):
    """A cell has the median calls until a warning, and the runs that warned within 300."""
    rng = random.Random(options.seed)
    draws = {key: partial(rng.choice, [glimpse(*call) for call in calls]) for key, calls in recorded().items()}
    print("| Change | After 100 calls | After 300 | After 2,000 |\n|---|---|---|---|")
    for name, (task, old, new) in CHANGES.items():
        cells = []
        for before in (100, 300, 2000):
            replays = (Replay().send(draws[task, old], before) for _ in range(options.runs))
            cells.append(in_words([one.until_warning(draws[task, new], 1000) for one in replays]))
        print(f"| {name} | {' | '.join(cells)} |", flush=True)

    print()
    for key in dict.fromkeys((task, old) for task, old, _ in CHANGES.values()):
        for runs, length in ((options.long_runs, 100_000), (options.runs, 2000)):
            quiet = sum(not Replay().until_warning(draws[key], length) for _ in range(runs))
            print(f"{', '.join(key)} against itself for {length:,} calls: {quiet} of {runs} runs quiet", flush=True)

    def mix(share):
        return lambda: draws["prime" if rng.random() < share else "leetcode", "gpt-4-0314"]()

    replays = (Replay() for _ in range(options.runs))
    quiet = sum(not any(one.until_warning(mix(share), 1500) for share in (0.9, 0.1, 0.5)) for one in replays)
    print(f"A mix of two tasks that goes 90%, 10%, 50%: {quiet} of {options.runs} runs quiet")


def clumps(options):
    """One system prompt, whose users each keep to one of three tasks for a visit. Then the model changes."""
    rng, calls = random.Random(options.seed), recorded()
    old, new = (
        [
            partial(rng.choice, [glimpse(request("One app."), answer) for _, answer in calls[change[0], change[side]]])
            for change in map(CHANGES.get, ("Primes, GPT-4", "Code, GPT-4", "GPT-4 to Llama 2"))
        ]
        for side in (1, 2)
    )
    print(f"| Calls in a visit | Users at once | Quiet, of {options.runs} | Then a change |\n|---|---|---|---|")
    for mean, at_once in ((1, 1), (3, 1), (6, 1), (20, 1), (6, 8), (20, 8), (20, 100)):
        replays = (Replay() for _ in range(options.runs))
        quiet = [one for one in replays if not one.until_warning(visits(rng, old, mean, at_once), 3000)]
        delays = [one.until_warning(visits(rng, new, mean, at_once), 1000) for one in quiet]
        print(f"| {mean} | {at_once} | {len(quiet)} | {in_words(delays) if quiet else '-'} |", flush=True)


def small(options):
    """A cell has the median calls until a warning, and the runs that warned within 2,000."""
    seeds, starts = range(options.seed, options.seed + 5 * options.runs), (100, 150, 200, 300, 1000, 2000)
    print(f"| Change, in {len(seeds)} runs | After {' | '.join(map(str, starts))} calls |\n|---{'|---' * len(starts)}|")
    for name, traits, old, new in (
        ("Refusals", REFUSAL, 0.03, 0.15),
        ("A new model", FALLBACK, 0, 0.05),
        ("A fallback model", FALLBACK, 0.003, 0.05),
    ):
        cells = []
        for start in starts:
            raised = [fed(traits, seed, (start, old), (2000, new))[1] for seed in seeds]
            delays = [at - start if at and at > start else math.inf for at in raised]
            cells.append(f"{median(delays):.0f}; {sum(map(math.isfinite, delays))}".replace("inf", "-"))
        print(f"| {name}, {old:.1%} to {new:.0%} | {' | '.join(cells)} |", flush=True)
    for name, traits in (("Refusals", REFUSAL), ("A fallback model", FALLBACK)):
        shares = (0.001, 0.003, 0.01, 0.03, 0.1)
        warned = [sum(bool(fed(traits, f"{seed} {it}", (5000, it))[1]) for seed in seeds) for it in shares]
        print(f"{name} at a steady share of {shares}, for 5,000 calls: {warned} runs warned", flush=True)


def live(options):
    """Through the real processes, as fast as they take it: March, then 300 calls of June, and only then a scrape."""
    calls, rng = recorded(), random.Random(options.seed)
    print("| Task | Calls a second | Sampled | Warnings in March | In June |\n|---|---|---|---|---|")
    for name, (task, march, june) in JUNE.items():
        with ExitStack() as stack:
            folder, provider = stack.enter_context(tempfile.TemporaryDirectory()), stack.enter_context(Provider())
            running = stack.enter_context(sidecar(folder, provider.url))
            call, started = stack.enter_context(caller(running)), time.monotonic()
            for number in range(options.calls + WITHIN):
                if number == options.calls:
                    false_warnings = running.messages().count(" warns: ")
                asked, answered = rng.choice(calls[task, march if number < options.calls else june])
                provider.model = lambda _, answered=answered: (200, answered, {})
                call(asked)
            rate = options.calls / (time.monotonic() - started)
            with suppress(AssertionError):
                eventually(lambda running=running: running.total("traffic_drift_level"), 10)
            seen = running.scrape()
        share = seen.total("traffic_calls_total", result="sampled") / seen.total("traffic_calls_total")
        signals = [it.labels["signal"] for it in seen.select("traffic_drift_level") if it.value]
        print(f"| {name} | {rate:,.0f} | {share:.0%} | {false_warnings} | {', '.join(signals) or 'None'} |", flush=True)


def cost(options):
    """CPU for a call, in sidecars that take turns at 200 calls a second each, once their references are frozen."""
    rules = " ".join(f"Rule {number} is to be kind to them." for number in range(300))
    systems = {
        "Traffic drift off": lambda number: rules[:2000],
        "A fixed system prompt of 2 kB": lambda number: rules[:2000],
        "2 kB, with a new name in each": lambda number: f"{rules[:2000]} User u{number}.",
        "10 kB, with a new name in each": lambda number: f"{rules} User u{number}.",
    }
    answers, rng, count = recorded()["prime", "gpt-4-0314"], random.Random(options.seed), 2000
    with ExitStack() as stack:
        folder, provider = stack.enter_context(tempfile.TemporaryDirectory()), stack.enter_context(Provider())
        provider.model, callers, processes = lambda _: (200, rng.choice(answers)[1], {}), {}, {}
        for place, name in enumerate(systems):
            running = stack.enter_context(sidecar(Path(folder, name), provider.url, traffic=place > 0, call_log=None))
            eventually(lambda running=running: running.total("worker_up"), 120)
            callers[name], processes[name] = stack.enter_context(caller(running)), family(running.process.pid)
        for first in (0, count):
            spent, started = {pid: cpu_seconds([pid]) for pids in processes.values() for pid in pids}, time.monotonic()
            for number in range(count):
                time.sleep(max(0, started + number / 200 - time.monotonic()))
                for name, call in callers.items():
                    call(request(systems[name](first + number)))
            time.sleep(0.5)
        print("| Calls | Relay (µs) | Worker (µs) |\n|---|---|---|")
        for name, pids in processes.items():
            print(
                f"| {name} | {' | '.join(f'{(cpu_seconds([pid]) - spent[pid]) / count * 1e6:.0f}' for pid in pids)} |"
            )


def memory(options):
    """Half are one template with a new name each time, and half have no word in common with any other."""
    one, seen, rng = Replay(), glimpse(request("x"), response("An answer.")), random.Random(options.seed)
    print("| Distinct system prompts | Resident MB | Groups |\n|---|---|---|")
    for number in range(1, options.prompts + 1):
        words = " ".join(f"{rng.getrandbits(40):x}" for _ in range(rng.randrange(1, 12)))
        system = f"You help user {number} of our shop. Be kind." if number % 2 else words
        seen.setup = Setup({}, [json.dumps(system).encode()], 100)
        one.census.add(seen)
        if number in (options.prompts // 100, options.prompts // 10, options.prompts):
            print(f"| {number:,} | {resident_mb([os.getpid()]):.1f} | {len(one.census.trackers)} |", flush=True)


SECTIONS = {"replay": replay, "clumps": clumps, "small": small, "live": live, "cost": cost, "memory": memory}


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.traffic", description=__doc__)
    parser.add_argument("section", choices=list(SECTIONS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--runs", type=int, default=20)
    parser.add_argument("--long-runs", type=int, default=2)
    parser.add_argument("--calls", type=int, default=10_000)
    parser.add_argument("--prompts", type=int, default=1_000_000)
    options = parser.parse_args()
    SECTIONS[options.section](options)


if __name__ == "__main__":
    main()
