"""The objects for kube-prometheus-stack, from a packaged chart, which has only copies of what files/ links to."""

import subprocess

import pytest
import yaml

from tests.support import needs
from tests.support.kubernetes import CHART, HELM, IMAGE, SCENARIOS, helm, render

DASHBOARDS = HELM.parent / "dashboards"
KINDS = ("PodMonitor", "PrometheusRule", "AlertmanagerConfig")


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    helm("package", CHART, "--destination", folder)
    return render(SCENARIOS["monitoring"], chart=next(folder.iterdir()))


def test_each_is_opt_in_and_has_the_stacks_label(manifest):
    plain = render(IMAGE)
    for kind in KINDS:
        assert not plain.all(kind)
        assert {each["metadata"]["labels"]["release"] for each in manifest.all(kind)} == {"metrics"}


def test_the_monitor_selects_the_sidecars_admin_port(manifest):
    monitor = manifest.get("PodMonitor")["spec"]
    values = IMAGE | {"services": [{"name": "search"}]}
    pod = render({"sidecanary": values}, chart=HELM / "example").get("Deployment")["spec"]["template"]
    (selector,) = monitor["selector"]["matchExpressions"]
    assert pod["metadata"]["labels"][selector["key"]] in selector["values"]
    assert monitor["namespaceSelector"] == {"matchNames": ["shop", "catalogue"]}
    port = monitor["podMetricsEndpoints"][0]["port"]
    assert pod["spec"]["initContainers"][0]["ports"] == [{"name": port, "containerPort": 9841}]


def test_the_rules_are_the_projects_own_and_pass_promtool(manifest, tmp_path):
    rendered = manifest.get("PrometheusRule")["spec"]
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rendered))
    # With no sidecar at all, the alert still has a namespace by which an AlertmanagerConfig routes it.
    gone = 'count by (namespace) (ALERTS{alertname="SidecanarySidecarGone",alertstate="firing"})'
    check = {"expr": gone, "eval_time": "10m", "exp_samples": [{"labels": '{namespace="shop"}', "value": 1}]}
    tests = {"rule_files": ["rules.yaml"], "tests": [{"interval": "1m", "promql_expr_test": [check]}]}
    (tmp_path / "tests.yaml").write_text(yaml.safe_dump(tests))
    for words in (["check", "rules", "rules.yaml"], ["test", "rules", "tests.yaml"]):
        subprocess.run([needs.tool("promtool", "prometheus"), *words], cwd=tmp_path, check=True)

    for rule in (rule for group in rendered["groups"] for rule in group["rules"]):
        rule.get("labels", {}).pop("namespace", None)
    source = (DASHBOARDS / "prometheus/rules.yaml").read_text()
    assert rendered == yaml.safe_load(source.replace("_url: ", "_url: https://git.example/sidecanary/blob/main/"))


def test_each_namespace_gets_the_alertmanager_example_in_the_operators_spelling(manifest):
    spelling = {
        "groupBy": "group_by",
        "groupWait": "group_wait",
        "groupInterval": "group_interval",
        "repeatInterval": "repeat_interval",
        "inhibitRules": "inhibit_rules",
        "sourceMatch": "source_matchers",
        "targetMatch": "target_matchers",
        "webhookConfigs": "webhook_configs",
    } | {same: same for same in ("route", "routes", "receiver", "receivers", "matchers", "equal", "name", "url")}

    def native(node):
        if isinstance(node, dict) and "matchType" in node:
            return '{name}{matchType}"{value}"'.format(**node)
        if isinstance(node, dict):
            return {spelling[key]: native(value) for key, value in node.items()}
        return [native(item) for item in node] if isinstance(node, list) else node

    expected = yaml.safe_load((DASHBOARDS / "alertmanager/alertmanager.yaml").read_text())
    expected["route"]["matchers"] = ['alertname=~"Sidecanary.+"']
    for namespace in ("shop", "catalogue"):
        assert native(manifest.get("AlertmanagerConfig", namespace=namespace)["spec"]) == expected


def test_the_dashboards_arrive_unchanged(manifest):
    boards = [each for each in manifest.all("ConfigMap") if each["metadata"]["labels"].get("grafana_dashboard") == "1"]
    expected = {f"sidecanary-{path.name}": path.read_text() for path in DASHBOARDS.glob("grafana/*.json")}
    assert {name: text for each in boards for name, text in each["data"].items()} == expected != {}
