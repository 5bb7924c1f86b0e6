"""JSON and JSON Lines as a view of text, with a column for each field of any record."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence

from sqlsplit.engine.duck import DuckDB
from sqlsplit.engine.templates import Name, Step
from sqlsplit.errors import QueryError, SplitError
from sqlsplit.source.text.choosing import SAMPLE
from sqlsplit.source.text.files import (
    LONGEST,
    TextFile,
    named_in,
    origin,
    runs,
    text_view,
    wrong_encoding,
)

_MOST_FIELDS = 1000


def is_json(file: TextFile) -> bool:
    named = re.search(r"\.(json|jsonl|ndjson)(\.gz|\.zst)?$", file.path.name)
    return bool(named) or re.match(r"""\s*(\[\s*[][{]|\{\s*["'}])""", file.head) is not None


def find_fields(engine: DuckDB, files: Sequence[TextFile]) -> list[str]:
    """The fields in the order of the first records, then any that come later, sorted."""
    readable = runs(map(_format, files), [file.readable for file in files])

    def fields(sample: int | None) -> dict[str, None]:
        records = engine.records(
            "source/text/json_fields", runs=readable, sample=sample, longest=LONGEST
        )
        if any(record["fields"] is None for record in records):
            raise SplitError(f"{origin(files)} has a record that is not a JSON object.")
        found = dict.fromkeys(field for record in records for field in record["fields"])
        if len(found) > _MOST_FIELDS:
            raise SplitError(
                f"{origin(files)} has more than {_MOST_FIELDS:,} different fields. "
                "A log in JSON is one object for each interaction."
            )
        for record in records:
            if len(set(keys := record["fields"])) < len(keys):
                twice = max(keys, key=keys.count)
                raise SplitError(f"{origin(files)} has a record that repeats the field {twice!r}.")
        return found

    found = fields(SAMPLE) | dict.fromkeys(sorted(fields(None)))
    if not found:
        raise SplitError(f"{origin(files)} has no records, and so no columns.")
    return list(found)


def view(
    engine: DuckDB, files: Sequence[TextFile], names: Mapping[str, Name], time: str | None
) -> Step:
    pointers = ["/" + field.replace("~", "~0").replace("/", "~1") for field in names]
    # The end of the name, as far as JSON and regular expressions both leave it unescaped.
    time_key = re.split(r"\W", time or "", flags=re.ASCII)[-1]
    values = {"names": names, "pointers": pointers, "time": time, "time_key": time_key}
    return text_view(
        engine,
        "source/text/json",
        files,
        list(map(_format, files)),
        longest=LONGEST,
        **values,
    )


def explain(error: QueryError, files: Sequence[TextFile]) -> SplitError:
    text, place = str(error).splitlines()[0], named_in(error, files)
    if "maximum_object_size" in text:
        return SplitError(f"{place} has a record longer than the limit of {LONGEST:,} bytes.")
    if found := re.search(
        r"in (line|record/value) (\d+): (.*?)\.?( Try .*| Did you .*|\s*)$", text
    ):
        # DuckDB counts records, not lines, and from 2.
        place += f", record {int(found[2]) - 1},"
        text = found[3]
    if "utf-8" in text.lower():
        return wrong_encoding(place)
    return SplitError(f"{place} is not valid JSON, or is cut off: {text}.")


def _format(file: TextFile) -> str:
    """DuckDB's name for an array of objects, one object a line, or objects over several lines."""
    head = file.head.lstrip()
    if head.startswith("["):
        return "array"
    try:
        json.loads(head.partition("\n")[0])
    except (ValueError, RecursionError):
        return "unstructured"
    return "newline_delimited"
