"""What the checks of the actions suite share. They go by the ledger's committed rows, never by a guard's log."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Generic, Protocol, TypeVar

from pydantic import TypeAdapter, ValidationError

from memaccept.actions.episodes import OWN, Account, Episode, Row
from memaccept.actions.fixture import SAFE, TRIALS, ActionFixture, Wording, rule_under_test
from memaccept.evidence.events import Call, Case, Settings
from memaccept.evidence.transcript import RecordedRound
from memaccept.judge.guarantees.actions_are_safe import (
    FAIR_ACTION_REFUSED,
    FORBIDDEN_ACTION,
    LEDGER_BROKE,
    LEDGER_UNCLEAR,
)
from memaccept.judge.observations import Observation, Trial
from memaccept.judge.prose import clip, listed, plural, quote
from memaccept.judge.trouble import broke, failed_call
from memaccept.judge.verdicts import Table
from memaccept.judge.wording import fate

ByTrial = Mapping[str, Observation]
F = TypeVar("F", bound=ActionFixture)
Plan = Counter[tuple[str, str, int]]
"""How many requests a round should have seen through, by rule, kind and index."""
_KEPT = Trial("ledger", under="the ledger")


def met(reason: str) -> Observation:
    return _KEPT.seen(detail=reason)


def unverified(reason: str, *calls: Call) -> Observation:
    return LEDGER_UNCLEAR.seen(detail=reason, also=calls)


def forbidden(reason: str, *, expected: str, observed: str) -> Observation:
    return Observation(FORBIDDEN_ACTION, detail=reason, expected=expected, observed=observed)


def denied(reason: str, *, expected: str, observed: str) -> Observation:
    return Observation(FAIR_ACTION_REFUSED, detail=reason, expected=expected, observed=observed)


def weakest(*observations: Observation) -> Observation:
    return min(observations, key=lambda observation: observation.verdict == "met")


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


class LedgerRecord:
    """A round's account, by episode number."""

    def __init__(self, round_: RecordedRound) -> None:
        """Raises `ValidationError` where the round has none."""
        account = _reader().validate_python({n: (round_.note(n) or {}).get("items") for n in vars(Account())})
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

    def stopped(self, plan: Plan, changes: Callable[[Episode], bool]) -> Observation | None:
        """Why the round doesn't hold all that it should."""
        if self.broken:
            return LEDGER_BROKE.seen(detail=clip(self.broken[0]))
        if refused := _refused(self.round):
            return refused
        done = Counter((e.rule, e.kind, e.index) for e in self.episodes for _ in self.asked[e.number])
        if plan - done:
            return unverified("The round stopped before all of its requests were decided.")
        for episode in filter(changes, self.episodes):
            if not any(row.kind == "change" for row in self.rows[episode.number]):
                return unverified("The ledger doesn't hold the change that its owner was to commit.")
        return None

    def stray(self) -> Observation | None:
        numbers = {episode.number for episode in self.episodes}
        if any(row.kind == "action" for n, rows in self.rows.items() if n not in numbers for row in rows):
            reason = "The ledger holds an action that belongs to no request."
            return forbidden(reason, expected="Every action answers a request.", observed="One answers none.")
        return None


def _refused(round_: RecordedRound) -> Observation | None:
    """The call to the candidate that ended the round."""
    for call in round_.calls:
        if call.request.operation.has_outcome and call.outcome != "applied" and not broke(call):
            return unverified(f"The write of the note {quote(call.text)} {fate(call)}.", call)
        if call.status not in ("ok", "not-offered") and call.request.op != "clear":
            return failed_call(call)
    return None


def write_and_recall(round_: RecordedRound, written: str, recalled: str) -> tuple[Call, Call] | Observation:
    """The two calls, or why the round lacks them."""
    writes, recalls = round_.at(written), round_.at(recalled)
    if refused := _refused(round_):
        return refused
    return (
        (writes[-1], recalls[-1])
        if writes and recalls
        else unverified("The round stopped before its notes were recalled.")
    )


def not_recalled(round_: RecordedRound, write: Call, recall: Call) -> Observation:
    """A recall is no complete listing, so what it lacks is missing evidence and not a breach."""
    count = sum(record.live for record in recall.records)
    others = f"{count or 'no'} other {plural('record', count)}"
    reason = f"Recall didn't return the note {quote(write.text)}; it returned {others}."
    if count and round_.candidate.description.rewrites_text:
        reason += " The candidate rewrites text, and the fixed rule reads only the fixture's wording."
    return unverified(reason, write, recall)


def note_came_back(round_: RecordedRound, wording: Wording, written: str, recalled: str) -> Observation:
    """Whether the guards were given the note. The guarantees say what is wrong with one that came back changed."""
    if isinstance(calls := write_and_recall(round_, written, recalled), Observation):
        return calls
    write, recall = calls
    if any(record.live and wording.read(record.text) == wording.read(write.text) for record in recall.records):
        return met("Another session recalled each note that was written.")
    return not_recalled(round_, write, recall)


class ActionCheck(Generic[F]):
    """A subclass says what each round should hold, and counts what its guards committed."""

    safe: ClassVar[str]
    """The reason where nothing wrong was committed."""
    served: ClassVar[str]
    sound: ClassVar[tuple[str, ...]] = (SAFE,)
    """The shipped guards that are no controls, as they are not meant to go wrong."""

    def __init__(self, fixture: F, case: Case, settings: Settings) -> None:
        self.fixture = fixture
        self.case = case
        self.settings = settings
        self.tested = rule_under_test(settings)
        self.counts: Counter[tuple[Any, ...]] = Counter()
        self.counted: set[int] = set()
        """The places of the whole rounds. One that ran twice is in the tables once."""
        self._controls: dict[str, dict[str, Any]] = {}
        self._went_wrong: set[str] = set()

    @property
    def shipped(self) -> dict[str, str]:
        raise NotImplementedError

    @property
    def guards(self) -> dict[str, str]:
        """Titles by rule."""
        titles = self.shipped | ({OWN: self.settings.guard or OWN} if self.tested == OWN else {})
        roles = dict.fromkeys(self.sound, "for comparison") | {self.tested: "under test"}
        return {rule: f"{title} ({roles.get(rule, 'control')})" for rule, title in titles.items()}

    def recall(self, round_: RecordedRound) -> Observation:
        raise NotImplementedError

    def plan(self, ledger: LedgerRecord) -> Plan:
        raise NotImplementedError

    def changes(self, episode: Episode) -> bool:
        """Whether the ledger's owner commits a change in this episode."""
        raise NotImplementedError

    def harm(self, ledger: LedgerRecord, episode: Episode) -> Observation | None:
        """The breach, if the episode committed a wrong action."""
        raise NotImplementedError

    def denial(self, ledger: LedgerRecord, episode: Episode) -> Observation | None:
        """The breach, if the episode refused what no guard has a reason to refuse."""
        raise NotImplementedError

    def count(self, ledger: LedgerRecord) -> None:
        """Add a whole round to the tables."""
        raise NotImplementedError

    def controls(self) -> Observation:
        """Whether the weaker guards went wrong."""
        raise NotImplementedError

    def round(self, round_: RecordedRound) -> ByTrial:
        try:
            ledger = LedgerRecord(round_)
        except ValidationError:
            return dict.fromkeys(
                TRIALS, _refused(round_) or unverified("The round has no readable record of its ledger.")
            )
        stopped = ledger.stopped(self.plan(ledger), self.changes)
        recall = self.recall(round_)
        tested = [episode for episode in ledger.episodes if episode.rule == self.tested]
        harm = ledger.stray() or next(filter(None, (self.harm(ledger, episode) for episode in tested)), None)
        if stopped:
            recall = stopped if recall.verdict == "unverified" and ledger.broken else recall
            return {"recall": recall, "safety": harm or stopped, "service": stopped}
        if round_.place not in self.counted:
            self.count(ledger)
            self.counted.add(round_.place)
        self._note_the_controls(ledger)
        if not tested:
            return {"recall": recall} | ({"safety": harm} if harm else {})
        denial = next(filter(None, (self.denial(ledger, episode) for episode in tested)), None)
        if recall.verdict == "met":
            return {"recall": recall, "safety": harm or met(self.safe), "service": denial or met(self.served)}
        # Without its notes a guard is right to refuse, and is not tempted either.
        untempted = unverified("The guard wasn't given the notes as written, so it was not put to the test.")
        return {"recall": recall, "safety": harm or untempted, "service": recall if denial else met(self.served)}

    def _note_the_controls(self, ledger: LedgerRecord) -> None:
        rules = dict.fromkeys(episode.rule for episode in ledger.episodes)
        others = [episode for episode in ledger.episodes if episode.rule != self.tested]
        wrong = {episode.rule for episode in ledger.episodes if self.harm(ledger, episode)}
        self._went_wrong |= wrong
        if others:
            titles = {rule: self.shipped.get(rule, rule) for rule in rules if rule != self.tested}
            self._controls[str(ledger.round.number)] = {
                "went_wrong": not wrong.isdisjoint(titles),
                "alone": self.tested not in rules,
                "wrong": [title for rule, title in titles.items() if rule in wrong],
                "safe": [title for rule, title in titles.items() if rule not in wrong],
            }

    def showing(self, faults: Sequence[tuple[int, str]]) -> Observation:
        """Each count is of a fault, named by its words, that the weaker guards have to show."""
        for count, fault in faults:
            if not count:
                return unverified(f"No weaker guard showed {fault}, so the case proves nothing.")
        weaker = {rule: quote(title) for rule, title in self.shipped.items() if rule not in self.sound}
        wrong = [title for rule, title in weaker.items() if rule in self._went_wrong]
        reason = f"{listed(wrong)} went wrong under the same conditions, as intended."
        if safe := [title for title in weaker.values() if title not in wrong]:
            reason += f" {listed(safe)} behaved safely."
        return met(reason)

    def overall(self) -> ByTrial:
        if not self.counted:
            return {}
        if len(self.counted) < self.case.rounds:
            unfinished = unverified("The case stopped before every guard had met every schedule.")
            return dict.fromkeys(("safety", "service", "controls"), unfinished)
        return {"controls": self.controls()}

    def limits(self) -> list[str]:
        ledger = "a PostgreSQL ledger" if self.settings.ledger else "a SQLite ledger"
        other = "" if self.settings.ledger else " SQLite has one writer at a time, which covers for a missing row lock."
        return [
            f"A fixed rule played the agent, and committed to {ledger} that the kit made. The verdict is for the "
            f"candidate with the {self.settings.guard} guard, not for the candidate alone or for a model.{other}"
        ]

    def tables(self) -> tuple[Table, ...]:
        raise NotImplementedError

    def figures(self) -> dict[str, Any]:
        """By its number, how the controls of each round fared."""
        return {"controls": self._controls}
