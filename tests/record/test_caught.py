"""What `record` must catch and say: on standard error, and as a note of the run."""
import os
import signal
import sys

from harness import ROOT
from marking import MARKED, Marking
from recording import MPIS, PROGRAMS

CPUS = sorted(os.sched_getaffinity(0))


class Caught(Marking):
    needs_quiet = True

    def assert_said(self, text, result):
        self.assertIn(text, result.stderr)
        self.assertIn(text, self.notes())

    def assert_no_efficiencies(self):
        self.assertEqual([name for name in self.figures() if name.startswith("pop.")], [])

    def test_ranks_bound_to_one_core(self):
        self.need("taskset", "mpirun.mpich", MARKED / "ranks.mpich")
        result = self.record("mpirun.mpich", "-n", 2, "taskset", "-c", CPUS[0], MARKED / "ranks.mpich")
        self.assert_said("Ranks share cores: 2 ranks had 1 CPU", result)

    def test_busy_threads_on_one_core(self):
        self.need("taskset")
        result = self.record("taskset", "-c", CPUS[0], MARKED / "marked", "busy")
        with self.timing():  # a thread is busy by its share of the time
            self.assert_said("2 busy threads had 1 CPU", result)

    def test_too_many_unbound_ranks(self):
        self.need("taskset", "mpirun.mpich", MARKED / "ranks.mpich")
        self.need_two_cpus()
        launcher = ["taskset", "-c", f"{CPUS[0]},{CPUS[1]}", "mpirun.mpich", "-n"]
        self.assert_said("3 ranks had 2 CPUs", self.record(*launcher, 3, MARKED / "ranks.mpich"))
        self.assertNotIn("share cores", self.record(*launcher, 2, MARKED / "ranks.mpich").stderr)

    def test_the_wrong_launcher(self):
        for launcher, mpi in (MPIS, reversed(MPIS)):
            self.need(f"mpirun.{launcher}", MARKED / f"ranks.{mpi}")
            result = self.record(f"mpirun.{launcher}", "-n", 2, MARKED / f"ranks.{mpi}")
            self.assert_said("Wrong launcher: it started 2 separate one-rank jobs", result)
            self.assert_no_efficiencies()

    def test_a_static_executable(self):
        self.compile("cc", "-static", "-O1", "-D_GNU_SOURCE", "-pthread", "-I", ROOT, ROOT / "tests/programs/plain/work.c",
                     "-o", "fixed")
        for command in (["./fixed"], ["env", "./fixed"]):
            self.assert_said("fixed is statically linked", self.record(*command))
            status, wall_s = self.newest("status", "wall_s")
            self.assertEqual(status, "partial")
            self.assertGreater(float(wall_s), 0.65)
            self.assert_no_efficiencies()
        self.assert_said("Partial: fixed is statically linked", self.record("sh", "-c", "./fixed; true"))
        self.assert_no_efficiencies()

    def test_a_second_mpi_library(self):
        program = MARKED / "ranks.openmpi"
        self.need("mpirun.openmpi", program)
        script = ("import ctypes, sys; ctypes.CDLL(sys.argv[1]); mpi = ctypes.CDLL('libmpi.so.40', ctypes.RTLD_GLOBAL); "
                  "mpi.MPI_Init(None, None); mpi.MPI_Finalize()")
        result = self.record("mpirun.openmpi", "-n", 1, sys.executable, "-c", script, PROGRAMS / "libother_mpi.so")
        self.assert_said("(libmpi.so.40) was used, but its calls were not intercepted", result)
        self.assert_no_efficiencies()
        self.assertNotIn("not intercepted", self.record(program, "serial").stderr)

    def test_mpi_that_is_called_through_its_handle_is_seen(self):
        self.need("mpirun.openmpi", MARKED / "ranks.openmpi")
        self.record_ranks("openmpi", "bypass")
        self.assertEqual(self.totals("visits")["MPI_Init"], 2)

    def test_mpi_inside_the_executable(self):
        self.write("inside.c", "int PMPI_Init(void) { return 0; }\nint main(void) { return PMPI_Init(); }\n")
        self.compile("cc", "inside.c", "-o", "inside")
        result = self.record("./inside")
        self.need_symbols()
        self.assert_said("MPI is linked statically", result)
        self.assert_no_efficiencies()

    def test_a_program_that_dies_in_its_sleep(self):
        for number in (signal.SIGKILL, signal.SIGABRT):
            self.assert_said(f"Partial: the program was killed by signal {int(number)} ({signal.strsignal(number)})",
                             self.record(MARKED / "marked", "signal", int(number), status=128 + number))
            status, wall_s = self.newest("status", "wall_s")
            self.assertEqual(status, "partial")
            for seconds in (float(wall_s), self.whole("wall"), self.totals("time")["asleep"]):
                self.assertGreater(seconds, 0.39)

    def test_mpi_abort_and_an_early_exit(self):
        for mpi in MPIS:
            self.assert_said("Partial: the program called MPI_Abort", self.record_ranks(mpi, "abort", status=None))
            self.assertGreater(float(self.newest("wall_s")[0]), 0.3)
        self.assert_said("Partial: ", self.record_ranks("mpich", "exit", status=None))

    def test_a_batch_job_says_it_too(self):
        result = self.record(MARKED / "marked", "script", input="-stray", env={"SLURM_JOB_ID": "1"})
        self.assertEqual(result.stderr.count("first 'stray' on rank 0"), 1)
