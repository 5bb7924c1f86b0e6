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
from sqlsplit.features.comparison.metrics import ACCURACY, METRICS
from sqlsplit.features.evaluation import comparing
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.evaluation.scoring import Measure
from sqlsplit.features.evaluation.task import TaskState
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
    """One split's models are compared at once, and those of folds through their runs."""
    testing = comparison_arguments(flags)
    measure = Measure.of(flags.k, getattr(flags, "like", None), flags.metrics, ACCURACY)
    sources = _sources(flags)
    if not flags.save_runs and (flags.dataset is not None or flags.model_seed is not None):
        raise SplitError("--dataset and --model-seed label saved runs, so they need --save-runs.")
    folds = manifest.folds(locate(flags.folder))
    if None not in folds and flags.by not in (None, "fold"):
        raise SplitError(
            "With folds, --by takes only fold. For other groups, give one fold's folder."
        )
    runs: dict[str, pa.Table] = {}
    found, has_per = None, hasattr(flags, "per")
    for fold, split in tasks.splits_of(flags):
        offers, by_target = comparing.opened_alike(split._state, sources)
        offers = _of_fold(offers, fold, len(folds))
        task = tasks.task_of(flags, fold, split, per="target" if by_target else "user")._state
        if fold is None:
            # With no --per, the figures are those of Split.compare.
            found = comparing.compare(
                task, offers, measure, not flags.no_baselines, flags.by, not has_per, **testing
            )
        elif by_target and not has_per:
            raise SplitError("Over folds, each target counts alike. Pass --per target to say so.")
        if fold is not None or flags.save_runs:
            runs |= _runs(flags, fold, task, offers, measure)
    if found is None:
        connection = connection_of(flags)
        found = compare(list(runs.values()), by=flags.by, connection=connection, **testing)
    if flags.save_runs:
        _save(runs, manifest.local_path(flags.save_runs))
    return result_of(found, flags)


def _sources(flags: Namespace) -> dict[str, Any]:
    """With reading flags, each file is read as a log."""
    files = _models(flags.files)
    if not vars(flags).keys() & OPTIONS:
        return files
    return {name: reading.with_options(flags, partial(read, file)) for name, file in files.items()}


def _of_fold(offers: Mapping[str, ItemTable], fold: tasks.Fold, folds: int) -> dict[str, ItemTable]:
    """Each model's rows for one fold."""
    own = {}
    for name, offer in offers.items():
        with comparing.naming(name):
            if folds > 1 and offer.column("fold") is None:
                raise SplitError(f"DIR holds {folds} folds, so the file needs a column fold.")
            own[name] = tasks.of_fold(offer, fold)
    return own


def _runs(
    flags: Namespace,
    fold: tasks.Fold,
    task: TaskState,
    offers: Mapping[str, ItemTable],
    measure: Measure,
) -> dict[str, pa.Table]:
    """Each by the stem of its file."""
    measure, runs = replace(measure, suffixed=True), {}
    for model, scores in comparing.scored(task, offers, measure, not flags.no_baselines):
        seed = None if scores.lists.built_in else flags.model_seed
        labels = {"dataset": flags.dataset, "model": model, "fold": fold, "seed": seed}
        runs[_stem(labels)] = scores.run(**labels)
    return runs


def _stem(labels: Mapping[str, Any]) -> str:
    """As in ML-1M,EASE,fold0,seed1."""
    numbers = [f"{key}{labels[key]}" for key in ("fold", "seed") if labels[key] is not None]
    words = filter(None, [labels["dataset"], labels["model"], *numbers])
    return ",".join(quote(word, safe="") for word in words)


def _save(runs: Mapping[str, pa.Table], folder: Path) -> None:
    """A run replaces an earlier one of its name, and no other file."""
    files = {folder / f"{name}.run.parquet": run for name, run in runs.items()}
    with reaching(folder, "write to"):
        folder.mkdir(parents=True, exist_ok=True)
        for file, run in files.items():
            staged = file.with_name(f".{file.name}")
            pq.write_table(run, staged)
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
