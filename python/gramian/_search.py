"""A grid search that hands the folds and the grid to the library, which solves them together."""

import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.stats import rankdata
from sklearn import model_selection
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.metrics import check_scoring

from . import _native
from ._estimator import Estimator, FitWarning, Training
from ._features import on_host
from ._types import Data, Floats, Options


class _Scorer(NamedTuple):
    """One of scikit-learn's scorers: a fold's score is sign · (the library's metric)^power, and greater is better."""

    metric: str
    sign: int = 1
    power: int = 1


_FOR_REGRESSION = {
    None: _Scorer("r-squared"),
    "r2": _Scorer("r-squared"),
    "neg_mean_squared_error": _Scorer("rmse", -1, 2),
    "neg_root_mean_squared_error": _Scorer("rmse", -1),
    "neg_mean_absolute_error": _Scorer("mae", -1),
}
_FOR_CLASSES = {
    None: _Scorer("accuracy"),
    "accuracy": _Scorer("accuracy"),
    "balanced_accuracy": _Scorer("balanced-accuracy"),
    "f1_macro": _Scorer("f1-macro"),
}
_FOR_TWO_CLASSES = _FOR_CLASSES | {"roc_auc": _Scorer("auc")}


class GridSearchCV(model_selection.GridSearchCV):
    """sklearn.model_selection.GridSearchCV, with the same parameters, folds and results.

    It is batched for one of gramian's estimators, folds that test each row once, and a scorer that the library has.
    Any other search, such as that of a Pipeline, runs as scikit-learn's does. `batched_` tells which it was.
    """

    def fit(self, X: Data, y: Data = None, **params: Any) -> Self:
        """Scores each candidate on each fold, and refits the best. `params` may hold `groups` for the splitter."""
        self.batched_ = self._is_plain(y, params) and self._fit_in_batches(X, on_host(y), params.get("groups"))
        return self if self.batched_ else super().fit(X, y, **params)

    def _is_plain(self, y: Data, params: dict[str, Any]) -> bool:
        return (
            isinstance(self.estimator, Estimator)
            and type(self.estimator).__module__.startswith("gramian.")  # a subclass may fit in its own way
            and (is_classifier(self.estimator) or is_regressor(self.estimator))
            and y is not None
            and params.keys() <= {"groups"}
            and isinstance(self.scoring, str | None)
            and not isinstance(self.cv, Iterator)  # looking at its folds would spend it
            and isinstance(self.refit, bool)
            and not self.return_train_score
            and isinstance(self.error_score, float)
            and np.isnan(self.error_score)
        )

    def _fit_in_batches(self, x: Data, y: Data, groups: Data) -> bool:
        """False, having fitted nothing, if the library cannot run this search."""
        training = clone(self.estimator)._check(x, y, None)
        metric = _metrics_for(training).get(self.scoring)
        candidates = list(model_selection.ParameterGrid(self.param_grid))
        estimators = [clone(self.estimator).set_params(**candidate) for candidate in candidates]
        if metric is None or not estimators or not all(each._batches(training) for each in estimators):
            return False
        splitter = model_selection.check_cv(self.cv, y, classifier=is_classifier(self.estimator))
        fold_of = _folds(splitter.split(x, y, groups), training.x.values.shape[0])
        if fold_of is None or _has_a_level_in_one_fold(training, fold_of):
            return False
        name, sign, power = metric
        self._report(candidates, sign * _score(estimators, training, fold_of, name) ** power)
        self.scorer_ = check_scoring(self.estimator, self.scoring)
        self.multimetric_ = False
        if self.refit:
            start = time.perf_counter()
            self.best_estimator_ = estimators[self.best_index_].fit(x, y)
            self.refit_time_ = time.perf_counter() - start
            if hasattr(self.best_estimator_, "feature_names_in_"):
                self.feature_names_in_ = self.best_estimator_.feature_names_in_
        return True

    def _report(self, candidates: list[dict[str, Any]], scores: Floats) -> None:
        means = scores.mean(axis=1)
        if np.isnan(means).all():
            raise _native.Error("no candidate could be fitted and scored on every fold")
        if np.isnan(means).any():
            text = f"{np.isnan(means).sum()} of {len(means)} candidates failed on a fold, and score nan"
            warnings.warn(text, FitFailedWarning, stacklevel=4)
        results: dict[str, Any] = {"params": candidates}
        for name in sorted({name for candidate in candidates for name in candidate}):
            values = np.fromiter((candidate.get(name) for candidate in candidates), dtype=object)
            results[f"param_{name}"] = np.ma.MaskedArray(values, [name not in candidate for candidate in candidates])
        results |= {f"split{fold}_test_score": column for fold, column in enumerate(scores.T)}
        ranks = rankdata(-np.nan_to_num(means, nan=-np.inf), method="min").astype(np.int32)
        self.cv_results_ = results | {
            "mean_test_score": means,
            "std_test_score": scores.std(axis=1),
            "rank_test_score": ranks,
        }
        self.n_splits_ = scores.shape[1]
        self.best_index_ = int(ranks.argmin())
        self.best_params_ = candidates[self.best_index_]
        self.best_score_ = float(means[self.best_index_])


def _metrics_for(training: Training) -> dict[str | None, _Scorer]:
    if training.classes:
        return _FOR_TWO_CLASSES if len(training.classes.labels) == 2 else _FOR_CLASSES
    return _FOR_REGRESSION if training.y is not None and training.y.ndim == 1 else {}


def _folds(splits: Any, rows: int) -> Floats | None:
    """The fold that tests each row, if each is tested once, by a fit to all the rest."""
    fold_of = np.full(rows, -1.0)
    for fold, (train, test) in enumerate(splits):
        whole = np.array_equal(np.sort(np.concatenate([train, test])), np.arange(rows))
        if not (whole and len(train) and len(test)) or (fold_of[test] >= 0).any():
            return None
        fold_of[test] = fold
    return fold_of if (fold_of >= 0).all() else None


def _has_a_level_in_one_fold(training: Training, fold_of: Floats) -> bool:
    """That fold's fit never sees the level. A batch gives every fold the same terms, and so would not average it."""
    for c in training.x.categories:
        pairs = np.unique(np.column_stack([training.x.values[:, c], fold_of]), axis=0)
        if (np.unique(pairs[:, 0], return_counts=True)[1] == 1).any():
            return True
    return False


def _score(estimators: list[Estimator], training: Training, fold_of: Floats, metric: str) -> Floats:
    """A row for each estimator, and a column for each fold. Those that differ only in listed numbers form a batch."""
    options = [each._options(training) for each in estimators]
    numbers = [{name: o[name] for name in _native.SEARCHABLE if isinstance(o.get(name), int | float)} for o in options]
    batches = defaultdict(list)
    for k, each in enumerate(estimators):
        shared = {name: value for name, value in options[k].items() if name not in numbers[k]}
        batches[repr((shared, each.device, each._seed()))].append(k)

    scores = np.full((len(estimators), int(fold_of.max()) + 1), np.nan)
    x, y = training.x.native(), training.targets()
    failure = None
    for members in batches.values():
        first = members[0]
        lists: Options = {name: sorted({numbers[k][name] for k in members}) for name in numbers[first]}
        # The basis keeps the lists from being all empty, which would ask the library to choose a range.
        search = lists | {"basis": [options[first]["basis"]], "folds": fold_of.tolist(), "metric": metric}
        with estimators[first]._context(training.x, estimators[first]._seed()) as context:
            try:
                trials, remarks = _native.tune(context, options[first], search, x, y)
            except _native.OptionError:
                raise
            except _native.Error as error:
                failure = error
                continue
        # The library's remarks on its grid and its scores are left out, since this class reports its own.
        for remark in remarks:
            if not any(word in remark for word in ("the grid", "a fold", "one fold", "could not be fitted")):
                warnings.warn(remark, ConvergenceWarning if "converge" in remark else FitWarning, stacklevel=4)
        found = {tuple(tried[name] for name in lists): by_fold for tried, by_fold in trials}
        for k in members:
            scores[k] = found[tuple(numbers[k][name] for name in lists)]
    if failure and np.isnan(scores).all():
        raise failure
    return scores
