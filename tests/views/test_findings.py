"""The view findings: each rule has a program, or a file, that triggers it, and a healthy program triggers none."""
import json
import os
import random
import re
import shlex

from cubex_builder import TIME, Call, Metric, cubex
from harness import BUILD, FIXTURES, ROOT, Case, registered

EXAMPLES = BUILD / "lib" / "perfkin" / "examples"
FAULTS = EXAMPLES / "faults"
SHOWN = set()


def shows(*rules):
    """Marks a test as the one that triggers these rules."""
    SHOWN.update(rules)
    return lambda test: test


def otf_cpt(ranks, useful, ideal, runtime):
    """The report of a balanced run with one thread a rank."""
    rows = {"Parallel Efficiency": useful / runtime, "Load Balance": 1, "Communication Efficiency": useful / runtime,
            "Serialisation Efficiency": useful / ideal, "Transfer Efficiency": ideal / runtime}
    times = {"Average Computation": useful, "Maximum Computation": useful, "Max crit. computation": ideal, "Total runtime": runtime}
    return "\n".join([
        "--------CritPath Analysis Tool results:--------", f"=> Number of processes: {ranks}", f"=> Number of threads: {ranks}",
        *(f"=> {name} (in s): {seconds:f}" for name, seconds in times.items()), "----------------POP metrics----------------",
        *(f"{level}{name}: {1 if level == 'OMP ' else value:f}" for level in ("", "MPI ", "OMP ") for name, value in rows.items()),
        "-" * 43, ""])


class FindingsCase(Case):
    def found(self, *scope):
        """By rule, without the hot spot, which nearly every run has. Every finding's command must open."""
        rows = self.rows("findings", *scope)
        for row in rows:
            self.perfkin(*shlex.split(row["command"])[1:])
        return {row["rule"]: row for row in rows if row["rule"] != "hot_spot"}

    def binding(self, ranks):
        return {}

    def record(self, mode, ranks=1, threads=1, size=150, options=(), status=0):
        """The new run's id."""
        self.need("mpirun", FAULTS)
        said = self.perfkin("record", *options, "--", "mpirun", "-n", ranks, FAULTS, mode, size, status=status, env={
            "OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive", "OMPI_MCA_hwloc_base_binding_policy": "none", **self.binding(ranks)})
        return re.search(r"`perfkin findings (\d+)`", said.stderr).group(1)


class Files(FindingsCase):
    def test_each_rule_has_a_test_and_an_entry_in_the_manual(self):
        rules = set(registered("views/catalogue/findings", "RULE"))
        self.assertEqual(rules, SHOWN)
        self.assertLessEqual(rules, set(re.findall(r"^\.TP\n\.B (\w+)$", (ROOT / "man/metrics/findings.roff").read_text(), re.M)))

    @shows("scaling")
    def test_scaling_names_the_region_and_bounds_the_gain(self):
        self.perfkin("import", self.write("runs.csv", "app,ranks,wall_s,solve (s),setup (s)\nheat,2,100,180,20\nheat,8,40,180,140\n"))
        row = self.found()["scaling"]
        self.assertAlmostEqual(float(row["gain_s"]), 40 - 100 * 2 / 8)
        self.assertRegex(row["finding"], r"Strong scaling is 62\.5% efficient .* shows in setup")
        self.assertEqual(self.found("--scaling", "weak"), {})

    def test_losses_are_ranked_and_say_where_they_overlap(self):
        self.perfkin("import", FIXTURES / "import/otf-cpt/phases-2x2.txt")
        rows = self.rows("findings")
        self.assertEqual([row["rule"] for row in rows], ["uneven_threads", "late_ranks"])
        for row, efficiency in zip(rows, (0.694444, 0.771429)):  # as OTF-CPT printed them
            self.assertAlmostEqual(float(row["gain_s"]), 7 * (1 - efficiency), delta=0.02)
        self.assertRegex(self.text("findings"), r"(?s)overlaps with 2\..*overlaps with 1\..*Not checked.*scaling: needs two scales")

    @shows("noisy_repeats")
    def test_doubts_come_before_losses(self):
        self.perfkin("import", self.write("runs.csv", "app,ranks,wall_s\nheat,1,100\nheat,4,50\nheat,4,60\nheat,4,80\n"))
        rows = self.rows("findings")
        self.assertEqual([(row["kind"], row["rule"]) for row in rows], [("doubt", "noisy_repeats"), ("loss", "scaling")])
        self.assertIn("differ by 50.0%", rows[0]["finding"])
        self.assertAlmostEqual(float(rows[1]["gain_s"]), 60 - 100 / 4)

    def import_sweep_with_two_repeats(self):
        """The times are useful, ideal and elapsed. Transfer falls a little, and in one repeat a lot."""
        for number, run in enumerate([(1, 7.9, 7.9, 7.9), (1, 8.1, 8.1, 8.1), (4, 2.1, 2.4, 2.5), (4, 2.1, 2.4, 4.5)]):
            self.perfkin("import", self.write(f"{number}.txt", otf_cpt(*run)), "--set", "app=heat")

    def test_a_sweep_with_repeats_has_one_efficiency(self):
        self.import_sweep_with_two_repeats()
        efficiency, transfer = 8 / (4 * 3.5), (2.4 / 2.5 + 2.4 / 4.5) / 2
        pop = {row["metric"]: row["value"] for row in self.rows("pop") if row["ranks"] == "4"}
        scaling, found = self.rows("scaling")[-1], self.found()
        for value in scaling["efficiency"], scaling["global"], pop["global"], 1 - float(found["scaling"]["gain_share"]):
            self.assertAlmostEqual(float(value), efficiency)
        for value in scaling["transfer"], pop["transfer"], 1 - float(found["transfer"]["gain_share"]):
            self.assertAlmostEqual(float(value), transfer)
        self.assertIn("Strong scaling is 57.1% efficient at 4x1, limited by transfer", found["scaling"]["finding"])
        self.assertEqual([row["share"] for row in self.rows("losses") if row["band"] == "parallel"][-1], pop["parallel"])
        self.assertLessEqual({*self.page("scaling")["notes"], *self.page("losses")["notes"]}, set(self.page("findings")["notes"]))

    def test_a_repeat_with_only_a_wall_time_is_not_mixed_with_windows(self):
        self.import_sweep_with_two_repeats()
        before, run = self.found()["scaling"]["gain_s"], self.rows("runs")[-1]
        self.perfkin("set", "--new", *(f"{key}={run[key]}" for key in ("app", "ranks", "threads")), "wall_s=100")
        self.assertEqual(self.rows("scaling")[-1]["repeats"], "3")
        self.assertEqual(self.found()["scaling"]["gain_s"], before)

    def test_a_scope_takes_the_efficiency_that_pop_shows(self):
        self.perfkin("import", FIXTURES / "import/talp/hybrid.json", FIXTURES / "import/talp/mpi.csv")
        for run in self.rows("runs"):
            shown = next(float(row["value"]) for row in self.rows("pop", run["id"]) if row["metric"] == "parallel")
            self.assertEqual(len(self.rows("runs", run["id"], f"parallel={shown - 1e-6:f}..{shown + 1e-6:f}")), 1)

    def test_thresholds_can_be_changed_and_what_limits_scaling_is_never_fine(self):
        self.import_sweep_with_two_repeats()
        rules = self.write("config/perfkin/findings.rules", "0.9 transfer.gain small_messages.*\n")
        env = {"XDG_CONFIG_HOME": str(rules.parent.parent)}
        text = " ".join(self.perfkin("findings", env=env).stdout.split())
        self.assertIn("limited by transfer", text)
        self.assertNotRegex(text, "Communication takes time|cost of communication")
        for line in "much transfer.gain", "0.5 transfer.gian":
            rules.write_text(f"\n{line}\n")
            self.assertIn("findings.rules, line 2", self.perfkin("findings", env=env, status=1).stderr)

    def test_scaling_is_fine_only_above_90_percent(self):
        self.perfkin("import", self.write("runs.csv", "app,ranks,wall_s\nfair,1,81\nfair,2,50\ngood,1,92\ngood,2,50\n"))
        fair, good = (" ".join(self.text("findings", app).split()) for app in ("fair", "good"))
        is_fine = "Found fine((?!Not checked).)*scaling"
        self.assertIn("Strong scaling is 81.0% efficient", fair)
        self.assertNotRegex(fair, is_fine)
        self.assertRegex(good, is_fine)

    def test_it_says_when_there_is_little_to_check(self):
        self.perfkin("import", self.write("runs.csv", "app,wall_s\nheat,100\n"))
        self.assertIn("little data", self.page("findings")["finding"])
        self.assertIn("$ perfkin summary 1", self.text("tui", "--keys", "<Enter>s"))

    @shows("hardware")
    def test_a_slow_node(self):
        draw = random.Random(1)
        rows = "".join(f"{rank},n{rank // 16},{rank // 8 % 2},{rank % 8},{draw.gauss(10, 0.05) + 3 * (rank // 16 == 5)}\n" for rank in range(256))
        self.perfkin("import", self.write("run.csv", "rank,host,socket,core,time_s\n" + rows), "--set", "wall_s=13")
        row = self.found()["hardware"]
        self.assertIn("node n5", row["finding"])
        self.assertAlmostEqual(float(row["gain_s"]), 3, delta=0.1)

    @shows("idle_gpu")
    def test_an_idle_gpu(self):
        self.perfkin("import", FIXTURES / "import/talp/gpu.txt")
        self.assertAlmostEqual(float(self.found()["idle_gpu"]["gain_s"]), 0.25 * (1 - 0.15))

    def only_gain(self, rule, words, *calls, **scale):
        self.perfkin("import", self.write(f"{rule}.cubex", cubex([Call("main", *calls)], **scale)), "--app", rule)
        found = self.found(rule)
        self.assertEqual(list(found), [rule])
        self.assertIn(words, found[rule]["finding"])
        return float(found[rule]["gain_s"])

    def test_bounds_of_profiles_with_known_times(self):
        solve, alone = Call("solve", time=[2] * 4), Call("read_mesh", time=[8, 0, 0, 0])
        wait = Call("MPI_Bcast", paradigm="mpi", role="one2all", time=[0, 8, 8, 8])
        lock = Call("!$omp critical @a.c:1", paradigm="openmp", role="critical", time=[6] * 4)
        self.assertAlmostEqual(self.only_gain("serial_rank", "rank 0 alone runs read_mesh", solve, alone, wait, ranks=4), 8 - 8 / 4)
        self.assertAlmostEqual(self.only_gain("serial_thread", "one thread runs read_mesh", solve, alone, threads=4), 8 - 8 / 4)
        self.assertAlmostEqual(self.only_gain("locks", "!$omp critical @a.c:1", solve, lock, threads=4), 6)

    def import_calls(self, app, *calls, **scale):
        self.perfkin("import", self.write(f"{app}.cubex", cubex([Call("main", *calls)], **scale)), "--app", app)
        return self.page("findings", app)

    @shows("hot_spot")
    def test_the_hot_spot_is_named_after_the_losses_and_has_no_gain(self):
        page = self.import_calls("even", Call("pair", time=[66] * 2), Call("neighbours", time=[30] * 2), Call("output", time=[4] * 2), ranks=2)
        self.assertTrue(page["finding"].startswith("pair takes 66.0% of the time"), page["finding"])
        (row,) = self.rows("findings", "even")
        self.assertEqual((row["rule"], row["kind"], row["gain_s"]), ("hot_spot", "advice", ""))
        self.assertRegex(row["evidence"], r"Next comes neighbours \(30.0%\)\.$")
        wait = Call("MPI_Barrier", paradigm="mpi", role="barrier", time=[0, 10, 10, 10])
        page = self.import_calls("late", Call("pair", time=[12, 2, 2, 2]), wait, ranks=4)
        self.assertEqual([row["rule"] for row in page["rows"]], ["late_ranks", "hot_spot"])
        self.assertTrue(page["finding"].startswith("Up to 62.5% of the runtime is lost to late ranks"), page["finding"])

    def test_code_without_a_name_is_no_hot_spot(self):
        library = "_multiarray_umath.cpython-311-x86_64-linux-gnu.so"
        page = self.import_calls("stripped", Call(f"(unnamed in {library})", time=[6]), Call(f"(unnamed in x{library})", time=[4]))
        self.assertTrue(page["finding"].startswith(f"Code without symbols in {library} takes 60.0%"), page["finding"])
        self.assertNotRegex(self.text("findings") + self.text("regions"), r"hot spot is|\(\.\.\)")

    def test_serial_code_cannot_be_ruled_out_in_a_stripped_program(self):
        wait = Call("MPI_Barrier", paradigm="mpi", role="barrier", time=[0, 8])
        self.import_calls("stripped", Call("(unnamed in pw.x)", time=[10, 2]), wait, ranks=2)
        self.assertIn("serial code between ranks", " ".join(self.text("findings").split()).partition("Not checked")[2])

    def test_the_cause_of_poor_scaling_is_told_once(self):
        """Of 8 s of work, one of four ranks gets 5 s and not 2."""
        self.import_calls("heat", Call("solve", time=[8]))
        wait = Call("MPI_Barrier", paradigm="mpi", role="barrier", time=[0, 4, 4, 4])
        self.import_calls("heat", Call("solve", time=[5, 1, 1, 1]), wait, ranks=4)
        found = self.found()
        self.assertEqual({rule: float(row["gain_s"]) for rule, row in found.items()}, {"scaling": 3})
        self.assertRegex(found["scaling"]["finding"], "^Strong scaling is 40.0% efficient.* Rank 0 is late")
        self.assertNotRegex(" ".join(self.text("findings").split()), "Found fine((?!Not checked).)*balance")

    def test_posix_threads_wait_in_a_profile_too(self):
        """The main thread only joins the others, and is no worker."""
        join = Call("pthread_join", paradigm="pthread", role="thread wait", time=[10, 0, 0])
        wait = Call("pthread_cond_wait", paradigm="pthread", role="wrapper", time=[0, 0, 8])
        self.import_calls("posix", Call("solve", time=[0, 10, 2]), join, wait, threads=3)
        self.assertAlmostEqual(next(float(row["value"]) for row in self.rows("pop") if row["metric"] == "load_balance"), 0.6)

    def test_a_report_without_the_number_of_ranks_has_its_losses(self):
        report = json.loads((FIXTURES / "import/talp/dlb-3.4.json").read_text().replace("-nan", "0"))
        self.perfkin("import", self.write("talp.json", json.dumps({**report, "popRaw": []})))
        self.assertAlmostEqual(float(self.found()["late_ranks"]["gain_s"]), 2 * (1 - 0.8))  # its elapsed time and load balance

    def test_two_causes_share_a_loss(self):
        """Rank 0 reads for 4 s, and has 4 s more to solve than the rest. Shared out, each would take 1 s."""
        wait = Call("MPI_Barrier", paradigm="mpi", role="barrier", time=[0, 8, 8, 8])
        self.import_calls("two", Call("read_mesh", time=[4, 0, 0, 0]), Call("solve", time=[6, 2, 2, 2]), wait, ranks=4)
        gains = {rule: round(float(row["gain_s"]), 6) for rule, row in self.found("two").items()}
        self.assertEqual(gains, {"serial_rank": 3, "late_ranks": 3})

    def test_ranks_with_different_jobs_have_no_serial_section(self):
        wait = Call("MPI_Barrier", paradigm="mpi", role="barrier", time=[0, 0, 6, 6])
        self.import_calls("coupled", Call("ocean", time=[10, 0, 0, 0]), Call("air", time=[0, 10, 0, 0]), Call("ice", time=[0, 0, 4, 4]), wait, ranks=4)
        self.assertEqual(list(self.found("coupled")), ["late_ranks"])

    @shows("wait_states", "late_receiver")
    def test_scalascas_wait_states(self):
        metrics = (TIME, *(Metric(name, dtype="DOUBLE", unit="sec") for name in ("mpi_latesender", "mpi_latereceiver")))
        receive = Call("halo", Call("MPI_Recv", paradigm="mpi", time=[3, 0], mpi_latesender=[3, 0]))
        self.import_calls("little", Call("solve", time=[97, 100]), receive, metrics=metrics, ranks=2)
        (row,) = self.found("little").values()
        self.assertIn("take 3.00 s, 1.5% of the time", row["finding"])
        self.assertRegex(row["evidence"], "MPI_Recv inside halo.* 3.00 s of late sender")
        send = Call("MPI_Send", paradigm="mpi", time=[5, 0], mpi_latereceiver=[5, 0])
        receive = Call("MPI_Recv", paradigm="mpi", time=[0, 5], mpi_latesender=[0, 5])
        self.import_calls("held", Call("solve", time=[5, 5]), send, receive, metrics=metrics, ranks=2)
        self.assertEqual({rule: float(row["gain_s"]) for rule, row in self.found("held").items()}, {"late_receiver": 5})

    @shows("start_up")
    def test_gains_are_shares_of_the_wall_time_and_a_poor_window_is_not_fine(self):
        self.perfkin("import", self.write("run.txt", otf_cpt(4, 6, 6, 10)), "--set", "wall_s=100")
        self.assertEqual([(row["rule"], round(float(row["gain_share"]), 3)) for row in self.rows("findings")],
                         [("start_up", 0.9), ("transfer", 0.04)])

    def test_the_pop_series_is_limited_by_transfer(self):
        self.perfkin("import", "--app", "data", *self.sample("otf-cpt").iterdir())
        self.assertIn("at 1024x12, limited by MPI transfer", self.found()["scaling"]["finding"])

    def test_keys_lead_from_the_runs_to_the_evidence(self):
        self.perfkin("import", FIXTURES / "import/otf-cpt/phases-2x2.txt", FIXTURES / "import/talp/gpu.txt")
        self.assertIn("$ perfkin findings 1 2", self.text("tui", "--keys", "  <Enter>"))
        self.assertRegex(self.text("tui", "--keys", "j", "findings", 1), r"\n> 2 +Ranks wait")
        self.assertIn("gain <= Tw x (1 - LB x Ser)", self.text("tui", "--keys", "ji", "findings", 1))
        self.assertIn("findings > pop", self.text("tui", "--keys", "<Enter>", "findings", 1))
        self.assertIn("findings > summary", self.text("tui", "--keys", "s", "findings", 1))


class Doubts(FindingsCase):
    @shows("unfinished", "too_short", "warning")
    def test_a_failed_a_short_and_a_doubled_run(self):
        self.perfkin("record", "--", "false", status=1)
        self.assertIn("exit status 1", self.found(1)["unfinished"]["evidence"])
        self.perfkin("set", "--new", "app=brief", "wall_s=0.01")
        self.assertEqual(list(self.found("brief")), ["too_short"])
        self.need("mpirun", FAULTS)
        launch = f"mpirun -n 1 {FAULTS} healthy 1"
        self.perfkin("record", "--app", "twice", "--", "sh", "-c", f"{launch}; {launch}")
        self.assertIn("several MPI jobs", self.found("twice")["warning"]["evidence"])

    def test_an_unmeasured_child_is_doubted_once(self):
        self.perfkin("record", "--", "sh", "-c", "env -u LD_PRELOAD sh -c 'i=0; while [ $i -lt 200000 ]; do i=$((i+1)); done'; true")
        self.assertEqual(list(self.found()), ["unfinished"])
        self.assertNotIn("Partial:", self.text("findings"))

    @shows("shared_cores")
    def test_shared_cores(self):
        cpus = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, cpus)
        self.env["OMPI_MCA_mpi_yield_when_idle"] = "1"
        os.sched_setaffinity(0, {min(cpus)})
        self.assertIn("2 ranks had 1 CPU", self.found(self.record("healthy", ranks=2, size=20))["shared_cores"]["evidence"])

    @shows("off_cpu")
    def test_sleep(self):
        run = self.record("sleep", size=10)
        share = re.search(r"^\(off CPU\) .*? (\d+\.\d)  ", self.text("regions", run), re.M).group(1)
        self.assertIn(f"off the CPU for {share}% ", self.found(run)["off_cpu"]["finding"])

    @shows("poor_proxy")
    def test_a_poor_proxy_whose_parent_is_out_of_scope(self):
        self.need("valgrind")
        for app, *command in (("sort", "sort", 20000), ("spmv", "spmv", 12, 20), ("twin", "sort", 20000)):
            self.perfkin("record", "--app", app, "--set", "parent=sort", "--counters", "sim", "--", EXAMPLES / command[0],
                         *command[1:], env={"OMP_NUM_THREADS": "1"})
        self.assertRegex(self.found("spmv")["poor_proxy"]["finding"], "^spmv is a poor proxy for sort in studies of .*cache")
        self.assertNotIn("poor_proxy", self.found("twin"))


class Faults(FindingsCase):
    needs_quiet = True

    def binding(self, ranks):
        """Beside other load, the kernel may leave two unbound workers on one CPU, and they then wait for each other."""
        return {"OMPI_MCA_hwloc_base_binding_policy": "hwthread"} if ranks > 1 else {"OMP_PROC_BIND": "true"}

    def measure(self, mode, **scale):
        if scale.get("ranks", 1) * scale.get("threads", 1) > 1:
            self.need_two_cpus()
        return self.found(self.record(mode, **scale))

    def check(self, rule, words, mode, gain=None, **scale):
        found = self.measure(mode, **scale)
        window_s = float(self.rows("scaling", "--clock", "window")[-1]["runtime_s"])
        with self.timing():  # each of these rules goes by a share of the time
            self.assertIn(rule, found)
            self.assertIn(words, found[rule]["finding"])
            if gain is not None:
                self.assertAlmostEqual(float(found[rule]["gain_s"]) / window_s, gain, delta=0.06, msg=found)

    def check_healthy(self, **scale):
        found = self.measure("healthy", size=self.by_try(600, 2000, 4000), **scale)
        finding = self.page("findings")["finding"]
        with self.timing():
            self.assertEqual(found, {}, "this needs two idle cores" if "off_cpu" in found else None)
            self.assertRegex(finding, r"^integrate takes .*; no loss of time stands out\.$")

    def check_uneven(self, rule, words, mode, **scale):
        """One worker does 85% of the work where each could do 50%, so 35 / 85 of the time is lost."""
        self.check(rule, words, mode, gain=35 / 85, size=self.by_try(300, 1000, 3000), **scale)

    def test_healthy_ranks_trigger_nothing(self):
        self.check_healthy(ranks=2)

    def test_healthy_threads_trigger_nothing(self):
        self.check_healthy(threads=2)

    @shows("late_ranks")
    def test_a_late_rank(self):
        self.check_uneven("late_ranks", "Rank 1 is late", "late", ranks=2)

    @shows("serial_rank")
    def test_work_of_one_rank(self):
        self.check_uneven("serial_rank", "rank 0 alone runs", "serial-rank", ranks=2)

    @shows("serial_thread")
    def test_work_of_one_thread(self):
        self.check_uneven("serial_thread", "one thread", "serial-thread", threads=2)

    def test_where_waiting_may_have_passed_for_work_balance_is_not_checked(self):
        self.measure("sleep", ranks=2, size=10)
        fine, _, unchecked = " ".join(self.text("findings").split()).partition("Found fine")[2].partition("Not checked")
        self.assertNotIn("balance of ranks", fine)
        with self.timing():
            self.assertRegex(unchecked, "balance of ranks[^:]*: needs sight of all waiting")

    @shows("small_messages")
    def test_small_messages(self):
        self.check("small_messages", "small messages", "small", ranks=2)

    @shows("transfer")
    def test_large_messages(self):
        self.check("transfer", "Communication takes time", "bulk", ranks=2, size=50)

    @shows("cut_log")
    def test_a_small_log(self):
        self.check("cut_log", "covers only", "small", ranks=2, options=["--log-budget", "300K"])
        self.assertIn("unless a warning names another cause", " ".join(self.text("findings", self.rows("runs")[-1]["id"]).split()))

    @shows("locks")
    def test_a_lock(self):
        self.check("locks", "!$omp critical", "lock", threads=2)

    @shows("uneven_threads")
    def test_uneven_threads(self):
        self.check("uneven_threads", "uneven work", "uneven", threads=2)

    @shows("below_roof")
    def test_a_kernel_below_its_roof(self):
        self.perfkin("machine", "box", "--ceiling", "fp64=50", "--ceiling", "dram=10", "--threads", 1)
        self.check("below_roof", "kernel chain", "latency", size=20, options=["--set", "machine=box"])
