"""The same data give scikit-learn's numbers, in its order and with its signs."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, discriminant_analysis, kernel_ridge, linear_model, svm
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import PolynomialFeatures, scale

import gramian


def classes(count):
    """Labels that are neither met in order nor 0, 1, ..."""
    x, y = datasets.make_blobs(160, 5, centers=count, cluster_std=6, random_state=3)
    return scale(x), np.array(["pear", "apple", "quince", "fig"])[y]


def quantities():
    x, y = datasets.load_diabetes(return_X_y=True)
    return scale(x[:150]), scale(y[:150])


def both(module, name, x, y, sample_weight=None, **parameters):
    fit = {} if sample_weight is None else {"sample_weight": sample_weight}
    return [getattr(source, name)(**parameters).fit(x, y, **fit) for source in (gramian, module)]


def dense(values):
    return values.toarray() if sparse.issparse(values) else values


def assert_same_machine(ours, theirs):
    assert_array_equal(ours.support_, theirs.support_)
    assert_array_equal(ours.n_support_, theirs.n_support_)
    assert_array_equal(dense(ours.support_vectors_), dense(theirs.support_vectors_))
    assert sparse.issparse(ours.dual_coef_) == sparse.issparse(theirs.dual_coef_)
    # LIBSVM keeps the kernel's values in float32, which sets these limits.
    size = abs(dense(theirs.dual_coef_)).max()
    assert_allclose(dense(ours.dual_coef_), dense(theirs.dual_coef_), atol=1e-3 * size, strict=True)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-4, strict=True)
    assert (ours.shape_fit_, np.shape(ours.n_iter_)) == (theirs.shape_fit_, np.shape(theirs.n_iter_))


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize(
    "name, parameters",
    [
        ("SVC", {}),
        ("SVC", {"kernel": "linear", "C": 0.5}),
        ("SVC", {"kernel": "poly", "degree": 2, "coef0": 1, "gamma": "auto"}),
        ("SVC", {"kernel": "sigmoid", "gamma": 0.02}),
        ("SVC", {"kernel": rbf_kernel}),
        ("SVC", {"class_weight": {"apple": 3}, "break_ties": True}),
        ("NuSVC", {"nu": 0.6}),
    ],
)
def test_classifiers(name, parameters, count):
    x, y = classes(count)
    ours, theirs = both(svm, name, x, y, tol=1e-8, **parameters)
    assert_same_machine(ours, theirs)
    assert_array_equal(ours.classes_, theirs.classes_, strict=True)
    assert_array_equal(ours.class_weight_, theirs.class_weight_)
    assert_array_equal(ours.predict(x), theirs.predict(x))
    for shape in ("ovr", "ovo"):
        ours.decision_function_shape = theirs.decision_function_shape = shape
        assert_allclose(ours.decision_function(x), theirs.decision_function(x), atol=1e-4, strict=True)
    assert hasattr(ours, "coef_") == hasattr(theirs, "coef_")
    if hasattr(theirs, "coef_"):
        assert_allclose(ours.coef_, theirs.coef_, atol=1e-4, strict=True)


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("form", [sparse.csr_array, rbf_kernel])
def test_sparse_and_precomputed_data(form, count):
    x, y = classes(count)
    x = form(np.where(x > 0, x, 0) + np.eye(*x.shape)) if form is sparse.csr_array else form(x)
    ours, theirs = both(svm, "SVC", x, y, tol=1e-8, kernel="rbf" if sparse.issparse(x) else "precomputed")
    assert_allclose(ours.decision_function(x), theirs.decision_function(x), atol=1e-4)
    if not sparse.issparse(x):
        assert_same_machine(ours, theirs)
    else:  # some rows are equal, and may share their coefficient in any way
        assert_array_equal(ours.support_vectors_.toarray(), x[ours.support_].toarray())


def test_weights():
    x, y = classes(3)
    weights = np.random.default_rng(0).uniform(0.5, 3, len(y))
    assert_same_machine(*both(svm, "SVC", x, y, weights, gamma=0.3, tol=1e-8))
    assert_same_machine(*both(svm, "SVC", x[:100], y[:100], class_weight="balanced", tol=1e-8))


def test_the_hard_margin_is_a_soft_one_at_a_great_price():
    x, y = datasets.make_blobs(90, 4, centers=3, random_state=1)
    assert_same_machine(gramian.HardMarginSVC(tol=1e-8).fit(x, y), svm.SVC(kernel="linear", C=1e6, tol=1e-8).fit(x, y))
    with pytest.raises(gramian.Error, match="convex hulls"):
        gramian.HardMarginSVC().fit(*classes(4))


@pytest.mark.parametrize("name", ["SVR", "NuSVR", "OneClassSVM"])
def test_the_other_machines(name):
    x, y = quantities()
    ours, theirs = both(svm, name, x, y, tol=1e-8)
    assert_same_machine(ours, theirs)
    new = x[::2] + x[1::2]
    for method in ("predict", "decision_function", "score_samples"):
        if hasattr(theirs, method):
            assert_allclose(getattr(ours, method)(new), getattr(theirs, method)(new), atol=1e-4, strict=True)


@pytest.mark.parametrize(
    "parameters",
    [
        {},
        {"kernel": "rbf", "alpha": [0.1, 2]},
        {"kernel": "polynomial"},
        {"kernel": "laplacian", "gamma": 0.2},
        {"kernel": "cosine"},
        {"kernel": lambda a, b, shift: a @ b + shift, "kernel_params": {"shift": 2}},
    ],
)
def test_kernel_ridge(parameters):
    x, y = quantities()
    ours, theirs = both(kernel_ridge, "KernelRidge", x[:60], np.c_[y, y**2][:60], np.arange(60) % 3, **parameters)
    assert_allclose(ours.dual_coef_, theirs.dual_coef_, atol=1e-8, strict=True)
    assert_allclose(ours.predict(x), theirs.predict(x), atol=1e-8, strict=True)


@pytest.mark.parametrize("targets", [1, 2])
def test_basis_regression(targets):
    x, y = quantities()
    x, y = x[:, 2:5], y if targets == 1 else np.c_[y, y**2]
    ours = gramian.BasisRegression("poly:2", alpha=0.5).fit(x, y)
    theirs = linear_model.Ridge(0.5).fit(PolynomialFeatures(2, include_bias=False).fit_transform(x), y)
    assert_allclose(ours.coef_, theirs.coef_, strict=True)
    assert_allclose(ours.intercept_, theirs.intercept_, strict=True)
    assert_allclose(ours.predict_interval(x).mean(axis=-1), ours.predict(x), atol=1e-12, strict=True)


@pytest.mark.parametrize("count", [2, 4])
def test_logistic_regression(count):
    x, y = classes(count)
    parameters = {"C": 0.3, "class_weight": "balanced", "solver": "newton-cholesky", "tol": 1e-8}
    ours, theirs = both(linear_model, "LogisticRegression", x, y, 1 + np.arange(len(y)) % 3, **parameters)
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-6, strict=True)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=1e-6, strict=True)
    assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-6, strict=True)


@pytest.mark.parametrize("count", [2, 4])
def test_discriminant_analysis_differs_only_by_the_divisor_of_its_covariance(count):
    x, y = classes(count)
    ours, theirs = both(discriminant_analysis, "LinearDiscriminantAnalysis", x, y)
    # The classes are equal in size, so the priors add nothing.
    assert_allclose(ours.coef_ * len(y) / (len(y) - count), theirs.coef_, strict=True)
    assert_array_equal(ours.predict(x), theirs.predict(x))
