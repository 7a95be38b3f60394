"""Real launchers: the program gets its own arguments, and no others."""
import re
import subprocess
import sys

from cluster import SlurmCase
from harness import PERFKIN
from recording import Recording

# Says what it was given, and whether the probe came with it.
APP = '#!/bin/sh\ncase $LD_PRELOAD in *perfkin*) echo "measured [$*]" ;; *) echo "bare [$*]" ;; esac\n'


class Launches(Recording):
    def setUp(self):
        super().setUp()
        self.write("app", APP).chmod(0o755)

    def printed(self, line):
        return sorted(self.record(*line.split()).stdout.splitlines())

    def output_of(self, *command):
        return subprocess.run(command, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                              check=False, timeout=60).stdout

    def assert_finds_the_program(self, launcher, options):
        """Read with too few values, an option is followed by an unknown one; with too many, by no program."""
        for option, count in options:
            with self.subTest(option):
                self.perfkin("record", "--dry-run", "--", launcher, option, *["--novel"] * count, "./app")


class Mpi(Launches):
    def test_whichever_mpirun_is_installed(self):
        self.need("mpirun")
        self.write("sub/inner", APP).chmod(0o755)
        self.assertEqual(self.printed("timeout -k 5 60 mpirun -np 1 ./app a -n 3 : -n 1 env A=b ./app b"),
                         ["measured [a -n 3]", "measured [b]"])
        self.assertEqual(self.printed(f"mpirun -wdir {self.directory}/sub -n 1 ./inner in.dat"), ["measured [in.dat]"])
        self.assertEqual(self.newest("app"), ("inner",))

    def test_a_flag_before_a_program_in_another_directory(self):
        self.need("mpirun.openmpi")
        (self.directory / "b").mkdir()
        (self.directory / "app").rename(self.directory / "b" / "app")
        self.assertEqual(self.printed("mpirun.openmpi -n 1 --wdir b --merge-stderr-to-stdout ./app in.dat"),
                         ["measured [in.dat]"])

    def test_hydra_takes_a_variable_in_one_word_or_two(self):
        self.need("mpirun.mpich")
        self.assertEqual(self.printed("mpirun.mpich -genv A true -env B=c -l --n=1 ./app x"), ["[0] measured [x]"])

    def test_every_option_in_the_help_of_open_mpi_4(self):
        self.need("orterun")
        lines = re.findall(r"^ {0,3}(-\S+)((?: <arg\d>)*)", self.output_of("orterun", "--help", "all"), re.MULTILINE)
        options = [(name, values.count("<")) for names, values in lines for name in names.split("|")
                   if name not in ("--app", "-h", "--help")]
        self.assertGreater(len(options), 100)
        self.assert_finds_the_program("orterun", options)

    def test_an_unknown_option_launches_nothing_and_each_remedy_works(self):
        self.write("bin/jsrun", '#!/bin/sh\n: >launched\n[ "$1" = --novel ] && shift\nshift\nexec "$@"\n').chmod(0o755)
        self.env["PATH"] = f"{self.directory}/bin:{self.env['PATH']}"
        command = ["jsrun", "--novel", "true", "./app", "x"]
        message = self.refused("record", "--", *command, status=2)
        self.refused("sweep", "--background", "--ranks", "1", "--", *command, "{ranks}", status=2)
        self.assertFalse((self.directory / "launched").exists())
        self.assertEqual(self.printed("jsrun --novel=true ./app x"), ["measured [x]"])
        self.assertEqual(self.printed(f"jsrun --novel true {PERFKIN} exec ./app x"), ["measured [x]"])
        path, line = re.search(r"add a line to (\S+): .* `(.*)` if it takes one", message).groups()
        self.write(path, line)
        self.assertEqual(self.record(*command).stdout, "measured [x]\n")
        self.assertEqual(self.newest("app"), ("app",))

    def test_a_run_is_named_after_the_script_or_module(self):
        self.write("x.py", "")
        for arguments, app in (["-u", "x.py"], "x.py"), (["-m", "x"], "x"):
            self.record(sys.executable, *arguments)
            self.assertEqual(self.newest("app"), (app,))


class Slurm(SlurmCase, Launches):
    def test_a_value_that_is_also_a_program(self):
        self.need("truncate")
        self.assertEqual(self.printed("srun --open-mode truncate app x"), ["measured [x]"])
        self.assertEqual(self.newest("app"), ("app",))

    def test_salloc_before_srun(self):
        self.assertEqual(self.printed("salloc -p test srun app x"), ["measured [x]"])
        self.assertEqual(self.newest("app"), ("app",))

    def test_clusters_abbreviations_and_optional_values(self):
        self.assertEqual(self.printed("srun -ln2 --part test -K --exclusive ./app 1"),
                         ["0: measured [1]", "1: measured [1]"])

    def test_every_option_in_the_help_of_srun(self):
        lines = re.findall(r"^ +(?:(-\w),? +)?(--[-\w]+)", self.output_of("srun", "--help"), re.MULTILINE)
        # The help does not say reliably which take a value, but getopt does.
        options = [(name, int("requires an argument" in self.output_of("srun", name))) for names in lines
                   for name in names if name not in ("", "--multi-prog")]
        self.assertGreater(len(options), 100)
        self.assert_finds_the_program("srun", options)
