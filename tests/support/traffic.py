"""Production calls as traffic drift sees them, read from real bytes."""

import itertools
import json
import random
import socket
from contextlib import contextmanager

from probes.traffic.status import flows_of
from shadow.classify import read_calls
from shadow.classify.refusal import Refusals
from shadow.exchange import Ending, Exchange
from shadow.traffic.census import Census
from shadow.traffic.glimpse import glimpse_of
from shadow.traffic.group import Group
from shadow.traffic.setups import setup_of
from shadow.traffic.tracker import Tracker
from tests.support.upstream import Peer, post

REFUSALS = Refusals()
JSON = [(b"content-type", b"application/json")]
CHAT = b"/v1/chat/completions"
NOW = 1_800_000_000.0
CLOCK = itertools.count(NOW, 1e-4)
REFUSAL = [("refusal", ())], [("refusal", ("refused",))]
FALLBACK = [("served_model", ("big",))], [("served_model", ("mini",))]


def request(system=None, prompt="Tell me about it.", **more):
    messages = [{"role": "system", "content": system}] * (system is not None) + [{"role": "user", "content": prompt}]
    return {"model": "m", "messages": messages, **more}


def response(text, finish="stop", served="m-1", reasoning=None, tokens=None, billed=20, message=None, **more):
    usage = {"prompt_tokens": billed, "completion_tokens": (tokens or len(text) // 4 + 1) + (reasoning or 0)}
    if reasoning is not None:
        usage["completion_tokens_details"] = {"reasoning_tokens": reasoning}
    choice = {"index": 0, "message": {"role": "assistant", "content": text, **(message or {})}, "finish_reason": finish}
    return {"id": "c", "object": "chat.completion", "model": served, "choices": [choice], "usage": usage, **more}


def prose(rng, mean=400):
    return ("Some words here. " * 400)[: max(20, int(rng.lognormvariate(0, 0.4) * mean))]


def reading(asked, answered, path=CHAT, status=200):
    body = answered if isinstance(answered, bytes) else json.dumps(answered).encode()
    exchange = Exchange(b"POST", path, JSON, json.dumps(asked).encode(), status, JSON, [body], [0.1], Ending.COMPLETE)
    return read_calls([exchange], REFUSALS, 2**24)[0]


def glimpse(*parts):
    call, outcome = reading(*parts)
    seen = glimpse_of("main", call, outcome, NOW)
    seen.setup, seen.label = setup_of(call.request, seen.shape.api), seen.shape.model
    return seen


class Replay:
    """A census, fed by a function that gives the next request and response."""

    def __init__(self, census=None):
        self.census = census or Census(b"secret")

    def flows(self, now=NOW):
        return flows_of({name: tracker.group.summary() for name, tracker in self.census.trackers.items()}, now)

    @property
    def signals(self):
        """Those that are drifting."""
        return {finding.signal for flow in self.flows() for finding in flow.findings}

    def send(self, call, count):
        """`call` may also give a glimpse, which is quicker where calls repeat."""
        for _ in range(count):
            seen = glimpse(*made) if isinstance(made := call(), tuple) else made
            seen.time = next(CLOCK)
            self.census.add(seen)
        return self

    def until_warning(self, call, most):
        """How many calls it took, or None."""
        for sent in range(1, most + 1):
            self.send(call, 1)
            if any(tracker.group.alarms for tracker in self.census.trackers.values()):
                return sent
        return None


def visits(rng, draws, mean, at_once):
    """A function that gives the next call of some users, each of whom keeps to one of the `draws` for a while."""
    users = [rng.choice(draws) for _ in range(at_once)]

    def call():
        user = rng.randrange(at_once)
        if rng.random() < 1 / mean:
            users[user] = rng.choice(draws)
        return users[user]()

    return call


def fed(traits, seed, *stretches):
    """A group, and the call at which it first warned, if it did. A call's time is its number.

    Each stretch is a count of calls, and the share of them that have the second of the two `traits`.
    """
    tracker, rng, raised = Tracker(Group("main", "m", "m", True)), random.Random(seed), None
    for now, share in enumerate((share for calls, share in stretches for _ in range(calls)), 1):
        tracker.add(traits[rng.random() < share], now)
        raised = raised or (now if tracker.group.alarms else None)
    return tracker.group, raised


@contextmanager
def caller(running):
    """A function that makes a chat call through a sidecar, on one connection."""
    with socket.create_connection(("127.0.0.1", running.port)) as connection:
        client = Peer(connection)

        def call(asked):
            client.send(post(json.dumps(asked).encode()))
            return client.message()

        yield call
