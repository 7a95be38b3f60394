"""The views paradigms, usage and clusters. The expected numbers follow by arithmetic from the profiles below."""
import cubex_builder as build
from cubex_builder import Call
from harness import FIXTURES, Case


def pick(rows, *names):
    return [tuple(row[name] for name in names) for row in rows]


def call(name, paradigm, role, time):
    return Call(name, paradigm=paradigm, role=role, time=[time], visits=[int(time > 0)])


class Catalogue(Case):
    def setUp(self):
        super().setUp()
        self.load("ring", 6, call("MPI_Send", "mpi", "point2point", 3), call("MPI_Bcast", "mpi", "one2all", 1))
        self.load("ring", 2, call("MPI_Send", "mpi", "point2point", 8), call("MPI_Put", "mpi", "rma", 0))
        self.load("mesh", 20, call("MPI_Bcast", "mpi", "one2all", 5), call("!$omp do @a.f:1", "openmp", "loop", 10),
                  call("!$omp for @b.c:2", "openmp", "loop", 10), call("!$omp barrier @b.c:9", "openmp", "barrier", 5))

    def load(self, app, user_time, *calls):
        profile = build.cubex([Call("main", *calls, time=[user_time], visits=[1])])
        self.perfkin("import", "--set", f"app={app}", "--set", f"size={user_time}", self.write("made.cubex", profile))

    def screen(self, keys, *route):
        return self.text("tui", "--keys", keys, *route)


class Paradigms(Catalogue):
    def test_the_csv_is_long(self):
        rows = pick(self.rows("paradigms"), "id", "group", "subgroup", "time_s", "share")
        self.assertCountEqual([row[1:] for row in rows if row[0] == "3"], [
            ("user", "", "20", "0.4"), ("mpi", "", "5", "0.1"), ("mpi", "collective", "5", "0.1"),
            ("openmp", "", "25", "0.5"), ("openmp", "work-sharing", "20", "0.4"), ("openmp", "synchronisation", "5", "0.1")])
        self.assertEqual(self.page("paradigms", 1)["finding"],
                         "ring spends 40.0% of its time in mpi; 75.0% of that is point-to-point.")
        self.assertIn("in mpi, 80.0%; the least is 10.0%", self.page("paradigms")["finding"])

    def test_hidden_groups_leave_the_total(self):
        self.assertIn(("point-to-point", "0.75"), pick(self.rows("paradigms", 1, "--hide", "USER"), "subgroup", "share"))
        self.assertIn(("mpi", "0.2"), pick(self.rows("paradigms", 3, "--hide", "openmp/work-sharing,openmp"), "group", "share"))
        self.assertIn("Every group", self.page("paradigms", "--hide", "user,mpi", "--hide", "openmp")["finding"])
        self.assertIn("no run has a group 'mip'", str(self.page("paradigms", "--hide", "mip")["notes"]).lower())

    def test_bars_are_sorted_and_to_scale(self):
        def bars(*options):
            return [line for line in self.text("paradigms", "--width", 120, *options).splitlines() if "##" in line]
        self.assertIn("mesh", bars("--sort", "openmp")[0])
        first = bars("--sort", "mpi")[0]
        self.assertAlmostEqual(first.count("M") / (first.count("M") + first.count("#")), 0.8, delta=0.04)
        ring, *_, mesh = bars("--absolute")
        self.assertAlmostEqual(ring.count("#") / mesh.count("#"), 6 / 20, delta=0.08)
        self.assertRegex(bars("--subgroups")[0], "#P+C+ ")

    def test_keys(self):
        self.assertIn("Hidden: user.", self.screen("x", "paradigms", 1))
        self.assertNotIn("Hidden", self.screen("xX", "paradigms", 1))
        self.assertIn("Hidden: ", self.screen("lx", "paradigms"))
        self.assertIn("MPI_Send", self.screen("<Enter>j<Enter>", "paradigms"))


class Usage(Catalogue):
    def test_it_counts_applications_and_only_what_was_called(self):
        self.assertEqual(pick(self.rows("usage"), "function", "apps", "share", "runs", "time_s"),
                         [("MPI_Bcast", "2", "1", "2", "6"), ("MPI_Send", "1", "0.5", "2", "11")])

    def test_constructs_count_by_kind(self):
        self.assertEqual(pick(self.rows("usage", "--paradigm", "OpenMP"), "function", "apps", "runs", "visits"),
                         [("!$omp barrier", "1", "1", "1"), ("!$omp for/do", "1", "1", "2")])
        self.assertIn("have mpi, openmp and user", self.page("usage", "--paradigm", "cuda")["finding"])

    def test_keys(self):
        self.assertIn("!$omp barrier", self.screen("]", "usage"))
        self.assertIn("2 runs of 1 application", self.screen("j<Enter>", "usage"))


class Clusters(Catalogue):
    def test_any_number_clusters(self):
        for metric, expected in {"size": [("1", "2", "2"), ("1", "1", "6"), ("2", "3", "20")],
                                 "mpi_share": [("1", "3", "0.1"), ("1", "1", "0.4"), ("2", "2", "0.8")],
                                 "region:MPI_Send": [("1", "1", "3"), ("2", "2", "8")]}.items():
            self.assertEqual(pick(self.rows("clusters", "--metric", metric, "--k", 2), "cluster", "id", "value"), expected)
        self.assertEqual(pick(self.rows("clusters", "--metric", "size"), "cluster", "is_representative"),
                         [("1", "0"), ("1", "1"), ("1", "0")])
        self.assertIn("95.5% of the variance", self.page("clusters", "--metric", "size", "--k", 2)["finding"])
        self.assertIn("only 3 different", str(self.page("clusters", "--metric", "size", "--k", 9)["notes"]))
        self.assertIn("no run in scope has a number 'sise'", self.refused("clusters", "--metric", "sise"))
        self.refused("clusters", "--k", 0, status=2)

    def test_an_events_rate(self):
        self.perfkin("import", FIXTURES / "import/cubex/stencil.cubex")
        self.assertEqual(pick(self.rows("clusters", "--metric", "event:papi_tot_ins"), "app", "value"), [("stencil", "50")])

    def test_enter_makes_a_cluster_the_scope(self):
        self.assertIn("2 runs of 1 application", self.screen("+<Enter>", "clusters", "--metric", "size"))


class Summary(Case):
    def test_reported_figures_name_their_model(self):
        self.perfkin("import", FIXTURES / "import/otf-cpt/terse.txt")
        reported = [row for row in self.rows("summary") if row["name"].startswith("reported.")]
        self.assertEqual({(row["section"], row["origin"]) for row in reported}, {("figure", "reported")})
        self.assertRegex(self.text("summary"), r"(?i)parallel +[\d.]+ +reported +otf-cpt")
