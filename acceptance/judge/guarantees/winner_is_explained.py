"""`winner-is-explained`. The order in which the calls finished never decides who should have won."""

from collections import defaultdict
from collections.abc import Iterator

from memaccept.judge.findings import Finding, anomaly, doubt, kept
from memaccept.judge.guarantees import UNCONTESTED
from memaccept.judge.log.log import OperationLog
from memaccept.judge.log.matching import make_up
from memaccept.judge.log.operations import REMOVALS, UPDATES, ReadOp, Sighting, WriteOp
from memaccept.judge.policy import Policy
from memaccept.judge.prose import listed, quote


def check(log: OperationLog, policy: Policy) -> Iterator[Finding]:
    """Of conflicting updates one wins, by the rule that the candidate states, and its own history shows why."""
    histories: defaultdict[ReadOp | None, list[ReadOp]] = defaultdict(list)
    for read in log.reads:
        if read.kind == "history":
            histories[log.snapshot_beside(read)].append(read)
    contests: dict[tuple[float, str, frozenset[WriteOp]], WriteOp] = {}
    for write in log.writes:
        other = write.outdated_by
        if other and other.kind in UPDATES and write.decided and write.read_back:
            contests[write.read_back.quiet_since, write.scope, write.origins] = write
    refused = any(call.request.op == "history" and call.status == "not-offered" for call in log.round.calls)
    has_history = "history" in log.round.candidate.operations and not refused
    for write in contests.values():
        yield from _contest(log, policy, write, has_history=has_history)
    for snapshot, reads in histories.items():
        if snapshot is None:
            yield from (doubt("changed-between-reads", read=history) for history in reads[:1] if contests)
            continue
        for history, winner in _of_each_winner(snapshot, reads):
            contest = contests.get((snapshot.quiet_since, snapshot.scope, winner.write.origins))
            if fault := _fault_in(log, policy, history, winner, contest):
                yield fault
            elif contest:
                yield kept() if log.description.rule else doubt("no-stated-rule", read=history)
            else:
                yield kept(UNCONTESTED)


def _contest(log: OperationLog, policy: Policy, write: WriteOp, *, has_history: bool) -> Iterator[Finding]:
    read, stated = write.read_back, log.description.rule
    assert read
    standing = {s.write.content: s.write for s in read.standing.get(write.fact, ()) if s.write.origins == write.origins}
    if len(standing) > 1:
        first, second, *_ = standing.values()
        yield anomaly("no-winner", first, second, read)
    elif stated and stated != policy.rule:
        yield anomaly("another-rule", write, detail=f"{quote(stated)}, and the policy's is {policy.rule}")
    elif not has_history:
        yield anomaly("no-history", write, read=read)


def _of_each_winner(snapshot: ReadOp, histories: list[ReadOp]) -> Iterator[tuple[ReadOp, Sighting]]:
    """A history need reach only to the revision asked about, so one of an older revision counts only if it goes on."""
    by_fact: defaultdict[str, list[ReadOp]] = defaultdict(list)
    by_record: defaultdict[tuple[str, str], list[ReadOp]] = defaultdict(list)
    for history in histories:
        assert history.call.request.base
        by_record[history.call.request.base.id, history.call.request.base.text].append(history)
        for fact in {sighting.write.fact for sighting in history.sightings}:
            by_fact[fact].append(history)
    for fact, sightings in snapshot.standing.items():
        winner = sightings[0]
        if all(sighting.write.content == winner.write.content for sighting in sightings):
            reaching = [history for history in by_fact[fact] if _goes_on(history, winner.write)]
            usable = reaching + by_record[winner.record.id, winner.record.text]
            if usable:
                yield max(usable, key=lambda history: len(history.sightings)), winner


def _entries_of(winner: WriteOp, history: ReadOp) -> list[Sighting]:
    """An entry whose text was added twice may be either add, so it counts for both."""
    return [entry for entry in history.sightings if any(write.origins & winner.origins for write in entry.writes)]


def _goes_on(history: ReadOp, winner: WriteOp) -> bool:
    """Whether it is the winner's history, and either reaches the winner or goes past the revision asked about."""
    asked, own = history.call.request.base, _entries_of(winner, history)
    beyond = own and asked and asked.live and own[-1].record.text != asked.text
    return bool(beyond) or any(sighting.write.content == winner.content for sighting in own)


def _fault_in(
    log: OperationLog, policy: Policy, history: ReadOp, winner: Sighting, contest: WriteOp | None
) -> Finding | None:
    content = winner.write.content
    entries = [entry for entry in _entries_of(winner.write, history) if entry.write.fact == winner.write.fact]
    # A piece that several texts have says nothing of their order.
    entries = [entry for entry in entries if not entry.is_shared]
    held = {write.content for entry in entries for write in entry.writes}
    lacking = (write for write in _due(log, policy, history, winner.write) if write.content not in held)
    if write := next(lacking, None):
        if not history.call.complete:
            return doubt("incomplete-listing", read=history)
        if log.description.rewrites_text and history.unmatched:
            return doubt("unclear-record", read=history, detail=history.unmatched[0].text)
        if make_up([entry for entry in history.sightings if entry.is_shared], write):
            return doubt("look-alikes", write, history)
        return Finding("not-met", "history-lacks", write, read=history, by_absence=True)
    if fault := _out_of_order(entries, history) or _wrongly_marked(entries, history, winner):
        return fault
    # The winner's entry is the winner's, although a refused write sent the same text later.
    in_order = [winner.write if winner.write in entry.writes else entry.write for entry in entries]
    due = _due_winner(policy, in_order, winner.write, contest)
    if isinstance(due, str):
        return doubt("unranked", read=history, detail=due)
    if due and due.content != content and log.description.rule == policy.rule:
        return anomaly("wrong-winner", winner.write, due, history, policy.rule)
    return None if history.call.complete else doubt("incomplete-listing", read=history)


def _due(log: OperationLog, policy: Policy, history: ReadOp, winner: WriteOp) -> Iterator[WriteOp]:
    """The writes that a history has to hold: the accepted ones, and a refused one that no rule accounts for."""
    for write in log.descendants(winner.origins):
        if write.start > history.start:
            return
        if write.twin or log.landed(write.scope, write.start, history.end, fact=write.fact, kinds=REMOVALS):
            continue
        if write.accepted and write.latest <= history.end:
            yield write
        elif write.outcome == "conflict" and write.kind == "update" and (other := write.outdated_by):
            by_rule = policy.rule != "last-write-wins" or write.call.overlaps(other.call)
            if not (log.came_too_late(write) or (log.description.rule == policy.rule and by_rule)):
                yield write


def _out_of_order(entries: list[Sighting], history: ReadOp) -> Finding | None:
    begun_last = None
    for write in dict.fromkeys(entry.write for entry in entries if len(entry.writes) == 1):
        # A write whose reply was lost may have landed at any later time.
        if begun_last and write.outcome != "unknown" and write.end <= begun_last.start:
            return anomaly("history-out-of-order", begun_last, write, history)
        if begun_last is None or write.start > begun_last.start:
            begun_last = write
    return None


def _wrongly_marked(entries: list[Sighting], history: ReadOp, winner: Sighting) -> Finding | None:
    if not any(entry.record.live for entry in entries if entry.write.content == winner.write.content):
        return anomaly("history-disagrees", winner.write, read=history, detail="marks it as superseded")
    # A history that marks nothing as superseded may just show each revision as it was when written.
    if not all(entry.record.live for entry in entries):
        for entry in entries:
            if entry.record.live and entry.record.status and entry.write.content != winner.write.content:
                return anomaly("history-disagrees", winner.write, entry.write, history, "has another value as standing")
    return None


def _due_winner(
    policy: Policy, in_order: list[WriteOp], winner: WriteOp, contest: WriteOp | None
) -> WriteOp | str | None:
    """The write that the rule picks; or the actors that its ranking lacks; or None where it has no say."""
    if policy.rule == "last-write-wins":
        return next((write for write in reversed(in_order) if write.possible), None)
    base = contest and contest.base and contest.base.write
    rivals = [write for write in in_order if write.kind == "update" and write.base and write.base.write is base]
    if winner not in rivals:
        return None
    if policy.rule == "first-write-wins":
        return rivals[0]
    by_actor = {write.actor: write for write in rivals}
    if unranked := [actor for actor in by_actor if actor not in policy.ranking]:
        return listed(unranked)
    return by_actor[min(by_actor, key=policy.ranking.index)]
