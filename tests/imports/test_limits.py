"""Input past a limit is refused in one line, within little memory and temporary space, and the manual has the limit."""
import gzip
import os
import re
import struct
import subprocess
import zlib

import cubex_builder
from harness import BUILD, PERFKIN, SANITIZED, Case

MIB = 1 << 20
# In KiB and in blocks of 512 bytes. Every bomb here would take several times as much.
MEMORY, FILE_SIZE = 300 * 1024, 140 * 2048
CUBE = b"<cube><program>"


def bomb(start, repeated, mebibytes):
    """One gzip stream, which is never finished."""
    packer = zlib.compressobj(9, wbits=31)
    head = packer.compress(start) + packer.flush(zlib.Z_FULL_FLUSH)
    return head + (packer.compress(repeated * (MIB // len(repeated))) + packer.flush(zlib.Z_FULL_FLUSH)) * mebibytes


class Limits(Case):
    def confined(self, command):
        """A shell command in which $0 is the program. ASan needs terabytes of address space."""
        limits = f"ulimit -f {FILE_SIZE}; " + ("" if SANITIZED else f"ulimit -v {MEMORY}; ")
        return subprocess.run(["sh", "-c", limits + command, PERFKIN], cwd=self.directory, capture_output=True, text=True,
                              errors="replace", env={**self.env, "TMPDIR": str(self.directory)}, timeout=180)

    def check(self, command, expected):
        result = self.confined(command)
        self.assertEqual((result.returncode, len(result.stderr.splitlines())), (1, 1), result.stderr[:2000])
        self.assertIn(expected, result.stderr)
        self.assertEqual([*self.directory.glob("perfkin-input-*"), *self.store.glob("inbox/*")], [])
        self.assertFalse((self.store / "store.db").exists() and self.rows("runs"))
        for number in re.findall(r"limit of (\d+)", expected):
            self.assertRegex((BUILD / "man" / "perfkin-formats.5").read_text(), rf"\t{int(number):,}\b")

    def check_file(self, name, content, expected, flags=""):
        self.write(name, content)
        self.check(f'"$0" import {flags} {name}', expected)

    def check_anchor(self, anchor, expected):
        self.check_file("a.cubex", cubex_builder.tar({"anchor.xml": anchor}), expected)

    def test_gzip_bombs(self):
        self.check_file("zeros.gz", bomb(b"", b"\0", 2000), "limit of 16 MiB")
        self.check_file("rows.csv.gz", bomb(b"app,time\n", b"a,1\n", 2000), "limit of 200 times")
        self.check_anchor(bomb(CUBE, b" ", 2000), "limit of 200 times")

    def test_a_small_file_may_shrink_as_much_as_it_likes(self):
        packed = gzip.compress(b"app,wall_s\na,1\n" + (b"#" * 1023 + b"\n") * 4096)
        self.assertLess(len(packed) * 200, 4 * MIB)
        self.perfkin("import", self.write("small.csv.gz", packed))

    def test_endless_lines(self):
        self.check('"$0" import - </dev/zero', "limit of 16 MiB")
        self.check("tr '\\0' x </dev/zero 2>/dev/null | \"$0\" import -", "limit of 16 MiB")
        self.check_file("a.csv", b"app,wall_s\na,1\n" + b"x" * 17 * MIB, "line 3 is longer than the limit of 16 MiB")
        self.check_file("b.csv", b"app,wall_s\na,1\n" + b"1," * 100001 + b"\n", "limit of 100000 columns")
        self.check_anchor(bomb(CUBE + b'<region mod="', b"x", 100), "bytes in one tag")
        self.check_anchor(bomb(CUBE + b'<region id="1"><name>', b"x", 100), "bytes in one text")

    def test_json(self):
        self.need_built_with("jansson")
        self.check_file("deep.json", b'{"data":' + b"[" * 100000, "depth", "--as caliper-json")
        self.check_file("wide.json", b'{"data":\n[' + b"[],\n" * 10_000_001, "limit of 20000000", "--as caliper-json")

    def test_deep_xml(self):
        self.check_anchor(bomb(CUBE, b'<cnode calleeId="0">', 100), "limit of 1000000 nested")
        self.check_anchor(b"<cube><system>" + b"<systemtreenode>" * 65, "limit of 64 levels")

    def test_xml_entities(self):
        laughs = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
        self.check_anchor(f'<!DOCTYPE cube [<!ENTITY e0 "ha">{laughs}]><cube>&e12;</cube>'.encode(), "document type")

    def test_a_deep_call_tree_needs_no_deep_stack(self):
        path = " => ".join(f"f{i}" for i in range(20000))
        self.write("profile.0.0.0", f'1 templated_functions\n# Name Calls\n"{path}" 1 0 5 5 0 GROUP="x"\n')
        result = self.confined('ulimit -s 512; "$0" import profile.0.0.0 && "$0" regions --tree --format csv | wc -l')
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual(int(result.stdout), 1 + 20000)

    def test_huge_declared_counts(self):
        members = cubex_builder.stencil(compressed=True)
        for name, at, count in ("0.index", 18, struct.pack("<I", 2**32 - 1)), ("0.data", 11, struct.pack("<Q", 2**60)):
            changed = members[name][:at] + count + members[name][at + len(count):]
            self.check_file("a.cubex", cubex_builder.tar({**members, name: changed}), "damaged")
        self.check_file("b.cubex", b"anchor.xml".ljust(124, b"\0") + b"7" * 11 + bytes(2000), "truncated")
        self.check_file("profile.0.0.0", f"{2**62} templated_functions\n# Name Calls\n", "truncated")
        self.check_file("edges.csv", "src,dst,bytes\n0,2000000000,8\n", "from 0 to 4194303")
        self.check_file("topology.conf", "SwitchName=s Nodes=n[0-999999]x[0-999999]\n", "limit of 1048576")

    def test_small_files_that_describe_huge_tables(self):
        rows = "".join(f"CPU{i},5,,event{i},1000,100.00,,\n" for i in range(4001))
        self.write("perf.csv", rows)
        self.assertEqual(self.confined('PERFKIN_STORE=sparse "$0" import perf.csv').returncode, 0)
        rows = "".join(f"{i},kernel{i},SQ_{i},1\n" for i in range(2900))
        self.check_file("counters.csv", "Dispatch_Id,Kernel_Name,Counter_Name,Counter_Value\n" + rows, "limit of 8000000")
        chain = "".join(f"__rec=node,id={i + 1},attr=12,data=7,parent={i}\n" for i in range(12, 5000))
        records = "__rec=node,id=12,attr=8,data=n\n" + chain + "__rec=ctx,ref=5000\n" * 5000
        self.check_file("a.cali", records, "limit of 1000000")

    def test_devices_and_idle_pipes(self):
        self.check('"$0" import /dev/zero', "device")
        os.mkfifo(self.directory / "pipe")
        self.check('"$0" import pipe', "nothing writes")

    def test_a_pipe_with_a_writer_is_read(self):
        os.mkfifo(self.directory / "pipe")
        result = self.confined("exec 3<>pipe 4<pipe; printf 'app,wall_s\\na,1\\n' >&3; exec 3>&-; \"$0\" import pipe")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertEqual([row["app"] for row in self.rows("runs")], ["a"])

    def test_a_search_passes_over_pipes_devices_and_loops(self):
        top = self.write("top/a.csv", "app,wall_s\na,1\n").parent
        os.mkfifo(top / "pipe")
        (top / "zero").symlink_to("/dev/zero")
        for name in "wxyz":
            (top / name).symlink_to(".")
        self.assertEqual(self.perfkin("import", top).stderr.count("a.csv"), 1)

    def test_deep_directories(self):
        self.write("d/" * 17 + "a.csv", "app,wall_s\na,1\n")
        self.assertIn("limit of 16", self.perfkin("import", "d", status=1).stderr)

    def test_endless_settings(self):
        settings = self.directory / ".config" / "perfkin"
        settings.mkdir(parents=True)
        (settings / "config").symlink_to("/dev/zero")
        (settings / "events.rules").symlink_to("/dev/zero")
        self.check('"$0" record --print true', "larger than the limit")
        self.check_file("a.csv", "app,wall_s\na,1\n", "larger than the limit", "--as table")
