"""record on MPI programs, under each MPI."""
import re
import subprocess
from pathlib import Path

from harness import PERFKIN, ROOT, SANITIZED
from recording import PROGRAMS, Recording

# What `phases binding` and binding.F90 do on two ranks.
BINDING_CALLS = {"MPI_Init": 2, "MPI_Allreduce": 6, "MPI_Send": 1, "MPI_Recv": 1, "MPI_Barrier": 2, "MPI_Finalize": 2}
BINDING_BYTES = {"MPI_Allreduce": (96, 96), "MPI_Send": (8, 0), "MPI_Recv": (0, 8)}
BINDING_IN_PYTHON = """
from array import array
import mpi4py
mpi4py.rc.threads = False
from mpi4py import MPI
world, values = MPI.COMM_WORLD, array("i", [1] * 4)
for _ in range(3):
    world.Allreduce(MPI.IN_PLACE, values)
world.Recv(values, 0) if world.rank else world.Send(values[:2], 1)
world.Barrier()
"""
# HPL's input, of which only the first word of a line counts: one problem of size 64, on a grid of 1 by 2.
HPCC_INPUT = "- - HPL.out 8 1 64 1 16 0 1 1 2 16.0 1 2 1 4 1 2 1 1 1 1 1 1 2 64 0 0 1 8 - 0 64 0 16".replace(" ", "\n") + "\n"


class MpiCase(Recording):
    def traffic(self):
        sent, received = self.totals("bytes_sent"), self.totals("bytes_received")
        return {name: (sent[name], received.get(name)) for name in sent if sent[name] or received.get(name)}

    def mpi_calls(self):
        """Loading UCX also leaves a loop of yields."""
        return {name: count for name, count in self.totals("visits").items() if name != "(yield loop)"}

    def assert_binding(self):
        self.assertEqual(self.mpi_calls(), BINDING_CALLS)
        self.assertEqual(self.traffic(), BINDING_BYTES)
        self.assertEqual(self.newest("ranks", "threads", "status"), ("2", "1", "complete"))
        self.assert_replayed()

    def assert_replayed(self):
        self.assertEqual(self.figures()["pop.logged_share"], 1)
        self.assertNotIn("could not be matched", self.notes())


class EachMpi:
    def test_c_and_every_fortran_binding_count_alike(self):
        for program in ("phases", "binding_mpif", "binding_mpi", "binding_f08"):
            self.record_mpi(self.mpi, program)
            self.assert_binding()
            self.assertIn(self.library, self.attributes()["mpi_library"])

    def test_bytes(self):
        self.record_mpi(self.mpi, "traffic")
        self.assertEqual(self.traffic(), {
            "MPI_Sendrecv": (12, 12), "MPI_Startall": (120, 120), "MPI_Bcast": (24, 24), "MPI_Reduce": (16, 8),
            "MPI_Gatherv": (8, 12), "MPI_Scatter": (24, 24), "MPI_Allgather": (16, 32), "MPI_Alltoallw": (16, 16),
            "MPI_Reduce_scatter": (24, 12), "MPI_Gather": (28, 28), "MPI_Neighbor_alltoall": (48, 48),
            "MPI_Put": (48, 0), "MPI_File_write_at_all": (80, 0)})
        # MPI-IO calls these itself.
        self.assertFalse({"MPI_Allreduce", "MPI_Barrier"} & set(self.totals("visits")))

    def test_pop_times_agree_with_the_programs_own_clock(self):
        output = self.record_mpi(self.mpi, "phases", "imbalance").stdout
        useful, total = zip(*(map(float, line.split()) for line in output.splitlines()))
        figures, times = self.figures(), self.totals("time")
        self.assertEqual(figures["pop.workers"], 2)
        with self.timing():
            self.assertAlmostEqual(figures["pop.useful_avg"], sum(useful) / 2, delta=0.05)
            self.assertAlmostEqual(figures["pop.useful_max"], max(useful), delta=0.05)
            self.assertAlmostEqual(figures["pop.runtime"], max(total), delta=0.05)
            self.assertAlmostEqual(times["MPI_Barrier"], sum(total) - sum(useful), delta=0.05)
            # One rank polled in the barrier, which must not show again as samples.
            self.assertLess(sum(time for name, time in times.items() if not name.startswith(("MPI_", "(off"))), 0.1)

    def test_a_killed_rank_leaves_a_partial_run(self):
        self.assertNotEqual(self.record_mpi(self.mpi, "phases", "kill", status=None).returncode, 0)
        self.assertEqual(self.newest("ranks", "status"), ("2", "partial"))
        self.assertEqual(self.totals("visits")["MPI_Allreduce"], 6)
        self.assertGreater(self.figures()["pop.logged_share"], 0)

    def test_threads_lose_no_call(self):
        self.record_mpi(self.mpi, "phases", "threads")
        self.assertEqual(self.totals("visits")["MPI_Send"], 80000)
        self.assertEqual(self.newest("threads"), ("2",))

    def test_unusual_mpi_runs_unchanged_and_all_is_matched(self):
        self.assertEqual(self.record_mpi(self.mpi, "unusual").stdout.count("done"), 2)
        self.assert_replayed()
        self.assertIn("MPI_Win_lock: 2.", self.notes())

    def test_concurrent_threads_are_matched(self):
        self.record_mpi(self.mpi, "phases", "concurrent")
        self.assertEqual(self.totals("visits")["MPI_Wait"], 8000)
        self.assert_replayed()

    def test_pcontrol_limits_the_window(self):
        length = max(map(float, self.record_mpi(self.mpi, "phases", "paused").stdout.split()))
        self.assertEqual(self.totals("visits"), {"MPI_Init": 2, "MPI_Recv": 1, "MPI_Barrier": 2, "MPI_Finalize": 2})
        with self.timing():
            self.assertAlmostEqual(self.figures()["pop.runtime"], length, delta=0.1)
        times = self.totals("time")
        with self.timing():
            self.assertGreater(times["(paused)"], 0.4)
            self.assertLess(sum(time for name, time in times.items() if not name.startswith(("MPI_", "(off", "(paused"))), 0.1)
        self.assert_replayed()

    def test_two_programs_and_a_wrapper_script(self):
        program = PROGRAMS / self.mpi / "phases"
        self.need(program)
        self.write("wrap", '#!/bin/sh\nhostname >/dev/null\n"$@"\n').chmod(0o755)
        self.record(f"mpirun.{self.mpi}", "-n", 1, program, ":", "-n", 1, "./wrap", program)
        self.assert_binding()


class WithHeader:
    def test_the_list_of_functions_agrees_with_mpi_h(self):
        self.need(self.header[0])
        header = subprocess.check_output([*self.header, "-E", "-x", "c", "-"], input="#include <mpi.h>", text=True)
        declared = {name: [] if parameters == "void" else parameters.split(",")
                    for name, parameters in re.findall(r"\bint MPI_(\w+)\(([^)]*)\)", header)}
        types = {"comm": "MPI_Comm", "new_comm": "MPI_Comm", "request": "MPI_Request", "status": "MPI_Status",
                 "window": "MPI_Win", "file": "MPI_File", "message": "MPI_Message", "session": "MPI_Session",
                 "new_type": "MPI_Datatype", "operation": "MPI_Op", "text_tag": "char"}
        listed = re.findall(r"^MPI_\w+\((\w+), (\d+), ([^)]*)\)",
                            (ROOT / "collectors/spool/mpi_functions.def").read_text(), re.MULTILINE)
        known = [entry for entry in listed if entry[0] in declared]
        self.assertGreater(len(known), 150)
        for name, arity, tags in known:
            self.assertEqual(len(declared[name]), int(arity), name)
            for tag, position in re.findall(r"\.(\w+) = (\d+)", tags):
                self.assertIn(types.get(tag, "int"), declared[name][int(position) - 1], f"{name} {tag}")
            for position in re.findall(r"\{\d+, \d+, (\d+)", tags):
                self.assertIn("MPI_Datatype", declared[name][int(position) - 1], name)


class OpenMpi(EachMpi, MpiCase):
    mpi, library = "openmpi", "Open MPI"

    def test_a_launcher_inside_a_script_gets_no_sampling_signal(self):
        program = PROGRAMS / self.mpi / "phases"
        self.need(program)
        result = self.record("sh", "-c", f"mpirun.openmpi -n 2 {program}")
        self.assertNotIn("signal", result.stdout + result.stderr)
        self.assert_binding()

    def test_mpi4py(self):
        python = "/usr/bin/python3"
        self.need("mpirun", python)
        if subprocess.run([python, "-c", "import mpi4py"], capture_output=True).returncode:
            self.skipTest("mpi4py is not installed")
        self.write("sum.py", BINDING_IN_PYTHON)
        self.record("mpirun", "-n", 2, python, "sum.py")
        self.assert_binding()
        self.assertEqual(self.newest("app", "status"), ("sum.py", "complete"))

    def test_lammps(self):
        melt = Path("/usr/share/lammps/examples/melt/in.melt")
        self.need("mpirun", "lmp")
        if not melt.exists():
            self.skipTest("the LAMMPS examples are not installed")
        self.assertIn("Total wall time", self.record("mpirun", "-n", 2, "lmp", "-in", melt).stdout)
        self.need_symbols()
        times = {name: time for name, time in self.totals("time").items() if not name.startswith(("MPI_", "("))}
        with self.timing():
            self.assertEqual(max(times, key=times.get), "LAMMPS_NS::PairLJCut::compute")
        self.assertGreater(self.totals("bytes_sent")["MPI_Send"], 0)
        self.assertEqual(self.figures()["pop.workers"], 2)
        self.assert_replayed()

    def test_hpcc(self):
        self.need("mpirun", "hpcc")
        self.write("hpccinf.txt", HPCC_INPUT)
        self.record("mpirun", "-n", 2, "hpcc")
        self.assertIn("Success=1", (self.directory / "hpccoutf.txt").read_text())
        self.assert_replayed()


class Mpich(EachMpi, WithHeader, MpiCase):
    mpi, library, header = "mpich", "MPICH", ["mpicc.mpich"]

    def record_within(self, budget, mode):
        """Returns the bytes of log that the job left."""
        program = PROGRAMS / "mpich" / "phases"
        self.need(program)
        script = '"$@" && cat "$PERFKIN_SPOOL"/*.log* 2>/dev/null | wc -c'
        return int(self.perfkin("record", "--log-budget", budget, "--", "sh", "-c", script, "sh", "mpirun.mpich", "-n", 2,
                                program, mode).stdout)

    def test_beyond_the_budget_the_totals_stay_exact(self):
        self.assertTrue(256 * 1024 < self.record_within("0.5MiB", "chatter") <= 512 * 1024 + 1024)
        self.assertEqual(self.totals("visits")["MPI_Allreduce"], 80000)
        self.assertTrue(0 < self.figures()["pop.logged_share"] < 1)
        self.assertIn("covers only", self.notes())
        self.assertEqual(self.record_within("0", "chatter"), 0)
        self.assertEqual(self.totals("visits")["MPI_Allreduce"], 80000)
        self.assertIn("no events were logged", self.notes())

    def test_a_budget_that_is_no_size_is_refused(self):
        for text in ("lots", "-1G", "1,5G", "2X", "1e3", "."):
            self.assertIn("such as 500M", self.refused("record", f"--log-budget={text}", "--", "true", status=2))

    def test_a_log_that_cannot_grow_does_not_hurt_the_job(self):
        self.record_within("2G", "cramped")
        self.assertEqual(self.newest("status"), ("complete",))
        self.assertEqual(self.totals("visits")["MPI_Allreduce"], 80000)
        self.assertIn("covers only", self.notes())

    def test_failed_polls_take_little_room(self):
        self.record_within("2M", "polls")  # one by one they would take 12.8 MB
        self.assertEqual(self.totals("visits")["MPI_Test"], 200000)
        self.assert_replayed()

    def test_skipping_finalize_leaves_a_partial_run(self):
        self.need(PROGRAMS / "mpich" / "phases")
        self.record(PROGRAMS / "mpich" / "phases", "unfinished")
        self.assertEqual(self.newest("status"), ("partial",))
        self.assertIn("MPI_Finalize", self.notes())

    def test_a_missing_program_behind_the_launcher(self):
        self.need("mpirun.mpich")
        self.assertIn("cannot run nope", self.record("mpirun.mpich", "-n", 2, "nope", status=127).stderr)
        self.assertEqual(self.rows("runs"), [])

    def test_the_launcher_is_not_preloaded_and_another_tool_keeps_working(self):
        program, tool = PROGRAMS / "mpich" / "phases", PROGRAMS / "libsite_tool.so"
        self.need(program)
        if SANITIZED:
            self.skipTest("under the sanitizers, perfkin allows no preload")
        self.write("srun", '#!/bin/sh\necho "launcher has $LD_PRELOAD"\nexec mpirun.mpich "$@"\n').chmod(0o755)
        output = self.record("./srun", "-n", 2, program, env={"LD_PRELOAD": str(tool)}).stdout
        self.assertIn(f"launcher has {tool}\n", output)
        self.assertEqual(output.count("site tool saw a barrier"), 2)
        self.assert_binding()
        self.assertEqual(self.attributes()["ld_preload"], str(tool))

    def test_exec_behind_an_unknown_launcher(self):
        program = PROGRAMS / "mpich" / "phases"
        self.need(program)
        self.write("launch", '#!/bin/sh\nexec mpirun.mpich -n 2 "$@"\n').chmod(0o755)
        self.record("./launch", PERFKIN, "exec", program)
        self.assert_binding()
        self.assertEqual(self.newest("app"), ("phases",))
