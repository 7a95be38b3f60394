"""A property of `findings`: in a seeded program with one planted fault, the first finding names it and its size.

PLANTED_SEEDS=N tries N programs of each kind, not one. tests/planted/planted.c says what they do.
"""
import os
import random
import re
import signal
import subprocess
import sys
from collections import namedtuple

from harness import BUILD, PERFKIN, Case, wait_until

RANK_WAYS = ("block", "wait", "test", "probe", "yield", "sleep")
THREAD_WAYS = ("openmp", "pthread", "semaphore")
# The gain is that part of the faulty seconds. Work that one of two does alone would take half as long if shared.
Fault = namedtuple("Fault", "rule words gain ways")
FAULTS = {
    "imbalance": Fault("late_ranks", "Rank {} is late", 0.5, RANK_WAYS),
    "serial_rank": Fault("serial_rank", r"rank {} alone runs prepare, and the others wait\.$", 0.5, RANK_WAYS),
    "setup": Fault("serial_rank", r"rank {} alone runs prepare.* It happens once", 0.5, RANK_WAYS),
    "pipeline": Fault("late_ranks", "in turn", 0.5, RANK_WAYS),
    "late_receiver": Fault("late_receiver", "late receiver", 0.5, RANK_WAYS),
    "uneven_threads": Fault("uneven_threads", "uneven work", 0.5, THREAD_WAYS),
    "serial_thread": Fault("serial_thread", "one thread runs prepare", 0.5, THREAD_WAYS),
    "lock": Fault("locks", r"contend for a lock, at [^.]*\.$", 0.5, THREAD_WAYS),
    "lock_once": Fault("locks", r"^Threads wait for each other in .* once, at the start", 0.5, THREAD_WAYS),
    "before_init": Fault("start_up", "before MPI_Init", 1, RANK_WAYS),
    "after_finalize": Fault("start_up", "after MPI_Finalize", 1, RANK_WAYS),
    "script": Fault("start_up", "launcher and scripts", 1, THREAD_WAYS),
    "no_fault_in_ranks": Fault(None, "", 0, RANK_WAYS),
    "no_fault_in_threads": Fault(None, "", 0, THREAD_WAYS),
}


class PlantedCase(Case):
    def command(self, fault, way, steps=1, even_s=0.1, faulty_s=0, culprit=0, mpi="openmpi"):
        program = BUILD / "tests" / "programs" / mpi / "planted"
        self.need(f"mpirun.{mpi}", program)
        launcher = [] if way in (*THREAD_WAYS, "spin") else [f"mpirun.{mpi}", "-n", "2"]
        script = ["sh", "-c", f'sleep {faulty_s}; exec "$@"', "sh"] if fault == "script" else []
        return [*script, *launcher, *map(str, (program, fault, way, steps, even_s, faulty_s, culprit))]


class Planted(PlantedCase):
    needs_quiet = True

    def check(self, name, seed):
        self.need_two_cpus()
        fault, draw, length = FAULTS[name], random.Random(f"{name} {seed}"), self.by_try(1, 3, 6)
        way, culprit = draw.choice(fault.ways), draw.randrange(2)
        even_s, faulty_s = draw.uniform(0.15, 0.3) * length, draw.uniform(0.3, 0.6) * length
        if fault.gain != 0.5:
            even_s, faulty_s = (even_s + 0.2, faulty_s + 0.3) if fault.rule else (even_s + faulty_s, 0)
        command = self.command(name, way, draw.randint(5, 12), even_s, faulty_s, culprit, draw.choice(("openmpi", "mpich")))
        said = self.perfkin("record", "--", *command).stderr
        rows = self.rows("findings", re.search(r"`perfkin findings (\d+)`", said).group(1))
        # On a busy host, that doubt is true. One that rests on the time inside MPI may have mistaken a sleep.
        rows = [row for row in rows if row["rule"] != "off_cpu" or float(re.search(r"([\d.]+)%", row["finding"]).group(1)) < 15]
        with self.timing():
            told = f"{' '.join(command)}: {rows}"
            self.assertEqual([row["rule"] for row in rows if row["kind"] != "advice"], [fault.rule] if fault.rule else [], told)
            if fault.rule:
                self.assertRegex(rows[0]["finding"], fault.words.format(culprit), told)
                self.assertAlmostEqual(float(rows[0]["gain_s"]) / (fault.gain * faulty_s), 1, delta=0.2, msg=told)
            else:
                self.assertIn("The hot spot is compute", rows[0]["finding"], told)


def add_test(name, seed):
    setattr(Planted, f"test_{name}_{seed}", lambda self: self.check(name, seed))


for fault_name in FAULTS:
    for fault_seed in range(int(os.environ.get("PLANTED_SEEDS", "1"))):
        add_test(fault_name, fault_seed)


class Unseen(PlantedCase):
    needs_quiet = True

    def test_a_spin_on_memory_is_never_fine_nor_serial_code(self):
        self.need_two_cpus()
        self.perfkin("record", "--", *self.command("uneven_threads", "spin", 5, 0.1, self.by_try(0.5, 2)))
        text = " ".join(self.text("findings").split())
        with self.timing():
            self.assertNotIn("balance of threads", text.partition("Found fine")[2].partition("Not checked")[0])
            self.assertNotIn("serial section", text)
            self.assertRegex(text.partition("Not checked")[2], "locks")
            self.assertNotRegex(text, r"(hot spot is|Next comes) (meet|thread_steps)")

    def test_a_rank_that_is_late_by_sleeping_is_one_finding(self):
        self.need_two_cpus()
        self.perfkin("record", "--", *self.command("sleep", "block", 4, 0.1, self.by_try(0.6, 2), culprit=1))
        rows = [row for row in self.rows("findings") if row["kind"] != "advice"]
        with self.timing():
            self.assertEqual([row["rule"] for row in rows], ["late_ranks"])
            self.assertIn("Rank 1 is late, mostly by being off the CPU", rows[0]["finding"])

    def test_what_other_jobs_take_is_not_blamed_on_communication(self):
        self.need_two_cpus()
        for cpu in sorted(os.sched_getaffinity(0))[:2]:
            rival = subprocess.Popen(["sh", "-c", "while :; do :; done"])
            self.addCleanup(rival.wait)
            self.addCleanup(rival.kill)
            os.sched_setaffinity(rival.pid, {cpu})
        self.perfkin("record", "--", *self.command("no_fault_in_ranks", "block", 300, 0.3))
        page, notes = self.page("findings"), self.page("summary")["notes"]
        with self.timing():
            self.assertRegex(page["finding"], r"^Threads were off the CPU .* inside MPI")
            self.assertNotRegex(str(page["rows"]), "Communication takes|small messages|in turn")
            self.assertIn("time without a core", " ".join(notes))

    def test_a_parent_that_waits_for_its_child_is_not_off_the_cpu(self):
        child = self.command("no_fault_in_threads", "pthread", 1, 0.4)
        script = "import subprocess, sys, time\nwhile time.process_time() < 0.2: pass\nsubprocess.run(sys.argv[1:])"
        self.perfkin("record", "--", sys.executable, "-c", script, *child)
        times = {row["region"]: float(row["time_s"]) for row in self.rows("regions")}
        with self.timing():
            self.assertAlmostEqual(times.get("(waiting for children)", 0), 0.4, delta=0.08)

    def test_without_a_log_or_enough_samples_their_topics_are_not_checked(self):
        self.need_two_cpus()
        self.perfkin("record", "--log-budget", "0", "--", *self.command("pipeline", "block", 5, 0.01, 0.15))
        unchecked = " ".join(self.text("findings").split()).partition("Not checked")[2]
        self.assertIn("hot spots", unchecked)
        with self.timing():
            self.assertIn("late receivers", unchecked)


class BrokenOff(PlantedCase):
    def stop(self, *command, after_s=1):
        """Cancels a recording that does not end by itself, that long after both workers began to hang."""
        output = self.directory / "output"
        with open(output, "w", encoding="utf-8") as file:
            recording = subprocess.Popen([PERFKIN, "record", "--", *command], env=self.env, cwd=self.directory,
                                         stdin=subprocess.DEVNULL, stdout=file, stderr=subprocess.DEVNULL)
        self.addCleanup(recording.kill)
        wait_until(lambda: output.read_text().count("hanging") == 2, "both to hang")
        with self.assertRaises(subprocess.TimeoutExpired):
            recording.wait(after_s)
        recording.send_signal(signal.SIGTERM)
        recording.wait(60)
        return self.page("findings"), " ".join(self.text("findings").split())

    def test_a_deadlock_is_told_first_and_nothing_else_is_blamed(self):
        page, text = self.stop(*self.command("deadlock", "block", steps=20))
        self.assertTrue(page["finding"].startswith("The run broke off. Both ranks ended inside MPI_Recv"), page["finding"])
        self.assertNotIn("loss", [row["kind"] for row in page["rows"]])
        self.assertNotRegex(text, r"--log-budget|Found fine((?!Not checked).)*(balance|communication)")
        with self.timing():
            self.assertRegex(page["rows"][0]["finding"], r"^Both ranks ended inside MPI_Recv.*, after (9\d\d ms|[1-3]\.\d+ s)")

    def test_ranks_in_different_calls(self):
        page, _ = self.stop(*self.command("mismatch", "wait", culprit=1, mpi="mpich"), after_s=0.3)
        self.assertRegex(page["rows"][0]["finding"], "^Rank 0 ended inside MPI_Wait.*; rank 1 ended inside MPI_Barrier")

    def test_ranks_that_poll_for_ever(self):
        page, _ = self.stop(*self.command("deadlock", "sleep"), after_s=0.5)
        self.assertNotIn("loss", [row["kind"] for row in page["rows"]])
        self.assertRegex(page["rows"][0]["finding"], "^Both ranks ended in or after MPI_Test")

    def test_polls_that_were_answered_are_no_part_of_the_last_stay(self):
        page, _ = self.stop(*self.command("deadlock", "test", steps=4, faulty_s=1.2, mpi="mpich"), after_s=0.3)
        with self.timing():
            self.assertRegex(page["rows"][0]["finding"], r"^Both ranks ended in or after MPI_Test.* for up to [2-9]\d\d ms")

    def test_threads_that_sleep_on_each_others_locks(self):
        page, _ = self.stop(*self.command("deadlock", "pthread"), after_s=0.5)
        with self.timing():
            self.assertRegex(page["rows"][0]["finding"], r"^Both threads ended inside pthread_mutex_lock, after ([4-9]\d\d ms|\d\.\d+ s)")

    def test_a_crash(self):
        self.perfkin("record", "--", *self.command("crash", "block", culprit=1, mpi="mpich"), status=None)
        self.assertIn("ank 1 ended in the program's own code", self.rows("findings")[0]["finding"])
