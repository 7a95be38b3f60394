"""Usage: keep_release.py PERFKIN FORMAT

Has a released perfkin write a store of every kind of run, export it, and print its views as CSV, and keeps all three
in tests/fixtures/stores/ for test_store_released.py. Run it once for each format, with the last release that writes it.
"""
import gzip
import json
import random
import re
import sqlite3
import sys
import unittest
from contextlib import closing
from pathlib import Path

import harness
from screens.test_every_view import EveryView

ROUTES_OF_A_VIEW, LONGEST = 24, 20000
OPTIONS_OF_PRINTING = {"--format", "--palette", "--colours", "--ascii", "--help", "--reverse"}
# These two show no runs, or measure when given an operand.
WITHOUT_SCOPE = {"jobs", "machine"}


class Keep(EveryView):
    def add_series(self):
        examples = harness.PERFKIN.parent / "lib" / "perfkin" / "examples"
        self.perfkin("sweep", "--ranks", "1,2", "--repeat", 2, "--", "mpirun", "-n", "{ranks}", examples / "stencil", 64, 20)
        self.record("mpirun", "-n", 2, examples / "primes", 5)
        self.record("mpirun", "-n", 4, examples / "flame", 1, 4)
        self.record(examples / "triad", 100000, 20)
        self.perfkin("record", "--counters", "sim", "--", examples / "sort", 1000)
        return ["stencil", "primes", "flame", "triad", "sort"]

    def forget_this_host(self):
        places = {str(tree): "/opt/perfkin" for tree in (harness.PERFKIN.parents[1], harness.BUILD.parent, harness.ROOT)}
        places[str(self.directory)] = "/data"
        with closing(sqlite3.connect(self.store / "store.db", isolation_level=None)) as database:
            for table, column in ("attribute", "value"), ("note", "text"), ("region", "file"):
                for place, stand_in in places.items():
                    database.execute(f"UPDATE {table} SET {column} = replace({column}, ?, ?)", (place, stand_in))
            database.execute("VACUUM")

    def variants(self, view):
        options = re.findall(r"^  (--[\w-]+)(?: (\S+))?", self.text(view, "--help"), re.MULTILINE)
        return [[name, choice][:1 + bool(choice)] for name, value in options if name not in OPTIONS_OF_PRINTING and ("|" in value or not value)
                for choice in value.split("|")]

    def pages_of(self, view, scopes):
        """Distinct pages by their arguments: the longest, some others, and each option's choices."""
        pages = {}

        def keep(arguments):
            result = self.perfkin(*arguments, "--format", "csv", status=None)
            if not result.returncode and 1 < result.stdout.count("\n") and len(result.stdout) < LONGEST and result.stdout not in pages.values():
                pages[" ".join(arguments)] = result.stdout

        for scope in [""] if view in WITHOUT_SCOPE else scopes:
            keep([view, *scope.split()])
        longest = sorted(pages, key=lambda route: -len(pages[route]))
        others = longest[ROUTES_OF_A_VIEW // 3:]
        for route in random.Random(view).sample(others, max(len(longest) - ROUTES_OF_A_VIEW, 0)):
            del pages[route]
        for variant in [] if view in WITHOUT_SCOPE else self.variants(view):
            for route in longest[:2]:
                keep([*route.split(), *variant])
        return pages

    def runTest(self):
        scopes = self.fill_store() + self.add_series()
        self.forget_this_host()
        self.perfkin("export", "--output", "all.perfkin")
        pages = {route: text for view in harness.view_names() if view != "jobs" for route, text in self.pages_of(view, scopes).items()}
        kept = {"db": (self.store / "store.db").read_bytes(), "perfkin": (self.directory / "all.perfkin").read_bytes(),
                "json": json.dumps(pages, indent=0).encode()}
        for suffix, content in kept.items():
            (harness.FIXTURES / "stores" / f"released-{sys.argv[2]}.{suffix}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    harness.PERFKIN = Path(sys.argv[1]).resolve()
    sys.exit(not unittest.TextTestRunner().run(Keep()).wasSuccessful())
