"""A profile of 20,000 values, imported and opened on 4,096 ranks beside the same on 64."""
import random
import shutil

from bench_cubex import measure
from harness import PERFKIN
from made import scratch, write_lines

VALUES, REGIONS, FEW, MANY, TRIES = 20_000, 5_000, 64, 4096, 7
VIEWS = ("regions", "regions --tree", "regions --region kernel_1234", "summary", "ranks", "paradigms")


def write_profile(path, ranks):
    """Every region has a few ranks, and every rank some regions."""
    draw = random.Random(1)
    return write_lines(path, "app,region,rank,time",
                       (f"sparse,kernel_{value * REGIONS // VALUES},{value % ranks},{1 + draw.random():.4f}" for value in range(VALUES)))


def seconds_of(path):
    """Of the import and of each view, as whole processes."""
    store = path.with_name("store")
    shutil.rmtree(store, ignore_errors=True)
    return [measure(PERFKIN, "--store", store, *words)[0] for words in (("import", path), *map(str.split, VIEWS))]


if __name__ == "__main__":
    with scratch() as place:
        paths = [write_profile(place / f"sparse{ranks}.csv", ranks) for ranks in (FEW, MANY)]
        # In turns, so that a busy spell of the machine meets both.
        tries = [list(map(seconds_of, paths)) for _ in range(TRIES)]
        best = ([min(times) for times in zip(*side)] for side in zip(*tries))
        for name, few, many in zip(("import", *VIEWS), *best):
            print(f"{name} with {VALUES:,} values: {1000 * many:.1f} ms on {MANY:,} ranks; {1000 * few:.1f} ms on {FEW}; "
                  f"ratio {many / few:.2f} (target: 2)")
