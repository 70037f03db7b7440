"""The real scheduler on an hourly target, with a clock that the test winds on."""

import time
from collections import Counter
from contextlib import ExitStack

import pytest
from msgspec.structs import replace

from probes.runner.decisions import accept
from probes.runner.recording import record
from probes.runner.scheduler import Scheduler
from probes.store.entries import Round
from proxy.cli.common import monitored
from proxy.cli.door import own_door
from tests.support.provider import bad, completion, failure, good, question, sums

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


@pytest.mark.parametrize("status", [401, 429])
def test_a_refused_call_ends_the_glances_and_is_no_news_an_hour_later(hourly, chat, status):
    target = hourly()
    chat.model = lambda request: failure(status)
    target.until(lambda: chat.requests)
    chat.model, asked = good, time.time()
    target.until(lambda: len(chat.requests) > 1)
    assert time.time() - asked > 3000
    assert not target.verdict.notices
    assert len(chat.requests) == 1 + FINGERPRINT + OWN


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


def test_a_probe_is_asked_about_once_an_hour_so_that_a_short_lived_cache_never_holds_it(hourly, chat):
    target, hours = hourly(), []
    for _ in range(2):
        target.next_round()
        hours.append([*map(question, chat.requests[:FINGERPRINT])])
        chat.requests.clear()
    assert hours[0] == hours[1]


def test_there_are_no_glances_while_a_gateway_replays_some_answers(hourly, chat):
    target, cache = hourly(), {}

    def gateway(request):
        keep = cache.setdefault if len(cache) < 2 else cache.get
        return keep(question(request), good(request))

    chat.model = gateway
    target.next_round()
    verdict = target.next_round().verdict
    assert (verdict.verdict, [notice.kind for notice in verdict.notices]) == ("stable", ["replayed"])
    chat.requests.clear()
    target.until(lambda: chat.requests)
    assert len(chat.requests) == FINGERPRINT + OWN


def test_an_outage_after_the_glances_does_not_look_stable(hourly, chat):
    target = hourly()
    target.until(lambda: len(chat.requests) == FINGERPRINT)
    chat.model = lambda request: failure(503)
    assert target.next_round().verdict.verdict == "inconclusive"


def test_a_model_that_comes_back_does_not_bring_its_old_glances(hourly, chat):
    target = hourly()
    target.until(lambda: len(chat.requests) == 4)
    target.offset += 30 * 86400
    with target.monitor.hold() as ledger:  # the schedule is shared with the model that was probed meanwhile
        ledger.schedule = replace(ledger.schedule, last_round=time.time() - 3600)
        ledger.commit(target.monitor.lease)
    chat.requests.clear()
    assert len(target.next_round().results) == len(chat.requests)


def test_relearning_takes_no_answer_from_before_it(hourly, chat):
    target = hourly()
    target.until(lambda: len(chat.requests) == 4)
    chat.model = bad
    with target.monitor.hold() as ledger:
        accept(target.monitor, ledger, "me", "A new model", relearn=True)
        target.monitor.commit(ledger)
    assert not any("Steady" in result.text for result in target.next_round().results)


def test_an_accept_learns_no_answer_from_before_the_change(hourly, chat):
    target = hourly()
    target.until(lambda: len(chat.requests) == FINGERPRINT)
    chat.model = lambda request: completion("Other.", model="n")
    assert target.next_round().verdict.findings
    with target.monitor.hold() as ledger:
        accept(target.monitor, ledger, "me", "A new model", relearn=False)
    assert {result.text for kept in ledger.learning.values() for result in kept.baseline.results} == {"Other."}


def test_a_glance_that_is_due_at_a_restart_does_not_hide_a_lost_baseline(hourly, chat):
    target = hourly()
    with target.monitor.hold() as ledger:
        ledger.index.digests[min(ledger.index.digests)] = "gone"
        ledger.commit(target.monitor.lease)
    target.offset += 600
    target.restart()
    target.scheduler._step()
    assert target.verdict.verdict == "inconclusive"
