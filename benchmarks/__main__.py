"""Every benchmark, with its baseline from the same run. Exits 1 if a target is missed."""

import argparse
import json
import platform
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from benchmarks import credit_race, gateway, judging, releases, slow_services
from benchmarks.commands import Figure, run_kit, timed
from memaccept import fixtures
from memaccept.harness.release import cores
from memaccept.workloads.parts.program_file import ProgramFile

RACES = 1000
REPEATS = 21


def races(folder: Path) -> Iterator[Figure]:
    gather, kit = releases.gather(folder, RACES), releases.whole_harness(folder, RACES)
    baselines = {
        "`asyncio.gather` over threads": gather,
        "thread barrier": releases.thread_barrier(folder, RACES),
        "process barrier": releases.process_barrier(folder, RACES),
    }
    for name, found in baselines.items():
        yield Figure(f"baseline: {name}", f"{found.exposed:,} of {found.rounds:,}; gap {found.median_gap_us:.1f} µs")
    yield Figure(
        "10 µs race exposed, whole harness",
        f"{kit.exposed:,} of {kit.rounds:,}",
        "85%, and 2.5 × `asyncio.gather`",
        kit.share >= max(0.85, 2.5 * gather.share),
    )
    slow = releases.whole_harness(folder, RACES, "OpensInTheCall")
    yield Figure("the same, with the file opened inside the call", f"{slow.exposed:,} of {slow.rounds:,}")
    yield Figure("median start gap", f"{kit.median_gap_us:.2f} µs", "5 µs", kit.median_gap_us <= 5)


def start_up(folder: Path) -> Iterator[Figure]:
    commands: list[Callable[[], float]] = [
        lambda: timed(folder, "pytest", "-p", "no:memaccept", "empty", expect=5).seconds,
        lambda: timed(folder, "pytest", "empty", expect=5).seconds,
        lambda: run_kit(folder, "--adapter=sqlite").seconds,
    ]
    (folder / "empty").mkdir()
    turns = [[command() for command in commands] for _ in range(REPEATS + 1)][1:]  # The first fills the caches.
    empty, default = median(turn[0] for turn in turns), median(turn[2] for turn in turns)
    cost = median(turn[1] - turn[0] for turn in turns) * 1000
    measured = f"{default:.2f} s, {default / empty:.1f} × {empty:.2f} s"
    yield Figure("default `pytest --adapter=sqlite`", measured, "8 × an empty run", default <= 8 * empty)
    yield Figure("cost to a run that doesn't use the kit", f"{cost:.0f} ms", "20 ms", cost < 20)


def long_runs(folder: Path) -> Iterator[Figure]:
    short, long = (run_kit(folder, "--adapter=sqlite", f"--mem-rounds={rounds}") for rounds in (1000, 10_000))
    rate, time, memory = 10_000 / long.seconds, long.seconds / short.seconds, long.peak_mb / short.peak_mb
    size = (long.bundle / "report.html").stat().st_size / 1e6
    verify = timed(folder, "memaccept", "verify", str(long.bundle)).seconds
    yield Figure("quick rounds on `sqlite`, recorded and judged", f"{rate:.0f} a second", "100", rate >= 100)
    yield Figure("10,000 rounds against 1,000: time", f"{long.seconds:.1f} s, {time:.1f} ×", "11 ×", time <= 11)
    yield Figure("the same: peak memory", f"{long.peak_mb:.0f} MB, {memory:.2f} ×", "1.5 ×", memory <= 1.5)
    yield Figure("`report.html` of 10,000 rounds", f"{size:.2f} MB", "5 MB", size < 5)
    yield Figure("`memaccept verify` on 10,000 rounds", f"{verify:.1f} s", "15 s", verify < 15)


def warm_try(folder: Path) -> Iterator[Figure]:
    timed(folder, "memaccept", "try", "mem0", "--install-only")
    added = []
    for _ in range(4):
        whole = timed(folder, "memaccept", "try", "mem0", "--mem-rounds=2", expect=1).seconds
        [run] = re.findall(r"failed.* in ([\d.]+)s", (folder / "output.txt").read_text("utf-8"))
        added.append(whole - float(run))
    cost = median(added[1:])  # The first compiles the product.
    yield Figure("a warm `memaccept try mem0`, less the time that pytest reports", f"{cost:.1f} s", "10 s", cost < 10)


def judge(folder: Path) -> Iterator[Figure]:
    for shape in judging.SHAPES:
        short, long = judging.seconds_to_judge(shape, 1000, 10_000)
        measure = f"judging a round of 10,000 operations against 1,000: {shape.__name__.replace('_', ' ')}"
        yield Figure(measure, f"{long:.2f} s, {long / short:.1f} ×", "15 ×", long <= 15 * short)


def explore(folder: Path) -> Iterator[Figure]:
    rate = 1000 / run_kit(folder, "--adapter=sqlite", str(fixtures.shipped()["explore"]), "--mem-programs=1000").seconds
    everything = run_kit(folder, "--adapter=sqlite", "--mem-suite=all").seconds
    yield Figure("`explore` on `sqlite`, over 1,000 programs", f"{rate:.0f} a second", "20", rate >= 20)
    yield Figure("`--mem-suite=all` on `sqlite`", f"{everything:.1f} s", "60 s", everything < 60)
    short, long = (_evidence_of_a_chain(folder, updates) for updates in (9, 90))
    yield Figure(
        "the evidence of 90 updates against 9", f"{long / 1e6:.1f} MB, {long / short:.1f} ×", "15 ×", long <= 15 * short
    )


def crowd(folder: Path) -> Iterator[Figure]:
    flags = ("--adapter=sqlite", str(fixtures.OWN_DATA), "--mem-facts=example")
    # The reference store searches by keywords, so it misses the example's reworded questions.
    small, large = (run_kit(folder, *flags, f"--mem-crowd={size}", expect=1) for size in (10_000, 100_000))
    time, size = large.seconds / small.seconds, (large.bundle / "report.html").stat().st_size / 1e6
    yield Figure("a crowd of 100,000 on `sqlite`", f"{large.seconds:.0f} s", "180 s", large.seconds < 180)
    yield Figure("the same against 10,000: time", f"{time:.1f} ×", "12 ×", time <= 12)
    yield Figure("the same: peak memory", f"{large.peak_mb:.0f} MB", "500 MB", large.peak_mb < 500)
    yield Figure("the same: `report.html`", f"{size:.2f} MB", "5 MB", size < 5)


def _evidence_of_a_chain(folder: Path, updates: int) -> int:
    """In bytes, less those of a program that only adds the fact."""

    def size(values: list[str]) -> int:
        fact = {"subject": "Lantern", "statement": "Lantern's contact is {value}.", "question": "Who is its contact?"}
        steps = [{"session": "A", "add": "contact", "value": "Morgan"}]
        for value in values:
            steps += [{"session": "A", "read": "contact"}, {"session": "A", "update": "contact", "value": value}]
        program = folder / "chain.yaml"
        program.write_text(json.dumps(ProgramFile.as_data("chain", {"contact": fact}, steps)))
        bundle = run_kit(folder, "--adapter=sqlite", str(program)).bundle
        return (bundle / "evidence.jsonl").stat().st_size

    return size([f"Agent{number}" for number in range(updates)]) - size([])


def main() -> int:
    groups = {
        "races": races,
        "start-up": start_up,
        "long-runs": long_runs,
        "judge": judge,
        "explore": explore,
        "crowd": crowd,
        "gateway": gateway.added_time,
        "try": warm_try,
        "throttled": slow_services.throttled,
        "parallel-conflict": slow_services.conflict_suite,
        "parallel-all": slow_services.every_suite,
    }
    names = [*groups, "credit-race"]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", action="append", choices=names)
    chosen = parser.parse_args().only or names
    print(f"{platform.system()} {platform.machine()}, {len(cores())} cores, Python {platform.python_version()}\n")
    print("| measure | measured | target |\n|---|---|---|")
    missed = False
    for name in (name for name in groups if name in chosen):
        with tempfile.TemporaryDirectory() as folder:
            for figure in groups[name](Path(folder)):
                missed |= not figure.holds
                target = figure.target if figure.holds else f"{figure.target} MISSED"
                print(f"| {figure.measure} | {figure.measured} | {target} |", flush=True)
    if "credit-race" in chosen:
        print()
        missed |= bool(credit_race.main())
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
