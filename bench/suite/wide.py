#!/usr/bin/env python3
"""Times linear and basis models that are too wide for a Gram matrix, and writes wide.md.

gramian runs with --gap, and so proves what its peers only reach. The status is 1 if a side failed, or if gramian's
objective is not near the known optimum. A target that is missed is only reported.
"""

import argparse
import json
import statistics
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import machine
import tables
from contests import Contests
from data_folder import DataFolder
from processes import execute
from timings import Row, Timing
from wide_problems import GAP, PROBLEMS, SEVEN, TOPICS, Problem

BUDGET = 2.0
PEERS = [sys.executable, Path(__file__).with_name("wide_peers.py")]
NAN = float("nan")


class DenseFit(NamedTuple):
    """With `terms`, its rival is the time that dsyrk would take for their Gram matrix alone."""

    data: str
    rows: int
    command: str
    terms: int = 0


DENSE = {
    "centres": DenseFit("ocean", 2_000_000, "least-squares --basis nystrom:10000 --gamma 8 --ridge 0.001", 10_000),
    "centres-logistic": DenseFit("covertype", 464_810, "logistic --basis nystrom:4000 --gamma 4 --ridge 0.001", 4000),
    "kernel-ridge": DenseFit("ocean", 100_000, "kernel-ridge --gamma 8 --ridge 0.01"),
}
# Each of these is also fitted to a tenth of its rows.
GROWING = {
    "growth-centres": DenseFit("ocean", 2_000_000, "least-squares --basis nystrom:1000 --gamma 8 --ridge 0.001"),
    "growth-svc": DenseFit("covertype", 464_810, "svc --basis nystrom:128 --gamma 4"),
}
SPARSE_GROWTH = "growth-nonzeros"
NAMES = [*PROBLEMS, *DENSE, *GROWING, SPARSE_GROWTH]


def fit_sparse(contests: Contests, problem: Problem, train: Path, test: Path) -> Timing:
    fit = contests.gramian("fit", "fit", problem.kind, train, *problem.flags(), "-o", contests.model)
    if fit.failed or fit.objective is None:
        return fit
    score = contests.gramian("predict", "predict", contests.model, test, share=0)
    # An SVM reports its dual, which is the primal's negative at the optimum.
    return (
        score if score.failed else replace(fit, objective=abs(fit.objective), accuracy=score.accuracy, rmse=score.rmse)
    )


def race(contests: Contests, name: str) -> list[Timing]:
    problem = PROBLEMS[name]
    train, test = contests.data.wide(problem.data)
    ours = fit_sparse(contests, problem, train, test)
    if ours.objective is None:
        return [ours]
    # Where the optimum is not known, gramian's objective stands for it, which can only favour the peers.
    optimum = problem.optimum or ours.objective
    # LIBLINEAR's dual solvers penalise the intercept, so the best that a peer reached can be well above the optimum.
    if not 0.99 <= ours.objective / optimum <= 1 + GAP:
        return [Timing(ours.side, note=f"the objective is {ours.objective:.7g}, not {optimum}", failed=True)]
    finished = execute([*PEERS, name, train, optimum * (1 + GAP)])
    peers = [Timing(**json.loads(line)) for line in finished.output.splitlines() if line.startswith("{")]
    return [ours, *peers, *([Timing("peers", note=finished.complaint, failed=True)] if finished.status else [])]


def fit_dense(contests: Contests, fit: DenseFit) -> Timing:
    kind, *options = fit.command.split()
    return contests.fit_and_predict("fit", kind, contests.data.large(fit.data, fit.rows), *options, "--gap", GAP)[0]


def measure(contests: Contests, name: str) -> Row:
    if name in PROBLEMS:
        return Row(name, PROBLEMS[name].data, race(contests, name))
    if name == SPARSE_GROWTH:
        problem = SEVEN["logistic"]
        train, test = contests.data.wide(problem.data)
        lines, tenth = train.read_text().splitlines(keepends=True), contests.scratch / "tenth"
        tenth.write_text("".join(lines[: len(lines) // 10]))
        whole, part = (fit_sparse(contests, problem, path, test) for path in (train, tenth))
        return Row(name, problem.data, [whole, replace(part, side="a tenth of the rows")])
    fit = (DENSE | GROWING)[name]
    timings = [fit_dense(contests, fit)]
    if name in GROWING:
        timings.append(replace(fit_dense(contests, fit._replace(rows=fit.rows // 10)), side="a tenth of the rows"))
    if fit.terms:
        rate = float(execute([*PEERS, "dsyrk"]).output)
        timings.append(Timing(f"dsyrk, from {rate / 1e9:.0f} GFLOP/s", [fit.rows * fit.terms**2 / rate]))
    return Row(name, fit.data, timings)


def targets(rows: dict[str, Row]) -> Iterator[list[str]]:
    def speed(name: str) -> float:
        return rows[name].ratio if name in rows and rows[name].measured else NAN

    def peak(name: str) -> float:
        return (name in rows and rows[name].ours.peak_mib) or NAN

    speeds, peaks = [speed(name) for name in SEVEN], [peak(name) for name in SEVEN]
    mean = statistics.geometric_mean(speeds) if all(each > 0 for each in speeds) else NAN
    yield tables.verdict("seven sparse rows: speed, geometric mean", mean, 2)
    yield tables.verdict("the worst of them", min(speeds) if mean > 0 else NAN, 1)
    yield tables.verdict("their peak MiB", max(peaks) if sum(peaks) > 0 else NAN, 200, at_most=True)
    yield tables.verdict(f"`{TOPICS}`: speed over scikit-learn", speed(TOPICS), 3)
    yield tables.verdict("`centres`: speed over the Gram matrix alone", speed("centres"), 12)
    yield tables.verdict("`centres`: peak MiB", peak("centres"), 3072, at_most=True)
    yield tables.verdict("`centres-logistic`: time in Gram matrices", 1 / speed("centres-logistic"), 2, at_most=True)
    yield tables.verdict("`kernel-ridge`: peak MiB, once converged", peak("kernel-ridge"), 2048, at_most=True)
    for name in [*GROWING, SPARSE_GROWTH]:
        yield tables.verdict(f"`{name}`: time over that of a tenth", 1 / speed(name), 11, at_most=True)


def lines_of(row: Row) -> Iterator[list[str]]:
    speed = f"{row.ratio:.2f}×" if row.measured and not row.work.startswith("growth") else ""
    for timing in row.timings:
        first = [row.work, f"`{row.data}`", speed] if timing is row.ours else [""] * 3
        yield [*first, timing.side, *tables.figures(timing)]


def report(setting: dict[str, str], rows: dict[str, Row]) -> str:
    heading = ["work", "data", "speed", "side", "median", "spread", "runs", "peak MiB", "objective", "score"]
    return "\n".join(
        [
            tables.table(["measure", "target", "measured", "outcome"], targets(rows)),
            tables.table(heading, (line for row in rows.values() for line in lines_of(row))),
            "".join(f"- {name}: {value}\n" for name, value in setting.items()),
        ]
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, required=True, metavar="DIR", help="has gramian")
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help="what it lacks is fetched or made")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="gets the results")
    parser.add_argument("--only", type=lambda text: text.split(","), metavar="ROW,...", help=", ".join(NAMES))
    arguments = parser.parse_args()
    if unknown := set(arguments.only or []) - set(NAMES):
        parser.error(f"no row is named {', '.join(sorted(unknown))}; the rows are {', '.join(NAMES)}")
    setting = {"command": "./dev bench --wide", **machine.describe(arguments.bin.resolve())}
    arguments.out.mkdir(parents=True, exist_ok=True)

    rows: dict[str, Row] = {}
    with tempfile.TemporaryDirectory() as scratch:
        contests = Contests(arguments.bin.resolve(), DataFolder(arguments.data.resolve()), Path(scratch), BUDGET)
        for name in arguments.only or NAMES:
            rows[name] = measure(contests, name)
            print(*(" ".join(line) for line in lines_of(rows[name])), sep="\n", file=sys.stderr)
            # After every row, so that an interrupted run keeps what it has.
            (arguments.out / "wide.md").write_text(report(setting, rows), encoding="utf-8")
    print(report(setting, rows), end="")
    return int(any(timing.failed for row in rows.values() for timing in row.timings))


if __name__ == "__main__":
    sys.exit(main())
