#!/usr/bin/env python3
"""Times gramian's SVM beside svm-train and scikit-learn-intelex, on the same cores, and prints a table.

  peers.py GRAMIAN DATA_FOLDER NAME...

It needs svm-train on PATH, and scikit-learn-intelex in this Python. NAME.train and NAME.test are LIBSVM text.
"""

import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from sklearn.datasets import load_svmlight_file
from sklearnex.svm import SVC

# C and gamma, for the RBF kernel.
OPTIONS = {
    "a9a": (1, 0.05),
    "dna": (10, 0.01),
    "fashion-10k": (10, 0.01),
    "fashion-evenodd-20k": (10, 0.01),
    "fashion-shirt": (10, 0.01),
    "letter": (16, 8),
    "satellite": (10, 4),
    "shuttle": (1000, 10),
    "spam": (10, 0.01),
}
CACHE_MIB = 8000
RUNS = 3
T = TypeVar("T")


def timed(work: Callable[[], T]) -> tuple[float, T]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def output_of(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def measure(gramian: str, folder: Path, name: str, model: Path) -> list[str]:
    cost, gamma = OPTIONS[name]
    train = folder / f"{name}.train"

    libsvm, log = timed(lambda: output_of("svm-train", "-m", CACHE_MIB, "-c", cost, "-g", gamma, train, model))
    libsvm_objective = sum(float(value) for value in re.findall(r"obj = (\S+),", log))

    sparse, y = load_svmlight_file(train)
    x = sparse.toarray().astype("float32")
    peer = SVC(C=cost, gamma=gamma, cache_size=CACHE_MIB)
    intelex = statistics.median(timed(lambda: peer.fit(x, y))[0] for _ in range(RUNS))

    fit = (gramian, "fit", "svc", train, "--cost", cost, "--gamma", gamma, "--device", "cpu", "-o", model, "--json")
    runs: list[tuple[float, Any]] = [timed(lambda: json.loads(output_of(*fit))) for _ in range(RUNS)]
    process = statistics.median(seconds for seconds, _ in runs)
    ours = statistics.median(report["seconds"]["fit"] for _, report in runs)
    test = json.loads(output_of(gramian, "predict", model, folder / f"{name}.test", "--device", "cpu", "--json"))
    return [
        f"`{name}`",
        f"{ours:.3g}",
        f"{intelex:.3g} ({intelex / ours:.1f}×)",
        f"{process:.3g}",
        f"{libsvm:.3g} ({libsvm / process:.1f}×)",
        f"{runs[0][1]['objective'] / libsvm_objective - 1:+.0e}",
        f"{100 * test['accuracy']:.2f}%",
    ]


def main(gramian: str, folder: str, *names: str) -> None:
    print("| set | fit | intelex's fit | whole process | `svm-train` | objective against LIBSVM's | test accuracy |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            print("|", " | ".join(measure(gramian, Path(folder), name, Path(scratch, "model"))), "|", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 4 or not set(sys.argv[3:]) <= set(OPTIONS):
        sys.exit(f"{__doc__}\nnames: {' '.join(OPTIONS)}")
    main(*sys.argv[1:])
