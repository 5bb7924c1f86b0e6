"""`sqlsplit evaluate`: compares models on a written split or its folds, from a file each."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from sqlsplit.command import reading, tasks
from sqlsplit.command.compare import comparison_arguments, comparison_flags, result_of
from sqlsplit.command.flags import connection_of, flags_of, listed, running_flags
from sqlsplit.command.parser import Action, Result
from sqlsplit.core.arguments import helps_of
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import OPTIONS
from sqlsplit.features.evaluation import comparing
from sqlsplit.features.evaluation.offers import Offer
from sqlsplit.features.evaluation.scoring import ACCURACY, METRICS, Measure
from sqlsplit.features.store import manifest
from sqlsplit.front.comparing import compare
from sqlsplit.front.log import read
from sqlsplit.front.task import Task
from sqlsplit.readers.locations import locate, printable, reaching


def add(parser: ArgumentParser) -> Action:
    tasks.task_flags(parser)
    flag = parser.add_argument
    flag("files", metavar="FILE", nargs="*", help="A model's users, items, and score or rank.")
    flag(
        "-k",
        "--k",
        type=_cuts,
        default=10,
        metavar="N,N",
        help="How many items count. Default: 10.",
    )
    flag("--metrics", type=listed, metavar="A,B", help=f"Some of {', '.join(METRICS)}.")
    flags_of(parser, Task.compare, but=["baselines", "against", "by"])
    flag("--by", metavar="GROUP", help=f"{helps_of(Task.compare)['by']} For folds: fold.")
    flag("--no-baselines", action="store_true", help="Compare the files alone.")
    comparison_flags(parser)
    flag = parser.add_argument_group("runs").add_argument
    flag("--save-runs", metavar="DIR", help="Save each model's run there, for sqlsplit compare.")
    flag("--dataset", metavar="NAME", help="The data set's name in those runs.")
    flag(
        "--model-seed",
        type=int,
        metavar="N",
        help="The seed that the files' models were trained with.",
    )
    reading.reading_flags(parser)
    running_flags(parser)
    return run


def run(flags: Namespace) -> Result:
    testing, like = comparison_arguments(flags), getattr(flags, "like", None)
    measure, sources = Measure.of(flags.k, like, flags.metrics, ACCURACY), _sources(flags)
    if not flags.save_runs and (flags.dataset is not None or flags.model_seed is not None):
        raise SplitError("--dataset and --model-seed label saved runs, so they need --save-runs.")
    folds, runs, found = manifest.folds(locate(flags.folder)), dict[str, pa.Table](), None
    if None not in folds and flags.by not in (None, "fold"):
        raise SplitError(
            "With folds, --by takes only fold. For other groups, give one fold's folder."
        )
    for fold, split in tasks.splits_of(flags):
        offers, by_target = comparing.opened_alike(split._state, sources)
        for name, offer in offers.items():
            with comparing.naming(name):
                if len(folds) > 1 and offer.column("fold") is None:
                    raise SplitError(
                        f"DIR holds {len(folds)} folds, so the file needs a column fold."
                    )
                offers[name] = tasks.of_fold(offer, fold)
        task = tasks.task_of(flags, fold, split, per="target" if by_target else "user")
        if fold is None:
            # With no --per, the figures are those of Split.compare.
            options = not flags.no_baselines, flags.by, not hasattr(flags, "per")
            found = comparing.compare(task._state, offers, measure, *options, **testing)
        elif by_target and not hasattr(flags, "per"):
            raise SplitError("Over folds, each target counts alike. Pass --per target to say so.")
        if fold is not None or flags.save_runs:
            labels = {"fold": fold, "dataset": flags.dataset, "seed": flags.model_seed}
            runs |= _runs(task, offers, measure, not flags.no_baselines, labels)
    if found is None:
        found = compare(
            list(runs.values()), by=flags.by, connection=connection_of(flags), **testing
        )
    if flags.save_runs:
        _save(runs, manifest.local_path(flags.save_runs))
    return result_of(found, flags)


def _sources(flags: Namespace) -> dict[str, Any]:
    """With reading flags, each file is read as a log."""
    files = _models(flags.files)
    if not vars(flags).keys() & OPTIONS:
        return files
    return {name: reading.with_options(flags, partial(read, file)) for name, file in files.items()}


def _runs(
    task: Task,
    offers: Mapping[str, Offer],
    measure: Measure,
    baselines: bool,
    labels: Mapping[str, Any],
) -> dict[str, pa.Table]:
    """Each by a name for its file."""
    measure, runs = replace(measure, suffixed=True), {}
    for name, scores in comparing.scored(task._state, offers, measure, baselines):
        own = {**labels, "seed": None} if scores.lists.built_in else labels
        words = [
            own["dataset"],
            name,
            *(f"{k}{own[k]}" for k in ("fold", "seed") if own[k] is not None),
        ]
        runs[",".join(quote(word, safe="") for word in words if word)] = scores.run(
            model=name, **own
        )
    return runs


def _save(runs: Mapping[str, pa.Table], folder: Path) -> None:
    """A run replaces an earlier one of its name, and no other file."""
    files = {folder / f"{name}.run.parquet": run for name, run in runs.items()}
    with reaching(folder, "write to"):
        folder.mkdir(parents=True, exist_ok=True)
        for file, run in files.items():
            pq.write_table(run, staged := file.with_name(f".{file.name}"))
            staged.replace(file)


def _models(files: list[str]) -> dict[str, str]:
    """Each by its file's stem, or by its path if two stems are the same. No name has a login."""
    paths = {printable(file): file for file in files}
    if len(paths) < len(set(files)):
        raise SplitError("Two URLs have the same path, which would name both models. Rename one.")
    stems = {Path(path).stem: file for path, file in paths.items()}
    return stems if len(stems) == len(paths) else paths


def _cuts(text: str) -> int | list[int]:
    if not all(cut.isdecimal() for cut in listed(text)):
        raise ArgumentTypeError(f"{text!r} is not like 10 or 5,10")
    return list(map(int, listed(text))) if "," in text else int(text)
