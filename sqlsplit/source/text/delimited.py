"""Delimited files as a view of text, and what DuckDB's complaints about them mean."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence

from sqlsplit.engine.duck import DuckDB
from sqlsplit.engine.templates import Name, Step
from sqlsplit.errors import QueryError, SplitError
from sqlsplit.source.columns import Wanted
from sqlsplit.source.text.files import (
    LONGEST,
    TextFile,
    named_in,
    runs,
    with_script,
    wrong_encoding,
)
from sqlsplit.source.text.layout import Layout, find_layout


def find_layouts(files: Sequence[TextFile], wanted: Wanted) -> list[Layout]:
    layouts = [find_layout(file, wanted) for file in files]
    for file, layout in zip(files, layouts, strict=True):
        if sorted(layout.columns) != sorted(layouts[0].columns):
            raise SplitError(
                f"{file.path} has the columns {list(layout.columns)}, "
                f"but {files[0].path} has {list(layouts[0].columns)}."
            )
    return layouts


def view(
    engine: DuckDB,
    files: Sequence[TextFile],
    layouts: Sequence[Layout],
    names: Mapping[str, Name],
    quote: str,
) -> Step:
    template, values = "source/text/delimited", {"names": names, "quote": quote, "longest": LONGEST}
    readable = [file.readable() for file in files]
    step = engine.view("texts", template, runs=runs(layouts, readable), encoding=None, **values)
    if encoding := files[0].encoding:
        script = engine.render(template, runs=runs(layouts, files), encoding=encoding, **values)
        return with_script(step, script)
    return step


def is_about_quotes(error: QueryError) -> bool:
    return "unterminated quote" in str(error) or "invalid state" in str(error)


def explain(error: QueryError, files: Sequence[TextFile]) -> SplitError:
    text, place = str(error), named_in(error, files)
    if line := re.search(r"CSV Error on Line: (\d+)", text):
        place += f", line {line[1]},"
    original = re.search(r"Original Line: [\r\n]*(.{0,200})", text)
    shown = f": {original[1].rstrip(chr(13))!r}" if original else ""
    if "Invalid unicode" in text:
        return wrong_encoding(place)
    if "Maximum line size" in text:
        cause = f"is longer than the limit of {LONGEST:,} bytes, or has a quote that never closes"
    elif counts := re.search(r"Expected Number of Columns: (\d+) Found: (\d+)", text):
        more_or_fewer = "more" if int(counts[2]) > int(counts[1]) else "fewer"
        cause = f"has {more_or_fewer} fields than the {counts[1]} columns{shown}"
    elif "unterminated quote" in text:
        cause = f"has a quote that does not close at the end of its field{shown}"
    elif "invalid state" in text:
        cause = "mixes line ends (LF and CRLF) or has a stray quote. Save it with one kind"
    else:
        cause = f"cannot be read, and may be cut off or damaged: {text.splitlines()[0]}"
    return SplitError(f"{place} {cause.rstrip('.')}.")
