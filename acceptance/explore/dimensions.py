"""The dimensions along which a fault may hide, and the probes that have one value of each."""

from collections.abc import Collection, Iterator
from itertools import combinations
from typing import NamedTuple, Self

THRONG = "over a thousand records"
"""That many are costly to load, so only one plain probe has them."""

DIMENSIONS: dict[str, dict[str, str]] = {
    "operation": {
        "add": "",
        "add again": "",
        "add under a used key": "keys",
        "batch": "batch",
        "expiry": "add_expiring",
        "update": "update",
        "update the metadata": "update",
        "update sent again": "update",
        "resolve": "update",
        "append": "append",
        "delete": "delete",
        "history": "history",
        "answer": "asking",
        "filtered listing": "records_where",
        "filtered recall": "recall_where",
        "filtered deletion": "delete_where",
        "remove the scope": "clear",
    },
    "text": dict.fromkeys(("plain", "scripts", "markup", "long, fact last", "long, fact first"), ""),
    "metadata": dict.fromkeys(("none", "texts", "signs", "scalars", "empty values", "nested", "reserved keys"), ""),
    "question": dict.fromkeys(("plain", "punctuation", "reserved words"), ""),
    "scope": {"plain": "", "hyphens": "", "dots": "dots", "at signs": "at signs", "case": "", "prefix": ""},
    "id": {"listing": "", "reply": "", "recall": "", "history": "history"},
    "company": {"alone": ""} | dict.fromkeys(("older records", "newer records", "a crowd elsewhere", THRONG), "crowd"),
    "overlap": {"none": "", "on the record": "update", "in the scope": "", "across scopes": ""},
    "fault": {
        "none": "",
        "lost reply": "cut reply",
        "lost request": "cut",
        "reopening": "",
        "restart": "restart",
        "failing database": "database",
        "failing embedder": "embedder",
    },
}
"""Each one's values, the plainest first, with the ability that a value takes. Every probe lists and recalls too."""

ADDING = ("add", "add under a used key", "batch", "expiry")
"""The operation itself stores the probe's fact. For any other, that is there before."""
FILTERING = ("filtered listing", "filtered recall", "filtered deletion")
_DELETING = ("delete", "filtered deletion")
_NAMING_A_RECORD = ("update", "update the metadata", "update sent again", "resolve", "append", "delete", "history")
_READING = ("history", "answer", "filtered listing", "filtered recall")
_ALONE_ON_ITS_RECORD = (*ADDING, "update sent again", "filtered deletion", "remove the scope")


class Probe(NamedTuple):
    """One operation on one fact, in one setting. Its fields are the dimensions."""

    operation: str = "add"
    text: str = "plain"
    metadata: str = "none"
    question: str = "plain"
    scope: str = "plain"
    id: str = "listing"
    company: str = "alone"
    overlap: str = "none"
    fault: str = "none"

    @property
    def is_cut(self) -> bool:
        """Whether the fault hits the operation's own call."""
        return self.fault.startswith(("lost", "failing"))

    @property
    def failing(self) -> str:
        """What fails behind the product, if anything."""
        return DIMENSIONS["fault"][self.fault] if self.fault.startswith("failing") else ""

    def makes_sense(self) -> bool:
        removes_the_scope = self.operation == "remove the scope"
        return not any(
            (
                self.id != "listing" and self.operation not in _NAMING_A_RECORD,
                self.metadata == "none" and self.operation in (*FILTERING, "update the metadata"),
                self.company == "newer records" and self.operation in ADDING,
                self.company == THRONG and self != Probe(metadata="texts", company=THRONG),
                self.overlap == "on the record" and self.operation in _ALONE_ON_ITS_RECORD,
                self.overlap == "in the scope" and removes_the_scope,
                self.overlap != "none" and (self.is_cut or self.operation == "answer"),
                self.is_cut and (self.operation in _READING or removes_the_scope),
                self.failing == "embedder" and self.operation in _DELETING,
            )
        )

    def pairs(self) -> set[str]:
        """An operation that names no record has no id to pair."""
        values = [f"{name}: {value}" for name, value in self._asdict().items() if name != "id" or self._names_a_record]
        return {f"{first} / {second}" for first, second in combinations(values, 2)}

    @property
    def _names_a_record(self) -> bool:
        return self.operation in _NAMING_A_RECORD

    def plainer(self) -> Iterator[Self]:
        """With one dimension at its plainest value or, where that makes no sense, at the next."""
        for name, values in DIMENSIONS.items():
            probes = (self._replace(**{name: value}) for value in list(values)[:2])
            if (probe := next((each for each in probes if each.makes_sense()), self)) != self:
                yield probe


def offered(abilities: Collection[str]) -> dict[str, list[str]]:
    return {
        name: [value for value, takes in values.items() if not takes or takes in abilities]
        for name, values in DIMENSIONS.items()
    }
