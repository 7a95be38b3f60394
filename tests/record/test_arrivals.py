"""Bytes are those that moved: what receives got, without cancelled sends, and with one-sided transfers."""
from recording import Recording

YIELDING = {"OMPI_MCA_mpi_yield_when_idle": "1"}
MESSAGES = 2 * (8 * 2 + 20)  # with and without statuses: two for each of eight ways, and 20 for MPI_Waitall


class EachMpi:
    def arrivals(self, ranks, *arguments):
        return self.record_mpi_on(ranks, "arrivals", *arguments).stdout.split()

    def record_mpi_on(self, ranks, *command):
        return self.record(*self.mpi_command(self.mpi, *command, ranks=ranks), env=YIELDING)

    def moved(self, metric):
        return {name: total for name, total in self.totals(metric).items() if total}

    def matrix(self):
        return {(int(row["src"]), int(row["dst"])): (int(row["bytes"]), int(row["messages"])) for row in self.rows("comm")}

    def test_receives_count_what_came_however_they_end(self):
        expected = {"MPI_Irecv": 3 * MESSAGES, "MPI_Start": 2 * 5 * MESSAGES, "MPI_Imrecv": 7 * MESSAGES}
        self.arrivals(2, "receives", "threads")
        self.assertEqual(self.moved("bytes_received"), expected)
        self.arrivals(2, "receives")
        self.assertEqual(self.moved("bytes_received"), {**expected, "MPI_Irecv": 3 * MESSAGES + 11, "MPI_Startall": 11})
        self.assertNotIn("could not be matched", self.notes())

    def test_fortran_receives(self):
        for binding in ("mpif", "f08"):
            self.record_mpi_on(2, f"binding_{binding}", "later")
            self.assertEqual(self.moved("bytes_received"), {"MPI_Irecv": 2 * 8})

    def test_what_is_cancelled_does_not_count(self):
        kept = int(self.arrivals(1, "cancels")[0])
        size = 13 + kept * 2 ** 20
        self.assertEqual(self.matrix(), {(0, 0): (size, 1 + kept)})
        self.assertEqual([sum(self.totals(metric).values()) for metric in ("bytes_sent", "bytes_received")], [size, size])
        self.assertEqual(sum(int(row["bytes_sent"]) for row in self.rows("communicators")), size)
        self.assertEqual("1 MiB to <" in self.text("comm"), kept > 0)

    def test_reads_end_with_the_file(self):
        self.write("short.bin", "x" * 100)
        self.arrivals(1, "reads")
        self.assertEqual(self.moved("bytes_received"), {"MPI_File_read_at": 10, "MPI_File_read": 100,
                                                        "MPI_File_iread_at": 30 + 20, "MPI_File_read_at_all_end": 40})

    def test_one_sided_transfers_go_the_way_of_their_data(self):
        self.arrivals(3, "windows")
        self.assertEqual(self.matrix(), {(0, 2): (4 * (2 + 4 + 8 + 16 + 32 + 1), 6), (2, 0): (4 * (32 + 64 + 1), 3),
                                         (1, 0): (4 * (3 + 5), 2), (1, 2): (1000 + 24, 2)})
        self.assertRegex(self.text("comm"), r"point-to-point +24 B +1 .*\n +one-sided +1\.63 KiB +12 ")


class OpenMpi(EachMpi, Recording):
    mpi = "openmpi"

    def test_pages_lead_with_the_transposes(self):
        self.arrivals(3, "transposes")
        comm, families, text = self.page("comm")["finding"], self.page("communicators")["finding"], self.text("communicators")
        self.assertIn("The pattern is all-to-all: MPI_Alltoall carries 99.0% of the bytes; the matrix holds only 1.0%.", comm)
        with self.timing():
            self.assertRegex(comm, r"^Collectives take [\d.]+% of the time in communication, led by MPI_Alltoall")
            self.assertRegex(families, r"^[\d.]+% of the time on communicators is in family 1 \(all ranks\), led by MPI_Alltoall")
            self.assertRegex(text, r"family +operation.*\n1 all ranks +MPI_Alltoall")


class Mpich(EachMpi, Recording):
    mpi = "mpich"


class Untold(Recording):
    def test_a_receive_without_a_status_leaves_its_bytes_unknown(self):
        self.record_mpi("mpich", "untold")
        self.assertEqual(self.totals("bytes_sent")["MPI_Isendrecv"], 2 * 3)
        self.assertNotIn("MPI_Isendrecv", self.totals("bytes_received"))
        self.assertIn("The bytes that MPI_Isendrecv received are unknown", self.notes())
