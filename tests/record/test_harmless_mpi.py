"""MPI programs do the same recorded as bare, and are measured all the same. `make compat` runs these under newer MPIs."""
import subprocess

from differential import Differential
from record.test_record_mpi import BINDING_CALLS, BINDING_IN_PYTHON, MpiCase
from harness import ROOT
from recording import PROGRAMS

IN_PYTHON = """
from array import array
from mpi4py import MPI
world = MPI.COMM_WORLD
total = array("d", [0])
world.Allreduce(array("d", [1]), total)
lines = [total[0], world.bcast("hello" if world.rank == 0 else None)]
requests = [world.irecv(), world.isend(world.rank, 1 - world.rank)]
lines.append(MPI.Request.waitall(requests)[0])
for attempt in (lambda: world.Send(total, 9), lambda: world.Send([total, 1, MPI.DATATYPE_NULL], 0), MPI.COMM_NULL.Barrier):
    try:
        attempt()
    except MPI.Exception as error:
        lines.append(error.Get_error_class())
if world.rank == 0:
    print(*lines)
"""


class EachMpi:
    def same_mpi(self, program, *arguments, ranks=2, **keywords):
        return self.same(*self.mpi_command(self.mpi, program, *arguments, ranks=ranks), **keywords)

    def test_arguments_that_mpi_ignores_are_not_looked_at(self):
        self.assertEqual(self.same_mpi("legal", "ignored", ranks=3).out[:5],
                         ["fetched 41 42 40", "in place 1 1 1", "across 2", "neighbours -1 1", "large 2"])
        traffic = self.traffic()
        # On three ranks; the line has four ends of links.
        self.assertEqual([traffic.get(f"MPI_{name}") for name in ("Get_accumulate", "Rget_accumulate", "Fetch_and_op", "Put")],
                         [(0, 12), (0, 12), (0, 12), None])
        self.assertEqual((traffic["MPI_Neighbor_alltoall"], traffic["MPI_Bcast"]), ((16, 16), (8, 16)))
        self.assert_replayed()
        self.assertIn(self.library, self.attributes()["mpi_library"])

    def test_callbacks_run_as_often_and_may_free_handles(self):
        self.assertRegex(self.same_mpi("legal", "callbacks").out[-1], r"^3 copies, 4 deletions, [1-9] queries")
        self.assertEqual(self.traffic()["MPI_Bcast"], (64, 64))
        self.assert_replayed()

    def test_another_thread_may_free_what_a_call_is_using(self):
        self.assertEqual(self.same_mpi("legal", "freed").out[0], "received 3")
        self.assertEqual(self.rows("comm"), [{**self.rows("comm")[0], "src": "0", "dst": "1", "bytes": "12", "messages": "1"}])
        self.assert_replayed()

    def test_a_call_that_fails_does_so_in_the_same_way(self):
        for handler in ("returning", "counting", "forgiving"):
            with self.subTest(handler):
                lines = self.same_mpi("erroneous", handler).out
                self.assertRegex(lines[0], r"class [1-9]\d*, handled 0" if handler == "returning" else "handled 1")
                self.assertIn("MPI_Recv", lines[-1])
                self.assertNotIn("MPI_Bcast", self.traffic())

    def test_unusual_mpi(self):
        self.assertEqual(self.same_mpi("unusual").out, ["done"] * 2)
        self.assert_replayed()

    def test_weak_references_dlsym_and_dladdr_find_the_same(self):
        for program in ("symbols", "symbols_fixed"):
            with self.subTest(program):
                lines = self.same_mpi(program).out
                self.assertEqual(lines[-1], "equal 1 1, sum 2")
                self.assertTrue(any(": missing" in line for line in lines) or self.standard > (4, 0))
                calls = self.mpi_calls()
                self.assertEqual((calls["MPI_Barrier"], calls.get("MPI_Allreduce", 0) + calls.get("MPI_Allreduce_c", 0)), (4, 2))

    def test_a_layer_on_the_profiling_interface_runs_and_calls_count_once(self):
        preload = {"LD_PRELOAD": str(PROGRAMS / "liblayer.so"), "ASAN_OPTIONS": self.env["ASAN_OPTIONS"] + ":verify_asan_link_order=0"}
        for program, env in (("phases_on_layer", {}), ("phases_with_layer", {}), ("phases", preload)):
            for forwarding in ({}, {"LAYER_NEXT": "1"}):
                with self.subTest(program=program, **forwarding):
                    self.assertEqual(self.same_mpi(program, env={**env, **forwarding}).out, ["the layer saw 1 and 3"] * 2)
                    self.assert_binding()

    def test_mpi_in_a_plugin_stays_private_and_is_measured(self):
        for host in ("plugin_host", "plugin_host_pg"):
            with self.subTest(host):
                launcher, *_, plugin = self.mpi_command(self.mpi, "libphases.so")
                lines = self.same(launcher, "-n", 2, PROGRAMS / host, plugin, env={"GMON_OUT_PREFIX": str(self.directory / "gmon")}).out
                self.assertEqual(lines, ["weak 0 0, dlsym 0"] * 4)
                self.assert_binding()
        self.assertEqual(len(list(self.directory.glob("gmon.*"))), 4)  # two ranks, bare and recorded


class WithSessions:
    can_restart = False  # whether the library allows MPI_Init after a session began, and a start after an end

    def test_sessions_beside_the_world(self):
        for steps in ("SwE", "ISwEF", "ISFwE", "SSEwE", *(("SIwFE", "IFSwE", "SEIwF") if self.can_restart else ())):
            with self.subTest(steps):
                self.assertEqual(self.same_mpi("sessions", steps).out, ["received 5"])
                self.assertEqual(self.newest("ranks", "status"), ("2", "complete"))
                self.assertEqual(self.traffic(), {"MPI_Send": (8, 0), "MPI_Recv": (0, 8)})
                self.assertEqual([(row["src"], row["dst"]) for row in self.rows("comm")], [("1", "0")])
                self.assert_replayed()


class WithMpi4py:
    def same_python(self, text):
        self.need(self.launcher(self.mpi), self.python)
        if subprocess.run([self.python, "-c", "import mpi4py"], capture_output=True).returncode:
            self.skipTest("mpi4py is not installed")
        return self.same(self.launcher(self.mpi), "-n", 2, self.python, self.write("program.py", text))

    def test_mpi4py_picks_the_same_functions_and_raises_the_same_errors(self):
        self.assertRegex(self.same_python(IN_PYTHON).out[0], r"^2.0 hello 1 6 3 5$")
        self.assert_replayed()

    def test_each_call_of_mpi4py_counts_once(self):
        self.same_python(BINDING_IN_PYTHON)
        calls = {name.removesuffix("_c"): count for name, count in self.mpi_calls().items()}
        self.assertEqual(calls, BINDING_CALLS)


class OpenMpi(EachMpi, WithMpi4py, MpiCase, Differential):
    mpi, library, standard, python = "openmpi", "Open MPI", (3, 1), "/usr/bin/python3"


class Mpich(EachMpi, WithSessions, MpiCase, Differential):
    mpi, library, standard = "mpich", "MPICH", (4, 0)


class Families(Differential):
    """Libraries that are not installed, as tests/doubles/one_rank_mpi.c with their symbols and version strings."""

    def knows_bytes(self, version, *macros):
        self.need("cc")
        double = self.directory / "libdouble.so"
        subprocess.run(["cc", "-shared", "-fPIC", *(f"-D{macro}" for macro in macros), ROOT / "tests/doubles/one_rank_mpi.c",
                        "-o", double], check=True)
        self.same(PROGRAMS / "loads_mpi", double, env={"MPI_VERSION_TEXT": version})
        self.assertEqual(self.totals("visits")["MPI_Barrier"], 2)
        return "bytes are unknown" not in self.notes()

    def test_a_program_without_mpi_finds_none(self):
        self.assertEqual(self.same(PROGRAMS / "plugin_host").out, ["weak 0 0, dlsym 0"])

    def test_the_relatives_of_mpich_are_known(self):
        for version in ("MPI VERSION    : CRAY MPICH version 8.1.28.2 (ANL base 3.4a2)", "MVAPICH2 Version      :\t2.3.7",
                        "Intel(R) MPI Library 2019 Update 9 for Linux* OS"):
            self.assertTrue(self.knows_bytes(version, "MPICH_SYMBOLS", "WORLD=0x44000000"), version)

    def test_open_mpi_6_has_two_abis(self):
        symbols = "Open MPI v6.0.0", "OPEN_MPI_HANDLES", "OPEN_MPI_INSIDE"
        self.assertTrue(self.knows_bytes(*symbols, "ABI_MAJOR=1", "WORLD=0x101"))
        self.assertTrue(self.knows_bytes(*symbols, "ABI_MAJOR=-1", "WORLD=&ompi_mpi_comm_world"))

    def test_a_translator_is_not_taken_for_the_library_behind_it(self):
        for version in ("MPICH Version:\t4.3.2", "Intel(R) MPI Library 2021.17", "Open MPI v5.0.8"):
            self.assertFalse(self.knows_bytes(version), version)
            self.assertFalse(self.knows_bytes(version, "OPEN_MPI_HANDLES", "MPICH_SYMBOLS", "WI4MPI_SYMBOLS"), version)

    def test_a_later_standard_abi_is_not_taken_for_the_first(self):
        self.assertFalse(self.knows_bytes("MPICH Version:\t9.0", "MPICH_SYMBOLS", "ABI_MAJOR=2"))
