"""The pictures of `plot`, and of `tune --plot`."""

import re
import unittest
from pathlib import Path
from xml.etree import ElementTree

from in_folder import GRAMIAN, InFolder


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

    def test_a_squared_hinge_has_a_path_along_its_costs(self) -> None:
        self.write(
            "sides.csv", "a,b,y", *(f"{k % 3},{k % 7},{'yes' if k % 3 + k % 7 > 4 else 'no'}" for k in range(42))
        )

        def curves(options):
            self.succeed(f"tune svc sides.csv --kernel linear --loss squared-hinge {options} --plot path.svg -o m")
            return len(set(re.findall(r'stroke(?:="|:)(rgb\(.*?\))', (self.folder / "path.svg").read_text())))

        # Under the L1 penalty, no term enters at costs this small.
        self.assertEqual(curves("--penalty l1 --cost 1e-5,10") - curves("--penalty l1 --cost 1e-5,1e-4"), 2)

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
