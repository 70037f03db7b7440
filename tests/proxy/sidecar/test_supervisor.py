import asyncio
import json
import socket
import sys

import pytest
import uvloop

from proxy.config import Options, load
from proxy.sidecar import supervisor as module
from proxy.sidecar.supervisor import Supervisor
from proxy.worker.link import HEADER, MAX_MESSAGE, Hello, Kind, Loaded, Messages

OPTIONS = Options(upstream="http://127.0.0.1:1")
HELLO = Hello(OPTIONS, "http://127.0.0.1:2", "the-secret", Loaded(load(OPTIONS)))
TELLTALE = """
import asyncio, json, os, sys
from proxy.worker.link import Link
async def main():
    exposed = [*sys.orig_argv, *os.environ.values()]
    link = await Link.connect()
    await link.publish(json.dumps([link.options.upstream, link.door_url, link.secret, exposed]).encode())
    await link.publish(b"")
asyncio.run(main())
"""


async def supervise(supervisor, until):
    task = asyncio.create_task(supervisor.run(HELLO))
    async with asyncio.timeout(60):
        while not until():
            await asyncio.sleep(0.01)
    task.cancel()
    await asyncio.wait([task])


def test_the_secret_reaches_the_worker_by_the_link_alone(caplog):
    supervisor = Supervisor([sys.executable, "-c", TELLTALE])
    uvloop.run(supervise(supervisor, lambda: caplog.records))
    *told, exposed = json.loads(supervisor.exposition)
    assert told == ["http://127.0.0.1:1", "http://127.0.0.1:2", "the-secret"]
    assert "the-secret" not in str(exposed)


@pytest.mark.parametrize(("command", "fate"), [("false", "exited with status 1"), ("/no/such", "could not start")])
def test_a_worker_that_keeps_dying_is_restarted_ever_more_slowly(command, fate, caplog, monkeypatch):
    monkeypatch.setattr(module, "FIRST_PAUSE", 0.01)
    uvloop.run(supervise(Supervisor([command]), lambda: len(caplog.records) >= 3))
    assert [record.args[1] for record in caplog.records[:3]] == [0.01, 0.02, 0.04]
    assert fate in caplog.text


def test_a_fault_in_hearing_the_worker_is_logged_and_the_worker_restarted(caplog, monkeypatch):
    monkeypatch.setattr(module, "FIRST_PAUSE", 0.01)
    supervisor = Supervisor([sys.executable, "-c", TELLTALE], reported=lambda: 1 / 0)
    uvloop.run(supervise(supervisor, lambda: len(caplog.records) >= 2))
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize("junk", [HEADER.pack(Kind.EXPOSITION, MAX_MESSAGE + 1), HEADER.pack(99, 0)])
def test_what_is_no_message_ends_the_link(junk):
    async def scenario():
        ours, theirs = socket.socketpair()
        with theirs:
            theirs.sendall(HEADER.pack(Kind.EXPOSITION, 2) + b"hi" + junk)
            messages = await Messages.over(ours)
            assert [await messages.receive(), await messages.receive()] == [(Kind.EXPOSITION, b"hi"), None]
            messages.close()

    uvloop.run(scenario())
