"""The option that would read a file which has been refused. Nothing here changes what is read."""

from __future__ import annotations

import itertools
import re

from sqlsplit.errors import SplitError
from sqlsplit.source.columns import ReadOptions
from sqlsplit.source.text.dialect import WHITESPACE
from sqlsplit.source.text.files import TextFile


def advised(error: SplitError, file: TextFile, options: ReadOptions) -> SplitError:
    """The error, with what the first lines of the file and the line that it quotes suggest."""
    lines = [line for line in file.head.splitlines()[options.skip :] if line.strip()][:100]
    advice = []
    if notes := list(itertools.takewhile(lambda line: line[0] in "#%", lines)):
        lines = lines[len(notes) :]
        if not options.comment:
            skip = file.head.splitlines().index(notes[-1]) + 1
            advice.append(f"To pass over comments, give comment={notes[0][0]!r} or skip={skip}.")
    if options.escape is None and '\\"' in f"{error}{lines}".replace("\\\\", "\\"):
        advice.append(r"""If \" is a quote within a field, give escape="\\".""")
    if lines and not options.lists and not re.search(r"[,;|]|::", lines[0]):
        if len({len(line.split()) for line in lines}) > 1:
            if all(re.fullmatch(r"[^,;|]*\d\S*\s*", line) for line in lines):
                advice.append("If each line is a user and then their items, give lists=True.")
        elif options.delimiter != WHITESPACE and _is_aligned("\n".join(lines)):
            advice.append("For columns aligned with spaces, give delimiter='whitespace'.")
    return SplitError(" ".join([str(error), *advice]))


def _is_aligned(text: str) -> bool:
    runs = re.search(r"^[ \t]|[ \t]{2}", text, re.MULTILINE)
    return bool(runs) or (" " in text and "\t" in text)
