"""scikit-learn's own checks, and its tools."""

import pickle

import numpy as np
import pytest
from sklearn import datasets, discriminant_analysis, kernel_ridge, linear_model, model_selection, svm
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks

import gramian

# The checks fit random labels and singular designs, on which the library remarks.
pytestmark = pytest.mark.filterwarnings("ignore::gramian.FitWarning", "ignore::sklearn.exceptions.ConvergenceWarning")

ESTIMATORS = [
    gramian.SVC(),
    gramian.NuSVC(),
    gramian.HardMarginSVC(kernel="laplacian"),  # no plane separates the checks' random labels, and this kernel does
    gramian.SVR(),
    gramian.NuSVR(),
    gramian.OneClassSVM(),
    gramian.KernelRidge(),
    gramian.BasisRegression(),
    gramian.LogisticRegression(),
    gramian.LinearDiscriminantAnalysis(),
    gramian.LinearSVC(),
    gramian.LinearSVR(tol=1e-10),  # the checks of weights ask for seven digits
    gramian.LinearRegression(),
    gramian.Ridge(),
    gramian.RidgeCV(),
    gramian.RidgeClassifier(),
    gramian.Lasso(tol=1e-12),
    gramian.ElasticNet(tol=1e-12),
    gramian.LassoCV(alphas=5, tol=1e-12),
    gramian.SVC(kernel="precomputed"),
    gramian.SVC(kernel="linear"),
]

WEIGHTS = ["check_sample_weight_equivalence_on_dense_data", "check_sample_weight_equivalence_on_sparse_data"]
SPARSE = ["check_estimator_sparse_tag", "check_estimator_sparse_array", "check_estimator_sparse_matrix"]
BEYOND_TOL = dict.fromkeys(WEIGHTS, "it asks for seven digits of a solver that stops at tol=1e-3")
EXPECTED_FAILURES = {
    gramian.SVC: BEYOND_TOL,
    gramian.NuSVC: dict.fromkeys([*WEIGHTS, "check_class_weight_classifiers"], "its weights make nu=0.5 infeasible"),
    gramian.HardMarginSVC: BEYOND_TOL | dict.fromkeys(SPARSE, "it has equal rows of different classes"),
    gramian.SVR: BEYOND_TOL,
    gramian.NuSVR: BEYOND_TOL,
    gramian.OneClassSVM: dict.fromkeys(WEIGHTS, "it predicts rows on the boundary, where rounding decides the side"),
    gramian.LinearDiscriminantAnalysis: dict.fromkeys(WEIGHTS, "30 columns and 15 rows make the covariance singular"),
}


def expected_failures(estimator):
    # The interior point's answer is exact, and a precomputed kernel is not given those checks.
    if getattr(estimator, "kernel", None) in ("linear", "precomputed"):
        return {}
    return EXPECTED_FAILURES.get(type(estimator), {})


@estimator_checks.parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures, xfail_strict=True)
def test_check_estimator(estimator, check):
    check(estimator)


@pytest.mark.parametrize("check", WEIGHTS)
@pytest.mark.parametrize(
    "estimator",
    [
        gramian.SVC(tol=1e-12),
        gramian.NuSVC(nu=0.2, tol=1e-12),
        gramian.HardMarginSVC(tol=1e-12),
        gramian.SVR(tol=1e-12),
        gramian.NuSVR(tol=1e-12),
        gramian.LinearDiscriminantAnalysis(alpha=1),
    ],
    ids=repr,
)
def test_the_weights_checks_pass_once_the_stated_cause_is_removed(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


def test_one_class_weights_are_repeats():
    x, weights = datasets.load_wine().data[:40], np.arange(40) % 4
    weighted = gramian.OneClassSVM(tol=1e-12).fit(x, sample_weight=weights)
    repeated = gramian.OneClassSVM(tol=1e-12).fit(x.repeat(weights, axis=0))
    np.testing.assert_allclose(weighted.decision_function(x), repeated.decision_function(x), atol=1e-9)


@pytest.mark.parametrize(
    "theirs",
    [
        svm.SVC(),
        svm.NuSVC(),
        svm.SVR(),
        svm.NuSVR(),
        svm.OneClassSVM(),
        kernel_ridge.KernelRidge(),
        svm.LinearSVC(),
        svm.LinearSVR(),
        linear_model.LogisticRegression(),
        linear_model.LinearRegression(),
        linear_model.Ridge(),
        linear_model.RidgeCV(),
        linear_model.RidgeClassifier(),
        linear_model.Lasso(),
        linear_model.ElasticNet(),
        linear_model.LassoCV(),
        discriminant_analysis.LinearDiscriminantAnalysis(),
    ],
    ids=repr,
)
def test_every_parameter_of_theirs_is_ours_with_the_same_default(theirs):
    ours = getattr(gramian, type(theirs).__name__)().get_params()
    for name, default in theirs.get_params().items():
        assert ours[name] == default or default == "deprecated", name
    assert ours["device"] == "auto"


def test_a_pipeline_is_searched_by_two_processes():
    x, y = datasets.load_wine(return_X_y=True)
    ours, theirs = (
        model_selection.GridSearchCV(make_pipeline(StandardScaler(), kind()), {"svc__C": [0.1, 10]}, cv=3, n_jobs=jobs)
        for kind, jobs in ((gramian.SVC, 2), (svm.SVC, 1))
    )
    ours.fit(x, y), theirs.fit(x, y)
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], theirs.cv_results_["mean_test_score"])
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(ours)).predict(x), theirs.predict(x))


def test_a_clone_has_the_parameters_and_not_the_fit():
    fitted = gramian.SVC(C=3, device="cpu").fit([[0], [1]], [0, 1])
    assert repr(clone(fitted)) == "SVC(C=3, device='cpu')"
    assert not hasattr(clone(fitted), "support_")
