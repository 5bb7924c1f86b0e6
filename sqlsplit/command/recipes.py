"""`run` and `recipes`."""

from __future__ import annotations

import sys
import tomllib
from argparse import ArgumentParser, Namespace

from sqlsplit.command import reading, results
from sqlsplit.command.flags import flags_of, given, running_flags
from sqlsplit.command.parser import Action, Result
from sqlsplit.features.recipes import rebuilding
from sqlsplit.features.recipes.rebuilding import PAPERS
from sqlsplit.front import sources
from sqlsplit.front.log import read


def run(parser: ArgumentParser) -> Action:
    help = "A paper's recipe by name, a TOML file, or the folder of a written split."
    parser.add_argument("recipe", metavar="RECIPE", help=help)
    reading.files_argument(parser)
    flags_of(parser, sources.run)
    reading.reading_flags(parser)
    results.result_flags(parser)
    running_flags(parser)
    return _run


def _run(flags: Namespace) -> Result:
    results.check_output(flags)
    source, own = reading.source_of(flags), given(flags, sources.run)
    try:
        rebuilt = reading.with_options(
            flags, lambda **options: rebuilding.rebuild(flags.recipe, source, options, read, **own)
        )
    except rebuilding.MismatchError as error:
        print(f"sqlsplit: {error}", file=sys.stderr)
        return "", 1
    return results.hand_on(flags, {None: rebuilt.split}, check=rebuilt.checked)


def recipes(parser: ArgumentParser) -> Action:
    parser.add_argument("name", metavar="NAME", nargs="?", choices=PAPERS, help="Print this one.")
    return _recipes


def _recipes(flags: Namespace) -> Result:
    texts = {name: file.read_text(encoding="utf-8") for name, file in sorted(PAPERS.items())}
    if flags.name:
        return texts[flags.name].rstrip("\n"), 0
    width = max(map(len, texts))
    return "\n".join(f"{n:{width}}  {tomllib.loads(t)['about']}" for n, t in texts.items()), 0
