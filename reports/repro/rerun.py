"""The one command that runs the reproducer's fixtures again, and the files that it names."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from memaccept.evidence.events import OWN_DATA, Settings
from memaccept.evidence.folders import FOLDER
from memaccept.evidence.redaction import MASK
from memaccept.fixtures import EXAMPLE
from memaccept.inputs.document import read
from memaccept.inputs.plan import Plan
from memaccept.judge.policy import BUILT_IN
from memaccept.reports.bundle import POLICY
from memaccept.reports.found import as_yaml
from memaccept.reports.repro.code import Code

_PLAN = "inputs/plan.yaml"
_PASSED_ON = (
    *("workflow", "answerer", "model", "model_url", "model_prompt", "upstream", "gateway_port", "guard", "ledger"),
    *("grader", "database_proxy", "rounds", "writers", "timeout", "rate", "seed"),
)
"""The keys of a plan that shape a round. Those about the buyer stay with the buyer."""
_MAY_COME_FROM_THE_ENVIRONMENT = ("ledger", "upstream")


@dataclass(frozen=True)
class Rerun:
    command: str
    files: dict[str, str]
    variables: dict[str, str]
    """The environment variables that the command needs, and what each stands for."""
    restart: str
    """The buyer's command for restarting the server, where a fixture needs one."""


def rerun(
    bundle: Path, settings: Settings, code: Sequence[Code], fixtures: Sequence[str], *, scenarios: Collection[str]
) -> Rerun:
    """`scenarios` are those of the fixtures."""
    plan = read(bundle / _PLAN).validate(Plan)
    references = {each.role: each.reference for each in code}
    files, variables = {}, {}

    def usable(name: str, value: str) -> str:
        """A value with a credential or one of the buyer's folders in it has to come from the vendor's environment."""
        if value.startswith("env:"):
            variables[value.removeprefix("env:")] = name
        elif MASK in value or FOLDER in value:
            variable = f"MEMORY_{name.upper()}"
            variables[variable] = name if value == MASK else f"{name}, which was {value}"
            return f"env:{variable}"
        return value

    if settings.product:
        typed = shlex.split(settings.command)
        words = ["memaccept", "try", settings.product, *(word for word in typed if word.startswith("--with="))]
    else:
        words = ["pytest", f"--adapter={references['adapter']}"]
    options = {key: value for key, value in settings.options.items() if key not in settings.handed_over}
    words += [f"--adapter-option={key}={usable(key, value)}" for key, value in options.items()]
    if plan.policy not in BUILT_IN:
        files["policy.yaml"] = read(bundle / POLICY).text
    words.append(f"--mem-policy={'policy.yaml' if files else plan.policy}")
    for key in (key for key in _PASSED_ON if key not in settings.handed_over):
        value = references.get(key, getattr(plan, key))
        if key == "timeout" or value != Plan.model_fields[key].default:  # The adapter may have another default.
            value = usable(key, value) if key in _MAY_COME_FROM_THE_ENVIRONMENT else value
            words.append(f"--mem-{key.replace('_', '-')}={value}")
    words += _flags_for(scenarios, plan, settings)
    if restart := (plan.restart or "") if "restart" in scenarios and "restart" not in settings.handed_over else "":
        files["plan.yaml"] = as_yaml({"kind": "plan", "format": 1, "restart": restart})
        words.append("--mem-plan=plan.yaml")
    return Rerun(shlex.join([*words, *fixtures]), files, variables, restart)


def _flags_for(scenarios: Collection[str], plan: Plan, settings: Settings) -> Iterator[str]:
    """The shipped facts stand in for the buyer's, and the data folder has to be the vendor's own."""
    if OWN_DATA in scenarios and settings.facts:
        yield f"--mem-facts={EXAMPLE}"
    if OWN_DATA in scenarios and settings.crowd:
        yield f"--mem-crowd={settings.crowd}"
    if "erasure" in scenarios and plan.data_folder and "data_folder" not in settings.handed_over:
        yield f"--mem-data-folder={FOLDER}"
