"""Renders the generated files under sql/ afresh."""

from sqlsplit.core.engine.templates import SQL_FOLDER
from sqlsplit.macros.dbt import package_files
from sqlsplit.macros.file import macro_file

if __name__ == "__main__":
    files = {f"dbt/{path}": text for path, text in package_files().items()}
    for path, text in (files | {"sqlsplit.sql": macro_file()}).items():
        (SQL_FOLDER / path).write_text(text, encoding="utf-8", newline="\n")
