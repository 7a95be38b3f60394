"""The counter-table importer, and through it the reader of tables."""
import shutil

from harness import FIXTURES, Case

CLEAN = "app,PAPI_L1_DCM,PAPI_L2_DCM,PAPI_BR_CN\na,1234,0.5,\nb,1234567,2.25,7\n"
VALUES = {"PAPI_L1_DCM": ("1234", "1234567"), "PAPI_L2_DCM": ("0.5", "2.25"), "PAPI_BR_CN": ("", "7")}
NAMES = "PAPI_L1_DCM,PAPI_L2_DCM,PAPI_BR_CN"


class CounterTable(Case):
    def load(self, content, *options):
        shutil.rmtree(self.store, ignore_errors=True)
        self.perfkin("import", *options, self.write("table.csv", content))

    def values(self):
        return {row["event"]: (row["first"], row["second"]) for row in self.rows("pair", "a", "b", "--events")}

    def test_tables_as_people_save_them(self):
        forms = {
            "clean": CLEAN,
            "no last line break": CLEAN.rstrip(),
            "tabs": CLEAN.replace(",", "\t"),
            "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
            "declared": "sep=:\n" + CLEAN.replace(",", ":"),
            "german": f";{NAMES.replace(',', ';')}\na;1.234;0,5;n/a\nb;1.234.567;2,25;7\n",
            "grouped": f'Application,{NAMES}\n"a","1,234",0.5,NA\n"b","1,234,567",2.25,7\n',
            "titles": f"Counters of May,,\nEvents: {NAMES}\n\n" + CLEAN + ",,,\nMeasured by us\n",
            "comments": "# made by hand\n" + CLEAN.replace("\nb", "\n# b,1,1,1\nb"),
            "commented header": "# " + CLEAN,
            "units and total": CLEAN.replace("\na", "\n,[count],(1/s),-\na") + "Total,1235801,2.75,7\n",
            "fenced": f"```csv\n{CLEAN}```\n",
            "names last": f"{NAMES},\n1234,0.5,,a\n1234567,2.25,7,b\n",
            "padding": CLEAN.replace(",", " ,  "),
            "blank columns": "".join(f",{line.replace(',', ',,', 1)},\n" for line in CLEAN.splitlines()),
            "row numbers": f",app,{NAMES}\n0,a,1234,.5,-\n1,b,1.234567E+6,2.25,7\n",
            "joined": CLEAN.replace("\nb", f"\napp,{NAMES}\nb"),
            "transposed": ",a,b\nPAPI_L1_DCM,1234,1234567\nPAPI_L2_DCM,0.5,2.25\nPAPI_BR_CN,,7\n",
            "transposed with fields": ",a,b\nmachine,x,y\nPAPI_L1_DCM,1234,1234567\nPAPI_L2_DCM,0.5,2.25\nPAPI_BR_CN,,7\n",
        }
        for name, content in forms.items():
            with self.subTest(name):
                self.load(content)
                self.assertEqual(self.values(), VALUES)
                self.assertEqual([row["app"] for row in self.rows("runs")], ["a", "b"])

    def test_columns_set_fields_and_tags(self):
        self.load('Version,App,Machine,Ranks,Threads,Wall s,Compiler,cycles,branches\n'
                  '1.10,"a, ""x""",m1,8,2,1.5,gcc,10,1\n2,b,,,,,icc,20,1\n')
        fields = [[row[key] for key in ("app", "version", "machine", "ranks", "threads", "wall_s")]
                  for row in self.rows("runs")]
        self.assertEqual(fields, [['a, "x"', "1.10", "m1", "8", "2", "1.5"], ["b", "2", "", "", "", ""]])
        self.assertEqual([row["app"] for row in self.rows("runs", "compiler=icc")], ["b"])

    def test_importing_twice_changes_nothing(self):
        for _ in range(2):
            self.perfkin("import", FIXTURES / "import" / "counter-table")
        self.assertEqual(len(self.rows("runs")), 7)

    def test_faulty_tables_are_refused_whole(self):
        faults = [
            (CLEAN + "c,12", "line 4: the file is truncated"),
            (CLEAN + "c,1,2,", "line 4: the file is truncated"),
            (CLEAN + "c", "line 4: the file is truncated"),
            (CLEAN + "c,1\n", "line 4: only 2 of"),
            (CLEAN + "c,1,2,5,3\n", "line 4: 5 cells"),
            (CLEAN + '"c,1,2,3\n', "line 4: a quote is never closed"),
            (CLEAN + "c,1,x,3\n", "line 4: 'x' in column 3 (PAPI_L2_DCM)"),
            (CLEAN + ",1,2,3\n", "line 4: the row has no name"),
            (CLEAN.replace("L2", "L1"), "PAPI_L1_DCM is given twice"),
            (f"app,{NAMES}\n", "no row follows the header"),
            ("app;version;cycles;branches\na;2.1;1,234;5\n", "'1,234' in column 3 (cycles) is ambiguous"),
            ("app\tcycles\tbranches\na\t1.234\t5\n", "'1.234' in column 2 (cycles) is ambiguous"),
            ("app,ranks,cycles,branches\na,0,1,2\n", "line 2: ranks takes a whole number"),
            ("app," + ",".join(f"EV_{i}" for i in range(65537)) + "\na" + ",1" * 65537 + "\n", "limit of 65536"),
        ]
        for content, message in faults:
            with self.subTest(message):
                line = self.refused("import", "--as", "counter-table", self.write("bad.csv", content))
                self.assertIn("bad.csv", line)
                self.assertIn(message, line)
        self.assertEqual(self.rows("runs"), [])

    def test_foreign_text_is_not_claimed(self):
        for content in ("Dear all, the cycles, branches\nand so on, are fine, thanks\n", "name,age,height\nAda,36,1.7\n",
                        "1,2,3\n4,5,6\n", ",a,b\na,0,12\nb,12,0\n",
                        "app,price,downloads\nchess,3,1000\n",
                        "INSTRUCTIONS_RETIRED,FIXC0,12\nCPU_CLK_UNHALTED_CORE,FIXC1,34\n"):
            with self.subTest(content):
                self.assertIn("not recognised", self.refused("import", self.write("foreign.csv", content)))

    def test_general_tables_are_left_to_their_importer(self):
        for content in ("app,ranks,time\nlj,4,1.5\n", "app,event,value\nlj,cycles,100\n"):
            self.assertIn("(table)", self.perfkin("import", self.write("general.csv", content)).stderr)

    def test_events_may_have_any_name(self):
        self.load("app,x,y\na,1,2\nb,3,4\n")
        self.assertEqual(self.values(), {"x": ("1", "3"), "y": ("2", "4")})
        self.load("thing,x,y\na,1,2\nb,3,5\n", "--as", "counter-table")
        self.assertEqual(self.values(), {"x": ("1", "3"), "y": ("2", "5")})
