"""How far angles can be trusted, and the heatmap's orders and keys."""
import csv
import json
import math
import random
import subprocess

from harness import Case

NUMPY_GROUPS = """
import csv, json, sys, numpy
head, *rows = csv.reader(open(sys.argv[1]))
values = numpy.array([row[1:] for row in rows], float)
groups = {}
for row in csv.DictReader(open(sys.argv[2]), delimiter="\\t"):
    for group in row["groups"].split(","):
        groups.setdefault(group, []).append(head.index(row["event"]) - 1)
def angles(part):
    unit = part / numpy.linalg.norm(part, axis=1, keepdims=True)
    return numpy.degrees(numpy.arccos(numpy.clip(unit @ unit.T, -1, 1))).tolist()
print(json.dumps({group: angles(values[:, columns]) for group, columns in groups.items()}))
"""


def at(degrees):
    return f"{math.cos(math.radians(degrees))},{math.sin(math.radians(degrees))}"


def between(a, b):
    return math.degrees(math.acos(min(1, sum(x * y for x, y in zip(a, b)) / math.sqrt(
        sum(x * x for x in a) * sum(y * y for y in b)))))


class Trust(Case):
    def load(self, content):
        self.perfkin("import", self.write("table.csv", content))

    def fan(self, **degrees):
        self.load("app,EV_A,EV_B\n" + "".join(f"{app},{at(angle)}\n" for app, angle in degrees.items()))

    def angle(self, left, right, *arguments):
        return float(next(row for row in self.rows("angles", *arguments) if row["run"] == left)[right])

    def order(self, *arguments):
        return [row["run"] for row in self.rows("angles", *arguments)]

    def screen(self, keys, *route):
        return self.text("tui", "--keys", "<120x24>" + keys, *route)

    def test_a_loaded_table_gives_numpys_group_angles(self):
        self.need("/usr/bin/python3")
        if subprocess.run(["/usr/bin/python3", "-c", "import numpy"], capture_output=True, check=False).returncode:
            self.skipTest("NumPy is not installed")
        vectors, table = self.sample("ecp-counters/SKX_allapps.csv"), self.sample("ecp-counters/event-groups.tsv")
        self.perfkin("import", vectors)
        expected = json.loads(subprocess.run(["/usr/bin/python3", "-c", NUMPY_GROUPS, vectors, table],
                                             capture_output=True, check=True).stdout)
        self.assertEqual(len(expected), 15)
        for group, matrix in expected.items():
            _, *rows = csv.reader(self.text("angles", "--groups", table, "--group", group, "--format", "csv").splitlines())
            self.assertEqual(len(rows), len(matrix))
            for row, wanted in zip(rows, matrix):
                for cell, degrees in zip(row[1:], wanted):
                    self.assertAlmostEqual(float(cell), degrees, delta=1e-4, msg=group)

    def test_scaling_the_ecp_vectors(self):
        self.perfkin("import", self.sample("ecp-counters/SKX_allapps.csv"))
        self.assertAlmostEqual(self.angle("sw4lite", "sw4", "--scale", "max"), 5.2, delta=0.05)
        self.assertEqual(self.rows("angles", "--left-out"), [])

    def test_an_event_may_be_in_two_groups(self):
        self.load("app,EV_A,EV_B,EV_C\na,1,0,0\nb,1,1,0\n")
        table = self.write("groups.tsv", "event\tgroups\nEV_A\tOne,Two\nEV_B\tOne\nEV_C\tTwo\n")
        self.assertEqual([(row["group"], round(float(row["angle"])), row["events"])
                          for row in self.rows("pair", "--groups", table)], [("One", 45, "2"), ("Two", 0, "2")])

    def test_repeats_collapse_and_give_the_noise(self):
        for degrees in (40, 46):
            self.fan(a=degrees)
        self.assertIn("2 repeats of a differ by up to 6.0", self.page("angles")["finding"])
        self.assertIn("(6.0 deg)", self.page("pair", 1, 2)["finding"])
        self.fan(near=45, far=63)
        self.assertEqual(self.order(), ["a", "near", "far"])
        self.assertEqual(len(self.order("--repeats", "apart")), 4)
        self.assertIn("a ~6.0", self.text("angles"))
        self.assertIn("2.0 deg, within the repeats' noise of 6.0", self.page("angles")["finding"])
        self.assertIn("20.0 deg; repeats differ by 6.0", self.page("pair", "a", "far")["finding"])
        self.assertIn("within the repeats' noise of 6.0", self.screen("<Enter>", "angles"))

    def test_unsound_events_are_listed_with_their_reason(self):
        head = "app,cycles,EV_A,EV_B,EV_ZERO,EV_JUMPY,EV_MINUS,EV_WRAP,EV_DEAD\n"
        self.load(head + "a,10,1,0,0,1,-3,1.8e19,\nb,10,1,1,0,9,9,9,9\nstopped,0,0,0,0,0,0,0,0\n")
        self.load(head + "a,10,1,0,0,50,-3,1.8e19,\n")
        listed = {row["event"]: (row["reason"], row["runs"]) for row in self.rows("angles", "a", "b", "--left-out")}
        self.assertEqual(listed, {"EV_JUMPY": ("unstable", "2"), "EV_MINUS": ("negative", "2"),
                                  "EV_WRAP": ("wrapped", "2"), "EV_DEAD": ("dead", "2")})
        self.assertAlmostEqual(self.angle("a", "b"), 45)
        self.assertIn("3 of 7 events shared", self.page("angles")["context"])
        self.assertEqual(self.order(), ["a", "b"])

    def test_a_dominant_event_is_left_out_and_brought_back(self):
        self.load("app,EV_BIG,EV_A,EV_B\na,1000,1,0\nb,1000,1,1\n")
        self.assertIn("EV_BIG dominates 2 of 2 runs", " ".join(self.page("angles")["notes"]))
        self.assertAlmostEqual(self.angle("a", "b", "--exclude", "ev_big:u"), 45)
        self.assertIn("(45.0 deg)", self.screen("x", "angles"))
        self.assertIn("(45.0 deg)", self.screen("x<Enter>", "angles"))
        self.assertIn("(0.1 deg)", self.screen("xu", "angles"))
        self.assertIn("on request: EV_B.", self.screen("x", "pair", "--events"))
        self.assertIn("no event 'nope'", " ".join(self.page("angles", "--exclude", "nope")["notes"]))
        self.assertIn("leaves no event", self.refused("angles", "--exclude", "EV_*"))

    def test_a_scaled_pair_keeps_the_maxima_of_the_heatmap(self):
        self.load("app,EV_A,EV_B,EV_NONE\na,10,0,0\nb,10,1,0\nc,100,10,0\n")
        self.load("app,EV_A,EV_B,EV_NONE,origin\nsim,1e6,1,0,simulated\n")
        self.assertAlmostEqual(self.angle("a", "b", "--scale", "max"), 45)
        self.load("app,EV_A,EV_B\nd,100,20\n")
        self.assertIn(f"({math.degrees(math.atan(0.5)):.1f} deg)", self.screen("S<Enter>", "angles"))
        self.assertIn("two runs", self.refused("pair", "--between", "1", status=2))

    def test_thresholds(self):
        self.fan(a=0, b=12)
        self.assertIn("highly dissimilar", self.page("angles", "--thresholds", "1,2,3,4,5,6")["finding"])
        for bad in ("1,2,3", "1,2,3,4,5,6,7", "6,5,4,3,2,1", "1,2,3,4,5,x", "1,2,3,4,5,91"):
            self.assertIn("six rising angles", self.refused("angles", "--thresholds", bad, status=2))

    def test_orders(self):
        self.fan(d=0, b=80, c=3, a=70, e=40)
        self.assertEqual(self.order(), list("dbcae"))
        self.assertEqual(self.order("--order", "name"), list("abcde"))
        self.assertRegex("".join(self.order("--order", "clustering")), "^(dceba|ebadc|baedc|dcbae)$")
        self.perfkin("set", "d", "parent=a")
        self.perfkin("set", "c", "parent=a")
        self.assertEqual(self.order(), list("adcbe"))
        self.assertEqual(self.order("--order", "scope"), list("dbcae"))
        self.assertIn("^ d", self.text("angles"))
        self.assertIn("0 of 2 proxies are similar to the parent; d is farthest from a (70.0", self.page("angles")["finding"])
        self.perfkin("set", "a", "parent=d")
        self.assertEqual(sorted(self.order()), list("abcde"))

    def test_a_proxy_meets_its_parent_on_the_same_machine(self):
        self.load(f"app,machine,EV_A,EV_B\nbig,one,{at(10)}\nbig,two,{at(50)}\nsmall,one,{at(15)}\n")
        self.perfkin("set", "small", "parent=big")
        self.assertIn("small and its parent big one are highly similar (5.0", self.page("angles")["finding"])

    def test_a_key_names_the_parent(self):
        self.fan(small=0, big=5)
        self.assertIn("Make small the proxy of big?", self.screen("p", "angles"))
        self.assertIn("^ small", self.screen("py", "angles"))
        self.assertEqual(self.order(), ["big", "small"])

    def test_a_large_export_equals_the_formula(self):
        chance = random.Random(5)
        table = [[chance.random() for _ in range(5)] for _ in range(530)]
        self.load("app,EV_A,EV_B,EV_C,EV_D,EV_E\n" + "".join(
            f"r{i},{','.join(map(repr, row))}\n" for i, row in enumerate(table)))
        rows = self.rows("angles")
        for row in (0, 17, 511, 512, 529):
            for column, other in enumerate(table):
                self.assertAlmostEqual(float(rows[row][f"r{column}"]), between(table[row], other), delta=1e-4)
