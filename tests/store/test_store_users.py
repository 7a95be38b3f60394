"""Private, read-only and shared stores, used by real users."""
import os
import shutil
import stat
import subprocess

from harness import BUILD, PERFKIN, wait_until
from stores import CHAIN, FAULTS, LATER_PERFKIN, REPORT, StoreCase, faults, query

TEAM = 61000
OWNER, MEMBER, COLLEAGUE, STRANGER = 61001, 61002, 61003, 61004


class Privacy(StoreCase):
    def test_a_store_is_private_whatever_the_umask_and_the_parent(self):
        self.addCleanup(os.umask, os.umask(0))
        self.directory.chmod(0o2777)
        self.store.mkdir()
        self.perfkin("import", REPORT)
        self.perfkin("record", "--background", "true")
        wait_until(lambda: self.rows("jobs")[0]["state"] == "done", "the job")
        self.perfkin("import", "--publish", CHAIN)
        modes = {(path.is_dir(), path.stat().st_mode & 0o777) for path in [self.store, *self.store.rglob("*")]}
        self.assertEqual(modes, {(True, 0o700), (False, 0o600)})

    def test_only_a_store_is_shared(self):
        self.write("store/thesis.tex", "")
        self.assertIn("thesis.tex", self.refused("store", "--share", os.getegid()))
        self.assertIn("no group", self.refused("store", "--share", "no such group"))


class WithUsers(StoreCase):
    def setUp(self):
        super().setUp()
        if os.geteuid():
            self.skipTest("only root can act as other users")
        self.need("setpriv")
        self.addCleanup(os.umask, os.umask(0o022))
        self.directory.chmod(0o1777)
        self.temporary.chmod(0o1777)
        for path in PERFKIN, LATER_PERFKIN, FAULTS, CHAIN, REPORT:  # the source tree may be closed to them
            shutil.copy(path, self.directory)
        shutil.copytree(BUILD / "lib", self.directory / "lib")
        os.umask(0o077)
        self.use(OWNER, "import", REPORT.name)

    def identity(self, user):
        return ["setpriv", f"--reuid={user}", f"--regid={user}", f"--groups={user if user == STRANGER else TEAM}"]

    def use(self, user, *arguments, status=0, env=None, program="./perfkin"):
        return self.finish(self.start(*arguments, program=program, env=env, before=self.identity(user)), status)

    def may(self, user, *command):
        return subprocess.run([*self.identity(user), *command], capture_output=True, check=False).returncode == 0

    def kill_while_committing(self, user):
        log = self.write("steps.log", "")
        log.chmod(0o666)
        library = self.directory / FAULTS.name
        self.use(user, "set", 1, "app=earlier")
        self.use(user, "set", 1, "app=before", env=faults(library, log=log))
        steps = log.read_text().splitlines()
        last_write = len(steps) - steps[::-1].index("write room")
        self.use(user, "set", 1, "app=after", status=-9, env=faults(library, at=last_write + 1, mode="kill"))
        self.assertTrue(b"after" in self.database.read_bytes() and (self.store / "store.db-journal").stat().st_size)


class ReadOnly(WithUsers):
    def make_read_only(self):
        for path in self.store, *self.store.rglob("*"):
            path.chmod(0o555 if path.is_dir() else 0o444)

    def test_it_is_browsed_and_refuses_changes(self):
        self.use(OWNER, "import", "--publish", CHAIN.name)
        self.make_read_only()
        result = self.use(STRANGER, "runs")
        self.assertIn("mpi", result.stdout)
        self.assertIn("1 file in", result.stderr)
        self.assertIn("mpi", self.use(STRANGER, "tui", "--keys", "<80x24><Enter>").stdout)
        self.assertIn("mpi", self.use(STRANGER, "runs", program="./perfkin-later").stdout)
        self.use(STRANGER, "export", "--output", "mine.perfkin")
        self.use(STRANGER, "doctor", "--backup", "mine.db")
        for command in (["import", CHAIN.name], ["set", 1, "a=b"], ["set", "--new", "app=a"], ["remove", 1, "--yes"],
                        ["record", "true"], ["record", "--background", "true"], ["scope", "mine", 1]):
            self.assertRegex(self.use(STRANGER, *command, status=1).stderr, "is read-only here", command)

    def test_it_is_browsed_where_locks_are_local(self):
        env = self.mounted((self.directory, "nfs", "ro,nolock"), library=self.directory / FAULTS.name)
        for has_link_lock in False, True:
            if has_link_lock:
                self.use(OWNER, "runs", env=env)
            for path in self.store, *self.store.rglob("*"):
                path.chmod(0o755 if path.is_dir() else 0o644)
            result = self.use(STRANGER, "runs", env=env)
            self.assertEqual(("mpi" in result.stdout, result.stderr), (True, ""))
            self.assertIn("browsed in a snapshot", self.use(STRANGER, "doctor", "--width", 400, env=env, status=None).stdout)
            self.assertEqual((self.store / "locks").exists(), has_link_lock)

    def test_the_journal_of_a_killed_writer_is_played_back_into_a_copy(self):
        self.kill_while_committing(OWNER)
        self.make_read_only()
        before = self.database.read_bytes()
        for command in ["runs"], ["tui", "--keys", "<80x24>"]:
            self.assertIn("before", self.use(STRANGER, *command).stdout)
        self.assertEqual((self.database.read_bytes(), list(self.temporary.iterdir())), (before, []))


class Shared(WithUsers):
    def test_members_work_together_and_a_stranger_is_kept_out(self):
        self.assertIn("private to its owner", self.use(MEMBER, "runs", status=1).stderr)
        self.assertIn("not in the group", self.use(OWNER, "store", "--share", STRANGER, status=1).stderr)
        self.use(OWNER, "store", "--share", TEAM)
        self.assertIn("another user", self.use(MEMBER, "store", "--private", status=1).stderr)
        for number, (user, other) in enumerate([(MEMBER, OWNER), (OWNER, MEMBER)], 1):
            self.use(user, "set", "--new", f"app=typed-{user}")
            self.use(user, "record", "--app", f"recorded-{user}", "true")
            self.use(user, "record", "--app", f"job-{user}", "--background", "echo", "said in the job")
            wait_until(lambda: "state=done" in (self.store / "jobs" / str(number) / "status").read_text(), "the job")
            self.assertIn("said in the job", self.use(other, "jobs", number).stdout)
            self.assertEqual(list((self.store / "inbox").iterdir()), [])
        self.use(MEMBER, "import", CHAIN.name)
        self.assertEqual(len(query(self.database, "SELECT * FROM run WHERE app GLOB '*-6100[12]' OR app = 'chain'")), 7)
        self.use(STRANGER, "runs", status=1)
        self.assertFalse(self.may(STRANGER, "cat", self.database))
        self.use(OWNER, "store", "--private")
        self.use(MEMBER, "runs", status=1)
        self.use(OWNER, "set", 1, "a=b")

    def test_the_link_lock_that_one_member_takes_up_serves_all(self):
        self.use(OWNER, "store", "--share", TEAM)
        env = self.mounted((self.directory, "nfs", "rw,nolock"), library=self.directory / FAULTS.name)
        self.use(MEMBER, "set", 1, "a=b", env=env)
        for user in OWNER, COLLEAGUE:
            self.use(user, "set", 1, f"a={user}")
            self.assertIn("nfs is mounted with nolock", self.use(user, "store").stderr)

    def test_a_member_recovers_from_anothers_death(self):
        self.use(OWNER, "store", "--share", TEAM)
        for locks in "system", "link":
            self.use(OWNER, "store", "--locks", locks)
            self.kill_while_committing(MEMBER)
            self.assertIn("before", self.use(COLLEAGUE, "runs").stdout)
            self.use(COLLEAGUE, "set", 1, "a=b")

    def test_no_member_can_replace_a_step_of_the_way_to_a_spool(self):
        self.use(OWNER, "store", "--share", TEAM)
        for options in [], ["--background"], ["--repeat", 2]:
            script = 'echo "$PERFKIN_SPOOL" >seen; until [ -e done ]; do sleep 0.02; done'
            seen, done = self.directory / "seen", self.directory / "done"
            process = self.start("record", *options, "sh", "-c", script, program="./perfkin", before=self.identity(MEMBER))
            try:
                wait_until(lambda: seen.exists() and seen.read_text(), "the program")
                spools = [path for path in self.store.rglob("run-?") if path.is_dir()]
                self.assertTrue(spools)
                for spool in spools:
                    self.assertEqual((spool.stat().st_uid, stat.S_IMODE(spool.stat().st_mode) & 0o777), (MEMBER, 0o700))
                    for path in spool, *(parent for parent in spool.parents if self.store in parent.parents):
                        self.assertFalse(self.may(COLLEAGUE, "mv", path, f"{path}.moved"), path)
            finally:
                done.touch()
                self.finish(process)
            wait_until(lambda: not any(b"state=running" in path.read_bytes() for path in self.store.glob("jobs/*/status")), "the job")
            seen.unlink()
            done.unlink()
