"""The estimators named after scikit-learn's linear models give its answers, in its shapes."""

import inspect
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import datasets, linear_model, model_selection, svm
from sklearn.preprocessing import scale

import gramian

TIGHT = {"tol": 1e-10, "max_iter": 100_000}
WEIGHTS = 1 + np.arange(90) % 3


def quantities(columns=None):
    x, y = datasets.load_diabetes(return_X_y=True)
    x, y = scale(x[:90]) + 0.5, scale(y[:90]) + 2
    return x, y if columns is None else np.column_stack([y, x[:, 0] - y])[:, :columns]


def classes(count):
    x, y = datasets.make_blobs(90, 4, centers=count, cluster_std=6, random_state=3)
    return scale(x), np.array(["pear", "apple", "quince"])[y]


def assert_alike(name, x, y, sample_weight=None, atol=1e-5, only_theirs=None, **parameters):
    ours = getattr(gramian, name)(**parameters).fit(x, y, sample_weight)
    theirs = getattr(svm if hasattr(svm, name) else linear_model, name)(**parameters | (only_theirs or {}))
    theirs.fit(x, y, sample_weight)
    assert_allclose(ours.coef_, theirs.coef_, atol=atol, strict=True)
    assert_allclose(ours.intercept_, theirs.intercept_, atol=atol, strict=True)
    answer = "decision_function" if hasattr(ours, "classes_") else "predict"
    assert_allclose(getattr(ours, answer)(x), getattr(theirs, answer)(x), atol=10 * atol, strict=True)
    return ours, theirs


@pytest.mark.parametrize("columns", [None, 1, 2])
@pytest.mark.parametrize(
    "name, parameters",
    [
        ("LinearRegression", {}),
        ("LinearRegression", {"fit_intercept": False}),
        ("Ridge", {"alpha": 7}),
        ("Ridge", {"fit_intercept": False}),
        ("Lasso", {"alpha": 0.05, **TIGHT}),
        ("Lasso", {"alpha": 0.02, "positive": True, "fit_intercept": False, **TIGHT}),
        ("ElasticNet", {"alpha": 0.1, "l1_ratio": 0.3, **TIGHT}),
        ("RidgeCV", {"alphas": [0.1, 30, 1000]}),
        ("RidgeCV", {"alphas": [0.1, 30, 1000], "cv": 3}),
    ],
)
def test_regressions(name, parameters, columns):
    ours, theirs = assert_alike(name, *quantities(columns), WEIGHTS, **parameters)
    assert_array_equal(ours.coef_ == 0, theirs.coef_ == 0)


@pytest.mark.parametrize(
    "name",
    [
        "LinearSVC",
        "LinearSVR",
        "LinearRegression",
        "Ridge",
        "RidgeCV",
        "RidgeClassifier",
        "Lasso",
        "ElasticNet",
        "LassoCV",
        "LogisticRegression",
    ],
)
def test_the_parameters_are_scikit_learns(name):
    sources = gramian, svm if hasattr(svm, name) else linear_model
    ours, theirs = (inspect.signature(getattr(source, name)).parameters for source in sources)
    assert {key: ours[key].default for key in theirs} == {key: each.default for key, each in theirs.items()}
    in_order = ([key for key, each in some.items() if each.kind != each.KEYWORD_ONLY] for some in (ours, theirs))
    assert next(in_order) == next(in_order)


def test_an_l1_penalty_chooses_columns():
    x, y = classes(3)
    ours, theirs = assert_alike("LinearSVC", x, y, atol=1e-3, penalty="l1", C=0.03, intercept_scaling=1e4, **TIGHT)
    assert ours.sparsify().coef_.nnz == theirs.sparsify().coef_.nnz < 12
    assert_array_equal(ours.predict(x), theirs.predict(x))
    assert_allclose(ours.densify().coef_, theirs.densify().coef_, atol=1e-3, strict=True)


def test_the_rank_is_that_of_the_centred_columns():
    x, y = quantities()
    with pytest.warns(gramian.FitWarning, match="dependent"):
        ours, theirs = assert_alike("LinearRegression", np.column_stack([x, x[:, 0] - x[:, 1]]), y)
    assert ours.rank_ == theirs.rank_ == 10


def test_positive_least_squares():
    ours, theirs = assert_alike("LinearRegression", *quantities(), atol=1e-9, positive=True)
    assert_array_equal(ours.coef_ == 0, theirs.coef_ == 0)


def test_a_ridge_for_each_target():
    ours, _ = assert_alike("Ridge", *quantities(2), alpha=np.array([1.0, 50.0]))
    with pytest.raises(gramian.OptionError, match="pickle"):
        ours.save("never")
    ours, theirs = assert_alike("RidgeCV", *quantities(2), alphas=[0.1, 30], alpha_per_target=True)
    assert_array_equal(ours.alpha_, theirs.alpha_)


def test_a_lasso_on_more_sparse_columns_than_rows():
    x = sparse.random_array((90, 300), density=0.05, format="csr", rng=0)
    ours, theirs = assert_alike("Lasso", x, quantities()[1], alpha=0.01, **TIGHT)
    assert ours.sparse_coef_.nnz == theirs.sparse_coef_.nnz
    assert 0 <= ours.dual_gap_ < 1e-10


@pytest.mark.parametrize("weights", [None, WEIGHTS])
def test_a_lasso_path(weights):
    ours, theirs = assert_alike("LassoCV", *quantities(), weights, alphas=8, cv=3, **TIGHT)
    assert_allclose(ours.alphas_, theirs.alphas_)
    assert_allclose(ours.mse_path_, theirs.mse_path_, rtol=1e-4, strict=True)
    assert ours.alpha_ == pytest.approx(theirs.alpha_)


def test_a_path_on_scaled_columns_starts_where_the_first_term_enters():
    x, y = quantities()
    ours = gramian.LassoCV(alphas=3, cv=2, scale="standard").fit(1000 * x, y)
    assert_allclose(ours.alphas_, linear_model.LassoCV(alphas=3).fit(x, y).alphas_, rtol=0.06)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize(
    "name, parameters",
    [
        ("RidgeClassifier", {"alpha": 3}),
        ("RidgeClassifier", {"class_weight": {"apple": 3}}),
        ("LinearSVC", {"fit_intercept": False, **TIGHT}),
        ("LinearSVC", {"fit_intercept": False, "class_weight": {"apple": 3}, "C": 0.1, **TIGHT}),
        ("LinearSVC", {"fit_intercept": False, "loss": "hinge", "C": 0.1, **TIGHT}),
        ("LinearSVC", {"fit_intercept": False, "penalty": "l1", "C": 0.02, **TIGHT}),
    ],
)
def test_classifiers(name, parameters, count):
    x, y = classes(count)
    ours, theirs = assert_alike(name, x, y, WEIGHTS, **parameters)
    assert_array_equal(pickle.loads(pickle.dumps(ours)).predict(x), theirs.predict(x))


def test_the_intercept_is_free():
    """LIBLINEAR's penalty on it fades as intercept_scaling grows."""
    assert_alike("LinearSVC", *classes(3), atol=1e-4, intercept_scaling=300, **TIGHT)
    loss = "squared_epsilon_insensitive"
    assert_alike("LinearSVR", *quantities(), atol=1e-4, loss=loss, epsilon=0.2, intercept_scaling=300, **TIGHT)
    x, y = quantities()
    ours, exact = gramian.LinearSVR(epsilon=0.2, tol=1e-8), svm.SVR(kernel="linear", epsilon=0.2, tol=1e-8)
    assert_allclose(ours.fit(x, y).predict(x), exact.fit(x, y).predict(x), atol=1e-3)


@pytest.mark.parametrize("count", [2, 3])
@pytest.mark.parametrize("l1_ratio", [0.4, 1])
def test_logistic_regression_with_an_l1_share(l1_ratio, count):
    x, y = classes(count)
    parameters = {"C": 0.2, "l1_ratio": l1_ratio, "solver": "saga", "random_state": 0, **TIGHT}
    ours, theirs = (source.LogisticRegression(**parameters).fit(x, y) for source in (gramian, linear_model))
    assert_allclose(ours.coef_, theirs.coef_, atol=1e-4, strict=True)
    assert_allclose(ours.predict_proba(x), theirs.predict_proba(x), atol=1e-4)


@pytest.mark.parametrize(
    "estimator, name, data",
    [
        (gramian.LinearSVC(), "C", classes(2)),
        (gramian.LinearSVC(penalty="l1"), "C", classes(2)),
        (gramian.LinearSVR(loss="squared_epsilon_insensitive"), "C", quantities()),
        (gramian.Ridge(positive=True), "alpha", quantities()),
        (gramian.LogisticRegression(l1_ratio=1), "C", classes(3)),
    ],
)
def test_a_batched_search_scores_as_plain_fits_do(estimator, name, data):
    ours, plain = (
        source.GridSearchCV(estimator, {name: [0.1, 1, 10]}, cv=3).fit(*data) for source in (gramian, model_selection)
    )
    assert ours.batched_
    assert_allclose(ours.cv_results_["mean_test_score"], plain.cv_results_["mean_test_score"], atol=2e-3)


def test_two_classes_save_as_an_svc(tmp_path):
    x, y = classes(2)
    fitted = gramian.LinearSVC().fit(x, y)
    fitted.save(tmp_path / "m")
    assert_array_equal(gramian.load(tmp_path / "m").predict(x), fitted.predict(x))


@pytest.mark.parametrize(
    "estimator, name",
    [
        (gramian.LinearSVC(penalty="l1", loss="hinge"), "penalty"),
        (gramian.LinearSVC(penalty="elasticnet"), "penalty"),
        (gramian.LinearSVR(loss="hinge"), "loss"),
        (gramian.Lasso(alpha=-1), "alpha"),
        (gramian.ElasticNet(l1_ratio=2), "l1_ratio"),
        (gramian.RidgeCV(scale="standard"), "cv"),
    ],
)
def test_a_wrong_parameter_is_named(estimator, name):
    with pytest.raises(gramian.OptionError, match=name):
        estimator.fit([[0.0], [1.0], [2.0]], [0, 1, 1])


def test_ridge_iterates_where_scikit_learn_does():
    x = sparse.random(600, 520, density=0.02, format="csr", random_state=0)
    y = x @ np.sin(np.arange(520))
    exact = linear_model.Ridge(solver="cholesky").fit(x.toarray(), y)
    for rows, solver, iterates in [(x, "auto", True), (x, "cholesky", False), (x.toarray(), "lsqr", True)]:
        ours = gramian.Ridge(solver=solver).fit(rows, y)
        assert (ours.solver_ == "iterative") == iterates
        assert_allclose(ours.coef_, exact.coef_, atol=2e-3)
