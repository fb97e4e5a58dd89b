"""The lasso and the elastic net of sklearn.linear_model.

scikit-learn minimises ‖y − Xw‖² / 2N + alpha (l1_ratio ‖w‖₁ + ½ (1 − l1_ratio) ‖w‖²), where N is the sum of the
weights. The library's objective is 2N times that.
"""

from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.model_selection import check_cv

from . import _native
from ._estimator import Training
from ._planes import PlaneRegressor, gap_for, require_number
from ._types import Data, Floats, Options, RandomState


def _row_weights(training: Training) -> Floats:
    return np.ones(training.x.values.shape[0]) if training.weights is None else training.weights


@dataclass(kw_only=True, eq=False, repr=False)
class _Sparse(PlaneRegressor):
    fit_intercept: bool = True
    tol: float = 1e-4
    positive: bool = False
    random_state: RandomState = None
    # These steer scikit-learn's coordinate descent, and do nothing here.
    precompute: Any = False
    copy_X: bool = True
    max_iter: int = 1000
    selection: str = "cyclic"

    @property
    def sparse_coef_(self) -> Data:
        """`coef_`, as compressed rows."""
        return sparse.csr_matrix(np.atleast_2d(self.coef_))

    def _penalties(self, training: Training, alpha: Any, l1_ratio: Any = 1.0) -> Options:
        strength = require_number("alpha", alpha) * float(_row_weights(training).sum())
        share = require_number("l1_ratio", l1_ratio, most=1)
        penalties = {"lasso": 2 * strength * share, "alpha": strength * (1 - share), "max_iter": None}
        return penalties | {"gap": gap_for(self.tol) if penalties["lasso"] or self.positive else None}

    def _batches(self, training: Training) -> bool:
        return False  # each fold has an N of its own

    def _adopt(self, model: _native.Model, training: Training | None) -> None:
        super()._adopt(model, training)
        assert training
        if self.coef_.ndim == 2 and len(self.coef_) == 1:
            self.coef_ = self.coef_[0]
        gap = self.summary_.get("duality_gap", 0.0) * self.summary_.get("objective", 0.0)
        self.dual_gap_ = gap / (2 * _row_weights(training).sum())


@dataclass(eq=False, repr=False)
class Lasso(_Sparse):
    """As sklearn.linear_model.Lasso. A larger `alpha` makes more coefficients exactly 0."""

    alpha: float = 1.0
    _: KW_ONLY
    warm_start: bool = False  # it does nothing here

    def _own_options(self, training: Training) -> Options:
        return self._penalties(training, self.alpha)


@dataclass(eq=False, repr=False)
class ElasticNet(_Sparse):
    """As sklearn.linear_model.ElasticNet. An `l1_ratio` of 1 is the lasso, and one of 0 is a ridge."""

    alpha: float = 1.0
    _: KW_ONLY
    l1_ratio: float = 0.5
    warm_start: bool = False  # it does nothing here

    def _own_options(self, training: Training) -> Options:
        return self._penalties(training, self.alpha, self.l1_ratio)


@dataclass(kw_only=True, eq=False, repr=False)
class LassoCV(_Sparse):
    """As sklearn.linear_model.LassoCV. In each fold, each alpha starts from the answer at the one before."""

    eps: float = 1e-3
    alphas: Any = 100
    cv: Any = None
    verbose: bool | int = False
    # These do nothing here.
    precompute: Any = "auto"
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = False
        return tags

    def _own_options(self, training: Training) -> Options:
        return self._penalties(training, vars(self).get("alpha_", 1.0))

    def _fit(self, training: Training) -> None:
        splits = list(check_cv(self.cv).split(training.x.values, training.y))
        self.alphas_ = self._grid(training)
        self.mse_path_ = np.column_stack([self._walk_path(training, train, test) for train, test in splits])
        self.alpha_ = float(self.alphas_[self.mse_path_.mean(axis=1).argmin()])
        super()._fit(training)

    def _grid(self, training: Training) -> Floats:
        """Descending."""
        if not isinstance(self.alphas, Integral):
            return np.sort(np.ravel(self.alphas).astype(np.float64))[::-1]
        if int(self.alphas) < 1 or not require_number("eps", self.eps):
            raise _native.OptionError(f"alphas and eps must be above 0; got {self.alphas!r} and {self.eps!r}")
        largest, least = self._alpha_for_no_term(training), np.finfo(np.float64).resolution
        ends = (largest, largest * self.eps) if largest > least else (least, least)
        return np.geomspace(*ends, num=int(self.alphas))

    def _alpha_for_no_term(self, training: Training) -> float:
        """The least alpha at which every coefficient is 0."""
        assert training.y is not None
        x, weights = training.x, _row_weights(training)
        centred = training.y - (np.average(training.y, weights=weights) if self.fit_intercept else 0)
        if self._terms_are_host_columns(training):
            slopes = x.values.T @ (weights * centred) / weights.sum()
            return float(max(slopes.max(), 0) if self.positive else np.abs(slopes).max())
        # Only the library has the terms. So come down from far above, by fits that end at once, until one has a term.
        alpha, options, features = 1e30, self._options(training), x.native()
        with self._context(x, self._seed()) as context:
            for factor in (1000.0, 10.0, 1.5, 1.05):
                while alpha > 1e-30:
                    lower = options | self._penalties(training, alpha / factor)
                    if _native.fit(context, lower, features, training.targets())[0].coefficients().any():
                        break
                    alpha /= factor
        return alpha

    def _walk_path(self, training: Training, train: Any, test: Any) -> list[float]:
        """The mean squared error of each alpha on one fold. Its other rows get no weight, so nothing is copied."""
        assert training.y is not None
        weights = _row_weights(training)
        fold = replace(training, weights=weights * np.bincount(train, minlength=len(weights)))
        options, features, targets = self._options(fold), fold.x.native(), fold.targets()
        model, errors = None, []
        with self._context(fold.x, self._seed()) as context:
            for alpha in self.alphas_.tolist():
                own = options | self._penalties(fold, alpha) | {"start": model}
                model, summary = _native.fit(context, own, features, targets)
                if not summary["converged"]:
                    self.summary_ = summary
                    self._report_fit()
                residuals = (model.decision_values(context, features)[:, 0] - training.y)[test]
                errors.append(float(np.average(residuals**2, weights=weights[test])))
        return errors
