"""Each measured ceiling beside likwid-bench with the same loop, working set and threads. The target is 95%."""
import json
import re
import shutil
import subprocess
import sys
import tempfile

from harness import PERFKIN

ROUNDS = 3
# Short trials escape other load, and long ones outweigh the start of the threads. The peer's best counts.
PEER_SECONDS = (0.005, 0.05, 0.3)
# On a shared host the bandwidth of memory swings by a third within seconds, and ours is the best of hundreds of passes.
DRAM_TRIES = 4
SUFFIXES = {"avx512": ("_avx512", "_fma"), "avx2": ("_avx", "_fma"), "sse2": ("_sse", "")}
PEAK_BYTES = 8192  # likwid-bench's peak loops load as they go, so their array must lie in L1


def measure():
    with tempfile.TemporaryDirectory() as store:
        result = subprocess.run([PERFKIN, "--store", store, "machine", "--measure", "--format", "json"],
                                capture_output=True, text=True, check=True)
    page = json.loads(result.stdout)
    for note in page["notes"]:
        print(f"ceilings: {note}", flush=True)
    return page["rows"]


def peer_test(row):
    """likwid-bench's loop for this ceiling, and the bytes of each thread."""
    vectors, loop, size, unit = re.match(r"(\w+) ([\w-]+)(?:, (\d+) (KiB|MiB))?", row["how"]).groups()
    suffix, fused = SUFFIXES.get(vectors, ("", ""))
    if not size:
        return f"peakflops{'_sp' if row['ceiling'] == 'fp32' else ''}{suffix}{fused}", PEAK_BYTES
    return f"{loop}{suffix}{fused if loop == 'daxpy' else ''}", int(size) << (10 if unit == "KiB" else 20)


def peer(row, seconds):
    (test, size), threads, is_peak = peer_test(row), row["threads"], row["unit"] == "GFLOP/s"
    work = size * threads * (8 if is_peak else 2)  # roughly, of one iteration
    iterations = max(2, round(seconds * row["value"] * 1e9 / work))
    text = subprocess.check_output(["likwid-bench", "-t", test, "-W", f"N:{size * threads}B:{threads}", "-i", str(iterations)],
                                   text=True, stderr=subprocess.DEVNULL)
    return float(re.search(rf"^{'MFlops' if is_peak else 'MByte'}/s:\s*([\d.]+)", text, re.MULTILINE)[1]) / 1000


def main():
    if not shutil.which("likwid-bench"):
        print("ceilings: skipped, since likwid-bench is not installed")
        return
    ours, theirs = {}, {}
    for _ in range(ROUNDS):
        for row in measure():
            key = row["ceiling"], row["threads"]
            ours[key] = max(ours.get(key, row), row, key=lambda each: each["value"])
            best = theirs.get((key, peer_test(row)), 0)
            theirs[key, peer_test(row)] = max(best, *(peer(row, seconds) for seconds in PEER_SECONDS * (DRAM_TRIES if key[0] == "dram" else 1)))
    missed = []
    for key, row in ours.items():
        value, test = row["value"], peer_test(row)
        ratio = value / theirs[key, test]
        print(f"{key[0]} on {key[1]} thread(s): {ratio:.0%} of likwid-bench's {test[0]} (target 95%); "
              f"{value:.1f} and {theirs[key, test]:.1f} {row['unit']}; {row['how']}", flush=True)
        missed += [f"{key[0]} on {key[1]}"] * (not 0.95 <= ratio <= 1.2)
    if missed:
        print(f"below the target, or over 120%: {', '.join(missed)}", file=sys.stderr)


if __name__ == "__main__":
    main()
