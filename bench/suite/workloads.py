"""The work that both sides are given."""

from typing import NamedTuple


class SvmSet(NamedTuple):
    """A machine's options for one data set. With an epsilon it is a regression.

    The kernel is RBF or, with a degree, the polynomial (γ⟨x,z⟩ + 1)^degree.
    """

    cost: float
    gamma: float
    epsilon: float | None = None
    degree: int | None = None

    def flags(self) -> list[object]:
        """The kind and its options, for gramian fit."""
        kind: list[object] = ["svc"] if self.epsilon is None else ["svr", "--epsilon", self.epsilon]
        kernel: list[object] = ["--kernel", "poly", "--degree", self.degree, "--coef0", 1] if self.degree else []
        return [*kind, *kernel, "--cost", self.cost, "--gamma", self.gamma, "--tol", TOL]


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
# In a name, what follows a colon picks other options for the same data.
OTHER_SETS = {"fashion-shirt:poly": SvmSet(1, 0.01, degree=3)}
LARGE_SETS = {"covertype": SvmSet(32, 32), "relief": SvmSet(1, 1000, 0.1)}
SETS |= OTHER_SETS | LARGE_SETS
LATENCY_SETS = ["a9a", "letter"]
GPU_SETS = ["a9a", "letter", "fashion"]
TOL = 1e-3

SEARCH_COSTS = [0.1, 1, 10, 100, 1000]
SEARCH_GAMMAS = [0.001, 0.003, 0.01, 0.03, 0.1]
SEARCH_FOLDS = 5

POLYNOMIAL_SHAPE = (1_000_000, 10)
POLYNOMIAL_DEGREE = 3

# Fits of some tens of milliseconds, which are large enough to be given every thread.
SMALL_DATA = "spam"
SMALL_FITS = {
    "svc": ["svc", "--scale", "standard"],
    "linear-svc": ["svc", "--scale", "standard", "--kernel", "linear"],
    "logistic": ["logistic", "--scale", "standard", "--ridge", "1"],
}

TEXT_BYTES = 100_000_000
TEXT_COLUMNS = 20
