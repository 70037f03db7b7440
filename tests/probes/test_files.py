import contextlib

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import Field, field_validator

from probes import files, yaml_tree
from probes.errors import InputError
from probes.fields import Bytes, FilePath, Json, Name, Seconds, Strict
from probes.files import load_yaml, validate_flags


class Settings(Strict):
    model: str
    name: Name = "default"
    every: Seconds | None = 60
    size: Bytes = 1
    on: bool = False
    source: str | None = Field(None, alias="from")
    key_file: FilePath | None = None
    params: Json = Field(default_factory=dict)
    echoed: str = ""

    @field_validator("echoed")
    @classmethod
    def _echo(cls, value):
        raise ValueError(f"{value!r} is bad")


@pytest.fixture(params=["C", "Python"])
def load(request, tmp_path, monkeypatch):
    if request.param == "Python":
        monkeypatch.setattr(yaml_tree, "LOADER", yaml.BaseLoader)

    def load(content):
        (tmp_path / "c.yaml").write_bytes(content.encode() if isinstance(content, str) else content)
        return load_yaml(tmp_path / "c.yaml", Settings)

    return load


@pytest.mark.parametrize(
    "text", ["no", "007", "4.10", "12:30", "2024-01-02", "null", "~", "0x1F", "1_000", ".inf", "="]
)
def test_text_stays_as_written(load, text):
    model = load(f"model: {text}").model
    assert model == text and type(model) is str


def test_typed_fields_read_their_text(load):
    settings = load("{model: m, every: 1h30m, size: 2KiB, on: yes, from: null, name: }")
    assert (settings.every, settings.size, settings.on) == (5400, 2048, True)
    assert (settings.source, settings.name) == (None, "default")


def test_free_form_values_have_the_types_of_json(load):
    params = load("model: m\nparams: {a: [0, 1e-1, .5, true, null, '1', !!str 2, no, 007, 2024-01-02], 1: x}").params
    assert repr(params) == repr({"a": [0, 0.1, 0.5, True, None, "1", "2", "no", "007", "2024-01-02"], "1": "x"})


def test_a_file_from_windows_reads_like_a_clean_one(load):
    clean = "---\nname: café\nmodel: |\n  é\n  b\n"
    assert load("\ufeff" + clean.replace("\n", "\r\n").replace("café", "cafe\u0301")) == load(clean)


def test_own_keys_win_over_merged_ones_and_earlier_over_later(load):
    params = load("model: m\nparams:\n  a: &a {x: 1, y: 1}\n  b: &b {y: 2, z: 2}\n  c: {x: 3, <<: [*a, *b]}").params
    assert params["c"] == {"x": 3, "y": 1, "z": 2}


def test_paths_are_relative_to_the_file(load, tmp_path):
    assert load("{model: m, key_file: key}").key_file == tmp_path / "key"


def chain(link, count):
    return "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} {link.replace('@', f'*a{n}')}\n" for n in range(count))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (chain("[@, @, @, @, @, @, @, @, @]", 20), "c.yaml:7: more than 1,000,000 values"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a,' * 3000}]", "c.yaml:2: more than .* 200,000,000 characters"),
        (chain("[@]", 100), "c.yaml:50: nested more than 50 deep"),
        ("[" * 1_000_000, "c.yaml:1: nested more than 50 deep"),
        ("model: m\nname: é".encode("latin-1"), "c.yaml:2: not UTF-8; save the file as UTF-8$"),
        ("model: m".encode("utf-16"), "c.yaml:1: not UTF-8"),
        ("name: a", "c.yaml: needs 'model'$"),
        ('"\\e[2J\\n": 1', r"c.yaml:1: \\x1b\[2J\\n: unknown key"),
    ],
    ids=range(8),
)
def test_refuses(load, content, cause):
    with pytest.raises(InputError, match=cause):
        load(content)


def test_refuses_a_file_past_the_size_limit(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    with pytest.raises(InputError, match=r"big: the file is larger than 16 MiB$"):
        load_yaml(tmp_path / "big", Settings)


def test_names_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"absent: cannot read the file: no such file or directory$"):
        load_yaml(tmp_path / "absent", Settings)


@pytest.mark.parametrize(
    "line",
    [
        "api_key: hunter2",
        "every: hunter2",
        "name: redis://:hunter2@cache",
        "params: hunter2",
        "source: 'hunter2",
        "source: a: hunter2",
        "echoed: redis://user:p@ss/hunter2@cache:6379",
        "echoed: sk-proj-hunter2",
        "echoed: AIzaSyAhunter2abcdefghijklmnop",
        "sk-ant-hunter2: 1",
    ],
)
def test_no_error_shows_a_secret(load, line):
    with pytest.raises(InputError, match=r"c\.yaml:2: ") as raised:
        load(f"model: m\n{line}\n")
    assert "hunter2" not in str(raised.value)


def test_flags_get_the_same_errors():
    with pytest.raises(InputError, match=r"^--every: not a duration such as 30s, 5m, 1h or 1d$"):
        validate_flags({"model": "m", "every": "soon"}, Settings, {"every": "--every"})


@given(st.lists(st.sampled_from([*"[]{}:,-?'\"|>#%!\n\t é", "&a ", "*a", "<<: ", "model: ", "---\n"])).map("".join))
def test_any_text_is_parsed_or_refused_in_words(text):
    with contextlib.suppress(yaml_tree.LineError):
        assert isinstance(yaml_tree.parse_yaml(text)[0], dict | list | str)
