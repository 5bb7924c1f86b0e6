"""Runs many queries in one process of the real DuckDB CLI."""

import re
from datetime import date, datetime, timedelta

import duckdb

_COLUMN_OPTIONS = {"user": "user_col", "item": "item_col", "time": "time_col"}


def literal(value):
    """A Python argument as a person would write it in SQL."""
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, timedelta):
        return f"INTERVAL '{value.days} days {value.seconds}.{value.microseconds:06} seconds'"
    if isinstance(value, datetime):
        return f"TIMESTAMP{'TZ' if value.tzinfo else ''} '{value}'"
    if isinstance(value, date):
        return f"DATE '{value}'"
    return "NULL" if value is None else str(value)


def call(macro, source, **arguments):
    """A query of a macro, from the arguments and reading options of its Python twin."""
    named = [f'"{_COLUMN_OPTIONS.get(k, k)}" := {literal(v)}' for k, v in arguments.items()]
    return f"FROM {macro}({', '.join([literal(str(source)), *named])})"


def outcomes(result):
    """The part or drop reason of each row that a protocol's macro returned."""
    assert not isinstance(result, str), result
    pairs = zip(result["split"].to_pylist(), result["drop_reason"].to_pylist(), strict=True)
    return [reason if part == "dropped" else reason or part for part, reason in pairs]


class Shell:
    """Tables go in and results come out through a database file, which keeps their types."""

    def __init__(self, duckdb_cli, folder):
        self._cli, self._database = duckdb_cli, folder / "shell.duckdb"
        self._tables, self._runs = {}, 0

    def table(self, rows, name=None):
        """Store an Arrow table for the next run, and return its name."""
        name = name or f"log_{self._runs}_{len(self._tables)}"
        self._tables[name] = rows
        return name

    def run(self, queries, **environment):
        """For each query its Arrow table, or the text of its error.

        A query may be a pair: statements to run first, then the query.
        """
        with duckdb.connect(self._database) as connection:
            for name, rows in self._tables.items():
                connection.from_arrow(rows).create(name)
        self._tables, self._runs = {}, self._runs + 1
        names = [f"result_{self._runs}_{number}" for number in range(len(queries))]
        script = [".read sql/sqlsplit.sql", f"ATTACH {literal(str(self._database))} AS db; USE db;"]
        script.append(".bail off")
        for name, query in zip(names, queries, strict=True):
            before, query = query if isinstance(query, tuple) else ("", query)
            script += [before, f"CREATE TABLE {name} AS {query};", "SELECT error('next query');"]
        finished = self._cli("\n".join(script), **environment)
        *errors, _ = re.split(r".*next query.*\n", finished.stderr)
        assert len(errors) == len(queries), finished.stderr
        with duckdb.connect(self._database, read_only=True) as connection:
            return [
                error.strip() or connection.table(name).to_arrow_table()
                for name, error in zip(names, errors, strict=True)
            ]
