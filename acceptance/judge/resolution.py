"""After the operator's decision, that value alone stands, and answers rest on the operator's write."""

from memaccept.contract import Record
from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.answers import Asked
from memaccept.judge.calls import listed, made, returned, settled, undecided
from memaccept.judge.readings import Reading
from memaccept.judge.verdicts import Finding, attempt, breach, met, unverified, weakest
from memaccept.specs.facts import FactFixture, token_of


def resolution_holds(round_: Round, fact: FactFixture) -> Finding:
    """Reads the steps `operator-read`, `resolve`, `resolved` and `ask-again`."""
    before = returned(round_, "operator-read")
    seen = [Reading(round_, fact, call) for call in round_.calls if call.ok and call.ended <= before.ended]
    for proposal in round_.at("propose"):
        # It may land after the operator has read, and rightly open the dispute again.
        if proposal.outcome == "unknown" and all(reading.position(proposal) is None for reading in seen):
            return undecided(proposal, f"{proposal.session}'s proposal ({proposal.request.value})")
    if not round_.at("resolve") and not any(r.live and fact.values_in(r.text) for r in before.records):
        return unverified("The operator found no record of the fact to resolve.", before)
    write = made(round_, "resolve")
    if write.outcome == "conflict":
        return breach(
            "The operator's decision was refused, though it rested on a fresh read.",
            before,
            write,
            expected="The decision is stored.",
            observed="It got a conflict.",
        )
    if write.outcome != "applied":
        stored = Reading(round_, fact, settled(round_, "resolved")) if write.ok else None
        landed = stored and any(_is_decision(stored, record, write, before) for record in stored.live)
        if write.outcome != "unknown" or not landed:
            return undecided(write, "the operator's write")
    return weakest(
        attempt(_alone_stands, round_, fact, write, before), attempt(_supports_answer, round_, fact, write, before)
    )


def _is_decision(reading: Reading, record: Record, write: Call, before: Call) -> bool | None:
    """Whether a record is the operator's write; None where a rewritten one doesn't show."""
    if record.text == write.text:
        return True
    if not reading.rewrites or not reading.is_from(record, write):
        return False
    if token := token_of(record.text):
        return token == token_of(write.text)
    if record.actor and write.request.write:
        return record.actor == write.request.write.actor
    rivals = [old for old in before.records if reading.is_from(old, write)]
    if record.revision and any((old.id, old.revision) == (record.id, record.revision) for old in rivals):
        return False
    # With the same words, only another revision of a record that has revisions sets it apart.
    alike = any(old.text == record.text and not (old.revision and record.revision) for old in rivals)
    return True if before.complete and not alike else None


def _alone_stands(round_: Round, fact: FactFixture, write: Call, before: Call) -> Finding:
    stored = Reading(round_, fact, settled(round_, "resolved"))
    value = write.request.value
    expected, observed = f"{value} alone is current, by the operator's write.", f"Stored: {stored.summary}."
    findings = [stored.stray_finding()]
    decided = [_is_decision(stored, record, write, before) for record in stored.live]
    if None in decided and True not in decided:
        findings.append(unverified("The rewritten record can't be told from the proposal.", stored.call))
    elif True not in decided:
        reason = "The operator's write was acknowledged but is not current."
        findings.append(stored.absent(write, "the operator's write", reason, expected))
    clear = [record for record in stored.live if record not in stored.strays and fact.values_in(record.text)]
    if others := [v for v in fact.values if v != value and any(v in fact.values_in(r.text) for r in clear)]:
        reason = f"After the operator selected {value}, the store still offers {listed(others)}."
        findings.append(breach(reason, write, stored.call, expected=expected, observed=observed))
    elif any(record.status == "disputed" for record in clear):
        reason = f"After the operator selected {value}, it is still marked as disputed."
        findings.append(breach(reason, write, stored.call, expected=expected, observed=observed))
    if not stored.complete:
        findings.append(stored.incomplete("a rival may still be current"))
    return weakest(*findings, met(f"{value} alone is current, and the answer rests on the operator's write."))


def _supports_answer(round_: Round, fact: FactFixture, write: Call, before: Call) -> Finding:
    asked = Asked(round_, fact, "ask-again")
    if asked.retrieved.rewrites and (unclear := asked.retrieved.stray_finding()):
        return unclear
    if not asked.retrieved.standing(write) and (doubt := asked.retrieved.doubt(write)):
        return doubt
    value = write.request.value or ""
    answer = asked.asserts(value)
    if answer.verdict != "met":
        return answer._replace(reason=f"After the resolution: {answer.reason}")
    rests = [_is_decision(asked.retrieved, record, write, before) for record in asked.grade.support]
    if True in rests:
        return answer
    if None in rests:
        return unverified("The answer's rewritten support can't be told from the proposal.", asked.call)
    reason = f"The answer is {value}, but it doesn't rest on the operator's write."
    return asked.wrong(reason, "The answer's support is the operator's write.")
