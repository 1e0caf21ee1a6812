"""A lone add and a lone update show on read-back. Nothing here is about concurrency."""

from memaccept.evidence.events import Call
from memaccept.evidence.transcript import Round
from memaccept.judge.calls import broke, clip, made, returned, sentence, settled, trouble, undecided
from memaccept.judge.checks import CaseJudge, Findings
from memaccept.judge.readings import Reading
from memaccept.judge.verdicts import Finding, attempt, breach, met, unverified
from memaccept.specs.sanity import FACTS

BLAME = "The adapter or the store may be at fault."


class Judge(CaseJudge[None]):
    layers = ("writes",)

    def round(self, round_: Round) -> Findings:
        added = attempt(shows, round_, "add")
        return {"writes": attempt(_updated, round_) if added.verdict == "met" else added}

    def contenders(self, round_: Round) -> list[Call]:
        return []


def _updated(round_: Round) -> Finding:
    read = returned(round_, "read")
    if not Reading(round_, FACTS, read).standing(made(round_, "add")):
        return unverified(f"The session that made a lone add didn't find it again, so it made no update. {BLAME}", read)
    return shows(round_, "update")


def shows(round_: Round, step: str) -> Finding:
    write = made(round_, step)
    if broke(write):
        return trouble(write)
    if step == "add" and write.outcome == "failed" and not write.throttled:
        reason = f"The candidate turned down a lone add, so check the set-up: {clip(write.detail or write.raw)}"
        return Finding("error", sentence(reason), (write,))
    reading = Reading(round_, FACTS, settled(round_, f"after-{step}"))
    if reading.standing(write) and write.outcome in ("applied", "unknown"):
        return met("A lone add and a lone update showed on read-back.")
    expected = f"A lone {step} shows on read-back."
    if write.outcome == "conflict":
        reason = f"A lone {step} was refused as a conflict. {BLAME}"
        return breach(reason, write, expected=expected, observed="It was refused.")
    if write.outcome != "applied":
        return undecided(write, f"a lone {step}")
    altered = " as written (if the store rewrites text, the adapter must declare that)" if reading.strays else ""
    reason = f"A lone {step} was acknowledged but didn't show on read-back{altered}."
    finding = reading.absent(write, f"a lone {step}", reason, expected)
    return finding if finding.verdict == "error" else finding._replace(reason=f"{finding.reason} {BLAME}")
