"""The GPU bundle, rehearsed on the emulator: it passes, and each planted fault fails it. BUILD names a build."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

RUN = Path(__file__).resolve().parents[2] / "tools/bundle/run"


def rehearse(*steps, **variables):
    """The status, the verdict of each step, and the report."""
    with tempfile.TemporaryDirectory() as out:
        command = [RUN, "--emulated", os.environ["BUILD"], *steps]
        done = subprocess.run(command, env={**os.environ, "OUT": out, **variables}, capture_output=True, check=False)
        report = Path(out, "report.txt").read_text()
    return done.returncode, dict(re.findall(r"^== (\S+) .*\): (.*?)(?:, \d+ s)?$", report, re.MULTILINE)), report


class Bundle(unittest.TestCase):
    def test_every_step_passes(self):
        status, verdicts, report = rehearse()
        self.assertEqual((status, len(verdicts), set(verdicts.values())), (0, 11, {"passed"}), report)

    def test_products_that_are_a_little_wrong_fail_it(self):
        status, verdicts, report = rehearse("engines", GRAMIAN_EMULATOR_FAULT="wrong-products")
        self.assertEqual((status, verdicts), (1, {"engines": "FAILED"}))
        self.assertIn("differs from the CPU's", report)

    def test_a_sticky_error_fails_it(self):
        status, verdicts, report = rehearse("ranks", GRAMIAN_EMULATOR_FAULT="sticky-error")
        self.assertEqual((status, verdicts), (1, {"ranks": "FAILED"}), report)

    def test_a_hang_costs_only_its_own_step(self):
        status, verdicts, _ = rehearse("ranks", "pytorch", GRAMIAN_EMULATOR_FAULT="hang", STEP_SECONDS="1")
        self.assertEqual((status, verdicts), (1, {"ranks": "FAILED, out of time", "pytorch": "passed"}))

    def test_a_step_that_runs_no_test_is_not_a_pass(self):
        status, verdicts, _ = rehearse("ranks", GTEST_TOTAL_SHARDS="2", GTEST_SHARD_INDEX="1")
        self.assertEqual((status, verdicts), (1, {"ranks": "FAILED"}))


if __name__ == "__main__":
    unittest.main()
