"""Series by step and rank, bytes written, boxes and fields, and where the ranks ran."""
import math
import os
import resource
import socket
import subprocess

from doubles.pmu import double, need_double
from harness import BUILD
from marking import MARKED, Marking
from recording import MPIS

STREAMS = """#include <fstream>
#include <iostream>
int main() {
    std::ofstream out("out.a");
    for (int i = 0; i < 20000; i++) out << i << '\\n';
    out << std::string(50000, 'x');
    std::cout << "to a pipe" << std::endl;
}
"""
UNITS = """include 'perfkin.f90'
program units
  use perfkin
  integer :: i
  open(10, file='out.a')
  open(11, file='out.b', access='stream')
  do i = 1, 5000
    write(10, *) i
    write(11) i
  end do
  close(10)
  print *, 'to a pipe'
  call perfkin_box([0d0, 1d0, 2d0], [3d0, 4d0, 5d0])
  call perfkin_field('mass  ', 2.5d0)
end program
"""
MAPPED = """#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
int main(int count, char **words) {
    const int file = open("out.mapped", O_RDWR | O_CREAT | O_TRUNC, 0600);
    char *bytes = mmap(0, SIZE, PROT_READ | PROT_WRITE, count > 1 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0);
    if (ftruncate(file, SIZE) != 0)
        return 1;
    memset(bytes, 1, SIZE);
    return count > 1 && write(file, bytes, SIZE) != SIZE;
}
"""


class Stepping(Marking):
    def file_bytes(self):
        total = sum(path.stat().st_size for path in self.directory.glob("out.*"))
        self.assertGreater(total, 0)
        return total

    def stepper(self, mpi, mode, *options, **keywords):
        self.need(f"mpirun.{mpi}", MARKED / f"stepper.{mpi}")
        return self.perfkin("record", *options, "--", f"mpirun.{mpi}", "-n", 2, MARKED / f"stepper.{mpi}", mode, **keywords)


class Written(Stepping):
    def check(self, *command):
        for path in self.directory.glob("out.*"):
            path.unlink()
        self.record(*command)
        self.assertEqual(self.whole("bytes_written"), self.file_bytes())

    def test_c(self):
        for mode in ("posix", "stdio", "others", "threads"):
            with self.subTest(mode):
                self.check(MARKED / "writer", mode)

    def test_a_mapped_file_makes_them_unknown(self):
        size = 32 << 20
        self.compile("cc", self.write("mapped.c", MAPPED), f"-DSIZE={size}", "-o", "mapped")
        blocks = resource.getrusage(resource.RUSAGE_CHILDREN).ru_oublock
        self.check("./mapped", "write")
        self.assertNotIn("unknown", self.notes())
        if 512 * (resource.getrusage(resource.RUSAGE_CHILDREN).ru_oublock - blocks) < size:
            return  # the kernel counts nothing for a file system in memory
        self.record("./mapped")
        self.assertEqual(self.query("SELECT total FROM summary JOIN metric ON metric.run = summary.run AND metric.id = metric "
                                    "WHERE summary.run = newest AND name = 'bytes_written' AND total IS NOT NULL"), [])
        self.assertRegex(self.notes(), r"about 3[012]\.\d MiB more than the 0 B seen")

    def test_cxx(self):
        self.write("streams.cc", STREAMS)
        self.compile("c++", "streams.cc", "-o", "streams")
        self.check("./streams")

    def test_fortran_with_a_box_and_a_field(self):
        self.write("units.f90", UNITS)
        self.compile("gfortran", "-std=f2003", "-Wall", "-Werror", "-I", BUILD / "include", "units.f90", "-o", "units")
        self.check("./units")
        self.assertEqual(self.whole("mass"), 2.5)
        self.assertEqual(sorted(values[0] for name, values in self.dataset("boxes").items() if name != "rank"),
                         [0, 1, 2, 3, 4, 5])


class Marked(Stepping):
    def test_mpi_io_and_fields(self):
        for mpi in MPIS:
            with self.subTest(mpi):
                self.stepper(mpi, "marked")
                values = self.dataset("step_values")
                self.assertEqual(values["bytes_written"], [1000, 2000, 2000, 4000, 3000, 6000])
                self.assertEqual(self.whole("bytes_written"), self.file_bytes())
                self.assertEqual(values["heat"], [1, 101, 2, 102, 3, 103])
                self.assertEqual((self.whole("cells"), self.dataset("boxes")["rank"]), (10.5, [0, 1]))
                for time, useful, in_mpi in zip(values["time"], values["useful"], values["mpi_time"]):
                    self.assertGreater(min(useful, in_mpi), 0)
                    self.assertAlmostEqual(useful + in_mpi, time, delta=1e-6)

    def test_counts_of_every_pass(self):
        need_double(self)
        self.stepper("mpich", "marked", "--counters", "PAPI_TOT_INS,PAPI_BR_INS", env=double(counters=2))
        values = self.dataset("step_values")
        for event in ("PAPI_TOT_INS", "PAPI_BR_INS"):
            self.assertEqual([count // 1000 for count in values[event]], [1, 1, 2, 2, 3, 3])

    def test_a_long_series_is_merged(self):
        self.record(MARKED / "writer", "steps", 2501)
        rows = [range(first, min(first + 4, 2502)) for first in range(1, 2502, 4)]
        values = self.dataset("step_values")
        self.assertEqual(self.dataset("step_rows")["steps"], [len(row) for row in rows])
        self.assertEqual(values["bytes_written"], [sum(row) for row in rows])
        self.assertEqual(values["number"], [sum(row) / len(row) for row in rows])
        self.assertIn("2501 steps were merged, 4 to a row", self.notes())
        self.assertIn("77 bytes were written outside the marked steps", self.notes())

    def test_mistakes(self):
        self.record(MARKED / "writer", "mistakes")
        self.assertIn("A perfkin_box was ignored", self.notes())
        self.assertIn("A perfkin_field was ignored", self.notes())
        self.assertEqual((self.whole("field_time"), self.dataset("boxes")), (5, {}))


class Intervals(Stepping):
    needs_quiet = True

    def test_sleeping_and_waiting(self):
        lines = self.stepper("mpich", "unmarked", "--interval", 0.1).stdout.splitlines()
        values = self.dataset("step_values")
        for rank, met, wrote in ((int(line.split()[0]), *map(float, line.split()[1:])) for line in lines):
            time, useful, in_mpi, written = (values[name][rank::2]
                                             for name in ("time", "useful", "mpi_time", "bytes_written"))
            for row in range(6):
                self.assertAlmostEqual(time[row], 0.1, delta=1e-3)
                self.assertAlmostEqual(useful[row] + in_mpi[row], 0.1, delta=1e-3)
            with self.timing():
                for row in range(1, 3):
                    self.assertAlmostEqual(in_mpi[row], 0.1 * rank, delta=1e-3)
                self.assertTrue(met - 0.1 <= 0.1 * written.index(500 + rank) <= wrote + 0.05, (written, met, wrote))
        self.assertEqual((len(lines), self.dataset("step_rows")["interval_s"][0]), (2, 0.1))

    def test_counts(self):
        need_double(self)
        self.stepper("mpich", "unmarked", "--interval", 0.1, "--counters", "PAPI_TOT_INS", env=double())
        counts = [count for count in self.dataset("step_values")["PAPI_TOT_INS"][0::2] if not math.isnan(count)]
        self.assertAlmostEqual(sum(counts), 2100, delta=400)
        with self.timing():  # in which interval they fall
            self.assertLess(sum(counts[:4]), 200)
            self.assertAlmostEqual(sum(counts[4:]), 2000, delta=300)

    def test_counts_of_a_worker_are_spread(self):
        need_double(self)
        self.perfkin("record", "--interval", 0.1, "--counters", "PAPI_TOT_INS", "--", MARKED / "writer", "worker",
                     env=double())
        counts = self.dataset("step_values")["PAPI_TOT_INS"]
        self.assertAlmostEqual(sum(counts), 400, delta=100)
        with self.timing():
            self.assertLess(max(counts), 200, counts)

    def test_without_mpi_or_samples(self):
        for text in ("0", "-1", "soon", "1e9", "nan"):
            self.assertIn("such as 0.5", self.refused("record", f"--interval={text}", "--", "true", status=2))
        self.perfkin("record", "--interval", 0.01, "--", "sleep", 0.2)
        time = self.dataset("step_values")["time"]
        self.assertGreaterEqual(len(time), 20)
        for seconds in time[:-1]:
            self.assertAlmostEqual(seconds, 0.01, delta=1e-3)


class Places(Stepping):
    def test_against_lscpu(self):
        self.need("lscpu", "taskset")
        table = [tuple(int(cell or 0) for cell in line.split(","))
                 for line in subprocess.check_output(["lscpu", "-p=CPU,CORE,SOCKET"], text=True).splitlines()
                 if line[0] != "#"]
        cpu, core, package = next(row for row in reversed(table) if row[0] in os.sched_getaffinity(0))
        self.record("taskset", "-c", cpu, MARKED / "marked", "busy")
        place = {name: values[0] for name, values in self.dataset("placement").items()}
        self.assertEqual(place, {"rank": 0, "host": socket.gethostname(), "socket": package, "cpu": cpu, "share": 1,
                                 "core": sorted({row[1] for row in table if row[2] == package}).index(core),
                                 "bound": len(table) > 1})
        self.record(MARKED / "marked", "busy")
        self.assertEqual(self.dataset("placement")["bound"], [len(os.sched_getaffinity(0)) < len(table)])
