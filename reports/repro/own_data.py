"""What a reproducer says of the buyer's own facts, of a crowd, and of a search of the data folder."""

import shlex
from collections.abc import Iterator

from memaccept.evidence.events import FILES
from memaccept.evidence.facts import token_of
from memaccept.judge.prose import counted
from memaccept.judge.verdicts import Result
from memaccept.reports import render
from memaccept.reports.repro.examples import Example
from memaccept.reports.repro.privacy import has_own_data
from memaccept.reports.text import code_block
from memaccept.reports.view.growth import Series, growth


def the_counts(example: Example, result: Result) -> Iterator[str]:
    """None of this has a text of the buyer's, or the name of the buyer's file."""
    settings, data = example.run.settings, result.own_data
    if not (has_own_data(example.case) and data):
        return
    yield "## The counts"
    if settings.facts:
        whose = "the kit's fictional example" if settings.facts.is_the_example else "the buyer's own"
        yield f"The scope held {counted(settings.facts.texts, 'fact')}. They and their questions are {whose}."
    if data.questions:
        yield f"Of the {counted(len(data.questions), 'question')}, {data.found:,} found their fact."
    if outdated := sum(bool(each.old_value) for each in data.after_changes):
        yield f"After corrections and deletions, {counted(outdated, 'question')} brought back an old text."
    if settings.crowd:
        yield (
            f"The kit added a crowd of up to {counted(settings.crowd, 'invented record')} to the scope, from the "
            "sentences under `crowd` in fixture.yaml. Only the last few before each size are among the recorded calls, "
            "so to repeat this by hand, fill the scope likewise."
        )
    if grown := growth([Series("", data.sizes)]):
        yield render.markdown_table(grown.table)


def searching_the_files(example: Example) -> Iterator[str]:
    searches = [note for note in example.round.notes if note.name == FILES] if example.round else []
    if not searches:
        return
    if tokens := [token_of(text) for text, files in searches[-1].data.get("files", {}).items() if files]:
        yield (
            "Make every deletion in requests.md, and leave the store open. Then this names the files that still hold "
            "a deleted text. Run it in your data folder:"
        )
        patterns = [word for token in tokens for word in ("-e", f"[ref {token}")]
        yield code_block(shlex.join(["grep", "-rlF", *patterns, "."]))
