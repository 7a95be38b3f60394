"""Communication matrices: their importers, and the comm view."""
import csv
import gzip
import shutil

from harness import FIXTURES, Case
from recording import PROGRAMS

RING = FIXTURES / "import" / "openmpi-monitoring" / "ring"
SQUARE = [(0, 1, 5), (0, 2, 7), (1, 0, 3), (2, 2, 9)]


def stencil(side):
    """The edge list of a periodic square grid, with 1,000 bytes in 2 messages to each neighbour."""
    return "src,dst,bytes,messages\n" + "".join(
        f"{x + side * y},{(x + dx) % side + side * ((y + dy) % side)},1000,2\n"
        for y in range(side) for x in range(side) for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1)))


class CommCase(Case):
    def edges(self, column, *scope):
        return [(int(row["src"]), int(row["dst"]), float(row[column])) for row in self.rows("comm", *scope)]

    def screen(self, keys, *arguments):
        return self.text("tui", "--ascii", "--keys", "<80x24>" + keys, "comm", *arguments)


class Importing(CommCase):
    def test_every_shape_gives_the_same_edges(self):
        shapes = {"plain": "0,5,7\n3,0,0\n0,0,9\n",
                  "saved": "\ufeffHalo exchange\r\n\r\n0;5,0;7\r\n3;;0\r\n0;0;9\r\n",
                  "savetxt": "# halo exchange\n" + "".join(" ".join(f"{value:.18e}" for value in row) + "\n"
                                                           for row in ((0, 5, 7), (3, 0, 0), (0, 0, 9))),
                  "aligned": "   0    5    7 \n   3    0    0 \n   0    0    9 \n",
                  "numbered": "# 0 1 2\n0 5 7\n3 0 0\n0 0 9",
                  "columns": "0,1,2\n0,5,7\n3,0,0\n0,0,9\n",
                  "indexed": ",0,1,2\n0,0,5,7\n1,3,0,0\n2,0,0,9\n",
                  "labelled": "from/to\tP1\tP2\tP3\nP1\t0\t5\t7\nP2\t3\t0\t0\nP3\t0\t0\t9\n",
                  "list": "Source,Target,Weight\n2,2,9\n0,1,2\n1,0,3\n0,2,7\n0,1,3\n"}
        for name, text in shapes.items():
            with self.subTest(name):
                shutil.rmtree(self.store, ignore_errors=True)
                path = self.write(name + ".csv", text)
                self.assertIn("--amount", self.refused("import", path))
                self.perfkin("import", path, "--amount", "messages")
                self.assertEqual(self.edges("messages"), SQUARE)
                self.assertEqual({row["bytes"] for row in self.rows("comm")}, {""})

    def test_rows_that_equal_the_first_are_kept(self):
        self.perfkin("import", self.write("even-size.csv", "4,4,4\n" * 3))
        self.assertEqual(len(self.rows("comm")), 9)
        self.assertIn("all-to-all", self.page("comm")["finding"])

    def test_bytes_and_counts_join_at_once_or_later(self):
        size, count = self.write("a-size.csv", "0,80\n0,0\n"), self.write("a-count.csv.gz", gzip.compress(b"0,2\n1,0\n"))
        self.perfkin("import", size, count)
        self.perfkin("import", size, "--app", "later")
        self.assertIn("not known", self.refused("comm", "later", "--by", "size"))
        self.perfkin("import", count, "--into", 2)
        self.assertEqual(sorted(run["app"] for run in self.rows("runs")), ["a", "later"])
        for run in (1, 2):
            self.assertEqual(self.text("comm", run, "--format", "csv"), "src,dst,bytes,messages\n0,1,80,2\n1,0,0,1\n")

    def test_into_drops_what_detailed_the_old_matrix(self):
        self.need("mpirun.mpich", PROGRAMS / "mpich" / "pairs")
        self.perfkin("record", "--", "mpirun.mpich", "-n", 4, PROGRAMS / "mpich" / "pairs", "kinds")
        self.perfkin("import", self.write("places.csv", "rank,host,core\n0,a,0\n1,a,1\n2,b,0\n3,b,1\n"), "--into", 1)
        self.assertIn("512 B to < 1 KiB", self.text("comm"))
        self.assertEqual(len(self.rows("comm", "--region", "inner")), 4)
        self.perfkin("import", self.write("new.csv", "src,dst,bytes,messages\n0,1,80,2\n"), "--into", 1)
        self.assertEqual(self.edges("bytes"), [(0, 1, 80)])
        self.assertNotIn("512 B to <", self.text("comm"))
        self.assertRegex(self.text("comm"), r"collective calls +32 B +12 ")
        self.assertIn("inner", self.refused("comm", "--region", "inner", status=2))

    def test_into_checks_the_ranks(self):
        self.perfkin("import", self.write("runs.csv", "app,ranks,wall_s\nsolver,4,2.5\n"))
        self.assertIn("3 ranks, and run 1 has 4", self.refused("import", RING, "--into", 1))
        self.assertIn("5 ranks", self.refused("import", self.write("far.csv", "src,dst,bytes\n0,4,1\n"), "--into", 1))
        self.perfkin("import", self.write("near.csv", "src,dst,bytes\n0,1,1\n"), "--into", 1)
        self.assertIn("4 ranks", self.page("comm", "solver")["finding"])

    def test_bad_matrices_name_their_fault(self):
        for text, fault in {"0,1,5\n3,0,0\n": "2 rows and 3 columns",
                            "0,7,2\n3,0,0\n0,x,0\n": "line 3: 'x'", "src,dst,bytes\n0,1.5,8\n": "no rank",
                            "src,dst,bytes\n0,99999999,8\n": "no rank", ",0,1\n0,0,4\n7,4,0\n": "line 3: the label",
                            "src,dst,bytes\n#REF!,1,8\n1,0,8\n": "line 2: '#REF!'", "src,dst,bytes\n": "no amounts"}.items():
            with self.subTest(fault):
                self.assertIn(fault, self.refused("import", self.write("bad-size.csv", text)))

    def test_monitoring_files_make_one_run(self):
        files = sorted(RING.iterdir())
        self.assertIn("rank 2 is missing", self.refused("import", *files[:2]))
        cut = self.write("ring.2.prof", files[2].read_text()[:60])
        self.assertIn("ends before", self.refused("import", cut))
        self.perfkin("import", *reversed(files))
        self.assertIn("already in the store", self.perfkin("import", RING).stderr)
        self.assertEqual(self.edges("bytes", "ring"), [(0, 1, 6000), (1, 2, 6010), (2, 0, 6020)])
        text = self.text("comm")
        self.assertIn("The pattern is a ring.", text)
        self.assertRegex(text, r"collective calls +48 B +3 ")
        self.assertRegex(text, r"between nodes +n/a")
        self.assertRegex(text, r"512 B to < 1 KiB +30 ")

    def test_the_samples(self):
        folder = self.sample("comm-matrix")
        self.perfkin("import", folder)
        self.assertEqual(sorted(run["app"] for run in self.rows("runs")), ["amg-64", "btmz-64", "lulesh-64", "melt"])
        for path in folder.glob("*.csv"):
            app, kind = path.stem.rsplit("-", 1)
            cells = {(src, dst): value for src, dst, value in self.edges("bytes" if kind == "size" else "messages", app)}
            ranks = self.rows("runs", app)[0]["ranks"]
            symmetric = all(cells.get((dst, src)) == value for (src, dst), value in cells.items())
            self.assertEqual([f"{ranks}x{ranks}; {sum(cells.values()):.0f}; {len(cells)}; {symmetric}"],
                             list(self.expected(f"comm-matrix/{path.name}").values()))
        sent = [(int(row[1]), int(row[2]), float(row[3].split()[0])) for path in folder.glob("*/*.prof")
                for row in csv.reader(path.read_text().splitlines(), delimiter="\t") if row[0] == "E"]
        self.assertEqual(self.edges("bytes", "melt"), sorted(sent))
        for app, words in {"lulesh-64": "4x4x4 grid, with corners", "amg-64": "4x4x4", "melt": "2x2x2",
                           "btmz-64": "No known pattern"}.items():
            self.assertIn(words, self.page("comm", app)["finding"])


class Viewing(CommCase):
    def setUp(self):
        super().setUp()
        self.perfkin("import", self.write("grid.csv", stencil(32)))

    def test_its_csv_reads_back(self):
        self.assertIn("2-D stencil on a 32x32 grid, periodic.", self.page("comm")["finding"])
        copy = self.write("copy.csv", self.text("comm", "--format", "csv"))
        self.assertIn("already in the store", self.perfkin("import", copy).stderr)
        self.assertEqual(self.edges("bytes", "--src", 0, "--dst", 31, "--span", 2), [(0, 31, 1000), (0, 32, 1000)])
        self.assertIn("0 to 1023", self.refused("comm", "--src", 1024, status=2))
        self.assertIn("no traffic in a region 'halo'", self.refused("comm", "--region", "halo", status=2))

    def test_keys_zoom_down_to_single_ranks(self):
        # Two rows of the grid: 64 ranks, each with three of its neighbours among them.
        self.assertIn("ranks 0-63 to 0-63: 188 KiB in 384 messages", self.screen(""))
        self.assertIn("rank 0 to 1: 0.98 KiB in 2 messages of 500 B", self.screen("<Enter><Enter>"))
        self.assertIn("--span 512", self.screen("+"))
        self.assertNotIn("--span", self.screen("++0"))
        self.assertIn("mean size up to", self.screen("]]"))

    def test_the_selection_has_its_totals(self):
        self.assertIn("--select 0-63", self.screen(" "))
        text = self.text("comm", "--select", "0-31")
        self.assertRegex(text, r"within the selection +62.5 KiB +128 ")
        self.assertRegex(text, r"leaving the selection +62.5 KiB +128 ")
