"""The views angles and pair."""
import csv
import math
import random

from harness import Case


def degrees(a, b):
    return math.degrees(math.acos(min(1, sum(x * y for x, y in zip(a, b)) / math.sqrt(
        sum(x * x for x in a) * sum(y * y for y in b)))))


class Similarity(Case):
    def load(self, content):
        self.perfkin("import", self.write("table.csv", content))

    def angles(self, *arguments):
        return {(row["run"], name): float(cell) if cell else None
                for row in self.rows("angles", *arguments) for name, cell in row.items() if name != "run"}

    def notes(self, *arguments):
        return " ".join(self.page(*arguments)["notes"])

    def test_the_ecp_vectors_give_numpys_angles(self):
        self.perfkin("import", self.sample("ecp-counters/SKX_allapps.csv"))
        with open(self.sample("ecp-counters/expected-angles-allapps.csv"), encoding="utf-8") as file:
            expected = {(row[""], name): float(row[name]) for row in csv.DictReader(file) for name in row if name}
        angles = self.angles()
        self.assertEqual(list(angles), list(expected))
        for cell, angle in expected.items():
            self.assertAlmostEqual(angles[cell], angle, delta=0.001, msg=cell)
        self.assertIn("520 of 520", self.page("angles")["context"])
        self.assertNotIn("other", [row["group"] for row in self.rows("pair", "sw4", "sw4lite")])

    def test_random_tables_with_gaps(self):
        chance = random.Random(3)
        table = {f"app{i}": [chance.random() * 10 ** i if chance.random() < 0.8 else None for _ in range(20)]
                 for i in range(8)}
        self.load("app," + ",".join(f"EV_{i}" for i in range(20)) + "\n" + "".join(
            ",".join([app] + [repr(x) if x else "" for x in row]) + "\n" for app, row in table.items()))
        for (left, right), angle in self.angles().items():
            shared = [pair for pair in zip(table[left], table[right]) if all(pair)]
            self.assertAlmostEqual(angle, degrees(*zip(*shared)), delta=1e-5)

    def test_the_divisor_and_software_events_are_no_components(self):
        self.load("app,cycles,task-clock,branches,cache-misses\na,1000,9e9,10,0\nb,50,9e9,4,4\nsoft,,5,,\n")
        self.assertAlmostEqual(self.angles()["a", "b"], 45)
        self.assertIn("per cycle, 2 of 2", self.page("angles")["context"])
        self.assertRegex(self.notes("angles"), "No fingerprint.*: soft.*Software events are left out: task-clock")
        self.assertIn("software events alone", self.refused("angles", "soft"))

    def test_missing_zero_and_negative_differ(self):
        self.load("app,EV_A,EV_B,EV_C\nfull,1,1,1\ngap,1,1,\nzero,1,1,0\nminus,1,1,-5\nidle,0,0,0\n")
        self.load("app,EV_X,EV_Y\nstranger,1,2\n")
        angles = self.angles()
        self.assertEqual([angles["full", name] for name in ("gap", "minus", "idle", "stranger")], [0, 0, None, None])
        self.assertAlmostEqual(angles["full", "zero"], math.degrees(math.acos(math.sqrt(2 / 3))))
        self.assertIn("2 of 3 events shared", self.page("angles", "full", "gap")["context"])
        self.assertIn("3 of 3 events shared", self.page("angles", "full", "zero")["context"])
        self.assertRegex(self.notes("angles"), "negative or wrapped: EV_C of minus.*taken as given")
        self.assertIn("no angle: all zero", self.page("pair", "full", "idle")["finding"])

    def test_an_angle_on_few_events_says_so(self):
        self.load("app,PAPI_L1_DCM,PAPI_L1_DCA,PAPI_BR_MSP,PAPI_BR_INS\na,1,2,3,4\nb,2,1,3,4\ngap,1,2,3,\n")
        self.perfkin("set", "b", "gap", "parent=a")
        self.assertIn("2 of 3 angles rest on 3 shared events or fewer", self.notes("angles"))
        self.assertIn("The angles rest on 3", self.notes("angles", "--group", "cache"))
        for view in ("angles", "pair", "dendrogram", "platforms", "suite"):
            with self.subTest(view):
                self.assertNotIn("by chance", self.notes(view, "a", "b"))
                self.assertIn("by chance", self.notes(view, "a", "gap"))
        self.assertIn("2 of 3 angles rest", self.notes("proxies", "a", "b"))  # the two groups, but not the whole
        self.assertIn("by chance", self.notes("concepts", "a", "b"))
        self.assertIn("in cache (36.9 deg, on only 2 events)", self.page("pair", "a", "b")["finding"])
        self.assertIn("rests on only 2 events", self.rows("findings", "b")[0]["evidence"])

    def test_simulated_and_measured_never_meet(self):
        self.load("app,origin,instructions,branches,LLC-loads\nreal,,9,1,0\ns1,simulated,9,1,0\ns2,simulated,9,1,1\n")
        angles = self.angles()
        self.assertIsNone(angles["real", "s1"])
        self.assertAlmostEqual(angles["s1", "s2"], 45)
        self.assertIn("s1 is simulated and real is measured", self.refused("pair", "real", "s1"))
        self.assertIn("simulated, per instruction", self.page("pair", "s1", "s2")["context"])

    def test_bands_are_marked_without_colour(self):
        steps = (0, 9, 14, 21, 29, 37, 44, 46)
        self.load("app,EV_A,EV_B\n" + "".join(
            f"d{step},{math.cos(math.radians(step))},{math.sin(math.radians(step))}\n" for step in steps))
        row = next(line for line in self.text("angles", "--width", 80).splitlines() if line.startswith("1 d0"))
        self.assertEqual(row.split()[3:], ["9", "14", "21", "29-", "37+", "44*", "46#"])

    def test_pair_leads_from_groups_to_events(self):
        self.load("app,PAPI_L1_DCM,PAPI_L1_DCA,PAPI_L2_DCM,PAPI_L2_DCA,PAPI_BR_CN,PAPI_BR_MSP\n"
                  "a,3,4,1,0,1,0\nb,3,4,0,1,1,1\n")
        groups = self.rows("pair", "a", "b")
        self.assertEqual([row["group"] for row in groups], ["branch", "cache"])
        self.assertAlmostEqual(float(groups[0]["angle"]), 45)
        self.assertAlmostEqual(float(groups[1]["angle"]), math.degrees(math.acos(25 / 26)))
        self.assertAlmostEqual(self.angles("--group", "Cache")["a", "b"], math.degrees(math.acos(25 / 26)))
        subgroups = self.rows("pair", "a", "b", "--group", "cache")
        self.assertEqual([(row["group"], float(row["angle"])) for row in subgroups], [("cache/l2", 90), ("cache/l1d", 0)])
        events = self.rows("pair", "a", "b", "--group", "branch/executed")
        self.assertEqual([row["event"] for row in events], ["PAPI_BR_CN"])
        events = self.rows("pair", "a", "b", "--group", "branch", "--events")
        self.assertEqual(events[0]["event"], "PAPI_BR_MSP")
        self.assertAlmostEqual(float(events[0]["share"]), 0.5 / (2 - math.sqrt(2)))
        self.assertIn("choose from all, cache, branch", self.refused("angles", "--group", "cash"))
        self.assertIn("name two runs", self.refused("pair", "a"))

    def test_spellings_of_an_event_are_one_event(self):
        self.load("app,L2_RQSTS:MISS,skx::L1D:REPLACEMENT\na,1,0\n")
        self.load("app,cpu/l1d.replacement/u,l2_rqsts.miss:u\nb,1,1\n")
        self.assertAlmostEqual(self.angles()["a", "b"], 45)

    def test_the_users_rules_apply_when_reading(self):
        self.load("app,EV_CLOCK,EV_A,EV_B\na,10,1,0\nb,20,1,1\n")
        self.write(".config/perfkin/events.rules", "network/sent EV_[AB]\n")
        self.write(".config/perfkin/event-roles.rules", "cycles EV_CLOCK\n")
        [row] = self.rows("pair", "a", "b")
        self.assertEqual((row["group"], round(float(row["angle"]))), ("network", 45))
