"""What recording adds to the smallest things that a job does many of: locks, parallel loops and processes."""
import os
import statistics
import subprocess
import tempfile
import time

from harness import BUILD, ENVIRONMENT, PERFKIN

PAIRS = 11
PROCESSES = "i=0; while [ $i -lt 1000 ]; do /bin/true; i=$((i+1)); done"
FORKS = "i=0; while [ $i -lt 3000 ]; do (:); i=$((i+1)); done"


def own_time(command):
    return float(subprocess.run(command, check=True, capture_output=True, text=True).stdout)


def whole_time(command):
    start = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True)
    return time.perf_counter() - start


def compare(what, timer, command, target):
    pairs = [(timer(command), timer([PERFKIN, "record", "--", *command])) for _ in range(PAIRS)]
    alone, recorded = map(statistics.median, zip(*pairs))
    ratio = statistics.median(b / a for a, b in pairs)
    print(f"{what}, median of {PAIRS} pairs: {alone:.3f} s alone, {recorded:.3f} s recorded; ratio {ratio:.2f} (target: {target})")


def main():
    for program in sorted((BUILD / "tests" / "bench").glob("fine.*")):
        compiler = program.suffix[1:]
        compare(f"{compiler}, 10 million free locks", own_time, [program, "locks", "10000000"], 2)
        compare(f"{compiler}, 150,000 parallel loops of 2,000 elements", own_time, [program, "loops", "150000"], 1.15)
    compare("1,000 short processes, until record returns", whole_time, ["sh", "-c", PROCESSES], 1.5)
    compare("3,000 forks, until record returns", whole_time, ["sh", "-c", FORKS], "none")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="perfkin-bench-") as scratch:
        os.environ.update(ENVIRONMENT, PERFKIN_STORE=scratch)
        main()
