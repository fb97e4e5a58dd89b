"""compare_devices.py PROGRAM DATA_FOLDER GPU: fits each data set on the CPU and on the GPU, and compares the answers.

A rehearsal, on the GPU cuda-emulated, makes a small set of its own.
"""

import json
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

# Each set's cost and gamma.
SETS = {"letter": (16, 8), "shuttle": (1000, 10), "satellite": (10, 4), "dna": (10, 0.01), "spam": (10, 0.01)}
# Both fits stop at a `tol` of 0.001. That moves the objective by less than the first, and only rows on the boundary.
MOST_OBJECTIVE_ERROR = 1e-4
MOST_CHANGED_LABELS = 0.002


def write_rehearsal_set(folder: Path) -> None:
    """It is wide enough for cuBLAS."""
    draw = random.Random(1)
    for part, rows in ("train", 300), ("test", 50):
        lines = (
            f"{row % 2} " + " ".join(f"{c}:{draw.gauss(0.3 * (row % 2), 1):.3f}" for c in range(1, 131))
            for row in range(rows)
        )
        (folder / f"seeded.{part}").write_text("\n".join(lines) + "\n")


def fit_and_predict(program: str, stem: Path, options: list[str], scratch: Path) -> tuple[dict[str, Any], list[str]]:
    model, labels = scratch / "model", scratch / "labels"
    fit = [program, "fit", "svc", f"{stem}.train", *options, "--json", "-o", str(model)]
    summary = json.loads(subprocess.run(fit, check=True, stdout=subprocess.PIPE).stdout)
    predict = [program, "predict", str(model), f"{stem}.test", *options[-2:], "-o", str(labels)]
    subprocess.run(predict, check=True, capture_output=True)
    return summary, labels.read_text().splitlines()


def agree(program: str, stem: Path, cost: float, gamma: float, gpu: str, scratch: Path) -> bool:
    options = ["--cost", str(cost), "--gamma", str(gamma), "--device"]
    on_cpu, expected = fit_and_predict(program, stem, [*options, "cpu"], scratch)
    on_gpu, found = fit_and_predict(program, stem, [*options, "cuda"], scratch)
    error = abs(on_gpu["objective"] / on_cpu["objective"] - 1)
    changed = sum(a != b for a, b in zip(expected, found, strict=True))
    good = on_gpu["device"] == gpu and error <= MOST_OBJECTIVE_ERROR and changed <= MOST_CHANGED_LABELS * len(found)
    cpu_seconds, gpu_seconds = on_cpu["seconds"]["fit"], on_gpu["seconds"]["fit"]
    print(
        f"{stem.name:<10} {cpu_seconds:.3f} s on cpu, {gpu_seconds:.3f} s on {on_gpu['device']}; "
        f"objectives differ by {error:.1e}, and {changed} of {len(found)} labels: {'agree' if good else 'FAILED'}",
        flush=True,
    )
    return bool(good)


def main(program: str, folder: str, gpu: str) -> int:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        sets = {Path(folder, stem): settings for stem, settings in SETS.items()}
        if gpu == "cuda-emulated":
            write_rehearsal_set(scratch)
            sets = {scratch / "seeded": (10, 0.01)}
        results = [agree(program, stem, cost, gamma, gpu, scratch) for stem, (cost, gamma) in sets.items()]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
