"""`macros`."""

from __future__ import annotations

from argparse import ArgumentParser

from sqlsplit.command.parser import Action
from sqlsplit.macros.file import macro_file


def macros(parser: ArgumentParser) -> Action:
    help = "Print a script that stores the macros in the database that runs it."
    parser.add_argument("--persistent", action="store_true", help=help)
    return lambda flags: (macro_file(flags.persistent).rstrip("\n"), 0)
