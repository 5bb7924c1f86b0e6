"""Which reader a file needs. Its first bytes tell, since a pipe or a URL has no suffix."""

from __future__ import annotations

import re
import zipfile
from contextlib import suppress
from pathlib import Path

import pyarrow as pa

from sqlsplit.readers.locations import reaching

_STARTS = {
    "Parquet": rb"PAR1",
    "Arrow": rb"ARROW1\0\0|\xff{4}",
    "DuckDB": rb".{8}DUCK.{0,3}\0",
    "Excel": rb"\xd0\xcf\x11\xe0",
    "zip": rb"PK\x03\x04|PK\x05\x06",
    "tar": rb".{257}ustar *\0",
    "gzip": rb"\x1f\x8b",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "bzip2": rb"BZh\d1AY&SY",
    "xz": rb"\xfd7zXZ",
}
# These have their own reader's error if they are damaged.
_SUFFIXES = {".parquet": "Parquet", ".pq": "Parquet", ".tar": "tar"}


def kind_of(file: Path) -> str:
    """One of `_STARTS`, "npz" or "text". Text may be in a .gz or .zst file, which DuckDB reads."""
    # To close a database's file would lift the lock that a connection of this process has on it.
    if file.suffix.lower() == ".duckdb":
        return "DuckDB"
    with reaching(file), file.open("rb") as opened:
        kind = _kind(opened.read(512)) or _SUFFIXES.get(file.suffix.lower(), "text")
    if (kind, file.suffix) in [("gzip", ".gz"), ("zstd", ".zst")]:
        with suppress(OSError), pa.input_stream(file, kind) as unpacked:
            return kind if _kind(unpacked.read(512)) else "text"
    if kind == "zip":
        with (
            suppress(zipfile.BadZipFile, ValueError, RuntimeError),
            zipfile.ZipFile(file) as zipped,
        ):
            names = set(zipped.namelist())
            if names & {"xl/workbook.xml", "xl/workbook.bin", "META-INF/manifest.xml"}:
                return "Excel"
            return "npz" if "format.npy" in names or file.suffix == ".npz" else kind
    return kind


def _kind(start: bytes) -> str | None:
    return next((kind for kind, mark in _STARTS.items() if re.match(mark, start, re.S)), None)
