"""That the tests named in tests/pitfalls.tsv exist, and those of its tests that belong to no other file."""
import os
import pty
import re
import select
import subprocess
import unittest

from harness import BUILD, FIXTURES, PERFKIN, ROOT, Case, wait_until
from run import every_case


class Table(Case):
    def setUp(self):
        super().setUp()
        lines = (ROOT / "tests" / "pitfalls.tsv").read_text().splitlines()
        self.table = [line.split("\t") for line in lines if not line.startswith("#")]

    def test_every_behaviour_names_tests_that_the_runner_finds(self):
        found = {case.id() for case in every_case()}
        found |= {f"bench/{path.name}" for path in ROOT.glob("tests/bench/bench_*.py")}
        for behaviour, names in self.table:
            self.assertTrue(names.split(), behaviour)
            self.assertEqual(set(names.split()) - found, set(), behaviour)

    def test_the_tests_below_have_their_rows(self):
        named = {name for _, names in self.table for name in names.split()}
        self.assertEqual({case.id() for case in unittest.defaultTestLoader.loadTestsFromTestCase(Behaviours)} - named, set())


class Behaviours(Case):
    def test_the_build_reads_no_ompt_header(self):
        dependencies = {path.name: path.read_text() for path in BUILD.rglob("*.d")}
        self.assertIn("ompt.d", dependencies)
        sources = {word for text in dependencies.values() for word in text.split() if word.endswith((".c", ".h"))}
        for source in sorted(source for source in sources if source.startswith("collectors/") and (ROOT / source).exists()):
            self.assertNotRegex((ROOT / source).read_text(), r"#\s*include\s*<omp(t|-tools)?\.h>", source)

    def test_a_slow_import_shows_progress(self):
        master, slave = pty.openpty()
        self.addCleanup(os.close, master)
        self.addCleanup(os.close, slave)
        with subprocess.Popen([PERFKIN, "import", "-"], env=self.env, stdin=subprocess.PIPE, stderr=slave, bufsize=0) as process:
            process.stdin.write(b"app,wall_s\nslow,1\n")

            def shown():
                process.stdin.write(b"# still coming\n" * 1000)
                return select.select([master], [], [], 0)[0] and os.read(master, 4096)
            self.assertRegex(wait_until(shown, "progress"), rb"^\rperfkin: reading standard input")
        self.assertEqual([run["app"] for run in self.rows("runs")], ["slow"])

    def test_a_profile_says_how_its_times_are_combined(self):
        self.perfkin("import", FIXTURES / "import/cubex/stencil.cubex")
        self.assertRegex(self.text("regions"), r"exclusive.*sum")
        self.assertRegex(self.text("regions", "--tree"), r"excl s .* incl s")

    def test_each_segment_of_a_bar_has_its_own_character(self):
        self.perfkin("import", FIXTURES / "import/otf-cpt/phases-2x2.txt")
        screen = self.text("tui", "--keys", "<160x30>", "--ascii", "losses")
        bar = re.search(r"\n> 2x2 +(\S+)", screen)[1]
        marks = re.findall(r"(\S) (?:useful|\w+ (?:load imbalance|serialisation|transfer))", screen[screen.index("\n= "):])
        shares = [float(row["share"]) for row in self.rows("losses")]
        self.assertEqual(len(set(marks[:len(shares)])), len(shares))
        for mark, share in zip(marks, shares):
            self.assertAlmostEqual(bar.count(mark), share * len(bar), delta=1)
