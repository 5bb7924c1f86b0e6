"""Runs the examples of a Markdown page as a reader would, from the top of a clone."""

import contextlib
import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# How the README's first command begins. test_installing.py runs it whole.
INSTALL = "python3 -m venv .venv && .venv/bin/pip install -q . && .venv/bin/"


def copy_project(folder):
    for name in ("sqlsplit", "sql", "docs"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    return folder


def blocks(page):
    """Each block's language and code, and the `text` block right after it, which is its output."""
    pattern = r"^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?"
    return re.findall(pattern, page.read_text(encoding="utf-8"), re.M | re.S)


def run_sh(code, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    # The checkout must not stand in for the copy under test, but another DuckDB release may.
    others = [
        p for p in os.environ.get("PYTHONPATH", "").split(os.pathsep) if Path(p).resolve() != ROOT
    ]
    environment = os.environ | {"PATH": path, "PYTHONPATH": os.pathsep.join(others)}
    finished = subprocess.run(
        ["sh", "-ec", code], cwd=folder, env=environment, capture_output=True, text=True
    )
    assert finished.returncode == 0, f"{code}\n{finished.stdout}{finished.stderr}"
    return finished.stdout


def run_page(page, folder, duckdb_cli):
    """Python blocks share their names, and SQL blocks their session. Nothing is installed."""
    names, script = {}, []
    for language, code, shown in blocks(page):
        if language == "python":
            with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()) as output:
                exec(compile(code, page.name, "exec"), names)
            assert not shown or output.getvalue() == shown
        # The test command cannot run itself; .ci/run does.
        elif language == "sh" and "pytest" not in code:
            assert shown in run_sh(code.removeprefix(INSTALL), folder)
        elif language == "sql":
            script.append(code)
    if script:
        finished = duckdb_cli("".join(script), cwd=folder)
        assert (finished.returncode, finished.stderr) == (0, "")
