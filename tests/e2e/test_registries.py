"""Every importer against its fixtures, every view's help, and the man pages."""
import gzip
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing

from harness import BUILD, FIXTURES, ROOT, Case, import_fixtures, registered, view_names


class Importers(Case):
    def test_each_has_fixtures_that_it_alone_claims_and_imports_once(self):
        names = re.findall(r"^\.SS (\S+)", self.text("manual", "formats"), re.MULTILINE)
        self.assertEqual(len(names), len(registered("collectors/import", "IMPORTER")))
        self.assertEqual(sorted(names), sorted({path.parent.name for path in import_fixtures()}))
        for path in import_fixtures():
            with self.subTest(path.name):
                shutil.rmtree(self.store, ignore_errors=True)
                self.assertIn(f"({path.parent.name})", self.perfkin("import", path).stderr)
                runs = self.rows("runs")
                if path.is_file() and path.suffix != ".gz":
                    path = self.write(path.name + ".gz", gzip.compress(path.read_bytes()))
                self.assertIn("already in the store", self.perfkin("import", path).stderr)
                self.assertEqual(self.rows("runs"), runs)

    def test_bad_files_get_one_line_and_leave_the_store_alone(self):
        files = [path for path in import_fixtures() if path.is_file()]
        self.perfkin("import", files[0])
        before = (self.store / "store.db").read_bytes()
        bad = {"empty.csv": b"", "photo.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256)),
               "letter.txt": b"Dear Sir,\n\nhello.\n", "cut.gz": gzip.compress(files[-1].read_bytes())[:-12]}
        for name, content in bad.items():
            self.write(name, content)
        for name in ["missing.cubex", *bad]:
            with self.subTest(name):
                self.assertIn(name, self.refused("import", name))
        self.assertEqual((self.store / "store.db").read_bytes(), before)
        self.assertEqual(list((self.store / "inbox").iterdir()), [])

    def test_a_table_that_stops_within_its_last_line_gets_a_note(self):
        for name in ("table/wide.csv", "counter-table/counts.csv", "io-table/long.csv", "kernel-table/kernels.csv",
                     "portability/efficiencies.csv"):
            whole = (FIXTURES / "import" / name).read_bytes()
            for content in (whole, whole.rstrip(b"\r\n")):
                with self.subTest(name, is_whole=content == whole):
                    shutil.rmtree(self.store, ignore_errors=True)
                    self.perfkin("import", self.write("table.csv", content))
                    with closing(sqlite3.connect(self.store / "store.db")) as database:
                        notes = str(database.execute("SELECT * FROM note").fetchall())
                    self.assertEqual("may be cut short" in notes, content != whole)

    def test_one_bad_file_does_not_stop_the_others(self):
        self.perfkin("import", "missing", import_fixtures()[0], "--app", "kept", "--set", "version=2", status=1)
        self.assertEqual({(run["app"], run["version"]) for run in self.rows("runs")}, {("kept", "2")})


class Views(Case):
    def test_each_is_a_command_that_prints_or_says_why_not(self):
        self.perfkin("import", *import_fixtures())
        for view in view_names():
            result = self.perfkin(view, status=None)
            if result.returncode:
                self.assertEqual(len(result.stderr.splitlines()), 1, result.stderr)
            else:
                self.assertTrue(result.stdout.splitlines()[-1].startswith(f"$ perfkin {view}"), result.stdout)

    def test_help_and_manual_cover_every_view(self):
        manual = (BUILD / "man" / "perfkin.1").read_text()
        overview = self.text("help")
        for view in view_names():
            self.assertIn(f"\n  {view} ", overview)
            self.assertIn("--format", self.text(view, "--help"))
            self.assertIn(f"\n.SS {view} ", manual)

    def test_help_groups_the_views_by_study(self):
        sections = {section.partition("\n")[0]: section for section in self.text("help").split("\n\n")}
        studies = {"Catalogue": "jobs", "Similarity": "pca", "Efficiency": "waits", "Hardware": "energy", "Domain": "io"}
        for study, view in studies.items():
            self.assertIn(f"\n  {view} ", sections[f"{study} views:"])


class Manual(Case):
    def test_the_man_pages_are_clean(self):
        self.need("mandoc")
        pages = [BUILD / "man" / template.stem for template in (ROOT / "man").glob("*.in")]
        self.assertGreaterEqual(len(pages), 3)
        result = subprocess.run(["mandoc", "-Tlint", *pages], capture_output=True, text=True)
        # A host whose clock is behind would find the pages' date in the future.
        self.assertEqual([line for line in (result.stdout + result.stderr).splitlines() if "in the future" not in line], [])
