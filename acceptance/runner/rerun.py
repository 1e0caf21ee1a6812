"""Running a bundle's test again, from its `inputs/plan.yaml`, which names files as the first run was given them."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from memaccept import fixtures
from memaccept.candidates.loading.registry import PROFILE_SUFFIXES
from memaccept.candidates.recipes import handover
from memaccept.contract import InputError
from memaccept.evidence import log
from memaccept.evidence.events import RunStarted, Settings
from memaccept.evidence.folders import FOLDER
from memaccept.evidence.redaction import MASK
from memaccept.inputs.document import read
from memaccept.inputs.objects import names_a_file, split_reference
from memaccept.inputs.plan import ADDRESSES, Plan
from memaccept.judge.policy import BUILT_IN
from memaccept.reports.bundle import EVIDENCE, digest
from memaccept.runner.flag_table import FLAG_OF
from memaccept.runner.sources import CODE_KEYS


@dataclass(frozen=True)
class EarlierRun:
    inputs: Path
    settings: Settings
    notices: list[str] = field(default_factory=list)
    """How the new run will differ from this one."""

    @classmethod
    def of(cls, plan: str | None) -> Self | None:
        """None for a plan that is no bundle's."""
        path = Path(plan or "").expanduser().resolve()
        evidence = path.parent.parent / EVIDENCE
        if path.parts[-2:] != ("inputs", "plan.yaml") or not evidence.is_file():
            return None
        if not isinstance(header := next(log.read(evidence), None), RunStarted):
            raise InputError(f"{evidence} doesn't start with the run's settings, so the run can't be repeated.")
        return cls(path.parent, header.settings)

    def located(self, values: dict[str, Any], replaced: set[str]) -> dict[str, Any]:
        """The plan's values, with each file where it is now. Flags take the place of the `replaced` keys."""
        if self.settings.product and "adapter" not in replaced and not handover.current().product:
            raise InputError(f"The bundle's run installed its candidate, so repeat it with: {self.settings.command}")
        found: dict[str, Any] = {"fixtures": self._fixtures(values.get("fixtures", ()))}
        if values.get("policy", "keep-conflict") not in BUILT_IN:
            found["policy"] = str(self.inputs / "policy.yaml")
        for key in (key for key in CODE_KEYS if key in values and key not in replaced):
            if names_a_file(values[key]):
                found[key] = self._own_file(key, *split_reference(values[key]))
            elif values[key].lower().endswith(PROFILE_SUFFIXES):
                kept = self.inputs / "profile.yaml"
                found[key] = self._own_file(key, values[key], "") if MASK in read(kept).text else str(kept)
        return self._without_what_was_handed_over(values) | found

    def _without_what_was_handed_over(self, values: dict[str, Any]) -> dict[str, Any]:
        """`memaccept try` chose those ports and folders for that one run, and chooses others for this one."""
        handed_over = self.settings.handed_over
        options = {key: value for key, value in values.get("adapter_options", {}).items() if key not in handed_over}
        return {key: value for key, value in values.items() if key not in handed_over} | {"adapter_options": options}

    def _fixtures(self, named: tuple[str, ...]) -> list[str]:
        """A shipped one goes by its name, so that it is run once if a suite has it too."""
        kept = {str(each.data.get("name")).strip(): each for each in map(read, self.inputs.glob("fixtures/[!.]*.yaml"))}
        shipped, found = fixtures.shipped(), []
        for name in self.settings.required:
            if name not in kept:
                raise InputError(f"{self.inputs / 'fixtures'} lacks the fixture {name}.")
            as_shipped = name in named or (name in shipped and read(shipped[name]).data == kept[name].data)
            found.append(name if as_shipped else kept[name].source)
        return found

    def _own_file(self, role: str, where: str, name: str) -> str:
        """A bundle has only the digest of the buyer's code. The first run's folder is most likely above the bundle."""
        places = [folder / path for path in (where, Path(where).name) for folder in (Path(), *self.inputs.parents[1:])]
        there, recorded = [place for place in places if place.is_file()], self._digest(role)
        same = next((place for place in there if digest(place) == recorded), None)
        if same is None and places[0] not in there:
            raise InputError(
                f"The run's {role} was {where}, which the bundle doesn't hold. "
                f"Run this from where the first run started, or name the file with {FLAG_OF[role]}."
            )
        if same is None:
            self.notices.append(f"{where} has changed since the bundle's run")
        return f"{same or where}:{name}".removesuffix(":")

    def _digest(self, role: str) -> str | None:
        with suppress(OSError, ValueError, LookupError, TypeError):
            return str(json.loads((self.inputs / f"{role}.json").read_bytes())["sha256"])
        return next((code.sha256 for code in self.settings.own_code if code.role == role), None)

    def expect_whole(self, plan: Plan, *, own_tests: bool) -> None:
        """Raises `InputError` where the bundle lacks a part of the run, and no flag has made up for that."""
        given = {f"--adapter-option={key}=VALUE": value for key, value in plan.adapter_options.items()}
        given |= {f"{FLAG_OF[key]}=VALUE": getattr(plan, key) or "" for key in (*ADDRESSES, "facts", "data_folder")}
        if masked := [flag for flag, value in given.items() if MASK in value or FOLDER in value]:
            raise InputError(f"The bundle holds no credential and no absolute path, so add {' '.join(masked)}")
        if plan.restart and (MASK in plan.restart or FOLDER in plan.restart):
            raise InputError(
                "The bundle's `restart` command lacks a credential or a folder, so run the first run's own plan."
            )
        if not (plan.suites or plan.fixtures or own_tests):
            raise InputError(f"The bundle's run was of your own tests, so name them again: {self.settings.command}")
