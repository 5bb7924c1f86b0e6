"""The option that would read a file which has been refused. Nothing here changes what is read."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.readers.text.dialect import WHITESPACE
from sqlsplit.readers.text.files import TextFile


def advised(error: SplitError, file: TextFile, options: ReadOptions) -> SplitError:
    """The error, with what the first lines of the file and the line that it quotes suggest."""
    numbered = list(enumerate(file.head.splitlines(), 1))[options.skip :]
    filled = [(number, line) for number, line in numbered if line.strip()][:100]
    notes = list(itertools.takewhile(lambda pair: pair[1][0] in "#%", filled))
    lines = [line for _, line in filled[len(notes) :]]
    advice = []
    if notes and not options.comment:
        skip, note = notes[-1]
        advice.append(f"To pass over comments, give comment={note[0]!r} or skip={skip}.")
    if options.escape is None and re.search(r'\\"', f"{error}{lines}"):
        advice.append(r"""If \" is a quote within a field, give escape="\\".""")
    if lines and not options.lists and not re.search(r"[,;|]|::", lines[0]):
        if len({len(line.split()) for line in lines}) > 1:
            if all(re.search(r"\d", field) for line in lines for field in line.split()):
                advice.append("If each line is a user and then their items, give lists=True.")
        elif options.delimiter != WHITESPACE and _is_aligned(lines):
            advice.append("For columns aligned with spaces, give delimiter='whitespace'.")
    return SplitError(" ".join([str(error), *advice]))


def _is_aligned(lines: Sequence[str]) -> bool:
    """Whether the gaps between fields are wider than one character, or differ between lines."""
    gaps = {tuple(re.findall(r"[ \t]+", line.rstrip())) for line in lines}
    return len(gaps) > 1 or bool(re.search(r"^ |  ", lines[0]))
