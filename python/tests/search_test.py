"""The batched search gives what scikit-learn's search gives."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets, model_selection
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning, FitFailedWarning
from sklearn.model_selection import GroupKFold, KFold, ShuffleSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

import gramian

X, Y = datasets.load_diabetes(return_X_y=True)
X, Y = scale(X[:120]), scale(Y[:120])
LABELS = np.array(["low", "middle", "high"])[np.digitize(Y, [-0.5, 0.5])]
MIXED = [
    {"kernel": ["linear", "poly"], "degree": [2, 3], "gamma": [0.1]},
    {"C": np.logspace(-1, 1, 3), "gamma": ["auto", 1]},
]


@pytest.mark.parametrize(
    "estimator, grid, options, batched",
    [
        (gramian.SVC(tol=1e-6), {"C": [10, 0.1, 1], "gamma": [0.3, 0.03]}, {}, True),
        (gramian.SVC(tol=1e-6), MIXED, {"scoring": "balanced_accuracy"}, True),
        (gramian.SVC(tol=1e-6, gamma=0.1), {"C": [1, 10]}, {"scoring": "roc_auc"}, True),
        (gramian.SVR(tol=1e-6, gamma=0.1), {"epsilon": [0.1, 0.5]}, {"scoring": "neg_mean_absolute_error"}, True),
        (gramian.KernelRidge(kernel="rbf"), {"alpha": [0.1, 1]}, {"cv": KFold(4, shuffle=True, random_state=0)}, True),
        (gramian.BasisRegression(), {"alpha": [0, 1, 30], "basis": ["linear", "poly:2"]}, {}, True),
        (gramian.BasisRegression(alpha=1), {"basis": ["linear", "nystrom:9"], "gamma": [0.01, 0.1]}, {}, True),
        (gramian.LogisticRegression(), {"C": [0.01, 1]}, {}, True),
        (gramian.SVC(), {"C": [1, 10]}, {"cv": ShuffleSplit(2, random_state=0)}, False),
        (gramian.SVC(), {"C": [1, 10]}, {"scoring": "f1_weighted"}, False),
        (gramian.SVC(tol=1e-6), {"C": [1, np.inf]}, {"scoring": "f1_macro"}, True),
        (gramian.BasisRegression(), {"alpha": [1, 30]}, {"scoring": "neg_mean_squared_error"}, True),
        (gramian.LogisticRegression(class_weight="balanced"), {"C": [0.01, 1]}, {"scoring": "f1_macro"}, True),
        (make_pipeline(gramian.SVC()), {"svc__C": [1, 10]}, {}, False),
    ],
)
@pytest.mark.filterwarnings("ignore::gramian.FitWarning")
def test_the_results_are_scikit_learns(estimator, grid, options, batched):
    y = Y > 0 if options.get("scoring") == "roc_auc" else LABELS if is_classifier(estimator) else Y
    ours = clone(gramian.GridSearchCV(estimator, grid, **options)).fit(X, y)
    theirs = model_selection.GridSearchCV(estimator, grid, **options).fit(X, y)
    assert ours.batched_ == batched
    for key, expected in theirs.cv_results_.items():
        if key.endswith("_score"):
            assert_allclose(ours.cv_results_[key], expected, atol=1e-4, err_msg=key)
        elif not key.endswith("_time"):
            assert list(ours.cv_results_[key]) == list(expected)
    assert ours.best_params_ == theirs.best_params_
    assert ours.score(X, y) == theirs.score(X, y)
    assert_array_equal(ours.predict(X), theirs.predict(X))


def test_a_pickled_search_is_batched_and_f1_macro_counts_both_of_two_classes():
    ours, theirs = (
        pickle.loads(pickle.dumps(source.GridSearchCV(gramian.SVC(tol=1e-6), {"C": [1, 10]}, scoring="f1_macro")))
        for source in (gramian, model_selection)
    )
    assert ours.fit(X, Y > 0.5).batched_
    assert_allclose(ours.cv_results_["mean_test_score"], theirs.fit(X, Y > 0.5).cv_results_["mean_test_score"])


def test_groups_reach_the_splitter():
    groups = np.arange(len(Y)) // 7
    ours, theirs = (
        source.GridSearchCV(gramian.BasisRegression(), {"alpha": [1, 10]}, cv=GroupKFold(3)).fit(X, Y, groups=groups)
        for source in (gramian, model_selection)
    )
    assert ours.batched_ and ours.best_score_ == pytest.approx(theirs.best_score_)


def test_a_candidate_that_cannot_be_fitted_scores_nan():
    with pytest.warns(FitFailedWarning, match="1 of 2"):
        search = gramian.GridSearchCV(gramian.NuSVC(), {"nu": [0.9, 0.2]}).fit(X, Y > 1)
    assert search.best_params_ == {"nu": 0.2} and np.isnan(search.cv_results_["mean_test_score"][0])
    with pytest.raises(gramian.Error, match="infeasible"):
        gramian.GridSearchCV(gramian.NuSVC(), {"nu": [0.9]}).fit(X, Y > 1)


def test_a_batched_search_warns_of_fits_that_stop_short() -> None:
    search = gramian.GridSearchCV(gramian.SVC(max_iter=1), {"C": [1, 10]}, refit=False)
    with pytest.warns(ConvergenceWarning, match="did not converge"):
        search.fit(X, Y > 0)
    assert search.batched_
