"""The few shapes that every format shows. All their words are plain text, which each format escapes."""

from dataclasses import dataclass

from memaccept.judge.verdicts import Severity

SEVERITIES: dict[Severity, str] = {"high": "serious", "medium": "medium", "low": "minor"}
"""In the words of someone who has to choose."""
ACCEPTED = "known and accepted"


@dataclass(frozen=True)
class Item:
    text: str = ""
    anchor: str = ""
    """Of its evidence, in the same document."""
    tag: str = ""
    """A word or three that go before the text, in the colour of the tone."""
    tone: str = "aside"
    note: str = ""
    """Goes after the text, in small print."""

    @property
    def lead(self) -> str:
        """The tag and the text, for a format that has no colours."""
        return ": ".join(filter(None, (self.tag, self.text)))


Cell = tuple[Item, ...]


@dataclass(frozen=True)
class Row:
    id: str
    title: str
    cells: tuple[Cell, ...]


@dataclass(frozen=True)
class Grid:
    corner: str
    heads: tuple[str, ...]
    rows: tuple[Row, ...]


@dataclass(frozen=True)
class Part:
    """A list under a heading."""

    title: str
    items: Cell
