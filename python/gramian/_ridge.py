"""Plain least squares and ridge regression, under the names of sklearn.linear_model."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import linear_model

from . import _native
from ._estimator import Training
from ._planes import PlaneClassifier, PlaneRegressor, Planes, with_targets
from ._search import GridSearchCV
from ._types import ClassWeight, Data, Floats, Options, RandomState

_ITERATIVE_SOLVERS = ("sparse_cg", "lsqr", "sag", "saga", "lbfgs")
# With more rows and columns than this, iterating on sparse rows is far quicker than factoring a dense matrix.
_MOST_SPARSE_TO_FACTOR = 500


def _solve_ridges(estimator: Planes, training: Training, alpha: Any) -> None:
    """One model serves all the targets, unless each has an alpha of its own."""
    assert training.y is not None
    options, columns = estimator._options(training), training.y.reshape(len(training.y), -1).T
    if np.size(alpha) not in (1, len(columns)):
        raise _native.OptionError(f"alpha has {np.size(alpha)} values, for {len(columns)} targets")
    tasks = [training] if np.size(alpha) == 1 else [with_targets(training, y) for y in columns]
    ridges = np.ravel(alpha).tolist()
    estimator._hold([estimator._solve(task, options | {"alpha": ridge}) for task, ridge in zip(tasks, ridges)])
    if len(columns) == 1:
        estimator.coef_ = estimator.coef_[0]
    if training.y.ndim == 1:
        estimator.intercept_ = np.ravel(estimator.intercept_)[0]


@dataclass(kw_only=True, eq=False, repr=False)
class LinearRegression(PlaneRegressor):
    """As sklearn.linear_model.LinearRegression. BasisRegression has more: expressions, and intervals."""

    fit_intercept: bool = True
    positive: bool = False
    # These do nothing here.
    copy_X: bool = True
    tol: float = 1e-6
    n_jobs: int | None = None

    def _adopt(self, model: _native.Model, training: Training | None) -> None:
        super()._adopt(model, training)
        if self.summary_["solver"] != "iterative":
            self.rank_ = self.summary_["rank"] - bool(self.fit_intercept)


@dataclass(eq=False, repr=False)
class _RidgeParameters(Planes):
    alpha: float | Floats = 1.0
    _: KW_ONLY
    fit_intercept: bool = True
    positive: bool = False
    random_state: RandomState = None
    solver: str = "auto"
    # These steer scikit-learn's solvers, and do nothing here.
    copy_X: bool = True
    max_iter: int | None = None
    tol: float = 1e-4

    _kind = "least-squares"

    def _hold(self, models: list[_native.Model]) -> None:
        super()._hold(models)
        self.solver_ = self.summary_["solver"]

    def _own_options(self, training: Training) -> Options:
        x = training.x.values
        is_large = sparse.issparse(x) and min(x.shape) > _MOST_SPARSE_TO_FACTOR
        iterates = self.solver in _ITERATIVE_SOLVERS or (self.solver == "auto" and is_large)
        return {"solver": "iterative" if iterates else "auto", "max_iter": None}


@dataclass(eq=False, repr=False)
class Ridge(PlaneRegressor, _RidgeParameters):
    """As sklearn.linear_model.Ridge: it minimises ‖y − Xw‖² + alpha ‖w‖²."""

    def _batches(self, training: Training) -> bool:
        return np.ndim(self.alpha) == 0

    def _fit(self, training: Training) -> None:
        _solve_ridges(self, training, self.alpha)


@dataclass(eq=False, repr=False)
class RidgeClassifier(PlaneClassifier, _RidgeParameters):
    """As sklearn.linear_model.RidgeClassifier: a ridge regression on targets of ±1."""

    _: KW_ONLY
    class_weight: ClassWeight = None

    def _is_one_model(self) -> bool:
        return False

    def _batches(self, training: Training) -> bool:
        return False

    def _fit(self, training: Training) -> None:
        signs = self._find_signs(training)
        _solve_ridges(self, with_targets(self._weighted(training), signs), self.alpha)


@dataclass(eq=False, repr=False)
class RidgeCV(PlaneRegressor):
    """As sklearn.linear_model.RidgeCV.

    With `cv`, the library searches, and one pass over each fold serves every alpha. Without, scikit-learn's closed form
    for leaving out each row chooses alpha, on the host, and only the last fit is the library's.
    """

    alphas: Any = (0.1, 1.0, 10.0)
    _: KW_ONLY
    fit_intercept: bool = True
    scoring: Any = None
    cv: Any = None
    gcv_mode: str | None = None
    store_cv_results: bool = False
    alpha_per_target: bool = False

    def fit(self, X: Data, y: Data = None, sample_weight: Data = None) -> Self:
        """Chooses `alpha_`, and fits all the rows with it."""
        self._forget()
        training = self._check(X, y, sample_weight)
        if self.cv is None:
            self._leave_each_out(training)
        else:
            self._search_folds(X, training)
        _solve_ridges(self, training, self.alpha_)
        return self

    def _batches(self, training: Training) -> bool:
        return False

    def _leave_each_out(self, training: Training) -> None:
        if not self._terms_are_host_columns(training):
            raise _native.OptionError("with a basis, a scale, categories or data on a GPU, RidgeCV needs cv, such as 5")
        theirs = linear_model.RidgeCV()
        theirs.set_params(**{name: getattr(self, name) for name in theirs.get_params()})
        theirs.fit(training.x.values, training.y, training.weights)
        self.alpha_, self.best_score_ = theirs.alpha_, theirs.best_score_
        if self.store_cv_results:
            self.cv_results_ = theirs.cv_results_

    def _search_folds(self, x: Data, training: Training) -> None:
        if self.store_cv_results or self.alpha_per_target:
            raise _native.OptionError("store_cv_results and alpha_per_target need cv=None")
        ridge = Ridge()
        ridge.set_params(**{name: value for name, value in self.get_params(deep=False).items() if hasattr(ridge, name)})
        grid = {"alpha": np.ravel(self.alphas).tolist()}
        weights = {} if training.weights is None else {"sample_weight": training.weights}
        search = GridSearchCV(ridge, grid, cv=self.cv, scoring=self.scoring, refit=False)
        search.fit(x, None if self.formula else training.y, **weights)
        self.alpha_, self.best_score_ = search.best_params_["alpha"], search.best_score_
