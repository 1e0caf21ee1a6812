"""Race a cancellation against a credit's save, 9,000 times for each guard, and print the judge's counts.

python -m benchmarks.credit_race [--races N] [--ledger DSN]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import yaml

from memaccept import fixtures


def main(arguments: Sequence[str] = ()) -> int:
    """Returns 0 if both guards without a lock went wrong, the second less often, and those with one never."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.credit_race", description=__doc__)
    parser.add_argument("--races", type=int, default=9000, help="for each guard (default 9000)")
    parser.add_argument("--ledger", metavar="DSN", help="a PostgreSQL database (default: SQLite)")
    options = parser.parse_args(arguments)
    if options.races < 1:
        parser.error("--races: expected 1 or more")

    fixture = yaml.safe_load(fixtures.shipped()["approval-withdrawn"].read_bytes()) | {"races": options.races}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "race.yaml").write_text(yaml.safe_dump(fixture), encoding="utf-8")
        command = [sys.executable, "-m", "pytest", "-q", "race.yaml", "--adapter=sqlite", "--mem-bundle=bundle"]
        command += ["--mem-ledger=env:CREDIT_RACE_LEDGER"] if options.ledger else []
        environment = os.environ | {"CREDIT_RACE_LEDGER": options.ledger or ""}
        started = time.monotonic()
        run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if run.returncode:
            print(run.stdout, run.stderr, file=sys.stderr)
            return 1
        result = json.loads(Path(folder, "bundle", "result.json").read_bytes())

    table = next(case for case in result["cases"] if case["id"].endswith("::race"))["tables"][1]
    print(f"{table['title']}, on {'PostgreSQL' if options.ledger else 'SQLite'}: {time.monotonic() - started:.0f} s\n")
    for row in (table["columns"], ["---"] * len(table["columns"]), *table["rows"]):
        print("| " + " | ".join(f"{cell:,}" if isinstance(cell, int) else cell for cell in row) + " |")
    first, again, locked, conditional = (row[1] for row in table["rows"][:4])
    holds = first > again > locked == conditional == 0
    print(
        f"\nThe pattern {'holds' if holds else 'does not hold'}: looking again narrows the race; only a lock ends it."
    )
    return 0 if holds else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
