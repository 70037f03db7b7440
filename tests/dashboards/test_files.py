"""The committed files: current, whole and documented."""

import json
import re
from itertools import combinations
from pathlib import Path

import pytest
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.cog.plugins import register_default_plugins
from grafana_foundation_sdk.models.dashboard import Dashboard

from dashboards.boards.panels import TIERS
from dashboards.generate import FOLDER, files
from shadow.outcomes import Outcome, Tier
from tests.support.grafana import BOARDS, queries
from tests.support.promtool import ALERTS, RULES_FILE

DOCS = Path(__file__).parents[2] / "docs"
every_board = pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)


def test_the_committed_files_are_what_the_generator_writes():
    committed = {path: path.read_text() for path in [RULES_FILE, *FOLDER.glob("grafana/*")]}
    assert committed == files(), "run: python -m dashboards.generate"


def test_every_alert_has_a_whole_runbook_at_its_link():
    _, *parts = re.split(r"^## (\w+)$", (DOCS / "runbooks.md").read_text(), flags=re.M)
    runbooks = dict(zip(parts[::2], parts[1::2], strict=True))
    assert set(runbooks) == set(ALERTS)
    for name, text in runbooks.items():
        assert re.findall(r"\*\*(\w+)\.\*\* \S", text) == ["Meaning", "Impact", "Diagnosis", "Mitigation"], name
        assert ALERTS[name]["annotations"]["runbook_url"] == f"docs/runbooks.md#{name.lower()}"


def test_the_manual_lists_every_alert_with_its_severity():
    rows = re.findall(r"^\| \[(\w+)\]\(runbooks.md#sidecanary(\w+)\) \| (\w+)", (DOCS / "alerts.md").read_text(), re.M)
    assert all(name.lower() == anchor for name, anchor, _ in rows)
    listed = {f"Sidecanary{name}": severity for name, _, severity in rows}
    assert listed == {name: rule["labels"]["severity"] for name, rule in ALERTS.items()}


@pytest.mark.parametrize(("label", "values"), [("outcome", Outcome), ("tier", Tier)])
def test_queries_name_only_outcomes_and_tiers_that_exist(label, values):
    text = RULES_FILE.read_text() + "".join(expr for board in BOARDS.values() for _, expr in queries(board))
    named = {value for found in re.findall(rf'{label}=~?"([^"]+)"', text) for value in found.split("|")}
    assert named and named <= set(values)


@every_board
def test_a_dashboard_fits_the_schema_of_grafanas_sdk(board):
    register_default_plugins()
    assert json.loads(json.dumps(Dashboard.from_json(board), cls=JSONEncoder))["panels"] == board["panels"]


@every_board
def test_a_dashboard_defines_its_variables_and_annotations(board):
    defined = {variable["name"] for variable in board["templating"]["list"]}
    assert {"datasource", "scope", "route", "model"} <= defined
    assert set(re.findall(r"\$\{?([a-z]+)", json.dumps(board))) <= defined
    assert [one["name"] for one in board["annotations"]["list"]] == ["Verdict changes", "Baseline changes"]


@every_board
def test_panels_are_described_have_units_and_do_not_overlap(board):
    panels = board["panels"]
    assert len({panel["id"] for panel in panels}) == len(panels)
    for panel in panels:
        assert panel["description"] and panel["fieldConfig"]["defaults"]["unit"]
        assert len({target["refId"] for target in panel["targets"]}) == len(panel["targets"]) > 0
        assert {one["datasource"]["uid"] for one in [panel, *panel["targets"]]} == {"${datasource}"}
        assert panel["gridPos"]["x"] + panel["gridPos"]["w"] <= 24
    for a, b in combinations([panel["gridPos"] for panel in panels], 2):
        assert any(a[at] + a[size] <= b[at] or b[at] + b[size] <= a[at] for at, size in ("xw", "yh"))


def test_a_tier_has_one_colour_everywhere():
    panels = [p for board in BOARDS.values() for p in board["panels"] if p["targets"][0]["legendFormat"] == "{{tier}}"]
    assert panels and len(set(TIERS.values())) == len(Tier)
    for panel in panels:
        overrides = panel["fieldConfig"]["overrides"]
        assert {one["matcher"]["options"]: one["properties"][0]["value"]["fixedColor"] for one in overrides} == TIERS
