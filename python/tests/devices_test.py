"""The device `cuda`, and DLPack arrays in its memory, on the emulator."""

import ctypes
import os
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn import datasets
from sklearn.base import clone

import gramian

X, Y = datasets.make_blobs(40, 3, centers=3, cluster_std=3, random_state=0)
CUDA, HOST_TO_DEVICE, THREAD_STREAM = 2, 1, 2


@pytest.fixture(scope="module")
def runtime():
    """Calls a function of the emulator's CUDA runtime. They are not exported, so the symbol table finds them."""
    path = os.environ.get("GRAMIAN_EMULATOR") or pytest.skip("this build has no emulator")
    table = subprocess.run(["nm", "--defined-only", path], check=True, capture_output=True, text=True).stdout
    offsets = {name: int(offset, 16) for offset, _, name in map(str.split, table.splitlines())}
    base = ctypes.cast(ctypes.CDLL(path).gramian_module, ctypes.c_void_p).value - offsets["gramian_module"]

    def call(name, *arguments):
        assert (
            ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * len(arguments))(base + offsets[name])(*arguments) == 0
        )

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAMIAN_CUDA_MODULE", path)
        yield call


class DeviceArray:
    """Like CuPy's. It exports NumPy's description of `host`, with the address and the device changed."""

    def __init__(self, runtime, host):
        self.host, self.shape, self.address = host, host.shape, ctypes.c_void_p()
        runtime("cudaMalloc", ctypes.byref(self.address), host.nbytes)
        runtime("cudaMemcpyAsync", self.address, host.ctypes.data, host.nbytes, HOST_TO_DEVICE, THREAD_STREAM)
        runtime("cudaStreamSynchronize", THREAD_STREAM)

    def __dlpack_device__(self):
        return CUDA, 0

    def __dlpack__(self, stream):
        assert stream == 1
        capsule = self.host.__dlpack__()
        pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
        tensor = pointer_in(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor")
        ctypes.c_void_p.from_address(tensor).value = self.address.value
        ctypes.c_int32.from_address(tensor + 8).value = CUDA
        return capsule

    def __array__(self, *arguments, **options):
        raise TypeError("the host cannot read this array")

    def get(self):
        return self.host


@pytest.mark.parametrize("form", [np.float32, np.asfortranarray])
@pytest.mark.parametrize("estimator", [gramian.SVC(tol=1e-6), gramian.BasisRegression("poly:2")], ids=repr)
def test_device_arrays_are_read_where_they_lie(runtime, estimator, form):
    expected = clone(estimator).set_params(device="cpu").fit(form(X), Y, 1.0 + Y)
    x, y, weights = (DeviceArray(runtime, array) for array in (form(X), Y, 1.0 + Y))
    fitted = clone(estimator).fit(x, y, weights)
    assert fitted.summary_["device"] == "cuda-emulated" and fitted.n_features_in_ == 3
    assert_allclose(fitted.intercept_, expected.intercept_, atol=1e-4)
    assert_allclose(fitted.predict(x), expected.predict(form(X)), atol=1e-4)


def test_device_arrays_that_cannot_be_used_are_refused(runtime):
    with pytest.raises(gramian.OptionError, match="the data are on cuda:0, and device is 'cpu'"):
        gramian.SVC(device="cpu").fit(DeviceArray(runtime, X), Y)
    with pytest.raises(gramian.OptionError, match="float32 or float64"):
        gramian.SVC().fit(DeviceArray(runtime, X.astype(np.int32)), Y)
    with pytest.raises(gramian.OptionError, match="2D"):
        gramian.SVC().fit(DeviceArray(runtime, X[:, 0].copy()), Y)


def test_host_arrays_are_fitted_on_the_device(runtime):
    assert [device.usable for device in gramian.devices()] == [True, True]
    fitted = gramian.SVR(device="cuda", tol=1e-6).fit(X, Y)
    assert fitted.summary_["device"] == "cuda-emulated"
    assert_allclose(fitted.predict(X), gramian.SVR(device="cpu", tol=1e-6).fit(X, Y).predict(X), atol=1e-4)


def test_a_device_that_is_not_there_says_so():
    with pytest.raises(gramian.Error, match="cannot use cuda:99"):
        gramian.SVC(device="cuda:99").fit(X, Y)
