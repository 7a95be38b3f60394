"""Sleeps and yields that wait, between MPI's polls or for another thread, and those that stand for work."""
import subprocess
from collections import defaultdict

from record.test_harmless import HARMLESS, EveryCase
from record.test_record_mpi import MpiCase
from recording import PROGRAMS, Recording

YIELDS = ["sched_yield", "pthread_yield", "thrd_yield"]
SLEEPS = ["sleep", "usleep", "nanosleep", "clock_nanosleep", "thrd_sleep", "select", "pselect", "poll", "ppoll"]
LOOPS = ["test", "iprobe", "ibarrier", "wtime", "backoff", "yields", "trailing", "several", "communicators",
         "window", "window+usleep", "leading", "leading"]  # the very first sleep of the last cannot be known
PYTHON = """
import time
import mpi4py
mpi4py.rc.threads = False
from mpi4py import MPI
world = MPI.COMM_WORLD
world.Barrier()
for _ in range(3):
    time.sleep(0.02 if world.rank else 0.1)
    request = world.irecv(source=0) if world.rank else world.isend(1, 1)
    while not request.test()[0]:
        time.sleep(0.001)
"""


def balance(times):
    return times["pop.useful_avg"] / times["pop.useful_max"]


class EachMpi:
    needs_quiet = True

    def poll(self, *ways):
        """The figures of each way, and the sum of what the ranks say that they worked."""
        worked = defaultdict(float)
        for line in self.record_mpi(self.mpi, "polling", *ways).stdout.splitlines():
            worked[line.split()[0]] += float(line.split()[1])
        self.assert_replayed()
        query = "SELECT name, value FROM figure WHERE run = newest AND region = ?"
        return {way: dict(self.query(query, way)) for way in ways}, worked

    def test_every_loop_is_waiting(self):
        figures, _ = self.poll(*LOOPS, *self.sleeps)
        whole, sampled = self.figures(), self.totals("sampled_time")
        with self.timing():
            for way, times in {**figures, "all": whole}.items():
                self.assertAlmostEqual(balance(times), 0.6, delta=0.03, msg=way)
            self.assertLess(sum(time for name, time in sampled.items() if "yield" in name or "sleep" in name), 0.03)

    def test_the_replay_follows(self):
        figures, _ = self.poll("turns", "turns+usleep", "turns+sched_yield")
        with self.timing():
            for way, times in figures.items():
                self.assertAlmostEqual(balance(times), 1, delta=0.03, msg=way)
                self.assertAlmostEqual(times["pop.useful_max"] / times["pop.ideal"], 0.5, delta=0.03, msg=way)

    def test_work_between_tests_is_useful(self):
        figures, worked = self.poll("5", "20", "50", "100", "5+sched_yield", "100+sched_yield", "20+usleep", "100+usleep",
                                    "disk", "disk+usleep", "lone")
        with self.timing():
            for way, times in figures.items():
                self.assertAlmostEqual(times["pop.useful_avg"], worked[way] / 2, delta=0.03 * 0.15, msg=way)


class OpenMpi(EachMpi, MpiCase):
    mpi, sleeps = "openmpi", YIELDS + SLEEPS

    def test_python(self):
        self.need(self.launcher(self.mpi), "/usr/bin/python3")
        if subprocess.run(["/usr/bin/python3", "-c", "import mpi4py"], capture_output=True, check=False).returncode:
            self.skipTest("mpi4py is not installed")
        self.record(self.launcher(self.mpi), "-n", 2, "/usr/bin/python3", "-c", PYTHON + "MPI.Finalize()")
        times = self.figures()
        with self.timing():
            self.assertAlmostEqual(balance(times), 0.6, delta=0.03)


class Mpich(EachMpi, MpiCase):
    mpi, sleeps = "mpich", ["sched_yield", "usleep"]


class Threads(Recording):
    needs_quiet = True

    def test_a_loop_on_a_flag_is_waiting(self):
        self.need(PROGRAMS / "flags")
        self.need_two_cpus()
        for way in YIELDS + SLEEPS:
            self.record(PROGRAMS / "flags", way)
            figures, times = self.figures(), self.totals("time")
            self.assertIn("(yield loop)" if way in YIELDS else "(sleep loop)", times)
            with self.timing():
                self.assertAlmostEqual(balance(figures), 0.6, delta=0.03, msg=way)
                self.assertLess(times.get("sched_yield", 0) + times.get("syscall", 0), 0.01, way)

    def test_threads_that_take_turns_are_serialised(self):
        self.need(PROGRAMS / "flags")
        self.need_two_cpus()
        for way in "sched_yield", "usleep":
            self.record(PROGRAMS / "flags", way, "turns")
            figures = self.figures()
            with self.timing():
                self.assertAlmostEqual(figures["pop.useful_max"] / figures["pop.ideal"], 0.5, delta=0.03, msg=way)

    def test_counted_sleeps_stand_for_work(self):
        self.need(PROGRAMS / "flags")
        for way in "usleep", "select", "poll":
            self.record(PROGRAMS / "flags", way, "counted")
            self.assertNotIn("(sleep loop)", self.totals("time"))


class Harmless(EveryCase):
    def test_sleeps_behave_as_ever(self):
        self.every_case("sleeps")

    def test_a_jump_out_of_a_sleep_ends_the_waiting(self):
        self.need(HARMLESS / "sleeps")
        self.record(HARMLESS / "sleeps", "jumps_out")
        sampled = sum(time for name, time in self.totals("time").items() if name not in ("(off CPU)", "(sleep loop)"))
        with self.timing():
            self.assertGreater(sampled, 0.08)
