"""device_arrays.py GPU LIBRARY...: fits arrays that lie on the GPU, and compares the models with the CPU's.

A library is torch, cupy or, in a rehearsal, emulated. The status is 77 if something could not be imported.
"""

import os
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

NOT_RUN = 77


def uploader(library: str) -> Callable[[Any], Any]:
    """What makes a NumPy array into one of the library's, on the GPU."""
    if library == "emulated":
        emulated = import_module("emulated_arrays")
        return partial(emulated.DeviceArray, emulated.runtime_of(os.environ["GRAMIAN_CUDA_MODULE"]))
    module = import_module(library)
    upload: Callable[[Any], Any] = partial(module.as_tensor, device="cuda") if library == "torch" else module.asarray
    return upload


def agrees(library: str, gpu: str) -> bool:
    np, gramian, upload = import_module("numpy"), import_module("gramian"), uploader(library)
    draw = np.random.default_rng(0)
    x = draw.normal(size=(80, 3))
    y = np.sin(x[:, 0]) + x[:, 1] * x[:, 2]
    good = True
    for make in partial(gramian.SVR, tol=1e-6), partial(gramian.BasisRegression, "poly:2"):
        for rows in x.astype(np.float32), np.asfortranarray(x):
            expected = make(device="cpu").fit(rows, y).predict(rows)
            fitted = make().fit(upload(rows), upload(y))
            error = np.abs(fitted.predict(upload(rows)) - expected).max()
            print(
                f"{library}: {type(fitted).__name__}, {rows.dtype}, on {fitted.summary_['device']}: off by {error:.1e}"
            )
            good = good and error <= 1e-4 and fitted.summary_["device"] == gpu
    return good


def main(gpu: str, *libraries: str) -> int:
    statuses = []
    for library in libraries:
        try:
            statuses.append(0 if agrees(library, gpu) else 1)
        except ImportError as error:
            print(f"{library} was not tried: {error}")
            statuses.append(NOT_RUN)
    return 1 if 1 in statuses else max(statuses)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
