"""The runs behind docs/results.md, as what follows `memaccept try`."""

import shlex
from dataclasses import dataclass

from memaccept.candidates.recipes.products import recipes
from memaccept.candidates.recipes.published import FixedFault

POLICY = "--mem-policy=reject-stale"
_FOR_EVERY_PRODUCT = ("--mem-suite=conflict", "--mem-suite=integrity", "--mem-facts=example", "--mem-rounds=8")


@dataclass(frozen=True)
class Run:
    folder: str
    release: str
    flags: tuple[str, ...]

    @property
    def words(self) -> str:
        return shlex.join([self.release, POLICY, *self.flags])


@dataclass(frozen=True)
class Product:
    title: str
    run: Run
    """It has the same suites for every product, and only this run can show that a guarantee is kept."""
    model_run: Run | None


def products() -> list[Product]:
    return [
        Product(
            recipe.published.title,
            Run(name, name, _FOR_EVERY_PRODUCT),
            Run(f"{name}-model", name, ("--mem-suite=model",)) if recipe.published.has_a_model else None,
        )
        for name, recipe in recipes().items()
    ]


def fixed_faults() -> list[FixedFault]:
    return [fault for recipe in recipes().values() for fault in recipe.published.fixed_faults]


def runs_of(fault: FixedFault) -> list[Run]:
    """Of the faulty release, and then of the fixed one."""
    runs = []
    for version in fault.versions:
        release, *flags = shlex.split(fault.words.format(version))
        flags += ["--mem-suite=conflict", "--mem-suite=integrity", "-k", fault.case]
        runs.append(Run(f"{fault.package}-{version}-{fault.case}", release, tuple(flags)))
    return runs
