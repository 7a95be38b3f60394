"""No run is lost: to a kill at any moment, a full store, or an upgrade. And what went unmeasured is said."""
import os
import random
import shutil
import signal
import subprocess
import sys
import tarfile
import time

from harness import BUILD, FIXTURES, PERFKIN, wait_until
from recording import PROGRAMS, Recording

SCRIPTED = PROGRAMS / "mpich" / "scripted"
CALLS = 400000
UNTIL_TOLD = "touch ready; until [ -e finish ]; do sleep 0.01; done"


class Recovery(Recording):
    def setUp(self):
        super().setUp()
        self.need(SCRIPTED)
        self.env["TMPDIR"] = str(self.directory / "local")
        (self.directory / "local").mkdir()
        self.script = self.write("script", f"0 echoes 0 {CALLS}\n")

    def start(self, *arguments):
        process = subprocess.Popen([PERFKIN, "record", *map(str, arguments)], cwd=self.directory, env=self.env, start_new_session=True,
                                   stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.addCleanup(process.wait)
        self.addCleanup((self.directory / "finish").touch)
        return process

    def has_ended(self):
        return any("\nstatus=" in path.read_text() for path in self.store.glob("jobs/*/run-*/*/status"))

    def assert_whole(self):
        self.assertEqual([(run["app"], run["status"]) for run in self.rows("runs")], [("scripted", "complete")])
        self.assertEqual((self.totals("visits")["MPI_Sendrecv"], self.figures()["pop.logged_share"]), (CALLS, 1))
        self.assertEqual((list(self.store.glob("jobs/*/*")), list((self.directory / "local").iterdir())), ([], []))

    def doctor(self, check):
        return next(row["found"] for row in self.rows("doctor") if row["check"] == check)


class Kills(Recovery):
    def test_at_any_moment_after_the_job(self):
        chance = random.Random(12)
        for delay in 0, *(chance.uniform(0, 0.15) for _ in range(7)):
            with self.subTest(delay):
                shutil.rmtree(self.store, ignore_errors=True)
                (self.directory / "over").unlink(missing_ok=True)
                record = self.start("--set", "problem=small", "--", "sh", "-c", '"$@"; touch over', "sh", SCRIPTED, self.script)
                wait_until((self.directory / "over").exists, "the job's end")
                time.sleep(delay)  # which step it is killed in is what varies
                record.kill()
                record.wait()
                wait_until(lambda: self.rows("runs"), "the job's shell to exit")
                self.assertEqual(self.newest("problem", "status"), ("small", "complete"))
                self.assertEqual((len(self.rows("runs")), self.figures()["pop.logged_share"]), (1, 1))
                self.assertEqual(list(self.store.glob("jobs/*/run-*/*")), [])

    def test_a_job_that_outlives_its_recorder_keeps_its_status(self):
        for status, word in (0, "complete"), (3, "failed"):
            shutil.rmtree(self.store, ignore_errors=True)
            for name in "ready", "finish":
                (self.directory / name).unlink(missing_ok=True)
            record = self.start("sh", "-c", f'{UNTIL_TOLD}; "$@"; exit {status}', "sh", SCRIPTED, self.script)
            wait_until((self.directory / "ready").exists, "the job")
            self.assertEqual([job["state"] for job in self.rows("jobs")], ["running"])
            record.kill()
            record.wait()
            self.assertEqual(self.rows("runs"), [])
            self.assertIn("still being recorded", self.doctor("waiting"))
            self.assertEqual(len(self.rows("jobs")), 1)
            (self.directory / "finish").touch()
            wait_until(lambda: "not stored yet" in self.doctor("waiting"), "the job's end")
            self.assertEqual(self.newest("app", "status"), ("scripted", word))
            self.assertEqual(self.attributes()["exit_status"], str(status))
            self.assertEqual(self.doctor("waiting"), "no recording")

    def test_cancelling_one_in_the_foreground(self):
        self.start("sh", "-c", UNTIL_TOLD)
        wait_until((self.directory / "ready").exists, "the job")
        self.assertIn("job 1: cancelled", self.perfkin("cancel", 1).stderr)
        self.assertEqual(([run["status"] for run in self.rows("runs")], self.rows("jobs")), (["partial"], []))

    def test_commands_at_once_make_one_run(self):
        record = self.start("sh", "-c", f'{UNTIL_TOLD}; exec "$@"', "sh", SCRIPTED, self.script)
        self.addCleanup(record.kill)  # a stopped one would be waited for forever
        wait_until((self.directory / "ready").exists, "the job")
        record.send_signal(signal.SIGSTOP)
        (self.directory / "finish").touch()
        wait_until(lambda: not list((self.directory / "local").iterdir()), "the daemon to publish")
        record.kill()
        record.wait()
        commands = [subprocess.Popen([PERFKIN, "runs"], env=self.env, stdout=subprocess.DEVNULL) for _ in range(4)]
        self.assertEqual([command.wait() for command in commands], [0] * 4)
        self.assert_whole()

    def test_what_resume_would_use_can_be_reclaimed(self):
        self.need("valgrind")
        script = 'if [ -e ran ]; then touch ready; sleep 60; fi; touch ran'
        record = self.start("--counters", "sim", "sh", "-c", script)
        wait_until((self.directory / "ready").exists, "the second pass")
        os.killpg(record.pid, signal.SIGKILL)
        record.wait()
        self.assertEqual([run["status"] for run in wait_until(lambda: self.rows("runs"), "the job's end")], ["partial"])
        self.assertIn("run-1 of job 1", self.doctor("reclaim"))
        self.perfkin("doctor", "--reclaim")
        self.assertEqual((self.doctor("reclaim"), len(self.rows("runs"))), ("nothing to reclaim", 1))
        self.assertEqual(list(self.store.glob("jobs/*/*")), [])


class FullStore(Recovery):
    def setUp(self):
        super().setUp()
        self.store.mkdir()
        if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m,mode=700", "none", self.store], capture_output=True).returncode:
            self.skipTest("mounting is not allowed")
        self.addCleanup(subprocess.run, ["umount", "-l", self.store])

    def record_and_fill(self, spare_kib):
        fill = f'head -c 16M /dev/zero >store/filler 2>/dev/null; truncate -s -{spare_kib}K store/filler; exec "$@"'
        return self.record("sh", "-c", fill, "sh", SCRIPTED, self.script)

    def test_the_run_waits_for_room(self):
        self.rows("runs")
        self.assertRegex(self.record_and_fill(0).stderr, "not stored yet.*your quota\n")
        self.assertIn("has yet to be stored", self.perfkin("runs").stderr)
        self.assertIn("run-1 of job 1", self.doctor("waiting"))
        (self.store / "filler").unlink()
        self.assert_whole()

    def test_a_log_that_does_not_fit_is_read_where_it_lies(self):
        self.record_and_fill(1500)
        self.assert_whole()


class Released(Recording):
    """Stores at /tmp/left/store that commit 6d4441c left: after SIGKILL in a job, in a replay, and a sweep with a failed point."""

    def unpack(self, name):
        with tarfile.open(FIXTURES / "stores" / f"format-1-{name}.tar.gz") as archive:
            archive.extractall(self.directory)
        # They name their own place.
        for path in self.store.rglob("*"):
            if path.parent.name == "recording" or path.name.startswith("run-"):
                path.write_bytes(path.read_bytes().replace(b"/tmp/left/store", bytes(self.store)))
        for path in self.store.rglob("*"):
            os.utime(path, (0, 0))

    def test_a_recording_that_was_killed_with_its_job(self):
        self.unpack("killed")
        self.assertEqual(self.newest("app", "problem", "ranks", "status"), ("scripted", "old", "2", "partial"))
        self.assertEqual(self.totals("visits")["MPI_Barrier"], 2)
        self.assertEqual(sorted(path.name for path in self.store.glob("*/*") if path.parent.name != "inbox"), ["open"])

    def test_one_that_was_killed_in_its_replay(self):
        self.unpack("replaying")
        self.assertEqual(self.newest("app", "ranks", "status"), ("scripted", "1", "complete"))
        self.assertEqual((self.totals("visits")["MPI_Sendrecv"], self.figures()["pop.logged_share"]), (20000, 1))

    def test_a_point_whose_plan_was_unknown_is_completed(self):
        sweep = "--vary", "v=a", "--", "sh", "-c", UNTIL_TOLD + " # {v}"
        first = subprocess.Popen([PERFKIN, "sweep", "--repeat", "2", *sweep], cwd=self.directory, env=self.env, stderr=subprocess.DEVNULL)
        wait_until((self.directory / "ready").exists, "the first point")
        first.kill()
        first.wait()
        with open(self.store / "jobs/1/run-1/manifest", "a", encoding="utf-8") as manifest:
            manifest.write("passes=2\n")  # as for one that the first release left
        (self.directory / "finish").touch()
        self.assertEqual([run["status"] for run in wait_until(lambda: self.rows("runs"), "the point's end")], ["partial"])
        self.perfkin("sweep", "--resume", "--repeat", 2, *sweep)
        self.assertEqual([run["status"] for run in self.rows("runs")], ["complete"] * 2)

    def test_a_sweep_is_resumed(self):
        self.unpack("sweep")
        sweep = [PERFKIN, "sweep", "--resume", "--vary", "v=a,b,c", "--", "sh", "-c", 'echo {v}; [ {v} != b ] || [ -n "$MENDED" ]']
        result = subprocess.run(sweep, cwd="/", env={**self.env, "MENDED": "1"}, capture_output=True, text=True)
        self.assertEqual((result.returncode, result.stdout), (0, "b\n"), result.stderr)
        self.assertEqual([run["status"] for run in self.rows("runs")], ["complete"] * 3)


class Unmeasured(Recording):
    def setUp(self):
        super().setUp()
        self.need("mpirun.openmpi", PROGRAMS / "openmpi" / "scripted")
        self.program = [PROGRAMS / "openmpi" / "scripted", self.write("script", "0 barrier 0 0\n1 barrier 0 0\n")]

    def wrapper(self, text):
        path = self.write("select_gpu", f"#!/bin/sh\n{text}\n")
        path.chmod(0o755)
        return path

    def test_a_run_is_named_after_the_process_that_called_mpi(self):
        for text in 'exec "$@"', '"$@"':
            self.record("mpirun.openmpi", "-n", 2, self.wrapper(text), *self.program)
            self.assertEqual(self.newest("app", "status"), ("scripted", "complete"))
        self.write("solver.py", "import ctypes; m = ctypes.CDLL('libmpi.so.40', ctypes.RTLD_GLOBAL); m.MPI_Init(None, None); m.MPI_Finalize()")
        self.record("mpirun.openmpi", "-n", 1, self.wrapper('exec "$@"'), sys.executable, "-u", "solver.py")
        self.assertEqual(self.newest("app"), ("solver.py",))

    def test_a_wrapper_that_replaces_the_preload(self):
        for text in 'LD_PRELOAD=libm.so.6 exec "$@"', 'LD_PRELOAD=libm.so.6 "$@"':
            self.record("mpirun.openmpi", "-n", 2, self.wrapper(text), *self.program)
            self.assertEqual(self.newest("status"), ("partial",))
            self.assertIn("scripted was started without the probe", self.notes())

    def test_spawned_processes(self):
        command = PROGRAMS / "openmpi" / "legal", "spawn"
        self.record("mpirun.openmpi", "-n", 1, *command)
        self.assertEqual((self.newest("status"), self.totals("visits")["MPI_Barrier"]), (("partial",), 1))
        self.assertIn("MPI_Comm_spawn", self.notes())

    def test_a_static_program_in_a_batch_script(self):
        self.write("fixed.c", "int main(int n, char **v) { for (volatile long i = 0; i < (n > 1) * 200000000L; i++); return !v; }")
        subprocess.run(["cc", "-static", "fixed.c", "-o", "fixed"], cwd=self.directory, check=True)
        self.record("sh", "-c", "./fixed long; true", env={"SLURM_PROCID": "0"})
        self.assertEqual(self.newest("status"), ("partial",))
        self.assertNotIn("pop.runtime", self.figures())
        self.record("sh", "-c", './fixed; "$1" catch_all', "sh", BUILD / "tests" / "harmless" / "signals")
        self.assertEqual(self.newest("status"), ("complete",))

    def test_thousands_of_short_processes_are_all_seen(self):
        self.record("sh", "-c", "i=0; while [ $i -lt 4000 ]; do (:); i=$((i+1)); done")
        self.assertEqual(self.newest("status"), ("complete",))

    def test_a_launcher_that_copies_the_executable(self):
        self.record("mpirun.openmpi", "--preload-binary", "-n", 2, *self.program)
        self.assertEqual(self.newest("ranks", "status"), ("2", "complete"))
        # As Cray's aprun does: the node has only its copy of the first word, and not the user's directory.
        program = shutil.copy(BUILD / "tests" / "harmless" / "signals", f"/dev/shm/{self.directory.name}")
        aprun = self.write("bin/aprun", f'#!/bin/sh\nshift 2; cp "$1" bin/copy; shift; rm {program}; exec bin/copy "$@"\n')
        aprun.chmod(0o755)
        self.record(aprun, "-n", 1, program, "catch_all")
        self.assertEqual(self.newest("status"), ("complete",))
        self.assertGreater(self.whole("cpu_user") + self.whole("cpu_system"), 0.09)
