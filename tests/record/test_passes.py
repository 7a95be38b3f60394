"""record --counters with many events: sets, planning behind the launcher, --dry-run, progress and --resume."""
import os
import re
import struct
import subprocess

from doubles.pmu import LIBEXEC, double, need_double
from record.test_counters import EVENTS, Counting
from harness import BUILD

# It logs each execution's request, and at the execution $STOP_AT sends $SIGNAL to record.
PROGRAM = r"""
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
    FILE *log = fopen("executions", "a+");
    int count = 1;
    for (int c; (c = fgetc(log)) != EOF;)
        count += c == '\n';
    fprintf(log, "%s\n", getenv("PERFKIN_COUNTERS") ? getenv("PERFKIN_COUNTERS") : "");
    fclose(log);
    if (!getenv("STOP_AT") || count != atoi(getenv("STOP_AT")))
        return 0;
    kill(getppid(), atoi(getenv("SIGNAL")));
    return 3;
}
"""


class Passes(Counting):
    def setUp(self):
        super().setUp()
        need_double(self)
        self.need("cc")
        self.program = self.directory / "app"
        subprocess.run(["cc", self.write("app.c", PROGRAM), "-o", self.program], check=True)

    def count(self, counters, *options, launcher=(), **keywords):
        return self.perfkin("record", "--counters", counters, *options, "--", *launcher, self.program, **keywords)

    def executions(self):
        path = self.directory / "executions"
        return [line.split(",") for line in path.read_text().splitlines()] if path.exists() else []

    def stored(self, run):
        """The events of each pass besides its cycles. All must have a count."""
        rows = self.query("SELECT names, counts FROM counter_pass p JOIN event_set e ON e.hash = p.event_set "
                          f"WHERE run = {run['id']}")
        for names, counts in rows:
            self.assertEqual(names.decode().split("\0")[0], "PAPI_TOT_CYC")
            self.assertTrue(all(count >= 0 for count in struct.unpack(f"<{len(counts) // 8}d", counts)), names)
        return [[name for name in names.decode().split("\0")[1:] if name] for names, _ in rows]

    def planned(self, counters, *options, **keywords):
        text = self.count(counters, "--dry-run", *options, **keywords).stdout
        return [line.split(", ") for line in re.findall(r"^pass \d+ of \d+: cycles, (.*)", text, re.M)]

    def assert_nothing_is_left(self):
        self.assertEqual(list(self.store.glob("jobs/*/run-*")), [])


class AllEvents(Passes):
    def test_icx_on_six_counters_across_a_kill(self):
        pmu = double(counters=6, pmu="icx", conflicts="d1:24,c4:c4")
        self.count("all", env={**pmu, "STOP_AT": "20", "SIGNAL": "9"}, status=-9)
        result = self.count("all", "--resume", env=pmu)
        self.assertRegex(result.stderr, r"resuming: 19 of \d+ passes are done\n.*pass 20 of \d+: .*; about .* left")
        (run,) = self.rows("runs")
        self.assertEqual(run["status"], "complete")
        passes, executions = self.stored(run), self.executions()
        self.assertEqual(executions[:19] + executions[20:], passes)
        self.assertEqual(executions[19], executions[20])
        events = [name for names in passes for name in names]
        self.assertEqual(len(events), len(set(events)))
        self.assertGreater(len(events), 300)
        self.assertFalse([names for names in passes if sum("BR_INST_RETIRED" in name for name in names) > 1])
        # Five events fit beside the cycles, though a preset may take several counters or share one.
        self.assert_between(len(passes), 0.9 * len(events) / 5, 1.05 * len(events) / 5)

        def survey(*request):
            return subprocess.run([LIBEXEC / "perfkin-survey", LIBEXEC, *request], env={**os.environ, **pmu},
                                  capture_output=True, text=True, check=True).stdout.splitlines()

        def bare(name):
            return name.split("::")[-1].upper()

        missing = [name for name in survey() if bare(name) not in {*map(bare, events), "PAPI_TOT_CYC"}]
        self.assertEqual([line for line in survey(",".join(missing))[2:] if line[0] in "HD"], [])
        self.assert_nothing_is_left()


class Planning(Passes):
    def test_groups_and_names_mix(self):
        def events(counters):
            return sorted(name for names in self.planned(counters, env=double()) for name in names)

        level_2 = events("cache/l2")
        self.assertIn("PAPI_L2_ICM", level_2)
        self.assertTrue(any("L2_RQSTS:" in name for name in level_2))
        self.assertFalse([name for name in level_2 if "BR_" in name or name == "PAPI_L1_DCM"])
        self.assertEqual(events("PAPI_BR_MSP,cache/l2,PAPI_L2_ICM"), sorted(level_2 + ["PAPI_BR_MSP"]))
        self.assertIn("Could not count cache/l9: none of", self.count("cache/l9", "--dry-run", env=double()).stdout)

    def test_a_dry_run_shows_the_cost_and_runs_nothing(self):
        def dry_run():
            return self.count(",".join(EVENTS), "--dry-run", env=double(counters=5)).stdout

        self.assertIn("Cost: 5 executions of the command. Record it once", dry_run())
        self.assertEqual((self.executions(), self.rows("runs")), ([], []))
        self.perfkin("record", "--", self.program)
        self.assertRegex(dry_run(), r"Cost: 5 executions of the command, about .*, estimated from")
        self.assertEqual(len(self.executions()), 1)
        self.assert_nothing_is_left()

    def test_the_node_plans_not_the_login_host(self):
        srun = self.write("srun", '#!/bin/sh\nshift 2\nDOUBLE_PMU_MODE= DOUBLE_PMU_COUNTERS=3 exec "$@"\n')
        srun.chmod(0o755)
        self.count(",".join(EVENTS[:6]), launcher=(srun, "-n", 1), env=double("absent"))
        self.assertEqual(self.stored(self.rows("runs")[0]), [EVENTS[0:2], EVENTS[2:4], EVENTS[4:6]])

    def test_multiplexing_takes_35_a_pass(self):
        sizes = [len(names) for names in self.planned("cache", "--multiplex", env=double(counters=4))]
        self.assertEqual(max(sizes), 35)
        self.count(",".join(EVENTS[:6]), "--multiplex", "--exclude-mpi", env=double(counters=4))
        self.assertEqual(self.executions(), [["+multiplex", "+exclude-mpi", *EVENTS[:6]]])
        self.assertEqual(self.query("SELECT key FROM attribute WHERE key LIKE 'counters_%' ORDER BY key"),
                         [("counters_exclude_mpi",), ("counters_multiplexed",)])

    def test_wrapped_counts_are_unknown_with_the_reason(self):
        self.record(",".join(EVENTS[:2]), self.program, env=double("wrapped"))
        self.assertEqual(self.passes, [])
        self.assertIn(f"{EVENTS[0]} and {EVENTS[1]}: its count is negative or has wrapped", self.notes)

    def test_every_pass_reads_the_same_file(self):
        command = ["record", "--counters", ",".join(EVENTS[:2]), "--", "tee", "-a", "copy"]
        with open(self.write("input", "text\n")) as file:
            subprocess.run([BUILD / "perfkin", *command], stdin=file, cwd=self.directory, capture_output=True,
                           env={**self.env, **double(counters=2)}, check=True)
        self.assertEqual((self.directory / "copy").read_text(), "text\n" * 2)

    def test_options_without_counters_are_refused(self):
        for option in ("--multiplex", "--exclude-mpi"):
            self.assertIn("needs hardware counters", self.refused("record", option, "--", self.program, status=2))


class Resuming(Passes):
    SIX = ",".join(EVENTS[:6])

    def stop(self, at, signal, *options, status):
        self.count(self.SIX, *options, env={**double(counters=3), "STOP_AT": str(at), "SIGNAL": str(signal)},
                   status=status)

    def test_a_job_completes_its_partial_run(self):
        self.env["SLURM_JOB_ID"] = "1"
        self.stop(2, 15, status=143)
        self.assertFalse((self.store / "store.db").exists())
        (partial,) = self.rows("runs")
        self.assertEqual((partial["status"], self.stored(partial)), ("partial", [EVENTS[:2]]))
        self.stop(4, 0, "--resume", status=3)  # the program fails in the last pass
        self.count(self.SIX, "--resume", env=double(counters=3))
        (run,) = self.rows("runs")
        self.assertEqual((run["status"], sum(self.stored(run), [])), ("complete", EVENTS[:6]))
        self.assertEqual(len(self.executions()), 5)
        self.assert_nothing_is_left()

    def test_repeats_go_on_where_they_were(self):
        self.stop(5, 9, "--repeat", 2, status=-9)
        self.count(self.SIX, "--resume", "--repeat", 2, env=double(counters=3))
        self.assertEqual([sum(self.stored(run), []) for run in self.rows("runs")], [EVENTS[:6]] * 2)
        self.assertEqual(len(self.executions()), 7)

    def test_another_recording_is_not_resumed(self):
        self.stop(2, 9, status=-9)
        result = self.count(self.SIX, "--resume", "--set", "problem=large", env=double(counters=3))
        self.assertIn("nothing to resume", result.stderr)
        self.assertIn("pass 1 of 3 (done)", self.count(self.SIX, "--resume", "--dry-run", env=double()).stdout)
        self.count(self.SIX, env=double(counters=3))
        self.assertEqual(len(self.executions()), 2 + 3 + 3)
        self.assert_nothing_is_left()
