"""What the estimators with a kernel share."""

from os import PathLike
from typing import Any

import numpy as np
from scipy import sparse

from . import _native
from ._estimator import Estimator, Question, Result, Training
from ._features import Rows, on_host
from ._types import Data, Kernel


class KernelEstimator(Estimator):
    """A kernel that the library lacks is evaluated on whole matrices, and reaches it as precomputed."""

    kernel: Kernel

    def save(self, path: str | PathLike[str]) -> None:
        if self._is_foreign():
            raise _native.OptionError(f"a model file cannot hold the kernel {self.kernel!r}; use pickle")
        super().save(path)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags

    def _is_foreign(self) -> bool:
        return callable(self.kernel)

    def _evaluate(self, x: Data, z: Data) -> Data:
        assert callable(self.kernel)
        return self.kernel(x, z)

    def _explain(self, question: Question[Result], x: Data) -> Result:
        if self._is_foreign():
            raise _native.OptionError(f"the library does not see the columns behind the kernel {self.kernel!r}")
        return super()._explain(question, x)

    def _batches(self, training: Training) -> bool:
        return not self._is_foreign() and self.kernel != "precomputed"

    def _check(self, x: Data, y: Data, sample_weight: Data) -> Training:
        training = super()._check(x, y, sample_weight)
        if self._is_foreign():
            self.X_fit_ = training.x.values
            training.x = self._against_training(training.x)
        return training

    def _rows_to_predict(self, x: Data) -> Rows:
        rows = super()._rows_to_predict(x)
        return self._against_training(rows) if self._is_foreign() else rows

    def _against_training(self, x: Rows) -> Rows:
        if x.categories:
            raise _native.Error(f"the kernel {self.kernel!r} takes no columns of text")
        values = on_host(self._evaluate(x.values, self.X_fit_))
        return Rows(np.asarray(values.toarray() if sparse.issparse(values) else values, dtype=np.float64), [], {})
