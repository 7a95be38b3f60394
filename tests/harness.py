"""What the end-to-end tests, the screen tests and the benchmarks share."""
import csv
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import unittest
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / os.environ.get("BUILD", "build")
PERFKIN = BUILD / "perfkin"
FIXTURES = ROOT / "tests" / "fixtures"
# Real files of other tools, which cannot be shipped. Tests that want them report a skip without them.
SAMPLES = Path(os.environ.get("PERFKIN_SAMPLES", ROOT.parent / "shared" / "data"))
SANITIZED = BUILD.name == "sanitize"
SANITIZER_STATUS = 99

ENVIRONMENT = {
    "LC_ALL": "C.UTF-8",
    "TERM": "xterm-256color",
    "TZ": "UTC",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "ASAN_OPTIONS": f"exitcode={SANITIZER_STATUS}",
    "UBSAN_OPTIONS": f"exitcode={SANITIZER_STATUS}:print_stacktrace=1",
}


class TimingMiss(AssertionError):
    """A measured time missed its tolerance: the only failure that run.py tries again. `Case.timing` alone raises it."""


open_timings = []


def forbid_in_timing(what):
    if open_timings:
        raise RuntimeError(f"{what} inside timing(), where its failure would be tried again")


def watch_for_processes(event, _):
    if event in ("subprocess.Popen", "os.system", "os.posix_spawn", "os.fork", "os.forkpty"):
        forbid_in_timing("a process was started")


sys.addaudithook(watch_for_processes)


def is_built_with(library):
    """`library` is a word that WITHOUT takes."""
    return f"HAVE_{library.upper()} := 1" in (BUILD / "config.mk").read_text()


def registered(directory, macro):
    """The names in the registries under a directory."""
    text = "".join(path.read_text() for path in sorted((ROOT / directory).rglob("registry.def")))
    return re.findall(rf"^{macro}\((\w+)\)", text, re.MULTILINE)


def view_names():
    return registered("views", "VIEW")


def import_fixtures():
    """Without OTF2 traces if this build cannot read them."""
    has_otf2 = is_built_with("otf2")
    return sorted(path for path in FIXTURES.glob("import/*/*") if has_otf2 or path.parent.name != "otf2")


def wait_until(condition, what, timeout=60):
    """Returns the condition's first true result."""
    forbid_in_timing("wait_until was called")
    deadline = time.monotonic() + timeout
    while True:
        result = condition()
        if result:
            return result
        if time.monotonic() > deadline:
            raise AssertionError(f"timed out waiting for {what() if callable(what) else what}")
        time.sleep(0.02)


class Case(unittest.TestCase):
    """Each test gets an empty working directory, home and store."""

    maxDiff = None
    needs_quiet = False  # true for tests that check measured times, which then run with no other test beside them
    earlier_tries = 0  # set by run.py

    def setUp(self):
        self.directory = Path(tempfile.mkdtemp(prefix="perfkin-test-"))
        self.addCleanup(shutil.rmtree, self.directory, ignore_errors=True)
        self.store = self.directory / "store"
        unwanted = ("PERFKIN_", "XDG_", "NO_COLOR", "COLUMNS", "LINES", "TMUX", "MAKE", "MFLAGS")
        self.env = {key: value for key, value in os.environ.items() if not key.startswith(unwanted)}
        self.env.update(ENVIRONMENT, HOME=str(self.directory), PERFKIN_STORE=str(self.store))
        log = self.directory / "sanitizer.log"  # see probe_sanitizer.c
        self.env["PERFKIN_SANITIZER_LOG"] = str(log)
        self.addCleanup(lambda: log.exists() and self.fail(log.read_text()))

    @contextmanager
    def timing(self):
        """For assertions that compare a measured time, or a share or verdict that follows from one, with a tolerance.

        Load on the host can fail them, so a failed one becomes a TimingMiss. That is raised when the test ends, so that
        it hides no later failure. Any other exception stays what it is, and no process may start in the block.
        """
        def raise_miss(failure):
            raise TimingMiss(str(failure)).with_traceback(failure.__traceback__)

        open_timings.append(self)
        try:
            yield
        except AssertionError as failure:
            self.addCleanup(raise_miss, failure)
        finally:
            open_timings.pop()

    def by_try(self, *sizes):
        """The size of work for this try. A busy host's delays are real, and longer work makes them small again."""
        return sizes[min(self.earlier_tries, len(sizes) - 1)]

    def need(self, *programs):
        for program in programs:
            if not shutil.which(str(program)):
                self.skipTest(f"{Path(program).name} is not installed")

    def need_built_with(self, library):
        if not is_built_with(library):
            self.skipTest(f"perfkin was built without {library}")

    def need_two_cpus(self):
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("this host has one CPU")

    def sample(self, name):
        if not (SAMPLES / name).exists():
            self.skipTest("the sample files are absent")
        return SAMPLES / name

    def expected(self, name):
        """The right answers for one sample file, by quantity."""
        with open(self.sample("EXPECTED.tsv"), encoding="utf-8") as file:
            return {row[1]: row[2] for row in csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE) if row[0] == name}

    def write(self, name, content):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def perfkin(self, *arguments, status=0, env=None, input="", timeout=180):
        """Runs the program and checks its exit status; None accepts any but a sanitizer's."""
        result = subprocess.run([PERFKIN, *map(str, arguments)], cwd=self.directory, env={**self.env, **(env or {})},
                                input=input, capture_output=True, encoding="utf-8", errors="replace", timeout=timeout)
        report = f"perfkin {' '.join(map(str, arguments))}\n{result.stdout[-2000:]}{result.stderr[-4000:]}"
        if status is None:
            self.assertNotEqual(result.returncode, SANITIZER_STATUS, report)
        else:
            self.assertEqual(result.returncode, status, report)
        return result

    def text(self, *arguments):
        return self.perfkin(*arguments).stdout

    def rows(self, *arguments):
        """A view's CSV, as a dict for each row."""
        return list(csv.DictReader(io.StringIO(self.text(*arguments, "--format", "csv"))))

    def page(self, *arguments):
        """A view's JSON: finding, context, notes and rows."""
        return json.loads(self.text(*arguments, "--format", "json"))

    def refused(self, *arguments, status=1):
        """The one line with which the program fails."""
        lines = self.perfkin(*arguments, status=status).stderr.splitlines()
        self.assertEqual(len(lines), 1, lines)
        return lines[0]
