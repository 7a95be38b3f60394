"""Long lists, the bytes that a key costs, and work that never ends by itself."""
import random
import re
import sqlite3
from contextlib import closing

from bench.made import add_recorded, write_ranks
from harness import Case, import_fixtures, view_names, wait_until
from pty_session import Session

CONTROL_C = b"\x03"
PAGE_DOWN = b"\x1b[6~"


class LongLists(Case):
    def import_runs(self, count):
        self.perfkin("import", self.write("runs.csv", "app,wall_s\n" + "".join(f"app{i},{i + 1}\n" for i in range(count))))

    def test_the_top_of_the_run_list_comes_first(self):
        self.import_runs(20000)  # a short list may be whole before the first paint
        with Session(env=self.env) as session:
            output = session.see(b"applications").output
        with self.timing():
            self.assertIn(b"the oldest 200 runs", output)

    def test_keys_wait_for_the_whole_run_list(self):
        self.import_runs(450)
        screen = self.text("tui", "--keys", "G")
        self.assertIn("450 runs of 450 applications.", screen)
        self.assertRegex(screen, r"> +450 +app449")
        self.assertRegex(self.text("tui", "--keys", "", "runs", "--sort", "wall_s"), r"> +450 +app449")
        self.assertIn("nothing to undo", self.text("tui", "--keys", "u"))
        self.assertEqual([row["id"] for row in self.rows("runs", "7", "3", "07", "440..441", "449..")],
                         ["7", "3", "440", "441", "449", "450"])

    def import_regions(self):
        draw = random.Random(1)
        pieces = ["solver::kernel_", "a", "B", "b", "_", ".", "\u00e9", "0", "7", "007", "12", "9" * 20, "x1" * 60]
        names = {"k" + "".join(draw.choices(pieces, k=draw.randint(0, 5))) for _ in range(6000)}
        lines = "".join(f"made,{name},{draw.choice((0, 1, draw.random(), 1e9 * draw.random()))},{draw.randint(1, 30)}\n"
                        for name in sorted(names))
        self.perfkin("import", self.write("regions.csv", "app,region,time,visits\n" + lines))

    def test_sorting_agrees_with_python(self):
        def natural(row):
            return [(ord("0"), int(piece)) if piece.isdigit() else (piece[0], 0)
                    for piece in re.findall(rb"\d+|.", row["region"].encode().lower())]

        self.import_regions()
        for column, key, descending in (("region", natural, False), ("time_s", lambda row: float(row["time_s"]), True),
                                        ("visits", lambda row: float(row["visits"]), True)):
            # All regions are of one group, so sorting by that leaves the order in which equal rows must stay.
            unsorted = self.rows("regions", "--sort", "group")
            for flags in ([], ["--reverse"]):
                with self.subTest(column=column, flags=flags):
                    self.assertTrue(self.rows("regions", "--sort", column, *flags) ==
                                    sorted(unsorted, key=key, reverse=descending != bool(flags)))

    def test_a_search_finds_far_rows_in_the_order_shown(self):
        times = random.Random(1).sample(range(1, 5001), 5000)
        lines = "".join(f"made,{'Needle' if time in (5, 2500) else 'hay'}{i},{time}\n" for i, time in enumerate(times))
        self.perfkin("import", self.write("regions.csv", "app,region,time\n" + lines))
        for keys, row in (("", 2501), ("n", 4996), ("nn", 2501), ("N", 4996)):
            self.assertIn(f"row {row}/5000", self.text("tui", "--keys", "/nEEd<Enter>" + keys, "regions"))


class WideMaps(Case):
    def test_scrolling_through_rows_and_columns_of_ranks_sends_under_a_kilobyte(self):
        self.perfkin("import", write_ranks(self.directory / "ranks.csv", 6552))
        add_recorded(self.store, 6552)
        for family in ("rows", "columns"):
            with self.subTest(family), Session("communicators", "--family", family, size=(200, 50), env=self.env) as session:
                session.first_screen()
                session.settle(PAGE_DOWN)
                sent = [len(session.settle(b"j").output) for _ in range(10)]
                self.assertLess(max(sent), 1000)
                self.assertGreater(max(sent), 200)  # a whole new line came


class OnATerminal(Case):
    def setUp(self):
        super().setUp()
        self.perfkin("import", *import_fixtures())

    def test_moving_the_cursor_sends_under_a_kilobyte_in_every_view(self):
        moved = 0
        for view in view_names():
            with self.subTest(view), Session(view, env=self.env) as session:
                for size in ((80, 24), (200, 50)) if session.first_screen() else ():
                    session.resize(size)
                    sent = [len(session.settle(key).output) for key in (b"j", b"j", b"k")]
                    self.assertLess(max(sent), 1000)
                    moved += any(sent)
        self.assertGreater(moved, len(view_names()))

    def test_an_endless_statement_shows_progress_and_is_cancelled(self):
        with closing(sqlite3.connect(self.store / "store.db")) as database:
            database.executescript("ALTER TABLE metric RENAME TO kept; CREATE VIEW metric AS SELECT * FROM kept WHERE"
                                   " (WITH RECURSIVE n(i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n)")
        with Session(env=self.env) as session:
            session.first_screen()
            for view in ("regions", "paradigms", "pop"):
                session.send(f":{view}\r".encode())
                session.see(b"Ctrl-C cancels")
                session.send(CONTROL_C)
                session.see(b"ancelled")
            session.send(b"Q")
            self.assertIsNone(session.see(b"never"))
            self.assertEqual(session.process.wait(), 0)

    def test_a_sort_cancels_a_poll_that_squeue_does_not_answer(self):
        self.write("bin/squeue", f"#!/bin/sh\ntouch {self.directory}/asked\nexec sleep 60\n").chmod(0o755)
        self.env["PATH"] = f"{self.directory}/bin:{self.env['PATH']}"
        with Session(env=self.env) as session:
            session.first_screen()
            self.write("job/slurm_id", "12\n")
            self.write("job/status", "state=queued\nbackend=slurm\nparts=0\ncommand=record --slurm -- true\n")
            (self.store / "jobs").mkdir(exist_ok=True)
            (self.directory / "job").rename(self.store / "jobs/1")
            wait_until((self.directory / "asked").exists, "the poll")
            session.send(b">")
            session.see(b"--sort")
            # Had the poll run to its limit, it would have noted that Slurm does not answer.
            self.assertFalse((self.store / "jobs/1/queue").exists())
