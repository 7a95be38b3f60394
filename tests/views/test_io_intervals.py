"""The view io on a run that was cut into intervals."""
import sys

from recording import Recording

# Each dump takes longer than two intervals.
WRITER = """
import time
with open("dumps", "wb", buffering=0) as file:
    for dump in range(2):
        time.sleep(0.5)
        for part in range(10):
            file.write(bytes(100000))
            time.sleep(0.015)
"""


class Intervals(Recording):
    needs_quiet = True

    def test_a_dump_across_intervals_is_one(self):
        self.perfkin("record", "--interval", 0.05, "--", sys.executable, "-B", "-c", WRITER)
        [fit] = self.page("io", "--by", "fit")["rows"]
        with self.timing():
            self.assertEqual((fit["dumps"], round(fit["first_bytes"]), round(fit["growth"], 6)), (2, 1000000, 1))
