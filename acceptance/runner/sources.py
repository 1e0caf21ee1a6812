"""The files that a run rests on, read once, in a form that can be sent to another host."""

from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from memaccept import fixtures
from memaccept.candidates.loading.registry import is_file_reference
from memaccept.contract import InputError
from memaccept.inputs.document import Document, parse, read
from memaccept.inputs.facts_file import FactsFile, read_facts
from memaccept.inputs.objects import names_a_file, split_reference
from memaccept.inputs.plan import Plan
from memaccept.judge.policy import policy_document

CODE_KEYS = ("adapter", "guard", "workflow", "answerer", "grader")
"""The keys of a plan that may name the buyer's own code."""
_FACTS: TypeAdapter[FactsFile | None] = TypeAdapter(FactsFile | None)


@dataclass(frozen=True)
class Sources:
    plan: Plan
    policy: Document
    fixtures: tuple[Document, ...]
    required: tuple[str, ...]
    """The sources of the fixtures that were asked for by name."""
    command: str = ""
    label: str = ""
    """The candidate's name in a shortlist."""
    facts: FactsFile | None = None

    def packed(self) -> dict[str, Any]:
        code = {key: (path, Path(path).read_bytes()) for key, path in code_files(self.plan).items()}
        documents = [(document.source, document.text) for document in (self.policy, *self.fixtures)]
        plan, facts = self.plan.model_dump_json(), _FACTS.dump_json(self.facts)
        return {"plan": plan, "documents": documents, "required": self.required, "code": code, "facts": facts}

    @classmethod
    def unpacked(cls, packed: dict[str, Any], scratch: Path) -> "Sources":
        """A profile or a file of code that this host lacks is written to `scratch`."""
        policy, *others = (parse(text.encode(), source) for source, text in packed["documents"])
        plan, facts = Plan.model_validate_json(packed["plan"]), _FACTS.validate_json(packed["facts"])
        sources = cls(plan, policy, tuple(others), packed["required"], facts=facts)
        for key, (path, content) in packed["code"].items():
            if not Path(path).is_file() or Path(path).read_bytes() != content:
                copy = scratch / sha256(path.encode()).hexdigest()[:8] / Path(path).name
                copy.parent.mkdir(exist_ok=True)
                copy.write_bytes(content)
                moved = getattr(sources.plan, key).replace(path, str(copy), 1)
                sources = replace(sources, plan=sources.plan.model_copy(update={key: moved}))
        return sources


def code_files(plan: Plan) -> dict[str, str]:
    """The paths of the profile and the Python files that the plan names, by their keys in it."""
    references = {key: getattr(plan, key) or "" for key in CODE_KEYS}
    files = {key: split_reference(reference)[0] for key, reference in references.items() if names_a_file(reference)}
    return ({"adapter": references["adapter"]} if is_file_reference(references["adapter"]) else {}) | files


def names_a_fixture(argument: str) -> bool:
    return fixtures.is_path(argument.partition("::")[0])


def read_sources(plan: Plan, *, own_tests: bool, command: str = "", label: str = "") -> Sources:
    """With nothing else to run, that is the conflict suite."""
    for suite in plan.suites:
        if suite not in (*fixtures.SUITES, "all"):
            raise InputError(f"No suite `{suite}`: expected one of {', '.join(fixtures.SUITES)} or all.")
    suites = tuple(suite for suite in fixtures.SUITES if suite in plan.suites or "all" in plan.suites)
    if not (suites or plan.fixtures or own_tests):
        suites = ("conflict",)
    named = [_file(name) for name in plan.fixtures]
    paths = [*(path for suite in suites for path in fixtures.in_suite(suite)), *named]
    if plan.facts or plan.crowd:
        paths.append(fixtures.OWN_DATA)
    documents = _without_copies([read(path) for path in {path.resolve(): path for path in paths}.values()], named)
    plan = plan.model_copy(update={"suites": suites})
    facts = read_facts(fixtures.facts_file(plan.facts)) if plan.facts else None
    return Sources(plan, policy_document(plan.policy), documents, tuple(map(str, named)), command, label, facts)


def _without_copies(documents: list[Document], named: list[Path]) -> tuple[Document, ...]:
    """A named file that says the same as a suite's fixture, as one from a reproducer does, stands for that fixture."""
    asked_for = [document for document in documents if Path(document.source) in named]
    copied = [document.data for document in asked_for]
    return tuple(document for document in documents if document in asked_for or document.data not in copied)


def _file(fixture: str) -> Path:
    if fixtures.is_path(fixture):
        return Path(fixture)
    if fixture not in (shipped := fixtures.shipped()):
        raise InputError(f"No fixture `{fixture}`: expected a .yaml file or one of {', '.join(shipped)}.")
    return shipped[fixture]
