"""The code that a buyer brings to a run: finding it, and the digests that the bundle keeps of it."""

import json
import sys
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any

from memaccept.answerers import Answerer, Voice
from memaccept.answerers._function import Function
from memaccept.answerers._function_grader import FunctionGrader
from memaccept.answerers._grader import Grader
from memaccept.candidates.loading import registry
from memaccept.contract import InputError
from memaccept.discovery import plug_in, plug_in_files
from memaccept.evidence.events import OwnCode
from memaccept.inputs.objects import import_object, names_a_file, split_reference
from memaccept.inputs.plan import Plan
from memaccept.judge.answers.grade import left_to_a_grader
from memaccept.workflows import _loading as workflows

_ANSWERERS = "memaccept.answerers"
_MODEL = "model"


def fingerprint(role: str, name: str, source: Path | None) -> str:
    return json.dumps({role: name, "sha256": source and _digest(source)}, indent=2) + "\n"


def workflow_of(plan: Plan) -> workflows.FoundWorkflow | None:
    return workflows.find_workflow(plan.workflow)


def answerer_of(plan: Plan) -> Answerer:
    module = plug_in(_ANSWERERS, plan.answerer)
    if module is None and not _names_code(plan.answerer):
        names = ", ".join(plug_in_files(_ANSWERERS))
        raise InputError(f"No answerer `{plan.answerer}`: expected FILE.py:NAME, module:name or one of {names}.")
    if _MODEL not in (plan.answerer, plan.grader) and (plan.model or plan.model_url):
        raise InputError(
            "A model is named, but it answers only with --mem-answerer=model, and grades only with --mem-grader=model."
        )
    if plan.answerer != _MODEL and plan.model_prompt:
        raise InputError("--mem-model-prompt is for a model that answers, so it needs --mem-answerer=model.")
    voice: Voice = module.build(plan) if module else Function(plan.answerer, plan.timeout)
    return Answerer(voice, _grader_of(plan))


def _grader_of(plan: Plan) -> Grader | None:
    if plan.grader is None:
        return None
    if plan.grader != _MODEL and not _names_code(plan.grader):
        raise InputError(f"No grader `{plan.grader}`: expected FILE.py:NAME, module:name or {_MODEL}.")
    if plan.answerer == "reader":
        raise InputError(
            "--mem-grader has nothing to read: the `reader` answerer is a fixed rule, whose answers are never unclear. "
            "Add --mem-answerer with model, candidate or FILE.py:NAME."
        )
    if plan.grader != _MODEL:
        return Grader(FunctionGrader(plan.grader, plan.timeout), left_to_a_grader)
    # Only a run with a model pays for loading an HTTP client.
    from memaccept.answerers._chat import named_model
    from memaccept.answerers._model_grader import ModelGrader

    return Grader(ModelGrader(*named_model(plan, "grader")), left_to_a_grader)


def _names_code(reference: str) -> bool:
    return names_a_file(reference) or ":" in reference


def who_answers_and_grades(plan: Plan) -> dict[str, Any]:
    """Fields of `Settings`. Its `model` is credited with the answers, so one that only grades goes under `grader`."""
    return {
        "answerer": plan.answerer,
        "model": plan.model if plan.answerer == _MODEL else None,
        "grader": f"the model {plan.model}" if plan.grader == _MODEL else plan.grader,
    }


def own_code(plan: Plan, found: registry.Found) -> tuple[OwnCode, ...]:
    """Those of the run's adapter, workflow, answerer and grader that the kit doesn't ship."""
    code: list[OwnCode | None] = []
    adapters, layers = registry.shipped(), workflows.shipped()
    if found.reference.lower().endswith(registry.PROFILE_SUFFIXES):
        if found.source and found.reference not in adapters.values():
            code.append(OwnCode("adapter", found.source.name, _digest(found.source)))
    else:
        code.append(_credit("adapter", found.reference, found.adapter, adapters))
    if workflow := workflow_of(plan):
        code.append(_credit("workflow", workflow.reference, workflow.workflow, layers))
    if plan.answerer not in plug_in_files(_ANSWERERS):
        code.append(_credit("answerer", plan.answerer, import_object(plan.answerer), {}))
    if plan.grader and plan.grader != _MODEL:
        code.append(_credit("grader", plan.grader, import_object(plan.grader), {}))
    return tuple(filter(None, code))


def _credit(role: str, reference: str, target: Any, shipped: Mapping[str, str]) -> OwnCode | None:
    """`shipped` has the kit's own modules for this role, by name."""
    where, name = split_reference(reference)
    names = {module: name for name, module in shipped.items()}
    if where in names:
        return None
    ancestors = [cls.__module__ for cls in getattr(target, "__mro__", ())]
    extends = next((names[module] for module in ancestors if module in names), "")
    name = name or target.__name__
    if names_a_file(reference):
        return OwnCode(role, f"{Path(where).name}:{name}", _digest(Path(where)), extends)
    # A package may only pass the name on, so the file that defines it comes first.
    modules = (sys.modules.get(getattr(target, "__module__", "")), import_object(where))
    files = [Path(file) for module in modules if (file := getattr(module, "__file__", None))]
    return OwnCode(role, f"{where}:{name}", next((_digest(file) for file in files if file.is_file()), ""), extends)


def _digest(source: Path) -> str:
    return sha256(source.read_bytes()).hexdigest()
