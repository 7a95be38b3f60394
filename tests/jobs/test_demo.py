"""The demo, on tiny problems."""
import shutil
import subprocess

from harness import BUILD, PERFKIN, Case

EXAMPLES = BUILD / "lib" / "perfkin" / "examples"
SERIAL = ["lj", "md", "spmv", "cg", "sort", "triad"]


class Demo(Case):
    def test_it_measures_into_its_own_store_and_reuses_it(self):
        self.need("valgrind", "mpirun", EXAMPLES / "stencil")
        for name in ("OMPI_ALLOW_RUN_AS_ROOT", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "OMPI_MCA_rmaps_base_oversubscribe"):
            del self.env[name]
        result = self.perfkin("demo", "--quick", timeout=600)
        for view in ("runs", "findings faults", "findings stencil", "angles", "proxies", "pop stencil", "losses stencil", "regions md", "roofline",
                     "domain flame", "comm flame", "communicators splits"):
            self.assertIn(f"$ perfkin {view}", result.stdout, result.stderr)
        self.assertFalse(self.store.exists())
        store = self.directory / ".cache/perfkin/demo"
        runs = self.rows("runs", "--store", store)
        self.assertEqual({run["app"] for run in runs}, {*SERIAL, "primes", "stencil", "faults", "flame", "splits", "machine"})
        with self.timing():
            self.assertRegex(result.stdout, "hot spot in cpu_ms")
        self.assertEqual({run["status"] for run in runs}, {"complete"})
        self.assertEqual([run["ranks"] for run in runs if run["app"] == "stencil"][:3], ["1", "2", "4"])
        self.assertEqual(len(self.rows("angles", "--store", store)), len(SERIAL))
        self.assertEqual({(row["proxy"], row["parent"]) for row in self.rows("proxies", "--store", store)},
                         {("lj", "md"), ("spmv", "cg")})
        self.assertEqual({row["kernel"] for row in self.rows("roofline", "--store", store) if row["efficiency"]},
                         {"forces", "multiply", "dot", "combine", "triad", "update"})
        self.assertNotIn("measuring", self.perfkin("demo").stderr)
        self.assertEqual(self.rows("runs", "--store", store), runs)

    def test_a_moved_copy_on_a_bare_host_lists_what_it_skips(self):
        (self.directory / "moved/bin").mkdir(parents=True)
        program = shutil.copy(PERFKIN, self.directory / "moved/bin")
        shutil.copytree(BUILD / "lib", self.directory / "moved/lib")
        store = self.directory / "own"

        def demo(*options):
            result = subprocess.run([program, "demo", "--quick", "--store", store, *options], cwd="/", text=True,
                                    env={**self.env, "PATH": "/nonexistent"}, capture_output=True, timeout=180)
            self.assertEqual(result.returncode, 0, result.stderr)
            return result.stderr

        for said in (demo(), demo()):
            self.assertRegex(said, "skipped (the scaling series|stencil)")
        first = self.rows("runs", "--store", store)
        self.assertEqual({run["app"] for run in first}, {*SERIAL, "machine"})
        self.assertIn("measuring", demo("--again"))
        self.assertEqual(len(self.rows("runs", "--store", store)), len(first))
        self.assertEqual(self.rows("runs", "--store", store / "earlier-1"), first)

    def test_it_keeps_out_of_other_stores(self):
        self.assertIn("not the demo's own", self.refused("demo", "--store", self.store))
        self.assertFalse(self.store.exists())
        self.text("runs", "--store", "mine")
        self.assertIn("not the demo's own", self.refused("demo", "--again", "--store", "mine"))
