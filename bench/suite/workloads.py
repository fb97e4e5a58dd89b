"""The work that both sides are given."""

from typing import NamedTuple


class SvmSet(NamedTuple):
    """An RBF machine's options for one data set. With an epsilon it is a regression."""

    cost: float
    gamma: float
    epsilon: float | None = None


SETS = {
    "a9a": SvmSet(1, 0.05),
    "letter": SvmSet(16, 8),
    "shuttle": SvmSet(1000, 10),
    "diamonds-20k": SvmSet(10, 0.1, 0.05),
    "fashion-10k": SvmSet(10, 0.01),
    "fashion-shirt": SvmSet(10, 0.01),
    "fashion-evenodd-20k": SvmSet(10, 0.01),
    "fashion": SvmSet(10, 0.01),
}
# Those that enter the geometric means.
MEAN_SETS = [name for name in SETS if name != "fashion"]
LATENCY_SETS = ["a9a", "letter"]
GPU_SETS = ["a9a", "letter", "fashion"]
TOL = 1e-3

SEARCH_COSTS = [0.1, 1, 10, 100, 1000]
SEARCH_GAMMAS = [0.001, 0.003, 0.01, 0.03, 0.1]
SEARCH_FOLDS = 5

POLYNOMIAL_SHAPE = (1_000_000, 10)
POLYNOMIAL_DEGREE = 3

TEXT_BYTES = 100_000_000
TEXT_COLUMNS = 20
