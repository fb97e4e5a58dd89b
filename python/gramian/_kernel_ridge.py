"""Exact kernel ridge regression."""

from dataclasses import KW_ONLY, dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import pairwise_kernels
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._estimator import Question, Result, Training
from ._kernels import KernelEstimator
from ._types import Data, Floats, Gamma, Kernel, Options


@dataclass(eq=False, repr=False)
class KernelRidge(MultiOutputMixin, RegressorMixin, KernelEstimator):
    """Solves (K + alpha) dual_coef_ = y, as sklearn.kernel_ridge.KernelRidge. Each target is a fit of its own."""

    alpha: float | Floats = 1
    _: KW_ONLY
    kernel: Kernel = "linear"
    gamma: Gamma | None = None
    degree: float = 3
    coef0: float = 1
    kernel_params: dict[str, Any] | None = None

    _kind = "kernel-ridge"

    def predict(self, X: Data) -> Floats:
        """The value for each row, with a column for each target if y had columns."""
        rows = self._rows_to_predict(X)
        x = rows.native()
        with self._context(rows) as context:
            values = np.hstack([model.decision_values(context, x) for model in self._models])
        return values[:, 0] if self.dual_coef_.ndim == 1 else values

    def scores(self, X: Data, y: Data, sample_weight: Data = None) -> dict[str, Any]:
        check_is_fitted(self)
        if len(self._models) > 1:
            raise _native.OptionError("scores takes kernel ridge for one target")
        return super().scores(X, y, sample_weight)

    def save(self, path: str | PathLike[str]) -> None:
        check_is_fitted(self)
        if len(self._models) > 1:
            raise _native.OptionError("a model file holds kernel ridge for one target; use pickle")
        super().save(path)

    def _explain(self, question: Question[Result], x: Data) -> Result:
        if len(self._models) > 1:
            raise _native.OptionError("importance and effect take kernel ridge for one target")
        return super()._explain(question, x)

    def _name(self) -> Kernel:
        return "poly" if self.kernel == "polynomial" else self.kernel

    def _is_foreign(self) -> bool:
        return self._name() not in _native.KERNELS

    def _evaluate(self, x: Data, z: Data) -> Data:
        named = {"gamma": self.gamma} if self.gamma is not None else {}
        parameters = (self.kernel_params or {}) if callable(self.kernel) else named
        return pairwise_kernels(x, z, metric=self.kernel, filter_params=True, **parameters)

    def _batches(self, training: Training) -> bool:
        return super()._batches(training) and np.ndim(self.alpha) == 0

    def _own_options(self, training: Training) -> Options:
        name = "precomputed" if self._is_foreign() else str(self._name())
        # None is scikit-learn's 1 / features. Beside the linear kernel it leaves a basis its own default.
        gamma = self.gamma if self.gamma is not None else "scale" if name == "linear" else "auto"
        degree = int(self.degree) if isinstance(self.degree, float) and self.degree.is_integer() else self.degree
        return {"kernel": name, "gamma": gamma, "degree": degree}

    def _fit(self, training: Training) -> None:
        assert training.y is not None
        columns = training.y.reshape(len(training.y), -1).T
        if np.size(self.alpha) not in (1, len(columns)):
            raise _native.OptionError(f"alpha has {np.size(self.alpha)} values, for {len(columns)} targets")
        options = self._options(training)
        models = []
        for y, ridge in zip(columns, np.broadcast_to(self.alpha, len(columns)).tolist()):
            models.append(self._solve(replace(training, y=y), options | {"alpha": ridge}))
        self._adopt_all(models, training.y.shape)
        self.X_fit_ = vars(self).get("X_fit_", training.x.values)

    def _adopt(self, model: _native.Model, training: Training | None) -> None:
        self._adopt_all([model], (int(model.support_rows()[-1]) + 1,))

    def _adopt_all(self, models: list[_native.Model], shape: tuple[int, ...]) -> None:
        super()._adopt(models[0], None)
        self._models = models
        by_row = np.zeros((shape[0], len(models)))  # a row of no weight keeps its 0
        for target, model in enumerate(models):
            by_row[model.support_rows(), target] = model.svm_layout()[2][0]
        self.dual_coef_: Floats = by_row.reshape(shape)
