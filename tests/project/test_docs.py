"""The manual runs, links to what exists, and covers everything that is exported."""

import argparse
import doctest
import inspect
import re
import zipfile

import pytest
from pages import PAGES, ROOT, blocks, copy_project, run_page

import sqlsplit
from sqlsplit.command.parser import build
from sqlsplit.core.rows.options import OPTIONS
from sqlsplit.front import PROTOCOLS


def text(name):
    return (ROOT / "docs" / name).read_text(encoding="utf-8")


def case(page):
    """A page is slow if it starts many processes."""
    slow = page.stem in ("audit", "command", "comparing", "nightly", "sql")
    return pytest.param(page, id=page.name, marks=[pytest.mark.slow] * slow)


@pytest.mark.parametrize(
    "page", [case(page) for page in PAGES if page.stem not in ("spark", "tutorial")]
)
def test_the_examples_run(page, tmp_path, duckdb_cli):
    run_page(page, copy_project(tmp_path), duckdb_cli)


@pytest.mark.slow
def test_the_tutorial_runs_on_movielens(data, tmp_path):
    pytest.importorskip("scipy")
    with zipfile.ZipFile(tmp_path / "ml-latest-small.zip", "w") as archive:
        for file in (data / "ml-latest-small").iterdir():
            archive.write(file, file.relative_to(data))
    run_page(ROOT / "docs" / "tutorial.md", tmp_path, None)


CLASSES = sqlsplit.Log, sqlsplit.Split, sqlsplit.Task, sqlsplit.Audit, sqlsplit.Comparison
CALLS = {
    f"{owner.__name__}.{name}": getattr(owner, name)
    for owner in (sqlsplit, *CLASSES)
    for name in dir(owner)
    if not name.startswith("_") and inspect.isfunction(getattr(owner, name))
}


@pytest.mark.parametrize("name", CALLS)
def test_help_shows_every_argument_and_an_example_that_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    signature, help = inspect.signature(CALLS[name]), inspect.getdoc(CALLS[name])
    arguments = set(signature.parameters) - {"self", "options"}
    arguments |= set(OPTIONS) if "options" in signature.parameters else set()
    assert arguments <= set(re.findall(r"^    (\w+): ", help, re.M))
    example = doctest.DocTestParser().get_doctest(help, {"sqlsplit": sqlsplit}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_readme_does_one_job_in_python_and_in_sql(duckdb_cli):
    names, script = {}, ""
    for language, code, _ in blocks(PAGES[0]):
        if language == "python":
            exec(code, names)
        script += code if language == "sql" else ""
    keys = names["ratings"][["user_id", "item_id"]]
    expected = keys.join(names["split"].labels.to_pandas()).to_csv(index=False)
    assert duckdb_cli(script).stdout.replace("NULL", "") == expected


def test_every_export_is_in_the_reference():
    members = [name for kind in CLASSES for name in dir(kind) if not name.startswith("_")]
    found = re.findall(r"`(\w+)[`(]", text("python.md"))
    assert {*sqlsplit.__all__, *members} - set(found) == set()


def spelled(function, without):
    """A function's name and signature, as the manual writes them."""
    parameters = inspect.signature(function).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name != without]
    return f"`{function.__name__}{inspect.Signature(plain)}`".replace("'", '"')


def test_the_reference_has_true_signatures():
    # The page shortens one, and leaves the protocols to theirs.
    elsewhere = {"Split.write", *(f"sqlsplit.{name}" for name in PROTOCOLS)}
    signatures = [spelled(call, "self") for name, call in CALLS.items() if name not in elsewhere]
    assert [each for each in signatures if each not in text("python.md")] == []


@pytest.mark.parametrize("name", PROTOCOLS)
def test_a_protocol_is_documented_with_its_signature(name):
    assert spelled(getattr(sqlsplit, name), "options") in text("protocols.md")
    assert f"| `{name}` |" in text("sql.md")


def test_every_command_and_flag_is_in_the_reference():
    [commands] = [a for a in build()._actions if isinstance(a, argparse._SubParsersAction)]
    flags = {
        flag
        for command in commands.choices.values()
        for flag in command._option_string_actions
        if flag.startswith("--")
    }
    names = {name.replace("_", "-") for name in commands.choices}
    assert (flags | names) - set(re.findall(r"[` ]([\w-]+)", text("command.md"))) == set()
