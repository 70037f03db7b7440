"""docs/kubernetes.md, followed from top to bottom on the API server that test_cluster.py starts."""

import shlex

import yaml

from tests.helm.pods import injected, names, pod_of
from tests.support.kubernetes import GATES, HELM, Node
from tests.support.manual import ROOT, blocks, shell_lines

PAGE = ROOT / "docs/kubernetes.md"
SUITE = "probes:\n- {id: a, prompt: Is ice hot?, expect: [{equals: no}]}\n"


def follow(cluster, folder, chart_redis):
    folder.mkdir()
    (folder / "helm").symlink_to(HELM)
    (folder / "values.yaml").write_text(blocks(PAGE, "yaml")[0][1])
    (folder / "support.yaml").write_text(SUITE)
    (folder / "baseline.json").write_text("{}")
    app = yaml.safe_load((HELM / "kustomize/app.yaml").read_text())
    cluster.create(app | {"metadata": {"name": "checkout"}}, "shop")
    cluster.shell("kubectl delete secret sidecanary-keys -n shop --ignore-not-found", folder)
    assert GATES in PAGE.read_text()

    def find(kind, name):
        return cluster.get(kind, name, "shop")

    for line in shell_lines(PAGE):
        if line.startswith("kubectl exec"):  # which needs a kubelet
            _, _, _, namespace, workload, _, container, _, *command = shlex.split(line)
            deployment = cluster.get("Deployment", workload.removeprefix("deployment/"), namespace, "apps/v1")
            spec = injected(cluster, pod_of(deployment["spec"]["template"]), namespace)["spec"]
            assert names(spec["initContainers"]) == [container]
            with chart_redis(cluster, folder / "redis", "sidecanary") as (hosts, _):
                node = Node(folder / "pod", spec, find, hosts)
                assert "chat" in node.run(container, *command)
                node.run(container, "sidecanary", "check")  # which reads the key
        else:
            # No controller is there to release a volume claim.
            cluster.shell(f"OPENAI_API_KEY=a-key; {line}" + " --wait=false" * line.startswith("kubectl delete"), folder)
        if "--set-file" in line:
            assert find("ConfigMap", "sidecanary-checkout-config")["data"]["support.yaml"] == SUITE
    assert not cluster.get("Secret", "sidecanary-redis", "sidecanary")
    assert "deletionTimestamp" in cluster.get("PersistentVolumeClaim", "sidecanary-redis", "sidecanary")["metadata"]
