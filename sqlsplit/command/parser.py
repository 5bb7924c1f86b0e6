"""The subcommands. Only the one that is called is imported, so that `--help` needs no engine."""

from __future__ import annotations

import argparse
import importlib
from collections.abc import Callable, Collection
from typing import NoReturn

from sqlsplit.core.version import VERSION
from sqlsplit.core.words import legible

# What to print, and the exit status.
Result = tuple[str, int]
Action = Callable[[argparse.Namespace], Result]

_PROTOCOLS = {
    "leave_last_out": "Hold out each user's last rows.",
    "user_ratio": "Hold out the last share of each user's rows.",
    "last_window": "Hold out each user's last stretch of time.",
    "time_cut": "Cut the whole log at one time, so that train holds nobody's future.",
    "rolling": "Cut the log at several times, oldest first.",
    "holdout_users": "Hold out whole users.",
    "holdout_items": "Hold out whole items.",
    "random_split": "Hold out rows at random.",
    "k_fold": "Hold out each of k random folds in turn.",
    "from_column": "Take each row's part from a column.",
}
# Each has a function that adds its flags to a parser, and returns its `Action`.
_COMMANDS = {name: ("splitting.protocol", summary) for name, summary in _PROTOCOLS.items()} | {
    "from_parts": ("splitting.parts", "Take another tool's files as a split."),
    "run": ("recipes.run", "Make a split or a task from a recipe and a raw log, and check it."),
    "recipes": ("recipes.recipes", "List the papers' recipes, or print one."),
    "stats": ("inspecting.stats", "Describe a log: rows, users, items, density, time span, ties."),
    "describe": ("inspecting.describe", "Describe a written split for a paper."),
    "audit": ("inspecting.audit", "Count what train gives away, in a split made by any tool."),
    "task": ("tasks.task", "Fix the terms of an evaluation, and write its queries for a model."),
    "evaluate": ("evaluate.add", "Compare models' recommendations on a written task or split."),
    "compare": ("compare.compare", "Make one table from saved runs, and gate a release."),
    "verify": ("inspecting.verify", "Check that a written split's files match its manifest."),
    "macros": ("macros.macros", "Print the macro file for the DuckDB CLI."),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """It may quote the name of a file that a shell's pattern gave."""
        super().error(legible(message))


def build(only: Collection[str] | None = None) -> argparse.ArgumentParser:
    """With the flags of every subcommand, or `only` of these."""
    parser = _Parser(
        prog="sqlsplit", description="Split interaction logs for recommender evaluation."
    )
    parser.add_argument("--version", action="version", version=f"sqlsplit {VERSION}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, (function, summary) in _COMMANDS.items():
        dashed = name.replace("_", "-")
        sub = commands.add_parser(dashed, help=summary, description=summary, allow_abbrev=False)
        commands.choices[name] = sub
        sub.set_defaults(command=name, usage=sub.format_usage)
        if only is None or name in only or dashed in only:
            module, _, adder = f"sqlsplit.command.{function}".rpartition(".")
            sub.set_defaults(action=getattr(importlib.import_module(module), adder)(sub))
    return parser
