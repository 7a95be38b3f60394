"""The views dendrogram and pca."""
import csv
import json
import math
import random
import re
import subprocess
import sys
from pathlib import Path

from harness import Case

PEERS = """
import json, sys, numpy
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler
rates = numpy.array(json.load(sys.stdin))
merges = linkage(numpy.degrees(numpy.arccos(1 - pdist(rates, "cosine"))), "average")
result = {"merges": merges.tolist(), "leaves": leaves_list(merges).tolist()}
for name, data in (("centred", rates), ("standardised", StandardScaler().fit_transform(rates))):
    pca = PCA(5, svd_solver="full").fit(data)
    result[name] = {"scores": pca.transform(data).T.tolist(), "loadings": pca.components_.tolist(),
                    "variance": pca.explained_variance_.tolist(), "share": pca.explained_variance_ratio_.tolist()}
json.dump(result, sys.stdout)
"""


def column(rows, name):
    return [float(row[name]) for row in rows]


class Structure(Case):
    def load(self, vectors):
        width = len(next(iter(vectors.values())))
        lines = [["run", *(f"EVENT_{i}" for i in range(width))], *([name, *rates] for name, rates in vectors.items())]
        self.perfkin("import", self.write("table.csv", "".join(",".join(map(str, line)) + "\n" for line in lines)))

    def load_fan(self, **more):
        """Unit vectors in a plane, whose angles are the differences of their directions."""
        self.load({**{name: [math.cos(math.radians(angle)), math.sin(math.radians(angle))]
                      for name, angle in {"a": 1, "b": 3, "c": 9, "d": 41, "e": 45, "f": 89}.items()}, **more})

    def assert_close(self, actual, expected):
        self.assertEqual(len(actual), len(expected))
        for ours, theirs in zip(actual, expected):
            self.assertAlmostEqual(ours, theirs, delta=1e-6 * max(map(abs, expected)))

    def ask_peers(self, rates):
        for python in filter(lambda path: Path(path).exists(), (sys.executable, "/usr/bin/python3")):
            done = subprocess.run([python, "-c", PEERS], input=json.dumps(rates), capture_output=True, text=True, check=False)
            if "ModuleNotFoundError" not in done.stderr:
                self.assertEqual(done.returncode, 0, done.stderr)
                return json.loads(done.stdout)
        return self.skipTest("needs SciPy and scikit-learn")

    def assert_equal_to_peers(self, vectors):
        names = [row["run"] for row in self.rows("pca")]
        self.assertCountEqual(names, vectors)
        expected = self.ask_peers([vectors[name] for name in names])
        merges = self.rows("dendrogram")
        for index, name in enumerate(("left", "right", "degrees", "size")):
            self.assert_close(column(merges, name), [merge[index] for merge in expected["merges"]])
        self.assertEqual([row["run"] for row in self.rows("dendrogram", "--table", "clusters")],
                         [names[leaf] for leaf in expected["leaves"]])
        for pca, flags in ((expected["centred"], []), (expected["standardised"], ["--standardise"])):
            scores, loadings, variance = (self.rows("pca", "--components", "5", "--table", table, *flags)
                                          for table in ("scores", "loadings", "variance"))
            self.assert_close(column(variance, "variance"), pca["variance"])
            self.assert_close(column(variance, "share"), pca["share"])
            for k in range(5):
                # A component's sign is a convention, which scikit-learn has changed.
                sign = math.copysign(1, max(pca["loadings"][k], key=abs))
                self.assert_close(column(scores, f"pc{k + 1}"), [sign * value for value in pca["scores"][k]])
                self.assert_close(sorted(column(loadings, f"pc{k + 1}")), sorted(sign * value for value in pca["loadings"][k]))

    def test_the_ecp_vectors_equal_scipy_and_scikit_learn(self):
        path = self.sample("ecp-counters/SKX_allapps.csv")
        self.perfkin("import", path)
        with open(path, encoding="utf-8") as file:
            self.assert_equal_to_peers({row[0]: list(map(float, row[1:])) for row in list(csv.reader(file))[1:]})

    def test_more_runs_than_events_equal_scipy_and_scikit_learn(self):
        generator = random.Random(4)
        vectors = {f"app{i}": [generator.lognormvariate(0, 1) for _ in range(100)] for i in range(130)}
        self.load(vectors)
        self.assert_equal_to_peers(vectors)

    def test_the_cut_names_clusters_after_their_middle(self):
        self.load_fan()
        self.assert_close(column(self.rows("dendrogram"), "degrees"), [2, 4, 7, 43 - 13 / 3, 89 - 99 / 5])
        self.assertIn("At 22 deg there are 2 clusters and 1 lone run; the largest has 3 of 6 runs, around b",
                      self.page("dendrogram")["finding"])
        sizes = {row["run"]: row["size"] for row in self.rows("dendrogram", "--cut", "3", "--table", "clusters")}
        self.assertEqual(sizes, {"a": "2", "b": "2", "c": "1", "d": "1", "e": "1", "f": "1"})

    def test_branches_are_as_long_as_their_angles(self):
        self.load_fan()
        text = self.perfkin("dendrogram", "--width", "80", env={"LC_ALL": "C"}).stdout
        lengths = {name: len(branch) for name, branch in re.findall(r" ([a-f]) +([-+]+)['.]", text)}
        # The first line carries the root.
        for name, degrees in {"b": 2, "e": 4, "a": 7, "c": 43 - 13 / 3}.items():
            self.assertAlmostEqual(lengths[name], lengths["f"] * degrees / (89 - 99 / 5), delta=1)

    def test_a_run_without_angles_is_left_out_and_named(self):
        self.load_fan(idle=[0, 0])
        self.assertEqual(len(self.rows("dendrogram")), 5)
        self.assertIn("idle", " ".join(self.page("dendrogram")["notes"]))

    def test_a_missing_value_is_not_taken_for_zero(self):
        self.load({"a": [1, 2, 50], "b": [4, 6, ""], "c": [7, 10, 90]})
        self.assert_close(column(self.rows("pca"), "pc1"), [-5, 0, 5])
        self.assertIn("1 event that not every run has", " ".join(self.page("pca")["notes"]))
        self.assertIn("1 component", self.refused("pca", "--vertical", "2", status=2))

    def test_one_run_has_no_structure(self):
        self.load({"a": [1, 2]})
        for view in ("dendrogram", "pca"):
            self.assertIn("two runs", self.page(view)["finding"])

    def test_enter_opens_the_heatmap_of_the_cluster(self):
        self.load_fan()
        screen = self.perfkin("tui", "--keys", "<80x24>G<Enter>", "dendrogram").stdout
        self.assertEqual(re.findall(r"^[> ] \d (\w) ", screen, re.MULTILINE), ["c", "a", "b"])
