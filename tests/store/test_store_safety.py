"""Formats, damage, doctor's checks, and backups."""
import errno
import os
import signal
import time

from harness import FIXTURES, view_names, wait_until
from stores import CHAIN, LATER_PERFKIN, REPORT, StoreCase, content, faults, query


class Formats(StoreCase):
    def later(self, *arguments, status=0):
        return self.finish(self.start(*arguments, program=LATER_PERFKIN), status)

    def upgraded(self):
        return query(self.database, "SELECT value FROM run LEFT JOIN attribute ON run = id AND key = 'upgraded'")

    def test_each_format_has_a_fixture_that_opens_whole_in_every_view(self):
        self.perfkin("runs")
        (newest,), = query(self.database, "PRAGMA user_version")
        for number in range(1, newest + 1):
            self.unpack_fixture(number)
            self.assertEqual(query(self.database, "PRAGMA user_version"), [(number,)])
            runs = query(self.database, "SELECT id, app, ranks FROM run WHERE removed IS NULL ORDER BY id")
            self.assertEqual(sorted((int(row["id"]), row["app"], int(row["ranks"]) if row["ranks"] else None)
                                    for row in self.rows("runs")), runs)
            shown = set()
            for view in view_names():
                result = self.perfkin(view, "--format", "csv", status=None)
                self.assertNotRegex(result.stderr, "damaged|store.db", view)
                if len(result.stdout.splitlines()) > 1:
                    shown.add(view)
            expected = (FIXTURES / "stores" / f"format-{number}.views").read_text().split()
            self.assertEqual(set(expected) - shown, set())
            checks = self.diagnosis()
            self.assertEqual([checks[name]["status"] for name in ("format", "integrity", "arrays")], ["ok"] * 3)
            self.perfkin("restore")

    def test_a_store_is_backed_up_and_upgraded_once(self):
        self.perfkin("import", REPORT)
        original, runs = self.database.read_bytes(), self.text("runs", "--format", "csv")
        self.assertIn("upgrades it", self.later("doctor", "--width", 400).stdout)
        self.assertEqual(self.database.read_bytes(), original)
        results = [self.finish(process) for process in
                   [self.start("runs", "--format", "csv", program=LATER_PERFKIN) for _ in range(4)]]
        backup, = (self.store / "backups").iterdir()
        self.assertEqual(backup.read_bytes(), original)
        self.assertEqual(sum(str(backup) in result.stderr for result in results), 1)
        self.assertEqual({result.stdout for result in results}, {runs})
        self.assertEqual(set(self.upgraded()), {("twice",)})
        self.assertIn("use a newer perfkin", self.refused("runs"))

    def test_older_sealed_files_and_exports_are_upgraded_in_a_copy(self):
        self.perfkin("import", "--store", "old", REPORT)
        self.perfkin("export", "--store", "old", "--output", "old.perfkin")
        exported = (self.directory / "old.perfkin").read_bytes()
        self.later("import", "old.perfkin")
        count = len(self.upgraded())
        self.perfkin("import", "--publish", CHAIN)
        self.later("runs")
        self.assertEqual(self.upgraded(), [("twice",)] * (count + 1))
        self.assertEqual(((self.directory / "old.perfkin").read_bytes(), self.drafts()), (exported, []))

    def test_a_newer_sealed_file_waits(self):
        self.later("import", "--publish", CHAIN)
        self.assertIn("use a newer perfkin", self.perfkin("runs").stderr)
        self.assertIn("use a newer perfkin", self.diagnosis()["inbox"]["found"])
        self.later("runs")
        self.assertEqual(len(self.upgraded()), 1)


class Damage(StoreCase):
    def test_nothing_replaces_a_store_that_has_lost_its_content(self):
        self.perfkin("import", REPORT)
        whole = self.database.read_bytes()
        for data, cause in (b"", "is empty"), (whole[:1], "another program"), (whole[:len(whole) // 2], "damaged"):
            self.database.write_bytes(data)
            for command in ["runs"], ["import", CHAIN], ["doctor", "--backup", "copy"], ["store", "--share", os.getegid()]:
                self.assertIn(cause, self.refused(*command))
            self.assertIn(cause, self.diagnosis(status=1)["format"]["found"])
            self.assertEqual(self.database.read_bytes(), data)
        self.database.rename(self.store / "store.db-journal")
        self.assertIn("journal", self.refused("runs"))
        self.assertFalse(self.database.exists())

    def test_doctor_names_a_damaged_array_index_and_sealed_file(self):
        self.perfkin("import", REPORT, CHAIN)
        self.assertEqual(self.diagnosis()["access"]["found"], "private")
        (run,), = query(self.database, "SELECT max(run) FROM data_column")
        query(self.database, f"UPDATE data_column SET data = substr(data, 1, length(data) - 1) WHERE run = {run}")
        self.write("store/inbox/cut.run", self.database.read_bytes()[:5000])
        checks = self.diagnosis(status=1)
        self.assertEqual((checks["integrity"]["status"], checks["arrays"]["found"]), ("ok", f"damaged in run {run}"))
        self.assertIn("cut.run", checks["inbox"]["found"])
        (page,), = query(self.database, "SELECT rootpage FROM sqlite_master WHERE name = 'run_by_hash'")
        (size,), = query(self.database, "PRAGMA page_size")
        with open(self.database, "r+b") as file:
            file.seek((page - 1) * size)
            file.write(bytes(size))
        self.assertEqual(self.diagnosis(status=1)["integrity"]["status"], "broken")

    def test_only_the_drafts_of_the_dead_are_removed(self):
        self.perfkin("runs")
        writer = self.stopped(3, "import", CHAIN)
        live, = self.drafts()
        recent, old = (self.write(f"store/inbox/.perfkin-1-1-{'0' * 16}@far.{name}.part", "") for name in "ab")
        os.utime(old, (0, time.time() - 31 * 24 * 3600))
        self.perfkin("runs")
        self.assertEqual(set(self.drafts()), {live, recent})
        writer.kill()
        writer.wait()
        self.perfkin("runs")
        self.assertEqual(self.drafts(), [recent])


class Backups(StoreCase):
    def test_a_backup_holds_the_inbox_replaces_nothing_and_restores(self):
        self.assertIn("no store", self.refused("doctor", "--backup", "copy"))
        self.perfkin("import", REPORT)
        self.perfkin("import", "--publish", CHAIN)
        for _ in range(2):
            self.perfkin("doctor", "--backup", "saved/")
        first, second = (self.directory / "saved").iterdir()
        self.assertEqual((first.read_bytes(), first.stat().st_mode & 0o777), (self.database.read_bytes(), 0o600))
        for taken in self.write("mine", "text"), self.database:
            before = taken.read_bytes()
            self.assertIn("replaces nothing", self.refused("doctor", "--backup", taken))
            self.assertEqual(taken.read_bytes(), before)
        self.write("restored/store.db", first.read_bytes())
        self.perfkin("import", "--store", "imported", second)
        for store in "restored", "imported":
            self.assertEqual(self.rows("runs", "--store", store), self.rows("runs"))
        self.assertIn("chain", self.text("runs", "--store", "restored"))

    def test_a_full_disk_leaves_no_half_backup(self):
        self.perfkin("import", REPORT)
        for at, step in enumerate(self.steps("doctor", "--backup", "first"), 1):
            if step.endswith("room"):
                result = self.perfkin("doctor", "--backup", "copy", status=1,
                                      env=faults(at=at, mode="full", errno=errno.ENOSPC))
                self.assertIn(os.strerror(errno.ENOSPC), result.stderr)
                self.assertEqual((self.drafts(), (self.directory / "copy").exists()), ([], False))

    def test_a_writer_waits_for_a_backup(self):
        self.perfkin("import", REPORT)
        before = content(self.database)
        backup = self.stopped(2, "doctor", "--backup", "copy")
        writer = self.start("set", "1..9", "tag=new")
        wait_until((self.store / "store.db-journal").exists, "the writer to begin")
        self.assertIsNone(writer.poll())
        backup.send_signal(signal.SIGCONT)
        self.finish(backup)
        self.finish(writer)
        self.assertEqual(content(self.directory / "copy"), before)
        self.assertNotEqual(content(self.database), before)
