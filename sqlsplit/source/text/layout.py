"""Where the table is in a delimited file: its delimiter, its header and its first row."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections import Counter, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sqlsplit.errors import SplitError, warn
from sqlsplit.source.columns import ReadOptions, names_keys
from sqlsplit.source.text.files import LONGEST, TextFile
from sqlsplit.source.text.readings import MISSING

_DELIMITERS = ("::", "\t", ";", "|", ",")
_RECORDS = 100
# Stands for a delimiter of any length, which the csv module cannot take.
_MARK = "\ue000"


@dataclass(frozen=True)
class Layout:
    delimiter: str
    columns: tuple[str, ...]
    header: bool
    # The records above the first row of data.
    skip: int
    # DuckDB skips by the first line end that it meets, and with another kind may skip every row.
    mixed_ends: bool

    @property
    def often_unquoted(self) -> bool:
        """Such formats often have no quoting, and titles that start with a quote."""
        return self.delimiter in ("\t", "::")


@dataclass(frozen=True)
class _Record:
    """A line that holds something, or several lines if a quoted cell spans them."""

    number: int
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
    if file.overlong:
        raise SplitError(f"{file.path} has a line longer than the limit of {LONGEST:,} bytes.")
    delimiter, records = _delimit(file, options)
    if not records:
        raise SplitError(f"{file.path} has neither a header nor a row.")
    header = _header(records, options)
    if options.names is not None:
        columns = _given_columns(file, options.names, records[0], header)
    elif header is not None:
        columns = _header_columns(header, records)
    else:
        raise SplitError(
            f"{file.path} has no header: line {records[0].number} is {records[0]}. Name its "
            f"{len(records[0].cells)} columns in order with names=[...], as in "
            "--names user_id,item_id,rating,timestamp for the command."
        )
    if header is not None and header is not records[0]:
        warn(f"Skipped what is above the header of {file.path}, line {header.number}: {records[0]}")
    skip = header.number if header else records[0].number - 1
    above, first, _ = file.head.partition((header or records[0]).text)
    ends = set(re.findall(r"\r\n?|\n", above + first))
    return Layout(delimiter, tuple(columns), header is not None, skip, mixed_ends=len(ends) > 1)


def has_stray_quote(lines: Iterable[str], delimiter: str) -> bool:
    """Whether some field opens a quote that does not close at its end."""
    marked = (line.replace(delimiter, _MARK) for line in lines)
    try:
        deque(csv.reader(marked, delimiter=_MARK, skipinitialspace=True, strict=True), maxlen=0)
    except csv.Error:
        return True
    return False


def _delimit(file: TextFile, options: ReadOptions) -> tuple[str, list[_Record]]:
    """The delimiter under which the first lines look most like the table that is wanted."""
    declared = re.match(r'"?sep=(.)"?[,;\t]*[\r\n]', file.head, re.IGNORECASE)
    given = options.delimiter if options.delimiter is not None else declared and declared[1]
    if given == "\\t":
        given = "\t"
    if given is not None and not (
        isinstance(given, str) and 0 < len(given.encode()) <= 4 and not set(given) & set('"\r\n')
    ):
        raise SplitError(f"delimiter must be 1 to 4 bytes, no quote or line end, not {given!r}.")

    def merit(table: tuple[str, list[_Record]]) -> tuple[bool, bool, bool, bool, int, int]:
        delimiter, records = table
        width, count = _usual_width(records)
        keyed = any(names_keys(record.cells, options) for record in records)
        regular = width > 1 and 2 * count >= len(records)
        named = options.names is not None and width == len(options.names)
        spaced = delimiter == " "
        return (keyed and not spaced, named, regular and not spaced, regular, count, width)

    delimiters = [given] if given else [d for d in (*_DELIMITERS, " ") if d in file.head] or [","]
    tables = [(d, _records(file.head, d)[1 if declared else 0 :]) for d in delimiters]
    return max(tables, key=merit)


def _records(head: str, delimiter: str) -> list[_Record]:
    # Only the look of the cells matters here, and the csv module refuses long ones.
    lines = [
        line if len(line) < 100_000 else re.sub(r'[^\W\d]{64,}|[^"]{65000}', "x", line)
        for line in itertools.islice(io.StringIO(head, newline=""), 10 * _RECORDS)
    ]
    marked = (line.replace(delimiter, _MARK) for line in lines)
    reader = csv.reader(marked, delimiter=_MARK, skipinitialspace=True)
    records: list[_Record] = []
    start = 0
    try:
        for number, row in enumerate(reader, 1):
            cells = [cell.replace(_MARK, delimiter).strip() for cell in row]
            if any(cells):
                records.append(_Record(number, "".join(lines[start : reader.line_num]), cells))
            if len(records) == _RECORDS:
                break
            start = reader.line_num
    except csv.Error:
        pass  # DuckDB will meet the same fault, and knows its line.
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


def _header_columns(header: _Record, records: Sequence[_Record]) -> list[str]:
    """Unnamed columns are numbered, but for empty ones at the end, which DuckDB passes over."""
    rows = [record.cells for record in records if record.number >= header.number]
    width = max(n for cells in rows for n, cell in enumerate(cells, 1) if cell)
    return [cell or f"column{n}" for n, cell in enumerate(header.cells[:width], 1)]


def _given_columns(
    file: TextFile, names: Sequence[str], first: _Record, header: _Record | None
) -> Sequence[str]:
    if header is None:
        if len(first.cells) < len(names) or any(first.cells[len(names) :]):
            raise SplitError(
                f"names has {len(names)} columns, but line {first.number} of {file.path} has "
                f"{len(first.cells)}: {first}. Correct names, the line, or delimiter."
            )
    elif [cell.casefold() for cell in header.cells] != [name.casefold() for name in names]:
        raise SplitError(
            f"names is for files with no header, but line {header.number} of {file.path} is one: "
            f"{header}. Leave names out, and pick columns with user, item and time."
        )
    return names


def _is_numeric(cell: str) -> bool:
    """True of numbers, and of dates and times in digits."""
    return re.fullmatch(r"[+-]?\.?\d[\d.,:/ +TZ-]*([AP]M)?", cell) is not None
