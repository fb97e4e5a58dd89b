"""Includes point one way, as docs/architecture.md draws them."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BACKEND = {"backend", "common"}
RUNTIME = BACKEND | {"support", "options", "runtime", "ranks"}
DATA = RUNTIME | {"data", "io", "training"}
ENGINES = DATA | {"basis", "engines"}
MODELS = ENGINES | {"kernel_model", "linear", "svm"}
ALLOWED = {
    "include/gramian": set(),
    "kernels/common": {"common"},
    "kernels/backend": BACKEND,
    "kernels/cpu": BACKEND | {"cpu"},
    "kernels/cuda": BACKEND | {"cuda"},
    "src/support": {"support"},
    "src/options": {"common", "support", "options"},
    "src/runtime": RUNTIME,
    "src/data": DATA,
    "src/io": DATA,
    "src/training": DATA,
    "src/ranks": DATA,
    "src/basis": DATA | {"basis"},
    "src/engines": ENGINES,
    "src/kernel_model": ENGINES | {"kernel_model", "linear"},
    "src/linear": ENGINES | {"kernel_model", "linear"},
    "src/svm": MODELS,
    "src/model": MODELS | {"model"},
    "src/libsvm": MODELS | {"model", "libsvm"},
    "src/tune": MODELS | {"model", "tune"},
    "src/cli": {"support", "options", "ranks", "cli"},
}


def includes(folder, pattern):
    for path in (ROOT / folder).rglob("*.*"):
        for name in re.findall(pattern, path.read_text(), re.MULTILINE):
            yield path, name


class Layering(unittest.TestCase):
    def test_every_folder_has_a_rule(self):
        folders = {path for top in ("include", "kernels", "src") for path in (ROOT / top).iterdir() if path.is_dir()}
        self.assertEqual({str(path.relative_to(ROOT)) for path in folders}, set(ALLOWED))

    def test_each_layer_includes_only_those_below(self):
        for folder, allowed in ALLOWED.items():
            for path, name in includes(folder, r'^#include "([^"/]+)'):
                self.assertIn(name, allowed, path)

    def test_public_headers_need_only_the_standard_library(self):
        for path, name in includes("include", r"^#include <(.+)>"):
            if (path.name, name) != ("mpi.hpp", "mpi.h"):
                self.assertRegex(name, r"^(gramian/(?!mpi)\w+\.hpp|\w+)$", path)

    def test_the_engines_see_no_device_library(self):
        for path, name in includes("src", r"^#include <(.+)>"):
            self.assertNotRegex(name, "^(cuda|cublas|cusolver|thrust|hwy|cblas|lapack|mpi)", path)


if __name__ == "__main__":
    unittest.main()
