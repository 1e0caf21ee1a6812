"""Running the kit on a set-up as a user would, and reading the verdicts from its bundle."""

import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from lab import LabError
from lab.catalogue import Pair, Setup
from lab.results import Row
from lab.services import Services
from memaccept.judge.policy import load_policy
from memaccept.judge.verdicts import Result
from memaccept.reports.bundle import RESULT, review_bundle

# Several products need one call for each record to list or remove a scope.
_CALL_SECONDS = 180


def run_kit(setup: Setup, services: Services, bundle: Path, arguments: Sequence[str]) -> Path:
    """The bundle replaces the last one in its place."""
    shutil.rmtree(bundle, ignore_errors=True)
    bundle.mkdir(parents=True)
    # Without a configuration of its own, pytest would take the checkout's when the lab lies inside it.
    (bundle.parent / "pytest.ini").write_text("[pytest]\n")
    command = [str(setup.runner.program("python")), "-m", "pytest", "-p", "memaccept", "-p", "no:cacheprovider"]
    command += [*setup.arguments(services), f"--mem-timeout={_CALL_SECONDS}", f"--mem-bundle={bundle}", *arguments]
    environment = services.environment | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    done = subprocess.run(command, cwd=bundle.parent, env=environment, capture_output=True, text=True)
    if not (bundle / RESULT).exists():
        raise LabError(f"The run {bundle.name} left no result:\n{(done.stdout + done.stderr)[-3000:]}")
    return bundle


def judged(bundle: Path, policy: str) -> Result:
    return review_bundle(bundle, load_policy(policy)).finish()


def run_pair(pair: Pair, services: Services, folder: Path) -> list[Row]:
    """The pair's one case on each release, the faulty one first."""
    flags = ["--mem-suite=integrity", "--mem-policy=reject-stale", "-k", pair.case.replace("::", " and ")]
    bundles = [run_kit(setup, services, folder / f"{setup.name}.pairs", flags) for setup in pair.setups]
    return [Row.of(judged(bundle, "reject-stale"), only=pair.case) for bundle in bundles]
