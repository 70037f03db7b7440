"""Runs the chosen sections on the chosen peers, and prints Markdown tables."""

import argparse
import asyncio
import contextlib
import gc
import itertools
import os
import platform
import resource
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import trustme
import uvloop

from bench.relay import FailedError
from bench.relay.peers import PEERS, PROVIDER_PORTS, MissingError, Setting, started
from bench.relay.sections import SECTIONS, Row, Trial, settle

FIRST_PORT = 9840

Table = dict[str, list[Row]]  # by peer, a row for each round


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m bench.relay", description=__doc__)
    for flag, choices in (("--sections", SECTIONS), ("--peers", PEERS), ("--upstreams", PROVIDER_PORTS)):
        parser.add_argument(
            flag, nargs="+", choices=list(choices), default=[name for name in choices if name != "soak"]
        )
    parser.add_argument("--seconds", type=float, default=3, help="of a stream; the other measurements scale with it")
    parser.add_argument("--rounds", type=int, default=5, help="of calls and events, whose medians are shown")
    parser.add_argument("--soak-calls", type=int, default=1_000_000)
    parser.add_argument("--streams", type=int, default=2000, help="open at once in the stalls section")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    return parser.parse_args()


def isolate() -> None:
    """Portkey listens on every interface, and no peer should be able to call home."""
    script = 'ip link set lo up && exec "$@"'
    again = [sys.executable, "-m", "bench.relay", *sys.argv[1:], "--isolated"]
    env = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    os.execvpe("unshare", ["unshare", "--net", "--map-root-user", "sh", "-c", script, "sh", *again], env)


class Run:
    """A peer gives no figures unless every one of its calls succeeded."""

    def __init__(self, options: argparse.Namespace, scheme: str, ca_file: str, folder: Path) -> None:
        self.tables: dict[str, Table] = defaultdict(lambda: defaultdict(list))  # by section
        self.notes: dict[str, str] = {}  # by peer: why it has none
        self._options, self._scheme, self._ca_file, self._folder = options, scheme, ca_file, folder

    async def measure(self) -> None:
        chosen = {key: it for key, it in SECTIONS.items() if key in self._options.sections}
        chosen = {key: it for key, it in chosen.items() if self._scheme in it.schemes}
        # A machine's speed wanders, so peers that are compared take short turns, and share its good and bad spells.
        compared = [key for key, section in chosen.items() if section.compared]
        await self._take_turns(self._options.peers, compared, self._options.rounds)
        for name in self._options.peers:
            alone = [key for key, it in chosen.items() if not it.compared and name in (it.peers or PEERS)]
            await self._take_turns([name], alone, 1)
        for table in self.tables.values():
            for name in self.notes:
                table.pop(name, None)

    async def _take_turns(self, names: list[str], keys: list[str], rounds: int) -> None:
        trials = {}
        async with contextlib.AsyncExitStack() as running:
            for place, name in enumerate(names if keys else ()):
                running.enter_context(self._noting(name))  # for what is found as it stops
                with self._noting(name):
                    trials[name] = await self._start(name, FIRST_PORT + 10 * place, running)
            for key, _, name in itertools.product(keys, range(rounds), trials):
                if name not in self.notes:
                    print(f"{time.strftime('%T')} {name}, {self._scheme}: {key}", file=sys.stderr)
                    gc.collect()
                    with self._noting(name):
                        row = await asyncio.wait_for(SECTIONS[key].measure(trials[name]), 900 if key == "soak" else 240)
                        self.tables[key][name].append(row)

    async def _start(self, name: str, port: int, running: contextlib.AsyncExitStack) -> Trial:
        setting = Setting(self._scheme, self._ca_file, Path(tempfile.mkdtemp(dir=self._folder)), port)
        peer, options = PEERS[name](setting), self._options
        await running.enter_async_context(started(peer, setting))
        await settle(peer)
        return Trial(peer, setting.direct(), options.seconds, options.soak_calls, options.streams)

    @contextlib.contextmanager
    def _noting(self, name: str) -> Iterator[None]:
        try:
            yield
        except MissingError as error:
            self.notes[name] = f"skipped: {error}"
        except (FailedError, OSError) as error:
            self.notes.setdefault(name, f"FAILED: {error!r}")


async def run(options: argparse.Namespace, folder: Path) -> dict[str, Run]:
    ca, ca_file, pem_file = trustme.CA(), str(folder / "ca.pem"), str(folder / "provider.pem")
    ca.cert_pem.write_to_path(ca_file)
    ca.issue_cert("127.0.0.1", "localhost").private_key_and_cert_chain_pem.write_to_path(pem_file)
    runs = {scheme: Run(options, scheme, ca_file, folder) for scheme in options.upstreams}
    ports = map(str, PROVIDER_PORTS.values())
    provider = subprocess.Popen([sys.executable, "-m", "bench.relay.provider", *ports, pem_file])
    try:
        while provider.poll() is None:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", PROVIDER_PORTS["plain"])) == 0:
                    break
            await asyncio.sleep(0.05)
        for each in runs.values():
            await each.measure()
    finally:
        provider.terminate()
        provider.wait()
    return runs


def summary(rounds: list[Row]) -> Row:
    if len(rounds) == 1:
        return rounds[0]
    return {column: statistics.median(float(row[column]) for row in rounds) for column in rounds[0]}


def ratio(rounds: list[Row], base: list[Row]) -> str:
    """Taken within each round: the median, and the range."""
    first = next(iter(base[0]))
    ratios = [float(row[first]) / float(other[first]) for row, other in zip(rounds, base, strict=True)]
    return f"{figure(statistics.median(ratios))} ({figure(min(ratios))} to {figure(max(ratios))})"


def markdown(table: Table, compared: bool) -> str:
    bases = [base for base in ("nginx", "sidecanary") if compared and base in table]
    rows = {
        name: summary(rounds) | {f"× {base}": "1" if base == name else ratio(rounds, table[base]) for base in bases}
        for name, rounds in table.items()
    }
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    lines = [["Peer", *columns], ["---"] + ["---:"] * len(columns)]
    lines += [[name, *(figure(row.get(column, "")) for column in columns)] for name, row in rows.items()]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def figure(value: float | str) -> str:
    return value if isinstance(value, str) else f"{value:,.{2 if value < 10 else 1 if value < 1000 else 0}f}"


def main() -> int:
    options = arguments()
    if not options.isolated:
        isolate()
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    gc.disable()  # a collection here would pass for a peer's stall
    began = time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        runs = uvloop.run(run(options, Path(folder)))
    cores = len(os.sched_getaffinity(0))
    print(f"{platform.machine()}, {cores} cores, Python {platform.python_version()}, {time.monotonic() - began:.0f} s")
    for key, section in SECTIONS.items():
        for scheme, each in runs.items():
            if table := each.tables.get(key):
                print(f"\n### {section.title}: {scheme} upstream\n\n{markdown(table, section.compared)}")
    for scheme, each in runs.items():
        for name, note in each.notes.items():
            print(f"\n{name}, {scheme}: {note}")
    return any(note.startswith("FAILED") for each in runs.values() for note in each.notes.values())


if __name__ == "__main__":
    sys.exit(main())
