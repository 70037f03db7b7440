from contextlib import contextmanager

import pytest

from probes.results import Grade
from probes.runner.ledger import Ledger
from probes.store.interface import END
from probes.verdict.baseline import Baseline
from proxy.config import Options, load
from proxy.worker.ui import grid
from proxy.worker.ui.grid import History, Usual, read_grid
from shadow.outcomes import Outcome
from tests.support.provider import bad, failure, good, question, sums
from tests.support.trails import result, store_at

STEADY = [result("30", grade=Grade.CORRECT)] * 18 + [result("thirty", grade=Grade.WRONG)] * 2
VARIED = [result(f"poem {n}") for n in range(20)]


@pytest.mark.parametrize(
    ("baseline", "answer", "mark"),
    [
        (STEADY, result(" 30\n", grade=Grade.CORRECT), "usual"),
        (STEADY, result("30 days", grade=Grade.CORRECT), "new"),
        (STEADY, result("thirty", grade=Grade.WRONG), "failed"),
        (STEADY, result("`30`", grade=Grade.FORMAT_CHANGED), "failed"),
        (STEADY, result("30", grade=Grade.GRADER_ERROR), "usual"),
        ([result("14", grade=Grade.WRONG)] * 20, result("14", grade=Grade.WRONG), "usual"),
        ([result("a", outcome=Outcome.TRUNCATED)] * 20, result("b", outcome=Outcome.TRUNCATED), "new"),
        (VARIED, result("another poem"), "usual"),
        (VARIED, result("No.", outcome=Outcome.REFUSED), "failed"),
    ],
)
def test_a_mark_says_what_is_news_for_that_probe(baseline, answer, mark):
    assert Usual(Baseline(key="k", probe="p", results=tuple(baseline))).mark(answer) == mark


@contextmanager
def history(project):
    config = load(Options(config=str(project.config)))
    with store_at(config.store.folder) as store:
        yield History(store, "chat", Ledger(store, config.subject(config.targets[0]), {}))


def marks(project):
    with history(project) as walk:
        found = read_grid(walk, END)
    return {row.probe: [row.marks.get(column.number) for column in found.columns] for row in found.rows}


def test_rounds_before_an_accept_are_set_against_the_baseline_of_their_time(project, chat):
    project.write_suite([{key: value for key, value in probe.items() if key != "expect"} for probe in sums(4)])
    project.run("baseline", "record")
    project.run("probe")
    chat.model = bad
    for _ in range(14):
        project.run("probe", code=None)
    project.run("baseline", "accept", "--by", "me", "--reason", "Fine")
    project.run("baseline", "record")
    project.run("probe")
    seen = marks(project)["own/sum-0"]
    first = seen.index("new")
    assert (seen[first - 1], seen[first : first + 14], seen[-1]) == ("usual", ["new"] * 14, "usual")


def test_the_probes_that_moved_come_first_and_an_absent_answer_is_no_failure(project, chat):
    project.write_suite(sums(4))
    project.run("baseline", "record")
    odd = {"Add 3 and 100": bad, "Add 2 and 100": lambda request: failure(500)}
    chat.model = lambda request: odd.get(question(request), good)(request)
    project.run("probe", code=None)
    seen = marks(project)
    assert [(probe, row[-1]) for probe, row in seen.items()] == [
        ("own/sum-3", "failed"),
        ("own/sum-2", "absent"),
        ("own/sum-0", "usual"),
        ("own/sum-1", "usual"),
    ]
    assert seen["own/sum-0"][0] == "unjudged"


def test_a_large_suite_gets_fewer_rounds(project, monkeypatch):
    project.write_suite(sums(4))
    project.run("baseline", "record")
    monkeypatch.setattr(grid, "MOST_RESULTS", 32)
    assert len(marks(project)["own/sum-0"]) == 8
