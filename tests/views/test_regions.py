"""The views regions and summary. The expected numbers follow by arithmetic from cubex_builder.stencil."""
import sys

import cubex_builder as build
from cubex_builder import Call, Metric
from harness import FIXTURES, Case, import_fixtures


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


class Stencil(Case):
    def setUp(self):
        super().setUp()
        self.perfkin("import", FIXTURES / "import/cubex/stencil.cubex")

    def load(self, *arguments, **options):
        self.perfkin("import", self.write("made.cubex", build.cubex(*arguments, **options)))


class Regions(Stencil):
    def test_the_flat_list_merges_call_paths(self):
        rows = self.rows("regions")
        columns = ["region", "group", "subgroup", "visits", "time_s", "share"]
        self.assertEqual(list(rows[0])[:6], columns)
        self.assertEqual(pick(rows, *columns, "bytes_sent")[:5], [
            ("relax<double>(Grid&)", "user", "", "40", "18", "0.45", ""),
            ("MPI_Sendrecv", "mpi", "point-to-point", "80", "8", "0.2", "4096"),
            ("main", "user", "", "4", "4.5", "0.1125", ""),
            ("MPI_Init", "mpi", "other", "4", "4", "0.1", ""),
            ("MPI_Allreduce", "mpi", "collective", "44", "3.5", "0.0875", "")])
        self.assertIn("45.0% of the time", self.page("regions")["finding"])

    def test_sorting_filtering_and_other_metrics(self):
        self.assertEqual(self.rows("regions", "--sort", "visits")[0]["region"], "MPI_Sendrecv")
        self.assertEqual(pick(self.rows("regions", "--filter", "collective"), "region"), [("MPI_Allreduce",)])
        self.assertEqual(pick(self.rows("regions", "--metric", "papi_tot_ins"), "region", "time_s", "value", "value_share"),
                         [("relax<double>(Grid&)", "18", "1800", "0.9"), ("main", "4.5", "200", "0.1")])
        self.assertEqual(self.page("regions", "--metric", "bytes_put")["finding"], "No region has any bytes_put.")
        self.assertIn("it has time, visits, bytes_sent and PAPI_TOT_INS", self.refused("regions", "--metric", "flops"))

    def test_the_tree_has_inclusive_values_and_a_hot_path(self):
        self.assertEqual(pick(self.rows("regions", "--tree"), "region", "depth", "time_s", "inclusive"), [
            ("stencil", "0", "0", "40"), ("main", "1", "4.5", "40"), ("step", "2", "1", "30"),
            ("relax<double>(Grid&)", "3", "18", "18"), ("exchange", "3", "1", "9"), ("MPI_Sendrecv", "4", "8", "8"),
            ("MPI_Allreduce", "3", "2", "2"), ("MPI_Init", "2", "4", "4"), ("MPI_Allreduce", "2", "1.5", "1.5")])
        self.assertIn("ends in relax", self.page("regions", "--tree")["finding"])
        self.assertEqual(pick(self.rows("regions", "--tree", "--metric", "bytes_sent"), "region"),
                         [("stencil",), ("main",), ("step",), ("exchange",), ("MPI_Sendrecv",)])

    def test_the_spread_over_ranks(self):
        self.assertEqual(pick(self.rows("regions", "--region", "MPI_Allreduce"), "rank", "host", "visits", "value"),
                         [("0", "n0", "11", "1"), ("1", "n0", "11", "1"), ("2", "n1", "11", "0.75"), ("3", "n1", "11", "0.75")])
        self.assertIn("imbalance of 33.3%: rank 3", self.page("regions", "--region", "relax")["finding"])
        self.assertIn("evenly spread", self.page("regions", "--region", "step")["finding"])
        last = self.rows("regions", "--tree")[-1]
        self.assertEqual([row["value"] for row in self.rows("regions", "--path", last["path"])], ["0.5", "0.5", "0.25", "0.25"])
        self.assertIn("has no bytes_sent", self.page("regions", "--region", "main", "--metric", "bytes_sent")["finding"])
        self.assertIn("several names", self.refused("regions", "--region", "MPI"))
        self.assertIn("no region 'nothing'", self.refused("regions", "--region", "nothing"))
        self.assertIn("no call path 9", self.refused("regions", "--path", 9))

    def test_a_master_only_region_is_also_judged_by_rank(self):
        self.load([Call("main", Call("a", time=[0.1] * 4), Call("b", time=[0.2] * 4), Call("c", time=[0.3] * 4),
                        time=[1, 0, 3, 0])], ranks=2, threads=2)
        self.assertEqual([row["value"] for row in self.rows("regions", "--region", "main")][1::2], ["0", "0"])
        text = " ".join(self.text("regions", "--region", "main").split())
        self.assertIn("imbalance of 200.0%: rank 1 thread 0", text)
        self.assertIn("imbalance of 50.0% with each rank's threads added; rank 1", text)

    def test_only_equal_names_of_one_paradigm_merge(self):
        long = "solve<" + "std::vector<double>, " * 20
        self.load([Call("main", Call(long + "int>()", time=[9]), Call(long + "char>()", time=[8]),
                        Call("MPI_Bcast", paradigm="mpi", role="one2all", time=[3]),
                        Call("MPI_Bcast", paradigm="mpi", role="function", time=[2]),
                        Call("MPI_Bcast", paradigm="sampling", time=[1]))])
        self.assertEqual(pick(self.rows("regions", 2), "region", "group", "time_s")[:4], [
            (long + "int>()", "user", "9"), (long + "char>()", "user", "8"), ("MPI_Bcast", "mpi", "5"), ("MPI_Bcast", "user", "1")])
        screen = self.text("regions", 2, "--width", 80).splitlines()
        self.assertEqual(sum(line.startswith("solve<") and " user " in line for line in screen), 2)
        self.assertEqual(self.rows("regions", "--region", "MPI_Bcast")[0]["value"], "5")
        self.assertEqual(self.rows("regions", "--region", "MPI_Bcast", "--paradigm", "sampling")[0]["value"], "1")

    def test_extremes_are_not_added(self):
        self.load([Call("main", Call("f", max_time=[3, 4]), Call("f", max_time=[6, 5]))],
                  [Metric("max_time", dtype="MAXDOUBLE", unit="sec")], ranks=2)
        self.assertEqual(pick(self.rows("regions", 2), "region", "time_s", "value", "value_share"), [("f", "", "6", "")])

    def test_the_users_rules_apply_without_a_new_import(self):
        rules = self.write(".config/perfkin/paradigms.rules", "kernel *:relax*\n")
        self.assertEqual(self.rows("regions")[0]["group"], "kernel")
        rules.write_text("kernel\n")
        self.assertIn("paradigms.rules, line 1", self.refused("regions"))


class Summary(Stencil):
    def test_the_csv_holds_what_is_shown(self):
        self.perfkin("import", "--set", "queue=debug", self.write("made.cubex", build.cubex([Call("f", time=[1])])))
        self.assertIn(("attribute", "queue", "debug"), pick(self.rows("summary", 2), "section", "name", "text"))
        facts = {(row["section"], row["name"], row["statistic"]): row["value"] for row in self.rows("summary", 1)}
        for key, value in {("run", "wall_s", ""): 10, ("run", "hosts", ""): 2, ("group", "mpi", "time"): 15.5,
                           ("group", "user", "share"): 24.5 / 40, ("subgroup", "mpi/collective", "time"): 3.5,
                           ("region", "main", "time"): 4.5, ("metric", "visits", "sum"): 256,
                           ("metric", "bytes_put", "sum"): 0, ("counter", "PAPI_TOT_INS", "mean"): 500,
                           ("efficiency", "parallel", ""): 24.5 / 4 / 9}.items():
            self.assertAlmostEqual(float(facts[key]), value, 12, key)
        self.assertEqual(self.page("summary", 1)["finding"], "stencil ran for 10.0 s on 4 ranks: parallel efficiency is "
                         "68.1%, and relax<double>(Grid&) takes 45.0% of the time.")

    def test_a_thread_is_not_called_a_rank(self):
        self.perfkin("record", "--", sys.executable, "-c", "import threading, time; threading.Timer(0.1, time.time).start()")
        self.assertRegex(self.text("summary", 2), r"per rank +mean.*\ncpu_user (.+\n)+\nper thread +mean.*\nwall ")
        self.perfkin("record", "--", "true")
        self.assertRegex(self.text("summary", 3), "per rank +mean")

    def test_it_works_for_every_importers_runs(self):
        for entry in import_fixtures():
            self.perfkin("import", entry)
        for run in {run["source"]: run for run in self.rows("runs")}.values():
            lines = self.text("summary", run["id"], "--width", 80).splitlines()
            self.assertIn(run["app"], lines[0] + lines[1])
            self.assertLessEqual(max(map(len, lines)), 80)
