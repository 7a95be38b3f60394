"""A real Slurm for a class of tests, started by tests/with-slurm."""
import ctypes
import os
import subprocess
import unittest

from harness import ROOT, Case, wait_until

CANNOT_RUN = 77
CLONE_NEWNET = 0x40000000
VARIABLES = ("SLURM_CONF", "OMPI_MCA_oob_tcp_if_include", "OMPI_MCA_btl_tcp_if_include")


def enter(namespace):
    if ctypes.CDLL(None, use_errno=True).setns(namespace.fileno(), CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "cannot enter the network namespace")


class SlurmCase(Case):
    """The class runs inside its Slurm's network namespace, so whatever a test starts with self.env reaches it."""

    @classmethod
    def setUpClass(cls):
        # Slurm stops when its input closes, so also if this process is killed.
        holder = subprocess.Popen([ROOT / "tests" / "with-slurm", "sh", "-c", f"printenv {' '.join(VARIABLES)}; cat"],
                                  stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        cls.variables = {name: holder.stdout.readline().strip() for name in VARIABLES}
        if not cls.variables["SLURM_CONF"]:
            reason = holder.communicate()[1].strip()
            raise unittest.SkipTest(reason) if holder.returncode == CANNOT_RUN else AssertionError(reason)
        cls.addClassCleanup(holder.communicate)
        outside = open("/proc/self/ns/net", "rb")
        cls.addClassCleanup(outside.close)
        with open(f"/proc/{holder.pid}/ns/net", "rb") as inside:
            enter(inside)
        cls.addClassCleanup(enter, outside)

    def setUp(self):
        super().setUp()
        self.env = {key: value for key, value in self.env.items() if not key.startswith(("SLURM_", "SBATCH_", "SQUEUE_", "SCANCEL_"))}
        self.env.update(self.variables, XDG_CONFIG_DIRS=os.fspath(self.directory / "site"))
        self.addCleanup(self.slurm, "scancel", "--user=root")

    def slurm(self, *command):
        """The output of one of Slurm's commands."""
        return subprocess.run([*map(str, command)], cwd=self.directory, env=self.env, check=True, timeout=60,
                              stdout=subprocess.PIPE, encoding="utf-8", errors="replace").stdout.strip()

    def job(self, number):
        return next((row for row in self.rows("jobs") if row["id"] == str(number)), {"state": "unlisted"})

    def job_file(self, number, name):
        path = self.store / "jobs" / str(number) / name
        return path.read_text(errors="replace") if path.exists() else ""

    def reaches(self, number, state):
        """Waits for a job to be in a state, and fails as soon as it has ended in another."""
        def arrived():
            job = self.job(number)
            return job if job["state"] in (state, "done", "failed", "cancelled", "lost") else None
        job = wait_until(arrived, lambda: f"{state}: {self.job(number)}\n{self.job_file(number, 'log')}", 120)
        self.assertEqual(job["state"], state, f"{job}\n{self.job_file(number, 'log')}")
        return job
