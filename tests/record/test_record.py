"""record and exec, on programs without MPI."""
import os
import re
import shutil
import signal
import subprocess

from harness import PERFKIN, wait_until
from recording import PROBE, PROGRAMS, Recording

WORK = PROGRAMS / "work"


class Profile(Recording):
    needs_quiet = True

    def test_time_divides_into_functions_and_sleep(self):
        self.record(WORK)
        self.need_symbols()
        times = self.totals("time")
        with self.timing():
            self.assertAlmostEqual(times["heavy"], 0.3, delta=0.08)
            self.assertAlmostEqual(times["light"], 0.15, delta=0.06)
            self.assertGreater(times["(off CPU)"], 0.17)
        self.assertAlmostEqual(sum(times.values()), self.whole("wall"), delta=1e-6)
        with self.timing():
            self.assertAlmostEqual(self.whole("cpu_user") + self.whole("cpu_system"), 0.5, delta=0.12)
        self.assertTrue(100_000 < self.whole("max_rss") < 4 << 20, "`perfkin exec` alone has 6 MiB")
        self.assertEqual(self.newest("app", "ranks", "threads", "status"), ("work", "1", "1", "complete"))
        self.assertEqual(self.attributes()["command"], str(WORK))
        self.assertEqual([path.name for path in self.store.glob("jobs/**/*")], ["open"])

    def test_every_thread_is_sampled_and_ended_ones_make_room(self):
        self.record(WORK, "threads")
        self.need_symbols()
        self.assertEqual(self.newest("threads"), ("3",))
        with self.timing():
            self.assertAlmostEqual(self.totals("time")["light"], 0.3, delta=0.08)
        self.assertEqual(self.figures()["pop.workers"], 2)  # the main thread only starts and joins them

    def test_a_forked_child_is_measured_apart_from_its_parent(self):
        self.record(WORK, "fork")
        self.need_symbols()
        times = self.totals("time")
        with self.timing():
            self.assertAlmostEqual(times["heavy"], 0.3, delta=0.08)
            self.assertAlmostEqual(times["light"], 0.15, delta=0.06)
        self.assertEqual(self.newest("status"), ("complete",))

    def test_a_wrapper_script_is_no_location(self):
        script = self.write("run.sh", f"#!/bin/sh\nls >/dev/null\nexec env A=b {WORK} alternate\n")
        script.chmod(0o755)
        self.record("./run.sh")  # `alternate` fails if a sleep is interrupted
        self.assertEqual(self.newest("app", "status"), ("run.sh", "complete"))
        self.assertEqual(self.query("SELECT count(*) FROM location WHERE run = newest"), [(1,)])


class Harmless(Recording):
    def test_input_output_and_status_are_the_programs(self):
        result = self.record("sh", "-c", "cat; echo oops >&2; exit 3", input="hello\n", status=3)
        self.assertEqual(result.stdout, "hello\n")
        self.assertTrue(result.stderr.startswith("oops\nperfkin: "), result.stderr)
        self.assertEqual(self.newest("status"), ("failed",))

    def test_affinity_descriptors_and_signal_masks_are_untouched(self):
        cpu = min(os.sched_getaffinity(0))
        command = ["taskset", "-c", str(cpu), "sh", "-c",
                   "grep -E 'Cpus_allowed_list|SigBlk' /proc/self/status; ls /proc/self/fd"]
        self.need("taskset")
        self.assertEqual(self.record(*command).stdout, subprocess.check_output(command, text=True))

    def test_the_probe_needs_only_libc(self):
        self.need("readelf")
        needed = re.findall(r"NEEDED.*\[(\w+)", subprocess.check_output(["readelf", "-d", PROBE], text=True))
        self.assertLessEqual(set(needed), {"libc", "libdl", "librt", "libpthread", "ld"})
        result = subprocess.run(["true"], env={**self.env, "LD_PRELOAD": str(PROBE), "PERFKIN_SPOOL": "/nowhere"},
                                capture_output=True)
        self.assertEqual((result.returncode, result.stderr), (0, b""))

    def test_a_limit_on_file_size_switches_the_probe_off(self):
        self.assertEqual(self.record("sh", "-c", "ulimit -f 1; /bin/echo fine").stdout, "fine\n")

    def test_the_environment_is_not_stored(self):
        self.record("true", env={"SOME_TOKEN": "very-private"})
        self.assertNotIn(b"very-private", (self.store / "store.db").read_bytes())

    def test_the_spool_is_private(self):
        output = self.perfkin("record", "--spool", "here", "sh", "-c", 'stat -c "%a %n" "$PERFKIN_SPOOL"/..').stdout
        self.assertTrue(output.startswith(f"700 {self.directory.resolve()}/here/"), output)

    def test_exec_outside_record_only_runs_the_program(self):
        self.assertEqual(self.text("exec", "sh", "-c", 'echo "[$PERFKIN_SPOOL]"'), "[]\n")
        self.assertIn("nope", self.refused("exec", "nope", status=127))

    def test_an_ordinary_user_gets_the_same(self):
        if os.geteuid() != 0:
            self.skipTest("only root can act as other users")
        (self.directory / "lib" / "perfkin").mkdir(parents=True)
        for source, target in ((PERFKIN, "."), (WORK, "."), (PROBE, "lib/perfkin")):
            shutil.copy(source, self.directory / target)
        subprocess.run(["chown", "-R", "65534", self.directory], check=True)
        subprocess.run(["./perfkin", "record", "./work"], cwd=self.directory, env=self.env, user=65534, group=65534,
                       check=True, capture_output=True)
        self.need_symbols()
        with self.timing():
            self.assertAlmostEqual(self.totals("time")["heavy"], 0.3, delta=0.08)


class Endings(Recording):
    def stopped(self, number, whom):
        with subprocess.Popen([PERFKIN, "record", "--repeat", "3", WORK, "wait"], env=self.env, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as record:
            program = int(record.stdout.readline())
            os.kill(program if whom == "program" else record.pid, number)
            self.assertEqual(record.wait(60), 128 + number)
        self.assertEqual([run["status"] for run in self.rows("runs")], ["partial"])
        self.need_symbols()
        with self.timing():
            self.assertGreater(self.totals("time")["heavy"], 0.15)

    def test_sigkill_leaves_a_partial_run(self):
        self.stopped(signal.SIGKILL, "program")

    def test_sigterm_reaches_the_program_and_leaves_a_partial_run(self):
        self.stopped(signal.SIGTERM, "record")

    def test_what_cannot_start_gives_the_cause_and_no_run(self):
        self.write("plain", "text")
        self.write("orphan", "#!/no/such/shell\n").chmod(0o755)
        for command, status, cause in ((["nope"], 127, "nope: it is not on PATH"), (["./plain"], 126, "denied"),
                                       (["./orphan"], 127, "interpreter"), (["orphan"], 127, "write ./orphan"),
                                       (["/no/mpirun", "-n", "2", "true"], 127, "/no/mpirun")):
            self.assertIn(cause, self.refused("record", "--", *command, status=status))
        self.assertEqual(self.rows("runs"), [])

    def test_mistakes_are_found_before_anything_runs(self):
        for arguments in (["--set", "novalue"], ["--repeat", "0"], ["--background", "--set", "novalue"]):
            self.assertNotEqual(self.perfkin("record", *arguments, "touch", "ran", status=None).returncode, 0)
        self.assertIn("needs a command", self.refused("record", status=2))
        self.assertFalse((self.directory / "ran").exists())

    def test_repeats_are_runs_with_one_identity(self):
        self.perfkin("record", "--app", "idle", "--set", "problem=none", "--repeat", "3", "true")
        self.assertEqual([(run["app"], run["problem"]) for run in self.rows("runs")], [("idle", "none")] * 3)

    def test_a_background_run_appears_later(self):
        self.perfkin("record", "--store", "other", "--background", "--app", "later", "--", "ls", "-l")
        runs = wait_until(lambda: self.rows("runs", "--store", "other"), "the run")
        self.assertEqual([(run["app"], run["status"]) for run in runs], [("later", "complete")])
        wait_until(lambda: self.rows("jobs", "--store", "other")[0]["state"] != "running", "the job to end")

    def test_a_damaged_spool_file_is_reported(self):
        self.record("sh", "-c", 'head -c 500 "$PERFKIN_SPOOL"/*.$$.0.spool >cut; mv cut "$PERFKIN_SPOOL"/cut.spool')
        self.assertIn("could not be read: 1", self.notes())

    def test_an_unknown_mpi_is_still_timed(self):
        self.record(PROGRAMS / "loads_mpi", PROGRAMS / "libother_mpi.so")
        self.assertEqual(self.totals("visits"), {"MPI_Init": 1, "MPI_Barrier": 2, "MPI_Finalize": 1})
        self.assertGreater(self.totals("time")["MPI_Barrier"], 0.039)
        self.assertEqual(self.totals("bytes_sent"), {})
        self.assertIn("bytes are unknown", self.notes())
