"""The inputs that each fuzz target starts from: an importer's fixtures, seeds/TARGET/ and regressions/TARGET/."""

import gzip
import struct
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

import recordings

HERE = Path(__file__).resolve().parent
FIXTURES = HERE.parent / "fixtures" / "import"


def bundle(files: Iterable[tuple[str, bytes]]) -> bytes:
    """Several files as one input; fuzz_split undoes it."""
    return b"\n".join(f"==> {name} <==\n".encode() + content for name, content in files)


def untar(tar: bytes) -> Iterator[tuple[str, bytes]]:
    """Cube's checksums are wrong, so tarfile refuses its files."""
    while tar[:1].strip(b"\0"):
        size = int(tar[124:136].strip(b"\0 "), 8)
        yield tar[:100].rstrip(b"\0").decode(), tar[512 : 512 + size]
        tar = tar[512 + (size + 511) // 512 * 512 :]


def from_fixture(path: Path) -> Iterator[bytes]:
    if path.is_dir():
        files = sorted(file for file in path.rglob("*") if file.is_file())
        yield bundle((str(file.relative_to(path)), file.read_bytes()) for file in files)
        return
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    yield bundle([(path.name.removesuffix(".gz"), content)])
    if path.suffix == ".cubex":
        members = list(untar(content))
        yield bundle(members)
        yield bundle((name, gzip.decompress(data) if data[:2] == b"\x1f\x8b" else data) for name, data in members)


def seeds(target: str) -> Iterator[bytes]:
    for fixture in sorted(FIXTURES.glob("*/*" if target == "recognise" else f"{target}/*")):
        yield from from_fixture(fixture)
    if target == "recognise":
        yield from (gzip.compress(b"app,time\na,1\n", mtime=0), "app,time\na,1\n".encode("utf-16"))
    if target == "blob":
        yield b"\2" + zlib.compress(bytes(range(16)))
    if target == "spin_loop":
        yield bytes.fromhex("f3908b0785c074f8")
    if target == "node_file":
        yield struct.pack("Q1016s4sQ256s2sQ256s", 1, b"Trouble.", b"data", 4, b"a.log", b"xy", 2, b"a.spool")
    if target == "code_file":  # a header, a segment of notes, a build id, and two sections
        header = struct.pack("16s16xQQ6xHH2xH2x", b"\x7fELF\2\1\1", 64, 144, 56, 1, 2)
        note = struct.pack("I4xQ16xQ16xIII4s8s", 4, 120, 24, 4, 8, 3, b"GNU", b"build id")
        yield header + note + struct.pack("4xI16xQQI20x4xI16xQQ24x", 2, 0, 24, 1, 3, 0, 8)
    if target == "leftovers":
        yield b"12-34-0123456789abcdef@host"
        status = b"started=1.5\ncommand=12-34-0123456789abcdef@host\nelapsed=2\ncpu=1\nended_at=4\nstopped=0\nstatus=0\n"
        manifest = b"command=sh -c 'a b'\nrecord_options=--set=a=b\ndirectory=/\napp=sh\nprogram=/bin/sh\npasses=1\n"
        yield bundle([("status", status), ("refusal", b"\x7fcannot run"), ("manifest", manifest)])
        yield bundle([("ticket", b"1\0cluster\0app\0a.out\0a.out 1\0work\0size=2\0"), ("plan", b"EA=1\0Hhost\0Pnodes\0")])
    for path in sorted((HERE / "seeds").glob(f"{target}/*")):
        yield from from_fixture(path) if path.is_dir() else [path.read_bytes()]
    for path in (HERE / "seeds").glob(f"{target}.lines"):
        yield from path.read_bytes().splitlines()
    for path in sorted((HERE / "regressions").glob(f"{target}/*")):
        yield path.read_bytes()


def recorded_seeds(target: str) -> Iterator[bytes]:
    for files in recordings.recordings() if target in ("spool", "event_log") else []:
        shrunk = [(name, recordings.shrink(content)) for name, content in files]
        yield bundle(shrunk if target == "spool" else recordings.logs(files))


def write_seeds(contents: Iterable[bytes], directory: Path) -> list[Path]:
    directory.mkdir(parents=True, exist_ok=True)
    paths = []
    for number, content in enumerate(contents):
        paths.append(directory / f"seed-{number}")
        paths[-1].write_bytes(content)
    return paths
