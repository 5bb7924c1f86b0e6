"""The one limit on packed and sparse input, so that a small file cannot fill memory or disk."""

from __future__ import annotations

import re
import zipfile
from pathlib import Path
from typing import IO
from xml.parsers import expat

from sqlsplit.core.errors import SplitError

# Logs shrink by a factor of 3 to 20. Any file may unpack to ANY_RATIO bytes all the same.
MOST_RATIO = 200
ANY_RATIO = 256_000_000
# What a cell of a sheet or a matrix takes in memory.
CELL_BYTES = 32
# The reference of a cell of an .xlsx that holds something. One with a format alone has no children.
_REFERENCE = re.compile(rb"""[<:]c\s(?:[^<>]*\s)?r=["']([A-Za-z]+)(\d+)[^<>]*(?<!/)>""")
_NO_REFERENCE = re.compile(rb"<(?:\w+:)?c(?=[\s>/])(?![^<>]*\sr=)")
_HOLDS = re.compile("office:|table:formula")


def check_unpacked(file: Path, size: int, advice: str = "If you trust it, unpack it first") -> None:
    """Raise if `file` may not grow to `size` bytes. Call it before they are taken."""
    if size > (limit := max(MOST_RATIO * file.stat().st_size, ANY_RATIO)):
        raise SplitError(f"{file} unpacks to more than its limit of {limit:,} bytes. {advice}.")


def check_workbook(file: Path) -> None:
    """calamine takes memory for every cell up to the last, and aborts the process without it."""
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as zipped:
        check_unpacked(file, sum(each.file_size for each in zipped.infolist()), "Save it as CSV")
        for name in (name for name in zipped.namelist() if name.endswith(".xml")):
            with zipped.open(name) as xml:
                size = _ods_bytes(xml) if name == "content.xml" else _xlsx_bytes(xml)
            check_unpacked(file, size, "Delete the cells far from its table, or save it as CSV")


def _xlsx_bytes(xml: IO[bytes]) -> int:
    height, width, rest = 0, 0, b""
    while block := xml.read(1 << 22):
        tags, end, rest = (rest + block).rpartition(b">")
        found = _REFERENCE.findall(tags + end)
        height = max([height, *map(int, {row for _, row in found})])
        for letters in {column.upper() for column, _ in found}:
            width = max(width, sum((c - 64) * 26**n for n, c in enumerate(reversed(letters))))
        # A row or a cell with no reference follows the one before it.
        for row in re.split(rb"<(?:\w+:)?row\b", tags)[1:] if _NO_REFERENCE.search(tags) else []:
            number = re.match(rb"""[^>]*\sr=["'](\d+)""", row)
            height = max(height + 1, int(number[1]) if number else 0)
            width = max(width, len(re.findall(rb"<(?:\w+:)?c\b", row)))
    return height * width * CELL_BYTES


def _ods_bytes(xml: IO[bytes]) -> int:
    """All sheets are loaded at once, and a cell's text is copied for each time it is repeated."""
    row = column = height = width = rows = columns = size = 0

    def start(tag: str, attributes: dict[str, str]) -> None:
        nonlocal row, column, height, width, rows, columns, size
        if tag == "table:table":
            size += height * width * CELL_BYTES
            row = height = width = 0
        elif tag == "table:table-row":
            rows = int(attributes.get("table:number-rows-repeated", 1))
            row, column = row + rows, 0
        elif tag.endswith("table-cell"):
            columns = int(attributes.get("table:number-columns-repeated", 1))
            column += columns
            if values := [v for name, v in attributes.items() if _HOLDS.match(name)]:
                height, width = row, max(width, column)
                text(max(values, key=len))
        elif tag == "text:s":
            size += int(attributes.get("text:c", 1)) * rows * columns

    def text(characters: str) -> None:
        nonlocal size
        size += len(characters) * rows * columns

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.CharacterDataHandler = start, text
    parser.ParseFile(xml)
    return size + height * width * CELL_BYTES
