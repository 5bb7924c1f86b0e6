"""The package works outside the checkout, with only its three dependencies."""

import json
import subprocess
import sys
import venv

import pytest
from pages import INSTALL, ROOT, blocks, copy_project, run_sh


def test_the_first_command_of_the_readme(tmp_path):
    _, command, _ = blocks(ROOT / "README.md")[0]
    assert command.startswith(INSTALL)
    assert "dropped: 4 short_user" in run_sh(command, copy_project(tmp_path))


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_package_splits_movielens(way, data, tmp_path):
    clone, python = copy_project(tmp_path / "clone"), tmp_path / "env" / "bin" / "python"
    if way == "wheel":
        run_sh(f"'{sys.executable}' -m pip wheel -q --no-deps -w dist .", clone)
        [package] = (clone / "dist").glob("*.whl")
    else:
        commit = "git -c user.name=test -c user.email=test@example.com commit -qm test"
        run_sh(f"git init -q && git add . && {commit}", clone)
        package = f"git+{clone.as_uri()}"
    venv.create(tmp_path / "env")
    pip = f"'{sys.executable}' -m pip --python '{python}'"
    run_sh(f"{pip} install -q --no-compile '{package}'", tmp_path)
    clone.rename(tmp_path / "gone")

    def command(*words):
        program = python.with_name("sqlsplit")
        return subprocess.check_output([program, *words], cwd=tmp_path, text=True)

    listed = json.loads(run_sh(f"{pip} list --format json", tmp_path))
    installed = {each["name"].lower() for each in listed}
    assert installed == {"sqlsplit", "duckdb", "pyarrow", "jinja2", "markupsafe"}
    ratings = data / "ml-latest-small" / "ratings.csv"
    extras = ["--drop-cold", "--out", "out", "--report", "report.html", "--json"]
    parts = json.loads(command("leave-last-out", ratings, *extras))["parts"]
    assert (parts["train"]["rows"], parts["test"]["rows"]) == (100_226, 587)
    assert command("macros") == (ROOT / "sql" / "sqlsplit.sql").read_text("utf-8")
    [folder] = (tmp_path / "env").glob("lib/*/site-packages/sqlsplit")
    assert list(folder.glob("compiled/*/*.py"))
    assert (folder / "py.typed").exists()
    assert (folder / "sql" / "sqlsplit.sql").exists()
