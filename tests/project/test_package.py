"""The names at the package's top are imported on first use, and each of them works."""

import subprocess
import sys

import pytest
from pages import ROOT

import sqlsplit


@pytest.mark.parametrize("name", sqlsplit.__all__)
def test_every_export_is_found(name):
    assert getattr(sqlsplit, name).__name__ == name


def test_what_was_imported_first_changes_no_name():
    code = """
import sqlsplit.features.audit.findings
import sqlsplit.front.log
from sqlsplit.core.catalogue import PROTOCOLS
print(len(PROTOCOLS), type(sqlsplit.audit).__name__, "run" in dir(sqlsplit))
"""
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert printed == "9 function True\n"


def test_an_error_is_a_value_error():
    assert issubclass(sqlsplit.SplitError, ValueError)
