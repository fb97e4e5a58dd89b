"""Each of gramian and Debian's LIBSVM reads the other's models. BIN names the folder of our programs."""

import os
import random
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

BIN = Path(os.environ["BIN"])


class Exchange(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        generator = random.Random(1)
        for name, rows, width in ("train", 90, 3), ("test", 20, 4):  # the last feature is new to the models
            labels = [(7, -2, 3)[row % 3] for row in range(rows)]
            cells = [[f"{c + 1}:{generator.gauss(label / 4, 1):.4f}" for c in range(width)] for label in labels]
            lines = (" ".join([str(label), *row]) + "\n" for label, row in zip(labels, cells, strict=True))
            (self.folder / name).write_text("".join(lines))

    def output_of(self, *command):
        return subprocess.run(command, cwd=self.folder, check=True, capture_output=True, text=True).stdout

    def predictions(self, program, model, *flags):
        self.output_of(program, *flags, "test", model, "out")
        return [float(word) for word in (self.folder / "out").read_text().split() if word != "labels"]

    def assert_close(self, ours, theirs, tolerance):
        self.assertEqual(len(ours), len(theirs))
        self.assertLessEqual(max(abs(a - b) for a, b in zip(ours, theirs, strict=True)), tolerance)

    def test_models_pass_both_ways(self):
        for kind in range(5):
            for kernel in "0", "1", "2":
                flags = ["-q", "-s", str(kind), "-t", kernel, "-n", "0.7", "-e", "1e-7"]
                self.output_of("svm-train", *flags, "train", "theirs")
                self.output_of(BIN / "gramian-svm-train", *flags, "train", "ours")
                expected = self.predictions("svm-predict", "theirs")
                self.assert_close(self.predictions("svm-predict", "ours"), expected, 1e-3)
                self.assert_close(self.predictions(BIN / "gramian-svm-predict", "theirs"), expected, 1e-9)
                native = self.output_of(BIN / "gramian", "predict", "theirs", "test")
                self.assert_close([float(word) for word in native.split()], expected, 1e-9)

    def test_probabilities_pass_both_ways(self):
        for trainer in "svm-train", BIN / "gramian-svm-train":
            self.output_of(trainer, "-q", "-b", "1", "train", "model")
            expected = self.predictions("svm-predict", "model", "-b", "1")
            # LIBSVM couples the pairs only to this tolerance.
            self.assert_close(self.predictions(BIN / "gramian-svm-predict", "model", "-b", "1"), expected, 0.005)
            native = self.output_of(BIN / "gramian", "predict", "model", "test", "--probability").split()[0]
            self.assert_close([float(word) for word in native.split(",")], [expected[k] for k in (5, 6, 4)], 0.005)

    def test_an_open_temporary_file_gets_the_output(self):
        with tempfile.NamedTemporaryFile("r") as model, tempfile.NamedTemporaryFile("r") as answers:
            self.output_of(BIN / "gramian-svm-train", "train", model.name)
            self.output_of(BIN / "gramian-svm-predict", "test", model.name, answers.name)
            self.assertEqual(model.readline(), "svm_type c_svc\n")
            self.assertEqual(len(answers.readlines()), 20)

    def test_standard_output_keeps_both_the_predictions_and_the_score(self):
        self.output_of(BIN / "gramian-svm-train", "train", "model")
        with (self.folder / "log").open("w") as log:
            command = [BIN / "gramian-svm-predict", "test", "model", "/dev/stdout"]
            subprocess.run(command, cwd=self.folder, check=True, stdout=log)
        *answers, score = (self.folder / "log").read_text().splitlines()
        self.assertEqual([float(line) for line in answers], self.predictions("svm-predict", "model"))
        self.assertIn("Accuracy", score)

    def test_a_failure_leaves_the_output_as_it_was(self):
        (self.folder / "model").write_text("old")
        (self.folder / "link").symlink_to("train")
        data = (self.folder / "train").read_text()
        for arguments in ["-c", "0", "train", "model"], ["train", "link"]:
            self.assertRaises(subprocess.CalledProcessError, self.output_of, BIN / "gramian-svm-train", *arguments)
        self.assertEqual([(self.folder / name).read_text() for name in ("model", "train")], ["old", data])

    def test_svm_grid_drives_our_trainer(self):
        ranges = ["-log2c", "0,2,2", "-log2g", "-2,0,2", "-gnuplot", "null", "-out", "null"]
        ours = BIN / "gramian-svm-train"
        cost, gamma, rate = self.output_of(shutil.which("svm-grid"), *ranges, "-svmtrain", ours, "train").split()[-3:]
        self.assertIn(
            f"= {rate.removesuffix('.0')}%", self.output_of(ours, "-q", "-v", "5", "-c", cost, "-g", gamma, "train")
        )


if __name__ == "__main__":
    unittest.main()
