"""The example programs pass their own checks."""
import subprocess

from harness import BUILD, Case

EXAMPLES = BUILD / "lib" / "perfkin" / "examples"


class Examples(Case):
    def output(self, *command, threads=1, status=0):
        result = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=120,
                                env={**self.env, "OMP_NUM_THREADS": str(threads), "OMP_WAIT_POLICY": "passive"})
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        return result.stdout + result.stderr

    def test_each_passes_on_one_thread_and_on_three(self):
        for name, *size in (("lj", 5, 2), ("md", 5, 30), ("md", 7, 20), ("spmv", 9, 2), ("cg", 2, 1), ("cg", 10, 2),
                            ("sort", 1), ("sort", 20000), ("triad", 1001, 3)):
            for threads in (1, 3):
                with self.subTest(name=name, size=size, threads=threads):
                    self.assertIn("passed:", self.output(EXAMPLES / name, *size, threads=threads))

    def test_the_mpi_programs_pass_on_three_ranks(self):
        self.need("mpirun", EXAMPLES / "stencil")
        self.assertIn("on 3 ranks\npassed:", self.output("mpirun", "-n", 3, EXAMPLES / "stencil", 31, 25))
        self.assertIn("78498 below 1000000\npassed:", self.output("mpirun", "-n", 3, EXAMPLES / "primes", 6, threads=2))

    def test_a_bad_size_is_refused(self):
        for size in ("", "0", "-1", "big", "9" * 30):
            self.assertIn("usage:", self.output(EXAMPLES / "cg", size, status=2))
