"""Renders the generated files under sql/ afresh."""

from sqlsplit.core.engine.templates import SQL_FOLDER
from sqlsplit.macros.dbt import package_files
from sqlsplit.macros.file import macro_file
from sqlsplit.macros.scripts import scripts


def generated() -> dict[str, str]:
    """Each file's text, by its path under sql/."""
    package = {f"dbt/{path}": text for path, text in package_files().items()}
    return {"sqlsplit.sql": macro_file(), **package, **scripts()}


if __name__ == "__main__":
    for path, text in generated().items():
        (SQL_FOLDER / path).write_text(text, encoding="utf-8", newline="\n")
