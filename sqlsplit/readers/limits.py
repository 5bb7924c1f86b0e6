"""The one limit on packed and sparse input, so that a small file cannot fill memory or disk."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO
from xml.etree.ElementTree import iterparse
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
_SHARED = re.compile(rb"""\st=["']s["'][^<>]*>\s*<(?:\w+:)?v\b[^<>]*>(\d*)""")
_HOLDS = re.compile("office:|table:formula")
# A record of an .xlsb starts with its kind and its length, each with seven bits to a byte.
_RECORD = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])")
_ROW, _CELLS, _SHARED_CELL, _SHARED_TEXT = 0, range(2, 12), 7, 19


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
        shared = dict(enumerate(_shared_lengths(zipped)))
        for name in zipped.namelist():
            with zipped.open(name) as part:
                if name == "content.xml":
                    size = _ods_bytes(part)
                elif re.search(r"sheets/[^/]*\.bin$", name):
                    size = _xlsb_bytes(part, shared)
                else:
                    size = _xlsx_bytes(part, shared) if name.endswith(".xml") else 0
            advice = "Delete cells far from its table and long texts that repeat, or save it as CSV"
            check_unpacked(file, size, advice)


def _shared_lengths(zipped: zipfile.ZipFile) -> Iterator[int]:
    """A workbook stores each text once, and calamine copies it into every cell that has it."""
    for name in (name for name in zipped.namelist() if "sharedstrings." in name.lower()):
        with zipped.open(name) as part:
            if name.endswith(".bin"):
                yield from (len(body) for kind, body in _records(part) if kind == _SHARED_TEXT)
                continue
            for _, element in iterparse(part):
                if element.tag.rpartition("}")[2] == "si":
                    yield sum(map(len, element.itertext()))
                    element.clear()


def _xlsx_bytes(xml: IO[bytes], shared: dict[int, int]) -> int:
    height, width, texts, rest = 0, 0, 0, b""
    while block := xml.read(1 << 22):
        tags, end, rest = (rest + block).rpartition(b">")
        texts += sum(shared.get(int(index or 0), 0) for index in _SHARED.findall(tags))
        found = _REFERENCE.findall(tags + end)
        height = max([height, *map(int, {row for _, row in found})])
        for letters in {column.upper() for column, _ in found}:
            width = max(width, sum((c - 64) * 26**n for n, c in enumerate(reversed(letters))))
        # A row or a cell with no reference follows the one before it.
        for row in re.split(rb"<(?:\w+:)?row\b", tags)[1:] if _NO_REFERENCE.search(tags) else []:
            number = re.match(rb"""[^>]*\sr=["'](\d+)""", row)
            height = max(height + 1, int(number[1]) if number else 0)
            width = max(width, len(re.findall(rb"<(?:\w+:)?c\b", row)))
    return height * width * CELL_BYTES + texts


def _xlsb_bytes(sheet: IO[bytes], shared: dict[int, int]) -> int:
    """The record of a row or a cell opens with its number, from 0."""
    row = height = width = texts = 0
    for kind, body in _records(sheet):
        if kind == _ROW:
            row = int.from_bytes(body[:4], "little") + 1
        elif kind in _CELLS:
            height, width = max(height, row), max(width, int.from_bytes(body[:4], "little") + 1)
        if kind == _SHARED_CELL:
            texts += shared.get(int.from_bytes(body[8:12], "little"), 0)
    return height * width * CELL_BYTES + texts


def _records(part: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """The kind and the body of each. A kind of two bytes is given as its first, 128 or more."""
    data, end = part.read(), 0
    while found := _RECORD.match(data, end):
        end = found.end() + sum((byte & 127) << 7 * n for n, byte in enumerate(found[2]))
        yield found[1][0], data[found.end() : end]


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
