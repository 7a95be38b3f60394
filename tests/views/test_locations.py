"""waits, ranks and timeline on recorded and imported runs."""
from cubex_builder import Call, cubex
from recording import Recording


def total(rows, column, **wanted):
    return sum(float(row[column]) for row in rows if all(row[key] == value for key, value in wanted.items()))


class Recorded(Recording):
    needs_quiet = True

    def test_the_views_agree_with_the_programs_own_clock(self):
        output = self.record_mpi("openmpi", "phases", "imbalance").stdout
        (fast, fast_total), (slow, _) = sorted(tuple(map(float, line.split())) for line in output.splitlines())
        finding, timeline = self.page("waits")["finding"], self.text("timeline", "--width", 80)
        waited = total(self.rows("waits"), "wait_s", waiter_rank="1", cause_rank="0", call="MPI_Barrier")
        path, useful, cells = self.rows("waits", "--by", "path"), self.rows("ranks", "--per-rank"), self.rows("timeline")
        self.assertEqual([{row["rank"] for row in rows} for rows in (useful, cells)], [{"0", "1"}] * 2)
        with self.timing():
            self.assertRegex(finding, r"^Rank 0 made others wait most: .* in MPI_Barrier, once, [^;]*\.$")
            self.assertAlmostEqual(waited, slow - fast, delta=0.1)
            self.assertAlmostEqual(total(path, "time_s", rank="0"), slow, delta=0.1)
            for rank, seconds in (("0", slow), ("1", fast)):
                self.assertAlmostEqual(total(useful, "value", rank=rank), seconds, delta=0.1)
                self.assertAlmostEqual(total(cells, "useful_s", rank=rank), seconds, delta=0.1)
            self.assertAlmostEqual(total(cells, "mpi_s", rank="1"), fast_total - fast, delta=0.1)
            self.assertRegex(timeline, r"\n1 +[mM]*=+m?M+")

    def test_keys_lead_from_one_view_to_the_next(self):
        self.record_mpi("openmpi", "phases", "imbalance")

        def after(keys, view):
            return self.text("tui", "--keys", keys, view)

        self.assertIn("$ perfkin timeline 1 --rank 1", after("j<Enter>", "ranks"))
        self.assertIn("$ perfkin waits 1 --waiter 0", after("j<Enter>", "timeline"))
        self.assertRegex(after("<Enter>", "waits"), r"\$ perfkin waits.* --cause \d")
        self.assertRegex(after("+.", "timeline"), r"--from [\d.]+ --to [\d.]+")
        self.assertNotIn("--to", after("++0", "timeline"))
        self.assertIn("--metric time", after("]", "ranks"))


class Imported(Recording):
    def test_ranks_names_the_outlier_of_a_profile(self):
        work = [1 + rank % 3 / 100 for rank in range(40)]
        work[17] = 3
        wait = Call("MPI_Barrier", paradigm="mpi", time=[3 - seconds for seconds in work], visits=[1] * 40)
        self.perfkin("import", self.write("made.cubex", cubex([Call("main", wait, time=work, visits=[1] * 40)], ranks=40)))
        for metric, side in (("useful", "high"), ("time.mpi", "low")):
            rows = self.rows("ranks", "--metric", metric)
            self.assertEqual({row["rank"]: row["outlier"] for row in rows if row["outlier"]}, {"17": side})
        self.assertIn("rank 17 is an outlier: 3.00 s against a median of 1.01 s", self.page("ranks")["finding"])
        self.assertEqual([row["count"] for row in self.rows("ranks", "--histogram")], ["39", *"000000", "1"])
        self.assertIn("no run in scope has waits", self.refused("waits"))
