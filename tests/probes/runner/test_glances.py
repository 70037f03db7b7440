"""The real scheduler on an hourly target, with a clock that the test winds on."""

import time
from collections import Counter
from contextlib import ExitStack

import pytest

from probes.runner.recording import record
from probes.runner.scheduler import Scheduler
from probes.store.entries import Round
from proxy.cli.common import monitored
from proxy.cli.door import own_door
from tests.support.provider import bad, failure, good, question, sums

FINGERPRINT, OWN = 12, 3


def with_logprobs(model, logprob):
    def answer(request):
        status, body, headers = model(request)
        top = [{"token": "a", "logprob": logprob}, {"token": "b", "logprob": -2.0}]
        body["choices"][0]["logprobs"] = {"content": [top[0] | {"top_logprobs": top}]}
        return status, body, headers

    return answer


class Hourly:
    def __init__(self, project, chat, monkeypatch, stack, **target):
        self.project, self.chat, self.offset, real = project, chat, 0, time.time
        monkeypatch.setattr(time, "time", lambda: real() + self.offset)
        project.write_suite(sums(OWN))
        project.write_config({"suites": ["builtin:fingerprint", "suite.yaml"], **target})
        config, [self.monitor] = stack.enter_context(monitored(str(project.config), None, None))
        self.door = stack.enter_context(own_door(config, []))
        record(self.monitor, self.door, 12, 0, lambda done, total: None)
        self.restart()
        self.until(lambda: len(self.rounds("schedule")) == 2)  # the first is off the slots' phase
        chat.requests.clear()

    def restart(self):
        self.scheduler = Scheduler(self.monitor, self.door, "default", None)

    @property
    def verdict(self):
        return self.monitor.standing(time.time()).verdict

    def rounds(self, trigger):
        entries = self.monitor.store.latest("chat", "round", 4)
        return [entry for entry in entries if isinstance(entry, Round) and entry.trigger == trigger]

    def until(self, done):
        """Returns the minutes that it took."""
        for minutes in range(100):
            self.scheduler._step()
            if done():
                return minutes
            self.offset += 60
        raise AssertionError(self.verdict)

    def next_round(self):
        last = self.verdict.last_round
        self.until(lambda: self.verdict.last_round != last)
        return self.project.trail(Round)[-1]


@pytest.fixture
def hourly(project, chat, monkeypatch):
    with ExitStack() as stack:
        yield lambda **target: Hourly(project, chat, monkeypatch, stack, **target)


def test_a_calm_hour_asks_each_probe_once_and_makes_one_whole_round(hourly, chat):
    target = hourly()
    assert 25 <= target.until(lambda: len(chat.requests) == FINGERPRINT // 2) <= 35
    target.restart()
    whole = target.next_round()
    assert Counter(Counter(map(question, chat.requests)).values()) == {1: FINGERPRINT + OWN}
    assert (whole.trigger, len(whole.results), whole.verdict.verdict) == ("schedule", FINGERPRINT + OWN, "stable")
    assert whole.verdict.calls == FINGERPRINT + OWN


def test_a_swap_warns_at_the_next_glance_and_pages_minutes_later(hourly, chat):
    chat.model = with_logprobs(good, -0.5)
    target = hourly()
    chat.model = with_logprobs(bad, -1.5)
    assert target.until(lambda: target.verdict.verdict == "warn") <= 6
    (short,) = target.rounds("glance")
    assert len(short.results) == len(chat.requests) < FINGERPRINT
    assert (short.verdict.conclusive, short.verdict.levels) == (True, {"all": 1, "fingerprint": 1, "maths": 0})
    assert target.until(lambda: target.verdict.verdict == "page") <= 6
    with target.monitor.hold() as ledger:
        target.monitor.rejudge(ledger, ledger.state.verdict.since)
        assert (ledger.state.verdict.verdict, ledger.state.verdict.since) == ("page", target.verdict.since)


def test_evidence_that_a_glance_cannot_settle_brings_the_round_forward(hourly, chat):
    target = hourly()
    chat.model = bad
    assert target.until(lambda: target.verdict.findings) <= 7
    assert [each.verdict.verdict for each in target.rounds("glance") + target.rounds("early")] == ["stable", "warn"]


def test_one_odd_answer_brings_another_call_forward_and_nothing_else(hourly, chat):
    target = hourly()
    chat.model = lambda request: (bad if len(chat.requests) == 1 else good)(request)
    target.until(lambda: chat.requests)
    assert 2 <= len(chat.requests) < FINGERPRINT
    assert (target.next_round().trigger, len(chat.requests)) == ("schedule", FINGERPRINT + OWN)


def test_a_429_ends_the_glances_and_its_probe_is_not_asked_again(hourly, chat):
    target = hourly()
    chat.model = lambda request: failure(429)
    target.until(lambda: chat.requests)
    chat.model, asked = good, time.time()
    target.until(lambda: len(chat.requests) > 1)
    assert time.time() - asked > 3000
    assert Counter(result.outcome for result in target.rounds("schedule")[-1].results)["rate_limited"] == 1
    assert len(chat.requests) == FINGERPRINT + OWN


@pytest.mark.parametrize("cause", ["downtime", "probe"])
def test_answers_from_glances_are_not_passed_off_as_new_ones(hourly, chat, project, cause):
    target = hourly()
    target.until(lambda: len(chat.requests) == 4)
    chat.requests.clear()
    if cause == "downtime":
        target.offset += 3 * 3600
    else:
        assert project.verdict()["calls"] == len(chat.requests) == FINGERPRINT + OWN
        chat.requests.clear()
    assert len(target.next_round().results) == len(chat.requests) == FINGERPRINT + OWN


def test_frequent_rounds_need_no_glances(hourly, chat):
    target = hourly(every="5m")
    target.until(lambda: chat.requests)
    assert len(chat.requests) == FINGERPRINT + OWN
