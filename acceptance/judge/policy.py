"""What the buyer wants to happen when two updates conflict."""

import json
from difflib import get_close_matches
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from memaccept import fixtures
from memaccept.contract import InputError
from memaccept.inputs.document import Document, Format1, Model, Name, Text, read
from memaccept.judge.findings.grouping import GROUPS
from memaccept.judge.guarantee import POLICIES
from memaccept.judge.guarantees import GUARANTEES

BUILT_IN = POLICIES
_DIGESTED = (
    *("kind", "format", "name", "extends", "description", "require_disputed_mark", "rule", "ranking", "waive"),
    *("require", "min_recall", "max_write_seconds", "max_recall_seconds"),
)
"""Signed bundles hold digests of the keys in this order. A new key goes at the end, here and in `signoff.format1`."""


_TERMS = ("require_disputed_mark", "rule", "min_recall", "max_write_seconds", "max_recall_seconds")
ERASED, QUICK = "deleted-is-erased", "calls-stay-quick"


def _one_of(known: list[str], what: str) -> AfterValidator:
    def check(name: str) -> str:
        if name not in known:
            hint = "".join(f", such as {each}" for each in get_close_matches(name, known, n=1))
            raise ValueError(f"expected the id of {what}{hint}, not {name}")
        return name

    return AfterValidator(check)


_ONE_OR_SEVERAL = BeforeValidator(lambda ids: [ids] if isinstance(ids, str) else ids)
Waived = Annotated[Text, _one_of([*GUARANTEES, *GROUPS], "a guarantee or of a finding")]
Required = Annotated[Text, _one_of(list(GUARANTEES), "a guarantee")]
Seconds = Annotated[float, Field(gt=0, le=3600)]


class Policy(Model):
    kind: Literal["policy"]
    format: Format1
    name: Name
    extends: Literal["keep-conflict", "reject-stale", "ordering-rule"]
    description: Text | None = None
    require_disputed_mark: bool = True
    """For keep-conflict: whether the rivals have to be marked `disputed`."""
    rule: Literal["last-write-wins", "first-write-wins", "actor-ranking"] = "last-write-wins"
    """For ordering-rule: what picks the winner."""
    ranking: tuple[Text, ...] = ()
    """For actor-ranking: the actors, highest first."""
    waive: Annotated[tuple[Waived, ...], _ONE_OR_SEVERAL] = ()
    """Findings or whole guarantees that are still judged and shown, but don't lower the verdict."""
    require: Annotated[tuple[Required, ...], _ONE_OR_SEVERAL] = ()
    """Further guarantees, such as deleted-is-erased. A run that doesn't try one of them is unverified at best."""
    min_recall: float = Field(default=0.8, ge=0, le=1)
    """The share of the buyer's own questions that have to find their fact."""
    max_write_seconds: Seconds | None = None
    """How long 19 in 20 writes may take, at every size of the scope that --mem-crowd or --mem-facts fills."""
    max_recall_seconds: Seconds | None = None
    """The same for recalls."""

    @model_validator(mode="after")
    def _keys_fit(self) -> Self:
        owners = {"require_disputed_mark": "keep-conflict", "rule": "ordering-rule", "ranking": "ordering-rule"}
        for key, owner in owners.items():
            if key in self.model_fields_set and self.extends != owner:
                raise ValueError(f"expected `{key}` only with `extends: {owner}`")
        if (self.rule == "actor-ranking") != bool(self.ranking):
            raise ValueError("expected `rule: actor-ranking` and `ranking` together")
        if self.ranking and not 2 <= len(set(self.ranking)) == len(self.ranking):
            raise ValueError("expected at least two actors in `ranking`, each once")
        if idle := [name for name in self.waive if name in GUARANTEES and not self.covers(name)]:
            raise ValueError(f"expected only what {self.extends} requires under `waive`, and not {idle[0]}")
        is_as_built_in = self.name == self.extends and self.has_usual_terms and not (self.waive or self.require)
        if self.name in BUILT_IN and not is_as_built_in:
            raise ValueError(f"expected a `name` of your own, as this is not the built-in {self.name}")
        return self

    @property
    def named(self) -> tuple[str, ...]:
        """The guarantees that it asks for in so many words."""
        return (*self.require, QUICK) if self.max_write_seconds or self.max_recall_seconds else self.require

    def covers(self, guarantee: str) -> bool:
        """Whether it requires the guarantee, or would but for a waiver."""
        return self.extends in GUARANTEES[guarantee].required_by or guarantee in self.named

    def reports(self, guarantee: str) -> bool:
        """Whether a breach of it is a finding. A text that isn't erased is one under any policy."""
        return self.covers(guarantee) or guarantee == ERASED

    def requires(self, guarantee: str) -> bool:
        return self.covers(guarantee) and guarantee not in self.waive

    def waives(self, finding: str) -> bool:
        """Who lives with an effect as such lives with it in any circumstance."""
        return finding in self.waive or (finding in GROUPS and GROUPS[finding].effect.id in self.waive)

    def holds_against(self, guarantee: str, finding: str) -> bool:
        """Whether it counts a finding's breach of a guarantee."""
        return self.requires(guarantee) and not self.waives(finding)

    @property
    def has_usual_terms(self) -> bool:
        """Whether each guarantee means under this policy what it means under the built-in ones."""
        return all(getattr(self, term) == Policy.model_fields[term].default for term in _TERMS)

    @property
    def digest(self) -> str:
        """Of what the policy says, so that comments, line ends and key order don't change it."""
        said = self.model_dump(mode="json", exclude_defaults=True)
        in_order = {key: said[key] for key in _DIGESTED if key in said}
        return sha256(json.dumps(in_order, ensure_ascii=False, separators=(",", ":")).encode()).hexdigest()

    @property
    def in_words(self) -> str:
        sentences = [self._rule_in_words]
        if self.require:
            sentences.append(f"Also required: {', '.join(self.require)}.")
        if "min_recall" in self.model_fields_set:
            sentences.append(f"At least {self.min_recall:g} of the buyer's own questions find their fact.")
        for calls, seconds in (("writes", self.max_write_seconds), ("recalls", self.max_recall_seconds)):
            if seconds:
                sentences.append(f"Of 20 {calls}, 19 take at most {seconds:g} s.")
        if self.waive:
            sentences.append(f"Waived: {', '.join(self.waive)}.")
        return " ".join(sentences)

    @property
    def _rule_in_words(self) -> str:
        if self.extends == "keep-conflict":
            marked = " and marked as disputed" if self.require_disputed_mark else ""
            return (
                f"When two updates conflict, both are kept{marked}. "
                "An assistant asks for confirmation until an operator decides."
            )
        if self.extends == "reject-stale":
            return (
                "When two updates start from the same revision, one is stored and the other is refused "
                "with an explicit conflict. The refused one is accepted only after a new read."
            )
        rule = f"the ranking {' > '.join(self.ranking)}" if self.ranking else self.rule
        return f"When two updates conflict, one wins by {rule}. The store's own history shows both, and why."


def policy_document(name_or_path: str) -> Document:
    if name_or_path in BUILT_IN:
        return read(fixtures.ROOT / "policies" / f"{name_or_path}.yaml")
    if not Path(name_or_path).exists():
        raise InputError(f"No policy `{name_or_path}`: expected {', '.join(BUILT_IN)} or a YAML file.")
    return read(Path(name_or_path))


def policy_from(document: Document) -> Policy:
    document.expect_kind("policy")
    return document.validate(Policy)


def load_policy(name_or_path: str) -> Policy:
    return policy_from(policy_document(name_or_path))


built_in = cache(load_policy)
