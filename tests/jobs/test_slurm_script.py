"""Job scripts and their defaults; none of this needs Slurm."""
import random
import subprocess

from harness import Case


class Scripts(Case):
    def setUp(self):
        super().setUp()
        self.env["XDG_CONFIG_DIRS"] = f"{self.directory}/site:{self.directory}/vendor"

    def directives(self, *arguments):
        script = self.text("record", "--print", *arguments, "--", "true")
        return [line.partition(" ")[2] for line in script.splitlines() if line.startswith("#SBATCH")]

    def test_options_become_directives(self):
        lines = self.directives("--account", "climate", "--partition", "gpu,big", "--nodes", 2, "--time", "2", "--gpus",
                                "a100:4", "--sbatch", "qos=debug", "--sbatch", "#SBATCH -C fast")
        self.assertEqual([line for line in lines if not line.startswith(("--ntasks", "--cpus"))],
                         ["--job-name=perfkin", "--account=climate", "--partition=gpu,big", "--nodes=2", "--gpus=a100:4",
                          "--time=00:02:00", "--signal=B:USR1@30", "--qos=debug", "-C fast"])

    def test_time_limits_mean_what_they_mean_to_sbatch(self):
        for text, meant in {"90": "01:30:00", "1:30": "00:01:30", "1:30:05": "01:30:05", "1-2": "26:00:00",
                            "1-2:30": "26:30:00", "2-0:0:9": "48:00:09", "2h": "02:00:00", "1h15m": "01:15:00"}.items():
            self.assertIn(f"--time={meant}", self.directives("--time", text))

    def test_bad_values_are_refused(self):
        for name, value in [("time", "soon"), ("time", "0"), ("time", "9" * 30), ("gpus", "many"), ("account", "a b"),
                            ("partition", "a\nb"), ("sbatch", "qos=a\ntrue"), ("sbatch", "output=x"), ("sbatch", ""),
                            ("sbatch", "cluster=x"), ("sbatch", "qos=a -HW"), ("sbatch", "signal=USR2"),
                            ("module", "")]:
            self.assertIn(f"--{name}", self.refused("record", "--print", f"--{name}", value, "true", status=2))
        self.assertIn("needs --slurm", self.refused("record", "--nodes", 2, "true", status=2))
        self.assertIn("needs --print", self.refused("record", "--slurm", "--scorep", "true", status=2))

    def test_without_sbatch(self):
        self.env["PATH"] = str(self.directory)
        self.assertIn("sbatch is not on PATH", self.refused("record", "--slurm", "/bin/true"))
        self.assertEqual(self.rows("jobs"), [])

    def test_the_command_overrides_the_user_who_overrides_the_site(self):
        self.write("vendor/perfkin/config", "[slurm]\nnodes = 9\n")
        self.write("site/perfkin/config", "[other]\nx = 1\n[slurm]\nnodes = 3\naccount = site\npartition = site\n"
                                          "gpus = 1\nsbatch = qos=site\n")
        self.write(".config/perfkin/config", '\ufeff# mine\r\n[Slurm]\r\n\r\nAccount = "mine" # ours\r\npartition=mine\r\ngpus =\r\n')
        lines = self.directives("--partition", "given", "--sbatch", "exclusive")
        self.assertEqual(lines[1:4], ["--account=mine", "--partition=given", "--nodes=3"])
        self.assertEqual(lines[-2:], ["--qos=site", "--exclusive"])
        self.assertNotIn("--gpus=1", lines)

    def test_a_bad_configuration_names_its_line_and_troubles_only_slurm(self):
        for text, cause in [("[slurm]\nacount = x", "--account"), ("[slurm]\ntime = soon", "soon"),
                            ("\naccount = x", "[slurm]"), ("[slurm]\naccount x", "name = value"),
                            ("[slurm]\nprint = yes", "no default")]:
            path = self.write(".config/perfkin/config", text)
            message = self.refused("record", "--print", "true")
            self.assertIn(f"{path}, line 2: ", message)
            self.assertIn(cause, message)
        self.perfkin("record", "true")

    def test_bash_reads_random_words_back_unchanged(self):
        chance = random.Random(6)
        pieces = [*" \t\n\r'\"\\$`!*~;&|<>(){}#%=é", "$(touch made)", "\n#SBATCH -N9\n", "a"]
        words = ["".join(chance.choices(pieces, k=chance.randrange(8))) for _ in range(300)]
        script = self.text("record", "--print", "--module", "m $(touch made)", "--", "true", *words)
        self.assertNotIn("\n#SBATCH -N9", script)
        doubles = 'module() { printf "%s\\0" "$@"; }; exec() { printf "%s\\0" "$@"; }\n'
        seen = subprocess.run(["bash"], input=(doubles + script).encode(), stdout=subprocess.PIPE, check=True,
                              cwd=self.directory).stdout.decode().split("\0")[:-1]
        self.assertEqual(seen[:2], ["load", "m $(touch made)"])
        self.assertEqual(seen[-len(words):], words)
        self.assertFalse((self.directory / "made").exists())
