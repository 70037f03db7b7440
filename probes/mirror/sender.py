"""Sending one mirror's copies, and adding each pair to its record."""

import logging
import threading
import time
from contextlib import suppress

import msgspec

from probes.errors import InputError, StoreError
from probes.mirror.record import COMPLETED, Record, read_record
from probes.mirror.settings import Candidate
from probes.runner.budget import Budget, day_of
from probes.runner.door import Door
from probes.runner.throttle import Throttle
from probes.store.interface import Store
from shadow.mirror.rewrite import Skip, copy_of, signer
from shadow.mirror.side import Primary, Side, side_of
from shadow.outcomes import ANSWERED

log = logging.getLogger("sidecanary")

CLAIM_SECONDS = 5
FORGIVE_SECONDS = 30  # after the last pause that a 429 asked for


class Sender:
    """`send` may be called from several threads, and `sync` from one other."""

    def __init__(self, candidate: Candidate, store: Store) -> None:
        self.candidate, self._store = candidate, store
        self.record = Record()  # as of the latest sync
        self.spent: int | None = None
        self._budget = Budget(store, candidate.store_name, candidate.mirror.daily_token_budget)
        self._throttle = Throttle()
        self._stored, self._news = Record(), Record()
        self._lock = threading.Lock()
        self._fault: str | None = None

    def send(self, primary: Primary, door: Door) -> str:
        """Returns the call's result."""
        now = time.time()
        news = Record(now, now)
        try:
            copy, greedy = self._ask(primary, door)
            if copy.outcome not in ANSWERED:
                result = f"failed_{copy.outcome}"  # an absent answer is no side of a pair
            else:
                result = COMPLETED
                ours = side_of(primary.outcome, primary.shape, primary.text, primary.calls, primary.seconds)
                news.pairs.count(ours, copy, greedy)
        except Skip as skip:
            result = f"skipped_{skip}"
        news.results[result] = 1
        if result.startswith("failed_") or result == "skipped_credentials":
            news.failures[result] = 1
        with self._lock:
            self._news += news
        return result

    def sync(self) -> None:
        """Raises StoreError, and then keeps its news for the next time."""
        store, name = self._store, self.candidate.store_name
        with self._lock:
            news, self._news = self._news, Record()
        try:
            if news.results and (claim := store.claim(name, CLAIM_SECONDS)):
                try:
                    merged = read_record(store, self.candidate) + news
                    store.commit(claim, [], {self.candidate.document: msgspec.json.encode(merged)})
                    self._stored, news = merged, Record()
                finally:
                    store.release(claim)
            else:
                self._stored = read_record(store, self.candidate)
            self.spent = store.spent(name, day_of(time.time()))
        finally:
            self.record = self._stored + news
            with self._lock:
                self._news = news + self._news

    def _ask(self, primary: Primary, door: Door) -> tuple[Side, bool]:
        """The candidate's side, and whether the call was at temperature 0."""
        mirror, api = self.candidate.mirror, primary.shape.api or ""
        request = copy_of(api, primary.target, primary.request, mirror.model, primary.shape.output_tokens is not None)
        if 0 < self._throttle.not_before < time.time() - FORGIVE_SECONDS:
            self._throttle = Throttle()
        throttle = self._throttle
        with throttle.turn():
            if throttle.given_up:
                raise Skip("backing_off")
            try:
                signed = mirror.sign(signer(api), self.candidate.url(request.path), request.headers, request.body)
                reservation = self._budget.reserve(request)
            except (InputError, StoreError) as error:
                if str(error) != self._fault:
                    log.error("mirror %s sends nothing: %s", mirror.name, error)
                self._fault = str(error)
                raise Skip("credentials" if isinstance(error, InputError) else "store") from None
            if not reservation:
                raise Skip("budget")
            route = self.candidate.route
            answer, seconds = door.post(route, request.path, signed.headers, request.body, mirror.timeout, "mirror")
            throttle.saw(answer)
        with suppress(StoreError):  # the reservation stands, which errs high
            self._budget.settle(reservation, answer)
        calls = [(call.name, call.arguments) for call in answer.tool_calls]
        return side_of(answer.outcome, answer.shape, answer.text, calls, seconds), request.temperature == 0
