"""What the acceptance cases cannot see: signals, terminals and help. GRAMIAN names the program."""

import json
import os
import pty
import random
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

GRAMIAN = os.environ["GRAMIAN"]


class CommandLine(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.folder / "line.csv").write_text('"size ""net"" \\",y\n1,3\n2,5\n3,7\n')

    def run_gramian(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run([GRAMIAN, *arguments], cwd=self.folder, text=True, check=False, **options)

    def test_ctrl_c_ends_a_fit_that_shows_its_progress(self):
        generator = random.Random(1)
        rows = (f"{generator.choice('01')} 1:{generator.random()} 2:{generator.random()}\n" for _ in range(20000))
        (self.folder / "noise.txt").write_text("".join(rows))
        (self.folder / "m").write_text("yesterday's model")
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        with subprocess.Popen(
            [GRAMIAN, "fit", "svc", "noise.txt", "--cost", "1e9", "--gamma", "50", "--device", "cpu", "-o", "m"],
            cwd=self.folder,
            stderr=terminal,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as child:
            self.addCleanup(child.kill)
            os.close(terminal)
            shown = b""
            while b"%" not in shown:
                shown += os.read(screen, 1000)
            child.send_signal(signal.SIGINT)
            self.assertEqual(child.wait(), -signal.SIGINT)
        self.assertIn(b"solving [", shown)
        self.assertEqual((self.folder / "m").read_text(), "yesterday's model")
        self.assertEqual({path.name for path in self.folder.iterdir()}, {"line.csv", "noise.txt", "m"})

    def test_a_summary_is_readable_and_names_stay_text_in_json(self):
        plain = self.run_gramian("fit", "least-squares", "line.csv", "-o", "m")
        self.assertRegex(plain.stdout, r"least-squares on cpu: 3 rows, 1 feature;[\s\S]*intercept +1 ")
        self.assertEqual(plain.stderr, "")
        report = json.loads(self.run_gramian("fit", "least-squares", "line.csv", "-o", "m", "--json").stdout)
        self.assertEqual(report["terms"], ['size "net" \\'])

    def test_help_covers_each_command(self):
        for arguments, wanted in ([], "predict"), (["fit"], "--max-seconds"), (["predict"], "--decision"):
            result = self.run_gramian(*arguments, "--help")
            self.assertEqual(result.returncode, 0)
            self.assertIn(wanted, result.stdout)

    def test_devices_lists_a_gpu_or_the_reason(self):
        cpu, gpu, *_ = json.loads(self.run_gramian("devices", "--json").stdout)["devices"]
        self.assertEqual((cpu["name"], cpu["usable"]), ("cpu", True))
        self.assertRegex(gpu["description"], "sm_" if gpu["usable"] else "driver|nvcc|sm_75")

    def test_an_option_that_does_not_apply_is_refused_or_remarked_on(self):
        wrong_kind = self.run_gramian("fit", "least-squares", "line.csv", "--cost", "2", "-o", "m")
        self.assertEqual(wrong_kind.returncode, 2)
        self.assertIn("--cost is an option of svc", wrong_kind.stderr)
        wrong_kernel = self.run_gramian("fit", "svc", "line.csv", "--degree", "2", "-o", "m")
        self.assertEqual(wrong_kernel.returncode, 0)
        self.assertIn("ignores --degree", wrong_kernel.stderr)

    def test_sizes_take_units(self):
        for size, status in ("512M", 0), ("1.5gb", 0), ("2 GiB", 0), ("512", 2), ("1Q", 2), ("-1G", 2):
            result = self.run_gramian("fit", "least-squares", "line.csv", f"--memory={size}", "-o", "m")
            self.assertEqual(result.returncode, status, size)

    def test_predictions_to_standard_output_leave_its_file_in_place(self):
        self.run_gramian("fit", "least-squares", "line.csv", "-o", "m")
        log = self.folder / "log"
        log.write_text("before\n")
        with log.open("a") as appending:
            self.run_gramian("predict", "m", "line.csv", "-o", "/dev/stdout", stdout=appending)
        self.assertEqual(log.read_text(), "before\n3\n5\n7\n")

    def test_header_options_settle_a_doubt(self):
        (self.folder / "bare.csv").write_text("0,1\n1,12\n2,14\n3,16\n")
        for option, rows in ("--header", 3), ("--no-header", 4):
            report = json.loads(
                self.run_gramian("fit", "least-squares", "bare.csv", option, "-o", "m", "--json").stdout
            )
            self.assertEqual((report["rows"], report["warnings"]), (rows, []))

    def test_a_full_disk_is_an_error(self):
        self.run_gramian("fit", "least-squares", "line.csv", "-o", "m")
        with Path("/dev/full").open("w") as full:
            result = self.run_gramian("predict", "m", "line.csv", stdout=full)
        self.assertEqual(result.returncode, 1)
        self.assertIn("No space left", result.stderr)


if __name__ == "__main__":
    unittest.main()
