"""A fit lets other threads run, and obeys Ctrl-C."""

import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gramian

RANDOM = np.random.default_rng(0)
# Noise, which takes minutes to fit at a great C.
X, Y = RANDOM.normal(size=(20_000, 10)), RANDOM.integers(2, size=20_000)


@pytest.mark.parametrize("search", [False, True])
def test_ctrl_c_from_another_thread_ends_a_fit(search):
    slow = gramian.SVC(C=1e7, gamma=0.05, device="cpu")
    estimator = gramian.GridSearchCV(slow, {"C": [1e6, 1e7]}) if search else slow
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))  # it can only fire if the GIL is free
    start = time.monotonic()
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            estimator.fit(X, Y)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
    assert time.monotonic() - start < 10
    assert slow.fit(X[:20], Y[:20]).score(X[:20], Y[:20]) == 1


def test_threads_share_a_model():
    model = gramian.SVC().fit(X[:300], Y[:300])
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(model.decision_function, np.split(X[:1600], 16)))
    np.testing.assert_allclose(np.concatenate(parts), model.decision_function(X[:1600]), atol=1e-3)
