"""From what the user typed, `mem0==2.0.6`, to a release of a product and what has to be downloaded for it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import requires

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from memaccept.candidates.loading.registry import find
from memaccept.candidates.loading.shipped import shipped_products
from memaccept.candidates.recipes.recipe import Download, Options, Recipe
from memaccept.contract import InputError
from memaccept.inputs.plan import Plan

# One exact release. npm would take `1.x` as a range, and `1.0.0-a.tgz` as a file.
_VERSIONS = {
    "PyPI": re.compile(r"[0-9]+(\.[0-9]+)*((a|b|rc)[0-9]+)?(\.post[0-9]+)?(\.dev[0-9]+)?"),
    "npm": re.compile(r"[0-9]+\.[0-9]+\.[0-9]+(-[A-Za-z0-9-]+(\.[0-9]+)*)?"),
}
_LONGEST_VERSION = 64


@dataclass(frozen=True)
class Release:
    name: str
    version: str
    recipe: Recipe
    beside: tuple[str, ...] = ()
    """The packages that `--with` named."""

    def __str__(self) -> str:
        return f"{self.name}=={self.version}"

    @property
    def download(self) -> Download:
        recipe = self.recipe
        if recipe.source == "npm":
            items = [f"{recipe.package}@{self.version}", *recipe.beside]
        else:
            replaced = set(map(_name, self.beside))
            items = [f"{recipe.package}=={self.version}", *self.beside]
            items += [package for package in recipe.beside if _name(package) not in replaced]
            if recipe.library:
                items += _kit_requirements()
        name = f"{self.name}-{self.version}"
        return Download(name, recipe.source, tuple(items), recipe.megabytes, recipe.python, recipe.sqlite_extensions)

    def options(self, plan: Plan) -> Options:
        """The recipe's options that the user didn't give."""
        given = plan.adapter_options
        return {key: service for key, service in self._services(given).items() if key not in given}

    def downloads(self, plan: Plan) -> dict[Download, str]:
        """What the services need, each with an option that the user can give to do without it."""
        needed: dict[Download, str] = {}
        for key, service in self.options(plan).items():
            for download in service.all_downloads():
                needed.setdefault(download, key)
        return needed

    def stores_elsewhere(self, plan: Plan) -> bool:
        """Whether the user gave a server, a command or a setting through which data may go where the kit can't see."""
        given = plan.adapter_options
        storing = [key for key, service in self._services(given).items() if not service.stores_nothing]
        if any(key in given for key in (*storing, find(self.name).adapter.network_option)):
            return True
        return self.recipe.stores_elsewhere is not None and self.recipe.stores_elsewhere(given)

    def _services(self, given: Mapping[str, str]) -> Options:
        return self.recipe.options(given) if callable(self.recipe.options) else self.recipe.options


def recipe_of(name: str) -> Recipe | None:
    product = shipped_products().get(name)
    if product is None or product.recipe_module is None:
        return None
    return getattr(import_module(product.recipe_module), "RECIPE", None)


def recipes() -> dict[str, Recipe]:
    return {name: recipe for name in sorted(shipped_products()) if (recipe := recipe_of(name))}


def release(typed: str, beside: Sequence[str] = ()) -> Release:
    name, pinned, version = (part.strip() for part in typed.partition("=="))
    if not (recipe := recipe_of(name)):
        if name.startswith("-"):
            raise InputError("The product comes before the flags of the run: memaccept try PRODUCT [FLAGS].")
        if name in shipped_products():
            raise InputError(f"There is nothing to install for `{name}`. Run it with `pytest --adapter={name}`.")
        raise InputError(f"No product `{name}`: expected NAME or NAME==VERSION, with one of {', '.join(recipes())}.")
    if pinned and (len(version) > _LONGEST_VERSION or not _VERSIONS[recipe.source].fullmatch(version)):
        raise InputError(f"`{version}` is not a version: expected one exact release, as in {name}=={recipe.version}.")
    if beside and recipe.source != "PyPI":
        raise InputError(f"--with names packages from PyPI, and {name} comes from {recipe.source}.")
    return Release(name, version or recipe.version, recipe, tuple(map(_requirement, beside)))


def _requirement(typed: str) -> str:
    try:
        parsed = Requirement(typed)
    except InvalidRequirement:
        parsed = None
    if parsed is None or parsed.url:
        raise InputError("--with: expected the name of a package on PyPI, or NAME==VERSION.")
    if canonicalize_name(parsed.name) == "memaccept":
        raise InputError("--with: memaccept is not on PyPI. The copy that is running is the one that is used.")
    return str(parsed)


def _name(requirement: str) -> str:
    return canonicalize_name(Requirement(requirement).name)


def _kit_requirements() -> list[str]:
    """What the kit imports. The kit itself is never fetched: a package of its name would be a stranger's."""
    return [line for line in requires("memaccept") or () if not Requirement(line).marker]
