"""The device `cuda`, and DLPack arrays in its memory, on the emulator."""

import os
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import pytest
from emulated_arrays import DeviceArray, runtime_of
from numpy.testing import assert_allclose
from sklearn import datasets
from sklearn.base import clone

import gramian

X, Y = datasets.make_blobs(40, 3, centers=3, cluster_std=3, random_state=0)


@pytest.fixture(scope="module")
def runtime():
    path = os.environ.get("GRAMIAN_EMULATOR") or pytest.skip("this build has no emulator")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GRAMIAN_CUDA_MODULE", path)
        yield runtime_of(path)


@pytest.mark.parametrize("form", [np.float32, np.asfortranarray])
@pytest.mark.parametrize("estimator", [gramian.SVC(tol=1e-6), gramian.BasisRegression("poly:2")], ids=repr)
def test_device_arrays_are_read_where_they_lie(runtime, estimator, form):
    expected = clone(estimator).set_params(device="cpu").fit(form(X), Y, 1.0 + Y)
    x, y, weights = (DeviceArray(runtime, array) for array in (form(X), Y, 1.0 + Y))
    fitted = clone(estimator).fit(x, y, weights)
    assert fitted.summary_["device"] == "cuda-emulated" and fitted.n_features_in_ == 3
    assert_allclose(fitted.intercept_, expected.intercept_, atol=1e-4)
    assert_allclose(fitted.predict(x), expected.predict(form(X)), atol=1e-4)


def test_a_tensor_is_exported_while_its_gpu_is_the_current_one(runtime, monkeypatch):
    current = ["another GPU"]

    class Tensor(DeviceArray):
        device = "its own GPU"

        def __dlpack__(self, stream):
            if current[-1] != self.device:
                raise BufferError("as PyTorch does")
            return super().__dlpack__(stream)

    @contextmanager
    def device(chosen):
        current.append(chosen)
        yield
        current.pop()

    torch = SimpleNamespace(Tensor=Tensor, cuda=SimpleNamespace(device=device))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "torch", torch)
        fitted = gramian.SVC().fit(Tensor(runtime, X), Y)
    assert fitted.summary_["device"] == "cuda-emulated" and current == ["another GPU"]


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
