"""The columns of a pandas or Polars frame, or of an Arrow table. None of those packages is imported."""

from typing import Any, NamedTuple

import numpy as np

from ._types import Data, Floats


class Column(NamedTuple):
    name: Any
    # Whether its type can hold words, and whether its type says that it is a category.
    may_be_text: bool
    is_category: bool
    is_date: bool
    source: Data

    def cells(self) -> list[Any]:
        """As Python's own values, with None for a missing one."""
        if hasattr(self.source, "iloc"):
            return list(self.source.astype(object).where(self.source.notna(), None))
        cells = self.source.to_pylist() if hasattr(self.source, "to_pylist") else self.source.to_list()
        return [None if isinstance(cell, float) and np.isnan(cell) else cell for cell in cells]

    def declared_levels(self) -> list[Any]:
        """Those that a pandas category's type lists, whether or not a cell has them."""
        return list(self.source.cat.categories) if self.is_category and hasattr(self.source, "iloc") else []


def _package_of(x: Data) -> str:
    return "pandas" if hasattr(x, "iloc") else type(x).__module__.partition(".")[0]


def columns_of(x: Data) -> list[Column] | None:
    """None unless x is such a frame or table."""
    package = _package_of(x)
    if package == "pandas" and x.ndim == 2:
        return [
            Column(name, c.dtype.kind in "OU", c.dtype.name == "category", c.dtype.kind == "M", c)
            for name, c in x.items()
        ]
    if package == "polars" and hasattr(x, "get_columns"):
        typed = [(c.name, str(c.dtype), c) for c in x.get_columns()]
    elif package == "pyarrow" and hasattr(x, "column_names"):
        typed = [(name, str(c.type), c) for name, c in zip(x.column_names, x.columns)]
    else:
        return None
    categories = ("Categorical", "Enum", "dictionary")
    texts = (*categories, "String", "string", "large_string")
    dates = ("Date", "date", "timestamp")
    return [
        Column(name, kind.startswith(texts), kind.startswith(categories), kind.startswith(dates), c)
        for name, kind, c in typed
    ]


def only_columns(x: Data, positions: list[int]) -> Data:
    """A frame or table like x, with the columns at these positions."""
    package = _package_of(x)
    return (
        x.iloc[:, positions] if package == "pandas" else x[:, positions] if package == "polars" else x.select(positions)
    )


def with_columns(x: Data, numbers: dict[int, Floats]) -> Data:
    """A frame or table like x, with these numbers in the columns at these positions. x stays as it is."""
    package = _package_of(x)
    if package == "pandas":
        x = x.copy(deep=False)
    for c, values in numbers.items():
        if package == "pandas":
            x.isetitem(c, values)
        elif package == "polars":
            x = x.with_columns(type(x.to_series(c))(x.columns[c], values))
        else:
            name = x.column_names[c]
            x = x.set_column(c, name, type(x).from_pydict({name: values}).column(0))
    return x
