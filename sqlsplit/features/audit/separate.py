"""What can go wrong unseen when a split comes as separate parts."""

from __future__ import annotations

from collections.abc import Mapping

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.engine.steps import Name
from sqlsplit.core.errors import refuse
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.types import is_text


def check_parts(logs: Mapping[str, LogState]) -> None:
    _refuse_twin_ids(logs)
    _refuse_histories(logs["train"])


def _refuse_twin_ids(logs: Mapping[str, LogState]) -> None:
    """Each part was read alone, so 6 in one and 6.0 in another have not met yet."""
    first = logs["train"]
    if not isinstance(first.engine, DuckDB) or first.options.get("exact_ids"):
        return
    for role in ("user", "item"):
        kinds = (log.rows.schema.field(getattr(log.keys, role)).type for log in logs.values())
        if any(map(is_text, kinds)):
            parts = {part: (log.events(), log.draw_keys()) for part, log in logs.items()}
            ids = first.engine.view("ids", "parts.ids", parts=parts, role=role)
            values = {"events": ids, "id": Name("id"), "column": getattr(first.keys, role)}
            first.engine.guard("checks/keys.twin_ids", **values)


def _refuse_histories(train: LogState) -> None:
    """RecBole's sequential files have a row for each target, with the earlier items beside it."""
    lists = f"{train.keys.item.partition(':')[0]}_list"
    for column in train.rows.schema.names:
        if column.partition(":")[0] == lists:
            refuse(
                f"The column {column!r} seems to hold each row's history, which is not read, so "
                "items that have no row of their own, such as each user's first, are missing. "
                "Split the raw log, or add a train row for each such item and leave the column out."
            )
