"""Turns a template and Python values into SQL. All quoting happens here.

Whatever a template prints passes through `_quote`, so text is a literal unless its type says
otherwise: `Name` is an identifier, `Step` a table or view, and `Sql` is SQL already.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import cache, partial
from pathlib import Path
from typing import Literal

import jinja2
from markupsafe import Markup

Dialect = Literal["duckdb", "spark"]
Sql = Markup

_PACKAGE = Path(__file__).parent.parent
# The wheel carries sql/ inside the package; a checkout has it beside the package.
SQL_FOLDER = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


class Name(str):
    """A column or table name."""

    __slots__ = ()


@dataclass(frozen=True)
class Parameter:
    """An argument of a SQL macro: an expression whose value is unknown while rendering."""

    sql: str


@dataclass(frozen=True, eq=False)
class Step:
    """A named table or view in an engine. It is dropped once nothing refers to it."""

    name: str
    purpose: str
    kind: Literal["TABLE", "VIEW"]
    query: Query = field(repr=False)
    # What stands for the query in a script, if the rows come from Python or a scratch file.
    script: Query | None = None

    def scripted(self, script: Query) -> Step:
        """This step, with what stands for it in a script."""
        return replace(self, query=Query("", (self,)), script=script)

    def lineage(self) -> list[Step]:
        """Every step that this one is made from, in an order that can be run, then itself."""
        found: dict[Step, None] = {}

        def visit(step: Step) -> None:
            if step not in found:
                for earlier in (step.script or step.query).needs:
                    visit(earlier)
                found[step] = None

        visit(self)
        return list(found)


@dataclass(frozen=True)
class Query:
    sql: str
    needs: tuple[Step, ...] = ()


Keep = Callable[[str, Query], object]


@dataclass
class _Rendering:
    keep: Keep | None
    printed: dict[Step, None] = field(default_factory=dict)

    def query(self, sql: str) -> Query:
        words = set(re.findall(r"\w+", sql))
        return Query(sql.strip(), tuple(step for step in self.printed if step.name in words))


_rendering: ContextVar[_Rendering] = ContextVar("rendering")


def render(
    dialect: Dialect, template: str, values: Mapping[str, object], keep: Keep | None = None
) -> Query:
    """Render sql/<template>.sql.

    A block piped to `keep("purpose")` in the template is handed to `keep`, and stands for
    whatever that returns: a stored table in an engine, a CTE in a macro.
    """
    rendering = _Rendering(keep)
    token = _rendering.set(rendering)
    try:
        file, _, macro = template.partition(".")
        found = _environment(dialect).get_template(f"{file}.sql")
        return rendering.query(
            str(getattr(found.module, macro)(**values) if macro else found.render(values))
        )
    finally:
        _rendering.reset(token)


def keep_block(dialect: Dialect, sql: str, purpose: str) -> Sql:
    """The `keep` filter. It works only while a template renders."""
    rendering = _rendering.get()
    assert rendering.keep is not None
    return _quote(dialect, rendering.keep(purpose, rendering.query(str(sql))))


def _quote(dialect: Dialect, value: object) -> Sql:
    match value:
        case Markup():
            return value
        case jinja2.Undefined():
            return Sql(str(value))  # raises, and names the variable
        case Parameter():
            return Sql(value.sql)
        case Step():
            _rendering.get().printed[value] = None
            return Sql(value.name)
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
    if dialect == "spark":
        text = text.replace("\\", "\\\\")
    quoted = "'" + text.replace("'", "''") + "'"
    # Spelled out, a control character survives indentation and the CLI's line handling.
    spelled = re.sub(r"[\x00-\x1f]", lambda found: f"' || chr({ord(found[0])}) || '", quoted)
    return quoted if spelled == quoted else f"({spelled})"


@cache
def _environment(dialect: Dialect) -> jinja2.Environment:
    # With autoescape on, Jinja marks what a macro returns as Markup, which tells SQL from text.
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([SQL_FOLDER, SQL_FOLDER / "internal"]),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        finalize=partial(_quote, dialect),
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(keep=partial(keep_block, dialect), name=Name, sql=Sql)
    environment.tests.update(
        maybe=lambda value, *options: isinstance(value, Parameter) or value in options,
        given=lambda value: value is not None,
        parameter=lambda value: isinstance(value, Parameter),
    )
    environment.globals.update(
        spark=dialect == "spark",
        sql=lambda pattern, *values: Sql(pattern % tuple(_quote(dialect, v) for v in values)),
    )
    shared = [file.stem for file in (SQL_FOLDER / "shared").glob("*.sql")]
    environment.globals.update({name: _Shared(environment, name) for name in shared})
    return environment


@dataclass(frozen=True)
class _Shared:
    """The macros of sql/shared/<name>.sql, which every template can call without an import."""

    _environment: jinja2.Environment
    _name: str

    def __getitem__(self, macro: str) -> object:
        return getattr(self._environment.get_template(f"shared/{self._name}.sql").module, macro)
