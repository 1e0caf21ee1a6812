"""Whether `inputs/` says what the evidence recorded as the run began. A rebuilt SHA256SUMS hides none of this."""

import glob
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import Any

from pydantic import ValidationError

from memaccept.contract import InputError
from memaccept.evidence.events import Settings
from memaccept.evidence.redaction import MASK
from memaccept.evidence.transcript import Transcript
from memaccept.inputs.document import read
from memaccept.judge.policy import Policy
from memaccept.reports.bundle import POLICY
from memaccept.reports.signoff.seal import ADAPTER, PLAN, Seal
from memaccept.specs.base import load_fixture

FIXTURES = "inputs/fixtures/"
_PLAIN_KEYS = ("adapter", "buyer", "purpose", "workflow", "answerer", "model", "rounds", "writers")
_LIST_KEYS = ("criteria", "deviations", "residual_risks", "suites")


def altered_inputs(seal: Seal, transcript: Transcript, policy: Policy) -> list[str]:
    faults: list[str] = []
    if transcript.header is None:
        return faults
    if policy.digest != transcript.settings.policy_digest:
        faults.append(f"{POLICY} is not the policy that the evidence says was agreed before the run.")
    for check in (_plan, _adapter, _fixtures):
        try:
            faults += check(seal, transcript)
        except InputError as error:
            faults.append(f"An input is not as the run wrote it: {error}")
    return faults


def _plan(seal: Seal, transcript: Transcript) -> Iterator[str]:
    if PLAN not in seal.files:
        return
    # Not validated as a plan: a masked credential can stand in any of its values.
    stated, settings, defaults = read(seal.folder / PLAN).data, transcript.settings, Settings(adapter="")
    pairs: dict[str, tuple[Any, Any]] = {
        key: (stated.get(key, str(getattr(defaults, key))), str(getattr(settings, key))) for key in _PLAIN_KEYS
    }
    pairs |= {key: (stated.get(key, []), list(getattr(settings, key))) for key in _LIST_KEYS}
    signers = [{key: value for key, value in vars(signer).items() if value} for signer in settings.signers]
    pairs["signers"] = (stated.get("signers", []), signers)
    for key, (in_file, recorded) in pairs.items():
        if not _same(in_file, recorded):
            yield f"{PLAN} was changed: its `{key}` is not what the evidence recorded."


def _adapter(seal: Seal, transcript: Transcript) -> Iterator[str]:
    if ADAPTER in seal.files and not _same(
        read(seal.folder / ADAPTER).data.get("adapter"), transcript.settings.adapter
    ):
        yield f"{ADAPTER} was changed: it names another adapter than the evidence does."


def _fixtures(seal: Seal, transcript: Transcript) -> Iterator[str]:
    recorded = dict(transcript.fixtures)
    for name in sorted(name for name in seal.files if name.startswith(FIXTURES) and name.endswith(".yaml")):
        fixture = load_fixture(read(seal.folder / name))
        try:
            # Both pass through today's model, so that a field which it has gained since is no difference.
            used = type(fixture).model_validate(recorded.pop(fixture.name, None)).model_dump(mode="json")
        except ValidationError:
            used = None
        if transcript.cases and not _same(fixture.model_dump(mode="json"), used):
            yield f"{name} is not a fixture that the evidence says was run."
    for name in recorded:
        yield f"The fixture {name} was run, and its file was removed from {FIXTURES}."


def _same(one: Any, other: Any) -> bool:
    """Equal, except where a credential was masked in one of the two."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(_same(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(_same, one, other))
    if isinstance(one, str) and isinstance(other, str):
        one, other = " ".join(one.split()), " ".join(other.split())  # YAML folds some line breaks.
        return _masks(one, other) or _masks(other, one)
    return bool(one == other)


def _masks(masked: str, text: str) -> bool:
    return fnmatchcase(text, "?*".join(map(glob.escape, masked.split(MASK)))) if MASK in masked else masked == text
