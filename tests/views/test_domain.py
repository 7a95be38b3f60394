"""The application's domain: layouts, hot spots, correlation, and the table of ranks."""
import math
import random

from harness import BUILD, FIXTURES, Case

GRID, BOXES = FIXTURES / "import/domain/grid.csv", FIXTURES / "import/domain/boxes.csv"
FLAME = BUILD / "lib/perfkin/examples/flame"


class Domain(Case):
    def load(self, header, rows, *options):
        self.write("ranks.csv", "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
        self.perfkin("import", *options, "ranks.csv")

    def load_grid(self, width, height, value):
        self.load("rank,x,y,load", ((x + width * y, x, y, value(x, y)) for y in range(height) for x in range(width)))

    def test_it_names_the_hot_spot_and_the_source_of_the_layout(self):
        self.perfkin("import", GRID)
        text = self.text("domain")
        self.assertIn("The hot spot in density is rank 4 (x 1, y 1), with 6.500 against a median of 1.500.", text)
        self.assertIn("the 3x2 grid from an imported table", text)
        self.assertEqual([row["rank"] for row in self.rows("domain") if row["hot"] == "1"], ["4"])

    def test_it_tells_even_boundary_and_scattered_values_apart(self):
        for value, words in ((lambda x, y: 100 + x, "no hot spot"),
                             (lambda x, y: 9 if x in (0, 7) or y in (0, 31) else 1, "76 ranks along the domain's boundary"),
                             (lambda x, y: 9 if x == 3 and y % 2 else 1, "16 scattered ranks"),
                             (lambda x, y: 9 if y == 12 else 1, "covers 8 ranks")):
            self.load_grid(8, 32, value)
            self.assertIn(words, self.page("domain")["finding"])

    def test_a_grid_is_in_the_order_of_mpi(self):
        self.load("rank,load", ((rank, rank) for rank in range(24)), "--as", "domain")
        self.assertIn("decomposition is unknown", self.text("domain"))
        self.assertEqual({row["x"] for row in self.rows("domain")}, {""})
        for row in self.rows("domain", "--grid", "2x3x4"):
            self.assertEqual(int(row["rank"]), int(row["x"]) * 12 + int(row["y"]) * 4 + int(row["z"]))
        self.assertIn("25 places", self.refused("domain", "--grid", "5x5"))
        for grid in ("4x", "x6", "0x4", "2x2x2x3", "4*6", "9" * 30):
            self.assertIn("8x32", self.refused("domain", "--grid", grid, status=2))

    def test_a_stencils_messages_give_the_grid_and_the_selection_hops_there_and_back(self):
        self.load("src,dst,bytes", ((r, other, 100) for r in range(15) for other in range(15)
                                    if abs(r % 5 - other % 5) + abs(r // 5 - other // 5) == 1))
        self.assertIn("the 5x3 grid from the pattern of the messages", self.text("domain"))
        for row in self.rows("domain"):
            x, y = int(row["x"]), int(row["y"])
            self.assertEqual((int(row["rank"]), int(row["value"])), (x + 5 * y, 100 * ((0 < x < 4) + (y == 1) + 2)))
        start = ("domain", "--metric", "bytes_received")
        for keys, view in (("lj C", "comm"), ("lj GC", "comm"), ("lj CA", "domain")):
            self.assertIn(f"$ perfkin {view} 1 --select 6 --metric bytes_received",
                          self.text("tui", "--keys", keys, *start))
        self.assertIn("For io, this run needs", self.text("tui", "--keys", "O", *start))

    def test_regions_of_one_name_are_chosen_by_paradigm(self):
        self.write("profile.0.0.0", '2 templated_functions\n# Name Calls\n"pack" 2 0 1000000 0 0 GROUP="x"\n'
                                    '"MPI_Send() => pack" 1 0 250000 0 0 GROUP="x"\n')
        self.perfkin("import", "profile.0.0.0")
        self.assertIn("--paradigm chooses", str(self.page("domain", "--region", "pack")["notes"]))
        self.assertEqual([row["value"] for row in self.rows("domain", "--region", "pack", "--paradigm", "mpi")], ["0.25"])

    def test_slices_go_along_any_axis(self):
        self.load("rank,load", ((rank, 1000 + rank) for rank in range(24)), "--as", "domain")
        for axis, place in (("x", lambda r: r // 12), ("y", lambda r: r // 4 % 3), ("z", lambda r: r % 4)):
            text = self.text("domain", "--grid", "2x3x4", "--axis", axis, "--slice", 1)
            drawn = text[text.index(f"{axis} 1\n"):text.index("\nload:")]
            self.assertEqual([r for r in range(24) if f"{1000 + r:,}" in drawn], [r for r in range(24) if place(r) == 1])
        self.assertIn("0 to 1", self.refused("domain", "--grid", "2x3x4", "--slice", 2))

    def test_boxes_are_drawn_to_scale(self):
        self.perfkin("import", BOXES)
        line = next(line for line in self.text("domain").splitlines() if ".. ##" in line)
        cold, hot = line.split()[-2:]
        self.assertAlmostEqual((len(cold) + 1) / (len(hot) + 1), 0.75 / 0.25, delta=0.3)
        self.assertEqual([float(row["x"]) for row in self.rows("domain")], [0.375, 0.875, 0.125, 0.625])

    def test_the_correlation_is_pearsons(self):
        generator = random.Random(8)
        for slope in (2, -2, 0):
            a = [generator.random() for _ in range(200)]
            b = [slope * value + generator.random() for value in a]
            self.load("rank,x,a,b,c", ((r, r, a[r], b[r], 7) for r in range(200)))
            da, db = ([value - sum(side) / 200 for value in side] for side in (a, b))
            r = sum(x * y for x, y in zip(da, db)) / math.sqrt(sum(x * x for x in da) * sum(y * y for y in db))
            self.assertIn(f"r = {r:.2f} over 200 ranks", self.page("domain", "--versus", "b")["finding"])
        self.assertIn("constant", self.page("domain", "--versus", "c")["finding"])
        self.assertIn("it has a, b and c", self.refused("domain", "--versus", "d"))

    def test_one_slow_rank_of_65536_stays_visible(self):
        self.load_grid(256, 256, lambda x, y: 9 if (x, y) == (181, 60) else 1)
        text = self.text("domain", "--width", 80)
        self.assertIn("rank 15541 (x 181, y 60)", text)
        self.assertEqual(text[:text.index("load:")].count("#"), 1)
        self.assertRegex(self.text("domain", "--zoom", "x180-183,y60-61"), "# 15541 #")

    def test_a_selection_is_parsed_and_printed_back(self):
        self.load_grid(8, 8, lambda x, y: x)
        generator = random.Random(3)
        for _ in range(10):
            ranks = sorted(generator.sample(range(64), generator.randint(1, 60)))
            screen = self.text("tui", "--keys", "<400x30>  ", "domain", "--select", ",".join(map(str, ranks)))
            printed = screen.split("--select ")[1].split()[0]
            self.assertEqual([int(row["rank"]) for row in self.rows("domain", "--select", printed)
                              if row["selected"] == "1"], ranks)
        self.assertIn("has 64 ranks", self.refused("domain", "--select", "60-64"))
        for text in ("a", "3-1", "1-", "1,,2", "0-8:0", "1;2"):
            self.assertIn("0-3,8", self.refused("domain", "--select", text, status=2))

    def test_keys_select_and_zoom(self):
        self.perfkin("import", GRID)
        self.assertIn("--select 1,4", self.text("tui", "--keys", "l j ", "domain"))
        self.assertIn("*4", self.text("tui", "--keys", "S", "domain"))
        self.assertNotIn("--select", self.text("tui", "--keys", "SU", "domain"))
        self.load_grid(256, 256, lambda x, y: x)
        self.assertIn("--zoom x0-", self.text("tui", "--keys", "<Enter>", "domain"))

    def test_a_table_attaches_to_a_run_and_its_export_imports_again(self):
        self.load("rank,seconds", ((rank, rank + 1) for rank in range(4)), "--as", "domain")
        self.load("rank,xmin,xmax,note", ((rank, rank ** 2, (rank + 1) ** 2, "text") for rank in range(4)), "--into", 1)
        rows = self.rows("domain", 1)
        self.assertEqual([(row["x1"], row["value"]) for row in rows], [("1", "1"), ("4", "2"), ("9", "3"), ("16", "4")])
        self.perfkin("import", self.write("again.csv", self.text("domain", "--format", "csv")))
        self.assertEqual([(row["x1"], row["value"]) for row in self.rows("domain", 2)],
                         [(row["x1"], row["value"]) for row in rows])

    def test_faulty_tables_name_the_line(self):
        for text, words in (("rank,x\n0,0\n0,1\n", "line 3: rank 0 is given twice"),
                            ("rank,x\n0,0\n1,0\n", "line 3: ranks 0 and 1"),
                            ("rank,x\n0,0.5\n", "line 2: x is 0.5"),
                            ("rank,x\n-1,0\n", "line 2: rank is -1"),
                            ("rank,x,y\n0,0,0\n1,1,\n", "line 3: y is missing"),
                            ("rank,x0\n0,1\n", "line 2: x1 is missing"),
                            ("rank,x0,x1\n0,1,1\n", "line 2: the box has no size"),
                            ("rank,x,a\n0,0,oops\n1,1,2\n", "line 2: a has text")):
            self.assertIn(words, self.refused("import", "--as", "domain", self.write("bad.csv", text)))

    def test_the_flames_hot_spot_crosses_the_domain(self):
        self.need("mpirun", FLAME)
        self.assertIn("passed:", self.text("record", "--", "mpirun", "-n", 9, FLAME, 100, 12))
        burning, cpu = (self.page("domain", "--metric", metric)["finding"] for metric in ("burning", "cpu_ms"))
        crossing = r"moves from rank 0 .* at step 1 to rank 8 .* at step 1[012]"
        self.assertRegex(burning, crossing)
        versus = self.text("domain", "--metric", "cpu_ms", "--versus", "burning")
        with self.timing():
            self.assertRegex(cpu, crossing)
            self.assertIn("cpu_ms follows burning", versus)
        # The flame's centre is 0.12 + 0.76 (step - 1) / 11 on both axes, and no box is wider than 0.4.
        for row in self.rows("domain", "--metric", "burning", "--path"):
            for axis in "xy":
                self.assertAlmostEqual(float(row[axis]), 0.12 + 0.76 * (int(row["step"]) - 1) / 11, delta=0.21)
        cells = sum(float(row["value"]) for row in self.rows("domain", "--metric", "burning", "--step", 6))
        self.assertAlmostEqual(cells / (math.pi * (0.11 * 240) ** 2), 1, delta=0.02)
        text = self.text("domain", "--metric", "burning")
        self.assertRegex(text, r"step 1 .* step 12\n")
        self.assertIn("9 boxes from perfkin.h", text)
        legends = {line for step in (1, 6) for line in self.text("domain", "--metric", "burning", "--step", step)
                   .splitlines() if line.startswith("burning:")}
        self.assertEqual(len(legends), 1, legends)
        self.assertIn("--step 2", self.text("tui", "--keys", "...,", "domain"))
        self.assertIn("from 1 to 12", self.refused("domain", "--step", 13))
