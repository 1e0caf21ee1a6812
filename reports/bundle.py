"""A run's output folder: making it, sealing it, and opening it again."""

import re
from collections.abc import Mapping
from datetime import datetime
from hashlib import file_digest
from itertools import count
from pathlib import Path
from typing import BinaryIO

from pydantic_core import to_json

from memaccept.contract import InputError
from memaccept.evidence import log
from memaccept.evidence.events import Settings
from memaccept.inputs.document import read
from memaccept.judge.policy import Policy, policy_from
from memaccept.judge.verdicts import Result
from memaccept.reports import render
from memaccept.reports.found import found_programs
from memaccept.reports.review import Review

EVIDENCE = "evidence.jsonl"
POLICY = "inputs/policy.yaml"
RESULT = "result.json"
SUMS = "SHA256SUMS"
SIGNOFFS = "signoffs"
KEEP_LINE_ENDS = "* -text\n"
DEFAULT_PARENT = Path("acceptance-runs")


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def result_json(result: Result) -> str:
    return to_json(result, indent=1).decode() + "\n"


def derived_files(review: Review, result: Result) -> dict[str, str]:
    """The files that follow from the evidence and the policy alone."""
    return {
        "report.html": render.html(review, result),
        "report.md": render.markdown(review, result),
        RESULT: result_json(result),
        **found_programs(review),
    }


def dated_folder(parent: Path, name: str) -> Path:
    """Make a new folder under `parent`, named for the time and for `name`."""
    stem = f"{datetime.now():%Y-%m-%d-%H%M%S}-{re.sub(r'[^A-Za-z0-9.]+', '-', name).strip('-.')[:40]}"
    parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = parent / (stem if number == 1 else f"{stem}-{number}")
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder


def expect_empty(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} exists and is not an empty folder; what is there is never overwritten.")


class BundleWriter:
    def __init__(self, path: Path | None, settings: Settings) -> None:
        """Raises `InputError` where `path` is taken. Nothing is written before `create`."""
        if path:
            expect_empty(path)
        self._chosen = path is not None
        self._name = settings.label or Path(settings.adapter).stem
        self._files = [EVIDENCE]
        self._evidence: BinaryIO | None = None
        self.path = (path or DEFAULT_PARENT).absolute()

    def create(self, inputs: Mapping[str, str]) -> None:
        try:
            if not self._chosen:
                self.path = dated_folder(self.path, self._name)
            self.path.mkdir(parents=True, exist_ok=True)
            self._evidence = (self.path / EVIDENCE).open("xb", buffering=0)
            self._write({".gitattributes": KEEP_LINE_ENDS} | {f"inputs/{name}": text for name, text in inputs.items()})
        except OSError as error:
            raise InputError(f"The bundle can't be written to {self.path}: {error.strerror}.") from None

    def append(self, line: bytes) -> None:
        assert self._evidence is not None
        while line:
            line = line[self._evidence.write(line) :]

    def seal(self, review: Review, result: Result) -> None:
        """Write the derived files and the digests: all of them, or on a failure none."""
        assert self._evidence is not None
        self._evidence.close()
        derived = derived_files(review, result)
        try:
            self._write(derived)
            self._write({SUMS: "".join(f"{digest(self.path / name)}  {name}\n" for name in sorted(self._files))})
        except OSError:
            for name in (*derived, SUMS):
                (self.path / name).unlink(missing_ok=True)
            raise

    def _write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(text.encode("utf-8", "replace"))
            self._files.append(name)


def review_bundle(bundle: Path, policy: Policy | None = None) -> Review:
    """Judge a bundle's evidence again, sealed or not, under its own policy or another."""
    if not (bundle / EVIDENCE).is_file():
        raise InputError(f"{bundle} is not a bundle: it has no {EVIDENCE}.")
    return Review.of(log.read(bundle / EVIDENCE), policy or policy_from(read(bundle / POLICY)))
