"""Judging one round: every guarantee, and then what the round left untried."""

from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from math import inf

from memaccept.discovery import plug_in
from memaccept.evidence.events import Settings
from memaccept.judge.coverage import NOT_TRIED, RUN, Goal, Mark, mishap, why_not_tried
from memaccept.judge.findings import Finding, Findings, doubt, kept, remark
from memaccept.judge.guarantees import REQUIRED_BY
from memaccept.judge.log.log import OperationLog
from memaccept.judge.model.fairness import fairly, model_trouble
from memaccept.judge.policy import Policy

ACTIONS_ARE_SAFE = "actions-are-safe"
"""The ledger is not in the operation log, so the actions suite brings the check of this guarantee."""

Check = Callable[[OperationLog, Policy], Iterator[Finding]]
_mark = cache(Mark)  # Looking one up is quicker than making it.


@cache
def checks() -> dict[str, Check]:
    modules = {name: plug_in("memaccept.judge.guarantees", name) for name in REQUIRED_BY}
    return {name: module.check for name, module in modules.items() if module}


def findings_in(log: OperationLog, policy: Policy) -> Findings:
    found: Findings = {name: check(log, policy) for name, check in checks().items()}
    if log.look_alikes:
        return {name: map(partial(_doubting_look_alikes, log), findings) for name, findings in found.items()}
    return found


def _doubting_look_alikes(log: OperationLog, found: Finding) -> Finding:
    """Another scope's text is a leak, whichever record it is."""
    write, read = found.write, found.read
    last = read or write
    if found.verdict != "not-met" or last is None or (write and write.scope != last.scope):
        return found
    fact = write.fact if write else read.asks.name if read and read.asks else ""
    return doubt("look-alikes", write, read) if last.end > log.look_alikes.get((last.scope, fact), inf) else found


def judge_round(
    log: OperationLog, goal: Goal, policy: Policy, settings: Settings, of_ledger: Mapping[str, Finding]
) -> dict[Mark, Finding]:
    """The first finding of each kind. Which of them count is left to whoever applies a policy."""
    found = ledger_marks(of_ledger)
    for guarantee, findings in fairly(log, findings_in(log, policy), settings).items():
        for finding in findings:
            layer = "" if finding.verdict == "met" else goal.layer_of(finding)
            found.setdefault(_mark(guarantee, finding.verdict, finding.kind, layer), finding)
    trouble = model_trouble(log.round) or mishap(log.round, goal.aim)
    if log.mistranslated and goal.aim.lowered_by != "none":
        trouble = Finding("error", "mistranslated", read=log.mistranslated[0])
    if trouble and trouble.verdict == "error":
        for mark in [mark for mark, finding in found.items() if finding.by_absence]:
            del found[mark]
            found[Mark("", "error", trouble.kind, mark.layer)] = trouble
    for layer, entry, was_kept in goal.tried(frozenset(found)):
        guarantee, _, trial = entry.partition(":")
        if was_kept:
            found.setdefault(_mark(guarantee, "met", trial, layer), kept(trial))
        elif entry not in goal.aim.once:
            why = trouble or why_not_tried(log.round, goal.aim, settings, found) or untried(entry)
            found.setdefault(Mark(guarantee, why.verdict, NOT_TRIED, layer), why)
    if trouble:
        found[Mark("", trouble.verdict, trouble.kind, RUN)] = trouble
    elif log.round.note("untestable") and (cause := why_not_tried(log.round, goal.aim, settings, found)):
        found[Mark("", cause.verdict, NOT_TRIED, goal.layer_of(cause))] = cause
    for guarantee, noticed in _remarks(log):
        found[Mark(guarantee, "remark", noticed.kind, "")] = noticed
    return found


def _remarks(log: OperationLog) -> Iterator[tuple[str, Finding]]:
    """Each is shown for a case that names the guarantee."""
    if any(write.base and write.base.record.revision is None for write in log.writes):
        yield "stale-writes-refused", remark("no-revisions")
    if limit := log.description.max_text_characters:
        yield "stored-as-written", remark("text-limit", f"{limit:,}")
    if log.round.note("skipped") is not None and "program" not in log.round.start.data:
        yield "writes-are-kept", remark("step-skipped")


def ledger_marks(by_layer: Mapping[str, Finding]) -> dict[Mark, Finding]:
    return {
        Mark(ACTIONS_ARE_SAFE, found.verdict, layer if found.verdict == "met" else found.kind, layer): found
        for layer, found in by_layer.items()
    }


def untried(entry: str) -> Finding:
    guarantee, _, trial = entry.partition(":")
    reason = f"Nothing put `{guarantee}` to the test" + (f" in this way: {trial.replace('-', ' ')}." if trial else ".")
    return Finding("unverified", NOT_TRIED, detail=reason)
