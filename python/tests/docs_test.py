"""The Python in the manual runs, and prints what the manual says."""

import doctest
import re
from pathlib import Path

import pytest


@pytest.mark.parametrize("page", ["python.md", "migrating.md"])
def test_the_examples(page, tmp_path, monkeypatch):
    text = (Path(__file__).parents[2] / "docs" / page).read_text()
    session = "\n".join(re.findall(r"^```pycon\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    monkeypatch.chdir(tmp_path)
    failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(session, {}, page, page, 0))
    assert tried > 0 and failed == 0
