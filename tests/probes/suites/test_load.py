import re
from pathlib import Path

import pytest

from probes.graders.registry import GRADERS
from probes.suites.load import load_suite
from tests.support.grading import graders

YAML = """
probes:
  - {id: 007, category: after-sales, prompt: "Ça va, ou non?", params: {temperature: 0.5}, expect: {equals: no}}
  - {id: b, system: Be brief., prompt: "Pi?\\nRoughly.", max_tokens: 1000, expect: {number: 3.10, tolerance: 0.1}}
"""
CSV = """id,category,system,prompt,expected,number,tolerance,temperature,max_tokens
007,after-sales,,"Ça va, ou non?",no,,0.1,0.5,
b,,Be brief.,"Pi?
Roughly.",,3.10,0.1,,1000
"""
SPREADSHEET = """sep=;
Our probes;;
;;
 ID ; Category;System prompt;Question;Expected Answer;NUMBER;Tolerance;Temperature;Max-Tokens;# owner;;
007;after sales;;Ça va, ou non?; no ;;;0,5;;us;;

;;;;
b;;Be brief.;"Pi?
Roughly.";;3,10;0,1;;1.000
"""
JSON_LINES = """
{"id": "007", "category": "after-sales", "prompt": "Ça va, ou non?", "temperature": 0.5, "expected": "no"}

{"id": "b", "system": "Be brief.", "prompt": "Pi?\\nRoughly.", "max_tokens": 1000, "expected": null, \
"expect": [{"number": 3.10, "tolerance": 0.1}]}
"""
IN_YAML = {
    "temperature": "params: {{temperature: {}}}",
    "seed": "params: {{seed: {}}}",
    "max_tokens": "max_tokens: {}",
    "number": "expect: {{number: {}}}",
}


@pytest.fixture
def load(tmp_path):
    def load(text, name="My suite.yaml"):
        (tmp_path / name).write_bytes(text.encode())
        return load_suite(str(tmp_path / name))

    return load


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("csv", CSV),
        ("CSV", SPREADSHEET),
        ("tsv", SPREADSHEET.replace(";", "\t")),
        ("jsonl", JSON_LINES),
    ],
    ids=["csv", "spreadsheet", "tsv", "jsonl"],
)
def test_every_format_gives_the_same_suite(load, suffix, text, windows):
    suite = load("\ufeff" + text.replace("\n", "\r\n") if windows else text, f"My suite.{suffix}")
    assert suite.name == "My-suite"
    assert suite.model_dump() == load(YAML).model_dump()


@pytest.mark.parametrize(
    ("column", "plain", "saved"),
    [
        ("temperature", "0", ["0.0", "0,00", "0E+00"]),
        ("seed", "1234567", ["1234567.0", "1,234,567", "1.234.567"]),
        ("max_tokens", "1600", ["1,600", "1.600", "1\xa0600", "1600.000", "1,600.00"]),
        ("number", "1234.5", ["1,234.5", "1.234,5", "1 234,5", "1'234.5"]),
        ("number", "1.234", ["1.234"]),
    ],
)
def test_a_number_is_the_same_however_a_spreadsheet_saved_it(load, column, plain, saved):
    expected = load(f"probes: [{{prompt: a, {IN_YAML[column].format(plain)}}}]").probes[0].model_dump_json()
    for cell in saved:
        assert load(f"prompt;{column}\na;{cell}\n", "a.csv").probes[0].model_dump_json() == expected, cell


def test_cells_hold_lists_negations_and_json(load):
    table = load('turns,one_of,not_contains,ignore_case\n"[""a"", 1]",x | y,z,TRUE\n', "a.csv")
    expect = "[{one_of: [x, y], ignore_case: true}, not: {contains: z, ignore_case: true}]"
    assert table.probes == load(f"probes: [{{turns: [a, 1], expect: {expect}}}]").probes


def test_a_missing_id_outlasts_sorting_and_a_new_expectation(load):
    first = load("prompt,expected\na,1\nb,2\nb,3\n", "a.csv").probes
    second = load("prompt,expected\nb,9\na,9\n", "a.csv").probes
    assert [probe.id for probe in first] == [second[1].id, second[0].id, f"{second[0].id}-2"]


def test_requests_keep_json_types_but_their_text_stays_text(load):
    word, chat, raw = load("""
probes:
  - {id: null, prompt: null}
  - prompt: null
    messages: [{role: user, content: 42}, {role: assistant, content: null}]
    params: {temperature: 0, stream: true, top_p: 1e-1, stop: [1., no]}
  - body: {model: 4.10, n: 2, input: [{text: 1.10, weight: 1.10}]}
""").probes
    assert (word.id, word.prompt, chat.prompt) == ("null", "null", None)
    assert [message["content"] for message in chat.messages] == ["42", None]
    assert repr(chat.params) == repr({"temperature": 0, "stream": True, "top_p": 0.1, "stop": ["1.", "no"]})
    assert raw.body == {"model": "4.10", "n": 2, "input": [{"text": "1.10", "weight": 1.1}]}


def test_defaults_fill_what_a_probe_leaves_out(load):
    suite = load("""
defaults: {system: S, params: {temperature: 0, seed: 1}, expect: {contains: a}}
probes:
  - {prompt: a, system: T, params: {seed: 2}, expect: []}
  - body: {input: b}
rotating: {per_round: 1, probes: [prompt: c]}
""")
    own, raw = suite.probes
    assert (own.system, own.params, own.expect) == ("T", {"temperature": 0, "seed": 2}, [])
    assert raw.system is None
    assert suite.rotating.probes[0].system == "S" and suite.rotating.probes[0].expect


def test_a_large_suite_loads_whole(load):
    rows = "".join(f"  - {{id: {n}, prompt: Say {n}., expect: {{equals: {n}}}}}\n" for n in range(5000))
    assert [probe.id for probe in load(f"probes:\n{rows}").probes] == [str(n) for n in range(5000)]


def test_the_manuals_examples_load(load):
    manual = (Path(__file__).parents[3] / "docs/probes.md").read_text("utf-8")
    suites = re.findall(r"```(yaml|csv|jsonl)\n(.*?)```", manual, re.DOTALL)
    assert [len(load(text, f"a.{suffix}").probes) for suffix, text in suites] == [2, 2, 2, 2]
    examples = re.findall(r"^\| `(\w+): (.*?)` \|", manual, re.MULTILINE)
    assert {name for name, _ in examples} == GRADERS.keys()
    for name, value in examples:
        assert isinstance(*graders(f"{name}: {value}"), GRADERS[name])
