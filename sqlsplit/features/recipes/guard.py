"""Holds a stranger's SQL to the log's own columns. DuckDB's parser says what the SQL is, and only
what is listed here passes: to the parser, `current_setting` is a function like any other."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sqlsplit.core.engine.duck import DuckDB
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.state import LogState
from sqlsplit.features.recipes.steps import Call

_SYNTAX = (
    "between case cast column_ref comparison conjunction constant function operator type window"
)

# Each computes on its arguments alone, and gives the same result for the same rows.
_FUNCTIONS = """
    + - * / // % ** ^ & | << >> || ^@ ~~ !~~ ~~* !~~* ~~~ if ifnull nullif greatest least
    abs sign round trunc floor ceil ceiling sqrt pow power exp ln log log2 log10 mod xor
    isnan isinf isfinite
    length len strlen lower upper lcase ucase trim ltrim rtrim left right substr substring reverse
    concat concat_ws replace contains starts_with ends_with prefix suffix instr strpos position
    split_part string_split str_split split strip_accents md5 sha256
    like_escape not_like_escape ilike_escape not_ilike_escape
    regexp_matches regexp_full_match regexp_extract regexp_replace
    year quarter month week day hour minute second dayofweek dayofmonth dayofyear isodow isoyear
    weekday weekofyear yearweek last_day date_part datepart date_trunc datetrunc date_diff datediff
    date_add date_sub time_bucket timezone strftime strptime try_strptime make_date make_time
    make_timestamp to_timestamp epoch epoch_ms epoch_us epoch_ns to_years to_quarters to_months
    to_weeks to_days to_hours to_minutes to_seconds to_milliseconds to_microseconds
    row list_value list_contains list_has list_has_any list_has_all list_extract array_length
    struct_extract
    row_number rank dense_rank percent_rank cume_dist ntile lag lead first_value last_value
    nth_value first last count count_star count_if countif sum avg mean min max median quantile_cont
    quantile_disc stddev stddev_pop stddev_samp variance var_pop var_samp bool_and bool_or arg_min
    arg_max min_by max_by
"""

# Another type may make DuckDB fetch an extension. From 2.0 on, the parser keeps an alias as it is.
_TYPES = """
    null boolean bool tinyint smallint integer int bigint long hugeint utinyint usmallint
    uinteger ubigint uhugeint float real double decimal numeric varchar char text string date time
    timestamp datetime timestamptz timestamp_with_time_zone timestamp_s timestamp_ms timestamp_ns
    interval uuid list
    logical int1 int2 int4 int8 int16 int32 int64 int128 uint8 uint16 uint32 uint64 uint128 short
    integral signed oid float4 float8 dec bpchar nvarchar timestamp_us guid
"""

# What `where` and `derive` see besides the log's columns.
_OFFERED = ("input_row", "user_id", "item_id", "timestamp")


def columns_of(log: LogState) -> list[str]:
    return [*log.rows.schema.names, *_OFFERED]


def check_steps(steps: Sequence[Call], log: LogState) -> None:
    """Each step's SQL may read the log's columns, and those that earlier steps added."""
    columns = columns_of(log)
    for step in steps:
        for name, sql in step.sql.items():
            check(sql, columns, log.engine.dialect)
            columns += [name] if name in step.new_columns else []
        columns += ["session_id"] if step.name == "sessionize" else []


def columns_read(sql: str) -> list[str]:
    """The names that an expression reads. Raises if it does anything but compute on them."""
    nodes = list(_nodes(_expression(sql)))
    for node in nodes:
        if "class" in node and node["class"].lower() not in _SYNTAX.split():
            raise _refusal(sql, f"has a {node['class'].lower().replace('_', ' ')}")
        if (schema := node.get("schema", "main")) != "main" or "catalog" in node:
            raise _refusal(sql, f"reaches into {schema!r}")
        if (name := node.get("function_name")) and name.lower() not in _FUNCTIONS.split():
            raise _refusal(sql, f"calls {name}, which is not among the allowed functions")
        kind = node.get("type_name") or node.get("id")
        if kind and kind.lower().replace(" ", "_") not in _TYPES.split():
            raise _refusal(sql, "casts to a type that is not among the allowed ones")
    return [node["column_names"][0] for node in nodes if "column_names" in node]


def check(sql: str, columns: Collection[str], dialect: str) -> None:
    """A name that is no column may still mean something: `current_user` does."""
    known = {column.lower() for column in columns}
    for name in columns_read(sql):
        if name.lower() not in known:
            raise _refusal(sql, f"reads {name!r}, which is not a column of the log")
    if dialect == "spark" and "\\" in sql:
        raise _refusal(sql, "has a backslash, after which Spark may end a string elsewhere")


def _expression(sql: str) -> Any:
    """If it parses both bare and in brackets, it cannot close a bracket that a template opened."""
    [found] = DuckDB().records("recipes.syntax", bare=f"SELECT {sql}", enclosed=f"SELECT ({sql}\n)")
    try:
        bare, enclosed = json.loads(found["bare"]), json.loads(found["enclosed"])
    except RecursionError:
        raise _refusal(sql, "is nested too deeply") from None
    except ValueError:
        raise _refusal(sql, "has a constant that is not text in UTF-8") from None
    for tree in (enclosed, bare):
        if tree["error"]:
            raise SplitError(f"{sql!r} is not one SQL expression: {tree['error_message']}")
    return enclosed["statements"][0]["node"]["select_list"]


def _nodes(tree: object) -> Iterator[dict[str, Any]]:
    """Every object of the tree, each before those within it."""
    waiting = [tree]
    while waiting:
        if isinstance(each := waiting.pop(), dict):
            yield each
            waiting += each.values()
        elif isinstance(each, list):
            waiting += each


def _refusal(sql: str, fault: str) -> SplitError:
    return SplitError(
        f"{sql!r} {fault}. Stored SQL may only compute on the log's own columns. If you have "
        "read it and trust it, pass trusted=True (--trusted)."
    )
