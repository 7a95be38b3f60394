"""Kernels' work from markers, counters and imported files, and the view roofline."""
import re

from doubles.pmu import double, need_double
from harness import BUILD, FIXTURES
from marking import Marking
from recording import PROGRAMS

# Kwack et al., "Evaluating performance portability of HPC applications and benchmarks across diverse HPC
# architectures" (ALCF): each GPU's GFLOP/s and GB/s; then for AMR-Wind's kernels the intensity and GFLOP/s, with the
# bound, attainable GFLOP/s and efficiency in percent that they give.
GPUS = {"Gen9": (280, 70.2), "A100": (9390, 1260), "MI100": (10900, 895)}
AMR_WIND = [
    ("Gen9", "MLABec", 0.483, 25.2, "memory", 33.9, 74.2),
    ("Gen9", "MLPoisson", 1.40, 34.4, "memory", 98.5, 34.9),
    ("Gen9", "MLNode", 6.61, 106, "compute", 280, 37.7),
    ("A100", "MLABec", 0.5, 498, "memory", 630, 79.1),
    ("A100", "MLPoisson", 0.97, 661, "memory", 1220, 54.1),
    ("A100", "MLNode", 4.4, 1880, "memory", 5530, 34.1),
    ("MI100", "MLABec", 0.523, 200, "memory", 467, 42.8),
    ("MI100", "MLPoisson", 1.65, 125, "memory", 1470, 8.47),
    ("MI100", "MLNode", 3.63, 1120, "memory", 3250, 34.4),
]
LIKWID = """TABLE,Region solve,Group 1 Raw,FLOPS_DP,1
Event,Counter,HWThread 0,HWThread 1
INSTR_RETIRED_ANY,FIXC0,5,5
TABLE,Region solve,Group 1 Metric,FLOPS_DP,3
Metric,HWThread 0,HWThread 1,
Runtime (RDTSC) [s],2,1,
DP [MFLOP/s],3000,4000,
AVX DP [MFLOP/s],1000,1000,
TABLE,Region solve,Group 2 Raw,MEM,1
Event,Counter,HWThread 0,HWThread 1
INSTR_RETIRED_ANY,FIXC0,5,5
TABLE,Region solve,Group 2 Metric,MEM,2
Metric,HWThread 0,HWThread 1,
Runtime (RDTSC) [s],4,4,
Memory bandwidth [MBytes/s],20000,0,
"""
PARTLY_PARALLEL = """#include <omp.h>
#include <perfkin.h>
static void kernel(const char *name, int threads) {
    perfkin_begin(name);
#pragma omp parallel num_threads(threads)
    for (const double end = omp_get_wtime() + 0.2; omp_get_wtime() < end;)
        continue;
    perfkin_work(1e8, 1e6);
    perfkin_end(name);
}
int main(void) {
    kernel("parallel", 2);
    kernel("serial", 1);
}
"""


class Roofline(Marking):
    def machine(self, name, *options, **ceilings):
        self.text("machine", name, *options, *(f"--ceiling={key}={value}" for key, value in ceilings.items()))

    def kernels(self, *arguments):
        return {row["kernel"]: row for row in self.page("roofline", *arguments)["rows"]}

    def test_a_low_plot_has_a_scale_and_starts_on_the_findings_kernel(self):
        for peak in (9, 30, 60, 95):
            self.machine(f"m{peak}", fp64=peak, dram=10)
            self.text("import", self.write("k.csv", "app,platform,kernel,intensity,rate (GFLOP/s)\n"
                                           f"a{peak},m{peak},copy,0.03,0.25\na{peak},m{peak},slow,20,2\n"))
            screen = self.text("tui", "--keys", "<80x22>", "roofline", f"a{peak}")
            self.assertGreater(len(re.findall(r"^ +[0-9.]+ [\u2502[]", screen, re.MULTILINE)), 1, screen)
            self.assertIn("slow has most to gain", screen)
            self.assertIn("slow", screen.splitlines()[-3])

    def import_amr_wind(self):
        for name, (peak, bandwidth) in GPUS.items():
            self.machine(name, fp64=peak, dram=bandwidth)
        lines = "".join(f"AMR-Wind,{gpu},{kernel},{intensity},{rate}\n" for gpu, kernel, intensity, rate, *_ in AMR_WIND)
        self.text("import", self.write("amr.csv", "app,platform,kernel,intensity,rate (GFLOP/s)\n" + lines))

    def import_counts(self, counts, *settings):
        """As perf stat prints them, for two seconds."""
        lines = "".join(f"{count:>20}      {event}\n" for event, count in counts.items())
        text = f" Performance counter stats for './app':\n\n{lines}\n       2.000000000 seconds time elapsed\n"
        self.text("import", self.write("perf.txt", text), "--set=machine=box", *(f"--set={item}" for item in settings))

    def build(self):
        self.compile("cc", "-O1", "-pthread", "-I", BUILD / "include", FIXTURES / "roofline/declares.c", "-o", "app")
        return "./app"

    def test_the_slides_table_follows_from_intensity_rate_and_ceilings(self):
        self.import_amr_wind()
        rows = {(row["machine"], row["kernel"]): row for row in self.page("roofline", "--baseline", "a100")["rows"]}
        self.assertEqual(len(rows), len(AMR_WIND))
        on_a100 = {kernel: percent for gpu, kernel, *_, percent in AMR_WIND if gpu == "A100"}
        for gpu, kernel, _, _, bound, attainable, percent in AMR_WIND:
            row = rows[gpu, kernel]
            self.assertEqual(row["bound"], bound)
            # The slides round their inputs to two or three digits.
            self.assertAlmostEqual(row["attainable_gflops"] / attainable, 1, delta=0.006)
            self.assertAlmostEqual(100 * row["efficiency"], percent, delta=0.2)
            self.assertAlmostEqual(row["relative"] / (percent / on_a100[kernel]), 1, delta=2 * 0.006)
        self.assertIn("no kernel in scope", self.refused("roofline", "--baseline", "H100"))
        self.assertIn("try 'all'", self.refused("roofline", "--roofs", "H100"))

    def test_the_screen_labels_explains_and_steps(self):
        self.import_amr_wind()

        def screen(keys):
            return self.text("tui", "--keys", "<80x24>" + keys, "roofline")

        for word in (*GPUS, "FLOP/byte", "attainable"):
            self.assertIn(word, screen(""))
        self.assertRegex(screen("]"), r"(?s)FP64 9390 GFLOP/s.*DRAM 1260 GB/s")
        self.assertIn("min(9390, 1260 x 4.4", screen("]i"))
        self.assertIn("--baseline MI100", screen("b"))  # of the kernel with most to gain

    def test_events_are_weighted_and_a_point_above_its_roof_is_flagged(self):
        self.machine("box", fp64=10, fp32=20, dram=4, l2=50)
        self.import_counts({"fp_arith_inst_retired.scalar_double": 10**9, "fp_arith_inst_retired.128b_packed_double": 0,
                            "fp_arith_inst_retired.256b_packed_double": 10**9, "PAPI_DP_OPS": 1, "PAPI_SP_OPS": 5 * 10**9,
                            "cache-misses": 10**9, "l1d.replacement": 2 * 10**9})
        row = self.kernels()["all"]
        self.assertEqual((row["flops"], row["bytes"], row["gflops"], row["flag"]), (1e10, 64e9, 5, "above"))
        self.assertAlmostEqual(row["efficiency"], 8)
        self.assertAlmostEqual(row["peak_gflops"], 10 / (5 / 10 + 5 / 20))
        row = self.kernels("--level", "l2", "--precision", "fp32")["all"]
        self.assertEqual((row["flops"], row["bytes"], row["peak_gflops"], row["flag"] or ""), (5e9, 128e9, 20, "above"))
        self.assertIn("no l3 ceiling", self.page("roofline", "--level", "l3")["finding"])
        self.write(".config/perfkin/work.rules", "dram:128:mine:1 cache-misses\n")
        self.assertEqual(self.kernels()["all"]["bytes"], 128e9)
        self.write(".config/perfkin/work.rules", "dram:many cache-misses\n")
        self.assertIn("work.rules, line 1", self.refused("roofline"))

    def test_inexact_counts_give_a_range_and_no_verdict_that_it_leaves_open(self):
        self.machine("box", fp64=10, fp32=20, dram=10, l1=100)
        for counts, bound, least, most in (
                ({"PAPI_DP_OPS": 6.4e9, "cache-misses": 1e8 * 2 / 3}, None, 0.32, 3.2 / 7.5),
                ({"PAPI_DP_OPS": 1e9, "cache-misses": 3e9 / 64}, "memory", 0.15, 0.3),
                ({"PAPI_DP_OPS": 2e8, "cache-misses": 1e9 / 64}, "memory", 0.05, 0.1),
                ({"PAPI_DP_OPS": 6.4e9, "cache-misses": 1e7}, "compute", 0.32, 0.32),
                ({"PAPI_DP_OPS": 4e9, "PAPI_LST_INS": 2.5e9}, None, 0.2, 0.8),
                ({"PAPI_FP_OPS": 6.4e9, "cache-misses": 1e6}, "compute", 0.16, 0.32),
                ({"PAPI_FP_OPS": 3e10, "cache-misses": 1e6}, "compute", 0.75, 0.75)):
            with self.subTest(counts):
                self.import_counts({event: round(count) for event, count in counts.items()})
                run = max(int(run["id"]) for run in self.rows("runs"))
                page = self.page("roofline", run)
                (row,) = page["rows"]
                self.assertEqual((row["bound"] or None, row["flag"] or None), (bound, None))
                self.assertAlmostEqual(row["least_efficiency"], least, places=4)
                self.assertAlmostEqual(row["most_efficiency"], most, places=4)
                self.assertEqual("cannot tell what bounds it" in page["finding"], not bound)
                self.assertEqual("of its roof" in self.text("findings", run), most < 0.2)

    def test_a_serial_kernel_has_the_roofs_of_one_thread(self):
        self.need_two_cpus()
        self.machine("box", "--threads", 1, fp64=10, dram=8)
        self.machine("box", "--threads", 2, fp64=20, dram=9)
        self.compile("cc", "-fopenmp", "-I", BUILD / "include", self.write("part.c", PARTLY_PARALLEL), "-o", "app")
        self.perfkin("record", "--set=machine=box", "--", "./app")
        rows = self.kernels()
        with self.timing():
            self.assertEqual({name: row["peak_gflops"] for name, row in rows.items()}, {"serial": 10, "parallel": 20})
        self.assertRegex(self.text("roofline"), r"(?s)serial.*parallel|parallel.*serial")

    def test_some_of_the_flop_events_are_not_enough(self):
        self.import_counts({"fp_arith_inst_retired.scalar_double": 10**9, "cache-misses": 10**9})
        self.assertIn("no run in scope has FLOPs", self.refused("roofline"))

    def test_roofs_follow_the_threads_and_nodes(self):
        self.machine("box", "--threads", 1, fp64=10, dram=8)
        self.machine("box", "--threads", 8, fp64=80, dram=20)
        self.import_counts({"PAPI_DP_OPS": 10**9, "cache-misses": 10**9})
        for ranks, nodes, roofs, note in ((1, 1, (10, 8), ""), (2, 1, (20, 16), "in proportion"),
                                          (12, 3, (120, 60), "times 3 nodes"), (16, 1, (80, 20), "more threads than")):
            run = max(int(run["id"]) for run in self.rows("runs"))
            self.text("set", run, f"ranks={ranks}", f"nodes={nodes}")
            page = self.page("roofline")
            row = page["rows"][0]
            self.assertEqual((row["peak_gflops"], row["bandwidth_gbs"]), roofs)
            self.assertEqual(row["flops"], ranks * 1e9)
            self.assertIn(note, " ".join(page["notes"]))

    def test_likwid_groups_keep_their_own_times(self):
        self.text("import", self.write("likwid.csv", LIKWID))
        row = self.kernels()["solve"]
        self.assertEqual((row["flops"], row["gflops"], row["intensity"], row["efficiency"]), (1e10, 5, 0.25, None))

    def test_likwids_rates_agree_with_its_raw_events(self):
        self.text("import", self.sample("likwid/coffeelake-marker-flops_dp.csv"))
        self.assertEqual(self.kernels("--counted")["multMatVet_NAO_OTIM"]["flops"], 32778)
        self.assertAlmostEqual(self.kernels()["multMatVet_NAO_OTIM"]["flops"], 32778, delta=1)

    def test_declared_work_goes_to_the_innermost_region(self):
        self.machine("box", fp64=10, fp32=20, dram=4)
        said = self.perfkin("record", "--set=machine=box", "--", self.build()).stderr
        self.assertIn("negative count or no number 2 times, first 'inner'", said)
        rows = self.kernels("--whole-run")
        self.assertEqual({name: (row["flops"], row["bytes"]) for name, row in rows.items()},
                         {"outer": (400, 802), "inner": (300, 2), "copy": (0, 64), "team": (3000, 12000),
                          "all": (3407, 12875)})
        self.assertEqual((rows["inner"]["bound"], rows["inner"]["attainable_gflops"]), ("compute", 20))
        self.assertAlmostEqual(rows["inner"]["time_s"], sum(time for time, in self.query(
            "SELECT total FROM summary JOIN metric m ON m.run = summary.run AND m.id = metric "
            "JOIN node n ON n.run = m.run AND n.id = node JOIN region r ON r.run = m.run AND r.id = n.region "
            "WHERE m.name = 'elapsed' AND r.name = 'inner'")))
        self.assertAlmostEqual(rows["copy"]["efficiency"], 64 / rows["copy"]["time_s"] / 4e9)
        self.assertEqual({name: row["flops"] for name, row in self.kernels("--precision", "fp32").items()},
                         {"outer": 300, "inner": 300, "copy": 0})

    def test_fortran_declares_work(self):
        self.compile("gfortran", "-I", BUILD / "include", FIXTURES / "roofline/declares.f90", "-o", "app")
        self.record("./app")
        self.assertEqual(self.kernels()["solve"]["intensity"], 0.25)

    def test_performance_per_watt_takes_counted_flops(self):
        table = ("app,wall_s,energy_j,FP_ARITH_INST_RETIRED:SCALAR_DOUBLE,FP_ARITH_INST_RETIRED:128B_PACKED_DOUBLE,"
                 "FP_ARITH_INST_RETIRED:256B_PACKED_DOUBLE\ncg,10,500,2e9,4e9,10e9\n")
        self.text("import", self.write("counted.csv", table))
        (row,) = self.page("energy")["rows"]
        self.assertEqual(row["performance_unit"], "GFLOP/s")
        self.assertAlmostEqual(row["per_watt"], (2 + 2 * 4 + 4 * 10) / 500)
        self.assertAlmostEqual(row["per_node"], 5)

    def test_counts_are_divided_by_the_time_in_which_they_were_counted(self):
        need_double(self)
        self.perfkin("record", "--counters", "roofline", "--", "sh", "-c", f"sleep 0.3; {PROGRAMS / 'work'}; true",
                     env=double(counters=16))
        wall_s = float(self.newest("wall_s")[0])
        self.assertLess(self.kernels("--counted", "--whole-run")["all"]["time_s"], wall_s - 0.3)

    def test_counters_are_read_at_the_markers(self):
        need_double(self)
        pages = 2000
        self.perfkin("record", "--counters", "roofline", "--", self.build(), pages, env=double(counters=6))
        self.assertGreater(len(set(self.dataset("region_counts")["pass"])), 1)
        rows = self.kernels("--counted", "--precision", "fp64", "--whole-run")
        # Every event counts the page faults, and the four widths of FP64 weigh 1 + 2 + 4 + 8.
        for name, faults in (("inner", 2 * pages), ("outer", 3 * pages)):
            self.assertAlmostEqual(rows[name]["flops"] / (15 * faults), 1, delta=0.02)
            self.assertAlmostEqual(rows[name]["bytes"] / (64 * faults), 1, delta=0.02)
        self.assertGreater(rows["all"]["flops"], rows["outer"]["flops"])
        both = self.kernels()["inner"]
        self.assertEqual((both["flops"], both["bytes"]), (300, rows["inner"]["bytes"]))
