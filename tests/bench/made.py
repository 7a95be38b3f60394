"""Large made-up inputs, and the stores that hold them."""
import itertools
import os
import random
import sqlite3
import subprocess
import tempfile
import zlib
from array import array
from contextlib import closing, contextmanager
from pathlib import Path

from harness import ENVIRONMENT, PERFKIN

EVENTS = 700
GRIDS = {6552: (21, 24, 13), 65536: (64, 32, 32), 655360: (128, 80, 64)}
RANKS_PER_HOST = 64


@contextmanager
def scratch():
    os.environ.update(ENVIRONMENT)
    with tempfile.TemporaryDirectory(prefix="perfkin-bench-") as directory:
        yield Path(directory)


def write_lines(path, header, lines):
    with open(path, "w", encoding="ascii") as file:
        file.write(header + "\n")
        file.writelines(line + "\n" for line in lines)
    return path


def write_counters(path, runs):
    """Each run is ten blocks of counts, drawn from a few hundred, which is quick to write."""
    draw = random.Random(1)
    blocks = [",".join(str(draw.randrange(1, 9999)) for _ in range(EVENTS // 10)) for _ in range(300)]
    return write_lines(path, "app," + ",".join(f"EVENT_{i}" for i in range(EVENTS)),
                       (f"app{run}," + ",".join(draw.choices(blocks, k=10)) for run in range(runs)))


def write_series(path, runs):
    """Small profiles by rank, of one application: each problem at four scales, and every scale twice."""
    draw = random.Random(1)
    return write_lines(path, "app,problem,ranks,repeat,region,rank,time",
                       (f"long,p{run // 8},{1 << run % 4},{run // 4 % 2},{region},{rank},"
                        f"{seconds + draw.random():.4f}"
                        for run in range(runs) for rank in range(1 << run % 4)
                        for region, seconds in (("solve", 80 >> run % 4), ("MPI_Allreduce", 2))))


def write_regions(path, regions, seed=1):
    draw = random.Random(seed)
    return write_lines(path, "app,ranks,region,time,visits",
                       (f"wide,2,app::Solver<int>::kernel_{i % 997}_{i // 997}(double),{draw.random():.6f},{i % 99 + 1}"
                        for i in range(regions)))


def write_ranks(path, ranks):
    draw = random.Random(1)
    return write_lines(path, "app,region,rank,time",
                       (f"tall,{region},{rank},{1 + draw.random():.4f}" for region in ("solve", "MPI_Allreduce")
                        for rank in range(ranks)))


def write_placement(path, ranks):
    return write_lines(path, "rank,host,socket,core",
                       (f"{rank},n{rank // RANKS_PER_HOST},{rank // 32 % 2},{rank % 32}" for rank in range(ranks)))


def write_stencil(path, ranks, corners=True):
    """A periodic 27-point stencil, or without corners and edges a 7-point one."""
    width, depth, height = GRIDS[ranks]
    shifts = [(dx, dy, dz, 4096 * 64 ** (3 - abs(dx) - abs(dy) - abs(dz)))
              for dz, dy, dx in itertools.product((-1, 0, 1), repeat=3) if 0 < abs(dx) + abs(dy) + abs(dz) <= 1 + 2 * corners]
    return write_lines(path, "src,dst,bytes,messages",
                       (f"{rank},{(x + dx) % width + width * ((y + dy) % depth + depth * ((z + dz) % height))},"
                        f"{size + rank * 7919 % 4001},500"
                        for rank, (z, y, x) in enumerate(itertools.product(range(height), range(depth), range(width)))
                        for dx, dy, dz, size in shifts))


def load(store, path, *options):
    subprocess.run([PERFKIN, "--store", store, "import", *options, path], check=True, capture_output=True)
    path.unlink()
    return store


def store_of_counters(directory, runs):
    return load(directory / f"counters{runs}", write_counters(directory / "counters.csv", runs), "--as", "counter-table")


def store_of_series(directory, runs):
    return load(directory / f"series{runs}", write_series(directory / "series.csv", runs))


def store_of_kernels(directory, kernels):
    draw = random.Random(1)
    path = write_lines(directory / "kernels.csv", "app,kernel,platform,intensity,rate (GFLOP/s),peak (TFLOP/s),bandwidth (GB/s)",
                       (f"port,kernel{i},{platform},{1 + 20 * draw.random():.3f},{1 + 90 * draw.random():.3f},1,100"
                        for platform in ("elk", "fox") for i in range(kernels)))
    return load(directory / f"kernels{kernels}", path)


def store_of_regions(directory, regions, runs=1):
    for seed in range(runs):
        store = load(directory / f"regions{regions}", write_regions(directory / "regions.csv", regions, seed))
    return store


def add_dataset(database, dataset, **columns):
    """As store/db/blob.h packs it, on a little-endian host."""
    for number, (name, values) in enumerate(columns.items()):
        is_text = isinstance(values[0], str)
        raw = ("\0".join(values) + "\0").encode() if is_text else array("d", values).tobytes()
        packed = zlib.compress(raw if is_text else b"".join(raw[plane::8] for plane in range(8)), 1)
        database.execute("INSERT INTO data_column (run, dataset, id, name, row_count, text_bytes, data) VALUES (1, ?, ?, ?, ?, ?, ?)",
                         (dataset, number, name, len(values), len(raw) if is_text else None, packed))
    database.execute("UPDATE run SET content = content || ' ' || ?", (dataset,))


def add_recorded(store, ranks):
    """What only a recording brings, which takes as many processes: waits, a timeline, and rows and columns of ranks."""
    draw, everyone, bins, width = random.Random(1), array("d", range(ranks)), 8, GRIDS[ranks][0] * 4
    times, height = array("d", (draw.random() / 2 for _ in everyone)), ranks // width
    groups = height + width
    with closing(sqlite3.connect(store / "store.db")) as database, database:
        add_dataset(database, "waits", waiter=everyone * 2, cause=(everyone[1:] + everyone[:1]) + everyone[::-1],
                    call=["MPI_Recv"] * ranks + ["MPI_Allreduce"] * ranks, region=["solve"] * 2 * ranks, wait_s=times * 2)
        add_dataset(database, "critical_path", location=everyone, region=["solve"] * ranks, time_s=times)
        starts = sum((array("d", [start]) * ranks for start in range(bins)), array("d"))
        add_dataset(database, "timeline", location=everyone * bins, start_s=starts, end_s=starts[ranks:] + array("d", [bins]) * ranks,
                    useful_s=times * bins, mpi_s=times[::-1] * bins, openmp_s=array("d", [0]) * (ranks * bins))
        add_dataset(database, "communicators", family=[0] * height + [1] * width, parent_family=[float("nan")] * groups,
                    made=[1] * groups, maker=["MPI_Comm_split"] * groups, topology=[""] * groups)
        add_dataset(database, "communicator_members", time_s=times * 2,
                    group=[rank // width for rank in range(ranks)] + [height + rank // height for rank in range(ranks)],
                    rank=everyone + array("d", itertools.chain(*(range(column, ranks, width) for column in range(width)))))
        add_dataset(database, "communicator_operations", group=range(groups), operation=["MPI_Allreduce"] * groups,
                    calls=[500] * groups, time_s=times[:groups], bytes_sent=[4000] * groups)
    return store


def store_of_ranks(directory, ranks, corners=False):
    store = load(directory / f"ranks{ranks}", write_ranks(directory / "ranks.csv", ranks))
    load(store, write_placement(directory / "places.csv", ranks), "--into", "1")
    output = (f"{step},{rank},0,{1 + (rank + step) % 97}" for step in range(2) for rank in range(ranks))
    load(store, write_lines(directory / "output.csv", "step,rank,level,size (KiB)", output), "--into", "1")
    return load(store, write_stencil(directory / "stencil.csv", ranks, corners), "--into", "1")
