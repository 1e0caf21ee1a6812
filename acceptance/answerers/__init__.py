"""Who answers the question, given what the candidate retrieved. One module an answerer.

Each module has `build(plan) -> Voice`, which raises `InputError` where the plan won't do.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from memaccept.answerers._grader import Grader
from memaccept.contract import Record
from memaccept.evidence.events import Answered
from memaccept.evidence.facts import Fact
from memaccept.harness.rounds import Round


@dataclass(frozen=True)
class Response:
    answered: Answered
    retrieved: Sequence[Record]


class Voice(Protocol):
    @property
    def credentials(self) -> Sequence[str]:
        """What has to be redacted."""

    def respond(self, round_: Round, fact: Fact, step: str) -> Response | None:
        """Have a fresh session retrieve, in one call under `step`, and answer from that if there is anything to say."""


@dataclass(frozen=True)
class Answerer:
    """What a workload puts its questions to."""

    voice: Voice
    grader: Grader | None = None

    @property
    def credentials(self) -> Sequence[str]:
        return (*self.voice.credentials, *(self.grader.credentials if self.grader else ()))

    def ask(self, round_: Round, fact: Fact, step: str) -> None:
        """Record the answer under `step`, with the grader's reading if it needs one."""
        if response := self.voice.respond(round_, fact, step):
            reading = self.grader.reading_of(response.answered, response.retrieved, fact) if self.grader else None
            round_.record_answer(replace(response.answered, reading=reading))
