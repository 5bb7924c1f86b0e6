"""What becomes of what a subcommand made: the steps after a split, and the output."""

from __future__ import annotations

import argparse
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from sqlsplit.command.flags import as_json, flag, flags_of, given, options_of, summary
from sqlsplit.command.parser import Result
from sqlsplit.core.arguments import arguments_of
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rules.filters import FILTERS
from sqlsplit.front.split import Split
from sqlsplit.readers.locations import Location, locate, reaching

# Train is settled first, and targets are picked among what the other filters leave.
_PLACES = {"train_k_core": -1, "pick_targets": 1}
_STEPS = ["refit", *sorted(FILTERS, key=lambda name: _PLACES.get(name, 0)), "encode"]
_COLD = {"both": {}, "users": {"items": False}, "items": {"users": False}}
_OUTPUT = ("out", "report", "save_recipe", "describe", "json")


def result_flags(parser: argparse.ArgumentParser) -> None:
    """A step's flag may take its first argument. The others are --STEP-ARGUMENT."""
    group = parser.add_argument_group("after splitting, in this order")
    for name in _STEPS:
        method = getattr(Split, name)
        first, *others = arguments_of(method) or [None]
        options: dict[str, Any] = {"action": "store_const"}
        if name == "drop_cold":
            options, others = {"nargs": "?", "choices": list(_COLD)}, others[1:]
        elif first and first.kind.name == "flag":
            others = [first, *others]
        elif first:
            options = options_of(first) | {"nargs": "?"}
        options |= {"const": True, "default": None, "help": summary(method)}
        group.add_argument(flag(name), **options)
        for other in filter(None, others):
            group.add_argument(flag(f"{name}_{other.name}"), **options_of(other))
    output = output_flags(parser, Split.write)
    output("--report", metavar="FILE", help="Write an HTML report.")
    output("--sql", action="store_true", help="Print the script, and write nothing.")


def output_flags(
    parser: argparse.ArgumentParser, write: Callable[..., None], needs_out: bool = False
) -> Callable[..., object]:
    """For a split or a task, given its method `write`. The result adds a flag to their group."""
    group = parser.add_argument_group("output")
    add = group.add_argument
    add("--out", metavar="DIR", required=needs_out, help="Write it here; folds go to fold=N/.")
    flags_of(group, write)
    add("--save-recipe", metavar="FILE", help="Write the recipe, for sqlsplit run.")
    [format] = arguments_of(Split.describe)
    help = "Print a description for a paper."
    add("--describe", nargs="?", const=format.default, choices=format.kind.choices, help=help)
    return add


def check_output(flags: argparse.Namespace, folded: bool = False) -> None:
    """Refuse what can be refused before the log is read."""
    if flags.sql and (others := [flag(name) for name in _OUTPUT if getattr(flags, name)]):
        raise SplitError(f"--sql only prints the script. Leave out {' and '.join(others)}.")
    needless = given(flags, Split.write).keys() - {"fingerprint", "overwrite"}
    if needless and not flags.out:
        raise SplitError(f"{flag(min(needless))} needs --out.")
    for name in filter(None, (flags.out, flags.report, flags.save_recipe)):
        locate(name)
    if not folded:
        check_places(flags, None)


def check_places(flags: argparse.Namespace, fold: int | None, split: Split | None = None) -> None:
    """Refuse what may not be written, before anything is."""
    names = [_of_fold(name, fold) for name in (flags.report, flags.save_recipe) if name]
    if not (names or flags.out):
        return
    from sqlsplit.features.store import output, writing

    overwrite = getattr(flags, "overwrite", False)
    inputs = [*_typed_inputs(flags), *(split._state.log.rows.files if split else ())]
    if flags.out:
        output.check_folder(_folder_of(flags, fold), overwrite=overwrite, inputs=inputs)
    if flags.out and split:
        writing.check(split._state, _folder_of(flags, fold), overwrite=overwrite)
    files = [output.check_file(name, overwrite=overwrite, inputs=inputs) for name in names]
    if len(set(files)) < len(files):
        raise SplitError("--report and --save-recipe name the same file.")


def _typed_inputs(flags: argparse.Namespace) -> list[Path]:
    """A written folder stands for its manifest too."""
    names = [*getattr(flags, "files", ()), *dict(getattr(flags, "given", ())).values()]
    names += [vars(flags).get(name) for name in ("recipe", "negatives", "candidates", "features")]
    paths = [Path(name) for name in names if isinstance(name, str)]
    return [*paths, *(path / "manifest.json" for path in paths if path.is_dir())]


def check_folds(flags: argparse.Namespace, count: int) -> None:
    """Folds of two runs must not end in one folder."""
    out, names = locate(flags.out), [f"fold={fold}" for fold in range(count)]
    with reaching(out):
        present = [path.name for path in out.glob("fold=*")]
        if count and (out / "manifest.json").is_file():
            raise SplitError(
                f"{out} holds a split of an earlier run, which would be read in place of the "
                "folds. Remove it, or choose another folder."
            )
    if others := sorted(set(present) - set(names)):
        raise SplitError(
            f"{out} holds {', '.join(others)} of a run with more than {count} folds. Remove them, "
            "or choose another folder."
        )


def hand_on(flags: argparse.Namespace, made: Mapping[int | None, Split], **notes: str) -> Result:
    """Finish, write and print one split, whose key is None, or some folds."""
    splits = {fold: _finished(split, flags) for fold, split in made.items()}
    if flags.sql:
        return "\n".join(split.sql for split in splits.values()).rstrip(), 0
    for fold, split in splits.items():
        check_places(flags, fold, split)
    if "check" in notes and splits[None] is not made[None]:
        notes["check"] += " (before the steps that the flags added)"
    return written(flags, splits.items(), **notes)


def hand_on_task(flags: argparse.Namespace, task: Any, **notes: str) -> Result:
    """The same for the task that a recipe gave."""
    for_splits = given(flags, Split.write).keys() - given(flags, type(task).write)
    if for_splits or flags.report or flags.sql or _finished(task.split, flags) is not task.split:
        raise SplitError(
            "The recipe gives a task. Of the flags for steps and output, that takes only --out, "
            "--overwrite, --max-length, --save-recipe and --describe."
        )
    return written(flags, [(None, task)], **notes)


def written(
    flags: argparse.Namespace, made: Iterable[tuple[int | None, Any]], **notes: str
) -> Result:
    """Write and print each fold's split or task."""
    shown: dict[int | None, Any] = {}
    for fold, each in made:
        extra = notes | _write(each, fold, flags)
        shown[fold] = each.summary() | extra if flags.json else _printed(each, **extra)
    if flags.json:
        return as_json(shown.get(None, list(shown.values()))), 0
    return "\n\n".join(shown.values()), 0


def _printed(made: object, description: str = "", **extra: str) -> str:
    lines = [str(made), *(f"{key}: {value}" for key, value in extra.items())]
    return "\n".join([*lines, "", description]).rstrip()


def _finished(split: Split, flags: argparse.Namespace) -> Split:
    for name in _STEPS:
        value, arguments = getattr(flags, name), arguments_of(getattr(Split, name))
        dests = {each.name: f"{name}_{each.name}" for each in arguments}
        named = {key: getattr(flags, dest) for key, dest in dests.items() if hasattr(flags, dest)}
        if value is not None and value is not True:
            named |= _COLD[value] if name == "drop_cold" else {arguments[0].name: value}
        if named or value is not None:
            split = getattr(split, name)(**named)
    return split


def _write(made: Any, fold: int | None, flags: argparse.Namespace) -> dict[str, str]:
    """Write what was asked for, and say what there is to add to the summary."""
    extra, writing = {}, given(flags, type(made).write)
    overwrite = writing.get("overwrite", False)
    recipe = flags.save_recipe and made.recipe()
    if flags.out:
        made.write(out := _folder_of(flags, fold), **writing)
        extra["folder"] = str(out)
    if "fingerprint" in writing:
        from sqlsplit.features.store import manifest

        extra["fingerprint"] = (
            manifest.read(out)["fingerprint"] if flags.out else made.fingerprint()
        )
    if flags.report:
        extra["report"] = _of_fold(flags.report, fold)
        made.report(extra["report"], overwrite=overwrite)
    if recipe:
        from sqlsplit.features.store import output

        extra["recipe"] = _of_fold(flags.save_recipe, fold)
        with output.file(extra["recipe"], overwrite=overwrite) as staged:
            staged.write_text(recipe, encoding="utf-8")
    if flags.describe:
        extra["description"] = made.describe(flags.describe)
    return extra


def _folder_of(flags: argparse.Namespace, fold: int | None) -> Location:
    """A local folder stays as it was typed, since it is printed."""
    place = locate(flags.out)
    if place == (typed := Path(flags.out)).absolute():
        place = typed
    return place if fold is None else place / f"fold={fold}"


def _of_fold(name: str, fold: int | None) -> str:
    stem, suffix = os.path.splitext(name)  # noqa: PTH122
    return name if fold is None else f"{stem}-fold{fold}{suffix}"
