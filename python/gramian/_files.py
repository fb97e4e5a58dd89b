"""Model files, from Python, the command line, the C++ library or LIBSVM."""

import os
from typing import Any

import numpy as np

from . import _native
from ._estimator import Estimator
from ._kernel_ridge import KernelRidge
from ._linear import BasisRegression, LinearDiscriminantAnalysis, LogisticRegression
from ._svm import SVC, SVR, HardMarginSVC, NuSVC, NuSVR, OneClassSVM

_SVMS = (SVC, NuSVC, HardMarginSVC, SVR, NuSVR, OneClassSVM)
_OTHERS = (KernelRidge, BasisRegression, LogisticRegression, LinearDiscriminantAnalysis)
_BY_KIND: dict[str, type[Estimator]] = {kind._kind: kind for kind in _SVMS + _OTHERS}


def load(path: str | os.PathLike[str], *, device: str = "auto") -> Any:
    """A fitted estimator of the file's kind. Its parameters are the defaults: a file holds what predicting needs."""
    os.stat(path)  # a missing file is an OSError in Python
    model = _native.Model.load(path)
    estimator = _BY_KIND[model.kind](device=device)
    names = model.features()
    estimator.n_features_in_ = len(names)
    if any(name != f"x{k}" for k, name in enumerate(names, start=0 if names[0] == "x0" else 1)):
        estimator.feature_names_in_ = np.array(names, dtype=object)
    estimator._adopt(model, None)
    return estimator
