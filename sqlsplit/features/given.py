"""`from_parts`: another tool's files as one log, in which each row has the part that it came in."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import accumulate
from typing import Any

import pyarrow as pa

from sqlsplit.core.errors import SplitError, SplitWarning
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.options import ReadOptions
from sqlsplit.core.split.state import Protocol, SplitState
from sqlsplit.readers.sources import for_typed, open_log


def joined(
    logs: Mapping[str, LogState], options: Mapping[str, Any], drawn_context: bool
) -> SplitState:
    engine = logs["train"].rows.duckdb("from_parts")
    log = _together(logs, options)
    log.refuse_column("drop_reason", "from_parts")
    ends = dict(zip(logs, accumulate(each.rows.size for each in logs.values()), strict=True))
    labelled = engine.view("given", "recipes.given_parts", events=log.events(), ends=ends)
    early = None
    if "validation" in logs:
        early = engine.view("context", "outcomes.likely_validation_context", labelled=labelled)
    values = {"labelled": labelled, "validation_context": early}
    assigned = engine.table("from_parts", "recipes.given_outcomes", **values)
    drawn = {"drawn_context": True} if drawn_context else {}
    protocol = Protocol("from_parts", {"validation": "validation" in logs, **drawn}, {})
    split = SplitState(log, protocol, assigned)
    if "context" in logs:
        if split.drawn_context or not log.has_times:
            engine.guard("checks/parts.shared_context", labelled=split.labelled())
        else:
            engine.guard("checks/parts.late_context", labelled=split.labelled(), new_users=False)
    return split.warn_if_empty()


def _together(logs: Mapping[str, LogState], options: Mapping[str, Any]) -> LogState:
    filled = {part: log for part, log in logs.items() if log.rows.size} or logs
    first = next(iter(filled.values()))
    for part, log in filled.items():
        if log.keys != first.keys:
            raise SplitError(
                f"The keys of {part} are {vars(log.keys)}, and those of {next(iter(filled))} "
                f"{vars(first.keys)}. Give all parts the same columns, with names=... for example."
            )
    columns = dict.fromkeys(name for log in filled.values() for name in log.rows.schema.names)
    schema = pa.schema(_field(name, filled, name == first.keys.time) for name in columns)

    def batches() -> Iterator[pa.RecordBatch]:
        for _, rows in (batch for log in filled.values() for batch in log.rows.batches()):
            own = dict(zip(rows.column_names, rows.columns, strict=True))
            whole = {name: own.get(name, pa.nulls(len(rows))) for name in columns}
            yield from pa.table(whole).cast(schema).to_batches()

    # One time column is parsed by now, while two come back as they were.
    spent = {"table", "filesystem", "connection", None if first.keys.clock else "time_format"}
    kept = {k: v for k, v in for_typed(options).items() if k not in spent}
    # A key that reading added is a column by now.
    kept["user"] = first.keys.user
    if "time" in kept and not first.keys.clock:
        kept["time"] = first.keys.time
    with warnings.catch_warnings():
        # Each part has warned of its own missing keys.
        warnings.simplefilter("ignore", SplitWarning)
        log = open_log(
            pa.RecordBatchReader.from_batches(schema, batches()), first.engine, ReadOptions.of(kept)
        )
    files = tuple(file for each in logs.values() for file in each.rows.files)
    stamps = {file: stamp for each in logs.values() for file, stamp in each.rows.stamps.items()}
    return replace(log, rows=replace(log.rows, files=files, stamps=stamps), source=first.source)


def _field(name: str, logs: Mapping[str, LogState], is_time: bool) -> pa.Field:
    """Types that do not meet become text, as when only one file has the id 007."""
    schemas = {part: log.rows.schema for part, log in logs.items() if name in log.rows.schema.names}
    kinds = {part: schema.field(name).type for part, schema in schemas.items()}
    each = [pa.schema([(name, kind)]) for kind in kinds.values()]
    try:
        return pa.unify_schemas(each, promote_options="permissive").field(0)
    except pa.ArrowException:
        if not is_time:
            return pa.field(name, pa.string())
    listed = ", ".join(f"{kind} in {part}" for part, kind in kinds.items())
    raise SplitError(f"The time {name!r} is {listed}. Convert it to one type.")
