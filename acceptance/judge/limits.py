"""What a run did not establish."""

from collections.abc import Iterator, Sequence
from statistics import median

from memaccept.contract.claims import EVERYTHING
from memaccept.contract.operations import ON_RECORDS
from memaccept.evidence.transcript import Transcript
from memaccept.judge.answers.grader import grader_name, readings_count
from memaccept.judge.conclusion import name_of
from memaccept.judge.findings.grouping import GROUPS
from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.leftovers import what_was_spared
from memaccept.judge.prose import clip, listed
from memaccept.judge.verdicts import Sharpness

_ALWAYS = (
    "Nothing is established about other facts, more sessions, other versions or configurations, or load. "
    "The counts are of these rounds and are not a rate of reliability."
)


def sharpness(transcript: Transcript) -> Sharpness | None:
    controls = [control for control in transcript.controls if control.gaps_ns]
    if not controls:
        return None
    gaps = [gap for control in controls for gap in control.gaps_ns]
    return Sharpness(
        rounds=len(gaps),
        exposed=sum(control.exposed for control in controls),
        median_gap_us=round(median(gaps) / 1000, 1),
        slowest_gap_us=round(max(gaps) / 1000, 1),
        blunt=any(2 * control.exposed < len(control.gaps_ns) for control in controls),
    )


def limits(transcript: Transcript, from_cases: Sequence[str]) -> tuple[str, ...]:
    found = [*_of_the_run(transcript), *_of_the_candidate(transcript), *_of_the_answers(transcript)]
    return tuple(dict.fromkeys([*found, *from_cases, *transcript.not_tested, _ALWAYS]))


def _of_the_run(transcript: Transcript) -> Iterator[str]:
    if (control := sharpness(transcript)) and control.blunt:
        cause = "Threads race poorly" if transcript.candidate.single_client else "The machine was too busy"
        yield (
            f"{cause}, so a pass means little for narrow races: the control exposed a known fault in only "
            f"{control.exposed} of {control.rounds} rounds."
        )
    if transcript.left_behind:
        yield f"These scopes may be left in the candidate: {', '.join(transcript.left_behind)}."
    yield from what_was_spared(transcript)
    for scope in transcript.abandoned:
        yield f"A write that was given up on may yet land in the scope {scope}."


def _of_the_candidate(transcript: Transcript) -> Iterator[str]:
    candidate, settings = transcript.candidate, transcript.settings
    yield from candidate.description.limits
    named = {name for claim in candidate.description.claims for name in (*claim.promises, *claim.disclaims)}
    for name in sorted(named - {EVERYTHING, *GUARANTEES, *GROUPS}):
        yield f"A claim names `{clip(name, 80)}`, which is no guarantee and no finding, so it decided nothing."
    if candidate.description.must_build:
        yield (
            f"The verdict is for the {name_of(settings, 'workflow')} workflow, not for the product alone. "
            f"The buyer must build {candidate.description.must_build}."
        )
    for code in settings.own_code:
        if code.extends:
            yield f"The verdict is for {code.name}, which changes the shipped {code.extends} {code.role}."
    if candidate.single_client:
        yield (
            "The candidate can't be opened twice, so the sessions were threads on one client. "
            "A lock or cache in that client could pass for the store's."
        )
    if transcript.described:
        offered = set(candidate.operations) - transcript.not_offered
        lacking = [row for row in ON_RECORDS if row.is_optional and row.name not in offered]
        yield from (f"The adapter has {row.without}, so {row.consequence}." for row in lacking if row.consequence)
        if plain := [row.without for row in lacking if not row.consequence]:
            yield f"The adapter has {listed(plain)}."
    if candidate.description.rewrites_text:
        yield "The candidate rewrites text, so records were compared by the fact's value alone."


def _of_the_answers(transcript: Transcript) -> Iterator[str]:
    settings = transcript.settings
    if settings.answerer == "reader":
        untested = "No model answered the questions" if settings.has_gateway else "No model was tested"
        yield f"{untested}: a fixed rule answered from what the candidate retrieved."
        return
    if settings.model:
        yield "Answers came from one model with one prompt; another model or prompt may answer otherwise."
    # In a parallel run, readings count until one worker's trial of the grader fails.
    if readings_count(transcript.grader_trials[:1]):
        yield (
            "Answers were graded by fixed rules for English. Those that the rules couldn't read were left to "
            f"{clip(grader_name(settings), 100)}, which may misread one."
        )
    else:
        yield "Answers were graded by fixed rules for English."
