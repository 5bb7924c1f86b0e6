import math
import os
import shutil
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "thorough",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile("brief", settings.get_profile("thorough"), max_examples=8)
settings.load_profile("brief")


def pytest_addoption(parser):
    parser.addoption(
        "--large-logs",
        action="store_true",
        help="take the paths of a large log in memory, however small the log",
    )
    parser.addoption(
        "--large-files",
        action="store_true",
        help="take the paths of a large log on disk when memory is short, whatever the log",
    )


def pytest_configure(config):
    files = config.getoption("--large-files")
    if files or config.getoption("--large-logs"):
        from sqlsplit.core import speed

        patch = pytest.MonkeyPatch()
        config.add_cleanup(patch.undo)
        patch.setattr(speed, "FEW_ROWS", 0)
        if files:
            patch.setattr(speed, "takes_arrays", lambda rows: False)
            patch.setattr(speed, "BYTES_PER_LABEL", math.inf)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Gives `slow` to all but every nth case of a test that is marked `sampled(n)`."""
    cases = Counter()
    for item in items:
        if sampled := item.get_closest_marker("sampled"):
            test = item.parent, item.originalname
            if cases[test] % sampled.args[0]:
                item.add_marker("slow")
            cases[test] += 1


@pytest.fixture(scope="session", autouse=True)
def ctrl_c():
    """A shell's background job ignores Ctrl-C, and so would the processes that the tests stop."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def data():
    """The folder of real logs."""
    if not os.environ.get("SQLSPLIT_DATA"):
        pytest.skip("SQLSPLIT_DATA does not name the folder of real logs")
    return Path(os.environ["SQLSPLIT_DATA"]).resolve()


@pytest.fixture(scope="session")
def duckdb_cli():
    """Runs a script in the real DuckDB CLI, from the top of the clone, with CSV output."""
    beside_python = shutil.which("duckdb", path=Path(sys.executable).parent)
    program = os.environ.get("DUCKDB_CLI") or beside_python or shutil.which("duckdb")
    if not program:
        pytest.skip("the DuckDB CLI is not installed")

    def run(script, cwd=ROOT, **environment):
        return subprocess.run(
            [program, "-csv", "-bail", "-init", os.devnull],
            input=script,
            capture_output=True,
            text=True,
            cwd=cwd,
            env=os.environ | environment,
        )

    return run


@pytest.fixture
def shell(duckdb_cli, tmp_path):
    """Runs batches of queries in the real DuckDB CLI, with the macros loaded."""
    from shell import Shell

    return Shell(duckdb_cli, tmp_path)
