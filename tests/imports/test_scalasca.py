"""Scalasca trace analyses: serialisation and transfer from wait states, the critical path and delay costs."""
import cubex_builder as build
from cubex_builder import Call, Metric
from harness import Case


def seconds(name, *children):
    return Metric(name, dtype="DOUBLE", unit="sec", children=children)


class Scalasca(Case):
    def load(self):
        """Two ranks for 10 s after MPI_Init. Without transfer they would take 4 + 3 + 1 + 1 and 6 + 0.5 + 1 s."""
        root = Call(
            "main",
            Call("MPI_Init", paradigm="mpi", time=[2, 2]),
            Call("solve", time=[4, 4], critical_path=[1, 4], delay_n2n=[0.5, 0]),
            Call("refine", time=[0, 2], critical_path=[0, 2], delay_latesender=[0, 3], delay_latesender_longterm=[0, 0.5],
                 delay_mpi=[0, 3.5]),
            Call("MPI_Recv", paradigm="mpi", time=[3.5, 2], mpi_latesender=[3, 0], mpi_latesender_wo=[2, 0]),
            Call("MPI_Allreduce", paradigm="mpi", time=[1.5, 1], mpi_wait_nxn=[1, 0.5], critical_path=[0, 3]),
            Call("MPI_File_write", paradigm="mpi", time=[1, 1]))
        metrics = (build.TIME, seconds("mpi_latesender", seconds("mpi_latesender_wo")), seconds("mpi_wait_nxn"),
                   seconds("critical_path"), seconds("delay_n2n"),
                   seconds("delay_mpi", seconds("delay_latesender"), seconds("delay_latesender_longterm")))
        self.perfkin("import", self.write("scout.cubex", build.cubex([root], metrics, ranks=2)))

    def factors(self, *arguments):
        return {row["metric"]: float(row["value"]) for row in self.rows("pop", *arguments) if row["value"]}

    def test_wait_states_split_communication(self):
        self.load()
        factors = self.factors()
        self.assertAlmostEqual(factors["transfer"], 9 / 10, 5)
        self.assertAlmostEqual(factors["serialisation"], 6 / 9, 5)
        self.assertIn("Cube's model", " ".join(self.page("pop")["notes"]))

    def test_regions_show_the_critical_path_and_the_delay_costs(self):
        self.load()
        for arguments in ((), ("--tree",)):
            rows = {row["region"]: (row["critical_path_s"], row["delay_s"]) for row in self.rows("regions", *arguments)}
            self.assertEqual((rows["solve"], rows["refine"], rows["MPI_Recv"]), (("5", "0.5"), ("2", "3.5"), ("", "")))
        self.assertEqual(self.page("regions")["finding"], "solve leads with 33.3% of the time and 50.0% of the critical "
                         "path; refine has 87.5% of the delay costs.")
        self.assertRegex(self.text("regions", "--width", "80"), "critical s +delay s")

    def test_a_real_analysis(self):
        name = "cubex/btmz-hybrid-8x4-scalasca/scout.cubex"
        self.perfkin("import", self.sample(name))
        self.assertAlmostEqual(sum(float(row["critical_path_s"] or 0) for row in self.rows("regions")),
                               float(self.expected(name)["total critical_path"]), 4)
        factors = self.factors()
        self.assertTrue(factors["communication"] < factors["transfer"] < 1, factors)

    def test_a_plain_profile_has_no_transfer(self):
        self.perfkin("import", self.write("profile.cubex", build.tar(build.stencil())))
        self.assertEqual({"communication", "transfer"} & self.factors().keys(), {"communication"})
