"""Sheets as LaTeX tables that fit a page of the class `article`, with no package."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sqlsplit.core.errors import SplitError
from sqlsplit.core.words import legible
from sqlsplit.features.comparison.sheets import Sheet
from sqlsplit.features.latex import latex

_MARKS = {"best": r"\textbf{{{}}}", "close": r"{}$^\dagger$"}
_MARKS |= {"above": r"{}$^\uparrow$", "below": r"{}$^\downarrow$"}
# In points of \footnotesize at 10pt: the line, a column of figures, and the space between columns.
_LINE, _FIGURES, _BETWEEN = 335, 75, 6
# The names of a line share this width, and wrap beyond it.
_NAMES = 170
# What a page holds beside a caption, in lines. A table's rules and spacing count as two.
_PAGE = 38
# A wider word may be broken anywhere.
_WORD = 65


def as_latex(sheets: Sequence[Sheet], caption: str, label: str | None) -> str:
    if label is not None and not re.fullmatch(r"[\w:./+ -]+", label, re.ASCII):
        raise SplitError(f"label takes letters, digits and the signs _:./+-, unlike {label!r}.")
    pages: list[list[str]] = []
    room = 0
    for tabular, height in (each for sheet in sheets for each in _tabulars(sheet)):
        if height > room:
            pages.append([])
            room = _PAGE
        pages[-1].append(tabular)
        room -= height
    first = [rf"\caption{{{latex(legible(caption))}}}", *([rf"\label{{{label}}}"] if label else [])]
    later = [r"\tablename~\thetable, continued.\par\medskip"]
    return "\n".join(
        line
        for number, page in enumerate(pages)
        for line in (
            # LaTeX holds only so many tables that wait for a page.
            *[r"\clearpage"] * (number % 16 == 15),
            r"\begin{table}",
            r"\centering",
            *(later if number else first),
            r"\footnotesize\setlength{\tabcolsep}{3pt}",
            "\n\\par\\medskip\n".join(page),
            r"\end{table}",
        )
    )


def _tabulars(sheet: Sheet) -> Iterator[tuple[str, int]]:
    """Each with its height in lines."""
    names = zip(sheet.names, *sheet.lines, strict=True)
    needed = [max(map(_width, column)) for column in names]
    widest = _NAMES if sum(needed) <= _NAMES else _NAMES // min(len(needed), 2)
    widths = [min(width, widest) for width in needed]
    kinds = "".join("l" if width <= widest else _wrapping(widest) for width in needed)
    most = (_LINE - sum(widths) - _BETWEEN * len(widths)) // _FIGURES

    def height(key: Sequence[str]) -> int:
        return max(1 if _width(name) <= widest else 2 + _width(name) // widest for name in key)

    for block in sheet.blocks(max(most, 1)):
        head = 3 + height(block.names) + sum(1 + _width(n) // _FIGURES for n, _ in block.datasets())
        pieces: list[list[tuple[str, ...]]] = [[]]
        for key in block.lines:
            if pieces[-1] and head + sum(map(height, [*pieces[-1], key])) > _PAGE:
                pieces.append([])
            pieces[-1].append(key)
        for keys in pieces:
            piece = replace(block, lines={key: block.lines[key] for key in keys})
            yield _tabular(piece, kinds), head + sum(map(height, keys))


def _tabular(sheet: Sheet, kinds: str) -> str:
    head, *body = sheet.grid(latex if set(kinds) == {"l"} else _breakable, _MARKS)
    above = [_spanning(name, span) for name, span in sheet.datasets()]
    heads = [[""] * len(sheet.names) + above, head] if above else [head]
    return "\n".join(
        [
            rf"\begin{{tabular}}{{{kinds}{'r' * len(sheet.columns)}}}",
            r"\hline",
            *(" & ".join(line) + r" \\" for line in heads),
            r"\hline",
            *(" & ".join(line) + r" \\" for line in body),
            r"\hline",
            r"\end{tabular}",
        ]
    )


def _spanning(name: str, span: int) -> str:
    if _width(name) <= (room := span * _FIGURES - _BETWEEN):
        return rf"\multicolumn{{{span}}}{{c}}{{{latex(name)}}}"
    return rf"\multicolumn{{{span}}}{{{_wrapping(room)}}}{{{_breakable(name)}}}"


def _wrapping(width: int) -> str:
    return f"p{{{width}pt}}"


def _breakable(text: str) -> str:
    """A break may leave its line short, as if the text were set ragged."""
    gap = r"\hfil\penalty0\hfilneg{}"
    return " ".join(
        gap.join(map(latex, word)) if _width(word) > _WORD else latex(word)
        for word in unicodedata.normalize("NFC", text).split(" ")
    )


def _width(text: str) -> int:
    """In points, and rather too much."""

    def of(character: str) -> float:
        if "U+" in latex(character):
            return 48
        return 8.8 if character in "MWmw@%" else 4.6 if re.match("[a-z0-9 ,.-]", character) else 6.8

    return round(sum(map(of, legible(text))))
