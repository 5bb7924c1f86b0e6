"""Where the table is in a delimited file: its delimiter, its header and its first row."""

from __future__ import annotations

import contextlib
import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sqlsplit.core.errors import SplitError, refuse
from sqlsplit.core.log.key_checks import MISSING
from sqlsplit.core.rows.columns import distinct_names, names_keys
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.readers.text import lists
from sqlsplit.readers.text.dialect import WHITESPACE, Dialect, dialect_of
from sqlsplit.readers.text.files import LONGEST, TextFile

_DELIMITERS = ("::", "\t", ";", "|", ",", " ")
_RECORDS = 100
_OTHER_FORMS = (
    "Other layouts need lists=True (a user and then their items), delimiter='whitespace' (aligned "
    "columns), or skip or comment (lines that are no rows)."
)


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    columns: tuple[str, ...]
    # The cells of the file's own header, if it has one.
    header: tuple[str, ...]
    # The records above the first row of data, as DuckDB counts them.
    skip: int


@dataclass(frozen=True)
class _Record:
    """A line that holds something, or several lines if a quoted cell spans them."""

    number: int
    # The records above it, as DuckDB counts them.
    above: int
    text: str
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def has_number(self) -> bool:
        return any(map(_is_numeric, self.cells))

    def __str__(self) -> str:
        return repr(self.text.rstrip("\r\n")[:200])


def find_layout(file: TextFile, options: ReadOptions) -> Layout:
    if "long line" in file.found:
        raise SplitError(f"{file.path} has a line longer than the limit of {LONGEST:,} bytes.")
    dialect, records = _delimit(file, options)
    if not records:
        raise SplitError(f"{file.path} has neither a header nor a row.")
    if options.header is None and not options.lists:
        header = _header(records, options)
    else:
        header = records[0] if options.header else None
    rows = [record for record in records if header is None or record.number > header.number]
    if options.lists:
        columns = lists.columns(file, dialect, rows[0].number if rows else 1, options)
    elif options.names is not None:
        columns = _given_columns(file, options, header, rows)
    elif header is not None:
        columns = _header_columns(header, rows)
    else:
        raise SplitError(
            f"{file.path} has no header: line {rows[0].number} is {rows[0]}. Name its "
            f"{rows[0].filled if dialect.delimiter == ' ' else len(rows[0].cells)} columns in "
            f"order with names=[...], or --names user_id,item_id,timestamp. {_OTHER_FORMS}"
        )
    first = header or records[0]
    above = records[: records.index(first)]
    if any(r.filled >= first.filled for r in above) and not any(r.has_number for r in rows):
        refuse(
            f"The header of {file.path} is on line {first.number}, and above it stands what may be "
            f"a row: {above[0]}. If it is none, give skip={first.number - 1}."
        )
    cells = tuple(header.cells if header else ())
    return Layout(dialect, tuple(columns), cells, skip=first.above + bool(header))


def _delimit(file: TextFile, options: ReadOptions) -> tuple[Dialect, list[_Record]]:
    """The delimiter under which the first lines look most like the table that is wanted."""
    declared = re.match(r'"?sep=(.)"?[,;\t]*[\r\n]', file.head, re.IGNORECASE)
    if options.delimiter is not None:
        delimiters = ["\t" if options.delimiter == "\\t" else options.delimiter]
    elif declared or options.lists:
        delimiters = [declared[1] if declared else WHITESPACE]
    else:
        taken = (options.quote, options.escape, options.comment)
        delimiters = [d for d in _DELIMITERS if d in file.head and d[0] not in taken] or [","]

    def merit(table: tuple[Dialect, list[_Record]]) -> tuple[bool, bool, bool, bool, int, int]:
        dialect, records = table
        width, count = _usual_width(records)
        keyed = any(names_keys(record.cells, options) for record in records)
        regular = width > 1 and 2 * count >= len(records)
        named = options.names is not None and width == len(options.names)
        spaced = dialect.delimiter == " "
        return (keyed and not spaced, named, regular and not spaced, regular, count, width)

    skip = options.skip or int(bool(declared))
    dialects = [dialect_of(delimiter, options) for delimiter in delimiters]
    if options.lists:
        dialects = [lists.with_user_pattern(dialect, file, options) for dialect in dialects]
    return max(((dialect, _records(file, dialect, skip)) for dialect in dialects), key=merit)


def _records(file: TextFile, dialect: Dialect, skip: int) -> list[_Record]:
    # Only the look of the cells matters here, and the csv module refuses long ones.
    lines = [
        line if len(line) < 100_000 else re.sub(r'[^\W\d]{64,}|[^"]{65000}', "x", line)
        for line in itertools.islice(
            io.StringIO(file.head, newline=""), min(skip, len(file.head)) + 10 * _RECORDS
        )
    ]
    records: list[_Record] = []
    start = above = 0
    # DuckDB will meet the same fault, and knows its line.
    with contextlib.suppress(csv.Error):
        for end, cells in dialect.records(lines):
            if start < skip < end:
                raise SplitError(
                    f"Line {start + 1} of {file.path} opens a quote that does not close within "
                    f"skip={skip} lines. If quotes enclose no fields, give quote=''."
                )
            if start >= skip and any(cells):
                records.append(_Record(start + 1, above, "".join(lines[start:end]), cells))
            if len(records) == _RECORDS:
                break
            # DuckDB does not count a line of comment, if it sees the mark that starts it.
            hidden = dialect.by_line or (file.has_bom and not start)
            above += hidden or lines[start][0] != dialect.comment
            start = end
    return records


def _usual_width(records: Sequence[_Record]) -> tuple[int, int]:
    """The most common number of cells, and how many records have it."""
    widths = Counter(len(record.cells) for record in records)
    return max(widths.items(), key=lambda pair: pair[::-1], default=(0, 0))


def _header(records: Sequence[_Record], options: ReadOptions) -> _Record | None:
    """The record that names the keys or, failing that, the first full one if it holds words."""
    given = ReadOptions() if options.names else options
    for index, record in enumerate(records):
        if names_keys(record.cells, given) or record.cells == list(options.names or ()):
            if not any(r.has_number and r.filled >= record.filled for r in records[:index]):
                return record
            break
    width, _ = _usual_width(records)
    index, first = next((n, r) for n, r in enumerate(records) if len(r.cells) == width)
    if first.has_number:
        return None
    if options.names is None:
        return first
    below = [record.cells for record in records[index + 1 :] if len(record.cells) == width]
    above_numbers = any(
        name not in MISSING and all(_is_numeric(cells[n]) for cells in below)
        for n, name in enumerate(first.cells)
    )
    return first if below and above_numbers else None


def _header_columns(header: _Record, rows: Sequence[_Record]) -> Sequence[str]:
    """A column with no name gets its number.

    DuckDB passes over empty columns at the end.
    """
    width = max(n for row in (header, *rows) for n, cell in enumerate(row.cells, 1) if cell)
    return distinct_names([cell or f"column{n}" for n, cell in enumerate(header.cells[:width], 1)])


def _given_columns(
    file: TextFile, options: ReadOptions, header: _Record | None, rows: Sequence[_Record]
) -> Sequence[str]:
    names = options.names or ()
    if header is not None and not options.header:
        if [cell.casefold() for cell in header.cells] != [name.casefold() for name in names]:
            raise SplitError(
                f"names is for files with no header, but line {header.number} of {file.path} is "
                f"one: {header}. Add header=True to replace it, or header=False if it is a row."
            )
    elif rows and (len(rows[0].cells) < len(names) or any(rows[0].cells[len(names) :])):
        raise SplitError(
            f"names has {len(names)} columns, but line {rows[0].number} of {file.path} has "
            f"{len(rows[0].cells)}: {rows[0]}. Correct names or the line. {_OTHER_FORMS}"
        )
    return names


def _is_numeric(cell: str) -> bool:
    """True of numbers, and of dates and times in digits."""
    return re.fullmatch(r"[+-]?\.?\d[\d.,:/ +TZ-]*([AP]M)?", cell) is not None
