"""The OTF-CPT importer, and the pop and losses views."""
import gzip
import random
import re

from harness import FIXTURES, Case

OWN = FIXTURES / "import" / "otf-cpt"
PHASES = (OWN / "phases-2x2.txt").read_text()
FIVE = ["parallel", "load_balance", "communication", "serialisation", "transfer"]
FIFTEEN = [prefix + name for prefix in ("", "mpi.", "omp.") for name in FIVE]
# Two ranks of two threads work (4, 2; 1, 1) and then (1, 2; 3, 1), with a barrier after each phase.
PHASES_EXACT = dict(zip(FIFTEEN, [15 / 28, 3 / 4, 5 / 7, 5 / 7, 1, 27 / 35, 9 / 10, 6 / 7, 6 / 7, 1,
                                  25 / 36, 5 / 6, 5 / 6, 5 / 6, 1]))


def with_line(text, label, value):
    changed, count = re.subn(rf"(?m)^([=> ]*{re.escape(label)}:\s+)\S+", rf"\g<1>{value}", text)
    assert count == 1, label
    return changed


class EfficiencyCase(Case):
    def load(self, text, *options, name="report.txt"):
        self.perfkin("import", *options, self.write(name, text))

    def pop(self, *scope):
        return {row["metric"]: float(row["value"]) if row["value"] else None for row in self.rows("pop", *scope)}

    def bands(self, *scope):
        return {row["band"]: float(row["share"]) for row in self.rows("losses", *scope)}

    def notes(self, *arguments):
        return " ".join(self.page(*arguments)["notes"])

    def assert_values(self, actual, expected, delta):
        for name, value in expected.items():
            self.assertAlmostEqual(actual[name], value, delta=delta, msg=name)


class Importing(EfficiencyCase):
    def test_the_worked_example(self):
        self.load(PHASES)
        self.assert_values(self.pop(), PHASES_EXACT, 1e-12)
        self.assertEqual([(run["ranks"], run["threads"], run["wall_s"]) for run in self.rows("runs")], [("2", "2", "7")])
        self.assertNotRegex(self.notes("pop"), "contradicts|printed")

    def test_reports_as_people_save_them(self):
        def tagged(tag):
            return "".join(tag + line for line in PHASES.splitlines(True))

        forms = {
            "windows": "\ufeff" + PHASES.replace("\n", "\r\n"),
            "commas": re.sub(r"(\d)\.(\d)", r"\1,\2", PHASES),
            "pasted": PHASES.replace(" ", "\u00a0"),
            "coloured": tagged("\033[1;32m").replace("\n", "\033[0m\n"),
            "srun": tagged("0: "),
            "openmpi": tagged("[1,0]<stdout>:"),
            "mpich": tagged("[0] "),
            "interleaved": PHASES.replace("\n  MPI Par", "\nrank 1: done\n--------------------\n  MPI Par"),
            "long": "step 1: residual 0.5\n" * 20000 + PHASES,
            "gzip": gzip.compress(PHASES.encode()),
            "unended": PHASES.rstrip(),
            "percent": re.sub(r"(?m)^([^=].*: +)(\S+)$", lambda m: f"{m[1]}{float(m[2]) * 100:.4f}", PHASES),
            "device": PHASES.replace("\nParallel", "\nHost Parallel").replace(
                "\n" + "-" * 43, "\nDevice Parallel Efficiency: 0.1\n  Load Balance: 0.2\n" + "-" * 43),
        }
        for name, text in forms.items():
            with self.subTest(name):
                self.env["PERFKIN_STORE"] = str(self.directory / name)
                self.load(text)
                self.assert_values(self.pop(), PHASES_EXACT, 1e-12)
                self.assertNotIn("contradicts", self.notes("pop"))

    def test_a_terse_report_shows_what_it_printed(self):
        self.perfkin("import", OWN / "terse.txt")
        self.assertEqual({name: self.pop()[name] for name in ("parallel", "mpi.serialisation")},
                         {"parallel": 0.536, "mpi.serialisation": 0.857})
        self.assertIn("as OTF-CPT printed them", self.notes("pop"))
        self.assertNotIn("contradicts", self.notes("pop"))
        self.assertAlmostEqual(sum(self.bands().values()), 1)

    def test_a_contradiction_is_noted_and_the_times_win(self):
        for app, label in (("ratio", "Load Balance"), ("product", "MPI Parallel Efficiency")):
            self.load(with_line(PHASES, label, "0.990000"), "--app", app)
            self.assertRegex(self.notes("pop", app), f"contradicts itself.*{label}")
            self.assert_values(self.pop(app), PHASES_EXACT, 1e-12)

    def test_a_truncated_report_is_refused(self):
        job = (OWN / "job.out").read_text()
        second = job.rindex("results:") + len("results:")
        for end in random.Random(1).sample(range(second, job.rindex("-" * 43)), 25):
            self.assertRegex(self.refused("import", self.write("cut.out", job[:end])), "cut.out.*cut short")
        self.assertIn("cut short", self.refused("import", self.write("restarted.out", PHASES[:400] + "\n" + PHASES)))
        self.assertIn("Number of processes", self.refused("import", self.write("tail.out", PHASES[400:])))
        self.assertEqual(self.rows("runs"), [])

    def test_bad_numbers_are_refused(self):
        for label, value in (("Total runtime (in s)", "7s"), ("Load Balance", "1e999"),
                             ("Number of processes", "0"), ("Number of threads", "1,000"), ("Number of threads", "1")):
            message = self.refused("import", self.write("bad.txt", with_line(PHASES, label, value)))
            self.assertRegex(message, r"bad.txt: line \d+")


class Views(EfficiencyCase):
    def test_a_series_in_one_job_output(self):
        self.perfkin("import", OWN / "job.out")
        rows = [row for row in self.rows("pop") if row["ranks"] == "4"]
        self.assertEqual(list(rows[0])[:6], ["run", "ranks", "threads", "region", "metric", "value"])
        values = {row["metric"]: row["value"] for row in rows}
        self.assertEqual(list(values), ["global", *FIVE, "computation", "instructions", "ipc", "frequency"])
        self.assertAlmostEqual(float(values["computation"]), 2 * 8 / (4 * 4.5))
        self.assertAlmostEqual(float(values["global"]), 0.4)
        self.assertEqual(values["ipc"], "")
        self.assertAlmostEqual(self.pop("--scaling", "weak")["computation"], 8 / 4.5)
        self.assertRegex(self.page("pop")["finding"], "falls from 80.0% .* to 45.0% .*; transfer loses most")
        self.assertRegex(self.text("pop"), r"Transfer \* +95.0 +60.0\n")
        self.assert_values(self.bands("ranks=4"),
                           {"parallel": 0.45, "load_balance": 0.05, "serialisation": 0.1, "transfer": 0.4}, 1e-12)
        self.assertRegex(self.text("losses", "--width", "80"), r"4x1 +=+L+S+T+ +10.0 s +45.0 +5.0 +10.0 +40.0\n")

    def test_scalability_stays_inside_a_series_of_complete_runs(self):
        self.load(PHASES, "--app", "job", "--set", "version=2")
        self.load(with_line(PHASES, "Number of threads", 2), "--app", "job", "--set", "status=partial")
        self.perfkin("import", OWN / "job.out")
        values = [(row["ranks"], row["value"][:5]) for row in self.rows("pop") if row["metric"] == "computation"]
        self.assertCountEqual(values, [("2", ""), ("2", ""), ("2", "1"), ("4", "0.888")])
        self.assertIn("Of 2 series", self.page("pop")["finding"])
        self.assertIn("partial", self.notes("losses"))

    def test_repeats_give_their_median(self):
        for runtime in (7, 30, 10):
            self.load(with_line(PHASES, "Total runtime (in s)", runtime))
        self.assertEqual({(row["run"], row["repeats"]) for row in self.rows("pop")}, {("report", "3")})
        self.assert_values(self.pop(), {"parallel": 0.375, "transfer": 0.7}, 1e-12)
        self.assert_values(self.bands(), {"parallel": 0.375, "omp.transfer": 0.3}, 1e-12)
        self.assertAlmostEqual(sum(self.bands().values()), 1)
        self.assertIn("median of 3 repeats", self.notes("pop"))

    def test_a_chosen_baseline(self):
        self.perfkin("import", OWN / "job.out")
        for scale in ("4", "4x1", "4X1"):
            self.assertAlmostEqual(self.pop("--baseline", scale)["computation"], 1)
        first = {row["metric"]: row["value"] for row in self.rows("pop", "--baseline", "4") if row["ranks"] == "2"}
        self.assertAlmostEqual(float(first["computation"]), 4 * 4.5 / (2 * 8))
        self.assertIn("falls from 80.0%", self.page("pop", "--baseline", "4")["finding"])
        self.assertRegex(self.refused("pop", "--baseline", "3"), "'3'.*such as 2x1")
        self.assertIn("$ perfkin pop --baseline 4x1", self.text("tui", "--keys", "lb", "pop"))
        self.assertRegex(self.text("tui", "--keys", "lb<Enter>", "pop"), r"\$ perfkin scaling .*--baseline 4x1")

    def test_a_baseline_that_did_not_complete_is_passed_over(self):
        self.perfkin("import", OWN / "job.out")
        self.load(PHASES, "--app", "job", "--set", "status=partial")
        for view in ("pop", "scaling"):
            self.assertIn("The baseline is job 2x1", self.notes(view, "--baseline", "2x2"))

    def test_ranges_tell_noise_from_change(self):
        for threads, runtimes in ((4, (7, 8, 10)), (8, (9, 12)), (16, (20, 25))):
            for runtime in runtimes:
                self.load(with_line(with_line(PHASES, "Total runtime (in s)", runtime), "Number of threads", threads))
        rows = [row for row in self.rows("pop") if row["metric"] == "parallel"]
        self.assertEqual([(float(row["low"]), float(row["high"]), row["within_noise"]) for row in rows],
                         [(3.75 / 10, 3.75 / 7, ""), (3.75 / 12, 3.75 / 9, "1"), (3.75 / 25, 3.75 / 20, "0")])
        self.assertRegex(self.text("pop", "--width", "200"), r"Parallel efficiency +46.9 +37.5-53.6 +~36.5 +\S+ +16.9 ")
        self.assertIn("within the repeats' noise", self.page("pop", "threads=2..4")["finding"])
        self.assertNotIn("noise", self.page("pop")["finding"])
        halved = next(row for row in self.rows("pop") if (row["threads"], row["metric"]) == ("4", "global"))
        self.assertAlmostEqual(float(halved["low"]), 3.75 / 12 / 2)

    def test_all_rows_of_a_run_that_is_not_hybrid(self):
        self.perfkin("import", OWN / "job.out")
        self.assert_values(self.pop("--all-rows"), {"mpi.parallel": 0.45, "omp.parallel": 1}, 1e-12)

    def test_the_panels_of_the_worked_example(self):
        self.load(PHASES)
        panels = {"mpi": {"mpi.parallel": 27 / 35, "mpi.load_balance": 3 / 35, "mpi.serialisation": 1 / 7,
                          "mpi.transfer": 0},
                  "openmp": {"omp.parallel": 25 / 36, "omp.load_balance": 5 / 36, "omp.serialisation": 1 / 6,
                             "omp.transfer": 0},
                  "runtime": self.bands()}
        for panel, expected in panels.items():
            self.assertEqual(list(self.bands("--panel", panel)), list(expected))
            self.assert_values(self.bands("--panel", panel), expected, 1e-12)
        self.assert_values(self.bands("--scaled"), {
            "omp.transfer": 0, "mpi.transfer": 0, "omp.serialisation": 0.1356, "mpi.serialisation": 0.1147,
            "omp.load_balance": 0.1356, "mpi.load_balance": 0.0784, "parallel": 15 / 28}, 5e-5)
        self.assertIn("$ perfkin losses --panel openmp --scaled", self.text("tui", "--keys", "pps", "losses"))

    def test_colours_turn_at_75_percent(self):
        self.load(PHASES)
        screen = self.text("pop", "--format", "ansi")
        for value, background in (("100.0", 71), ("75.0", 221), ("71.4", 215), ("53.6", 203)):
            self.assertRegex(screen, rf"48;5;{background}m *{value}")

    def test_an_unknown_region_is_refused(self):
        self.load(PHASES)
        self.assertIn("'solve'", self.refused("pop", "--region", "solve"))


class Samples(EfficiencyCase):
    def test_the_series_of_the_pop_report(self):
        self.perfkin("import", self.sample("otf-cpt"))
        for ranks in (64, 128, 256, 512, 1024):
            tree = self.sample(f"otf-cpt/data-{ranks}x12.txt").read_text().split("POP metrics")[1]
            printed = [float(number) for number in re.findall(r": +(\S+)", tree)]
            self.assertEqual(len(printed), 15)
            self.assert_values(self.pop(f"ranks={ranks}"), dict(zip(FIFTEEN, printed)), 1e-5)
        self.assertNotRegex(self.notes("pop"), "contradicts|printed")
        self.assert_values(self.pop(), {"computation": 0.735, "global": 0.117}, 5e-4)
        self.assert_values(self.bands("ranks=1024"), {
            "omp.transfer": 0.0005, "mpi.transfer": 0.5875, "omp.serialisation": 0.0234, "mpi.serialisation": 0.2083,
            "omp.load_balance": 0.0041, "mpi.load_balance": 0.0170, "parallel": 0.1591}, 5e-5)

    def test_profiles_give_the_expected_efficiencies(self):
        quantity = "parallel efficiency; load balance; communication efficiency"
        lines = [line.split("\t") for line in self.sample("EXPECTED.tsv").read_text().splitlines()]
        profiles = [line for line in lines if line[0].startswith("cubex/") and line[1] == quantity]
        self.assertEqual(len(profiles), 10)
        for index, (name, _, values, *_) in enumerate(profiles):
            with self.subTest(name):
                app = f"profile{index}"
                self.perfkin("import", "--app", app, self.sample(name))
                factors = self.pop(app)
                self.assert_values(factors, dict(zip(FIVE, map(float, values.split(";")))), 5.1e-5)
                self.assertIsNone(factors["transfer"])
                self.assertIn("a profile has no critical path", self.notes("pop", app))
