"""The CPU targets, and whether a run held them."""

import statistics
from collections.abc import Callable, Iterable
from typing import NamedTuple

from timings import Row

FIT = "SVM fit"
PREDICT = "SVM prediction"
OTHER_FIT = "SVM fit, other options"
OTHER_PREDICT = "SVM prediction, other options"
ROW_MEDIAN = "one row, median"
ROW_TAIL = "one row, p99"
LARGE_FIT = "large SVM fit"
LARGE_PREDICT = "large SVM prediction"
SEARCH = "5 × 5 × 5 search"
LEAST_SQUARES = "least squares"
PROCESS = "whole process"
NEIGHBOURS = "small fit beside busy processes"
READ_CSV = "reading CSV"
READ_LIBSVM = "reading LIBSVM text"
GPU_FIT = "GPU SVM fit"
GPU_PREDICT = "GPU SVM prediction"


def mean_ratio(rows: list[Row]) -> float:
    return statistics.geometric_mean(row.ratio for row in rows)


def least_ratio(rows: list[Row]) -> float:
    return min(row.ratio for row in rows)


def greatest_slowdown(rows: list[Row]) -> float:
    return 1 / least_ratio(rows)


def memory_share(rows: list[Row]) -> float:
    return max((row.ours.peak_mib or 0) / (row.rival.peak_mib or 1) for row in rows)


def milliseconds_behind(rows: list[Row]) -> float:
    return max(1000 * (row.ours.median - row.rival.median) for row in rows)


class Target(NamedTuple):
    work: str
    measure: str
    of: Callable[[list[Row]], float]
    goal: float
    unit: str = "×"
    at_most: bool = False


TARGETS = [
    Target(FIT, "geometric mean", mean_ratio, 5),
    Target(FIT, "worst row", least_ratio, 2),
    Target(PREDICT, "geometric mean", mean_ratio, 2),
    Target(PREDICT, "worst row", least_ratio, 0.9),
    Target(OTHER_FIT, "worst row", least_ratio, 1),
    Target(OTHER_PREDICT, "worst row", least_ratio, 1),
    Target(ROW_MEDIAN, "worst row", least_ratio, 5),
    Target(ROW_TAIL, "worst row", least_ratio, 5),
    Target(LARGE_FIT, "speed", least_ratio, 2),
    Target(LARGE_FIT, "peak memory over the peer's", memory_share, 0.5, at_most=True),
    Target(SEARCH, "speed", least_ratio, 8),
    Target(LEAST_SQUARES, "speed", least_ratio, 2),
    Target(PROCESS, "time beyond the peer's", milliseconds_behind, 30, " ms", at_most=True),
    Target(NEIGHBOURS, "worst time over one thread's", greatest_slowdown, 3, at_most=True),
    Target(READ_CSV, "speed", least_ratio, 1),
    Target(READ_LIBSVM, "speed", least_ratio, 3),
]


class Verdict(NamedTuple):
    work: str
    measure: str
    goal: str
    value: float | None
    unit: str
    outcome: str


def judge(target: Target, every_row: Iterable[Row]) -> Verdict:
    rows = [row for row in every_row if row.work == target.work]
    measured = [row for row in rows if row.measured]
    value, outcome = None, "not measured"
    if measured:
        value = target.of(measured)
        held = value <= target.goal if target.at_most else value >= target.goal
        outcome = "held" if held else "missed"
        if any(row.wrong for row in measured):
            outcome = "missed: a worse answer"
        if len(measured) < len(rows):
            outcome += f" (only {len(measured)} of {len(rows)} rows measured)"
    goal = f"{'≤' if target.at_most else '≥'} {target.goal:g}{target.unit}"
    return Verdict(target.work, target.measure, goal, value, target.unit, outcome)
