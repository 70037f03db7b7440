"""A subject's probes as they will be sent, each under the key of its baseline."""

import dataclasses
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec

from probes import graders
from probes.errors import InputError
from probes.fields import BUILTIN
from probes.results import Result
from probes.runner.adaptation import Adaptation
from probes.runner.subject import Subject, digest
from probes.suites.load import load_suite
from probes.suites.model import Probe, Suite
from shadow.dialects import PROBE_APIS
from shadow.question import Question, Request, Tool


@dataclass(frozen=True)
class Planned:
    subject: Subject
    suite: str
    probe: Probe
    adaptation: Adaptation | None  # None for a user's probe, which is sent as written
    rotating: bool = False
    twin: int = 0  # how many earlier probes make the very same request

    @property
    def name(self) -> str:
        return f"{self.suite}/{self.probe.id}"

    @property
    def turns(self) -> int:
        return len(self.probe.turns or [None])

    def request(self, answers: Sequence[str]) -> Request:
        """The request that follows the model's answers to the earlier turns."""
        target = self.subject.target
        request = PROBE_APIS[target.api].build(self._question(answers))
        return dataclasses.replace(request, path=self.probe.path or target.path or request.path)

    @cached_property
    def last_request(self) -> Request:
        return self.request(["…"] * (self.turns - 1))

    @cached_property
    def key(self) -> str:
        request = self.last_request
        # Raw responses are stored only for graders that read them, so a probe that gains one needs new answers.
        keeps_body = graders.needs_body(self.probe.expect)
        url = self.subject.url(request.path)
        return digest([url, self.subject.target.model, msgspec.json.decode(request.body), keeps_body, self.twin])

    @cached_property
    def graders(self) -> str:
        return graders.digest(self.probe.expect)

    def unsent(self, note: str | None = None) -> Result:
        return Result(
            probe=self.name,
            key=self.key,
            category=self.probe.category,
            outcome=None,
            graded=bool(self.probe.expect),
            greedy=self.last_request.temperature == 0,
            packed=self.probe.packed,
            rotating=self.rotating,
            note=note,
        )

    def graded(self, result: Result) -> Result:
        """The result as this probe, under its present name and graders, would have it."""
        grade, note = graders.grade(self.probe.expect, result) if self.probe.expect else (None, None)
        return msgspec.structs.replace(
            result,
            probe=self.name,
            category=self.probe.category,
            graded=bool(self.probe.expect),
            grade=grade,
            note=note if grade or result.grade else result.note or note,
        )

    def _question(self, answers: Sequence[str]) -> Question:
        probe = self.probe
        messages = [{"role": "system", "content": probe.system}] if probe.system else []
        messages += probe.messages or []
        for turn, text in enumerate((probe.turns or ([probe.prompt] if probe.prompt else []))[: len(answers) + 1]):
            if turn:
                messages.append({"role": "assistant", "content": answers[turn - 1]})
            messages.append({"role": "user", "content": text})
        question = Question(
            model=self.subject.target.model,
            messages=messages,
            body=probe.body,
            params=probe.params,
            tools=[Tool(tool.name, tool.description, tool.parameters) for tool in probe.tools],
            json_schema=probe.json_schema,
            stream=probe.stream,
            max_tokens=probe.max_tokens,
        )
        if (adaptation := self.adaptation) is None:
            return question
        return dataclasses.replace(
            question,
            max_tokens=probe.max_tokens and probe.max_tokens + adaptation.room,
            cap_name=adaptation.cap_name,
            temperature=0 if adaptation.greedy else None,
            logprobs=probe.logprobs and adaptation.logprobs,
        )


def load_suites(subject: Subject) -> dict[str, Suite]:
    suites = {source: load_suite(source) for source in subject.target.suites}
    for name, count in Counter(suite.name for suite in suites.values()).items():
        if count > 1:
            raise InputError(
                f"target {subject.name}: {count} of its suites are named {name!r}; each needs its own name"
            )
    return suites


class Plan:
    """Until the endpoint's adaptation is known, the built-in probes are planned as most endpoints take them."""

    def __init__(self, subject: Subject, suites: dict[str, Suite], adaptation: Adaptation | None) -> None:
        self.adaptation = adaptation
        self.needs_adaptation = adaptation is None and any(source.startswith(BUILTIN) for source in suites)
        self.fixed: dict[str, Planned] = {}
        self._pools: list[tuple[int, list[Planned]]] = []
        twins: Counter[str] = Counter()
        for source, suite in suites.items():
            fitted = (adaptation or Adaptation(greedy=True)) if source.startswith(BUILTIN) else None
            for probe in suite.probes:
                if fitted and probe.only not in (None, "greedy" if fitted.greedy else "sampled"):
                    continue
                first = Planned(subject, suite.name, probe, fitted)
                planned = dataclasses.replace(first, twin=twins[first.key]) if twins[first.key] else first
                twins[first.key] += 1
                self.fixed[planned.key] = planned
            if suite.rotating:
                pool = [Planned(subject, suite.name, probe, fitted, rotating=True) for probe in suite.rotating.probes]
                self._pools.append((min(suite.rotating.per_round, len(pool)), pool))
        everything = [*self.fixed.values(), *(planned for _, pool in self._pools for planned in pool)]
        # A grader's program can be edited at any time, and is not among the files that are watched.
        self.has_commands = any(graders.needs_body(planned.probe.expect) for planned in everything)
        self.hash = digest(sorted((p.name, p.key, p.probe.category, p.graders) for p in everything))

    @cached_property
    def roster(self) -> list[Result]:
        return [planned.unsent() for planned in self.fixed.values()]

    def sample(self, round_number: int) -> list[Planned]:
        """That round's rotating probes."""
        return [pool[(round_number * size + step) % len(pool)] for size, pool in self._pools for step in range(size)]
