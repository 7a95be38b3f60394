"""Jobs under a real Slurm: from submission to the POP table, and every other way to end."""
import json
import os
import re
import shutil
import subprocess
import sys
import time

from cluster import SlurmCase
from harness import FIXTURES, PERFKIN, wait_until
from recording import PROGRAMS

# Notes that it ran, and for the size "slow" waits until the test lets it go.
GATED = 'echo "$0" >> ran; while [ "$0" = slow ] && [ ! -e go ] && [ -d store ]; do sleep 0.05; done'
AWKWARD = ["two words", "it's", '"q"', "$(touch made)", "`touch made`", "a\n#SBATCH --partition=none\n", "%j", "a\\b",
           "", "*", "é", "--time"]


class Jobs(SlurmCase):
    def ran(self):
        path = self.directory / "ran"
        return sorted(path.read_text().split()) if path.exists() else []

    def shadow(self, program, script):
        self.write(f"bin/{program}", f"#!/bin/sh\n{script}\n").chmod(0o755)
        self.env["PATH"] = f"{self.directory}/bin:{self.env['PATH']}"

    def slurm_ids(self, number):
        return self.job(number)["slurm_id"].split(",")

    def asked_anew(self, number):
        """A job's state and reason, without the pause between questions to squeue."""
        (self.store / "jobs" / str(number) / "queue").unlink(missing_ok=True)
        job = self.job(number)
        return job["state"], job["reason"]

    def slurm_reaches(self, number, state):
        wait_until(lambda: self.slurm("squeue", "-h", "-t", "all", "-j", number, "-o", "%T") == state, state)

    def start_gated(self, *options):
        """Starts job 1, and returns its number in Slurm."""
        self.perfkin("record", "--slurm", *options, "--", "sh", "-c", GATED, "slow")
        wait_until(self.ran, "the program")
        return self.slurm_ids(1)[0]

    def statuses(self):
        return sorted(row["status"] for row in self.rows("runs"))


class Campaigns(Jobs):
    def sweep_to_pop(self, mpi, launcher, *options):
        program = PROGRAMS / mpi / "phases"
        self.need(launcher[0], program)
        self.perfkin("sweep", "--slurm", *options, "--app", mpi, "--ranks", "1,2,4", "--", *launcher, "-n", "{ranks}",
                     program, "imbalance")

    def assert_pop(self, number, mpi):
        self.reaches(number, "done")
        runs = [row for row in self.rows("runs") if row["app"] == mpi]
        self.assertEqual(sorted((row["ranks"], row["status"]) for row in runs), [(n, "complete") for n in "124"])
        balance = {int(row["ranks"]): float(row["value"]) for row in self.rows("pop", mpi) if row["metric"] == "load_balance"}
        # The first rank is busy for 0.6 s and each other for 0.2 s.
        with self.timing():
            for ranks in 1, 2, 4:
                self.assertAlmostEqual(balance[ranks], (0.6 + 0.2 * (ranks - 1)) / ranks / 0.6, delta=0.15)

    def test_a_sweep_reaches_the_pop_table_under_both_mpis(self):
        self.sweep_to_pop("openmpi", ["mpirun.openmpi", "--bind-to", "none"])
        self.sweep_to_pop("mpich", ["srun", "--mpi=pmi2"], "--array")
        # Each task of the array asks for what its own point needs.
        tasks = self.slurm("squeue", "-h", "-r", "-t", "all", "-j", ",".join(self.slurm_ids(2)), "-o", "%K %C")
        self.assertEqual(sorted(tasks.splitlines()), ["0 1", "1 2", "2 4"])
        self.assert_pop(1, "openmpi")
        self.assert_pop(2, "mpich")

    def test_any_text_arrives_unchanged_and_the_job_writes_only_its_own_places(self):
        self.directory = self.directory / "50%j \\ $(touch made)\n#SBATCH -p none"
        self.directory.mkdir()
        self.store = self.directory / "store %A"
        self.env["PERFKIN_STORE"] = str(self.store)
        self.perfkin("record", "--slurm", "--app", "it's $(touch made)", "--", sys.executable, "-c",
                     "import json, sys; print(json.dumps(sys.argv[1:]))", *AWKWARD)
        wait_until(lambda: "ended=0" not in (self.job_file(1, "status.0") or "ended=0"), "the task's own status")
        self.assertIn(json.dumps(AWKWARD), self.job_file(1, "log").splitlines())
        self.assertEqual(os.listdir(self.directory), ["store %A"])
        self.assertEqual(sorted(os.listdir(self.store)), ["inbox", "jobs"])
        self.reaches(1, "done")
        self.assertEqual([row["app"] for row in self.rows("runs")], ["it's $(touch made)"])

    def test_a_store_with_slurm_s_patterns_in_its_name_gets_its_log(self):
        self.store = self.directory / "100%j %%"
        self.env["PERFKIN_STORE"] = str(self.store)
        self.perfkin("record", "--slurm", "--wait", "--", "echo", "hello")
        self.assertIn("hello\n", self.job_file(1, "log"))

    def test_a_printed_script_submitted_by_hand_is_a_job_and_publishes(self):
        script = self.text("sweep", "--print", "--array", "--vary", "size=1,2", "--", "echo", "size {size}")
        self.assertEqual(self.rows("jobs"), [])
        self.slurm("sbatch", self.write("job.sh", script.replace("--job-name=perfkin", "--job-name=edited")))
        logs = ""
        for number in 1, 2:
            self.reaches(number, "done")
            logs += self.job_file(number, "log")
        self.assertEqual(sorted(line for line in logs.splitlines() if line.startswith("size")), ["size 1", "size 2"])
        self.assertEqual(self.statuses(), ["complete"] * 2)

    def test_the_scorep_script_publishes_the_profile(self):
        # Stand-ins for an instrumented program and for Score-P's tool.
        self.shadow("scorep-score", 'echo "$1"')
        program = 'mkdir "$SCOREP_EXPERIMENT_DIRECTORY" && cp "$0" "$SCOREP_EXPERIMENT_DIRECTORY/profile.cubex"'
        script = self.text("record", "--print", "--scorep", "--app", "my app", "--", "sh", "-c", program,
                           FIXTURES / "import" / "cubex" / "stencil.cubex")
        number = self.slurm("sbatch", "--parsable", self.write("job.sh", script))
        wait_until(lambda: not self.slurm("squeue", "-h", "-j", number), "the job to end")
        self.assertEqual((self.directory / f"scorep-{number}-0" / "score.txt").read_text(), "-r\n")
        self.assertEqual(os.listdir(self.store), ["inbox"])
        self.assertEqual([row["app"] for row in self.rows("runs")], ["my app"])


class Endings(Jobs):
    def test_a_timed_out_sweep_keeps_its_runs_and_resumes(self):
        command = ["--slurm", "--time", "10", "--vary", "size=quick,slow,last", "--", "sh", "-c", GATED, "{size}"]
        self.perfkin("sweep", *command)
        wait_until(lambda: "slow" in self.ran(), "the slow point")
        self.assertEqual(self.job(1)["state"], "running")
        # Slurm looks at time limits twice a minute, so it is made to send the warning that the job asked for now.
        number, = self.slurm_ids(1)
        self.assertIn("#SBATCH --signal=B:USR1@60\n", self.slurm("scontrol", "write", "batch_script", number, "-"))
        self.slurm("scancel", "--batch", "--signal=USR1", number)
        self.assertEqual(self.reaches(1, "failed")["reason"], "timed out")
        self.assertEqual(self.statuses(), ["complete", "partial"])
        self.write("go", "")
        self.perfkin("sweep", "--resume", "--array", "--wait", *command)
        self.assertEqual(self.ran(), ["last", "quick", "slow", "slow"])
        self.assertIn("parts=1,2\n", self.job_file(2, "status"))
        self.assertEqual(self.statuses().count("complete"), 3)

    def test_cancel_stops_the_running_and_the_queued_tasks_of_an_array(self):
        self.perfkin("sweep", "--slurm", "--array", "--sbatch", "exclusive", "--vary", "n=1,2,3", "--", "sh", "-c", GATED,
                     "slow", "{n}")
        wait_until(self.ran, "the first task")
        self.assertIn("job 1: cancelled", self.perfkin("cancel", 1).stderr)
        wait_until(lambda: not self.slurm("squeue", "-h"), "an empty queue")
        self.assertEqual((self.ran(), self.statuses()), (["slow"], ["partial"]))

    def test_failures_of_the_program_of_the_script_and_from_outside(self):
        self.perfkin("record", "--slurm", "--", "sh", "-c", "exit 3")
        self.perfkin("record", "--slurm", "--module", "no such", "--", "true",
                     env={"BASH_FUNC_module%%": '() { echo "unknown module $2"; return 1; }'})
        self.perfkin("record", "--slurm", "--", "sh", "-c", GATED, "slow")
        wait_until(self.ran, "the third job")
        self.slurm("scancel", *self.slurm_ids(3))
        self.assertEqual(self.reaches(1, "failed")["exit_status"], "3")
        self.assertIn("script failed", self.reaches(2, "failed")["reason"])
        self.assertEqual(self.job_file(2, "log"), "unknown module no such\n")
        self.reaches(3, "cancelled")

    def test_a_job_whose_supervisor_is_killed_has_failed(self):
        self.perfkin("record", "--slurm", "--", "sh", "-c", GATED, "slow")
        wait_until(self.ran, "the program")
        self.slurm("scancel", "--batch", "--signal=KILL", *self.slurm_ids(1))
        self.assertIn("killed", self.reaches(1, "failed")["reason"])

    def test_a_queued_job_has_its_reason_and_squeue_is_spared(self):
        calls = self.write("calls", "")
        self.shadow("squeue", f'echo >> {calls}\nexec {shutil.which("squeue")} "$@"')
        for _ in range(2):
            self.perfkin("record", "--slurm", "--sbatch", "hold", "--", "true")
        self.assertEqual([(row["state"], row["reason"]) for row in self.rows("jobs")], [("queued", "JobHeldUser")] * 2)
        self.assertEqual(calls.read_text(), "\n")
        # After an hour of the same answer, one from 10 s ago will do and one from 100 s ago will not.
        for age, count in (10, 1), (100, 2):
            for path in self.store.glob("jobs/*/queue"):
                path.write_text(f"{int(time.time()) - age} {int(time.time()) - 3600}\nPENDING|JobHeldUser\n")
            self.rows("jobs")
            self.assertEqual(calls.read_text(), "\n" * count)
        self.perfkin("cancel", 1, 2)
        before = calls.read_text()
        for path in self.store.glob("jobs/*/queue"):
            path.write_text("0 0\n" + path.read_text().partition("\n")[2])
        self.assertEqual([row["state"] for row in self.rows("jobs")], ["cancelled"] * 2)
        self.assertEqual(calls.read_text(), before)

    def test_a_job_is_lost_only_if_its_own_slurm_has_forgotten_it(self):
        self.write("store/jobs/1/slurm_id", "60000\n")
        status = "state=queued\nbackend=slurm\nparts=0\ncommand=record --slurm -- true\ncluster="
        self.write("store/jobs/1/status", status + "other\n")
        self.assertEqual((self.job(1)["state"], self.job(1)["reason"]), ("unknown", "on the cluster other"))
        self.assertIn("cancel it there", self.refused("cancel", 1))
        (self.store / "jobs/1/cancel").unlink(missing_ok=True)
        self.write("store/jobs/1/status", status + "perfkin\n")
        row, = json.loads(self.perfkin("jobs", "--format", "json", env={"PATH": "/nowhere"}).stdout)["rows"]
        self.assertEqual((row["state"], row["reason"]), ("unknown", "squeue is not on PATH"))
        (self.store / "jobs/1/queue").unlink()
        self.assertEqual(self.job(1)["state"], "lost")

    def test_a_refusal_gives_its_cause_and_leaves_nothing(self):
        self.assertIn("invalid partition specified: none", self.refused("record", "--slurm", "--partition", "none", "true"))
        # The array of one thread is accepted before the other is refused.
        self.shadow("sbatch", f'mkdir first 2>&- || set -- -p full "$@"\nexec {shutil.which("sbatch")} "$@"')
        self.assertIn("specified: full", self.refused("sweep", "--slurm", "--array", "--sbatch", "hold", "--threads", "1,2", "true"))
        self.assertEqual((self.rows("jobs"), self.slurm("squeue", "-h")), ([], ""))

    def test_a_full_disk_is_named_and_nothing_is_submitted(self):
        (self.store / "jobs").mkdir(parents=True)
        fill = 'mount -t tmpfs -o size=4k full store/jobs && head -c 4096 /dev/zero > store/jobs/filler && exec "$@"'
        result = subprocess.run(["unshare", "--mount", "sh", "-c", fill, "sh", PERFKIN, "record", "--slurm", "true"],
                                cwd=self.directory, env=self.env, capture_output=True, text=True)
        self.assertRegex(result.stderr, r"\Aperfkin: cannot write .*: No space left on device\n\Z")
        self.assertEqual((result.returncode, self.slurm("squeue", "-h")), (1, ""))


class States(Jobs):
    def test_a_heterogeneous_job_is_followed_and_cancelled(self):
        script = self.text("record", "--print", "--", "sh", "-c", GATED, "slow")
        script = script.replace("\n\n", "\n#SBATCH hetjob\n#SBATCH --partition=second\n\n", 1)
        number = self.slurm("sbatch", "--parsable", self.write("job.sh", script))
        wait_until(self.ran, "the program")
        self.assertEqual(sorted(self.slurm("squeue", "-h", "-o", "%i").split()), [f"{number}+0", f"{number}+1"])
        self.assertEqual(self.asked_anew(1), ("running", ""))
        self.assertIn("job 1: cancelled", self.perfkin("cancel", 1).stderr)
        wait_until(lambda: not self.slurm("squeue", "-h"), "an empty queue")

    def test_a_suspended_or_stopped_job_is_active_but_not_running(self):
        number = self.start_gated()
        for pause, state, cause, resume in [(["scontrol", "suspend"], "SUSPENDED", "CPUs", ["scontrol", "resume"]),
                                            (["scancel", "-fsSTOP"], "STOPPED", "SIGSTOP", ["scancel", "-fsCONT"])]:
            self.slurm(*pause, number)
            self.slurm_reaches(number, state)
            self.assertEqual(self.asked_anew(1)[0], "suspended")
            self.assertRegex(self.page("jobs")["finding"], f"Job 1 is suspended: .*{cause}")
            self.assertIn("has not ended", self.refused("rerun", 1, "--resume"))
            self.slurm(*resume, number)
            self.slurm_reaches(number, "RUNNING")
            self.assertEqual(self.asked_anew(1), ("running", ""))
        self.slurm("scontrol", "suspend", number)
        self.assertIn("job 1: cancelled", self.perfkin("cancel", 1).stderr)

    def test_a_job_that_is_requeued_and_held_waits(self):
        number = self.start_gated()
        self.slurm("scontrol", "requeuehold", "State=SpecialExit", number)
        self.slurm_reaches(number, "SPECIAL_EXIT")
        self.assertEqual(self.asked_anew(1), ("queued", "held after a special exit, until `scontrol release`"))
        self.assertIn("job 1: cancelled", self.perfkin("cancel", 1).stderr)

    def test_a_failure_that_the_site_requeues_is_not_the_end(self):
        self.perfkin("record", "--slurm", "--", "sh", "-c", "exit 42")  # RequeueExitHold
        number = self.job_file(1, "slurm_id").strip()
        self.slurm_reaches(number, "SPECIAL_EXIT")
        wait_until(lambda: self.asked_anew(1)[0] == "queued", "the held job")
        self.perfkin("cancel", 1)
        self.assertEqual(self.slurm("squeue", "-h"), "")


class Surroundings(Jobs):
    """Variables of the user's, and options that reach sbatch by other names."""

    def test_the_wait_for_an_allocation_is_no_part_of_the_wall_time(self):
        self.perfkin("record", "--", "srun", "--begin=now+3", "-n", "1", PROGRAMS / "work")
        figures = {row["name"]: row["value"] for row in self.rows("summary", 1)}
        self.assertGreater(float(figures["phase.queued"]), 2)
        self.assertIn("of waiting for the allocation", self.text("summary", 1))
        with self.timing():
            self.assertAlmostEqual(float(figures["wall_s"]), 0.8, delta=0.3)

    def test_no_variable_hides_a_job_or_protects_it_from_cancelling(self):
        # From squeue(1) and scancel(1). With each of these alone, they miss the job or fail.
        variables = {f"SQUEUE_{name}": "other" for name in ("ACCOUNT", "LICENSES", "NAMES", "PARTITION", "QOS")}
        variables |= {f"SCANCEL_{name}": "other" for name in ("ACCOUNT", "NAME", "PARTITION", "QOS", "WCKEY")}
        variables |= {"SQUEUE_USERS": "nobody", "SCANCEL_USER": "nobody", "SCANCEL_STATE": "RUNNING",
                      "SCANCEL_INTERACTIVE": "true", "SLURM_CLUSTERS": "other"}
        self.perfkin("record", "--slurm", "--sbatch", "hold", "--", "true")
        self.assertIn(",queued,", self.perfkin("jobs", "--format", "csv", env=variables).stdout)
        self.assertIn("job 1: cancelled", self.perfkin("cancel", 1, env=variables).stderr)
        self.assertEqual(self.slurm("squeue", "-h"), "")

    def test_sbatch_s_variables_describe_the_job_but_cannot_take_it_away(self):
        # With -v, sbatch lists the options that it ends up with.
        self.shadow("sbatch", f'exec {shutil.which("sbatch")} -v "$@" 2> options')
        variables = {"SBATCH_WAIT": "", "SBATCH_SIGNAL": "USR2@10", "SBATCH_ARRAY_INX": "5-7", "SBATCH_OUTPUT": "out",
                     "SBATCH_ERROR": "err", "SBATCH_ACCOUNT": "climate", "SBATCH_TIMELIMIT": "3", "SBATCH_EXPORT": "NONE"}
        self.perfkin("record", "--slurm", "--", "sh", "-c", f"echo complaint >&2; {GATED}", "slow", env=variables, timeout=60)
        self.assertRegex((self.directory / "options").read_text(), r"signal +: B:USR1@45\n")
        wait_until(self.ran, "the program")
        number, = self.slurm_ids(1)
        self.assertEqual(self.slurm("squeue", "-h", "-o", "%i %a %l"), f"{number} climate 3:00")
        self.write("go", "")
        self.reaches(1, "done")
        self.assertIn("complaint\n", self.job_file(1, "log"))

    def test_the_guard_reads_a_line_as_sbatch_does(self):
        lines = ["--arr=1-2", "-a1-2", "--outp x", "-Hox", "--err=x", "-Oe x", "--chd=/", "-sD/", "-HW", "-v -W",
                 "--hold --wait", "--cluster=x", "-HMx", "--test", '--"wa"it', "--hold '\\--wait'",
                 "--sig=USR2", "--signal USR1@9", "--signal=B:TERM", "--signal=R:USR1", "--comment=a\\ -W",
                 "--wait-all-nodes=1", "--cluster-constraint=x", "-JWoe", "-HJa", "--comment='a -W --wait'",
                 "--hold # --wait", "--exclusive", "--open-mode=append", "--time=5", "--overcommit",
                 "--signal=B:USR1@300", "--sig b:SIGUSR1"]
        harmful = re.compile(r"^sbatch: ((array|output|error|chdir|wait|clusters?|test-only) +:|signal +: (?!B:USR1))",
                             re.MULTILINE)
        refused = 0
        for line in lines:
            script = self.write("job.sh", f"#!/bin/sh\n#SBATCH {line}\n")
            # No partition of this name exists, so nothing is submitted.
            listed = subprocess.run(["sbatch", "-v", "-p", "none", script], env=self.env, capture_output=True, text=True,
                                    timeout=60).stderr
            self.assertIn("end of defined options", listed, line)
            self.perfkin("record", "--print", "--sbatch", line, "true", status=2 if harmful.search(listed) else 0)
            refused += bool(harmful.search(listed))
        self.assertEqual(refused, lines.index("--wait-all-nodes=1"))

    def test_a_job_sent_to_another_cluster_is_followed_and_cancelled_there(self):
        # A double of two clusters, for which Slurm would need its database. The real one is "far"; "near" has no jobs.
        self.shadow("scontrol", 'printf "\\nClusterName = %s\\n" "${SLURM_CLUSTERS:-near}"')
        drop = 'for word; do shift; case $word in --clusters=far) far=1;; *) set -- "$@" "$word";; esac; done\n'
        for name in "squeue", "scancel":
            self.shadow(name, f'{drop}[ "$far" ] && exec {shutil.which(name)} "$@"\necho Invalid job id specified; exit 1')
        # Of the clusters on offer, "far" is the first to have room only once.
        self.shadow("sbatch", f'{drop}[ "$SBATCH_CLUSTERS" ] && mkdir first 2>&- && far=1\n[ "$far" ] || exit 1\n'
                              f'echo "$(env -u SBATCH_CLUSTERS {shutil.which("sbatch")} "$@");far"')
        self.perfkin("sweep", "--slurm", "--array", "--sbatch", "hold", "--threads", "1,2", "true",
                     env={"SBATCH_CLUSTERS": "near,far"})
        self.write("store/jobs/2/slurm_id", self.job_file(1, "slurm_id"))
        self.write("store/jobs/2/status", self.job_file(1, "status").replace("cluster=far", "cluster=near"))
        self.assertEqual([(row["id"], row["state"]) for row in self.rows("jobs")], [("2", "lost"), ("1", "queued")])
        self.assertIn("job 1: cancelled", self.perfkin("cancel", 1, env={"SLURM_CLUSTERS": "far"}).stderr)
        (self.directory / "bin" / "scancel").unlink()
        self.assertEqual(self.slurm(shutil.which("squeue"), "-h"), "")
