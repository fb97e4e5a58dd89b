"""Times one peer on one task. The suite starts it with a request in JSON, and reads a JSON line for each finding."""

import json
import logging
import logging.handlers
import multiprocessing
import os
import re
import signal
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

import workloads
from objectives import classifier_objective, regression_objective, squared_residuals
from timings import turns

T = TypeVar("T")
MODULES = {"intelex": "sklearnex.svm", "LIBSVM": "sklearn.svm", "cuML": "cuml.svm", "ThunderSVM": "thundersvm"}
CACHE_MIB = 8000
WARMING_ROWS = 200
# LIBSVM is faster on sparse rows below this density.
SPARSE_DENSITY = 0.15


def tell(stage: str, **fields: object) -> None:
    print(json.dumps({"stage": stage, **fields}), flush=True)


def peak_mib() -> float:
    """Of this process and its workers: the interpreter, the libraries and the data included."""
    family = [os.getpid(), *(child.pid for child in multiprocessing.active_children())]
    statuses = "".join(Path(f"/proc/{pid}/status").read_text() for pid in family)
    return sum(map(int, re.findall(r"VmHWM:\s+(\d+)", statuses))) / 1024


def forget_peak() -> None:
    Path("/proc/self/clear_refs").write_text("5")


@dataclass
class Request:
    side: str
    task: str
    data: str
    budget: float
    limits: dict[str, float]
    workload: str

    def time(self, stage: str, work: Callable[[], T], share: float = 1) -> T:
        """SIGALRM ends the process at the limit, even inside compiled code. One run in time lifts the limit."""
        seconds: list[float] = []
        results: list[T] = []
        for _ in turns(share * self.budget):
            results.clear()
            signal.setitimer(signal.ITIMER_REAL, 0 if seconds else self.limits[stage])
            start = time.perf_counter()
            results.append(work())
            seconds.append(time.perf_counter() - start)
            signal.setitimer(signal.ITIMER_REAL, 0)
        tell(stage, seconds=seconds, peak_mib=peak_mib())
        return results[0]

    def load(self, part: str) -> tuple[Any, Any]:
        x, y = (np.load(f"{self.data}.{part}.{letter}.npy") for letter in "xy")
        # LIBSVM takes only float64, and would convert within its time.
        return (x.astype(np.float64), y) if self.side == "LIBSVM" else (x, y.astype(np.float32))


def listen_to_onedal() -> logging.handlers.BufferingHandler:
    log = logging.handlers.BufferingHandler(capacity=10**6)
    logger = logging.getLogger("sklearnex")
    logger.handlers, logger.propagate = [log], False
    logger.setLevel(logging.INFO)
    return log


def require_onedal(log: logging.handlers.BufferingHandler) -> None:
    """intelex hands what it cannot do to scikit-learn, whose time must not pass for its own."""
    messages = " ".join(record.getMessage() for record in log.buffer)
    if "running accelerated version" not in messages or "fallback" in messages:
        sys.exit(f"oneDAL did not run: {messages}")


def svm(request: Request) -> None:
    from scipy.sparse import csr_matrix

    chosen = workloads.SETS[request.workload]
    cost, gamma, epsilon, degree = chosen
    library = import_module(MODULES[request.side])
    log = listen_to_onedal()
    (dense, y), (test_x, test_y) = request.load("train"), request.load("test")
    x = dense
    if request.side == "LIBSVM" and np.count_nonzero(x) < SPARSE_DENSITY * x.size:
        x, test_x = csr_matrix(x), csr_matrix(test_x)

    options = {"kernel": "rbf", "C": cost, "gamma": gamma, "tol": workloads.TOL, "cache_size": CACHE_MIB}
    if degree:
        options |= {"kernel": "poly", "degree": degree, "coef0": 1}
    model = library.SVC(**options) if epsilon is None else library.SVR(**options, epsilon=epsilon)
    model.fit(x[:WARMING_ROWS], y[:WARMING_ROWS]).predict(test_x[:WARMING_ROWS])

    def objective() -> float:
        weights = model.dual_coef_.toarray() if hasattr(model.dual_coef_, "toarray") else model.dual_coef_
        vectors, labels = dense[model.support_], y[model.support_]
        if epsilon is None:
            return classifier_objective(vectors, labels, weights, chosen)
        return regression_objective(vectors, labels, weights, chosen)

    request.time("fit", lambda: model.fit(x, y))
    if request.side in ("intelex", "LIBSVM"):
        tell("fit", objective=objective())
    forget_peak()
    errors = np.asarray(request.time("predict", lambda: model.predict(test_x), share=0.4), dtype=np.float64) - test_y
    score = {"accuracy": np.mean(errors == 0)} if epsilon is None else {"rmse": np.sqrt(np.mean(errors**2))}
    for stage in request.limits:
        tell(stage, **score)
    if request.side == "intelex":
        require_onedal(log)


def search(request: Request) -> None:
    """Like gramian's, its time includes the last fit, to all the rows. Starting the workers does not count."""
    from sklearn.model_selection import GridSearchCV, StratifiedKFold

    machine = import_module(MODULES[request.side]).SVC(tol=workloads.TOL, cache_size=CACHE_MIB)
    log = listen_to_onedal()
    (x, y), (test_x, test_y) = request.load("train"), request.load("test")
    grid = {"C": workloads.SEARCH_COSTS, "gamma": workloads.SEARCH_GAMMAS}
    folds = StratifiedKFold(workloads.SEARCH_FOLDS, shuffle=True, random_state=0)
    searcher = GridSearchCV(machine, grid, cv=folds, n_jobs=-1, error_score="raise")
    searcher.fit(x[:WARMING_ROWS], y[:WARMING_ROWS])
    request.time("search", lambda: searcher.fit(x, y))
    tell("search", accuracy=searcher.score(test_x, test_y))
    if request.side == "intelex":
        require_onedal(log)


def least_squares(request: Request) -> None:
    from scipy.linalg import cho_factor, cho_solve
    from sklearn.preprocessing import PolynomialFeatures

    x, y, test_x, test_y = (np.load(f"{request.data}.{part}.{c}.npy") for part in ("train", "test") for c in "xy")
    expand = PolynomialFeatures(workloads.POLYNOMIAL_DEGREE, order="F").fit_transform

    def solve() -> tuple[Any, Any]:
        phi = expand(x)
        return phi, cho_solve(cho_factor(phi.T @ phi, overwrite_a=True, check_finite=False), phi.T @ y)

    phi, weights = request.time("fit", solve)
    rmse = np.sqrt(np.mean((expand(test_x) @ weights - test_y) ** 2))
    tell("fit", objective=np.sum((phi @ weights - y) ** 2), rmse=rmse)


def read_csv(request: Request) -> None:
    import pandas

    engine = "pyarrow" if "pyarrow" in request.side else "c"
    table = request.time("read", lambda: pandas.read_csv(request.data, engine=engine)).to_numpy()
    tell("read", objective=squared_residuals(table[:, :-1], table[:, -1]))


def read_libsvm(request: Request) -> None:
    from sklearn.datasets import load_svmlight_file

    x, y = request.time("read", lambda: load_svmlight_file(request.data))
    tell("read", objective=squared_residuals(x.toarray(), y))


if __name__ == "__main__":
    asked = Request(**json.loads(sys.argv[1]))
    {task.__name__: task for task in (svm, search, least_squares, read_csv, read_libsvm)}[asked.task](asked)
