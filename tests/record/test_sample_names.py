"""Samples, callers and constructs get the name of the code that ran, whatever becomes of its file."""
import shutil
import subprocess
from pathlib import Path

from harness import BUILD, PERFKIN, wait_until
from recording import Recording

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ROOT / "tests" / "samples"
SHARES = BUILD / "tests" / "samples" / "shares"
NO_ID = "-Wl,--build-id=none"


class Names(Recording):
    needs_quiet = True

    def setUp(self):
        super().setUp()
        self.need_symbols()

    def build(self, output, *words, compiler="gcc"):
        self.need(compiler)
        (self.directory / output).parent.mkdir(exist_ok=True)
        subprocess.run([compiler, "-O1", "-w", "-D_GNU_SOURCE", f"-I{ROOT}", *words, "-o", output], cwd=self.directory, check=True)
        return f"./{output}"

    def library(self, output, kernel, *flags, entry="enter"):
        return self.build(output, "-shared", "-fPIC", f"-DKERNEL={kernel}", f"-DENTRY={entry}", *flags, SOURCES / "unit.c")

    def assert_split(self, larger, smaller):
        times = self.totals("time")
        with self.timing():
            self.assertAlmostEqual(times.get(larger, 0), 0.21, delta=0.04, msg=times)
            self.assertAlmostEqual(times.get(smaller, 0), 0.09, delta=0.04, msg=times)


class Libraries(Names):
    def test_one_that_is_loaded_where_another_was(self):
        libraries = self.library("liba.so", "solver_a"), self.library("libb.so", "solver_b")
        for case in "once", "alternate", "dlmopen", "reload", "deleted":
            with self.subTest(case):
                self.record(SHARES, case, 0.3, *libraries)
                self.assert_split("solver_b", "solver_a")

    def test_deleted_ones_without_a_build_id(self):
        self.record(SHARES, "deleted", 0.3, self.library("liba.so", "solver_a", NO_ID), self.library("libb.so", "solver_b", NO_ID))
        self.assert_split("solver_b", "solver_a")

    def test_functions_of_one_name_in_two(self):
        self.record(SHARES, "once", 0.3, self.library("liba.so", "kernel"), self.library("libb.so", "kernel"))
        self.assert_split("kernel (libb.so)", "kernel (liba.so)")
        self.record(SHARES, "once", 0.3, self.library("a/lib.so", "kernel", "-g"), self.library("b/lib.so", "kernel", "-O2"))
        self.assert_split("kernel (b/lib.so)", "kernel (a/lib.so)")

    def test_constructs_of_one_that_is_loaded_where_another_was(self):
        libraries = [self.library(f"lib{name}.so", "kernel", "-fopenmp", f"-DTEAM=team_{name}") for name in "ab"]
        host = self.build("host", SOURCES / "shares.c", "-ldl", "-pthread", "-Wl,--no-as-needed", "-lgomp")
        self.record(host, "alternate", 0.02, *libraries)
        visits = self.totals("visits")
        self.assertEqual([visits.get(f"!$omp parallel @team_{name}") for name in "ab"], [10, 10], visits)


class Rebuilds(Names):
    def programs(self, *flags):
        return [self.build(name, SOURCES / "shares.c", "-ldl", "-pthread", *flags, *more)
                for name, more in (("program", []), ("rebuilt", ["-DREBUILT"]))]

    def test_while_it_runs(self):
        for flags in [], [NO_ID]:
            with self.subTest(flags):
                program, rebuilt = self.programs(*flags)
                self.record(program, "replaced", 0.3, rebuilt)
                self.assert_split("seventy", "thirty")

    def test_overwritten_before_a_killed_recording_is_adopted(self):
        program, rebuilt = self.programs(NO_ID)
        self.record("true")
        script = f"{program} plain 0.3; kill -9 $PPID; cp {rebuilt} {program}; touch over"
        subprocess.run([PERFKIN, "record", "sh", "-c", script], cwd=self.directory, env=self.env, capture_output=True)
        wait_until(lambda: (self.directory / "over").exists() and len(self.rows("runs")) == 2, "the run")
        self.assert_split("seventy", "thirty")

    def test_without_a_copy_of_its_symbols_only_the_same_build_will_do(self):
        for flags, successor, is_named in ([], "rebuilt", False), ([NO_ID], "rebuilt", False), ([], "same", True):
            with self.subTest(flags=flags, successor=successor):
                program, _ = self.programs(*flags)
                shutil.copy(self.directory / program, self.directory / "same")
                remove = 'rm -f "$PERFKIN_SPOOL"/*.symbols "$OMPI_PERFKIN_SPOOL"/*.symbols'
                self.record("sh", "-c", f"{program} plain 0.1; {remove}; mv {successor} {program}")
                times = self.totals("time")
                self.assertNotIn("never_called", times)
                with self.timing():
                    self.assertEqual(("seventy" in times, "program show as offsets" in self.notes()), (is_named, not is_named))


class Statics(Names):
    def link(self, sources, *flags, compiler="gcc"):
        objects = [self.build(f"{entry}.o", "-c", *flags, "-DKERNEL=kernel", f"-DENTRY={entry}",
                              shutil.copy(SOURCES / "unit.c", self.directory / source), compiler=compiler)
                   for entry, source in zip(("first", "second"), sources)]
        return self.build("program", *flags, "-x", "c", SOURCES / "units.c", "-x", "none", *objects, compiler=compiler)

    def test_they_are_named_after_their_files(self):
        for sources, flags in (("a.c", "b.c"), []), (("a.c", "b.c"), ["-g", "-flto", "-fno-ipa-cp", "-fno-ipa-icf"]), (("a.cpp", "b.cpp"), ["-O2", "-fpermissive"]):
            with self.subTest(sources=sources, flags=flags):
                self.record(self.link(sources, *flags))
                name = "(anonymous namespace)::kernel" if sources[0] == "a.cpp" else "kernel"
                self.assert_split(*(f"{name} ({source})" for source in sources))

    def test_one_file_built_twice(self):
        self.record(self.link(("a.c", "a.c"), "-g"))
        self.assert_split("kernel (a.c #1)", "kernel (a.c #2)")

    def test_clones_are_their_original(self):
        self.record(self.build("program", SOURCES / "clones.c"))
        with self.timing():
            self.assertEqual([name for name in self.totals("time") if "solve" in name], ["solve"])
            self.assertAlmostEqual(self.totals("time")["solve"], 0.2, delta=0.04)

    def test_the_places_of_constructs(self):
        self.record(self.link(("a.c", "b.c"), "-fopenmp", "-DTEAM=team"))
        self.assertLessEqual({"!$omp parallel @team (a.c)", "!$omp parallel @team (b.c)"}, set(self.totals("visits")))

    def test_the_callers_of_mpi(self):
        self.record(self.link(("a.c", "b.c"), "-DWITH_MPI", compiler="mpicc.mpich"))
        callers = self.text("waits", "1", "--by", "caller")
        with self.timing():
            self.assertIn("exchange (a.c)", callers)
            self.assertIn("exchange (b.c)", callers)
