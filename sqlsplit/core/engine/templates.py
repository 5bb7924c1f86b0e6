"""Turns a template and Python values into SQL. All quoting happens here.

What is written in a template is SQL, also inside Jinja's quotes. What comes from Python passes
through `_quote`, so that no template can forget to.

"folder/file" names sql/folder/file.sql or the same under sql/internal/, and "folder/file.name" the
Jinja macro `name` in it.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from contextvars import ContextVar
from decimal import Decimal
from functools import cache, partial
from pathlib import Path
from typing import Any, Literal

import jinja2
from jinja2 import meta, nodes
from jinja2.visitor import NodeTransformer

from sqlsplit.core.engine.steps import Name, Query, Shortcut, Sql, Step

Dialect = Literal["duckdb", "spark"]
Naming = Callable[[Step | Shortcut | Query], str]

_PACKAGE = Path(__file__).parents[2]
# The wheel carries sql/ inside the package; a checkout has it beside the package.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"
SOURCES = jinja2.FileSystemLoader([SQL_FOLDER, SQL_FOLDER / "internal"])
# What is no template, or one of the generator's, which has filters of its own.
_NOT_COMPILED = ("dbt/", "scripts/", "sqlsplit.sql", "macros/", "internal/macros/")
# Only a wheel has this folder, and only the Jinja that compiled it reads it.
_COMPILED = f"compiled/jinja-{jinja2.__version__}"

_naming: ContextVar[Naming] = ContextVar("naming")


def render(dialect: Dialect, template: str, values: Mapping[str, object]) -> Query:
    """A template as an engine runs it."""
    inputs: dict[Step, None] = {}

    def naming(value: Step | Shortcut | Query) -> str:
        if isinstance(value, Query):
            inputs.update(dict.fromkeys(value.inputs))
            return f"(\n{value.sql}\n)"
        if isinstance(value, Shortcut):
            return value.fast
        inputs[value] = None
        return value.name

    return Query(template, values, spell(dialect, template, values, naming), tuple(inputs))


def spell(dialect: Dialect, template: str, values: Mapping[str, object], naming: Naming) -> str:
    """A template's SQL, in which `naming` says what stands for each step and shortcut."""
    file, _, macro = template.partition(".")
    token = _naming.set(naming)
    try:
        found = _template(dialect, file)
        return str(
            getattr(found.module, macro)(**values) if macro else found.render(values)
        ).strip()
    finally:
        _naming.reset(token)


def expression(dialect: Dialect, template: str, /, **values: object) -> Sql:
    """A template that needs no step, as a blank for another."""
    return Sql(render(dialect, template, values).sql)


@cache
def blanks(template: str) -> tuple[str, ...]:
    """The names of the values that a template takes."""
    file, _, macro = template.partition(".")
    if macro:
        return tuple(getattr(_template("duckdb", file).module, macro).arguments)
    tree = _parsed(file)
    own = {node.name for node in tree.find_all(nodes.Name) if node.ctx != "load"}
    return tuple(sorted(meta.find_undeclared_variables(tree) - own))


def compile_all(package: Path) -> None:
    """For a wheel: compiling the templates takes longer than splitting a small log."""
    environment_of("duckdb").overlay(loader=SOURCES).compile_templates(
        package / _COMPILED,
        filter_func=lambda name: name.endswith(".sql") and not name.startswith(_NOT_COMPILED),
        zip=None,
        ignore_errors=False,
    )


def _template(dialect: Dialect, file: str) -> jinja2.Template:
    return environment_of(dialect).get_template(f"{file}.sql")


@cache
def _parsed(file: str) -> nodes.Template:
    environment = environment_of("duckdb")
    return environment.parse(SOURCES.get_source(environment, f"{file}.sql")[0])


def _quote(dialect: Dialect, value: object) -> Sql:
    match value:
        case Sql():
            return value
        case jinja2.Undefined():
            return Sql(str(value))  # raises, and names the variable
        case Step() | Shortcut() | Query():
            return Sql(_naming.get()(value))
        case Name():
            mark = "`" if dialect == "spark" else '"'
            return Sql(mark + value.replace(mark, mark * 2) + mark)
        case str() | Path():
            return Sql(_text(dialect, str(value)))
        case None:
            return Sql("NULL")
        case bool():
            return Sql("true" if value else "false")
        case int() | Decimal():
            digits = f"{Decimal(value):f}"
            return Sql(f"({digits})" if value < 0 else digits)
        case float():
            return Sql(f"CAST('{value!r}' AS DOUBLE)")
        case list() | tuple():
            return Sql(", ".join(_quote(dialect, element) for element in value))
    raise TypeError(f"cannot write {value!r} in SQL")


def _text(dialect: Dialect, text: str) -> str:
    # Spark 3.5 reads a doubled quote as the end of one literal and the start of another.
    escaped = re.sub(r"['\\]", r"\\\g<0>", text) if dialect == "spark" else text.replace("'", "''")
    quoted = f"'{escaped}'"
    # Spelled out, a control character survives indentation and the CLI's line handling.
    spelled = re.sub(r"[\x00-\x1f]", lambda found: f"' || chr({ord(found[0])}) || '", quoted)
    return quoted if spelled == quoted else f"({spelled})"


class _StringsAsSql(NodeTransformer):
    def visit_Const(self, node: nodes.Const) -> nodes.Expr:
        if not isinstance(node.value, str):
            return node
        return nodes.MarkSafe(node, lineno=node.lineno, environment=node.environment)


class _Environment(jinja2.Environment):
    def compile(self, source: Any, *arguments: Any, **options: Any) -> Any:
        return super().compile(_StringsAsSql().visit(self.parse(source)), *arguments, **options)


class _Bytecode(jinja2.FileSystemBytecodeCache):
    """In a checkout, templates are compiled once for each text, into Python's own cache folder."""

    def __init__(self) -> None:
        super().__init__(str(Path(__file__).with_name("__pycache__")))

    def dump_bytecode(self, bucket: Any) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)

    def get_source_checksum(self, source: str) -> str:
        """What this file says of quoting is compiled in too."""
        stamp = f"{jinja2.__version__} {Path(__file__).stat().st_mtime_ns}"
        return super().get_source_checksum(stamp + source)


@cache
def environment_of(dialect: Dialect) -> jinja2.Environment:
    # With autoescape on, Jinja marks what a macro returns as Markup, which tells SQL from text.
    environment = _Environment(
        loader=jinja2.ChoiceLoader([jinja2.ModuleLoader(_PACKAGE / _COMPILED), SOURCES]),
        bytecode_cache=_Bytecode(),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        finalize=partial(_quote, dialect),
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    # `x is used` guards SQL that does nothing at 0 or NULL, so the macro file may always have it.
    environment.tests.update(used=operator.truth)
    environment.globals.update(spark=dialect == "spark")
    return environment
