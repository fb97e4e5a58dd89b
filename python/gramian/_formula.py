"""From a frame to the columns that a formula names, and to its target."""

from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._features import code_cells, sorted_levels
from ._frames import Column, columns_of, only_columns, with_columns
from ._types import Data, Floats

_MICROSECONDS_A_DAY = 86_400e6


class Chosen(NamedTuple):
    """The columns that the terms name, with dates as days, and with the categories of `coded` as their codes."""

    frame: Data
    coded: dict[int, list[str]]


def choose_to_fit(formula: str, x: Data, in_chunks: bool) -> Chosen:
    """Anything but a frame stays as it is. Its columns are x1, x2, ..."""
    columns = columns_of(x)
    if not columns:
        return Chosen(x, {})
    uses, _, _ = _native.formula_columns(formula, [str(column.name) for column in columns], True)
    coded, numbers = {}, {}
    for k, (c, is_factor, _) in enumerate(uses):
        if is_factor:
            cells = columns[c].cells()
            coded[k] = sorted_levels(cells + columns[c].declared_levels() if in_chunks else cells)
            numbers[k] = code_cells(cells, coded[k], repr(columns[c].name), "error")
        elif (days := _days_in(columns[c])) is not None:
            numbers[k] = days
    return Chosen(with_columns(only_columns(x, [c for c, _, _ in uses]), numbers), coded)


def choose_for_model(model: _native.Model, x: Data, unknown: str) -> Chosen:
    """The model's own columns, by name. The frame may have others, in any order."""
    columns = columns_of(x)
    if not columns:
        return Chosen(x, {})
    position_of = {str(column.name): c for c, column in enumerate(columns)}
    names = model.features()
    if absent := [name for name in names if name not in position_of]:
        raise _native.Error(f"X has no column {absent[0]!r}, which the formula needs")
    coded, numbers = {}, {}
    for k, _, kept_levels in _native.formula_columns(model.formula, names, False)[0]:
        column, levels = columns[position_of[names[k]]], model.levels(k)
        if 0 < kept_levels < len(levels):
            coded[k], numbers[k] = levels, code_cells(column.cells(), levels, repr(column.name), "pool")
        elif levels:
            coded[k], numbers[k] = levels, code_cells(column.cells(), levels, repr(column.name), unknown)
        elif (days := _days_in(column)) is not None:
            numbers[k] = days
    return Chosen(with_columns(only_columns(x, [position_of[name] for name in names]), numbers), coded)


def target_of(formula: str, x: Data, y: Data) -> tuple[Data, _native.Targets | None]:
    """The left side's values if x has its columns, and otherwise y. The second is the same for the library, where it
    has computed them."""
    columns = columns_of(x) or []
    _, used, left = _native.formula_columns(formula, [str(c.name) for c in columns], True) if columns else ([], [], "")
    if not used:
        return y, None
    targets, values = _computed(left, [columns[c] for c in dict.fromkeys(used)]) if left else (None, None)
    if values is None:
        values = np.asarray(columns[used[0]].source)
    if y is not None and not _are_alike(values, np.asarray(y)):
        raise _native.Error("y is not the formula's left side; give no y, or start the formula with ~")
    return values, targets


def _computed(left: str, columns: list[Column]) -> tuple[_native.Targets, Floats]:
    table, categories = [], {}
    for k, column in enumerate(columns):
        days = _days_in(column)
        if days is None and column.may_be_text:
            cells = column.cells()
            categories[k] = sorted_levels(cells)
            table.append(code_cells(cells, categories[k], repr(column.name), "error"))
        else:
            table.append(np.asarray(column.source, dtype=np.float64) if days is None else days)
    # A formula needs a term, and this one is of no account.
    table.append(np.zeros(len(table[0])))
    names = [*(str(column.name) for column in columns), "(no term)"]
    return _native.left_side(f"{left} ~ `(no term)`", _native.Features.dense(np.column_stack(table), names, categories))


def _are_alike(ours: Any, given: Any) -> bool:
    if ours.size != given.size:
        return False
    if ours.dtype.kind == "f" and given.dtype.kind in "fiub":
        return bool(np.allclose(ours, given.ravel(), rtol=1e-6, atol=0, equal_nan=True))
    return bool(np.array_equal(ours, given.ravel()))


def _days_in(column: Column) -> Floats | None:
    """The days since 1970, in UTC, if the column's type is a date's or its first cell reads as one."""
    if column.is_date:
        source = column.source
        moments = source.to_numpy("datetime64[us]") if hasattr(source, "iloc") else np.asarray(source, "datetime64[us]")
        return np.where(np.isnat(moments), np.nan, moments.astype(np.int64) / _MICROSECONDS_A_DAY)
    cells = column.cells() if column.may_be_text and not column.is_category else []
    first = next((cell for cell in cells if cell is not None), None)
    if first is None or np.isnan(_native.days_of([str(first)])[0]):
        return None
    days = _native.days_of([str(cell) for cell in cells])
    for row in np.flatnonzero(np.isnan(days)):
        if cells[row] is not None:
            raise _native.Error(f"column {column.name!r} holds {cells[row]!r}, which is not a date like 2024-05-18")
    return days
