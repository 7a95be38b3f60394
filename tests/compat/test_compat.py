"""The tests that take any MPI, once for each library of `make compat`, and the probe under an old C library."""
import os
import subprocess

from compat.libraries import CACHE, CHOSEN_VARIABLE, LIBRARIES, SHARED_MEMORY
from differential import Differential
from record import test_harmless, test_harmless_mpi, test_record_mpi, test_replay, test_waiting
from harness import ROOT

PLAIN = '#include <gnu/libc-version.h>\n#include "tests/programs/work.h"\nint main(void) { burn(0.1); puts(gnu_get_libc_version()); }'
# Its constructor calls a wrapper before the probe's own have run.
EARLY = '#include <unistd.h>\n__attribute__((constructor)) static void greet(void) { write(1, "early\\n", 6); }'


class Conda:
    def setUp(self):
        super().setUp()
        self.env.update(SHARED_MEMORY)

    def launcher(self, mpi):
        return CACHE / LIBRARIES[mpi].environment / "bin" / "mpiexec"


def only(mixin, *names):
    """The mixin with no other tests than these."""
    others = {name: None for name in vars(mixin) if name.startswith("test_") and name not in names}
    return type(mixin.__name__, (mixin,), {**others, **{name: vars(mixin)[name] for name in names}})


def classes_for(name, library):
    prefix = CACHE / library.environment
    settings = {"mpi": name, "library": library.version_text, "standard": library.standard, "python": prefix / "bin" / "python",
                "header": ["cc", f"-I{CACHE / library.headers / 'include'}", *library.flags.split()], "can_restart": library.can_restart,
                "__module__": __name__}
    harmless = [test_harmless_mpi.EachMpi, test_harmless_mpi.WithSessions, only(test_record_mpi.EachMpi, "test_bytes")]
    if library.has_mpi4py:
        harmless.append(test_harmless_mpi.WithMpi4py)
    if library.standard >= (4, 1):
        harmless.append(test_record_mpi.WithHeader)
    known = [only(test_replay.EachMpi, "test_known_answers"), test_waiting.EachMpi, test_waiting.WithSessions]
    for kind, mixins in (("harmless", harmless), ("known_answers", known)):
        yield type(f"{name}_{kind}", (Conda, *mixins, test_record_mpi.MpiCase, Differential), settings)


class OnOldGlibc:
    """As in a container: the program, its loader and its C library are those of glibc 2.28."""

    def build(self, source, *flags):
        sysroot = CACHE / "glibc228" / "x86_64-conda-linux-gnu" / "sysroot"
        lib = sysroot / "lib64"
        subprocess.run(["cc", "-w", "-O1", "-D_GNU_SOURCE", f"-I{ROOT}", f"--sysroot={sysroot}", f"-B{sysroot}/usr/lib64", f"-L{lib}",
                        f"-Wl,--dynamic-linker={lib}/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,{lib}:{CACHE}/glibc228/lib",
                        source, "-o", self.directory / source.stem, *flags], check=True)
        return self.directory / source.stem

    def test_a_program_without_libdl_or_libpthread(self):
        library = self.build(self.write("early.c", EARLY), "-shared", "-fPIC", "-nostartfiles")
        source = self.write("plain.c", PLAIN)
        for flags in [], ["-ldl"], ["-lpthread"], [library]:
            with self.subTest(flags):
                self.assertEqual(self.same(self.build(source, "-Wl,--no-as-needed", *flags)).out[-1], "2.28")
                self.assertIn("main", self.totals("time"))

    def test_awkward_programs_start_and_are_sampled(self):
        for name in "signals", "stacks", "processes", "waits":
            self.every_case(self.build(ROOT / "tests" / "harmless" / f"{name}.c", "-pthread", "-ldl", "-lrt"))
        self.record(self.directory / "signals", "catch_all")
        self.assertIn("catch_all", self.totals("time"))


if CHOSEN_VARIABLE in os.environ:
    OldGlibc = type("OldGlibc", (OnOldGlibc, test_harmless.EveryCase), {"__module__": __name__})
    globals().update({made.__name__: made for entry in LIBRARIES.items() for made in classes_for(*entry)})
