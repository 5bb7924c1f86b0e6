"""Rewrites QUALIFY as a subquery, for a Spark before 4.3."""

from __future__ import annotations

from sqlsplit.core.errors import missing_extra

try:
    from sqlglot import exp, parse_one
    from sqlglot.transforms import eliminate_qualify
except ImportError:
    raise missing_extra("This version of Spark", "sqlglot", "spark") from None

# Spark's SQL, with QUALIFY, and with a CAST that stays one.
_DIALECT = "databricks"


def without_qualify(sql: str) -> str:
    tree = parse_one(sql, _DIALECT)
    for clause in reversed(list(tree.find_all(exp.Qualify))):
        select = clause.parent
        assert isinstance(select, exp.Select)
        outer = eliminate_qualify(select.copy())
        if select.is_star:
            # The subquery's star has every column already.
            outer.set("expressions", [exp.Star()])
        if select is tree:
            tree = outer
        else:
            select.replace(outer)
    return tree.sql(_DIALECT, comments=False)
