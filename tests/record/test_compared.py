"""`scaling` and `diff` on recorded runs: all of the wall time counts, and a disturbed run is called so."""
import shlex

from recording import PROGRAMS, Recording
from stores import query


class Compared(Recording):
    needs_quiet = True

    def sweep(self, program, *arguments, options=()):
        self.need_two_cpus()
        self.perfkin("sweep", "--ranks", "1,2", *options, "--", *self.mpi_command("mpich", program, *arguments, ranks="{ranks}"))
        return self.rows("scaling")[-1]

    def test_the_time_before_mpi_init_is_what_does_not_scale(self):
        ms = self.by_try(200, 500, 1000)
        row = self.sweep("around", 3 * ms, "{ms}", 0, options=("--paired", f"ms={2 * ms},{ms}", "--scaling", "strong"))
        walls = [float(run["wall_s"]) for run in self.rows("runs")]
        window = self.rows("scaling", "--clock", "window")[-1]
        found = next(row for row in self.rows("findings") if row["rule"] == "scaling")
        regions = self.rows("scaling", "--by", "region")
        headline, notes = self.page("scaling")["finding"], " ".join(self.page("pop")["notes"])
        self.assertEqual((row["clock"], window["clock"], row["scaling_basis"]), ("wall", "window", "told"))
        self.assertAlmostEqual(float(row["speedup"]), walls[0] / walls[1])
        self.assertAlmostEqual(float(found["gain_s"]), walls[1] - walls[0] / 2)
        self.assertEqual(row["window_efficiency"], window["efficiency"])
        with self.timing():
            self.assertAlmostEqual(float(row["speedup"]), 1 / 0.8, delta=0.15)
            self.assertAlmostEqual(float(window["speedup"]), 2, delta=0.2)
            self.assertIn("the time before MPI_Init is what does not scale", headline)
            self.assertIn("limited by the time before MPI_Init", found["finding"])
            self.assertRegex(notes, r"efficient by wall time, and \S+ in the measured window")
            self.assertAlmostEqual(sum(float(row["mean_s"]) for row in regions if row["ranks"] == "2"), walls[1], delta=0.05)

    def test_a_sweep_that_nobody_called_weak_shows_it(self):
        row = self.sweep("iterate", 10, 20)
        with self.timing():
            self.assertEqual((row["scaling"], row["scaling_basis"], row["steps"]), ("weak", "seen", ""))

    def test_collectives_count_the_steps(self):
        row = self.sweep("iterate", "{steps}", self.by_try(20, 60, 150), options=("--paired", "steps=10,17"))
        with self.timing():
            self.assertEqual(row["steps"], "17")
            self.assertAlmostEqual(float(row["efficiency_per_step"] or 0), 1, delta=0.1)

    def test_diff_names_the_phase_that_grew_and_the_gate_fails(self):
        mpi = shlex.join(map(str, self.mpi_command("mpich", "around", 0, 100, 0)))
        for app, script in ("plain", f"sleep $0; exec {PROGRAMS / 'work'}"), ("mpi", f"sleep $0; {mpi}"):
            for seconds in 0, 0.6:
                self.perfkin("record", "--app", app, "--", "sh", "-c", script, seconds)
            gate = self.perfkin("diff", app, "--fail-above", "5%", status=None)
            phase, window = self.rows("diff", app, "--by", "phase")[0], self.rows("diff", app, "--clock", "window")[0]
            self.assertEqual(window["name"], "window_s")
            with self.timing():
                self.assertEqual((gate.returncode, phase["name"]), (1, "outside"))
                self.assertIn("The time in launcher and scripts rose", " ".join(gate.stdout.split()))
                self.assertAlmostEqual(float(phase["change"]), 0.6, delta=0.1)
                self.assertAlmostEqual(float(window["change"]), 0, delta=0.1)

    def test_time_off_the_cpu_is_never_beyond_the_noise(self):
        for ms in 120, 400:
            self.perfkin("record", "--repeat", 2, "--set", f"version={ms}", "--", *self.mpi_command("mpich", "around", 0, ms, 0))
        sides = "version=120", "version=400"
        noise = {row["name"]: row["noise"] for row in self.rows("diff", *sides)}
        headline, gate = self.page("diff", *sides)["finding"], self.perfkin("diff", *sides, "--fail-above", "5%", status=None)
        self.assertRegex(headline, "doubt the measurement")
        self.assertNotIn("(off CPU)", headline)
        self.assertIn("doubt", [row["kind"] for row in self.rows("findings", sides[1])])
        with self.timing():
            self.assertEqual((noise["wall_s"], noise["(off CPU)"], gate.returncode), ("disturbed", "disturbed", 1))

    def test_suspected_waiting_is_not_called_balance(self):
        self.record_mpi("mpich", "around", 0, 100, 0)
        for seconds, is_doubted in (0, False), (self.figures()["pop.runtime"] / 3, True):
            query(self.store / "store.db", "DELETE FROM figure WHERE name = 'pop.unseen_wait_s'")
            query(self.store / "store.db", "INSERT INTO figure (run, region, name, value, origin, model) SELECT run, region, "
                  f"'pop.unseen_wait_s', {seconds}, origin, model FROM figure WHERE name = 'pop.runtime'")
            for view in "pop", "losses", "ranks":
                self.assertEqual("balance is not checked" in self.page(view)["finding"], is_doubted, view)
