"""Imports point one way along the stages, and only the engine talks to one."""

import re

from pages import ROOT

STAGES = [
    "version",
    "words",
    "errors",
    "engine",
    "arguments",
    "source",
    "rules",
    "log",
    "parts",
    "audit",
    "evaluation",
    "store",
    "export",
    "plot",
    "split",
    "protocols",
    "macros",
    "command",
]


def imports(pattern):
    """Each stage, with what its files import."""
    return {
        (stage, found)
        for file in (ROOT / "sqlsplit").rglob("*.py")
        for stage in [file.relative_to(ROOT / "sqlsplit").parts[0].removesuffix(".py")]
        if not stage.startswith("__")
        for found in re.findall(rf"^ *(?:from|import) {pattern}", file.read_text("utf-8"), re.M)
    }


def test_no_stage_imports_a_later_one():
    pairs = imports(r"sqlsplit\.(\w+)")
    assert ("split", "parts") in pairs
    assert [pair for pair in pairs if STAGES.index(pair[0]) < STAGES.index(pair[1])] == []


def test_only_the_engine_imports_duckdb_or_spark():
    assert imports("(duckdb|pyspark)") == {("engine", "duckdb"), ("engine", "pyspark")}
