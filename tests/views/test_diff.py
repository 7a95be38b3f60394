"""The view diff, and its regression gate."""
import random
import statistics

from cubex_builder import Call, cubex
from harness import Case


class Diff(Case):
    files = 0

    def add(self, version, wall=None, *settings, app="app", **regions):
        """A scorep-score report with these times."""
        self.files += 1
        regions = regions or {"solve": 10}
        kinds = {name: "MPI" if name.startswith("MPI_") else "USR" for name in regions}
        total = sum(regions.values())

        def line(kind, time, name):
            return f"  {kind} {self.files} 1 {time:.2f} {100 * time / total:.1f} {time * 1e6:.2f}  {name}\n"

        text = "flt type max_buf[B] visits time[s] time[%] time/visit[us] region\n" + line("ALL", total, "ALL")
        for kind in sorted(set(kinds.values())):
            text += line(kind, sum(time for name, time in regions.items() if kinds[name] == kind), kind)
        text += "\n" + "".join(line(kinds[name], time, name) for name, time in regions.items())
        settings = [f"version={version}", *([f"wall_s={wall}"] if wall else []), *settings]
        self.perfkin("import", self.write(f"{self.files}.txt", text), "--app", app,
                     *(word for setting in settings for word in ("--set", setting)))

    def wall(self, *words):
        row, = self.rows("diff", *words, "--by", "wall")
        return float(row["before"]), float(row["after"]), row["noise"]

    def test_regions_rank_by_change_and_absent_is_not_zero(self):
        self.add(1, 10, solve=10, old=3, MPI_Allreduce=2, steady=1)
        self.add(2, 12, solve=15, fresh=4, MPI_Allreduce=1, steady=1)
        self.assertEqual([[row[key] for key in ("name", "before", "after", "relative", "status")]
                          for row in self.rows("diff", 1, 2, "--by", "region")],
                         [["solve", "10", "15", "0.5", "higher"], ["fresh", "", "4", "", "new"],
                          ["old", "3", "", "", "gone"], ["MPI_Allreduce", "2", "1", "-0.5", "lower"],
                          ["steady", "1", "1", "0", "same"]])
        changes = {row["name"]: row["change"] for row in self.rows("diff") if row["kind"] == "paradigm"}
        self.assertEqual(changes, {"user": "6", "all": "5", "mpi": "-1", "mpi.collective": "-1"})
        self.assertIn("Wall time rose 20.0%", self.page("diff")["finding"])
        self.assertIn("MPI_Allreduce", self.text("tui", "--keys", "<80x24>]]]G<Enter>", "diff"))

    def test_a_large_rise_has_its_sign(self):
        self.add(1, 0.5)
        self.add(2, 1000.5)
        self.assertIn(" +200000.0 ", self.text("diff", "--by", "wall"))

    def test_the_ways_to_name_the_sides(self):
        for version, wall in (1, 10), (1, 11), (1, 15), (2, 20), (2, 22):
            self.add(version, wall)
        for words in ("version=1 version=2", "1..3 4..5", "app", "1 2 3 4 5", "app --baseline 2",
                      "app version=1 version=2", "4 5 --baseline version=1", "app wall_s=1.."):
            self.assertEqual(self.wall(*words.split()), (11, 21, "beyond"), words)
        self.assertEqual(self.wall(), (20, 22, "unknown"))
        self.assertEqual(self.wall(5, 1), (22, 10, "unknown"))
        self.assertEqual(self.wall("--baseline", 1), (10, 22, "unknown"))
        self.assertIn("both", self.refused("diff", 1, 1))
        self.assertIn("version=9", self.refused("diff", "version=1", "version=9"))
        self.assertIn("no earlier run", self.refused("diff", 1))
        self.add(3, 5, "machine=other", "ranks=4")
        self.assertIn("differ in version", self.refused("diff", "app"))
        notes = " ".join(self.page("diff")["notes"])
        self.assertIn("differ in machine", notes)
        self.assertIn("differ in ranks", notes)

    def test_medians_noise_and_gate_on_random_repeats(self):
        generator = random.Random(5)
        for case in range(6):
            sides = [[generator.randint(100, 120) + shift for _ in range(generator.randint(2, 4))]
                     for shift in (0, generator.choice([-30, 8, 30]))]
            for version, walls in enumerate(sides):
                for wall in walls:
                    self.add(version, wall, app=f"app{case}")
            before, after = map(statistics.median, sides)
            apart = max(map(min, sides)) > min(map(max, sides))
            self.assertEqual(self.wall(f"app{case}"), (before, after, "beyond" if apart else "within"))
            self.perfkin("diff", f"app{case}", "--fail-above", "5%", status=int(apart and after > 1.05 * before))

    def test_the_gate(self):
        self.add(1, 10, solve=100, MPI_Send=10, tiny=0.1)
        self.add(2, 10.5, solve=100, MPI_Send=12, tiny=0.5)
        self.assertIn("passed", self.text("diff", "--fail-above", "5%"))
        for form in "text", "json", "markdown":
            result = self.perfkin("diff", "--fail-above", "4.9%", "--format", form, status=1)
            self.assertIn("solve", result.stdout)
            self.assertRegex(result.stderr, r"\A.*wall time rose 5.0%.*\n\Z")
        self.assertIn("MPI_Send", self.refused("diff", "--by", "region", "--fail-above", "5%"))
        self.assertIn("in mpi", self.refused("diff", "--paradigm", "mpi", "--fail-above", "5%"))
        self.perfkin("diff", "--by", "region", "--fail-above", "25%")
        self.perfkin("diff", "--metric", "time", "--fail-above", "3%")
        self.assertIn("tiny", self.refused("diff", "--region", "tiny", "--fail-above", "25%"))
        self.assertIn("slip", self.refused("diff", "--metric", "slip", "--fail-above", "5%"))
        self.assertIn("cannot compare", self.refused("diff", "--by", "counter", "--fail-above", "5%"))
        for limit in "0.05", "-1%", "%", "nan%":
            self.assertIn("percentage", self.refused("diff", f"--fail-above={limit}", status=2))
        self.add(3)
        self.assertIn("wall time is known only before", self.refused("diff", "--fail-above", "5%"))
        self.add(4, 1, "status=failed")
        self.assertIn("did not complete", self.refused("diff", 1, 4, "--fail-above", "5%"))

    def test_counters_rank_by_relative_change(self):
        self.perfkin("import", self.write("c.csv", "app,PAPI_L1_DCM,PAPI_L2_DCM,PAPI_BR_CN\na,1000,10,\nb,1100,20,7\n"))
        self.assertEqual([(row["name"], row["relative"], row["status"]) for row in self.rows("diff", "a", "b")],
                         [("PAPI_L2_DCM", "1", "higher"), ("PAPI_L1_DCM", "0.1", "higher"), ("PAPI_BR_CN", "", "unmatched")])
        self.perfkin("diff", "a", "b", "--metric", "PAPI_L1_DCM", "--fail-above", "20%")
        self.assertIn("PAPI_L2_DCM", self.refused("diff", "a", "b", "--by", "counter", "--fail-above", "20%"))

    def test_a_lower_efficiency_is_worse(self):
        for name, work in ("even", [8, 8]), ("uneven", [4, 8]):
            wait = Call("MPI_Barrier", paradigm="mpi", role="barrier", time=[10 - time for time in work], visits=[1, 1])
            profile = cubex([Call("main", wait, time=work, visits=[1, 1])], ranks=2)
            self.perfkin("import", self.write(name + ".cubex", profile), "--app", name)
        row, = self.rows("diff", "even", "uneven", "--metric", "load_balance")
        self.assertEqual((row["kind"], row["before"], row["after"]), ("pop", "1", "0.75"))
        self.assertIn("fell 25.0%", self.refused("diff", "even", "uneven", "--by", "pop", "--fail-above", "5%"))
        self.perfkin("diff", "uneven", "even", "--by", "pop", "--fail-above", "5%")

    def test_simulated_counters_never_meet_measured_ones(self):
        self.perfkin("import", self.write("a.csv", "app,PAPI_L1_DCM,PAPI_L2_DCM\na,10,5\n"))
        self.perfkin("import", self.write("b.csv", "app,origin,PAPI_L1_DCM,PAPI_L2_DCM\nb,simulated,10,5\n"))
        rows = self.rows("diff", "a", "b")
        self.assertEqual([(row["status"], row["change"]) for row in rows], [("unmatched", "")] * 4)
        self.assertIn("cannot compare", self.refused("diff", "a", "b", "--by", "counter", "--fail-above", "5%"))
