"""JSON and JSON Lines as typed rows, with a column for each field of any record."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import partial

import pyarrow.compute as pc

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import QueryError, SplitError
from sqlsplit.core.rows.columns import engine_names
from sqlsplit.core.rows.options import Keys, ReadOptions
from sqlsplit.core.rows.rows import Rows
from sqlsplit.readers.text import readings, storing
from sqlsplit.readers.text.choosing import SAMPLE, Texts, keys_in
from sqlsplit.readers.text.files import LONGEST, Scan, TextFile, named_in, origin, scans

_MOST_FIELDS = 1000


def is_json(file: TextFile) -> bool:
    named = re.search(r"\.(json|jsonl|ndjson)(\.gz|\.zst)?$", file.path.name)
    return bool(named) or re.match(r"""\s*(\[\s*[][{]|\{\s*["'}])""", file.head) is not None


def read(engine: DuckDB, files: Sequence[TextFile], options: ReadOptions) -> tuple[Rows, Keys]:
    options.refuse_those_for_text(but=["encoding"])
    try:
        return _load(engine, files, options)
    except QueryError as error:
        raise _explain(error, files) from None


def _load(engine: DuckDB, files: Sequence[TextFile], options: ReadOptions) -> tuple[Rows, Keys]:
    scan, script = scans(files, [None] * len(files))
    fields = _fields(engine, scan, origin(files))
    keys = keys_in(files[0].path, fields, options)
    values = {
        "pointers": ["/" + field.replace("~", "~0").replace("/", "~1") for field in fields],
        "time": keys.time,
        # The end of the name, as far as JSON and regular expressions both leave it unescaped.
        "time_key": re.split(r"\W", keys.time or "", flags=re.ASCII)[-1],
    }
    names, _ = engine_names(fields)
    view = engine.view("texts", "source/text/files.json", scan=scan, names=names, **values)
    texts = Texts(engine, view, origin(files), options)
    columns = texts.columns(fields, keys, readings.JSON)
    # Absent fields take room once typed, so the size of a file is no bound on that of its rows.
    stored = storing.load(texts, columns, delimited=False, in_arrow=False)
    ids = [key for key in (keys.user, keys.item) if stored.readings[key].kind == "json_id"]
    # Recommendations may have a list in a cell.
    for key in () if options.like else ids:
        # Typed ids are quicker to scan, but only their JSON tells the string "[5]" from a list.
        probe = partial(engine.records, "source/text/probes.bracketed", column=names[key])
        if all(probe(view=each) for each in (stored.rows.view, view)):
            raise SplitError(
                f"The id column {key!r} of {texts.origin} holds lists or objects. "
                "Unnest it, to one id a row."
            )
    template = "source/text/script.json"
    return stored.rows.scripted(template, scan=script, readings=stored.readings, **values), keys


def _fields(engine: DuckDB, scan: Scan, source: str) -> list[str]:
    """The fields in the order of the first records, then any that come later, sorted."""
    first, every = (
        engine.arrow("source/text/probes.json_fields", scan=scan, sample=sample)["fields"]
        for sample in (SAMPLE, None)
    )
    if every.null_count:
        raise SplitError(f"{source} has a record that is not a JSON object.")
    fields = pc.list_flatten(every).unique().to_pylist()
    if not fields:
        raise SplitError(f"{source} has no records, and so no columns.")
    if len(fields) > _MOST_FIELDS:
        raise SplitError(
            f"{source} has more than {_MOST_FIELDS:,} different fields. "
            "A log in JSON is one object for each interaction."
        )
    for record in every.to_pylist():
        if len(set(record)) < len(record):
            twice = max(record, key=record.count)
            raise SplitError(f"{source} has a record that repeats the field {twice!r}.")
    return list(dict.fromkeys(pc.list_flatten(first).unique().to_pylist() + sorted(fields)))


def _explain(error: QueryError, files: Sequence[TextFile]) -> SplitError:
    text, place = str(error).splitlines()[0], named_in(error, files)
    if "maximum_object_size" in text:
        return SplitError(f"{place} has a record longer than the limit of {LONGEST:,} bytes.")
    if found := re.search(
        r"in (line|record/value) (\d+): (.*?)\.?( Try .*| Did you .*|\s*)$", text
    ):
        # DuckDB counts records, not lines, and from 2.
        place += f", record {int(found[2]) - 1},"
        text = found[3]
    return SplitError(f"{place} is not valid JSON, or is cut off: {text}.")
