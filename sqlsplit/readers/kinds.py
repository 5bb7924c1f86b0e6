"""What kind of file a file is, told by its first bytes."""

from __future__ import annotations

from pathlib import Path
from typing import Literal, TypeAlias

from sqlsplit.readers.locations import reaching

Kind: TypeAlias = Literal["Parquet", "DuckDB", "Arrow", "zip", "tar", "Excel", "npz", "text"]

ARROW_STREAM = b"\xff\xff\xff\xff"
_SUFFIXES: dict[str, Kind] = {".parquet": "Parquet", ".pq": "Parquet", ".duckdb": "DuckDB"}
_COMPRESSED = (b"\x1f\x8b", b"BZh", b"\xfd7zXZ")


def kind_of(file: Path) -> Kind:
    # To close a database's file would lift the lock that a connection of this process has on it.
    if kind := _SUFFIXES.get(file.suffix.lower()):
        return kind
    with reaching(file), file.open("rb") as opened:
        start = opened.read(512)
    if start.startswith((b"ARROW1\0\0", ARROW_STREAM)):
        return "Arrow"
    if start[8:12] == b"DUCK" and b"\0" in start[12:16]:
        return "DuckDB"
    if start.startswith(b"\xd0\xcf\x11\xe0"):
        return "Excel"
    if start.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _kind_of_zip(file)
    if start.startswith(_COMPRESSED) or (start[257:262] == b"ustar" and b"\0" in start):
        from sqlsplit.readers.archives import is_tar

        return "tar" if is_tar(file) else "text"
    return "Parquet" if start[:4] == b"PAR1" else "text"


def _kind_of_zip(file: Path) -> Kind:
    """Workbooks and NumPy's files are zip archives too."""
    from sqlsplit.readers.archives import WORKBOOKS, names_in_zip

    names = names_in_zip(file)
    if file.suffix.lower() in WORKBOOKS or names & {"xl/workbook.xml", "xl/workbook.bin"}:
        return "Excel"
    if {"mimetype", "content.xml"} <= names:
        return "Excel"
    return "npz" if file.suffix.lower() == ".npz" or "format.npy" in names else "zip"
