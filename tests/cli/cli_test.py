"""What the acceptance cases cannot see: signals, terminals, help, reports and pictures. GRAMIAN names the program."""

import csv
import io
import itertools
import json
import math
import os
import pty
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

GRAMIAN = os.environ["GRAMIAN"]
EXAMPLES = Path(__file__).resolve().parents[2] / "examples/data"


class InFolder(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        shutil.copytree(EXAMPLES, self.folder, dirs_exist_ok=True)
        (self.folder / "line.csv").write_text('"size ""net"" \\",y\n1,3\n2,5\n3,7\n')

    def run_gramian(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run([GRAMIAN, *arguments], cwd=self.folder, text=True, check=False, **options)

    def succeed(self, command, *more):
        result = self.run_gramian(*command.split(), *more)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def report(self, command):
        return json.loads(self.succeed(command, "--json"))

    def refuse(self, command, status, cause, **options):
        result = self.run_gramian(*command.split(), **options)
        self.assertEqual(result.returncode, status, result.stderr)
        self.assertIn(cause, result.stderr)

    def write(self, name, *rows):
        (self.folder / name).write_text("".join(f"{row}\n" for row in rows))


class CommandLine(InFolder):
    def test_a_model_with_no_target_ignores_a_last_column(self):
        self.write("plain.csv", "1,2", "2,1", "3,3")
        self.write("named.csv", "1,2,first", "2,1,second", "3,3,third")
        self.succeed("fit one-class plain.csv --target none -o m")
        self.assertEqual(self.succeed("predict m named.csv --no-header"), self.succeed("predict m plain.csv"))

    def test_a_fit_tells_its_options_its_memory_and_its_rounds(self):
        self.write("four.csv", "x,y", "-1,a", "-1,a", "1,b", "1,b")
        report = self.report("fit svc four.csv --cost 3 --trace rounds.csv -o m")
        wanted = {"kernel": "rbf", "gamma": 1, "cost": 3, "solver": "decomposition", "tol": 0.001, "max-seconds": None}
        self.assertEqual({name: report["options"][name] for name in wanted}, wanted)
        self.assertTrue(1 << 20 < report["peak_memory"] < 1 << 30)
        header, *rounds = (self.folder / "rounds.csv").read_text().split()
        self.assertEqual(header, "seconds,objective,violation")
        self.assertAlmostEqual(float(rounds[-1].split(",")[1]), report["objective"], 4)
        self.refuse("fit svc four.csv --trace m -o m", 2, "both name")
        self.refuse("fit lda four.csv --trace rounds.csv -o m", 2, "--trace is an option of the SVMs")

    def test_ctrl_c_ends_a_fit_that_shows_its_progress(self):
        generator = random.Random(1)
        rows = (f"{generator.choice('01')} 1:{generator.random()} 2:{generator.random()}\n" for _ in range(20000))
        (self.folder / "noise.txt").write_text("".join(rows))
        (self.folder / "m").write_text("yesterday's model")
        before = set(self.folder.iterdir())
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
        self.assertEqual(set(self.folder.iterdir()), before)

    def test_a_summary_is_readable_and_names_stay_text_in_json(self):
        plain = self.run_gramian("fit", "least-squares", "line.csv", "-o", "m")
        self.assertRegex(plain.stdout, r"least-squares on cpu: 3 rows, 1 feature;[\s\S]*intercept +1 ")
        self.assertEqual(plain.stderr, "")
        report = json.loads(self.run_gramian("fit", "least-squares", "line.csv", "-o", "m", "--json").stdout)
        self.assertEqual(report["terms"], ['size "net" \\'])

    def test_help_covers_each_command(self):
        wanted = {
            "fit": "--max-seconds",
            "tune": "--folds",
            "predict": "--decision",
            "inspect": "[DATA]",
            "plot": ".svg",
        }
        for command, text in wanted.items():
            self.assertIn(f"\n  {command} ", self.succeed("--help"))
            self.assertIn(text, self.succeed(command, "--help"))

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

    def test_the_column_that_parts_one_class_from_two_is_named(self):
        draw = random.Random(2)
        rows = [(draw.uniform(1, 9), draw.uniform(1000, 90000)) for _ in range(40)]
        self.write(
            "t.csv", "a,b,y", *(f"{a:.2f},{b:.2f},{'r' if a > 7 else 'st'[k % 2]}" for k, (a, b) in enumerate(rows))
        )
        self.refuse("fit logistic t.csv -o m", 3, 'chiefly by the term "a"')

    def test_a_message_names_an_option_by_its_flag(self) -> None:
        causes = {
            "svc --cost 0": "--cost must be a positive number",
            "svc --kernel-scale 0": "--kernel-scale must",
            "svc --degree 0": "--degree must",
            "svc --class-weight a=-1": '--class-weight for class "a" must',
            "nu-svc --no-intercept": "--no-intercept is an option of least-squares, svc, svr, logistic,",
            "svc --no-intercept": "--no-intercept needs --kernel linear",
            "svc --solver qr": "--solver must be one of auto, decomposition, interior-point",
            "lda --basis cubic": "--basis has",
        }
        for options, cause in causes.items():
            self.refuse(f"fit {options} absent.csv -o m", 2, cause)
        self.refuse("fit logistic clouds.csv -o m", 3, "use --ridge")
        self.succeed("fit lda clouds.csv --probability --solver auto -o m")

    def test_the_manual_lists_todays_options(self) -> None:
        subprocess.run([sys.executable, EXAMPLES.parents[1] / "tools/option_tables", GRAMIAN, "--check"], check=True)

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

    def test_a_full_disk_for_the_trace_does_not_cost_the_model(self) -> None:
        self.refuse("fit svc rings.csv --trace /dev/full -o m", 0, "warning: /dev/full: cannot write: No space left")
        self.assertEqual(self.report("inspect m")["kind"], "svc")

    def test_a_prediction_that_fails_midway_leaves_its_file_as_it_was(self) -> None:
        self.write("train.csv", "x,y", "1,a", "2,a", "3,b", "4,b")
        self.write("test.csv", "x", *[1] * 20000, -1)
        self.write("out", "yesterday's labels")
        self.succeed("fit lda train.csv --basis none --feature log(x) -o m")
        before = set(self.folder.iterdir())
        self.refuse("predict m test.csv --decision -o out", 1, "log(x)")
        self.assertEqual((self.folder / "out").read_text(), "yesterday's labels\n")
        self.assertEqual(set(self.folder.iterdir()), before)

    def test_many_classes_have_the_decision_values_of_their_pairs(self) -> None:
        self.write("points.csv", "x,y", *(f"{c},k{c:02}" for c in range(50)))
        self.write("test.csv", "x", *(k / 2 for k in range(70)))
        self.succeed("fit svc points.csv --gamma 0.01 --cost 1e6 --tol 1e-7 -o m")
        lines = self.succeed("predict m test.csv --decision").split()
        self.assertEqual(len(lines), 70)

        def kernel(x: float, z: float) -> float:
            return math.exp(-0.01 * (x - z) ** 2)

        for k, line in enumerate(lines):
            for (a, b), value in zip(itertools.combinations(range(50), 2), line.split(","), strict=True):
                self.assertAlmostEqual(float(value), (kernel(k / 2, b) - kernel(k / 2, a)) / (1 - kernel(a, b)), 4)

    def test_a_full_disk_is_an_error(self):
        self.run_gramian("fit", "least-squares", "line.csv", "-o", "m")
        with Path("/dev/full").open("w") as full:
            result = self.run_gramian("predict", "m", "line.csv", stdout=full)
        self.assertEqual(result.returncode, 1)
        self.assertIn("No space left", result.stderr)


class Explaining(InFolder):
    def test_a_fit_says_what_was_read(self):
        self.write("towns.csv", "town,size,price", *(f"{'ab'[k % 2]},{k},{k * k}" for k in range(8)), "a,,5")
        command = "fit least-squares towns.csv --missing drop -o m"
        self.assertRegex(self.succeed(command), r"8 rows, 2 features.*\n.*town \(2 levels\)\n +dropped +1 row ")
        report = self.report(command)
        self.assertEqual((report["categories"], report["dropped_rows"]), ({"town": ["a", "b"]}, 1))

    def test_the_equation_has_the_users_names(self):
        self.write("homes.csv", "size,price", *(f"{k},{5 - 2 * k + 3 * (k * k + 1)}" for k in range(6)))
        self.succeed("fit least-squares homes.csv --feature size^2+1 --scale standard -o m")
        self.assertIn("price = 5 - 2 · size + 3 · (size^2+1)\n", self.succeed("inspect m"))
        self.succeed("fit svc rings.csv --gamma 0.25 -o m")
        self.assertRegex(self.succeed("inspect m"), r'exp\(-0.25 · .*\n  f\(x\) > 0 predicts "outer"')

    def test_the_confusion_matrix_goes_by_label_when_a_class_is_absent_or_new(self):
        self.write("train.csv", "x,kind", *(f"{10 * c + k},{name}" for c, name in enumerate("bcd") for k in range(3)))
        self.write("test.csv", "x,kind", "0,a", "11,c", "21,d", "22,d", "1,d")
        self.succeed("fit lda train.csv -o m")
        report = self.report("predict m test.csv")
        self.assertEqual(report["confusion"], [[0, 0, 0], [0, 1, 0], [1, 0, 2], [1, 0, 0]])
        self.assertEqual(report["accuracy"], 0.6)
        self.assertRegex(self.succeed("predict m test.csv -o out"), r"\n  d +1 +0 +2 +3 +66.7% +100.0%\n")
        self.assertEqual(self.report("inspect m test.csv")["misclassified"], [1, 5])
        self.succeed("fit svc train.csv --kernel linear --class-weight b=0 -o m")
        self.assertEqual(self.report("predict m train.csv")["confusion"], [[3, 0], [0, 3], [3, 0]])

    def test_separable_classes_name_their_term(self) -> None:
        rows = (f"{k % 7},{int(k < 5)},{'ab'[k < 5 or k % 2]}" for k in range(40))
        self.write("cases.csv", "age,flagged,y", *rows)
        self.refuse("fit logistic cases.csv -o m", 3, 'chiefly by the term "flagged"')

    def test_dependent_terms_have_no_p_value(self) -> None:
        self.write("twins.csv", "a,b,c,y", *(f"{k},{2 * k},{k % 3},{k * k % 5}" for k in range(12)))
        report = self.report("fit least-squares twins.csv -o m")
        self.assertEqual([p is None for p in report["p_values"]], [True, True, False])

    def test_error_figures(self):
        self.write("train.csv", "x,y", "0,0", "1,1", "2,2")
        self.write("test.csv", "x,y", "0,0", "1,4", "2,1", "3,3")
        self.succeed("fit least-squares train.csv -o m")
        report = self.report("predict m test.csv")
        for key, value in {"rmse": 2.5**0.5, "mae": 1, "max_error": 3, "r_squared": 0}.items():
            self.assertAlmostEqual(report[key], value, msg=key)

    def test_support_vectors_are_the_rows_not_outside_the_margin(self):
        for options in "svc --cost 10", "nu-svc --nu 0.2":
            self.succeed(f"fit {options} moons.csv --gamma 2 --tol 1e-5 -o m")
            report = self.report("inspect m moons.csv")
            held = report["on_margin"] + report["inside_margin"] + report["misclassified"]
            self.assertEqual(sorted(held), report["support_rows"])
            self.assertEqual(sorted(held + report["outside_margin"]), list(range(1, 161)))

    def test_inspect_names_the_kernel(self) -> None:
        self.succeed("fit svc rings.csv --gamma 1e8 -o m")
        self.assertEqual(self.report("inspect m")["kernel"], "rbf")
        self.assertIn("exp(-1e+08", self.succeed("inspect m"))
        self.write("kernel.csv", "a,b,y", "1,0,no", "0,1,yes")
        self.succeed("fit svc kernel.csv --kernel precomputed -o m")
        self.assertEqual(self.report("inspect m")["kernel"], "precomputed")

    def test_every_kind_is_inspected(self):
        for kind in "svc", "nu-svc", "hard-margin", "logistic --ridge 1", "lda", "one-class":
            self.succeed(f"fit {kind} clouds.csv -o m")
            self.assertIn("f(x) = ", self.succeed("inspect m clouds.csv"))
        for kind in "least-squares", "kernel-ridge", "svr", "nu-svr":
            self.succeed(f"fit {kind} parabola.csv -o m")
            self.assertRegex(self.succeed("inspect m parabola.csv"), r"\n  y = [\s\S]*RMSE")


class Workflow(InFolder):
    def test_copied_cells_and_labels_read_back_as_they_were(self) -> None:
        self.write("train.csv", "x,y", '1,"no, never"', '2,"no, never"', "3,yes", "4,yes")
        rows = (";;", '"a ""b""\nc";1;', "gone;;yes", "# a comment", "id;x;y", " 007 ;4;yes", "last;;")
        self.write("new.csv", "id;x;y", *rows)
        self.succeed("fit lda train.csv -o m")

        def table(*more: str) -> list[list[str]]:
            return list(csv.reader(io.StringIO(self.succeed("predict m new.csv --missing drop --copy ID,3", *more))))

        wanted = [['a "b"\nc', "", "no, never"], ["gone", "yes", ""], ["007", "yes", "yes"], ["last", "", ""]]
        self.assertEqual(table(), [["id", "y", "prediction"], *wanted])
        chances = table("--probability")
        self.assertEqual((chances[0], chances[2]), (["id", "y", "no, never", "yes"], ["gone", "yes", "", ""]))
        report = self.report("predict m new.csv --missing drop --copy id")
        self.assertEqual((report["rows"], report["scored_rows"], report["accuracy"]), (2, 1, 1))
        self.refuse("predict m new.csv --missing drop --copy key", 1, 'no column "key"')

    def test_a_row_with_no_target_is_in_no_score_and_no_list(self) -> None:
        self.write("train.csv", "x,y", "-1,a", "1,b")
        self.write("new.csv", "x,y", "-2,a", "3,", "3,a")
        self.succeed("fit hard-margin train.csv -o m")
        report = self.report("inspect m new.csv")
        self.assertEqual((report["accuracy"], report["outside_margin"], report["misclassified"]), (0.5, [1], [3]))

    def test_a_search_is_tested_on_rows_that_it_did_not_see(self) -> None:
        report = self.report("tune svc moons.csv --cost 1,10 --holdout 0.25 -o m")
        self.assertEqual((report["rows"], report["test"]["rows"], report["test"]["constant"]["auc"]), (120, 40, 0.5))
        tested = self.report("fit svc moons.csv --test moons.csv -o m")["test"]
        self.assertEqual(tested["auc"], self.report("predict m moons.csv")["auc"])
        self.assertEqual(set(self.report("inspect m moons.csv --importance")["importance"]), {"x1", "x2"})

    def test_a_test_that_cannot_be_made_keeps_the_old_model(self) -> None:
        self.write("m", "yesterday's model")
        self.write("bare.csv", "x1,x2", "1,2")
        self.refuse("fit svc moons.csv --test absent.csv -o m", 1, "absent.csv")
        self.refuse("fit svc moons.csv --test bare.csv -o m", 1, "no target")
        self.refuse("fit svc moons.csv --test m -o m", 2, "the test file")
        self.refuse("fit svc moons.csv --holdout 20 -o m", 2, "between 0 and 1")
        self.assertEqual((self.folder / "m").read_text(), "yesterday's model\n")


class Tuning(InFolder):
    def test_the_table_has_each_combination_and_marks_the_best(self):
        command = "tune svc rings.csv --cost 1,10 --gamma 1e-5,0.5,5000 --metric balanced-accuracy -o m"
        text = self.succeed(command)
        self.assertRegex(text, r"cost +gamma +balanced-accuracy +spread\n")
        self.assertRegex(text, r"\n +1 +0.5 +1.0000 +± 0.0000 +best\n")
        report = self.report(command)
        self.assertEqual((report["best"], len(report["results"])), ({"cost": 1, "gamma": 0.5}, 6))

    def test_with_no_list_a_range_is_searched(self):
        self.assertGreater(len(self.report("tune svc moons.csv --gamma scale -o m")["results"]), 3)

    def test_bases_and_degrees_are_searched(self):
        self.assertEqual(
            self.report("tune least-squares parabola.csv --basis linear,poly:2 -o m")["best"], {"basis": "poly:2"}
        )
        self.assertEqual(self.report("tune svc rings.csv --kernel poly --degree 1,2,3 -o m")["best"], {"degree": 2})
        report = self.report("tune lda rings.csv --basis linear,gaussian:10 --gamma 0.1,1 -o m")
        self.assertEqual(report["best"]["basis"], "gaussian:10")

    def test_fit_and_tune_give_gamma_to_the_same_kernel(self) -> None:
        for kernel in "rbf", "linear":
            options = f"svc rings.csv --kernel {kernel} --basis gaussian:8 --gamma 0.3"
            self.succeed(f"fit {options} -o fitted")
            self.succeed(f"tune {options} -o tuned")
            self.assertEqual((self.folder / "fitted").read_bytes(), (self.folder / "tuned").read_bytes())

    def test_folds_of_one_row_are_scored_together(self) -> None:
        # Each row's error is 3, 1.5 or 3 away from the line through the other two.
        self.write("three.csv", "x,y", "0,0", "1,0", "2,3")
        report = self.report("tune least-squares three.csv --ridge 0 --folds 3 -o m")
        self.assertAlmostEqual(report["score"], math.sqrt((9 + 2.25 + 9) / 3))

    def test_holes_are_filled_within_each_fold(self) -> None:
        # Without site b, y = x and the mean of x is 1, so b's hole is predicted as 1 and its other rows exactly.
        self.write("holes.csv", "x,y,site", "0,0,a", "1,1,a", "2,2,a", "10,10,b", "20,20,b", ",1,b")
        report = self.report("tune least-squares holes.csv --missing mean --ridge 0 --fold-column site -o m")
        self.assertAlmostEqual(report["results"][0]["fold_scores"][1], 0)

    def test_a_column_gives_the_folds_or_the_groups_and_is_no_feature(self):
        rows = (f"{k},{2 * k + (k % 3 == 0)},{'abc'[k % 3]}" for k in range(30))
        self.write("sites.csv", "x,y,site", *rows)
        command = "tune least-squares sites.csv --ridge 0 -o m"
        report = self.report(f"{command} --fold-column site")
        self.assertEqual((report["folds"], report["features"]), (3, 1))
        # Site a lies 1 above the line through the others.
        self.assertAlmostEqual(max(report["results"][0]["fold_scores"]), 1)
        self.assertEqual(self.report(f"{command} --groups SITE --folds 2")["folds"], 2)
        self.assertEqual(self.report("predict m sites.csv")["rows"], 30)
        self.refuse("tune lda - --format csv --groups site -o m", 2, "need a file", input="")

    def test_a_wrong_call_is_refused_before_the_data_are_read(self):
        causes = {
            "--cost 1,x": "must be a number",
            "--cost 1,,2": "must be a number",
            "--gamma 1,-1": "gamma",
            "--ridge 1,2": "is an option of",
            "--basis linear,cubic": "cubic",
            "--basis linear,nystrom:10": "search them apart",
            "--metric luck": "--metric must be",
            "--folds 1": "--folds",
            "--plot search.gif": ".svg or .png",
        }
        for options, cause in causes.items():
            self.refuse(f"tune svc absent.csv -o m {options}", 2, cause)


@unittest.skipUnless(Path(GRAMIAN).with_name("gramian-plot").exists(), "built without PLplot")
class Pictures(InFolder):
    def draw(self, data, *more):
        self.succeed(f"plot m {data} -o p.svg", *more)
        root = ElementTree.parse(self.folder / "p.svg").getroot()
        self.assertEqual(root.tag, "{http://www.w3.org/2000/svg}svg")
        return root

    def test_every_picture_is_drawn_in_both_formats(self):
        self.write("wide.csv", "a,b,c,y", *(f"{k % 3 + k / 50},{k % 7},{k % 5},{k % 3}" for k in range(30)))
        self.write("one.csv", "a,y", *(f"{k},{int(k > 4)}" for k in range(10)))
        self.write("flat.csv", "a,y", "1,2", "1,2")
        cases = {
            "parabola.csv": ["least-squares", "svr", "kernel-ridge"],
            "clouds.csv": ["hard-margin", "lda", "one-class", "svc --feature log(x1+2.1)"],
            "wide.csv": ["least-squares", "svc", "lda", "svc --drop c"],
            "one.csv": ["svc"],
            "flat.csv": ["least-squares"],
        }
        for data, kinds in cases.items():
            for kind in kinds:
                with self.subTest(data=data, kind=kind):
                    self.succeed(f"fit {kind} {data} -o m")
                    self.draw(data)
        self.succeed("plot m flat.csv -o p.PNG")
        self.assertEqual((self.folder / "p.PNG").read_bytes()[:4], b"\x89PNG")

    def test_the_roc_curve_and_each_effect_are_drawn(self) -> None:
        self.write("t.csv", "../size,town,y", *(f"{k},{'ab'[k % 2]},{int(k % 3 == 0)}" for k in range(20)))
        self.succeed("fit logistic t.csv -o m")
        self.assertTrue(self.draw("t.csv", "--roc").findall(".//{*}path"))
        self.succeed("plot m t.csv --effect all -o of-{column}.svg")
        self.assertEqual({path.name for path in self.folder.glob("of-*")}, {"of-___size.svg", "of-town.svg"})
        self.refuse("plot m t.csv --effect all -o p.svg", 2, "{column}")
        self.refuse("plot m t.csv --effect age -o p.svg", 1, 'no column "age"')

    def test_a_search_is_drawn(self):
        for lists in "--cost 1,10", "--cost 1,10 --gamma 0.1,1":
            self.succeed(f"tune svc rings.csv {lists} -o m --plot p.svg")
            ElementTree.parse(self.folder / "p.svg")
        self.refuse("tune svc rings.csv -o p.svg --plot ./p.svg", 2, "both name")

    def test_a_path_has_a_curve_for_each_term_that_enters(self) -> None:
        self.write("plane.csv", "a,b,c,y", *(f"{k % 3},{k % 7},{k % 2},{9 * (k % 3) + k % 7}" for k in range(42)))

        def colours(lassos):
            self.succeed(f"tune least-squares plane.csv --lasso {lassos} --plot path.svg -o m")
            return set(re.findall(r'stroke(?:="|:)(rgb\(.*?\))', (self.folder / "path.svg").read_text()))

        # a enters at a lasso of 504, and b at 336. c never does.
        none, one, two = (len(colours(lassos)) for lassos in ("2000,600", "2000,400", "2000,400,10"))
        self.assertEqual((one - none, two - none), (1, 2))

    def test_a_full_disk_for_the_picture_does_not_cost_the_model(self) -> None:
        (self.folder / "full.svg").symlink_to("/dev/full")
        self.refuse("tune svc rings.csv --cost 1,10 --plot full.svg -o m", 0, "No space left")
        self.assertEqual(self.report("inspect m")["kind"], "svc")

    def test_users_text_is_drawn_letter_for_letter(self):
        self.succeed("fit least-squares parabola.csv -o m")

        def glyphs(title):
            return len(self.draw("parabola.csv", "--title", title).findall(".//{*}use"))

        title = "#u<b>&amp;#[0x41]</span>é#"
        self.assertEqual(glyphs(title) - glyphs(""), len(title))
        self.assertLess(glyphs("#<" * 5000), 200)

    def test_support_vectors_are_ringed_only_among_the_training_rows(self):
        self.succeed("fit svc moons.csv -o m")
        header, *rows = (self.folder / "moons.csv").read_text().splitlines()
        self.write("turned.csv", header, *rows[2:], *rows[:2])
        paths = [len(self.draw(data).findall("./{*}g/{*}path")) for data in ("moons.csv", "turned.csv")]
        self.assertEqual(paths[0] - paths[1], self.report("inspect m")["support_vectors"] + 1)

    def test_a_failure_keeps_the_old_picture(self):
        self.succeed("fit least-squares clouds.csv -o m")
        self.write("bare.csv", "x1,x2", "1,2")
        self.write("p.svg", "yesterday's picture")
        self.refuse("plot m bare.csv -o p.svg", 1, "no target")
        self.refuse("plot m clouds.csv -o p.pdf", 2, ".svg or .png")
        self.assertEqual((self.folder / "p.svg").read_text(), "yesterday's picture\n")


class Lesson(InFolder):
    """The tutorial's last lesson, on a table with the columns of flights.csv, in which only the hour matters."""

    def write_flights(self):
        draw = random.Random(0)
        rows = [
            "year,month,day,dep_time,sched_dep_time,dep_delay,arr_time,sched_arr_time,arr_delay,carrier,flight,tailnum,"
            "origin,dest,air_time,distance,hour,minute,time_hour"
        ]
        for flight in range(1200):
            month, day, hour = 1 + flight // 100, draw.randint(1, 28), draw.randint(5, 23)
            delay = "NA" if flight % 40 == 7 else round(draw.gauss(3 * hour - 35, 15))
            carrier, origin = draw.choice(["9E", "AA", "UA"]), draw.choice(["EWR", "JFK", "LGA"])
            dest = "NEW" if flight == 1199 else f"A{draw.randrange(25)}"
            rows.append(
                f"2013,{month},{day},NA,{hour}00,{delay},NA,2359,{delay},{carrier},{flight},N{flight},{origin},{dest},"
                f"NA,{draw.randint(200, 2500)},{hour},0,2013-{month:02}-{day:02}T{hour:02}:00:00Z"
            )
        self.write("flights.csv", *rows)

    def test_its_commands_go_from_the_table_to_predictions_by_flight(self):
        self.write_flights()
        lesson = (EXAMPLES.parents[1] / "docs/tutorial.md").read_text().partition("## 6.")[2].partition("\n## ")[0]
        script = "".join(re.findall(r"```sh\n(.*?)```", lesson, re.DOTALL))
        environment = {**os.environ, "PATH": f"{Path(GRAMIAN).resolve().parent}:{os.environ['PATH']}"}
        ran = subprocess.run(["sh", "-ec", script], cwd=self.folder, env=environment, capture_output=True, text=True)
        self.assertEqual(ran.returncode, 0, ran.stderr)

        self.assertGreater(self.report("predict late.model flights.csv --where month>9")["auc"], 0.8)
        importance = self.report("inspect late.model flights.csv --importance --metric auc")["importance"]
        self.assertEqual(max(importance, key=importance.get), "hour")
        self.assertEqual({path.name for path in self.folder.glob("late-*.png")}, {f"late-{c}.png" for c in importance})
        header, *rows = (line.split(",") for line in (self.folder / "late.csv").read_text().splitlines())
        self.assertEqual(header, ["carrier", "flight", "time_hour", "0", "1"])
        self.assertEqual([int(row[1]) for row in rows], list(range(900, 1200)))
        self.assertTrue(all(0 < float(row[4]) < 1 for row in rows))


if __name__ == "__main__":
    unittest.main()
