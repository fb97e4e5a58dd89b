"""What a modeller does around a fit: new levels, scores, tables of estimates, effects, and other packages' frames."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn import metrics, svm
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import KFold, cross_val_score

import gramian

RANDOM = np.random.default_rng(0)
HOMES = pd.DataFrame(
    {
        "size": RANDOM.normal(size=90),
        "town": RANDOM.choice(["Aby", "Brae", "Cley"], 90),
        "noise": RANDOM.normal(size=90),
    }
)
PRICE = (3 * HOMES["size"] + (HOMES["town"] == "Cley") + RANDOM.normal(size=90) * (1 + HOMES["size"] ** 2)).to_numpy()
DESIGN = np.column_stack([np.ones(90), HOMES["size"], HOMES["town"] == "Brae", HOMES["town"] == "Cley", HOMES["noise"]])


def test_a_new_level_is_the_average_one():
    model = gramian.BasisRegression().fit(HOMES, PRICE)
    shares = HOMES["town"].value_counts(normalize=True)
    expected = sum(share * model.predict(HOMES.assign(town=town)) for town, share in shares.items())
    with pytest.warns(UserWarning, match="'town' holds 'Dent'"):
        assert_allclose(model.predict(HOMES.assign(town="Dent")), expected, atol=1e-12)
    with pytest.raises(gramian.Error, match="missing cell"):
        model.predict(HOMES.assign(town=[None, *HOMES["town"][1:]]))
    with pytest.raises(gramian.Error, match="Dent"):
        model.set_params(unknown="error").predict(HOMES.assign(town="Dent"))

    rare = HOMES.assign(town=["Dent", *HOMES["town"][1:]])
    with pytest.warns(UserWarning, match="Dent"):
        found = cross_val_score(gramian.BasisRegression(), rare, PRICE, cv=KFold(3))
        search = gramian.GridSearchCV(gramian.BasisRegression(), {"alpha": [0]}, cv=KFold(3)).fit(rare, PRICE)
    assert np.isfinite(found).all() and search.best_score_ == pytest.approx(found.mean())


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame,
        lambda columns: pl.DataFrame(columns, schema_overrides={"town": pl.Categorical}),
        pa.table,
        lambda columns: pa.table(columns | {"town": pa.array(columns["town"]).dictionary_encode()}),
    ],
)
def test_polars_and_arrow_give_what_pandas_does(convert):
    table = convert(HOMES.to_dict("list"))
    ours, reference = (gramian.BasisRegression().fit(x, PRICE) for x in (table, HOMES))
    assert ours.terms_ == reference.terms_ == ["size", "town=Brae", "town=Cley", "noise"]
    assert_allclose(ours.predict(table), DESIGN @ np.linalg.lstsq(DESIGN, PRICE)[0], atol=1e-12)


def test_the_summary_holds_hc3():
    table = gramian.BasisRegression(errors="robust").fit(HOMES, PRICE).summary()
    inverse = np.linalg.pinv(DESIGN)
    w = inverse @ PRICE
    errors = np.linalg.norm(inverse * (PRICE - DESIGN @ w) / (1 - np.diag(DESIGN @ inverse)), axis=1)
    reach = stats.t.ppf(0.975, 85) * errors
    assert list(table.index) == ["intercept", "size", "town=Brae", "town=Cley", "noise"]
    assert list(table.columns) == ["estimate", "standard_error", "t", "p", "lower", "upper"]
    assert_allclose(table.T, [w, errors, w / errors, 2 * stats.t.sf(abs(w / errors), 85), w - reach, w + reach])


def test_logistic_regression_has_errors_scores_and_a_threshold():
    y = PRICE > 1
    model = gramian.LogisticRegression(C=np.inf, tol=1e-8).fit(HOMES, y)
    p = model.predict_proba(HOMES)[:, 1]
    table = model.summary()
    assert_allclose(table["standard_error"], np.sqrt(np.diag(np.linalg.inv(DESIGN.T * (p * (1 - p)) @ DESIGN))))
    assert_allclose(table["p"], 2 * stats.norm.sf(abs(table["z"])))
    assert_array_equal(model.predict(HOMES, threshold=0.2), p > 0.2)

    found, constant = model.scores(HOMES, y), DummyClassifier().fit(HOMES, y)
    assert found["log_loss"] == pytest.approx(metrics.log_loss(y, p))
    assert found["constant"]["log_loss"] == pytest.approx(metrics.log_loss(y, constant.predict_proba(HOMES)))
    assert found["constant"]["accuracy"] == pytest.approx(constant.score(HOMES, y))
    with pytest.raises(gramian.Error, match="over two classes"):
        gramian.LogisticRegression().fit(HOMES[["size"]], HOMES["town"]).summary()


def test_importance_and_effects_name_the_columns():
    model = gramian.BasisRegression().fit(HOMES, PRICE)
    found = model.importance(HOMES, PRICE, metric="r2")
    assert list(found) == list(HOMES) and found["size"] > 10 * abs(found["noise"])
    at, value, lower, upper = model.effect(HOMES, "town")
    assert_allclose(value, [model.predict(HOMES.assign(town=town)).mean() for town in at])
    assert list(at) == ["Aby", "Brae", "Cley"] and (lower < value).all() and (value < upper).all()


def test_sparse_data_give_sparse_attributes_and_c_may_be_infinite():
    x = sparse.csr_matrix(np.where(abs(DESIGN[:, 1:]) > 0.5, DESIGN[:, 1:], 0))
    y = x[:, 0].toarray().ravel() > 0
    ours, theirs = gramian.SVC(kernel="linear", C=np.inf, tol=1e-8).fit(x, y), svm.SVC(kernel="linear", C=1e9, tol=1e-8)
    assert ours.facts_.kind == "hard-margin"
    assert type(ours.coef_) is type(ours.support_vectors_) is sparse.csr_matrix
    assert_allclose(ours.coef_.toarray(), theirs.fit(x, y).coef_.toarray(), atol=1e-5)
