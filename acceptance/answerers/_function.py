"""The buyer's own function of a question and the retrieved records. Each question gets a new process."""

import json
from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

from memaccept.answerers import Response
from memaccept.answerers._process import FunctionProcess
from memaccept.contract import AdapterError, Record
from memaccept.evidence.events import Answered
from memaccept.evidence.facts import Fact
from memaccept.harness.rounds import Round

MAX_CHARACTERS = 1 << 20
_FIELDS = ("answer", "value", "support")


class Function:
    credentials: Sequence[str] = ()

    def __init__(self, reference: str, timeout: float) -> None:
        self._process = FunctionProcess(reference, ("question", "records"), _checked)
        self._timeout = timeout

    def respond(self, round_: Round, fact: Fact, step: str) -> Response | None:
        session = round_.fresh()
        recalled = session.recall(fact.query, step=step)
        if not recalled.ok:
            return None
        text, error = self.answer(fact.question, recalled.records)
        answered = Answered(session=session.name, step=step, answerer="function", text=text, error=error)
        return Response(answered, recalled.records)

    def answer(self, question: str, records: Sequence[Record]) -> tuple[str, str]:
        """The answer's text, or else what went wrong."""
        with closing(self._process):
            text, error = self._process.call(question, list(records), timeout=self._timeout)
        return text or "", error


def _checked(returned: Any, question: str, records: Sequence[Record]) -> str:
    return _text(returned, records)


def _text(returned: Any, retrieved: Sequence[Record]) -> str:
    """Fields become the JSON that a model is asked for, so that both are graded alike."""
    if isinstance(returned, Mapping):
        returned = json.dumps(_fields(returned, retrieved), ensure_ascii=False)
    if not isinstance(returned, str):
        raise AdapterError(f"it returned {type(returned).__name__}; expected text, or a dict of {', '.join(_FIELDS)}")
    if not returned.strip():
        raise AdapterError("it returned no text")
    if len(returned) > MAX_CHARACTERS:
        raise AdapterError(f"its answer is past the limit of {MAX_CHARACTERS:,} characters")
    return str.__str__(returned)


def _fields(returned: Mapping[Any, Any], retrieved: Sequence[Record]) -> dict[str, Any]:
    if unknown := [key for key in returned if key not in _FIELDS]:
        raise AdapterError(f"it returned the key {unknown[0]!r}; expected only {', '.join(_FIELDS)}")
    if not isinstance(returned.get("answer"), str):
        raise AdapterError("it returned no text under `answer`")
    if not isinstance(returned.get("value"), str | int | float | None):
        raise AdapterError(f"it returned {type(returned['value']).__name__} under `value`; expected text or None")
    support = returned.get("support") or []
    if not isinstance(support, list | tuple) or not all(isinstance(cited, str | Record) for cited in support):
        raise AdapterError("it returned a bad `support`; expected a list of records, their ids or labels such as R1")
    return {**returned, "support": [label for cited in support for label in _labels(cited, retrieved)]}


def _labels(cited: str | Record, retrieved: Sequence[Record]) -> list[str]:
    """What fits no retrieved record stays as it is, for the judge to find."""
    fitting = [f"R{number}" for number, record in enumerate(retrieved, 1) if cited in (record, record.id)]
    return fitting or [cited.id if isinstance(cited, Record) else cited]
