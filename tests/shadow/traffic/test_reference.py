"""What a growing reference lets in, and how a rare model is told from a swap."""

import pytest

from shadow.traffic.group import FROZEN_AT
from tests.support.traffic import FALLBACK, REFUSAL, fed


@pytest.mark.parametrize(("before", "least"), [(150, 17), (300, 20), (1000, 20)])
def test_a_small_change_in_a_young_reference_warns_and_is_taken_out_of_it(before, least):
    groups = [fed(REFUSAL, seed, (before, 0.03), (1500, 0.15))[0] for seed in range(20)]
    warning = [group for group in groups if group.alarms]
    assert len(warning) >= least
    assert all(group.reference.marks["refusal"].get("refused", 0) < 0.07 * group.reference.calls for group in warning)


def test_a_change_that_only_hindsight_finds_gives_its_onset_and_clears_when_it_is_over():
    [finding] = fed(REFUSAL, 1, (300, 0), (300, 0.06))[0].summary().findings
    assert 230 < finding.since < 400 and 0.03 < finding.deviation < 0.09
    group, raised = fed(REFUSAL, 1, (300, 0), (300, 0.06), (2000, 0))
    assert raised and not group.alarms and group.reference.calls >= FROZEN_AT


def test_a_slow_ramp_is_not_absorbed():
    ramp = [(100, share / 100) for share in range(2, 22)]
    assert all(fed(REFUSAL, seed, *ramp)[0].alarms for seed in range(10))


@pytest.mark.parametrize("share", [0.03, 0.4])
def test_with_no_change_it_grows_until_it_is_frozen(share):
    for seed in range(20):
        group, raised = fed(REFUSAL, seed, (1600, share))
        assert (group.reference.calls, group.lots, group.growing, raised) == (FROZEN_AT, [], False, None)


@pytest.mark.parametrize("before", [300, 2000])
@pytest.mark.parametrize(("sightings", "within"), [(0, 400), (1, 1000)])
def test_a_swap_on_one_call_in_twenty_warns(before, sightings, within):
    assert all(fed(FALLBACK, seed, (sightings, 1), (before, 0), (within, 0.05))[1] for seed in range(10))


@pytest.mark.parametrize("share", [0.001, 0.005, 0.02])
def test_a_rare_fallback_that_was_always_there_is_quiet(share):
    assert not any(fed(FALLBACK, seed, (4000, share))[1] for seed in range(15))


def test_a_swap_clears_even_if_it_had_begun_to_join_the_reference():
    for seed in range(30):
        group, raised = fed(FALLBACK, seed, (370, 0), (10, 0.1), (60, 0.5), (1000, 0))
        assert raised and not group.alarms
