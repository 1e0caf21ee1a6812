"""From the command line and the plan's file to one effective plan."""

import shlex
from collections.abc import Mapping, Sequence
from os.path import expanduser
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from memaccept import fixtures
from memaccept.candidates.loading.defaults import with_adapters_defaults
from memaccept.candidates.loading.registry import is_file_reference
from memaccept.candidates.recipes import handover
from memaccept.contract import InputError
from memaccept.inputs.objects import names_a_file
from memaccept.inputs.plan import Plan, load_plan
from memaccept.judge.policy import BUILT_IN
from memaccept.runner.flag_table import FLAG_OF
from memaccept.runner.rerun import EarlierRun
from memaccept.runner.sources import CODE_KEYS

_MAY_BE_PATHS = (*CODE_KEYS, "policy", "bundle", "plan", "facts", "data_folder")


def effective_plan(flags: Mapping[str, Any], fixture_paths: Sequence[str], earlier: EarlierRun | None = None) -> Plan:
    """`flags` holds those that were given, by their keys in a plan."""
    given = {key: expanduser(value) if key in _MAY_BE_PATHS else value for key, value in flags.items()}
    path, candidate = given.pop("plan", None), given.pop("candidate", None)
    values: dict[str, Any] = {"kind": "plan", "format": 1}
    if earlier:
        if candidate not in (None, earlier.settings.label):
            raise InputError(f"{path}: no candidate `{candidate}`; a bundle holds the run of one.")
        values = earlier.located(load_plan(Path(path)).model_dump(exclude_defaults=True), set(given))
        values["timeout"] = earlier.settings.timeout
    elif path is not None:
        values = _from_file(Path(path), candidate, adapter_given="adapter" in given)
    elif candidate is not None:
        raise InputError("--mem-candidate picks from a plan's `candidates`, so it needs --mem-plan.")
    if given.get("adapter", values.get("adapter")) != values.get("adapter") is not None:
        values.pop("adapter_options", None)  # They were meant for another adapter.
    options = values.get("adapter_options", {}) | option_pairs(given.pop("adapter_options", []))
    if "suites" in given or fixture_paths:
        values |= {"suites": (), "fixtures": fixture_paths}
    try:
        plan = Plan.model_validate(handover.completed(values | given | {"adapter_options": options}))
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        key = str(problem["loc"][0])
        raise InputError(f"{FLAG_OF.get(key, key)}: {problem['msg']}.") from None
    if not plan.adapter:
        raise InputError(f"{path}: expected `adapter` or `candidates` in the plan, or else --adapter.")
    return with_adapters_defaults(plan)


def option_pairs(pairs: Sequence[str]) -> dict[str, str]:
    options = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals or not key.strip().replace("-", "_").isidentifier():
            raise InputError("--adapter-option: expected KEY=VALUE.")  # The value may be a credential.
        options[key.strip().replace("-", "_")] = value
    return options


def _from_file(path: Path, candidate: str | None, *, adapter_given: bool) -> dict[str, Any]:
    plan = load_plan(path)
    values = plan.model_dump(exclude_defaults=True, exclude={"candidates"})
    if "timeout" in plan.model_fields_set:  # Even the usual one wins over the adapter's.
        values["timeout"] = plan.timeout
    shortlist = {entry.name: entry for entry in plan.candidates}
    if candidate is None and len(shortlist) == 1 and not adapter_given:
        [candidate] = shortlist
    if candidate is not None and candidate not in shortlist:
        raise InputError(f"{path}: no candidate `{candidate}`; the plan has {', '.join(shortlist) or 'none'}.")
    if candidate is not None:
        entry = shortlist[candidate]
        values |= entry.model_dump(exclude_defaults=True, exclude={"name"})
        values["adapter_options"] = plan.adapter_options | entry.adapter_options
    elif shortlist and not adapter_given:
        raise InputError(
            f"{path}: the plan has several candidates. Run them all with `memaccept run {shlex.quote(str(path))}`, "
            f"or one with --mem-candidate: {', '.join(shortlist)}."
        )
    values["adapter_options"] = {k.replace("-", "_"): v for k, v in values.get("adapter_options", {}).items()}
    names_path = {
        "adapter": is_file_reference,
        "policy": lambda value: value not in BUILT_IN,
        **dict.fromkeys(("guard", "workflow", "answerer", "grader"), names_a_file),
        "facts": lambda value: value != fixtures.EXAMPLE,
        **dict.fromkeys(("bundle", "data_folder"), bool),
    }
    for key, is_path in names_path.items():
        if key in values and is_path(values[key]):
            values[key] = str(path.parent / expanduser(values[key]))
    values["fixtures"] = [
        str(path.parent / expanduser(name)) if fixtures.is_path(name) else name for name in plan.fixtures
    ]
    return values
