#!/usr/bin/env python3
"""Times exact kernel SVMs on covertype and on the Earth's relief, as the rows grow, and writes large.md.

Its status is 1 if a side failed. A target that is missed is only reported.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import machine
import tables
import workloads
from contests import NO_LIMIT, Contests
from data_folder import DataFolder, files_of
from processes import time_peer
from timings import OURS, Timing

# Only the shortest fits are repeated within this many seconds.
BUDGET = 2.0
COVERTYPE_OBJECTIVE = -1_060_511
EARLIER = "gramian before"


class Size(NamedTuple):
    data: str
    rows: int
    gamma: float


SOME_COVERTYPE, ALL_COVERTYPE = Size("covertype", 100_000, 32), Size("covertype", 464_810, 32)
SOME_RELIEF, MORE_RELIEF = Size("relief", 200_000, 1000), Size("relief", 2_000_000, 10_000)
# On relief γ grows with the rows, as the best γ does, so that each row keeps about as many near neighbours.
SIZES = [
    Size("covertype", 25_000, 32),
    SOME_COVERTYPE,
    ALL_COVERTYPE,
    SOME_RELIEF,
    MORE_RELIEF,
    Size("relief", 9_000_000, 45_000),
]

# The timings of each size, by stage and side.
Results = dict[tuple[Size, str, str], Timing]


def fit_and_predict(contests: Contests, size: Size) -> list[Timing]:
    kind, *options = workloads.SETS[size.data]._replace(gamma=size.gamma).flags()
    return contests.fit_and_predict("fit", str(kind), contests.data.large(size.data, size.rows), *options)


def measure(ours: Contests, earlier: Contests | None, size: Size) -> Iterator[tuple[str, Timing]]:
    stem = ours.data.large(size.data, size.rows)
    yield from zip(("fit", "predict"), fit_and_predict(ours, size))
    if earlier and size == ALL_COVERTYPE:
        _, _, x, y = files_of(stem)
        yield "predict", replace(earlier.gramian("predict", "predict", ours.model, x, "--target-file", y), side=EARLIER)
    if earlier and size == SOME_RELIEF:
        yield "fit", replace(fit_and_predict(earlier, size)[0], side=EARLIER)
    if size == SOME_COVERTYPE:
        limits = {"fit": NO_LIMIT, "predict": NO_LIMIT}
        yield from zip(limits, time_peer("intelex", "svm", stem, BUDGET, limits, size.data))


def targets(results: Results) -> Iterator[list[str]]:
    def seconds(size: Size, stage: str = "fit", side: str = OURS) -> float:
        timing = results.get((size, stage, side))
        return timing.median if timing and timing.seconds else float("nan")

    peer = seconds(SOME_COVERTYPE, side="intelex")
    whole = results[ALL_COVERTYPE, "fit", OURS]
    error = abs((whole.objective or float("nan")) / COVERTYPE_OBJECTIVE - 1)
    skipping = seconds(ALL_COVERTYPE, "predict", EARLIER) / seconds(ALL_COVERTYPE, "predict")
    yield tables.verdict("`covertype`, 100,000 rows: speed over intelex", peer / seconds(SOME_COVERTYPE), 50)
    yield tables.verdict(
        "all its rows: time over intelex's for 100,000", seconds(ALL_COVERTYPE) / peer, 0.25, at_most=True
    )
    yield tables.verdict("all its rows: peak MiB", whole.peak_mib or float("nan"), 1024, at_most=True)
    yield tables.verdict(
        f"all its rows: relative distance from the objective {COVERTYPE_OBJECTIVE:,}", error, 1e-4, at_most=True
    )
    yield tables.verdict("predicting its test rows: speed over the earlier build", skipping, 10)
    earlier = seconds(SOME_RELIEF, side=EARLIER)
    yield tables.verdict("`relief`, 200,000 rows: speed over the earlier build", earlier / seconds(SOME_RELIEF), 50)
    yield tables.verdict(
        "2,000,000 rows: time over 200,000", seconds(MORE_RELIEF) / seconds(SOME_RELIEF), 15, at_most=True
    )


def report(setting: dict[str, str], results: Results) -> str:
    heading = ["data", "rows", "γ", "work", "side", "median", "spread", "runs", "peak MiB", "objective", "score"]
    lines = (
        [f"`{size.data}`", f"{size.rows:,}", f"{size.gamma:,g}", stage, side, *tables.figures(timing)]
        for (size, stage, side), timing in results.items()
    )
    facts = "".join(f"- {name}: {value}\n" for name, value in setting.items())
    return "\n".join(
        [
            tables.table(["measure", "target", "measured", "outcome"], targets(results)),
            tables.table(heading, lines),
            facts,
        ]
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, metavar="DIR", help="has gramian")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="what it lacks is fetched or made")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="gets the results")
    parser.add_argument("--before", type=Path, metavar="DIR", help="has an earlier build's gramian, to time as well")
    arguments = parser.parse_args()
    setting = {"command": "./dev bench --large", **machine.describe(arguments.bin.resolve())}

    results: Results = {}
    with tempfile.TemporaryDirectory() as scratch:
        ours = Contests(arguments.bin.resolve(), DataFolder(arguments.data.resolve()), Path(scratch), BUDGET)
        earlier = replace(ours, programs=arguments.before.resolve()) if arguments.before else None
        for size in SIZES:
            for stage, timing in measure(ours, earlier, size):
                results[size, stage, timing.side] = timing
                print(size.data, size.rows, stage, timing.side, *tables.figures(timing), file=sys.stderr)
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / "large.md").write_text(report(setting, results), encoding="utf-8")
    print(report(setting, results), end="")
    return int(any(timing.failed for timing in results.values()))


if __name__ == "__main__":
    sys.exit(main())
