"""The examples in the manual: files are loaded, and `sidecanary` commands are run, on loopback servers."""

import os
import re
import shutil
import subprocess
import textwrap
from contextlib import nullcontext, suppress
from importlib.util import find_spec
from pathlib import Path

import pytest
import trustme
import yaml

from probes.files import load_yaml
from probes.suites.load import load_suite
from probes.suites.model import Probe, Suite
from probes.target import Target
from proxy.config import Config
from tests.support.manual import PAGES, ROOT, blocks, shell_lines
from tests.support.needs import tool
from tests.support.processes import SIDECANARY, eventually, free_port, running
from tests.support.provider import sums
from tests.support.redis_server import redis_server
from tests.support.sidecar import request

ROUTES = "routes: [{name: openai, upstream: 'http://127.0.0.1:1'}]\n"
RUN_HERE = r'(eval "\$\()?sidecanary |export SIDECANARY|docker run .* run |curl |openssl |sed '
NOT_RUN_HERE = {
    r"helm |kubectl ": "tests/helm/manual.py runs them",
    r"scripts/demo|docker run .* demo$": "test_demo.py runs the demo",
    r"(SIDECANARY_\w+=\S+ )*(pytest|scripts/|bench/|python -m (bench|helm|dashboards))": "they are tests and tools",
    r"docker (build|push|compose) ": "they need an engine and a registry",
    r"pipx? install |export \w+_URL=": "they set up the user's own machine",
}


def examples(*languages):
    return [
        pytest.param(language, text, id=f"{page.stem}-{language}-{n}")
        for page in PAGES
        for n, (language, text) in enumerate(blocks(page, *languages))
    ]


def commands(page):
    return [line for line in shell_lines(page) if re.match(RUN_HERE, line)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_no_command_is_overlooked(page):
    for line in shell_lines(page):
        assert re.match("|".join([RUN_HERE, *NOT_RUN_HERE]), line), line
        assert page.stem == "kubernetes" or not line.startswith(("helm ", "kubectl ")), line
        for module in re.findall(r"python -m ([\w.]+)", line):
            assert find_spec(module), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        other = page.parent / name if name else page
        assert other.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", other.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles], link


@pytest.mark.parametrize(("language", "text"), examples("yaml", "csv", "jsonl"))
def test_files_load(tmp_path, language, text):
    file = tmp_path / f"example.{language}"
    keys = yaml.safe_load(text).keys() if language == "yaml" else {"probes"}
    if "probes" in keys or keys <= Probe.model_fields.keys():
        file.write_text(text if "probes" in keys else "probes:\n- prompt: Hi\n" + textwrap.indent(text, "  "))
        assert isinstance(load_suite(str(file)), Suite)
    elif "image" in keys:
        file.write_text(text)
        subprocess.run(
            [tool("helm"), "template", ROOT / "helm/sidecanary", "-f", file], check=True, capture_output=True
        )
    elif keys & {"scrape_configs"}:
        (tmp_path / "sidecanary.yaml").write_bytes((ROOT / "dashboards/prometheus/rules.yaml").read_bytes())
        file.write_text(text)
        subprocess.run([tool("promtool", "prometheus"), "check", "config", file], check=True)
    else:
        if keys <= Target.model_fields.keys():
            text = "targets:\n- name: chat\n  model: m\n" + textwrap.indent(text, "  ")
        authority = trustme.CA()
        client = authority.issue_cert("app")
        authority.cert_pem.write_to_path(tmp_path / "corp-ca.pem")
        client.cert_chain_pems[0].write_to_path(tmp_path / "app.pem")
        client.private_key_pem.write_to_path(tmp_path / "app.key")
        file.write_text(text if "routes" in keys else ROUTES + text)
        load_yaml(file, Config)


@pytest.mark.parametrize(("language", "text"), examples("promql"))
def test_queries_parse(tmp_path, language, text):
    rules = {"groups": [{"name": "example", "rules": [{"record": "example", "expr": text}]}]}
    (tmp_path / "rules.yaml").write_text(yaml.safe_dump(rules))
    subprocess.run([tool("promtool", "prometheus"), "check", "rules", tmp_path / "rules.yaml"], check=True)


def with_commands():
    for page in filter(commands, PAGES):
        yield pytest.param(page, id=page.stem, marks=[pytest.mark.intercept] * (page.stem == "intercept"))


@pytest.mark.timeout(300)
@pytest.mark.parametrize("page", list(with_commands()))
def test_commands_run(project, chat, tmp_path, page):
    with redis_server() as redis:
        project.write_suite(sums(2))
        project.write_config(store="copied")
        project.config.rename(tmp_path / "new.yaml")
        settings = {"intercept": {"listen": free_port()}} if page.stem == "intercept" else {}
        project.write_config({}, {"name": "candidate"}, **settings)
        shutil.copy(project.config, tmp_path / "old.yaml")
        project.run("baseline", "record", "--rounds", 12)
        head = re.search(r"\d+:[0-9a-f]{16,}", project.run("trail", "verify", "--target", "chat").stdout)[0]
        # Nothing in the manual is aimed at its real host.
        stand_ins = {r"https://api\.\S+": chat.url, r"redis://\S+": redis.url, "NUMBER:HASH": head}
        stand_ins |= {"sidecanary init": f"sidecanary init --upstream {chat.url}", r" --listen \S+": ""}
        stand_ins |= {r"docker run .*/sidecanary:\S+ +": "sidecanary ", "/etc/prometheus/sidecanary": "rules"}
        (tmp_path / "dashboards").symlink_to(ROOT / "dashboards")
        env = os.environ | {
            "PATH": f"{Path(SIDECANARY).parent}:{os.environ['PATH']}",
            "SIDECANARY_CONFIG": "sidecanary.yaml",
        }
        for line in commands(page):
            if "| jq " in line:
                tool("jq")
            for pattern, stand_in in stand_ins.items():
                line = re.sub(pattern, stand_in, line)
            if line.startswith("sidecanary init"):
                project.config.unlink()
            if line.startswith("sidecanary run"):
                admin = free_port()
                line = f"exec {line} --listen {free_port()} --admin {admin} --ui {free_port()}"
                with running(["sh", "-c", line], admin, cwd=tmp_path, env=env):
                    continue
            with project.sidecar() if ":9842" in line else nullcontext() as sidecar:
                if sidecar:
                    line = line.replace("localhost:9842", f"127.0.0.1:{sidecar.ui_port}")
                    eventually(lambda: answers(sidecar.ui_port))
                done = subprocess.run(
                    line, shell=True, cwd=tmp_path, env=env, stdin=subprocess.DEVNULL, capture_output=True
                )
            # Here no traffic has drifted, so there is no accept to undo.
            assert done.returncode == (2 if "revert --traffic" in line else 0), (line, done.stdout, done.stderr)
            if line.startswith("curl"):
                assert b"chat stable" in done.stdout
            elif line.startswith("sed"):
                subprocess.run([tool("promtool", "prometheus"), "check", "rules", tmp_path / "rules.yaml"], check=True)
                assert "main/docs/runbooks.md#" in (tmp_path / "rules.yaml").read_text()
            elif line.startswith("openssl"):
                project.write_config(intercept={"ca_cert_file": "tls.crt", "ca_key_file": "tls.key"})
                project.run("ca", "bundle", "--output", tmp_path / "bundle.pem")
                assert (tmp_path / "tls.crt").read_text() in (tmp_path / "bundle.pem").read_text()


def answers(port):
    with suppress(OSError):
        return request(port, "/api/targets")[0] == 200
