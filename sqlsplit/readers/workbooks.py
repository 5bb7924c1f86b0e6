"""A sheet of a workbook. It goes through the reader of CSV, so it gives the rows of its own CSV."""

from __future__ import annotations

import csv
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sqlsplit.core.errors import SplitError, missing_extra, refuse
from sqlsplit.core.rows.arrow import from_table
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.copies import Copies
from sqlsplit.readers.limits import check_workbook
from sqlsplit.readers.locations import reaching
from sqlsplit.readers.text import from_text

# A spreadsheet keeps 15 digits of a number.
_ROUNDED = 1e15
# These are missing values in a column that has a number or a date within its top rows.
_GAPS = {"n/a", "null", "None", "nan", "NaN", "<NA>", "#N/A"}
_TOP = 1000
_DATE = r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(\.\d{6})?$"


def from_workbooks(
    copies: Copies, files: Sequence[Path], options: ReadOptions
) -> tuple[Rows, Keys]:
    options.refuse_those_for_text(but=("names", "header", "skip"))
    rounded: set[str] = set()
    texts = [_as_csv(copies, file, options.table, rounded) for file in files]
    # With commas between fields, a cell of the text 0,5 would be no number.
    rows, keys = from_text(copies.engine, texts, replace(options, delimiter=";", quote='"'))
    [(_, table)] = rows.batches(whole=True)
    for name in (keys.user, keys.item) if rounded and not options.exact_ids else ():
        if found := rounded.intersection(map(str, table[name].unique().to_pylist())):
            refuse(
                f"The column {name!r} of {texts[0]} holds the number {min(found)}. A spreadsheet "
                "keeps 15 digits, so different ids may have become the same. Export the ids again "
                "as text or, if these are right, give exact_ids=True."
            )
    for place, column in enumerate(table.columns):
        if column.type == pa.string() and pc.all(pc.match_substring_regex(column, _DATE)).as_py():
            with suppress(pa.ArrowInvalid):
                dates = column.cast(pa.timestamp("us"))
                table = table.set_column(place, table.column_names[place], dates)
    return from_table(copies.engine, table), keys


def _as_csv(copies: Copies, file: Path, table: str | None, rounded: set[str]) -> Path:
    """Numbers that the spreadsheet may have rounded are added to `rounded`, as they are spelled."""
    try:
        from python_calamine import CalamineWorkbook
    except ImportError:
        raise missing_extra(f"The workbook {file}", "python-calamine", "excel") from None

    def spelled(cell: Any) -> object:
        if isinstance(cell, timedelta):
            cell = cell.total_seconds()
        if type(cell) in (float, int):
            number = int(cell) if cell % 1 == 0 and abs(cell) < 2**63 else cell
            if abs(cell) >= _ROUNDED:
                rounded.add(str(number))
            return number
        if isinstance(cell, bool):
            return str(cell).lower()
        return datetime(cell.year, cell.month, cell.day) if type(cell) is date else cell

    advice = "It may be a workbook that is cut off or has a password. Save it again, or as CSV."
    with reaching(file, advice=advice), file.open("rb") as opened:
        check_workbook(file)
        sheet = _sheet(file, CalamineWorkbook.from_filelike(opened), table)
    text = copies.new("sheet.csv", origin=f"the sheet {sheet.name!r} of {file}")
    with reaching(text, "copy"), text.open("w", encoding="utf-8", newline="") as written:
        top = islice(sheet.iter_rows(), _TOP)
        typed = {n for row in top for n, cell in enumerate(row) if not isinstance(cell, str)}
        csv.writer(written, delimiter=";").writerows(
            ["" if n in typed and cell in _GAPS else spelled(cell) for n, cell in enumerate(row)]
            for row in sheet.iter_rows()
        )
    return text


def _sheet(file: Path, book: Any, table: str | None) -> Any:
    """The sheet that `table` names, or the only one that holds anything."""
    names = [n for n in book.sheet_names if table is None or n.casefold() == table.casefold()]
    sheets = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
    found = list(islice((sheet for sheet in sheets if sheet.height), 2))
    if len(found) == 1:
        return found[0]
    if names and not found:
        raise SplitError(f"The sheet {names[0]!r} of {file} is empty.")
    problem = "is a workbook of several sheets" if found else f"has no sheet {table!r}"
    raise SplitError(
        f"{file} {problem}. Name one with table=... (--table). "
        f"It has {', '.join(map(repr, book.sheet_names))}."
    )
