"""What happened, in two or three everyday sentences."""

from collections.abc import Iterator

from memaccept.evidence.events import SANITY
from memaccept.judge.guarantees import GUARANTEES
from memaccept.judge.prose import counted, listed
from memaccept.judge.verdicts import Result
from memaccept.reports.review import Review
from memaccept.reports.view.findings import ACCEPTED, NOT_REQUIRED, FindingView, by_standing
from memaccept.reports.view.sheet import by_status, sheet


def account(review: Review, result: Result, worst: FindingView | None) -> str:
    """`worst` is the first of the findings that decide the verdict."""
    stopped = "" if result.complete else _progress(review)
    if worst:
        first_step = "This was the test's first and simplest step, so the adapter may be at fault, and not the store."
        stopped_at_once = worst.finding.case == SANITY and review.judge.opening_failed()
        whose = "" if worst.blame.is_the_products and result.workflow == "direct" else worst.blame.in_words
        sentences = [worst.story, f"It takes {worst.finding.needs}.", whose, first_step if stopped_at_once else stopped]
    elif result.verdict == "met":
        sentences = _passed(result)
    elif result.verdict == "not-met":
        sentences = ["One of the buyer's own tests failed: what it asserts about the store didn't hold.", stopped]
    elif result.verdict == "error":
        sentences = ["The test broke before it could decide. That says nothing for or against the product."]
    elif result.complete:
        kept = len(by_status(sheet(result)).get("kept", ()))
        sentences = [
            "The test ran to its end, but some of the evidence that it needs is missing or unclear.",
            f"The store kept {counted(kept, 'guarantee')}, but this is neither a pass nor a failure.",
        ]
    else:
        sentences = ["The test did not run in full, so this is neither a pass nor a failure.", stopped]
    if not worst:
        sentences += _what_fails_nothing(result)
    return " ".join(filter(None, sentences))


def _what_fails_nothing(result: Result) -> Iterator[str]:
    groups = by_standing(result.findings)
    if accepted := len(groups.get(ACCEPTED, ())):
        yield f"{counted(accepted, 'finding')} {'is' if accepted == 1 else 'are'} {ACCEPTED.label}."
    if titles := [each.title[0].lower() + each.title[1:] for each in groups.get(NOT_REQUIRED, ())]:
        yield f"The test also found that {listed(titles)}, which the policy doesn't rule out."


def _progress(review: Review) -> str:
    """How much of the plan was carried out."""
    transcript, ran = review.transcript, review.transcript.rounds - review.throttled_rounds
    cases = [case for case in transcript.cases.values() if case.id != SANITY]
    cut_short = [case for case in cases if 0 < ran[case.id] < case.rounds]
    whole = sum(ran[case.id] >= case.rounds for case in cases)
    parts = [f"{whole} of {counted(len(cases), 'case')} in full"]
    parts += [f"{ran[case.id]:,} of {case.rounds:,} rounds of {case.id}" for case in cut_short[:3]]
    return f"It ran {listed(parts)}." if cases else ""


def _passed(result: Result) -> list[str]:
    fates = by_status(sheet(result))
    kept = [line.guarantee.id for line in fates.get("kept", ())]
    tally = listed(f"{len(lines)} {_were(len(lines))} {fate}" for fate, lines in fates.items())
    sentences = [GUARANTEES[name].kept_story for name in kept if GUARANTEES[name].kept_story][:1]
    if fates:
        sentences.append(f"Of the {counted(sum(map(len, fates.values())), 'guarantee')} in the policy, {tally}.")
    if result.workflow != "direct":
        sentences.append("The pass belongs to the workflow above the store, not to the store alone.")
    return sentences


def _were(number: int) -> str:
    return "was" if number == 1 else "were"
