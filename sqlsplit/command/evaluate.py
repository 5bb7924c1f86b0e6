"""`sqlsplit evaluate`: compares models on a written split, from a file of recommendations each."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from pathlib import Path

from sqlsplit.command.flags import as_json, connection_of, running_flags
from sqlsplit.core.arguments import arguments_of
from sqlsplit.core.errors import SplitError
from sqlsplit.features.evaluation.scoring import ACCURACY
from sqlsplit.front.sources import load
from sqlsplit.front.split import Split
from sqlsplit.readers.locations import printable


def add(subparser: ArgumentParser) -> None:
    flag, arguments = subparser.add_argument, {a.name: a for a in arguments_of(Split.compare)}
    flag("folder", metavar="DIR", help="A written split.")
    flag("files", metavar="FILE", nargs="*", help="A model's users, items, and score or rank.")
    flag(
        "-k",
        "--k",
        type=_cuts,
        default=10,
        metavar="N,N",
        help="How many items count. Default: 10.",
    )
    flag("--metrics", type=_names, metavar="A,B", help=f"Some of {', '.join(ACCURACY)}.")
    for name in ("part", "like"):
        each = arguments[name]
        flag(f"--{name}", choices=each.kind.choices, default=each.default, help=each.help)
    flag("--by", metavar="GROUP", help=arguments["by"].help)
    flag("--exclude-seen", action="store_true", help=arguments["exclude_seen"].help)
    flag("--no-baselines", action="store_true", help="Compare the files alone.")
    flag(
        "--format",
        choices=("text", "markdown", "latex"),
        default="text",
        help="How to print the table.",
    )
    running_flags(subparser)


def run(flags: Namespace) -> tuple[str, int]:
    split = load(flags.folder, connection=connection_of(flags))
    models = _models(flags.files)
    names = ("k", "metrics", "part", "like", "by", "exclude_seen")
    options = {name: getattr(flags, name) for name in names}
    found = split.compare(models, baselines=not flags.no_baselines, **options)
    if flags.json:
        return as_json({"users": found.users, "table": found.table.to_pylist()}), 0
    forms = {"text": found.__str__, "markdown": found.to_markdown, "latex": found.to_latex}
    return forms[flags.format](), 0


def _models(files: list[str]) -> dict[str, str]:
    """Each by its file's stem, or by its path if two stems are the same. No name has a login."""
    paths = {printable(file): file for file in files}
    if len(paths) < len(set(files)):
        raise SplitError("Two URLs have the same path, which would name both models. Rename one.")
    stems = {Path(path).stem: file for path, file in paths.items()}
    return stems if len(stems) == len(paths) else paths


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",")]


def _cuts(text: str) -> int | list[int]:
    if not all(cut.isdecimal() for cut in _names(text)):
        raise ArgumentTypeError(f"{text!r} is not like 10 or 5,10")
    return list(map(int, _names(text))) if "," in text else int(text)
