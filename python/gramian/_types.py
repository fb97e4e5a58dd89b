"""Names for the types that the package passes around."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

# A NumPy array or whatever converts to one, a SciPy sparse matrix, a DataFrame, or a DLPack array on a GPU.
Data: TypeAlias = Any

Floats: TypeAlias = NDArray[np.float64]
Integers: TypeAlias = NDArray[np.signedinteger[Any]]
Labels: TypeAlias = NDArray[Any]

Kernel: TypeAlias = str | Callable[..., Any]
Gamma: TypeAlias = float | Literal["scale", "auto"]
ClassWeight: TypeAlias = dict[Any, float] | Literal["balanced"] | None
RandomState: TypeAlias = int | np.random.RandomState | None

# The library's options, by the names of the estimators' parameters.
Options: TypeAlias = dict[str, Any]
