"""What importers share: encodings, rules, and knowing a file that the store has already."""
import gzip
import sqlite3
from contextlib import closing

from harness import FIXTURES, Case

TABLE = "app,region,time\n,,[\u00b5s]\ncaf\u00e9,r\u00e9soudre,2000000\n"


class Encodings(Case):
    def test_utf8_and_utf16_give_the_same_run(self):
        for encoding in ("utf-8", "utf-8-sig", "utf-16"):
            self.perfkin("import", self.write("table.csv", TABLE.encode(encoding)))
        self.assertEqual([run["app"] for run in self.rows("runs")], ["caf\u00e9"])

    def test_another_encoding_is_refused_with_the_place_and_the_remedy(self):
        for content, place in ((TABLE.encode("latin-1"), "line 2: column 3"),
                               (TABLE.replace("\u00b5", "u").encode("latin-1"), "line 3: column 1"),
                               (TABLE.encode("utf-16-le"), "not recognised"),
                               (TABLE.encode("utf-16") + b"\x00\xdc", f"byte {len(TABLE.encode('utf-16'))}"),
                               (b" Performance counter stats for 'a':\n 1\xa0234 cycles\n", "line 2")):
            with self.subTest(place):
                self.assertRegex(self.refused("import", self.write("table.csv", content)), f"table.csv: .*{place}.*save .* as UTF-8")

    def test_a_program_may_name_things_in_any_bytes(self):
        for name, symbol in (("caliper/ring.cali", b"data=step"), ("rocprof/stats.csv", b'\n"')):
            content = (FIXTURES / "import" / name).read_bytes()
            self.assertIn(symbol, content)
            self.perfkin("import", self.write("profile", content.replace(symbol, symbol + b"\xe9", 1)))
            self.assertTrue(any("\ufffd" in row["region"] for row in self.rows("regions", self.rows("runs")[-1]["id"])), name)


class Repeats(Case):
    def test_a_store_of_format_1_knows_the_files_that_it_holds(self):
        database = self.write("store/store.db", gzip.decompress((FIXTURES / "stores" / "format-1.db.gz").read_bytes()))
        with closing(sqlite3.connect(database)) as connection:
            files = {path.removesuffix("/ring.0.prof") for path, in connection.execute("SELECT value FROM attribute WHERE key = 'file'")}
        self.assertGreater(len(files), 50)
        count = len(self.rows("runs"))
        for name in sorted(files):
            with self.subTest(name):
                self.perfkin("import", FIXTURES / name.removeprefix("tests/fixtures/"), status=None)
                before, count = count, len(self.rows("runs"))
                self.assertEqual(count, before)


class Rules(Case):
    def test_a_user_says_which_gpu_counters_are_counts(self):
        table = self.write("counters.csv", "Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value\n1,k,NEW_BLOCK,5\n1,k,SQ_WAVES,7\n")
        self.write(".config/perfkin/rocprof.rules", "count NEW_*\nignored SQ_WAVES\n")
        self.perfkin("import", table)
        self.assertEqual([float(row["value"]) for row in self.rows("regions", "--metric", "NEW_BLOCK")], [5])
        self.assertNotIn("SQ_WAVES", self.text("summary"))
