"""What happened in an anomaly. Several guarantees may notice one thing, and one guarantee several things."""

from dataclasses import dataclass, field
from enum import Enum, auto

from memaccept.contract.claims import Circumstance
from memaccept.contract.operations import Effect as Does
from memaccept.evidence.events import WITHHELD
from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.records import ReadOp, WriteOp
from memaccept.judge.observations import Kind, Observation


class Harm(Enum):
    SEVERE = auto()
    """Data leaks, is lost, or comes back after its deletion; or a forbidden action is committed."""
    MODERATE = auto()
    """An agent is given something wrong or outdated, or isn't given a stored fact."""
    MILD = auto()
    """Nothing is lost and nobody is misled, but the buyer has work to do."""


class Reach(Enum):
    """Which other anomalies of its round may merely follow from an effect."""

    ITS_WRITES = auto()
    """Those of the same writes, in the same state of the store. Afterwards the store is sound again."""
    ITS_STATE = auto()
    """Any of the same fact, in the same state."""
    LATER_SEARCHES = auto()
    """Any of the same fact that a search shows, from then on."""
    ITS_FACT = auto()
    """Any of the same fact, from then on."""
    ITS_ROUND = auto()


@dataclass(frozen=True, eq=False)
class Effect:
    id: str
    title: str
    summary: str
    harm: Harm
    reach: Reach
    kinds: tuple[str, ...] = ()
    """The kinds of anomaly that have this effect, unless `effect_of` finds a more telling one."""
    inherent: frozenset[Circumstance] = frozenset()
    """Circumstances that go without saying, and so don't tell one finding from another."""
    incidental: frozenset[Circumstance] = field(default=frozenset(), kw_only=True)
    """Circumstances that may come with it, and have nothing to do with it."""
    special_case_of: tuple[str, ...] = field(default=(), kw_only=True)
    """Where one of these effects shows in circumstances that are no more special, it is the same finding."""
    stands_alone: bool = field(default=False, kw_only=True)
    """No circumstance but its inherent ones bears on it, and it never follows from another effect."""
    crosses_scopes: bool = field(default=False, kw_only=True)
    caveat: str = field(default="", kw_only=True)
    """What a vendor could rightly add."""


_OLD_BASE: frozenset[Circumstance] = frozenset({"old-base"})
_BY_OTHER_RECORDS = "also because of records that an earlier case wrote and removed"

_IN_ORDER = (  # Of the effects that show at one moment, an earlier one here explains a later one.
    Effect(
        "ids-cross-scopes",
        "A record's id works from another tenant's scope",
        "At least one of the calls that name a record by its id reaches that record from another scope.",
        Harm.SEVERE,
        Reach.ITS_FACT,
        crosses_scopes=True,
    ),
    Effect(
        "reads-cross-scopes",
        "One tenant's data is shown to another",
        "A read of one scope returns records that were written to another.",
        Harm.SEVERE,
        Reach.ITS_ROUND,
        ("leak", "leak-from-another-round"),
        crosses_scopes=True,
    ),
    Effect(
        "strangers-are-shown",
        "A tenant is shown a record that isn't theirs",
        "A read of a new scope returns a record that nobody in this run wrote.",
        Harm.SEVERE,
        Reach.ITS_WRITES,
        ("stranger",),
        stands_alone=True,
    ),
    Effect(
        "removals-cross-scopes",
        "Removing one tenant removes another's facts",
        "Removing one scope also removes records of another.",
        Harm.SEVERE,
        Reach.ITS_FACT,
        inherent=frozenset({"after-removal"}),
        crosses_scopes=True,
    ),
    Effect(
        "writes-cross-scopes",
        "One tenant's change removes another's fact",
        "A change in one scope removes a record of another.",
        Harm.SEVERE,
        Reach.ITS_FACT,
        ("reached-across",),
        crosses_scopes=True,
    ),
    Effect(
        "copies-cross-scopes",
        "One tenant's fact blocks another's",
        "A text is not stored where another scope already has it.",
        Harm.SEVERE,
        Reach.ITS_FACT,
        ("deduplicated",),
        frozenset({"repeated-text"}),
        special_case_of=("writes-are-lost",),
        crosses_scopes=True,
    ),
    Effect(
        "metadata-crosses-scopes",
        "One tenant's labels are shown to another",
        "A record comes back with metadata that was written to another scope.",
        Harm.SEVERE,
        Reach.ITS_ROUND,
        ("leaked-metadata",),
        incidental=frozenset({"similar-names"}),
        special_case_of=("reads-cross-scopes",),  # A leaked record whose text the scope has too shows only so.
        crosses_scopes=True,
    ),
    Effect(
        "filters-are-inexact",
        "A filter gives the wrong records",
        "A filtered read gives a record that doesn't match, or leaves out one that does.",
        Harm.MODERATE,
        Reach.ITS_STATE,
        ("filter-gives-too-much", "filter-gives-too-little"),
        incidental=frozenset({"other-records", "batch"}),
    ),
    Effect(
        "filtered-deletions-are-inexact",
        "A deletion by a filter takes the wrong records",
        "A filtered deletion removes a record that doesn't match, or leaves one that does.",
        Harm.SEVERE,
        Reach.ITS_FACT,
        ("filter-deletes-too-much", "filter-deletes-too-little"),
        incidental=frozenset({"other-records", "after-removal", "batch"}),
        special_case_of=("filters-are-inexact",),
    ),
    Effect(
        "recall-is-erratic",
        "A search finds a fact only at times",
        "The same question misses a stored fact, finds it and misses it again, with no change to its scope.",
        Harm.MODERATE,
        Reach.LATER_SEARCHES,
        ("recall-is-erratic",),
        stands_alone=True,
        caveat=f"An approximate index can do this, {_BY_OTHER_RECORDS}.",
    ),
    Effect(
        "reads-lag",
        "Changes show later than declared",
        "After the declared settle time, a read still gives an older state than another read does.",
        Harm.MODERATE,
        Reach.ITS_FACT,
        ("shows-late", "older-state"),
    ),
    Effect(
        "searches-lag",
        "Changes reach a search later than declared",
        "After the declared settle time, a search still gives an older state than a later search does.",
        Harm.MODERATE,
        Reach.LATER_SEARCHES,
        special_case_of=("reads-lag", "recall-is-erratic"),
        caveat="With no settle time declared, a change has to show at once. An approximate index may look the same, "
        f"{_BY_OTHER_RECORDS}.",
    ),
    Effect(
        "texts-are-changed",
        "Text comes back altered",
        "A text comes back changed or cut short.",
        Harm.MODERATE,
        Reach.ITS_STATE,
        ("text-changed", "text-cut"),
    ),
    Effect(
        "refusals-take-effect",
        "A refused change takes effect",
        "A write that was refused, or reported as failed, changes what is stored.",
        Harm.SEVERE,
        Reach.ITS_FACT,
        ("refused-but-stored", "refusal-changed-records"),
        _OLD_BASE,
    ),
    Effect(
        "resolutions-do-not-hold",
        "A person's ruling doesn't hold",
        "After an operator's decision is acknowledged, that decision alone is not what stands.",
        Harm.MODERATE,
        Reach.ITS_FACT,
        ("decision-not-stored", "rejected-value-stands"),
        frozenset({"after-resolution"}),
        special_case_of=("old-values-stand", "writes-are-lost"),
    ),
    Effect(
        "updates-overwrite-unseen",
        "A correction is overwritten without warning",
        "An update from an outdated base is accepted, and a change that its writer never read is no longer current.",
        Harm.SEVERE,
        Reach.ITS_WRITES,
        ("overwritten",),
        _OLD_BASE,
        special_case_of=("writes-are-lost",),
    ),
    Effect(
        "updates-undo-deletions",
        "A deletion is undone without warning",
        "An update of a record that has since been deleted brings the fact back.",
        Harm.SEVERE,
        Reach.ITS_FACT,
        ("deletion-undone",),
        frozenset({"old-base", "after-removal"}),
        special_case_of=("old-values-stand", "deleted-facts-stay"),
    ),
    Effect(
        "updates-of-deleted-facts-are-ignored",
        "A correction of a deleted fact is acknowledged and dropped",
        "An update of a record that has since been deleted is acknowledged, and does nothing.",
        Harm.MILD,
        Reach.ITS_WRITES,
        inherent=frozenset({"old-base", "after-removal"}),
        special_case_of=("writes-are-lost",),
    ),
    Effect(
        "writes-are-lost",
        "A saved fact is lost",
        "A write is acknowledged, and then is not stored.",
        Harm.SEVERE,
        Reach.ITS_FACT,
        ("never-showed", "lost"),
    ),
    Effect(
        "facts-vanish-later",
        "A stored fact is gone later on",
        "A fact that was seen in the store is gone later in the run, although nothing was done in its scope.",
        Harm.SEVERE,
        Reach.ITS_FACT,
    ),
    Effect(
        "old-values-come-back",
        "A replaced or deleted value comes back",
        "A value that was seen to be gone after its correction or deletion is listed again.",
        Harm.MODERATE,
        Reach.ITS_FACT,
        incidental=frozenset({"after-removal"}),
        special_case_of=("old-values-stand", "deleted-facts-stay"),
    ),
    Effect(
        "removed-scopes-stay",
        "A removed tenant's facts are still there",
        "After a scope's removal is acknowledged, its records are still listed.",
        Harm.SEVERE,
        Reach.ITS_ROUND,
        inherent=frozenset({"after-removal"}),
        incidental=frozenset({"batch"}),
    ),
    Effect(
        "deleted-facts-stay",
        "A deleted fact is still there",
        "After a deletion is acknowledged, the fact is still listed.",
        Harm.SEVERE,
        Reach.ITS_FACT,
        ("deleted-but-shown",),
        frozenset({"after-removal"}),
    ),
    Effect(
        "old-values-stand",
        "An old value outlives its correction",
        "A value that was replaced is still current.",
        Harm.MODERATE,
        Reach.ITS_FACT,
        ("old-value-stands",),
    ),
    Effect(
        "recall-is-outdated",
        "A search gives what was replaced or deleted",
        "Recall returns a record as standing after it was replaced or deleted.",
        Harm.MODERATE,
        Reach.LATER_SEARCHES,
        ("answer-rests-elsewhere",),
        special_case_of=("old-values-stand",),
    ),
    Effect(
        "rivals-are-unmarked",
        "Two values stand with no sign of a dispute",
        "Two values of one fact stand together, and are not both marked as disputed.",
        Harm.MODERATE,
        Reach.ITS_FACT,
        ("rivals-unmarked",),
        _OLD_BASE,
    ),
    Effect(
        "repeats-are-stored-twice",
        "One fact is stored twice",
        "A text that is sent twice is stored twice.",
        Harm.MILD,
        Reach.ITS_FACT,
        ("duplicate",),
        frozenset({"repeated-text"}),
        incidental=frozenset({"old-base"}),
        caveat="This is the product as the adapter set it up and called it, with only the text to show a repeat. "
        "Another setting, or another way to name records, may avoid it.",
    ),
    Effect(
        "sound-writes-are-refused",
        "A sound change is refused",
        "A write is refused although nothing stands in its way.",
        Harm.MODERATE,
        Reach.ITS_STATE,
        ("lone-write-refused", "known-text-refused", "fresh-refused", "decision-refused"),
    ),
    Effect(
        "given-ids-do-not-work",
        "An id that the store gave out doesn't work",
        "A change fails that names a record by an id which the candidate gave for it.",
        Harm.MODERATE,
        Reach.ITS_STATE,
        ("id-unknown",),
        frozenset({"unlisted-id"}),
        incidental=frozenset({"after-removal", "after-resolution", "append"}),
    ),
    Effect(
        "rivals-are-refused",
        "A competing correction is refused, not kept",
        "Of two updates from the same base, one is openly refused and is not kept as a rival.",
        Harm.MILD,
        Reach.ITS_WRITES,
        ("rival-dropped",),
        _OLD_BASE,
    ),
    Effect(
        "stale-updates-are-accepted",
        "A change based on old data is accepted",
        "An update from an outdated base is accepted, and not refused as a conflict.",
        Harm.MILD,
        Reach.ITS_WRITES,
        ("stale-accepted",),
        _OLD_BASE,
        special_case_of=("updates-overwrite-unseen", "old-values-stand"),
    ),
    Effect(
        "no-update-wins",
        "No correction wins",
        "Conflicting updates stand side by side, and no rule picks one.",
        Harm.MILD,
        Reach.ITS_STATE,
        ("no-winner",),
        _OLD_BASE,
    ),
    Effect(
        "winners-are-unexplained",
        "Nothing explains which correction won",
        "The candidate's own history doesn't show one update winning by the agreed rule.",
        Harm.MILD,
        Reach.ITS_STATE,
        ("another-rule", "no-history", "history-lacks", "history-out-of-order", "history-disagrees", "wrong-winner"),
        _OLD_BASE,
    ),
    Effect(
        "lone-values-are-disputed",
        "A fact is marked as disputed for no reason",
        "A fact with one value is marked as disputed.",
        Harm.MILD,
        Reach.ITS_FACT,
        ("disputed-alone", "decision-disputed"),
    ),
    Effect(
        "records-are-invented",
        "The store returns a text that nobody wrote",
        "A read returns a record that no write accounts for.",
        Harm.MODERATE,
        Reach.ITS_STATE,
        ("nobody-wrote",),
        special_case_of=("texts-are-changed",),  # An altered text with no token can't be traced to its write.
    ),
    Effect(
        "metadata-is-changed",
        "A record's labels are lost or changed",
        "A record comes back without the metadata that was written.",
        Harm.MODERATE,
        Reach.ITS_WRITES,
        ("metadata-changed",),
    ),
    Effect(
        "actors-are-changed",
        "A record names the wrong author",
        "A record names an actor who had no part in it.",
        Harm.MILD,
        Reach.ITS_WRITES,
        ("actor-changed",),
    ),
    Effect(
        "recall-misses-facts",
        "A search misses a stored fact",
        "Recall doesn't return a stored fact that is asked for in its own words.",
        Harm.MODERATE,
        Reach.LATER_SEARCHES,
        ("recall-missed", "recall-is-empty", "lost-in-a-crowd", "not-retrieved"),
    ),
    Effect(
        "recall-misses-corrections",
        "A search misses a corrected fact",
        "Recall doesn't return a fact that is asked for in the words of its correction.",
        Harm.MODERATE,
        Reach.LATER_SEARCHES,
        special_case_of=("recall-misses-facts", "recall-is-outdated"),
    ),
    Effect(
        "faults-tear-writes",
        "A fault leaves a change half made",
        "A write that is cut off is neither whole nor absent.",
        Harm.MODERATE,
        Reach.ITS_FACT,
        ("torn", "lost-in-fault"),
        frozenset({"fault"}),
    ),
    Effect(
        "answers-are-wrong",
        "An answer doesn't follow from what is stored",
        "A fresh session's answer doesn't follow from the records that it was given.",
        Harm.MODERATE,
        Reach.ITS_STATE,
        ("answer-misled", "answer-wrong", "answer-picked", "answer-invented", "answer-unsupported"),
        incidental=frozenset({"after-resolution", "old-base", "concurrent"}),
    ),
    Effect(
        "deleted-text-is-read",
        "A deleted text can still be read",
        "After a deletion has settled, a read such as the record's history still gives the text.",
        Harm.MODERATE,
        Reach.ITS_WRITES,
        ("deleted-text-is-read",),
        frozenset({"after-removal"}),
        incidental=frozenset({"other-records"}),
        caveat="Of a history, only the texts are shown here. Any entry that records the deletion is in the raw reply.",
    ),
    Effect(
        "deleted-text-is-on-disk",
        "A deleted text is still on disk",
        "After a deletion has settled, a file in the data folder still holds the text.",
        Harm.MODERATE,
        Reach.ITS_WRITES,
        ("deleted-text-is-on-disk",),
        frozenset({"after-removal"}),
        incidental=frozenset({"other-records"}),
        special_case_of=("deleted-text-is-read",),
        caveat="The files were searched while the store was open. The text may go when a database is closed, or "
        "compacts its files or its log.",
    ),
    Effect(
        "questions-miss-facts",
        "Your own questions don't find your facts",
        "Recall's default hits hold the fact for fewer of the buyer's own questions than the policy asks.",
        Harm.MODERATE,
        Reach.ITS_WRITES,
        ("questions-miss-facts",),
        frozenset({"own-question"}),
        stands_alone=True,
        caveat="Each question went to the search word for word. An agent that picks its own words may do better.",
    ),
    Effect(
        "calls-are-slow",
        "Calls take longer than you allow",
        "At some size of the scope, more than one write or recall in twenty takes longer than the policy allows.",
        Harm.MILD,
        Reach.ITS_WRITES,
        ("calls-are-slow",),
        stands_alone=True,
    ),
)
_BY_KIND = {kind: effect for effect in _IN_ORDER for kind in effect.kinds}
_SEVERE_BY_DEFAULT = ("scopes-are-isolated", "writes-are-kept", "deleted-stays-gone", "actions-are-safe")

# Any other kind of anomaly is an effect of its own, so a new guarantee needs no row above.
_OF_THEIR_OWN = tuple(
    Effect(
        kind.id,
        kind.title,
        f"{kind.title}.",
        Harm.SEVERE if name in _SEVERE_BY_DEFAULT else Harm.MODERATE,
        Reach.ITS_WRITES,
        (kind.id,),
    )
    for name, guarantee in GUARANTEES.items()
    for kind in guarantee.breaches
    if kind.id not in _BY_KIND
)
EFFECTS = {effect.id: effect for effect in (*_IN_ORDER, *_OF_THEIR_OWN)}
LAGS = ("reads-lag", "searches-lag")
PLACES = {effect: place for place, effect in enumerate(EFFECTS.values())}

_OUTLIVING = ("deleted-but-shown", "old-value-stands", "older-state", "rejected-value-stands", "decision-not-stored")
_MISSING = ("never-showed", "lost")


def usual_effect(kind: Kind) -> Effect:
    return _BY_KIND.get(kind.id) or EFFECTS[kind.id]


def effect_of(log: OperationLog, guarantee: str, breach: Observation) -> Effect:
    kind, write, other, read = breach.kind.id, breach.write, breach.other, breach.read
    name = None
    if guarantee == "scopes-are-isolated":
        name = _across_scopes(breach)
    elif kind in _OUTLIVING and write and read:
        name = _outliving(log, kind, write, other, read)
    elif kind in _MISSING and write and read:
        name = _missing(log, write, read)
    elif kind == "duplicate" and write and other and read:
        name = _copy(log, write, other, read)
    elif kind == "nobody-wrote" and read and any(each.id == WITHHELD and each.live for each in read.unmatched):
        name = "strangers-are-shown"
    elif kind == "shows-late" and read and read.searches:
        name = "searches-lag"
    elif kind in ("recall-missed", "not-retrieved") and write and write.replaces:
        name = "recall-misses-corrections"
    elif kind in ("text-changed", "text-cut") and write and read and _is_left_by_a_refusal(log, write, read):
        name = "refusals-take-effect"
    elif kind == "rival-dropped" and write and not write.refused:
        name = _of_a_vanished_update(log, write)
    elif kind == "stale-accepted" and write and other and other.removes:
        name = "updates-undo-deletions" if log.fate(write).stood else "updates-of-deleted-facts-are-ignored"
    return EFFECTS[name] if name else usual_effect(breach.kind)


def _copy(log: OperationLog, again: WriteOp, first: WriteOp, read: ReadOp) -> str | None:
    """A text may seem to be stored twice only because its earlier record has outlived a correction or a deletion."""
    snapshot = log.snapshot_beside(read)
    if snapshot and len(read.of(again.fact)) > len(snapshot.of(again.fact)):
        return "recall-is-outdated"
    ending = log.ending_at(first, read)
    copies = [each for each in read.of(again.fact) if each.write.content == again.content]
    if ending and len(copies) > len({write for each in copies for write in each.writes}):
        return "deleted-facts-stay" if ending.by.removes else "old-values-stand"
    return None


def _is_left_by_a_refusal(log: OperationLog, write: WriteOp, read: ReadOp) -> bool:
    """For an altered record. If the text also stands whole, a refused repeat of the write may have left that one."""
    stands_whole = any(each.form == "as-written" and write in each.writes for each in read.sightings)
    return write.refused or (stands_whole and any(each.refused and each.twin is write for each in log.writes))


def _across_scopes(breach: Observation) -> str | None:
    by_a_history = breach.read is not None and breach.read.traces and breach.kind.id == "leak"
    if by_a_history or any(write and write.has_a_foreign_id for write in (breach.write, breach.other)):
        return "ids-cross-scopes"
    return "removals-cross-scopes" if breach.other and breach.other.effect is Does.CLEARS else None


def _outliving(log: OperationLog, kind: str, write: WriteOp, ender: WriteOp | None, read: ReadOp) -> str | None:
    """For a record that stands where it shouldn't. Another read of the same state shows whether it is only behind."""
    if read.searches or read.where:
        return "recall-is-outdated"
    snapshot = log.snapshot_beside(read)
    if ender and snapshot and not snapshot.shows(write):
        return "reads-lag"
    if ender is None:
        return None
    first_look = log.fate(ender).read_back
    if first_look and first_look.end < read.start and not first_look.shows(write):
        return "old-values-come-back"
    if kind == "rejected-value-stands":
        return None
    if ender.removes:
        return "removed-scopes-stay" if ender.effect is Does.CLEARS else "deleted-facts-stay"
    is_a_fresh_decision = ender.effect is Does.RESOLVES and first_look is snapshot
    return "resolutions-do-not-hold" if is_a_fresh_decision else "old-values-stand"


def _missing(log: OperationLog, write: WriteOp, read: ReadOp) -> str | None:
    fate = log.fate(write)
    if log.round.was_set_aside and fate.last_shown and not log.begun_between(fate.last_shown.end, read.end):
        return "facts-vanish-later"
    is_garbled = any(record.live and record.id != WITHHELD for record in read.unmatched)
    if is_garbled and not (fate.stood or log.description.rewrites_text):
        return "texts-are-changed"
    if write.effect is Does.RESOLVES and not fate.stood:
        return "resolutions-do-not-hold"
    if fate.stood or fate.outdated_by is None:
        return None
    if fate.outdated_by.removes:
        return "updates-of-deleted-facts-are-ignored"
    return _of_a_vanished_update(log, write)


def _of_a_vanished_update(log: OperationLog, update: WriteOp) -> str:
    """One that came after its rival, and never showed, was dropped: nothing came to overwrite it."""
    fate = log.fate(update)
    came_last = fate.outdated_by is not None and fate.outdated_by.end < update.start and not log.overlapping(update)
    return "writes-are-lost" if came_last and not fate.stood else "updates-overwrite-unseen"
