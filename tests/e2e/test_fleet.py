"""Replicas of one scope on a real Redis."""

import itertools
import os
import random
import signal
import subprocess
import sys
import threading
import time

import pytest

from probes.store.entries import Gap, Round
from tests.support.processes import eventually
from tests.support.provider import bad, good, sums
from tests.support.redis_server import DURABLE, redis_server
from tests.support.sidecar import request

# Thirty interpreters would take minutes to start on a small machine, so the workers are forked from one.
FLEET = """
import os, sys, time
from proxy.cli.door import own_door
from proxy.config import Options, load
from proxy.worker.link import Loaded
from proxy.worker.watchlist import Watchlist

def work(options):
    os.environ["WORKER"] = str(os.getpid())
    with own_door(load(options), []) as door:
        watchlist = Watchlist(options, Loaded(load(options)), lambda phrases: door)
        while True:
            watchlist.refresh(watchlist.loaded)
            time.sleep(1)

workers = []
for _ in range(30):
    workers.append(os.fork() or work(Options(config=sys.argv[1])))
print(*workers, flush=True)
sys.stdin.read()
for worker in workers:
    os.kill(worker, 9)
"""


@pytest.fixture
def redis():
    with redis_server(*DURABLE) as server:
        yield server


def level(replica):
    return replica.total("drift_level", category="all")


def scheduled(project):
    return [entry for entry in project.trail(Round) if entry.trigger == "schedule"]


@pytest.mark.timeout(300)
def test_thirty_workers_run_each_slot_once_through_kills_pauses_and_a_restart(project, chat, redis):
    every = 3
    project.write_suite(sums(2))
    project.write_config(
        {"every": every, "concurrency": 1, "headers": {"x-worker": {"env": "WORKER"}}}, store=redis.url
    )
    armed, struck = [], threading.Event()

    def model(sent):
        """Strikes the very worker that is asking, in the middle of its round."""
        if armed:
            victims.append(int(chat.heads[-1][1]["x-worker"]))
            assert victims[-1] in workers
            os.kill(victims[-1], armed.pop())
            struck.set()
        return good(sent)

    def more_rounds(count):
        wanted = len(scheduled(project)) + count
        eventually(lambda: len(scheduled(project)) >= wanted, 90)

    chat.model, victims = model, []
    with subprocess.Popen(
        [sys.executable, "-c", FLEET, project.config], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as fleet:
        workers = [int(pid) for pid in fleet.stdout.readline().split()]
        more_rounds(2)
        for strike in (signal.SIGKILL, signal.SIGSTOP, signal.SIGKILL):
            struck.clear()
            armed.append(strike)
            assert struck.wait(30)
            more_rounds(1)
        os.kill(victims[1], signal.SIGCONT)  # it wakes with a round in hand, and a claim that has lapsed
        for idle in random.Random(1).sample([pid for pid in workers if pid not in victims], 10):
            os.kill(idle, signal.SIGKILL)
        more_rounds(1)
        before_restart = scheduled(project)
        redis.restart()
        more_rounds(2)
    rounds = scheduled(project)
    assert rounds[: len(before_restart)] == before_restart
    slots = (rounds[-1].time - rounds[0].time) / every
    assert len(rounds) <= slots + 2
    assert all(later.time - earlier.time < 3 * every for earlier, later in itertools.pairwise(before_restart))
    # Beyond the stored rounds, only those that were struck, or cut by the restart or the end, were paid for.
    assert len(chat.requests) <= 2 * (len(rounds) + len(victims) + 3)
    project.run("trail", "verify")


def test_replicas_share_a_verdict_and_outlast_a_dead_redis(project, chat, redis):
    project.write_config({"every": "1s"}, store=redis.url)
    project.run("baseline", "record")
    with project.sidecar("one") as one, project.sidecar("two") as two:
        chat.model = bad
        eventually(lambda: level(one) == level(two) == 2)
        redis.stop()
        eventually(lambda: one.total("store_up") == two.total("store_up") == 0)
        time.sleep(1)
        sent = len(chat.requests)
        assert request(one.port, "/v1/chat/completions", {"messages": [{"content": "Hi"}]})[0] == 200
        assert (request(one.admin_port, "/readyz")[0], level(one)) == (200, 2)
        time.sleep(7)  # long enough to be a gap
        assert len(chat.requests) == sent + 1
        redis.start()
        eventually(lambda: one.total("store_up") == two.total("store_up") == 1 and project.trail(Gap))
        project.run("baseline", "accept", "--by", "on-call", "--reason", "Expected")
        eventually(lambda: not level(one) and not level(two))


def test_a_flushed_redis_is_a_lost_baseline(project, redis):
    project.write_config({"every": "1s"}, store=redis.url)
    project.run("baseline", "record")
    with project.sidecar() as replica:
        eventually(lambda: level(replica) == 0)
        redis.send("FLUSHALL")
        eventually(lambda: replica.total("notice", kind="baseline_lost"))
    assert project.verdict(code=3)["baselines"]["lost"] == 12


def test_pods_with_the_old_and_the_new_suite_take_turns_without_alarm_or_relearning(project, chat, redis):
    project.write_config({"every": "1s"}, store=redis.url)
    project.run("baseline", "record")
    for edit in range(8):
        project.write_suite(sums(10) + (sums(3, start=40) if edit % 2 else sums(2, start=10)))
        verdict = project.verdict(code=0)
        assert (verdict["verdict"], verdict["baselines"]["frozen"]) == ("stable", 10 if edit % 2 else 12)
    assert verdict["baselines"]["rounds_to_go"] == 16


def test_another_scope_shares_nothing(project, redis):
    project.write_config(store=redis.url)
    project.run("baseline", "record")
    project.write_config(store=redis.url, scope="other")
    verdict = project.verdict("status")
    assert (verdict["verdict"], verdict["budget"]["spent"]) == ("learning", 0)
