"""The forms that data and parameters come in."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError

import gramian

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(60, 4)).astype(np.float32).astype(np.float64)
Y = X @ [1, 2, 3, 4] + RANDOM.normal(size=60)
SIDES = (Y > 0).astype(int)


def unaligned(x):
    records = np.zeros(len(x), dtype=[("flag", "i1"), ("row", "f8", x.shape[1])])
    records["row"] = x
    return records["row"]


def with_duplicates(x):
    rows, columns = x.shape
    indices = np.tile(np.arange(columns)[::-1], 2 * rows)
    return sparse.csr_array((np.tile(x[:, ::-1] / 2, 2).ravel(), indices, np.arange(rows + 1) * 2 * columns))


@pytest.mark.parametrize(
    "form",
    [
        np.asfortranarray,
        np.float32,
        np.ndarray.tolist,
        lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
        lambda x: x.astype(">f8"),
        unaligned,
        pd.DataFrame,
        sparse.csc_matrix,
        with_duplicates,
    ],
)
def test_every_form_gives_the_same_fit(form):
    expected = gramian.BasisRegression().fit(X, Y).predict(X)
    assert_allclose(gramian.BasisRegression().fit(form(X), Y).predict(form(X)), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("form", [np.asarray, np.asfortranarray, lambda x: x[::2, ::-1]])
def test_numpy_copies_nothing(form, dtype):
    x = form(RANDOM.random((20_000, 40), dtype))
    x.flags.writeable = False
    y = x.sum(axis=1, dtype=np.float64)
    tracemalloc.start()
    gramian.BasisRegression().fit(x, y).predict(x)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < x.nbytes / 8


def test_a_million_sparse_columns_stay_sparse():
    x = sparse.random_array((200, 10**6), density=1e-5, format="csr", rng=0)
    model = gramian.SVC(kernel="linear").fit(x, np.arange(200) % 2)
    assert model.score(x, np.arange(200) % 2) > 0.99
    assert (model.support_vectors_ != x[model.support_]).nnz == 0


@pytest.mark.parametrize(
    "labels",
    [[False, True], [7, -3], [2.0, 10.0], ["10", "9"], ["é", "z"], [2**62 + 1, 2**62], np.array(["b", "a"], object)],
)
def test_labels_come_back_as_they_went_in(labels):
    y = np.asarray(labels)[SIDES]
    model = gramian.SVC(C=1e4).fit(X, y)
    assert_array_equal(model.predict(X), y, strict=True)


def test_a_class_of_no_weight_is_absent():
    y = np.arange(60) % 3
    model = gramian.SVC(class_weight={0: 2}).fit(X, y, sample_weight=y != 1)
    assert model.classes_.tolist() == [0, 2] and model.class_weight_.tolist() == [2, 1]


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_a_frames_columns_of_words_are_categories(dtype):
    frame = pd.DataFrame({"size": X[:, 0], "town": pd.Series(np.array(["York", "Bath"])[SIDES], dtype=dtype)})
    y = 2 * X[:, 0] - 5 * SIDES
    model = gramian.BasisRegression(features=["size^2"], unknown="error").fit(frame, y)
    assert_allclose(model.predict(frame[SIDES == 0]), y[SIDES == 0])
    with pytest.raises(gramian.Error, match="'town' holds 'Hull'"):
        model.predict(frame.assign(town="Hull"))
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame.rename(columns={"size": "area"}))


@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_a_category_of_integers_is_a_category() -> None:
    gears = np.array([1, 2, 10] * 4)
    y = np.array([5.0, -1.0, 3.0] * 4)
    model = gramian.BasisRegression(unknown="error").fit(pd.DataFrame({"gears": pd.Categorical(gears)}), y)
    for x in (pd.DataFrame({"gears": pd.Categorical(gears)}), pd.DataFrame({"gears": gears}), gears[:, None]):
        assert_allclose(model.predict(x), y)
    with pytest.raises(gramian.Error, match="holds 0"):
        model.predict(pd.DataFrame({"gears": [0]}))


def test_a_column_of_identifiers_earns_a_warning() -> None:
    frame = pd.DataFrame({"name": [f"row {k}" for k in range(20)]})
    with pytest.warns(UserWarning, match="'name' has 20 different values"):
        gramian.SVR().fit(frame, np.arange(20.0))


@pytest.mark.parametrize(
    "estimator, words",
    [
        (gramian.SVC(C=0), "^C must be a positive"),
        (gramian.SVC(C="1"), 'C must be a number; got "1"'),
        (gramian.SVC(max_iter=0), "^max_iter must"),
        (gramian.KernelRidge(alpha=-1), "^alpha must"),
        (gramian.SVC(kernel="cubic"), "kernel must be one of linear, "),
        (gramian.SVC(gamma="large"), "gamma must be a positive number, or one of scale, auto"),
        (gramian.SVC(decision_function_shape="all"), "decision_function_shape"),
        (gramian.SVC(device="tpu"), "device"),
        (gramian.SVC(basis="poly:x"), "poly"),
        (gramian.LogisticRegression(penalty="l0"), "has no penalty"),
        (gramian.LogisticRegression(C=0), "C must"),
        (gramian.LinearDiscriminantAnalysis(priors=[0.5, 0.5]), "has no priors"),
    ],
)
def test_a_wrong_parameter_is_named(estimator, words):
    with pytest.raises(gramian.OptionError, match=words):
        estimator.fit(X, SIDES)


def test_a_fit_that_stops_short_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        assert gramian.SVC(max_iter=2).fit(X, SIDES).fit_status_ == 1


def test_a_failed_fit_leaves_no_earlier_model():
    model = gramian.NuSVC().fit(X, SIDES)
    with pytest.raises(gramian.Error, match="infeasible"):
        model.fit(X[:, :2], np.arange(60) < 3)
    with pytest.raises(NotFittedError):
        model.predict(X[:, :2])


def test_probabilities_follow_the_seed():
    first, again, other = (gramian.SVC(probability=True, random_state=seed).fit(X, SIDES) for seed in (1, 1, 2))
    assert_array_equal(first.predict_proba(X), again.predict_proba(X))
    assert not np.array_equal(first.predict_proba(X), other.predict_proba(X))
    assert_array_equal(first.predict_log_proba(X).argmax(axis=1), first.predict(X))
    assert not hasattr(gramian.SVC(), "predict_proba")


def test_a_basis_that_approximates_a_kernel_takes_it():
    exact = gramian.SVC(gamma=0.3, tol=1e-6).fit(X, SIDES)
    approximate = gramian.SVC(gamma=0.3, tol=1e-6, basis="nystrom:60").fit(X, SIDES)
    assert_allclose(approximate.decision_function(X), exact.decision_function(X), atol=1e-3)
