"""Runs `memaccept try` on every product, and rewrites the results in the docs from the bundles."""

import argparse
import re
import shlex
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.products import Product, Run, fixed_faults, products, runs_of
from benchmarks.results_page import Entry, Judged, overview, sections, table
from memaccept.candidates.recipes.published import FixedFault
from memaccept.judge.prose import listed
from memaccept.reports.bundle import RESULT, review_bundle

ROOT = Path(__file__).parent.parent
PAGE = "docs/results.md"


def make(folder: Path, run: Run) -> None:
    """A bundle that is there already stays."""
    bundle = folder / run.folder
    if not (bundle / RESULT).exists():
        print(f"memaccept try {run.words}", flush=True)
        began, words = time.monotonic(), shlex.split(run.words)
        subprocess.run([sys.executable, "-m", "memaccept", "try", *words, "-q", f"--mem-bundle={bundle}"])
        print(f"{bundle.name} took {time.monotonic() - began:.0f} s", flush=True)


def judged(folder: Path, run: Run) -> Judged | None:
    """None if it wasn't run. Only a run that went to its end with no error is published."""
    bundle = folder / run.folder
    if not (bundle / RESULT).exists():
        return None
    review = review_bundle(bundle)
    result, end = review.finish(), review.transcript.end
    if end is None or end.interrupted:
        raise SystemExit(f"{bundle} is not published, because its run was stopped. Remove it to have it run again.")
    if result.verdict == "error":
        raise SystemExit(f"{bundle} is not published. {result.conclusion}")
    if broken := next((case for case in result.cases if case.verdict == "error"), None):
        raise SystemExit(f"{bundle} is not published, because {broken.id} broke: {broken.deciding.reason}")
    return Judged(run, review.transcript.candidate.description, result)


def entry_of(folder: Path, product: Product) -> Entry | None:
    main = judged(folder, product.run)
    with_its_model = judged(folder, product.model_run) if product.model_run else None
    return Entry(product.title, main, with_its_model) if main else None


def not_run(folder: Path) -> str:
    def is_missing(run: Run | None) -> bool:
        return run is not None and not (folder / run.folder / RESULT).exists()

    sentences = []
    if titles := [each.title for each in products() if is_missing(each.run)]:
        sentences.append(f"Not run with this release: {listed(titles)}.")
    if titles := [each.title for each in products() if is_missing(each.model_run) and not is_missing(each.run)]:
        sentences.append(f"The model suite was not run on {listed(titles)}.")
    return f"\n\n{' '.join(sentences)}" if sentences else ""


def pair_row(folder: Path, pair: FixedFault) -> list[str] | None:
    faulty, fixed = (judged(folder, run) for run in runs_of(pair))
    if faulty is None or fixed is None:
        return None
    is_broken = [each.guarantee(pair.guarantee).verdict == "not-met" for each in (faulty, fixed)]
    if is_broken != [True, False] or not any(case.rounds and case.verdict == "met" for case in fixed.result.cases):
        raise SystemExit(f"{pair.package} {' and '.join(pair.versions)} are not told apart.")
    return [pair.package, *pair.versions, pair.fault, f"`{pair.case}`"]


def write_part(page: Path, name: str, text: str) -> None:
    place = f"(?s)(?<=<!-- {name} -->\n).*?(?=<!-- end -->)"
    page.write_text(re.sub(place, lambda _: f"\n{text}\n\n", page.read_text("utf-8"), count=1), "utf-8")


def publish(folder: Path) -> None:
    entries = [entry for product in products() if (entry := entry_of(folder, product))]
    pairs = [row for pair in fixed_faults() if (row := pair_row(folder, pair))]
    write_part(ROOT / "README.md", "headline", overview(entries, PAGE) + not_run(folder))
    write_part(ROOT / PAGE, "overview", overview(entries, "") + not_run(folder))
    write_part(ROOT / PAGE, "products", sections(entries))
    if len(pairs) == len(fixed_faults()):
        write_part(ROOT / PAGE, "releases", table(["package", "faulty", "fixed", "fault", "case"], pairs))


def main() -> None:
    of_products = [run for product in products() for run in (product.run, product.model_run) if run]
    runs = {run.folder: run for run in (*of_products, *(run for pair in fixed_faults() for run in runs_of(pair)))}
    parser = argparse.ArgumentParser(prog="python -m benchmarks.results", description=__doc__)
    parser.add_argument("folder", type=Path, help="for the bundles; remove one to have it run again")
    parser.add_argument(
        "--only", action="append", choices=runs, help="make this run, and leave the docs alone; repeatable"
    )
    parser.add_argument("--as-is", action="store_true", help="run nothing, and publish the bundles that are there")
    arguments = parser.parse_args()
    if not arguments.as_is:
        for name in arguments.only or runs:
            make(arguments.folder, runs[name])
    if not arguments.only:
        publish(arguments.folder)


if __name__ == "__main__":
    main()
