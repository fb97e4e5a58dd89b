"""The support vector machines of sklearn.svm, and the hard margin."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import sparse
from sklearn.base import OutlierMixin, RegressorMixin, is_classifier
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from . import _native
from ._estimator import Classifier, Training, flat_if_single, log_of
from ._kernels import KernelEstimator
from ._types import ClassWeight, Data, Floats, Gamma, Integers, Kernel, Labels, Options, RandomState


@dataclass(kw_only=True, eq=False, repr=False)
class _Svm(KernelEstimator):
    kernel: Kernel = "rbf"
    degree: int = 3
    gamma: Gamma = "scale"
    coef0: float = 0.0
    tol: float = 1e-3
    gap: float | None = None
    max_iter: int = -1
    verbose: bool | int = False
    # The library decides these two for itself.
    shrinking: bool = True
    cache_size: float = 200

    @property
    def coef_(self) -> Data:
        """Under the linear kernel, w: a row for each pair of classes. It is sparse if the data were."""
        check_is_fitted(self)
        if not self._model.terms() or self._is_precomputed():
            raise AttributeError("coef_ is only available when using a linear kernel")
        w = self._sign() * self._model.coefficients()
        return type(self.support_vectors_)(w) if sparse.issparse(self.support_vectors_) else w

    def _is_precomputed(self) -> bool:
        return self._is_foreign() or self.kernel == "precomputed"

    def _sign(self) -> int:
        """With three classes or more, scikit-learn's f(x) is positive for a pair's first class, not its second."""
        return -1 if len(self._model.classes()) > 2 else 1

    def _own_options(self, training: Training) -> Options:
        kernel = "precomputed" if callable(self.kernel) else self.kernel
        return {"kernel": kernel, "max_iter": None if self.max_iter == -1 else self.max_iter}

    def _adopt(self, model: _native.Model, training: Training | None) -> None:
        super()._adopt(model, training)
        order, counts, coefficients = model.svm_layout()
        self.support_ = model.support_rows()[order].astype(np.int32)
        self.n_support_ = counts.astype(np.int32)
        self.intercept_ = self._sign() * model.intercepts()
        self.dual_coef_: Data = self._sign() * coefficients
        self.support_vectors_ = np.empty((0, 0)) if self._is_precomputed() else _support_vectors(model, order)
        if training is None:
            return
        if sparse.issparse(training.x.values):
            as_given = type(training.x.values)
            self.dual_coef_, self.support_vectors_ = as_given(self.dual_coef_), as_given(self.support_vectors_)
        self.shape_fit_ = (training.x.values.shape[0], self.n_features_in_)
        self.fit_status_ = int(not self.summary_["converged"])
        steps = self.summary_["iterations_by_problem"]
        self.n_iter_: Integers | int = np.array(steps) if is_classifier(self) else steps[0]


def _support_vectors(model: _native.Model, order: Integers) -> Data:
    parts = model.sparse_vectors()
    vectors = sparse.csr_array(parts[0], shape=parts[1]) if parts else model.dense_vectors()
    return vectors[order] if vectors.shape[0] else vectors


@dataclass(kw_only=True, eq=False, repr=False)
class _SvmClassifier(Classifier, _Svm):
    decision_function_shape: Literal["ovr", "ovo"] = "ovr"
    break_ties: bool = False
    random_state: RandomState = None

    def decision_function(self, X: Data) -> Floats:
        """f(x) for two classes. For more, a score for each class, or under "ovo" an f(x) for each pair."""
        check_is_fitted(self)
        if self._scores_classes():
            return self._ask(_native.Model.class_scores, X)
        return flat_if_single(self._sign() * self._ask(_native.Model.decision_values, X))

    def predict(self, X: Data, *, threshold: float | None = None) -> Labels:
        """The class that wins the vote, or the likeliest if the model was fitted with `probability`.

        Given a `threshold`, the second of two classes where its probability, or else f(x), passes that.
        """
        check_is_fitted(self)
        if self.break_ties and self.decision_function_shape == "ovo":
            raise _native.OptionError("break_ties must be False when decision_function_shape is 'ovo'")
        if self.break_ties and self._scores_classes() and threshold is None:
            return self.classes_[self.decision_function(X).argmax(axis=1)]
        return super().predict(X, threshold=threshold)

    def margin_classes(self, X: Data, y: Data) -> Labels:
        """For two classes, where each row lies: "outside" the margin, "on" it, "inside" it, or "misclassified"."""
        check_is_fitted(self)
        targets = self._targets_to_score(y)
        positions = self._ask(lambda model, context, x: model.margin_classes(context, x, targets), X)
        return np.array(["outside", "on", "inside", "misclassified"])[positions]

    def _scores_classes(self) -> bool:
        return self.decision_function_shape == "ovr" and len(self.classes_) > 2

    def _batches(self, training: Training) -> bool:
        return super()._batches(training) and not self.break_ties

    def _own_options(self, training: Training) -> Options:
        if self.decision_function_shape not in ("ovr", "ovo"):
            given = self.decision_function_shape
            raise _native.OptionError(f"decision_function_shape must be 'ovr' or 'ovo'; got {given!r}")
        return super()._own_options(training)


@dataclass(kw_only=True, eq=False, repr=False)
class _SoftMargin(_SvmClassifier):
    probability: bool | Literal["deprecated"] = False  # the word is scikit-learn's default, and means False
    class_weight: ClassWeight = None

    @available_if(lambda self: self._calibrates())
    def predict_proba(self, X: Data) -> Floats:
        """A probability for each class. It needs `probability=True`."""
        return self._ask(_native.Model.probabilities, X)

    @available_if(lambda self: self._calibrates())
    def predict_log_proba(self, X: Data) -> Floats:
        return log_of(self._ask(_native.Model.probabilities, X))

    def _calibrates(self) -> bool:
        return bool(self.probability) and self.probability != "deprecated"

    def _own_options(self, training: Training) -> Options:
        weights = self._class_weight_option(self.class_weight, training)
        return super()._own_options(training) | {"probability": self._calibrates(), "class_weight": weights}

    def _adopt(self, model: _native.Model, training: Training | None) -> None:
        super()._adopt(model, training)
        if training and training.classes:
            kept = np.isin(training.classes.labels, self.classes_)
            self.class_weight_ = self._class_weights(self.class_weight, training)[kept]
        else:
            self.probability = model.has_probabilities


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(_SoftMargin):
    """The soft-margin classifier, as sklearn.svm.SVC. `C` is the price of a unit of margin violation.

    With C=inf it fits the hard margin, and classes that the kernel does not separate raise an Error.
    """

    C: float = 1.0
    _kind = "svc"

    def _own_options(self, training: Training) -> Options:
        options = super()._own_options(training)
        if not (isinstance(self.C, float | np.floating) and np.isposinf(self.C)):
            return options
        # Any other class weight leaves C infinite.
        if self._calibrates() or (isinstance(self.class_weight, dict) and 0 in self.class_weight.values()):
            raise _native.OptionError("C=inf is the hard margin, which takes no probability, and no class_weight of 0")
        return options | {"kind": "hard-margin"}


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVC(_SoftMargin):
    """As sklearn.svm.NuSVC. `nu` bounds the share of margin errors from above, and of support vectors from below."""

    nu: float = 0.5
    _kind = "nu-svc"


@dataclass(kw_only=True, eq=False, repr=False)
class HardMarginSVC(_SvmClassifier):
    """The widest band between the classes, with no row inside it. Where their hulls meet, fit raises an Error.

    It has the parameters and attributes of SVC, without C, class weights and probabilities. For two classes,
    `summary_` holds the `margin` and, under the linear kernel, the hulls' `closest_points`.
    """

    kernel: Kernel = "linear"
    _kind = "hard-margin"


@dataclass(kw_only=True, eq=False, repr=False)
class _SvmRegressor(RegressorMixin, _Svm):
    C: float = 1.0

    def predict(self, X: Data) -> Floats:
        """The value for each row."""
        return self._ask(_native.Model.decision_values, X)[:, 0]


@dataclass(kw_only=True, eq=False, repr=False)
class SVR(_SvmRegressor):
    """Regression in which errors up to `epsilon` cost nothing, as sklearn.svm.SVR."""

    epsilon: float = 0.1
    _kind = "svr"


@dataclass(kw_only=True, eq=False, repr=False)
class NuSVR(_SvmRegressor):
    """Regression with the tube that leaves a share `nu` of the rows outside, as sklearn.svm.NuSVR."""

    nu: float = 0.5
    _kind = "nu-svr"


@dataclass(kw_only=True, eq=False, repr=False)
class OneClassSVM(OutlierMixin, _Svm):
    """A region that holds all but a share `nu` of the rows, as sklearn.svm.OneClassSVM."""

    nu: float = 0.5
    _kind = "one-class"

    def decision_function(self, X: Data) -> Floats:
        """f(x), which is positive inside the region."""
        return self._ask(_native.Model.decision_values, X)[:, 0]

    def score_samples(self, X: Data) -> Floats:
        """f(x) without its intercept."""
        return self.decision_function(X) + self.offset_

    def predict(self, X: Data) -> Integers:
        """1 inside the region, and -1 outside."""
        return np.array([-1, 1])[self._ask(_native.Model.class_positions, X)]

    def _adopt(self, model: _native.Model, training: Training | None) -> None:
        super()._adopt(model, training)
        self.offset_: Floats = -self.intercept_
