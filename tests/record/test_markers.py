"""perfkin.h and perfkin.f90, the activity figures, the callers of MPI, and counts in useful time."""
import os
import random
import subprocess
from collections import Counter

from doubles.pmu import double, need_double
from harness import BUILD
from marking import MARKED, Marking
from recording import MPIS

INCLUDE = BUILD / "include"
LIBRARY = '#include <perfkin.h>\nvoid mark(void);\nvoid mark(void) { perfkin_begin("a"); perfkin_end("a"); }\n'
MAIN = "#include <errno.h>\nvoid mark(void);\nint main(void) { errno = 0; mark(); mark(); return errno; }\n"
FORTRAN = """include 'perfkin.f90'
program marked
  use perfkin
  character(len=20) :: padded = 'solve'
  integer :: i
  do i = 1, 3
    call perfkin_step_begin()
    call perfkin_begin(padded)
    call perfkin_end('solve')
    call perfkin_step_end()
  end do
end program
"""


class Header(Marking):
    def test_every_way_of_linking(self):
        self.write("mark.c", LIBRARY)
        self.write("main.c", MAIN)
        strict = ["-I", INCLUDE, "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
        self.compile("cc", *strict, "-shared", "-fPIC", "mark.c", "-o", "libmark.so")
        for build, visits in ((["cc", "-std=c89", "-fno-pie", "-no-pie", "mark.c"], {"a": 2}),
                              (["cc", "-O2", "-D_FORTIFY_SOURCE=2", "-fPIE", "-pie", "mark.c"], {"a": 2}),
                              (["cc", "./libmark.so", "-Wl,--no-as-needed", "./libmark.so"], {"a": 2}),
                              (["cc", "-DPERFKIN_DISABLE", "mark.c"], {}),
                              (["cc", "-static", "mark.c"], {}),
                              (["c++", "-Wold-style-cast", "-x", "c++", "mark.c"], {"a": 2})):
            with self.subTest(build):
                self.compile(*build, *strict, "main.c", "-o", "program")
                subprocess.run(["./program"], cwd=self.directory, check=True)
                self.record("./program")
                self.assertEqual(self.totals("visits"), visits)

    def test_a_marker_that_the_probe_lacks_does_nothing(self):
        self.write("newer.c", "#include <perfkin.h>\n"
                   "static void later(void) { PERFKIN_CALL_(PERFKIN_FIRST_ + 999, perfkin_entry_, ()); }\n"
                   'int main(void) { perfkin_begin("a"); later(); perfkin_end("a"); return 0; }\n')
        self.compile("cc", "-I", INCLUDE, "newer.c", "-o", "newer")
        self.record("./newer")
        self.assertEqual(self.totals("visits"), {"a": 1})

    def test_confstr_still_answers(self):
        self.assertEqual(self.record("getconf", "PATH").stdout.strip(), os.confstr("CS_PATH"))

    def test_fortran(self):
        self.write("marked.f90", FORTRAN)
        self.compile("gfortran", "-std=f2003", "-Wall", "-Werror", "-I", INCLUDE, "marked.f90", "-o", "marked")
        subprocess.run(["./marked"], cwd=self.directory, check=True)
        result = self.record("./marked")
        self.assertEqual((self.totals("visits"), self.attributes()["steps"]), ({"solve": 3}, "3"))
        self.assertNotIn("Unbalanced", result.stderr)


class Regions(Marking):
    needs_quiet = True

    def test_no_time_counts_twice(self):
        inner_s = float(self.record(MARKED / "marked").stdout)
        times = self.totals("time")
        self.assertEqual(self.totals("visits"), {"outer": 1, "inner": 3})
        self.assertTrue(0.09 <= times["inner"] <= inner_s + 1e-4, times)
        self.assertGreater(times["outer"], 0.099)
        self.assertAlmostEqual(sum(times.values()), self.whole("wall"), delta=1e-4)
        groups = {row["region"]: row["group"] for row in self.rows("regions")}
        self.assertEqual((groups["inner"], groups.get("(off CPU)", "idle")), ("user", "idle"))
        self.need_symbols()
        self.assertNotIn("inside", times)
        with self.timing():
            self.assertAlmostEqual(self.totals("sampled_time")["inside"], 0.1, delta=0.04)
            self.assertAlmostEqual(times["outside"], 0.1, delta=0.04)

    def test_threads_are_exact_without_a_log(self):
        self.perfkin("record", "--log-budget", "0", "--", MARKED / "marked", "threads")
        self.assertEqual(self.totals("visits")["often"], 100000)

    def test_random_markers_agree_with_a_model(self):
        for seed in range(5):
            generator = random.Random(seed)
            script = [generator.choice("+--") + generator.choice("abcd") for _ in range(200)]
            stack, visits, unopened, unclosed = [], Counter(), 0, 0
            for sign, name in script:
                if sign == "+":
                    stack.append(name)
                    visits[name] += 1
                elif name not in stack:
                    unopened += 1
                else:
                    while stack.pop() != name:
                        unclosed += 1
            said = self.record(MARKED / "marked", "script", input=" ".join(script)).stderr
            self.assertEqual({row["region"]: int(row["visits"]) for row in self.rows("regions") if row["visits"]}, visits)
            self.assertIn(f"was not open was ended {unopened} time", said)
            self.assertIn(f"left open {unclosed + len(stack)} time", said)
            self.assertEqual(self.newest("status"), ("complete",))

    def test_a_region_named_all_is_not_the_whole_run(self):
        self.record(MARKED / "marked", "script", input="+all -all")
        self.assertEqual(list(self.totals("visits").values()), [1])
        self.assertAlmostEqual(self.figures()["pop.runtime"], self.whole("wall"), delta=1e-5)

    def test_limits(self):
        script = f"+{'x' * 300} -{'x' * 300} " + "+deep " * 2100 + "-deep " * 2100 + f"+{'x' * 255} -"
        said = self.record(MARKED / "marked", "script", input=script).stderr
        self.assertEqual({row["region"]: row["visits"] for row in self.rows("regions") if row["visits"]},
                         {"x" * 255: "2", "deep": "2047"})
        self.assertIn("2048 paths 53 times, first 'deep'", said)
        self.assertNotIn("Unbalanced", said)

    def test_a_long_series_of_steps_merges(self):
        for count, width in ((5, 1), (5001, 8)):
            self.record(MARKED / "marked", "steps", count)
            steps, times = self.dataset("step_rows"), self.dataset("step_values")["time"]
            self.assertEqual(steps["step"], list(range(1, count + 1, width)))
            self.assertEqual(sum(steps["steps"]), count)
            self.assertGreater(times[0], 0.099)
            self.assertLess(sum(times), self.whole("wall"))

    def test_samples_stop_in_a_pause(self):
        self.record(MARKED / "marked", "pause")
        self.need_symbols()
        times = self.totals("time")
        self.assertNotIn("outside", times)
        with self.timing():
            self.assertAlmostEqual(times["(paused)"], 0.1, delta=0.04)
            self.assertAlmostEqual(times["inside"], 0.1, delta=0.04)
        self.assertLess(self.figures()["pop.runtime"], self.whole("wall") - 0.099)


class Activity(Marking):
    needs_quiet = True

    def test_figures(self):
        self.need_two_cpus()
        self.record(MARKED / "marked", "migrate")
        figures, wall_s = self.figures(), self.whole("wall")
        with self.timing():
            self.assertAlmostEqual(figures["activity.on_cpu"] * wall_s, 0.4, delta=0.03)
            self.assertAlmostEqual(figures["activity.affinity_stability"], 0.75, delta=0.1)
            self.assertIn(self.whole("migrations"), (1, 2))
        self.record(MARKED / "marked", "busy")
        wall_s = float(self.newest("wall_s")[0])
        with self.timing():
            self.assertAlmostEqual(self.figures()["activity.active_threads"] * wall_s, 0.3, delta=0.03)


class Mpi(Marking):
    needs_quiet = True

    def test_regions_and_callers(self):
        for mpi in MPIS:
            with self.subTest(mpi):
                barrier_s = sum(map(float, self.record_ranks(mpi, "waits").stdout.split()))
                times = self.totals("time")
                self.assertAlmostEqual(self.totals("elapsed")["phase"] - times["phase"], times["MPI_Barrier"], delta=1e-3)
                with self.timing():
                    self.assertAlmostEqual(times["MPI_Barrier"], barrier_s, delta=0.05)
                self.assertGreater(times["phase"], 0.599)
                with self.timing():
                    self.assertAlmostEqual(sum(self.dataset("step_values")["useful"][:2]), times["phase"], delta=0.1)
                table = self.dataset("callers")
                callers = {caller: seconds for call, caller, seconds in zip(table["call"], table["caller"], table["time_s"])
                           if call == "MPI_Barrier"}
                self.assertAlmostEqual(sum(callers.values()), times["MPI_Barrier"], delta=1e-6)
                self.assertNotIn("MPI_Init", table["call"])
                self.assertTrue(self.query("SELECT * FROM figure WHERE run = newest AND region = 'phase' AND name = 'pop.ideal'"))
                self.need_symbols()
                with self.timing():
                    self.assertGreater(callers["waits_long"], callers.get("waits_briefly", 0))

    def test_counts_are_those_of_useful_time(self):
        """Under the double, instructions are page faults."""
        need_double(self)
        self.need("mpirun.mpich", MARKED / "ranks.mpich")
        self.perfkin("record", "--counters", "PAPI_TOT_INS", "--", "mpirun.mpich", "-n", 2, MARKED / "ranks.mpich", "faults",
                     env=double())
        figures = self.figures()
        self.assertAlmostEqual(figures["pop.instructions"], 2 * 5000, delta=300)
        self.assertTrue(0 < figures["pop.cycles"] < 2 * figures["pop.runtime"] * 1e9)
        self.assertNotIn("callback", self.totals("visits"))
        self.perfkin("record", "--counters", "PAPI_TOT_INS", "--", MARKED / "marked", "busy", env=double())
        self.assertNotIn("pop.instructions", self.figures())
        self.assertIn("No instruction, IPC or frequency scalability", self.notes())
