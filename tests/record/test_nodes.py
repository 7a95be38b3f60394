"""Recording across nodes: the node-local spool, and its way into the run."""
import os
import re
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from cluster import SlurmCase
from harness import PERFKIN, wait_until
from hosts import Hosts
from recording import PROGRAMS, Recording

# Over UCX's TCP, MPICH 4.0 can deadlock when one rank starts MPI_Finalize while another is still in an earlier call.
# It does so without perfkin too, so the scripts end with a pause.
PAUSE_MS = 50
PAUSE = "".join(f"{rank} work 0 {PAUSE_MS}\n" for rank in range(4))
# The ranks work in turn, so the run is as long as both together even on an ideal network.
TURNS = "0 work 0 {0}\n0 send 1 1\n1 recv 0 1\n1 work 0 {0}\n0 barrier 0 0\n1 barrier 0 0\n" + PAUSE
TURNS_CALLS = {"MPI_Init": 2, "MPI_Send": 1, "MPI_Recv": 1, "MPI_Barrier": 2, "MPI_Finalize": 2}
ENDLESS = "0 barrier 0 0\n1 barrier 0 0\n" * 3 + "0 work 0 100000\n1 work 0 100000\n"
COUNT_FILES = '"$@" && ls "$PERFKIN_SPOOL"'


class TwoHosts(Recording):
    def setUp(self):
        super().setUp()
        self.program = PROGRAMS / self.mpi / "scripted"
        self.need(f"mpirun.{self.mpi}", self.program)
        self.hosts = Hosts(self)

    def launcher(self, places="alpha:1,beta:1"):
        if self.mpi == "mpich":
            return ["mpirun.mpich", "-launcher", "rsh", "-launcher-exec", self.hosts.shell, "-hosts", places]
        return ["mpirun.openmpi", "--mca", "plm_rsh_agent", self.hosts.shell, "--mca", "plm_rsh_no_tree_spawn", "1",
                "--mca", "pml", "ob1", "--mca", "btl", "tcp,self", "--bind-to", "none", "--host", places]

    def start(self, *arguments, env=None):
        record = subprocess.Popen([*self.hosts.enter("head"), PERFKIN, "record", *map(str, arguments)], text=True,
                                  env={**self.env, **(env or {})}, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                  stderr=subprocess.PIPE)
        self.addCleanup(record.kill)
        return record

    def finish(self, *arguments, env=None):
        record = self.start(*arguments, env=env)
        output, errors = record.communicate(timeout=120)
        self.assertEqual(record.returncode, 0, errors)
        return output

    def calls(self):
        return {name: count for name, count in self.totals("visits").items() if name in TURNS_CALLS}

    def assert_clean(self):
        wait_until(lambda: not any(map(self.hosts.spools, self.hosts.pids)), "the spools to go")
        self.assertEqual(list(self.store.glob("jobs/*/run-*")), [])

    def start_endless(self):
        """Returns once each host has made a snapshot that is newer than its rank's last call."""
        record = self.start("--", *self.launcher(), "-n", 2, self.program, self.write("script", ENDLESS))
        for host in ("alpha", "beta"):
            wait_until(lambda host=host: any("nanosleep" in Path(f"/proc/{pid}/wchan").read_text() and
                                             list(self.hosts.spools(host)[0].glob("files/*.tail"))
                                             for pid, name in self.hosts.processes(host).items() if name == "scripted"),
                       "a rank's sleep")
        for _ in range(2):
            old = {path: path.stat().st_mtime_ns for path in self.store.glob("jobs/*/run-*/*/*.node")}
            wait_until(lambda old=old: all(path.stat().st_mtime_ns != at for path, at in old.items()), "a snapshot")
        return record


class EachMpi:
    needs_quiet = True

    def test_two_hosts_merge_into_one_run(self):
        script = self.write("script", TURNS.format(self.by_try(200, 1000, 4000)))
        output = self.finish("--", *self.launcher(), "-n", 2, self.program, script)
        lines, figures = [line.split() for line in output.splitlines()], self.figures()
        turns, pauses = zip(*([float(seconds) for own, seconds in lines if own == rank] for rank in "01"))
        serialisation = max(map(sum, zip(turns, pauses))) / (sum(turns) + max(pauses))
        with self.timing():
            self.assertAlmostEqual(figures["pop.useful_max"] / figures["pop.ideal"], serialisation, delta=0.05, msg=figures)
            self.assertAlmostEqual(figures["pop.ideal"] / figures["pop.runtime"], 1, delta=0.05, msg=figures)
        self.assertEqual(self.newest("ranks", "status"), ("2", "complete"))
        self.assertEqual(self.query("SELECT DISTINCT rank, host FROM location WHERE run = newest ORDER BY rank"),
                         [(0, "alpha"), (1, "beta")])
        self.assertEqual(self.calls(), TURNS_CALLS)
        self.assertEqual(figures["pop.logged_share"], 1)
        self.assertNotRegex(self.notes(), "matched|spool")
        self.assert_clean()

    def test_settings_reach_ranks_and_the_spool_is_theirs(self):
        bare = ["-genvnone"] if self.mpi == "mpich" else []
        show = 'echo $(hostname) $OMP_NUM_THREADS $OMPI_PERFKIN_LOG_BUDGET "${PERFKIN_SPOOL%/perfkin-node-*}"'
        output = self.finish("--log-budget", "1M", "--", *self.launcher(), *bare, "-n", 2, "sh", "-c", show,
                             env={"OMP_NUM_THREADS": "3"})
        self.assertEqual(sorted(output.splitlines()),
                         [f"{host} 3 1048576 {self.hosts.local.resolve()}" for host in ("alpha", "beta")])
        self.assert_clean()


class OpenMpi(EachMpi, TwoHosts):
    mpi = "openmpi"


class Mpich(EachMpi, TwoHosts):
    mpi = "mpich"


class Troubles(TwoHosts):
    mpi = "mpich"

    def test_four_ranks_leave_one_file_for_each_node(self):
        output = self.finish("--", "sh", "-c", COUNT_FILES, "sh", *self.launcher("alpha:2,beta:2"), "-n", 4, PERFKIN,
                             "exec", self.program, self.write("script", PAUSE))
        self.assertRegex(re.sub(r"\w+\.symbols\n", "", output), r"\A(\d [\d.]+\n){4}alpha\.\w+\.node\nbeta\.\w+\.node\nplan\nstatus\n\Z")
        self.assertLessEqual(output.count(".symbols"), 1)  # the program's, for all nodes
        self.assertEqual(self.newest("ranks", "status"), ("4", "complete"))

    def test_a_launcher_inside_a_script_still_reaches_other_hosts(self):
        self.finish("--", "sh", "-c", '"$@"', "sh", *self.launcher(), "-n", 2, self.program,
                    self.write("script", TURNS.format(1)))
        self.assertEqual(self.calls(), TURNS_CALLS)
        self.assertEqual(self.figures().get("pop.logged_share"), 1, self.notes())

    def test_a_killed_host_leaves_its_snapshot_and_the_other_its_log(self):
        record = self.start_endless()
        self.hosts.kill("beta")
        self.hosts.kill("alpha", "scripted")
        record.communicate(timeout=120)
        self.assertEqual(self.newest("ranks", "status"), ("2", "partial"))
        self.assertEqual(self.totals("visits")["MPI_Barrier"], 6)
        self.assertIn("The spool of beta never came", self.notes())
        self.assertEqual([len(self.hosts.spools(host)) for host in ("alpha", "beta")], [0, 1])
        self.finish("--", *self.launcher(), "-n", 2, "true")
        self.assert_clean()

    def test_a_job_that_is_killed_with_its_recorder_leaves_a_partial_run(self):
        record = self.start_endless()
        self.assertEqual(self.rows("runs"), [])
        self.hosts.kill("head", "perfkin")
        for host in ("beta", "alpha", "head"):
            self.hosts.kill(host)
        record.communicate(timeout=120)
        self.assertEqual(self.rows("runs"), [])  # from this host, it might still be running
        for path in self.store.glob("jobs/1/**/*"):
            os.utime(path, (0, 0))

        self.assertEqual([(run["app"], run["ranks"], run["status"]) for run in self.rows("runs")],
                         [("scripted", "2", "partial")])
        self.assertEqual(self.totals("visits")["MPI_Barrier"], 6)
        self.assertTrue(list(self.store.glob("jobs/1/run-1/*/*.node")))  # its death is only presumed

    def test_a_full_disk_costs_only_the_log(self):
        self.hosts.run("alpha", f"mount -o remount,size=16k {self.hosts.local}")
        self.hosts.run("beta", f"mount -o remount,size=5m {self.hosts.local}")
        self.finish("--", *self.launcher(), "-n", 2, self.program, self.write("script", "1 echoes 0 100000\n" + PAUSE))
        self.assertEqual(self.totals("visits")["MPI_Sendrecv"], 100000)
        self.assertEqual(self.newest("ranks", "status"), ("2", "complete"))
        self.assertRegex(self.notes(), "alpha spooled to the store instead: .* is nearly full")
        self.assertIn("log on beta ends early: it has taken its share of the free space", self.notes())
        self.assert_clean()


class Srun(SlurmCase, Recording):
    """`record` takes another host name than the tasks have, so that they count as remote."""

    def start(self, *arguments):
        rename = ["unshare", "-u", "sh", "-c", 'hostname localhost && exec "$@"', "sh"]
        return subprocess.Popen(["salloc", "-Q", "-n", "2", *rename, PERFKIN, "record", "--spool", "local", "--", "srun",
                                 *arguments], env=self.env, cwd=self.directory, text=True, stdin=subprocess.DEVNULL,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def srun(self, mpi, mode, *options, status=0):
        program, local = PROGRAMS / mpi / "phases", self.directory / "local"
        self.need(program)
        job = self.start(f"--mpi={'pmix' if mpi == 'openmpi' else 'pmi2'}", *options, "-n", "2", program, mode)
        errors = job.communicate(timeout=120)[1]
        self.assertEqual(bool(job.returncode), bool(status), errors)
        self.assertEqual(self.newest("ranks", "status"), ("2", "partial" if status else "complete"), errors)
        self.assertEqual(self.totals("visits")["MPI_Allreduce"], 6)
        self.assertNotIn("spool", self.notes())
        wait_until(lambda: not list(local.iterdir()), "the spool to go")
        return self.figures()["pop.logged_share"]

    def test_both_mpis_without_an_environment(self):
        self.assertEqual(self.srun("openmpi", "binding"), 1)
        self.assertEqual(self.srun("mpich", "binding", "--export=NONE"), 1)

    def test_a_program_that_srun_copies(self):
        self.assertEqual(self.srun("mpich", "binding", f"--bcast={self.directory}/copy"), 1)
        self.assertEqual(self.newest("app"), ("phases",))

    def test_a_step_that_slurm_kills_keeps_its_log(self):
        self.assertGreater(self.srun("mpich", "kill", "--kill-on-bad-exit", status=1), 0)

    def test_a_further_step_stands_in_for_a_killed_daemon(self):
        job = self.start("-u", "-n", "1", PROGRAMS / "work", "wait")
        program = int(job.stdout.readline())
        lock = next(self.directory.resolve().glob("local/*/daemon"))
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if any(os.readlink(descriptor) == str(lock) for descriptor in (process / "fd").iterdir()):
                    os.kill(int(process.name), signal.SIGKILL)
        os.kill(program, signal.SIGKILL)
        errors = job.communicate(timeout=120)[1]
        self.assertEqual(self.newest("ranks", "status"), ("1", "partial"), errors)
        self.assertNotIn("never came", self.notes())
        self.assertFalse(lock.parent.exists())

    def test_a_job_that_gets_sigkill_leaves_a_partial_run(self):
        self.perfkin("record", "--slurm", "--set", "problem=doomed", "--spool", "local", PROGRAMS / "work", "wait")
        wait_until(lambda: any(path.stat().st_size > 1024 for path in self.store.glob("jobs/**/*.node")), "a snapshot")
        self.slurm("scancel", "--signal=KILL", "--full", "--user=root")
        runs = wait_until(lambda: self.rows("runs"), "the run")
        self.assertEqual([(run["problem"], run["status"]) for run in runs], [("doomed", "partial")])


class OneHost(Recording):
    def test_a_killed_recorder_leaves_a_partial_run_once_the_program_has_ended(self):
        with subprocess.Popen([PERFKIN, "record", "--app", "orphan", PROGRAMS / "work", "wait"], env=self.env,
                              stdout=subprocess.PIPE) as record:
            program = int(record.stdout.readline())
            record.kill()
            record.wait()
            early = self.rows("runs")
            os.kill(program, signal.SIGKILL)
        self.assertEqual(early, [])
        runs = wait_until(lambda: self.rows("runs"), "the run")
        self.assertEqual([(run["app"], run["status"]) for run in runs], [("orphan", "partial")])
        self.assertIn("itself was killed", self.notes())

    def test_an_unusable_directory_gives_the_cause_and_loses_nothing(self):
        self.write("file", "")
        (self.directory / "open").mkdir()
        (self.directory / "open").chmod(0o777)
        for parent, cause in (("file/below", "File exists"), ("open", "other users could replace")):
            self.assertIn(cause, self.perfkin("record", "--spool", parent, "true").stderr)
            self.assertEqual(self.newest("status"), ("complete",))
        self.assertEqual(list((self.directory / "open").iterdir()), [])

    def test_a_directory_that_somebody_made_beforehand_is_not_used(self):
        shared = self.write("shared/plan", f"parent={self.directory}/local\n").parent
        show = ("exec", "--into", shared, "--", "sh", "-c", 'echo "$PERFKIN_SPOOL"')
        spool, other = Path(self.text(*show).strip()).parent, self.directory / "other"
        self.assertEqual(spool.parent, self.directory.resolve() / "local")
        wait_until(lambda: not spool.exists(), "the daemon to clean up")
        other.mkdir(0o700)
        spool.symlink_to(other)
        self.assertEqual(self.text(*show), f"{shared}\n")
        spool.unlink()
        spool.mkdir()
        spool.chmod(0o777)
        self.assertEqual(self.text(*show), f"{shared}\n")
        if os.geteuid() == 0:
            spool.chmod(0o700)
            os.chown(spool, 65534, 65534)
            self.assertEqual(self.text(*show), f"{shared}\n")
        self.assertEqual([*other.iterdir(), *spool.iterdir()], [])

    def test_the_program_inherits_nothing_from_the_daemon(self):
        look = ["sh", "-c", "grep -E '^(Sig[BI]|ShdPnd|Cpus_allowed:)' /proc/self/status; ls /proc/self/fd; "
                            "read c </proc/$$/task/$$/children; echo $c"]
        # Signal 32 is glibc's own and the sampler's. No program can ask about it, and `make` passes it on as ignored.
        recorded, direct = (re.sub(r"(?<=SigIgn:\t)\w+", lambda mask: hex(int(mask[0], 16) & ~(1 << 31)), text)
                            for text in (self.record(*look).stdout, self.text("exec", "--", *look)))
        self.assertEqual(recorded, direct)
