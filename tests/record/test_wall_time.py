"""The wall time is the command's elapsed time, and all of it is accounted for."""
import re
import shlex
import time

from recording import MPIS, PROGRAMS, Recording

PHASES = ("outside", "before_init", "init", "window", "paused", "finalize", "after_finalize")


class WallTime(Recording):
    needs_quiet = True

    def phases(self):
        figures = self.figures()
        phases = {name: figures[f"phase.{name}"] for name in PHASES}
        self.assertAlmostEqual(sum(phases.values()), float(self.newest("wall_s")[0]), delta=1e-6)
        return phases

    def test_what_a_script_does_before_and_after_the_program_counts(self):
        started = time.monotonic()
        self.record("sh", "-c", f"sleep 0.3; {PROGRAMS / 'work'}; sleep 0.2")
        took = time.monotonic() - started
        phases = self.phases()
        self.assertGreater(phases["outside"], 0.5)
        self.assertGreater(phases["window"], 0.6)
        self.assertLess(sum(phases.values()), took)

    def test_so_does_what_it_does_before_exec(self):
        self.record("sh", "-c", f"sleep 0.3; exec {PROGRAMS / 'work'}")
        self.assertGreater(sum(self.phases().values()), 0.9)

    def test_the_time_around_mpi_has_its_phases(self):
        for mpi in MPIS:
            with self.subTest(mpi):
                self.record("sh", "-c", "sleep 0.25; " + shlex.join(map(str, self.mpi_command(mpi, "around", 300, 200, 100))))
                phases = self.phases()
                self.assertGreater(phases["outside"], 0.25)
                self.assertAlmostEqual(phases["window"], self.figures()["pop.runtime"], delta=1e-6)
                with self.timing():
                    for name, seconds in ("before_init", 0.3), ("window", 0.2), ("after_finalize", 0.1):
                        self.assertAlmostEqual(phases[name], seconds, delta=0.04)

    def test_the_summary_gives_one_account(self):
        self.record_mpi("openmpi", "around", 100, 200, 0)
        text = self.text("summary", 1)
        self.assertRegex(" ".join(text.split()), r"parallel efficiency is \S+ in the measured \d+ ms.* cover only the window")
        phases = re.search(r"^wall time .*\n((?:.+\n)+)", text, re.M)[1]
        self.assertIn("before MPI_Init", phases)
        self.assertAlmostEqual(sum(map(float, re.findall(r"\d\.\d+ +(\d+\.\d)\b", phases))), 100, delta=0.4)
        shares = dict(re.findall(r"^(time on a CPU|off it, in .*?) +([\d.]+)%", text, re.M))
        self.assertAlmostEqual(sum(map(float, shares.values())), 100, delta=0.2)
        region = next(row for row in self.rows("regions", 1) if row["region"] == "(off CPU)")
        self.assertAlmostEqual(float(shares["off it, in the program"]), 100 * float(region["share"]), delta=0.051)
