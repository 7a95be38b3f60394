"""The importer of general tables."""
import random

from harness import FIXTURES, Case

TABLES = FIXTURES / "import" / "table"


class Tables(Case):
    def fields(self, names, *scope):
        return self.text("export", *scope, "--fields", names).splitlines()[1:]

    def times(self, run):
        return {row["region"]: float(row["time_s"]) for row in self.rows("regions", run)}

    def test_a_wide_table_has_fields_tags_and_regions(self):
        self.perfkin("import", TABLES / "wide.csv")
        self.assertEqual(self.fields("app,version,ranks,threads,wall_s,compiler"),
                         ["heat,1.10,4,2,90,gcc", "heat,1.10,8,2,45,icx", "wave,2,4,1,,gcc"])
        self.assertEqual(self.times(1), {"solve": 600, "MPI_Allreduce": 120})
        self.assertEqual(self.times(3), {"solve": 30})
        self.assertAlmostEqual(float(self.fields("mpi_share", 1)[0]), 120 / 720)

    def test_rows_of_ranks_are_gathered_in_any_order(self):
        self.perfkin("import", TABLES / "ranks.csv")
        self.assertEqual(self.fields("app,ranks"), ["heat,2", "wave,1"])
        self.assertEqual(self.times("heat"), {"solve": 4, "MPI_Barrier": 2})
        self.assertAlmostEqual(float(self.fields("load_balance", "heat")[0]), 2 / 3)

    def test_a_long_table_of_metrics(self):
        self.perfkin("import", TABLES / "long.csv")
        self.assertEqual(self.fields("ranks,wall_s,iterations"), ["4,12.5,40", "8,6.25,"])
        self.assertEqual({row["event"] for row in self.rows("events", 1)}, {"PAPI_TOT_INS", "PAPI_TOT_CYC"})

    def test_seeded_tables_give_their_sums_however_they_are_saved(self):
        chance = random.Random(5)
        for number, (separator, mark) in enumerate([(",", "."), (";", ","), ("\t", ","), ("\t", ".")]):
            cells = [(f"f{region}", rank, chance.randrange(1, 400) / 4) for region in range(5) for rank in range(3)]
            chance.shuffle(cells)
            rows = [["Title"], [], ["APP", "Region", "Rank", "Time (s)"]]
            rows += [[f'"a{number}"', name, str(rank), str(time).replace(".", mark)] for name, rank, time in cells]
            self.perfkin("import", self.write("t.csv", "\ufeff" + "".join(separator.join(row) + "\r\n" for row in rows)))
            self.assertEqual(self.times(f"a{number}"),
                             {name: sum(cell[2] for cell in cells if cell[0] == name) for name, _, _ in cells})

    def test_our_own_csv_reads_back(self):
        self.perfkin("import", TABLES / "wide.csv")
        self.perfkin("set", 1, "app==1+1")
        other = ("--store", self.directory / "other")
        names = "app,version,ranks,threads,wall_s,status"
        self.perfkin("import", *other, "-", input=self.text("runs", "--format", "csv"))
        self.assertEqual(self.fields(names, *other), self.fields(names))
        self.assertEqual(self.rows("runs", *other)[0]["app"], "'=1+1")
        self.assertEqual(self.page("runs", *other)["rows"][0]["app"], "=1+1")
        self.perfkin("import", *other, "-", input=self.text("regions", 1, "--format", "csv"))
        self.assertEqual(*([list(row.values())[:6] for row in self.rows("regions", *run)] for run in ((4, *other), (1,))))
        names = "app,ranks,mpi_share,compiler"
        self.perfkin("import", *other, "-", input=self.text("export", 2, "--fields", names))
        self.assertEqual(self.fields(names + ",source", 5, *other), [self.fields(names, 2)[0] + ",table"])

    def test_units_may_stand_in_a_row_or_a_column(self):
        for content in ("app,time\n,[ms]\na,1500\n", "app,time\n-,ms\nb,1500\n", "app,Time ms\nc,1500\n",
                        "app,metric,value,unit\nd,runtime,1500,ms\n"):
            self.perfkin("import", self.write("t.csv", content))
        self.assertEqual(self.fields("app,wall_s"), ["a,1.5", "b,1.5", "c,1.5", "d,1.5"])

    def test_ranks_may_be_spelt_as_reals_and_tags_in_any_script(self):
        self.perfkin("import", self.write("t.csv", "app,region,rank,time,\u044f,\u0436\na,f,0.0,1,x,y\na,f,1E+00,2,x,y\n"))
        self.assertEqual(self.fields("ranks,\u044f,\u0436"), ["2,x,y"])

    def test_faults_are_named_and_add_nothing(self):
        for content, cause in [("app,region,time\na,f,1\na,f,2\n", "also given in line 2"),
                               ("app;time\na;1,234\n", "ambiguous"),
                               ("app,region,time\na,f,1\na,g,2%\n", "not a time"),
                               ("app,region,rank,time\na,f,x,1\n", "no rank"),
                               ("app,time,runtime\na,1,2\n", "means the same"),
                               ("app,time,unit\na,1,days\n", "no unit of time"),
                               ("app,time\na,1\n,2\n", "has no name")]:
            self.assertIn(cause, self.refused("import", self.write("bad.csv", content)))
        self.assertEqual(self.rows("runs"), [])

    def test_other_tables_and_prose_are_not_runs(self):
        self.refused("import", self.write("a.txt", "The app, region, and time, all matter.\nSo, we, ran, 3\n"))
        for folder in ("comm-matrix", "portability", "nvidia", "rocprof", "carm", "cubex/reference-dumps",
                       "ecp-counters", "ldms", "likwid", "perf-stat", "modelfactors"):
            self.perfkin("import", self.sample(folder), status=None)
        self.assertNotIn("table", self.fields("source"))
