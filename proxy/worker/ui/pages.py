"""The status page's views. Each blocks, and runs in a thread."""

import base64
import functools
import hashlib
import json
import math
import time
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from jinja2 import ChoiceLoader, Environment, PackageLoader
from markupsafe import Markup
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from probes.errors import StoreError
from probes.mirror.record import describe
from probes.report.build import sketch_target
from probes.report.columns import COLUMNS
from probes.report.render import environment
from probes.report.view import TargetReport
from probes.runner.ledger import Ledger
from probes.store.interface import END
from probes.store.period import DAY
from probes.suites.model import Probe
from probes.verdict.answers import content
from proxy.worker.ui import diagnosis, sides
from proxy.worker.ui.calls import Calls, Recent
from proxy.worker.ui.commands import commands
from proxy.worker.ui.diagnosis import Diagnosis, OfModel, severity
from proxy.worker.ui.grid import MARKS, Column, History, read_grid
from proxy.worker.ui.guard import POLICY
from proxy.worker.watchlist import Watched, Watchlist

REFRESH = 10  # seconds
PERIODS = {"day": DAY, "week": 7 * DAY, "month": 30 * DAY, "year": 365 * DAY}
PATIENCE = 2  # seconds, after which the overview does without the targets' histories
ROWS = 25  # of the grid, on one page
AFTER_ONSET = 3  # rounds, in the stretch of the grid that shows it

Context = dict[str, Any]


class Line(NamedTuple):
    """A target, in the overview."""

    watched: Watched
    diagnoses: list[Diagnosis]
    sketch: TargetReport | None


class Pages:
    """For one request."""

    def __init__(self, watchlist: Watchlist, calls: Calls, request: Request) -> None:
        self._watchlist, self._calls, self._request = watchlist, calls, request
        self._now = time.time()

    def respond(self, view: str) -> Response:
        try:
            status, context = 200, getattr(self, view)()
        except HTTPException as error:
            status, view, context = error.status_code, "error", {"problem": error.detail}
        except StoreError as error:
            status, view, context = 503, "error", {"problem": f"The store cannot be read: {error}"}
        jinja, policy = _jinja()
        query = dict(self._request.query_params)
        page = jinja.get_template(f"{view}.html").render(
            context, scope=self._watchlist.scope, now=self._now, query=query, status=status
        )
        return HTMLResponse(page, status, {"content-security-policy": policy})

    def overview(self) -> Context:
        watchlist, lines, mirrors = self._watchlist, [], None
        recent, flows, of_app = self._production()
        for watched in watchlist.targets.values():
            sketch = None
            with suppress(StoreError):  # the verdict matters more than its history
                if not watchlist.store_fault and time.time() - self._now < PATIENCE:
                    sketch = self._sketch(watched, DAY, 1)
            lines.append(Line(watched, self._diagnose(watched, of_app), sketch))
        lines.sort(key=lambda line: severity(line.diagnoses[0]))
        causes = [(line.watched.target.name, line.diagnoses[0]) for line in lines]
        causes += [("", it) for model, it in of_app if not any(line.watched.subject.asks(*model) for line in lines)]
        causes += [("", it) for it in diagnosis.of_config(watchlist.loaded)]
        with suppress(StoreError):
            if not watchlist.store_fault:
                mirrors = [describe(watchlist.store, it, self._now) for it in watchlist.config.candidates()]
        return {
            "config": watchlist.config,
            "lines": lines,
            "causes": sorted(causes, key=lambda cause: severity(cause[1])),
            "counts": Counter(line.diagnoses[0].state for line in lines),
            "recent": recent,
            "flows": flows,
            "mirrors": mirrors,
            "commands": self._commands(["traffic"] if any(flow["findings"] for flow in flows) else [], None),
        }

    def target(self) -> Context:
        watched, watchlist = self._watched(), self._watchlist
        period = self._request.query_params.get("period", "week")
        if period not in PERIODS:
            raise HTTPException(400, f"There is no period {period!r}; choose from {', '.join(PERIODS)}.")
        context: Context = {"sketch": None, "grid": None, "unreadable": watchlist.store_fault}
        if not watchlist.store_fault:
            try:
                context |= self._grid(watched, END, 1) | {"sketch": self._sketch(watched, PERIODS[period], COLUMNS)}
            except StoreError as error:
                context["unreadable"] = str(error)
        recent, flows, of_app = self._production()
        diagnoses = self._diagnose(watched, of_app, *diagnosis.of_config(watchlist.loaded))
        steps = (step for found in diagnoses for step in found.steps)
        calls = [counts for model, counts in recent.outcomes.items() if watched.subject.asks(*model)] if recent else []
        return context | {
            "watched": watched,
            "diagnoses": diagnoses,
            "commands": self._commands(steps, watched.target.name),
            "period": period,
            "recent": recent,
            "calls": sum(calls, Counter[str]()),
            "flows": [flow for flow in flows if watched.subject.asks(flow["route"], flow["model"])],
        }

    def probes(self) -> Context:
        watched, query = self._watched(), self._request.query_params
        until, page = _number("until", query.get("until", str(END))), _number("page", query.get("page", "1"))
        return self._grid(watched, until, page) | {"watched": watched}

    def answer(self) -> Context:
        watched, probe = self._watched(), self._request.query_params.get("probe", "")
        number, ledger = _number("round", self._request.path_params["number"]), self._ledger(watched)
        monitor = watched.scheduler.monitor if watched.scheduler else None
        planned = monitor.plan(ledger.index.adaptation).fixed if monitor else {}
        history = History(self._watchlist.store, watched.target.name, ledger)
        found, entry = next(history.rounds(number), (None, None))
        if not entry or found != number:
            raise HTTPException(404, f"Record {number} is no round, or the retention has dropped it.")
        if not (results := [result for result in entry.results if result.probe == probe]):
            raise HTTPException(404, f"That round has no probe {probe!r}.")
        result = results[-1]
        usual = history.usual(result.key)
        return {
            "watched": watched,
            "number": number,
            "round": entry,
            "result": result,
            "mark": history.mark(result),
            "usual": usual,
            "before": usual and usual.nearest(result),
            "prompt": _prompt(planned[result.key].probe) if result.key in planned else None,
        }

    def _watched(self) -> Watched:
        name = self._request.path_params["name"]
        if watched := self._watchlist.targets.get(name):
            return watched
        raise HTTPException(404, f"No target named {name!r} is being watched.")

    def _production(self) -> tuple[Recent | None, list[dict[str, Any]], list[OfModel]]:
        """The app's recent calls, its traffic's drift, and what is wrong with either."""
        standings = [watched.standing for watched in self._watchlist.targets.values() if watched.standing]
        flows = [flow.to_json(standings) for flow in self._watchlist.flows]
        flows.sort(key=lambda flow: flow["verdict"] != "warn")
        recent = self._calls.recent(time.monotonic())
        return recent, flows, [*(diagnosis.of_calls(recent) if recent else ()), *diagnosis.of_traffic(flows)]

    def _diagnose(self, watched: Watched, of_app: list[OfModel], *others: Diagnosis) -> list[Diagnosis]:
        of_model = (found for model, found in of_app if watched.subject.asks(*model))
        return diagnosis.of_target(watched, self._watchlist.store_fault, [*of_model, *others], self._now)

    def _commands(self, steps: Iterable[str], name: str | None) -> list[tuple[str, str]]:
        return commands(steps, name, self._watchlist.options, self._watchlist.config)

    def _sketch(self, watched: Watched, seconds: float, rounds: int) -> TargetReport:
        target = watched.target
        return sketch_target(self._watchlist.store, target.name, seconds, self._now, target.every, rounds)

    def _ledger(self, watched: Watched) -> Ledger:
        if watched.scheduler:
            return watched.scheduler.monitor.look()  # which has the baselines in memory already
        return Ledger(self._watchlist.store, watched.subject, {})

    def _grid(self, watched: Watched, until: int, page: int) -> Context:
        store, name = self._watchlist.store, watched.target.name
        grid = read_grid(History(store, name, self._ledger(watched)), until)
        pages = max(math.ceil(len(grid.rows) / ROWS), 1)
        jumps = self._jumps(watched, grid.columns, until) if grid.columns else {}
        return {"grid": grid, "page": min(page, pages), "pages": pages, "jumps": jumps}

    def _jumps(self, watched: Watched, columns: list[Column], until: int) -> dict[str, int]:
        """Links to other stretches of the grid, each by the number of its last round."""
        store, name, first, last = self._watchlist.store, watched.target.name, columns[0], columns[-1]
        rounds = functools.partial(store.of_kind, name, "round", newest_first=False)
        onset = watched.standing and watched.standing.verdict.since
        stretches = {
            "The onset": rounds(store.span(name, onset, first.time), AFTER_ONSET) if onset else [],
            "← Earlier rounds": rounds(range(1, first.number), 1, newest_first=True),
            "Later rounds →": rounds(range(last.number + 1, END), len(columns)) if until != END else [],
        }
        return {label: records[-1].number for label, records in stretches.items() if records}


def _number(name: str, text: str) -> int:
    if not (text.isascii() and text.isdigit() and len(text) < 17 and 0 < int(text) <= END):
        raise HTTPException(400, f"The {name} must be a whole number from 1 up, not {text!r}.")
    return int(text)


def _prompt(probe: Probe) -> str:
    if probe.prompt or probe.turns:
        return "\n\n".join(probe.turns or [probe.prompt or ""])
    return json.dumps(probe.messages or probe.body, ensure_ascii=False, indent=1)


def _link(name: str, path: str = "", **query: object) -> str:
    given = {key: value for key, value in query.items() if value}
    return f"/targets/{quote(name)}{path}{'?' if given else ''}{urlencode(given)}"


@functools.cache
def _jinja() -> tuple[Environment, str]:
    """With the policy that allows its one stylesheet, and nothing else."""
    jinja = environment()
    jinja.loader = ChoiceLoader([PackageLoader("proxy.worker.ui"), jinja.loader or ChoiceLoader([])])
    style = "".join(jinja.get_template(name).render() for name in ("style.css", "status.css"))
    jinja.globals |= {"style": Markup(style), "link": _link, "content": content, "sides": sides}
    jinja.globals |= {"MARKS": MARKS, "PERIODS": PERIODS, "REFRESH": REFRESH, "ROWS": ROWS}
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    return jinja, f"{POLICY}; style-src 'sha256-{digest}'; img-src data:"
