"""Every view against every kind of run, with its options, keys, sizes and formats, through tests/walk/walk.c."""
import csv
import io
import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

from views.test_comm import stencil
from harness import BUILD, FIXTURES, import_fixtures, view_names, wait_until
from marking import MARKED
from recording import PROGRAMS, Recording

WALK = BUILD / "tests" / "walk" / "walk"
PARTS = 2
FORMATS = ("json", "csv", "text", "ansi", "markdown")
MPIRUN = ("mpirun.mpich", "-n", 2)
RECORDED = {
    "serial": ["true"],
    "failed": ["sh", "-c", "exit 3"],
    "partial": ["sh", "-c", "kill -9 $$"],
    "mpi": [*MPIRUN, PROGRAMS / "mpich" / "phases"],
    "mpi-partial": [PROGRAMS / "mpich" / "phases", "unfinished"],
    "mpi-marked": [*MPIRUN, MARKED / "ranks.mpich"],
    "mpi-steps": [*MPIRUN, MARKED / "stepper.mpich", "marked"],
    "mpi-output": [*MPIRUN, PROGRAMS / "mpich" / "dumps", "mpi"],
    "mpi-groups": ["mpirun.mpich", "-n", 4, PROGRAMS / "mpich" / "pairs", "kinds"],
    "openmp": [PROGRAMS / "openmp" / "gcc", "imbalance"],
    "marked": [MARKED / "marked", "steps", 5],
    "steps": [MARKED / "writer", "steps", 5],
}


class EveryView(Recording):
    def fill_store(self):
        """Returns the scopes: all runs, one of each kind, each of those with the next, and a series."""
        self.perfkin("import", *import_fixtures())
        self.perfkin("record", "--background", "--app", "job", "--", "true")
        commands = {app: command for app, command in RECORDED.items()
                    if shutil.which(command[0]) and (command[0] != MPIRUN[0] or command[3].exists())}
        self.has_every_program = len(commands) == len(RECORDED)
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda app: self.perfkin("record", "--app", app, "--", *commands[app], status=None), commands))
        self.perfkin("set", "--new", "app=bare")
        self.perfkin("set", "--new", "app=typed", "ranks=64", "wall_s=12.5", "flops=2e12", "energy_j=900")
        self.perfkin("set", "--new", "app=instant", "ranks=1", "wall_s=0", "flops=0")
        self.perfkin("machine", "oak", "--ceiling", "fp64=2400", "--ceiling", "dram=200", "--tdp", 350)
        self.perfkin("import", self.write("routed.csv", "src,dst,bytes\n0,2,1000\n1,3,3000\n"), "--app", "routed")
        routed = self.rows("runs", "routed")[0]["id"]
        for name in ("topology/topology.conf", "link-traffic/measured.csv", "placement/places.csv"):
            self.perfkin("import", "--into", routed, FIXTURES / "import" / name)
        self.perfkin("import", self.write("proxies.csv", "app,machine,PAPI_L1_DCM,PAPI_L2_DCM,PAPI_BR_MSP\n" + "".join(
            f"kin-big,{machine},{size},2,3\nkin-mini,{machine},5,{size},0\n" for machine, size in (("oak", 4), ("elm", 9)))))
        self.perfkin("import", self.write("large.csv", stencil(20)), "--app", "large", "--set", "torus=5x5x4", "--set", "wall_s=1")
        self.perfkin("set", "kin-mini", "parent=kin-big")
        wait_until(lambda: self.rows("jobs")[0]["state"] == "done", "the job")
        runs = self.query("SELECT id, app, source, content, status FROM run ORDER BY id")
        self.assertLessEqual(set(commands), {app for _, app, *_ in runs})
        self.assertEqual({status for *_, status in runs}, {"complete", "partial", "failed"})
        ids = [str(run) for run in sorted({tuple(kind): run for run, _, *kind in runs}.values())]
        return ["", *ids, *map(" ".join, zip(ids[::2], ids[1::2])), "kin-*", "phases", "large"]

    def walk(self, part, scopes):
        return subprocess.run([WALK, self.store, str(part), str(PARTS), *scopes], cwd=self.directory, env=self.env,
                              capture_output=True, timeout=1200)

    def test_every_kind_of_run_size_key_and_format(self):
        scopes = self.fill_store()
        shown = set()
        with ThreadPoolExecutor(PARTS) as pool:
            for result in pool.map(lambda part: self.walk(part, scopes), range(PARTS)):
                self.assertEqual(result.returncode, 0, result.stderr.decode(errors="replace")[-12000:])
                fields = result.stdout.decode().split("\0")[:-1]
                for start in range(0, len(fields), len(FORMATS)):
                    outputs = dict(zip(FORMATS, fields[start:start + len(FORMATS)]))
                    page = json.loads(outputs["json"])
                    shown.add(page["command"].split()[1])
                    with self.subTest(page["command"]):
                        self.check_formats(page, outputs)
        if self.has_every_program:
            self.assertEqual(shown, set(view_names()), "each view needs a fixture that it can show")

    def check_formats(self, page, outputs):
        text = outputs["text"]
        self.assertTrue(page["finding"])
        self.assertTrue(text.isascii() and "\x1b" not in text)
        self.assertNotRegex(text, r"\b(nan|inf)\b(?!~)|\(null\)")
        self.assertLessEqual(max(map(len, text.splitlines()[:-1])), 80)
        self.assertEqual(text.splitlines()[-1], "$ " + page["command"])
        self.assertEqual(re.sub(r"\x1b\[[0-9;]*m", "", outputs["ansi"]).split(), text.split())
        self.assertTrue(outputs["markdown"].startswith("## "))
        rows = list(csv.DictReader(io.StringIO(outputs["csv"])))
        self.assertEqual(len(rows), len(page["rows"]))
        for row, record in zip(rows, page["rows"]):
            for column, value in record.items():
                if isinstance(value, str):
                    self.assertIn(row[column], (value, "'" + value))
                else:
                    self.assertEqual(float(row[column]) if row[column] else None, value)
