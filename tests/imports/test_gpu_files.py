"""GPU tools' files, and `record --counters gpu` against a double of ncu."""
import csv
import math
import os
import re
import shutil
from collections import Counter

from harness import FIXTURES, ROOT
from recording import Recording

OWN = FIXTURES / "import"
TRIAD, STENCIL = "triad(double *, const double *, int)", "void stencil<double, 3>(Grid)"
PUSH, COPY = "push(double *, int)", "[CUDA memcpy Host-to-Device]"


class GpuCase(Recording):
    def load(self, path, *options):
        self.perfkin("import", *options, path)

    def totals(self, metric):
        """By region, in the newest run that is no machine."""
        return dict(self.query(
            "SELECT region.name, total FROM summary JOIN metric ON metric.run = summary.run AND metric.id = metric "
            "JOIN node ON node.run = summary.run AND node.id = node "
            "JOIN region ON region.run = summary.run AND region.id = node.region WHERE metric.name = ? "
            "AND summary.run = (SELECT max(id) FROM run WHERE content NOT LIKE '%ceilings%')", metric))

    def figures(self, region):
        return dict(self.query("SELECT name, value FROM figure WHERE region = ?", region))

    def close(self, found, expected):
        self.assertTrue(expected)
        for key, value in expected.items():
            self.assertTrue(math.isclose(float(found[key]), value, rel_tol=1e-9), (key, found[key], value))

    def same(self, metric, expected):
        found = self.totals(metric)
        self.assertEqual(set(found), set(expected), metric)
        self.close(found, expected)

    def events(self, *scope):
        return {row["event"]: row["concept"] for row in self.rows("events", *scope)}


class Fixtures(GpuCase):
    def test_rates_of_the_roofline_set_give_work_and_peaks(self):
        self.load(OWN / "ncu/roofline-raw.csv")
        self.same("time", {TRIAD: 4e-3, STENCIL: 1e-3})
        self.close(self.figures(TRIAD), {"work.flops.fp64": 2 * 50 * 4e6, "work.bytes.dram": 4.8e9, "work.bytes.l2": 6e9})
        self.close(self.figures(STENCIL), {"work.flops.fp64": 4000 * 1e6, "work.seconds": 1e-3})
        self.assertNotIn("work.flops.fp32", self.figures(TRIAD))
        self.assertEqual(set(self.events()), {"lts__t_bytes.sum", "smsp__inst_executed.sum"})
        self.assertEqual(self.query("SELECT app, machine FROM run"), [("heat", "Imaginary GPU"), ("machine", "Imaginary GPU")])
        self.close({row["ceiling"]: row["value"] for row in self.rows("machine")}, {"fp64": 2 * 4000, "dram": 1000 * 1.5})
        self.close({row["kernel"]: row["efficiency"] for row in self.rows("roofline")}, {TRIAD: 1.2 / 1.5, STENCIL: 0.5})

    def test_kernels_compare_as_runs(self):
        self.load(OWN / "ncu/roofline-raw.csv", "--per-kernel")
        first, _ = self.rows("angles")
        expected = math.degrees(math.atan2(9e7, 5e8) - math.atan2(4e6, 3e9))
        self.assertAlmostEqual(float(list(first.values())[2]), expected, places=4)
        self.assertIn("per GPU cycle", self.text("angles"))

    def test_details_amid_a_long_log_count_a_metric_once(self):
        progress = '==PROF== Profiling "advect" - 0: 0%....50%....100% - 9 passes\n' * 5000
        lines = (OWN / "ncu/details.csv").read_text().splitlines(keepends=True)
        self.load(self.write("job.out", "==PROF== Connected to process 7\n" + progress + "".join(lines[:4]) +
                             "rank 1: done, 3 steps\n" + "".join(lines[4:]) + "42\n"))
        self.same("time", {"advect(float *, int)": 250.5e-6, "reduce": 1.25e-6})
        self.same("sm__cycles_active.avg", {"advect(float *, int)": 290000.5, "reduce": 100.25})

    def test_joined_ranks_keep_their_own_units(self):
        text = (OWN / "ncu/roofline-raw.csv").read_text()
        self.load(self.write("ranks.csv", text + text.replace("msecond", "usecond")))
        self.same("time", {TRIAD: 4.004e-3, STENCIL: 1.001e-3})
        self.close(self.figures(TRIAD), {"work.devices": 2, "work.seconds": 2.002e-3})

    def test_reports_of_one_file_are_counted_once(self):
        summaries, trace = ((OWN / "nsys" / name).read_text() for name in ("summaries.txt", "gpu-trace.csv"))
        for text in (summaries, summaries + trace):
            self.load(self.write("all.txt", text))
            self.same("time", {"cudaLaunchKernel": 9e-6, "solve": 5e-6, PUSH: 4e-6, COPY: 2e-6})
            self.same("visits", {"cudaLaunchKernel": 3, "solve": 2, PUSH: 1, COPY: 1})
            self.same("bytes_transferred", {COPY: 4.5e6})

    def test_a_trace_gives_device_efficiencies(self):
        # In 10 us, one device computes for 6 and transfers for 1 more; the other computes for 2.
        self.load(OWN / "nsys/gpu-trace.csv")
        self.close({row["metric"]: row["value"] for row in self.rows("pop") if row["value"]},
                   {"gpu.parallel": 0.4, "gpu.load_balance": 4 / 6, "gpu.communication": 6 / 7, "gpu.orchestration": 0.7})

    def test_rocprof_counters(self):
        self.load(OWN / "rocprof/pmc_perf.csv")
        self.same("time", {"axpy(double*, int)": 4002e-9, "norm": 1e-6})
        self.same("TCC_HIT_sum", {"axpy(double*, int)": 100, "norm": 3})
        self.close(self.figures("all"), {"work.flops.fp64": 64 * 4500, "work.bytes.dram": 3250 * 1024})
        self.assertNotIn("VALUBusy", self.events())
        self.assertEqual({row["group"] for row in self.rows("regions")}, {"hip"})

    def test_grouped_time_stamps_keep_every_digit(self):
        text = (OWN / "rocprof/pmc_perf.csv").read_text()
        self.load(self.write("saved.csv", re.sub(r"9007\d+", lambda stamp: f'"{int(stamp[0]):,}.0"', text)))
        self.same("time", {"axpy(double*, int)": 4002e-9, "norm": 1e-6})

    def test_damage_is_refused_with_its_place(self):
        for name, old, new, message in (
                ("ncu/details.csv", "250.50", "fast", "line 2: 'fast'"),
                ("ncu/details.csv", "usecond", "", "line 2: the unit of Duration"),
                ("ncu/roofline-raw.csv", ',"61.00"\ndone, 3 kernels\n', "", "line 8: the file is truncated"),
                ("ncu/roofline-raw.csv", "Kernel Name", "", "run ncu with --csv"),
                ("nsys/gpu-trace.csv", "Duration (ns)", "Duration (ticks)", "line 1: the unit"),
                ("rocprof/pmc_perf.csv", "90071992547610931", "9.01E+16", "line 4: a spreadsheet has rounded")):
            with self.subTest(message):
                self.assertIn(message, self.refused("import", self.write("bad.csv", (OWN / name).read_text().replace(old, new))))


class Samples(GpuCase):
    def table(self, name):
        self.load(self.sample(name))
        with open(self.sample(name), encoding="utf-8") as file:
            return list(csv.DictReader(file))

    def check(self, metric, rows, name, value):
        sums = Counter()
        for row in rows:
            sums[row[name].replace(" [clone .kd]", "").removesuffix(".kd")] += value(row)
        self.same(metric, sums)

    def test_ncu_summary(self):
        rows = self.table("nvidia/ncu-summary-roofline-metrics.csv")
        self.assertEqual(set(self.events()), {row["Metric Name"] for row in rows})
        for metric in self.events():
            self.check(metric, [row for row in rows if row["Metric Name"] == metric], "Kernel Name",
                       lambda row: int(row["Invocations"]) * float(row["Average"].replace(",", "")))
        self.assertEqual(self.totals("time"), {})

    def test_ncu_details_and_raw_page_agree(self):
        rows = self.table("nvidia/ncu-b200-details.csv")
        self.check("time", [row for row in rows if row["Metric Name"] == "Duration"], "Kernel Name",
                   lambda row: float(row["Metric Value"]) * 1e-6)
        rows = self.table("nvidia/ncu-b200-raw.csv")[1:]
        self.check("time", rows, "Kernel Name", lambda row: float(row["gpu__time_duration.sum"]) * 1e-6)
        for metric in self.events():
            self.assertRegex(metric, r"\.(sum|avg)$")
            self.check(metric, rows, "Kernel Name", lambda row, metric=metric: float(row[metric]))
        self.assertLess(float(list(self.rows("angles")[0].values())[2]), 0.001)

    def test_summaries_of_time(self):
        for name, time, calls in (("nvidia/nsys-kern-gb-sum.csv", "Total Time (ns)", "Instances"),
                                  ("rocprof/v1-gunrock.stats.csv", "TotalDurationNs", "Calls"),
                                  ("rocprof/v3-hip_api_stats.csv", "TotalDurationNs", "Calls")):
            rows = self.table(name)
            self.check("time", rows, "Name", lambda row, time=time: int(row[time]) * 1e-9)
            self.check("visits", rows, "Name", lambda row, calls=calls: int(row[calls]))

    def test_rocprof_counters(self):
        rows = self.table("rocprof/v3-counter_collection.csv")
        self.check("SQ_WAVES", rows, "Kernel_Name", lambda row: float(row["Counter_Value"]))
        rows = self.table("rocprof/mi200-pmc_perf.csv")
        self.check("time", rows, "Kernel_Name", lambda row: (int(row["End_Timestamp"]) - int(row["Start_Timestamp"])) * 1e-9)
        for metric in ("SQ_WAVES", "TCC_HIT_sum", "TCC_EA_RDREQ_sum", "GRBM_GUI_ACTIVE"):
            self.check(metric, rows, "Kernel_Name", lambda row, metric=metric: float(row[metric]))
        self.assertNotIn("other", self.events().values())
        # Each of three launches copies 2^20 doubles, and the L2 cache holds back some of the writes.
        moved = self.figures(next(iter(self.totals("time"))))["work.bytes.dram"]
        self.assertTrue(3 * 8 * 2**20 < moved < 3 * 16.1 * 2**20, moved)

    def test_rocprof_trace(self):
        rows = self.table("rocprof/v3-kernel_trace.csv")
        self.check("time", rows, "Kernel_Name", lambda row: (int(row["End_Timestamp"]) - int(row["Start_Timestamp"])) * 1e-9)
        busy = set().union(*(range(int(row["Start_Timestamp"]), int(row["End_Timestamp"])) for row in rows))
        self.close({row["metric"]: row["value"] for row in self.rows("pop")},
                   {"gpu.parallel": len(busy) / (max(busy) + 1 - min(busy))})


class Record(GpuCase):
    def setUp(self):
        super().setUp()
        self.env["PATH"] = f"{ROOT / 'tests' / 'doubles'}{os.pathsep}{self.env['PATH']}"

    def count(self, *command, **keywords):
        return self.perfkin("record", "--counters", "gpu", "--app", "app", "--", *command, **keywords)

    def test_each_rank_runs_under_ncu(self):
        self.need("mpirun.mpich")
        self.assertEqual(self.count("mpirun.mpich", "-n", 2, "echo", "once").stdout, "once\n" * 2)
        self.same("kernel_launches", {PUSH: 4, "solve<3>(Grid)": 2})
        self.same("smsp__inst_executed.sum", {PUSH: 4000, "solve<3>(Grid)": 10000})
        self.assertNotIn(PUSH, self.totals("time"))
        self.close(self.figures(PUSH), {"work.flops.fp64": 4 * 4000, "work.bytes.dram": 4 * 8000, "work.seconds": 2e-3,
                                        "work.devices": 2})
        self.assertNotIn("other", self.events().values())
        self.assertEqual(self.query("SELECT machine FROM run WHERE app = 'machine'"), [("Imaginary GPU",)])
        self.close(self.rows("roofline")[0], {"peak_gflops": 2 * 2000, "bandwidth_gbs": 2 * 1000})  # of two devices

    def test_the_cause_of_missing_counts_is_told(self):
        for env, message in (({"NCU_DOUBLE_ERROR": "ERR_NVGPUCTRPERM - no permission"}, "NVreg_RestrictProfiling"),
                             ({"NCU_DOUBLE_ERROR": "Failed to find metric x"}, "Failed to find metric x"),
                             ({"PERFKIN_NCU_OPTIONS": "--launch-count 0"}, "ncu saw no kernel"),
                             ({"PATH": str(self.directory)}, "ncu is not on PATH; load")):
            with self.subTest(message):
                result = self.count(shutil.which("true"), env=env, status=None)
                self.assertIn(message, " ".join(result.stderr.split()))
                self.assertEqual(self.newest("status"), ("complete",))

    def test_gpu_stands_alone(self):
        self.assertIn("give `gpu` alone", self.refused("record", "--counters", "gpu,default", "--", "true", status=2))

    def test_doctor_names_the_version(self):
        self.assertIn("Nsight Compute 2024.1.0.0", self.perfkin("doctor", status=None).stdout)
