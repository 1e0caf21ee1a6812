"""Putting the reproducer's files together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from memaccept.inputs.document import read
from memaccept.judge.verdicts import Result
from memaccept.reports.found import as_yaml
from memaccept.reports.repro import pages
from memaccept.reports.repro.code import code_of
from memaccept.reports.repro.examples import Example
from memaccept.reports.repro.privacy import PrivateTexts
from memaccept.reports.repro.rerun import rerun
from memaccept.reports.review import Review
from memaccept.reports.text import one_line


@dataclass(frozen=True)
class Reproducer:
    files: dict[str, str]
    """By their paths in the folder."""
    command: str
    advice: tuple[str, ...]
    """For the buyer, before sending it."""
    lacks_own_code: bool

    def write(self, folder: Path) -> None:
        for name, text in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(text.encode("utf-8", "replace"))


def reproducer(
    bundle: Path, review: Review, result: Result, shipped_adapters: Mapping[str, Path], *, with_code: bool = False
) -> Reproducer:
    transcript = review.transcript
    examples = list(_examples(review, result))
    code = list(code_of(transcript.settings, bundle, shipped_adapters, with_code=with_code))
    files = {each.path: each.text for each in code if each.path}
    to_run: dict[str, str] = {}  # By content: a run takes a fixture once, however many findings it shows.
    programs: dict[str, str] = {}
    for example in examples:
        folder = example.finding.id
        if example.round and (program := example.round.start.data.get("program")):
            # Rounds of different cases share their numbers, so a program is named after its first folder.
            fixture = programs.setdefault(as_yaml(program), as_yaml(program | {"name": folder}))
        else:
            fixture = _fixture_file(example, bundle)
        if fixture:
            files[f"{folder}/{pages.FIXTURE}"] = fixture
            to_run.setdefault(fixture, f"{folder}/{pages.FIXTURE}")
        files[f"{folder}/README.md"] = pages.account(example, result, has_fixture=bool(fixture))
        if example.steps:
            files[f"{folder}/{pages.REQUESTS}"] = pages.requests(example, code[0])
    scenarios = {example.case.scenario for example in examples}
    again = rerun(bundle, transcript.settings, code, list(to_run.values()), scenarios=scenarios)
    files |= again.files | {"README.md": pages.overview(transcript, result, code, again)}
    if installed := transcript.settings.installed:
        files[pages.INSTALLED] = "".join(one_line(f"{name} {version}") + "\n" for name, version in installed.items())
    advice = [each.lacking for each in code if each.lacking]
    copied = [each.path for each in code if each.is_own and each.path]
    advice += [f"{path} is your own code, with nothing masked: read it before you send it." for path in copied]
    if transcript.settings.has_private_facts:
        advice.append("Your facts and questions are not in it. What was found with them is told by its counts.")
    lacks_own_code = any(each.is_own and not each.path for each in code)
    return Reproducer(files, again.command, tuple(advice), lacks_own_code)


def _examples(review: Review, result: Result) -> Iterator[Example]:
    private = PrivateTexts(review)
    for example in (Example.of(finding, review) for finding in result.findings):
        yield example.without_texts() if private.may_be_in(example.finding, example.round) else example


def _fixture_file(example: Example, bundle: Path) -> str:
    """The run's own file, with its comments."""
    documents = map(read, sorted((bundle / "inputs" / "fixtures").glob("*.yaml")))
    return next((document.text for document in documents if document.data.get("name") == example.case.fixture), "")
