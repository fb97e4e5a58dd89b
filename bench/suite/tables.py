"""A run's results, as JSON and as Markdown."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict

from timings import Row, Timing
from verdicts import TARGETS, judge

NOTES = """\
- A speed is the fastest peer's median time over gramian's. Of an even number of runs, the median is the lower middle
  one. The spread is half their range.
- Fits and predictions run from data in memory, on all the cores. Every side of an SVM starts from the same float32
  numbers. gramian starts a new process for each run; a Python peer repeats within one, after a small untimed call.
- LIBSVM is scikit-learn's copy, but for one row's prediction and `svm-train`, where it is the system's.
  A peer that was cut off had already lost the row. Where that was in its fit, its prediction is not known.
- Peak memory is the whole process's, with its data. A Python peer's includes the interpreter and its workers.
- The objective is an SVM's dual, summed over pairs of classes, or else the sum of squared residuals; for reading, that
  of a plane through what was read. The score is on the test rows, but for one row's prediction: on 2,000 training rows.
"""


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    return f"{scale * seconds:.3g} {unit}" if seconds < 999 else f"{seconds:.0f} s"


def table(heading: list[str], lines: Iterable[list[str]]) -> str:
    return "".join(f"| {' | '.join(cells)} |\n" for cells in [heading, ["---"] * len(heading), *lines])


def verdict(measure: str, value: float, goal: float, at_most: bool = False) -> list[str]:
    """A line for one target. A value that was not measured is nan."""
    held = value <= goal if at_most else value >= goal
    measured = ["", "not measured"] if math.isnan(value) else [f"{value:.4g}", "held" if held else "missed"]
    return [measure, f"{'≤' if at_most else '≥'} {goal:g}", *measured]


def figures(timing: Timing) -> list[str]:
    if not timing.seconds:
        return [("failed, " if timing.failed else "") + timing.note.replace("|", "/"), *[""] * 5]
    spread = (max(timing.seconds) - min(timing.seconds)) / 2 / timing.median
    score = f"RMSE {timing.rmse:.5f}" if timing.rmse is not None else ""
    return [
        duration(timing.median),
        f"±{spread:.0%}" if len(timing.seconds) > 1 else "",
        str(len(timing.seconds)),
        f"{timing.peak_mib:,.0f}" if timing.peak_mib else "",
        f"{timing.objective:.7g}" if timing.objective is not None else "",
        f"{timing.accuracy:.2%}" if timing.accuracy is not None else score,
    ]


def speed(row: Row) -> str:
    if not row.measured:
        return f"skipped: {row.skipped}" if row.skipped else "not measured"
    return f"{row.ratio:.2f}×" + (", with a worse answer" if row.wrong else "")


def lines_of(row: Row) -> Iterator[list[str]]:
    first = [row.work, f"`{row.data}`", speed(row)]
    if not row.timings:
        yield first + [""] * 7
    for timing in row.timings:
        yield [*(first if timing is row.ours else [""] * 3), timing.side, *figures(timing)]


def markdown(setting: dict[str, str], rows: list[Row]) -> str:
    verdicts = (judge(target, rows) for target in TARGETS)
    summary = (
        [v.work, v.measure, v.goal, "" if v.value is None else f"{v.value:.2f}{v.unit}", v.outcome] for v in verdicts
    )
    heading = ["work", "data", "speed", "side", "median", "spread", "runs", "peak MiB", "objective", "score"]
    sections = [
        "## Targets\n",
        table(["work", "measure", "target", "measured", "outcome"], summary),
        "## Every row\n",
        table(heading, (line for row in rows for line in lines_of(row))),
        NOTES,
        "## Setting\n",
        "".join(f"- {name}: {value}\n" for name, value in setting.items()),
    ]
    return "\n".join(sections)


def as_json(setting: dict[str, str], rows: list[Row]) -> str:
    def described(row: Row) -> dict[str, object]:
        timings = [asdict(timing) | {"median": timing.median if timing.seconds else None} for timing in row.timings]
        outcome = {"speed": row.ratio, "rival": row.rival.side, "wrong": row.wrong} if row.measured else {}
        return asdict(row) | {"timings": timings} | outcome

    verdicts = [judge(target, rows)._asdict() for target in TARGETS]
    results = {"setting": setting, "targets": verdicts, "rows": [described(row) for row in rows]}
    return json.dumps(results, indent=1, ensure_ascii=False) + "\n"
