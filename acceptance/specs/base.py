"""What every fixture has, and how one is found."""

from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from memaccept.evidence.events import Case, Settings
from memaccept.inputs.document import Document, Format1, Model, Name, Text


class BaseFixture(Model):
    kind: Literal["fixture"]
    format: Format1
    name: Name
    scenario: str
    description: Text | None = None

    def cases(self, settings: Settings) -> list[Case]:
        """The cases that this fixture adds to a run."""
        raise NotImplementedError

    def not_tested(self, settings: Settings) -> list[str]:
        """What the settings keep this fixture from testing, a sentence each."""
        return []

    def case(self, variant: str, title: str, **details: Any) -> Case:
        return Case(
            id=f"{self.name}::{variant}",
            scenario=self.scenario,
            fixture=self.name,
            variant=variant,
            title=title,
            **details,
        )


def module_named(package: str, name: str) -> ModuleType | None:
    name = name.replace("-", "_")
    if not name.isidentifier() or not find_spec(f"{package}.{name}"):
        return None
    return import_module(f"{package}.{name}")


def fixture_class(scenario: str) -> type[BaseFixture] | None:
    return getattr(module_named("memaccept.specs", scenario), "Fixture", None)


def scenario_names() -> list[str]:
    modules = sorted(path.stem for path in Path(__file__).parent.glob("[a-z]*.py"))
    return [module.replace("_", "-") for module in modules if fixture_class(module)]


def load_fixture(document: Document) -> BaseFixture:
    document.expect_kind("fixture")
    model = fixture_class(str(document.data.get("scenario", "")))
    if model is None:
        raise document.error(("scenario",), f"expected one of {', '.join(scenario_names())}")
    return document.validate(model)
