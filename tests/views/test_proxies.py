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

    def test_lacking_events_wins_no_place_in_the_suite(self):
        self.load({"big": turned(5, 5), "blind": [*turned(5), "", ""], "close": turned(6, 7)})
        rows = self.rows("suite", "--parents", "big")
        self.assertEqual({row["run"]: row["role"] for row in rows}, {"close": "chosen", "big": "covered", "blind": "redundant"})

    def verdicts(self, *arguments):
        return {row["group"]: (float(row["magnitude_ratio"] or "nan"), row["stands_in"]) for row in self.rows(*arguments)}

    def assert_verdict(self, verdict, ratio, stands_in):
        self.assertAlmostEqual(verdict[0], ratio, 6)
        self.assertEqual(verdict[1], stands_in)

    def test_seven_times_the_misses_do_not_stand_in_on_any_page(self):
        self.load({"md": [0.002, 0.4, 0.004, 0.08], "zip": [0.014, 0.4, 0.006, 0.12]})
        self.perfkin("set", "zip", "parent=md")
        self.assertLess(between([0.002, 0.4], [0.014, 0.4]), 2)
        for options in ([], ["--scale", "max", "--thresholds", "87,88,89,89.1,89.2,89.3"]):
            verdicts = self.verdicts("proxies", *options)
            self.assert_verdict(verdicts["cache"], 7, "no")
            self.assert_verdict(verdicts["branch"], 1.5, "yes")
        self.assert_verdict(self.verdicts("pair", "md", "zip")["cache"], 1 / 7, "no")
        self.assertIn("zip can stand in for md in studies of branch, but not of cache", self.page("proxies")["finding"])
        self.assertRegex(self.text("proxies"), r" 1\.7 +7\.0x! +0\.0 +1\.5x")
        for view in ("pair", "angles"):
            self.assertIn("but misses in cache/l1d are 7.0 times as frequent in zip", self.page(view)["finding"])
        self.assertEqual({row["group"]: row["suite"] for row in self.rows("suite", "--by-group") if "/" not in row["group"]},
                         {"all": "", "cache": "", "branch": "zip"})
        self.assertEqual([row["group"] for row in self.rows("concepts") if row["unequal"] == "1"], ["all", "cache", "cache/l1d"])
        self.assertIn("unequal in magnitude", self.page("concepts")["finding"])
        [finding] = [row for row in self.rows("findings", "zip") if row["rule"] == "poor_proxy"]
        self.assertEqual(finding["finding"], "zip is a poor proxy for md in studies of cache.")
        self.assertRegex(finding["evidence"], r"7\.0 times as frequent in zip.*It can stand in for branch")
        self.assertEqual(self.verdicts("proxies", "--max-ratio", 7)["cache"][1], "yes")
        self.assertIn("1 or more", self.refused("proxies", "--max-ratio", 0.5, status=2))

    def test_frequent_misses_hide_no_rarer_ones_and_the_rarest_do_not_count(self):
        self.perfkin("import", self.write("table.csv", "app,cycles,PAPI_L1_DCA,PAPI_L1_DCM,PAPI_L3_TCM,PAPI_L1_ICM\n"
                                          "big,1e9,4e8,4e7,4e6,1e3\nfits,2e9,8e8,8e7,4e5,2e3\ncold,1e9,4e8,4e7,4e6,9e4\n"))
        self.assert_verdict(self.verdicts("pair", "big", "fits")["cache"], 20, "no")
        self.assert_verdict(self.verdicts("pair", "big", "cold")["cache"], 1, "yes")

    def test_a_longer_run_has_no_other_magnitude_and_other_divisors_give_none(self):
        self.perfkin("import", self.write("counts.csv", "app,PAPI_TOT_INS,PAPI_BR_INS,PAPI_BR_MSP\n"
                                          "short,1e9,1e8,1e6\nlong,9e9,9e8,9e6\n"))
        self.perfkin("import", self.write("rates.csv", "app,cycles,PAPI_BR_INS,PAPI_BR_MSP\nclocked,1e9,1e8,1e6\n"))
        self.assert_verdict(self.verdicts("pair", "short", "long")["branch"], 1, "yes")
        [row] = [row for row in self.rows("pair", "short", "clocked") if row["group"] == "branch"]
        self.assertEqual((round(float(row["angle"]), 3), row["magnitude_ratio"], row["stands_in"]), (0, "", ""))

    def test_pair_names_the_group_that_holds_the_difference(self):
        table = {"a": [0.01, 0.02, 0.2, 0.4], "b": [0.02, 0.01, 0.26, 0.36]}
        self.load(table)
        parts = [(x / math.hypot(*table["a"]) - y / math.hypot(*table["b"])) ** 2 for x, y in zip(*table.values())]
        self.assertEqual(self.rows("pair")[0]["group"], "cache")  # the widest angle
        self.assertRegex(self.page("pair")["finding"],
                         rf"differ most in branch .*, with {100 * sum(parts[2:]) / sum(parts):.0f}% of the difference")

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
        groups = {row["group"]: (row["suite"], row["uncovered"]) for row in self.rows("suite", "--by-group", "--max-ratio", 100)}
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
            rows = self.rows("suite", "--proxies", "x*", "--within", limit, "--max-ratio", 1e6)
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
