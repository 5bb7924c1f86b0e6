"""`sqlsplit evaluate`: compares models on a written task, split or folds, from a file each."""

from __future__ import annotations

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from sqlsplit.command import reading, tasks
from sqlsplit.command.compare import comparison_arguments, comparison_flags, result_of
from sqlsplit.command.flags import comma_list, connection_of, flags_of, running_flags
from sqlsplit.command.parser import Action, Result
from sqlsplit.core.arguments import helps_of
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rows.options import OPTIONS
from sqlsplit.features.comparison.metrics import METRICS
from sqlsplit.features.evaluation.comparing import Scorer, naming
from sqlsplit.features.evaluation.item_tables import ItemTable
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.features.recipes.tasks import of_fold
from sqlsplit.features.store import manifest, output
from sqlsplit.front.comparing import compare
from sqlsplit.front.log import read
from sqlsplit.front.task import Task
from sqlsplit.readers.locations import locate, printable


def add(parser: ArgumentParser) -> Action:
    tasks.task_flags(parser)
    flag = parser.add_argument
    flag("files", metavar="FILE", nargs="*", help="A model's users, items, and score or rank.")
    cuts = "How many items count. Default: 10."
    flag("-k", "--k", type=_cuts, default=10, metavar="N,N", help=cuts)
    flag("--metrics", type=comma_list, metavar="A,B", help=f"Some of {', '.join(METRICS)}.")
    flags_of(parser, Task.compare, but=["baselines", "against", "by", "check"])
    flag("--by", metavar="GROUP", help=f"{helps_of(Task.compare)['by']} For folds: fold.")
    flag("--no-baselines", action="store_true", help="Compare the files alone.")
    flag("--no-check", action="store_true", help="Score lists that look made for another task.")
    comparison_flags(parser)
    flag = parser.add_argument_group("runs").add_argument
    flag("--save-runs", metavar="DIR", help="Save each model's run there, for sqlsplit compare.")
    flag("--overwrite", action="store_true", help="Replace saved runs of the same names.")
    flag("--dataset", metavar="NAME", help="The data set's name, in the runs and the table.")
    flag("--model-seed", type=int, metavar="N", help="The seed that the models were trained with.")
    reading.reading_flags(parser)
    running_flags(parser)
    return run


def run(flags: Namespace) -> Result:
    testing = comparison_arguments(flags)
    folds = manifest.folds(locate(flags.folder))
    by_fold = flags.by == "fold" and None not in folds
    runs: list[pa.Table] = []
    for fold, task, models in _tasks(flags, len(folds)):
        scorer = Scorer(
            task,
            flags.k,
            metrics=flags.metrics,
            like=getattr(flags, "like", None),
            by=None if by_fold else flags.by,
            check=not flags.no_check,
        )
        seeded = {(name, flags.model_seed): lists for name, lists in models.items()}
        runs += scorer.runs(seeded, not flags.no_baselines, fold=fold, dataset=flags.dataset)
    by: Any = "fold" if by_fold else flags.by and "group"
    found = compare(runs, by=by, connection=connection_of(flags), **testing)
    result = result_of(found, flags)
    if flags.save_runs:
        _save(runs, flags)
    return result


def _tasks(
    flags: Namespace, folds: int
) -> Iterator[tuple[tasks.Fold, TaskState, Mapping[str, ItemTable]]]:
    """Each fold's task, with each model's rows for that fold."""
    sources = _sources(flags)
    for fold, loaded in tasks.stored(flags):
        split, models = loaded.split if isinstance(loaded, Task) else loaded, {}
        for name, source in sources.items():
            with naming(name):
                models[name] = of_fold(split._state, source, "recommendations", fold)
                if folds > 1 and models[name].column("fold") is None:
                    raise SplitError(f"DIR holds {folds} folds, so the file needs a column fold.")
        by_target = any(lists.column("target_id") for lists in models.values())
        per = "target" if by_target else "user"
        yield fold, tasks.task_of(flags, fold, loaded, per=per)._state, models


def _sources(flags: Namespace) -> dict[str, Any]:
    """Each by its file's stem, or by its path if two stems are the same. No name has a login."""
    paths = {printable(file): file for file in flags.files}
    if len(paths) < len(set(flags.files)):
        raise SplitError("Two URLs have the same path, which would name both models. Rename one.")
    stems = {Path(path).stem: file for path, file in paths.items()}
    files = stems if len(stems) == len(paths) else paths
    if not vars(flags).keys() & OPTIONS:
        return files
    return {name: reading.with_options(flags, partial(read, file)) for name, file in files.items()}


def _save(runs: Sequence[pa.Table], flags: Namespace) -> None:
    """Each in a file such as ML-1M,EASE,fold0,seed1.run.parquet, or none if one is in the way."""
    files = {}
    for run in runs:
        [labels] = run.slice(0, 1).to_pylist()
        numbers = [f"{key}{labels[key]}" for key in ("fold", "seed") if labels[key] is not None]
        words = filter(None, [labels["dataset"], labels["model"], *numbers])
        file = f"{flags.save_runs}/{','.join(quote(word, safe='') for word in words)}.run.parquet"
        # The job of another model or seed may have saved the same baseline.
        if not (labels["baseline"] and _holds(file, run)):
            files[file] = run
    inputs = list(map(Path, flags.files))
    for file in files:
        output.check_file(file, overwrite=flags.overwrite, inputs=inputs)
    for file, run in files.items():
        with output.file(file, overwrite=flags.overwrite, inputs=inputs) as staged:
            pq.write_table(run, staged)


def _holds(file: str, run: pa.Table) -> bool:
    try:
        return bool(pq.ParquetFile(pa.BufferReader(Path(file).read_bytes())).read().equals(run))
    except (OSError, pa.ArrowException):
        return False


def _cuts(text: str) -> int | list[int]:
    if not all(cut.isdecimal() for cut in comma_list(text)):
        raise ArgumentTypeError(f"{text!r} is not like 10 or 5,10")
    return list(map(int, comma_list(text))) if "," in text else int(text)
