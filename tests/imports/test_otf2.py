"""OTF2 traces. A script is that of tests/otf2/write.c, and the answers are worked out from it."""
import collections
import random
import re
import shutil
import subprocess

from harness import BUILD, FIXTURES, Case

WRITER = BUILD / "tests" / "otf2" / "write"
BARRIER, BCAST, REDUCE = 0, 1, 12


def call(location, start, end, name, *events):
    return [f"{location} {start} enter {name}", *(f"{location} {end} {event}" for event in events),
            f"{location} {end} leave {name}"]


def main(location, end, *calls):
    return [f"{location} 0 enter main", *(line for lines in calls for line in lines), f"{location} {end} leave main"]


def turns(rounds):
    """Two ranks work 10 s each in turn. With one round, this is the fixture."""
    starts = range(0, 20 * rounds, 20)
    return main(0, 20 * rounds, *(call(0, t + 10, t + 10, "MPI_Send", "send 1 0 7 100") +
                                  call(0, t + 10, t + 20, "MPI_Recv", "recv 1 0 7 8") for t in starts)) + \
        main(1, 20 * rounds, *(call(1, t, t + 10, "MPI_Recv", "recv 0 0 7 100") +
                               call(1, t + 20, t + 20, "MPI_Send", "send 0 0 7 8") for t in starts))


class Otf2(Case):
    def setUp(self):
        super().setUp()
        self.need(WRITER)

    def archive(self, script, ranks=2, threads=1):
        path = self.directory / "trace"
        for old in (path, self.store):
            shutil.rmtree(old, ignore_errors=True)
        status = subprocess.run([WRITER, path, str(ranks), str(threads)], input="\n".join(script), text=True).returncode
        if status == 77:
            self.skipTest("the writer needs OTF2 3")
        self.assertEqual(status, 0)
        return path

    def waits(self, script, **scale):
        """Seconds by waiting rank, thread and call, of a trace in which everything has its partner."""
        self.perfkin("import", self.archive(script, **scale))
        self.assertNotRegex(str(self.page("pop")["notes"]), "partner|cannot follow")
        return {(int(row["waiter_rank"]), int(row["waiter_thread"]), row["call"]): float(row["wait_s"])
                for row in self.rows("waits")}

    def pop(self, *arguments):
        return {row["metric"]: float(row["value"]) for row in self.rows("pop", *arguments) if row["value"]}

    def test_ranks_that_take_turns_are_half_serialised(self):
        for path in (FIXTURES / "import/otf2/turns", self.archive(turns(20000)) / "traces.otf2"):
            shutil.rmtree(self.store, ignore_errors=True)
            self.perfkin("import", path)
            pop = self.pop()
            self.assertEqual((pop["serialisation"], pop["transfer"], pop["load_balance"]), (0.5, 1, 1))
            self.assertTrue(self.rows("timeline"))

    def test_messages_give_the_matrix(self):
        # Rank 0 sends in the world, in the reversed world, to itself, and across to the others.
        sends = ("1 0 0 1", "0 1 0 20", "0 2 0 300", "0 3 0 4000")
        script = main(0, 9, *(call(0, 1, 1, "MPI_Send", f"send {send}") for send in sends)) + main(1, 9) + main(2, 9)
        self.perfkin("import", self.archive(script, ranks=3))
        self.assertEqual([(row["src"], row["dst"], row["bytes"], row["messages"]) for row in self.rows("comm")],
                         [("0", "0", "300", "1"), ("0", "1", "4001", "2"), ("0", "2", "20", "1")])

    def test_requests_match_in_the_order_of_posting_without_the_cancelled(self):
        filler = [line for _ in range(3000) for line in call(1, 1, 1, "MPI_Comm_rank")]
        sender = main(0, 30, call(0, 2, 2, "MPI_Isend", "isend 0 1 7 8 5"), call(0, 3, 3, "MPI_Wait", "cancelled 5"),
                      call(0, 4, 4, "MPI_Send", "send 0 1 7 8"), call(0, 20, 20, "MPI_Send", "send 0 1 7 8"))
        receiver = main(1, 30, *(call(1, 1, 1, "MPI_Irecv", f"post {request}") for request in (0, 1, 2)), filler,
                        call(1, 1, 1, "MPI_Wait", "cancelled 0"), call(1, 1, 20, "MPI_Waitany", "irecv 1 1 7 8 2"),
                        call(1, 20, 20, "MPI_Wait", "irecv 1 1 7 8 1"))
        self.assertEqual(self.waits(sender + receiver), {(1, 0, "MPI_Waitany"): 19})

    def test_a_large_send_waits_for_a_receiver_that_came_while_it_was_blocked(self):
        script = main(0, 60, call(0, 1, 9, "MPI_Send", "send 1 0 0 9000"), call(0, 9, 10, "MPI_Send", "send 1 0 0 9000"),
                      call(0, 20, 20, "MPI_Isend", "isend 1 0 0 9000 5"), call(0, 22, 40, "MPI_Wait", "sent 5"),
                      call(0, 40, 50, "MPI_Bsend", "send 1 0 0 9000"))
        script += main(1, 60, *(call(1, at, at, "MPI_Recv", "recv 0 0 0 9000") for at in (9, 20, 40, 45)))
        self.assertEqual(self.waits(script), {(0, 0, "MPI_Send"): 8, (0, 0, "MPI_Wait"): 19})
        self.assertEqual([row["kind"] for row in self.rows("waits", "--by", "kind")], ["late receiver"])

    def test_a_small_send_waits_for_its_receiver_only_if_it_is_synchronous(self):
        script = main(0, 30, call(0, 1, 9, "MPI_Ssend", "send 1 0 0 8"), call(0, 9, 20, "MPI_Send", "send 1 0 0 8"))
        script += main(1, 30, call(1, 9, 9, "MPI_Recv", "recv 0 0 0 8"), call(1, 20, 20, "MPI_Recv", "recv 0 0 0 8"))
        self.assertEqual(self.waits(script), {(0, 0, "MPI_Ssend"): 8})

    def test_collectives_wait_by_their_pattern_and_communicator(self):
        arrivals = (2, 5, 9)
        cases = [(BARRIER, 0, (-1,) * 3, {0: 7, 1: 4}), (BCAST, 0, (1,) * 3, {0: 3}), (REDUCE, 0, (1,) * 3, {1: 4}),
                 (REDUCE, 1, (2,) * 3, {0: 7}), (BARRIER, 3, (-1,) * 3, {0: 7}), (BCAST, 3, (0, -2, -3), {0: 3})]
        for operation, comm, roots, expected in cases:
            blocking, posted = [], []
            for rank, (at, root) in enumerate(zip(arrivals, roots)):
                alone = call(rank, 1, 1, "MPI_Barrier", f"collective {BARRIER} 2 -1")
                blocking += main(rank, 9, alone, call(rank, at, 9, "MPI_X", f"collective {operation} {comm} {root}"))
                posted += main(rank, 9, call(rank, at, at, "MPI_Ix", "ipost 1"),
                               call(rank, at, 9, "MPI_X", f"icollective {operation} {comm} {root} 1"))
            for script in (blocking, posted):
                self.assertEqual(self.waits(script, ranks=3), {(rank, 0, "MPI_X"): s for rank, s in expected.items()})

    def test_openmp_fork_lock_and_barrier(self):
        def member(thread, locked):
            return [f"{thread} 4 team 4", f"{thread} 4 enter omp parallel",
                    *call(thread, 5 + thread, locked, "omp_set_lock", f"lock {thread}"),
                    *call(thread, locked + 3, locked + 3, "omp_unset_lock", f"unlock {thread}"),
                    *call(thread, locked + 3, 11, "omp barrier"), f"{thread} 11 leave omp parallel",
                    f"{thread} 11 disband 4"]
        waits = self.waits(main(0, 11, ["0 4 fork"], member(0, 5), ["0 11 join"]) + member(1, 8), ranks=1, threads=2)
        self.assertEqual(waits, {(0, 1, "omp idle"): 4, (0, 1, "omp lock"): 2, (0, 0, "omp barrier"): 3})
        self.assertAlmostEqual(self.pop()["parallel"], (8 + 5) / 22)

    def test_what_cannot_be_followed_is_reported(self):
        script = main(0, 9, call(0, 1, 5, "MPI_Recv", "recv 1 0 0 8")) + main(1, 9, call(1, 1, 1, "MPI_Irecv", "post 1"))
        self.perfkin("import", self.archive(script))
        self.assertRegex(str(self.page("pop")["notes"]), "without a partner in the trace: 1.*cannot follow: 1")

    def test_a_missing_or_truncated_file_gets_one_line(self):
        whole, generator = self.archive(turns(10000)), random.Random(1)
        for name in ("traces.def", "traces/0.evt", "traces/1.evt", "traces.otf2"):
            if name == "traces.otf2":  # libotf2 3.0 leaks its archive when it cannot read the anchor
                self.env["ASAN_OPTIONS"] += ":detect_leaks=0"
            content = (whole / name).read_bytes()
            for size in (0, *generator.sample(range(10, len(content) - 20), 3)):
                (whole / name).write_bytes(content[:size])
                self.assertRegex(self.refused("import", whole), "truncated", (name, size))
            (whole / name).unlink()
            if name != "traces.otf2":
                self.assertIn(f"{name} is missing", self.refused("import", whole))
            (whole / name).write_bytes(content)

    def test_a_truncated_file_ends_though_no_count_of_events_is_declared(self):
        whole = self.archive(turns(10000))
        events = (whole / "traces/0.evt").read_bytes()
        declared = b"\x02" + (6 * 10000 + 2).to_bytes(2, "little")
        self.assertIn(declared, (whole / "traces.def").read_bytes())
        (whole / "traces.def").write_bytes((whole / "traces.def").read_bytes().replace(declared, b"\x02\0\0"))
        for size in random.Random(1).sample(range(len(events) // 2, len(events) - 20), 2):
            (whole / "traces/0.evt").write_bytes(events[:size])
            self.assertIn("truncated", self.refused("import", whole))

    def test_a_process_outside_the_world_follows_its_ranks_whatever_its_id(self):
        whole = self.archive(main(0, 9) + main(1, 9))
        definitions = (whole / "traces.def").read_bytes()
        # Records are a kind, a length and fields; a number is its count of bytes and those, or 255 for the largest.
        changes = {b"\x0d\x07\x01\x01\0\x01\x01\x01\xff": b"\x0d\x06\xff\0\x01\x01\x01\xff",  # the process's id
                   b"\x0e\x08\x01\x01\0\x01\x01\x02\x01\x01": b"\x0e\x07\x01\x01\0\x01\x01\x02\xff"}  # its thread
        for old, new in changes.items():
            self.assertEqual(definitions.count(old), 1)
            definitions = definitions.replace(old, new)
        world = b"\x01\x02\0\x01\x01\x04\x04"  # its two members, its type, and MPI, which becomes CUDA
        self.assertEqual(definitions.count(world), 1)
        (whole / "traces.def").write_bytes(definitions.replace(world, world[:-1] + b"\x05"))
        self.perfkin("import", whole)
        self.assertEqual([(row["rank"], row["host"]) for row in self.rows("regions", "--region", "main")],
                         [("0", "node0"), ("1", "node1")])

    def test_other_files_beside_the_archive_are_imported_too(self):
        path = self.archive(turns(1))
        shutil.copy(next(FIXTURES.glob("import/cubex/*.cubex")), path)
        self.perfkin("import", path)
        self.assertEqual(sorted(run["source"] for run in self.rows("runs")), ["cubex", "otf2"])

    def test_a_real_trace_gives_the_totals_of_otf2_print(self):
        self.need("otf2-print")
        anchor = self.sample("otf2/ping-pong-papi/traces.otf2")
        printed = subprocess.run(["otf2-print", "-A", anchor], capture_output=True, text=True, check=True).stdout
        tick = 1 / int(re.search(r"Ticks per Seconds: (\d+)", printed)[1])
        totals, stacks, last = collections.defaultdict(collections.Counter), collections.defaultdict(list), {}
        for event, rank, time, rest in re.findall(r"^(ENTER|LEAVE|METRIC|MPI_\w+) +(\d+) +(\d+) +(.*)", printed, re.M):
            readings = {name: int(value) for name, value in re.findall(r'"(PAPI_\w+)" <\d+>; UINT64; (\d+)', rest)}
            for name, value in {"time": int(time), **readings}.items():
                if stacks[rank]:
                    totals[name][rank] += (value - last[name, rank]) * (tick if name == "time" else 1)
                last[name, rank] = value
            if event == "ENTER":
                stacks[rank].append(rest)
                totals["visits"][rank] += 1
            elif event == "LEAVE":
                stacks[rank].pop()
            elif event != "METRIC":
                totals["bytes_sent" if event == "MPI_SEND" else "bytes_received"][rank] += int(rest.split()[-1])
        self.perfkin("import", anchor.parent)
        self.assertEqual(len(totals), 7)
        for name, expected in totals.items():
            rows = self.rows("ranks", "--metric", name)
            self.assertEqual({(row["rank"], row["host"]) for row in rows}, {("0", "quartz10"), ("1", "quartz10")})
            for row in rows:
                self.assertAlmostEqual(float(row["value"]) / expected[row["rank"]], 1, 9, name)
