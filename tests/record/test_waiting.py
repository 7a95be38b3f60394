"""Every way of waiting for another rank gives the same known efficiencies. `make compat` runs these under newer MPIs."""
import os
import subprocess
import sys

from record.test_record_mpi import MpiCase

WAYS = {
    (3, 1): ["test", "testall", "testany", "testsome", "each", "status", "iprobe", "improbe", "win_test", "waitall"],
    (4, 0): ["partitioned", "first_partition", "all_partitions", "isendrecv_tag", "isendrecv_source"],
    (4, 1): ["status_all", "status_any", "status_some", "flush", "flush_comm", "flush_detach"],
}


class KnownAnswers:
    needs_quiet = True

    def assert_balance(self, region="all"):
        """One rank works a quarter as long as the other, and after it."""
        times = dict(self.query("SELECT name, value FROM figure WHERE run = newest AND region = ?", region))
        with self.timing():
            self.assertAlmostEqual(times["pop.useful_avg"] / times["pop.useful_max"], 0.625, delta=0.03, msg=region)
            self.assertAlmostEqual(times["pop.ideal"] / times["pop.useful_max"], 1.25, delta=0.06, msg=region)


class EachMpi(KnownAnswers):
    def test_each_way_of_waiting(self):
        ways = [way for standard in WAYS if standard <= self.standard for way in WAYS[standard]]
        self.record_mpi(self.mpi, "waits", *ways)
        self.assert_replayed()
        self.assertNotIn("order across ranks", self.notes())
        for way in ways:
            self.assert_balance(way)
        # These come from the totals, and not from the log.
        with self.timing():
            self.assertAlmostEqual(self.figures()["pop.useful_avg"] / self.figures()["pop.useful_max"], 0.625, delta=0.03)
            self.assertLess(sum(self.totals("sampled_time").values()), 0.03 * self.figures()["pop.runtime"])
        if self.standard >= (4, 0):
            self.assertEqual(self.traffic()["MPI_Start"], (6000, 6000))

    def test_work_between_tests_is_useful(self):
        worked = float(self.record_mpi(self.mpi, "waits", 100, "overlap").stdout)
        with self.timing():
            self.assertGreater(worked, 0.3)
            self.assertAlmostEqual(self.whole("useful"), 0.5 + worked, delta=0.02)


class WithSessions(KnownAnswers):
    can_restart = False

    def test_a_session_has_a_window(self):
        for steps in ("rSwEr", "ISFwE", *(["SErSwE"] if self.can_restart else [])):
            self.record_mpi(self.mpi, "sessions", steps)
            self.assert_balance()
            with self.timing():
                self.assertLess(self.figures()["pop.runtime"] - sum(time for name, time in self.totals("time").items()
                                                                    if name.startswith("MPI_")) / 2, 0.3)


class OpenMpi(EachMpi, MpiCase):
    mpi, standard = "openmpi", (3, 1)

    def test_a_wildcard_that_waits_for_over_a_second_is_matched(self):
        self.record_mpi(self.mpi, "waits", 300, "waitall")
        self.assert_replayed()
        self.assert_balance()


class Mpich(EachMpi, WithSessions, MpiCase):
    mpi, standard = "mpich", (4, 0)

    def test_a_loop_that_loses_its_core_is_still_waiting(self):
        core = str(min(os.sched_getaffinity(0)))
        rival = subprocess.Popen(["taskset", "-c", core, sys.executable, "-c", "while True: pass"])
        self.addCleanup(rival.wait)
        self.addCleanup(rival.kill)
        self.record("taskset", "-c", core, *self.mpi_command(self.mpi, "waits", 200, "test"))
        self.assert_balance()
