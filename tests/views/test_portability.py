"""Tables of kernels by platforms, and the view portability."""
import csv
import os
import pty
import random
import statistics
import subprocess

from harness import FIXTURES, PERFKIN, Case

EFFICIENCIES = FIXTURES / "import/portability/efficiencies.csv"
MODELS = FIXTURES / "import/portability/models.csv"


class Portability(Case):
    def scores(self, *arguments, column="pp"):
        return {row["kernel"]: round(float(row[column]), 6) if row[column] else None
                for row in self.rows("portability", *arguments)}

    def test_unsupported_is_zero_and_unknown_is_not(self):
        self.perfkin("import", EFFICIENCIES)
        self.assertEqual(self.scores(), {"flux": 0.342857, "halo": 0, "sum": None})
        self.assertEqual(self.scores("--without", "CAT"), {"flux": 0.533333, "halo": 0.5, "sum": None})
        self.assertEqual(self.scores("--platforms", "a*,cat")["sum"], 0.15)
        self.assertIn("ant, bee, cat", self.refused("portability", "--without", "dog", status=2))

    def test_none_of_several_zeros_is_called_the_least(self):
        self.perfkin("import", self.write("t.csv", "kernel,A100,MI100\na,50%,50%\nb,X,90%\nc,10%,X\n"))
        self.assertIn("2 others miss a platform", self.page("portability")["finding"])

    def test_full_width_brackets_hold_units_too(self):
        table = self.write("wide.csv", "platform,peak\uff08TFLOP/s\uff09,bandwidth\u3000\uff08GB/s\uff09\nant,1,40\n")
        self.assertIn("(platform-table)", self.perfkin("import", table).stderr)
        self.assertEqual({row["ceiling"]: float(row["value"]) for row in self.rows("machine")}, {"fp64": 1000, "dram": 40})

    def test_a_kernel_table_may_end_in_empty_ceilings_but_not_before_its_rate(self):
        whole = (FIXTURES / "import/kernel-table/kernels.csv").read_text().rstrip("\n")
        self.perfkin("import", self.write("kernels.csv", whole))
        self.assertEqual(sorted(row["efficiency"] for row in self.page("roofline", "--roofs", "all")["rows"]),
                         [1000 / 4000, 100 / 250, 500 / 1000, 40 / 50])
        for cut in (whole[:-1], "kernel,intensity,rate (GFLOP/s)\na,1,2\nb,1,"):
            self.assertIn("truncated", self.refused("import", self.write("cut.csv", cut)))

    def test_random_tables_agree_with_python(self):
        chance = random.Random(7)
        table = {f"k{i}": [chance.randint(3, 100) for _ in range(4)] for i in range(30)}
        lines = [f"{kernel};" + ";".join(f"{value}%" for value in values) for kernel, values in table.items()]
        self.perfkin("import", self.write("t.csv", "\n".join(["Kernel;A100;MI100;PVC;Rome", *lines, ""])))
        rows = self.rows("portability")
        self.assertEqual(len(rows), 30)
        for row in rows:
            values = table[row["kernel"]]
            self.assertAlmostEqual(float(row["pp"]), statistics.harmonic_mean(values) / 100)
            self.assertAlmostEqual(float(row["stddev_over_mean"]), statistics.stdev(values) / statistics.mean(values))
            self.assertAlmostEqual(float(row["min_over_max"]), min(values) / max(values))
        order = [row["cluster"] for row in sorted(rows, key=lambda row: float(row["pp"]))]
        self.assertEqual(order, sorted(order, key=["low", "middle", "high"].index))
        self.assertEqual(len(set(order)), 3)

    def test_the_direction_is_never_guessed(self):
        self.perfkin("import", MODELS)
        self.assertIn("--better lower", self.refused("portability", status=2))
        self.assertEqual(self.scores("--better", "lower"), {"OpenMP": 0.4, "Kokkos": 0.5, "CUDA": 0})
        self.assertIn("Is higher or lower better", self.text("tui", "--keys", "", "portability"))
        self.assertIn("Kokkos is the most portable", self.text("tui", "--keys", "j<Enter>", "portability"))
        self.assertEqual(self.scores()["OpenMP"], 0.4)
        self.assertEqual(self.scores("--better", "higher"), {"OpenMP": 0.666667, "Kokkos": 0.666667, "CUDA": 0})

    def test_a_terminal_is_asked_once(self):
        self.perfkin("import", MODELS)
        keyboard, terminal = pty.openpty()
        self.addCleanup(os.close, keyboard)
        self.addCleanup(os.close, terminal)
        os.write(keyboard, b"what\nl\n")
        shown = subprocess.check_output([PERFKIN, "portability"], stdin=terminal, stderr=terminal, env=self.env, timeout=60)
        self.assertIn(b"Kokkos is the most portable", shown)
        self.assertEqual(self.scores()["OpenMP"], 0.4)

    def test_keys_change_the_platforms_and_explain(self):
        self.perfkin("import", EFFICIENCIES)
        for keys, text in {"lllllllx": "flux is the most portable, with PP 53.3%", "lllllllxx": "PP 34.3%",
                           "js": "on 2 platforms", "jsa": "on 3 platforms", "i": "flux on bee: 40.0%",
                           "cl": "PP of best 2: 53.3%"}.items():
            self.assertIn(text, self.text("tui", "--keys", keys, "portability"), keys)

    def test_roofline_and_architectural_efficiency(self):
        self.perfkin("import", FIXTURES / "import/kernel-table/kernels.csv")
        self.assertEqual(self.scores(), {"sweep": 0.533333, "solve": 0.333333})
        self.assertEqual(self.scores("--efficiency", "architectural", column="on elk"), {"sweep": 0.04, "solve": 0.5})
        self.perfkin("import", MODELS, FIXTURES / "import/platform-table/platforms.csv")
        self.assertEqual(self.scores("models", "--efficiency", "architectural", "--unit", "GB/s")["Kokkos"], 0.333333)

    def test_times_of_ordinary_runs(self):
        self.perfkin("import", self.write("runs.csv", "app,version,machine,wall_s\nlj,a,m,10\nlj,b,m,20\nlj,a,n,8\nlj,b,n,2\n"))
        self.assertEqual(self.scores("lj"), {"a": 0.4, "b": 0.666667})
        self.assertEqual(self.scores("lj", "--best-anywhere", column="on m"), {"a": 0.2, "b": 0.1})
        self.perfkin("import", self.write("r.csv", "app,machine,region,time\nmd,m,force,4\nmd,n,force,1\n"))
        self.assertEqual(self.scores("md", "--regions", "--best-anywhere"), {"force": 0.4})

    def test_bad_tables_are_refused_with_their_place(self):
        for text, cause in {"kernel,platform,efficiency\na,m,low\n": "line 2: 'low'",
                            "Device,OpenMP,CUDA\nm,1,X\nn,fast,2\n": "line 3: 'fast'",
                            "Device,OpenMP,CUDA\nm,#DIV/0!,2\n": "line 2: '#DIV/0!'",
                            "Device,OpenMP (s),CUDA (ms)\nm,1,2\n": "use one unit",
                            "kernel,intensity,rate\na,1,2\n": "(GFLOP/s)"}.items():
            self.assertIn(cause, self.refused("import", self.write("bad.csv", text)))

    def test_a_column_of_words_is_left_out_with_a_note(self):
        table = self.write("t.csv", "Device,Vendor,OpenMP (s),CUDA (s)\nm,acme,1,2\nn,acme,4,1\n")
        self.assertIn("Vendor", self.perfkin("import", table).stderr)
        self.assertEqual(self.scores(), {"OpenMP": 0.4, "CUDA": 0.666667})

    def test_long_labels_on_a_plot_keep_what_tells_them_apart(self):
        rows = (f"a_very_long_kernel_name_number_{word}_of_the_solver,m,{intensity},5,1000,100\n"
                for word, intensity in (("one", 0.1), ("two", 30)))
        self.perfkin("import", self.write("k.csv", "kernel,platform,ai,rate (GFLOP/s),peak (GFLOP/s),bandwidth (GB/s)\n" + "".join(rows)))
        plot = self.text("roofline", "--width=80", "--ascii").split("FLOP/byte")[0]
        self.assertTrue("~one~" in plot and "~two~" in plot, plot)

    def test_the_alcf_slides(self):
        expected = self.sample("portability/alcf-2021-expected.csv")
        self.perfkin("import", self.sample("portability/alcf-2021-efficiency.csv"))
        rows, answers = self.rows("portability"), list(csv.DictReader(expected.read_text().splitlines()))
        self.assertEqual([(row["app"], row["kernel"]) for row in rows], [(row["app"], row["kernel"]) for row in answers])
        for row, answer in zip(rows, answers):
            self.assertAlmostEqual(100 * float(row["pp"]), float(answer["pp_percent"]), delta=0.1)
            for column in "stddev_over_mean", "min_over_max":
                self.assertAlmostEqual(float(row[column]), float(answer[column]), delta=0.002)
        self.perfkin("--store", "reported", "import", expected)
        self.assertEqual(self.scores("--store", "reported")["MLABec"], 0.606)

    def test_babelstream(self):
        name = "portability/uob-babelstream_peak.csv"
        self.perfkin("import", self.sample(name))
        rows = {row["kernel"]: row for row in self.rows("portability", "--unit", "%")}
        self.assertEqual(len(rows), 5)
        for quantity, answer in self.expected(name).items():
            row = rows[quantity.split(":")[0]]
            self.assertEqual(f"{row['supported']}; {100 * float(row['pp_supported']):.3f}; {float(row['pp']):.3f}", answer)
