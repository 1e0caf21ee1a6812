"""Opening and removing scopes without harming anything that the run didn't write.

Removing a scope is the one call that can destroy other people's data: where an adapter or a store ignores the scope's
name, it empties a namespace that everyone shares. So a scope is removed only if it was empty when it was opened, no
stranger has shown in it since, and one scope's fact has been seen not to show in a second.
"""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from memaccept.contract import Description, Query, Record, Write
from memaccept.contract.operations import REMOVING
from memaccept.evidence.events import Call, Request, WhySpared
from memaccept.evidence.facts import token_of
from memaccept.harness.strangers import Screen

_PATIENCE_SECONDS = (0.25, 1.0, 4.0)
"""The waits between further looks at a removed scope, after the settle time."""


class Isolation(Enum):
    UNKNOWN = auto()
    APART = auto()
    SHARED = auto()


@dataclass
class Custody:
    """What a run has learnt about the candidate's scopes."""

    query: Query
    """It finds the run's first fact."""
    second_scope: str
    """A name that no round has."""
    crowded: bool
    screen: Screen = field(default_factory=Screen)
    isolation: Isolation = Isolation.UNKNOWN
    safe_to_clear: set[str] = field(default_factory=set)
    """The scopes that this process has seen to hold nothing but the run's own."""
    a_removal_was_ignored: bool = False
    alarm: str = ""
    """Why the run has to stop."""


class Caller(Protocol):
    """How a round makes the calls for its scopes."""

    description: Description

    def can(self, operation: str) -> bool: ...

    def make(self, request: Request, step: str) -> Call:
        """Make a call, and record it."""

    def peek(self, request: Request, step: str) -> Call:
        """Make a call that is recorded only if it is given to `keep`."""

    def keep(self, call: Call) -> None: ...


@dataclass(frozen=True)
class Removal:
    """What became of a scope."""

    spared: WhySpared | None = None
    """Why the kit deleted only its own records."""
    failure: str = ""
    """Why something of the run's may still be there."""


class Scopes:
    def __init__(self, custody: Custody, caller: Caller) -> None:
        self._custody = custody
        self._screen = custody.screen
        self._caller = caller

    def is_unused(self, scope: str) -> bool:
        """Look at a new scope before anything is written to it. If it holds other people's records, raise the alarm."""
        is_first = not self._screen.written
        looks = self._look(scope, [self._custody.query], both_ways=is_first)
        shown = {(record.id, record.text) for look in looks for record in look.records if record.text.strip()}
        most = max((len(look.records) for look in looks), default=0)
        # Beside other workers, a text with a token may be one of theirs.
        if self._screen.seen[scope].strangers or (shown and is_first and not self._custody.crowded):
            self._raise_alarm(scope, max(most, len(self._screen.seen[scope].strangers)))
            return False
        self._keep_those_with_records(looks)
        return True

    def _raise_alarm(self, scope: str, records: int) -> None:
        self._custody.isolation = Isolation.SHARED
        self._custody.alarm = (
            f"The new scope {scope} already shows records that this run didn't write ({records:,}), so the kit "
            "stopped, and wrote nothing to it and removed nothing from it. The scope's name is probably not reaching "
            "the candidate, which then uses a namespace that others share: check how the adapter or the profile sends "
            "it, such as `userId` for `user_id`. The records may be real, so their text was not kept."
        )

    def may_change(self, request: Request) -> bool:
        """Whether a workload's call is sure to touch nothing but what the run wrote."""
        if request.operation.effect in REMOVING and not request.base:
            return self._why_spare(request.scope) is None
        if self._custody.isolation is not Isolation.SHARED and not self._screen.strangers:
            return True
        named = [*request.seen, *filter(None, [request.base])]
        return all(self._screen.written.is_own_anywhere(record.text) for record in named)

    def remove(self, scope: str) -> Removal:
        """Remove a scope or, where that isn't safe, the run's own records in it. Then read it back."""
        if why := self._why_spare(scope):
            return Removal(why, self.delete_own_records(scope))
        self._custody.safe_to_clear.add(scope)
        cleared = self._caller.make(Request("clear", scope), "clean-up") if self._caller.can("clear") else None
        if cleared is None or cleared.status == "not-offered":
            return Removal(failure=self.delete_own_records(scope))
        if not cleared.ok:
            return Removal(failure=cleared.detail or cleared.status)
        if remaining := self._what_stays(scope):
            self._custody.a_removal_was_ignored = True
            self._keep_those_with_records(remaining)
            return Removal(failure="the candidate acknowledged the removal, and kept the records")
        del self._screen.seen[scope]
        return Removal()

    def look_over(self, scope: str) -> None:
        """For a scope of an earlier run, in which anything may have happened since.

        A run that was killed has not recorded its last write, so any text with one of the kit's tokens is its own.
        """
        for look in self._look(scope, self._queries(scope), both_ways=True):
            for record in look.records:
                if token_of(record.text):
                    self._screen.written.add(Request("add", scope, Write(record.text, "")), scope)

    def _why_spare(self, scope: str) -> WhySpared | None:
        custody, strangers = self._custody, self._screen.seen[scope].strangers
        if custody.isolation is Isolation.UNKNOWN and not strangers:
            self._compare_with_a_second_scope(scope)
        is_unproven = custody.isolation is Isolation.UNKNOWN and not self._is_seen_to_be_ours(scope)
        if strangers:
            return "strangers"
        if custody.isolation is Isolation.SHARED:
            return "shared"
        return "unproven" if is_unproven else None

    def _compare_with_a_second_scope(self, scope: str) -> None:
        """A store with keyword recall and no listing gives no other sign that all its scopes are one."""
        queries, second = self._queries(scope), self._custody.second_scope
        if not self._own_records(scope, self._look(scope, queries)):
            return
        if self._caller.can("create_scope"):
            created = self._caller.peek(Request("create_scope", second), "second-scope")
            if not created.ok:
                return
            second = created.result
        looks = self._look(second, queries, both_ways=True)
        if strangers := self._screen.seen[second].strangers:
            self._raise_alarm(second, len(strangers))
        elif any(self._screen.written.resembles(each.text) for look in looks for each in look.records if each.text):
            self._custody.isolation = Isolation.SHARED
            self._keep_those_with_records(looks)
        elif not any(look.throttled or look.status in ("timeout", "unreachable") for look in looks):
            # Any other failure is how some products answer for a scope that has never been written to.
            self._custody.isolation = Isolation.APART
            self._caller.peek(Request("clear", second), "second-scope")

    def _is_seen_to_be_ours(self, scope: str) -> bool:
        """With no fact to compare by, a complete listing will do, unless it has failed to show the run's writes."""
        seen = self._screen.seen[scope]
        if seen.acknowledged_a_write and not seen.showed_a_write:
            return False
        listings = [look for look in self._look(scope, []) if look.ok and look.complete]
        return any(len(self._own_records(scope, [each])) == len(each.records) for each in listings)

    def delete_own_records(self, scope: str) -> str:
        """Returns why some may be left, or else nothing."""
        seen = self._screen.seen[scope]
        if not self._screen.written.was_sent_to(scope):
            return ""
        if not self._caller.can("delete"):
            return "the adapter can't delete a record by its id"
        tried: set[tuple[str, str]] = set()
        while True:
            found = [*self._own_records(scope, self._look(scope, self._queries(scope))), *seen.never_read.values()]
            untried = {(each.id, each.text): each for each in found if (each.id, each.text) not in tried}
            if not untried:
                break
            tried |= untried.keys()
            for record in {record.id: record for record in untried.values()}.values():
                deleted = self._caller.make(Request("delete", scope, base=record), "clean-up")
                if not deleted.ok:
                    return deleted.detail or deleted.status
        if self._what_stays(scope):
            return "the candidate kept the run's records when they were deleted by id"
        return "" if tried or seen.showed_a_write else "no read showed what the run wrote, so none could be deleted"

    def _what_stays(self, scope: str) -> list[Call]:
        """The reads that still show records of the run, once the candidate has had time to remove them."""
        waits = [0.0, self._caller.description.settle_seconds]
        if not self._custody.a_removal_was_ignored:
            waits += _PATIENCE_SECONDS
        for seconds in waits:
            time.sleep(seconds)
            looks = self._look(scope, self._queries(scope))
            if not self._own_records(scope, looks):
                return []
        return looks

    def _look(self, scope: str, queries: Iterable[Query], *, both_ways: bool = False) -> list[Call]:
        """List a scope and, where that doesn't show all of it, recall from it."""
        looks = []
        if self._caller.can("records"):
            looks.append(self._caller.peek(Request("records", scope), "look"))
        if both_ways or not any(look.complete for look in looks):
            looks += [self._caller.peek(Request("recall", scope, query=query), "look") for query in queries]
        return looks

    def _queries(self, scope: str) -> list[Query]:
        return list(self._screen.seen[scope].queries) or [self._custody.query]

    def _own_records(self, scope: str, looks: Iterable[Call]) -> list[Record]:
        records = (record for look in looks for record in look.records if record.live)
        return [record for record in records if self._screen.written.is_own(record.text, scope)]

    def _keep_those_with_records(self, looks: Iterable[Call]) -> None:
        """They show a leak or a removal that didn't work, which is for the judge."""
        for look in looks:
            if look.records:
                self._caller.keep(look)
