"""The probe's sources of counts: PAPI's components and perf_event_open, over a pretended PMU and a real one."""
import json
import re
import subprocess
from collections import namedtuple

from doubles.pmu import LIBEXEC, INSTRUCTIONS, counts_here, double, need_double
from harness import ENVIRONMENT, FIXTURES, Case

PAGES = 5000
KERNEL = {"PERFKIN_COUNTER_BACKEND": "perf"}
Line = namedtuple("Line", "state name count reason")


def lines_of(text):
    return [Line(state, name, int(count), reason)
            for state, name, count, reason in re.findall(r"([HSDF])\t([ -~]*)\t(-?\d+)\t([ -~]*)\n", text)]


class Backend(Case):
    def build(self, name, compiler="cc", *flags):
        self.need(compiler)
        program = self.directory / name
        subprocess.run([compiler, "-O1", "-pthread", FIXTURES / "counters" / f"{name}.c", *flags, "-o", program], check=True)
        return program

    def survey(self, request, env):
        return lines_of(subprocess.run([LIBEXEC / "perfkin-survey", LIBEXEC, request], env={**ENVIRONMENT, **env},
                                       capture_output=True, text=True, check=True).stdout)

    def count(self, request, env, *command, **keywords):
        """The probe's answer: the lines of the library, the cycles and each event."""
        spool = self.directory / f"spool{len(list(self.directory.iterdir()))}"
        spool.mkdir()
        env = {**ENVIRONMENT, **env, "PERFKIN_COUNTERS": request, "PERFKIN_SPOOL": str(spool),
               "LD_PRELOAD": f"{LIBEXEC / 'libperfkin-probe.so'} {env.get('LD_PRELOAD', '')}"}
        subprocess.run(list(map(str, command)), env=env, check=True, stdout=subprocess.DEVNULL, timeout=120, **keywords)
        return [line for path in spool.iterdir() for line in lines_of(path.read_bytes().decode("latin-1"))]

    def assert_faults(self, line, expected, weight=1):
        self.assertEqual(line.state, "H", line)
        self.assertTrue(expected <= line.count / weight <= expected + 1000, f"{line} is not {weight} * {expected}")


class Pretended(Backend):
    def setUp(self):
        super().setUp()
        need_double(self)

    def test_each_event_gets_its_own_count(self):
        """The weights are 1 + the low byte of the config, from perf_event_open(2) and Intel's manual."""
        program = self.build("pages")
        for env, weights in ((KERNEL, {"instructions": 2, "perf::BRANCH-MISSES": 6, "dTLB-load-misses:u": 4}),
                             ({}, {"L2_RQSTS:MISS": 0x25, "MEM_LOAD_RETIRED:L1_HIT": 0xd2})):
            _, cycles, *lines = self.count(",".join(weights), {**double(weighted=1), **env}, program, PAGES)
            self.assertGreater(cycles.count, 0)
            self.assertEqual([(line.name, line.reason) for line in lines], [(name, "") for name in weights])
            for line in lines:
                self.assert_faults(line, 3 * PAGES, weights[line.name])
                self.assertEqual(line.count % weights[line.name], 0)

    def test_limits_and_conflicts_defer_events(self):
        for env, request in (({**double(counters=3, conflicts="1:4"), **KERNEL}, "instructions,branches,cache-misses,ref-cycles"),
                             (double(counters=3, conflicts="d1:24"),
                              "L2_RQSTS:MISS,MEM_LOAD_RETIRED:L1_HIT,L2_RQSTS:RFO_HIT,L2_RQSTS:RFO_MISS")):
            self.assertEqual([line.state for line in self.survey(request, env)[1:]], list("HHDHD"))

    def test_the_kernel_stands_in_for_a_papi_without_events(self):
        env = double(pmu="no_such_pmu")
        library, cycles, preset, either = self.survey("PAPI_L1_DCM,PAPI_TOT_INS|perf::INSTRUCTIONS", env)
        self.assertEqual((library.state, cycles[:2], either[:2]), ("F", ("H", "perf::CYCLES"), ("H", "perf::INSTRUCTIONS")))
        self.assertIn("only the kernel's generic events", preset.reason)
        rows = {row["check"]: row for row in json.loads(self.perfkin("doctor", "--format", "json", env=env).stdout)["rows"]}
        self.assertEqual((rows["papi"]["status"], rows["counters"]["status"]), ("limited", "ok"))
        self.assertIn("through perf_event_open", rows["counters"]["found"])

    def test_turns_are_scaled_and_marked(self):
        program = self.build("pages")
        for env, request in ((KERNEL, "+multiplex,instructions,branches,cache-misses"), (KERNEL, "instructions"),
                             ({}, "+multiplex,L2_RQSTS:MISS,L2_RQSTS:RFO_HIT,L2_RQSTS:RFO_MISS")):
            for line in self.count(request, {**double(counters=2, turns=4), **env}, program, PAGES)[2:]:
                self.assert_faults(line, 3 * PAGES)
                self.assertIn("estimated", line.reason)

    def test_at_most_35_events_are_multiplexed(self):
        lines = self.survey("+multiplex" + ",branches" * 36, {**double(counters=2), **KERNEL})
        self.assertEqual([line.state for line in lines[2:]], ["H"] * 35 + ["D"])

    def test_bad_counts_are_never_passed_on(self):
        for env, event in ((KERNEL, "branches"), ({}, "L2_RQSTS:MISS")):
            for option in ("", "+exclude-mpi,"):
                line = self.survey(option + event, {**double("wrapped"), **env})[2]
                self.assertEqual((line.state, line.count), ("F", 0))
                self.assertIn("wrapped", line.reason)

    def test_mpi_is_left_out_thread_by_thread(self):
        program = self.build("inside", "mpicc.mpich")
        for env, event in ((KERNEL, "instructions"), ({}, "PAPI_TOT_INS")):
            env = {**double(), **env}
            self.assertGreater(self.count(event, env, program, PAGES)[2].count, 9 * PAGES)
            for options in ("+exclude-mpi", "+exclude-mpi,+multiplex"):
                self.assert_faults(self.count(f"{options},{event}", env, program, PAGES)[2], 4 * PAGES)

    def test_any_thread_may_start_end_call_mpi_or_exit(self):
        program = self.build("threads", "mpicc.mpich")
        # Without presets, as for spr in PAPI 7.0, an unregistered thread crashes in that release too.
        env, event = double(pmu="spr"), "INST_RETIRED:ANY_P"
        for options in "+exclude-mpi", "+exclude-mpi,+multiplex":
            self.assert_faults(self.count(f"{options},{event}", env, program, PAGES)[2], 4 * PAGES)
        self.assertGreater(self.count(event, env, program, PAGES)[2].count, 4 * PAGES)

    def test_another_thread_s_counters_are_not_read_from_this_core(self):
        program = self.build("inside", "mpicc.mpich")
        env = {**double("rdpmc"), "UCX_MEM_EVENTS": "no"}  # or UCX takes mmap away from the double
        self.assert_faults(self.count("+exclude-mpi,PAPI_TOT_INS", env, program, PAGES)[2], 4 * PAGES)

    def test_without_mpi_nothing_is_left_out(self):
        self.assert_faults(self.count("+exclude-mpi,PAPI_TOT_INS", double(), self.build("pages"), PAGES)[2], 3 * PAGES)

    def test_another_component_takes_no_counter(self):
        try:
            program = self.build("defined", "cc", "-lsde")
        except subprocess.CalledProcessError:
            self.skipTest("PAPI's libsde is not installed")
        _, _, steps, instructions = self.count("sde:::Solver::STEPS,PAPI_TOT_INS", double(counters=2), program)
        self.assertEqual((steps, instructions.state), (("H", "sde:::Solver::STEPS", 4321, ""), "H"))
        self.assertEqual(self.count("sde:::Solver::STEPS", double("absent"), program)[2].count, 4321)


class Real(Backend):
    def test_the_kernel_counts_instructions(self):
        if not counts_here(INSTRUCTIONS):
            self.skipTest("this host has no hardware counters")
        reads = 131072 * 20  # see stream.c
        program = self.build("stream")
        for request in ("instructions", "+multiplex,instructions", "+exclude-mpi,instructions"):
            line = self.count(request, KERNEL, program)[2]
            self.assertTrue(2 * reads <= line.count <= 10 * reads, line)
