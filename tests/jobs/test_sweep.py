"""sweep, and what it shares with record: points, tags, jobs, --wait, --resume and the tasks of an array."""
import itertools
import random
import re
import shlex
import sqlite3
import subprocess
from contextlib import closing

from cluster import SlurmCase
from doubles.pmu import double, need_double
from record.test_counters import EVENTS
from harness import PERFKIN, Case, wait_until

# It logs its arguments, each ended by a NUL. Files named after the first one make it fail or hang.
SCRIPT = r"""#!/bin/sh
printf '%s\0' "$@" >> log
[ -e "fail-$1" ] && exit 7
[ -e "hang-$1" ] && touch hanging && exec sleep 600
exit 0
"""
SIX_EVENTS = ",".join(EVENTS[:6])


class Sweeping(Case):
    def setUp(self):
        super().setUp()
        self.write("app", SCRIPT).chmod(0o755)

    def log(self):
        path = self.directory / "log"
        return path.read_text().split("\0")[:-1] if path.exists() else []

    def query(self, sql):
        self.text("runs")
        with closing(sqlite3.connect(self.store / "store.db")) as database:
            return database.execute(sql).fetchall()

    def tagged(self, key):
        """The tag and the status of each run."""
        return sorted(self.query("SELECT value, status FROM run JOIN attribute ON run = id "
                                 f"WHERE key = '{key}' AND removed IS NULL"))

    def passes(self):
        """The status of each run, and how many counter passes it has."""
        return self.query("SELECT status, (SELECT count(*) FROM counter_pass WHERE run = run.id) FROM run "
                          "WHERE removed IS NULL")

    def wait_for_hang(self):
        wait_until((self.directory / "hanging").exists, "the point that hangs")


class Points(Sweeping):
    def test_the_scorep_script_fills_placeholders_in_names(self):
        script = self.text("sweep", "--print", "--scorep", "--vary", "n=1,2", "--app", "a{n}", "--", "./x", "{n}")
        self.assertIn("./x 1; publish --app a1 ", script)
        self.assertIn("./x 2; publish --app a2 ", script)

    def test_the_points_are_the_product(self):
        rng = random.Random(6)
        for _ in range(25):
            ranks, threads = (rng.sample(range(1, 99), rng.randint(1, 3)) for _ in range(2))
            sizes = rng.sample(["a", "b c", "x,y", "{n}", "'", "$(z)", "-1"], rng.randint(1, 3))
            paired, repeats = [rng.randint(1, 3) for _ in ranks], rng.randint(1, 4)
            text = self.text("sweep", "--dry-run", "--repeat", repeats, "--ranks", ",".join(map(str, ranks)),
                             "--threads", ",".join(map(str, threads)), "--paired", "n=" + ",".join(map(str, paired)),
                             "--vary", "size=" + ",".join(size.replace(",", "\\,") for size in sizes),
                             "--", "./app", "{size}", "{threads}", "{ranks}/{n}", "{{size}}", "${size}")
            expected = [["./app", size, str(count), f"{rank}/{n}", "{size}", "${size}"]
                        for size, count, (rank, n) in itertools.product(sizes, threads, zip(ranks, paired))]
            self.assertEqual([shlex.split(line) for line in re.findall(r"^point .*?\): (\./app.*)", text, re.M)], expected)
            self.assertIn(f"Cost: {len(expected) * repeats} execution", text)
            self.assertRegex(text, f" {sum(ranks) * sum(threads) * len(sizes) * repeats} core-hours? if each takes an hour")
        self.assertEqual(self.log(), [])

    def test_mistakes_are_refused_before_anything_runs(self):
        many = ",".join(map(str, range(1, 102)))
        for words, cause in (("-- ./app", "needs --ranks"), ("--ranks 1,2", "needs a command"),
                             ("--ranks 1,x -- ./app {ranks}", "not 'x'"), ("--ranks 1,2 -- ./app", "no {ranks}"),
                             ("--vary size=1,1 -- ./app {size}", "twice"), ("--vary size=1, -- ./app {size}", "empty"),
                             ("--vary size=1 -- ./app {sizes}", "did you mean {size}"),
                             ("--vary machine=a -- ./app {machine}", "another name"),
                             ("--ranks 1,2 --paired n=1 -- ./app {ranks} {n}", "one for each"),
                             (f"--ranks {many} --threads {many} -- ./app {{ranks}}", "more than 10000 points"),
                             ("--threads 1,2 --part 2 -- ./app", "from 0 to 1")):
            self.assertIn(cause, self.refused("sweep", *words.split(), status=2))
        for where in ([], ["--background"], ["--slurm"]):
            self.assertIn("cannot run ./apq: No such file",
                          self.refused("sweep", *where, "--vary", "v=p,q", "--", "./ap{v}", status=127))
        self.write("srun", SCRIPT).chmod(0o755)
        self.assertIn("cannot run ./gone", self.refused("record", "--slurm", "--", "./srun", "-n", 2, "./gone", status=127))
        self.assertEqual((self.log(), self.rows("jobs")), ([], []))

    def test_any_text_arrives_unchanged(self):
        values = ["a b", "it's \"so\"", "$(touch run)`touch run`", "two\nlines", "{v} * ; é\\n"]
        for where in ([], ["--background", "--wait"]):
            self.perfkin("sweep", *where, "--vary", "v=" + ",".join(values), "--", "./app", "{v}", "", "x\n$HOME")
        self.assertEqual(self.log(), [word for value in values for word in (value, "", "x\n$HOME")] * 2)
        self.assertEqual(self.tagged("v"), sorted([(value, "complete") for value in values] * 2))
        self.assertFalse((self.directory / "run").exists())

    def test_threads_tags_and_the_cluster(self):
        self.perfkin("sweep", "--threads", "1,3", "--vary", "size=8", "--set", "problem=cube", "--set", "version=v{size}",
                     "--", "sh", "-c", './app "$OMP_NUM_THREADS" {size}', env={"SLURM_CLUSTER_NAME": "lumi"})
        self.assertEqual(self.log(), ["1", "8", "3", "8"])
        self.assertEqual(self.query("SELECT problem, version, machine FROM run"), [("cube size=8", "v8", "lumi")] * 2)
        self.assertEqual(self.tagged("scaling"), [("strong", "complete")] * 2)


class Series(Sweeping):
    """Each rank sleeps outside MPI for the time that it is given."""

    SOURCE = """#include <mpi.h>
    #include <stdlib.h>
    #include <unistd.h>
    int main(int argc, char **argv) { MPI_Init(0, 0); usleep(atoi(argv[1])); MPI_Finalize(); }"""

    def test_pop_compares_each_curve_with_its_own_baseline(self):
        self.need("mpicc.mpich", "mpirun.mpich")
        subprocess.run(["mpicc.mpich", self.write("nap.c", self.SOURCE), "-o", self.directory / "nap"], check=True)
        command = ("--", "mpirun.mpich", "-n", "{ranks}", "./nap", "{us}")
        self.perfkin("sweep", "--app", "weak", "--ranks", "1,2", "--paired", "us=100000,100001", *command)
        self.perfkin("sweep", "--app", "sizes", "--ranks", "1,2", "--vary", "us=20000,100000", *command)
        self.assertEqual(self.rows("pop", "weak"), self.rows("pop", "weak", "--scaling", "weak"))
        self.assertIn("weak scaling", self.page("pop", "weak")["context"])
        self.assertIn("strong scaling", self.page("pop", "weak", "--scaling", "strong")["context"])
        self.assertIn("2 series", self.page("pop", "sizes")["context"])
        apart = [row["speedup"] for us in (20000, 100000) for row in self.rows("scaling", "sizes", f"us={us}")]
        self.assertEqual([row["speedup"] for row in self.rows("scaling", "sizes")], apart)
        self.assertEqual(len(apart), 4)


class Resuming(Sweeping):
    SWEEP = ("--vary", "v=a,b,c", "--repeat", 2, "--", "./app", "{v}")
    WHOLE = [(value, "complete") for value in "aabbcc"]

    def test_a_failed_point_loses_no_other_and_is_run_again(self):
        failure = self.write("fail-b", "")
        self.assertIn("1 of 3 points failed (v=b)", self.perfkin("sweep", *self.SWEEP, status=7).stderr)
        self.assertEqual(self.log(), list("aabcc"))
        self.assertIn(("b", "failed"), self.tagged("v"))
        plan = self.text("sweep", "--resume", "--dry-run", *self.SWEEP)
        self.assertEqual(re.findall(r"v=(.); done", plan), ["a", "c"])
        self.assertIn("Cost: 2 executions", plan)
        failure.unlink()
        self.perfkin("sweep", "--resume", *self.SWEEP)
        self.assertIn("nothing is missing", self.perfkin("sweep", "--resume", "--background", *self.SWEEP).stderr)
        self.assertEqual((self.log(), self.tagged("v"), self.rows("jobs")), (list("aabccbb"), self.WHOLE, []))

    def test_a_cancelled_job_goes_on_where_it_was(self):
        hang = self.write("hang-b", "")
        waiting = subprocess.Popen([PERFKIN, "sweep", "--background", "--wait", *map(str, self.SWEEP)],
                                   cwd=self.directory, env=self.env, stderr=subprocess.PIPE, text=True)
        self.addCleanup(self.perfkin, "cancel", 1, status=None)
        self.wait_for_hang()
        self.assertIn("point 2 of 3 (v=b), repeat 1 of 2", self.rows("jobs")[0].values())
        self.assertIn("still running", self.refused("sweep", "--resume", *self.SWEEP))
        self.perfkin("cancel", 1)
        self.assertIn("job 1 was cancelled", waiting.communicate()[1])
        self.assertEqual((waiting.returncode, self.tagged("v")), (130, self.WHOLE[:2] + [("b", "partial")]))
        hang.unlink()
        self.perfkin("sweep", "--resume", "--background", "--wait", *self.SWEEP)
        self.assertEqual((self.log(), self.tagged("v")), (list("aabbbcc"), self.WHOLE))
        self.assertEqual(len(self.rows("jobs")), 2)

    def test_record_waits_and_tells_the_outcome(self):
        self.assertIn("recorded run 1", self.perfkin("record", "--background", "--wait", "--", "./app", "a").stderr)
        self.write("fail-a", "")
        self.assertIn("job 2 failed", self.perfkin("record", "--background", "--wait", "--", "./app", "a", status=7).stderr)

    def test_tasks_that_end_together_store_one_run(self):
        need_double(self)
        for array, share_count in enumerate((3, 2, 5)):  # the login node may have planned too few tasks, or too many
            tasks = [subprocess.Popen([PERFKIN, "record", "--part", str(part), "--shares", str(share_count), "--counters",
                                       SIX_EVENTS, "--", "cat"], cwd=self.directory,
                                      stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
                                      env={**self.env, **double(counters=3), "SLURM_JOB_ID": "1", "SLURM_ARRAY_JOB_ID": str(array)})
                     for part in range(share_count)]
            for task in tasks:
                task.stdin.close()
            for task in tasks:
                with task:
                    self.assertEqual(task.wait(), 0, task.stderr.read())
            self.assertEqual(self.passes(), [("complete", 3)] * (array + 1))


class Arrays(Sweeping, SlurmCase):
    def test_a_cancelled_array_submits_only_its_missing_points(self):
        sweep = ("--slurm", "--array", "--vary", "v=a,b,c", "--", "./app", "{v}")
        hang = self.write("hang-b", "")
        self.perfkin("sweep", *sweep)
        self.assertIn("job 1 is still", self.refused("sweep", "--resume", *sweep))
        self.wait_for_hang()
        wait_until(lambda: len(self.tagged("v")) == 2, "the other points")
        self.perfkin("cancel", 1)
        self.reaches(1, "cancelled")
        hang.unlink()
        self.assertRegex(self.text("sweep", "--resume", "--print", *sweep), r"--array=1\n")
        self.perfkin("sweep", "--resume", "--wait", *sweep)
        self.assertEqual((sorted(self.log()), self.tagged("v")), (list("abbc"), [(value, "complete") for value in "abc"]))
        self.assertIn("nothing is missing", self.perfkin("sweep", "--resume", *sweep).stderr)

    def test_passes_that_were_submitted_by_hand_are_resumed_and_joined(self):
        need_double(self)
        self.env.update(double(counters=3))
        script = self.write("once", """#!/bin/sh
            printf '%s\\0' "$SLURM_ARRAY_TASK_ID" >> log
            [ "$SLURM_ARRAY_TASK_ID" = 1 ] && mkdir failed && exit 7
            exec true""")
        script.chmod(0o755)
        record = ("--array", "--counters", SIX_EVENTS, "--", script)
        self.slurm("sbatch", self.write("job.sh", self.text("record", "--print", *record)))
        wait_until(lambda: len(self.log()) == 3 and not self.slurm("squeue", "--noheader"), "the array's end")
        self.assertEqual(sorted(job["state"] for job in self.rows("jobs")), ["done", "done", "failed"])
        self.assertNotIn("complete", dict(self.passes()))
        self.perfkin("record", "--resume", "--slurm", "--wait", *record)
        self.assertEqual((sorted(self.log()), self.passes()), (list("0112"), [("complete", 3)]))
