#!/usr/bin/env python3
"""Times a formula on flights.csv, from the file to the printed summary, beside statsmodels, and writes formula.md.

Each side is a whole process, so statsmodels' time and memory include Python and its imports.
Its status is 1 if a side failed, or if the two fits differ. A target that is missed is only reported.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

import machine
import tables
from data_folder import MAKE_DATA, fetch
from processes import Finished, time_program
from timings import OURS, Timing

BUDGET = 20.0
PEER = "statsmodels"
SPEED_TARGET, MEMORY_TARGET = 5, 5
# Eight knots give nine splines beside the intercept, as df=9 does.
FORMULA = "arr_delay ~ spline(sched_dep_time, 8) + spline(distance, 8) + carrier + origin + factor({})"
PEER_FORMULA = "arr_delay ~ bs(sched_dep_time, df=9) + bs(distance, df=9) + carrier + origin + C({})"
THIRD_CATEGORIES = ["month", "dest"]
# Each side puts its knots at quantiles by its own rule, so the fits are close, and not equal.
DEVIATION_SLACK = 1e-3

# The peer reads only the columns that it needs, as gramian does.
PEER_PROGRAM = """
import sys
import pandas
from statsmodels.formula.api import ols
path, formula, third = sys.argv[1:]
columns = ["arr_delay", "sched_dep_time", "distance", "carrier", "origin", third]
fitted = ols(formula, pandas.read_csv(path, usecols=columns)).fit()
print(fitted.summary(), "deviation", fitted.scale**0.5)
"""


def add_run(timing: Timing, finished: Finished) -> None:
    timing.seconds.append(finished.seconds)
    timing.rmse = float(re.findall(r"deviation (\S+)", finished.output)[0])


def measure(programs: Path, table: Path, third: str) -> list[Timing]:
    with tempfile.TemporaryDirectory() as scratch:
        ours: list[object] = [programs / "gramian", "fit", "least-squares", table, "--formula", FORMULA.format(third)]
        ours += ["--missing", "drop", "--device", "cpu", "-o", Path(scratch, "model")]
        theirs = [sys.executable, "-c", PEER_PROGRAM, table, PEER_FORMULA.format(third), third]
        return [time_program(OURS, ours, BUDGET, add_run), time_program(PEER, theirs, BUDGET, add_run)]


def agree(ours: Timing, theirs: Timing) -> bool:
    return ours.rmse is not None and theirs.rmse is not None and abs(ours.rmse / theirs.rmse - 1) <= DEVIATION_SLACK


def targets(third: str, ours: Timing, theirs: Timing) -> list[list[str]]:
    if not (agree(ours, theirs) and ours.peak_mib and theirs.peak_mib):
        return [[f"`{third}`", "the same fit", "", "", "a side failed, or the fits differ"]]
    ratios = [
        ("speed over statsmodels", SPEED_TARGET, theirs.median / ours.median),
        ("statsmodels' memory over ours", MEMORY_TARGET, theirs.peak_mib / ours.peak_mib),
    ]
    return [
        [f"`{third}`", name, f"≥ {target}", f"{ratio:.3g}", "met" if ratio >= target else "missed"]
        for name, target, ratio in ratios
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, metavar="DIR", help="has gramian")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="gets flights.csv, if it lacks it")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="gets the results")
    arguments = parser.parse_args()
    programs, table = arguments.bin.resolve(), arguments.data / "flights.csv"
    if not table.exists():
        fetch(table.name, [sys.executable, MAKE_DATA.with_name("make_large"), arguments.data, table.name])
    setting = {"command": "./dev bench --formula", **machine.describe(programs)}

    results = {third: measure(programs, table, third) for third in THIRD_CATEGORIES}
    verdicts = [line for third, sides in results.items() for line in targets(third, *sides)]
    figures = [[f"`{third}`", side.side, *tables.figures(side)] for third, sides in results.items() for side in sides]
    report = "\n".join(
        [
            f"`{FORMULA.format('THIRD')}`\n",
            tables.table(["THIRD", "measure", "target", "measured", "outcome"], verdicts),
            tables.table(["THIRD", "side", "median", "spread", "runs", "peak MiB", "objective", "score"], figures),
            "".join(f"- {name}: {value}\n" for name, value in setting.items()),
        ]
    )
    arguments.out.mkdir(parents=True, exist_ok=True)
    (arguments.out / "formula.md").write_text(report, encoding="utf-8")
    print(report, end="")
    return int(not all(agree(*sides) for sides in results.values()))


if __name__ == "__main__":
    sys.exit(main())
