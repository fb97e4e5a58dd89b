"""The suite's inputs. Each is made on first use and kept; none of that is timed."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

import workloads

MAKE_DATA = Path(__file__).resolve().parents[2] / "tools" / "make_data"
PARTS = ("train.x", "train.y", "test.x", "test.y")
TEST_ROWS = 10_000
DISTINCT_LINES = 10_000


class UnavailableError(Exception):
    """The rows that need this input are skipped."""


def noisy_sine(rows: int, columns: int, seed: int) -> tuple[Any, Any]:
    generator = np.random.default_rng(seed)
    x = generator.uniform(-1, 1, (rows, columns))
    return x, np.sin(x.sum(axis=1)) + 0.1 * generator.standard_normal(rows)


def files_of(stem: Path) -> list[Path]:
    return [Path(f"{stem}.{part}.npy") for part in PARTS]


def save_arrays(stem: Path, arrays: list[Any]) -> None:
    for path, array in zip(files_of(stem), arrays):
        partial = path.with_suffix(".partial.npy")
        np.save(partial, array)
        partial.rename(path)


def fetch(what: str, command: list[str | Path], folder: str | None = None) -> None:
    if subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL).returncode != 0:
        raise UnavailableError(f"{what} could not be fetched")


class DataFolder:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.made = root / "suite"
        self.made.mkdir(parents=True, exist_ok=True)

    def texts(self, name: str) -> list[Path]:
        """The training and the test rows, in LIBSVM text."""
        paths = [self.root / f"{name}.{part}" for part in ("train", "test")]
        if not all(path.exists() for path in paths):
            if name == "a9a":
                raise UnavailableError("put LIBSVM's a9a and a9a.t in the data folder, as a9a.train and a9a.test")
            fetch(name, [sys.executable, MAKE_DATA, self.root, name])
        return paths

    def arrays(self, name: str) -> Path:
        """The stem of the same rows as .npy files, rounded to float32, from which every side starts."""
        name = name.partition(":")[0]
        sources, stem = self.texts(name), self.made / name
        newest = max(source.stat().st_mtime for source in sources)
        if not all(path.exists() and path.stat().st_mtime >= newest for path in files_of(stem)):
            from sklearn.datasets import load_svmlight_files

            x, y, test_x, test_y = load_svmlight_files(sources, dtype=np.float32, zero_based=False)
            y, test_y = (targets.astype(np.float32).astype(np.float64) for targets in (y, test_y))
            save_arrays(stem, [x.toarray(), y, test_x.toarray(), test_y])
        return stem

    def large(self, name: str, rows: int) -> Path:
        """The stem of the first training rows of a large set, and of all its test rows."""
        stem = self.made / f"{name}-{rows}"
        if not all(path.exists() for path in files_of(stem)):
            fetch(name, [sys.executable, MAKE_DATA.with_name("make_large"), self.root, name])
            train, test = (np.load(self.root / f"{name}.{part}.npy", mmap_mode="r") for part in ("train", "test"))
            arrays = [train[:rows, :-1], train[:rows, -1], test[:, :-1], test[:, -1]]
            save_arrays(stem, [np.ascontiguousarray(array) for array in arrays])
        return stem

    def wide(self, name: str) -> list[Path]:
        """The training and the test rows of a large sparse set, in LIBSVM text."""
        fetch(name, [sys.executable, MAKE_DATA.with_name("make_large"), self.root, name])
        return [self.root / f"{name}.{part}" for part in ("train", "test")]

    def polynomial(self, rows: int = workloads.POLYNOMIAL_SHAPE[0]) -> Path:
        """The stem of the least-squares rows, in float64."""
        columns = workloads.POLYNOMIAL_SHAPE[1]
        stem = self.made / f"sine-{rows}x{columns}"
        if not all(path.exists() for path in files_of(stem)):
            save_arrays(stem, [*noisy_sine(rows, columns, 0), *noisy_sine(TEST_ROWS, columns, 1)])
        return stem

    def long_text(self, form: str) -> Path:
        """`form` is csv or libsvm. The lines repeat, which no reader notices."""
        path = self.made / f"sine-{workloads.TEXT_BYTES}.{form}"
        if not path.exists():
            x, y = noisy_sine(DISTINCT_LINES, workloads.TEXT_COLUMNS, 2)
            if form == "csv":
                header = "".join(f"x{k + 1}," for k in range(workloads.TEXT_COLUMNS)) + "y\n"
                lines = ["".join(f"{v:.6g}," for v in row) + f"{t:.6g}\n" for row, t in zip(x, y)]
            else:
                header = ""
                lines = [f"{t:.6g}{''.join(f' {k}:{v:.6g}' for k, v in enumerate(r, 1))}\n" for r, t in zip(x, y)]
            block = "".join(lines)
            partial = path.with_suffix(".partial")
            partial.write_text(header + block * round(workloads.TEXT_BYTES / len(block)))
            partial.rename(path)
        return path

    def heart_scale(self) -> Path:
        """Debian ships it among LIBLINEAR's examples."""
        path = self.root / "heart_scale"
        if not path.exists():
            with tempfile.TemporaryDirectory() as work:
                fetch(
                    path.name, ["apt-get", "-qq", "-o", "APT::Sandbox::User=root", "download", "liblinear-tools"], work
                )
                fetch(path.name, ["dpkg", "-x", next(Path(work).glob("*.deb")), "."], work)
                example = Path(work, "usr/share/doc/liblinear-tools/examples/heart_scale")
                if not example.exists():
                    raise UnavailableError("put LIBSVM's heart_scale in the data folder")
                path.write_bytes(example.read_bytes())
        return path
