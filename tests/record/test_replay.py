"""The replay of real MPI programs: known answers, and random programs beside a model."""
import collections
import random

from recording import Recording


def both(action):
    return [(0, action, 1, 1), (1, action, 0, 1)]


def work(rank, units=1):
    return [(rank, "work", 0, units)]


def turns(hand_over):
    return work(0) + hand_over + work(1) + both("barrier")


SERIAL = (1 / 2, 1, 1 / 2, 1)
# Each with its exact PE, LB, SerE and TE.
CASES = {
    "equal": (work(0, 2) + work(1, 2) + both("barrier"), (1, 1, 1, 1)),
    "unequal": (work(0) + work(1, 3) + both("barrier"), (2 / 3, 2 / 3, 1, 1)),
    "recv": (turns([(0, "send", 1, 1), (1, "recv", 0, 1)]), SERIAL),
    "wildcard": (turns([(0, "send", 1, 1), (1, "irecv_any", 0, 1), (1, "wait", 0, 1)]), SERIAL),
    "allreduce": (turns(both("allreduce")), SERIAL),
    "sendrecv": (turns(both("sendrecv")), SERIAL),
    "late receiver": (turns([(1, "ssend", 0, 1), (0, "recv", 1, 1)]), SERIAL),
    "fence": (both("window") + turns(both("fence")) + both("free_window"), SERIAL),
}
LATE = work(1) + [(1, "large_recv", 0, 1)]
# Rank 1 is a unit late, and rank 0 waits for it in this call.
HELD = {
    "blocking": ([(0, "large_send", 1, 1)] + LATE, "MPI_Send"),
    "non-blocking": ([(0, "large_isend", 1, 1), (0, "wait", 0, 1)] + LATE, "MPI_Wait"),
    "polling": ([(0, "large_isend", 1, 1), (0, "test", 0, 1)] + LATE, "MPI_Test"),
    "persistent": ([(0, "large_start_send", 1, 1), (0, "wait", 0, 1)] + LATE, "MPI_Wait"),
    "sendrecv": ([(1, "send", 0, 1), (0, "large_sendrecv", 1, 1)] + LATE, "MPI_Sendrecv"),
    "broadcast": (work(1) + [(rank, "large_bcast", 0, 0) for rank in (0, 1)], "MPI_Bcast"),
    "reduction": (work(1) + [(rank, "large_reduce", 1, 0) for rank in (0, 1)], "MPI_Reduce"),
    "eager": ([(0, "send", 1, 1)] + LATE, None),
    "buffered": ([(0, "large_bsend", 1, 1)] + LATE, None),
    "detaching": ([(0, "large_detach", 0, 0), (0, "large_bsend", 1, 1), (0, "large_detach", 0, 0)] + LATE, "MPI_Buffer_detach"),
    "posted": ([(1, "large_irecv", 0, 1)] + both("barrier") + [(0, "nap", 0, 3), (0, "large_send", 1, 1)] + work(1) + [(1, "wait", 0, 1)],
               "MPI_Send"),
    "non-blocking collective": (both("large_iallreduce") + work(1) + both("wait"), "MPI_Wait"),
}


def random_program(seed, ranks, unit_ms):
    """Steps in an order in which they can run: a line of the script, and the steps whose start it waits for."""
    rng, steps, pending = random.Random(seed), [], []

    def add(*lines):
        """Each is (rank, action, peer, tag, the places among these lines that it depends on)."""
        steps.extend(((rank, "work", 0, unit_ms * rng.choice((1, 1, 5, 25))), []) for rank, *_ in lines)
        first = len(steps)
        for *line, causes in lines:
            causes = [first + cause for cause in causes]
            if line[1] in ("issend", "irecv", "irecv_any", "start_recv", "ibarrier"):
                pending.append(((line[0], "wait", 0, line[3]), causes))
                causes = []
            steps.append((line, causes))

    for tag in range(30):
        root, other = rng.sample(range(ranks), 2)
        everyone = range(ranks)
        if rng.random() < 0.6:
            send = rng.choice(("send", "send", "ssend", "issend"))
            receive = rng.choice(("recv", "irecv", "irecv_any", "start_recv", "mrecv"))
            add((root, send, other, tag, [] if send == "send" else [1]), (other, receive, root, tag, [0]))
        else:
            action = rng.choice(("allreduce", "ibarrier", "dup", "bcast", "reduce", "scan"))
            causes = {"bcast": [[root]] * ranks, "reduce": [everyone if i == root else [] for i in everyone],
                      "scan": [range(i) for i in everyone]}.get(action, [everyone] * ranks)
            add(*((i, action, root, tag, causes[i]) for i in everyone))
        while pending and (tag == 29 or rng.random() < 0.4):
            steps.append(pending.pop(rng.randrange(len(pending))))
    return steps


def ideal_runtime(steps, worked):
    """The longest path through the steps, given the seconds that each rank's pieces of work took."""
    before, last = [], {}
    for index, (line, _) in enumerate(steps):
        before.append(last.get(line[0]))
        last[line[0]] = index
    length = [worked[line[0]].pop(0) if line[1] == "work" else 0 for line, _ in steps]
    ends = []
    for index, (_, causes) in enumerate(steps):
        ends.append(length[index] + max(0 if before[i] is None else ends[before[i]] for i in (index, *causes)))
    return max(ends)


class EachMpi:
    needs_quiet = True

    def play(self, lines, *options, ranks=2):
        script = self.write("script", "".join(" ".join(map(str, line)) + "\n" for line in lines))
        return self.perfkin("record", *options, "--", *self.mpi_command(self.mpi, "scripted", script, ranks=ranks)).stdout

    def efficiencies(self):
        average, most, ideal, runtime = map(self.figures().get, ("pop.useful_avg", "pop.useful_max", "pop.ideal", "pop.runtime"))
        return average / runtime, average / most, most / ideal, ideal / runtime

    def test_known_answers(self):
        unit_ms = self.by_try(150, 800, 3000)
        for name, (lines, exact) in CASES.items():
            with self.subTest(name):
                self.play([(*line[:3], line[3] * (unit_ms if line[1] == "work" else 1)) for line in lines])
                found = self.efficiencies()
                with self.timing():
                    self.assertLessEqual(max(abs(a - b) for a, b in zip(found, exact)), 0.02, f"{name}: {found}")
                self.assertEqual(self.figures()["pop.logged_share"], 1)
                self.assertNotIn("matched", self.notes())

    def test_random_programs_agree_with_a_model(self):
        for seed in range(3):
            steps, worked = random_program(seed, 3, unit_ms=self.by_try(1, 4, 12)), [[], [], []]
            for line in self.play([line for line, _ in steps], ranks=3).splitlines():
                worked[int(line.split()[0])].append(float(line.split()[1]))
            self.assertNotIn("matched", self.notes())
            # A rank that loses its core between its own clock and the probe's makes the two differ.
            with self.timing():
                self.assertAlmostEqual(self.figures()["pop.ideal"] / ideal_runtime(steps, worked), 1, delta=0.01, msg=f"seed {seed}")

    def test_unusual_mpi_is_matched(self):
        self.record_mpi(self.mpi, "unusual")
        self.assertEqual(self.figures()["pop.logged_share"], 1)
        self.assertNotIn("matched", self.notes())
        self.assertIn("MPI_Win_lock: 2.", self.notes())

    def test_a_sender_that_is_held_waits_for_its_receiver(self):
        unit_ms = self.by_try(60, 300, 1000)
        script = [line for lines, _ in HELD.values() for line in lines + work(0) + both("barrier")]
        self.play([(*line[:3], line[3] * (unit_ms if line[1] == "work" else 1)) for line in script])
        found = {(row["waiter_rank"], row["cause_rank"], row["call"]): float(row["wait_s"]) * 1000 / unit_ms
                 for row in self.rows("waits", "--by", "pair") if row["call"] != "MPI_Barrier"}
        kinds = {row["kind"]: float(row["wait_s"]) * 1000 / unit_ms for row in self.rows("waits", "--by", "kind")}
        self.assertNotIn("matched", self.notes())
        with self.timing():
            self.assertEqual({key: round(units) for key, units in found.items() if units > 0.25},
                             dict(collections.Counter(("0", "1", call) for _, call in HELD.values() if call)))
            self.assertAlmostEqual(kinds["late receiver"], 7, delta=0.3)
            self.assertGreater(self.efficiencies()[3], 0.97)

    def test_waiting_for_a_window_lock_is_not_called_transfer(self):
        def contend(target):
            self.play(both("window") + [(0, "lock", target, 0)] + both("barrier") + work(0, 200) + [(0, "unlock", target, 0)] +
                      [(1, "lock", target, 0), (1, "unlock", target, 0)] + work(1, 200) + both("free_window"))

        contend(1)
        self.assertNotIn("pop.ideal", self.figures())
        self.assertIn("MPI_Win_lock", self.notes())
        contend(0)  # the target holds its own lock
        with self.timing():
            self.assertIn("pop.ideal", self.figures())
            self.assertAlmostEqual(self.efficiencies()[2], 0.5, delta=0.03)

    def test_a_sparse_alltoallv_is_its_messages(self):
        self.play(work(2, 100) + [(rank, "pass_on", 0, 0) for rank in range(3)] + work(0, 100), ranks=3)
        self.assertEqual({(row["src"], row["dst"], row["bytes"]) for row in self.rows("comm")}, {("0", "1", "4"), ("1", "2", "4")})
        self.assertNotIn("all-to-all", self.page("comm")["finding"])
        waited = sum(float(row["wait_s"]) for row in self.rows("waits", "--by", "pair") if row["waiter_rank"] == "0")
        with self.timing():  # whether or not this MPI lets rank 0 leave before rank 2 comes
            self.assertAlmostEqual(waited, self.figures()["pop.runtime"] - 0.1, delta=0.03)
            self.assertAlmostEqual(self.figures()["pop.ideal"], self.figures()["pop.runtime"], delta=0.03)

    def test_a_handler_that_yields_leaves_the_log_whole(self):
        self.play([(0, "alarms", 0, 100), (0, "echoes", 0, 500000), (0, "alarms", 0, 0)], ranks=1)
        self.assertEqual(self.figures()["pop.logged_share"], 1)
        self.assertNotIn("matched", self.notes())

    def test_the_start_of_a_log_does_not_stand_for_the_run(self):
        self.play([(rank, "echoes", 0, 20000) for rank in (0, 1)] + work(0, 200) + both("barrier") + work(1, 200) + both("barrier"),
                  "--log-budget", "512K")
        figures = self.figures()
        self.assertGreaterEqual(figures["pop.useful_avg"], 0.2)
        self.assertTrue(0 < figures["pop.logged_share"] < 1, figures)
        self.assertNotIn("pop.ideal", figures)
        self.assertIn("unknown: the log covers only the first", self.notes())
        for view in ("waits", "timeline"):
            self.assertRegex(self.page(view)["finding"], "^Only the first .* of the run was logged")

    def test_windows_stand_for_a_run_that_exceeds_the_budget(self):
        """All work is done in turn, so serialisation is a half whatever the calls cost."""
        chatter = [(rank, "turns", 0, 100000) for rank in (0, 1)]
        slow = [line for _ in range(3) for line in work(0, 100) + both("barrier") + work(1, 100) + both("barrier")]
        steady = [(rank, "turns", 10, 60000) for rank in (0, 1)]
        for name, lines in (("chatter first", chatter + slow), ("chatter last", slow + chatter), ("steady", steady)):
            with self.subTest(name):
                self.play(lines, "--log-budget", "1M")
                figures = self.figures()
                self.assertLess(figures["pop.logged_share"], 1)
                with self.timing():
                    self.assertGreater(figures["pop.log_windows"], 1, self.notes())
                    self.assertAlmostEqual(self.efficiencies()[2], 0.5, delta=0.03)

    def test_waiting_that_happened_once_is_called_so(self):
        even = [line for _ in range(4) for line in work(0, 50) + work(1, 50) + both("barrier")]
        late = work(1, 150) + both("allreduce")
        for lines, words in ((late + even, "MPI_Allreduce, once, at the start"), (even + late, "once, near the end"),
                             ([line for _ in range(8) for line in work(1, 30) + both("allreduce")], "in MPI_Allreduce.")):
            self.play(lines)
            finding = self.page("waits")["finding"]
            with self.timing():
                self.assertIn(words, finding)

    def test_without_a_log_the_totals_remain_and_the_split_is_unknown(self):
        self.play(work(0, 100) + both("barrier") + work(1, 100) + both("barrier"), "--log-budget", 0)
        figures = self.figures()
        self.assertGreaterEqual(figures["pop.useful_avg"], 0.1)
        self.assertEqual(figures["pop.logged_share"], 0)
        self.assertNotIn("pop.ideal", figures)
        self.assertIn("no events were logged", self.notes())


class OpenMpi(EachMpi, Recording):
    mpi = "openmpi"


class Mpich(EachMpi, Recording):
    mpi = "mpich"
