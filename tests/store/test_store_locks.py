"""File systems whose locks fail, or hold on one host only. A double gives each process the locks and mounts of a host."""
import errno
import os
import shutil
import signal

from stores import CHAIN, LATER_PERFKIN, REPORT, StoreCase, content, faults, query

NO_LOCKS = faults(locks=errno.ENOSYS)
NFS = "rw,relatime,vers=3,rsize=1048576,hard,{}proto=tcp,sec=sys,mountaddr=10.0.0.1,local_lock={},addr=10.0.0.1"


class Locks(StoreCase):
    def local_locks(self):
        return self.mounted((self.directory, "lustre", "rw,localflock,lazystatfs"))

    def has_link_lock(self):
        return (self.store / "locks").is_dir()

    def apps(self):
        self.assertEqual(query(self.database, "PRAGMA integrity_check"), [("ok",)])
        return sorted(app for app, in query(self.database, "SELECT app FROM run"))


class Detection(Locks):
    def is_detected(self, *mounts):
        shutil.rmtree(self.store.resolve(), ignore_errors=True)
        self.store.resolve().mkdir()
        self.perfkin("runs", env=self.mounted(*mounts))
        return self.has_link_lock()

    def test_the_options_as_each_file_system_shows_them(self):
        local = [("lustre", "rw,localflock,user_xattr"), ("nfs", NFS.format("nolock,", "all")),
                 ("nfs", NFS.format("", "posix")), ("nfs4", NFS.format("", "all")), ("gfs2", "rw,localflocks"),
                 ("ocfs2", "rw,heartbeat=local"), ("cifs", "rw,nobrl,serverino"), ("pvfs2", "rw,local_lock"),
                 ("beegfs", "rw,cfgFile=/etc/beegfs/beegfs-client.conf"), ("fuse.sshfs", "rw,user_id=0")]
        shared = [("lustre", "rw,flock,user_xattr"), ("nfs", NFS.format("", "none")), ("nfs4", NFS.format("", "flock")),
                  ("gfs2", "rw"), ("cifs", "rw,username=nobrl"), ("gpfs", "rw"), ("ext4", "rw,dioread_nolock")]
        found = [mount for mount in local + shared if self.is_detected((self.directory, *mount))]
        self.assertEqual(found, local)

    def test_the_mount_is_that_of_the_real_path(self):
        top = self.directory.resolve() / "my scratch"
        (top / "perf").mkdir(parents=True)
        self.store.symlink_to(top / "perf")
        local, disk = ("lustre", "rw,localflock"), ("xfs", "rw")
        for mounts, is_local in [([("/", *disk), (top, *local)], True),
                                 ([(top, *local), ("/", *disk)], True),
                                 ([("/", *local)], True),
                                 ([(top, "autofs", "rw"), (top, *local)], True),
                                 ([(top, *local), (top / "perf", *disk)], False),
                                 ([(top / "perf", *local), (top, *disk)], False),
                                 ([("/", *disk), (top / "pe", *local), (self.store, *local)], False)]:
            self.assertEqual(self.is_detected(*mounts), is_local, mounts)

    def test_doctor_and_store_say_what_is_in_use_and_why_on_every_host(self):
        self.perfkin("import", REPORT)
        self.assertEqual(self.diagnosis()["locks"]["found"], "it uses the system's file locks")
        env, why = self.local_locks(), r"file locks on \S+ may not hold on other hosts \(lustre is mounted with localflock\)"
        self.assertRegex(self.diagnosis(env=env)["locks"]["found"], why)
        self.assertRegex(self.perfkin("store", env=env).stderr, f"needs a link lock, since {why}")
        self.assertFalse(self.has_link_lock())
        self.assertEqual(self.perfkin("runs", env=env).stderr, "")
        for host in env, {}:
            check = self.diagnosis(env=host)["locks"]
            self.assertEqual(check["status"], "ok")
            for text in check["found"], self.perfkin("store", env=host).stderr:
                self.assertRegex(text, f"uses a link lock, since {why}")
        self.assertIn("must stay", self.perfkin("store", "--locks", "system", env=env, status=1).stderr)
        self.assertIn("no link lock to remove", self.refused("store", "--unlock"))
        self.assertIn("system's file locks", self.perfkin("store", "--locks", "system").stderr)

    def test_without_symbolic_links_local_locks_are_used_and_it_is_said(self):
        result = self.perfkin("set", "--new", "app=a", env={**self.local_locks(), **faults(links=errno.EPERM)})
        self.assertIn("use one host at a time", result.stderr)
        self.assertEqual((self.apps(), self.has_link_lock(), self.drafts()), (["a"], False, []))


class Hosts(Locks):
    def write_together(self, hosts):
        writers = [self.start("set", "--new", f"app=a{i:02}", env=hosts[i % len(hosts)]) for i in range(24)]
        for writer in writers:
            self.finish(writer)
        self.assertEqual((self.apps(), self.drafts()), ([f"a{i:02}" for i in range(24)], []))

    def test_hosts_with_local_locks_make_a_store_together(self):
        self.write_together([self.local_locks()])

    def test_hosts_of_every_kind_write_together(self):
        self.perfkin("runs")
        self.perfkin("runs", env=self.local_locks())
        self.write_together([self.local_locks(), NO_LOCKS, faults(locks=errno.ENOLCK), faults()])

    def test_a_writer_that_began_under_file_locks_is_not_undone(self):
        self.perfkin("set", "--new", "app=first")
        steps = self.steps("set", 1, "app=second")
        writer = self.stopped(len(steps) - steps[::-1].index("write room"), "set", 1, "app=third")
        for host in self.local_locks(), NO_LOCKS:
            self.assertIn("second", self.perfkin("runs", env=host).stdout)
            self.assertIn("another host may be writing", self.perfkin("set", 1, "a=b", env=host, status=1).stderr)
        writer.send_signal(signal.SIGCONT)
        self.finish(writer)
        self.assertEqual((self.apps(), self.has_link_lock()), (["third"], False))

    def test_a_writer_that_has_no_journal_yet_gives_way(self):
        self.perfkin("set", "--new", "app=first")
        # An upgrade writes its backup between locking and its first change.
        upgrade = self.stopped(2, "runs", program=LATER_PERFKIN)
        self.perfkin("set", "--new", "app=second", env=self.local_locks())
        upgrade.send_signal(signal.SIGCONT)
        self.assertIn("try again", self.finish(upgrade, status=1).stderr)
        self.assertEqual(self.apps(), ["first", "second"])

    def test_a_host_with_local_locks_never_goes_on_without_the_link_lock(self):
        self.perfkin("runs", env=self.local_locks())
        first_release = self.steps("import", CHAIN, env=self.local_locks()).index("unlink") + 1
        self.perfkin("remove", 1, "--yes")
        importer = self.stopped(first_release, "import", CHAIN, env=self.local_locks())
        before = self.database.read_bytes()
        shutil.rmtree(self.store / "locks")  # as after `store --locks system` on another host
        importer.send_signal(signal.SIGCONT)
        self.assertIn("the link lock cannot be made", self.finish(importer, status=1).stderr)
        self.assertEqual(self.database.read_bytes(), before)


class Failing(Locks):
    def test_the_link_lock_takes_over(self):
        for count, number in enumerate([errno.ENOSYS, errno.ENOLCK], 1):
            self.perfkin("set", "--new", f"app=a{count}", env=faults(locks=number))
            self.assertEqual(len(self.apps()), count)
            self.assertRegex(self.diagnosis()["locks"]["found"], rf"file locks fail on \S+ \({os.strerror(number)}\)")
            self.perfkin("store", "--locks", "system")

    def test_without_any_lock_a_snapshot_is_read_and_writing_is_explained(self):
        self.perfkin("import", REPORT)
        runs, before = self.text("runs"), (self.database.stat().st_ino, self.database.read_bytes())
        env = faults(locks=errno.ENOSYS, links=errno.EPERM)
        result = self.perfkin("runs", env=env)
        self.assertEqual(result.stdout, runs)
        self.assertIn("only a snapshot", result.stderr)
        for command in ["import", CHAIN], ["set", 1, "a=b"]:
            self.assertIn("cannot make a symbolic link", self.perfkin(*command, env=env, status=1).stderr)
        self.perfkin("export", "--output", "all.perfkin", env=env)
        self.perfkin("doctor", "--backup", "all.db", env=env)
        self.assertEqual(content(self.directory / "all.db"), content(self.database))
        self.assertEqual((self.database.stat().st_ino, self.database.read_bytes()), before)
        self.assertEqual(list(self.temporary.iterdir()), [])

    def test_a_lock_is_broken_only_for_the_dead(self):
        self.perfkin("import", REPORT)
        self.perfkin("store", "--locks", "link")
        lock = self.store / "locks" / "store.db"
        at = self.steps("set", 1, "a=1", env=NO_LOCKS).index("write room") + 1
        writer = self.stopped(at, "set", 1, "a=2", env=NO_LOCKS)
        self.assertIn(f"process {writer.pid} on", self.refused("store", "--unlock"))
        self.assertIn("in use", self.refused("store", "--locks", "system"))
        writer.kill()
        writer.wait()
        self.assertEqual(self.text("export", 1, "--fields", "a"), "a\n1\n")
        lock.symlink_to(f"77-1-{'0' * 16}@far")
        self.assertIn("process 77 on far holds", self.perfkin("store").stderr)
        self.assertIn("in use", self.refused("store", "--locks", "system"))
        self.perfkin("store", "--unlock")
        self.perfkin("runs")
