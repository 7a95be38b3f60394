"""What the tests of `record` share: the test programs, and the newest run as the store holds it."""
import sqlite3
from contextlib import closing

from harness import BUILD, Case

PROGRAMS = BUILD / "tests" / "programs"
PROBE = BUILD / "lib" / "perfkin" / "libperfkin-probe.so"
MPIS = ("openmpi", "mpich")


class Recording(Case):
    def query(self, sql, *parameters):
        """The rows of a query in which `newest` is the id of the newest run."""
        with closing(sqlite3.connect(self.store / "store.db")) as database:
            return database.execute(sql.replace("newest", "(SELECT max(id) FROM run)"), parameters).fetchall()

    def record(self, *command, **keywords):
        return self.perfkin("record", "--", *command, **keywords)

    def launcher(self, mpi):
        return f"mpirun.{mpi}"

    def mpi_command(self, mpi, program, *arguments, ranks=2):
        self.need(self.launcher(mpi), PROGRAMS / mpi / program)
        return self.launcher(mpi), "-n", ranks, PROGRAMS / mpi / program, *arguments

    def record_mpi(self, mpi, program, *arguments, **keywords):
        return self.record(*self.mpi_command(mpi, program, *arguments), **keywords)

    def newest(self, *fields):
        row = self.rows("runs")
        row = max(row, key=lambda run: int(run["id"]))
        return tuple(row[field] for field in fields)

    def totals(self, metric):
        """By region."""
        return dict(self.query(
            "SELECT region.name, total FROM summary JOIN metric ON metric.run = summary.run AND metric.id = metric "
            "JOIN node ON node.run = summary.run AND node.id = node "
            "JOIN region ON region.run = summary.run AND region.id = node.region "
            "WHERE summary.run = newest AND metric.name = ?", metric))

    def whole(self, metric):
        return self.query("SELECT total FROM summary JOIN metric ON metric.run = summary.run AND metric.id = metric "
                          "WHERE summary.run = newest AND node = -1 AND metric.name = ?", metric)[0][0]

    def figures(self):
        return dict(self.query("SELECT name, value FROM figure WHERE run = newest AND region = 'all'"))

    def attributes(self):
        return dict(self.query("SELECT key, value FROM attribute WHERE run = newest"))

    def notes(self):
        return " ".join(text for text, in self.query("SELECT text FROM note WHERE run = newest"))

    def need_symbols(self):
        self.need_built_with("libdw")
