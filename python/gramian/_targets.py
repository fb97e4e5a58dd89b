"""From whatever y and the weights are to the library's targets."""

import re
from typing import Any

import numpy as np
from sklearn.utils import check_array
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from . import _native
from ._features import on_host
from ._types import Data, Floats, Labels


def check_weights(weights: Data, rows: int) -> Floats | None:
    if weights is None:
        return None
    weights = on_host(weights)
    if np.isscalar(weights):
        weights = np.full(rows, weights)
    checked = check_array(weights, ensure_2d=False, dtype=np.float64, order="C", input_name="sample_weight")
    if checked.shape != (rows,):
        raise _native.Error(f"sample_weight must have the shape ({rows},); got {checked.shape}")
    if not checked.any():
        raise _native.Error("every sample weight is zero")
    return np.require(checked, requirements="A")


def check_numbers(y: Data, several: bool) -> Floats:
    """A regression's y, with a column for each target if `several` allows."""
    y = check_array(on_host(y), ensure_2d=False, dtype=np.float64, input_name="y")
    return np.require(y if several else column_or_1d(y, warn=True), requirements="A")


def numbers(y: Floats) -> _native.Targets:
    return _native.Targets.numbers(y.reshape(len(y), -1))


class Classes:
    """A classifier's y. Words and numbers reach the library as themselves, so that a saved model spells them."""

    def __init__(self, y: Data) -> None:
        y = column_or_1d(check_array(on_host(y), ensure_2d=False, dtype=None, input_name="y"), warn=True)
        check_classification_targets(y)
        self.labels, self.positions = np.unique(y, return_inverse=True)
        if len(self.labels) < 2:
            raise _native.Error("a classifier takes two classes or more; got 1 class")
        listed = self.labels.tolist()
        # Whole numbers past 2⁵³ would lose digits, so they go as words, if those sort in the same order.
        are_long = all(isinstance(label, int) for label in listed) and max(map(abs, listed)) > 2**53
        are_long = are_long and sorted(listed, key=str) == listed
        self._are_words = are_long or all(isinstance(label, str | bool) for label in listed)
        self.are_spelled = True
        self._keys: list[Any]
        if self._are_words:
            self._keys = [str(label) for label in listed]
        elif all(isinstance(label, int | float) and float(label) == label for label in listed):
            self._keys = [float(label) for label in listed]
        else:
            self._keys = [float(k) for k in range(len(listed))]
            self.are_spelled = False

    def native(self) -> _native.Targets:
        if self._are_words:
            return _native.Targets.labels(self._keys, self.positions)
        return numbers(np.array(self._keys)[self.positions])

    def spelling(self, position: int) -> str:
        return str(self._keys[position])

    def kept_by(self, model: _native.Model) -> Labels:
        """A class of no weight is not in the model."""
        kept = {name if self._are_words else float(name) for name in model.classes()}
        return self.labels[[key in kept for key in self._keys]]


def labels_of(model: _native.Model) -> Labels:
    """The classes of a model that came from a file, where they are text."""
    spelled = np.array(model.classes())
    if all(re.fullmatch("0|-?[1-9][0-9]*", name) for name in model.classes()):
        whole = [int(name) for name in model.classes()]
        fits = [
            kind for kind in (np.int64, np.uint64) if np.iinfo(kind).min <= whole[0] and whole[-1] <= np.iinfo(kind).max
        ]
        if whole == sorted(whole) and fits:
            return np.array(whole, dtype=fits[0])
    try:
        values = spelled.astype(np.float64)
    except ValueError:
        return spelled
    if not (np.isfinite(values).all() and (np.diff(values) > 0).all()):
        return spelled
    return values.astype(np.int64) if all(v.is_integer() and abs(v) <= 2**53 for v in values.tolist()) else values
