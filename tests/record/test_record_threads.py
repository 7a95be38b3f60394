"""OpenMP and POSIX threads: known efficiencies, regions, unchanged results, and what cannot be measured."""
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from recording import PROGRAMS, Recording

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

    def expect(self, cases, *command):
        """A loaded machine wakes threads late, which is real transfer time. Longer units of work make it small."""
        unit = self.by_try(400, 1200, 3000)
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
        self.store = self.directory / "pthread_cond"
        self.assertIn("semaphore", self.notes())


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
