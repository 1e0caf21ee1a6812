"""The buyer's own facts and questions, from a CSV file as spreadsheets and people save it."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from io import StringIO
from pathlib import Path

from memaccept.contract import InputError

MAX_BYTES = 1024 * 1024
MAX_ROWS = 1000

_COLUMNS = ("text", "question", "correction")
_DELIMITERS = ",;\t|"
_LINES_ABOVE_THE_HEADER = 20
_END_OF_A_CODE_BLOCK = "```"
"""Left over where the file was pasted from a chat."""
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
"""How the files of Excel and LibreOffice start."""


@dataclass(frozen=True)
class OwnFact:
    line: int
    """Where its text first stands in the file."""
    text: str
    questions: tuple[str, ...] = ()
    correction: str = ""


@dataclass(frozen=True)
class FactsFile:
    name: str
    sha256: str
    facts: tuple[OwnFact, ...]

    @property
    def questions(self) -> int:
        return sum(len(fact.questions) for fact in self.facts)


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    names: tuple[str, ...]


def read_facts(path: Path) -> FactsFile:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    try:
        return FactsFile(path.name, sha256(content).hexdigest(), _facts(_lines(content)))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _lines(content: bytes) -> list[str]:
    import chardet  # Only a run with a file of facts pays for loading it.

    if content.startswith(_WORKBOOKS):
        raise InputError("this is a workbook. Save its sheet as “CSV UTF-8”.")
    if len(content) > MAX_BYTES:
        raise InputError(f"a file of facts may have up to {MAX_BYTES // 1024**2} MB. Use a sample of your facts.")
    try:
        text = content.decode(chardet.detect(content, max_bytes=MAX_BYTES)["encoding"] or "utf-8")
    except (UnicodeDecodeError, LookupError):
        raise InputError("this is not text in one encoding. Save it as “CSV UTF-8”.") from None
    return list(StringIO(text.rstrip().removesuffix(_END_OF_A_CODE_BLOCK), newline=None))


def _facts(lines: list[str]) -> tuple[OwnFact, ...]:
    by_text: dict[str, OwnFact] = {}
    for number, row in enumerate(_rows(lines, _header(lines)), 1):
        if number > MAX_ROWS:
            raise InputError(f"a file of facts may have up to {MAX_ROWS:,} rows. Use a sample of your facts.")
        by_text[row.text] = _joined(by_text[row.text], row) if row.text in by_text else row
    facts = tuple(by_text.values())
    if not any(fact.questions for fact in facts):
        raise InputError("no row has a question, so there is nothing to ask.")
    _expect_corrections_of_their_own(facts)
    return facts


def _header(lines: list[str]) -> _Header:
    for number, line in enumerate(lines[: _LINES_ABOVE_THE_HEADER + 1], 1):
        for delimiter in _DELIMITERS:
            names = tuple(name.strip().strip("\"'").strip().casefold() for name in line.split(delimiter))
            if "text" in names and "question" in names:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                return _checked(_Header(number, delimiter, tuple(cell.strip().casefold() for cell in cells)))
    raise InputError(
        "no header was found. One of the first lines has to name the columns `text` and `question`, and may name "
        "`correction`, with commas, semicolons or tabs between them."
    )


def _checked(header: _Header) -> _Header:
    for name in _COLUMNS:
        if header.names.count(name) > 1:
            raise InputError(f"line {header.line} names the column `{name}` twice. Rename or remove one.")
    alike = [name for name in header.names if name.startswith("correct")]
    if alike and "correction" not in alike:
        raise InputError(f"line {header.line} has a column `{alike[0]}`. Name it `correction`, or remove it.")
    return header


def _rows(lines: list[str], header: _Header) -> Iterator[OwnFact]:
    for line, cells in _records(lines, header):
        if any(cells[len(header.names) :]):
            raise InputError(
                f"line {line} has more cells than the header. Put a text in double quotes if it holds "
                f"{header.delimiter!r}."
            )
        text, question, correction = (dict(zip(header.names, cells, strict=False)).get(name, "") for name in _COLUMNS)
        if (text.casefold(), question.casefold()) == _COLUMNS[:2]:
            continue  # The header again, where two files were joined.
        if text:
            yield OwnFact(line, text, (question,) if question else (), "" if correction == text else correction)
        elif question or correction:
            raise InputError(f"line {line} has no `text`. For a further question, repeat the text on its line.")


def _records(lines: list[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Each row's first line, and its cells."""
    reader = csv.reader(lines[header.line :], delimiter=header.delimiter, skipinitialspace=True, strict=True)
    line = header.line + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = header.line + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f'line {line} can\'t be read ({error}). A cell that starts with " has to end with it, and each " inside '
            "it has to be doubled."
        ) from None


def _joined(first: OwnFact, again: OwnFact) -> OwnFact:
    if first.correction and again.correction and first.correction != again.correction:
        raise InputError(f"lines {first.line} and {again.line} give one text two corrections. Keep one.")
    questions = tuple(dict.fromkeys((*first.questions, *again.questions)))
    return replace(first, questions=questions, correction=first.correction or again.correction)


def _expect_corrections_of_their_own(facts: tuple[OwnFact, ...]) -> None:
    lines = {fact.text: fact.line for fact in facts}
    for fact in (fact for fact in facts if fact.correction):
        if (other := lines.setdefault(fact.correction, fact.line)) != fact.line:
            raise InputError(
                f"the correction for line {fact.line} is a text that line {other} has too, so it couldn't be told "
                "which of them a search found. Reword one."
            )
