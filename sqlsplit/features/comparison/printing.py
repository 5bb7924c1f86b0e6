"""Sheets for a terminal, and as Markdown, which a notebook shows too."""

from __future__ import annotations

import re
from dataclasses import replace

from sqlsplit.features.comparison.sheets import Sheet

_IN_MARKDOWN = {"best": "**{}**", "close": "{}†", "above": "{}↑", "below": "{}↓"}
# Not every console has arrows.
_IN_TEXT = {"best": "{}*", "close": "{}~", "above": "{}>", "below": "{}<"}


def as_text(sheet: Sheet) -> str:
    """In blocks of a few columns, which fit a terminal."""
    most = 4 if len(sheet.columns) % 4 == 0 else 3
    blocks = (sheet.columns[first : first + most] for first in range(0, len(sheet.columns), most))
    return "\n\n".join(_aligned(replace(sheet, columns=columns)) for columns in blocks)


def as_markdown(sheet: Sheet) -> str:
    head, *body = sheet.grid(_markdown, _IN_MARKDOWN)
    names = len(sheet.names)
    datasets = [name for name, span in sheet.datasets() for _ in range(span)]
    for place, name in enumerate(datasets, names):
        head[place] = f"{_markdown(name)} {head[place]}".lstrip()
    rule = ["---"] * names + ["---:"] * len(sheet.columns)
    return "\n".join(f"| {' | '.join(line)} |" for line in (head, rule, *body))


def markdown_notes(text: str) -> str:
    """Notes may hold names. Their own colons and comparisons mean nothing to Markdown."""
    return re.sub(r"\\(:(?= )|>(?= ))", r"\1", _markdown(text))


def _aligned(sheet: Sheet) -> str:
    lines = sheet.grid(str, dict.fromkeys(("worse", "tied", "plain"), "{} ") | _IN_TEXT)
    if datasets := sheet.datasets():
        above = [cell for name, span in datasets for cell in (name, *[""] * (span - 1))]
        lines.insert(0, [""] * len(sheet.names) + above)
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*\[\]<>|&$~:]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", text)
