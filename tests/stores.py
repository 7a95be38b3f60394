"""What the tests of the store's safety share."""
import gzip
import json
import os
import sqlite3
import subprocess
from contextlib import closing

from harness import BUILD, ENVIRONMENT, FIXTURES, PERFKIN, SANITIZER_STATUS, Case

LATER_PERFKIN = BUILD / "tests" / "perfkin-later"
FAULTS = BUILD / "tests" / "doubles" / "faults.so"
CHAIN = FIXTURES / "import" / "comm-matrix" / "chain.csv"
REPORT = FIXTURES / "import" / "talp" / "mpi.csv"


def faults(library=FAULTS, **settings):
    """The environment for tests/doubles/faults.c."""
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": ENVIRONMENT["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
            **{f"FAULT_{name.upper()}": str(value) for name, value in settings.items()}}


def query(path, statement):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(statement).fetchall()


def content(path):
    """All that a database holds, but for when and under which UUID a run was made."""
    with closing(sqlite3.connect(f"file:{path}?mode=ro", uri=True)) as database:
        found = {name: database.execute(f"PRAGMA {name}").fetchall() for name in ("integrity_check", "user_version")}
        for name, definition in database.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'").fetchall():
            rows = database.execute(f"SELECT * FROM {name}")
            kept = [i for i, column in enumerate(rows.description) if column[0] not in ("uuid", "created")]
            found[name] = definition, [[row[i] for i in kept] for row in rows]
    return found


class StoreCase(Case):
    def setUp(self):
        super().setUp()
        self.database = self.store / "store.db"
        self.temporary = self.directory / "tmp"
        self.temporary.mkdir()
        self.env["TMPDIR"] = str(self.temporary)

    def start(self, *arguments, program=PERFKIN, env=None, before=()):
        return subprocess.Popen([*before, program, *map(str, arguments)], cwd=self.directory, text=True,
                                env={**self.env, **(env or {})}, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                                stderr=subprocess.PIPE)

    def finish(self, process, status=0):
        output, messages = process.communicate(timeout=180)
        self.assertNotEqual(process.returncode, SANITIZER_STATUS, messages)
        if status is not None:
            self.assertEqual(process.returncode, status, f"{process.args}\n{output}{messages}")
        return subprocess.CompletedProcess(process.args, process.returncode, output, messages)

    def steps(self, *arguments, program=PERFKIN, env=None):
        """Runs a command, and lists its calls that change files."""
        log = self.write("steps.log", "")
        self.finish(self.start(*arguments, program=program, env={**faults(log=log), **(env or {})}))
        return log.read_text().splitlines()

    def stopped(self, at, *arguments, program=PERFKIN, env=None):
        """A command that stands still before that step."""
        process = self.start(*arguments, program=program, env={**faults(at=at, mode="stop"), **(env or {})})
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        self.assertTrue(os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1]))
        return process

    def mounted(self, *mounts, library=FAULTS):
        """The environment of a host with these mounts, each (directory, type, options), whose locks reach no other."""
        lines = ["source " + str(place).replace(" ", r"\040") + f" {kind} {options} 0 0\n"
                 for place, kind, options in mounts]
        table = self.write("mounts", "".join(lines))
        table.chmod(0o644)
        return faults(library, mounts=table, locks=-1)

    def drafts(self):
        return sorted(self.directory.rglob("*.part"))

    def unpack_fixture(self, number):
        self.write("store/store.db", gzip.decompress((FIXTURES / "stores" / f"format-{number}.db.gz").read_bytes()))

    def diagnosis(self, status=0, env=None):
        lines = self.perfkin("doctor", "--format", "json", status=status, env={"PATH": "", **(env or {})}).stdout
        return {row["check"]: row for row in json.loads(lines)["rows"]}
