"""Renders the generated files of the dbt package. The others in sql/dbt/ are written by hand."""

from __future__ import annotations

from sqlsplit.macros.file import macro_file
from sqlsplit.macros.listing import MACROS, NOTE

# How many of each macro's first arguments are tables.
_TABLES = {
    **{macro.rule.name: 1 for macro in MACROS},
    **{"fingerprint": 1, "from_column": 1, "task": 1},
    **{"baseline": 2, "score": 3, "evaluate": 3, "difference": 2},
}


def package_files() -> dict[str, str]:
    """Each file's text, by its path in the package."""
    steps = [
        f"{{% macro {name}() %}}{{{{ sqlsplit._call({name!r}, {tables}, varargs, kwargs) }}}}"
        "{% endmacro %}"
        for name, tables in _TABLES.items()
    ]
    copy = [
        "{% macro _macro_file() %}{% raw %}",
        macro_file(persistent=True),
        "{% endraw %}{% endmacro %}",
    ]
    files = {"macros/steps.sql": steps, "macros/macro_file.sql": copy}
    return {path: "\n".join([f"{{# {NOTE} #}}", *lines, ""]) for path, lines in files.items()}
