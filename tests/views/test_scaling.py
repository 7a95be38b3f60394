"""The scaling view."""
import random

from harness import FIXTURES, Case

JOB = FIXTURES / "import" / "otf-cpt" / "job.out"


class Scaling(Case):
    def load(self, *runs, app="solver"):
        """Runs of (ranks, wall time) and no POP times."""
        for ranks, wall in runs:
            table = self.write("run.csv", f"app,ranks,PAPI_L1_DCM,PAPI_L2_DCM\n{app},{ranks},{wall},1\n")
            self.perfkin("import", "--set", f"wall_s={wall}", table)

    def column(self, name, *options):
        return [float(row[name]) if row[name] else None for row in self.rows("scaling", *options)]

    def test_wall_times_are_enough(self):
        self.load((8, 25), (1, 100), (2, 50), (4, 20))
        self.assertEqual(self.column("speedup"), [1, 2, 5, 4])
        self.assertEqual(self.column("efficiency"), [1, 1, 1.25, 0.5])
        self.assertEqual(self.column("ideal_runtime_s"), [100, 50, 25, 12.5])
        self.assertEqual(self.column("speedup", "--baseline", "2"), [0.5, 1, 2.5, 2])
        self.assertEqual(self.column("parallel"), [None] * 4)
        page = self.page("scaling")
        self.assertRegex(page["finding"], r"speed-up is 4.00 of an ideal 8 \(50.0%\); 4\S* is fastest")
        self.assertIn("wall time", " ".join(page["notes"]))
        self.assertRegex(self.text("scaling"), r"50.0 +slower\n")
        self.assertIn("is unknown", self.page("scaling", "--panel", "mpi")["finding"])

    def test_weak_scaling(self):
        self.load((2, 10), (8, 12.5))
        self.assertIn("--scaling weak", " ".join(self.page("scaling")["notes"]))
        self.assertEqual(self.text("findings").count("If the problem is fixed"), 1)
        self.assertNotIn("hardly any faster", self.text("findings"))
        self.assertNotIn("If the problem is fixed", self.text("findings", "--scaling", "strong"))
        for name, expected in (("speedup", [1, 3.2]), ("efficiency", [1, 0.8]), ("ideal_runtime_s", [10, 10])):
            self.assertEqual(self.column(name, "--scaling", "weak"), expected)

    def test_repeats(self):
        self.load((1, 9), (1, 10), (1, 14), (2, 8), (2, 9.5))
        self.assertEqual([self.column(name) for name in ("runtime_s", "runtime_low_s", "runtime_high_s")],
                         [[10, 8.75], [9, 8], [14, 9.5]])
        self.assertIn("within noise", self.text("scaling", "--width", "120"))

    def test_series_are_kept_apart(self):
        self.load((1, 8), (2, 4))
        self.load((2, 6), (4, 6), app="mesher")
        self.load((4, 1), app="once")
        self.assertEqual(self.column("efficiency"), [1, 0.5, None, 1, 1])
        self.assertRegex(self.page("scaling")["finding"], "Of 3 series, mesher 4.* at 50.0%")
        self.assertIn("takes two scales", self.page("scaling", "once")["finding"])

    def test_efficiency_is_the_change_in_global_efficiency(self):
        self.perfkin("import", JOB)
        for kind in ("strong", "weak"):
            first, last = self.column("global", "--scaling", kind)
            self.assertAlmostEqual(self.column("efficiency", "--scaling", kind)[1], last / first)
        self.assertEqual({row["clock"] for row in self.rows("scaling")}, {"window"})

    def test_a_wall_time_is_never_compared_with_a_window(self):
        self.perfkin("import", "--set", "wall_s=40", JOB)
        self.load((8, 20), app="job")
        self.assertEqual(self.column("speedup"), [1, 1, 2])
        self.assertEqual({row["clock"] for row in self.rows("scaling")}, {"wall"})

    def test_runs_without_a_time_are_refused(self):
        self.perfkin("import", self.write("counts.csv", "app,PAPI_L1_DCM,PAPI_L2_DCM\nsolver,1,2\n"))
        self.assertIn("wall_s", self.refused("scaling"))

    def test_every_panel_fits_and_takes_any_key(self):
        self.perfkin("import", JOB)
        self.load((1, 8), (2, 4))
        generator = random.Random(1)
        keys = ["j", "j", "k", "l", "l", "h", "b", "w", "p", "i<Esc>", "<Enter><Esc>", "<40x12>", "<200x50>"]
        for scope in ((), ("job",), ("solver",)):
            for panel in ("speedup", "runtime", "hybrid", "mpi", "openmp"):
                text = self.text("scaling", *scope, "--panel", panel, "--width", "80", "--ascii")
                self.assertTrue(text.isascii())
                self.assertLessEqual(max(map(len, text.splitlines())), 80)
                self.assertNotRegex(text, r"\b(nan|inf)\b")
            screen = self.text("tui", "--keys", "".join(generator.choices(keys, k=80)) + "<80x24>", "scaling", *scope)
            self.assertIn("$ perfkin scaling", screen)
