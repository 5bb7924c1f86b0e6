"""How a line is cut into fields, as the reading options say."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import ReadOptions

WHITESPACE = "whitespace"
# Stands for a delimiter of any length, which the csv module cannot take.
_MARK = "\ue000"


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    # Each is one character, or empty for none.
    quote: str
    escape: str
    comment: str
    lists: bool
    # Of lists whose user ends in another way than an item: its groups are the user and the rest.
    user_pattern: str = ""

    @property
    def by_line(self) -> bool:
        """DuckDB's reader gives whole lines, and SQL cuts them."""
        return self.lists or self.delimiter == WHITESPACE

    def uncommented(self, line: str) -> str:
        if not self.comment or self.comment not in line:
            return line
        comment, quote = re.escape(self.comment), re.escape(self.quote)
        quoted = f"|{quote}[^{quote}]*{quote}" if quote else ""
        found = re.match(f"((?:[^{comment}{quote}]{quoted})*){comment}", line)
        return f"{found[1]}\n" if found else line

    def records(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """The cells of each record, with the number of its last line."""
        lines = map(self.uncommented, lines)
        if self.user_pattern:
            yield from enumerate(map(self._user_and_items, lines), 1)
            return
        if self.delimiter == WHITESPACE:
            yield from enumerate((re.findall(r"[^ \t\r\n]+", line) for line in lines), 1)
            return
        reader = csv.reader(
            (line.replace(self.delimiter, _MARK) for line in lines),
            delimiter=_MARK,
            quotechar=self.quote or None,
            quoting=csv.QUOTE_MINIMAL if self.quote else csv.QUOTE_NONE,
            escapechar=None if self.escape in ("", self.quote) else self.escape,
            skipinitialspace=True,
        )
        for row in reader:
            yield reader.line_num, [cell.replace(_MARK, self.delimiter).strip() for cell in row]

    def _user_and_items(self, line: str) -> list[str]:
        found = re.match(self.user_pattern, line.rstrip("\r\n"))
        if not found or found[1] is None:
            return [line.strip()]
        items = found[2].split(None if self.delimiter == WHITESPACE else self.delimiter)
        return [found[1], *(item.strip() for item in items)]

    def tidied(self, lines: Iterable[str]) -> Iterator[str]:
        """The lines ending in LF, and those of spaces emptied. What is in quotes stays as it is."""
        # A quote counts only at the start of a field, unlike the inch mark of 12".
        closing = re.compile(rf"(?:^|{re.escape(self.delimiter)}) ?{self._quoted}")
        quoted = False
        for line in lines:
            if self.quote and self.quote in line:
                quoted = "" in closing.findall(self.uncommented(self.quote * quoted + line))
            yield line if quoted else line.rstrip("\r\n") + "\n" if line.strip(" \t\r\n") else "\n"

    @property
    def _quoted(self) -> str:
        """A pattern for text in quotes. Its group is the closing quote, if there is one."""
        if not self.quote:
            return "(?!)"
        quote, escape = re.escape(self.quote), re.escape(self.escape)
        escaped = quote * 2 if escape == quote else rf"{escape}[\s\S]" if escape else "(?!)"
        return rf"{quote}(?:[^{quote}{escape}]+|{escaped})*({quote}?)"


def dialect_of(delimiter: str, options: ReadOptions) -> Dialect:
    marks = {"quote": options.quote, "escape": options.escape, "comment": options.comment}
    for name, mark in marks.items():
        if mark and (not re.fullmatch(r"[!-/:-@[-`{-~]", mark) or mark in delimiter):
            raise SplitError(
                f"{name} must be one ASCII punctuation mark other than the delimiter, not {mark!r}."
            )
    by_line = options.lists or delimiter == WHITESPACE
    quote = ("" if by_line else '"') if options.quote is None else options.quote
    if by_line and (quote or options.escape):
        raise SplitError("Lists and delimiter='whitespace' have no quote or escape.")
    if options.escape and not quote:
        raise SplitError("escape is for text within quotes, and quote='' says that there is none.")
    escape = quote if options.escape is None else options.escape
    if options.comment and options.comment in (quote, escape):
        raise SplitError(f"comment={options.comment!r} is also the quote or the escape.")
    barred = set(f"{quote}\r\n")
    if delimiter != WHITESPACE and (not 0 < len(delimiter.encode()) <= 4 or barred & {*delimiter}):
        raise SplitError(
            "delimiter must be 'whitespace', or 1 to 4 bytes with no quote or line end, "
            f"not {delimiter!r}."
        )
    return Dialect(delimiter, quote, escape, options.comment or "", options.lists)
