"""Like is compared with like."""

import itertools
import json
import random
from uuid import UUID

import msgspec
import pytest

from shadow.classify import read_calls
from shadow.exchange import Ending, Exchange
from shadow.traffic import census
from shadow.traffic.glimpse import glimpse_of
from shadow.traffic.outline import Outline
from shadow.traffic.sentences import Sentences
from shadow.traffic.setups import Setup, setup_of
from tests.support import recordings
from tests.support.traffic import REFUSALS, Replay, glimpse, prose, request, response

FIRST = ["Ada", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ivy", "Jo"]
LAST = ["Ames", "Bell", "Cole", "Dunn", "Eng", "Fox", "Gray", "Hill", "Ito", "Judd"]
WORDS = [f"word{number}" for number in range(2000)] + ["the", "of", "and"] * 200
RULES = " ".join(f"Rule {number} is to be kind to customer kind {number}." for number in range(120))

# What varies from call to call, around the words that the team wrote.
VARYING = {
    "nothing": lambda rng, own: own,
    "a time": lambda rng, own: (
        f"{own} It is 2027-01-{rng.randint(10, 28)}T{rng.randint(10, 23)}:{rng.randint(10, 59)}:00Z."
    ),
    "a name first": lambda rng, own: f"You are talking to {rng.choice(FIRST)} {rng.choice(LAST)}. {own}",
    "one of ten names": lambda rng, own: f"{own} The user is {rng.choice(FIRST)}.",
    "a name of few parts": lambda rng, own: f"You help {rng.choice(FIRST[:7])} {rng.choice(LAST[:4])}. {own}",
    "an id, and the team's words last": lambda rng, own: f"Session {rng.getrandbits(64):x} {own}",
    "a UUID, and the team's words last": lambda rng, own: f"Session {UUID(int=rng.getrandbits(128))}. {own}",
    "a name and an id": lambda rng, own: f"User: {rng.choice(FIRST)}\n{own}\nTicket: {rng.getrandbits(30)}",
    "a name in a long prompt": lambda rng, own: f"{RULES} The user is u{rng.getrandbits(20)}. {own}",
    "retrieved text": lambda rng, own: f"{own} Context: {' '.join(rng.choices(WORDS, k=rng.randint(40, 120)))}",
}
HELP, BRIEF = "You answer questions for a shop.", "You answer questions for a shop. Be brief."


def whole(seen):
    return Outline(seen, Sentences()).whole


def feature(rng, varying, own, length):
    return lambda: (request(VARYING[varying](rng, own)), response(prose(rng, length)))


@pytest.mark.parametrize("varying", VARYING)
def test_a_deploy_is_quiet_and_the_providers_change_is_not(varying):
    rng = random.Random(varying)
    replay = Replay()
    assert not replay.until_warning(feature(rng, varying, HELP, 400), 300)
    assert not replay.until_warning(feature(rng, varying, BRIEF, 60), 300)
    assert replay.until_warning(feature(rng, varying, BRIEF, 400), 100)


@pytest.mark.parametrize("varying", VARYING)
def test_a_changed_mix_of_two_features_is_quiet(varying):
    rng = random.Random(varying)
    long, short = feature(rng, varying, HELP, 400), feature(rng, varying, BRIEF, 60)
    replay = Replay()
    for share in (0.85, 0.1):
        assert not replay.until_warning(lambda share=share: (long if rng.random() < share else short)(), 400)
    assert replay.until_warning(feature(rng, varying, HELP, 60), 100)


@pytest.mark.parametrize(
    "setting",
    [
        {"temperature": 1},
        {"max_tokens": 20},
        {"model": "n"},
        {"tools": [{"type": "function", "function": {"name": "a"}}]},
    ],
)
def test_a_changed_setting_is_the_teams_doing(setting):
    rng = random.Random(1)
    replay = Replay().send(lambda: (request(temperature=0), response(prose(rng))), 200)
    assert not replay.until_warning(lambda: (request(**{"temperature": 0} | setting), response("No.")), 200)


@pytest.mark.parametrize("varying", VARYING)
def test_after_a_restart_a_varying_prompt_finds_its_old_reference(varying):
    rng = random.Random(varying)
    before, after = Replay().send(feature(rng, varying, HELP, 400), 300), Replay()
    after.census.trackers = before.census.trackers
    assert after.until_warning(feature(rng, varying, HELP, 60), 200)


@pytest.mark.parametrize("rules", ["", RULES], ids=["short", "long"])
def test_a_sentence_added_away_from_retrieved_text_is_a_deploy(rules):
    rng = random.Random(1)
    before, after = (f"{rules} You run a shop. {more}You speak French. Use this." for more in ("", "You are brief. "))
    replay = Replay().send(feature(rng, "retrieved text", before, 400), 300)
    assert replay.flows()[0].watched
    assert not replay.until_warning(feature(rng, "retrieved text", after, 60), 200)


def test_what_differs_in_every_call_does_not_blind_it():
    rng = random.Random(1)

    def call(length):
        labels = {"user": str(rng.random()), "seed": rng.getrandbits(30), "metadata": {"at": rng.random()}}
        asked = request(f"{rng.getrandbits(60):x}", max_tokens=rng.randint(1000, 9000), **labels)
        return asked, response(prose(rng, length))

    assert Replay().send(lambda: call(400), 300).until_warning(lambda: call(50), 100)


def test_a_series_of_small_deploys_is_not_taken_for_a_slot():
    rng, replay = random.Random(1), Replay()
    for version in range(20):
        assert not replay.until_warning(feature(rng, "nothing", f"Use {version} words.", 40 + 900 * (version % 2)), 130)


@pytest.mark.parametrize(
    "days",
    [
        ("2027-01-02", "2027-02-13"),
        ("Saturday, January 2, 2027", "Monday, March 15, 2027"),
        ("2nd Jan 2027 at 9:05 AM", "31st Dec 2028 at 11:59 PM"),
        ("1/2/2027", "12/31/2027"),
        ("2. März 2027", "14. Oktober 2027"),
        ("Sat. Jan. 2, 2027", "Mon. Sept. 13, 2027"),
        ("2027年1月2日", "2027年11月20日"),
    ],
)
def test_tomorrows_date_is_the_same_prompt(days):
    assert len({whole(glimpse(request(f"Today is {day}. Help."), response("Hi"))) for day in days}) == 1


def test_an_id_is_masked_and_a_long_word_is_not():
    def wholes(*words):
        return len({whole(glimpse(request(f"Use {word}. Help."), response("Hi"))) for word in words})

    assert wholes(UUID(int=1), UUID(int=2**127), "01ARZ3NDEKTSV4RRFFQ69G5FAV", "4bf92f3577b34da6a3ce929d0e0e4736") == 1
    assert (
        wholes("internationalisation", "incomprehensibility", "at_most_100_words_each", "at_most_200_words_each") == 4
    )


def test_spacing_and_order_of_the_json_do_not_matter():
    one = glimpse(request("Café", stop=["a", "b"], top_p=1), response("Hi"))
    setup = Setup({"top_p": b"1", "stop": b'["a","b"]'}, ['"Café"'.encode()], 0)
    assert one.setup.settings != setup.settings and whole(one) == whole(msgspec.structs.replace(one, setup=setup))


def test_streams_are_grouped_apart():
    event = {"model": "m-1", "choices": [{"delta": {"content": "Hi"}, "finish_reason": "stop"}]}
    stream = b"data: %b\n\ndata: [DONE]\n\n" % json.dumps(event).encode()
    replay = Replay().send(lambda: (request(), response("Hi")), 120).send(lambda: (request(), stream), 120)
    assert not replay.signals and replay.flows()[0].watched == 2


@pytest.mark.parametrize(
    ("path", "asked"),
    [
        (b"/v1/messages", lambda own, user: {"system": [{"type": "text", "text": own}], "messages": [user]}),
        (b"/v1/responses", lambda own, user: {"instructions": own, "input": user}),
        (b"/v1/responses", lambda own, user: {"input": [{"role": "developer", "content": own}, {"content": user}]}),
        (b"/v1/responses", lambda own, user: {"prompt": {"id": own, "variables": {"a": user}}}),
        (
            b"/v1/models/m:generateContent",
            lambda own, user: {"systemInstruction": {"parts": [{"text": own}]}, "contents": user},
        ),
        (b"/model/m/converse", lambda own, user: {"system": [{"text": own}], "messages": [user]}),
        (b"/api/generate", lambda own, user: {"system": own, "prompt": user}),
        (b"/v1/chat", lambda own, user: {"preamble": own, "message": user}),
    ],
)
def test_every_dialects_system_prompt_counts_and_its_users_words_do_not(path, asked):
    first, same, other = (whole(glimpse(asked(own, user), {}, path)) for own, user in ("Ax", "Ay", "Bx"))
    assert first == same != other


def test_every_recorded_call_can_be_counted():
    one, counted = census.Census(b"k"), 0
    for row in recordings.load():
        body = row["request_body"]
        body = body.encode() if isinstance(body, str) else json.dumps(body).encode()
        headers = [(name.encode(), value.encode()) for name, value in row["response_headers"].items()]
        head = (row["method"].encode(), row["path"].encode(), [], body, row["status"], headers)
        [(call, outcome)] = read_calls([Exchange(*head, [row["response_body"]], [0], Ending.COMPLETE)], REFUSALS, 2**26)
        if call.dialect and (setup := setup_of(call.request, call.shape.api)):
            seen = glimpse_of("main", call, outcome, 0)
            seen.setup = setup
            one.add(seen)
            counted += 1
    assert counted > 900


def test_names_depend_on_the_secret_and_no_text_is_kept():
    replays = [Replay(census.Census(secret)) for secret in (b"one", b"two")]
    for replay in replays:
        replay.send(lambda: (request("Zebra rules.", "Zebra asks."), response("Zebra says.", **{"Zebra key": 1})), 120)
    first, second = (replay.census.trackers for replay in replays)
    assert len(first) == 2 and not first.keys() & second.keys()
    assert b"Zebra" not in msgspec.json.encode([tracker.group for tracker in first.values()])


def test_a_flood_of_groups_is_bounded_and_takes_no_watched_groups_place(monkeypatch):
    monkeypatch.setattr(census, "MOST_GROUPS", 8)
    replay, numbers = Replay().send(lambda: (request(HELP), response("Fine.")), 100), itertools.count()
    replay.send(lambda: (request(model=f"junk-{next(numbers) // 12}"), response("Hi")), 600)
    replay.send(lambda: (request(**{f"key{next(numbers)}": 1}), response("Hi")), 1200)
    assert (len(replay.census.trackers), len(replay.census.newcomers)) == (8, census.MOST_NEWCOMERS)
    assert replay.until_warning(lambda: (request(HELP), response("")), 40)
