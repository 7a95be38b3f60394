"""The views links and hardware, and rank files."""
import collections
import itertools
import math
import random
import socket
import subprocess

from cluster import SlurmCase
from harness import FIXTURES, Case
from marking import MARKED


class Links(Case):
    def matrix(self, flows):
        text = "src,dst,bytes\n" + "".join(f"{src},{dst},{size}\n" for (src, dst), size in flows.items())
        self.perfkin("import", self.write("matrix.csv", text))

    def loads(self, *options):
        return {(row["from"], row["to"]): int(row["estimated_bytes"]) for row in self.rows("links", *options)}

    def test_routes_equal_an_independent_model(self):
        draw = random.Random(1)
        flows = {pair: draw.randint(1, 999) for pair in itertools.permutations(range(120), 2) if draw.random() < 0.05}
        self.matrix(flows)
        for kind, sizes in itertools.product(("torus", "mesh"), ((60,), (6, 10), (3, 4, 5))):
            nodes = list(itertools.product(*map(range, sizes)))
            expected = collections.Counter()
            for (src, dst), size in flows.items():
                here, goal = list(nodes[src // 2]), nodes[dst // 2]
                for axis, length in enumerate(sizes):
                    ahead = (goal[axis] - here[axis]) % length
                    step = 1 if (ahead <= length - ahead if kind == "torus" else goal[axis] > here[axis]) else -1
                    while here[axis] != goal[axis]:
                        start = ":".join(map(str, here))
                        here[axis] = (here[axis] + step) % length
                        expected[start, ":".join(map(str, here))] += size
            self.assertEqual(self.loads(f"--{kind}", "x".join(map(str, sizes)), "--ranks-per-node", 2), dict(expected))

    def test_a_fat_tree_with_measurements_and_a_rank_file(self):
        self.matrix({(0, 2): 1000, (1, 3): 3000})
        for name in ("topology/topology.conf", "link-traffic/measured.csv", "placement/places.csv"):
            self.perfkin("import", "--into", 1, FIXTURES / "import" / name)
        self.assertEqual(self.loads(), {("n0", "s0"): 1000, ("n1", "s0"): 3000, ("s0", "top0+1"): 4000,
                                        ("top0+1", "s1"): 4000, ("s1", "n2"): 1000, ("s1", "n3"): 3000})
        self.assertEqual({row["from"]: float(row["ratio"]) for row in self.rows("links") if row["ratio"]}, {"n0": 3, "s0": 0.5})
        self.assertEqual([row["src"] for row in self.rows("links", "--link", "s0,top0")], ["1", "0"])
        self.assertIn("saves 50", self.page("links")["finding"])
        self.perfkin("rankfile", "--output", "hosts")
        hosts = (self.directory / "hosts").read_text().split()
        self.assertIn({hosts[0], hosts[2]}, ({"n0", "n1"}, {"n2", "n3"}))
        self.assertIn("--force", self.refused("rankfile", "--output", "hosts"))
        self.assertIn("the store itself", self.refused("rankfile", "--force", "--output", self.store / "store.db"))
        self.perfkin("import", "--into", 1, FIXTURES / "import/coordinates/nodes.csv")
        self.assertEqual(self.loads("--mesh", "2x2"), {("0:0", "0:1"): 1000, ("1:1", "1:0"): 3000})
        self.assertIn("outside", self.refused("links", "--mesh", "4"))
        self.perfkin("import", "--into", 1, self.write("xz.csv", "host,x,z\nn0,0,0\nn1,0,1\nn2,1,0\nn3,1,1\n"))
        self.assertEqual(self.loads("--mesh", "2x2"), {("0:0", "1:0"): 1000, ("0:1", "1:1"): 3000})

    def test_numbered_links_and_remarks_are_read(self):
        self.matrix({(0, 1): 10})
        self.perfkin("import", "--into", 1, self.write("ring.csv", "from,to,measured_bytes\n0,1,25\n"))
        self.perfkin("import", "--into", 1, self.write("places.csv", "rank,host,core,remark\n0,a,0,fine\n1,b,0,\n"))
        self.assertEqual([row["ratio"] for row in self.rows("links", "--torus", 3)], ["2.5"])

    def test_mpirun_accepts_the_rank_file(self):
        self.need("mpirun.openmpi")
        self.matrix({(0, 1): 10})
        self.perfkin("rankfile", "--for", "openmpi", "--ranks-per-node", 2, "--hosts", socket.gethostname(), "--output", "ranks")
        output = subprocess.check_output(["mpirun.openmpi", "-n", "2", "--rankfile", "ranks", "printenv", "OMPI_COMM_WORLD_RANK"],
                                         cwd=self.directory, env=self.env, text=True, timeout=60)
        self.assertEqual(sorted(output.split()), ["0", "1"])

    def test_a_run_on_one_node_can_be_selected_and_left_by_a_hop(self):
        self.matrix({(0, 1): 1000, (2, 1): 24})
        self.assertEqual(self.loads("--ranks-per-node", 3), {})
        shown = self.text("tui", "--keys", " <Show>C", "links", "--ranks-per-node", 3)
        self.assertRegex(shown, r"\n> \S+ +3 +3 +1(\.0+)? KiB")
        self.assertIn("$ perfkin comm 1 --select 0-2", shown)

    def test_the_selection_hops_to_the_output_and_back(self):
        self.matrix({(0, 1): 10})
        self.assertIn("For io, this run needs", self.text("tui", "--keys", "O", "comm"))
        self.perfkin("import", "--into", 1, self.write("out.csv", "step,rank,bytes\n0,0,100\n0,1,300\n"))
        for view in ("comm", "links"):
            shown = self.text("tui", "--keys", "O<Show>i<Show>qC", view, "--select", 1)
            self.assertRegex(shown, r"(?s)\$ perfkin io 1 --select 1.*rank 1, wrote 75.*\$ perfkin comm 1 --select 1")


class ThroughSlurm(SlurmCase):
    def test_srun_accepts_the_host_file(self):
        node = self.slurm("sinfo", "--noheader", "--partition=test", "--format=%N")
        self.perfkin("import", self.write("matrix.csv", "src,dst,bytes\n0,2,10\n"))
        self.perfkin("rankfile", "--ranks-per-node", 3, "--hosts", node, "--output", "hosts")
        self.env["SLURM_HOSTFILE"] = "hosts"
        # Without -n, srun starts a task for each line.
        output = self.slurm("srun", "--distribution=arbitrary", "sh", "-c", "echo $SLURM_PROCID@$SLURMD_NODENAME")
        self.assertEqual(sorted(output.split()), [f"{rank}@{node}" for rank in range(3)])


class Hardware(Case):
    def follows(self, extra, seed=0):
        """For 16 nodes of 2 sockets of 8 cores, each node a row of the problem."""
        draw = random.Random(seed)
        rows = (f"{r},n{r // 16},{r // 8 % 2},{r % 8},{draw.gauss(1, 0.02) + extra(r // 16, r % 16)}\n" for r in range(256))
        self.perfkin("import", self.write("run.csv", "rank,host,socket,core,time_s\n" + "".join(rows)))
        return {row["by"]: (row["follows"], row["stands_out"]) for row in self.rows("hardware", "--effects", "--grid", "16x16")
                if row["follows"] in ("the hardware", "cannot tell")}

    def test_planted_effects_are_named(self):
        self.assertEqual(self.follows(lambda node, slot: 0.3 * (node == 5)), {"node": ("the hardware", "node n5")})
        self.assertEqual(self.follows(lambda node, slot: 0.3 * (node == 2 and slot > 7)),
                         {"socket": ("the hardware", "socket 1 of n2")})
        self.follows(lambda node, slot: 0.3 * (slot == 3))
        self.assertRegex(self.page("hardware")["finding"], "core 3 of socket 0 across the nodes.*follows the hardware")

    def values(self, *options):
        return {int(row["rank"]): float(row["value"]) for row in self.rows("hardware", *options)}

    def test_one_region(self):
        rows = (f"heat,{region},{rank},{time}\n" for rank in range(2) for region, time in (("solve", 1 + rank), ("halo", 7 - 3 * rank)))
        self.perfkin("import", self.write("run.csv", "app,region,rank,time_s\n" + "".join(rows)))
        self.perfkin("import", "--into", 1, self.write("places.csv", "rank,host,core\n0,a,0\n1,b,0\n"))
        self.assertEqual(self.values("--metric", "time"), {0: 8, 1: 6})
        self.assertEqual(self.values("--metric", "time", "--region", "sol"), {0: 1, 1: 2})
        self.assertEqual(self.values("--metric", "time", "--region", "halo"), {0: 7, 1: 4})
        self.assertIn("nowhere", self.refused("hardware", "--region", "nowhere"))

    def test_an_almost_empty_grid_takes_no_room(self):
        self.perfkin("import", self.write("far.csv", "rank,x,y,load\n0,0,0,1\n1,1,0,2\n2,900000,900000,3\n"))
        self.perfkin("import", "--into", 1, self.write("places.csv", "rank,host,core\n0,a,0\n1,a,1\n2,b,0\n"))
        self.assertEqual(self.values(), {0: 1, 1: 2, 2: 3})

    def test_one_step(self):
        self.need("mpirun.mpich", MARKED / "stepper.mpich")
        self.perfkin("record", "--", "mpirun.mpich", "-n", 2, MARKED / "stepper.mpich", "marked")
        for step in (1, 3):  # the program sets heat to 100 rank + step
            self.assertEqual(self.values("--metric", "heat", "--step", step), {0: step, 1: 100 + step})
        self.assertIn("step", self.refused("hardware", "--metric", "heat", "--step", 9))

    def test_noise_and_hot_spots_are_not_blamed_on_hardware(self):
        for seed in range(5):
            self.assertEqual(self.follows(lambda node, slot: 0, seed), {})
        for width in (2, 8, 30):
            found = self.follows(lambda y, x, width=width: math.exp(-((x - 6) ** 2 + (y - 9) ** 2) / width))
            self.assertNotIn("the hardware", [verdict for verdict, _ in found.values()])
        self.assertEqual(self.follows(lambda node, slot: 0.3 * (4 <= node < 7))["node"][0], "cannot tell")
