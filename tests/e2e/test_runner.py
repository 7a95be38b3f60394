"""run.py and the harness themselves, on a copy that holds one made-up test."""
import re
import shutil
import subprocess
import sys
import textwrap

from harness import BUILD, ROOT, SANITIZED, Case
from recording import PROBE

SAMPLE = """import subprocess
from harness import ROOT, Case, wait_until

class Sample(Case):
    needs_quiet = True

    def test_it(self):
        with open(ROOT / "tries", "a") as file:
            file.write(".")
        is_third = (ROOT / "tries").read_text() == "..."
"""
MISS = "with self.timing():\n    self.assertLess(0 if is_third else 2, 1)\n"


class Runner(Case):
    def run_sample(self, body, status, tries, **env):
        """Returns the output. Another test passes beside the sample, since a run without any fails."""
        self.write("tries", "")
        self.write("tests/made/test_sample.py", SAMPLE + textwrap.indent(body, " " * 8) + "\n    def test_other(self):\n        pass\n")
        for name in ("run.py", "harness.py", "expected_skips.txt"):
            shutil.copy(ROOT / "tests" / name, self.directory / "tests")
        result = subprocess.run([sys.executable, "-B", "tests/run.py"], cwd=self.directory, text=True, timeout=120,
                                env={**self.env, "BUILD": str(BUILD), **env}, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual((result.returncode, len((self.directory / "tries").read_text())), (status, tries), result.stdout)
        self.assertIn(f" passed, {status} failed, ", result.stdout)
        return result.stdout

    def test_a_program_that_segfaults_two_times_in_three_fails(self):
        output = self.run_sample('self.perfkin("record", "--", "sh", "-c", "true" if is_third else "kill -SEGV $$")', 1, tries=1)
        self.assertIn("139 != 0", output)

    def test_a_timing_miss_is_tried_again_and_reported(self):
        output = self.run_sample(MISS, 0, tries=3)
        self.assertEqual(output.count("TimingMiss: 2 not less than 1"), 2)
        self.assertIn("missed a timing in 2 of 3 tries: made.test_sample.Sample.test_it\n2 passed, 0 failed, 0 skipped", output)

    def test_a_miss_in_every_try_fails(self):
        self.assertIn("in 3 of 3 tries", self.run_sample("with self.timing():\n    self.fail()", 1, tries=3))

    def test_each_try_gets_its_size(self):
        self.run_sample("with self.timing():\n    self.assertEqual(self.by_try(1, 2, 3), 2)", 0, tries=2)

    def test_a_miss_hides_no_other_problem(self):
        for other in ("self.assertTrue(is_third)", "with self.subTest():\n    self.assertTrue(is_third)",
                      "self.addCleanup(self.assertTrue, is_third)", "with self.timing():\n    is_third or {}['row']"):
            with self.subTest(other):
                self.run_sample(MISS + other, 1, tries=1)

    def test_nothing_runs_inside_timing(self):
        for call in ('self.perfkin("runs")', 'subprocess.run(["true"])', 'wait_until(lambda: True, "nothing")'):
            with self.subTest(call):
                self.assertIn("inside timing()", self.run_sample(f"with self.timing():\n    {call}", 1, tries=1))

    def test_a_report_from_an_unwatched_process_fails(self):
        body = """subprocess.run('echo "runtime error: x" >"$PERFKIN_SANITIZER_LOG"', shell=True, env=self.env)"""
        self.assertIn("runtime error: x", self.run_sample(MISS + body, 1, tries=1))

    def test_an_unexpected_skip_fails_in_strict_mode(self):
        skip = 'self.need("no-such-tool")'
        self.assertIn("1 passed, 0 failed, 1 skipped", self.run_sample(skip, 0, tries=1))
        self.assertIn("unexpected skip: no-such-tool is not installed", self.run_sample(skip, 1, tries=1, PERFKIN_STRICT="1"))
        self.run_sample('self.skipTest("this host has one CPU")', 0, tries=1, PERFKIN_STRICT="1")


class Suite(Case):
    def test_only_the_harness_raises_a_timing_miss(self):
        users = {path.name for path in ROOT.glob("tests/**/*.py") if "TimingMiss" in path.read_text(encoding="utf-8")}
        self.assertEqual(users, {"harness.py", "run.py", "test_runner.py"})

    def test_the_probe_has_checks_only_in_the_sanitized_build(self):
        self.need("objdump")
        code = subprocess.check_output(["objdump", "-d", PROBE], text=True)
        self.assertEqual(bool(re.search(r"<__ubsan_handle_\w+>$", code, re.MULTILINE)), SANITIZED)

    def test_the_probes_sanitizer_names_the_line(self):
        self.need("cc")
        self.write("sum.c", "int main(int count, char **words) {\n    return (int)sizeof words + 0x7ffffff7 + count;\n}\n")
        subprocess.run(["cc", "-fsanitize=undefined", "-fno-sanitize-recover=all", "-c", "sum.c"], cwd=self.directory, check=True)
        subprocess.run(["cc", "sum.o", ROOT / "tests/probe_sanitizer.c", "-o", "sum"], cwd=self.directory, check=True)
        result = subprocess.run(["./sum"], cwd=self.directory, env={"PERFKIN_SANITIZER_LOG": "log"}, capture_output=True, text=True)
        self.assertEqual((result.returncode, result.stderr), (99, (self.directory / "log").read_text()))
        self.assertRegex(result.stderr, r"^sum\.c:2:\d+: runtime error: add_overflow")
