"""The values that pass between the kit and an adapter."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from memaccept.contract.claims import Claim

Status = Literal["current", "disputed", "superseded"]
Outcome = Literal["applied", "conflict", "failed", "unknown"]
Where = dict[str, str | int | float | bool]
"""A filter. A record matches if its current metadata has every key, with exactly that value."""

MAX_REPLY_BYTES = 8 * 1024 * 1024
RESERVED_KEYS = (
    *("id", "type", "status", "created_at", "updated_at", "score", "role", "metadata", "user_id"),
    *("text", "data", "content", "memory", "document", "page_content", "value", "key"),
)
"""Keys of metadata that products are known to use for fields of their own."""


@dataclass(frozen=True)
class Record:
    """One stored text. Leave out what the candidate doesn't expose; never invent it."""

    id: str
    text: str
    revision: str | None = None
    status: Status | None = None
    actor: str | None = None
    based_on: str | None = None
    metadata: dict[str, Any] | None = None

    @property
    def live(self) -> bool:
        """Whether a reader would take this record as standing: current, disputed or unmarked."""
        return self.status != "superseded"


@dataclass(frozen=True)
class Write:
    """What a session wants stored. With no `metadata`, an update keeps what the record has."""

    text: str
    actor: str
    metadata: dict[str, Any] | None = None
    key: str = ""
    """An idempotency key: fresh for each write, repeated only in a deliberate resend."""


@dataclass(frozen=True)
class Query:
    """A question, and the words to search for in a candidate that can't take a question."""

    question: str
    keywords: str


@dataclass(frozen=True)
class WriteResult:
    """The candidate's reply to a write. `failed` means surely not applied; in doubt it is `unknown`."""

    outcome: Outcome
    record: Record | None = None
    _: KW_ONLY
    raw: Any = None
    detail: str = ""
    throttled: bool = False
    retry_after: float | None = None
    """With `throttled`, the seconds that the candidate asked its client to wait."""
    records: Sequence[Record] = ()
    """For a batch, in the place of `record`: one for each write, in the same order."""


@dataclass(frozen=True)
class Listing:
    """Records as the candidate returned them. Only a `complete` listing can prove an absence."""

    records: Sequence[Record]
    _: KW_ONLY
    complete: bool = False
    raw: Any = None
    detail: str = ""


@dataclass(frozen=True)
class Answer:
    """The candidate's own answer, and the records that it retrieved for it."""

    text: str
    records: Sequence[Record] = ()
    _: KW_ONLY
    raw: Any = None


@dataclass(frozen=True)
class Description:
    """What the integration's owner states about the candidate. The report prints it."""

    name: str
    version: str
    _: KW_ONLY
    storage: str = ""
    conflict_rule: str = ""
    rule: str | None = None
    """`last-write-wins`, `first-write-wins` or `actor-ranking`, where the candidate states one."""
    settle_seconds: float = 0.0
    rewrites_text: bool = False
    configuration: dict[str, Any] = field(default_factory=dict)
    limits: tuple[str, ...] = ()
    host: str = ""
    """Where the calls go, for a candidate on a network."""
    pace_seconds: float = 0.0
    """The least time between calls. The writes of one race still go together."""
    must_build: str = ""
    """Set by a workflow: what the buyer has to build to get the same behaviour."""
    recall_ignores_query: bool = False
    """Recall lists the scope and searches for nothing, so a fact that it leaves out was not missed."""
    parallel_calls: bool = False
    """One client takes two calls at once, as from an agent's parallel tool calls."""
    max_text_characters: int | None = None
    """The longest text that the vendor documents. No longer one is sent."""
    lacks: tuple[str, ...] = ()
    """Optional operations that the adapter has a method for, and this candidate or configuration doesn't offer."""
    takes_keys: bool = False
    """The product is given each write's key as an idempotency key, which is to hold within its scope."""
    claims: tuple[Claim, ...] = ()
    isolated_by_adapter: str = ""
    """Where the product has no scopes, how the adapter makes them. It completes "The adapter provides this, by ..."."""
