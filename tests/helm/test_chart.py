"""What the chart renders, and what it refuses, with no cluster."""

import shutil
import subprocess

import pytest
import yaml

from helm import generate
from probes.version import VERSION
from proxy.config import Options, load
from tests.support import needs
from tests.support.kubernetes import CHART, HELM, IMAGE, SCENARIOS, Manifest, Refused, helm, render

TARGET = {"name": "chat", "route": "openai", "model": "gpt-4o"}
PROBING = {"targets": [TARGET]}
MIRROR = {"name": "next", "from": "openai", "model": "gpt-5"}
NO_REDIS = {"redis": {"enabled": False}}
OWN_ROUTE = {"name": "own", "upstream": "https://llm.example"}


def configs(manifest):
    found = [each["data"] for each in manifest.all("ConfigMap") if "sidecanary.yaml" in each["data"]]
    return [yaml.safe_load(data["sidecanary.yaml"]) for data in found]


def template_of(manifest):
    return manifest.get("Deployment")["spec"]["template"]


def test_the_generated_files_are_current():
    needs.tool("helm", "kubernetes-helm")
    for path, make in generate.FILES.items():
        assert path.read_text() == make(), "run python -m helm.generate"


def test_the_chart_has_the_products_version():
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == VERSION


@pytest.mark.parametrize("scenario", sorted(SCENARIOS))
def test_each_scenario_lints_and_gives_configs_that_the_product_loads(scenario, tmp_path):
    helm("lint", "--strict", CHART, values=SCENARIOS[scenario])
    maps = [each["data"] for each in render(SCENARIOS[scenario]).all("ConfigMap") if "sidecanary.yaml" in each["data"]]
    scopes = set()
    for data in maps:
        (tmp_path / "sidecanary.yaml").write_text(data["sidecanary.yaml"])
        scopes.add(load(Options(config=str(tmp_path / "sidecanary.yaml"))).scope)
    assert len(scopes) == len(maps) > 0


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ({"image": {"repository": ""}}, "no sidecanary image is published"),
        (NO_REDIS | {"config": PROBING}, "nowhere durable"),
        (NO_REDIS | {"services": [{"name": "a", "config": PROBING}]}, "nowhere durable"),
        ({"config": PROBING | {"store": "/tmp/state"}}, "nowhere durable"),
        ({"config": PROBING | {"store": {"folder": "state"}}}, "nowhere durable"),
        (NO_REDIS | {"config": {"mirrors": [MIRROR]}}, "nowhere durable"),
        ({"config": {"mirrors": [{"name": "next", "model": "gpt-5"}]}}, "needs `from`"),
        ({"config": {"mirrors": [MIRROR | {"to": "opnai"}]}}, "unknown route"),
        ({"config": {"mirrors": [MIRROR], "observe": False}}, "remove them"),
        ({"config": {"targets": [TARGET | {"every": "1hr"}]}}, "'1hr' does not match"),
        ({"config": {"targets": [TARGET | {"timeout": 0}]}}, "exclusiveMinimum"),
        ({"config": {"observe": {"max_buffered": "64M"}}}, "'64M' does not match"),
        ({"config": {"store": "redis://:hunter2@redis"}}, "holds a password"),
        ({"config": {"scope": "one"}, "services": [{"name": "a"}, {"name": "b"}]}, "every service share"),
        ({"services": [{"name": "a"}, {"name": "a", "namespace": "tools"}]}, "listed twice"),
        ({"config": {"listen": "0.0.0.0:9840"}}, "use ports.listen"),
        ({"config": {"call_log": "calls.jsonl"}}, "stdout"),
        ({"config": {"routes": [OWN_ROUTE, OWN_ROUTE | {"name": "other"}]}}, "a prefix of its own"),
        ({"config": {"routes": [OWN_ROUTE | {"upstream": "llm.example"}]}}, "https:// URL"),
        ({"config": {"targets": [TARGET | {"route": "opnai"}]}}, "choose from openai, anthropic"),
        ({"config": {"targets": [TARGET, TARGET]}}, "a name of its own"),
        ({"config": {"targets": [TARGET | {"suites": "./mine.yaml"}]}}, "--set-file 'files.mine\\.yaml="),
        ({"config": {"targets": [TARGET | {"evry": "1h"}]}}, "evry"),
        ({"config": {"targets": [TARGET | {"model": 4.10}]}}, "want string"),
        ({"files": {"suite.yaml": {"probes": []}}}, "want string"),
        ({"standalone": {"enabled": True}, "intercept": {"enabled": True}}, "cannot be shared"),
        ({"ports": {"ui": 9840}}, "must all differ"),
        ({"monitoring": {"alertmanagerConfig": {"enabled": True}}}, "would reach no one"),
        ({"reddis": {}}, "reddis"),
    ],
)
def test_a_mistake_is_refused_with_its_reason(values, reason):
    with pytest.raises(Refused) as refusal:
        render(IMAGE | values)
    assert reason in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_injection_takes_the_api_that_the_cluster_serves_or_says_what_else_to_do():
    policy, live = "MutatingAdmissionPolicy", "--api-versions=apps/v1/Deployment"
    served = render(IMAGE, live, f"--api-versions=admissionregistration.k8s.io/v1/{policy}")
    assert served.get(policy)["apiVersion"] == "admissionregistration.k8s.io/v1"
    with pytest.raises(Refused, match=r"injection\.enabled=false"):
        render(IMAGE, live)
    assert not render(SCENARIOS["standalone"], live, "--kube-version=1.29.0").all(policy)


def test_files_and_numbers_arrive_as_written(tmp_path):
    text = '\ufeff  - equals: no\r\n---\n{{ .Values }} <no value> 2000000 007 \x7f\x85 \\ "é😀"\t\n\n'
    (tmp_path / "suite").write_bytes(text.encode())
    values = IMAGE | {"config": {"targets": [TARGET | {"daily_token_budget": 2_000_000, "name": "no"}]}}
    data = render(values, rf"--set-file=files.a\.yaml={tmp_path}/suite").get("ConfigMap", "sidecanary-config")["data"]
    assert data["a.yaml"] == text
    assert "daily_token_budget: 2000000\n" in data["sidecanary.yaml"]
    assert 'name: "no"\n' in data["sidecanary.yaml"]


def test_a_service_overrides_the_shared_values_for_itself_alone():
    long = "x" * 62
    services = [{"name": long + "a", "config": {"targets": [], "observe": False}}, {"name": long + "b"}]
    first, second = configs(render(IMAGE | {"config": PROBING, "services": services}))
    assert (first["targets"], first["observe"], second["targets"], "observe" in second) == ([], False, [TARGET], False)
    assert first["routes"] == second["routes"]
    assert first["scope"] != second["scope"]
    assert len(first["scope"]) == 63


def test_a_variable_goes_only_to_its_own_providers_route():
    routes = [
        OWN_ROUTE,
        {"name": "main", "upstream": "https://api.openai.com/v1", "prefix": "o/"},
        {"name": "gemini", "upstream": "https://gateway.example", "prefix": "/g"},
        {"name": "anthropic", "upstream": "https://api.anthropic.com", "prefix": "/a"},
    ]
    values = {"config": {"routes": routes}, "baseUrls": {"LLM_URL": "/", "ANTHROPIC_BASE_URL": False}}
    assert render(IMAGE | values).get("ConfigMap", "sidecanary-urls")["data"] == {
        "OPENAI_BASE_URL": "http://127.0.0.1:9840/o/v1",
        "GOOGLE_GEMINI_BASE_URL": "http://127.0.0.1:9840/g",
        "LLM_URL": "http://127.0.0.1:9840",
    }


def test_the_kustomize_patch_gives_the_sidecar_of_the_named_templates():
    command = [needs.tool("kubectl", "kubernetes-client"), "kustomize", HELM / "kustomize"]
    patched = Manifest(subprocess.run(command, capture_output=True, text=True, check=True).stdout)
    included = render({"sidecanary": NO_REDIS}, chart=HELM / "example")
    ours, theirs = template_of(patched)["spec"], template_of(included)["spec"]
    assert (ours["initContainers"], ours["volumes"]) == (theirs["initContainers"], theirs["volumes"])
    assert patched.get("ConfigMap", "sidecanary-config")
    assert load(Options(config=str(HELM / "kustomize/sidecanary.yaml"))).store.folder.is_relative_to("/tmp")

    (sidecar,) = ours["initContainers"]
    assert sidecar["args"][1:] == ["--listen=127.0.0.1:9840", "--admin=0.0.0.0:9841", "--ui=127.0.0.1:9842"]
    assert sidecar["securityContext"]["readOnlyRootFilesystem"]
    assert "cpu" not in sidecar["resources"]["limits"]
    assert not any("subPath" in mount for mount in sidecar["volumeMounts"])


def test_standalone_drains_in_its_grace_period_and_restarts_only_for_what_does_not_reload():
    values = SCENARIOS["standalone"]
    manifest = render(values)
    template = template_of(manifest)
    pause = int(template["spec"]["containers"][0]["lifecycle"]["preStop"]["exec"]["command"][-1])
    assert template["spec"]["terminationGracePeriodSeconds"] >= pause + configs(manifest)[0]["drain"] + 3
    assert template_of(render(values | {"config": PROBING})) == template
    assert template_of(render(values | {"config": {"scope": "other"}})) != template
    assert "replicas" not in manifest.get("Deployment")["spec"]  # the autoscaler's
    assert manifest.get("PodDisruptionBudget")["spec"]["selector"] == manifest.get("Deployment")["spec"]["selector"]
    admin, door = manifest.get("NetworkPolicy", "sidecanary")["spec"]["ingress"]
    assert admin == {"ports": [{"port": 9841}]}
    assert door == {"ports": [{"port": 9840}], "from": values["standalone"]["networkPolicy"]["clients"]}


def test_redis_and_its_password_are_for_the_services_that_use_it():
    own_store = {"name": "audit", "namespace": "legal", "config": {"store": "redis://theirs"}}
    manifest = render(SCENARIOS["injection"] | {"services": [*SCENARIOS["injection"]["services"], own_store]})
    secrets = {each["metadata"]["namespace"]: each["data"]["password"] for each in manifest.all("Secret")}
    assert secrets == dict.fromkeys(["tools", "shop", "catalogue"], secrets["tools"])
    (rule,) = manifest.get("NetworkPolicy")["spec"]["ingress"]
    peers = [
        [*peer["namespaceSelector"]["matchLabels"].values(), *peer["podSelector"]["matchLabels"].values()]
        for peer in rule["from"]
    ]
    assert peers == [["shop", "checkout"], ["catalogue", "search"]]
    assert not render(IMAGE | {"redis": {"existingSecret": "mine"}}).all("Secret")


def test_the_named_templates_take_a_services_name_where_there_are_several(tmp_path):
    chart = shutil.copytree(HELM / "example", tmp_path / "example")
    values = {"sidecanary": {"services": [{"name": "web"}, {"name": "worker"}]}}
    with pytest.raises(Refused, match=r"pass \(list .Subcharts.sidecanary NAME\)"):
        render(values, chart=chart)
    path = chart / "templates/deployment.yaml"
    path.write_text(path.read_text().replace(".Subcharts.sidecanary", '(list .Subcharts.sidecanary "worker")'))
    template = template_of(render(values, chart=chart))
    assert template["metadata"]["labels"]["sidecanary/service"] == "worker"
    assert template["spec"]["volumes"][0]["projected"]["sources"] == [
        {"configMap": {"name": "sidecanary-worker-config"}}
    ]
