"""The probe's record of messages, communicators and grids, and the communicators view."""
import re
from collections import defaultdict
from pathlib import Path

from harness import BUILD
from recording import PROGRAMS, Recording

MELT = Path("/usr/share/lammps/examples/melt/in.melt")
SPLITS = BUILD / "lib" / "perfkin" / "examples" / "splits"
YIELDING = {"OMPI_MCA_mpi_yield_when_idle": "1"}


def shifted(distance, amounts):
    return {(rank, (rank + distance) % 4): amounts for rank in range(4)}


def summed(*matrices):
    total = defaultdict(lambda: (0, 0))
    for matrix in matrices:
        for pair, (size, count) in matrix.items():
            total[pair] = (total[pair][0] + size, total[pair][1] + count)
    return dict(total)


class TrafficCase(Recording):
    def matrix(self, *options):
        return {(int(row["src"]), int(row["dst"])): (int(row["bytes"]), int(row["messages"]))
                for row in self.rows("comm", *options)}

    def families(self):
        """The name, the maker and the groups of each."""
        found = defaultdict(lambda: defaultdict(list))
        for row in self.rows("communicators", "--members"):
            found[row["family"], row["name"], row["made_by"]][row["group"]].append(int(row["rank"]))
        return [(name, maker, sorted(groups.values())) for (_, name, maker), groups in found.items()]

    def calls(self, family):
        found = defaultdict(int)
        for row in self.rows("communicators", "--family", family):
            found[row["operation"]] += int(row["calls"])
        return dict(found)


class EachMpi:
    def pairs(self, ranks, mode, **keywords):
        self.need(f"mpirun.{self.mpi}", PROGRAMS / self.mpi / "pairs")
        return self.record(f"mpirun.{self.mpi}", "-n", ranks, PROGRAMS / self.mpi / "pairs", mode, env=YIELDING, **keywords)

    def test_every_kind_of_send_counts_in_world_ranks(self):
        output = self.pairs(4, "kinds").stdout
        outer = summed(shifted(1, (10, 1)), shifted(-1, (100, 1)))
        across = {(rank, 3 - rank): (0, 1) for rank in range(4)}
        self.assertEqual(self.matrix(), summed(outer, shifted(2, (3000, 3)), across))
        self.assertEqual(self.matrix("--region", "outer"), outer)
        self.assertEqual(self.matrix("--region", "inner"), shifted(-1, (100, 1)))
        whole, inner = self.text("comm"), self.text("comm", "--region", "inner")
        self.assertEqual(re.findall(r"(?m)^(empty|\d+ B) .*?B? +([1-9]\d*) +\d+\.\d", whole),
                         [("empty", "4"), ("8 B", "4"), ("64 B", "4"), ("512 B", "12")])
        self.assertRegex(inner, r"64 B to < 128 B +4 +100")
        self.assertRegex(whole, r"collective calls +32 B +12 ")
        self.assertRegex(self.text("comm", "--region", "outer"), r"collective calls +32 B +4 ")

        at = {rank: (x, y) for rank, x, y in (map(int, line.split()) for line in output.splitlines())}
        by_place = sorted(at, key=at.get)
        families = self.families()
        self.assertEqual([(maker, groups) for _, maker, groups in families], [
            ("MPI_COMM_WORLD", [[0, 1, 2, 3]]), ("MPI_Comm_split", [[3, 2, 1, 0]]), ("MPI_Comm_split", [[0, 2], [1, 3]]),
            ("MPI_Intercomm_create", [[0, 2, 1, 3]]), ("MPI_Cart_create", [by_place]),
            ("MPI_Cart_sub", sorted([by_place[0::2], by_place[1::2]])), ("MPI_Cart_sub", sorted([by_place[:2], by_place[2:]]))])
        self.assertEqual([name for name, _, _ in families[-2:]], ["columns", "rows"])
        self.assertEqual(self.calls(0), {"MPI_Comm_split": 8, "MPI_Sendrecv": 4, "MPI_Send": 4})
        self.assertEqual(self.calls(1), {"MPI_Allreduce": 4, "MPI_Sendrecv": 4, "MPI_Send_init": 8, "MPI_Recv_init": 4,
                                         "MPI_Startall": 12, "MPI_Waitall": 12, "MPI_Request_free": 12, "MPI_Cart_create": 4})
        self.assertEqual(self.calls(3), {"MPI_Isend": 4, "MPI_Recv": 4, "MPI_Wait": 4})
        self.assertEqual(self.calls("rows"), {"MPI_Barrier": 4, "MPI_Comm_free": 4})
        on_communicators = sum(float(row["time_s"]) for row in self.rows("communicators"))
        in_mpi = sum(time for name, time in self.totals("time").items() if re.match("MPI_(?!Init|Final)", name))
        self.assertAlmostEqual(on_communicators, in_mpi)

    def test_a_region_marked_all_is_not_the_whole_run(self):
        self.pairs(2, "all")
        self.assertEqual(self.matrix(), {(0, 1): (110, 2), (1, 0): (110, 2)})
        self.assertEqual(self.matrix("--region", "all (marked)"), {(0, 1): (10, 1), (1, 0): (10, 1)})

    def test_concurrent_threads_count_exactly_and_outlive_sigkill(self):
        self.pairs(2, "killed", status=None)
        self.assertEqual(self.newest("status"), ("partial",))
        self.assertEqual(self.matrix(), {(0, 1): (480, 60), (1, 0): (480, 60)})
        self.assertEqual(self.calls(1), {"MPI_Sendrecv": 120})

    def test_fortran(self):
        self.record_mpi(self.mpi, "binding_f08")
        self.assertEqual(self.matrix(), {(0, 1): (8, 1)})


class OpenMpi(EachMpi, TrafficCase):
    mpi = "openmpi"

    def test_lammps_equals_open_mpis_own_monitoring_and_has_its_grid(self):
        self.need("lmp", "mpirun.openmpi")
        if not MELT.exists():
            self.skipTest("the examples of LAMMPS are not installed")
        self.write("in.melt", re.sub(r"(?m)^run\s.*", "run 20", MELT.read_text()))
        self.record("mpirun.openmpi", "-n", 8, "--mca", "pml_monitoring_enable", 2, "--mca", "pml_monitoring_enable_output", 3,
                    "--mca", "pml_monitoring_filename", "seen", "lmp", "-log", "none", "-in", "in.melt", env=YIELDING)
        text = "".join(path.read_text() for path in self.directory.glob("seen.*.prof"))
        seen = {(int(src), int(dst)): (int(size), int(count))
                for src, dst, size, count in re.findall(r"(?m)^E\t(\d+)\t(\d+)\t(\d+) bytes\t(\d+) msgs", text)}
        self.assertGreaterEqual(len(seen), 24)
        self.assertEqual(self.matrix(), seen)
        self.assertIn("2x2x2 grid from MPI_Cart_create", self.page("communicators")["context"])


class Mpich(EachMpi, TrafficCase):
    mpi = "mpich"

    def test_messages_stay_exact_past_the_limit_of_groups(self):
        self.pairs(1, "many")
        self.assertEqual(self.matrix(), {(0, 0): (1536, 768)})
        rows = [row for row in self.rows("communicators") if row["operation"] == "MPI_Sendrecv"]
        self.assertEqual(sum(int(row["calls"]) for row in rows), 768)
        self.assertIn("(other)", {row["name"] for row in rows})

    def test_splitting_again_and_again_takes_no_memory(self):
        few, many = (int(self.pairs(1, count).stdout) for count in (10000, 200000))
        self.assertEqual([(row["size"], row["made"]) for row in self.rows("communicators", "--members")],
                         [("1", "1"), ("1", "1"), ("1", "199999")])
        self.assertLess(many - few, 2048)


class Splits(TrafficCase):
    def test_a_thousand_splits_are_two_families(self):
        self.need("mpirun", SPLITS)
        self.assertIn("passed:", self.record("mpirun", "-n", 4, SPLITS, env=YIELDING).stdout)
        self.assertEqual(self.families(), [("world", "MPI_COMM_WORLD", [[0, 1, 2, 3]]),
                                           ("rows", "MPI_Comm_split", [[0, 1], [2, 3]]),
                                           ("columns", "MPI_Comm_split", [[0, 2], [1, 3]])])
        self.assertEqual(self.calls("rows"), {"MPI_Allreduce": 4000, "MPI_Comm_free": 4000})
        self.assertEqual(self.calls("columns"), {"MPI_Allgather": 4000, "MPI_Comm_free": 4000})
        self.assertIn("2 families divide the ranks: the rows (2 groups of 2) and the columns (2 groups of 2)",
                      self.page("communicators")["finding"])
        self.assertRegex(self.text("communicators", "--family", "columns", "--select", 3), r"x 0 +A +B\s+x 1 +A +B\*")
        self.assertIn("--family 2 --select 1,3\n", self.text("tui", "--keys", "jj<Enter>l<Space>", "communicators"))
        self.assertIn("no family 'planes'", self.refused("communicators", "--family", "planes"))
