"""A sheet of a workbook. It goes through the reader of CSV, so it gives the rows of its own CSV."""

from __future__ import annotations

import logging
import re
import zipfile
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.core.errors import SplitError, missing_extra, warn
from sqlsplit.core.rows.arrow import from_table
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.archives import DAMAGE, limit_of, zip_members
from sqlsplit.readers.copies import Copies
from sqlsplit.readers.text import from_text
from sqlsplit.readers.text.files import open_text
from sqlsplit.readers.text.layout import find_layout

MOST_CELLS = 100_000_000
# The header is looked for among so many rows.
_TOP = 1000
_EXTENT = re.compile(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"')
# A spreadsheet keeps 15 digits of a number.
_ROUNDED = 1e15
_QUIET = logging.NullHandler()


def from_workbooks(
    copies: Copies, files: Sequence[Path], options: ReadOptions
) -> tuple[Rows, Keys]:
    options.refuse_those_for_text(but=("names", "header", "skip"))
    # With commas between fields, a cell of the text 0,5 would be no number.
    as_csv = replace(options, delimiter=";", quote='"')
    texts, sheets = zip(*(_as_csv(copies, file, as_csv) for file in files), strict=True)
    rows, keys = from_text(copies.engine, texts, as_csv)
    for text, sheet in zip(texts, sheets, strict=True):
        for name in (keys.user, keys.item):
            if pa.types.is_floating(sheet[name].type) and _largest(sheet[name]) >= _ROUNDED:
                warn(
                    f"The column {name!r} of {text} holds numbers of 16 digits or more. A "
                    "spreadsheet keeps 15, so different ids may have become the same."
                )
    [(_, table)] = rows.batches(whole=True)
    for place, column in enumerate(table.schema):
        cells = [sheet[column.name] for sheet in sheets]
        if column.type == pa.string() and all(map(_holds_dates, cells)):
            table = table.set_column(place, column.name, table[place].cast(pa.timestamp("us")))
    return from_table(copies.engine, table), keys


def _as_csv(copies: Copies, file: Path, options: ReadOptions) -> tuple[Path, dict[str, pa.Array]]:
    """The CSV file, and the sheet's own cells under their columns' names."""
    try:
        import fastexcel
    except ImportError:
        needs = missing_extra(f"{file} is a workbook, which", "fastexcel", "excel")
        raise SplitError(f"{needs} Or save the sheet as CSV.") from None
    # It logs each empty column.
    logging.getLogger("fastexcel").addHandler(_QUIET)
    try:
        _check_size(file)
        book = fastexcel.read_excel(file.read_bytes())
        name = _sheet(file, book, options.table)
        text = copies.new("sheet.csv", f"the sheet {name!r} of {file}")
        # A column has one type, so the rows down to the header are read apart, as text.
        length = _TOP + (options.skip or 0)
        top = _cells(book, name, skip_rows=0, n_rows=length, dtypes="string")
        _write(text, [top])
        layout = find_layout(open_text(copies.engine, text, options), options)
        above = min(layout.skip, len(top))
        body = _cells(book, name, skip_rows=above) if above < len(top) else top[:0]
        _write(text, [top[:above], body])
    except SplitError:
        raise
    except (*DAMAGE, fastexcel.FastExcelError) as error:
        raise SplitError(
            f"Cannot read {file} as a workbook: {str(error).splitlines()[0].rstrip('.')}. It may "
            "be cut off, or have a password. Save it again, or as CSV."
        ) from None
    blank = dict.fromkeys(layout.columns, pa.nulls(0))
    return text, blank | dict(zip(layout.columns, body.columns, strict=False))


def _check_size(file: Path) -> None:
    """fastexcel takes memory for each cell up to the last, and aborts the process without it."""
    if not zipfile.is_zipfile(file):
        return
    with zipfile.ZipFile(file) as zipped:
        for member in zip_members(file, zipped, limit_of(file)):
            if not (member.open and member.name.startswith("xl/worksheets/")):
                continue
            with member.open() as opened:
                extents = _EXTENT.findall(opened.read(4096))
            for letters, height in extents:
                width = sum((letter - 64) * 26**n for n, letter in enumerate(reversed(letters)))
                if width * int(height) > MOST_CELLS:
                    raise SplitError(
                        f"A sheet of {file} reaches to {(letters + height).decode()}, past the "
                        f"limit of {MOST_CELLS:,} cells. Delete its unused rows and columns, or "
                        "save it as CSV."
                    )


def _sheet(file: Path, book: Any, table: str | None) -> str:
    names: list[str] = book.sheet_names
    if table is None and names[1:]:
        names = [name for name in names if book.load_sheet(name, n_rows=1).width] or names[:1]
    found = [name for name in names if table is None or name.casefold() == table.casefold()]
    if len(found) != 1:
        problem = "is a workbook of several sheets" if table is None else f"has no sheet {table!r}"
        raise SplitError(
            f"{file} {problem}. Name one with table=... (--table). "
            f"It has {', '.join(map(repr, names))}."
        )
    return found[0]


def _cells(book: Any, name: str, **part: object) -> pa.RecordBatch:
    return book.load_sheet(name, header_row=None, schema_sample_rows=None, **part).to_arrow()


def _write(file: Path, parts: Sequence[pa.RecordBatch]) -> None:
    from pyarrow import csv

    with file.open("wb") as written:
        for part in filter(len, parts):
            spelled = pa.table(list(map(_spelled, part.columns)), names=part.schema.names)
            csv.write_csv(spelled, written, csv.WriteOptions(include_header=False, delimiter=";"))


def _spelled(cells: pa.Array) -> pa.Array:
    """As in a saved CSV. A sheet holds each number as a float, and a clock as a day of 1899."""
    if pa.types.is_floating(cells.type):
        is_whole = pc.and_(pc.equal(cells, pc.floor(cells)), pc.less(pc.abs(cells), 2.0**63))
        whole = pc.if_else(is_whole, cells, 0).cast(pa.int64(), safe=False)
        return pc.if_else(is_whole, whole.cast(pa.string()), cells.cast(pa.string()))
    if pa.types.is_duration(cells.type):
        return _spelled(pc.divide(cells.cast(pa.duration("ms")).cast(pa.int64()), 1000.0))
    if pa.types.is_timestamp(cells.type):
        texts = pc.strftime(cells, "%Y-%m-%d %H:%M:%S" if _holds_dates(cells) else "%H:%M:%S")
        return pc.replace_substring_regex(texts, r"\.0+$", "")
    return cells.cast(pa.string())


def _holds_dates(cells: pa.Array) -> bool:
    if not pa.types.is_timestamp(cells.type):
        return False
    return bool(pc.any(pc.greater_equal(cells, datetime(1900, 1, 1))).as_py())


def _largest(numbers: pa.Array) -> float:
    return pc.max(pc.abs(numbers)).as_py() or 0
