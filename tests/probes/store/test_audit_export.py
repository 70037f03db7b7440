"""An export is checked without its store, and each way of changing it is named."""

import base64
import io
import json

import pytest

from probes.errors import InputError
from probes.store.audit import walk
from probes.store.audit_export import read_export
from probes.store.export import write_jsonl
from probes.store.period import Period
from probes.store.records import Head, chain
from tests.support.trails import START, a_round, alarm, append, change, decision, result, store_at

FORGED = next(chain(Head.origin("chat"), [a_round(START, [result("forged")])]))


@pytest.fixture
def store(tmp_path):
    """Six records, a second and a bit apart: no time is a whole number of microseconds."""
    times, page = [START + n + 1 / 3 for n in range(6)], alarm("page", START)
    with store_at(tmp_path / "state") as opened:
        append(opened, [a_round(time, [result("día\u2028\x85")], page) for time in times[:4]])
        append(opened, [change(times[4], "warn", page), decision(times[5])])
        yield opened


@pytest.fixture
def checked(tmp_path):
    def checked(lines, wanted=()):
        (tmp_path / "export").write_text("".join(lines), "utf-8", newline="")
        return read_export(tmp_path / "export", wanted)["chat"]

    return checked


def export(store, *period):
    out = io.StringIO()
    write_jsonl((("chat", *link) for link in walk(store, "chat", Period(*period))), out)
    return out.getvalue().splitlines(keepends=True)


def edited(line, **fields):
    return json.dumps({name: value for name, value in (json.loads(line) | fields).items() if value is not None}) + "\n"


def test_it_verifies_however_it_was_saved_and_holds_its_heads(store, checked):
    head, lines = store.head("chat"), export(store)
    resaved = [json.dumps(json.loads(line), sort_keys=True) + "\r\n\r\n" for line in lines]
    for form in (lines, ["\ufeff", *resaved]):
        trail = checked(form, {head.hash})
        assert trail.fault is None
        assert str(trail).startswith(f"6 records verified, head {head}, from 2025-03-01 00:00")
    assert (trail.holds(6, head.hash), trail.holds(None, head.hash), trail.holds(5, head.hash)) == (True, True, False)
    assert not checked(lines[:-1], {head.hash}).holds(None, head.hash)


def test_a_period_verifies_though_a_clock_put_one_of_its_records_outside_it(store, checked):
    append(store, [a_round(START - 60), a_round(START + 7), a_round(START + 99)])
    trail = checked(export(store, START + 2, START + 8))
    assert (trail.fault, str(trail)[:18]) == (None, "6 records verified")


@pytest.mark.parametrize(
    "edit",
    [
        lambda line: line.replace("día", "dia"),
        lambda line: line.replace('"verdict":"page"', '"verdict":"stable"'),
        lambda line: line.replace('"verdict":"page"', '"verdict":"stable","verdict":"page"'),
        lambda line: edited(line, time="2025-04-01T00:00:00.000000Z"),
        lambda line: edited(line, timestamp=START),
        lambda line: edited(line, results=None),
        lambda line: edited(line, approved=True),
        lambda line: edited(line, previous_hash="0" * 64),
        lambda line: edited(line, stored=base64.b64encode(FORGED.body).decode()),
        lambda line: edited(line, stored=base64.b64encode(FORGED.body).decode(), digest=FORGED.digest),
        lambda line: edited(line, stored=None),
        lambda line: edited(line, target="other"),
        lambda line: line + line,
        lambda line: "",
    ],
    ids=range(14),
)
def test_any_change_to_a_line_is_named(store, checked, edit):
    lines = export(store)
    lines[2] = edit(lines[2])
    assert checked(lines).fault.number == 3


def test_a_round_is_pruned_only_if_a_pruning_in_the_file_says_so(store, checked):
    whole = export(store)
    store.prune(store.claim("chat", 60), START + 2)
    lines = export(store)
    assert "(2 pruned)" in str(checked(lines)) and checked(lines).fault is None
    hidden = json.dumps({name: json.loads(whole[2]).get(name, True) for name in json.loads(lines[0])}) + "\n"
    assert "record 3 has no content" in str(checked([*lines[:2], hidden, *lines[3:]]).fault)
    assert "without --to" in str(checked(lines[:-1]).fault)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("\n", "empty"), ("target,number\n", ":1: .*only JSON Lines"), ('\n{"target": "chat", "num', ":2: .*truncated")],
)
def test_what_is_no_export_is_refused(checked, text, cause):
    with pytest.raises(InputError, match=cause):
        checked([text])
