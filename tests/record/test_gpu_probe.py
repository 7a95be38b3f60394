"""The GPU probe, against a test double of libcupti whose records are in tests/gpu/cupti_double.c."""
from harness import BUILD, Case, is_built_with

PROGRAM = BUILD / "tests" / "gpu" / "program"
DOUBLE = {"LD_LIBRARY_PATH": str(BUILD / "tests" / "gpu" / "double")}


class GpuProbe(Case):
    def setUp(self):
        super().setUp()
        if not is_built_with("cupti"):
            self.skipTest("the CUDA toolkit is not installed")

    def record(self, *launcher, **env):
        return self.perfkin("record", "--", *launcher, PROGRAM, env=env)

    def notes(self):
        return " ".join(self.page("pop")["notes"])

    def regions(self):
        return {row["region"]: row for row in self.rows("regions")}

    def pop(self):
        return {row["metric"]: float(row["value"]) for row in self.rows("pop") if row["value"]}

    def test_kernels_and_transfers_of_two_devices(self):
        self.record(**DOUBLE)
        regions, pop = self.regions(), self.pop()
        self.assertEqual(float(regions["saxpy"]["visits"]), 2)
        self.assertAlmostEqual(float(regions["saxpy"]["time_s"]), .05)
        self.assertAlmostEqual(float(regions["[copy device to host]"]["time_s"]), .015)
        self.assertAlmostEqual(pop["gpu.load_balance"], 30 / 40, 5)
        self.assertAlmostEqual(pop["gpu.communication"], 40 / 50, 5)
        # The host is in the runtime exactly while the first GPU is active.
        with self.timing():
            self.assertAlmostEqual(1 - pop["offload"], pop["gpu.orchestration"], 2)

    def test_ranks_that_share_devices(self):
        self.need("mpirun.openmpi")
        self.record("mpirun.openmpi", "-n", "2", **DOUBLE)
        self.assertEqual(float(self.regions()["saxpy"]["visits"]), 4)
        self.assertIn("(2 of the 2 GPUs); each counts once", self.notes())
        # The second rank is 10 ms behind: one GPU's kernels unite to 50 ms and the other's to 30, and the copy adds 10.
        self.assertAlmostEqual(self.pop()["gpu.load_balance"], 40 / 50, 5)
        self.assertAlmostEqual(self.pop()["gpu.communication"], 50 / 60, 5)

    def test_a_flood_keeps_its_totals(self):
        self.assertIn("7 of CUPTI's records", self.record(**DOUBLE, DOUBLE_FLOOD="1").stderr)
        self.assertEqual(float(self.regions()["tiny"]["visits"]), 600000)
        self.assertIn("cover only the first", self.notes())

    def test_another_subscriber_wins(self):
        self.assertIn("injected 1", self.record(**DOUBLE, DOUBLE_BUSY="1").stdout)
        self.assertIn("another tool is using CUPTI", self.notes())

    def test_another_injection_is_kept(self):
        self.assertIn("from own.so", self.record(CUDA_INJECTION64_PATH="own.so").stdout)
        self.assertIn("from nowhere", self.record(PERFKIN_NO_GPU="1").stdout)

    def test_the_real_library_does_no_harm(self):
        self.assertIn("injected 1", self.record().stdout)
        self.assertEqual(self.rows("runs")[0]["status"], "complete")
        self.assertNotIn("gpu.parallel", self.pop())
