"""Print the tables of docs/detection.md. Everything is seeded, so the same recordings give the same figures."""

import argparse
import math
import os
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import geometric_mean

from bench.drift import delays, exam, noise, race
from bench.drift.peers import PEERS
from bench.drift.sources import UNCHANGED, Samples, load

CHANGES = {
    "q5": "Q5",
    "q4": "Q4",
    "system-prompt": "Hidden prompt",
    "360m": "Other model",
    "q4-cache": "4-bit cache",
    "q4-1": "Q4_1",
    "cooler": "Cooler",
}


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(title, *cells):
    print(f"\n{title}\n")
    row(*cells)
    row(*["---"] * len(cells))


def figure(value):
    return "–" if value is None or math.isinf(value) else f"{value:,.0f}"


def settings(sources):
    for source in sources:
        for logprobs in (False, True)[: 1 + source.greedy]:
            yield source, logprobs, source.name + ", logprobs" * logprobs, (1, 0.3)[: 1 + source.greedy]


def show_delays(sources, options):
    header("Median calls to warn / to page", "Prompts", "Calls changed", *CHANGES.values())
    for source, logprobs, label, shares in settings(sources):
        for share in shares:
            run = partial(delays.recorded, source, logprobs, share=share, trials=options.trials)
            row(label, f"{share:.0%}", *(" / ".join(map(figure, run(c))) if c in source.pools else "" for c in CHANGES))
    header("Median calls to warn, with glances", "Prompts", *CHANGES.values())
    for source, logprobs, label, _ in settings(each for each in sources if each.name.startswith("fingerprint")):
        run = partial(delays.glancing, source, logprobs, trials=options.trials)
        row(label, *(figure(run(c)) if c in source.pools else "" for c in CHANGES))
    header("Median calls to warn of a hidden prompt that is billed", "Prompts", "Calls")
    for source, logprobs, label, _ in settings(sources):
        if not logprobs and "system-prompt" in source.pools:
            row(label, figure(delays.by_input_tokens(source, options.trials)))
    header("Median rounds to warn / to page, simulated", "Suite", *exam.CHANGES)
    for name, categories in exam.suites().items():
        found = (delays.simulated(categories, change, options.trials) for change in exam.CHANGES.values())
        row(name, *(" / ".join(map(figure, each)) for each in found))


def ratio(tokens):
    ours, best = tokens[race.OURS], min(tokens.get(name, math.inf) for name in PEERS)
    return "we miss" if math.isinf(ours) else "peers miss" if math.isinf(best) else f"{ours / best:.2f}"


def show_race(sources, options):
    names, overall, alarms = (race.OURS, *PEERS), [], []

    def cells(found, show=figure):
        return [show(found[name]) if name in found else "" for name in names]

    header("Median tokens to the first alarm", "Prompts", "Change", *names, "Ours / best")
    for source, logprobs, label, shares in settings(sources):
        runners = race.Race(source, logprobs)
        for share in shares:
            found = {c: runners.tokens(c, share, options.trials) for c in CHANGES if c in source.pools}
            for condition, tokens in found.items():
                row(label, f"{CHANGES[condition]}, {share:.0%}", *cells(tokens), ratio(tokens))
            most = runners.horizon()
            means = {name: geometric_mean(min(each[name], most) for each in found.values()) for name in tokens}
            overall.append((label, f"{share:.0%}", *cells(means), ratio(means)))
        alarms.append((label, *cells(runners.false_alarms(), "{:.1f}".format)))
    header("Their geometric mean over the changes", "Prompts", "Calls changed", *names, "Ours / best")
    for each in overall:
        row(*each)
    header("False alarms in 1,000 fresh harmless rounds", "Prompts", *names)
    for each in alarms:
        row(*each)


def noise_runs(sources, calls):
    """A sampled round costs many times more to judge, so those runs are shorter."""
    for source in sources:
        if source.greedy:
            for kind, (share, settings) in noise.GREEDY.items():
                length = round(calls * share)
                yield f"{source.name}, logprobs", kind, length, partial(noise.days, source, length, **settings)
        else:
            most = len(source.pools[UNCHANGED][source.prompts[0]]) if isinstance(source, Samples) else math.inf
            for size in (12, 100):
                rounds = min(most - size, calls // 1000)
                run = partial(noise.sampled, source, size, rounds)
                yield source.name, f"steady, baseline of {size}", rounds * len(source.prompts), run
    categories, rounds = exam.suites()["builtin:skills"], calls // 1000
    run = partial(noise.graded, categories, 12, rounds)
    yield "builtin:skills, simulated", "steady, baseline of 12", rounds * len(categories), run


def show_noise(sources, options):
    header(
        f"How many of {options.baselines} baselines ever alarmed", "Prompts", "Noise", "Calls each", "Warned", "Paged"
    )
    with ProcessPoolExecutor(options.jobs) as pool:
        for label, kind, calls, run in noise_runs(sources, options.calls):
            met = list(pool.map(run, range(options.baselines), chunksize=10))
            row(label, kind, f"{calls:,}", *(sum(level in each for each in met) for level in ("warn", "page")))


def main():
    sections = {"delays": show_delays, "race": show_race, "noise": show_noise}
    parser = argparse.ArgumentParser(prog="python -m bench.drift", description=__doc__)
    parser.add_argument("--only", choices=sections, action="append")
    parser.add_argument("--prompts", default="", help="only the sets whose name holds this, such as `fingerprint`")
    parser.add_argument("--data", type=Path, default=os.environ.get("SIDECANARY_TEST_DATA"), help="holds smollm/")
    parser.add_argument("--recordings", type=Path, help="a folder filled by `python -m bench.drift.record`")
    parser.add_argument("--trials", type=int, default=15, help="for each change")
    parser.add_argument("--baselines", type=int, default=200, help="for each kind of noise")
    parser.add_argument("--calls", type=int, default=100_000, help="of mixed noise, for each baseline")
    parser.add_argument("--jobs", type=int, help="processes for the noise runs; one for each core by default")
    options = parser.parse_args()
    if not options.data:
        parser.error("give --data, or set SIDECANARY_TEST_DATA")
    sources = [each for each in load(options.data, options.recordings) if options.prompts in each.name]
    for name in options.only or sections:
        sections[name](sources, options)


if __name__ == "__main__":
    main()
