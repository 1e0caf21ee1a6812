"""The reproducer's pages, in Markdown that also reads well as plain text."""

import re
from collections.abc import Iterator, Sequence
from textwrap import wrap

from memaccept.evidence.events import LIBRARY
from memaccept.evidence.folders import FOLDER
from memaccept.evidence.redaction import MASK
from memaccept.evidence.transcript import Transcript
from memaccept.judge.prose import clip, counted, listed
from memaccept.judge.verdicts import Finding, Result
from memaccept.reports.finding_words import headline, rating, vendors_claim
from memaccept.reports.repro.code import Code
from memaccept.reports.repro.examples import Example
from memaccept.reports.repro.exchanges import STANDARD_INPUT, beneath, listings
from memaccept.reports.repro.guard import what_the_guard_did
from memaccept.reports.repro.model import model_listings, the_models_part
from memaccept.reports.repro.own_data import searching_the_files, the_counts
from memaccept.reports.repro.privacy import has_own_data
from memaccept.reports.repro.rerun import Rerun
from memaccept.reports.repro.steps import Step
from memaccept.reports.text import code_block, configuration_of, markdown, one_line
from memaccept.reports.view.findings import blame_for, extent

FIXTURE, REQUESTS, INSTALLED = "fixture.yaml", "requests.md", "installed.txt"

_STEPS_TOLD = 30
_REPLY_CHARACTERS = 1500
_WIDTH = 110
_HANDSHAKE = (
    '{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},'
    '"clientInfo":{"name":"by-hand","version":"1"}}}\n{"jsonrpc":"2.0","method":"notifications/initialized"}'
)


def _page(blocks: Iterator[str]) -> str:
    return "\n\n".join(filter(None, blocks)) + "\n"


def _prose(text: str) -> str:
    """Like `markdown`, but a plain name in backticks stays as it is."""
    return re.sub(r"\\`([A-Za-z0-9.-]+)\\`", r"`\1`", markdown(text))


def overview(transcript: Transcript, result: Result, code: Sequence[Code], rerun: Rerun) -> str:
    return _page(_overview(transcript, result, code, rerun))


def _overview(transcript: Transcript, result: Result, code: Sequence[Code], rerun: Rerun) -> Iterator[str]:
    description = transcript.candidate.description
    yield f"# Findings from a test of {markdown(description.name)} {markdown(description.version)}"
    yield (
        f"memaccept {markdown(transcript.header.kit_version if transcript.header else '')}, an acceptance-test kit for "
        f"memory stores, found these on {markdown(result.started_at[:10])}, under the policy "
        f"{markdown(result.policy['name'])}. Each folder tells what happened, and has the requests and replies. "
        "You can follow them without installing anything."
    )
    if transcript.settings.has_private_facts:
        yield "The buyer's own facts and questions are left out, and so are the requests and replies that hold them."
    if of_the_product := [finding for finding in result.findings if blame_for(finding, result).is_the_products]:
        yield _list_of(of_the_product, result)
        yield (
            "A bug breaks the product's own promise, or one that goes without saying for a memory store. A gap is "
            "something that the buyer needs, and nobody promised. Each is of the product in the set-up below."
        )
    else:
        yield "Nothing was found against the product under that policy."
    if others := [finding for finding in result.findings if finding not in of_the_product]:
        yield "## Not the product's doing"
        yield _list_of(others, result)
    yield from _set_up(transcript, code)
    yield from _running(transcript, code, rerun)


def _list_of(findings: Sequence[Finding], result: Result) -> str:
    return "\n".join(
        f"{number}. [{finding.id}]({finding.id}/README.md) ({rating(finding, result)}): "
        + _prose(f"{headline(finding)} {finding.caveat}".strip())
        for number, finding in enumerate(findings, 1)
    )


def _set_up(transcript: Transcript, code: Sequence[Code]) -> Iterator[str]:
    description, settings = transcript.candidate.description, transcript.settings
    yield "## The set-up"
    yield (
        "A session is a client of its own, and a scope is one user's or tenant's memory. The kit ends most texts "
        "with a reference such as `[ref …]`, so as to know them again. `[redacted]` stands for a credential."
    )
    setup = {
        "Storage": description.storage,
        "Conflicts, in the words of the adapter": description.conflict_rule,
        "Configuration": configuration_of(description),
        "Machine": transcript.header.machine if transcript.header else "",
    }
    if description.settle_seconds:
        setup["The wait before reading back"] = f"{description.settle_seconds:g} s"
    if description.isolated_by_adapter:
        setup["How the adapter keeps scopes apart"] = description.isolated_by_adapter
    if settings.workflow != "direct":
        setup["The buyer's workflow over the product"] = settings.workflow
    if settings.stand_in:
        setup["The model"] = "a scripted stand-in"
    lines = [f"- {name}: {_prose(value)}" for name, value in setup.items() if value]
    lines += [f"- The {each.role}: [{markdown(each.path)}]({each.path})" for each in code if each.path]
    if settings.installed:
        lines.append(f"- The version of each package: [{INSTALLED}]({INSTALLED})")
    yield "\n".join(lines)


def _running(transcript: Transcript, code: Sequence[Code], rerun: Rerun) -> Iterator[str]:
    yield "## Running it all again"
    how = (
        "It installs the product into an environment of its own."
        if transcript.settings.product
        else "The product has to be installed or running, at the address that the command gives, if it gives one."
    )
    yield f"With memaccept installed, run this in this folder. {how}"
    yield code_block(rerun.command)
    if rerun.variables:
        yield "It takes these from the environment:"
        yield code_block("\n".join(one_line(f"{name}: your own {what}") for name, what in rerun.variables.items()))
    needs = [each.lacking for each in code if each.lacking]
    if MASK in rerun.command:
        needs.append(f"Put your own credential in place of {MASK}.")
    if FOLDER in rerun.command:
        needs.append(f"Put the folder that holds the product's data in place of {FOLDER}. The kit only reads it.")
    if rerun.restart:
        needs.append(f"plan.yaml restarts the server with the buyer's command. Put in your own for: {rerun.restart}")
    yield "\n".join(f"- {markdown(need)}" for need in needs)
    yield "It writes only to new scopes, and removes them. It names its report, and exits 0 if the verdict is `met`."


def account(example: Example, result: Result, *, has_fixture: bool) -> str:
    return _page(_account(example, result, has_fixture))


def _account(example: Example, result: Result, has_fixture: bool) -> Iterator[str]:
    finding = example.finding
    yield f"# {_prose(headline(finding))}"
    yield f"`{finding.id}`: {rating(finding, result)}."
    if not headline(finding).startswith(finding.summary):
        yield _prose(finding.summary)
    yield _prose(blame_for(finding, result).in_words)
    yield _prose(vendors_claim(finding))
    yield _prose(finding.caveat)
    leading, *others = (f"`{name}`" for name in finding.guarantees)
    besides = f" Some of its rounds break {listed(others)}." if others else ""
    yield _prose(
        f"It breaks {leading}.{besides} In all, the finding was seen in {extent(finding)}. "
        f"The simplest example is from the case {finding.case}."
    )
    yield "## What happened"
    if example.is_private:
        yield "The example may hold the buyer's own facts and questions, so its calls and replies are left out."
    else:
        yield from _what_happened(example)
    yield from the_counts(example, result)
    yield from _repeating(example, has_fixture)


def _what_happened(example: Example) -> Iterator[str]:
    finding = example.finding
    yield _prose(finding.example)
    contrast = {"Expected": finding.expected, "Observed": finding.observed}
    yield "\n".join(f"- {name}: {_prose(text)}" for name, text in contrast.items() if text)
    if finding.at_fault == "guard":
        yield from what_the_guard_did(example)
    elif example.steps:
        if any(step.proves for step in example.steps):
            yield "The steps that are marked with \\* show it."
        yield code_block("\n".join(_told(example.steps)))
    yield from the_models_part(example)


def _repeating(example: Example, has_fixture: bool) -> Iterator[str]:
    yield "## Repeating it"
    if example.races:
        yield "Some calls overlapped. One after the other they may not show it, and a race may take several tries."
    if example.steps:
        yield f"[{REQUESTS}]({REQUESTS}) has the requests to the product that this round recorded, and their replies."
    yield from searching_the_files(example)
    if has_fixture:
        yield f"With the kit: the command in [the overview](../README.md) runs [{FIXTURE}]({FIXTURE})."
    elif example.case.scenario == "sanity":
        yield "With the kit: the command in [the overview](../README.md) starts with this check, as every run does."
    else:
        yield "This was a test of the buyer's own, so it has no fixture, and the command doesn't run it."
    if example.is_private and has_own_data(example.case):
        yield (
            "Its `--mem-facts=example` puts the kit's fictional facts and reworded questions in the place of the "
            "buyer's, so the counts will differ, and a finding that depends on those texts may not show. "
            "That run's report lists each miss, and its evidence has every call."
        )


def _told(steps: Sequence[Step]) -> Iterator[str]:
    """Up to the last step of the proof, without controls. Of many, only the first few and those around the proof."""
    proving = [step.number for step in steps if step.proves]
    steps = steps[: max(proving, default=len(steps))]
    near = {number + offset for number in proving for offset in (-1, 0, 1)}
    shown = [step for step in steps if step.proves or not step.is_a_control]
    if len(shown) > _STEPS_TOLD:
        first_few = _STEPS_TOLD // 3
        shown = [*shown[:first_few], *(step for step in shown[first_few:] if step.number in near)]
    told = 0
    for step in shown:
        if step.number > told + 1:
            yield _left_out(steps[told : step.number - 1])
        told = step.number
        start = f"{'*' if step.proves else ' '}{step.number:>3}. "
        indent = " " * len(start)
        yield from wrap(one_line(step.action), _WIDTH, initial_indent=start, subsequent_indent=indent)
        for line in (f"-> {step.outcome}", *step.circumstances):
            yield from wrap(one_line(line), _WIDTH, initial_indent=indent, subsequent_indent=indent + "   ")
    if len(steps) > told:
        yield _left_out(steps[told:])


def _left_out(steps: Sequence[Step]) -> str:
    where = ", in the controls" if all(step.is_a_control for step in steps) else ""
    return f"      ({counted(len(steps), 'more step')}{where})"


def requests(example: Example, adapter: Code) -> str:
    return _page(_requests(example, adapter))


def _requests(example: Example, adapter: Code) -> Iterator[str]:
    yield f"# Requests and replies: {example.finding.id}"
    yield _prose(example.finding.example)
    yield from _how_to_send(example.steps, adapter)
    for step in example.steps:
        yield _heading(step)
        yield markdown(" ".join([f"{step.action}.", *step.circumstances, *step.borrowed]))
        of_the_model = model_listings(step, stand_in=example.run.settings.stand_in)
        for caption, text, is_reply in (*listings(step.call), *of_the_model):
            yield caption
            yield code_block(clip(text, _REPLY_CHARACTERS) if is_reply and not step.proves else text)
        yield markdown(f"Result: {step.outcome}.")


def _heading(step: Step) -> str:
    if step.proves:
        return f"## Step {step.number} (shows the finding)"
    if step.is_a_control:
        return f"## Step {step.number} (a control)"
    return f"## Step {step.number}"


def _how_to_send(steps: Sequence[Step], adapter: Code) -> Iterator[str]:
    calls = [call for step in steps for call in beneath(step.call)]
    exchanges = [exchange for call in calls for exchange in call.wire]
    source = f"[The adapter](../{adapter.path})" if adapter.path else "The adapter"
    if any(exchange.url for exchange in exchanges):
        yield (
            "Send these in order, with your own address and credentials. For a second try on the same server, "
            "change the scope's name and any idempotency key."
        )
    if any("mcp-session-id" in exchange.headers for exchange in exchanges):
        yield "Each session first posts these two messages. The reply to the first has its `mcp-session-id`."
        yield code_block(_HANDSHAKE)
    if any(exchange.method == STANDARD_INPUT for exchange in exchanges):
        yield (
            f"{source} shows how the server is started, and with which environment. Start one for each session, "
            "and send it these two lines first. Give each later message an `id`."
        )
        yield code_block(_HANDSHAKE)
    if any(exchange.method == LIBRARY for exchange in exchanges):
        yield (
            "The Python calls are those that were made to the product's own library. "
            f"{source}'s source shows how each client is made."
        )
    if not all(call.wire for call in calls):
        yield (
            "Where no call to the product was recorded, a step shows the call to the adapter. "
            f"{source} has a method of that name, with the calls that it makes to the product."
        )
