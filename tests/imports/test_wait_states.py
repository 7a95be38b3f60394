"""Scalasca's wait states in `waits`."""
import cubex_builder as build
from cubex_builder import Call, Metric
from harness import Case


def seconds(name, *children):
    return Metric(name, dtype="DOUBLE", unit="sec", children=children)


class WaitStates(Case):
    def kinds(self):
        return {row["kind"]: float(row["wait_s"]) for row in self.rows("waits", "--by", "kind")}

    def test_each_state_counts_once_under_its_kind(self):
        root = Call("main", Call("solve", time=[4, 6], critical_path=[1, 6]),
                    Call("halo", Call("MPI_Recv", paradigm="mpi", time=[3.5, 1], mpi_latesender=[3, 0], mpi_latesender_wo=[2, 0]),
                         Call("MPI_Send", paradigm="mpi", time=[1, 1], mpi_latereceiver=[0.5, 0.5])),
                    Call("MPI_Allreduce", paradigm="mpi", time=[1, 1.5], mpi_wait_nxn=[0, 0.25]))
        metrics = (build.TIME, seconds("mpi_latesender", seconds("mpi_latesender_wo")), seconds("mpi_latereceiver"),
                   seconds("mpi_wait_nxn"), seconds("critical_path"))
        self.perfkin("import", self.write("scout.cubex", build.cubex([root], metrics, ranks=2)))
        self.assertEqual(self.kinds(), {"late sender": 3, "late receiver": 1, "collective": 0.25})
        self.assertEqual([(row["waiter_rank"], row["call"], row["region"]) for row in self.rows("waits", "--kind", "late sender")],
                         [("0", "MPI_Recv", "halo")])
        self.assertEqual(self.page("waits")["finding"], "Waiting takes 4.25 s: 3.00 s for late senders and 1.00 s for late "
                         "receivers; rank 1 holds 85.7% of the critical path.")

    def test_a_real_analysis(self):
        name = "cubex/btmz-hybrid-8x4-scalasca/scout.cubex"
        self.perfkin("import", self.sample(name))
        self.assertAlmostEqual(self.kinds()["late sender"], float(self.expected(name)["total mpi_latesender"]), 4)
