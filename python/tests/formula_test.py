"""Formulas against statsmodels, on frames and through files, and partial_fit against fit."""

import os
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from patsy import build_design_matrices, dmatrices
from sklearn.model_selection import cross_val_score

import gramian


def homes(rows, seed):
    draw = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "ref": [f"F{seed}-{k}" for k in range(rows)],
            "a": draw.uniform(50, 60, rows),
            "b": draw.uniform(1, 3, rows),
            "c": draw.normal(size=rows),
            "town": draw.choice(["Aby", "Brae", "Cley"], rows),
            "kind": draw.choice(["flat", "house"], rows),
            "storey": draw.choice([1, 2, 10], rows),
            "at": pd.Timestamp("2023-11-20") + pd.to_timedelta(draw.integers(0, 3000, rows), unit="h"),
        }
    )
    return frame.assign(y=np.exp(0.1 * frame.b * frame.c + (frame.town == "Brae") + 0.2 * draw.normal(size=rows)))


TRAIN, NEW = homes(900, 0), homes(30, 1)

# Each as gramian and as patsy write it.
VARIABLES = [
    ("a", "a"),
    ("np.log(b)", "np.log(b)"),
    ("I(c^3 - b)", "I(c**3 - b)"),
    ("I(a > 54 & b <= 2.5)", "I(1.0 * ((a > 54) & (b <= 2.5)))"),
    ("town", "town"),
    ("kind", "kind"),
    ("factor(storey)", "C(storey)"),
    ("factor(weekday(at) > 4)", "C(at.dt.day_of_week > 3)"),
    ("hour(at)", "at.dt.hour"),
    ("poly(c, 2)", "(c + I(c**2))"),
]


def random_terms(draw, unused, depth):
    if depth == 0 or len(unused) < 4 or draw.random() < 0.2:
        return unused.pop()
    (left, their_left), (right, their_right) = (random_terms(draw, unused, depth - 1) for _ in range(2))
    operator = draw.choice(["+", "+", "*", ":"])
    return f"({left} {operator} {right})", f"({their_left} {operator} {their_right})"


def random_formula(seed):
    draw = np.random.default_rng(seed)
    parts = [random_terms(draw, [VARIABLES[k] for k in draw.permutation(len(VARIABLES))], depth) for depth in (2, 1)]
    left = draw.choice(["y", "np.log(y)", "I(y / 2 + 1)"])
    end = draw.choice(["", "", " - 1"])
    return [f"{left} ~ {first} + {second}{end}" for first, second in zip(*parts)]


def by_statsmodels(formula):
    """The predictions for NEW, and the rank."""
    y, x = dmatrices(formula, TRAIN)
    lengths = np.linalg.norm(x, axis=0)  # its pseudo-inverse would lose digits to columns of unlike sizes
    fitted = sm.OLS(y, np.asarray(x) / lengths).fit()
    return fitted.predict(np.asarray(build_design_matrices([x.design_info], NEW)[0]) / lengths), fitted.model.rank


@pytest.mark.filterwarnings("ignore::gramian.FitWarning")
@pytest.mark.parametrize("seed", range(24))
def test_a_random_formula_predicts_as_statsmodels_does(seed):
    ours, theirs = random_formula(seed)
    expected, rank = by_statsmodels(theirs)
    model = gramian.BasisRegression(formula=ours, scale=["none", "standard"][seed % 2]).fit(TRAIN)
    np.testing.assert_allclose(model.predict(NEW), expected, rtol=1e-7, atol=1e-7, err_msg=ours)
    assert model.summary_["rank"] == rank, ours


def test_splines_by_level_are_those_of_statsmodels():
    model = gramian.BasisRegression(formula="y ~ spline(b, 3) * town", knots={"b": [1, 1.5, 3]}).fit(TRAIN)
    expected, rank = by_statsmodels("y ~ bs(b, knots=[1.5], lower_bound=1, upper_bound=3) * town")
    np.testing.assert_allclose(model.predict(NEW), expected, rtol=1e-9)
    assert len(model.terms_) + 1 == rank


def test_logistic_coefficients_are_those_of_statsmodels():
    ours = gramian.LogisticRegression(formula="I(y > 1.3) ~ town + kind * c", C=np.inf, tol=1e-7).fit(TRAIN)
    theirs = sm.Logit.from_formula("I(1 * (y > 1.3)) ~ town + kind * c", TRAIN).fit(disp=False)
    assert ours.terms_ == ["town=Brae", "town=Cley", "kind=house", "c", "kind=house:c"]
    np.testing.assert_allclose(np.r_[ours.intercept_, ours.coef_[0]], theirs.params, rtol=1e-6)


def test_a_frame_and_its_file_give_one_model(tmp_path):
    formula = "log(y) ~ . - ref - storey + factor(storey) + factor(ref, 2) + month(at)"
    model = gramian.BasisRegression(formula=formula).fit(TRAIN)
    model.save(tmp_path / "python.model")
    TRAIN.to_csv(tmp_path / "train.csv", index=False)
    NEW.to_csv(tmp_path / "new.csv", index=False)

    def run(*arguments):
        return subprocess.run([os.environ["GRAMIAN"], *arguments], cwd=tmp_path, check=True, capture_output=True).stdout

    run("fit", "least-squares", "train.csv", "--formula", formula, "-o", "program.model")
    expected = model.predict(NEW)
    np.testing.assert_allclose(np.array(run("predict", "python.model", "new.csv").split(), float), expected, atol=1e-9)
    loaded = gramian.load(tmp_path / "program.model")
    for frame in NEW.iloc[:, ::-1], pd.read_csv(tmp_path / "new.csv"):
        np.testing.assert_allclose(loaded.predict(frame), expected, atol=1e-9)


@pytest.mark.parametrize("package", ["polars", "pyarrow"])
def test_other_frames_give_the_same(package):
    module = pytest.importorskip(package)
    convert = module.from_pandas if package == "polars" else module.Table.from_pandas
    model = gramian.SVC(formula="kind ~ a + town + hour(at) + factor(storey)", scale="standard")
    expected = model.fit(TRAIN[:100]).decision_function(NEW)
    np.testing.assert_array_equal(model.fit(convert(TRAIN[:100])).decision_function(convert(NEW)), expected)


def test_a_given_y_must_be_the_left_side():
    model = gramian.BasisRegression(formula="log(y) ~ town + b:c")
    assert cross_val_score(model, TRAIN, np.log(TRAIN.y), cv=3).min() > 0.8
    with pytest.raises(gramian.Error, match="not the formula's left side"):
        model.fit(TRAIN, TRAIN.y)
    with pytest.raises(gramian.Error, match=r'"colour" is not among(.|\n)*y ~ a \+ colour\n {10}\^'):
        gramian.BasisRegression(formula="y ~ a + colour").fit(TRAIN)


@pytest.mark.filterwarnings("ignore::gramian.FitWarning")
def test_chunks_that_are_forgotten_give_the_weighted_fit_across_a_pickle():
    frame = TRAIN[:200].astype({"town": "category"})
    options = {"formula": "log(y) ~ spline(b, 4) + town * c", "ranges": {"b": (1, 3)}}
    stream = gramian.BasisRegression(**options)
    for first, end in [(0, 1), (1, 2), (2, 120), (120, 200)]:
        stream = pickle.loads(pickle.dumps(stream.partial_fit(frame[first:end], forget=0.5)))
    weights = np.repeat([1 / 8, 1 / 4, 1 / 2, 1], [1, 1, 118, 80])
    whole = gramian.BasisRegression(**options).fit(frame, sample_weight=weights)
    np.testing.assert_allclose(stream.coef_, whole.coef_, atol=1e-10)

    with pytest.raises(gramian.Error, match="'Dale'.*not one of its levels"):
        stream.partial_fit(frame[:3].assign(town="Dale"), forget=0.5)
    # The chunk that failed has changed nothing, not even by its forgetting.
    whole.fit(frame, sample_weight=weights + 1)
    np.testing.assert_allclose(stream.partial_fit(frame).coef_, whole.coef_, atol=1e-10)
    with pytest.warns(UserWarning, match="starts afresh"):
        whole.partial_fit(frame)
