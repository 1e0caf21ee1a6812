"""Count the tests' faulty stores that give one finding, with one id, under `--mem-suite=all` and three seeds.

In `tests/`, run `python -m support.measure_findings FOLDER [STORE[:SEED] ...]`. A bundle that is in the folder already
is judged again, and not made again. It exits 1 if fewer than 9 in 10 do.
"""

import subprocess
import sys
from pathlib import Path

from memaccept.reports.bundle import RESULT, review_bundle
from support.measure_explore import faulty
from support.running import environment, pytest_command

SEEDS = ("1", "2", "3")
WITH_SEVERAL_FAULTS = {
    "GivesRacingAddsOneId": "Its ids collide, it stores repeats twice, and its update loses metadata.",
    "HistoryRewritesTheOrderOfCalls": "It drops a stale update, and it reorders the history.",
    "WritesInTwoSteps": "Its add can be torn, and its update is a deletion and an add, which also loses metadata.",
}
FLAGS = {"SummaryKeepsDeleted": ["--mem-answerer=candidate"]}
"""For a store whose fault is in an operation that a run doesn't use unless it is told to."""


def single_fault_stores():
    return [name for name in faulty() if name not in WITH_SEVERAL_FAULTS]


def findings(folder, name, seed):
    bundle = folder / f"{name}-{seed}"
    if not (bundle / RESULT).exists():
        store, policy = faulty()[name]
        with store as adapter:
            flags = (*adapter, *policy, "--mem-suite=all", f"--mem-seed={seed}", f"--mem-bundle={bundle}")
            command = pytest_command(*flags, *FLAGS.get(name, ()))
            subprocess.run(command, cwd=folder, env=environment(), capture_output=True)
    return tuple(finding.id for finding in review_bundle(bundle).finish().findings)


def main(folder, *chosen):
    folder = Path(folder).resolve()
    folder.mkdir(exist_ok=True)
    stores, good = chosen or single_fault_stores(), 0
    for name, _, seed in (each.partition(":") for each in stores):
        found = {findings(folder, name, each) for each in ([seed] if seed else SEEDS)}
        good += [len(ids) for ids in found] == [1]
        print(name, " | ".join(" ".join(ids) or "nothing" for ids in sorted(found)), flush=True)
    print(f"one finding: {good} of {len(stores)}")
    return int(good < 0.9 * len(stores))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
