"""A rule, and the pieces of PromQL and of Go templates that rules share."""

import re
from inspect import cleandoc
from typing import Any, Literal

RUNBOOKS = "docs/runbooks.md"  # in a clone; whoever hosts one puts its address in front

SCOPE = "namespace, scope"
TARGET = f"{SCOPE}, target"
MODEL = f"{SCOPE}, route, model"
REPLICA = "job, instance, pod"

Rule = dict[str, Any]


def record(name: str, expr: str) -> Rule:
    return {"record": name, "expr": cleandoc(expr)}


def alert(
    name: str,
    expr: str,
    *,
    summary: str,
    description: str,
    command: str,
    severity: Literal["page", "ticket"] = "ticket",
    wait: str | None = None,
    keep: str = "5m",  # outlasts the gap between an old pod and a new one
) -> Rule:
    """In the texts, <label> is the alert's label, and <since> is when its condition began to hold."""
    name = f"Sidecanary{name}"
    began = query(f'min(ALERTS_FOR_STATE{{alertname="{name}",{_own(MODEL + ", target, outcome")}}})')
    since = "{{ with " + began + " }}" + date("(first .).Value") + "{{ else }}just now{{ end }}"
    texts = {"summary": summary, "description": description.replace("<since>", since), "command": command}
    annotations = {key: re.sub(r"<(\w+)>", r"{{ $labels.\1 }}", " ".join(text.split())) for key, text in texts.items()}
    return {
        "alert": name,
        "expr": cleandoc(expr),
        **({"for": wait} if wait else {}),
        "keep_firing_for": keep,
        "labels": {"severity": severity},
        "annotations": annotations | {"runbook_url": f"{RUNBOOKS}#{name.lower()}"},
    }


def scoped(expr: str) -> str:
    """Gives a replica's series its scope, which only the metrics of targets have of their own."""
    return f"{expr} * on ({REPLICA}) group_left (scope) sidecanary:replica:info"


def _own(labels: str) -> str:
    return ",".join(f"{label}=<{label}>" for label in labels.split(", "))


OF_SCOPE, OF_TARGET, OF_MODEL = _own(SCOPE), _own(TARGET), _own(MODEL)


def on_replicas_of_scope(expr: str) -> str:
    return f"({expr}) and on ({REPLICA}) sidecanary:replica:info{{{OF_SCOPE}}}"


def query(expr: str) -> str:
    """A template's query, in which each <label> is quoted: callers choose the names of models."""
    labels = "".join(f" $labels.{label}" for label in re.findall(r"<(\w+)>", expr))
    return "query (printf `" + re.sub(r"<\w+>", "%q", expr) + f"`{labels})"


def each(expr: str, text: str, order: str | None = None, otherwise: str = "") -> str:
    """`text` for each series of `expr`, which it knows as .Labels and .Value."""
    series = query(expr) + (f' | sortByLabel "{order}"' if order else "")
    return "{{ range " + series + " }}" + text + ("{{ else }}" + otherwise if otherwise else "") + "{{ end }}"


def date(value: str = ".Value") -> str:
    return "{{ (" + value + ' | toTime).Format "2006-01-02 15:04 UTC" }}'


def percent(value: str = ".Value") -> str:
    return "{{ " + value + " | humanizePercentage }}"


def count(value: str = ".Value") -> str:
    return "{{ " + value + ' | printf "%.0f" }}'


LIVE = f"sidecanary_scope_info{{{OF_SCOPE}}}"


def _one_of(replicas: str, in_pod: str, elsewhere: str, none: str = "") -> str:
    """Always the same one, so that the text does not change from one evaluation to the next."""
    text = "{{ if .Labels.pod }}" + in_pod + "{{ else }}" + elsewhere + "{{ end }}"
    first = '{{ with sortByLabel "instance" . | first }}' + text + "{{ end }}"
    return "{{ with " + query(replicas) + " }}" + first + "{{ else }}" + none + "{{ end }}"


def in_replica(command: str, replicas: str = LIVE) -> str:
    """`sidecanary COMMAND`, inside one of these replicas if it is a pod."""
    in_pod = "kubectl exec -n {{ .Labels.namespace }} {{ .Labels.pod }} -c sidecanary -- "
    return _one_of(replicas, in_pod, "") + f"sidecanary {command}"


def grep_metrics(pattern: str, replicas: str = LIVE) -> str:
    """A command that shows the matching metrics of one of these replicas."""
    port = '{{ reReplaceAll ".*:" "" .Labels.instance }}'
    in_pod = "kubectl get --raw /api/v1/namespaces/{{ .Labels.namespace }}/pods/{{ .Labels.pod }}:" + port + "/proxy"
    fetch = _one_of(replicas, in_pod, "curl -s {{ .Labels.instance }}", "curl -s 127.0.0.1:9841")
    return f"{fetch}/metrics | grep -E '^sidecanary_{pattern}'"
