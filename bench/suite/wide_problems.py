"""Linear problems on sparse text, which gramian and its peers are both given."""

from typing import NamedTuple

# An answer counts if its objective is within this share of the optimum.
GAP = 1e-3


class Problem(NamedTuple):
    """`optimum` is the least primal objective that any peer has reached, where that is known."""

    data: str
    kind: str
    optimum: float | None
    cost: float = 0
    ridge: float = 0
    lasso: float = 0
    loss: str = "hinge"

    def flags(self) -> list[object]:
        """The options of gramian fit."""
        if self.kind == "svc":
            return ["--kernel", "linear", "--cost", self.cost, "--loss", self.loss, "--gap", GAP]
        return ["--ridge", self.ridge, "--lasso", self.lasso, "--gap", GAP]


# Those that enter the geometric mean.
SEVEN = {
    "hinge": Problem("wordnet", "svc", 22585.63, cost=1),
    "hinge-pairs": Problem("wordnet-pairs", "svc", 21685.5, cost=10),
    "squared-hinge": Problem("wordnet-pairs", "svc", 12631.44, cost=1, loss="squared-hinge"),
    "logistic": Problem("wordnet-pairs", "logistic", 13317.36, ridge=0.1),
    "logistic-lasso": Problem("wordnet", "logistic", 26333.96, lasso=0.5),
    "ridge": Problem("wordnet-pairs", "least-squares", 14358.33, ridge=0.5),
    "lasso": Problem("wordnet", "least-squares", 33752.81, lasso=1),
}
TOPICS = "topics"
PROBLEMS = SEVEN | {TOPICS: Problem("wordnet-45", "logistic", None, ridge=0.1)}
