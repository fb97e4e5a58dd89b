"""Where a call runs."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from . import _native


class Device(NamedTuple):
    name: str
    usable: bool
    description: str


def devices() -> list[Device]:
    """The CPU, then each GPU. Where there is none, an unusable entry named "cuda" says why."""
    return [Device(*found) for found in _native.devices()]


class _Kept(threading.local):
    """A thread's latest context on a GPU, where starting another would cost more than many a prediction."""

    def __init__(self) -> None:
        self.contexts: dict[object, _native.Context] = {}


_kept = _Kept()


@contextmanager
def context_for(device: str, seed: int, data_gpu: int | None) -> Iterator[_native.Context]:
    """A context for one call. `data_gpu` is the number of the GPU that holds the data, if one does."""
    if not isinstance(device, str):
        raise _native.OptionError(f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N'; got {device!r}")
    if data_gpu is not None:
        if device not in ("auto", "cuda", f"cuda:{data_gpu}"):
            raise _native.OptionError(f"the data are on cuda:{data_gpu}, and device is {device!r}")
        device = f"cuda:{data_gpu}"
    settings = (device, seed, data_gpu is not None)
    key = (os.getpid(), *settings)
    # It is taken out while in use, as a signal handler may make a call of its own.
    context = _kept.contexts.pop(key, None)
    was_kept = context is not None
    context = context or _native.Context(*settings)
    try:
        yield context
    finally:
        if was_kept or context.device != "cpu":
            _kept.contexts = {key: context}
