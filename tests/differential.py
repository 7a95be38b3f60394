"""Runs a command bare and recorded. The bare run is the expected value: output, exit status and files."""
import hashlib
import os
import shutil
import subprocess
from collections import namedtuple

from harness import PERFKIN
from recording import Recording

Outcome = namedtuple("Outcome", "status out err files")


class Differential(Recording):
    def outcome(self, prefix, command, env, around, meanwhile, is_unordered, timeout):
        place = self.directory / "place"
        shutil.rmtree(place, ignore_errors=True)
        place.mkdir()
        process = subprocess.Popen([*map(str, (*around, *prefix, *command))], cwd=place, env={**self.env, **(env or {})},
                                   stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                   encoding="utf-8", errors="replace", start_new_session=True)
        try:
            if meanwhile:
                meanwhile(process, place)
            out, err = process.communicate(timeout=timeout)
        except BaseException:
            os.killpg(process.pid, 9)
            raise
        self.said = "".join(line for line in err.splitlines(True) if line.startswith("perfkin: "))
        order = sorted if is_unordered else list
        files = {str(path.relative_to(place)): hashlib.sha256(path.read_bytes()).hexdigest()
                 for path in place.rglob("*") if path.is_file()}
        # A shell gives the same status for a death by signal as record does.
        return Outcome(128 - process.returncode if process.returncode < 0 else process.returncode, order(out.splitlines()),
                       order(line for line in err.splitlines() if not line.startswith("perfkin: ")), files)

    def same(self, *command, status=0, options=(), env=None, around=(), meanwhile=None, is_unordered=False, timeout=120):
        """Returns the outcome. `around` goes before both commands; `meanwhile` gets the process and its directory.

        `status` guards against a program that fails alike both ways. Ranks print in any order: set `is_unordered`.
        """
        settings = env, around, meanwhile, is_unordered, timeout
        bare = self.outcome([], command, *settings)
        self.assertEqual(bare.status, status, bare)
        recorded = self.outcome([PERFKIN, "record", *options, "--"], command, *settings)
        self.assertEqual(recorded, bare, self.said)
        return bare
