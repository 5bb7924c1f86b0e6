"""Imports point one way along the stages, and only the engine talks to one."""

import re
import subprocess
import sys

import pytest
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
    "recipes",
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
    backward = [pair for pair in pairs if STAGES.index(pair[0]) < STAGES.index(pair[1])]
    # A split writes its own recipe, which names the protocols.
    assert backward == [("split", "recipes")]


def test_only_the_engine_imports_duckdb_or_spark():
    assert imports("(duckdb|pyspark)") == {("engine", "duckdb"), ("engine", "pyspark")}


def fresh(code):
    """What a new process prints."""
    return subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)


@pytest.mark.parametrize(
    "code", ["import sqlsplit", "from sqlsplit.command.main import main; main(['--help'])"]
)
def test_importing_and_help_load_no_dependency(code):
    loaded = "{'duckdb', 'pyarrow', 'jinja2'} & set(sys.modules)"
    assert fresh(f"import atexit, sys; atexit.register(lambda: print({loaded})); {code}").endswith(
        "set()\n"
    )


def test_what_was_imported_first_changes_no_name():
    code = """
import sqlsplit.audit.findings
from sqlsplit.protocols.running import PROTOCOLS
print(len(PROTOCOLS), type(sqlsplit.audit).__name__, "run" in dir(sqlsplit))
"""
    assert fresh(code) == "9 function True\n"


def test_type_checkers_see_every_export():
    import sqlsplit

    text = (ROOT / "sqlsplit" / "__init__.py").read_text("utf-8")
    typed = re.findall(r"^    from (\S+) import (\w+) as \2$", text, re.M)
    assert sorted(name for _, name in typed) == sorted(sqlsplit.__all__)
    assert [name for module, name in typed if getattr(sqlsplit, name).__module__ != module] == []
