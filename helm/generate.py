"""Writes the chart's values schema and the Kustomize patch: `python -m helm.generate`, with helm on PATH."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

import yaml

HERE = Path(__file__).parent
SCALAR = ["string", "number", "boolean"]
# How seconds and bytes are written as text, by the type of their number.
WITH_UNITS = {"number": r"^(\d+(\.\d+)? ?(ms|[smhd])? ?)+$", "integer": r"^\d+(\.\d+)? ?(([kKmMgG][iI]?)?[bB])?$"}


def values_schema() -> str:
    """With the config file's schema in it, so that a mistyped key fails the install and not the app's next pod."""
    config = json.loads(_output(sys.executable, "-m", "proxy.cli", "schema", "config"))
    dialect, parts = config.pop("$schema"), config.pop("$defs")
    del config["required"]  # a service gives only the keys that differ
    chart = _closed({"properties": yaml.safe_load((HERE / "schema.yaml").read_text())["properties"]})
    parts = {name: _for_helm(part) for name, part in (parts | {"Config": config}).items()}
    return json.dumps({"$schema": dialect} | chart | {"$defs": parts}, indent=1) + "\n"


def _closed(node: Any) -> Any:
    if not isinstance(node, dict):
        return node
    closed = {"type": "object", "additionalProperties": False} if "properties" in node else {}
    return closed | {key: _closed(value) for key, value in node.items()}


def _for_helm(node: Any, key: str = "") -> Any:
    """Drops the prose, and has text be text: Helm has read `model: 4.10` as 4.1 before any template sees it."""
    if isinstance(node, list):
        return [_for_helm(item, key) for item in node]
    if not isinstance(node, dict):
        return node
    prose = () if key == "properties" else ("title", "description", "default", "format")
    kept = {name: _for_helm(value, name) for name, value in node.items() if name not in prose}
    for kind, pattern in WITH_UNITS.items():
        positive = {"type": kind, "exclusiveMinimum": 0}
        if kept.get("anyOf", [])[:2] == [positive, {"type": SCALAR}]:
            kept["anyOf"][1] = {"type": "string", "pattern": pattern}
    return kept | {"type": "string"} if node.get("type") == SCALAR and key != "anyOf" else kept


def kustomize_patch() -> str:
    values = "sidecanary.redis.enabled=false,sidecanary.image.repository=sidecanary"
    options = ("--show-only", "templates/deployment.yaml", "--set", values)
    pod = yaml.safe_load(_output("helm", "template", "sidecanary", HERE / "example", *options))["spec"]["template"]
    template = {
        "metadata": {"annotations": pod["metadata"]["annotations"]},
        "spec": {part: pod["spec"][part] for part in ("initContainers", "volumes")},
    }
    patch = {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "any"}, "spec": {"template": template}}
    header = "# Written by `python -m helm.generate` from the chart. It fits any workload that has a spec.template.\n"
    return header + yaml.safe_dump(patch, sort_keys=False)


def _output(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


FILES = {HERE / "sidecanary/values.schema.json": values_schema, HERE / "kustomize/sidecar.yaml": kustomize_patch}

if __name__ == "__main__":
    for path, make in FILES.items():
        path.write_text(make())
