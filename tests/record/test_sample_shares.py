"""Samples give the right shares, or the profile says what they missed."""
import os
import subprocess

from harness import BUILD
from recording import Recording

SHARES = BUILD / "tests" / "samples" / "shares"


class Shares(Recording):
    needs_quiet = True

    def run_case(self, case, seconds, *prefix):
        self.need_symbols()
        self.assertEqual(self.record(*prefix, SHARES, case, seconds).stdout, "done\n")
        self.assertEqual(self.newest("status"), ("complete",))
        times = self.totals("time")
        return {"seventy": 0, "thirty": 0, "(not sampled)": 0, **times}

    def assert_shares(self, case, seconds, delta):
        times = self.run_case(case, seconds)
        missed = times["(not sampled)"] / seconds  # where other jobs keep a thread from the kernel's ticks
        with self.timing():
            for name, share in ("seventy", 0.7), ("thirty", 0.3):
                self.assertLess(times[name] / seconds, share + delta, times)
                self.assertGreater(times[name] / seconds, share - delta - missed, times)
            self.assertLess(missed, 0.15 if "Too little was sampled" not in self.notes() else 0.8)

    def test_short_threads(self):
        self.assert_shares("threads", self.by_try(1, 2, 4), 0.07)

    def test_short_bursts_between_sleeps(self):
        self.assert_shares("sleeps", self.by_try(1, 2, 4), 0.06)

    def test_short_processes(self):
        self.assert_shares("forks", self.by_try(1, 2, 4), 0.08)
        self.assertIn("Processes of under 20 ms each used", self.notes())
        self.assertNotIn("pop.runtime", self.figures())

    def test_blocked_signals(self):
        self.assert_shares("blocked", 0.5, 0.05)

    def test_no_descriptor_left(self):
        self.assert_shares("no_files", 0.4, 0.05)

    def test_what_ran_while_even_our_signal_was_blocked_is_not_sampled(self):
        times = self.run_case("raw_blocked", 0.5)
        with self.timing():
            self.assertAlmostEqual(times["(not sampled)"], 0.35, delta=0.05)
            self.assertAlmostEqual(times["thirty"], 0.15, delta=0.04)
            self.assertIn("Too little was sampled", self.notes())

    def test_cpu_time_is_never_taken_for_waiting_beside_another_job(self):
        self.need("taskset")
        on_one_cpu = "taskset", "-c", str(min(os.sched_getaffinity(0)))
        other = subprocess.Popen([*on_one_cpu, "sh", "-c", "while :; do :; done"])
        self.addCleanup(other.wait)
        self.addCleanup(other.kill)
        times = self.run_case("plain", 0.1, *on_one_cpu)
        with self.timing():
            self.assertAlmostEqual(sum(times.values()) - times.get("(off CPU)", 0), 0.1, delta=0.01)
