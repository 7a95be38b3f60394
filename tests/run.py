"""Runs the unit tests, then the end-to-end and screen tests. Arguments choose those whose name contains one.

A test is tried again, alone, only if every one of its problems is a TimingMiss. With PERFKIN_STRICT=1, a skip fails
unless expected_skips.txt lists its reason.
"""
import importlib
import os
import re
import signal
import subprocess
import sys
import time
import unittest
from collections import Counter
from concurrent.futures import ProcessPoolExecutor

from harness import BUILD, ENVIRONMENT, ROOT, TimingMiss

TIMING_TRIES = 3
IS_STRICT = os.environ.get("PERFKIN_STRICT", "") not in ("", "0")
EXPECTED_SKIPS = ROOT / "tests" / "expected_skips.txt"


def is_chosen(name):
    return len(sys.argv) == 1 or any(pattern in name for pattern in sys.argv[1:])


def run_unit_program(source, totals, skips):
    program = BUILD / "tests" / "unit" / source.stem
    if not program.exists():
        reason = "cmocka is not installed"
        if is_forbidden_skip(reason):
            totals["failed"] += 1
            print(forbidden_skip_report(f"unit.{source.stem}", reason), flush=True)
        else:
            skips[reason] += 1
        return
    result = subprocess.run([program], cwd=ROOT, env={**os.environ, **ENVIRONMENT}, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, encoding="utf-8", errors="replace")
    passed = len(re.findall(r"^\[ +OK \]", result.stdout, re.MULTILINE))
    totals["passed"] += passed
    if result.returncode or not passed:
        totals["failed"] += 1
        print(result.stdout)
    print(f"{'FAIL' if result.returncode or not passed else 'ok  '} unit.{source.stem}: {passed} tests", flush=True)


def cases_of(suite):
    for test in suite:
        yield from cases_of(test) if isinstance(test, unittest.TestSuite) else [test]


def test_id(case):
    """A subtest counts as its test."""
    return getattr(case, "test_case", case).id()


class Result(unittest.TestResult):
    """Knows which tests had a problem that is no TimingMiss."""

    def __init__(self):
        super().__init__()
        self.broken = set()

    def classify(self, test, error):
        if error and not isinstance(error[1], TimingMiss):
            self.broken.add(test_id(test))

    def addError(self, test, err):
        super().addError(test, err)
        self.classify(test, err)

    def addFailure(self, test, err):
        super().addFailure(test, err)
        self.classify(test, err)

    def addSubTest(self, test, subtest, err):
        super().addSubTest(test, subtest, err)
        self.classify(test, err)


def is_forbidden_skip(reason):
    if not IS_STRICT:
        return False
    patterns = [line for line in EXPECTED_SKIPS.read_text().splitlines() if line and not line.startswith("#")]
    return not any(re.fullmatch(pattern, reason, re.DOTALL) for pattern in patterns)


def forbidden_skip_report(name, reason):
    return f"--- {name}\nunexpected skip: {reason}\nInstall what it needs, or add the reason to tests/{EXPECTED_SKIPS.name}.\n"


def run_tests(name, earlier_tries):
    """Runs a class or one test. Returns the totals, the reasons for skipping, the tests to try again, and the report."""
    cases = [case for case in cases_of(unittest.defaultTestLoader.loadTestsFromName(name)) if is_chosen(case.id())]
    for case in cases:
        case.earlier_tries = earlier_tries
    result, start = Result(), time.monotonic()
    unittest.TestSuite(cases).run(result)
    problems = result.failures + result.errors
    forbidden = [(test_id(case), reason) for case, reason in result.skipped if is_forbidden_skip(reason)]
    failed = result.broken | {test for test, _ in forbidden}
    missed = {test_id(case) for case, _ in problems} - failed
    skips = [(test_id(case), reason) for case, reason in result.skipped if test_id(case) not in failed | missed]
    report = "".join(f"--- {case.id()}\n{trace}\n" for case, trace in problems)
    report += "".join(forbidden_skip_report(*skip) for skip in forbidden)
    report += f"{'FAIL' if failed else '??  ' if missed else 'ok  '} {name}: {result.testsRun} tests, {time.monotonic() - start:.1f} s"
    totals = Counter(failed=len(failed), passed=max(result.testsRun - len(failed | missed | {test for test, _ in skips}), 0))
    return totals, [reason for _, reason in skips], sorted(missed), report


def run_all(names, workers, totals, skips, earlier_tries=0):
    """Returns the tests to try again."""
    missed = []
    with ProcessPoolExecutor(workers) as pool:
        for counts, reasons, again, report in pool.map(run_tests, names, [earlier_tries] * len(names)):
            totals.update(counts)
            skips.update(reasons)
            missed += again
            print(report, flush=True)
    return missed


def every_case():
    for source in sorted(ROOT.glob("tests/*/test_*.py")):
        module = importlib.import_module(f"{source.parent.name}.{source.stem}")
        yield from cases_of(unittest.defaultTestLoader.loadTestsFromModule(module))


def chosen_classes():
    """Their names, with whether each needs the cores to itself because it measures a real program."""
    return {case.id().rpartition(".")[0]: getattr(case, "needs_quiet", False) for case in every_case() if is_chosen(case.id())}


def stop_passing_on_ignored_signals():
    """Under nohup or a shell's &, children would inherit them as ignored. A handler is not inherited."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def main():
    stop_passing_on_ignored_signals()
    totals, skips = Counter(), Counter()
    for source in sorted(ROOT.glob("tests/unit/test_*.c")):
        if is_chosen(f"unit.{source.stem}"):
            run_unit_program(source, totals, skips)
    classes = chosen_classes()
    missed = run_all([name for name in classes if not classes[name]], min(len(os.sched_getaffinity(0)) + 1, 4), totals, skips)
    missed += run_all([name for name in classes if classes[name]], 1, totals, skips)
    misses = Counter(missed)
    for earlier_tries in range(1, TIMING_TRIES):
        missed = run_all(missed, 1, totals, skips, earlier_tries)
        misses.update(missed)
    totals["failed"] += len(missed)
    for name, count in misses.items():
        print(f"missed a timing in {count} of {min(count + 1, TIMING_TRIES)} tries: {name}")
    for reason, count in skips.most_common():
        print(f"skipped {count}: {reason}")
    print(f"{totals['passed']} passed, {totals['failed']} failed, {sum(skips.values())} skipped")
    return 1 if totals["failed"] or not totals["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
