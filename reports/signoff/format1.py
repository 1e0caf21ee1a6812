"""Whether a bundle of format 1 has the `inputs/` that its evidence recorded. A rebuilt SHA256SUMS hides none of this.

This file is frozen. It shares no parser, model or default with the rest of the kit, so that a change there
can't make a signed bundle look altered. A key that the format gains is added at the end of its table.
"""

import glob
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from decimal import Decimal, InvalidOperation
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import Any

import yaml

from memaccept.contract import InputError
from memaccept.reports.bundle import EVIDENCE, POLICY, RESULT
from memaccept.reports.signoff.seal import ADAPTER, PLAN, Seal

FIXTURES = "inputs/fixtures/"

_MASK = "[redacted]"
_MAX_INPUT_BYTES = 1024 * 1024
_MAX_LINE_BYTES = 64 * 1024 * 1024
_MAX_RESULT_BYTES = 256 * 1024 * 1024
_MAX_DEPTH = 40
_MAX_VALUES = 50_000
_TRUE, _FALSE = ("1", "on", "t", "true", "y", "yes"), ("0", "off", "f", "false", "n", "no")

# Each table gives a key's value where a file or the evidence leaves it out.
_PLAN_KEYS: dict[str, Any] = {
    "adapter": "",
    "buyer": "",
    "purpose": "",
    "workflow": "direct",
    "answerer": "reader",
    "model": None,
    "rounds": 20,
    "writers": None,
    "criteria": [],
    "deviations": [],
    "residual_risks": [],
    "suites": [],
    "signers": [],
    "crowd": 0,
}
_POLICY_KEYS: dict[str, Any] = {
    "kind": None,
    "format": None,
    "name": None,
    "extends": None,
    "description": None,
    "require_disputed_mark": True,
    "rule": "last-write-wins",
    "ranking": [],
    "waive": [],
    "require": [],
    "min_recall": 0.8,
    "max_write_seconds": None,
    "max_recall_seconds": None,
}
_FIXTURE_KEYS: dict[str, Any] = {
    "currency": "",
    "races": 100,
    "think_us": 100,
    "other_notes": [],
    "spent": "0",
    "revoked": False,
}


@dataclass(frozen=True)
class Beginning:
    """What the first two lines of the evidence say."""

    settings: dict[str, Any]
    fixtures: dict[str, Any] | None
    """None where the run was cut off before it recorded its plan."""

    @property
    def signers(self) -> list[tuple[str, str | None]]:
        """The role, and the identity where the plan names one."""
        return [(signer["role"], signer.get("identity")) for signer in self.settings.get("signers", [])]


@dataclass(frozen=True)
class SealedResult:
    """What a signature repeats from `result.json`."""

    run_id: str
    verdict: str


def beginning(seal: Seal) -> Beginning | None:
    """None where the evidence doesn't start as a run of format 1 does."""
    if EVIDENCE not in seal.files:
        return None
    with (seal.folder / EVIDENCE).open("rb") as file:
        run, plan = (_json_object(file.readline(_MAX_LINE_BYTES)) for _ in range(2))
    settings, fixtures = run.get("settings"), plan.get("fixtures", {})
    if (run.get("type"), run.get("format")) != ("run", 1) or not isinstance(settings, dict):
        return None
    signers = settings.get("signers", [])
    if not isinstance(signers, list) or not all(isinstance(signer, dict) and "role" in signer for signer in signers):
        return None
    planned = plan.get("type") == "plan" and isinstance(fixtures, dict)
    return Beginning(settings, fixtures if planned else None)


def _json_object(line: bytes) -> dict[str, Any]:
    try:
        event = json.loads(line)
    except (ValueError, RecursionError):
        return {}
    return event if isinstance(event, dict) else {}


def sealed_result(seal: Seal) -> SealedResult | None:
    """None where `result.json` is missing, or doesn't say this much."""
    result = _json_object(seal.read(RESULT, _MAX_RESULT_BYTES) or b"")
    run_id, verdict = result.get("run_id"), result.get("verdict")
    return SealedResult(run_id, verdict) if isinstance(run_id, str) and isinstance(verdict, str) else None


def altered_inputs(seal: Seal, recorded: Beginning) -> list[str]:
    faults: list[str] = []
    for check in (_policy, _plan, _adapter, _fixtures):
        try:
            faults += check(seal, recorded)
        except InputError as error:
            faults.append(f"An input is not as the run wrote it: {error}")
    return faults


def read_input(seal: Seal, name: str) -> dict[str, Any]:
    """A YAML file with every scalar as text. A key with nothing after it counts as left out."""
    if (content := seal.read(name, _MAX_INPUT_BYTES)) is None:
        raise InputError(f"{name} is missing, or larger than a run writes it.")
    budget = iter(range(_MAX_VALUES))

    def plain(node: yaml.Node, depth: int) -> Any:
        if depth > _MAX_DEPTH or next(budget, None) is None:
            raise InputError(f"{name} is nested more deeply, or holds more, than a run accepts.")
        if isinstance(node, yaml.ScalarNode):
            return node.value if node.value or node.style else None
        if isinstance(node, yaml.SequenceNode):
            return [plain(item, depth + 1) for item in node.value]
        own = {str(plain(key, depth + 1)): plain(value, depth + 1) for key, value in node.value}
        if len(own) < len(node.value):
            raise InputError(f"{name} has a key twice.")
        merged = own.pop("<<") if isinstance(own.get("<<"), dict) else {}
        return {key: value for key, value in (merged | own).items() if value is not None}

    try:
        # The composer recurses in C, so the depth is checked before it runs.
        depth = 0
        for event in yaml.parse(content, Loader=yaml.CBaseLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > _MAX_DEPTH:
                raise InputError(f"{name} is nested more deeply than a run accepts.")
        documents = [plain(node, 0) for node in yaml.compose_all(content, Loader=yaml.CBaseLoader)]
    except yaml.YAMLError:
        raise InputError(f"{name} is not valid YAML.") from None
    filled = [document for document in documents if document is not None]
    if len(filled) != 1 or not isinstance(filled[0], dict):
        raise InputError(f"{name} is not one document of keys and values.")
    return filled[0]


def _policy(seal: Seal, recorded: Beginning) -> Iterator[str]:
    if POLICY not in seal.files:
        return
    stated = read_input(seal, POLICY)
    typed = {key: _policy_value(key, stated[key]) for key in _POLICY_KEYS if key in stated}
    said = {key: value for key, value in typed.items() if value != _POLICY_KEYS[key]}
    digest = sha256(json.dumps(said, ensure_ascii=False, separators=(",", ":")).encode()).hexdigest()
    if digest != recorded.settings.get("policy_digest") or stated.keys() - _POLICY_KEYS:
        yield f"{POLICY} is not the policy that the evidence says was agreed before the run."


def _policy_value(key: str, typed: Any) -> Any:
    if key == "format" and typed == "1":
        return 1
    if key == "require_disputed_mark" and str(typed).lower() in _TRUE + _FALSE:
        return typed.lower() in _TRUE
    if key in ("min_recall", "max_write_seconds", "max_recall_seconds"):
        with suppress(TypeError, ValueError):
            return float(typed)
    if key in ("ranking", "waive", "require"):
        return [str(item).strip() for item in (typed if isinstance(typed, list) else [typed])]
    return str(typed).strip()


def _plan(seal: Seal, recorded: Beginning) -> Iterator[str]:
    if PLAN not in seal.files:
        return
    stated = read_input(seal, PLAN)
    for key, default in _PLAN_KEYS.items():
        if not _same(stated.get(key, default), recorded.settings.get(key, default)):
            yield f"{PLAN} was changed: its `{key}` is not what the evidence recorded."


def _adapter(seal: Seal, recorded: Beginning) -> Iterator[str]:
    if ADAPTER not in seal.files:
        return
    if not _same(
        _json_object(seal.read(ADAPTER, _MAX_INPUT_BYTES) or b"").get("adapter"), recorded.settings.get("adapter")
    ):
        yield f"{ADAPTER} was changed: it names another adapter than the evidence does."


def _fixtures(seal: Seal, recorded: Beginning) -> Iterator[str]:
    if recorded.fixtures is None:
        return
    unmatched = dict(recorded.fixtures)
    for name in sorted(name for name in seal.files if name.startswith(FIXTURES) and name.endswith(".yaml")):
        fixture = read_input(seal, name)
        if not _same(fixture, unmatched.pop(str(fixture.get("name")).strip(), None)):
            yield f"{name} is not a fixture that the evidence says was run."
    for name in unmatched:
        yield f"The fixture {name} was run, and its file was removed from {FIXTURES}."


def _same(typed: Any, recorded: Any) -> bool:
    """Whether a file's text is what the evidence has, as text or as the number or flag that it was read as."""
    if isinstance(typed, dict) and isinstance(recorded, dict):
        typed, recorded = ({key.strip(): value for key, value in each.items()} for each in (typed, recorded))
        return all(
            key in recorded and _same(typed[key], recorded[key])
            if key in typed
            else key in _FIXTURE_KEYS and recorded[key] == _FIXTURE_KEYS[key]
            for key in typed.keys() | recorded.keys()
        )
    if isinstance(typed, list) and isinstance(recorded, list):
        return len(typed) == len(recorded) and all(map(_same, typed, recorded))
    if not isinstance(typed, str) or not isinstance(recorded, str | int | float):
        return bool(typed == recorded)
    if isinstance(recorded, bool):
        return typed.lower() in (_TRUE if recorded else _FALSE)
    one, other = " ".join(typed.split()), " ".join(str(recorded).split())  # YAML folds some line breaks.
    return _masks(one, other) or _masks(other, one) or _same_number(one, other) or _same_day(one, other)


def _masks(masked: str, text: str) -> bool:
    """Equal, except where a credential was masked."""
    return fnmatchcase(text, "?*".join(map(glob.escape, masked.split(_MASK)))) if _MASK in masked else masked == text


def _same_number(one: str, other: str) -> bool:
    try:
        return Decimal(one) == Decimal(other)
    except InvalidOperation:
        return False


def _same_day(one: str, other: str) -> bool:
    try:
        return date.fromisoformat(one).isoformat() == other
    except ValueError:
        return False
