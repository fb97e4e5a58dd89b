#!/usr/bin/env python3
"""Runs gramian beside its peers, on the same cores, and writes results.json, results.md and chart.svg.

It needs the packages of requirements.txt, GNU time and svm-train. Its status is 1 if a side failed or gramian's answer
was worse than a peer's. A target that is missed is only reported.
"""

import argparse
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import bar_chart
import machine
import tables
import verdicts
import workloads
from contests import Contests, installed_gpu_peers
from data_folder import DataFolder, UnavailableError
from timings import Row, Timing

BUDGET, QUICK_BUDGET = 4.0, 1.0
QUICK = ["a9a", "letter", "row-a9a", "row-letter", "least-squares", "heart_scale", "read-csv", "read-libsvm"]
PROGRAMS = ("gramian", "gramian-svm-train", "gramian_row_latency")


class Entry(NamedTuple):
    """A contest, and the names of its rows."""

    works: list[str]
    data: str
    measure: Callable[[Contests], list[list[Timing]]]


def entries() -> dict[str, Entry]:
    def for_sets(
        prefix: str, works: list[str], names: list[str], contest: Callable[..., list[list[Timing]]]
    ) -> dict[str, Entry]:
        return {prefix + name: Entry(works, name, partial(contest, name=name)) for name in names}

    rows, columns = workloads.POLYNOMIAL_SHAPE
    polynomial = f"{rows:,} × {columns}, poly:{workloads.POLYNOMIAL_DEGREE}"
    text = f"{workloads.TEXT_BYTES // 10**6} MB"
    return {
        **for_sets("", [verdicts.FIT, verdicts.PREDICT], workloads.MEAN_SETS, Contests.svm),
        **for_sets("", [verdicts.OTHER_FIT, verdicts.OTHER_PREDICT], list(workloads.OTHER_SETS), Contests.svm),
        **for_sets("row-", [verdicts.ROW_MEDIAN, verdicts.ROW_TAIL], workloads.LATENCY_SETS, Contests.latency),
        **for_sets("", [verdicts.LARGE_FIT, verdicts.LARGE_PREDICT], ["fashion"], Contests.svm),
        "search": Entry([verdicts.SEARCH], "spam", Contests.search),
        "least-squares": Entry([verdicts.LEAST_SQUARES], polynomial, Contests.least_squares),
        "heart_scale": Entry([verdicts.PROCESS], "heart_scale", Contests.whole_process),
        **for_sets("busy-", [verdicts.NEIGHBOURS], list(workloads.SMALL_FITS), Contests.beside_busy_processes),
        "read-csv": Entry([verdicts.READ_CSV], text, partial(Contests.reading, form="csv")),
        "read-libsvm": Entry([verdicts.READ_LIBSVM], text, partial(Contests.reading, form="libsvm")),
        **for_sets("gpu-", [verdicts.GPU_FIT, verdicts.GPU_PREDICT], workloads.GPU_SETS, Contests.gpu_svm),
    }


def parse_arguments(names: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, metavar="DIR", help=f"has {', '.join(PROGRAMS)}")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="what it lacks is fetched or made")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="gets the results")
    parser.add_argument("--quick", action="store_true", help="the shorter rows, with fewer runs")
    parser.add_argument("--only", type=lambda text: text.split(","), metavar="ROW,...", help=", ".join(names))
    arguments = parser.parse_args()
    if unknown := set(arguments.only or []) - set(names):
        parser.error(f"no row is named {', '.join(sorted(unknown))}; the rows are {', '.join(names)}")
    arguments.bin = arguments.bin.resolve()
    needed = [*(str(arguments.bin / program) for program in PROGRAMS), "time", "svm-train"]
    if missing := [program for program in needed if not shutil.which(program)]:
        parser.error(f"cannot find {', '.join(missing)}")
    return arguments


def measure(entry: Entry, contests: Contests) -> list[Row]:
    try:
        return [Row(work, entry.data, timings) for work, timings in zip(entry.works, entry.measure(contests))]
    except UnavailableError as reason:
        return [Row(work, entry.data, skipped=str(reason)) for work in entry.works]


def main() -> int:
    plan = entries()
    arguments = parse_arguments(list(plan))
    if not (installed_gpu_peers() and "cuda:0" in machine.usable_devices(arguments.bin)):
        plan = {name: entry for name, entry in plan.items() if not name.startswith("gpu-")}
    chosen = arguments.only or (QUICK if arguments.quick else list(plan))
    if not set(chosen) <= set(plan):
        sys.exit("the gpu- rows need a usable GPU, and cuML or ThunderSVM")

    flags = ["--quick"] * arguments.quick + ([f"--only {','.join(chosen)}"] if arguments.only else [])
    setting = {"command": " ".join(["./dev bench", *flags]), **machine.describe(arguments.bin)}
    results = {name: [Row(work, entry.data, skipped="not run") for work in entry.works] for name, entry in plan.items()}
    works = list(dict.fromkeys(work for entry in plan.values() for work in entry.works))
    arguments.out.mkdir(parents=True, exist_ok=True)

    start = time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        budget = QUICK_BUDGET if arguments.quick else BUDGET
        contests = Contests(arguments.bin, DataFolder(arguments.data.resolve()), Path(scratch), budget)
        for name in chosen:
            results[name] = measure(plan[name], contests)
            setting["duration"] = f"{time.perf_counter() - start:.0f} s"
            speeds = "; ".join(f"{row.work} {tables.speed(row)}" for row in results[name])
            print(f"{setting['duration']:>6}  {name}: {speeds}", file=sys.stderr)
            # After every contest, so that an interrupted run keeps what it has.
            rows = sorted((row for found in results.values() for row in found), key=lambda row: works.index(row.work))
            (arguments.out / "results.json").write_text(tables.as_json(setting, rows), encoding="utf-8")
            (arguments.out / "results.md").write_text(tables.markdown(setting, rows), encoding="utf-8")

    bar_chart.draw(setting, rows, arguments.out / "chart.svg")
    print(tables.markdown(setting, rows), end="")
    failed = any(timing.failed for row in rows for timing in row.timings)
    return int(failed or any(row.measured and row.wrong for row in rows))


if __name__ == "__main__":
    sys.exit(main())
