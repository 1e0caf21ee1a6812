"""One `memaccept try`: download what is missing, start what the product needs, and say how to run the kit on it."""

import os
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from memaccept.candidates.loading.registry import find
from memaccept.candidates.loading.workdir import DATA_VARIABLE
from memaccept.candidates.recipes import installers, restarting
from memaccept.candidates.recipes.cache import Entry, home
from memaccept.candidates.recipes.handover import Handover
from memaccept.candidates.recipes.recipe import Download
from memaccept.candidates.recipes.site import LocalSite
from memaccept.contract import InputError

# In a checkout these lie beside the package's folder, and not inside it.
_SUBPACKAGES = ("adapters", "fixtures", "reports")


@dataclass(frozen=True)
class Trial:
    site: LocalSite
    say: Callable[[str], None]

    def install(self) -> dict[str, str]:
        """Returns the version of everything, as `FOLDER: PACKAGE`. Nothing is downloaded until all of it can be."""
        wanted = self._wanted()
        self._expect_runnable()
        versions = {download: self._hold(download) for download in wanted}
        missing = [download for download, found in versions.items() if found is None]
        pythons = {download: installers.local_python(download) for download in missing if download.source == "PyPI"}
        for download, python in pythons.items():
            if python is None and installers.CONDA_PYTHON not in versions:
                versions[installers.CONDA_PYTHON] = self._hold(installers.CONDA_PYTHON)
                wanted[installers.CONDA_PYTHON] = f", or put on PATH a {_python_for(download)}"
                if versions[installers.CONDA_PYTHON] is None:
                    missing.insert(0, installers.CONDA_PYTHON)
        for download in missing:
            if remedy := installers.lacking(download):
                raise InputError(f"{self.site.release} needs {download.items[0]}: {remedy}{wanted[download]}.")
        self._announce(missing)
        for download in missing:
            python = pythons.get(download) or self.site.folder(installers.CONDA_PYTHON) / "bin/python"
            with self.site.step(f"Installing {download.name}"):
                versions[download] = Entry.of(download).fill(download, python)
        return {
            f"{download.name}: {package}" if download != self.site.release.download else package: version
            for download, found in versions.items()
            for package, version in (found or {}).items()
        }

    def start(self, installed: dict[str, str]) -> tuple[Path, dict[str, str]]:
        """Returns the Python that runs the kit, and its environment."""
        site, release = self.site, self.site.release
        options: dict[str, str] = {}
        plan: dict[str, Any] = {"adapter_options": options}
        environment = _inherited() | {DATA_VARIABLE: str(site.data)}
        for key, value in release.options(site.plan).items():
            options[key] = site.address(value)
            if value.holds_the_memory:
                plan["restart"], variables = restarting.offer(site, value.name)
                environment |= variables
        if site.gateway_port:
            plan["gateway_port"] = site.gateway_port
        if not release.stores_elsewhere(site.plan):  # A search of only a part of the data could pass.
            plan["data_folder"] = str(site.data)
        if site.database_proxy:
            plan["database_proxy"] = site.database_proxy
        environment |= Handover(str(release), installed, plan, release.beside).environment
        if not release.recipe.library:
            return Path(sys.executable), environment
        return site.program("python"), environment | {"PYTHONPATH": str(_running_kit(site.scratch()))}

    def _wanted(self) -> dict[Download, str]:
        """Each download, and how the user can do without it."""
        wanted = {self.site.release.download: ""}
        for download, key in self.site.release.downloads(self.site.plan).items():
            wanted.setdefault(download, f", or point at your own with --adapter-option={key}=...")
        return wanted

    def _expect_runnable(self) -> None:
        release = self.site.release
        if release.recipe.source == "npm" and not shutil.which("node"):
            raise InputError(f"{release} runs on Node.js: {installers.lacking(release.download)}.")
        if not release.recipe.library:
            for module in find(release.name).adapter.requires:
                if not find_spec(module):
                    raise InputError(f"{release} needs {module}: {installers.EXTRA}.")

    def _hold(self, download: Download) -> dict[str, str] | None:
        entry = Entry.of(download)
        self.site.enter_context(entry.in_use())
        return entry.versions()

    def _announce(self, missing: list[Download]) -> None:
        if missing:
            self.say(
                f"To download, about {sum(download.megabytes for download in missing)} MB once unpacked in {home()}:"
            )
        for download in missing:
            self.say(f"  {download.items[0]} from {download.source}, about {download.megabytes} MB")


def _python_for(download: Download) -> str:
    version = "Python {}.{} or later".format(*download.python)
    return f"{version} whose SQLite loads extensions" if download.sqlite_extensions else version


def _inherited() -> dict[str, str]:
    environment = dict(os.environ)
    # Each session imports the product, and would compile it anew.
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    direct = environment.get("no_proxy") or environment.get("NO_PROXY")
    return environment | {"no_proxy": direct if direct == "*" else ",".join(filter(None, [direct, "127.0.0.1"]))}


def _running_kit(folder: Path) -> Path:
    """Lay out the copy of the kit that is running, and nothing else of its environment, for another Python."""
    package = folder / "memaccept"
    package.mkdir()
    parts = {path.name: path for path in Path(import_module("memaccept").__path__[0]).iterdir()}
    parts |= {name: Path(import_module(f"memaccept.{name}").__path__[0]) for name in _SUBPACKAGES}
    for name, path in parts.items():
        (package / name).symlink_to(path)
    return folder
