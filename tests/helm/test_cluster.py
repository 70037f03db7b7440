"""The chart on a real API server. It is one test, so that one server is started however the tests are shared out."""

import base64
import copy
import json
from contextlib import closing, contextmanager

import httpx
import pytest
import redis

from tests.helm import injection, manual
from tests.helm.pods import container, injected, names, pod, pod_of, status
from tests.support import kubernetes, needs
from tests.support.kubernetes import CHART, HELM, PATIENCE, SCENARIOS, Manifest, Node, render
from tests.support.processes import eventually, free_port, running
from tests.support.provider import Provider, completion
from tests.support.sidecar import Scrape, request

KEPT = {("Secret", "tools"), ("PersistentVolumeClaim", "tools")}


@pytest.mark.timeout(900)
def test_every_scenario_installs_works_upgrades_and_uninstalls(tmp_path, subtests):
    with kubernetes.cluster(tmp_path) as cluster:
        for namespace in ("tools", "shop", "catalogue"):
            cluster.add_namespace(namespace)
        for version, kind in (("v1", "PodMonitor"), ("v1", "PrometheusRule"), ("v1alpha1", "AlertmanagerConfig")):
            cluster.add_kind(f"monitoring.coreos.com/{version}", kind)
        checks = {"injection": [*injection.CHECKS, the_admitted_pod_works], "intercept": [the_app_trusts_the_door]}
        for scenario, values in sorted(SCENARIOS.items()):
            with subtests.test(scenario), installed(cluster, values):
                for check in checks.get(scenario, []):
                    with subtests.test(check.__name__):
                        check(cluster, tmp_path / check.__name__)
        with subtests.test("an app's own chart"):
            cluster.helm("install", "basket", HELM / "example", "-n", "shop")
            deployment = cluster.get("Deployment", "basket", "shop", "apps/v1")
            assert names(admit(cluster, deployment, "shop")["spec"]["initContainers"]) == ["sidecanary"]
        with subtests.test("the manual's commands"):
            manual.follow(cluster, tmp_path / "manual", chart_redis)


@contextmanager
def installed(cluster, values):
    """Each scenario has the same name, so all but the first are also a reinstall onto what was kept."""
    before = kept(cluster)
    notes = cluster.helm("install", "sidecanary", CHART, "-n", "tools", values=values)
    try:
        assert "with the scope" in notes
        first = kept(cluster)
        assert all(first)
        assert before in (first, (None, None))
        manifest = Manifest(cluster.helm("get", "manifest", "sidecanary", "-n", "tools"))
        for workload in manifest.all("Deployment") + manifest.all("StatefulSet"):
            admit(cluster, workload, "tools")
        yield
        upgrade(cluster, values | {"image": values["image"] | {"tag": "next"}})
        assert {cluster.live(each)["data"]["password"] for each in manifest.all("Secret")} <= {first[0]}
    finally:
        cluster.helm("uninstall", "sidecanary", "-n", "tools")
    assert kept(cluster) == first
    assert {(each["kind"], each["metadata"].get("namespace")) for each in manifest if cluster.live(each)} <= KEPT


def upgrade(cluster, values):
    cluster.helm("upgrade", "sidecanary", CHART, "-n", "tools", values=values)


def kept(cluster):
    """The password, and the identity of a volume that is not being deleted."""
    secret, claim = (cluster.get(kind, "sidecanary-redis", "tools") for kind in ("Secret", "PersistentVolumeClaim"))
    alive = claim and "deletionTimestamp" not in claim["metadata"]
    return secret and secret["data"]["password"], claim["metadata"]["uid"] if alive else None


def admit(cluster, workload, namespace):
    """As its controller would, which is when the Pod Security level is enforced."""
    return cluster.create(pod_of(workload["spec"]["template"]), namespace, dry=True)


def the_admitted_pod_works(cluster, folder):
    """The real product and a real Redis, with the commands, variables and files that the API server holds."""
    needs.tool("redis-server")
    ports = {name: free_port() for name in ("listen", "admin", "ui")}
    key = {"openai": base64.b64encode(b"key-for-the-probes").decode()}
    cluster.create({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "sidecanary-keys"}, "data": key}, "shop")
    with Provider() as provider, chart_redis(cluster, folder / "redis") as (hosts, store):
        provider.model = lambda request: completion("no")
        routes = [{"name": "openai", "upstream": provider.url}]
        values = copy.deepcopy(SCENARIOS["injection"]) | {"ports": ports, "config": {"routes": routes}}
        upgrade(cluster, values)
        eventually(lambda: f"1:{ports['listen']}" in json.dumps(injected(cluster, pod("checkout"))), PATIENCE)
        admitted = cluster.create(pod("checkout"), "shop")
        node = Node(folder, admitted["spec"], lambda kind, name: cluster.get(kind, name, "shop"), hosts)

        def metric(name, **labels):
            return Scrape(request(ports["admin"], "/metrics")[1].decode()).total(name, **labels)

        with node.started("sidecanary") as sidecar:
            url = node.environment("app")["OPENAI_BASE_URL"] + "/chat/completions"
            question = {"model": "gpt-4o", "messages": [{"role": "user", "content": "Hello"}]}
            answer = httpx.post(url, json=question, timeout=PATIENCE, trust_env=False).json()
            assert answer["choices"][0]["message"]["content"] == "no"
            eventually(lambda: metric("calls_total", source="production", outcome="ok") == 1)

            eventually(lambda: metric("last_round_timestamp_seconds", scope="shop.checkout"), PATIENCE)
            assert "Bearer key-for-the-probes" in [head["authorization"] for _, head in provider.heads]
            assert store.keys("sidecanary:{shop.checkout/chat}:*")
            assert '"correct"' in node.run("sidecanary", "sidecanary", "trail", "export")

            routes.append({"name": "second", "upstream": provider.url, "prefix": "/second"})
            upgrade(cluster, values)
            node.sync()
            eventually(lambda: request(ports["listen"], "/second/v1/x", question) and "/v1/x" in dict(provider.heads))
            sidecar.terminate()
            assert sidecar.wait(admitted["spec"]["terminationGracePeriodSeconds"]) == 0


@contextmanager
def chart_redis(cluster, folder, namespace="tools"):
    port = free_port()
    spec = cluster.get("StatefulSet", "sidecanary-redis", namespace, "apps/v1")["spec"]["template"]["spec"]
    password = base64.b64decode(cluster.get("Secret", "sidecanary-redis", namespace)["data"]["password"])
    # As from a file that an editor saved. The sidecar drops the line ending, so Redis must too.
    node = Node(folder, spec, lambda kind, name: {"data": {"password": base64.b64encode(password + b"\r\n")}})
    options, probe = node.launch("redis"), spec["containers"][0]["readinessProbe"]["exec"]["command"]
    with running([*options.pop("args"), "--bind", "127.0.0.1", "--port", port], port, **options):
        with pytest.raises(redis.AuthenticationError):
            redis.Redis("127.0.0.1", port, protocol=2, retry=None).ping()
        node.run("redis", *probe[:-1], "-p", str(port), probe[-1])
        with closing(redis.Redis("127.0.0.1", port, password=password, protocol=2)) as client:
            durable = {"appendonly": "yes", "appendfsync": "always", "maxmemory-policy": "noeviction"}
            assert client.config_get(*durable) == durable
            yield {f"sidecanary-redis.{namespace}.svc:6379": f"127.0.0.1:{port}"}, client


def the_app_trusts_the_door(cluster, folder):
    """Injection gives what the named templates give, which test_intercept.py runs."""
    sourced = {"envFrom": [{"configMapRef": {"name": "own"}}]}
    others = container("own-ca", {"SSL_CERT_FILE": "/ca.pem"}), container("sourced", **sourced)
    admitted = injected(cluster, pod("billing", container(), *others, automountServiceAccountToken=False))
    values = SCENARIOS["intercept"] | {"services": [{"name": "billing", "intercept": {"caSecret": "sidecanary-ca"}}]}
    included = render({"sidecanary": values}, chart=HELM / "example").get("Deployment")
    included["spec"]["template"]["spec"]["automountServiceAccountToken"] = False
    expected = admit(cluster, included, "shop")["spec"]
    app, own_ca, unseen = admitted["spec"]["containers"]
    assert names(admitted["spec"]["initContainers"]) == ["sidecanary", "sidecanary-trust"]
    assert (admitted["spec"]["initContainers"], app) == (expected["initContainers"], expected["containers"][0])
    assert names(admitted["spec"]["volumes"]) == names(expected["volumes"])
    assert (names(own_ca["env"]), unseen.get("env")) == (["SSL_CERT_FILE"], None)
    assert status(admitted).count("was given no HTTPS_PROXY") == 2

    vouched = injected(cluster, pod("agent", container(**sourced), annotations={"sidecanary/containers": "app"}))
    assert vouched["spec"]["containers"][0]["env"] == app["env"]
    assert "eks.amazonaws.com/skip-containers" not in vouched["metadata"]["annotations"]
