"""An argument whose value a generated macro gets only when it is called.

A template may print it. Anything else that a template does with it, also in a macro that it
imports, is a question. That stops the rendering, so that no branch is taken on a guess.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Literal, NoReturn

from sqlsplit.core.engine.steps import Sql

# `x is none`, `x is used`, and all that needs the value itself.
Question = Literal["none", "used", "value"]
# These only lay text out.
_PRINTING = ("indent", "trim")


class UnansweredError(Exception):
    def __init__(self, name: str, question: Question) -> None:
        self.name, self.question = name, question


@dataclass(frozen=True, eq=False)
class Unknown:
    name: str
    sql: Sql
    # Every value that it can have, if they are few.
    choices: tuple[object, ...] = ()
    # It is read from a table, so DuckDB does not know it yet while it binds the call.
    from_rows: bool = False
    # What a condition tests in place of `sql`.
    tested: Sql | None = None
    answers: Mapping[str, bool] = field(default_factory=dict)

    def __str__(self) -> Sql:
        return self.sql

    __html__ = __str__

    def _need_value(self, *_: object) -> NoReturn:
        raise UnansweredError(self.name, "value")

    __bool__ = __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = _need_value
    __len__ = __iter__ = __contains__ = __getitem__ = __index__ = __neg__ = __pos__ = _need_value
    __add__ = __sub__ = __mul__ = __truediv__ = __floordiv__ = __mod__ = __pow__ = _need_value
    __radd__ = __rsub__ = __rmul__ = __rtruediv__ = __rfloordiv__ = __rmod__ = _need_value
    __rpow__ = _need_value

    def __getattr__(self, attribute: str) -> NoReturn:
        if attribute.startswith("_"):
            raise AttributeError(attribute)
        self._need_value()


def asking(name: str, function: Callable[..., Any]) -> Callable[..., Any]:
    """A Jinja test or filter that asks an `Unknown`, where it would have judged its type."""

    @wraps(function)
    def call(*values: Any, **named: Any) -> Any:
        for value in (*values, *named.values()):
            if isinstance(value, Unknown) and name not in _PRINTING:
                if name in value.answers:
                    return value.answers[name]
                question: Question = "none" if name == "none" else "used"
                raise UnansweredError(value.name, question if name == question else "value")
        return function(*values, **named)

    return call
