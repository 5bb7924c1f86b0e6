"""The functions that the grids' Python calls use, to make an argument or to pick from a result."""

import tomllib
import warnings
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import scipy.sparse

import sqlsplit


def without(mapping, *keys):
    return {key: value for key, value in mapping.items() if key not in keys}


def summary(split):
    """Its notes are prose."""
    return without(split.summary(), "notes")


def negatives(table):
    """The order within a list of negatives means nothing."""
    field = table.schema.field("negatives")
    lists = pa.array([sorted(each) for each in table["negatives"].to_pylist()], field.type)
    return table.set_column(table.column_names.index("negatives"), field, lists)


def candidates(drawn):
    return pa.Table.from_pylist(
        [
            {key: row[key] for key in ("target_id", "user_id")}
            | {"item_id": item, "score": item * 37 % 11}
            for row in drawn.to_pylist()
            for item in [row["item_id"], *row["negatives"]]
        ]
    )


# DuckDB 1.4 closes a connection that only a relation refers to.
CONNECTIONS = []


def connected(table):
    CONNECTIONS.append(connection := duckdb.connect())
    connection.from_arrow(table).create("log")
    return connection


def warns(call):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        call()
    return any(issubclass(each.category, sqlsplit.SplitWarning) for each in caught)


def damaged(name):
    path = Path(name)
    path.write_bytes(path.read_bytes() + b"\n")
    return path.parent


def to_table(split):
    connection = connected(split.train)
    split.to_table("log", overwrite=True, connection=connection)
    return connection.table("log")


def recipe(split, name):
    """Saves the recipe, and gives what it says."""
    Path(name).write_text(text := split.recipe(), "utf-8")
    return tomllib.loads(text)


def table_in(markdown):
    return [line for line in markdown.splitlines() if line.startswith("|")]


def figures(table):
    """A table in full, since a digest of floats would allow no rounding."""
    columns = ", ".join(f"{field.name} {field.type}" for field in table.schema)
    return {"columns": columns, "rows": [list(row.values()) for row in table.to_pylist()]}


def of_a_pair(rows):
    """A comparison's rows, with their `p_value` only if there is one pair of models to test."""
    several = len({row["model"] for row in rows}) > 2
    return [without(row, "p_value") if several else row for row in rows]


def compared(comparison):
    rows = [list(row.values()) for row in of_a_pair(comparison.table.to_pylist())]
    return figures(comparison.table) | {"rows": rows, "users": comparison.users}


def retyped(table, **types):
    return table.cast(pa.schema([(f.name, types.get(f.name, f.type)) for f in table.schema]))


def by_target(part, salt=3):
    """Scores of 30 items for each row of a part. Some tie."""
    return pa.Table.from_pylist(
        [
            {"target_id": target, "user_id": user, "item_id": item}
            | {"score": (target * salt + item * (salt + 8)) % 23 - item // 4}
            for target, user in enumerate(part["user_id"].to_pylist())
            for item in range(1, 31)
        ]
    )


def model(split, salt=3):
    """A function from an encoded split's users to a score for each item index. Some tie."""
    items = np.arange(max(split.item_map["index"].to_pylist()) + 1)
    return lambda users: (np.asarray(users, "int64")[:, None] * salt + items * 17) % 23 / 4


def sparse(array):
    return scipy.sparse.csr_array(array)
