#!/usr/bin/env python3
"""A GPU's ceilings, and PyTorch's time on the work of gramian_bench's rows of the same names."""

import itertools
import statistics
import time
from collections.abc import Callable

import torch


def seconds(work: Callable[[], object]) -> float:
    """The median of five runs, after one that starts the libraries."""
    times = []
    for _ in range(6):
        torch.cuda.synchronize()
        start = time.perf_counter()
        work()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def show(name: str, work: Callable[[], object], amount: float, unit: str) -> None:
    taken = seconds(work)
    print(f"{name:<50} {1000 * taken:10.2f} ms {amount / taken / 1e9:10.0f} {unit}", flush=True)


def ceilings() -> None:
    source = torch.ones(1 << 28, device="cuda")
    target = torch.empty_like(source)
    show("ceiling_copy", lambda: target.copy_(source), 2 * source.nbytes, "GB/s")
    pinned = torch.ones(1 << 26).pin_memory()
    show("ceiling_upload", lambda: pinned.cuda(non_blocking=True), pinned.nbytes, "GB/s")
    single = torch.randn(8192, 8192, device="cuda")
    double = single.double()
    show("ceiling_sgemm", lambda: single @ single, 2 * 8192**3, "GFLOP/s")
    show("ceiling_dgemm", lambda: double @ double, 2 * 8192**3, "GFLOP/s")


def least_squares(rows: int, columns: int, degree: int) -> None:
    x = 2 * torch.rand(rows, columns, dtype=torch.float64) - 1
    y = 2 * torch.rand(rows, dtype=torch.float64) - 1
    terms = [t for d in range(degree + 1) for t in itertools.combinations_with_replacement(range(columns), d)]
    place = {term: k for k, term in enumerate(terms)}

    def fit() -> object:
        inputs = x.cuda().T.contiguous()
        phi = torch.empty(len(terms), rows, dtype=torch.float64, device="cuda")
        phi[0] = 1
        for term in terms[1:]:
            torch.mul(phi[place[term[:-1]]], inputs[term[-1]], out=phi[place[term]])
        return torch.cholesky_solve((phi @ y.cuda())[:, None], torch.linalg.cholesky(phi @ phi.T)).cpu()

    show(f"fit_least_squares/{rows}/{columns}/{degree}", fit, rows * len(terms) * (len(terms) + 1), "GFLOP/s")


def kernel_sums(points: int, columns: int) -> None:
    x = 2 * torch.rand(points, columns, device="cuda") - 1
    halves = x.square().sum(1) / 2
    weights = torch.rand(512, device="cuda")

    def sums() -> object:
        return ((x @ x[:512].T - halves[:, None] - halves[:512]).div_(columns).exp_() @ weights).cpu()

    show(f"kernel_sums_float32/{points}/{columns}", sums, 2 * 512 * points * columns, "GFLOP/s")


if __name__ == "__main__":
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    ceilings()
    least_squares(10_000_000, 10, 3)
    kernel_sums(200_000, 16)
    kernel_sums(200_000, 784)
