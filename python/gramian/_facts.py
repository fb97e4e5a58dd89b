"""What the library knows of a fitted model."""

from typing import Any, NamedTuple

from ._types import Floats, Labels


class ModelFacts(NamedTuple):
    """What a model holds beside its coefficients. A loaded model has them too."""

    # As on the command line, such as "svc".
    kind: str
    # The name of the target's column, where the model was fitted to a file that named it.
    target: str | None
    # The kernel's name under "kernel", and its parameters, with gamma as a number. None for a kind with no kernel.
    kernel: dict[str, Any] | None
    # The tolerance that an SVM was fitted with.
    tol: float | None


class Effect(NamedTuple):
    """The partial dependence on one column. With several targets, or over two classes, the last three have a column
    for each."""

    # The values, or the levels, that the column was given.
    at: Labels
    # The mean prediction at each. For two classes, the second's probability, or else f(x).
    value: Floats
    # Its confidence interval, for least squares and for logistic regression on two classes, and otherwise nan.
    lower: Floats
    upper: Floats
