"""Kills the writer at every step of each kind of change, and fails every write in turn."""
import errno
import os
import shutil
import signal

from harness import PERFKIN
from stores import CHAIN, LATER_PERFKIN, REPORT, StoreCase, content, faults


class Sweep(StoreCase):
    def files(self):
        return {path: path.read_bytes() if path.is_file() else None for path in sorted(self.store.rglob("*"))}

    def reset(self, files):
        for path in self.store.iterdir():
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        for path, data in files.items():
            path.mkdir() if data is None else path.write_bytes(data)

    def recovered(self, program, env):
        """What the next command finds, and that it cleans up."""
        result = self.finish(self.start("restore", "--list", program=program, env={**faults(), **env}))
        self.assertNotIn("inbox", result.stderr)
        self.assertEqual([*self.store.glob("inbox/*"), *self.store.glob("locks/store.db")], [])
        return content(self.database)

    def sweep(self, *arguments, program=PERFKIN, env=None, modes=("kill", "once", "full"), is_published=False):
        """A run that is published must be there afterwards, however the command fared."""
        env = env or {}
        self.store.mkdir(exist_ok=True)
        start = self.files()
        before = self.recovered(PERFKIN, env)
        self.reset(start)
        steps = self.steps(*arguments, program=program, env=env)
        after = self.recovered(program, env)
        self.assertEqual(after["integrity_check"], [("ok",)])
        self.assertEqual(before == after, is_published)
        outcomes = set()
        for mode in modes:
            number = errno.EDQUOT if mode == "once" else errno.ENOSPC
            for at, step in enumerate(steps, 1):
                if mode != "kill" and not step.endswith("room"):
                    continue
                self.reset(start)
                fault = faults(at=at, mode=mode, errno=number)
                result = self.finish(self.start(*arguments, program=program, env={**fault, **env}), status=None)
                place = f"{mode} at step {at}, {step}: {result.stderr}"
                self.assertIn(result.returncode, [-signal.SIGKILL] if mode == "kill" else [0, 1], place)
                if result.returncode == 1 or (is_published and mode != "kill"):
                    self.assertIn(os.strerror(number), result.stderr, place)
                found = self.look(program, env, after)
                self.assertTrue(found == after or (found == before and result.returncode), place)
                outcomes.add((result.returncode, found == after))
        self.assertIn((-signal.SIGKILL, True), outcomes)
        self.assertIn((-signal.SIGKILL, is_published), outcomes)

    def look(self, program, env, after):
        return self.recovered(program, env)


class Creation(Sweep):
    def test_the_first_command(self):
        self.sweep("restore", "--list", is_published=True)


class TakingUpTheLinkLock(Sweep):
    def test_the_first_command(self):
        self.sweep("restore", "--list", env=self.mounted((self.directory, "nfs", "rw,nolock")), is_published=True,
                   modes=["kill"])


class Import(Sweep):
    def test_a_new_run(self):
        self.perfkin("import", REPORT)
        self.sweep("import", CHAIN)


class ImportInto(Sweep):
    def test_data_and_tags_arrive_together(self):
        self.perfkin("import", REPORT, "--set", "ranks=")
        self.sweep("import", CHAIN, "--into", 1, "--set", "tag=new", modes=["kill"])


class Adoption(Sweep):
    def test_a_published_run_is_never_lost(self):
        self.perfkin("import", REPORT)
        self.perfkin("import", "--publish", CHAIN)
        self.sweep("restore", "--list", is_published=True)


class Edits(Sweep):
    def setUp(self):
        super().setUp()
        self.perfkin("import", REPORT, CHAIN)

    def test_set(self):
        self.sweep("set", "1..9", "tag=new", "app=renamed")

    def test_remove(self):
        self.sweep("remove", "1..9", "--yes")

    def test_restore(self):
        self.perfkin("remove", "1..9", "--yes")
        self.sweep("restore")

    def test_under_the_link_lock_in_a_shared_store(self):
        self.perfkin("store", "--locks", "link", "--share", os.getegid())
        self.sweep("remove", "1..9", "--yes", env={"FAULT_LOCKS": str(errno.ENOSYS)}, modes=["kill", "full"])


class Migration(Sweep):
    def look(self, program, env, after):
        """The older release finds its own format whole, or refuses the new one; then a backup is there."""
        old = self.finish(self.start("restore", "--list", env=faults()), status=None)
        found = content(self.database)
        self.assertEqual(old.returncode, int(found == after), old.stderr)
        self.assertEqual(self.recovered(program, env), after)
        self.assertEqual([path.read_bytes() for path in self.store.glob("backups/format-*")], [self.original])
        return found

    def test_two_steps_are_one_change(self):
        self.perfkin("import", REPORT, CHAIN)
        self.original = self.database.read_bytes()
        self.sweep("restore", "--list", program=LATER_PERFKIN)
