"""What a signer signs. This format has to last, and so do the names of its files."""

import json
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError, model_validator

from memaccept.inputs.signers import in_file_name, valid_identity
from memaccept.reports.bundle import SIGNOFFS

MAX_NOTE_CHARACTERS = 4000
MAX_ROLE_CHARACTERS = 40
ROLE_PATTERN = r"^[a-z0-9][a-z0-9-]*$"

Decision = Literal["accept", "accept-with-conditions", "reject"]
IN_WORDS: dict[Decision, str] = {
    "accept": "accepted",
    "accept-with-conditions": "accepted with conditions",
    "reject": "rejected",
}


def decisions_on(verdict: str) -> tuple[Decision, ...]:
    if verdict == "met":
        return ("accept", "accept-with-conditions", "reject")
    return ("accept-with-conditions", "reject")


class Statement(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    kind: Literal["signoff"]
    format: Literal[1]
    sha256sums: Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]
    """The SHA-256 digest of the bundle's SHA256SUMS."""
    run_id: str
    verdict: Literal["not-met", "error", "unverified", "met"]
    """The verdict that the signer was shown."""
    identity: Annotated[str, AfterValidator(valid_identity)]
    role: Annotated[str, StringConstraints(pattern=ROLE_PATTERN, max_length=MAX_ROLE_CHARACTERS)]
    decision: Decision
    note: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NOTE_CHARACTERS)]
    date: Annotated[str, StringConstraints(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")]
    """By the signer's own clock."""

    @model_validator(mode="after")
    def _decision_fits(self) -> Self:
        if self.decision not in decisions_on(self.verdict):
            raise ValueError(
                f"the verdict is {self.verdict}, so a plain `accept` is refused: "
                "the choice is accept-with-conditions, with a note, or reject"
            )
        if self.decision == "accept-with-conditions" and not self.note:
            raise ValueError("accept-with-conditions needs a note that states the conditions")
        return self

    @property
    def namespace(self) -> str:
        return f"memaccept-{self.role}"

    @property
    def file(self) -> str:
        """Different for each signer, so that copies which were signed apart merge without a clash."""
        return f"{SIGNOFFS}/{self.role}.{in_file_name(self.identity)}.json"

    @property
    def content(self) -> bytes:
        return laid_out(self.model_dump())


def laid_out(fields: object) -> bytes:
    """The bytes that are signed. `templates/signing.js` has to make the same."""
    return (json.dumps(fields, indent=2, ensure_ascii=False) + "\n").encode()


def first_problem(error: ValidationError) -> tuple[str, str]:
    """The field, where one is at fault, and what is wrong."""
    problem = error.errors(include_input=False)[0]
    return ".".join(map(str, problem["loc"])), problem["msg"].removeprefix("Value error, ")
