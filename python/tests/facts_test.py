"""A model's facts, scores and margin classes, against scikit-learn's metrics and closed forms."""

from pathlib import Path

import numpy as np
import pytest
from sklearn import datasets, metrics
from sklearn.exceptions import ConvergenceWarning

import gramian


def test_a_loaded_model_has_its_facts(tmp_path: Path) -> None:
    x, y = datasets.make_blobs(40, 2, centers=2, random_state=1)
    gramian.SVC(kernel="poly", degree=2, gamma="auto", tol=0.01).fit(x, y).save(tmp_path / "m")
    kernel = {"kernel": "poly", "gamma": 0.5, "degree": 2, "coef0": 0, "kernel_scale": 1}
    assert gramian.load(tmp_path / "m").facts_ == gramian.ModelFacts("svc", None, kernel, 0.01)
    assert gramian.BasisRegression().fit(x, y).facts_.kernel is None


def test_scores_are_those_of_scikit_learn() -> None:
    x, numbers = datasets.make_classification(80, 4, n_redundant=0, flip_y=0.3, random_state=1)
    y, weights = np.array(["b", "a"])[numbers], np.linspace(1, 3, 80)
    model = gramian.SVC().fit(x, y)
    found, predicted = model.scores(x, y, weights), model.predict(x)
    assert found.pop("confusion") == metrics.confusion_matrix(y, predicted).tolist()
    assert np.isnan(found.pop("log_loss")) and found.pop("constant")["auc"] == 0.5
    assert found == pytest.approx(
        {
            "accuracy": metrics.accuracy_score(y, predicted, sample_weight=weights),
            "balanced_accuracy": metrics.balanced_accuracy_score(y, predicted, sample_weight=weights),
            "f1": metrics.f1_score(y, predicted, pos_label="b", sample_weight=weights),
            "auc": metrics.roc_auc_score(y, model.decision_function(x), sample_weight=weights),
        }
    )
    line = gramian.BasisRegression().fit(x, numbers)
    assert line.scores(x, numbers)["r_squared"] == pytest.approx(metrics.r2_score(numbers, line.predict(x)))


def test_each_row_has_its_margin_class() -> None:
    model = gramian.HardMarginSVC().fit([[-1], [1]], [3, 5])
    found = model.margin_classes([[-3], [-1], [0.5], [0.25], [2]], [3, 3, 5, 3, 4])
    assert found.tolist() == ["outside", "on", "inside", "misclassified", "misclassified"]


def test_a_warning_names_the_estimators_parameter() -> None:
    with pytest.warns(ConvergenceWarning, match="use 1/C"):
        model = gramian.LogisticRegression(penalty=None).fit([[0], [1], [2], [3]], [0, 0, 1, 1])
    assert model.summary_["stop_reason"] == "separable"
