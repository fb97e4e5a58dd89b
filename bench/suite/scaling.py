#!/usr/bin/env python3
"""Measures gramian on several ranks of this machine, and prints the tables of docs/scaling.md. It needs Open MPI."""

import argparse
import csv
import json
import statistics
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import workloads
from data_folder import DataFolder, UnavailableError, files_of
from processes import execute

REPEATS = 7
ROWS = 10_000_000
MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe"]
# Bytes and messages do not depend on the cores, so these may be more than the machine has.
RANK_COUNTS = (2, 8, 64)


@dataclass
class Work:
    name: str
    kind: str
    stem: Path
    options: list[object]


@dataclass
class Runner:
    program: Path
    scratch: Path

    def fit(self, work: Work, ranks: int, threads: int = 1, *more: object) -> dict[str, Any]:
        x, y, *_ = files_of(work.stem)
        launcher = [*MPIRUN, "-n", ranks] if ranks > 1 else []
        machine = ["--device", "cpu", "--threads", threads, "--json", "-o", self.scratch / "model"]
        done = execute(
            [*launcher, self.program, "fit", work.kind, x, "--target-file", y, *work.options, *machine, *more]
        )
        if done.status != 0:
            sys.exit(f"{work.name} on {ranks} ranks: {done.complaint}")
        return {**json.loads(done.output), "whole": done.seconds}

    def times(self, work: Work) -> list[str]:
        """The two sides take turns, so that a busy moment falls on both."""
        pairs = [(self.fit(work, 1, 2), self.fit(work, 2, 1)) for _ in range(REPEATS)]
        cells = [work.name]
        for read in (lambda report: report["seconds"]["fit"], lambda report: report["whole"]):
            one, two = (statistics.median(map(read, side)) for side in zip(*pairs))
            cells += [f"{one:.2f} s", f"{two:.2f} s", f"{two / one:.2f}"]
        return cells

    def memory(self, work: Work) -> list[str]:
        data = sum(path.stat().st_size for path in files_of(work.stem)[:2])
        one, four = self.fit(work, 1)["peak_memory"], max(self.fit(work, 4)["rank_peak_memory"])
        return [work.name, *(f"{size >> 20:,} MiB" for size in (data, one, four))]

    def traffic(self, work: Work, ranks: int) -> str:
        """An SVM's median round, or the whole of any other fit."""
        if work.kind == "least-squares":
            messages, size = self.fit(work, ranks)["traffic"].values()
        else:
            trace = self.scratch / "trace.csv"
            self.fit(work, ranks, 1, "--trace", trace)
            rounds = list(csv.DictReader(trace.read_text().splitlines()))
            messages, size = (
                statistics.median_low(int(b[key]) - int(a[key]) for a, b in zip(rounds, rounds[1:]))
                for key in ("messages", "bytes")
            )
        return f"{messages}, {size / 1000:,.0f} kB"


def show(*rows: list[str]) -> None:
    header, *body = rows
    print(*("| " + " | ".join(row) + " |" for row in (header, ["---"] * len(header), *body)), sep="\n", end="\n\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True)
    parser.add_argument("--data", type=Path, required=True)
    arguments = parser.parse_args()
    data = DataFolder(arguments.data)

    def svm(name: str) -> Work:
        cost, gamma, *_ = workloads.SETS[name]
        return Work(f"`{name}`", "svc", data.arrays(name), ["--cost", cost, "--gamma", gamma])

    try:
        narrow = svm("a9a")
    except UnavailableError as error:
        sys.exit(str(error))
    wide = svm("fashion-evenodd-20k")
    cubic = Work(f"{ROWS:,} × 10, `poly:3`", "least-squares", data.polynomial(ROWS), ["--basis", "poly:3"])
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(arguments.bin / "gramian", Path(scratch))
        sides = ["2 threads", "2 ranks", "ratio"]
        show(
            ["work", f"fit: {sides[0]}", *sides[1:], f"command: {sides[0]}", *sides[1:]],
            *map(runner.times, (narrow, cubic, wide)),
        )
        show(["work", "data", "one process", "each of 4 ranks"], *map(runner.memory, (cubic, wide)))
        show(
            ["work", *(f"{ranks} ranks" for ranks in RANK_COUNTS)],
            *([work.name, *(runner.traffic(work, ranks) for ranks in RANK_COUNTS)] for work in (narrow, wide, cubic)),
        )


if __name__ == "__main__":
    main()
