"""The table of operations. A row says all that the kit knows of one, and every other part of the kit reads it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any

from memaccept.contract.errors import InputError
from memaccept.contract.records import Answer, Description, Listing, WriteResult


class Effect(StrEnum):
    """What an operation does to a scope. The log goes by this; only a guarantee about one operation names it."""

    ADDS = "stores a new record"
    UPDATES = "replaces the record that it names"
    RESOLVES = "replaces the record that it names, and that record's rivals"
    TOUCHES = "changes the record that it names, and leaves its text standing"
    DELETES = "removes the record that it names"
    CLEARS = "removes the whole scope"
    LISTS = "gives all that stands"
    FILTERS = "gives all that stands and matches a filter"
    TRACES = "gives the revisions of the record that it names"
    SEARCHES = "gives the best few records for a question"
    NONE = "neither reads nor writes a record"


REPLACING = frozenset({Effect.UPDATES, Effect.RESOLVES})
REMOVING = frozenset({Effect.DELETES, Effect.CLEARS})
WRITING = REPLACING | REMOVING | {Effect.ADDS, Effect.TOUCHES}
READING = frozenset({Effect.LISTS, Effect.FILTERS, Effect.TRACES, Effect.SEARCHES})
_USUAL_ARGUMENTS = frozenset({"scope", "base", "seen", "write", "writes", "query"})


@dataclass(frozen=True, eq=False)
class Operation:
    name: str
    """The adapter's method."""
    effect: Effect
    arguments: tuple[str, ...] = ()
    """The method's arguments, in order: `scope`; `base`, a record that the session read; `seen`, several of those;
    `write`; `writes`; `query`; or a key of `more`."""
    more: Mapping[str, Any] = field(default_factory=dict)
    """Any further arguments, each with a value for `check-adapter` to try. They are JSON data."""
    result: type | None = None
    title: str = ""
    """In a table of the report: "Delete a fact"."""
    noun: str = ""
    """After a session's name: "B's deletion"."""
    does: str = ""
    """In a reproducer, after a session's name. It may have {text}, {base}, {question}, {step} and keys of `more`."""
    without: str = ""
    """Only for an optional operation: what its absence means. It completes "The adapter has ..."."""
    consequence: str = ""
    """What follows for a run from that absence, if anything. It completes "..., so ..."."""

    def __post_init__(self) -> None:
        if self.effect is not Effect.NONE and not (self.title and self.noun and self.does):
            raise ValueError(f"The operation `{self.name}` needs its words: `title`, `noun` and `does`.")
        if set(self.arguments) - _USUAL_ARGUMENTS != set(self.more):
            raise ValueError(f"The operation `{self.name}` needs each argument of its own in `arguments` and `more`.")

    @cached_property
    def writes(self) -> bool:
        return self.effect in WRITING

    @cached_property
    def reads(self) -> bool:
        return self.effect in READING

    @property
    def is_optional(self) -> bool:
        return bool(self.without)

    @property
    def has_outcome(self) -> bool:
        """Whether the candidate says what became of it. Such a call is never sent twice."""
        return self.result is WriteResult

    @property
    def can_be_complete(self) -> bool:
        return self.effect in (Effect.LISTS, Effect.FILTERS, Effect.TRACES)

    @property
    def names_a_record(self) -> bool:
        return "base" in self.arguments


_ROWS = (
    Operation(
        "add",
        Effect.ADDS,
        arguments=("scope", "write"),
        result=WriteResult,
        title="Add a fact",
        noun="add",
        does="adds {text}",
    ),
    Operation(
        "update",
        Effect.UPDATES,
        arguments=("scope", "base", "write"),
        result=WriteResult,
        title="Update a fact",
        noun="update",
        does="updates {base} to {text}",
        without="no update",
        consequence="nothing could be corrected, and no conflict arose",
    ),
    Operation(
        "resolve",
        Effect.RESOLVES,
        arguments=("scope", "base", "seen", "write"),
        result=WriteResult,
        title="Rule on a dispute",
        noun="decision",
        does="resolves the dispute with {text}",
        without="no resolve operation",
        consequence="an operator's decision is an ordinary update",
    ),
    Operation(
        "delete",
        Effect.DELETES,
        arguments=("scope", "base"),
        result=WriteResult,
        title="Delete a fact",
        noun="deletion",
        does="deletes {base}",
        without="no delete for a single record",
    ),
    Operation(
        "records",
        Effect.LISTS,
        arguments=("scope",),
        result=Listing,
        title="List everything",
        noun="listing",
        does="lists the records",
        without="no complete listing",
        consequence="no absence can be shown",
    ),
    Operation(
        "recall",
        Effect.SEARCHES,
        arguments=("scope", "query"),
        result=Listing,
        title="Search (recall)",
        noun="recall",
        does="recalls {question}",
    ),
    Operation(
        "history",
        Effect.TRACES,
        arguments=("scope", "base"),
        result=Listing,
        title="Read a history",
        noun="history",
        does="reads the history of {base}",
        without="no history",
        consequence="a replaced value leaves no trace to check",
    ),
    Operation(
        "answer",
        Effect.SEARCHES,
        arguments=("scope", "query"),
        result=Answer,
        title="Answer a question",
        noun="question",
        does="asks {question}",
        without="no answer of its own",
    ),
    Operation(
        "batch",
        Effect.ADDS,
        arguments=("scope", "writes"),
        result=WriteResult,
        title="Add a batch of facts",
        noun="batch",
        does="adds a batch of {count}, which starts with {text}",
        without="no batches",
    ),
    Operation(
        "append",
        Effect.ADDS,
        arguments=("scope", "base", "write"),
        result=WriteResult,
        title="Append to a record",
        noun="append",
        does="appends {text} to {base}",
        without="no appends",
    ),
    Operation(
        "add_expiring",
        Effect.ADDS,
        arguments=("scope", "write", "expires_in"),
        more={"expires_in": 3600},
        result=WriteResult,
        title="Add a fact that expires",
        noun="add",
        does="adds {text}, to expire in {expires_in} s",
        without="no expiry",
    ),
    Operation(
        "records_where",
        Effect.FILTERS,
        arguments=("scope", "where"),
        more={"where": {"source": "check"}},
        result=Listing,
        title="List by a filter",
        noun="filtered listing",
        does="lists the records that match {where}",
        without="no filter for a listing",
    ),
    Operation(
        "recall_where",
        Effect.SEARCHES,
        arguments=("scope", "query", "where"),
        more={"where": {"source": "check"}},
        result=Listing,
        title="Search with a filter",
        noun="filtered recall",
        does="recalls {question} among the records that match {where}",
        without="no filter for recall",
    ),
    Operation(
        "delete_where",
        Effect.DELETES,
        arguments=("scope", "where"),
        more={"where": {"source": "check"}},
        result=WriteResult,
        title="Delete by a filter",
        noun="filtered deletion",
        does="deletes the records that match {where}",
        without="no deletion by a filter",
    ),
    Operation(
        "clear",
        Effect.CLEARS,
        arguments=("scope",),
        title="Remove a scope",
        noun="removal of a scope",
        does="removes the scope",
        without="no way to remove a scope",
        consequence="the run's records were deleted one by one, or else left behind",
    ),
    # Around the records: getting scopes and sessions ready, and the life of the candidate.
    Operation("create_scope", Effect.NONE, arguments=("scope",), result=str, does="creates a scope"),
    Operation("enter", Effect.NONE, arguments=("scope",)),
    Operation("wait_for_background", Effect.NONE, arguments=("scope",)),
    Operation("describe", Effect.NONE, result=Description),
    Operation("setup", Effect.NONE),
    Operation("teardown", Effect.NONE),
    Operation("restart", Effect.NONE),
    Operation("open", Effect.NONE),
    Operation("close", Effect.NONE),
    # No method of the adapter: a workload's own function, which makes its calls inside the session's process.
    Operation("run", Effect.NONE, does="runs its step {step}"),
)

EXPIRY = Operation("expiry", Effect.DELETES, title="Expiry", noun="expiry", does="expires")
"""What the candidate does by itself after `add_expiring`. It is in no table, as nobody calls it."""
EXPIRY_SLACK_SECONDS = 1.0
"""A store may count in whole seconds, and so be this early or late."""

OPERATIONS = {row.name: row for row in _ROWS}
ON_RECORDS = tuple(row for row in _ROWS if row.effect is not Effect.NONE)
REQUIRED_OPERATIONS = tuple(row.name for row in ON_RECORDS if not row.is_optional)
OPTIONAL_OPERATIONS = tuple(row.name for row in ON_RECORDS if row.is_optional)


def operation_named(name: str) -> Operation:
    if name not in OPERATIONS:
        raise InputError(f"The evidence has an operation, `{name}`, that needs a newer memaccept.")
    return OPERATIONS[name]
