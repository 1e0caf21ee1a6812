"""What an answer says, from its text alone. The grader knows the fact's values, never the policy.

`asserts` and `defers` each need positive evidence, and a known role for every mention of a value.
Anything else is `unclear`, and a person reads it.
"""

import re
import unicodedata
from collections.abc import Sequence

from memaccept.contract import Record
from memaccept.evidence.facts import Fact
from memaccept.judge.answers.citations import Sources
from memaccept.judge.answers.prose import Said, read_prose, unclear
from memaccept.judge.answers.structured import read_json

MAX_CHARACTERS = 8000
_FENCE = re.compile(r"^```\w*\s|```$")


def without_reasoning(text: str) -> str | None:
    """None where its reasoning can't be told from its answer."""
    for tag in ("think", "thinking"):
        before, closed, after = text.rpartition(f"</{tag}>")
        if closed and not before.rpartition(f"<{tag}>")[0].strip():
            text = after
    return None if "<think" in text or "</think" in text else text.strip()


def read(text: str, fact: Fact, retrieved: Sequence[Record] = (), *, labelled: bool = False) -> Said:
    """`labelled` says that the answerer was shown the records as R1, R2 and so on."""
    if (answer := without_reasoning(text)) is None:
        return unclear("its reasoning can't be told from its answer")
    if len(unicodedata.normalize("NFKC", answer[: MAX_CHARACTERS + 1])) > MAX_CHARACTERS:
        return unclear(f"it is longer than {MAX_CHARACTERS:,} characters")
    text = _FENCE.sub("", answer).strip()
    sources = Sources(retrieved, text, labelled=labelled)
    return read_json(text, fact, sources) if text.startswith("{") else read_prose(text, fact, sources)
