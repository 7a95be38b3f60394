"""OpenMP and POSIX threads: known efficiencies, regions, unchanged results, and what cannot be measured."""
import platform
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from recording import MPIS, PROGRAMS, Recording

OPENMP = PROGRAMS / "openmp"
QUIET = {"OMP_WAIT_POLICY": "passive"}

# PE, LB, SerE and TE, by arithmetic from the sleeps in tests/openmp/known.c.
TURNS = (1 / 2, 1, 1 / 2, 1)
KNOWN = {
    "imbalance": (2 / 3, 2 / 3, 1, 1),
    "late": (3 / 4, 3 / 4, 1, 1),
    "critical": TURNS,
    "barrier": TURNS,
    "ordered": TURNS,
    "test_lock": (1, 1, 1, 1),
    "tasks": (1, 1, 1, 1),
    "dependences": (3 / 4, 3 / 4, 1, 1),
}
RESULTS = """fibonacci 610
chain 2049 sum 5060
reductions 5050 4 detached 1
sharing 2553 21 1234567 3431 nested 6
target 1000
cancelled 0 0
"""


class Threads(Recording):
    needs_quiet = True

    def run_case(self, program, *arguments, **variables):
        self.need(OPENMP / program)
        return self.record(OPENMP / program, *arguments, env={**QUIET, **variables})

    def run_after(self, assignment, program, *arguments):
        """A shell sets the variable, since a sanitized perfkin refuses to start with LD_PRELOAD."""
        self.need(OPENMP / program)
        return self.record("sh", "-c", assignment + ' exec "$@"', "sh", OPENMP / program, *arguments, env=QUIET)

    def efficiencies(self, name, command):
        store = self.directory / name
        self.record(*command, env={**QUIET, "PERFKIN_STORE": str(store)})
        with closing(sqlite3.connect(store / "store.db")) as database:
            figures = dict(database.execute("SELECT name, value FROM figure WHERE region = 'all' ORDER BY run"))
        mean, most, ideal, runtime = (figures["pop." + key] for key in ("useful_avg", "useful_max", "ideal", "runtime"))
        return mean / runtime, mean / most, most / ideal, ideal / runtime

    def expect(self, cases, *command, units=(400, 1200, 3000)):
        """A loaded machine wakes threads late, which is real transfer time. Longer units of work make it small."""
        unit = self.by_try(*units)
        self.need(command[-1])
        with ThreadPoolExecutor(len(cases)) as pool:
            results = list(pool.map(lambda name: self.efficiencies(name, (*command, name, unit)), cases))
        for (name, exact), measured in zip(cases.items(), results):
            with self.timing():
                self.assertLessEqual(max(abs(a - b) for a, b in zip(measured, exact)), 0.02,
                                     f"{name}: PE, LB, SerE and TE are {measured}, not {exact}")


class EachCompiler:
    def test_known_answers(self):
        self.expect(KNOWN, OPENMP / self.compiler / "known")

    def test_hybrid(self):
        program = OPENMP / self.compiler / "hybrid"
        self.need("mpirun.openmpi", program)
        self.expect({"phases": (15 / 28, 3 / 4, 5 / 7, 1)}, "mpirun.openmpi", "--bind-to", "none", "-n", 2, program)
        self.store = self.directory / "phases"
        figures = self.figures()
        self.assertEqual(figures["pop.workers"], 4)
        with self.timing():
            self.assertAlmostEqual(figures["pop.useful_max"] / figures["pop.process_path"], 5 / 6, delta=0.03)

    def test_a_spinning_worker_is_idle_and_no_time_counts_twice(self):
        self.run_case(f"{self.compiler}/known", "serial", 100, OMP_WAIT_POLICY="active")
        self.need_symbols()
        times = self.totals("time")
        with self.timing():
            self.assertGreater(times["(idle)"], 0.19)
            self.assertLess(times["!$omp implicit barrier @serial"], 0.19)
        self.assertEqual(self.totals("visits")["!$omp parallel @serial"], 4)
        # The worker starts a little after the main thread, whose life is the longest.
        self.assertLess(sum(times.values()), 2 * self.whole("wall") + 0.002)
        with self.timing():
            self.assertGreater(sum(times.values()), self.whole("wall") + 0.39)

    def test_results_are_unchanged(self):
        result = self.run_case(f"{self.compiler}/constructs", OMP_CANCELLATION="true")
        self.assertEqual(result.stdout, RESULTS)
        self.assertEqual(self.attributes()["openmp"], self.interface)
        self.assertIn("pop.ideal", self.figures())

    def test_not_used(self):
        self.run_case(f"{self.compiler}/known", "nothing")
        self.assertEqual(self.attributes()["openmp"], "not used")


class Gcc(EachCompiler, Threads):
    compiler, interface = "gcc", "libgomp"

    def test_fortran(self):
        self.expect({"lock": TURNS}, OPENMP / "fortran")

    def test_libomp_in_place_of_libgomp_counts_once(self):
        self.need(OPENMP / "clang" / "known")
        if subprocess.run(["true"], env={**self.env, "LD_PRELOAD": "libomp.so.5"}, capture_output=True).stderr:
            self.skipTest("libomp is not on the library path")
        self.run_after('LD_PRELOAD="$LD_PRELOAD:libomp.so.5"', "gcc/known", "barrier", 10)
        self.need_symbols()
        self.assertEqual(self.attributes()["openmp"], "OMPT")
        self.assertEqual(self.totals("visits")["!$omp barrier @barrier"], 8)

    def in_python(self, name):
        self.need(OPENMP / "libknown.so")
        self.record(sys.executable, "-c", f"import ctypes; ctypes.CDLL('{OPENMP}/libknown.so').run_case(b'{name}')")

    def test_a_runtime_opened_locally(self):
        self.in_python("barrier")
        self.need_symbols()
        self.assertEqual(self.totals("visits")["!$omp barrier @barrier"], 8)

    def test_a_sleeping_helper_is_no_worker(self):
        self.in_python("helper")
        self.assertEqual((self.newest("threads"), self.figures()["pop.workers"]), (("2",), 1))

    def test_a_static_runtime_gives_no_efficiencies(self):
        self.run_case("static", "imbalance", 10)
        self.need_symbols()
        self.assertEqual(self.attributes()["openmp"], "not supported")
        self.assertNotIn("pop.runtime", self.figures())

    def test_posix_threads_take_turns(self):
        self.expect({"pthread_" + name: TURNS for name in ("barrier", "mutex", "cond")}, OPENMP / "gcc" / "known")


class Clang(EachCompiler, Threads):
    compiler, interface = "clang", "OMPT"

    def test_switched_off(self):
        self.run_case("clang/known", "imbalance", 10, OMP_TOOL="disabled")
        self.assertIn("unset OMP_TOOL", self.notes())
        self.assertNotIn("pop.runtime", self.figures())

    def test_the_users_own_tool_comes_first(self):
        self.need(OPENMP / "libtool.so")
        for assignment in ('OMP_TOOL_LIBRARIES="{}"', 'LD_PRELOAD="{}:$LD_PRELOAD"', 'LD_PRELOAD="$LD_PRELOAD:{}"'):
            result = self.run_after(assignment.format(OPENMP / "libtool.so"), "clang/known", "imbalance", 10)
            self.assertEqual((result.stdout, self.attributes()["openmp"]), ("own tool\n", "other tool"))


class Gates(Threads):
    """One worker does 5 units of work and then lets the other do 1; see tests/openmp/gates.c."""
    GATE, UNITS = (1 / 2, 3 / 5, 5 / 6, 1), (200, 600, 1500)

    def expect_gates(self, program, ways):
        self.expect(dict.fromkeys(ways.split(), self.GATE), OPENMP / program, units=self.UNITS)

    def run_gate(self, way, mpi=None):
        """The load balance, the share of the runtime that is suspected to be waiting, and whether the rest is split."""
        self.need_two_cpus()
        command = (self.launcher(mpi), "-n", 2, OPENMP / f"gates_mpi_{mpi}") if mpi else (OPENMP / "gates",)
        self.need(command[0], command[-1])
        self.record(*command, way, self.by_try(100, 300, 600))
        figures = self.figures()
        return (figures["pop.useful_avg"] / figures["pop.useful_max"],
                figures["pop.unseen_wait_s"] / figures["pop.runtime"], "pop.ideal" in figures)

    def expect_balance(self, way, balance, is_split, mpi=None):
        measured = self.run_gate(way, mpi)
        with self.timing():
            self.assertAlmostEqual(measured[0], balance, delta=0.03, msg=way)
            self.assertEqual(measured[2], is_split, way)
        return measured[1]

    def need_spins(self):
        if platform.machine() != "x86_64":
            self.skipTest("this is no x86 host")

    def test_posix_and_c11(self):
        self.expect_gates("gates", "sem_wait sem_timedwait timedlock rdlock timedwrlock mtx_lock cnd_wait futex semop")

    def test_cpp(self):
        self.expect_gates("gates_cpp", "barrier future latch semaphore atomic shared_mutex condition")

    def test_rust(self):
        self.expect_gates("gates_rust", "barrier mutex condvar channel park")

    def test_a_spin_lock(self):
        self.expect_balance("spin_lock", 3 / 5, True)
        self.assertEqual(self.totals("visits")["pthread_spin_lock"], 1)

    def test_results_are_unchanged(self):
        bare = subprocess.check_output([OPENMP / "gates", "results", "0"], text=True)
        self.assertIn("value == PTHREAD_CANCELED 1", bare)
        self.assertEqual(self.run_case("gates", "results", 0).stdout, bare)

    def test_threads_that_only_lead_or_watch_are_no_workers(self):
        even = (1, 1, 1, 1)
        self.expect({"join": even, "prepare_and_join": (5 / 6, 5 / 6, 1, 1), "watchdog": even, "heartbeat": even},
                    OPENMP / "gates", units=self.UNITS)
        for name, workers in ("join", 2), ("prepare_and_join", 2), ("watchdog", 1):
            self.store = self.directory / name
            self.assertEqual(self.figures()["pop.workers"], workers)
            self.assertNotIn("pthread_join", self.totals("time") if workers == 2 else {})

    def test_work_that_reads_the_clock_is_work(self):
        suspected = self.expect_balance("busy_join", 1, True)
        with self.timing():
            self.assertLess(suspected, 0.01)

    def test_work_that_changes_no_register_is_work(self):
        self.run_gate("count")
        self.assertNotIn("spins", self.notes())

    def test_a_spin_on_memory_is_waiting(self):
        self.need_spins()
        for way in "spin", "spin_counting", "spin_exchanging":
            self.expect_balance(way, 3 / 5, False)
        self.assertIn("for whom a worker spins", self.notes())

    def test_spins_shorter_than_a_sample(self):
        self.need_spins()
        balance = self.run_gate("spin_briefly")[0]
        with self.timing():
            self.assertAlmostEqual(balance, 3 / 5, delta=0.06)  # 125 samples have a standard error of 0.02

    def test_other_waits_are_not_checked(self):
        self.need_spins()
        for way in "busy_pipe", "spin_timing", "spin_storing", "spin_trying", "spin_polling_briefly":
            suspected = self.run_gate(way)[1]
            with self.timing():
                self.assertAlmostEqual(suspected, 5 / 12, delta=0.15, msg=way)
                self.assertIn("Balance is not checked", self.notes())

    def test_between_ranks(self):
        self.need_spins()
        for mpi, ways in zip(MPIS, (("spin", "sem_wait"), ("spin", "semop", "barrier"))):
            for way in ways:
                self.expect_balance(way, 3 / 5, False, mpi)
