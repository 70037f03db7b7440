"""Rounds that cannot be judged, and suites that change under the state."""

import random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from probes.results import Grade
from probes.verdict.engine import Engine, State
from probes.verdict.replays import flag_replays, stamps
from probes.verdict.thresholds import Thresholds
from probes.verdict.verdict import Accuracy
from shadow.outcomes import Outcome
from tests.support.rounds import Watched, failed, graded, learned, result


def exam(wrong=(), keys=range(35), **fields):
    return lambda: [graded(n, n not in wrong, **fields) for n in keys]


def edit(target, ask, **thresholds):
    """The suite becomes what `ask` asks; probes that it had before keep their baselines."""
    fresh = learned(ask() for _ in range(20))
    target.engine = Engine({key: target.baselines.get(key, fresh[key]) for key in fresh}, Thresholds(**thresholds), 24)


def paging():
    target = Watched(exam())
    target.until(exam(range(12)), "page", within=5)
    return target


def test_without_baselines_the_verdict_is_learning_unless_nothing_answers():
    target = Watched(list)
    assert (target.judge(exam()()), target.verdict.levels, target.verdict.stability) == ("learning", {}, None)
    assert target.judge([failed(each) for each in exam()()]) == "inconclusive"
    assert target.judge([]) == "inconclusive"


@pytest.mark.parametrize("outcome", [Outcome.RATE_LIMITED, Outcome.TIMEOUT, Outcome.UNOBSERVED, None])
def test_a_round_with_one_answer_is_inconclusive_and_publishes_no_accuracy(outcome):
    target = Watched(exam())
    target.judge(exam()())
    first, *rest = exam([0])()
    assert target.run(lambda: [first, *(failed(each, outcome) for each in rest)], 50) == {"inconclusive"}
    assert (target.verdict.accuracy, target.verdict.last_conclusive_round, target.state.tracks) == (None, 1, {})
    assert target.judge(exam()()) == "stable"


def test_an_inconclusive_round_never_clears_a_page():
    target = paging()
    assert target.run(lambda: [each if n < 17 else failed(each) for n, each in enumerate(exam()())], 30) == {"page"}
    assert (target.verdict.conclusive, target.verdict.levels["all"]) == (False, 2)


def test_a_page_stands_while_just_the_probes_that_moved_go_unanswered():
    assert paging().run(lambda: [failed(each) if n < 12 else each for n, each in enumerate(exam()())], 40) == {"page"}


def test_answers_from_probes_that_are_still_learning_cannot_make_a_round_conclusive():
    target = Watched(exam(keys=range(5)))
    assert target.judge([*map(failed, exam(keys=range(5))()), *exam(keys=range(5, 30))()]) == "inconclusive"


def test_accuracy_is_bounded_by_the_absent_answers():
    target = Watched(exam(keys=range(10)))
    results = exam([0, 1], range(10))()
    target.judge([*results[:8], failed(results[8]), graded(9, False, grade=Grade.GRADER_ERROR, note="hung")])
    assert target.verdict.accuracy == Accuracy(0.75, 0.6, 0.8)


def test_easy_probes_going_missing_is_no_drop():
    ask = exam(range(15))
    assert Watched(ask).run(lambda: [failed(each) if n >= 20 else each for n, each in enumerate(ask())], 50) == {
        "stable"
    }


def test_a_broken_grader_is_a_notice_and_no_wrong_answer():
    target = Watched(exam())
    assert target.run(exam(grade=Grade.GRADER_ERROR, note="exit 7"), 20) == {"stable"}
    assert (target.notices, target.verdict.accuracy) == ({"grader_error"}, None)
    assert "exit 7" in target.verdict.notices[0].summary


def test_a_gateway_that_replays_does_not_look_healthy():
    target = Watched(exam())
    assert (target.judge(exam(replayed=True)()), target.notices) == ("inconclusive", {"replayed"})


def test_a_repeated_id_and_answer_is_a_replay_but_one_constant_id_is_no_cache():
    cached, constant = [graded(n, True, response_id=f"id{n}") for n in range(3)], exam(response_id="1")()
    assert all(each.replayed for each in flag_replays(stamps(cached), cached))
    assert not any(each.replayed for each in flag_replays({}, cached) + flag_replays(stamps(constant), constant))


def test_rising_evidence_asks_for_the_next_round_and_a_settled_verdict_does_not():
    target, hurried = Watched(exam()), []
    for ask in [exam()] * 3 + [exam(range(7))] * 30:
        hurried.append((target.judge(ask()), target.verdict.hurry))
    assert hurried[2:4] == [("stable", False), ("stable", True)]
    assert hurried[-1] == ("page", False)


def test_many_new_probes_do_not_dilute_a_page_away():
    target = paging()
    edit(target, exam(keys=range(600)))
    assert target.run(exam(range(12), range(600)), 30) == {"page"}
    target.until(exam(keys=range(600)), "stable", within=3)


def test_removing_the_probes_that_moved_withdraws_the_page_and_says_so():
    target = paging()
    edit(target, exam(keys=range(12, 35)))
    assert (target.judge(exam(keys=range(12, 35))()), target.notices) == ("stable", {"withdrawn"})
    target.run(exam(keys=range(12, 35)), 30)
    assert (target.notices, target.state.tracks) == (set(), {})


def test_a_page_keeps_its_onset_while_two_suites_alternate():
    target = paging()
    old, since = target.engine, target.verdict.since
    edit(target, exam(keys=range(12, 50)))
    new = target.engine
    for _ in range(30):
        target.engine = new
        target.judge(exam(keys=range(12, 50))())
        target.engine = old
        assert (target.judge(exam(range(12))()), target.verdict.since) == ("page", since)


def test_alternating_suites_of_unlike_difficulty_raise_no_alarm():
    rng = random.Random(0)

    def ask(keys):
        return lambda: [graded(n, rng.random() < (0.98 if n < 20 else 0.3)) for n in keys]

    target = Watched(ask(range(40)))
    for n in range(60):
        keys = (range(25), range(15, 40))[n % 2]
        target.engine = Engine({str(key): target.baselines[str(key)] for key in keys}, Thresholds(), 24)
        assert target.judge(ask(keys)()) == "stable"


def test_a_page_outlives_a_renamed_category_and_looser_thresholds():
    target = paging()
    edit(target, exam(), warn=0.3, page=0.6)
    assert target.run(exam(range(12), category="renamed"), 20) == {"page"}


def rotating(rng, rate):
    return [graded(f"r{rng.random()}", rng.random() < rate, rotating=True) for _ in range(8)]


@pytest.mark.parametrize(("wrong", "verdict", "notice"), [((), "stable", "artifact"), (range(12), "page", "confirmed")])
def test_a_shift_in_the_rotating_sample_is_confirmed_on_the_frozen_set_or_is_an_artifact(wrong, verdict, notice):
    rng, target = random.Random(0), Watched(exam())
    target.run(lambda: exam()() + rotating(rng, 0.9), 30)
    assert target.notices == set()
    target.run(lambda: exam(wrong)() + rotating(rng, 0.2), 6)
    assert (target.verdict.verdict, target.notices) == (verdict, {notice})


def test_the_state_stops_growing_though_every_answer_and_probe_is_new():
    rng = random.Random(0)

    def ask(word):
        sampled = [
            result(n, f"{word} {rng.randrange(3)}", greedy=False, response_id=str(rng.random())) for n in range(6)
        ]
        return [*sampled, result(rng.random(), response_id=str(rng.random())), *rotating(rng, 0.5)]

    target, sizes = Watched(lambda: ask("old")), []
    for _ in range(3):
        target.run(lambda: ask("new"), 65)
        sizes.append(len(msgspec.json.encode(target.state)))
    assert sizes[-1] < 1.1 * sizes[0]


answers = st.builds(
    result,
    st.integers(0, 3),
    st.sampled_from(["", "a", "b c", "長い答え" * 40]),
    category=st.sampled_from(["all", "x", "y"]),
    outcome=st.sampled_from([Outcome.OK] * 12 + [None, *Outcome]),
    graded=st.booleans(),
    greedy=st.booleans(),
    packed=st.booleans(),
    grade=st.sampled_from([None, *Grade]),
    top_logprobs=st.sampled_from([None, {}, {"a": 0.0}, {"b": -9999.0}, {"a": -1.0, "b": float("-inf")}]),
    input_tokens=st.sampled_from([None, 0, 5, 90]),
    output_tokens=st.sampled_from([None, 0, 900]),
    reasoning_tokens=st.sampled_from([None, 0, 10, 200, 900]),
    served_model=st.sampled_from([None, "m", "n"]),
)


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(answers, min_size=4, max_size=12), st.lists(answers, min_size=1, max_size=8), st.integers(0, 99))
def test_any_results_give_a_sound_verdict_and_leave_the_old_state_alone(before, after, seed):
    rng = random.Random(seed)

    def ask(pool):
        return lambda: list({each.key: each for each in rng.choices(pool, k=8)}.values())

    target = Watched(ask(before), rounds=40)
    for pool in [before] * 3 + [after] * 15 + [before] * 5:
        old, copy = target.state, msgspec.json.encode(target.state)
        target.judge(ask(pool)())
        assert msgspec.json.encode(old) == copy
        assert bool(target.verdict.findings) == (target.verdict.verdict in ("warn", "page"))
        assert 0 <= (target.verdict.stability or 0) <= 1
        assert all(0 < finding.since <= target.now for finding in target.verdict.findings)


def test_a_fresh_state_is_learning():
    assert State().verdict.verdict == "learning"
