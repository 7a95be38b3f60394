"""record --counters: the real libpapi over a pretended PMU, valgrind's simulator, and real counters where they exist."""
import math
import os
import platform
import shutil
import sqlite3
import struct
import subprocess
import sys
from contextlib import closing

from doubles.pmu import INSTRUCTIONS, PAGE_FAULTS, counts_here, double, need_double
from harness import FIXTURES, PERFKIN, Case

PAGES = 20000
EVENTS = [f"{event}:{mask}" for event, masks in {
    "MEM_LOAD_RETIRED": "L1_HIT L2_HIT L3_HIT L1_MISS L2_MISS L3_MISS FB_HIT",
    "BR_INST_RETIRED": "CONDITIONAL NEAR_CALL NEAR_RETURN NOT_TAKEN NEAR_TAKEN FAR_BRANCH",
    "L2_RQSTS": "DEMAND_DATA_RD_MISS DEMAND_DATA_RD_HIT RFO_HIT RFO_MISS CODE_RD_HIT CODE_RD_MISS MISS",
}.items() for mask in masks.split()]


class Counting(Case):
    def build(self, name, compiler="cc", *flags):
        self.need(compiler)
        program = self.directory / f"{name}-{compiler}"
        source = FIXTURES / "counters" / (f"{name}.f90" if "f90" in compiler else f"{name}.c")
        mpi = ["-DWITH_MPI"] if compiler != "cc" else []
        subprocess.run([compiler, "-O1", "-s", "-pthread", *mpi, *flags, source, "-o", program], check=True)
        return program

    def query(self, sql):
        self.text("runs")
        with closing(sqlite3.connect(self.store / "store.db")) as database:
            return database.execute(sql.replace("NEWEST", "(SELECT max(id) FROM run)")).fetchall()

    def record(self, counters, *command, **keywords):
        """Sets the run's passes, their origins, its notes on counters and its row in `runs`."""
        result = self.perfkin("record", "--counters", counters, "--", *command, **keywords)
        rows = self.query("SELECT origin, names, counts FROM counter_pass p JOIN event_set e ON e.hash = p.event_set "
                          "WHERE run = NEWEST")
        self.origins = {origin for origin, _, _ in rows}
        self.passes = [dict(zip(names.decode().split("\0"), struct.unpack(f"<{len(counts) // 8}d", counts)))
                       for _, names, counts in rows]
        self.notes = " ".join(text for text, in self.query("SELECT text FROM note WHERE run = NEWEST AND topic = 'counters'"))
        self.run_row = max(self.rows("runs"), key=lambda row: int(row["id"]))
        return result

    def assert_between(self, value, low, high):
        self.assertTrue(low <= value <= high, f"{value} is not in {low}..{high}")


class Hardware(Counting):
    """Under the double every event but cycles counts page faults."""

    def test_threads_and_children_count_once(self):
        need_double(self)
        program = self.build("pages")
        script = self.write("run.sh", f"#!/bin/sh\n{program} {PAGES}\ntrue\n")
        script.chmod(0o755)
        for command in ([program, PAGES], [script]):
            self.record("PAPI_L1_DCM,NO_SUCH_EVENT,PAPI_TOT_CYC", *command, env=double(counters=2))
            (counts,) = self.passes
            self.assertEqual(list(counts), ["PAPI_TOT_CYC", "PAPI_L1_DCM", "NO_SUCH_EVENT"])
            self.assert_between(counts["PAPI_L1_DCM"], 3 * PAGES, 3 * PAGES + 2000)
            self.assertTrue(math.isnan(counts["NO_SUCH_EVENT"]))
            self.assertIn("NO_SUCH_EVENT: PAPI knows no such event", self.notes)
            self.assertEqual(self.origins, {"measured"})

    def test_each_process_of_a_script_counts_once(self):
        need_double(self)
        program, busy = self.build("pages"), "my $i; $i++ while (times)[0] < 0.05"
        self.need("perl")
        for script, pages in ((f"sleep .1; {program} 1000; true", 1000), (f"{program} {PAGES}; {program} 1000; true", PAGES + 1000),
                              (f"perl -e '{busy}; system \"{program} {PAGES}; true\"'", PAGES)):
            self.record("PAPI_L1_DCM", "sh", "-c", script, env=double())
            self.assert_between(self.passes[0]["PAPI_L1_DCM"], 3 * pages, 3 * pages + 2500)

    def test_twenty_events_on_four_counters(self):
        need_double(self)
        result = self.record(",".join(EVENTS), self.build("pages"), 100, env=double(counters=4))
        self.assertEqual(result.stdout, "done\n")
        self.assertEqual([len(counts) for counts in self.passes], [4] * 6 + [3])
        self.assertTrue(all(counts.pop("PAPI_TOT_CYC") > 0 for counts in self.passes))
        self.assertEqual([name for counts in self.passes for name in counts], EVENTS)
        self.assertTrue(all(count >= 300 for counts in self.passes for count in counts.values()))
        self.assertIn("very short", self.notes)

    def test_default_holds_only_what_counts(self):
        need_double(self)
        self.record("default", self.build("pages"), 100, env=double())
        counts = {name: count for counts in self.passes for name, count in counts.items()}
        self.assertLessEqual({"PAPI_TOT_CYC", "PAPI_TOT_INS", "PAPI_L1_DCM", "PAPI_BR_MSP"}, set(counts))
        self.assertTrue(all(count > 0 for count in counts.values()), counts)

    def test_ranks_are_averaged(self):
        need_double(self)
        program = self.build("pages", "mpicc.mpich")
        self.record("PAPI_L1_DCM", "mpirun.mpich", "-n", 2, program, 5 * PAGES, env=double())
        self.assert_between(self.passes[0]["PAPI_L1_DCM"], 15 * PAGES, 16 * PAGES)

    def test_denied_counters_leave_time_and_mpi(self):
        need_double(self)
        self.record("default", "mpirun.mpich", "-n", 2, self.build("pages", "mpicc.mpich"), 1, env=double("denied"))
        self.assertEqual((self.passes, self.run_row["status"], self.run_row["ranks"]), ([], "complete", "2"))
        self.assertGreater(float(self.run_row["wall_s"]), 0)
        self.assertIn(("MPI_Barrier",), self.query("SELECT name FROM region"))
        self.assertIn("perf_event_paranoid", self.notes)

    def test_dead_and_absent_counters_are_not_zeros(self):
        need_double(self)
        for mode, reason in (("dead", "does not count"), ("absent", "--counters sim")):
            self.record("PAPI_L1_DCM", "true", env=double(mode))
            self.assertEqual(self.passes, [])
            self.assertIn(reason, self.notes)
        self.record("default,PAPI_L2_TCA", "true", env=double("absent"))
        self.assertIn("Could not count PAPI_L2_TCA and the default events: the kernel has no", self.notes)

    def test_a_program_keeps_its_own_papi(self):
        need_double(self)
        try:
            program = self.build("pages", "cc", "-Wl,--no-as-needed", "-lpapi")
        except subprocess.CalledProcessError:
            self.skipTest("PAPI is not on the linker's own path")
        self.record("PAPI_L1_DCM", program, 1, env=double())
        self.assertEqual(self.passes, [])
        self.assertIn("uses PAPI itself", self.notes)

    def test_a_killed_program_has_no_counts(self):
        need_double(self)
        self.record("PAPI_L1_DCM", sys.executable, "-c", "import os; os.kill(os.getpid(), 9)", env=double(), status=137)
        self.assertEqual(self.passes, [])
        self.assertIn("PAPI_L1_DCM: the program was killed", self.notes)

    def test_software_events_are_no_fingerprint(self):
        if not counts_here(PAGE_FAULTS):
            self.skipTest("the kernel lets nothing be counted")
        self.record("perf::PAGE-FAULTS,perf::TASK-CLOCK", self.build("pages"), PAGES)
        self.assertEqual(self.passes, [])
        ((faults,),) = self.query("SELECT total FROM summary s JOIN metric m ON m.run = s.run AND m.id = s.metric "
                                  "WHERE m.name = 'perf::PAGE-FAULTS'")
        self.assert_between(faults, 3 * PAGES, 3 * PAGES + 2000)
        self.assertIn("too noisy for a fingerprint", self.notes)

    def test_real_counters(self):
        if not counts_here(INSTRUCTIONS):
            self.skipTest("this host has no hardware counters")
        self.record("default", self.build("stream"))
        instructions = self.passes[0].get("PAPI_TOT_INS") or self.passes[0]["perf::INSTRUCTIONS"]
        self.assert_between(instructions, 2 * Simulated.READS, 10 * Simulated.READS)

    def test_a_bad_list_runs_nothing(self):
        for counters in ("sim,PAPI_L1_DCM", "PAPI_L1_DCM PAPI_L2_DCM", ","):
            self.assertIn("--counters", self.refused("record", "--counters", counters, "--", "touch", "ran", status=2))
        self.assertFalse((self.directory / "ran").exists())


class Hybrid(Counting):
    """Two kinds of core, of one CPU each."""

    def setUp(self):
        super().setUp()
        need_double(self)
        self.need_two_cpus()
        self.cpus = sorted(os.sched_getaffinity(0))[:2]
        for name, cpu in zip(("cpu_core", "cpu_atom"), self.cpus):
            self.write(f"devices/{name}/cpus", f"{cpu}\n")
            self.write(f"devices/{name}/type", f"{100 + cpu}\n")
        self.addCleanup(os.sched_setaffinity, 0, os.sched_getaffinity(0))
        self.program, self.pmu = self.build("pages"), double(devices=self.directory / "devices/*/cpus")

    def test_default_counts_on_every_kind(self):
        for cpu in self.cpus:
            os.sched_setaffinity(0, {cpu})
            self.record("default", self.program, PAGES, env=self.pmu)
            counts = {name: count for counts in self.passes for name, count in counts.items() if name != "perf::CYCLES"}
            self.assertEqual([name[:6] for name in counts], ["perf::"] * 11)
            for count in counts.values():
                self.assert_between(count, 3 * PAGES, 3 * PAGES + 2000)
            self.assertIn("PAPI_L2_TCM and PAPI_DP_OPS: the kernel has no such event for all kinds", self.notes)
            self.assertNotIn("only one kind", self.notes)

    def test_what_only_papi_knows_has_passes_of_its_own_and_a_note(self):
        os.sched_setaffinity(0, self.cpus)
        self.record(f"NO_SUCH_EVENT,branches,{EVENTS[0]},{EVENTS[1]},instructions", self.program, 100, env=self.pmu)
        self.assertEqual([list(counts) for counts in self.passes],
                         [["perf::CYCLES", "NO_SUCH_EVENT", "branches", "instructions"], ["PAPI_TOT_CYC", *EVENTS[:2]]])
        self.assertIn(f"only one kind of this processor's cores: {EVENTS[0]} and {EVENTS[1]}.", self.notes)
        self.assertEqual(self.query("SELECT per FROM counter_pass WHERE run = NEWEST"), [("",), ("cycle",)])
        self.assertEqual(self.passes[1]["PAPI_TOT_CYC"], 1)

    def test_only_a_program_bound_to_one_kind_has_totals(self):
        os.sched_setaffinity(0, self.cpus)
        events = ",".join(f"FP_ARITH_INST_RETIRED:{width}_DOUBLE" for width in ("SCALAR", "128B_PACKED", "256B_PACKED"))
        self.record(events, self.program, PAGES, env=self.pmu)
        self.assertIn("no run in scope has FLOPs", self.refused("roofline"))
        self.record(events, "taskset", "-c", self.cpus[0], self.program, PAGES, env=self.pmu)
        self.assertNotIn("only one kind", self.notes)
        self.assert_between(self.page("roofline")["rows"][0]["flops"] / (1 + 2 + 4), 3 * PAGES, 3 * PAGES + 2000)


class Processor(Counting):
    ARM = "processor\t: 0\nBogoMIPS\t: 2000.00\nFeatures\t: fp asimd\nCPU implementer\t: {}\nCPU architecture: 8\n" \
          "CPU variant\t: 0x0\nCPU part\t: {}\nCPU revision\t: 0\n\n"

    def test_each_architecture_names_it(self):
        self.need("unshare")
        if subprocess.run(["unshare", "--map-root-user", "--mount", "true"], capture_output=True).returncode:
            self.skipTest("mount namespaces are not allowed")
        arm = self.ARM.format
        for text, name in [
                (arm("0x41", "0xd4f") * 72, "Neoverse-V2"),
                ("model name\t: ARMv8 Processor rev 0 (v8l)\n" + arm("0x46", "0x001"), "A64FX"),
                (arm("0x41", "0xd05") * 4 + arm("0x41", "0xd0b") * 2 + arm("0x41", "0xd05"), "Cortex-A55 + Cortex-A76"),
                (arm("0x7f", "0xd4f"), "Arm implementer 0x7f, part 0xd4f"),
                ("processor\t: 0\ncpu\t\t: POWER9, altivec supported\nclock\t\t: 3800MHz\n\n", "POWER9, altivec supported"),
                ("processor\t: 0\ncpu family\t: 6\nmodel name\t: Xeon\ncpu MHz\t\t: 2000\n\n", "Xeon")]:
            script = f'mount --bind {self.write("cpuinfo", text)} /proc/cpuinfo && exec "$0" record true'
            subprocess.run(["unshare", "--map-root-user", "--mount", "sh", "-c", script, PERFKIN], env=self.env, check=True,
                           capture_output=True)
            self.assertEqual(self.query("SELECT value FROM attribute WHERE run = NEWEST AND key = 'processor'"), [(name,)])


class Simulated(Counting):
    READS, LINES = 131072 * 20, 16384  # see stream.c

    def check_stream(self, *command):
        self.need("valgrind")
        result = self.record("sim", *command)
        self.assertEqual(self.origins, {"simulated"}, self.notes)
        (counts,) = self.passes
        self.assertEqual(len(counts), 13)
        self.assert_between(counts["SIM_READS"], self.READS, self.READS * 1.02)
        self.assert_between(counts["SIM_COND_BRANCHES"], self.READS, self.READS * 1.02)
        self.assert_between(counts["SIM_L1D_READ_MISSES"], 20 * self.LINES * 0.98, 20 * self.LINES * 1.02)
        self.assert_between(counts["SIM_LL_READ_MISSES"], self.LINES * 0.98, self.LINES * 1.2)
        return result

    def test_serial(self):
        program = self.build("stream")
        self.assertEqual(self.check_stream(program).stdout, f"{program} 0\n")

    def test_openmp_spinning_is_left_out(self):
        self.env["OMP_NUM_THREADS"] = "3"
        self.check_stream(self.build("stream", "cc", "-fopenmp"))

    def test_open_mpi_with_threads(self):
        self.env["OMP_NUM_THREADS"] = "2"
        self.check_stream("mpirun.openmpi", "-n", 2, self.build("stream", "mpicc.openmpi", "-fopenmp"))

    def test_mpich_and_fortran(self):
        self.need("gfortran")
        self.check_stream("mpirun.mpich", "-n", 2, self.build("stream", "mpif90.mpich"))

    def test_times_are_not_those_under_valgrind(self):
        self.need("valgrind")
        self.record("sim", "sh", "-c", 'if [ -n "$PERFKIN_SIMULATED" ]; then date +%s.%N >second; else date +%s.%N >first; fi')
        between = float((self.directory / "second").read_text()) - float((self.directory / "first").read_text())
        self.assertEqual(self.origins, {"simulated"})
        with self.timing():
            self.assertLess(float(self.run_row["wall_s"]), between)

    def test_avx512_is_explained(self):
        self.need("valgrind")
        if platform.machine() != "x86_64":
            self.skipTest("this is no x86 host")
        self.record("sim", self.build("stream"), "avx512", status=None)
        self.assertEqual((self.passes, self.run_row["status"]), ([], "complete"))
        self.assertIn("AVX-512, which valgrind cannot run", self.notes)

    def test_debugging_information_that_valgrind_cannot_read_is_explained(self):
        self.need("clang", "valgrind")
        sources = [self.write("a.c", "int f(void); int main(void) { return f(); }"), self.write("b.c", "int f(void) { return 0; }")]
        subprocess.run(["clang", "-gdwarf-5", *sources, "-o", self.directory / "new"], check=True)
        if not subprocess.run(["valgrind", "--tool=none", self.directory / "new"], capture_output=True).returncode:
            self.skipTest("this valgrind reads clang's DWARF 5")
        self.record("sim", self.directory / "new", status=None)
        self.assertEqual(self.passes, [])
        self.assertIn("build it with -gdwarf-4", self.notes)

    def test_missing_valgrind_is_explained(self):
        self.record("sim", shutil.which("true"), env={"PATH": os.fspath(self.directory)})
        self.assertEqual((self.passes, self.run_row["status"]), ([], "complete"))
        self.assertIn("valgrind is not on PATH", self.notes)
