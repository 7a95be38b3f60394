"""What a job is said to be, for the answers of squeue that a small Slurm cannot be made to give. squeue is a double."""
import time

from harness import Case

# From "Job State Codes" in Slurm's manual: what each says of a job whose task has written nothing.
STATES = {
    "queued": "PENDING CONFIGURING EXPEDITING REQUEUED REQUEUE_FED REQUEUE_HOLD RESV_DEL_HOLD SPECIAL_EXIT",
    "running": "RUNNING RESIZING SIGNALING COMPLETING STAGE_OUT",
    "suspended": "SUSPENDED STOPPED",
    "done": "COMPLETED",
    "cancelled": "CANCELLED",
    "failed": "BOOT_FAIL DEADLINE FAILED NODE_FAIL OUT_OF_MEMORY PREEMPTED TIMEOUT",
    "unknown": "REVOKED",
}


class Answers(Case):
    def setUp(self):
        super().setUp()
        self.write("bin/squeue", f"#!/bin/sh\necho >> {self.directory}/calls\ncat {self.directory}/answer\n").chmod(0o755)
        self.env["PATH"] = f"{self.directory}/bin:{self.env['PATH']}"
        self.write("store/jobs/1/slurm_id", "12\n")
        self.write("store/jobs/1/status", "state=queued\nbackend=slurm\nparts=0\ncommand=record --slurm -- true\n")

    def shown(self):
        row, = self.rows("jobs")
        return row["state"], row["reason"]

    def after(self, *lines):
        self.write("answer", "".join(f"{line}\n" for line in lines))
        (self.store / "jobs/1/queue").unlink(missing_ok=True)
        return self.shown()

    def task(self, state, age):
        self.write("store/jobs/1/status.0", f"state={state}\nstarted={int(time.time()) - age}\n")

    def test_every_state(self):
        for state, words in STATES.items():
            for word in words.split():
                self.assertEqual(self.after(f"12|{word}|None")[0], state, word)
        self.assertEqual(self.after("12|HIBERNATING|None"), ("unknown", "Slurm calls it HIBERNATING"))

    def test_the_cluster_of_a_federation_that_has_the_job_counts(self):
        lines = ["12|REVOKED|Priority", "12|PENDING|Resources", "12|REVOKED|None"]
        self.assertEqual(self.after(*lines), ("queued", "Resources"))

    def test_a_heterogeneous_job_is_its_first_component_and_waits_for_any(self):
        self.assertEqual(self.after("12+1|PENDING|Resources", "12+0|PENDING|None"), ("queued", "Resources"))
        self.assertEqual(self.after("12+10|CANCELLED|None", "12+0|RUNNING|None"), ("running", ""))
        self.assertEqual(self.after("1+0|RUNNING|None", "121+0|RUNNING|None")[0], "lost")

    def test_a_job_that_is_requeued_after_its_node_died_is_not_running(self):
        self.task("running", 600)
        self.assertEqual(self.after("12|PENDING|BeginTime"), ("queued", "BeginTime"))

    def test_a_task_that_starts_overtakes_the_last_answer_even_an_end(self):
        self.write("answer", "12|RUNNING|None\n")
        self.task("running", 1)
        for word in "PENDING", "NODE_FAIL":
            self.write("store/jobs/1/queue", f"{int(time.time()) - 5} 0\n{word}|\n")
            self.assertEqual(self.shown(), ("running", ""))

    def test_a_failure_is_asked_about_only_until_slurm_confirms_it(self):
        self.task("failed", 600)
        self.assertEqual(self.after("12|FAILED|NonZeroExitCode")[0], "failed")
        queue = self.store / "jobs/1/queue"
        queue.write_text(f"{int(time.time()) - 300} 1\n" + queue.read_text().partition("\n")[2])
        self.assertEqual((self.shown()[0], (self.directory / "calls").read_text()), ("failed", "\n"))
