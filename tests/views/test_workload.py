"""Weak and strong scaling, steps, and regions across scales, on profiles with known times."""
import csv
import io

from cubex_builder import Call, cubex
from harness import Case


def call(name, ranks, time, visits=1, *children):
    """The time is of each rank, or a list."""
    kind = {"paradigm": "mpi", "role": "all2all"} if name.startswith("MPI_") else {}
    return Call(name, *children, time=time if isinstance(time, list) else [time] * ranks, visits=[visits] * ranks, **kind)


class Workload(Case):
    def load(self, app, scales, *settings):
        """By ranks, what main calls, as the arguments of `call`."""
        for ranks, calls in scales.items():
            main = call("main", ranks, 0, 1, *(call(name, ranks, *rest) for name, *rest in calls))
            self.perfkin("import", self.write(f"{app}{ranks}.cubex", cubex([main], ranks=ranks)), "--app", app, *settings)

    def last(self, *scope):
        row = self.rows("scaling", *scope)[-1]
        return row["scaling"], row["scaling_basis"], row["steps"]

    def found(self, *scope):
        return next((row for row in self.rows("findings", *scope) if row["rule"] == "scaling"), None)

    def load_growing(self, app, wait):
        self.load(app, {ranks: [("advance", steps * 0.1, steps), ("output", 0, steps // 10), ("MPI_Allreduce", steps * each, steps)]
                        for ranks, steps, each in ((2, 100, 0), (4, 130, wait / 2), (16, 250, wait))})

    def test_a_weak_series_with_more_steps_is_judged_per_step(self):
        self.load_growing("good", 0.01)
        for told, basis in ((), "seen"), (("--scaling", "weak"), "told"):
            self.assertEqual(self.last(*told), ("weak", basis, "250"))
            row = self.rows("scaling", *told)[-1]
            for name, value in ("efficiency_per_step", 1 / 1.1), ("efficiency", 0.4 / 1.1), ("computation", 1), ("global", 1 / 1.1):
                self.assertAlmostEqual(float(row[name]), value)
            self.assertEqual(self.found(*told)["kind"], "advice")
        page = self.page("scaling")
        self.assertIn("90.9% efficient per step; the steps grow from 100 to 250", page["finding"])
        self.assertIn("weak scaling by the data", page["context"])
        self.assertIn("visits of advance", " ".join(page["notes"]))
        self.assertEqual(self.last("--region", "advance")[:2], ("weak", "seen"))
        self.assertEqual(self.last("--scaling", "strong")[:2], ("strong", "told"))
        self.assertIn("the steps grow from 100 to 250", " ".join(self.page("diff", 1, 3)["notes"]))

    def test_only_the_loss_per_step_is_to_win(self):
        self.load_growing("bad", 0.1)
        self.assertAlmostEqual(float(self.found()["gain_s"]), 250 * 0.1)
        self.assertRegex(self.found()["finding"], r"50.0% efficient per step .* 100.0% of the loss shows in MPI_Allreduce")

    def test_more_iterations_of_a_fixed_problem_are_a_loss(self):
        self.load("cg", {ranks: [("iterate", steps / ranks, steps), ("MPI_Allreduce", 0, 2 * steps)]
                         for ranks, steps in ((2, 100), (16, 170))})
        self.assertEqual(self.last(), ("strong", "seen", "170"))
        self.assertAlmostEqual(float(self.found()["gain_s"]), 70 / 16)
        self.assertIn("limited by the growing number of steps", self.found()["finding"])

    def test_visits_that_follow_the_ranks_are_no_steps(self):
        cases = {
            "roots": (lambda n: [("solve", 80 / n), ("MPI_Bcast", 0.1, 10 * n)], "strong", "seen"),
            "peers": (lambda n: [("solve", 10, 50), ("pack", 0.1, 50 * (n - 1)), ("MPI_Barrier", 0, 50)], "weak", "seen"),
            "all_pairs": (lambda n: [("pair", 5 * n, 20 * n), ("MPI_Barrier", 0, 20)], "strong", "assumed"),
            "tree": (lambda n: [("solve", 10), ("MPI_Allreduce", 1, 10 * (n.bit_length() - 1))], "strong", "assumed"),
            "cells": (lambda n: [("cell", 80 / n, 800 // n), ("MPI_Barrier", 0)], "strong", "seen"),
            "memory_bound": (lambda n: [("cell", 11, 800 // n), ("MPI_Barrier", 0)], "strong", "seen"),
        }
        for app, (calls, *kind) in cases.items():
            self.load(app, {ranks: calls(ranks) for ranks in (2, 8)})
            self.assertEqual(self.last(app), (*kind, ""), app)

    def test_a_tag_is_told_and_wall_times_alone_show_little(self):
        self.load("tagged", {ranks: [("solve", 10), ("MPI_Barrier", 0)] for ranks in (2, 8)}, "--set", "scaling=strong")
        self.perfkin("import", self.write("t.csv", "app,problem,ranks,wall_s\nflat,,1,10\nflat,,8,11\nsized,64,1,10\nsized,128,8,11\n"
                                          "mixed,a,1,10\nmixed,b,1,80\nmixed,a,8,2\nmixed,b,8,12\n"))
        self.assertEqual(self.last("mixed")[0], "strong")
        self.assertEqual([self.last(app)[:2] for app in ("tagged", "flat", "sized")],
                         [("strong", "told"), ("strong", "assumed"), ("weak", "seen")])

    def test_a_problem_that_every_rank_may_repeat_is_not_found_fine(self):
        self.load("same", {ranks: [("solve", 10), ("MPI_Barrier", 0)] for ranks in (2, 8)})
        self.assertIn("100.0% if the problem grew. If it is fixed, the speed-up is 1.00 of an ideal 4", self.page("scaling")["finding"])
        fine, unchecked = self.text("findings").split("Not checked")
        self.assertEqual(("scaling" in fine, "scaling: needs --scaling" in unchecked), (False, True))
        self.assertIn("scaling", self.text("findings", "--scaling", "weak").split("Not checked")[0])
        self.assertAlmostEqual(float(self.found("--scaling", "strong")["gain_s"]), 7.5)

    def load_walls(self, *runs):
        self.perfkin("import", self.write("t.csv", "app,ranks,repeat,wall_s\n" + "".join(
            f"app,{ranks},{repeat},{seconds}\n" for repeat, (ranks, seconds) in enumerate(runs))))

    def test_an_assumption_is_named_in_the_headlines(self):
        self.load_walls((1, 10), (8, 12.5))
        self.assertRegex(self.page("scaling")["finding"], r"\(10.0%\) if the problem is fixed.* weak scaling is 80.0% efficient")
        self.assertIn("poor scaling if the problem is fixed", self.page("findings")["finding"])

    def test_one_wild_repeat_of_two_decides_nothing(self):
        self.load_walls((1, 80), (1, 80), (8, 10), (8, 40))
        self.assertIn("from 25.0% to 100.0% efficient; add a third", self.page("scaling")["finding"])
        self.assertIsNone(self.found())
        self.assertIn("scaling: needs a third repeat", self.text("findings"))
        self.load_walls((8, 39))
        self.assertNotIn("add a third", self.page("scaling")["finding"])
        self.assertAlmostEqual(float(self.found()["gain_s"]), 29)

    def test_a_bad_scale_in_the_middle(self):
        self.load_walls((1, 80), (2, 41), (4, 50), (8, 10))
        self.assertIn("4x1 reaches only 40.0%", self.page("scaling")["finding"])
        self.assertIn("only 40.0% at 4x1", self.found()["finding"])

    def test_work_under_another_name_is_not_the_loss(self):
        self.load("app", {1: [("solve", 80)], 4: [("solve_mpi", 20), ("MPI_Barrier", 8)]})
        self.assertIn("other regions gain 20.0 s, so work may only have moved", self.page("scaling", "--by", "region")["finding"])
        self.assertNotIn("solve_mpi", self.found()["finding"])

    def test_each_region_at_each_scale(self):
        self.load("heat", {2: [("solve", [39, 41]), ("setup", 4), ("MPI_Barrier", [2, 0])],
                           4: [("solve", 20), ("setup", [1, 2, 3, 4]), ("setup", [4, 3, 2, 1]), ("MPI_Barrier", 1.5)]})
        lines = list(csv.reader(io.StringIO(self.text("scaling", "--by", "region", "--format", "csv"))))
        self.assertEqual([line[:7] for line in lines], [
            ["region", "ranks", "threads", "mean_s", "max_s", "lost_s", "loss_share"],
            ["setup", "2", "1", "4", "4", "", ""], ["setup", "4", "1", "5", "5", "3", "0.75"],
            ["MPI_Barrier", "2", "1", "1", "2", "", ""], ["MPI_Barrier", "4", "1", "1.5", "1.5", "1", "0.25"],
            ["solve", "2", "1", "40", "41", "", ""], ["solve", "4", "1", "20", "20", "0", "0"]])
        self.assertRegex(self.text("scaling", "--by", "region", "--width", 80), r"(?s)75.0% shows in setup.*2x1 +4x1 .*% of loss")
        self.assertIn("$ perfkin regions 2 --region setup", self.text("tui", "--keys", "rl<Enter>", "scaling"))
        self.assertIn("no loss to share out", self.page("scaling", 1, "--by", "region")["finding"])
        self.perfkin("set", "--new", "app=bare", "ranks=2", "wall_s=1")
        self.assertIn("times by region", self.refused("scaling", "bare", "--by", "region"))

    def test_diff_compares_per_rank(self):
        self.load("heat", {1: [("solve", 10), ("halo", 0.2), ("MPI_Barrier", 1e-6)], 16: [("solve", 10), ("halo", 4), ("MPI_Barrier", 2)]})
        rows = {row["name"]: (float(row["after"]), row["relative"]) for row in self.rows("diff", 1, 2, "--by", "region")}
        self.assertEqual((rows["solve"], rows["MPI_Barrier"]), ((10, "0"), (2, "")))
        text = self.text("diff", 1, 2, "--width", 200)
        self.assertRegex(text, r"(?s)halo .* x20 .*per rank")
        self.assertNotRegex(text, r"\d{4}\.\d")

    def test_computation_is_no_part_of_parallel_efficiency(self):
        self.load("heat", {2: [("solve", 40), ("MPI_Barrier", 0)], 8: [("solve", [20] * 7 + [12]), ("MPI_Barrier", [0] * 7 + [8])]})
        self.assertRegex(self.page("pop")["finding"],
                         r"^Computation scalability loses most at 8x1 \(52.6% .*\. Parallel .*; load balance loses most of that")
        self.assertRegex(self.page("losses")["finding"], "largest loss is load imbalance.*computation scalability loses more")

    def test_pop_and_losses_name_the_same_loss(self):
        """Communication is 60% efficient and takes 40% of the time; load balance is 55%, and takes 27%."""
        self.load("heat", {2: [("solve", [6, 0.6]), ("MPI_Barrier", [4, 9.4])]})
        self.assertIn("load balance loses most (55.0% efficient)", self.page("pop")["finding"])
        self.assertIn("largest loss is load imbalance (55.0% efficient)", self.page("losses")["finding"])

    def test_lulesh(self):
        self.perfkin("import", "--app", "lulesh", self.sample("cubex/lulesh-weak-scaling"))
        self.assertEqual(self.last(), ("weak", "seen", "7624"))
        self.assertAlmostEqual(float(self.rows("scaling")[-1]["efficiency_per_step"]), 0.92, delta=0.01)
        self.assertRegex(" ".join(self.page("scaling")["notes"]), r"3,145 to 7,624, by the visits of void TimeIncrement")
        self.assertEqual(self.found()["gain_s"], "")
        self.assertIn("load balance loses most", self.page("pop")["finding"])
