"""From whatever X is to the library's features."""

import sys
import warnings
from contextlib import AbstractContextManager, nullcontext
from typing import Any, NamedTuple, cast

import numpy as np
from scipy import sparse
from sklearn.utils.validation import validate_data

from . import _native
from ._frames import Column, columns_of, with_columns
from ._types import Data, Floats

# DLPack's numbers
_ON_CUDA = (2, 13)  # device memory, and managed memory
_LEGACY_STREAM = 1  # the one default stream that PyTorch exports to

# A category is taken for identifiers by the rule of the library's table reader.
_MOST_LEVELS = 1000
_FEW_LEVELS = 10


class Rows(NamedTuple):
    """X, checked."""

    values: Data
    names: list[str]
    categories: dict[int, list[str]]

    def native(self) -> _native.Features:
        x = self.values
        if gpu_of(x) is not None:
            # The producer makes that stream wait for its work, and the context's stream waits for that one.
            with _on_its_gpu(x):
                capsule = _detached(x).__dlpack__(stream=_LEGACY_STREAM)
            return _native.Features.dense(capsule, self.names, {})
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


def _on_its_gpu(array: Data) -> AbstractContextManager[object]:
    """Makes the array's GPU the current one for a while. PyTorch exports a tensor from no other."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(array, torch.Tensor):
        return cast("AbstractContextManager[object]", torch.cuda.device(array.device))
    device = getattr(array, "device", None)  # CuPy's is such a scope itself
    return device if isinstance(device, AbstractContextManager) else nullcontext()


def _detached(array: Data) -> Data:
    """PyTorch does not export a tensor that tracks gradients."""
    return array.detach() if getattr(array, "requires_grad", False) else array


def check_rows(
    estimator: Any,
    x: Data,
    model: _native.Model | None,
    *,
    coded: dict[int, list[str]] | None = None,
    in_chunks: bool = False,
) -> Rows:
    """Checks X as scikit-learn does: against `model`, or for a fit, which records X's width and names.

    The columns of `coded` hold their levels' positions already. `in_chunks` says that X is one of several to be fitted.
    """
    categories = dict(coded or {})
    if estimator.unknown not in ("average", "error"):
        raise _native.OptionError(f"unknown must be 'average' or 'error'; got {estimator.unknown!r}")
    unknown = "error" if in_chunks else estimator.unknown
    if (columns := columns_of(x)) and (not model or len(columns) == len(model.features())):
        others = {c: column for c, column in enumerate(columns) if c not in categories}
        x, found = _code_categories(x, others, model, unknown, in_chunks)
        categories |= found
    checks: dict[str, Any] = {"accept_sparse": "csr", "dtype": [np.float64, np.float32]}
    if gpu_of(x) is not None:
        if len(x.shape) != 2:
            raise _native.OptionError(f"expected a 2D array; got shape {tuple(x.shape)}")
        checks = {"skip_check_array": True}
    x = validate_data(estimator, x, reset=model is None, **checks)
    if model and not categories and isinstance(x, np.ndarray):
        x = _code_numbered_levels(x, model, unknown)
    return Rows(x, [] if model else list(getattr(estimator, "feature_names_in_", [])), categories)


def _code_categories(
    frame: Data, columns: dict[int, Column], model: _native.Model | None, unknown: str, in_chunks: bool
) -> tuple[Data, dict[int, list[str]]]:
    """A frame with each category's cells replaced by their levels' positions, and those levels."""
    categories, codes = {}, {}
    for c, column in columns.items():
        known = model.levels(c) if model else []
        if not (column.may_be_text or _are_numbers(known)):
            continue
        cells = column.cells()
        if levels := known if model else _levels_in(column, cells, in_chunks):
            categories[c], codes[c] = levels, code_cells(cells, levels, repr(column.name), unknown)
    return with_columns(frame, codes), categories


def _code_numbered_levels(x: Data, model: _native.Model, unknown: str) -> Data:
    """The same for an array. Where a model's levels are numbers, the array holds those, and not their positions."""
    columns = [c for c in range(x.shape[1]) if (levels := model.levels(c)) and _are_numbers(levels)]
    coded = x.copy() if columns else x
    for c in columns:
        coded[:, c] = code_cells(x[:, c].tolist(), model.levels(c), str(c), unknown)
    return coded


def code_cells(cells: list[Any], levels: list[str], column: str, unknown: str) -> Floats:
    """A level that the fit never saw is an "error", the column's "average" one, or joins a formula's "pool"."""
    positions = {level: k for k, level in enumerate(levels)}
    codes = {cell: positions.get(_spelling(cell), _native.UNKNOWN_LEVEL) for cell in dict.fromkeys(cells)}
    if None in codes:
        raise _native.Error(f"column {column} has a missing cell, which is not one of its levels")
    strangers = [cell for cell, code in codes.items() if code == _native.UNKNOWN_LEVEL]
    if strangers and unknown != "pool":
        if unknown == "error":
            raise _native.Error(f"column {column} holds {strangers[0]!r}, which is not one of its levels")
        more = f" and {len(strangers) - 1} more" if len(strangers) > 1 else ""
        text = f"column {column} holds {strangers[0]!r}{more}, which the fit never saw"
        warnings.warn(f"{text}; such rows are predicted for its average level", UserWarning, stacklevel=2)
    return np.array([codes[cell] for cell in cells], dtype=np.float64)


def _spelling(cell: Any) -> str:
    """4 and 4.0 are one level."""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _are_numbers(texts: list[str]) -> bool:
    try:
        return np.array(texts, dtype=np.float64).size > 0
    except ValueError:
        return False


def _levels_in(column: Column, cells: list[Any], with_declared: bool) -> list[str]:
    """Empty unless the column holds words, or its type says that it is a category."""
    distinct = [cell for cell in dict.fromkeys(cells) if cell is not None]
    are_words = all(isinstance(cell, str) for cell in distinct)
    if not column.is_category and (not are_words or _are_numbers(distinct)):
        return []
    count = len(distinct)
    if count > _MOST_LEVELS or (count > _FEW_LEVELS and 2 * count > len(cells)):
        warnings.warn(
            f"column {column.name!r} has {count} different values in {len(cells)} rows, and each becomes a level; "
            "if they are identifiers, leave the column out",
            UserWarning,
            stacklevel=2,
        )
    return sorted_levels(distinct + column.declared_levels() if with_declared else distinct)


def sorted_levels(cells: list[Any]) -> list[str]:
    distinct = [cell for cell in dict.fromkeys(cells) if cell is not None]
    are_numbers = all(isinstance(cell, int | float) for cell in distinct)
    return [_spelling(cell) for cell in sorted(distinct, key=None if are_numbers else str)]
