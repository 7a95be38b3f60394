"""Installation, the tarball, and a build without the optional libraries. scripts/portable does the full builds."""
import os
import re
import runpy
import shutil
import subprocess
import sys
import tarfile
from types import SimpleNamespace
from unittest import mock

from harness import BUILD, FIXTURES, ROOT, SANITIZED, Case


class MakeCase(Case):
    def setUp(self):
        super().setUp()
        if SANITIZED:
            self.skipTest("under the sanitizers, nothing is installed")
        self.version = self.text("--version").split()[1]

    def call(self, *command, status=0, cwd="/", env=None):
        result = subprocess.run(command, env={**self.env, **(env or {})}, cwd=cwd, capture_output=True, text=True)
        self.assertEqual(result.returncode, status, result.stdout[-2000:] + result.stderr[-2000:])
        return result

    def make(self, *arguments, status=0):
        return self.call("make", "-s", "-C", ROOT, f"BUILD={os.path.relpath(BUILD, ROOT)}", *arguments, status=status)


class Install(MakeCase):
    def test_a_moved_installation_finds_its_probe(self):
        settings = ["PREFIX=/opt/pk", f"DESTDIR={self.directory}/stage"]
        self.make(*settings, "install")
        moved = (self.directory / "stage/opt/pk").rename(self.directory / "moved")
        self.assertTrue((moved / "share/man/man1/perfkin.1").exists())
        self.assertIn("set root {/opt/pk}", (moved / "share/modulefiles/perfkin" / self.version).read_text())
        result = self.call(moved / "bin/perfkin", "record", "--", "printenv", "LD_PRELOAD")
        self.assertEqual(result.stdout.strip(), str(moved / "lib/perfkin/libperfkin-probe.so"))
        self.assertEqual(self.rows("runs")[0]["status"], "complete")

        moved.rename(self.directory / "stage/opt/pk")
        self.make(*settings, "uninstall")
        self.assertEqual([path for path in (self.directory / "stage").rglob("*") if path.is_file()], [])

    def test_under_a_tilde_and_a_blank_it_measures_and_loads_as_a_module(self):
        prefix = self.directory / "R&D tools"
        probe = self.write(prefix / "lib/perfkin/libperfkin-probe.so", "in use by a job")
        with open(probe) as in_use:
            self.make("install", "PREFIX=~/R&D tools")
            self.assertEqual(in_use.read(), "in use by a job")
        self.assertIn(f" {probe}\n", self.call(prefix / "bin/perfkin", "record", "--", "cat", "/proc/self/maps").stdout)
        self.assertEqual(self.rows("runs")[0]["status"], "complete")
        self.assertIn(f"{probe} loads", self.call(prefix / "bin/perfkin", "doctor", "--format", "csv").stdout)

        self.need("modulecmd")
        script = 'm() { eval "$(modulecmd sh "$@")"; }; m load perfkin; command -v perfkin; echo "$MANPATH"; ' \
                 'm unload perfkin; echo "$PATH"'
        found, manuals, path = self.call("sh", "-c", script, env={"MODULEPATH": f"{prefix}/share/modulefiles"}).stdout.splitlines()
        self.assertEqual(found, f"{prefix}/bin/perfkin")
        self.assertEqual(manuals.split(":")[0], f"{prefix}/share/man")
        self.assertIn("/usr/share/man", manuals.split(":"))
        self.assertNotIn(str(prefix), path)

    def test_wrong_settings_are_refused(self):
        self.assertIn("papi libdw", self.make("WITHOUT=papi,otf2", status=2).stderr)
        self.assertIn("colon", self.make("install", f"PREFIX={self.directory}/a:b", status=2).stderr)


class Packages(MakeCase):
    def test_the_tarball_is_reproducible_and_whole(self):
        self.need("git")
        if not (ROOT / ".git").exists():
            self.skipTest("this is no git checkout")
        tarball = ROOT / self.make("dist").stdout.strip()
        first = tarball.read_bytes()
        self.call("sh", "-c", 'umask 077; TZ=Asia/Tokyo make -s BUILD="$0" dist', os.path.relpath(BUILD, ROOT), cwd=ROOT)
        self.assertEqual(tarball.read_bytes(), first)
        self.assertEqual(first[4:8], bytes(4), "gzip's time")
        committed = self.call("git", "ls-tree", "-rz", "--name-only", "HEAD", cwd=ROOT).stdout.split("\0")[:-1]
        with tarfile.open(tarball) as archive:
            self.assertEqual({member.name for member in archive if not member.isdir()},
                             {f"perfkin-{self.version}/{name}" for name in committed})

    def test_the_recipes_agree_with_the_program_and_the_makefile(self):
        """Spack is a double here, which shows only that the recipe runs and what it asks of make."""
        self.assertTrue((ROOT / "debian/changelog").read_text().startswith(f"perfkin ({self.version}) "))
        spack = mock.Mock(MakefilePackage=object)
        with mock.patch.dict(sys.modules, {"spack.package": spack, "spack.build_systems.makefile": spack}):
            package = runpy.run_path(ROOT / "packaging/spack/packages/perfkin/package.py")["Perfkin"]()
        spack.version.assert_called_once_with(self.version)
        self.assertTrue(package.url.endswith(f"/perfkin-{self.version}.tar.gz"))
        package.spec, package.prefix = SimpleNamespace(satisfies=lambda term: term[0] == "~"), "/opt/pk"
        plan = self.make("-n", *package.install_targets, f"BUILD={self.directory}/build").stdout
        self.assertIn("'/opt/pk/bin/'", plan)
        self.assertNotIn("modulefile", plan)
        self.assertEqual(set(re.findall(r"-DHAVE_(\w+)", plan)) - {"CMOCKA"}, {"NCURSES", "SQLITE", "ZLIB", "EXPAT"})


class WithoutOptionalLibraries(MakeCase):
    def test_it_builds_measures_and_names_what_it_lacks(self):
        """Only the files that ask about a library are compiled again."""
        build = self.directory / "build"
        settings = [f"BUILD={build}", "WITHOUT=papi libdw jansson otf2 cupti", "CFLAGS=-O0", "WERROR=-Werror"]
        asking = [path.relative_to(ROOT).with_suffix(".o") for layer in ("base", "store", "collectors", "views", "tui")
                  for path in (ROOT / layer).rglob("*.c") if re.search("HAVE_(PAPI|LIBDW|JANSSON|OTF2|CUPTI)", path.read_text())]
        shutil.copytree(BUILD / "obj", build / "obj", copy_function=os.symlink, ignore=shutil.ignore_patterns("*.d"))
        for path in [*asking, "dictionary_files.o"]:
            (build / "obj" / path).unlink()
        self.make(*settings, "-o", build / "config.mk", "-j2", build / "perfkin", build / "lib/perfkin/perfkin-survey",
                  build / "lib/perfkin/libperfkin-probe.so", *(f"-o{path}" for path in (build / "obj").rglob("*.o")))
        program = build / "perfkin"
        self.assertNotRegex(self.call("ldd", program).stdout, "libdw|jansson|otf2|trace-format|papi")
        self.call(program, "record", "--", "true")
        self.assertEqual(self.rows("runs")[0]["status"], "complete")
        diagnosis = self.call(program, "doctor", "--format", "csv").stdout
        for library in ("PAPI", "libdw"):
            self.assertIn(f"without {library}", diagnosis)
        self.assertIn("without jansson", self.call(program, "import", FIXTURES / "import/talp/hybrid.json", status=1).stderr)
        self.assertIn("without libotf2", self.call(program, "import", FIXTURES / "import/otf2/turns", status=1).stderr)
