"""wide_peers.py PROBLEM FILE OBJECTIVE: times the peers on one problem, and prints a line of JSON for each.

Peers stop by different rules, so each goes down a ladder of tolerances. Its time is that of the first whose answer has
at most OBJECTIVE, by gramian's definition. With `dsyrk` alone, it prints the rate of that BLAS call.
"""

import json
import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.linalg.blas import dsyrk
from scipy.special import logsumexp
from sklearn import linear_model
from sklearn.datasets import load_svmlight_file

from peer_process import forget_peak, peak_mib
from timings import Timing, turns
from wide_problems import PROBLEMS, Problem

TOLERANCES = [10 ** (-k / 2) for k in range(17)]
# A peer is not given a tighter tolerance once a fit has taken this long: for two classes, and for more.
PATIENCE, LONG_PATIENCE = 15, 120
BUDGET = 2.0
# The coefficients, with a column for each class if there are over two, and the intercepts.
Answer = tuple[Any, Any]
Solver = Callable[[float], Answer]


def objective(problem: Problem, x: Any, y: Any, answer: Answer) -> float:
    w, intercept = answer
    f, squares, lasso = x @ w + intercept, (w * w).sum(), problem.lasso * np.abs(w).sum()
    if problem.kind == "svc":
        power = 1 if problem.loss == "hinge" else 2
        return float(squares / 2 + problem.cost * (np.maximum(0, 1 - y * f) ** power).sum())
    if problem.kind == "least-squares":
        return float(((y - f) ** 2).sum() + problem.ridge * squares + lasso)
    if f.ndim == 1:
        losses = np.logaddexp(0, -y * f)
    else:
        losses = logsumexp(f, axis=1) - f[np.arange(len(y)), np.unique(y, return_inverse=True)[1]]
    return float(losses.sum() + problem.ridge * squares / 2 + lasso)


def by_liblinear(flags: str, x: Any, y: Any) -> tuple[str, Solver]:
    from liblinear import liblinearutil as liblinear

    rows = liblinear.problem(y, x, bias=1)
    threads = len(os.sched_getaffinity(0))

    def solve(tol: float) -> Answer:
        model = liblinear.train(rows, liblinear.parameter(f"{flags} -B 1 -e {tol} -m {threads} -q"))
        sign = 1 if model.is_regression_model() else model.label[0]
        w = sign * np.ctypeslib.as_array(model.w, (x.shape[1] + 1,))
        return w[:-1], w[-1]

    return f"LIBLINEAR {flags}", solve


def by_estimator(side: str, estimator: Any, x: Any, y: Any) -> tuple[str, Solver]:
    def solve(tol: float) -> Answer:
        estimator.set_params(tol=tol, max_iter=10_000).fit(x, y)
        return np.squeeze(estimator.coef_.T), np.squeeze(estimator.intercept_)

    return side, solve


def solvers(problem: Problem, x: Any, y: Any) -> Iterator[tuple[str, Solver]]:
    """LIBLINEAR's -R leaves the intercept free, where its solver allows."""
    if problem.kind == "svc":
        for solver in ["3"] if problem.loss == "hinge" else ["1", "2 -R"]:
            yield by_liblinear(f"-s {solver} -c {problem.cost}", x, y)
    elif problem.kind == "logistic" and problem.lasso:
        yield by_liblinear(f"-s 6 -R -c {1 / problem.lasso}", x, y)
    elif problem.kind == "logistic":
        two_classes = len(np.unique(y)) == 2
        if two_classes:
            yield by_liblinear(f"-s 0 -R -c {1 / problem.ridge}", x, y)
        for solver in ["newton-cg"] if two_classes else ["newton-cg", "lbfgs"]:
            estimator = linear_model.LogisticRegression(C=1 / problem.ridge, solver=solver)
            yield by_estimator(f"scikit-learn {solver}", estimator, x, y)
    elif problem.lasso:
        import skglm

        alpha = problem.lasso / (2 * len(y))
        yield by_estimator("skglm", skglm.Lasso(alpha=alpha), x, y)
        yield by_estimator("scikit-learn", linear_model.Lasso(alpha=alpha), x, y)
    else:
        yield by_liblinear(f"-s 11 -R -p 0 -c {1 / (2 * problem.ridge)}", x, y)
        yield by_estimator("scikit-learn", linear_model.Ridge(alpha=problem.ridge, solver="sparse_cg"), x, y)


def timed(work: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work(*arguments)
    return time.perf_counter() - start, result


def race(side: str, solve: Solver, value_of: Callable[[Answer], float], goal: float, patience: float) -> Timing:
    forget_peak()
    solve(TOLERANCES[0])  # untimed, since skglm compiles its code
    for tol in TOLERANCES:
        seconds, answer = timed(solve, tol)
        if (value := value_of(answer)) <= goal:
            again = [timed(solve, tol)[0] for _ in turns(BUDGET)] if seconds < PATIENCE else []
            return Timing(f"{side}, tol {tol:.1g}", [seconds, *again], peak_mib(), value)
        if seconds > patience:
            break
    return Timing(side, note=f"only {value:.7g} at tol {tol:.1g}, after {seconds:.3g} s")


def dsyrk_rate(rows: int = 8000, terms: int = 4000) -> float:
    """Of rows · terms² operations, the most in a second."""
    block = np.asfortranarray(np.random.default_rng(0).random((terms, rows)))
    return rows * terms**2 / min(timed(dsyrk, 1.0, block)[0] for _ in range(3))


def main(name: str, path: str, goal: str) -> None:
    problem = PROBLEMS[name]
    x, y = load_svmlight_file(path, zero_based=False)
    x.indices, x.indptr = x.indices.astype(np.int32), x.indptr.astype(np.int32)
    patience = PATIENCE if len(np.unique(y)) == 2 else LONG_PATIENCE
    for side, solve in solvers(problem, x, y):
        timing = race(side, solve, lambda answer: objective(problem, x, y, answer), float(goal), patience)
        print(json.dumps(asdict(timing)), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:] == ["dsyrk"]:
        print(dsyrk_rate())
    else:
        main(*sys.argv[1:])
