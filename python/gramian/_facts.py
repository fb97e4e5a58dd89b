"""What the library knows of a fitted model."""

from typing import Any, NamedTuple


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
