"""The grader of how a call ended."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from probes.fields import AS_LIST, unknown
from probes.graders.base import Constraint
from probes.results import Result
from shadow.outcomes import ANSWERED, Outcome


def _graded(name: object) -> object:
    if name in list(ANSWERED):
        return name
    if name in list(Outcome):
        raise ValueError(f"{name} says nothing about the model, and is never graded")
    raise ValueError(unknown("outcome", str(name), [str(outcome) for outcome in ANSWERED]))


class EndsAs(Constraint):
    value: Annotated[list[Annotated[Outcome, BeforeValidator(_graded)]], AS_LIST, Field(min_length=1)]

    def fault(self, result: Result) -> str | None:
        return None if result.outcome in self.value else f"ended as {result.outcome}, not {' or '.join(self.value)}"
