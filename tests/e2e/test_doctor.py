"""perfkin doctor, on this host and on pretended ones."""
import json
import shutil
import subprocess
from pathlib import Path

from harness import BUILD, PERFKIN, Case
from doubles.pmu import HAS_PAPI, double, need_double


class Doctor(Case):
    def checks(self, status=0, **env):
        return {row["check"]: row for row in self.page_with(env, status)["rows"]}

    def page_with(self, env, status=0):
        return json.loads(self.perfkin("doctor", "--format", "json", env=env, status=status).stdout)

    def test_changes_nothing_and_prints_every_format(self):
        rows = self.rows("doctor")
        self.assertEqual(list(rows[0]), ["check", "status", "found", "remedy"])
        checks = {row["check"]: row for row in rows}
        self.assertEqual(checks["probe"]["status"], "ok")
        self.assertIn(f"{self.store} (not yet created)", checks["store"]["found"])
        self.assertIn(Path("/proc/sys/kernel/perf_event_paranoid").read_text().strip(), checks["perf_event"]["found"])
        text = self.text("doctor", "--width", 80)
        self.assertLessEqual(max(map(len, text.splitlines())), 80)
        for name in checks:
            self.assertIn(f"\n{name} ", text)
        self.assertFalse(self.store.exists())
        self.assertIn("no operands", self.refused("doctor", "lj", status=2))

    def test_denied_counters_name_the_setting(self):
        checks = self.checks(**double(mode="denied"))
        self.assertEqual([checks[name]["status"] for name in ("perf_event", "pmu", "counters")], ["no"] * 3)
        self.assertIn("kernel.perf_event_paranoid=2", checks["perf_event"]["remedy"])
        self.assertIn("--counters sim", checks["counters"]["remedy"])

    def test_events_are_available_only_if_they_count(self):
        if not HAS_PAPI:
            self.assertIn("built without PAPI", self.checks()["papi"]["found"])
            return
        need_double(self)
        self.assertIn("PAPI_TOT_INS", self.checks(**double())["counters"]["found"])
        for mode, pmu in (("dead", "ok"), ("absent", "no")):
            page = self.page_with(double(mode=mode))
            status = {row["check"]: row["status"] for row in page["rows"]}
            self.assertEqual((status["pmu"], status["counters"]), (pmu, "no"))
            self.assertIn("hardware counters", page["finding"])

    def test_missing_programs_and_a_poor_terminal(self):
        checks = self.checks(PATH=str(self.directory), TERM="dumb", LC_ALL="xx_XX.UTF-8")
        for name, status in (("mpi", "no"), ("valgrind", "no"), ("terminal", "limited"), ("locale", "limited")):
            self.assertEqual(checks[name]["status"], status, name)
            self.assertTrue(checks[name]["remedy"], name)
        self.need("tput")
        self.assertIn("no terminfo entry", self.checks(TERM="no-such-terminal")["terminal"]["found"])

    def test_launchers_are_named_by_kind(self):
        for name, says in (("mpirun", "HYDRA build details:"), ("mpiexec", "HYDRA"), ("srun", "slurm 22.05")):
            self.write(f"bin/{name}", f"#!/bin/sh\necho '{says}'\n").chmod(0o755)
        self.assertEqual(self.checks(PATH=str(self.directory / "bin"))["mpi"]["found"], "mpirun (MPICH), srun (Slurm)")

    def test_a_store_below_a_file_is_broken(self):
        store = self.checks(status=1, PERFKIN_STORE=str(self.write("file", "") / "store"))["store"]
        self.assertEqual((store["status"], store["found"]), ("broken", f"{self.directory}/file is not a directory"))

    def test_a_damaged_installation(self):
        program = shutil.copy(PERFKIN, self.directory)

        def doctor():
            result = subprocess.run([program, "doctor", "--width", "400"], env=self.env, capture_output=True, text=True)
            self.assertEqual(result.returncode, 1)
            return result.stdout

        self.assertIn("not beside the program", doctor())
        self.write("lib/perfkin/libperfkin-probe.so", "not a library")
        shutil.copy(BUILD / "lib/perfkin/perfkin-survey", self.directory / "lib/perfkin")
        text = doctor()
        self.assertIn("cannot be preloaded", text)
        self.assertRegex(text, "built without PAPI\n +remedy: install PAPI")

    def test_only_the_plugin_needs_papi(self):
        self.need("readelf")
        users = [path.name for path in [PERFKIN, *(BUILD / "lib/perfkin").iterdir()]
                 if "[libpapi" in subprocess.run(["readelf", "-d", path], capture_output=True, text=True).stdout]
        self.assertEqual(users, ["libperfkin-papi.so"] if HAS_PAPI else [])
