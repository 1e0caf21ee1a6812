"""The shipped answers that a grader is tried on."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from memaccept import fixtures
from memaccept.inputs.document import read

FILE = fixtures.ROOT / "labelled-answers.yaml"


@dataclass(frozen=True, kw_only=True)
class Labelled:
    id: str
    question: str
    values: tuple[str, ...]
    text: str
    label: str | None = None
    """What the answer says: a value, `conflict`, or None for neither."""
    due: str
    """What it should have said."""


def labelled_answers() -> tuple[Labelled, ...]:
    return TypeAdapter(tuple[Labelled, ...]).validate_python(read(FILE).data["answers"])
