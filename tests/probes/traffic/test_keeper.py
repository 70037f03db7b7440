"""Replicas and restarts, on both stores."""

from contextlib import ExitStack

import pytest

from probes.errors import InputError, StoreError
from probes.traffic import NAME, decisions
from probes.traffic.documents import read_index
from probes.traffic.keeper import Keeper
from tests.support.redis_server import redis_server
from tests.support.traffic import NOW, Replay, request, response
from tests.support.trails import store_at


@pytest.fixture(params=["sqlite", "redis"])
def store(request, tmp_path):
    with ExitStack() as stack:
        place = tmp_path / "state" if request.param == "sqlite" else stack.enter_context(redis_server()).url
        yield stack.enter_context(store_at(place))


class Replica:
    def __init__(self, store):
        self.keeper = Keeper(store)
        self.keeper.sync(NOW)

    def send(self, text, count, system="Help."):
        Replay(self.keeper.census).send(lambda: (request(system), response(text)), count)
        return self.sync()

    def sync(self):
        self.keeper.sync(NOW)
        return self

    @property
    def verdict(self):
        return Replay(self.keeper.census).flows()[0].verdict


def drifting(store):
    return [name for name, summary in read_index(store).items() if summary.findings]


def test_nothing_is_written_without_traffic(store):
    Replica(store)
    assert store.targets() == []


def test_replicas_pool_their_learning_and_share_their_alarms(store):
    one = Replica(store).send("Fine.", 60)
    two = Replica(store)
    assert two.verdict == "learning"
    assert two.send("Fine.", 40).verdict == one.sync().verdict == "stable"
    assert one.send("", 40).verdict == two.sync().verdict == Replica(store).verdict == "warn"
    assert two.send("Fine.", 100).verdict == one.sync().verdict == "stable"


def test_a_reference_grows_across_restarts_and_a_change_is_taken_out_of_it_on_every_replica(store):
    def references(replica):
        return [it.group.reference.calls for it in replica.keeper.census.trackers.values() if it.group.by_prompt]

    for count in (100, *[20] * 7):
        other = Replica(store).send("Fine.", count)
    assert references(other) == [240]
    one = Replica(store)
    for _ in range(30):
        Replay(other.keeper.census).send(lambda: (request("Help."), response("Fine.")), 5)
        one.send("Fine.", 15).send("", 1)
        other.sync()
    assert one.verdict == other.verdict == "warn"
    assert references(one) == references(other) == references(Replica(store)) == [240]


def test_a_restart_judges_by_the_old_reference(store):
    Replica(store).send("Fine.", 100)
    assert Replica(store).send("", 40).verdict == "warn"


def test_an_accept_clears_every_replica_and_can_be_reverted(store):
    one = Replica(store).send("Fine.", 100).send("", 160)
    two = Replica(store)
    Replay(two.keeper.census).send(lambda: (request("Help."), response("")), 40)  # news that the accept makes void
    decisions.accept(store, drifting(store), "ana", "It is meant to be silent.")
    assert one.send("", 40).verdict == two.sync().verdict == "stable"
    decisions.revert(store, "ana", "No, it is not.")
    assert one.sync().verdict == two.sync().verdict == "warn"
    first, second = store.entries(NAME)
    assert (first.action, first.by, first.reason, second.action) == (
        "accept",
        "ana",
        "It is meant to be silent.",
        "revert",
    )
    assert first.baselines == second.replaced != second.baselines == first.replaced
    with pytest.raises(InputError, match="no accept"):
        decisions.revert(store, "ana", "Again.")


def test_after_an_accept_the_old_behaviour_is_a_change(store):
    one = Replica(store).send("Fine.", 100).send("", 160)
    decisions.accept(store, drifting(store), "ana", "Yes.")
    assert one.sync().send("Fine.", 40).verdict == "warn"


def test_what_is_learned_while_writes_fail_is_stored_later_and_once(store, monkeypatch):
    one = Replica(store).send("Fine.", 30)

    def refuse(*_):
        raise StoreError("read-only")

    with monkeypatch.context() as patch, pytest.raises(StoreError):
        patch.setattr(store, "write", refuse)
        one.send("Fine.", 70)
    assert one.verdict == "stable"
    one.sync().sync()
    assert {tracker.group.reference.calls for tracker in Replica(store).keeper.census.trackers.values()} == {100}


def test_a_store_that_lost_everything_is_filled_again(store):
    one = Replica(store).send("Fine.", 100).sync()
    claim = store.claim(NAME, 5)
    store.commit(claim, [], dict.fromkeys(store.snapshot(NAME).documents))
    store.release(claim)
    one.sync()
    assert Replica(store).send("", 40).verdict == "warn"


def test_the_store_holds_a_bounded_number_of_groups(store, monkeypatch):
    for module in ("shadow.traffic.census", "probes.traffic.keeper"):
        monkeypatch.setattr(f"{module}.MOST_GROUPS", 4)
    one, two = Replica(store).send("Fine.", 100), Replica(store)
    for number in range(6):
        (one, two)[number % 2].send("Hi", 12, f"Feature {number}.")
    assert len(store.snapshot(NAME).documents) == 4 + 2
    assert one.send("", 40).verdict == "warn"
