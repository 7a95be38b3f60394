"""Machines: measured, typed and imported."""
import ast
import csv
import os
import subprocess
import sys

from cluster import SlurmCase
from harness import FIXTURES, Case, wait_until

IMPORTS = FIXTURES / "import"


def values(rows):
    return {(row["ceiling"], row["threads"]): float(row["value"]) for row in rows}


class Measured(Case):
    def keep_to(self, count):
        allowed = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, allowed)
        os.sched_setaffinity(0, sorted(allowed)[:count])
        return min(count, len(allowed))

    def test_it_measures_one_thread_and_all_under_the_name_that_record_gives(self):
        count = self.keep_to(2)
        rows = self.rows("machine", "--measure", "--quick")
        self.assertEqual(list(rows[0])[:4], ["ceiling", "threads", "value", "unit"])
        for name, unit in ("fp64", "GFLOP/s"), ("fp32", "GFLOP/s"), ("dram", "GB/s"):
            self.assertEqual({(row["threads"], row["unit"]) for row in rows if row["ceiling"] == name},
                             {("1", unit), (str(count), unit)})
        self.perfkin("record", "--", "true")
        self.assertEqual({run["machine"] for run in self.rows("runs")}, {rows[0]["machine"]})
        self.assertEqual(self.rows("machine", "true"), rows)

    def test_it_keeps_to_its_cpu_and_says_that_it_was_shared(self):
        self.keep_to(1)
        with subprocess.Popen([sys.executable, "-c", "print(flush=True)\nwhile True: pass"], stdout=subprocess.PIPE) as rival:
            try:
                rival.stdout.readline()
                page = self.page("machine", "--measure", "--quick", "--vectors", "portable", "oak")
            finally:
                rival.kill()
        self.assertEqual({(row["threads"], row["how"].split()[0]) for row in page["rows"]}, {(1, "portable")})
        with self.timing():
            self.assertIn("The cores were shared", " ".join(page["notes"]))

    def test_loops_that_are_too_narrow_give_no_peaks(self):
        self.need("cc")
        self.keep_to(1)
        source = self.write("sve.c", "int prctl(int option) { return option == 51 ? 256 : 0; } // PR_SVE_GET_VL\n")
        subprocess.run(["cc", "-shared", "-fPIC", source, "-o", self.directory / "sve.so"], check=True)
        self.perfkin("machine", "--measure", "--quick", env={
            "LD_PRELOAD": str(self.directory / "sve.so"), "ASAN_OPTIONS": self.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"})
        page = self.page("machine")
        self.assertEqual({row["ceiling"] for row in page["rows"]}, {"dram"})
        self.assertIn("no loops for this processor's wide SVE", " ".join(page["notes"]))

    def test_the_tui_measures_in_a_job(self):
        self.keep_to(1)
        self.assertIn("Measure this host", self.text("tui", "--keys", ":machine<Enter>M"))
        self.assertEqual(self.rows("jobs"), [])
        self.assertIn("started job 1", self.text("tui", "--keys", ":machine --measure --quick oak<Enter>"))
        self.assertIn("elm reaches", self.text("machine", "--measure", "--quick", "--background", "--wait", "elm"))
        wait_until(lambda: {job["state"] for job in self.rows("jobs")} == {"done"}, "the jobs")
        self.assertEqual({row["machine"] for row in self.rows("machine")}, {"oak", "elm"})

    def test_a_measurement_can_be_run_again(self):
        self.keep_to(1)
        self.text("machine", "--measure", "--quick", "--background", "--wait", "elm")
        self.assertIn("leave out --resume", self.refused("rerun", 1, "--resume"))
        self.assertIn("started job 2", self.perfkin("rerun", 1).stderr)
        wait_until(lambda: [job["state"] for job in self.rows("jobs")] == ["done"] * 2, "the second job")
        self.assertEqual([run["machine"] for run in self.rows("runs")], ["elm"] * 2)

    def test_a_job_script_asks_for_a_whole_node_unless_told_otherwise(self):
        self.assertIn("#SBATCH --exclusive\n", self.text("machine", "--measure", "--print"))
        self.assertNotIn("exclusive", self.text("machine", "--measure", "--print", "--sbatch", "cpus-per-task=4"))


class ThroughSlurm(SlurmCase):
    def test_the_job_stores_the_machine_under_the_clusters_name(self):
        rows = self.rows("machine", "--measure", "--quick", "--slurm", "--wait")
        self.assertRegex(self.slurm("scontrol", "show", "config"), rf"ClusterName *= {rows[0]['machine']}\n")
        self.assertIn(("fp64", "1"), values(rows))


class Typed(Case):
    def test_the_newest_value_holds_until_it_is_removed(self):
        page = self.page("machine", "oak", "--ceiling", "FP64=2.4TFLOP/s", "--ceiling", "hbm=200")
        self.assertIn("below 12", page["finding"])
        self.assertIn("TDP 350 W", self.text("machine", "oak", "--tdp", "350"))
        for dram in 100, 150, 100:
            self.assertEqual(values(self.rows("machine", "oak", "--ceiling", f"dram={dram}")),
                             {("fp64", ""): 2400, ("dram", ""): dram})
        self.perfkin("remove", "5", "--yes")
        self.assertEqual(values(self.rows("machine", "OAK"))["dram", ""], 150)

    def test_mistakes_are_refused_and_store_nothing(self):
        for wrong, cause in {"dram": "NAME=NUMBER", "dram=1,5": "NAME=NUMBER", "dram=0": "above 0", "darm=5": "none of",
                             "fp64=5GB/s": "no unit for", "l1=5GiB": "no unit for", "fp64=5flops": "no unit for"}.items():
            self.assertIn(cause, self.refused("machine", "oak", "--ceiling", wrong, status=2))
        self.assertIn("need --measure", self.refused("machine", "--slurm", status=2))
        self.assertIn("no known machine", self.refused("machine", "oak"))
        self.assertEqual(self.rows("runs"), [])

    def test_views_of_applications_pass_over_machines(self):
        self.perfkin("import", self.write("runs.csv", "app,ranks,wall_s\nlj,4,2.5\n"))
        self.perfkin("machine", "oak", "--tdp", "100")
        self.assertIn("lj", self.page("summary")["context"])
        self.assertEqual(self.page("runs")["finding"], "2 runs of 1 application and 1 machine.")
        self.assertIn("tdp_w", self.text("summary", "2"))


class Imported(Case):
    def imported(self, path, *options):
        self.perfkin("import", path, "--app", path.stem, *options)
        return values(self.rows("machine", path.stem))

    def test_the_fixtures(self):
        self.perfkin("import", *(IMPORTS / name for name in ("ert/roofline.json", "carm", "rocprof-roofline", "ceilings")))
        wanted = {
            "alder": {("fp64", "8"): 200, ("fp32", "8"): 400, ("l1", "8"): 800.5, ("l2", "8"): 400, ("dram", "8"): 50},
            "birch": {("fp64", "4"): 160.5, ("l1", "4"): 900.5, ("l2", "4"): 400.25, ("dram", "4"): 35.5,
                      ("fp32", "1"): 80.25, ("l1", "1"): 225.5, ("l2", "1"): 100.25, ("dram", "1"): 12.5},
            "cedar": {("fp64", ""): 10000.5, ("fp32", ""): 20000.5, ("mfma_f64", ""): 40000.5, ("lds", ""): 9000.5,
                      ("dram", ""): 1100.5},
            "elm": {("fp64", ""): 7500, ("dram", ""): 900}}
        self.assertEqual({name: values(self.rows("machine", name)) for name in wanted}, wanted)
        self.assertIn("Of 5 machines, cedar has the highest FP64 peak", self.page("machine")["finding"])
        self.assertIn("birch reaches", self.text("tui", "--keys", "j<Enter>", "machine"))
        self.perfkin("--store", "other", "import", self.write("all.csv", self.text("machine", "--format", "csv")))
        self.assertEqual({name: values(self.rows("--store", "other", "machine", name)) for name in wanted}, wanted)

    def test_ert_samples(self):
        for path in sorted(self.sample("ert").iterdir()):
            pairs = ast.literal_eval(self.expected(f"ert/{path.name}")["empirical ceilings"])
            self.assertEqual({name: value for (name, _), value in self.imported(path).items()},
                             {name.lower().replace("gflops", "fp64"): value for name, value in pairs})

    def test_carm_sample(self):
        path = self.sample("carm/marenostrum5.csv")
        rows = list(csv.reader(path.read_text().splitlines()))[2:]
        self.assertEqual(self.imported(path), {
            (name, threads): max(float(row[column]) for row in rows if row[3] == threads)
            for name, column in {"l1": 9, "l2": 11, "l3": 13, "dram": 15, "fp64": 19}.items() for threads in ("1", "56")})

    def test_rocprof_sample(self):
        found = self.imported(self.sample("rocprof/mi200-roofline.csv"))
        self.assertEqual(len(found), 11)
        self.assertEqual([found[name, ""] for name in ("dram", "l2", "lds", "fp64", "mfma_i8")],
                         [1388.7948, 5016.1738, 17715.307, 20272.682, 166413.58])
