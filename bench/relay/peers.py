"""How each peer is configured and started. All get one process for traffic, verified TLS and no access log."""

import asyncio
import contextlib
import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
from collections import Counter
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from bench.relay import FailedError
from bench.relay.client import Endpoint
from bench.relay.provider import MODEL

TOOLS = Path(__file__).parents[2] / ".tools"
BIN = Path(sys.executable).parent
PROVIDER_PORTS = {"plain": 8080, "tls": 8443}  # the run has a network of its own, so every port is free


class MissingError(Exception):
    """The peer is not installed."""


@dataclass(frozen=True)
class Setting:
    scheme: str  # a key of PROVIDER_PORTS
    ca_file: str
    folder: Path
    listen: int  # the peer's port; it may take the next nine too

    @property
    def port(self) -> int:
        return PROVIDER_PORTS[self.scheme]

    @property
    def url(self) -> str:
        return f"{'https' if self.scheme == 'tls' else 'http'}://127.0.0.1:{self.port}"

    def write(self, name: str, text: str) -> str:
        (self.folder / name).write_text(text)
        return str(self.folder / name)

    def direct(self) -> Endpoint:
        return Endpoint(self.port, ca_file=self.ca_file if self.scheme == "tls" else None)


@dataclass
class Peer:
    command: list[str]
    endpoint: Endpoint
    env: dict[str, str] = field(default_factory=dict)
    admin: int | None = None  # the port of our own doors' metrics
    pid: int = 0
    start_seconds: float = 0


def _program(name: str | Path, remedy: str) -> str:
    if not (path := shutil.which(name)):
        raise MissingError(remedy)
    return path


def nginx(setting: Setting) -> Peer:
    temporary = "".join(f"{kind}_temp_path .;" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    config = f"""
        daemon off; master_process off; user root; pid nginx.pid;
        events {{ worker_connections 10000; }}
        http {{
            access_log off; client_max_body_size 0; keepalive_requests 100000000; {temporary}
            upstream provider {{ server 127.0.0.1:{setting.port}; keepalive 64; keepalive_requests 100000000; }}
            server {{
                listen 127.0.0.1:{setting.listen} backlog=4096;
                location / {{
                    proxy_pass {setting.url.partition(":")[0]}://provider;
                    proxy_http_version 1.1; proxy_set_header Connection "";
                    proxy_buffering off; proxy_request_buffering off;
                    proxy_ssl_verify on; proxy_ssl_name localhost; proxy_ssl_trusted_certificate {setting.ca_file};
                }}
            }}
        }}"""
    program = _program("nginx", "install nginx")
    path = setting.write("nginx.conf", config)
    return Peer([program, "-p", str(setting.folder), "-e", "stderr", "-c", path], Endpoint(setting.listen))


def sidecanary(setting: Setting, **more: object) -> Peer:
    route = {"name": "bench", "upstream": setting.url} | (
        {"ca_file": setting.ca_file} if setting.scheme == "tls" else {}
    )
    ports = {"listen": setting.listen, "admin": setting.listen + 1, "ui": setting.listen + 2}
    config = setting.write("config.yaml", json.dumps({**ports, "routes": [route], **more}))
    return Peer([str(BIN / "sidecanary"), "run", "--config", config], Endpoint(setting.listen), admin=ports["admin"])


def intercept(setting: Setting) -> Peer:
    if not importlib.util.find_spec("mitmproxy"):
        raise MissingError("install the intercept extra, on Python 3.12 or later")
    peer = sidecanary(setting, intercept={"listen": setting.listen + 3})
    ca = subprocess.run([peer.command[0], "ca", "cert", *peer.command[2:]], capture_output=True, text=True, check=True)
    ca_file = setting.write("door.pem", ca.stdout) if setting.scheme == "tls" else None
    peer.endpoint = Endpoint(setting.listen + 3, tunnel_to=setting.port, ca_file=ca_file)
    return peer


def mitmproxy(setting: Setting) -> Peer:
    program = _program(BIN / "mitmdump", "install the intercept extra, on Python 3.12 or later")
    addon = setting.write("stream.py", "def responseheaders(flow):\n    flow.response.stream = True\n")
    options = [f"--set=confdir={setting.folder}", f"--set=ssl_verify_upstream_trusted_ca={setting.ca_file}"]
    mode = f"--mode=reverse:{setting.url}@127.0.0.1:{setting.listen}"
    return Peer([program, "--quiet", "-s", addon, mode, *options], Endpoint(setting.listen))


def litellm(setting: Setting) -> Peer:
    program = _program(TOOLS / "litellm/bin/litellm", "run bench/relay/setup.sh")
    params = {"model": f"openai/{MODEL}", "api_base": f"{setting.url}/v1", "api_key": "sk-bench"}
    config = {
        "model_list": [{"model_name": MODEL, "litellm_params": params}],
        "litellm_settings": {"telemetry": False},
        "general_settings": {"master_key": "sk-bench"},
    }
    path = setting.write("litellm.yaml", json.dumps(config))
    return Peer(
        [program, "--config", path, "--host", "127.0.0.1", "--port", str(setting.listen), "--telemetry", "False"],
        Endpoint(setting.listen),
        env={"LITELLM_LOCAL_MODEL_COST_MAP": "True", "LITELLM_LOG": "ERROR", "SSL_CERT_FILE": setting.ca_file},
    )


def portkey(setting: Setting) -> Peer:
    script = TOOLS / "portkey/node_modules/@portkey-ai/gateway/build/start-server.js"
    if not script.exists():
        raise MissingError("run bench/relay/setup.sh")
    return Peer(
        [_program("node", "install Node.js"), str(script), f"--port={setting.listen}", "--headless"],
        Endpoint(
            setting.listen, headers={"x-portkey-provider": "openai", "x-portkey-custom-host": f"{setting.url}/v1"}
        ),
        {"NODE_EXTRA_CA_CERTS": setting.ca_file, "NODE_ENV": "production"},
    )


PEERS: dict[str, Callable[[Setting], Peer]] = {
    make.__name__: make for make in (nginx, sidecanary, intercept, mitmproxy, portkey, litellm)
}


@contextlib.asynccontextmanager
async def started(peer: Peer, setting: Setting) -> AsyncIterator[None]:
    """Ready means that a call has gone through."""
    log = setting.folder / "output.log"
    env = {"PATH": os.environ["PATH"], "HOME": str(setting.folder), **peer.env}
    began = time.monotonic()
    with log.open("wb") as output:
        process = subprocess.Popen(
            peer.command, cwd=setting.folder, env=env, stdout=output, stderr=output, start_new_session=True
        )
    try:
        while True:
            with contextlib.suppress(ConnectionRefusedError):
                connection = await peer.endpoint.connect()
                break
            if process.poll() is not None or time.monotonic() - began > 180:
                raise FailedError("did not start")
            await asyncio.sleep(0.005)
        await connection.call(peer.endpoint.request())
        peer.pid, peer.start_seconds = process.pid, time.monotonic() - began
        connection.transport.close()
        yield
        if peer.admin:
            await _check_classified(peer.admin, peer.endpoint.answered)
    except (FailedError, OSError):
        print(f"The end of its output:\n{log.read_text(errors='replace')[-1500:]}", file=sys.stderr)
        raise
    finally:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            await asyncio.to_thread(process.wait, 3)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


async def _check_classified(admin: int, calls: int) -> None:
    for _ in range(50):
        outcomes: Counter[str] = Counter()
        with urllib.request.urlopen(f"http://127.0.0.1:{admin}/metrics") as response:
            for metric in text_string_to_metric_families(response.read().decode()):
                for sample in metric.samples:
                    if sample.name == "sidecanary_calls_total" and sample.value:
                        outcomes[sample.labels["outcome"]] += int(sample.value)
        if outcomes == {"ok": calls}:
            return
        await asyncio.sleep(0.1)
    raise FailedError(f"{calls} calls succeeded, but the metrics count {dict(outcomes)}")
