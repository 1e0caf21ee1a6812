"""The plan: every flag in YAML, plus who is buying, why, and who has to sign."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from memaccept.inputs.document import Document, Format1, Model, Name, Text, read
from memaccept.inputs.signers import MAX_SIGNOFFS, person, valid_identity

MAX_ROUNDS = 100_000
MAX_WRITERS = 64
MAX_PROGRAMS = 100_000
MAX_CROWD = 1_000_000
ADDRESSES = ("ledger", "model_url", "upstream")
"""The keys whose values may have a credential inside."""

Role = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9-]*$", max_length=40)]
Texts = Annotated[
    tuple[Text, ...],
    BeforeValidator(lambda v: [v] if isinstance(v, str) else v, json_schema_input_type=list[str] | str),
]


class RequiredSigner(Model):
    role: Role
    identity: Text | None = None
    """Left out, anyone may sign whom the auditor's list allows in this role."""


class Shortlisted(Model):
    """One candidate of a shortlist. What it leaves out comes from the top of the plan."""

    name: Name
    adapter: Text | None = None
    product: Text | None = None
    """NAME or NAME==VERSION, which `memaccept run` installs as `memaccept try` does."""
    adapter_options: dict[str, str] = Field(default_factory=dict)
    workflow: Text | None = None
    restart: Text | None = None
    data_folder: Text | None = None

    @model_validator(mode="after")
    def _one_way_to_name_it(self) -> Self:
        if bool(self.adapter) == bool(self.product):
            raise ValueError("expected either `adapter` or `product`")
        return self


class Plan(Model):
    """An evaluation. Paths are relative to its file. A key named after a flag means the same, and the flag wins."""

    looked_up = ("adapter", "product", "policy", "suites", "fixtures", "workflow", "answerer", "grader", "guard")

    kind: Literal["plan"]
    format: Format1
    buyer: Text | None = None
    purpose: Text | None = None
    criteria: Texts = ()
    """Acceptance criteria agreed beforehand, besides the policy."""
    deviations: Texts = ()
    """How the test differs from production, for the signers to read."""
    residual_risks: Texts = ()
    """What the test leaves open, for the signers to read."""
    signers: tuple[RequiredSigner, ...] = ()
    """Who has to sign before the run counts as accepted."""
    adapter: Text | None = None
    product: Text | None = None
    """NAME or NAME==VERSION, which `memaccept run` installs as `memaccept try` does."""
    adapter_options: dict[str, str] = Field(default_factory=dict)
    candidates: tuple[Shortlisted, ...] = ()
    """A shortlist, in place of `adapter`."""
    policy: Text = "keep-conflict"
    suites: Texts = ()
    fixtures: Texts = ()
    """The fixtures that the buyer requires: shipped ones by name, others by path."""
    rounds: int = Field(default=20, ge=0, le=MAX_ROUNDS)
    writers: int | None = Field(default=None, ge=2, le=MAX_WRITERS)
    """Sessions in the many-writers fixture."""
    programs: int = Field(default=100, ge=1, le=MAX_PROGRAMS)
    """How many programs the explore suite generates."""
    facts: Text | None = None
    """A CSV file of the buyer's own facts and questions, or `example`."""
    crowd: int = Field(default=0, ge=0, le=MAX_CROWD)
    """How many invented records are added beside them."""
    data_folder: Text | None = None
    """Where the candidate keeps its files, which are searched for deleted text."""
    workflow: Text = "direct"
    answerer: Text = "reader"
    grader: Text | None = None
    model_url: Text | None = None
    model: Text | None = None
    model_prompt: Text | None = None
    upstream: Text | None = None
    """The base URL of the model behind the gateway."""
    gateway_port: int | None = Field(default=None, ge=1, le=65535)
    database_proxy: int | None = Field(default=None, ge=1, le=65535)
    """The control port of the `memaccept proxy` that stands between a server and its database."""
    guard: Text | None = None
    ledger: Text | None = None
    restart: Text | None = None
    """A command that kills the candidate's server and starts it again."""
    timeout: float = Field(default=30.0, gt=0, le=3600)
    rate: float | None = Field(default=None, ge=0.01, le=1_000_000)
    """The most calls a second, over all sessions and workers."""
    seed: int = Field(default=1, ge=0, lt=2**53)
    """It draws the generated programs and the offsets between writers. The default is fixed, so that CI is steady."""
    bundle: Text | None = None

    @model_validator(mode="after")
    def _one_way_to_name_candidates(self) -> Self:
        if self.adapter and self.candidates:
            raise ValueError("expected `adapter` or `candidates`, not both")
        if self.product and (self.adapter or self.candidates):
            raise ValueError("expected `product` without `adapter` or `candidates`")
        if len({candidate.name.casefold() for candidate in self.candidates}) < len(self.candidates):
            raise ValueError("expected a different `name` for each of the `candidates`")
        return self


def load_plan(path: Path) -> Plan:
    document = read(path)
    document.expect_kind("plan")
    plan = document.validate(Plan)
    if not document.is_in_a_bundle:
        _expect_that_all_can_sign(plan.signers, document)
    return plan


def _expect_that_all_can_sign(signers: tuple[RequiredSigner, ...], document: Document) -> None:
    """The evidence records the signers, so after the run it is too late to correct them."""
    if len(signers) > MAX_SIGNOFFS:
        raise document.error(("signers",), f"a bundle holds at most {MAX_SIGNOFFS} sign-offs")
    roles: dict[str, str] = {}
    for place, signer in enumerate(signers):
        if signer.identity is None:
            continue
        at = ("signers", place, "identity")
        try:
            who = person(valid_identity(signer.identity))
        except ValueError as error:
            raise document.error(at, f"nobody can sign as this; {error}") from None
        if who in roles:
            raise document.error(at, f"this person is already named as {roles[who]}, and a person signs once")
        roles[who] = signer.role
