"""The manual's C++ comes from the examples, which run as tests, and its links lead somewhere."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


class Manual(unittest.TestCase):
    def test_every_line_of_cpp_is_in_an_example(self):
        examples = [" ".join(path.read_text().split()) for path in ROOT.glob("examples/*.cpp")]
        blocks = [block for page in PAGES for block in re.findall(r"```cpp\n(.*?)```", page.read_text(), re.DOTALL)]
        self.assertTrue(blocks)
        for block in blocks:
            lines = [" ".join(line.split()) for line in block.splitlines()]
            self.assertTrue(any(all(line in example for line in lines) for example in examples), block)

    def test_every_link_names_a_file(self):
        for page in PAGES:
            for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text()):
                self.assertTrue((page.parent / target).exists(), f"{page.name}: {target}")


if __name__ == "__main__":
    unittest.main()
