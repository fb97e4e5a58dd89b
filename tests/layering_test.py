"""Includes point one way, as docs/architecture.md draws them, and ranks stay in their own folder."""

import re
import unittest
from collections.abc import Iterator
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MOST_FILES = 25

# Each layer, with those directly below it. It may include itself, these, and whatever they may include.
BELOW = {
    "kernels/common": [],
    "kernels/backend": ["kernels/common"],
    "kernels/cpu": ["kernels/backend"],
    "kernels/cuda": ["kernels/backend"],
    "src/support": [],
    "src/options": ["src/support", "kernels/common"],
    "src/ranks/collective": [],
    "src/runtime": ["src/ranks/collective", "src/options", "kernels/backend"],
    "src/data": ["src/runtime"],
    "src/io": ["src/data"],
    "src/ranks": ["src/data"],
    "src/ranks/reading": ["src/ranks", "src/io"],
    "src/training": ["src/ranks"],
    "src/basis": ["src/training"],
    "src/engines": ["src/basis"],
    "src/kernel_model": ["src/engines"],
    "src/linear": ["src/kernel_model"],
    "src/svm": ["src/kernel_model"],
    "src/model": ["src/linear", "src/svm"],
    "src/libsvm": ["src/model"],
    "src/tune": ["src/model"],
    "src/cli": ["src/options", "src/ranks/collective"],
}

# Only these may pass messages. All else asks a RowSplit for sums and lists over the rows. The context holds the
# communicator, the program starts the ranks and gathers their output, and the interior point sums in every step.
USERS_OF_GROUP = ("src/ranks/", "src/runtime/", "src/cli/", "src/engines/dual/interior_point/")


def sources(*folders: str) -> Iterator[tuple[str, str]]:
    """The name and the code, without its comments, of each source file."""
    for folder in folders:
        for path in sorted((ROOT / folder).rglob("*")):
            if path.suffix in (".h", ".hpp", ".cpp", ".cu", ".cuh"):
                yield str(path.relative_to(ROOT)), re.sub(r"//.*", "", path.read_text())


def layer_of(name: str) -> str:
    return max((layer for layer in BELOW if name.startswith(layer + "/")), key=len)


class Layering(unittest.TestCase):
    def test_every_folder_has_a_rule(self) -> None:
        folders = {path for top in ("kernels", "src") for path in (ROOT / top).iterdir() if path.is_dir()}
        self.assertEqual({str(path.relative_to(ROOT)) for path in folders} - set(BELOW), set())

    def test_each_layer_includes_only_those_below(self) -> None:
        allowed: dict[str, set[str]] = {}
        for layer in TopologicalSorter(BELOW).static_order():  # this fails if the rules have a cycle
            allowed[layer] = {layer}.union(*(allowed[lower] for lower in BELOW[layer]))
        for name, code in sources("kernels", "src"):
            for header in re.findall(r'^#include "(.+)"', code, re.MULTILINE):
                top = "src" if (ROOT / "src" / header).exists() else "kernels"
                self.assertIn(layer_of(f"{top}/{header}"), allowed[layer_of(name)], f"{name} includes {header}")

    def test_only_a_few_folders_know_the_group_of_ranks(self) -> None:
        use = re.compile(r"\bGroup\b|\bgroup\(\)|\bsplit_?\.group\b|ranks/collective")
        strays = [name for name, code in sources("kernels", "src") if use.search(code)]
        self.assertEqual([name for name in strays if not name.startswith(USERS_OF_GROUP)], [])

    def test_no_folder_is_crowded(self) -> None:
        for top in (ROOT / "kernels", ROOT / "src"):
            for folder in filter(Path.is_dir, [top, *top.rglob("*")]):
                self.assertLessEqual(sum(path.is_file() for path in folder.iterdir()), MOST_FILES, folder)

    def test_public_headers_need_only_the_standard_library(self) -> None:
        for name, code in sources("include"):
            for header in re.findall(r"^#include (.+?)\s*$", code, re.MULTILINE):
                if (name, header) != ("include/gramian/mpi.hpp", "<mpi.h>"):
                    self.assertRegex(header, r"^<(gramian/(?!mpi)\w+\.hpp|\w+)>$", name)

    def test_the_engines_see_no_device_library(self) -> None:
        for name, code in sources("src"):
            for header in re.findall(r"^#include <(.+)>", code, re.MULTILINE):
                self.assertNotRegex(header, "^(cuda|cublas|cusolver|thrust|hwy|cblas|lapack|mpi)", name)


if __name__ == "__main__":
    unittest.main()
