"""The views proxies, suite, concepts and platforms."""
import itertools
import math
import random

from harness import Case

EVENTS = ["PAPI_L1_DCM", "PAPI_L1_DCA", "PAPI_BR_MSP", "PAPI_BR_INS"]


def between(a, b):
    return math.degrees(math.acos(min(1, sum(x * y for x, y in zip(a, b)) / math.hypot(*a) / math.hypot(*b))))


def turned(*angles):
    """A vector with one direction for the cache events, and one for the branch events."""
    return [part(math.radians(angle)) for angle in angles for part in (math.cos, math.sin)]


class Proxies(Case):
    def load(self, table, *options):
        lines = [["app", *EVENTS]] + [[app, *map(str, row)] for app, row in table.items()]
        self.perfkin("import", self.write("table.csv", "".join(",".join(line) + "\n" for line in lines)), *options)

    def load_pairs(self):
        self.load({"big": turned(5, 5), "lite": turned(10, 65), "far": turned(85, 85), "mini": turned(30, 10)})
        self.perfkin("set", "lite", "parent=big")
        self.perfkin("set", "mini", "parent=far")

    def test_each_proxy_stands_in_where_it_is_similar(self):
        self.load_pairs()
        angles = {(row["proxy"], row["parent"], row["group"]): float(row["angle"]) for row in self.rows("proxies")}
        self.assertAlmostEqual(angles["lite", "big", "cache"], 5, 4)
        self.assertAlmostEqual(angles["mini", "far", "branch"], 75, 4)
        self.assertIn("lite can stand in for big in studies of cache, but not of branch.", self.text("proxies"))
        self.assertIn("mini cannot stand in for far", self.text("proxies"))
        self.assertIn("lite (parent big)", " ".join(self.page("proxies", "lite")["notes"]))

    def test_what_holds_for_all_repeats_names_no_run(self):
        self.load({"a": turned(5, 5), "b": turned(30, 10)})
        self.load({"a": turned(6, 6), "b": turned(31, 11)})
        self.assertIn("Values are taken as given: no cycle count came with them.", self.page("concepts")["notes"])

    def test_without_pairs_they_say_how_to_set_them(self):
        self.load({"a": turned(1, 2), "b": turned(3, 4)})
        for view in (["proxies"], ["suite"], ["concepts", "--pairs", "proxies"]):
            self.assertIn("perfkin set", self.text(*view))
            self.assertEqual(self.rows(*view), [])
        self.assertIn("'c*' matches no", self.refused("suite", "--proxies", "c*"))

    def test_concepts_counts_the_pairs_of_each_band(self):
        self.load_pairs()

        def counts(*options):
            return {row["group"]: [row[name] for name in ("similar", "borderline", "dissimilar", "outliers")]
                    for row in self.rows("concepts", *options)}
        self.assertEqual(counts()["cache"], ["2", "1", "3", "far"])
        self.assertEqual(counts("--pairs", "proxies")["cache"][:3], ["1", "0", "1"])

    def test_suite_names_the_chosen_the_redundant_and_the_gaps(self):
        self.load_pairs()
        self.assertEqual({row["run"]: row["role"] for row in self.rows("suite", "--group", "cache", "--within", 26)},
                         {"lite": "chosen", "big": "covered", "far": "gap", "mini": "redundant"})
        groups = {row["group"]: (row["suite"], row["uncovered"]) for row in self.rows("suite", "--by-group")}
        self.assertEqual((groups["cache"], groups["branch"]), (("lite", "far"), ("lite, mini", "")))

    def test_suite_equals_brute_force(self):
        chance = random.Random(5)
        proxies, parents = ({f"{name}{i}": [chance.random() for _ in EVENTS] for i in range(9)} for name in "xy")
        self.load({**proxies, **parents})
        for limit in range(10, 45, 4):
            def reach(names):
                return {parent for parent in parents for name in names if between(proxies[name], parents[parent]) <= limit}
            least = next(size for size in range(10) for names in itertools.combinations(proxies, size)
                         if reach(names) == reach(proxies))
            rows = self.rows("suite", "--proxies", "x*", "--within", limit)
            chosen = [row["run"] for row in rows if row["role"] == "chosen"]
            self.assertEqual((len(chosen), reach(chosen)), (least, reach(proxies)))
            self.assertEqual({row["run"] for row in rows if row["role"] == "gap"}, parents.keys() - reach(proxies))

    def test_platforms_joins_the_machines(self):
        chance = random.Random(6)
        tables = {machine: {app: [chance.random() * size for _ in EVENTS] for app in apps}
                  for machine, size, apps in (("heavy", 9, "abcde"), ("light", 1, "dcba"))}
        for machine, table in tables.items():
            self.load(table, "--set", f"machine={machine}")
        joined = {app: tables["heavy"][app] + tables["light"][app] for app in "abcd"}

        def mean(table, app):
            return sum(between(table[app], table[other]) for other in joined if other != app) / 3
        page = self.page("platforms")
        self.assertEqual(len(page["rows"]), 8)
        for row in page["rows"]:
            own, both = mean(tables[row["machine"]], row["app"]), mean(joined, row["app"])
            for name, value in (("mean", own), ("joined_mean", both), ("difference", both / own - 1)):
                self.assertAlmostEqual(row[name], value, 4)
        self.assertIn("follow heavy", page["finding"])
        self.assertIn("e (not on light)", " ".join(page["notes"]))
        self.assertAlmostEqual(float(self.rows("platforms", "--heatmap")[0]["b"]), between(joined["a"], joined["b"]), 4)
        self.assertIn("e (not on light)", self.refused("platforms", "a", "e"))

    def test_the_ecp_vectors_give_numpys_mean_angles(self):
        self.perfkin("import", self.sample("ecp-counters/SKX_allapps.csv"))
        expected = {name.split()[3]: float(value) for name, value in self.expected("ecp-counters/SKX_allapps.csv").items()
                    if name.startswith("mean angle of")}
        rows = self.rows("platforms", *expected)
        self.assertEqual(len(rows), 21)
        for row in rows:
            self.assertAlmostEqual(float(row["mean"]), expected[row["app"]], delta=0.001)
