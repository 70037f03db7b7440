import pytest

from proxy.telemetry.redaction import Redactor
from shadow.exchange import Ending, Exchange
from shadow.reading import Shape


def redacted(name, headers=(), target=b"/", redactor=None):
    shape = Shape(model=name, served_model=name, finish_reason=name)
    (redactor or Redactor()).redact(shape, Exchange(b"POST", target, headers, b"", 200, (), [], [], Ending.COMPLETE))
    assert shape.model == shape.served_model == shape.finish_reason
    return shape.model


@pytest.mark.parametrize(
    "name",
    [
        None,
        "gpt-4o-2024-08-06",
        "ft:gpt-4o-mini-2024-07-18:acme:help-desk-assistant:9xKq2LmZ",
        "us.anthropic.claude-3-7-sonnet-20250219-v1:0",
        "meta-llama/Llama-4-Maverick-17B-128E-Instruct-FP8",
        "accounts/fireworks/models/llama-v3p1-405b-instruct",
        "hf.co/bartowski/Qwen3-8B-GGUF:Q4_K_M",
        "xai-org/grok-2-weights",
        "pplx-70b-online",
        "pplx-embed-v1-0.6b",
        "xai-grok-4-fast",
        "/data/hf_models/Qwen2.5-7B-Instruct",
        "/hub/snapshots/0123456789abcdef0123456789abcdef01234567/model-Q4_0.gguf",
        "gpt-4o-mini-2024-07-18.ft-0123456789abcdef0123456789abcdef",
        "模型 一",
    ],
)
def test_real_names_stay(name):
    assert redacted(name, [(b"Authorization", b"Bearer llama")]) == name


@pytest.mark.parametrize(
    ("name", "safe"),
    [
        ("sk-proj-a1_b2-c3d4", "[redacted]"),
        (" sk-ant-api03-abc-def_ghi", " [redacted]"),
        ("openai/gsk_0123456789", "openai/[redacted]"),
        ("AIzaSyA-b_c-d_e-f_g", "[redacted]"),
        ("0123456789abcdef" * 2, "[redacted]"),
        ("QwErTyUi" * 4, "[redacted]"),
        ("a\nb\x1b[31m\ud800", r"a\nb\x1b[31m\ud800"),
        ("\0" * 200, r"\x00" * 50),
        ("a-" * 1_000_000, "a-" * 100),
    ],
    ids=lambda text: ascii(text[:20]),
)
def test_keys_and_control_characters_go(name, safe):
    assert redacted(name) == safe


@pytest.mark.parametrize(
    "where",
    [
        {"headers": [(b"Authorization", b"Bearer plain-old-words")]},
        {"headers": [(b"X-Api-Key", b"plain-old-words")]},
        {"target": b"/v1?alt=sse&key=plain-old-words"},
    ],
)
def test_the_calls_own_key_goes_whatever_it_looks_like(where):
    assert redacted("plain-old-words", **where) == "[redacted]"
