"""The adapter or profile of a run, and the buyer's other code, for the reproducer's folder."""

import json
import re
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from memaccept.evidence.events import Settings
from memaccept.evidence.redaction import MASK
from memaccept.inputs.objects import names_a_file, split_reference

_PROFILE = "inputs/profile.yaml"


@dataclass(frozen=True)
class Code:
    role: str
    """`adapter`, `workflow`, `answerer`, `grader` or `guard`."""
    reference: str
    """What names it in a command that is run in the reproducer's folder."""
    path: str = ""
    """Of its file there. Each has a folder of its own, so that a `langgraph.py` shadows no package."""
    text: str = ""
    lacking: str = ""
    """What has to be seen to before the reproducer's command can run."""
    is_own: bool = False
    """It is the buyer's own Python, and neither in the bundle nor in the kit."""


def code_of(
    settings: Settings, bundle: Path, shipped_adapters: Mapping[str, Path], *, with_code: bool
) -> Iterator[Code]:
    """The buyer's own Python may hold anything, a credential too, so it is copied only `with_code`.

    A bundle has only the digest of such a file, so that is looked for where the run had it. None is imported.
    """
    digests = {own.role: own.sha256 for own in settings.own_code}
    for role in ("adapter", "guard"):
        if (fingerprint := bundle / "inputs" / f"{role}.json").is_file():
            digests[role] = json.loads(fingerprint.read_bytes()).get("sha256") or ""
    # A run's folder is acceptance-runs/NAME, or acceptance-runs/NAME/CANDIDATE.
    places = [Path.cwd(), *bundle.resolve().parents[:3], *map(Path, sys.path)] if with_code else []
    if shipped := shipped_adapters.get(settings.adapter):
        yield Code("adapter", settings.adapter, f"adapter/{shipped.name}", shipped.read_text("utf-8"))
    elif (bundle / _PROFILE).is_file():
        path, text = "adapter/profile.yaml", (bundle / _PROFILE).read_text("utf-8")
        lacking = f"Put your own credential in place of {MASK} in {path}." if MASK in text else ""
        yield Code("adapter", path, path, text, lacking)
    else:
        yield _own("adapter", settings.adapter, digests.get("adapter", ""), places)
    for role in ("workflow", "answerer", "grader", "guard"):
        if role in digests:
            yield _own(role, getattr(settings, role), digests[role], places)


def _own(role: str, reference: str, digest: str, places: Sequence[Path]) -> Code:
    where, name = split_reference(reference)
    is_file = names_a_file(reference)
    original = Path(where if is_file else where.replace(".", "/") + ".py")
    path = f"{role}/" + re.sub(r"[^\w.-]", "_", original.name)
    is_whole = is_file or ("." not in where and ":" in reference)  # A module of a package needs the rest of that.
    in_folder = f"{path}:{name}".removesuffix(":") if is_whole else reference
    for file in (place / each for place in places for each in (original, original.name)):
        if file.suffix == ".py" and file.is_file() and sha256(content := file.read_bytes()).hexdigest() == digest:
            return Code(role, in_folder, path, content.decode("utf-8-sig"), is_own=True)
    if is_whole:
        lacking = f"The {role} is the buyer's own code, and is not here: copy it to {path}, as it was in the run."
    else:
        lacking = f"The {role} {reference} is not here: a run needs its package installed."
    return Code(role, in_folder, lacking=lacking, is_own=True)
