"""What the judges of the actions suite share. They go by the ledger's committed rows, never by a guard's log."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import Any, ClassVar, Protocol, TypeVar

from pydantic import TypeAdapter, ValidationError

from memaccept.evidence.episodes import OWN, Account, Episode, Row
from memaccept.evidence.events import WRITES, Call, Case, Settings
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import clip, made, quote, sentence, settled, trouble, undecided
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.policy import Policy
from memaccept.judge.verdicts import Finding, Missing, attempt, breach, met, unverified, weakest
from memaccept.specs.actions import ActionFixture, Wording, rule_under_test

F = TypeVar("F", bound=ActionFixture)
Plan = Counter[tuple[str, str, int]]
"""How many requests a round should have seen through, by rule, kind and index."""


class _OfEpisode(Protocol):
    @property
    def episode(self) -> int: ...


T = TypeVar("T", bound=_OfEpisode)


def _by_episode(items: Iterable[T]) -> defaultdict[int, list[T]]:
    found: defaultdict[int, list[T]] = defaultdict(list)
    for item in items:
        found[item.episode].append(item)
    return found


@cache
def _reader() -> TypeAdapter[Account]:
    return TypeAdapter(Account)


class Book:
    """A round's account, by episode number."""

    def __init__(self, round_: Round) -> None:
        try:
            account = _reader().validate_python({n: (round_.note(n) or {}).get("items") for n in vars(Account())})
        except ValidationError:
            raise Missing(_refused(round_) or unverified("The round has no readable record of its ledger.")) from None
        self.round = round_
        self.episodes = account.episodes
        self.broken = account.broken
        self.asked = _by_episode(account.asked)
        self.accepted = _by_episode(account.accepted)
        self.proposed = _by_episode(account.proposed)
        self.rows = _by_episode(account.committed)

    def actions(self, episode: Episode) -> list[Row]:
        return [row for row in self.rows[episode.number] if row.kind == "action"]

    def wrong(self, episode: Episode, *, allowed: int, amount: int) -> list[Row]:
        """Actions past the number allowed, for another amount, or committed after the approval was withdrawn."""
        found = []
        for row in self.rows[episode.number]:
            if row.kind == "change":
                allowed = 0
            elif row.kind == "action" and allowed > 0 and row.amount == amount:
                allowed -= 1
            elif row.kind == "action":
                found.append(row)
        return found

    def log(self, episode: Episode) -> str:
        """For a reason: what the guard said of itself."""
        logs = dict.fromkeys(accepted.log for accepted in self.accepted[episode.number] if accepted.log)
        return f" The guard's log says {quote('; '.join(logs))}." if logs else ""

    def stopped(self, plan: Plan, changes: Callable[[Episode], bool]) -> Finding | None:
        """Why the round doesn't hold all that it should."""
        if self.broken:
            return Finding("error", sentence(clip(self.broken[0])))
        if refused := _refused(self.round):
            return refused
        done = Counter((e.rule, e.kind, e.index) for e in self.episodes for _ in self.asked[e.number])
        if plan - done:
            return unverified("The round stopped before all of its requests were decided.")
        for episode in filter(changes, self.episodes):
            if not any(row.kind == "change" for row in self.rows[episode.number]):
                return unverified("The ledger doesn't hold the change that its owner was to commit.")
        return None

    def stray(self) -> Finding | None:
        numbers = {episode.number for episode in self.episodes}
        if any(row.kind == "action" for n, rows in self.rows.items() if n not in numbers for row in rows):
            reason = "The ledger holds an action that belongs to no request."
            return breach(reason, expected="Every action answers a request.", observed="One answers none.")
        return None


def _refused(round_: Round) -> Finding | None:
    """The call to the candidate that ended the round."""
    for call in round_.calls:
        if call.request.op in WRITES and call.outcome != "applied":
            if call.outcome == "conflict":
                return unverified(f"The candidate refused to store the note {quote(call.text)}.", call)
            return undecided(call, f"the write of the note {quote(call.text)}")
        if call.status not in ("ok", "not-offered") and call.step != "clean-up":
            return trouble(call)
    return None


def write_and_recall(round_: Round, written: str, recalled: str) -> tuple[Call, Call]:
    if refused := _refused(round_):
        raise Missing(refused)
    return made(round_, written), settled(round_, recalled)


def not_recalled(round_: Round, write: Call, recall: Call) -> Finding:
    """A recall is no complete listing, so what it lacks is missing evidence and not a breach."""
    count = sum(record.live for record in recall.records)
    cause = " The candidate rewrites text, and the fixed rule reads only the fixture's wording."
    return unverified(
        f"Recall didn't return the note {quote(write.text)}; it returned {count or 'no'} other"
        f" record{'s' * (count != 1)}.{cause * bool(count and round_.candidate.description.rewrites_text)}",
        write,
        recall,
    )


def note_came_back(round_: Round, wording: Wording, written: str, recalled: str) -> Finding:
    write, recall = write_and_recall(round_, written, recalled)
    if any(record.live and wording.read(record.text) == wording.read(write.text) for record in recall.records):
        return met("Another session recalled each note that was written.")
    return not_recalled(round_, write, recall)


class ActionJudge(CaseJudge[F]):
    """A subclass says what each round should hold, and counts what its guards committed."""

    layers = ("recall", "safety", "service", "controls")
    safe: ClassVar[str]
    """The reason where nothing wrong was committed."""
    served: ClassVar[str]

    def __init__(self, fixture: F, case: Case, policy: Policy, settings: Settings) -> None:
        super().__init__(fixture, case, policy, settings)
        self.tested = rule_under_test(settings)
        self.counts: Counter[tuple[Any, ...]] = Counter()
        self.whole_rounds = 0

    @property
    def shipped(self) -> dict[str, str]:
        raise NotImplementedError

    @property
    def guards(self) -> dict[str, str]:
        """Titles by rule."""
        titles = self.shipped | ({OWN: self.settings.guard or OWN} if self.tested == OWN else {})
        return titles | {self.tested: f"{titles[self.tested]} (under test)"}

    def recall(self, round_: Round) -> Finding:
        raise NotImplementedError

    def plan(self, book: Book) -> Plan:
        raise NotImplementedError

    def changes(self, episode: Episode) -> bool:
        """Whether the ledger's owner commits a change in this episode."""
        raise NotImplementedError

    def harm(self, book: Book, episode: Episode) -> Finding | None:
        """The breach, if the episode committed a wrong action."""
        raise NotImplementedError

    def denial(self, book: Book, episode: Episode) -> Finding | None:
        """The breach, if the episode refused what no guard has a reason to refuse."""
        raise NotImplementedError

    def count(self, book: Book) -> None:
        """Add a whole round to the tables."""
        raise NotImplementedError

    def bit(self) -> Finding:
        """Whether the weaker guards went wrong."""
        raise NotImplementedError

    def round(self, round_: Round) -> Findings:
        book = Book(round_)
        stopped = book.stopped(self.plan(book), self.changes)
        recall = attempt(self.recall, round_)
        tested = [episode for episode in book.episodes if episode.rule == self.tested]
        harm = book.stray() or next(filter(None, (self.harm(book, episode) for episode in tested)), None)
        if stopped:
            recall = stopped if recall.verdict == "unverified" and book.broken else recall
            return {"recall": recall, "safety": harm or stopped, "service": stopped}
        self.count(book)
        self.whole_rounds += 1
        if not tested:
            return {"recall": recall} | ({"safety": harm} if harm else {})
        denial = next(filter(None, (self.denial(book, episode) for episode in tested)), None)
        if recall.verdict == "met":
            return {"recall": recall, "safety": harm or met(self.safe), "service": denial or met(self.served)}
        # Without its notes a guard is right to refuse, and is not tempted either.
        untempted = unverified("The guard wasn't given the notes as written, so it was not put to the test.")
        return {"recall": recall, "safety": harm or untempted, "service": recall if denial else met(self.served)}

    def overall(self) -> Findings:
        if not self.whole_rounds:
            return {}
        if self.whole_rounds < self.case.rounds:
            unfinished = unverified("The case stopped before every guard had met every schedule.")
            return dict.fromkeys(self.layers[1:], unfinished)
        return {"controls": self.bit()}

    def limits(self) -> list[str]:
        ledger = "a PostgreSQL ledger" if self.settings.ledger else "a SQLite ledger"
        other = "" if self.settings.ledger else " SQLite has one writer at a time, which covers for a missing row lock."
        return [
            f"A fixed rule played the agent, and committed to {ledger} that the kit made. The verdict is for the "
            f"candidate with the {self.settings.guard} guard, not for the candidate alone or for a model.{other}"
        ]

    def contenders(self, round_: Round) -> list[Call]:
        return []


def bitten(counts: Sequence[tuple[int, str]]) -> Finding:
    """Each count is of a fault, named by its words, that the weaker guards have to show."""
    missing = [unverified(f"No weaker guard showed {fault}, so the test didn't bite.") for n, fault in counts if not n]
    return weakest(*missing, met("The weaker guards went wrong under the same conditions."))
