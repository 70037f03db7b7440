import math
import random
from itertools import permutations, product

import pytest

from shadow.change.shuffle import log_mean, wealth


def won(references, rounds):
    """All the pools' winnings together, after the last round."""
    return log_mean(
        [sum(hunch) for hunch in zip(*(own[-1] for own in wealth(references, rounds).values()), strict=True)]
    )


@pytest.mark.parametrize("seed", range(5))
def test_the_wealth_averages_exactly_one_over_every_way_to_split_two_pools(seed):
    rng = random.Random(seed)
    a, b = ([(*rng.choices("xy", k=rng.randint(0, 3)), None) for _ in range(size)] for size in (5, 4))
    wealths = [
        wealth(
            {
                "a": [path for n, path in enumerate(a) if n not in of_a],
                "b": [path for n, path in enumerate(b) if n not in of_b],
            },
            [{"a": a[of_a[0]], "b": b[of_b[0]]}, {"a": a[of_a[1]]}, {"a": a[of_a[2]], "b": b[of_b[1]]}],
        )
        for of_a, of_b in product(permutations(range(5), 3), permutations(range(4), 2))
    ]
    for step, keys in product(range(3), ("a", "b", "ab")):
        together = [[sum(hunch) for hunch in zip(*(each[key][step] for key in keys), strict=True)] for each in wealths]
        for hunch in zip(*together, strict=True):
            assert sum(map(math.exp, hunch)) / len(wealths) == pytest.approx(1)


def test_other_answers_win_and_the_same_answers_do_not():
    references = {"p": ["a.", "b."] * 20}
    assert won(references, [{"p": "c."}] * 8) > 10
    assert won(references, [{"p": "a."}, {"p": "b."}] * 4) < 0


def test_a_change_deep_in_the_path_is_seen():
    assert won({"p": ["same start a."] * 20}, [{"p": "same start b."}] * 8) > 8


def test_a_word_that_rises_in_every_pool_counts_for_more_than_another_word_in_each():
    letters = "abcdefghijkl"
    references = dict.fromkeys(letters, [letter + "." for letter in letters] * 3)
    alike, apart = dict.fromkeys(letters, "a."), {letter: letter + "." for letter in letters}
    assert won(references, [alike]) > 3 > 0 > won(references, [apart])
