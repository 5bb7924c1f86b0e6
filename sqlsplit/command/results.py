"""What becomes of a split that a subcommand made: the steps after it, and the output."""

from __future__ import annotations

import argparse
import os
from collections.abc import Collection, Mapping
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
_FILES = ("report", "save_recipe")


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
    group = parser.add_argument_group("output")
    group.add_argument("--out", metavar="DIR", help="Write the split here; folds go to fold=N/.")
    flags_of(group, Split.write)
    group.add_argument("--report", metavar="FILE", help="Write an HTML report.")
    group.add_argument("--save-recipe", metavar="FILE", help="Write the recipe, for sqlsplit run.")
    [format] = arguments_of(Split.describe)
    group.add_argument(
        "--describe",
        nargs="?",
        const=format.default,
        choices=format.kind.choices,
        help=summary(Split.describe),
    )
    group.add_argument("--sql", action="store_true", help="Print the script, and write nothing.")


def check_output(flags: argparse.Namespace, folded: bool = False) -> None:
    """Refuse what can be refused before the log is read."""
    if flags.sql and (others := [flag(name) for name in _OUTPUT if getattr(flags, name)]):
        raise SplitError(f"--sql only prints the script. Leave out {' and '.join(others)}.")
    needless = given(flags, Split.write).keys() - {"fingerprint", "overwrite"}
    if needless and not flags.out:
        raise SplitError(f"{flag(min(needless))} needs --out.")
    places = [locate(getattr(flags, name)) for name in ("out", *_FILES) if getattr(flags, name)]
    if len({place.resolve() for place in places}) < len(places):
        raise SplitError("--out, --report and --save-recipe need names of their own.")
    if places and not folded:
        _check_places(flags, None, None)


def _check_places(flags: argparse.Namespace, fold: int | None, split: Split | None) -> None:
    from sqlsplit.features.store import output, writing

    overwrite = getattr(flags, "overwrite", False)
    if flags.out and split:
        writing.check(split._state, _folder_of(flags, fold), overwrite=overwrite)
    elif flags.out:
        output.check_folder(_folder_of(flags, fold), overwrite=overwrite)
    inputs = [*getattr(flags, "files", ()), *([flags.recipe] if "recipe" in flags else [])]
    inputs = [*map(Path, inputs), *(split._state.log.rows.files if split else ())]
    for name in filter(None, (flags.report, flags.save_recipe)):
        output.check_file(_of_fold(name, fold), overwrite=overwrite, inputs=inputs)


def check_folds(flags: argparse.Namespace, folds: Collection[int | None], count: int) -> None:
    """Folds of two runs must not end in one folder."""
    out, names = locate(flags.out), [f"fold={fold}" for fold in range(count)]
    with reaching(out):
        present = [path.name for path in out.glob("fold=*")]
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
    # Before any fold is written, so that a refusal leaves all as it was.
    for fold, split in splits.items() if flags.out or flags.report or flags.save_recipe else ():
        _check_places(flags, fold, split)
    if "check" in notes and splits[None] is not made[None]:
        notes["check"] += " (before the steps that the flags added)"
    results = [(split, notes | _written(split, fold, flags)) for fold, split in splits.items()]
    if flags.json:
        summaries = [split.summary() | extra for split, extra in results]
        return as_json(summaries[0] if None in splits else summaries), 0
    return "\n\n".join(_printed(split, **extra) for split, extra in results), 0


def _printed(split: Split, description: str = "", **extra: str) -> str:
    lines = [str(split), *(f"{key}: {value}" for key, value in extra.items())]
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


def _written(split: Split, fold: int | None, flags: argparse.Namespace) -> dict[str, str]:
    """Write what was asked for, and say what there is to add to the summary."""
    extra, writing, written = {}, given(flags, Split.write), {}
    overwrite = writing.get("overwrite", False)
    recipe = flags.save_recipe and split.recipe()
    if flags.out:
        from sqlsplit.features.store import manifest

        out: Any = _folder_of(flags, fold)
        split.write(out, **writing)
        extra["folder"] = str(out)
        written = manifest.read(out) if "fingerprint" in writing else {}
    if "fingerprint" in writing:
        extra["fingerprint"] = written.get("fingerprint") or split.fingerprint()
    if flags.report:
        extra["report"] = _of_fold(flags.report, fold)
        split.report(extra["report"], overwrite=overwrite)
    if recipe:
        from sqlsplit.features.store import output

        extra["recipe"] = _of_fold(flags.save_recipe, fold)
        with output.file(extra["recipe"], overwrite=overwrite) as staged:
            staged.write_text(recipe, encoding="utf-8")
    if flags.describe:
        extra["description"] = split.describe(flags.describe)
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
