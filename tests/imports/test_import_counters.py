"""The importers of perf stat, PAPI's high-level output, LIKWID and LDMS. The fixtures' counts are invented."""
import collections
import csv
import json
import math
import random
import re
import shutil
import subprocess
from pathlib import Path

from harness import Case

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures" / "import"
FORMATS = ("perf-stat", "papi-hl", "likwid", "ldms")


class CounterCase(Case):
    def load(self, path):
        """The summaries of the file's runs, each as {section: {name: value or text}}."""
        shutil.rmtree(self.store, ignore_errors=True)
        self.perfkin("import", path)
        return [self.facts(row["id"]) for row in sorted(self.rows("runs"), key=lambda row: int(row["id"]))]

    def facts(self, run):
        facts = collections.defaultdict(dict)
        for row in self.rows("summary", run):
            value = float(row["value"]) if row["value"] else row["text"] or None
            facts[row["section"]].setdefault(row["name"], value)
        for section, name in (("attribute", "file"), ("run", "created"), ("run", "uuid")):
            facts[section].pop(name, None)
        return facts

    def by_rank(self, metric):
        return sorted(float(row["value"]) for row in self.rows("ranks", "1", "--metric", metric))


class PerfStat(CounterCase):
    def test_text_in_another_locale(self):
        run, = self.load(FIXTURES / "perf-stat/german.txt")
        self.assertEqual(run["counter"], {"task-clock": 2000.5e6, "cpu_core/cycles/": 4e9, "cpu_atom/cycles/": 1e9,
                                          "cpu_core/instructions/": 6e9, "branch-misses": 1234, "LLC-loads": None})
        self.assertEqual([run["run"][key] for key in ("app", "problem", "wall_s")], ["heat", "64", 2.125])
        self.assertEqual(run["figure"]["perf.cpu_core_instructions.insn_per_cycle"], 1.5)
        self.assertRegex(" ".join(run["note"].values()), "estimates.* 50.0%")

    def test_decimal_commas_in_csv_and_json(self):
        run, = self.load(FIXTURES / "perf-stat/decimal-comma.csv")
        self.assertEqual(run["counter"], {"task-clock": 1.5e6, "cycles": 3000, "branches": None})
        self.assertEqual(run["attribute"]["counters_multiplexed"], "yes")
        run, = self.load(FIXTURES / "perf-stat/decimal-comma.jsonl")
        self.assertEqual(run["counter"], {"cycles": 3000, "branches": 600, "LLC-loads": None})

    def test_intervals_add_up_for_each_cpu(self):
        run, = self.load(FIXTURES / "perf-stat/intervals-per-cpu.csv")
        self.assertEqual(run["counter"], {"cycles": 9000, "cpu/event=0xd1,umask=0x20/": 90})
        self.assertEqual((run["run"]["wall_s"], self.by_rank("cycles")), (2, [3000, 6000]))

    def test_appended_output_is_several_runs(self):
        for name in ("decimal-comma.csv", "decimal-comma.jsonl", "intervals-per-cpu.csv", "german.txt"):
            text = (FIXTURES / "perf-stat" / name).read_text()
            again = re.sub(r"\b(300|100|1\.23)\d\b", r"\g<1>7", text)
            self.assertEqual(len(self.load(self.write("twice", text + again))), 2, name)

    def test_a_damaged_row_is_not_passed_over(self):
        text = (FIXTURES / "perf-stat/intervals-per-cpu.csv").read_text()
        for cell in ("oops", "4.000"):
            self.assertIn("line 8: the row is not", self.refused("import", self.write("a", text.replace("4000", cell))))

    def test_a_table_with_a_header_is_not_claimed(self):
        table = self.write("a.csv", "ranks,version,app,steps,time\n4,v1,heat,100,12.50\n")
        self.assertNotIn("(perf-stat)", self.perfkin("import", table, status=None).stderr)

    def test_any_grouping_of_digits(self):
        generator = random.Random(5)
        for mark in (",", ".", "'", "\u202f", "\u00a0", "\u2019", ""):
            counts = {f"event{i}": generator.randrange(10 ** (i + 1)) for i in range(15)}
            lines = [f"{count:20,}      {name}".replace(",", mark) for name, count in counts.items()]
            run, = self.load(self.write("out", "\n".join([" Performance counter stats for 'a':", *lines, ""])))
            self.assertEqual(run["counter"], counts, repr(mark))

    def test_angles_divide_by_the_cycles(self):
        for name, branches, misses in (("a", 300, 0), ("b", 500, 500)):
            self.perfkin("import", self.write(name + ".csv", "".join(
                f"{count},,{event},1000,100.00,,\n"
                for event, count in (("cycles", 1000), ("branches", branches), ("cache-misses", misses), ("cs", 99)))))
        self.assertRegex(self.text("angles", "--format", "csv"), r"\b(45\b|44\.9999)")

    def test_the_installed_perf(self):
        self.need("perf")
        for options in ([], ["-x,"], ["-x;", "-r2"], ["-j"], ["-r2"], ["-I", "20"], ["-I", "20", "-x,"]):
            path = self.directory / "perf.out"
            done = subprocess.run(["perf", "stat", *options, "-e", "page-faults", "-o", path, "sleep", "0.05"],
                                  capture_output=True, env={**self.env, "LC_ALL": "C"})
            if done.returncode:
                self.skipTest("perf may not count here, or lacks an option")
            counts = re.findall(r'(\d+)(?:\.0+", "unit" : "", "event" : "|[ ,;]+)page-faults', path.read_text())
            run, = self.load(path)
            self.assertEqual(list(run["counter"].values()), [sum(map(int, counts))], options)


class OtherTools(CounterCase):
    def test_papi_regions_nest_and_ranks_average(self):
        run, = self.load(FIXTURES / "papi-hl/nested")
        self.assertEqual(run["counter"], {"PAPI_TOT_CYC": 7500, "PAPI_L2_DCM": 50})
        self.assertEqual((run["run"]["ranks"], run["run"]["wall_s"], self.by_rank("time")), (2, 10, [5, 10]))
        self.assertEqual(self.by_rank("visits"), [3, 3])
        self.assertEqual({row["region"] for row in self.rows("regions", "1")}, {"solve", "halo"})

    def test_likwid_threads(self):
        run, = self.load(FIXTURES / "likwid/marker-threads.txt")
        self.assertEqual(run["counter"], {"CPU_CLK_UNHALTED_CORE": 4000, "L1D_REPLACEMENT": 40, "L1D_M_EVICT": None})
        self.assertEqual((run["run"]["threads"], self.by_rank("time")), (2, [1.5, 2.5]))

    def test_likwid_groups_are_passes(self):
        run, = self.load(FIXTURES / "likwid/two-groups.csv")
        cycles = [row["value"] for row in self.rows("summary", "1")
                  if (row["section"], row["name"]) == ("counter", "CPU_CLK_UNHALTED_CORE")]
        self.assertEqual((cycles, run["run"]["wall_s"]), (["1000", "2000"], 4))
        self.assertEqual((run["figure"]["likwid.cpi"], run["figure"]["likwid.cpi_group2"]), (0.1, 0.2))

    def test_ldms_slots_a_reset_and_a_header_file(self):
        run, = self.load(FIXTURES / "ldms/papi-slots.csv")
        self.assertEqual(run["counter"], {"PAPI_TOT_CYC": 8000, "MISS_L2": 80})
        self.assertEqual((run["run"]["wall_s"], self.by_rank("PAPI_TOT_CYC")), (4, [4000, 12000]))
        header, rows = (FIXTURES / "ldms/papi-slots.csv").read_text().split("\n", 1)
        self.write("papi.HEADER.1700", header + "\n")
        self.assertEqual(self.load(self.write("papi.1700", rows))[0]["counter"], run["counter"])


class Damage(CounterCase):
    files = sorted(path for name in FORMATS for path in (FIXTURES / name).rglob("*") if path.is_file())

    def test_files_as_people_save_them(self):
        for path in self.files:
            text = path.read_text()
            messy = "\ufeffjob 12 starts, on n1\n3 steps\n" + text.replace("\n", "\n\n") + "42\ndone, in 3 s\n"
            clean = self.load(self.write(path.name, text))
            self.assertEqual(self.load(self.write(path.name, messy.replace("\n", "\r\n"))), clean, path.name)

    def test_truncated_files(self):
        for path in self.files:
            text = path.read_text()
            cut = re.search(r"1\.234 +bra|,branc|\"bran|,60,,cpu/|\"halo|FIXC1|,7000|n calls|,batch/", text + ",60,,cpu/").end()
            line = self.refused("import", self.write(path.name, text[:min(cut, len(text) - 20)]))
            self.assertRegex(line, r"line \d+: .*truncated", path.name)


class Samples(CounterCase):
    def test_perf_text(self):
        for path in sorted(self.sample("perf-stat").glob("*.txt")):
            reports = path.read_text().split("Performance counter stats")[1:]
            runs = self.load(path)
            self.assertEqual(len(runs), len(reports))
            for run, report in zip(runs, reports):
                found = re.findall(r"^ +([\d,\u202f]+) {6}([a-zA-Z]\S+)", report, re.M)
                self.assertGreater(len(found), 5)
                for count, event in found:
                    self.assertEqual(run["counter"][event], int(re.sub(r"\D", "", count)), (path.name, event))
        name = "perf-stat/french-locale-multiplexed.txt"
        self.perfkin("import", self.sample(name))
        run = self.facts(min(int(row["id"]) for row in self.rows("runs", "projet")))
        self.assertEqual([run["counter"]["cycles"], run["counter"]["instructions"], run["run"]["wall_s"]],
                         [float(value) for value in next(iter(self.expected(name).values())).split(";")])

    def test_perf_csv_and_json(self):
        for name in ("hybrid-cores.csv", "interval-multiplexed.csv", "hybrid-cores.jsonl"):
            path, totals = self.sample("perf-stat/" + name), collections.Counter()
            for line in path.read_text().splitlines():
                if line.startswith("{"):
                    cells = [json.loads(line).get(key, "") for key in ("counter-value", "unit", "event")]
                else:
                    cells = line.split(",")[name.startswith("interval"):]
                if len(cells) > 2 and cells[0] and not cells[0].startswith("<"):
                    totals[cells[2]] += float(cells[0]) * (1e6 if cells[2].endswith("-clock") else 1)
            counted = {event: count for event, count in self.load(path)[0]["counter"].items() if count is not None}
            self.assertEqual(counted.keys(), totals.keys())
            for event, total in totals.items():
                self.assertTrue(math.isclose(counted[event], total), (name, event))

    def test_papi(self):
        for directory in sorted(self.sample("papi-hl").iterdir()):
            misses = [sum(int(visit["PAPI_L2_DCM"]) for thread in json.loads(path.read_text())["threads"].values()
                          for visit in thread["regions"].values()) for path in directory.iterdir()]
            run, = self.load(directory)
            self.assertEqual(run["counter"]["PAPI_L2_DCM"], sum(misses) / len(misses))
            self.assertNotIn("cycles", run["counter"])
            self.assertEqual(self.by_rank("PAPI_L2_DCM"), sorted(misses))

    def test_likwid(self):
        for path in sorted(self.sample("likwid").iterdir()):
            totals = {}
            for event, count in re.findall(r"(\w+)[ |,]+(?:FIXC|PMC|DFC)\d[ |,]+(\d+|-)", path.read_text()):
                totals[event] = None if count == "-" else totals.get(event, 0) + int(count)
            run, = self.load(path)
            self.assertEqual((len(totals), run["counter"]), (6, totals))
            self.assertNotIn("likwid.memory_bandwidth_mbytes_s", run["figure"])

    def test_ldms(self):
        for path in sorted(self.sample("ldms").iterdir()):
            rows = list(csv.DictReader(path.read_text().splitlines()))
            run, = self.load(path)
            self.assertEqual(run["counter"], {})
            for column in list(rows[0])[6:16:2]:
                series = [[int(row[column]) for row in rows if row["ProducerName"] == host] for host in ("s0", "s1")]
                self.assertEqual(self.by_rank(column), sorted(values[-1] - values[0] for values in series))
