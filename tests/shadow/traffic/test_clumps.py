"""Calls that are alike because one user made them are no drift."""

import random
from functools import partial

from shadow.traffic.clumps import clump_of
from tests.support.traffic import NOW, Replay, glimpse, prose, request, response, visits


def users(rng, scale=1):
    styles = (("Yes.", 100), ("Well,", 400), ("1. Voilà\n", 900))
    pools = [
        [glimpse(request(), response(f"{word} {prose(rng, size * scale)}")) for _ in range(30)] for word, size in styles
    ]
    return [partial(rng.choice, pool) for pool in pools]


def group_of(replay):
    return next(tracker.group for tracker in replay.census.trackers.values() if tracker.group.by_prompt)


def test_users_who_come_one_after_another_seldom_warn_and_a_change_still_does():
    rng = random.Random(1)
    before, after = (visits(rng, users(rng, scale), 5, 1) for scale in (1, 0.3))
    quiet = [replay for replay in (Replay() for _ in range(10)) if not replay.until_warning(before, 1600)]
    assert len(quiet) >= 8
    assert all(replay.until_warning(after, 300) for replay in quiet)


def test_independent_calls_each_count():
    rng = random.Random(1)
    assert clump_of(group_of(Replay().send(visits(rng, users(rng), 1, 1), 400)).reference.scatter) == 1


def test_an_accept_keeps_what_was_learned_of_the_users():
    rng = random.Random(1)
    group = group_of(Replay().send(visits(rng, users(rng), 10, 1), 400))
    assert clump_of(group.accepted(NOW).reference.scatter) > 1
