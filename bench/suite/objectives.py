"""A peer's objective, recomputed in float64 from what it returned."""

import itertools
from typing import Any

import numpy as np

from workloads import SvmSet

TILE_ROWS = 256


def through_kernel(x: Any, left: Any, z: Any, right: Any, options: SvmSet) -> float:
    """The sum over r of left[r]ᵀ K(x, z) right[r]."""
    x, z = x.astype(np.float64), z.astype(np.float64)
    z_norms = np.sum(z**2, axis=1)
    total = 0.0
    for first in range(0, len(x), TILE_ROWS):
        rows = slice(first, first + TILE_ROWS)
        dots = x[rows] @ z.T
        if options.degree:
            values = (options.gamma * dots + 1) ** options.degree
        else:
            values = np.exp(-options.gamma * (np.sum(x[rows] ** 2, axis=1)[:, None] + z_norms - 2 * dots))
        total += float(np.sum((left[:, rows] @ values) * right))
    return total


def classifier_objective(vectors: Any, labels: Any, weights: Any, options: SvmSet) -> float:
    """½βᵀKβ − Σ|β|, summed over the pairs of classes.

    As in LIBSVM, a vector's column of `weights` has its β against each other class, in their order.
    """
    weights = weights.astype(np.float64)
    classes = [(vectors[labels == label], weights[:, labels == label]) for label in np.unique(labels)]
    total = sum(through_kernel(x, beta, x, beta, options) for x, beta in classes) / 2
    for (a, (x, left)), (b, (z, right)) in itertools.combinations(enumerate(classes), 2):
        here, there = left[b - 1] != 0, right[a] != 0
        total += through_kernel(x[here], left[b - 1 : b, here], z[there], right[a : a + 1, there], options)
    return total - float(np.abs(weights).sum())


def regression_objective(vectors: Any, targets: Any, weights: Any, options: SvmSet) -> float:
    """½βᵀKβ + εΣ|β| − yᵀβ"""
    beta = weights.astype(np.float64)
    linear = options.epsilon * np.abs(beta).sum() - (beta @ targets).sum()
    return through_kernel(vectors, beta, vectors, beta, options) / 2 + float(linear)


def squared_residuals(x: Any, y: Any) -> float:
    """Of the best plane. It shows that two readers found the same numbers."""
    x, y = x - x.mean(axis=0), y - y.mean()
    return float(np.sum((x @ np.linalg.solve(x.T @ x, x.T @ y) - y) ** 2))
