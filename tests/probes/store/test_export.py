import csv
import io
import json
import math

import pytest

from probes.errors import InputError
from probes.store.audit import walk
from probes.store.export import write_jsonl
from probes.store.period import Period
from probes.store.spreadsheet import write_csv
from shadow.outcomes import Outcome
from shadow.reading import ToolCall
from tests.support.trails import DAY, START, a_round, alarm, append, change, decision, gap, result


def exported(store, write):
    out = io.StringIO(newline="")
    write((("chat", *link) for link in walk(store, "chat", Period())), out)
    return out.getvalue()


def test_json_lines_carry_the_chain_and_iso_times(store):
    page, text = alarm("page", START), "a\x1b\x9b\u2028\n日本"
    append(store, [a_round(START), a_round(START + 1.5, [result(text)], page), change(START, "warn", page), gap(START)])
    store.prune(store.claim("chat", 60), START + 1)
    output = exported(store, write_jsonl)
    pruned, round, changed, missed, pruning = lines = [json.loads(line) for line in output.splitlines()]
    assert [line["number"] for line in lines] == [1, 2, 3, 4, 5]
    assert [line["previous_hash"] for line in lines[1:]] == [line["hash"] for line in lines[:-1]]
    assert (pruned["kind"], pruned["pruned"], pruning["hash"]) == ("round", True, store.head("chat").hash)
    assert (round["time"], round["results"][0]["text"]) == ("2025-03-01T00:00:01.500000Z", text)
    assert round["verdict"]["since"] == changed["verdict"]["findings"][0]["since"] == "2025-03-01T00:00:00.000000Z"
    assert (changed["before"], pruning["before"]) == ("warn", "2025-03-01T00:00:01.000000Z")
    assert missed["start"] == "2025-02-28T23:59:59.000000Z"
    assert "\x9b" not in output


def test_csv_has_a_row_per_result_and_its_cells_stay_text(store):
    formulas = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", "  =1", "＝1", "'quoted"]
    results = [result(text, note=text, served_model=text, category=text) for text in formulas]
    results += [result('a,"b"\r\nc\x1b', tool_calls=(ToolCall("f", "{}"),)), result("", outcome=Outcome.TIMEOUT)]
    append(store, [decision(START), a_round(START, results)])
    *risky, plain, absent = csv.DictReader(io.StringIO(exported(store, write_csv), newline=""))
    for row, text in zip(risky, formulas, strict=True):
        assert {row[name] for name in ("text", "note", "served_model", "category")} == {"'" + text}
    assert (plain["text"], json.loads(plain["tool_calls"])) == ('a,"b"\r\nc\\u001b', [{"name": "f", "arguments": "{}"}])
    assert [absent[name] for name in ("number", "tier", "outcome", "grade")] == ["2", "transport", "timeout", ""]


def test_csv_marks_as_text_what_a_spreadsheet_would_read_as_a_value(store):
    values = ["007", "1e5", "30", " 1,000 ", "50%", "$5", "(5)", "1/2", "2027-01-02", "12:30", "TRUE", "#N/A", "٣"]
    values += ["SEPT2", "5. Mai", "Jan 5, 2027 10:30 PM", "2027年1月2日", "1" * 20]
    words = ["Paris", "You have 30 days.", "gpt-4o", "True enough", ""]
    append(store, [a_round(START, [result(text) for text in values + words])])
    rows = list(csv.DictReader(io.StringIO(exported(store, write_csv), newline="")))
    assert [row["text"] for row in rows] == ["'" + text for text in values] + words
    assert [rows[0][name] for name in ("number", "tokens", "time")] == ["1", "10", "2025-03-01T00:00:00.000000Z"]


@pytest.mark.parametrize(
    ("first", "last", "period"),
    [
        ("2025-03-01", "2025-03-01", (START, START + DAY)),
        (" 2025-03-01t01:00z ", None, (START + 3600, math.inf)),
        ("2025-03-01T02:00+02:00", "2025-03-01 00:01", (START, START + 60)),
        (None, "9999-12-31", (-math.inf, 253402300800)),
    ],
)
def test_dates_are_utc_and_the_last_day_is_included(first, last, period):
    assert Period.parse(first, last) == period


@pytest.mark.parametrize(
    ("first", "last", "cause"),
    [("01/03/2025", None, "--from: .* not a date"), (None, "", "--to: "), ("2025-03-02", "2025-03-01", "not before")],
)
def test_a_bad_period_is_named(first, last, cause):
    with pytest.raises(InputError, match=cause):
        Period.parse(first, last)
