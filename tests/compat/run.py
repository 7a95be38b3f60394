"""make compat: installs the MPIs that are missing, builds the test programs for each, and runs the tests."""
import os
import shutil
import subprocess
import sys

from compat.libraries import CACHE, CHOSEN_VARIABLE, ENVIRONMENTS, LIBRARIES
from harness import ROOT


def run(*command, **keywords):
    status = subprocess.run(command, cwd=ROOT, close_fds=False, **keywords).returncode  # make shares its jobs by descriptor
    if status:
        sys.exit(status)


def install(name, packages):
    # An interrupted installation has not yet written its history.
    history = CACHE / name / "conda-meta" / "history"
    if history.exists() and history.stat().st_size:
        return
    if not shutil.which("micromamba"):
        sys.exit(f"compat: {CACHE / name} is missing. Install micromamba, or name the environments' directory in COMPAT_CACHE.")
    print(f"compat: installing {' '.join(packages)} in {CACHE / name}", flush=True)
    run("micromamba", "create", "--quiet", "--yes", "--prefix", CACHE / name, "--override-channels", "--channel", "conda-forge", *packages)


def build():
    settings = [f"MORE_MPIS={' '.join(LIBRARIES)}"]
    for name, library in LIBRARIES.items():
        lib = CACHE / library.environment / "lib"
        settings.append(f"MPI_FLAGS_{name}=-I{CACHE / library.headers / 'include'} -L{lib} -Wl,-rpath,{lib} {library.flags}")
    jobs = [] if "-j" in os.environ.get("MAKEFLAGS", "") else [f"-j{len(os.sched_getaffinity(0))}"]
    run("make", "--no-print-directory", *jobs, *settings, "test-programs", *(f"{name}-programs" for name in LIBRARIES))


if __name__ == "__main__":
    for environment, wanted in ENVIRONMENTS.items():
        install(environment, wanted)
    build()
    run(sys.executable, "tests/run.py", *(sys.argv[1:] or ("test_harmless", "test_compat")), env={**os.environ, CHOSEN_VARIABLE: "1"})
