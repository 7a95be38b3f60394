import csv
import gzip
import io
import math
import random
import shutil
import sqlite3
import struct
import tarfile
import zlib
from contextlib import closing
from xml.etree import ElementTree

import cubex_builder as build
from cubex_builder import TIME, VISITS, Call, Metric
from harness import FIXTURES, SAMPLES, Case


def unpack(blob):
    planes = zlib.decompress(blob)
    count = len(planes) // 8
    return [struct.unpack("<d", planes[i::count])[0] for i in range(count)]


class CubexCase(Case):
    def query(self, sql, *arguments):
        with closing(sqlite3.connect(self.store / "store.db")) as database:
            return database.execute(sql, arguments).fetchall()

    def load(self, content):
        """Imports a file or its bytes, and returns the new run's id."""
        self.perfkin("import", self.write("made.cubex", content) if isinstance(content, bytes) else content)
        return self.query("SELECT max(id) FROM run")[0][0]

    def cells(self, run, metric):
        """The stored values by node and location. What is left out is zero."""
        (nodes,), = self.query("SELECT count(*) FROM node WHERE run = ?", run)
        (locations,), = self.query("SELECT count(*) FROM location WHERE run = ?", run)
        rows = [[0] * locations] * nodes
        for node, least, blob, sparse_count in self.query(
                "SELECT node, minimum, data, sparse_count FROM summary LEFT JOIN array USING (run, metric, node) WHERE run = ? AND "
                "node >= 0 AND metric = (SELECT id FROM metric WHERE run = ? AND name = ?)", run, run, metric):
            rows[node] = [0 if math.isnan(value) else value for value in unpack(blob)] if blob else [least] * locations
            if sparse_count is not None:
                present = dict(zip(rows[node][:sparse_count], rows[node][sparse_count:]))
                rows[node] = [present.get(location, 0) for location in range(locations)]
        return rows

    def facts(self, run, section):
        return {row["name"]: float(row["value"]) for row in self.rows("summary", run)
                if row["section"] == section and row["value"] and row["statistic"] != "share"}

    def assert_close(self, actual, expected, what, tolerance=1e-7, floor=1e-12):
        self.assertTrue(math.isclose(float(actual), float(expected), rel_tol=tolerance, abs_tol=floor),
                        f"{what}: {actual} is not {expected}")


class MadeProfiles(CubexCase):
    def test_the_fixture_is_what_the_builder_makes(self):
        self.assertEqual((FIXTURES / "import/cubex/stencil.cubex").read_bytes(), build.tar(build.stencil()))

    def test_identity_locations_and_counters(self):
        run = self.load(build.tar(build.stencil()))
        row, = self.rows("runs")
        self.assertEqual([row[key] for key in ("app", "machine", "ranks", "threads", "wall_s")],
                         ["stencil", "testbed", "4", "1", "10"])
        self.assertEqual(self.query("SELECT rank, host FROM location ORDER BY id"),
                         [(0, "n0"), (1, "n0"), (2, "n1"), (3, "n1")])
        self.assertEqual(self.query("SELECT name FROM region WHERE name = 'never_called'"), [])
        self.assertEqual(self.facts(run, "counter"), {"PAPI_TOT_INS": 500})

    def test_every_encoding_gives_the_same_run(self):
        plain = build.tar(build.stencil())
        self.load(plain)
        padded = {name: body + bytes(32) * name.endswith(".data") for name, body in build.stencil().items()}
        pax = io.BytesIO()
        with tarfile.open(fileobj=pax, mode="w", format=tarfile.PAX_FORMAT) as archive:
            for name, body in {"a note.txt": b"text", **build.stencil()}.items():
                member = tarfile.TarInfo("./" + name)
                member.size, member.pax_headers = len(body), {"size": str(len(body))}
                archive.addfile(member, io.BytesIO(body))
        base256 = plain[:124] + b"\x80" + int(plain[124:135], 8).to_bytes(11, "big") + plain[136:]
        encodings = [build.tar(build.stencil(**options)) for options in (
            {"order": ">"}, {"compressed": True}, {"dense": True}, {"order": ">", "compressed": True, "dense": True})]
        for content in [*encodings, build.tar(padded), pax.getvalue(), base256, gzip.compress(plain)]:
            self.perfkin("import", self.write("other.bin", content))
        self.assertEqual(len(self.rows("runs")), 1)

    def test_random_trees_give_their_exclusive_values(self):
        rng = random.Random(2)

        def grow(depth):
            values = {name: [rng.randrange(20) for _ in range(6)] for name in ("time", "visits", "narrow") if rng.random() < 0.7}
            return Call(f"f{rng.randrange(9)}", *(grow(depth - 1) for _ in range(rng.randrange(1, 3) * bool(depth))), **values)

        for dtype in ("INT16", "UINT16", "INT32", "UINT32", "INTEGER", "FLOAT"):
            roots = [grow(5), grow(3)]
            metrics = (Metric("narrow", "INCLUSIVE", dtype), VISITS, TIME)
            run = self.load(build.cubex(roots, metrics, ranks=3, threads=2, order=rng.choice("<>")))
            for name in ("time", "visits", "narrow"):
                self.assertEqual(self.cells(run, name), [c.values.get(name, [0] * 6) for root in roots for c in root.walk()])

    def test_a_wrapped_counter_is_unknown(self):
        members = build.members([Call("main", Call("f", PAPI_L2_DCM=[7, 12345]), PAPI_L2_DCM=[10, 20])],
                                [Metric("PAPI_L2_DCM", "INCLUSIVE", unit="#")], ranks=2)
        members["0.data"] = members["0.data"].replace(struct.pack("<q", 12345), struct.pack("<q", -3))
        self.load(build.tar(members))
        self.assertEqual(self.query("SELECT total, maximum FROM summary WHERE node >= 0 ORDER BY node"), [(None, 10), (None, 7)])
        self.assertIn("wrapped around, to 2^63 or more: PAPI_L2_DCM", " ".join(self.page("summary")["notes"]))
        self.assertEqual([float(row["value"]) for row in self.rows("summary") if row["section"] == "counter"], [(17 + 12365) / 2])

    def test_a_remapped_summary_shows_execution(self):
        metrics = [Metric("time", "INCLUSIVE", "FLOAT", "sec", [Metric("execution", "INCLUSIVE", "FLOAT", "sec")]),
                   Metric("ratio", "POSTDERIVED", "DOUBLE"), Metric("bytes_rcvd", unit="bytes"),
                   Metric("min_time", dtype="MINDOUBLE", unit="sec"), Metric("ru_minflt", "INCLUSIVE", unit="#")]
        root = Call("main", Call("f", min_time=[0, 2]), time=[5, 5], execution=[5, 2], bytes_rcvd=[1, 2], min_time=[4, 3])
        run = self.load(build.cubex([root], metrics, threads=2))
        self.assertEqual(self.facts(run, "metric"),
                         {"time": 7, "time_with_idle": 10, "bytes_received": 3, "min_time": 2, "ru_minflt": 0})
        self.assertEqual(self.facts(run, "counter"), {})
        self.assertIn("left out, being derived or no single number: ratio.", " ".join(self.page("summary")["notes"]))

    def test_damage_gets_one_line(self):
        good = build.stencil()
        whole, anchor, index = build.tar(good), good["anchor.xml"], good["1.index"]

        def changed(name, body):
            return build.tar({key: value for key, value in {**good, name: body}.items() if value is not None})

        cases = [
            ("truncated at byte", whole[:-2000]),
            ("no anchor.xml", whole[:1024]),
            ("no tar header at byte 0", b"just some words\n" * 99),
            ("anchor.xml, line", changed("anchor.xml", anchor[:-30])),
            ("truncated gzip", changed("anchor.xml", gzip.compress(anchor)[:-20])),
            ("document type", changed("anchor.xml", anchor.replace(b"<cube ", b"<!DOCTYPE cube []><cube "))),
            ("does not define", changed("anchor.xml", anchor.replace(b'calleeId="3"', b'calleeId="4"'))),
            ("number its locations", changed("anchor.xml", anchor.replace(b'Id="2"><rank', b'Id="1"><rank'))),
            ("1.data has fewer rows", changed("1.data", good["1.data"][:-1])),
            ("1.index has no data", changed("1.data", None)),
            ("1.data has no index", changed("1.index", None)),
            ("one that does not exist", changed("1.index", index[:-4] + struct.pack("<I", 99))),
        ]
        for cause, content in cases:
            line = self.refused("import", self.write("bad.cubex", content))
            self.assertIn("bad.cubex", line)
            self.assertIn(cause, line)
        self.assertEqual(self.rows("runs"), [])

    def test_mutations_import_or_get_one_line(self):
        rng, paths = random.Random(5), []
        for i in range(300):
            members = build.stencil(compressed=i % 3 == 0)
            name = rng.choice([*members, "anchor.xml", "anchor.xml", None])
            body = bytearray(members[name] if name else build.tar(members))
            digits = [at for at, byte in enumerate(body) if chr(byte) in "0123456789"]
            for _ in range(rng.randrange(1, 4)):
                if digits and rng.random() < 0.5:
                    body[rng.choice(digits)] = rng.choice(b"0123456789-")
                else:
                    body[rng.randrange(len(body))] = rng.choice([0, 255, 127, rng.randrange(256)])
            body = bytes(body[:rng.randrange(1, len(body))] if rng.random() < 0.1 else body)
            paths.append(self.write(f"m{i}.cubex", build.tar({**members, name: body}) if name else body).name)
        lines = self.perfkin("import", *paths, status=1).stderr.splitlines()
        for path in paths:
            self.assertEqual(len([line for line in lines if f" {path}: " in line and ": note: " not in line]), 1, path)
        runs = self.rows("runs")
        self.assertGreater(len(runs), 10)
        for run in rng.sample(runs, 10):
            self.text("summary", run["id"])
            self.text("regions", run["id"], "--tree")


class RealProfiles(CubexCase):
    def check(self, run, quantity, expected, totals, regions):
        counts = {"regions used": "region", "call paths": "node", "locations": "location"}
        if quantity in counts:
            self.assertEqual(self.query(f"SELECT count(*) FROM {counts[quantity]} WHERE run = ?", run), [(int(expected),)])
        elif quantity.startswith("total "):
            name = quantity.split()[1]
            self.assert_close(totals["time" if name == "execution" else name], expected, quantity, 1e-9)
        elif quantity.endswith("total time s (sum over call paths and locations)"):
            self.assert_close(totals["time_with_idle"], expected, quantity)
        elif quantity == "top region by exclusive time":
            best = [row["region"] for row in regions if row["time_s"] == regions[0]["time_s"]]
            self.assertIn(expected, best)
        elif quantity == "top region exclusive time s":
            # The other reader adds a sampled function to the MPI call of its name.
            namesakes = [row for row in regions if row["region"] == regions[0]["region"]]
            self.assert_close(sum(float(row["time_s"]) for row in namesakes), expected, quantity)
        elif quantity == "exclusive time s by paradigm" and "-=" not in expected:
            for paradigm, time in (pair.split("=") for pair in expected.split()):
                self.assert_close(sum(float(row["time_s"]) for row in regions if row["paradigm"] == paradigm), time, paradigm)
        elif quantity.startswith("time s per location"):
            for column, time in zip(zip(*self.cells(run, "time")), expected.split()):
                self.assert_close(sum(column), time, quantity)
        elif quantity.endswith("cells above 2^63"):
            self.assertIn(f"wrapped around, to 2^63 or more: {quantity.split()[1]}", str(self.page("summary", run)["notes"]))
        elif quantity.startswith("parallel efficiency"):
            for actual, value in zip(self.facts(run, "efficiency").values(), expected.split(";")):
                self.assert_close(actual, value, quantity, floor=6e-5)

    def test_each_gives_what_an_independent_reader_found(self):
        paths = sorted(self.sample("cubex").rglob("*.cubex*"))
        self.assertGreater(len(paths), 20)
        for path in paths:
            with self.subTest(path.name):
                shutil.rmtree(self.store, ignore_errors=True)  # or an experiment's files would be one run
                run = self.load(path)
                totals, regions = self.facts(run, "metric"), self.rows("regions", run)
                self.assertGreaterEqual(min(float(row["time_s"] or 0) for row in regions), -1e-6)
                expected = self.expected(str(path.relative_to(SAMPLES)))
                self.assertIn("call paths", expected)
                for quantity, value in expected.items():
                    self.check(run, quantity, value, totals, regions)

    def test_every_cell_equals_cube_dump(self):
        dumps = sorted(self.sample("cubex/reference-dumps").glob("*.excl.csv"))
        self.assertEqual(len(dumps), 3)
        for dump in dumps:
            path = self.sample("cubex/" + dump.name.replace(".excl.csv", ".cubex"))
            run = self.load(path)
            with tarfile.open(path) as archive:
                anchor = archive.extractfile("anchor.xml").read()
            root = ElementTree.fromstring(gzip.decompress(anchor) if anchor[:2] == b"\x1f\x8b" else anchor)
            nodes = {cnode.get("id"): i for i, cnode in enumerate(root.iter("cnode"))}
            header, *rows = csv.reader(dump.read_text().split("\n\n")[0].splitlines())
            for column, metric in enumerate(header[2:], 2):
                cells = self.cells(run, metric)
                for row in rows:
                    self.assert_close(cells[nodes[row[0]]][int(row[1])], row[column], (metric, row[:2]), 1e-5, 1e-9)
            inclusive = {}
            for row in csv.DictReader(dump.with_name(dump.name.replace("excl", "incl")).read_text().splitlines()):
                inclusive[nodes[row["Cnode ID"]]] = inclusive.get(nodes[row["Cnode ID"]], 0) + float(row["time"])
            for row in self.rows("regions", run, "--tree"):
                self.assert_close(row["inclusive"], inclusive[int(row["path"])], row["region"], 1e-5)
