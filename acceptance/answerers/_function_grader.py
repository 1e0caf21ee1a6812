"""The buyer's own function as the grader. It may load a large model, so one process serves the whole run."""

from collections.abc import Sequence
from typing import Any

from memaccept.answerers._process import FunctionProcess
from memaccept.contract import AdapterError
from memaccept.evidence.events import CONFLICT, Reading

_TIMEOUTS_FOR_THE_FIRST = 10
"""The first reading may have to load a model."""


class FunctionGrader:
    credentials: Sequence[str] = ()

    def __init__(self, reference: str, timeout: float) -> None:
        self._process = FunctionProcess(reference, ("question", "answer", "values"), _allowed)
        self._timeout = timeout
        self._next_timeout = _TIMEOUTS_FOR_THE_FIRST * timeout

    def read(self, question: str, answer: str, values: tuple[str, ...]) -> Reading:
        timeout, self._next_timeout = self._next_timeout, self._timeout
        return Reading(*self._process.call(question, answer, list(values), timeout=timeout))

    def close(self) -> None:
        self._process.close()


def _allowed(returned: Any, question: str, answer: str, values: Sequence[str]) -> str | None:
    if returned is None:
        return None
    if isinstance(returned, str) and returned in (*values, CONFLICT):
        return str.__str__(returned)
    # A text is given whole: cut short here, it could end in half a credential, which redaction would miss.
    shown = repr(returned) if isinstance(returned, str) else type(returned).__name__
    raise AdapterError(f'it returned {shown}; expected one of the values, "{CONFLICT}" or None')
