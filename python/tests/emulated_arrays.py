"""DLPack arrays in the emulator's device memory."""

import ctypes
import subprocess
from collections.abc import Callable
from typing import Any

import numpy as np

CUDA, HOST_TO_DEVICE, THREAD_STREAM = 2, 1, 2
Runtime = Callable[..., None]


def runtime_of(path: str) -> Runtime:
    """Calls a function of the emulator's CUDA runtime. They are not exported, so the symbol table finds them."""
    table = subprocess.run(["nm", "--defined-only", path], check=True, capture_output=True, text=True).stdout
    offsets = {name: int(offset, 16) for offset, _, name in map(str.split, table.splitlines())}
    base = (ctypes.cast(ctypes.CDLL(path).gramian_module, ctypes.c_void_p).value or 0) - offsets["gramian_module"]

    def call(name: str, *arguments: object) -> None:
        assert (
            ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * len(arguments))(base + offsets[name])(*arguments) == 0
        )

    return call


class DeviceArray:
    """Like CuPy's. It exports NumPy's description of `host`, with the address and the device changed."""

    def __init__(self, runtime: Runtime, host: np.ndarray) -> None:
        self.host, self.shape, self.address = host, host.shape, ctypes.c_void_p()
        runtime("cudaMalloc", ctypes.byref(self.address), host.nbytes)
        runtime("cudaMemcpyAsync", self.address, host.ctypes.data, host.nbytes, HOST_TO_DEVICE, THREAD_STREAM)
        runtime("cudaStreamSynchronize", THREAD_STREAM)

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, 0

    def __dlpack__(self, stream: int) -> Any:
        assert stream == 1
        capsule = self.host.__dlpack__()
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_void_p.from_address(tensor).value = self.address.value
        ctypes.c_int32.from_address(tensor + 8).value = CUDA
        return capsule

    def __array__(self, *arguments: object, **options: object) -> np.ndarray:
        raise TypeError("the host cannot read this array")

    def get(self) -> np.ndarray:
        return self.host
