"""Model files pass between Python and the command line."""

import io
import os
import pickle
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import datasets
from sklearn.base import is_regressor

import gramian

KINDS = {
    "svc": gramian.SVC(),
    "nu-svc": gramian.NuSVC(),
    "hard-margin": gramian.HardMarginSVC(),
    "svr": gramian.SVR(),
    "nu-svr": gramian.NuSVR(),
    "one-class": gramian.OneClassSVM(),
    "kernel-ridge": gramian.KernelRidge(kernel="rbf", gamma="scale"),
    "least-squares": gramian.BasisRegression(),
    "logistic": gramian.LogisticRegression(),
    "lda": gramian.LinearDiscriminantAnalysis(),
}


def run(*arguments):
    return subprocess.run(
        [os.environ["GRAMIAN"], *map(str, arguments)], check=True, capture_output=True, text=True
    ).stdout


@pytest.mark.parametrize("kind", KINDS)
def test_each_side_reads_the_others_file(kind, tmp_path):
    values, groups = datasets.make_blobs(60, 2, centers=3, random_state=1)
    x = pd.DataFrame(values, columns=["width", "height"]).assign(soil=["sand", "clay"] * 30)
    y = values.prod(axis=1) if is_regressor(KINDS[kind]) else np.array(["rose", "iris", "lily"])[groups]
    table, ours, theirs = tmp_path / "table.csv", tmp_path / "python.model", tmp_path / "program.model"
    (x if kind == "one-class" else x.assign(answer=y)).to_csv(table, index=False)
    fitted = KINDS[kind].fit(x, y)
    fitted.save(ours)
    run(
        "fit", kind, table, "-o", theirs, *{"logistic": ["--ridge", 1], "one-class": ["--target", "none"]}.get(kind, [])
    )

    loaded = gramian.load(theirs)
    assert type(loaded) is type(fitted) and list(loaded.feature_names_in_) == list(x)
    for name in ("support_", "dual_coef_", "coef_", "intercept_"):
        if hasattr(fitted, name):
            assert_allclose(getattr(loaded, name), getattr(fitted, name), atol=1e-5, strict=True)
    printed = pd.read_csv(io.StringIO(run("predict", ours, table)), header=None)[0]
    same = assert_allclose if is_regressor(fitted) else assert_array_equal
    same(printed, fitted.predict(x))
    same(loaded.predict(x), fitted.predict(x))
    assert_array_equal(pickle.loads(pickle.dumps(loaded)).predict(x), loaded.predict(x))


@pytest.mark.parametrize("labels", [[-1, 10, 2], ["1", "10", "2"]])
def test_a_loaded_model_has_its_labels_and_probabilities(labels, tmp_path):
    x, y = datasets.load_iris(return_X_y=True)
    fitted = gramian.SVC(probability=True).fit(x, np.array(labels)[y])
    fitted.save(tmp_path / "model")
    loaded = gramian.load(tmp_path / "model")
    assert_array_equal(loaded.predict(x), fitted.predict(x), strict=True)
    assert_array_equal(loaded.predict_proba(x), fitted.predict_proba(x))


def test_a_model_of_libsvms_is_read(tmp_path):
    x, y = datasets.load_iris(return_X_y=True)
    data, model = str(tmp_path / "iris"), tmp_path / "model"
    datasets.dump_svmlight_file(x[::-1], y[::-1], data, zero_based=False)
    subprocess.run([os.environ["GRAMIAN"] + "-svm-train", "-q", data, model], check=True)
    loaded, fitted = gramian.load(model), gramian.SVC(gamma="auto").fit(x, y)
    assert_array_equal(loaded.predict(x), fitted.predict(x))
    assert_allclose(loaded.n_support_, fitted.n_support_, atol=1)


def test_what_cannot_be_read_or_written_says_why(tmp_path):
    path = tmp_path / "model"
    with pytest.raises(FileNotFoundError):
        gramian.load(path)
    path.write_text("not a model")
    with pytest.raises(gramian.Error, match=str(path)):
        gramian.load(path)
    with pytest.raises(gramian.OptionError, match="use pickle"):
        gramian.KernelRidge(kernel="cosine").fit([[1, 2], [2, 1]], [1, 2]).save(path)
    with pytest.raises(gramian.OptionError, match="one target"):
        gramian.KernelRidge().fit([[1], [2]], [[1, 2], [3, 4]]).save(path)


@pytest.mark.parametrize("labels", [np.array([2**62, 2**62 + 1]), np.array([2**64 - 2, 2**64 - 1], dtype=np.uint64)])
def test_labels_past_float64_keep_their_digits(labels, tmp_path):
    x, y = [[0.0], [1.0], [4.0], [5.0]], labels[[0, 0, 1, 1]]
    gramian.SVC(class_weight={labels[0]: 2}).fit(x, y).save(tmp_path / "m")
    assert gramian.load(tmp_path / "m").predict(x).tolist() == y.tolist()


def test_labels_that_a_file_cannot_hold_earn_a_warning(tmp_path):
    x, y = [[0.0], [1.0], [4.0], [5.0]], [9, 9, 2**62 + 1, 2**62 + 1]
    fitted = gramian.SVC().fit(x, y)
    assert fitted.predict(x).tolist() == y
    with pytest.warns(gramian.FitWarning, match="astype"):
        fitted.save(tmp_path / "m")
