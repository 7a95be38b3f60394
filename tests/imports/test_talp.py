"""The TALP, BasicAnalysis and PyPOP importers, and how pop shows their runs."""
import csv
import json

from harness import FIXTURES, Case

OWN = FIXTURES / "import"
HYBRID, MPI, GPU = (OWN / "talp" / name for name in ("hybrid.json", "mpi.csv", "gpu.txt"))
COLUMNS, ROWS = OWN / "modelfactors" / "two-scales.csv", OWN / "pypop" / "two-scales.csv"


class Reports(Case):
    def pop(self, *scope, ranks=None):
        return {row["metric"]: float(row["value"]) for row in self.rows("pop", *scope)
                if row["value"] and ranks in (None, row["ranks"])}

    def notes(self, *scope):
        return " ".join(self.page("pop", *scope)["notes"])

    def assert_values(self, actual, expected, delta=1e-9):
        for name, value in expected.items():
            self.assertAlmostEqual(actual[name], value, delta=delta, msg=name)

    def test_hybrid_rows_are_marked_and_not_stacked(self):
        self.perfkin("import", HYBRID)
        self.assert_values(self.pop(), {"parallel": .6, "mpi.parallel": .85, "omp.scheduling": .9})
        self.assertNotIn("load_balance", self.pop())
        self.assertIn("OpenMP scheduling (TALP)", self.text("pop"))
        self.assertIn("5.00 s", self.text("pop", "--region", "solve"))
        self.assertNotIn("contradicts", self.notes())
        self.assertEqual([row for row in self.rows("losses") if row["share"] and row["band"] != "parallel"], [])

    def test_mpi_alone_is_derived_from_the_times(self):
        self.perfkin("import", MPI)
        self.assert_values(self.pop(ranks="4"), {"parallel": .5, "load_balance": .8, "communication": 5 / 8,
                                                 "computation": 15 / 16})

    def test_repeated_labels_follow_their_section(self):
        self.perfkin("import", GPU)
        self.assert_values(self.pop(), {"parallel": .36, "mpi.load_balance": .8, "omp.load_balance": .7, "offload": .65,
                                        "gpu.load_balance": .6, "gpu.parallel": .15, "gpu.communication": .5})
        self.assertEqual(self.rows("runs")[0]["wall_s"], "0.25")
        self.assertIn("GPU communication (TALP) *", self.text("pop"))

    def test_gpu_rows_come_from_the_times(self):
        times = dict(numCpus=1, numMpiRanks=0, numGpus=2, elapsedTime=10e9, usefulTime=7e9, gpuRuntimeTime=3e9,
                     gpuUsefulTime=6e9, maxGpuUsefulTime=4e9, maxGpuActiveTime=5e9, parallelEfficiency=.7)
        self.perfkin("import", self.write("g.json", json.dumps({"dlbVersion": "3.6", "Application": {"Global": times}})))
        self.assert_values(self.pop(), {"offload": .7, "gpu.parallel": .3, "gpu.load_balance": .75,
                                        "gpu.communication": .8, "gpu.orchestration": .5})
        self.assertIn("GPU orchestration loses most", self.page("pop")["finding"])
        self.assert_values(self.pop("--resources", "cpu+gpu"), {"parallel": 13 / 30, "load_balance": 13 / 21})
        bands = {row["band"]: float(row["share"]) for row in self.rows("losses", "--resources", "gpu")}
        self.assert_values(bands, {"parallel": .3, "load_balance": .1, "communication": .6})
        for row, words in {"offload": "70.0%.*Havg / Oavg.*Havg = 7 s.*Oavg = 10 s",
                           "GPU eff": "30.0%.*Kavg / Tgpu.*Kavg = 3 s.*Tgpu = 10 s",
                           "GPU load": "75.0%.*Kavg / Kmax.*Kavg = 3 s.*Kmax = 4 s",
                           "GPU comm": "80.0%.*Kmax / Amax.*Kmax = 4 s.*Amax = 5 s",
                           "GPU orch": "50.0%.*Amax / Tgpu.*Amax = 5 s.*Tgpu = 10 s"}.items():
            self.assertRegex(self.text("tui", "--keys", f"/{row}<Enter>i", "pop"), "(?s)Under the cursor.*" + words)

    def test_gpu_rows_agree_with_those_that_talp_printed(self):
        self.perfkin("import", "--app", "one", self.sample("talp/fixtures/dlb3.6-gpu.json"))
        self.assert_values(self.pop("one"), {"offload": .77, "gpu.parallel": .07, "gpu.load_balance": 1,
                                             "gpu.communication": .54, "gpu.orchestration": .12}, .005)
        self.assertNotIn("GPU communication (TALP)", self.text("pop", "one"))
        self.perfkin("import", "--app", "two", self.sample("talp/fixtures/dlb3.6-2gpu-hybrid.json"))
        self.assertIn("its times give 0.0330", self.notes("two"))

    def test_tables(self):
        self.perfkin("import", "--app", "a", COLUMNS)
        self.perfkin("import", "--app", "b", ROWS)
        self.assert_values(self.pop("a", ranks="4"), {"load_balance": 5 / 6, "transfer": .8, "computation": .9})
        self.assert_values(self.pop("b", ranks="4"), {"load_balance": .8, "computation": .9, "global": .54})
        self.assertIn("Computation scalability (PyPOP)", self.text("pop", "b"))

    def test_models_are_never_repeats_of_each_other(self):
        self.perfkin("import", "--app", "a", MPI, COLUMNS, ROWS)
        rows = [row for row in self.rows("pop", "ranks=4") if row["metric"] == "parallel"]
        self.assertEqual(sorted(float(row["value"]) for row in rows), [.5, .6, .625])

    def test_files_as_people_save_them(self):
        for number, path in enumerate((HYBRID, MPI, GPU, COLUMNS, ROWS)):
            text = path.read_text()
            variants = ["\ufeff" + text.replace("\n", "\r\n\r\n"), "Job 12 started\n" + text]
            if path.suffix != ".csv":
                variants.append(text + "Job 12 ended\n")
                variants.append(text.rstrip())
            else:
                variants.append(text.replace(",", ";").replace(".", ",").replace("fficiency", "FFICIENCY"))
            self.perfkin("import", "--app", f"clean{number}", path)
            runs = self.rows("runs")
            for index, variant in enumerate(variants):
                with self.subTest(path=path, variant=index):
                    self.perfkin("import", "--app", f"clean{number}", self.write("saved", variant))
                    self.assertEqual(self.rows("runs"), runs)  # equal content is stored once
            for view in ("losses", "scaling"):
                self.assertIn(f"clean{number}", self.text(view, f"clean{number}"))

    def test_bad_files_are_refused(self):
        for path, old, new, message in ((HYBRID, '"numCpus": 4', '"numCpus": "all"', "not a number"),
                                        (HYBRID, "\n}\n", "", "truncated"), (GPU, "0.36", "high", "line 5"),
                                        (GPU, "Orchestration efficiency: 0.50\n", "Orchestration efficiency: 0.", "cut short"),
                                        (COLUMNS, "90.00;62.50", "90.00;high", "line 2"),
                                        (GPU, " ms", " days", "unit"), (ROWS, "4,0.6", "4,60", "fractions"),
                                        (COLUMNS, ";2;4", ";2;0", "impossible")):
            with self.subTest(message):
                self.assertIn(message, self.refused("import", self.write("bad", path.read_text().replace(old, new))))

    def test_contradictions_are_noted(self):
        self.perfkin("import", "--app", "a", self.write("a", HYBRID.read_text().replace('": 0.6,', '": 0.9,')))
        self.perfkin("import", "--app", "b", self.write("b", COLUMNS.read_text().replace("62.50", "72.50")))
        self.assertIn("its times give 0.6000", self.notes("a"))
        self.assertIn("its times give 0.6250", self.notes("b"))

    def test_gene_x(self):
        for name, printed, by_process in (("bigger", .94, "0.4083"), ("biggerer", .93, "0.5688"),
                                          ("small", .93, "0.5597")):
            self.perfkin("import", "--app", name, self.sample(f"talp/genex-{name}.json"))
            self.assertEqual(self.pop(name)["parallel"], printed)
            self.assertRegex(self.notes(name), f"copy of the scheduling time.*{by_process}")

    def test_other_talp_samples(self):
        for number, path in enumerate(sorted(self.sample("talp/fixtures").rglob("*.json"))):
            self.perfkin("import", "--app", f"j{number}", path)
            whole = json.loads(path.read_text())["Application"]["Global"]
            self.assertAlmostEqual(float(self.rows("runs", f"j{number}")[0]["wall_s"]), whole["elapsedTime"] / 1e9)
            self.assertAlmostEqual(self.pop(f"j{number}").get("gpu.orchestration", -1),
                                   whole.get("gpuOrchestrationEfficiency", -1), delta=.005)
        self.perfkin("import", self.sample("talp/manual-gpu.txt"), self.sample("talp/manual-hybrid.txt"))
        self.assert_values(self.pop("manual-gpu"), {"parallel": .99, "gpu.parallel": .5})
        self.assert_values(self.pop("manual-hybrid"), {"parallel": .4, "omp.serialisation": .75})

    def test_epoch(self):
        path = self.sample("modelfactors/epoch-modelfactors.csv")
        self.perfkin("import", path, self.sample("modelfactors/epoch-precomputed.csv"))
        printed = {row[0]: row[1:] for row in csv.reader(path.read_text().splitlines(), delimiter=";")}
        for app in ("epoch-modelfactors", "epoch-precomputed"):
            rows = self.rows("pop", app)
            for metric, label in (("parallel", "Parallel efficiency"), ("load_balance", "Load balance"),
                                  ("serialisation", "Serialization efficiency"), ("transfer", "Transfer efficiency"),
                                  ("computation", "Computation scalability"), ("ipc", "IPC scalability"),
                                  ("instructions", "Instruction scalability")):
                self.assertEqual([round(100 * float(row["value"]), 2) for row in rows if row["metric"] == metric],
                                 [round(float(value), 2) for value in printed[label]], (app, metric))
