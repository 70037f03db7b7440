"""Helm, a real API server with no nodes, and a stand-in for the node that runs a container as a plain process."""

import base64
import json
import os
import re
import ssl
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import trustme
import yaml

from tests.support import needs
from tests.support.processes import eventually, free_port, running

HELM = Path(__file__).parents[2] / "helm"
CHART = HELM / "sidecanary"
SCENARIOS = {path.name.removesuffix("-values.yaml"): yaml.safe_load(path.read_text()) for path in CHART.glob("ci/*")}
IMAGE = {"image": {"repository": "registry.example/sidecanary"}}
TOKEN = "only-for-this-test"
PATIENCE = 180
GATES = "--feature-gates=MutatingAdmissionPolicy=true --runtime-config=admissionregistration.k8s.io/v1beta1=true"


class Refused(Exception):
    pass


def helm(*arguments, values=None, kubeconfig=os.devnull):
    command = [needs.tool("helm", "kubernetes-helm"), *arguments, *(["--values", "-"] if values is not None else [])]
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("HELM_", "KUBE"))}
    environment["KUBECONFIG"] = str(kubeconfig)
    done = subprocess.run(command, input=json.dumps(values), capture_output=True, text=True, env=environment)
    if done.returncode:
        raise Refused(done.stderr + done.stdout)
    return done.stdout


class Manifest(list):
    def __init__(self, text):
        super().__init__(filter(None, yaml.load_all(text, yaml.CSafeLoader)))

    def all(self, kind):
        return [each for each in self if each["kind"] == kind]

    def get(self, kind, name=None, namespace=None):
        found = [
            each
            for each in self.all(kind)
            if name in (None, each["metadata"]["name"]) and namespace in (None, each["metadata"].get("namespace"))
        ]
        assert len(found) <= 1
        return found[0] if found else None


def render(values, *options, chart=CHART, release="sidecanary"):
    return Manifest(helm("template", release, chart, "--namespace", "tools", *options, values=values))


class Cluster:
    def __init__(self, client, kubeconfig):
        self.client, self._kubeconfig = client, kubeconfig
        self.warnings = []  # of the latest create

    def helm(self, *arguments, values=None):
        return helm(*arguments, values=values, kubeconfig=self._kubeconfig)

    def shell(self, line, folder):
        """A line of helm or kubectl, which can see this cluster and no other."""
        needs.tool("kubectl", "kubernetes-client")
        environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "KUBECONFIG": str(self._kubeconfig)}
        done = subprocess.run(line, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, (line, done.stdout + done.stderr)

    def create(self, thing, namespace=None, dry=False):
        response = self.client.post(_path(thing, namespace), json=thing, params={"dryRun": "All"} if dry else {})
        self.warnings = response.headers.get_list("warning")
        if response.is_error:
            raise Refused(response.json()["message"])
        return response.json()

    def get(self, kind, name, namespace=None, version="v1"):
        """None if there is none."""
        response = self.client.get(f"{_path({'apiVersion': version, 'kind': kind}, namespace)}/{name}")
        return None if response.status_code == 404 else response.raise_for_status().json()

    def live(self, thing):
        return self.get(
            thing["kind"], thing["metadata"]["name"], thing["metadata"].get("namespace"), thing["apiVersion"]
        )

    def add_namespace(self, name):
        """A `restricted` one, with the account that a controller would give it."""
        labels = {f"pod-security.kubernetes.io/{mode}": "restricted" for mode in ("enforce", "warn")}
        self.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels}})
        self.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}, name)

    def add_kind(self, api_version, kind):
        """A custom resource whose fields are not checked."""
        group, version = api_version.split("/")
        schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
        spec = {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": kind, "plural": _plural(kind)},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        }
        header = {"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition"}
        self.create(header | {"metadata": {"name": f"{_plural(kind)}.{group}"}, "spec": spec})
        eventually(lambda: kind in self.client.get(f"/apis/{api_version}").text, PATIENCE)


def _plural(kind):
    return re.sub("y$", "ie", kind.lower()) + "s"


def _path(thing, namespace):
    root = "/api/v1" if thing["apiVersion"] == "v1" else f"/apis/{thing['apiVersion']}"
    return f"{root}{f'/namespaces/{namespace}' if namespace else ''}/{_plural(thing['kind'])}"


@contextmanager
def cluster(folder):
    """etcd and kube-apiserver on loopback, with the default admission plugins."""
    etcd, api_server = needs.tool("etcd"), needs.tool("kube-apiserver", "kubernetes-server")
    port, store_port = free_port(), free_port()
    url, store, peer = f"https://127.0.0.1:{port}", f"http://127.0.0.1:{store_port}", f"http://127.0.0.1:{free_port()}"
    authority = trustme.CA()
    pem, ca_file, tokens, kubeconfig = (folder / name for name in ("server.pem", "ca.pem", "tokens", "kubeconfig"))
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(pem)
    authority.cert_pem.write_to_path(ca_file)
    tokens.write_text(f"{TOKEN},admin,1,system:masters\n")
    settings = {
        "clusters": [{"name": "test", "cluster": {"server": url, "certificate-authority": str(ca_file)}}],
        "users": [{"name": "test", "user": {"token": TOKEN}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "current-context": "test",
    }
    kubeconfig.touch(0o600)
    kubeconfig.write_text(json.dumps(settings))
    etcd_flags = (
        f"--listen-client-urls={store} --advertise-client-urls={store} --listen-peer-urls={peer} --unsafe-no-fsync "
        f"--initial-advertise-peer-urls={peer} --initial-cluster=default={peer} --data-dir=etcd"
    )
    flags = (
        f"--etcd-servers={store} --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port={port} "
        "--endpoint-reconciler-type=none --service-cluster-ip-range=10.0.0.0/24 --token-auth-file=tokens "
        "--tls-cert-file=server.pem --tls-private-key-file=server.pem --service-account-issuer=test "
        f"--service-account-key-file=server.pem --service-account-signing-key-file=server.pem {GATES}"
    )
    trust, headers = ssl.create_default_context(cafile=ca_file), {"authorization": f"Bearer {TOKEN}"}
    with (
        (folder / "cluster.log").open("w") as log,
        running([etcd, *etcd_flags.split()], store_port, PATIENCE, cwd=folder, stderr=log),
        running([api_server, *flags.split()], port, PATIENCE, cwd=folder, stderr=log) as process,
        httpx.Client(base_url=url, verify=trust, headers=headers, timeout=PATIENCE, trust_env=False) as client,
    ):

        def ready():
            with suppress(httpx.TransportError):
                return client.get("/readyz").is_success

        try:
            eventually(ready, PATIENCE)
            yield Cluster(client, kubeconfig)
        finally:
            process.kill()  # it would wait for its watchers


class Node:
    """Runs a pod's containers as processes. Their files are under `root`, and `hosts` maps addresses to loopback."""

    def __init__(self, root, pod, find, hosts=None):
        """`find(kind, name)` gives a ConfigMap or Secret of the pod's namespace, or None."""
        self._root, self._pod, self._find = root, pod, find
        self._hosts = {"0.0.0.0:": "127.0.0.1:"} | (hosts or {})
        self.containers = {each["name"]: each for each in pod.get("initContainers", []) + pod["containers"]}
        self.sync()

    def sync(self):
        """Brings the mounted files up to date."""
        volumes = {volume["name"]: volume for volume in self._pod.get("volumes", [])}
        for mount in (mount for each in self.containers.values() for mount in each.get("volumeMounts", [])):
            folder = self._root / mount["mountPath"].lstrip("/")
            folder.mkdir(parents=True, exist_ok=True)
            for name, text in self._files(volumes[mount["name"]]).items():
                (folder / ".draft").write_text(self._local(text))
                (folder / ".draft").replace(folder / name)

    def environment(self, name):
        """By Kubernetes' rule: a later source overrides an earlier one, and `env` overrides them all."""
        container, variables = self.containers[name], {}
        for source in container.get("envFrom", []):
            variables |= self._find("ConfigMap", source["configMapRef"]["name"])["data"]
        for each in container.get("env", []):
            if key := each.get("valueFrom", {}).get("secretKeyRef"):
                variables[each["name"]] = self._secret(key["name"])[key["key"]]
            else:
                variables[each["name"]] = each["value"]
        return {variable: self._local(value) for variable, value in variables.items()}

    def launch(self, name, *command):
        """Arguments for subprocess: the container's own command, or another in its environment."""
        container, variables = self.containers[name], self.environment(name)
        words = command or container["command"] + container["args"]
        words = [re.sub(r"\$\((\w+)\)", lambda match: variables[match[1]], self._local(word)) for word in words]
        path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
        return {"args": words, "env": variables | {"PATH": path}, "cwd": self._root}

    def run(self, name, *command):
        done = subprocess.run(**self.launch(name, *command), capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    @contextmanager
    def started(self, name):
        """Once its startup probe has passed."""
        probe, options = self.containers[name]["startupProbe"]["httpGet"], self.launch(name)
        with running(options.pop("args"), probe["port"], PATIENCE, **options) as process:
            httpx.get(
                f"http://127.0.0.1:{probe['port']}{probe['path']}", timeout=30, trust_env=False
            ).raise_for_status()
            yield process

    def _local(self, text):
        for address, stand_in in self._hosts.items():
            text = text.replace(address, stand_in)
        return re.sub(r"(?<![\w/.])(?=/etc/sidecanary/|/tmp/|/data$)", str(self._root), text)

    def _secret(self, name):
        return {key: base64.b64decode(value).decode() for key, value in self._find("Secret", name)["data"].items()}

    def _files(self, volume):
        if secret := volume.get("secret"):
            absent = secret.get("optional") and not self._find("Secret", secret["secretName"])
            return {} if absent else self._secret(secret["secretName"])
        files = {}
        for source in volume.get("projected", {}).get("sources", []):
            if "configMap" in source and not volume["name"].startswith("kube-api-access"):
                files |= self._find("ConfigMap", source["configMap"]["name"])["data"]
        return files
