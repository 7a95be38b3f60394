"""A store and an export that a release wrote show what that release showed. keep_release.py made the fixtures."""
import csv
import gzip
import io
import json
import re

from harness import FIXTURES, view_names
from stores import StoreCase, query

# What CHANGELOG.md names as corrected, for the routes that match: a column, or the rows with a cell that matches.
CORRECTED = {
    r"scaling( stencil)?( --.*)?": "global",  # with repeats it follows from the median times
    r"scaling( stencil| 18| 8\d( 8\d)?)?( --.*)?": r"clock|(ideal_)?runtime(_low|_high)?_s|speedup|efficiency",  # by wall time
    r"diff (34|41|85|28 29|69 72|88 89)( --.*)?": r"(before|after)(_min|_max)?|change|relative",  # per worker across scales
    r"pop stencil.*": "global",
    r"findings( stencil)?( --.*)?": r"stencil \d+x1|order",  # it takes the medians of repeats too
    r"diff 41 45": "parallel",  # as another tool printed it, like `pop`
}


def kept(suffix):
    return gzip.decompress((FIXTURES / "stores" / f"released-1.{suffix}.gz").read_bytes())


def uncorrected(route, text, columns):
    corrected = re.compile("|".join(part for routes, part in CORRECTED.items() if re.fullmatch(routes, route)) or "(?!)")
    return [{name: value for name, value in row.items() if name in columns and not corrected.fullmatch(name)}
            for row in csv.DictReader(io.StringIO(text)) if not any(map(corrected.fullmatch, row.values()))]


class FirstFormat(StoreCase):
    maxDiff = None

    def assert_pages_are_the_same(self):
        pages = json.loads(kept("json"))
        self.assertEqual({route.split()[0] for route in pages}, set(view_names()) - {"jobs"})
        for route, expected in pages.items():
            with self.subTest(route):
                shown = self.text(*route.split(), "--format", "csv")
                columns = next(csv.reader(io.StringIO(expected)), [])
                self.assertEqual(next(csv.reader(io.StringIO(shown)), [])[:len(columns)], columns)  # new ones go last
                self.assertEqual(uncorrected(route, shown, columns), uncorrected(route, expected, columns))

    def test_its_store(self):
        self.write("store/store.db", kept("db"))
        self.assertEqual(query(self.database, "PRAGMA user_version"), [(1,)])
        self.assert_pages_are_the_same()
        self.assertGreater(query(self.database, "PRAGMA user_version"), [(1,)])

    def test_its_export(self):
        self.perfkin("import", self.write("all.perfkin", kept("perfkin")))
        self.assert_pages_are_the_same()
