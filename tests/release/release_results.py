"""Runs a grid's calls through the public API, and boils each result down to a little JSON.

Later code may add keys to any dict here. Everything else must stay equal.
"""

import contextlib
import hashlib
import importlib
import inspect
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import warnings
from datetime import date, datetime, timedelta
from functools import partial
from pathlib import Path

import duckdb
import jinja2
import pyarrow as pa
import pyarrow.parquet as pq
import release_helpers
from release_helpers import figures, negatives, of_a_pair, without
from release_logs import ROOT, tables, write_files

import sqlsplit
from sqlsplit.command.main import main

RELEASES = ("a2bdbb2", "877eb1c")
CLI = shutil.which("duckdb", path=Path(sys.executable).parent) or shutil.which("duckdb")
PARTS = ("train", "validation", "test", "context", "dropped")
LOAD_MACROS = f".read '{(ROOT / 'sql/sqlsplit.sql').as_posix()}'"


def digest(value):
    data = value if isinstance(value, bytes) else json.dumps(value, default=str).encode()
    return hashlib.sha256(data).hexdigest()[:8]


def _type(kind):
    """The name of a list's inner field is DuckDB's choice."""
    return f"list<{_type(kind.value_type)}>" if pa.types.is_list(kind) else str(kind)


def _rows(table):
    """The count of rows, and a digest of the columns' names, types and values, in order."""
    columns = [
        [name, _type(c.type), (c.cast("int64") if pa.types.is_timestamp(c.type) else c).to_pylist()]
        for name, c in zip(table.column_names, table.columns, strict=True)
    ]
    return f"{table.num_rows} {digest(columns)}"


def plain(value):
    match value:
        case sqlsplit.Split():
            parts = [_rows(getattr(value, part)) for part in PARTS]
            return f"{'/'.join(part.split()[0] for part in parts)} {digest(parts)}"
        case sqlsplit.Log():
            return _rows(value.table)
        case sqlsplit.Audit():
            counts = {part: value.counts(part) for part in ("validation", "test")}
            return {"passed": value.passed, "truth": bool(value), **counts}
        case pa.Table():
            return _rows(value)
        case pa.Array() | pa.ChunkedArray():
            return _rows(pa.table({"values": value}))
        case duckdb.DuckDBPyRelation():
            rows = value.fetchall()
            return f"{len(rows)} {digest([value.columns, value.types, rows])}"
        case dict():
            return {key: plain(each) for key, each in value.items()}
        case list():
            return [plain(each) for each in value]
        case float():
            return round(value, 12)
        case date():
            return value.isoformat()
        case None | int() | str():
            return value
        case _ if hasattr(value, "toarray"):
            kind = f"{type(value).__name__} {value.dtype} {value.shape}"
            return f"{kind} {value.nnz} {digest(value.toarray().tolist())}"
    raise NotImplementedError(f"no way to record {value!r}")


def _file(path):
    """Parquet's bytes depend on the writer's version, so its rows stand for it."""
    if path.name == "manifest.json":
        manifest = json.loads(path.read_bytes())
        return without(manifest, "versions", "arrow_schema", "files", "sha256")
    if path.name == "outcomes.parquet":
        return _rows(pq.read_table(path, columns=["pos", "outcome", "assigned"]).sort_by("pos"))
    if path.suffix == ".parquet":
        return _rows(pq.read_table(path))
    if path.suffix == ".yaml":
        return "exists"
    data = path.read_bytes()
    return f"{len(data.splitlines())} {digest(data)}"


def _files(folder):
    paths = sorted(path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): _file(path) for path in paths}


def written(split, folder, *arguments, **options):
    split.write(folder, *arguments, **options)
    return _files(folder)


def _cli(text, *flags):
    command = [CLI, "-init", os.devnull, *flags]
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8")


def _keep(table, name):
    """Statements that leave a table's rows and SQL types for `_kept`."""
    types = f"SELECT column_name, column_type FROM (DESCRIBE {table})"
    return f"COPY {table} TO '{name}.parquet'; COPY ({types}) TO '{name}.types.parquet';"


def _kept(name, shown=_rows):
    types = pq.read_table(f"{name}.types.parquet").to_pylist()
    columns = ", ".join(" ".join(column.values()) for column in types)
    rows = shown(pq.read_table(f"{name}.parquet"))
    return f"{rows} ({columns})" if isinstance(rows, str) else rows | {"columns": columns}


def _script(text, **files):
    before = [f"CREATE TABLE {name} AS FROM '{file}';" for name, file in files.items()]
    after = ["CREATE TABLE kept AS FROM split;", _keep("kept", "script")]
    finished = _cli("\n".join([*before, text, *after]), "-bail")
    return finished.stderr if finished.returncode else _kept("script")


def script(split, **files):
    """The rows that `split.sql` gives in the CLI."""
    return _script(split.sql, **files)


def _python(calls, logs):
    names = {name: getattr(sqlsplit, name) for name in sqlsplit.__all__} | logs
    names |= vars(release_helpers)
    names |= {each.__name__: each for each in [written, script, date, datetime, timedelta]}
    for call in calls:
        try:
            yield call, plain(eval(call, names))
        except sqlsplit.SplitError as error:
            yield call, Refusal("SplitError", error)
        except Exception as error:
            yield call, Refusal(type(error).__name__, error)


class Refusal(str):
    """Equal by the error's type alone. A failing test shows the message too."""

    def __new__(cls, kind, message):
        self = super().__new__(cls, f"raises {kind}")
        self.message = message
        return self

    def __repr__(self):
        return f"{self} ({self.message})"


# How to record the macros whose rows a plain digest does not suit.
_SHOWN = {
    "evaluate": lambda table: plain(figures(table)),
    "negatives": lambda table: _rows(negatives(table)),
}


def _macros(calls, logs, further_tables):
    lines = [".bail on", LOAD_MACROS]
    lines += [f"CREATE TABLE {name} AS FROM '{name}.parquet';" for name in logs]
    lines += [further_tables] * any("'labelled'" in call for call in calls) + [".bail off"]
    for number, call in enumerate(calls):
        name = f"result_{number}"
        lines += [f"CREATE TABLE {name} AS FROM {call}; {_keep(name, name)}"]
        lines += ["SELECT error('next call');"]
    stderr = _cli("\n".join(lines)).stderr
    *errors, _ = re.split(r".*next call.*\n", stderr)
    assert len(errors) == len(calls), stderr
    for number, (call, error) in enumerate(zip(calls, errors, strict=True)):
        if Path(f"result_{number}.types.parquet").exists():
            yield call, _kept(f"result_{number}", _SHOWN.get(call.partition("(")[0], _rows))
        else:
            ours = "Error: sqlsplit:" in error
            yield call, Refusal("sqlsplit's error" if ours else "DuckDB's error", error.strip())


def _command(call):
    words, out, threads = shlex.split(call), io.StringIO(), pa.cpu_count()
    try:
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(io.StringIO()):
            status = main(words)
    except SystemExit as stop:
        status = stop.code or 0
    finally:
        pa.set_cpu_count(threads)
    result, text = {"status": status}, out.getvalue()
    if status not in (0, 1):
        return result
    if "--json" in words:
        printed = json.loads(text, object_hook=lambda each: without(each, "notes"))
        if words[0] == "evaluate":
            printed["table"] = of_a_pair(printed["table"])
        result["json"] = plain(printed)
    if "--out" in words:
        result["files"] = _files(words[words.index("--out") + 1])
    if "--report" in words:
        result["report"] = "<html" in Path(words[words.index("--report") + 1]).read_text("utf-8")
    if "--sql" in words:
        result["script"] = _script(text)
    if "--help" in words:
        spellings = " ".join(re.findall(r"^  (-.*?)(?:  |$)", text, re.M))
        result["flags"] = dict.fromkeys(sorted(re.findall(r"(?<!\S)-[\w-]+", spellings)), 1)
    if call == "macros":
        result["is the file"] = text == (ROOT / "sql/sqlsplit.sql").read_text("utf-8")
    return result


def _commands(calls, _):
    for call in calls:
        try:
            yield call, _command(call)
        except Exception as error:
            yield call, Refusal(type(error).__name__, error)


def _macro_parameters(_):
    """By position, so that new ones may only follow."""
    query = """
        SELECT function_name, array_to_string(parameters, ' ') FROM duckdb_functions()
        WHERE function_type = 'table_macro' AND NOT internal
            AND NOT starts_with(function_name, 'sqlsplit_')
        ORDER BY ALL;
    """
    for line in _cli(f"{LOAD_MACROS}\n{query}", "-csv", "-noheader").stdout.splitlines():
        name, parameters = line.split(",")
        yield name, {str(place): each for place, each in enumerate(parameters.strip('"').split())}


def _dbt_parameters(_):
    """By position too, and with their defaults."""
    opening = r"\{%-?\s*(?:macro|test)\s+([a-z]\w*)(\(.*?\))\s*-?%\}"
    for file in sorted((ROOT / "sql/dbt/macros").rglob("*.sql")):
        for name, listed in re.findall(opening, file.read_text("utf-8"), re.S):
            [macro] = jinja2.Environment().parse(f"{{% macro m{listed} %}}{{% endmacro %}}").body
            found = [each.name for each in macro.args]
            for place, default in enumerate(macro.defaults, len(found) - len(macro.defaults)):
                found[place] += f"={default.as_const()!r}"
            yield name, {str(place): each for place, each in enumerate(found)}


def groups(release):
    """For each group of a release's grid, the function that runs it on the logs."""
    grid = importlib.import_module(f"grid_{release}")
    parameters = {"macros": _macro_parameters, "dbt": _dbt_parameters}
    return {
        f"{face}.{name}": partial(runner, calls)
        for face, runner, named in [
            ("python", _python, grid.PYTHON),
            ("macros", partial(_macros, further_tables=grid.MACRO_TABLES), grid.MACROS),
            ("command", _commands, grid.COMMANDS),
        ]
        for name, calls in named.items()
    } | {f"{face}.parameters": parameters[face] for face in grid.PARAMETERS}


def record_of(release):
    return Path(__file__).with_name(f"results_{release}.json")


def results(release, group, folder):
    """Each call of a group, with its result."""
    with contextlib.chdir(folder), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        logs = tables()
        write_files(logs)
        return dict(groups(release)[group](logs))


def signatures():
    """Each public name, with its parameters' names, kinds and defaults if it is a function."""
    members = {name: getattr(sqlsplit, name) for name in sqlsplit.__all__}
    for owner in sorted({"Audit", "Comparison", "Log", "Split"} & set(members)):
        public = [name for name in dir(members[owner]) if not name.startswith("_")]
        members |= {f"{owner}.{name}": getattr(members[owner], name) for name in public}
    return {
        name: [
            [each.name, each.kind.name, None if each.default is each.empty else repr(each.default)]
            for each in inspect.signature(member).parameters.values()
        ]
        if inspect.isfunction(member)
        else None
        for name, member in members.items()
    }
