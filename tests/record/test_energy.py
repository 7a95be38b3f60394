"""Energy: recorded from a pretended powercap tree, imported, typed and estimated; and its view."""
import os
import subprocess

from harness import BUILD, ENVIRONMENT, PERFKIN, Case
from hosts import Hosts
from marking import MARKED, Marking

# Two packages of 60 and 40 W with 10 and 5 W of DRAM; the other zones repeat parts of these.
ZONES = {"intel-rapl:0": ("package-0", 60), "intel-rapl:0:0": ("core", 45), "intel-rapl:0:1": ("dram", 10),
         "intel-rapl:1": ("package-1", 40), "intel-rapl:1:0": ("dram", 5), "intel-rapl:2": ("psys", 200),
         "intel-rapl-mmio:0": ("package-0", 60), "intel-rapl-mmio:0:0": ("dram", 10)}
WATTS = 115

GRID = """app,threads,ghz,repeat,wall_s,Energy (kJ),flops
cg,1,1.2,1,100,5,1e9
cg,1,2.4,1,50,4.5,2e9
cg,4,1.2,1,30,2.1,4e9
cg,4,1.2,2,30,2.4,4e9
cg,4,1.2,3,30,2.0,4e9
cg,4,2.4,1,20,2.52,5e9
"""


class Recorded(Marking):
    def pretend(self, zones=None, range_uj=262143328850):
        for zone, (name, watts) in (ZONES if zones is None else zones).items():
            for file, content in (("name", name), ("energy_uj", watts), ("max_energy_range_uj", range_uj)):
                self.write(f"powercap/{zone}/{file}", f"{content}\n")
        self.env.update(LD_PRELOAD=str(BUILD / "tests" / "doubles" / "powercap.so"),
                        DOUBLE_POWERCAP=str(self.directory / "powercap"),
                        ASAN_OPTIONS=ENVIRONMENT["ASAN_OPTIONS"] + ":verify_asan_link_order=0")

    def regions(self):
        return {row["region"]: row for row in self.rows("energy", "--regions")}

    def assert_power(self, row, watts=WATTS):
        with self.timing():
            self.assertAlmostEqual(float(row["power_w"]) / watts, 1, delta=0.1)

    def test_packages_and_dram_count_once_through_several_wraps_on_one_cpu(self):
        self.need("taskset")
        self.pretend(range_uj=50_000_000)
        self.record("taskset", "-c", min(os.sched_getaffinity(0)), "sleep", 2)
        row = self.regions()["all"]
        self.assert_power(row)
        self.assertGreaterEqual(float(row["time_s"]), 2)
        with self.timing():
            self.assertAlmostEqual(float(row["dram_j"]) / float(row["package_j"]), 0.15, delta=0.01)
        self.assertIn("node-wide", " ".join(self.page("energy")["notes"]))
        self.assertIn("powercap, node-wide", self.text("summary"))
        self.assertEqual([len(self.rows("runs", term)) for term in ("power_w=100..130", "power_w=130..")], [1, 0])

    def test_two_ranks_count_their_node_once(self):
        self.pretend()
        self.need("mpirun.mpich")
        self.record("mpirun.mpich", "-n", 2, "sleep", 0.4)
        row = self.regions()["all"]
        self.assert_power(row)
        self.assertEqual(row["nodes"], "1")

    def test_nodes_add_up_and_one_without_counters_makes_an_estimate(self):
        self.need("mpirun.mpich")
        hosts = Hosts(self)
        self.pretend()
        for source in ("powercap", "estimate (powercap)"):
            subprocess.run([*hosts.enter("head"), PERFKIN, "record", "--", "mpirun.mpich", "-launcher", "rsh",
                            "-launcher-exec", hosts.shell, "-hosts", "alpha:2,beta:1", "-n", "3", "sleep", "0.8"],
                           env=self.env, stdin=subprocess.DEVNULL, capture_output=True, check=True, timeout=120)
            row = self.regions()["all"]
            self.assertEqual((row["source"], row["nodes"]), (source, "2"))
            with self.timing():
                self.assertAlmostEqual(float(row["power_w"]) / WATTS, 2, delta=0.4)
            hosts.run("beta", f"mount -t tmpfs tmpfs {self.directory}/powercap")

    def test_a_region_includes_its_children_and_short_ones_are_estimates(self):
        self.pretend()
        self.record(MARKED / "marked")
        regions = self.regions()
        self.assertEqual({row["source"] for row in regions.values()}, {"powercap"})
        self.assert_power(regions["outer"])
        with self.timing():
            self.assertGreater(float(regions["inner"]["energy_j"]), 0.08 * WATTS)
            self.assertGreater(float(regions["outer"]["energy_j"]), float(regions["inner"]["energy_j"]) + 0.08 * WATTS)
        self.record(MARKED / "marked", "threads")
        self.assertEqual(self.regions()["often"]["source"], "estimate (by time)")

    def test_a_region_marked_all_is_not_the_whole_run(self):
        self.pretend()
        self.record(MARKED / "marked", "script", input="+all -all")
        self.assertEqual(set(self.regions()), {"all", "all (marked)"})

    def test_a_killed_program_keeps_its_energy(self):
        self.pretend()
        self.record(MARKED / "marked", "signal", 9, status=137)
        regions = self.regions()
        with self.timing():
            self.assertGreater(float(regions["all"]["energy_j"]), 0.38 * WATTS)
        self.assertEqual(regions["asleep"]["source"], "estimate (by time)")

    def test_a_counter_that_is_reset_gives_no_energy(self):
        self.pretend(range_uj=2**60)
        self.write("idle", "0\n")
        self.assertIn("a counter was reset", self.record("mv", "idle", "powercap/intel-rapl:1/energy_uj").stderr)
        self.assertIn("no run in scope has energy", self.refused("energy"))

    def test_doctor_says_why_not_and_then_nothing_is_recorded(self):
        for zones, status, words in (({}, "no", "intel_rapl_msr"),
                                     ({"intel-rapl:0": ("package-0", 0)}, "no", "stand still"),
                                     ({"intel-rapl:0": ("package-0", 60)}, "limited", "not of DRAM"),
                                     (ZONES, "ok", "2 packages and of DRAM"),
                                     ({"intel-rapl:1": ("package-1", "denied")}, "no", "ask an administrator")):
            self.pretend(zones)
            check = next(row for row in self.rows("doctor") if row["check"] == "energy")
            self.assertEqual(check["status"], status)
            self.assertIn(words, check["found"] + check["remedy"])
        self.record("sleep", 0.05)
        self.assertIn("no run in scope has energy", self.refused("energy"))


class Sources(Case):
    def numbers(self, *columns):
        row = self.rows("energy", "--regions")[0]
        return (row["source"], *(round(float(row[column]), 6) for column in columns))

    def test_typed_energy_wins_over_the_design_power_which_is_an_estimate(self):
        self.perfkin("set", "--new", "app=cg", "wall_s=10", "ranks=8", "nodes=2", "tdp_w=200")
        self.assertEqual(self.numbers("energy_j", "power_w"), ("estimate (TDP)", 4000, 400))
        self.assertIn("an estimated 4000 J", self.page("energy")["finding"])
        self.assertIn("estimate (TDP)", self.text("summary"))
        self.assertIn("edp_js", self.refused("runs", "edp_js=1.."))
        self.perfkin("set", 1, "energy_j=2500", "flops=5e11")
        self.assertEqual(self.numbers("energy_j", "power_w", "edp_js", "per_watt", "per_node"),
                         ("typed", 2500, 250, 25000, 2, 250))

    def test_the_design_power_of_the_machine(self):
        self.perfkin("set", "--new", "app=cg", "wall_s=10", "machine=box")
        self.perfkin("machine", "box", "--tdp", 150)
        self.assertEqual(self.numbers("energy_j"), ("estimate (TDP)", 1500))

    def test_a_tag_that_is_no_number_is_named(self):
        self.perfkin("set", "--new", "app=cg", "wall_s=10", "energy_j=lots")
        self.assertIn("energy_j of run 1", self.refused("energy"))

    def test_perf_without_its_cores(self):
        self.perfkin("import", self.write("perf.txt", """
 Performance counter stats for 'system wide':

            120.50 Joules power/energy-pkg/
             80.00 Joules power/energy-cores/
             19.50 Joules power/energy-ram/

       2.000000000 seconds time elapsed
"""))
        self.assertEqual(self.numbers("energy_j", "power_w", "dram_j"), ("perf", 140, 70, 19.5))

    def test_likwid_by_region(self):
        self.perfkin("import", self.write("likwid.csv", "".join(f"""TABLE,Region {name},Group 1 Raw,ENERGY,3
Region Info,HWThread 0,HWThread 1
RDTSC Runtime [s],2,2
call count,1,1
Event,Counter,HWThread 0,HWThread 1
PWR_PKG_ENERGY,PWR0,{joules},0
PWR_PP0_ENERGY,PWR1,30,0
PWR_DRAM_ENERGY,PWR3,10,0
""" for name, joules in (("solve", 190), ("setup", 90)))))
        self.assertEqual([(row["region"], float(row["energy_j"]), float(row["power_w"])) for row in self.rows("energy")],
                         [("all", 300, 75), ("solve", 200, 100), ("setup", 100, 50)])

    def test_papi_counts_nanojoules_once_a_node(self):
        self.perfkin("import", self.write("papi.csv", "app,ranks,nodes,wall_s,rapl:::PACKAGE_ENERGY:PACKAGE0,"
                                                      "rapl:::PACKAGE_ENERGY:PACKAGE1\ncg,8,2,1,5e10,4e10\n"))
        self.assertEqual(self.numbers("energy_j"), ("PAPI", 180))


class Configurations(Case):
    def setUp(self):
        super().setUp()
        self.perfkin("import", self.write("grid.csv", GRID))

    def test_repeats_collapse_and_the_best_depends_on_the_metric(self):
        rows = self.rows("energy")
        self.assertEqual([rows[0][column] for column in ("run", "energy_j", "energy_min_j", "energy_max_j", "repeats", "best")],
                         ["threads=4 ghz=1.2", "2100", "2000", "2400", "3", "1"])
        self.assertIn("50.0% longer than threads=4 ghz=2.4, which uses 20.0% more", self.page("energy")["finding"])
        for metric, best, cell in (("energy", "threads=4 ghz=1.2", "2100*"), ("edp", "threads=4 ghz=2.4", "50400*"),
                                   ("power", "threads=1 ghz=1.2", "50.00*"), ("per-watt", "threads=4 ghz=1.2", "0.05714*")):
            self.assertTrue(self.page("energy", "--metric", metric)["finding"].startswith(best), metric)
            self.assertIn(cell, self.text("energy", "--metric", metric))

    def test_axes_are_chosen_unaided_or_by_flag(self):
        self.assertIn("threads (down) and ghz (across)", self.text("energy"))
        self.assertIn("ghz (down) and threads (across)", self.text("energy", "--rows", "ghz"))
        self.assertIn("choose from threads, ghz", self.refused("energy", "--rows", "size", status=2))

    def test_a_named_rate(self):
        self.assertEqual(self.rows("energy", "--performance", "flops")[0]["per_node"], "4000000000")
        self.assertIn("'speed'", self.refused("energy", "--performance", "speed", status=2))

    def test_keys_step_explain_and_open(self):
        self.assertIn("lowest mean power", self.text("tui", "--keys", "]", "energy"))
        self.assertIn("2000 / 30.00 = 66.67 W", self.text("tui", "--keys", "i", "energy"))
        self.assertIn("cg used 2000 J", self.text("tui", "--keys", "<Enter>", "energy"))
