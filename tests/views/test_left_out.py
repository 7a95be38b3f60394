"""No verdict is drawn from data that leave out what matters, or from times that are not alike."""
import sqlite3
from contextlib import closing

from marking import Marking

SPREAD = """#include <mpi.h>
int main(void) {
    static char out[2000], in[2000];
    int rank;
    MPI_Init(0, 0);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Sendrecv(out, 20, MPI_CHAR, 1 - rank, 0, in, 20, MPI_CHAR, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Alltoall(out, 990, MPI_CHAR, in, 990, MPI_CHAR, MPI_COMM_WORLD);
    return MPI_Finalize();
}
"""


class LeftOut(Marking):
    def test_links_lead_with_the_collectives_that_they_cannot_route(self):
        self.need("mpicc.mpich", "mpirun.mpich")
        self.compile("mpicc.mpich", self.write("spread.c", SPREAD), "-o", "spread")
        self.record("mpirun.mpich", "-n", 2, "./spread")
        lead = r"Collectives carry 99\.0% of the bytes, and their routes are unknown\. "
        self.assertRegex(self.page("links", "--ranks-per-node", 1)["finding"], f"^{lead}Of the rest, .* 20 B")
        self.assertRegex(self.perfkin("rankfile", "--ranks-per-node", 1, "--for", "openmpi").stderr, lead)

    def test_ranks_that_share_plot_files_have_no_imbalance(self):
        for name in ("Header", *(f"Level_0/Cell_D_{number:05}" for number in range(64))):
            self.write(f"plt00000/{name}", "data")
        self.text("import", "plt00000", "--set", "ranks=64")
        self.assertIn("spread evenly", self.page("io", "--by", "rank")["finding"])
        self.text("set", 1, "ranks=1024")
        self.assertIn("unknown, since the ranks seem to share files", self.page("io", "--by", "rank")["finding"])

    def test_earlier_recordings_are_compared_by_their_longest_process(self):
        for machine in ("old", "new"):
            self.perfkin("record", f"--set=machine={machine}", "--set=tdp_w=100", "--", "true")
        self.text("runs")
        with closing(sqlite3.connect(self.store / "store.db")) as database, database:
            database.execute("UPDATE run SET wall_s = 2, content = replace(content, 'phase', '') WHERE id = 1")
            database.execute("UPDATE run SET wall_s = 8 WHERE id = 2")
            database.execute("UPDATE figure SET value = 2 WHERE name = 'phase.longest_process'")
        self.assertEqual([row["energy_j"] for row in self.page("energy", "true")["rows"]], [200, 200])
        self.assertEqual({row["pp"] for row in self.page("portability")["rows"]}, {1})
        self.assertIn("longest process", self.text("clusters", "--metric", "wall_s"))
