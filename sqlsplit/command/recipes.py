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
from sqlsplit.features.recipes.refusals import MismatchError
from sqlsplit.front import sources
from sqlsplit.front.log import read
from sqlsplit.front.split import Split


def run(parser: ArgumentParser) -> Action:
    help = "A paper's recipe by name, a TOML file, or a written folder."
    parser.add_argument("recipe", metavar="RECIPE", help=help)
    reading.files_argument(parser)
    flags_of(parser, sources.run)
    help = "A source that the recipe's task was given, as in candidates=items.csv. Repeatable."
    parser.add_argument(
        "--given",
        type=lambda text: text.partition("=")[::2],
        action="append",
        default=[],
        metavar="TERM=FILE",
        help=help,
    )
    reading.reading_flags(parser)
    results.result_flags(parser)
    running_flags(parser)
    return _run


def _run(flags: Namespace) -> Result:
    results.check_output(flags)
    source, own = reading.source_of(flags), given(flags, sources.run)
    own["sources"] = dict(flags.given)
    try:
        rebuilt = reading.with_options(
            flags, lambda **options: rebuilding.rebuild(flags.recipe, source, options, read, **own)
        )
    except MismatchError as error:
        print(f"sqlsplit: {error}", file=sys.stderr)
        return "", 1
    if not isinstance(rebuilt.made, Split):
        return results.hand_on_task(flags, rebuilt.made, check=rebuilt.checked)
    return results.hand_on(flags, {None: rebuilt.made}, check=rebuilt.checked)


def recipes(parser: ArgumentParser) -> Action:
    parser.add_argument("name", metavar="NAME", nargs="?", choices=PAPERS, help="Print this one.")
    return _recipes


def _recipes(flags: Namespace) -> Result:
    texts = {name: file.read_text(encoding="utf-8") for name, file in sorted(PAPERS.items())}
    if flags.name:
        return texts[flags.name].rstrip("\n"), 0
    width = max(map(len, texts))
    return "\n".join(f"{n:{width}}  {tomllib.loads(t)['about']}" for n, t in texts.items()), 0
