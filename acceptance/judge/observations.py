"""What a check reports. Each kind of observation has its words, and each observation the few calls that prove it."""

from dataclasses import dataclass
from enum import Enum, auto
from string import Formatter
from typing import ClassVar, Literal, NamedTuple

from memaccept.evidence.events import Call
from memaccept.judge.log.records import Absence, ReadOp, WriteOp
from memaccept.judge.verdicts import Verdict

SLOTS = frozenset(
    {"write", "other", "read", "scope", "its_scope", "other_scope", "value", "outcome", "fate"}
    | {"detail", "quoted", "raw", "answer", "answerer", "incomplete"}
)
"""What a kind's sentence may have in braces. `wording` fills them in."""


@dataclass(frozen=True, eq=False)
class Kind:
    verdict: ClassVar[Verdict | Literal["remark"]]
    id: str
    says: str = "{detail}"
    """Its sentence, with no capital and no full stop."""

    def __post_init__(self) -> None:
        if unknown := {slot for _, slot, _, _ in Formatter().parse(self.says) if slot} - SLOTS:
            raise ValueError(f"The sentence of `{self.id}` has {{{min(unknown)}}}: expected one of {sorted(SLOTS)}.")

    def seen(
        self,
        write: WriteOp | None = None,
        other: WriteOp | None = None,
        read: ReadOp | None = None,
        *,
        detail: str = "",
        also: tuple[Call, ...] = (),
        by_absence: bool = False,
        observed: str = "",
        lasted: int = 0,
    ) -> "Observation":
        return Observation(self, write, other, read, detail, also, by_absence, observed=observed, lasted=lasted)


@dataclass(frozen=True, eq=False, kw_only=True)
class Breach(Kind):
    """A kind of anomaly."""

    verdict = "not-met"
    expected: str
    """What a candidate that keeps the guarantee does."""
    title: str
    story: str
    """With `title`, for a reader who is not an engineer: what happened, in two or three everyday sentences."""


class Source(Enum):
    """Where a doubt comes from."""

    CANDIDATE = auto()
    """It can't do what was asked, or doesn't show what it did."""
    RUN = auto()
    """The run went badly, and another may go better."""
    MODEL = auto()
    """A guarantee was broken, but the candidate's model chose so even with nothing held or failed."""
    POSSIBLE_BREACH = auto()
    """There is a sign of a breach, and nothing shows whether the candidate is to blame."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Doubt(Kind):
    """A way in which evidence can be missing."""

    verdict = "unverified"
    source: Source = Source.CANDIDATE
    remedy: str = ""
    """What would decide it."""


@dataclass(frozen=True, eq=False)
class Mishap(Kind):
    """A way in which the kit, the adapter or the set-up can break."""

    verdict = "error"


@dataclass(frozen=True, eq=False)
class Remark(Kind):
    """No breach, but something that a buyer should know. It joins the run's limits."""

    verdict = "remark"


@dataclass(frozen=True, eq=False, kw_only=True)
class Trial(Kind):
    """A way in which a guarantee is put to the test. A case names it as `guarantee:trial`."""

    verdict = "met"
    under: str
    """The circumstance in which the guarantee held, in a few words. It may have {lasted}."""
    suffices: bool = True
    """False for a trial that shows an operation to work, and doesn't by itself put the guarantee to the test."""


class Observation(NamedTuple):
    kind: Kind
    write: WriteOp | None = None
    other: WriteOp | None = None
    read: ReadOp | None = None
    detail: str = ""
    also: tuple[Call, ...] = ()
    """Further witnesses."""
    by_absence: bool = False
    """The breach is that something is not there. A kit error in the round could also explain that."""
    expected: str = ""
    observed: str = ""
    """These two replace the kind's own words."""
    postscript: str = ""
    """A sentence that follows the kind's own: what the round did to bring the breach about."""
    in_its_favour: str = ""
    """A sentence that follows what was observed: what else the round showed, which a vendor could rightly add."""
    lasted: int = 0
    """For a trial: for how many nanoseconds the guarantee was seen to hold."""

    @property
    def verdict(self) -> Verdict | Literal["remark"]:
        return self.kind.verdict

    @property
    def is_breach(self) -> bool:
        return isinstance(self.kind, Breach)

    @property
    def fact(self) -> str:
        """The fact that it is about, where that is known."""
        if self.write:
            return self.write.fact
        return self.read.asks.name if self.read and self.read.asks else ""

    @property
    def witnesses(self) -> list[Call]:
        operations = (operation.call for operation in (self.write, self.other, self.read) if operation)
        return sorted({call.seq: call for call in (*operations, *self.also)}.values(), key=lambda call: call.seq)


Observations = dict[str, list[Observation]]
"""By guarantee."""

UNCLEAR_RECORD = Doubt(
    "unclear-record",
    "a rewritten record doesn't state one clear value: {quoted}",
    remedy="A person has to read the rewritten record, or the product has to be set to store text as it is written.",
)


def missing(kind: Breach, absence: Absence, other: WriteOp | None = None) -> Observation:
    """An anomaly that rests on a write's absence, unless a rewritten record may be that write."""
    if absence.unclear:
        return UNCLEAR_RECORD.seen(absence.write, read=absence.read, detail=absence.unclear.text)
    return kind.seen(absence.write, other, absence.read, by_absence=True)
