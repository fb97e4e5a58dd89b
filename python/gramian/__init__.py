"""Support vector machines and least squares with basis functions, on CUDA and the CPU, as scikit-learn estimators."""

from . import _native
from ._devices import Device, devices
from ._estimator import Estimator, FitWarning
from ._facts import Effect, ModelFacts
from ._files import load
from ._kernel_ridge import KernelRidge
from ._lasso import ElasticNet, Lasso, LassoCV
from ._linear import BasisRegression, LinearDiscriminantAnalysis, LogisticRegression
from ._linear_svm import LinearSVC, LinearSVR
from ._native import Error, OptionError
from ._ridge import LinearRegression, Ridge, RidgeClassifier, RidgeCV
from ._search import GridSearchCV
from ._svm import SVC, SVR, HardMarginSVC, NuSVC, NuSVR, OneClassSVM

__version__: str = _native.version()

__all__ = [
    "SVC",
    "SVR",
    "BasisRegression",
    "Device",
    "Effect",
    "ElasticNet",
    "Error",
    "Estimator",
    "FitWarning",
    "GridSearchCV",
    "HardMarginSVC",
    "KernelRidge",
    "Lasso",
    "LassoCV",
    "LinearDiscriminantAnalysis",
    "LinearRegression",
    "LinearSVC",
    "LinearSVR",
    "LogisticRegression",
    "ModelFacts",
    "NuSVC",
    "NuSVR",
    "OneClassSVM",
    "OptionError",
    "Ridge",
    "RidgeCV",
    "RidgeClassifier",
    "devices",
    "load",
]
