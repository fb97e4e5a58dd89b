"""What a measurement yields, and how often it is repeated."""

import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

OURS = "gramian"
MOST_RUNS = 7
SECOND_RUN_ALLOWANCE = 5
# An objective this share above a peer's, or a score this share worse, makes gramian's answer wrong.
OBJECTIVE_SLACK = 1e-3
SCORE_SLACK = 0.01


def turns(budget: float) -> Iterator[int]:
    """At least one turn, and more while the next should end within `budget` seconds.

    The second is allowed far longer, since the first can pay dearly for a virtual machine's first touch of its memory.
    """
    start = time.perf_counter()
    for turn in range(1, MOST_RUNS + 1):
        yield turn
        if (time.perf_counter() - start) * (turn + 1) / turn > budget * (SECOND_RUN_ALLOWANCE if turn == 1 else 1):
            return


@dataclass
class Timing:
    """One side's runs of one row. It has no seconds where `note` says why."""

    side: str
    seconds: list[float] = field(default_factory=list)
    peak_mib: float | None = None
    objective: float | None = None
    accuracy: float | None = None
    rmse: float | None = None
    note: str = ""
    failed: bool = False

    @property
    def median(self) -> float:
        return statistics.median_low(self.seconds)

    def is_worse_than(self, other: "Timing") -> bool:
        """Whether its answer is. Every objective here is minimised."""
        losses = [
            (self.objective, other.objective, OBJECTIVE_SLACK),
            (self.rmse, other.rmse, SCORE_SLACK),
            (other.accuracy, self.accuracy, SCORE_SLACK),
        ]
        return any(a is not None and b is not None and a - b > slack * abs(b) for a, b, slack in losses)


@dataclass
class Row:
    """One piece of work. gramian's timing comes first; a row that was skipped has none."""

    work: str
    data: str
    timings: list[Timing] = field(default_factory=list)
    skipped: str = ""

    @property
    def ours(self) -> Timing:
        return self.timings[0]

    @property
    def peers(self) -> list[Timing]:
        """Those that finished."""
        return [timing for timing in self.timings[1:] if timing.seconds]

    @property
    def rival(self) -> Timing:
        return min(self.peers, key=lambda timing: timing.median)

    @property
    def measured(self) -> bool:
        """A peer that failed might have been the fastest, so its row proves nothing."""
        return bool(self.peers) and not any(timing.failed for timing in self.timings)

    @property
    def ratio(self) -> float:
        return self.rival.median / self.ours.median

    @property
    def wrong(self) -> bool:
        return any(self.ours.is_worse_than(peer) for peer in self.peers)
