"""Background jobs: their life, their log, and stopping them."""
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

from harness import PERFKIN, Case, wait_until

# Prints a line, then waits for the test to let it go; it also ends with the test's directory.
GATED = "echo ready; while [ ! -e go ] && [ -d store ]; do sleep 0.05; done; echo leaving"
# A child that ignores SIGTERM, leaves its session and loses its parent, under a program that ends on SIGTERM.
STUBBORN = """
import os, signal, sys, time
if os.fork() == 0:
    os.setsid()
    if os.fork() != 0:
        os._exit(0)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    print("orphan", os.getpid(), flush=True)
else:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("asked gently"))
    print("parent", os.getpid(), flush=True)
while os.path.isdir("store"):
    time.sleep(0.05)
"""


class Jobs(Case):
    def launch(self, *command):
        self.perfkin("record", "--background", "--", *command)
        return self.rows("jobs")[0]["id"]

    def job(self, number):
        return next(row for row in self.rows("jobs") if row["id"] == str(number))

    def ended(self, number):
        wait_until(lambda: self.job(number)["state"] != "running", "the job to end")
        return self.job(number)

    def log(self, number, *wanted):
        def lines():
            return [row["line"] for row in self.rows("jobs", number)]
        wait_until(lambda: all(text in "\n".join(lines()) for text in wanted), lambda: f"{wanted} in {lines()}")
        return lines()

    def status_file(self, number):
        return self.store / "jobs" / str(number) / "status"

    def test_a_job_outlives_its_terminal_and_its_run_appears(self):
        pid, terminal = pty.fork()
        if pid == 0:
            os.chdir(self.directory)
            os.execve("/bin/sh", ["sh", "-c", '"$@"; sleep 60', "sh", PERFKIN, "record", "--background", "--app", "gated",
                                  "--", "sh", "-c", GATED], self.env)
        wait_until(lambda: self.rows("jobs"), "the job to be listed")
        self.log(1, "ready")
        os.close(terminal)
        self.assertEqual(os.WTERMSIG(os.waitpid(pid, 0)[1]), signal.SIGHUP)
        self.assertEqual(self.job(1)["state"], "running")
        self.write("go", "")
        job = self.ended(1)
        self.assertEqual((job["state"], job["exit_status"], job["runs"]), ("done", "0", "1"))
        self.assertIn("leaving", self.log(1))
        self.assertEqual([(run["app"], run["status"]) for run in self.rows("runs")], [("gated", "complete")])

    def test_arguments_arrive_unchanged_and_so_does_the_script_pass_them(self):
        words = ["a b", "$(touch hit)", "`touch hit`", "it's", '"', "two\nlines", "", "--store", "*", "é\033[2J"]
        program = "import json, os, sys; json.dump([os.environ['MARK'], *sys.argv[1:]], open('seen', 'w'))"
        self.env["MARK"] = "inherited"
        self.assertEqual(self.ended(self.launch(sys.executable, "-c", program, *words))["state"], "done")
        seen = self.directory / "seen"
        self.assertEqual(json.loads(seen.read_text()), ["inherited", *words])
        seen.unlink()
        subprocess.run(["bash", self.store / "jobs/1/script"], cwd="/", env=self.env, capture_output=True, check=True)
        self.assertEqual(json.loads(seen.read_text()), ["inherited", *words])
        self.assertFalse((self.directory / "hit").exists())
        self.assertNotIn("\033", self.text("jobs") + self.text("jobs", 1))

    def test_a_failure_keeps_its_status(self):
        job = self.ended(self.launch("sh", "-c", "echo broken >&2; exit 7"))
        self.assertEqual((job["state"], job["exit_status"]), ("failed", "7"))
        self.assertIn("broken", self.log(1))
        self.assertIn("exit status 7", self.page("jobs")["finding"])

    def test_cancel_is_gentle_first_and_leaves_no_process(self):
        lines = self.log(self.launch(sys.executable, "-c", STUBBORN), "orphan", "parent")
        pids = [word for line in lines if "orphan" in line or "parent" in line for word in line.split() if word.isdigit()]
        self.assertEqual(len(pids), 2, lines)
        self.assertIn("cancelled", self.perfkin("cancel", 1).stderr)
        self.assertEqual([pid for pid in pids if Path("/proc", pid).exists()], [])
        self.assertIn("asked gently", self.log(1))
        self.assertIn("not running", self.perfkin("cancel", 1).stderr)
        self.assertEqual(self.job(1)["state"], "cancelled")

    def test_cancel_stops_the_ranks_of_either_mpi(self):
        self.need("mpirun.openmpi", "mpirun.mpich")
        for launcher in ("mpirun.openmpi", "mpirun.mpich"):
            number = self.launch(launcher, "-n", 2, "sh", "-c", "echo pid=$$; " + GATED)
            wait_until(lambda: self.log(number).count("ready") == 2, "both ranks")
            ranks = [line[4:] for line in self.log(number) if line.startswith("pid=")]
            self.perfkin("cancel", number)
            self.assertEqual([Path("/proc", pid).exists() for pid in ranks], [False, False])
            self.assertEqual(self.job(number)["state"], "cancelled")
        self.assertNotIn("complete", [run["status"] for run in self.rows("runs")])

    def test_a_killed_supervisor_makes_a_lost_job(self):
        self.log(self.launch("sh", "-c", "echo pid=$$; " + GATED), "ready")
        program = next(line[4:] for line in self.log(1) if line.startswith("pid="))
        status = dict(line.split("=", 1) for line in self.status_file(1).read_text().splitlines())
        os.kill(int(status["pid"]), signal.SIGKILL)
        self.assertEqual(self.ended(1)["state"], "lost")
        wait_until(lambda: not Path("/proc", program, "cwd").exists(), "the program to end with its supervisor")

    def test_from_another_host_a_job_is_unknown_and_can_be_cancelled(self):
        self.log(self.launch("sh", "-c", GATED), "ready")
        self.status_file(1).write_text(self.status_file(1).read_text() + "host=login9\n")
        self.assertEqual(self.job(1)["state"], "unknown")
        self.assertIn("login9", self.perfkin("cancel", 1).stderr)
        wait_until(lambda: self.job(1)["state"] == "cancelled", "the request to arrive")

    def test_jobs_started_at_once_get_their_own_numbers(self):
        starters = [subprocess.Popen([PERFKIN, "supervise", "--", "runs"], env=self.env, stdout=subprocess.PIPE)
                    for _ in range(8)]
        self.assertEqual(sorted(int(starter.communicate()[0]) for starter in starters), list(range(1, 9)))
        self.assertEqual({self.ended(number)["state"] for number in range(1, 9)}, {"done"})

    def test_only_the_end_of_a_huge_log_is_read(self):
        self.ended(self.text("supervise", "--", "runs").strip())
        with open(self.store / "jobs/1/log", "r+b") as log:
            log.seek(1 << 36)
            log.write(b"\n\033[31mthe end\033[0m\n")
        self.assertEqual(self.log(1), ["the end"])
        self.assertIn("jobs/1/log", " ".join(self.page("jobs", 1)["notes"]))

    def test_wrong_jobs_and_damaged_files(self):
        self.assertIn("no jobs", self.page("jobs")["finding"])
        self.refused("cancel", status=2)
        for command in ("cancel", "jobs"):
            self.assertIn("no job 4", self.refused(command, 4))
            self.assertIn("../x", self.refused(command, "../x", status=2))
        self.write("store/jobs/1/status", b"\xff=\n=\npid=-1\nstarted=soon\nstate=running")
        self.write("store/jobs/2/status", "state=suspended\nlater=1\n")
        self.write("store/jobs/3/status", "garbage")
        self.write("store/jobs/notes.txt", "")
        self.assertEqual([row["state"] for row in self.rows("jobs")], ["lost", "unknown", "unknown"])

    def test_a_job_that_cannot_be_created_says_why(self):
        self.text("runs")
        subprocess.run(["rm", "-rf", self.store / "jobs"], check=True)
        self.write("store/jobs", "a file")
        self.assertIn("store/jobs", self.refused("record", "--background", "--", "true"))
