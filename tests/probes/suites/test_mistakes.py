"""One bad file for each mistake, with its exact message."""

import pytest

from probes.errors import InputError
from probes.suites.load import load_suite

PROBE = "probes:\n  - id: a\n    prompt: hi\n"


def expecting(expect):
    return f"{PROBE}    expect: {expect}\n"


MISTAKES = {
    "duplicate key": (PROBE + "    prompt: again\n", "s.yaml:4: probes[0].prompt: duplicate key, first on line 3"),
    "unknown key": (PROBE + "    expcet: {}\n", "s.yaml:4: probes[0].expcet: unknown key; did you mean 'expect'?"),
    "key in the file": (
        "api_key: sk-abcdef123456\nprobes:\n  - id: a\n    prompt: hi\n",
        "s.yaml:1: api_key: unknown key; choose from defaults, description, name, probes, rotating, version",
    ),
    "key as a key": (
        PROBE + "    sk-abcdef123456: 1\n",
        "s.yaml:4: probes[0].***: unknown key; choose from body, category, expect, id, json_schema,"
        " logprobs, max_tokens, messages, only, packed, params, path, prompt, stream, system, tools, turns",
    ),
    "tab": ("probes:\n\t- prompt: hi\n", "s.yaml:2: a tab; indent with spaces"),
    "tab after a value": (PROBE + "\tsystem: x\n", "s.yaml:4: a tab; indent with spaces"),
    "no-break space": (
        "name:\xa0a\nprobes:\n  - id: a\n    prompt: hi\n",
        "s.yaml:1: a no-break space; type a plain one",
    ),
    "colon in text": (
        PROBE + "    system: Note: be brief\n",
        "s.yaml:4: not valid YAML: mapping values are not allowed in this context; check the indentation,"
        " and put text that holds ': ' in quotes",
    ),
    "comment in text": (
        PROBE + "    system: See order #12 first\n",
        "s.yaml:4: probes[0].system: ' #' starts a comment here; put the text in quotes, or a space after the '#'",
    ),
    "comment in a message": (
        "probes:\n  - messages:\n    - content: See order #12\n",
        "s.yaml:3: probes[0].messages[0]: ' #' starts a comment here; put the text in quotes, or a space after the '#'",
    ),
    "braces in text": (
        PROBE + "    system: {{name}}\n",
        "s.yaml:4: probes[0].system: a key must be text; put text that starts with '{' in quotes",
    ),
    "star in text": (
        PROBE + "    system: *bold\n",
        "s.yaml:4: probes[0].system: an alias with no anchor before it; put text that starts with '*' in quotes",
    ),
    "tag": (
        PROBE + "    system: !!python/name:os.getcwd x\n",
        "s.yaml:4: probes[0].system: tags are not supported; put text that starts with '!' in quotes",
    ),
    "open quote": (
        PROBE + "    system: 'hush\n    stream: true\n",
        "s.yaml:4: not valid YAML: a quote is never closed",
    ),
    "open bracket": (
        PROBE + "    tools: [a\n    stream: true\n",
        "s.yaml:4: not valid YAML: did not find expected ',' or ']'",
    ),
    "backslash": (
        expecting('{regex: "\\d+"}'),
        "s.yaml:4: not valid YAML: found unknown escape character; put text with a backslash in single quotes",
    ),
    "backspace": (
        expecting('{regex: "\\bno\\b"}'),
        "s.yaml:4: probes[0].expect.regex: between double quotes \\b is a backspace; use single quotes, or \\\\b",
    ),
    "control character": (PROBE + "    system: a\x1b[0m\n", "s.yaml:4: control character U+001B"),
    "two documents": (
        PROBE + "---\nprobes:\n  - id: a\n    prompt: hi\n",
        "s.yaml:5: a second document; remove the '---' before it",
    ),
    "merged text": (PROBE + "    <<: text\n", "s.yaml:4: probes[0].<<: only mappings can be merged"),
    "alias of itself": (
        "probes: &a [*a]\n",
        "s.yaml:1: probes[0]: an alias with no anchor before it; put text that starts with '*' in quotes",
    ),
    "empty": (" \n", "s.yaml: the file is empty"),
    "only comments": ("# later\n", "s.yaml: the file is empty"),
    "not a mapping": ("- prompt: hi\n", "s.yaml: must be a mapping of keys to values"),
    "no probes": ("probes: []\n", "s.yaml:1: probes: must not be empty"),
    "not a number": (PROBE + "    max_tokens: many\n", "s.yaml:4: probes[0].max_tokens: must be a whole number"),
    "below the least": (PROBE + "    max_tokens: 0\n", "s.yaml:4: probes[0].max_tokens: must be greater than 0"),
    "list for text": (
        expecting("{equals: [Yes]}"),
        "s.yaml:4: probes[0].expect.equals: must be text; put it in quotes",
    ),
    "blank value": (PROBE + "    expect:\n      - equals:\n", "s.yaml:5: probes[0].expect[0].equals: needs a value"),
    "bad default": (
        "defaults:\n  stream: maybe\nprobes:\n  - id: a\n    prompt: hi\n",
        "s.yaml:2: defaults.stream: must be true or false",
    ),
    "no request": ("probes:\n  - id: a\n", "s.yaml:2: probes[0]: needs exactly one of prompt, messages, turns, body"),
    "two requests": (
        PROBE + "    turns: [a]\n",
        "s.yaml:2: probes[0]: has both prompt and turns; it needs exactly one of prompt, messages, turns, body",
    ),
    "system beside a body": (
        "probes:\n  - body: {a: 1}\n    system: x\n",
        "s.yaml:3: probes[0].system: a raw body is the whole request; put this inside it",
    ),
    "duplicate id": (PROBE + "  - id: a\n    prompt: ho\n", "s.yaml:4: probes[1].id: duplicate probe id 'a'"),
    "built-in only": (
        PROBE + "    logprobs: true\n",
        "s.yaml:4: probes[0].logprobs: only for built-in suites; use 'params'",
    ),
    "ungraded rotation": (
        PROBE + "rotating:\n  per_round: 1\n  probes:\n    - prompt: ho\n",
        "s.yaml:7: rotating.probes[0]: a rotating probe has no baseline, so it needs 'expect'",
    ),
    "small pool": (
        PROBE + "rotating:\n  per_round: 2\n  probes: [prompt: ho]\n",
        "s.yaml:5: rotating.per_round: is more than the 1 in the pool",
    ),
    "bare expect": (
        expecting("30"),
        "s.yaml:4: probes[0].expect: must name a grader, as in 'equals: ...' or 'contains: ...'",
    ),
    "unknown grader": (
        expecting("[contain: a]"),
        "s.yaml:4: probes[0].expect[0].contain: unknown grader; did you mean 'contains'?",
    ),
    "unknown option": (
        expecting("{number: 1, tolerence: 1}"),
        "s.yaml:4: probes[0].expect.tolerence: unknown key; did you mean 'tolerance'?",
    ),
    "bad option": (
        expecting("{number: 1, tolerance: -1}"),
        "s.yaml:4: probes[0].expect.tolerance: must be greater than or equal to 0",
    ),
    "missing option": (expecting("{json_path: a}"), "s.yaml:4: probes[0].expect.json_path: needs 'equals'"),
    "bad regex": (
        PROBE + "    expect:\n      - contains: a\n      - not:\n          regex: (a\n",
        "s.yaml:7: probes[0].expect[1].not.regex: not a regular expression: missing ) at position 2",
    ),
    "bad path": (
        expecting("{json_path: 'a[*]', equals: 1}"),
        "s.yaml:4: probes[0].expect.json_path: not a path to one value, such as $.items[0].name",
    ),
    "bad schema": (
        PROBE + "    expect:\n      json_schema:\n        properties:\n          a: {type: text}\n",
        "s.yaml:7: probes[0].expect.json_schema.properties.a.type: not a JSON Schema: 'text' is not valid"
        " under any of the given schemas",
    ),
    "bad pattern in a schema": (
        expecting("{json_schema: {pattern: (a}}"),
        "s.yaml:4: probes[0].expect.json_schema.pattern: not a regular expression: missing ) at position 2",
    ),
    "remote schema": (
        expecting("{json_schema: {items: {$ref: other.json}}}"),
        "s.yaml:4: probes[0].expect.json_schema: a $ref points at nothing in this schema; other documents"
        " are never fetched",
    ),
    "transport outcome": (
        expecting("{outcome: timeout}"),
        "s.yaml:4: probes[0].expect.outcome: timeout says nothing about the model, and is never graded",
    ),
    "unknown outcome": (
        expecting("{outcome: refuse}"),
        "s.yaml:4: probes[0].expect.outcome: unknown outcome; did you mean 'refused'?",
    ),
    "crossed bounds": (
        expecting("{length: {min: 2, max: 1}}"),
        "s.yaml:4: probes[0].expect.length: 'min' is above 'max'",
    ),
    "shell syntax": (
        expecting("{command: a | b}"),
        "s.yaml:4: probes[0].expect.command: no shell runs this command; write [sh, -c, '...'] to have one",
    ),
    "no header": ("a,b\n", "s.csv:1: no header row with a 'prompt' column"),
    "only a header": ("prompt\n", "s.csv: no probes under the header"),
    "misspelt column": ("prompt,expcted\na,b\n", "s.csv:1: expcted: unknown column; did you mean 'expected'?"),
    "foreign column": (
        "prompt,Reviewer\na,b\n",
        "s.csv:1: Reviewer: unknown column; start its heading with '#' to have it skipped",
    ),
    "column twice": ("prompt,answer,expected\na,b,c\n", "s.csv:1: expected: a second column for 'equals'"),
    "unquoted comma": (
        "prompt\nHello, you\n",
        "s.csv:2: a cell under no heading; put text that holds ',' in double quotes",
    ),
    "stray quote": (
        'prompt\na\n"b\nc\n',
        's.csv:3: a quote is out of place; quote the whole cell, and write " inside it as ""',
    ),
    "ambiguous comma": (
        "prompt;number\na;1,234\n",
        "s.csv:2: number: the comma may mark thousands or decimals; leave it out, or use a point",
    ),
    "bad temperature": ('prompt,temperature\n"a\nb",0\nc,hot\n', "s.csv:4: temperature: must be a number"),
    "bad regex in a row": (
        "prompt,regex\n\na,(\n",
        "s.csv:3: probes[0].expect[0].regex: not a regular expression: missing ) at position 1",
    ),
    "workbook": ("PK", "s.xlsx: a workbook; save the sheet as CSV, in UTF-8"),
    "fence": (f"```yaml\n{PROBE}```\n", "s.yaml:1: a Markdown fence; remove it, and the one that closes it"),
    "one JSON array": ('[\n  {"prompt": "a"}\n]\n', "s.jsonl:1: each line must be one JSON object"),
    "bad JSON": ('{"prompt": "a"}\n{"prompt": }\n', "s.jsonl:2: not valid JSON: expecting value at column 12"),
    "not an object": ('["a"]\n', "s.jsonl:1: each line must be one JSON object"),
    "duplicate member": ('{"prompt": "a", "prompt": "b"}\n', "s.jsonl:1: prompt: duplicate key"),
    "half a character": ('{"prompt": "\\ud83d"}\n', "s.jsonl:1: not valid JSON: half of a surrogate pair"),
    "infinity": ('{"prompt": "a", "seed": Infinity}', "s.jsonl:1: not valid JSON: Infinity"),
    "deep JSON": ("[" * 100_000, "s.jsonl:1: nested more than 50 deep"),
    "too many rows": ("prompt\n" + "a\n" * 50_001, "s.csv:50002: more than 50,000 probes"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_gets_one_line_with_its_place_and_cause(mistake, tmp_path, monkeypatch):
    text, message = MISTAKES[mistake]
    name = message.partition(":")[0]
    (tmp_path / name).write_text(text, "utf-8")
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError) as raised:
        load_suite(name)
    assert str(raised.value) == message


def test_an_unknown_builtin_suite_suggests_the_near_one():
    with pytest.raises(InputError, match=r"^builtin:skill: unknown suite; did you mean 'builtin:skills'\?$"):
        load_suite("builtin:skill")
