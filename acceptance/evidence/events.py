"""The lines of `evidence.jsonl`.

This format has to last. A field at its default is left out of the file, so a field is only ever
added, with a default, and no default ever changes.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Literal, Self

from memaccept.contract import Description, Outcome, Query, Record, Where, Write
from memaccept.contract.operations import Operation, operation_named
from memaccept.evidence.facts import Fact

FORMAT = 1
SANITY = "sanity"
"""The id of the sequential check that every run starts with."""
LIBRARY = "PYTHON"
CONFLICT = "conflict"
"""A grader's reading of an answer which says that the values disagree, or asks which is right."""

PAIRS_PLANNED, PAIRS_COVERED = "pairs-planned", "pairs-covered"
"""Notes on the pairs of dimensions that generated programs are to cover, and have covered."""
CROWD = "crowd"
"""A note that the scope, from now on, holds invented records whose writes are not in this round."""
SIZE = "size"
"""A note that ends the writes and questions at one size of a growing scope."""
FILES = "files"
"""A note on a search of the data folder: by text, the `files` that hold it. It is empty if there is no folder."""

FAILED_DATABASE, FAILED_EMBEDDER = "a failed database", "a failed embedder"
"""The `kind` in a note on a fault behind the product."""

OWN_DATA = "own-data"
"""The scenario whose cases have the buyer's own facts."""
LOOKED_AGAIN = "looked-again"
"""A note on a crowded round whose last reads were repeated. Its `changed` says whether they then showed more."""

WITHHELD = "[withheld]"
"""In the place of a text that has nothing of the run's facts in it, and so may be a real customer's."""

WhySpared = Literal["strangers", "shared", "unproven"]
"""Such a text showed in the scope; one scope's fact showed in another; or nothing showed that scopes are apart."""
CallStatus = Literal["ok", "not-offered", "unavailable", "timeout", "killed", "interrupted", "unreachable", "error"]
Stance = Literal["asserts", "defers", "unknown", "unclear"]


@dataclass(frozen=True)
class Signer:
    role: str
    identity: str | None = None


@dataclass(frozen=True)
class OwnCode:
    """Code in the run that the kit doesn't ship."""

    role: str
    """`adapter`, `workflow`, `answerer` or `grader`."""
    name: str
    """Such as `layer.py:Checked`, with no folder."""
    sha256: str = ""
    """Of the one file that it is in."""
    extends: str = ""
    """The shipped adapter or workflow that it is a subclass of."""


@dataclass(frozen=True)
class FactsGiven:
    """The buyer's file of facts. The bundle has no copy of it."""

    name: str
    sha256: str
    texts: int
    questions: int
    is_the_example: bool = False
    """It is the kit's fictional file, in the place of one of the buyer's."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How the run was set up, with credentials masked."""

    adapter: str
    options: dict[str, str] = field(default_factory=dict)
    label: str = ""
    workflow: str = "direct"
    answerer: str = "reader"
    model: str | None = None
    model_url: str | None = None
    upstream: str | None = None
    """The model behind the gateway."""
    stand_in: bool = False
    """The adapter's script answered in place of a model."""
    parallel: bool = False
    guard: str | None = None
    ledger: str | None = None
    suites: tuple[str, ...] = ()
    required: tuple[str, ...] = ()
    """The fixtures that were asked for by name, and not only as part of a suite."""
    rounds: int = 20
    writers: int | None = None
    programs: int = 100
    timeout: float = 30.0
    rate: float | None = None
    seed: int = 0
    can_restart: bool = False
    policy_digest: str = ""
    command: str = ""
    buyer: str = ""
    purpose: str = ""
    criteria: tuple[str, ...] = ()
    deviations: tuple[str, ...] = ()
    residual_risks: tuple[str, ...] = ()
    signers: tuple[Signer, ...] = ()
    own_code: tuple[OwnCode, ...] = ()
    product: str = ""
    """NAME==VERSION, where `memaccept try` installed the candidate."""
    installed: dict[str, str] = field(default_factory=dict)
    """The version of everything that it installed."""
    handed_over: tuple[str, ...] = ()
    """The keys of the plan, and of its adapter options, whose values it chose for this one run."""
    facts: FactsGiven | None = None
    crowd: int = 0
    tries_erasure: bool = False
    """The run has a data folder to search, or its policy requires erasure."""
    grader: str | None = None
    database: str = ""
    """In words, the product's database, where the run can make it fail."""
    embedder: bool = False
    """The run can make calls for embeddings fail."""

    @property
    def has_gateway(self) -> bool:
        return self.stand_in or self.upstream is not None

    @property
    def has_private_facts(self) -> bool:
        return self.facts is not None and not self.facts.is_the_example


@dataclass(frozen=True)
class Aim:
    """What a case is there to try. It is all that the judge knows of the case."""

    tries: tuple[str, ...] = ()
    """What every round has to try: a guarantee's id, or `id:trial` for one way of putting it to the test."""
    facts: tuple[Fact, ...] = ()
    once: tuple[str, ...] = ()
    """Those of the `tries` that one round of the case is enough for."""
    needs: tuple[str, ...] = ()
    """The optional operations without which it can't be tried, besides `records`."""
    race: bool = False
    """In some round, two writes have to overlap."""
    first: str = ""
    """The session that has to finish first in such a round."""
    tries_all: bool = False
    """It is also there to try whatever else its steps bring about, so a doubt about any guarantee counts."""
    asserts: bool = False
    """It is a buyer's own test, with assertions of its own."""
    if_undecided: Literal["unverified", "not-tested", "go-on"] = "unverified"
    """What follows where the candidate can't do what the case asks, or what it did can't be told."""
    controlled: bool = False
    """Its rounds have control scopes, where nothing is held or failed. A breach counts only if none of them has it."""
    limits: tuple[str, ...] = ()
    """What the case can't establish, a sentence each."""
    layers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    lowered_by: str = "common"
    """These two are in older evidence, and only `older` reads them."""


@dataclass(frozen=True, kw_only=True)
class Case:
    """One planned case. `variant` tells the workload which of its cases this is."""

    id: str
    scenario: str
    fixture: str = ""
    variant: str = ""
    title: str = ""
    sessions: int = 2
    rounds: int = 1
    """The fewest rounds that complete the case."""
    calls: int = 0
    """About how many calls it records."""
    calls_without_batches: int = 0
    """About how many more it makes where the candidate has no batches."""
    scopes: int = 1
    """About how many scopes it opens."""
    guarded: bool = False
    """Its verdict is for the candidate together with the run's guard."""
    waits: bool = False
    """It has a long wait, so it may begin before the other cases and end after them."""
    parts: int = 1
    """Into how many parts a parallel run may divide it: the number of its rounds, if none depends on another."""
    aim: Aim | None = None
    """None in the oldest evidence, for which `older` has it."""


@dataclass(frozen=True)
class Request:
    """One operation and its arguments."""

    op: str
    scope: str = ""
    write: Write | None = None
    base: Record | None = None
    seen: tuple[Record, ...] = ()
    query: Query | None = None
    value: str | None = None
    """The fact's value that the write states. It is for the judge; no adapter sees it, or the next two."""
    fact: str = ""
    """The fact's name, where its value alone doesn't tell."""
    resolves: bool = False
    """This update is an operator's decision, made so because the candidate has no `resolve`."""
    more: dict[str, Any] = field(default_factory=dict)
    """The arguments that have no field here."""
    parts: tuple["Request", ...] = ()
    """The adds of a batch."""

    @classmethod
    def of(cls, op: str, *arguments: Any) -> Self:
        """From the arguments of the adapter's method."""
        operation = operation_named(op)
        given = dict(zip(operation.arguments, arguments, strict=True))
        more = {name: given.pop(name) for name in operation.more}
        seen = tuple(given.pop("seen", ()))
        parts = tuple(cls("add", given["scope"], write) for write in given.pop("writes", ()))
        return cls(op, seen=seen, more=more, parts=parts, **given)

    @property
    def where(self) -> Where | None:
        """The filter of a read or a deletion."""
        return self.more.get("where")

    @property
    def writes(self) -> tuple[Write, ...]:
        """All that it asks to have stored."""
        return tuple(each.write for each in (self, *self.parts) if each.write)

    @property
    def carried(self) -> Self:
        """A `run` whose writer may be killed carries a write. Any other request is its own."""
        return replace(self, op="update" if self.base else "add") if self.op == "run" and self.write else self

    @property
    def operation(self) -> Operation:
        return operation_named(self.op)

    @property
    def arguments(self) -> tuple[Any, ...]:
        """For the adapter's method."""
        operation = self.operation
        return tuple(self.more[name] if name in operation.more else getattr(self, name) for name in operation.arguments)


@dataclass(frozen=True)
class Exchange:
    """One request as it went to the candidate, and its reply. Credentials are masked, and long bodies are cut."""

    method: str
    """An HTTP method, `MCP` for a message to a server's standard input, or `LIBRARY` for a call to an SDK."""
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    body: str = ""
    status: int | None = None
    """None where no HTTP reply came."""
    reply: str = ""
    """Left out where the call's `raw` has it."""
    retry_after: float | None = None


@dataclass(frozen=True, kw_only=True)
class _Event:
    seq: int = 0


@dataclass(frozen=True, kw_only=True)
class RunStarted(_Event):
    type: Literal["run"] = "run"
    format: int
    kit_version: str
    run_id: str
    started_at: str
    settings: Settings
    machine: str = ""


@dataclass(frozen=True, kw_only=True)
class Planned(_Event):
    type: Literal["plan"] = "plan"
    cases: tuple[Case, ...] = ()
    fixtures: dict[str, Any] = field(default_factory=dict)
    not_tested: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Candidate(_Event):
    type: Literal["candidate"] = "candidate"
    description: Description
    operations: tuple[str, ...] = ()
    single_client: bool = False


@dataclass(frozen=True, kw_only=True)
class Control(_Event):
    """The run's own workers racing a store that is known to be faulty."""

    type: Literal["control"] = "control"
    exposed: int
    gaps_ns: tuple[int, ...]


@dataclass(frozen=True, kw_only=True)
class RoundStarted(_Event):
    type: Literal["round"] = "round"
    case: str
    scope: str
    label: str = ""
    data: dict[str, Any] = field(default_factory=dict)
    part: int = 0
    """Which part of a divided case it belongs to."""
    place: int = 0
    """Its place in the case's plan, from 1. A round that replaces another has the same. 0 in the evidence of 0.1.0."""
    crowded: bool = False
    """Other workers of the run were using the candidate too."""


@dataclass(frozen=True, kw_only=True)
class Call(_Event):
    """A request and what came of it. Times are nanoseconds on a clock that the round's sessions share."""

    type: Literal["call"] = "call"
    session: str
    step: str
    request: Request
    pid: int = 0
    started: int
    ended: int
    status: CallStatus = "ok"
    provoked: bool = False
    """The workload disturbed this call on purpose, so a time-out or a lost connection is expected."""
    may_be_refused: bool = False
    """A write of a size or a type that a product needn't take. An exception is then a refusal, and breaks nothing."""
    outcome: Outcome | None = None
    throttled: bool = False
    retry_after: float | None = None
    repeated: bool = False
    """It was throttled and made again, so a later call stands for it. Never a write."""
    records: tuple[Record, ...] = ()
    complete: bool = False
    answer: str | None = None
    result: Any = None
    detail: str = ""
    raw: str = ""
    wire: tuple[Exchange, ...] = field(default=(), repr=False)
    """What went over HTTP or MCP for this call. No verdict rests on it."""
    inner: tuple["Call", ...] = ()
    """The calls to the candidate that a workflow or an agent made on this call's behalf."""

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def text(self) -> str:
        """The text that this call sent."""
        return self.request.write.text if self.request.write else ""

    def overlaps(self, other: "Call") -> bool:
        return self.started < other.ended and other.started < self.ended


def overlapped(calls: Sequence[Call]) -> bool:
    """Whether any two of the calls were under way together."""
    return any(a.overlaps(b) for a, b in combinations(calls, 2))


@dataclass(frozen=True)
class Reading:
    """What a grader made of an answer that the rules couldn't read."""

    says: str | None = None
    """The value that the answer gives as current, `CONFLICT`, or None."""
    error: str = ""


@dataclass(frozen=True, kw_only=True)
class LabelledAnswer:
    """One of the shipped answers, and the grader's reading of it. Each field is a value, `CONFLICT` or None."""

    id: str
    label: str | None = None
    """What the answer says."""
    due: str
    """What it should have said."""
    reading: str | None = None


@dataclass(frozen=True, kw_only=True)
class GraderTried(_Event):
    type: Literal["grader"] = "grader"
    answers: tuple[LabelledAnswer, ...]


@dataclass(frozen=True, kw_only=True)
class Answered(_Event):
    """What an answerer said, given what the session's call in the same step retrieved."""

    type: Literal["answer"] = "answer"
    session: str
    step: str
    answerer: str
    text: str = ""
    stance: Stance | None = None
    """With `value` and `support`, given by the rule reader alone. Other answers are graded from `text`."""
    value: str | None = None
    support: tuple[int, ...] = ()
    """Positions among the retrieved records."""
    error: str = ""
    exchange: dict[str, Any] = field(default_factory=dict)
    """The request to a model and its reply."""
    reading: Reading | None = None


@dataclass(frozen=True, kw_only=True)
class ModelCall(_Event):
    """A request that the candidate sent through the gateway. Its times are on the clock of the calls."""

    type: Literal["model-call"] = "model-call"
    route: str
    """Its path under the upstream's base."""
    started: int
    ended: int
    session: str = ""
    call_started: int = 0
    """With `session`, the call that it was made for. It is unattributed where that can't be told."""
    status: int = 0
    """Of the reply, if one was sent."""
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    request: str = ""
    reply: str = ""
    held_until: int = 0
    fault: str = ""
    """How the workload made it fail."""
    trouble: str = ""
    """Why the model or the stand-in gave no answer, where no workload meant that."""
    unscripted: bool = False
    """The stand-in had no script for it."""

    @property
    def embeds(self) -> bool:
        return self.is_for_embeddings(self.route)

    @staticmethod
    def is_for_embeddings(route: str) -> bool:
        """Bedrock's `invoke` and Vertex's `predict` serve every kind of model, so there the model's name tells."""
        model, _, action = route.lower().replace(":", "/").rpartition("/")
        return "embed" in action or (action in ("invoke", "predict") and "embed" in model)

    def made_for(self, call: Call) -> bool:
        return (self.session, self.call_started) == (call.session, call.started)


@dataclass(frozen=True, kw_only=True)
class Note(_Event):
    """Something that a workload observed outside the candidate, such as the rows of a ledger."""

    type: Literal["note"] = "note"
    name: str
    data: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class RoundSetAside(_Event):
    """The open round has a long wait, and other rounds run meanwhile."""

    type: Literal["round-aside"] = "round-aside"


@dataclass(frozen=True, kw_only=True)
class RoundResumed(_Event):
    type: Literal["round-resumed"] = "round-resumed"
    scope: str


@dataclass(frozen=True, kw_only=True)
class RoundEnded(_Event):
    type: Literal["round-end"] = "round-end"
    events: int
    """How many events stand between the round's start and this one."""
    interrupted: bool = False
    left_behind: tuple[str, ...] = ()
    """The scopes in which something of the run's may remain."""
    spared: dict[str, WhySpared] = field(default_factory=dict)
    """The scopes that weren't safe to remove, so that only the run's own records were deleted."""
    strangers: int = 0
    """How many records with a withheld text showed for the first time."""
    throttled: bool = False
    """The candidate throttled a write, so only the round's breaches count, and another has to run in its place."""


@dataclass(frozen=True, kw_only=True)
class CaseEnded(_Event):
    type: Literal["case-end"] = "case-end"
    case: str
    rounds: int
    failure: str = ""
    """The assertion that failed in a buyer's own scenario."""
    throttled: str = ""
    """Why the case was given up, where the candidate kept throttling it."""
    part: int = 0
    parts: int = 1
    """A divided case ends once for each of its parts."""


@dataclass(frozen=True, kw_only=True)
class Problem(_Event):
    """The kit, the adapter or the set-up broke, outside any one call."""

    type: Literal["problem"] = "problem"
    message: str
    case: str | None = None


@dataclass(frozen=True, kw_only=True)
class RunEnded(_Event):
    type: Literal["end"] = "end"
    ended_at: str
    interrupted: str = ""


Event = (
    RunStarted
    | Planned
    | Candidate
    | Control
    | GraderTried
    | RoundStarted
    | Call
    | Answered
    | ModelCall
    | Note
    | RoundSetAside
    | RoundResumed
    | RoundEnded
    | CaseEnded
    | Problem
    | RunEnded
)
