"""The importer scorep-score, and the types that regions gives in its terms."""
import random
import re
from collections import defaultdict

import cubex_builder as build
from cubex_builder import Call
from harness import FIXTURES, Case

OWN = FIXTURES / "import/scorep-score"
CLEAN = (OWN / "regions.txt").read_text()


def printed_groups(path):
    """By type, the visits and time in the rows whose region is their type."""
    groups = {}
    for kind, numbers in re.findall(r"^[ +*-]*([A-Z]+) +([\d,. ]+?) +\1$", path.read_text(), re.MULTILINE):
        words = numbers.replace(",", "").split()
        groups[kind] = (0, float(words[1])) if len(words) == 3 else (int(words[1]), float(words[-3]))
    return {kind: totals for kind, totals in groups.items() if kind not in ("ALL", "FLT")}


class Score(Case):
    def load(self, source):
        """Into a store of its own."""
        self.env["PERFKIN_STORE"] += "+"
        self.perfkin("import", self.write("score.txt", source) if isinstance(source, str) else source)
        return self.rows("regions")

    def groups(self, source):
        totals = defaultdict(lambda: (0, 0))
        for row in self.load(source):
            visits, time = totals[row["type"]]
            totals[row["type"]] = visits + int(row["visits"] or 0), time + float(row["time_s"])
        return dict(totals)

    def assert_groups(self, source, expected, delta=1e-9):
        found = self.groups(source)
        self.assertEqual(found.keys(), expected.keys())
        for kind, (visits, time) in expected.items():
            self.assertEqual(found[kind][0], visits, kind)
            self.assertAlmostEqual(found[kind][1], time, delta=delta, msg=kind)

    def notes(self):
        return " ".join(self.page("regions")["notes"])

    def test_regions_keep_their_names_types_and_values(self):
        self.assertEqual([[row[key] for key in ("region", "type", "group", "subgroup", "visits", "time_s")]
                          for row in self.load(CLEAN)], [
            ["void relax(Grid&, int)", "USR", "user", "", "8000", "24"],
            ["MPI_Sendrecv", "MPI", "mpi", "point-to-point", "4000", "7"],
            ["!$omp implicit barrier @relax.c:31", "OMP", "openmp", "synchronisation", "6000", "5"],
            ["MPI_Allreduce", "MPI", "mpi", "collective", "2000", "3"],
            ["main", "COM", "user", "", "4", "0.75"],
            ["stencil", "SCOREP", "measurement", "", "4", "0.25"]])
        self.assertNotIn("cut short", self.notes())

    def test_a_filter_is_not_counted_twice(self):
        self.assert_groups(OWN / "filtered-job.out", {"USR": (2000, 6), "HIP": (1000, 3)})
        self.assertIn("before the filter", self.notes())
        self.assertEqual(self.rows("regions", "--metric", "hits")[0]["value"], "600")

    def test_totals_alone_say_so(self):
        self.assertEqual([(row["region"], row["subgroup"], row["visits"], row["time_s"])
                          for row in self.load(OWN / "old-totals.txt")],
                         [("(all USR regions)", "", "", "60"), ("(all MPI regions)", "unlisted", "", "20")])
        self.assertIn("group totals only", self.notes())

    def test_a_list_cut_anywhere_keeps_the_totals(self):
        first, last = CLEAN.index("MPI_Sendrecv") + 12, CLEAN.index("main")
        for end in random.Random(5).sample(range(first, last), 6):
            self.assert_groups(CLEAN[:end], printed_groups(OWN / "regions.txt"))
            self.assertIn("cut short", self.notes())
        self.assert_groups(CLEAN[:CLEAN.index("OMP")], {"USR": (8000, 24), "MPI": (6000, 10), "ALL": (6008, 6)})

    def test_a_file_as_people_save_it(self):
        clean = self.load(CLEAN)
        for text in ("\ufeff" + CLEAN.replace("\n", "\r\n"), CLEAN.replace("\n", "\n\n"), CLEAN.replace("\n\n", "\n"),
                     CLEAN.replace("\n", "\nMPI 4 ranks are done\n"), CLEAN.replace("\n", "\n 0: "),
                     re.sub("  +", "\t", CLEAN), CLEAN[:CLEAN.index("\n\n         MPI")] + CLEAN):
            self.assertEqual(self.load(text), clean, text)
            self.assertEqual(len(self.rows("runs")), 1)

    def test_tables_of_two_profiles_are_two_runs(self):
        self.perfkin("import", self.write("job.out", CLEAN + (OWN / "old-totals.txt").read_text()))
        self.assertEqual(len(self.rows("runs")), 2)

    def test_faults_are_named(self):
        self.assertIn("line 12", self.refused("import", self.write("bad.txt", CLEAN.replace("7.00", "7.x0"))))
        self.assertIn("row ALL", self.refused("import", self.write("bad.txt", CLEAN[:CLEAN.index("ALL")])))
        self.load(CLEAN.replace(" 7.00", "17.00"))
        self.assertIn("contradicts itself", self.notes())

    def test_real_files_keep_their_group_totals(self):
        for path in sorted(self.sample("scorep-score").rglob("*.txt")):
            with self.subTest(path.name):
                self.assert_groups(path, printed_groups(path), delta=0.1)  # up to 80 rows, each rounded to 0.01

    def test_a_profile_has_the_groups_of_the_real_tool(self):
        for path in sorted(self.sample("scorep-score/from-cubex").iterdir()):
            with self.subTest(path.name):
                self.assert_groups(self.sample(f"cubex/{path.stem}.cubex"), printed_groups(path), delta=0.005)
                ours = {(row["region"], row["type"], row["visits"]) for row in self.rows("regions")}
                theirs = {(row["region"], row["type"], row["visits"]) for row in self.load(path)}
                # The tool counts the sampled main in its group, but does not list it.
                self.assertEqual(ours, {(name.replace("(other COM regions)", "main"), *rest) for name, *rest in theirs})

    def test_user_code_that_leads_to_a_paradigm_is_com(self):
        def call(name, *children, paradigm="compiler"):
            return Call(name, *children, paradigm=paradigm, time=[1], visits=[1])

        root = call("main", call("both", call("MPI_Send", paradigm="mpi")), call("quiet", call("both")),
                    call("solve", call("dgemm", paradigm="libwrap")), call("grow", call("malloc", paradigm="memory")))
        self.assertEqual({row["region"]: row["type"] for row in self.load(self.write("p.cubex", build.cubex([root])))},
                         {"main": "COM", "both": "COM", "MPI_Send": "MPI", "quiet": "USR", "solve": "USR",
                          "dgemm": "LIB", "grow": "COM", "malloc": "MEMORY"})
