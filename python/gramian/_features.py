"""From whatever X is to the library's features."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils.validation import validate_data

from . import _native
from ._types import Data

# DLPack's numbers
_ON_CUDA = (2, 13)  # device memory, and managed memory
_LEGACY_STREAM = 1  # the one default stream that PyTorch exports to


class Rows(NamedTuple):
    """X, checked."""

    values: Data
    names: list[str]
    categories: dict[int, list[str]]

    def native(self) -> _native.Features:
        x = self.values
        if gpu_of(x) is not None:
            # The producer makes that stream wait for its work, and the context's stream waits for that one.
            return _native.Features.dense(_detached(x).__dlpack__(stream=_LEGACY_STREAM), self.names, {})
        if not sparse.issparse(x):
            return _native.Features.dense(np.require(x, requirements="A"), self.names, self.categories)
        if not x.has_canonical_format:
            x = x.copy()
            x.sum_duplicates()
        starts = np.ascontiguousarray(x.indptr, np.int64)
        indices = np.ascontiguousarray(x.indices[: x.nnz], np.int32)
        values = np.ascontiguousarray(x.data[: x.nnz], np.float64)
        return _native.Features.sparse(x.shape[1], starts, indices, values, self.names)


def gpu_of(array: Data) -> int | None:
    """The number of the GPU that holds `array`, if one does."""
    if not hasattr(array, "__dlpack_device__"):
        return None
    kind, number = array.__dlpack_device__()
    return int(number) if kind in _ON_CUDA else None


def on_host(array: Data) -> Data:
    """`array`, or a copy of it if it is on a GPU."""
    if gpu_of(array) is None:
        return array
    for method in ("cpu", "get"):  # PyTorch's and CuPy's
        if hasattr(array, method):
            return np.asarray(getattr(_detached(array), method)())
    return np.from_dlpack(array, device="cpu")


def _detached(array: Data) -> Data:
    """PyTorch does not export a tensor that tracks gradients."""
    return array.detach() if getattr(array, "requires_grad", False) else array


def check_rows(estimator: Any, x: Data, model: _native.Model | None) -> Rows:
    """Checks X as scikit-learn does: against `model`, or for a fit, which records X's width and names."""
    categories: dict[int, list[str]] = {}
    if hasattr(x, "iloc") and x.ndim == 2:
        x, categories = _code_text_columns(x, model)
    checks: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}
    if gpu_of(x) is not None:
        if len(x.shape) != 2:
            raise _native.OptionError(f"expected a 2D array; got shape {tuple(x.shape)}")
        checks = {"skip_check_array": True}
    x = validate_data(estimator, x, reset=model is None, **checks)
    return Rows(x, [] if model else list(getattr(estimator, "feature_names_in_", [])), categories)


def _code_text_columns(frame: Data, model: _native.Model | None) -> tuple[Data, dict[int, list[str]]]:
    """A pandas frame with each category's cells replaced by their levels' positions, and those levels."""
    if model and frame.shape[1] != len(model.features()):
        return frame, {}
    levels_of: Callable[[int], list[str]] = model.levels if model else lambda c: _levels_in(frame.iloc[:, c])
    texts = [c for c, dtype in enumerate(frame.dtypes) if dtype.kind in "OU"]
    categories = {c: levels for c in texts if (levels := levels_of(c))}
    coded = frame.copy(deep=False)
    for c, levels in categories.items():
        cells = frame.iloc[:, c].astype(object)
        codes = cells.map({level: k for k, level in enumerate(levels)})
        if codes.isna().any():
            strange = cells[codes.isna()].iloc[0]
            raise _native.Error(f"column {frame.columns[c]!r} holds {strange!r}, which is not one of its levels")
        coded.isetitem(c, codes.astype(np.float64))
    return coded, categories


def _levels_in(column: Data) -> list[str]:
    """Empty unless the column holds words."""
    distinct = column.dropna().unique().tolist()
    if not all(isinstance(cell, str) for cell in distinct):
        return []
    try:
        np.array(distinct, dtype=np.float64)
    except ValueError:
        return sorted(distinct)
    return []
