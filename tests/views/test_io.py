"""AMReX plot files, tables of bytes written, and the view io."""
import math
import os
import random
import re
import shlex
import shutil
import subprocess

from harness import FIXTURES, Case
from recording import MPIS, Recording

GROWTH = 1.013075
BLAST = FIXTURES / "import/amrex/blast"
# The ECP proxy app report's command for Castro's Sedov case.
REPORTED = ("jsrun -n 32 macsio --interface miftmpl --parallel_file_mode MIF 32 --num_dumps 21 --part_size 1600000 "
            "--avg_num_parts 1 --vars_per_part 1 --compute_time 0.88 --meta_size 0 51891 --dataset_growth 1.013075")


class Output(Case):
    def fit(self, *arguments):
        return self.page("io", "--by", "fit", *arguments)["rows"][0]

    def column(self, name, *arguments):
        return [row[name] for row in self.page("io", *arguments)["rows"]]

    def sizes(self, sizes):
        self.text("import", self.write("out.csv", "step,bytes\n" + "".join(f"{i},{size}\n" for i, size in enumerate(sizes))))

    def test_plot_files_give_the_reports_command_wherever_it_is_copied_from(self):
        for dump in range(21):
            files = {f"Level_0/Cell_D_{rank:05}": round(1600000 * GROWTH ** dump) for rank in range(32)}
            for name, size in {**files, "Header": 891, "Level_0/Cell_H": 51000}.items():
                os.truncate(self.write(f"sedov/plt{20 * dump:05}/{name}", ""), size)
        self.text("import", "sedov")
        options = ("--launcher", "jsrun", "--compute-time", 0.88)
        self.assertEqual(self.fit(*options)["macsio"], REPORTED)
        self.assertEqual(set(self.column("macsio", *options)), {REPORTED})
        self.assertAlmostEqual(self.fit()["growth_per_step"], GROWTH ** (1 / 20), 7)
        self.assertIn("grows by a factor of 1.013075", self.page("io")["finding"])
        for shown in (self.text("io", *options, "--width", 40), self.text("tui", "--keys", "<80x24>", "io", *options),
                      self.text("tui", "--keys", "<80x24>[", "io", *options)):
            pasted = re.search(r"jsrun -n(.*\\\n)*.*", shown)[0]
            words = subprocess.check_output(["sh", "-c", "printf '%s ' " + pasted], text=True)
            self.assertEqual(words.split(), shlex.split(REPORTED))

    def test_sums_along_each_axis(self):
        self.text("import", BLAST, "--set", "ranks=4")
        self.assertEqual(self.column("bytes"), [64, 80, 100])
        self.assertEqual(self.column("cumulative_bytes", "--by", "cumulative"), [80, 176, 292])
        self.assertEqual(self.column("imbalance"), [44 / 16, 60 / 20, 80 / 25])
        self.assertEqual(self.column("bytes", "--by", "rank"), [60, 184, 0, 0])
        self.assertEqual(self.column("level_1_bytes", "--by", "rank", "--step", 10), [0, 40, 0, 0])
        self.assertEqual(self.column("imbalance", "--by", "level"), [2, 4])
        self.assertEqual(self.column("selected_bytes", "--select", 0), [20, 20, 20])

    def test_keys(self):
        self.text("import", BLAST)
        for keys, wanted in (("]]]", "Level 1 holds 50.8%"), ("l<Enter>", "by rank in step 10"),
                             ("]]l<Space>[[", "The selection, rank 1, wrote 75.4%"), ("i", "largest / mean")):
            self.assertIn(wanted, self.text("tui", "--keys", "<120x40>" + keys, "io"))

    def test_a_run_directory_with_other_files(self):
        run = self.directory / "tree/run"
        shutil.copytree(BLAST, run)
        for name in ("chk00010", "plt00010.old.123", "plt00030"):
            shutil.copytree(BLAST / "plt00010", run / name)
        (run / "plt00030/Header").unlink()
        shutil.copy(FIXTURES / "import/io-table/long.csv", run)
        shutil.copy(FIXTURES / "import/io-table/wide.csv", run / "chk00010")
        self.assertNotIn("Cell_", self.perfkin("import", "tree").stderr)
        self.assertEqual(sorted((run["source"], run["config"]) for run in self.rows("runs")),
                         [("amrex", "chk"), ("amrex", "plt"), ("io-table", "")])
        self.assertEqual(self.column("step", "config=plt"), [0, 10, 20])
        self.assertIn("plt00010.old.123 and 1 more", " ".join(self.page("io", "config=plt")["notes"]))

    def test_one_plot_file_has_no_factor(self):
        self.text("import", f"{BLAST}/plt00020/")
        self.assertEqual((self.column("step"), self.fit()["growth"]), ([20], None))

    def test_steps_without_output_are_not_fitted_and_unknown_is_not_zero(self):
        self.sizes([0 if step % 4 else "n/a" if step == 8 else 1e6 * GROWTH ** (step // 4) for step in range(40)])
        self.assertAlmostEqual(self.fit()["growth"], GROWTH, 9)
        self.assertIsNone(self.column("bytes")[2])
        self.assertIn("by rank", self.refused("io", "--by", "rank"))

    def test_wide_tables_and_units(self):
        self.text("import", FIXTURES / "import/io-table/wide.csv")
        self.assertEqual(self.column("bytes", "--by", "rank"), [7.5e6, 2e6])
        self.text("import", self.write("levels.csv", "Step;Rank;L0 [KiB];L1_mb\n1;0;0,5;2\n;1;1;\nTotal;;1,5;2\n"))
        self.assertEqual(self.column("bytes", "--by", "level"), [1536, 2e6])
        self.text("import", self.write("units.csv", "step,rank,size\n-,-,MiB\n1,0,2\n"))
        self.assertEqual(self.column("bytes"), [2 << 20])

    def test_bad_tables(self):
        for text, cause in (("step,bytes\n1,many\n", "line 2"), ("step,bytes\n1.5,4\n", "no whole number"),
                            ("step,bytes,level\n1,4,99\n", "from 0 to 31"), ("step,rank 0 (s)\n1,4\n", "no size"),
                            ("step,rank 0,rank_0\n1,4,4\n", "counts too"), ("step,bytes\n", "no row")):
            self.assertIn(cause, self.refused("import", "--as", "io-table", self.write("bad.csv", text)))

    def test_noisy_growth_agrees_with_python(self):
        chance = random.Random(8)
        sizes = [round(1e7 * 1.05 ** i * chance.uniform(0.95, 1.05)) for i in range(25)]
        self.sizes(sizes)
        slope = sum((i - 12) * math.log(size) for i, size in enumerate(sizes)) / sum((i - 12) ** 2 for i in range(25))
        middle = sum(map(math.log, sizes)) / 25
        errors = [math.exp(middle + slope * (i - 12)) / size - 1 for i, size in enumerate(sizes)]
        self.assertAlmostEqual(self.fit()["growth"], math.exp(slope), 10)
        self.assertAlmostEqual(self.fit()["rms_error"], math.sqrt(sum(error ** 2 for error in errors) / 25), 10)

    def test_what_macsio_cannot_imitate_is_said(self):
        self.sizes([100, 100, 100, 900, 100, 100])
        self.assertRegex(self.page("io")["finding"], "badly.*step 3")
        self.sizes([8e9, 4e9, 3e9])
        self.assertRegex(self.fit()["macsio"], "part_size 1666666667 --avg_num_parts 3 .*growth 1.000000")
        self.assertIn("cannot shrink", " ".join(self.page("io")["notes"]))


class Recorded(Recording):
    def check(self, mpi, mode):
        self.record_mpi(mpi, "dumps", mode)
        page = self.page("io", "--by", "fit")
        self.assertRegex(page["rows"][0]["macsio"],
                         "-n 2 .* MIF 2 --num_dumps 12 --part_size 2000000 .* --compute_time .* --dataset_growth 1.013075$")
        self.assertAlmostEqual(page["rows"][0]["growth_per_step"], GROWTH ** (1 / 3), 6)
        self.assertIn("leaves out 24 steps", " ".join(page["notes"]))
        self.assertEqual([row["bytes"] for row in self.page("io", "--by", "rank", "--step", 3)["rows"]], [1e6, 3e6])
        self.assertIn("badly", self.page("io", "--least", 0)["finding"])

    def test_stdio(self):
        self.check(MPIS[0], "stdio")

    def test_mpi_io(self):
        for mpi in MPIS:
            with self.subTest(mpi):
                self.check(mpi, "mpi")
