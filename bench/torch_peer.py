#!/usr/bin/env python3
"""A GPU's ceilings, and PyTorch's time on the work of gramian_bench's rows of the same names."""

import itertools
import math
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


def expand(x: torch.Tensor, degree: int) -> torch.Tensor:
    """Φ's transpose. Each monomial is an earlier one times a column."""
    rows, columns = x.shape
    terms = [t for d in range(degree + 1) for t in itertools.combinations_with_replacement(range(columns), d)]
    place = {term: k for k, term in enumerate(terms)}
    inputs = x.T.contiguous()
    phi = torch.empty(len(terms), rows, dtype=x.dtype, device=x.device)
    phi[0] = 1
    for term in terms[1:]:
        torch.mul(phi[place[term[:-1]]], inputs[term[-1]], out=phi[place[term]])
    return phi


def design_matrix(rows: int, columns: int, degree: int) -> None:
    x = 2 * torch.rand(rows, columns, dtype=torch.float64, device="cuda") - 1
    moved = 8 * rows * (columns + math.comb(columns + degree, degree))
    show(f"design_matrix/{rows}/{columns}/{degree}", lambda: expand(x, degree), moved, "GB/s")


def least_squares(rows: int, columns: int, degree: int) -> None:
    x = 2 * torch.rand(rows, columns, dtype=torch.float64) - 1
    y = 2 * torch.rand(rows, dtype=torch.float64) - 1
    terms = math.comb(columns + degree, degree)

    def fit() -> object:
        phi = expand(x.cuda(), degree)
        return torch.cholesky_solve((phi @ y.cuda())[:, None], torch.linalg.cholesky(phi @ phi.T)).cpu()

    show(f"fit_least_squares/{rows}/{columns}/{degree}", fit, rows * terms * (terms + 1), "GFLOP/s")


def bare_product(points: int, columns: int, sources: int) -> None:
    """cuBLAS's rate for the product inside a kernel tile, in float32."""
    x = 2 * torch.rand(points, columns, device="cuda") - 1
    tile = torch.empty(points, sources, device="cuda")
    flops = 2 * sources * points * columns
    show(f"ceiling_rbf_tile/{points}/{columns}", lambda: torch.mm(x, x[:sources].T, out=tile), flops, "GFLOP/s")


def kernel_sums(name: str, points: int, columns: int, sources: int) -> None:
    x = 2 * torch.rand(points, columns, device="cuda") - 1
    halves = x.square().sum(1) / 2
    weights = torch.rand(sources, device="cuda")

    def sums() -> object:
        return ((x @ x[:sources].T - halves[:, None] - halves[:sources]).div_(columns).exp_() @ weights).cpu()

    show(f"{name}/{points}/{columns}", sums, 2 * sources * points * columns, "GFLOP/s")


if __name__ == "__main__":
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    ceilings()
    bare_product(60_000, 784, 4096)
    design_matrix(1_000_000, 10, 3)
    least_squares(10_000_000, 10, 3)
    kernel_sums("kernel_sums_float32", 200_000, 16, 512)
    kernel_sums("kernel_sums_float32", 200_000, 784, 512)
    kernel_sums("rbf_tile", 60_000, 784, 4096)
