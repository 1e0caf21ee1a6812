"""What a program's file may say, and the limits that it has to keep. It says nothing of what to expect."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_core import PydanticCustomError

from memaccept.evidence.events import Settings
from memaccept.evidence.facts import Fact, fold
from memaccept.inputs.document import Location, Model, Name, Text
from memaccept.workloads.parts.fixture import (
    BaseFixture,
    Rounds,
    Spellings,
    spelling_pairs,
    spelling_problem,
)
from memaccept.workloads.parts.program import DEADLINE_SECONDS, Filler, Program, Read, numbered
from memaccept.workloads.parts.statements import Sentence
from memaccept.workloads.parts.step import (
    CALLS,
    EVERYONE,
    MAIN_SCOPE,
    MAX_SESSIONS,
    MAX_WAIT_SECONDS,
    OBSERVER,
    ON_A_FACT,
    OPERATOR,
    SCOPE_NAME,
    Step,
)

MAX_STEPS, MAX_FACTS, MAX_SCOPES, MAX_WRITES = 200, 100, 8, 2000

Deadline = Annotated[float, Field(gt=0, le=MAX_WAIT_SECONDS)]


class FactWording(Model):
    subject: Text
    """Words of the statement to search for, in a candidate that can't take a question."""
    statement: Sentence
    """The fact as a sentence, with {value} where its value goes."""
    question: Text
    filler: int = Field(default=0, ge=0, le=100_000)
    """How many characters of filler come before the statement, to make a long text."""
    filler_follows: bool = False
    """With true, the filler comes after the statement."""
    spellings: Spellings = Field(default_factory=dict)
    """For a value, the other ways in which a model may write it: `EUR 5,000: [€5000]`."""

    @model_validator(mode="after")
    def _can_be_searched_for(self) -> Self:
        if fold(self.subject) not in fold(self.statement):
            raise ValueError("expected `subject` to be words from `statement`, so that a search finds it")
        return self


class ProgramFile(BaseFixture):
    scenario: Literal["program"]
    facts: dict[Name, FactWording] = Field(min_length=1, max_length=MAX_FACTS)
    steps: tuple[Step, ...] = Field(min_length=1, max_length=MAX_STEPS)
    rounds: Rounds | None = None
    """How often it is run: once by default, or with `together` until 6 rounds had an overlap."""
    deadline: Deadline = DEADLINE_SECONDS
    """The seconds for which a held model call may keep another session waiting, and for which a call hangs."""
    read_back: tuple[Read, ...] = ("listing", "recall", "history")
    """What the kit reads after each write, in this order."""
    ask_at_end: bool = True
    """Whether a fresh session finally answers the question of each fact that was written."""

    @field_validator("read_back")
    @classmethod
    def _lists_the_scope(cls, reads: tuple[Read, ...]) -> tuple[Read, ...]:
        if [read for read in reads if read != "recall"] not in (["listing"], ["listing", "history"]):
            raise ValueError("expected `listing` once, and `history` only after it")
        if reads.count("recall") > 1:
            raise ValueError("expected `recall` at most once")
        return reads

    @staticmethod
    def as_data(name: str, facts: Mapping[str, dict[str, Any]], steps: Sequence[dict[str, Any]]) -> dict[str, Any]:
        """A program's file, with only the facts and the spellings that the steps use."""
        calls = [each for step in steps for each in _singles(step)]
        used = {}
        for fact, wording in facts.items():
            if own := [call for call in calls if fact in map(call.get, ON_A_FACT)]:
                values = {call.get("value") for call in own}
                spellings = {v: list(others) for v, others in wording.get("spellings", {}).items() if v in values}
                used[fact] = {key: item for key, item in (wording | {"spellings": spellings}).items() if item}
        return {"kind": "fixture", "format": 1, "name": name, "scenario": "program", "facts": used, "steps": steps}

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        for place, problem in self._problems():
            error = PydanticCustomError("program", "{problem}", {"problem": problem})
            raise ValidationError.from_exception_data("program", [{"type": error, "loc": place, "input": None}])
        return self

    def _problems(self) -> Iterator[tuple[Location, str]]:
        for key in ("statement", "question"):
            texts = [fold(getattr(wording, key)) for wording in self.facts.values()]
            for name, text in zip(self.facts, texts, strict=True):
                if texts.count(text) > 1:
                    yield ("facts", name, key), f"expected a different `{key}` for each fact"
        yield from self._problems_of_size()
        earlier: list[Step] = []
        for place, step in self._placed_steps():
            yield from (((*place, key), problem) for key, problem in self._problems_of(step, earlier))
            earlier.append(step)
        if not any(step.add for step in self.program.single_steps):
            yield ("steps",), "expected a step that adds a fact"
        yield from self._problems_of_values()
        yield from self._problems_of_holds()

    def _problems_of_size(self) -> Iterator[tuple[Location, str]]:
        singles = [step for _, step in self._placed_steps()]
        limits = {
            "steps": (sum(len(step.in_turn or [step]) for step in self.steps), MAX_STEPS),
            "steps in one `together`": (max(len(step.together or ()) for step in self.steps), MAX_SESSIONS),
            "sessions": (len({step.session for step in singles} - {None, OBSERVER}), MAX_SESSIONS),
            "scopes": (len({scope for step in singles for scope in step.scopes}), MAX_SCOPES),
            "writes": (sum(step.count or 1 for step in singles if step.writes), MAX_WRITES),
            "seconds of waiting": (sum(step.wait or 0 for step in self.steps), MAX_WAIT_SECONDS),
        }
        for what, (number, limit) in limits.items():
            if number > limit:
                yield ("steps",), f"expected at most {limit:,} {what}, not {number:,g}"

    def _problems_of_values(self) -> Iterator[tuple[Location, str]]:
        facts = self.program.facts
        for fact in facts.values():
            if len(set(map(fold, fact.values))) < len(fact.values):
                yield ("steps",), f"expected the values of `{fact.name}` to differ in more than case and spacing"
        for name, wording in self.facts.items():
            values = [v for each, fact in facts.items() if each.partition("#")[0] == name for v in fact.values]
            if misspelt := spelling_problem(values, wording.spellings):
                yield ("facts", name, "spellings"), misspelt

    def _problems_of_holds(self) -> Iterator[tuple[Location, str]]:
        held: tuple[Location, str | None] | None = None
        for place, step in self._placed_steps():
            if step.release:
                if held is None or held[1] != step.release:
                    yield (*place, "release"), f"expected an earlier step in which {step.release} has a `hold`"
                held = None
            elif held and (step.hold or step.fail or step.cut or not step.is_a_call):
                yield place, f"expected only plain reads and writes before `release: {held[1]}`"
            elif held and (step.session or OPERATOR) == held[1]:
                yield place, f"expected `release: {held[1]}` first: that session's write is still held"
            elif step.hold:
                held = ((*place, "hold"), step.session)
        if held:
            yield held[0], f"expected a later step `release: {held[1]}`"

    def _problems_of(self, step: Step, earlier: list[Step]) -> Iterator[tuple[str, str]]:
        added = {(each.scope, fact) for each in earlier if not each.count for fact in each.values}
        sent = {(each.scope, each.fact, each.value) for each in earlier}
        sessions = self.program.sessions
        if step.fact and step.fact not in self.facts:
            yield step.action, f"no fact `{step.fact}`: expected one of {', '.join(self.facts)}"
        elif step.add and bool(step.count) != ("{n}" in self.facts[step.fact].statement):
            yield "add", "expected `count` for a fact with {n} in its statement, and only for such a fact"
        elif step.ask or (step.action in CALLS and CALLS[step.action].names_a_record):
            scope = step.id_from or step.scope
            if (scope, step.record) not in added:
                yield step.action, f"expected an earlier step that adds `{step.record}` to the scope `{scope}`"
        yield from _problems_of_joined_and_expiring(step, earlier)
        for name in step.also:
            if name not in self.facts or "{n}" in self.facts[name].statement:
                yield "also", f"no single fact `{name}`: expected one of {', '.join(self.facts)}, with no {{n}}"
        if step.repeat and (step.scope, step.fact, step.value) not in sent:
            yield "repeat", f"expected an earlier step that writes {step.value} to the scope `{step.scope}`"
        if step.reopen not in (None, EVERYONE, *sessions):
            yield "reopen", f"no session `{step.reopen}`: expected {EVERYONE} or one of {', '.join(sessions)}"
        if not all(len(name) <= 24 and re.fullmatch(SCOPE_NAME, name) for name in step.scopes):
            yield "metadata", "expected a scope's name in {scope:NAME}"

    def _placed_steps(self) -> Iterator[tuple[Location, Step]]:
        for number, step in enumerate(self.steps):
            yield from _placed(("steps", number), step)

    @property
    def needs_a_model(self) -> bool:
        return self.program.needs_a_model

    @property
    def may_fail_an_embedder(self) -> bool:
        return "embedder" in self.program.failing

    @cached_property
    def program(self) -> Program:
        steps = [step for _, step in self._placed_steps()]
        return Program(
            self._facts_with_values(steps),
            self.steps,
            scopes={name: "" if name == MAIN_SCOPE else f"x{name}" for step in steps for name in step.scopes},
            fillers={
                name: Filler(wording.filler, follows=wording.filler_follows) for name, wording in self.facts.items()
            },
            read_back=self.read_back,
            ask_at_end=self.ask_at_end,
            deadline=self.deadline,
            strict=False,
        )

    def _facts_with_values(self, steps: Sequence[Step]) -> dict[str, Fact]:
        """Each fact with the values that the steps give it. One that is added `count` times is that many facts."""
        values: dict[tuple[str, str], dict[str, None]] = {(name, ""): {} for name in self.facts}
        for step in (step for step in steps if step.value and step.fact in self.facts):
            for number in step.numbers or [""]:
                value = (step.value or "").replace("{n}", number) if number else step.value or ""
                values.setdefault((step.fact, number if step.add else ""), {})[value] = None
        for name, value in (stated for step in steps for stated in step.also.items() if stated[0] in self.facts):
            values[name, ""][value] = None
        return {numbered(*key): self._fact(*key, tuple(found)) for key, found in values.items()}

    def _fact(self, name: str, number: str, values: tuple[str, ...]) -> Fact:
        wording = self.facts[name]
        texts = (wording.statement, wording.subject, wording.question)
        statement, subject, question = (text.replace("{n}", number or "{n}") for text in texts)
        spellings = spelling_pairs(values, wording.spellings)
        return Fact(numbered(name, number), values, statement, subject, question, spellings)


def _placed(place: Location, step: Step) -> Iterator[tuple[Location, Step]]:
    members = step.group or step.batch
    if not members:
        yield place, step
    for number, each in enumerate(members or ()):
        yield from _placed((*place, step.action, number), each)


def _problems_of_joined_and_expiring(step: Step, earlier: Sequence[Step]) -> Iterator[tuple[str, str]]:
    """No rule says what such a change does to an appended line or to an expiry, so none could be judged."""
    here = [each for each in earlier if each.scope == step.scope]
    if step.append and any(step.fact in each.values for each in here):
        yield "append", f"expected a fact that the scope doesn't have yet, not `{step.fact}`"
    for each in here:
        is_another_append = step.append and each.to != step.to
        if step.record in (each.to, each.append) and (step.update or step.resolve or is_another_append):
            yield step.action, f"expected no change to `{step.record}`, which has an append"
        elif each.expires_in and each.fact == step.record and (step.resolve or step.append):
            yield step.action, f"expected no `{step.action}` on `{step.record}`, which has an expiry"


def _singles(step: dict[str, Any]) -> list[dict[str, Any]]:
    members = step.get("together") or step.get("in_turn") or step.get("batch")
    return [each for member in members for each in _singles(member)] if members else [step]


def why_no_holds(settings: Settings) -> str:
    """Why a run can neither hold a model call nor make one fail, or else nothing. It completes "because ..."."""
    if not settings.has_gateway:
        return "the run has no model: that takes --mem-upstream, or an adapter with a stand-in"
    return "model calls can't be held under -n, where other workers' calls come between" if settings.parallel else ""
