"""The importers of mpiP, TAU and Caliper. Every fixture is two ranks of 10 s, with 2 s and 6 s in MPI."""
import gzip
import json
import re
import shutil
from pathlib import Path

from harness import FIXTURES, Case

MPIP = FIXTURES / "import/mpip/ring.mpiP"
TAU = FIXTURES / "import/tau/ring"
CALI = FIXTURES / "import/caliper/ring.cali"
JSON = FIXTURES / "import/caliper-json/ring.json"
FILES = (MPIP, TAU / "MULTI__TIME/profile.0.0.0", CALI, JSON)


class Summaries(Case):
    def load(self, path):
        """Imports into an empty store, and returns the time of each region."""
        shutil.rmtree(self.store, ignore_errors=True)
        if Path(path).suffix == ".json":
            self.need_built_with("jansson")
        result = self.perfkin("import", path)
        self.messages = result.stdout + result.stderr
        self.regions = {row["region"]: row for row in self.rows("regions", 1)}
        return {name: round(float(row["time_s"]), 9) for name, row in self.regions.items() if row["time_s"]}

    def pop(self, metric):
        value = next(row["value"] for row in self.rows("pop", 1) if row["metric"] == metric)
        return round(float(value), 6) if value else None

    def test_mpip(self):
        self.assertEqual(self.load(MPIP), {"(outside MPI)": 12, "MPI_Send": 6, "MPI_Barrier": 2})
        self.assertEqual([self.regions["MPI_Send"][key] for key in ("group", "visits", "bytes_sent")], ["mpi", "8", "64"])
        self.assertEqual((self.pop("parallel"), self.pop("load_balance")), (0.6, 0.75))
        self.assertNotIn("contradicts", self.messages)

    def test_concise_mpip_has_no_load_balance(self):
        self.assertEqual(self.load(MPIP.with_name("concise.mpiP")),
                         {"(outside MPI)": 12, "MPI_Send": 6, "(unlisted MPI calls)": 2})
        self.assertEqual((self.pop("parallel"), self.pop("load_balance")), (0.6, None))

    def test_tau_counts_call_paths_once(self):
        packed = self.directory / "packed"
        for path in TAU.glob("*/*"):
            self.write(f"packed/{path.parent.name}/{path.name}.gz", gzip.compress(path.read_bytes()))
        for directory in (TAU, packed):
            self.assertEqual(self.load(directory), {".TAU application": 2, "solve": 10, "MPI_Send": 8})
            self.assertEqual(self.regions["MPI_Send"]["visits"], "8")
            self.assertEqual((self.pop("parallel"), self.pop("load_balance")), (0.6, 0.75))
            self.assertIn("counters", self.text("runs"))

    def test_tau_misses_a_rank(self):
        self.write("run/profile.1.0.0", FILES[1].read_bytes())
        self.load(self.directory / "run")
        self.assertIn("Only 1 of at least 2 ranks", self.messages)

    def test_caliper_derives_exclusive_times(self):
        self.assertEqual(self.load(CALI), {"step<a,b=1>": 12, "MPI_Send": 8})
        self.assertEqual((self.pop("parallel"), self.pop("load_balance")), (0.6, None))
        self.assertEqual(self.load(JSON), {"main": 12, "MPI_Send": 8})
        self.assertEqual((self.pop("parallel"), self.pop("load_balance")), (0.6, 0.75))

    def test_caliper_node_of_another_column(self):
        self.load(JSON)
        odd = self.write("odd.json", JSON.read_text().replace('"column": "path"', '"column": "other"'))
        self.assertIn("row 1 of data", self.refused("import", odd))

    def test_contradictions_are_noted(self):
        for path, old, new in ((MPIP, "2    20.00", "3    20.00"), (MPIP, "600      500", "990      900"),
                               (CALI, "6.0=4.0", "16.0=14.0")):
            self.load(self.write("odd", path.read_text().replace(old, new)))
            self.assertIn("contradicts itself", self.messages)

    def test_files_as_people_save_them(self):
        for path in FILES:
            clean, text = self.load(path), path.read_text()
            messy = "\ufeffjob 7 starts\n" + text.replace("\n", "\r\n\r\n") + "\njob 7 ends\n"
            self.assertEqual(self.load(self.write("job.out", messy)), clean, path.name)

    def test_truncated_files(self):
        for path in FILES:
            text = path.read_text()
            for share in (0.55, 0.7, 0.9):
                with self.subTest(file=path.name, share=share):
                    self.assertIn("truncated", self.refused("import", self.write("cut", text[:int(len(text) * share)])))

    def test_real_mpip(self):
        for path in sorted(self.sample("mpip").glob("*.mpiP")):
            (expected,) = self.expected(f"mpip/{path.name}").values()
            ranks, percent, balance = map(float, expected.split(";"))
            times = self.load(path)
            self.assertNotIn("contradicts", self.messages)
            self.assertEqual(float(self.rows("pop", 1)[0]["ranks"]), ranks)
            self.assertAlmostEqual(self.pop("load_balance"), balance, delta=0.0006)
            self.assertAlmostEqual(100 - 100 * times["(outside MPI)"] / sum(times.values()), percent, delta=0.05)

    def test_real_tau(self):
        for name in ("cpi-mpi4", "hybrid"):
            total = 0
            for path in sorted(self.sample(f"tau/{name}").glob("profile.*")):
                inclusive = float(re.search(r'^"\.TAU application" \S+ \S+ \S+ (\S+)', path.read_text(), re.M)[1]) / 1e6
                self.assertAlmostEqual(sum(self.load(path).values()), inclusive, places=6)
                total += inclusive
            self.assertAlmostEqual(sum(self.load(self.sample(f"tau/{name}")).values()), total, places=6)

    def test_real_caliper_json(self):
        for path in sorted(self.sample("caliper").glob("*.json")):
            table = json.loads(path.read_text())
            total = sum(row[table["columns"].index("sum#time.duration")] for row in table["data"])
            self.assertAlmostEqual(sum(self.load(path).values()), total / 1e6, places=6)

    def test_real_cali(self):
        columns = {"lulesh-aggregated": ("sum#time.duration", 1), "rajaperf-topdown": ("sum#sum#time.duration.ns", 1e-9),
                   "sw4-cuda": ("inclusive#scale#sum#cupti.host.duration", 1)}
        for path in sorted(self.sample("caliper").rglob("*.cali")):
            column, scale = columns.get(path.stem, ("sum#inclusive#sum#time.duration", 1))
            total = cali_total(path, column) * scale
            with self.subTest(file=path.name):
                self.assertAlmostEqual(sum(self.load(path).values()), total, delta=1e-5 * total)


def cali_total(path, column):
    """The sum of an exclusive column, or of an inclusive one over the outermost regions."""
    nodes, total = {}, 0

    def depth(node):
        if node not in nodes:
            return 0
        name = nodes.get(nodes[node]["attr"], {}).get("data")
        is_region = name in ("annotation", "function", "loop", "mpi.function", "cupti.runtimeAPI")
        return is_region + depth(nodes[node].get("parent"))

    for line in path.read_text().splitlines():
        record = dict(field.split("=", 1) for field in re.split(r"(?<!\\),", line))
        if record["__rec"] == "node":
            nodes[record["id"]] = record
        elif record["__rec"] == "ctx" and "attr" in record:
            values = dict(zip((nodes[key]["data"] for key in record["attr"].split("=")), record["data"].split("=")))
            if "inclusive" not in column or sum(map(depth, record.get("ref", "").split("="))) <= 1:
                total += float(values.get(column, 0))
    return total
