"""The one narrow sentence that a run ends with."""

from collections.abc import Sequence
from typing import Literal

from memaccept.evidence.events import SANITY, Settings
from memaccept.evidence.transcript import Transcript
from memaccept.judge.goals import Goal
from memaccept.judge.policy import Policy
from memaccept.judge.prose import clip, counted, listed, plural
from memaccept.judge.verdicts import CaseResult, Finding, Verdict

_STAND_IN = "with a scripted stand-in for its model"
_MAX_NAMED = 4


def conclusion(
    transcript: Transcript,
    policy: Policy,
    verdict: Verdict,
    cases: Sequence[CaseResult],
    reasons: Sequence[str],
    findings: Sequence[Finding],
) -> str:
    """`reasons` are what gave the run its verdict from outside any case."""
    sentences = [_main_sentence(transcript, policy, verdict, cases, reasons, findings)]
    if policy.waive:
        sentences.append(f"The policy waives {listed(policy.waive)}.")
    if transcript.settings.stand_in and _STAND_IN not in sentences[0]:
        sentences.append("A scripted stand-in answered in place of a model.")
    return " ".join(sentences)


def _main_sentence(
    transcript: Transcript,
    policy: Policy,
    verdict: Verdict,
    cases: Sequence[CaseResult],
    reasons: Sequence[str],
    findings: Sequence[Finding],
) -> str:
    settings, description = transcript.settings, transcript.candidate.description
    product = _product(transcript)
    direct, subject = settings.workflow == "direct", _subject(settings, product)
    if verdict == "met":
        credit = "" if direct else f"; the credit is the workflow's, and the buyer must build {description.must_build}"
        return f"{subject} met {_scope(transcript, policy, cases)}{credit}."
    case = next((case for case in cases if case.verdict == verdict), None)
    if case and case.id == SANITY and not reasons and not any(each.rounds for each in cases[1:]):
        return f"The run on {product} stopped at its first check: {case.deciding.reason}"
    if case and verdict == "not-met":
        counting = [finding for finding in findings if finding.counts]
        if not counting:  # A buyer's own assertion failed.
            return f"{subject} did not meet {_scope(transcript, policy, [case])}: {case.deciding.reason}"
        worst = counting[0]
        case = next((each for each in cases if each.id == worst.case), case)
        scope = _scope(transcript, policy, [case])
        if all(finding.at_fault != "candidate" for finding in counting):
            subject = _buyers_code(settings, worst, product)
            scope = scope.removesuffix(f" and the {settings.guard} guard").removesuffix(
                f" with the {settings.guard} guard"
            )
        return f"{subject} did not meet {scope}: {worst.example} {_circumstance_and_others(counting)}"
    if case and not reasons:
        reasons = [f"{case.deciding.reason} ({case.id})"]
    if verdict == "error":
        return f"The run broke, which says nothing about {product}: {reasons[0]}"
    return f"Nothing is verified for {product}: {reasons[0]}"


def _subject(settings: Settings, product: str) -> str:
    """The product, and whatever stood between it and the verdict."""
    own = {code.role: code for code in settings.own_code}
    direct, ways = settings.workflow == "direct", []
    if (adapter := own.get("adapter")) and adapter.extends:
        ways.append(f"used through {adapter.name}, which is not the shipped {adapter.extends} adapter")
    elif direct:
        ways.append("used directly")
    if settings.stand_in:
        ways.append(_STAND_IN)
    if settings.model:
        ways.append(f"with answers by the model {clip(settings.model, 80)}")
    elif "answerer" in own:
        ways.append(f"with answers by {own['answerer'].name}")
    subject = product if direct else f"The {name_of(settings, 'workflow')} workflow over {product}"
    return f"{subject}, {' and '.join(ways)}," if ways else subject


def _product(transcript: Transcript) -> str:
    description = transcript.candidate.description
    if not transcript.described:
        return f"the candidate behind the adapter {transcript.settings.adapter}"
    return f"{clip(description.name, 80)} {clip(description.version, 80)}"


def name_of(settings: Settings, role: Literal["workflow", "answerer"]) -> str:
    """The buyer's own code goes by its file and name, with no folder."""
    given: str = getattr(settings, role)
    return next((code.name for code in settings.own_code if code.role == role), given)


def code_above(settings: Settings) -> str:
    """The code above the product that a verdict may be owed to, as "through ...", or else nothing."""
    layers = [] if settings.workflow == "direct" else [f"the {name_of(settings, 'workflow')} workflow"]
    layers += [code.name for code in settings.own_code if code.role == "adapter" and code.extends]
    return f"through {listed(layers)}" if layers else ""


def tested(transcript: Transcript) -> str:
    """For a title."""
    if not transcript.described:
        return f"The candidate behind the adapter {transcript.settings.adapter}"
    return ", ".join(filter(None, (_product(transcript), code_above(transcript.settings))))


def _buyers_code(settings: Settings, finding: Finding, product: str) -> str:
    """In the place of the product, where nothing was found against that."""
    if finding.at_fault == "guard":
        return f"The {settings.guard} guard, and not {product},"
    answerer = f"The model {clip(settings.model, 80)}" if settings.model else name_of(settings, "answerer")
    return f"{answerer}, given the right records by {product},"


def _circumstance_and_others(findings: Sequence[Finding]) -> str:
    first = f"The finding is {findings[0].id}, and it takes {findings[0].needs}."
    others = len(findings) - 1
    return f"{first} There {'is' if others == 1 else 'are'} {counted(others, 'other')}." if others else first


def _scope(transcript: Transcript, policy: Policy, cases: Sequence[CaseResult]) -> str:
    names = list(dict.fromkeys(case.fixture or case.id for case in cases))
    planned = [transcript.cases[case.id] for case in cases]
    counts = {case.sessions for case in planned if case.fixture and not case.guarded}  # Agents are no sessions.
    at_most = "up to " if len(counts) > 1 else ""
    sessions = f" with {at_most}{counted(max(counts), 'session')}" if counts else ""
    noun = "fixture" if all(case.fixture for case in planned) else "scenario"
    guarded = any(case.guarded for case in planned)
    guard = f" {'and' if sessions else 'with'} the {transcript.settings.guard} guard" if guarded else ""
    named = f"the {listed(names)} {plural(noun, len(names))}"
    fixtures = f"{named if len(names) <= _MAX_NAMED else counted(len(names), noun)}{sessions}{guard}"
    return (
        f"the {policy.name} policy for {fixtures}"
        if any(Goal.of(case).depends_on_policy for case in planned)
        else f"the checks of {fixtures}"
    )
