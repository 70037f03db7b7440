"""`sidecanary init`."""

import json
import shlex
from pathlib import Path
from string import Template
from typing import Annotated, NamedTuple

import typer

from probes.errors import InputError

STARTER = Path(__file__).with_name("starter")


class Usual(NamedTuple):
    upstream: str
    key: str  # a line of the config


USUAL = {
    "openai-chat": Usual("https://api.openai.com", "api_key_env: OPENAI_API_KEY"),
    "openai-responses": Usual("https://api.openai.com", "api_key_env: OPENAI_API_KEY"),
    "anthropic": Usual("https://api.anthropic.com", "api_key_env: ANTHROPIC_API_KEY"),
    "gemini": Usual("https://generativelanguage.googleapis.com", "api_key_env: GEMINI_API_KEY"),
    "bedrock-converse": Usual("https://bedrock-runtime.us-east-1.amazonaws.com", "aws: true"),
    "ollama": Usual("http://127.0.0.1:11434", "# api_key_env: OLLAMA_API_KEY"),
    "cohere": Usual("https://api.cohere.com", "api_key_env: CO_API_KEY"),
}


def init(
    model: Annotated[str, typer.Option(metavar="NAME", help="The model that your app calls.")] = "gpt-4o-mini",
    api: Annotated[str, typer.Option(metavar="NAME", help=f"One of {', '.join(USUAL)}.")] = "openai-chat",
    upstream: Annotated[str | None, typer.Option(metavar="URL", help="[default: the API's maker]")] = None,
    folder: Annotated[Path, typer.Argument(metavar="FOLDER")] = Path(),
) -> None:
    """Write a commented config and a suite to start from."""
    from probes.files import validate_flags
    from proxy.routes import Route

    if not (usual := USUAL.get(api)):
        raise InputError(f"--api: choose from {', '.join(USUAL)}")
    config, suite = folder / "sidecanary.yaml", folder / "probes.yaml"
    for path in (config, suite):
        if path.exists():
            raise InputError(f"{path}: exists already, and was left as it is")
    upstream = upstream or usual.upstream
    validate_flags({"name": "main", "upstream": upstream}, Route, {"upstream": "--upstream"})
    if not model.strip():
        raise InputError("--model: must not be empty")
    # The maker's key is not sent to another host unasked.
    key = usual.key if f"{upstream}/".startswith(f"{usual.upstream}/") else "# api_key_env: MY_API_KEY"
    values = {"upstream": json.dumps(upstream), "api": api, "model": json.dumps(model, ensure_ascii=False), "key": key}
    folder.mkdir(parents=True, exist_ok=True)
    config.write_text(Template((STARTER / config.name).read_text()).substitute(values), "utf-8")
    suite.write_bytes((STARTER / suite.name).read_bytes())
    print(f"Wrote {config} and {suite}. Next:")
    for command, purpose in (("check", "what it will cost"), ("baseline record", "learn the model"), ("run", "")):
        print(f"  sidecanary {command} --config {shlex.quote(str(config))}" + (f"   # {purpose}" if purpose else ""))
