"""The base class of every workflow."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Protocol

from memaccept.contract.adapter import Context
from memaccept.contract.records import Answer, Description, Listing, Query, Record, Where, Write, WriteResult


class Store(Protocol):
    """The candidate, as a workflow sees it: an adapter's methods, never async. Every call goes into the evidence."""

    def offers(self, operation: str) -> bool: ...
    def describe(self) -> Description: ...
    def create_scope(self, scope: str) -> str: ...
    def add(self, scope: str, write: Write) -> WriteResult: ...
    def update(self, scope: str, base: Record, write: Write) -> WriteResult: ...
    def recall(self, scope: str, query: Query) -> Listing: ...
    def clear(self, scope: str) -> None: ...
    def records(self, scope: str) -> Listing: ...
    def history(self, scope: str, record: Record) -> Listing: ...
    def resolve(self, scope: str, chosen: Record | None, seen: Sequence[Record], write: Write) -> WriteResult: ...
    def delete(self, scope: str, record: Record) -> WriteResult: ...
    def answer(self, scope: str, query: Query) -> Answer: ...
    def batch(self, scope: str, writes: Sequence[Write]) -> WriteResult: ...
    def append(self, scope: str, record: Record, write: Write) -> WriteResult: ...
    def add_expiring(self, scope: str, write: Write, expires_in: int) -> WriteResult: ...
    def records_where(self, scope: str, where: Where) -> Listing: ...
    def recall_where(self, scope: str, query: Query, where: Where) -> Listing: ...
    def delete_where(self, scope: str, where: Where) -> WriteResult: ...


class Workflow:
    """One session's code above the candidate. Each method means what it does in an `Adapter`.

    Override those that the workflow changes; the others pass straight on to `self.store`. An operation that
    has no method here, such as `batch`, is offered only by a workflow that defines it.
    """

    must_build: ClassVar[str] = "this workflow into every reader and writer"
    """Completes the report's sentence "The buyer must build ..."."""
    central: ClassVar[tuple[str, ...]] = ()
    """Methods that run in one process, on one instance, one call at a time, whichever session calls them."""

    def __init__(self, store: Store, context: Context) -> None:
        self.store = store
        self.context = context

    # The kit sets the store up and opens it, so these four are only for what the workflow itself needs.

    def setup(self) -> Mapping[str, str] | None:
        """Once, before any session, on an instance that is never opened. The result goes into `context.shared`."""
        return None

    def teardown(self) -> None:
        """Once, after every session has closed, on the same instance."""

    def open(self) -> None:
        """Get this instance ready. Its store is open already."""

    def close(self) -> None:
        """Release what `open` took."""

    def describe(self) -> Description:
        return self.store.describe()

    def create_scope(self, scope: str) -> str:
        return self.store.create_scope(scope)

    def add(self, scope: str, write: Write) -> WriteResult:
        return self.store.add(scope, write)

    def update(self, scope: str, base: Record, write: Write) -> WriteResult:
        return self.store.update(scope, base, write)

    def recall(self, scope: str, query: Query) -> Listing:
        return self.store.recall(scope, query)

    def clear(self, scope: str) -> None:
        self.store.clear(scope)

    def records(self, scope: str) -> Listing:
        return self.store.records(scope)

    def history(self, scope: str, record: Record) -> Listing:
        return self.store.history(scope, record)

    def resolve(self, scope: str, chosen: Record | None, seen: Sequence[Record], write: Write) -> WriteResult:
        return self.store.resolve(scope, chosen, seen, write)

    def delete(self, scope: str, record: Record) -> WriteResult:
        return self.store.delete(scope, record)

    def answer(self, scope: str, query: Query) -> Answer:
        return self.store.answer(scope, query)
