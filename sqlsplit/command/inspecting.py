"""The subcommands that look at a log or a split, and change nothing."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlsplit.command import reading
from sqlsplit.command.flags import as_json, connection_of, flags_of, given, running_flags
from sqlsplit.command.parser import Action, Result
from sqlsplit.core.errors import SplitError
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.options import OPTIONS
from sqlsplit.core.split.summary import ShownKeys, aligned
from sqlsplit.features.store import manifest
from sqlsplit.features.store.loading import open_folder
from sqlsplit.front import sources
from sqlsplit.front.sources import load
from sqlsplit.front.split import Split
from sqlsplit.readers.locations import Remote, locate, reaching

if TYPE_CHECKING:
    from sqlsplit.features.audit.findings import Audit


def stats(parser: ArgumentParser) -> Action:
    reading.files_argument(parser)
    reading.reading_flags(parser)
    reading.cleaning_flags(parser)
    running_flags(parser)
    return _stats


def _stats(flags: Namespace) -> Result:
    log = reading.log_of(flags)
    figures = log.stats()
    return as_json(figures) if flags.json else "\n".join(stats_lines(log._state, figures)), 0


def describe(parser: ArgumentParser) -> Action:
    parser.add_argument("folder", metavar="DIR")
    flags_of(parser, Split.describe)
    running_flags(parser)
    return _describe


def _describe(flags: Namespace) -> Result:
    split = load(flags.folder, connection=connection_of(flags))
    text = split.describe(**given(flags, Split.describe))
    return as_json({"description": text}) if flags.json else text.rstrip(), 0


def audit(parser: ArgumentParser) -> Action:
    parser.epilog = "The folder of a written split, or of folds, may stand for TRAIN and TEST."
    reading.parts_arguments(parser, nargs="?")
    parser.add_argument(
        "--max",
        type=_limit,
        action="append",
        default=[],
        metavar="COUNT=N",
        help="Fail if a count is above N, as in future_rows=0; none lifts a limit. Repeatable.",
    )
    reading.reading_flags(parser)
    running_flags(parser)
    return _audit


def _audit(flags: Namespace) -> Result:
    audits = _audits(flags)
    status = 0 if all(audits.values()) else 1
    if None in audits:
        return as_json(_counts(audits[None])) if flags.json else str(audits[None]), status
    if flags.json:
        return as_json([{"fold": fold} | _counts(each) for fold, each in audits.items()]), status
    return "\n\n".join(f"fold {fold}: {each}" for fold, each in audits.items()), status


def _audits(flags: Namespace) -> dict[int | None, Audit]:
    """Each fold's, or under None that of the one split."""
    limits, parts = dict(flags.max), (flags.train, flags.test, flags.validation, flags.context)
    if flags.test:
        return {None: reading.with_options(flags, partial(sources.audit, *parts, limits=limits))}
    with reaching(place := locate(flags.train)):
        if not place.is_dir() or any(parts[1:]) or vars(flags).keys() & OPTIONS:
            raise SplitError("audit takes TRAIN and TEST, or the folder of a written split alone.")
    return {
        fold: Split(open_folder(folder, connection_of(flags)).split).audit(limits=limits)
        for fold, folder in manifest.folds(place).items()
    }


def _counts(found: Audit) -> dict[str, Any]:
    return {
        "passed": found.passed,
        "validation": found.counts("validation"),
        "test": found.counts("test"),
    }


def _limit(text: str) -> tuple[str, int | None]:
    count, _, limit = text.partition("=")
    if not (limit.isdecimal() or limit.lower() == "none"):
        raise ArgumentTypeError(f"{text!r} is not like future_rows=0 or user_leaks=none")
    return count, int(limit) if limit.isdecimal() else None


def verify(parser: ArgumentParser) -> Action:
    parser.add_argument("folder", metavar="DIR")
    return _verify


def _verify(flags: Namespace) -> Result:
    lines, status = [], 0
    for fold, place in manifest.folds(locate(flags.folder)).items():
        if problems := manifest.mismatches(place):
            status = 1
        as_typed = flags.folder if fold is None else Path(flags.folder) / place.name
        shown = place if isinstance(place, Remote) else as_typed
        lines.append(problems or f"{shown} matches its manifest.")
    return "\n".join(lines), status


def stats_lines(log: LogState, stats: Mapping[str, Any]) -> list[str]:
    """The printed form of the log's `stats`."""
    keys = ShownKeys.of(log)

    def figure(name: str, value: Any) -> str:
        if value is None or name.endswith("time"):
            return keys.time(value)
        return f"{value:,}" if isinstance(value, int) else f"{value:.4%}"

    lines = [[name.replace("_", " "), figure(name, value)] for name, value in stats.items()]
    return [*aligned(lines), keys.columns]
