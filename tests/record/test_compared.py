"""`scaling` and `diff` on recorded runs: all of the wall time counts, and a disturbed run is called so.

The runs are real, but their times are then set, so that no verdict depends on the host's load. test_wall_time.py checks
that times are measured rightly.
"""
from recording import Recording
from stores import query


class Compared(Recording):
    def change(self, statement):
        query(self.store / "store.db", statement)

    def pin(self, run, window, useful=None, **phases):
        """Every rank is useful for that long, by default for all of the window. Other phases take no time."""
        self.text("runs")  # adopts the recordings
        wall = window + sum(phases.values())
        figures = {"phase.%": 0, "pop.useful%": useful or window, "pop.rank_max_avg": useful or window, "pop.unseen_wait_s": 0,
                   "pop.process_path": useful or window, "pop.%ideal": window, "pop.runtime": window, "phase.window": window,
                   "phase.longest_process": wall - phases.get("outside", 0), **{f"phase.{name}": s for name, s in phases.items()}}
        for name, value in figures.items():
            self.change(f"UPDATE figure SET value = {value} WHERE run = {run} AND name LIKE '{name}'")
        self.change(f"UPDATE run SET wall_s = {wall} WHERE id = {run}")

    def make_early(self, run):
        """As the first release recorded it."""
        self.change("UPDATE run SET content = replace(content, 'phase', ''), wall_s = (SELECT value FROM figure WHERE run = id "
                    f"AND name = 'phase.longest_process') WHERE id = {run}")

    def sweep(self, program, *arguments, options=()):
        self.need_two_cpus()
        self.perfkin("sweep", "--ranks", "1,2", *options, "--", *self.mpi_command("mpich", program, *arguments, ranks="{ranks}"))

    def last(self, *options):
        return self.rows("scaling", *options)[-1]

    def test_the_time_before_mpi_init_is_what_does_not_scale(self):
        self.sweep("around", 0, 0, 0, options=("--scaling", "strong"))
        self.pin(1, 2, before_init=3)
        self.pin(2, 1, before_init=3)
        row, window = self.last(), self.last("--clock", "window")
        found = next(row for row in self.rows("findings") if row["rule"] == "scaling")
        self.assertEqual((row["clock"], window["clock"], row["scaling_basis"]), ("wall", "window", "told"))
        self.assertEqual((row["speedup"], window["speedup"], row["window_efficiency"], found["gain_s"]), ("1.25", "2", "1", "1.5"))
        self.assertIn("the time before MPI_Init is what does not scale", self.page("scaling")["finding"])
        self.assertIn("limited by the time before MPI_Init", found["finding"])
        self.assertIn("62.5% efficient by wall time, and 100.0% in the measured window", " ".join(self.page("pop")["notes"]))
        self.assertAlmostEqual(sum(float(row["mean_s"]) for row in self.rows("scaling", "--by", "region") if row["ranks"] == "2"), 4)
        self.assertRegex(self.text("pop"), r"Measured window +2.00 s +1.00 s")
        self.assertNotRegex(self.text("pop") + self.text("losses"), "[Rr]untime")

    def test_a_sweep_that_nobody_called_weak_shows_it(self):
        self.sweep("iterate", 10, 0)
        self.pin(1, 2)
        self.pin(2, 2.1)
        row = self.last()
        self.assertEqual((row["scaling"], row["scaling_basis"], row["steps"]), ("weak", "seen", ""))

    def check_steps(self, first, last, *marked):
        self.sweep("iterate", "{steps}", 0, *marked, options=("--paired", f"steps={first},{last}"))
        self.pin(1, first)
        self.pin(2, 1.25 * last, useful=last)
        row = self.last()
        self.assertEqual(row["steps"], str(last))
        self.assertAlmostEqual(float(row["efficiency_per_step"]), 0.8)
        self.assertAlmostEqual(float(row["computation"]), 1)
        return " ".join(self.page("scaling")["notes"])

    def test_collectives_count_the_steps(self):
        self.assertIn("by the visits of MPI_Allreduce", self.check_steps(10, 17))

    def test_marks_count_the_steps_also_where_a_row_holds_several(self):
        self.assertIn("from 700 to 1,301, as the program marks them", self.check_steps(700, 1301, "marked"))

    def test_diff_names_the_phase_that_grew_and_the_gate_fails(self):
        for run, seconds in (1, 0.1), (2, 0.7):
            self.perfkin("record", "--", "true")
            self.pin(run, 1, outside=seconds)
        self.assertIn("The time in launcher and scripts rose", " ".join(self.perfkin("diff", "--fail-above", "5%", status=1).stdout.split()))
        phase, window = self.rows("diff", "--by", "phase")[0], self.rows("diff", "--clock", "window")[0]
        self.assertEqual((phase["name"], window["name"], window["change"]), ("outside", "window_s", "0"))
        self.assertAlmostEqual(float(phase["change"]), 0.6)

    def test_runs_of_the_first_release_are_compared_like_with_like(self):
        self.sweep("iterate", 1, 0, options=("--repeat", 2))
        for run, window, useful in (1, 8, 8), (2, 8, 8), (3, 5, 5), (4, 5, 3):
            self.pin(run, window, useful, outside=10)
        self.make_early(1)
        self.make_early(3)
        self.assertEqual([self.last()[name] for name in ("repeats", "parallel", "runtime_s")], ["1", "0.6", "15"])
        self.assertIn("are left out", " ".join(self.page("pop")["notes"]))
        self.assertEqual([self.last(1, 4)[name] for name in ("speedup", "scaling_basis")], ["1.6", "seen"])
        self.assertIn("took polling", " ".join(self.page("pop", 1, 4)["notes"]))
        self.assertIn("took polling", self.text("diff", 3, 4, "--fail-above", "0"))

    def test_time_off_the_cpu_is_never_beyond_the_noise(self):
        for version in 1, 2:
            self.perfkin("record", "--repeat", 2, "--set", f"version={version}", "--", *self.mpi_command("mpich", "around", 0, 120, 0))
        for run, seconds in enumerate((1, 1.01, 3, 3.01), 1):
            self.pin(run, seconds)
            self.change(f"UPDATE summary SET total = {2 * seconds} WHERE run = {run} AND node IN (SELECT node.id FROM node JOIN region "
                        f"ON region.run = node.run AND region.id = node.region WHERE node.run = {run} AND name = '(off CPU)')")
        sides = "version=1", "version=2"
        noise = {row["name"]: row["noise"] for row in self.rows("diff", *sides)}
        headline = self.page("diff", *sides)["finding"]
        self.assertRegex(headline, "doubt the measurement")
        self.assertNotIn("(off CPU)", headline)
        self.assertIn("doubt", [row["kind"] for row in self.rows("findings", sides[1])])
        self.assertEqual((noise["wall_s"], noise["(off CPU)"]), ("disturbed", "disturbed"))
        self.perfkin("diff", *sides, "--fail-above", "5%", status=1)

    def test_suspected_waiting_is_not_called_balance(self):
        self.record_mpi("mpich", "around", 0, 100, 0)
        for seconds, is_doubted in (0, False), (self.figures()["pop.runtime"] / 3, True):
            query(self.store / "store.db", "DELETE FROM figure WHERE name = 'pop.unseen_wait_s'")
            query(self.store / "store.db", "INSERT INTO figure (run, region, name, value, origin, model) SELECT run, region, "
                  f"'pop.unseen_wait_s', {seconds}, origin, model FROM figure WHERE name = 'pop.runtime'")
            for view in "pop", "losses", "ranks":
                self.assertEqual("balance is not checked" in self.page(view)["finding"], is_doubted, view)
