"""The launch form, and the keys of the jobs view."""
import random
import re
import shlex

from cluster import SlurmCase
from harness import wait_until
from screens.explorer import ScriptCase

QUESTION = "looks like a login node"


class LaunchCase(ScriptCase):
    def setUp(self):
        super().setUp()
        for variable in ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"):
            self.env.pop(variable, None)

    def program(self, name, text="#!/bin/sh\n"):
        self.write(name, text).chmod(0o755)

    def ended_jobs(self, count):
        def rows():
            jobs = self.rows("jobs")
            return len(jobs) == count and all(job["state"] != "running" for job in jobs) and jobs
        return wait_until(rows, lambda: f"{count} ended jobs in {self.rows('jobs')}")

    def assert_starts(self, number, screen):
        """A short job may have ended before the screen is painted."""
        self.assertRegex(screen, f"started job {number}|A job has ended")
        self.assertEqual(len(self.rows("jobs")), number)

    def past_job(self, number, command, state="done", directory=None, **more):
        fields = {"state": state, "backend": "local", "command": command, "started": 1000, "ended": 1065,
                  "directory": shlex.quote(str(directory or self.directory)), **more}
        self.write(f"store/jobs/{number}/status", "".join(f"{key}={value}\n" for key, value in fields.items()))
        self.write(f"store/jobs/{number}/log", "")

    def field(self, keys):
        return self.cursor_line(keys).split(maxsplit=2)[2]


class Form(LaunchCase):
    def test_earlier_launches_come_back_and_the_draft_survives(self):
        self.past_job(1, "record --repeat 3 -- ./old", directory="/else where")
        self.past_job(2, "record -- ./new")
        self.past_job(3, "record -- ./new")
        newest, oldest, beyond, draft = map("\n".join, self.screens(
            "r./draft<PgUp><Show><PgUp><Show><PgUp><Show><PgDn><PgDn>"))
        self.assertIn("$ perfkin record --background -- ./new", newest)
        self.assertIn("From job 3 (launch 1 of 2)", newest)
        self.assertIn("$ cd '/else where' && perfkin record --background --repeat 3 -- ./old", oldest)
        self.assertIn("no earlier launch", beyond)
        self.assertIn("$ perfkin record --background -- ./draft", draft)

    def test_tab_completes_programs_and_paths(self):
        self.program("bin/zq-solver")
        self.write("bin/zq-notes", "")
        self.env["PATH"] += f":{self.directory}/bin"
        for name in ("my decks/in.melt", "my decks/in.mesh", "zz-é", "zz-è", "only"):
            self.write(name, "")
        for keys, expected in [("zq<Tab>", "zq-solver"), ("mpirun -n 2 zq<Tab>x", "mpirun -n 2 zq-solver x"),
                               ("bin/zq-s<Tab>", "bin/zq-solver"), ("a my<Tab><Tab>l<Tab>", "a 'my decks/in.melt'"),
                               ("a 'my d<Tab>", "a 'my decks/'"), ("a --in=on<Tab>", "a --in=only"),
                               ("a zz<Tab>", "a zz-"), ("a ~/on<Tab>", f"a {self.directory}/only"),
                               ("a on b<Left><Left><Tab>", "a only  b")]:
            with self.subTest(keys):
                self.assertEqual(self.field("r" + keys), expected)
        self.assertIn("2 match: in.melt in.mesh", " ".join(self.screen("ra my<Tab><Tab>").split()))
        self.assertRegex(self.cursor_line("ra nothing-like-it<Tab>"), r"^> app")

    def test_the_directory_field_decides_where_paths_complete_and_the_job_runs(self):
        self.program("my work/mark", "#!/bin/sh\ntouch marked\n")
        self.screen(f"r{'<Down>' * 4}my<Tab>{'<Up>' * 4}./ma<Tab><Enter>E<Enter>")
        self.assertEqual(self.ended_jobs(1)[0]["state"], "done")
        self.assertTrue((self.directory / "my work/marked").exists())
        self.assertTrue((self.directory / "perfkin-runs.txt").exists(), "the TUI stays in its own directory")

    def test_the_cost_comes_from_earlier_runs(self):
        self.assertIn("1 run on 1 core: core-hours unknown", self.screen("rtrue"))
        self.perfkin("record", "--", "true")
        self.perfkin("set", 1, "wall_s=1800", "ranks=4", "threads=2")
        self.assertIn("3 runs on up to 8 cores: about 12.0 core-hours", self.screen("rtrue<Down><Down>3"))

    def test_switching_to_a_sweep_and_back_keeps_what_was_typed(self):
        sweep, record, again = (" ".join(" ".join(screen).split()) for screen in self.screens(
            "r./a {ranks}<Down>name<Ctrl-T><Up><Up><Up>1,2<Show><Ctrl-T><Show><Ctrl-T><Esc>r"))
        self.assertIn("$ perfkin sweep --background --ranks 1,2 --app name -- ./a '{ranks}'", sweep)
        self.assertIn("$ perfkin record --background --app name -- ./a '{ranks}'", record)
        self.assertNotIn("1,2", record)
        self.assertEqual(again.count("1,2"), 2)
        self.assertIn("the command has no {ranks}", self.screen(":sweep --ranks 1,2 -- ./a<Enter>"))

    def test_slurms_fields_count_only_while_it_is_on(self):
        keys = ":record --slurm --partition short -- ./a<Enter>" + "<Down>" * 5
        on, off = map("\n".join, self.screens(keys + "<Show> "))
        self.assertIn("$ perfkin record --slurm --partition short -- ./a", on)
        self.assertIn("$ perfkin record --background -- ./a", off)
        self.assertNotIn("partition", off)

    def test_every_field_can_be_reached_on_a_small_screen(self):
        screens = self.screens(":sweep --slurm<Enter>" + "<Show><Down>" * 60)
        reached = {line.split()[1] for screen in screens for line in screen if line.startswith("> ")}
        offered = set(re.findall(r"^  --([\w-]+)", self.text("sweep", "--help"), re.MULTILINE))
        self.assertEqual(reached - offered, {"command", "directory"})
        self.assertLessEqual(offered - reached, {"store", "help", "background", "wait", "part", "shares"})

    def test_a_sweeps_cost_adds_up_its_points_or_takes_the_time_limit(self):
        sweep = ":sweep --ranks 2,8 --threads 2 --repeat 3 {} -- true {{ranks}}<Enter>"
        self.assertIn("6 runs on up to 16 cores: at most 24.0 core-hours", self.screen(sweep.format("--slurm --time 90")))
        self.assertIn("at most 120 core-hours", self.screen(sweep.format("--slurm --array --time 2h")))
        for number, (ranks, wall_s, expected) in enumerate([(2, 3600, "about 12.0 core-hours for 3 of them"),
                                                            (8, 900, "about 24.0 core-hours, from earlier")], 1):
            self.perfkin("record", "--", "true", ranks)
            self.perfkin("set", number, f"wall_s={wall_s}", "threads=2")
            self.assertIn(expected, self.screen(sweep.format("")))

    def test_random_keys_and_sizes_leave_a_whole_form(self):
        self.past_job(1, "sweep --slurm --ranks 1,2 --time 5 -- ./a '{ranks}'")
        self.past_job(2, "record --no-such-option -- ./a")
        keys = [*"st/ '\"\\=~é1,{}", "<Tab>", "<Tab>", "<Up>", "<Down>", "<Left>", "<Backspace>", "<Ctrl-U>", "<Ctrl-T>",
                "<PgUp>", "<PgDn>", "<Esc>r", "<1x1>", "<17x6>", "<300x100>"]
        for seed in range(5):
            script = "r" + "".join(random.Random(seed).choices(keys, k=300)) + "<80x24>"
            with self.subTest(script):
                (screen,) = self.screens(script)
                self.assertEqual(sum(line.startswith("> ") for line in screen), 1)
                self.assertIn("Enter launch", screen[23])

    def test_heavy_work_on_a_login_node_needs_a_yes(self):
        for name in ("sbatch", "mpirun"):
            self.program(f"bin/{name}")
        self.env["PATH"] = f"{self.directory}/bin:{self.env['PATH']}"
        asked, declined = map("\n".join, self.screens("rmpirun -n 5 true<Enter><Show>n"))
        self.assertIn(QUESTION, asked)
        self.assertIn("-- mpirun -n 5 true", declined)
        self.assertEqual(self.rows("jobs"), [])
        self.assert_starts(1, self.screen("rmpirun -n 5 true<Enter>y"))
        self.assert_starts(2, self.screen("rmpirun -n 4 true<Enter>"))
        self.perfkin("record", "--app", "long", "--", "true")
        self.perfkin("set", "long", "wall_s=901")
        self.assertIn(QUESTION, self.screen("rtrue<Enter>"))
        self.env["SLURM_JOB_ID"] = "7"
        self.assert_starts(3, self.screen("rmpirun -n 5 true<Enter>"))
        self.ended_jobs(3)


class JobKeys(LaunchCase):
    def test_a_rerun_happens_in_the_jobs_own_directory(self):
        self.program("a $(place)/count", "#!/bin/sh\necho \"$1\" >> counted\n")
        self.past_job(1, "record -- ./count 'x; y'", directory=self.directory / "a $(place)")
        self.assertIn("Run job 1 again, on this host", self.screen("R", "jobs"))
        self.screen("Rn", "jobs")
        self.assert_starts(2, self.screen("Ry", "jobs"))
        self.ended_jobs(2)
        self.assert_starts(3, self.screen("mz<Enter>", "jobs", 1))
        self.ended_jobs(3)
        self.assertEqual((self.directory / "a $(place)/counted").read_text(), "x; y\nx; yz\n")

    def test_a_rerun_names_what_is_wrong(self):
        self.past_job(1, "record -- true", directory="/no/such")
        self.past_job(2, "import x")
        self.assertIn("/no/such: No such file", self.refused("rerun", 1))
        self.assertIn("no record, sweep or measurement", self.refused("rerun", 2))
        self.assertIn("neither a record nor a sweep", self.screen("m", "jobs"))
        self.assertIn("no job 3", self.refused("rerun", 3))

    def test_enter_on_a_finished_sweep_opens_its_pop_table(self):
        self.need("mpirun")
        self.screen("r<Ctrl-T>mpirun -n {ranks} sleep 0.1<Down>1,2<Enter>")
        self.assertEqual(self.ended_jobs(1)[0]["state"], "done")
        self.assertIn("$ perfkin pop 1 2", self.screen("<Enter>", "jobs"))

    def test_only_an_interrupted_job_resumes(self):
        self.past_job(1, "record -- true")
        self.past_job(2, "record -- true", "failed", reason="timed out")
        self.assertIn("Job 1 lacks nothing", self.screen("jc", "jobs"))
        self.assertIn("job 2 timed out after 1:05", self.page("jobs")["finding"])
        self.assertRegex(self.cursor_line("", "jobs"), r"2  failed +1:05  timed out")
        self.screen("cy", "jobs")
        self.assertEqual(self.ended_jobs(3)[0]["command"], "record --resume -- true")


class ThroughSlurm(SlurmCase, ScriptCase):
    def test_a_job_is_queued_cancelled_resumed_and_edited(self):
        self.write("site/perfkin/config", "[slurm]\ntime = 6\n")
        self.write("work/.keep", "")
        down = "<Down>"
        form, sent = map("\n".join, self.screens(f"rtouch made{down * 4}work{down} {down * 7}hold<Show><Enter>"))
        self.assertIn("at most 0.10 core-hours", form)
        self.assertIn("submitted job 1", sent)
        wait_until(lambda: "Held" in self.cursor_line("", "jobs"), "Slurm's reason")
        self.assertIn("Job 1 waits in Slurm's queue: JobHeld", self.screen("", "jobs"))
        self.assertIn("Job 1 has not ended", self.screen("c", "jobs"))
        self.screen("Dy", "jobs")
        self.reaches(1, "cancelled")
        self.assertIn("submitted job 2", self.screen("cy", "jobs"))
        self.screen("Dy", "jobs")
        self.reaches(2, "cancelled")
        self.assertIn("submitted job 3", self.screen(f"m{down * 12}<Ctrl-U><Enter>", "jobs"))
        self.reaches(3, "done")
        self.assertTrue((self.directory / "work/made").exists())
