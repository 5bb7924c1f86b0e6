from pathlib import Path

from sqlsplit.macros.file import macro_file


def test_the_committed_macro_file_is_what_the_templates_render():
    committed = (Path(__file__).parents[2] / "sql/sqlsplit.sql").read_text(encoding="utf-8")
    fresh = committed == macro_file()
    assert fresh, "stale: run `sqlsplit macros > sql/sqlsplit.sql`"
