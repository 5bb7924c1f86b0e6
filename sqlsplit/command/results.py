"""What becomes of a split that a subcommand made: the steps after it, and the output."""

from __future__ import annotations

import argparse
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from sqlsplit.command.flags import as_json, flag, flags_of, given, options_of, summary
from sqlsplit.command.parser import Result
from sqlsplit.core.arguments import arguments_of
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rules.filters import FILTERS
from sqlsplit.front.split import Split
from sqlsplit.readers.locations import Location, Remote, locate, reaching

# Train is settled first, and targets are picked among what the other filters leave.
_PLACES = {"train_k_core": -1, "pick_targets": 1}
_STEPS = ["refit", *sorted(FILTERS, key=lambda name: _PLACES.get(name, 0)), "encode"]
_COLD = {"both": {}, "users": {"items": False}, "items": {"users": False}}
_OUTPUT = ("out", "report", "save_recipe", "describe", "json")
# No file of a written split ends so.
_SUFFIXES = {"report": ".html", "save_recipe": ".toml"}
_LONGEST_RECIPE = 16 << 20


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
    writing = given(flags, Split.write)
    if flags.sql and (others := [flag(name) for name in _OUTPUT if getattr(flags, name)]):
        raise SplitError(f"--sql only prints the script. Leave out {' and '.join(others)}.")
    if needless := [name for name in writing if not flags.out and name != "fingerprint"]:
        raise SplitError(f"{flag(needless[0])} needs --out.")
    for file in filter(None, (flags.report, flags.save_recipe)):
        if file == "-" or isinstance(locate(file), Remote):
            raise SplitError("--report and --save-recipe take the name of a local file.")
    if flags.out and (out := locate(flags.out)) and not folded:
        from sqlsplit.features.store.folder import replaceable

        replaceable(out, writing.get("overwrite", False))
    if not folded:
        _check_files(flags, None)


def _check_files(flags: argparse.Namespace, fold: int | None) -> None:
    """A report or a recipe may replace one of its kind, and nothing else that is or will be."""
    names = {kind: _of_fold(name, fold) for kind in _SUFFIXES if (name := getattr(flags, kind))}
    if not names:
        return
    from sqlsplit.features.store.manifest import local_path

    files = {kind: local_path(name) for kind, name in names.items()}
    out = locate(flags.out) if flags.out else None
    for kind, file in files.items():
        with reaching(file, "write"):
            real, suffix = file.resolve(), _SUFFIXES[kind]
            if [each.resolve() for each in files.values()].count(real) > 1:
                raise SplitError("--report and --save-recipe name the same file.")
            in_out = isinstance(out, Path) and real.is_relative_to(out.resolve())
            if in_out and real.suffix.lower() not in (suffix, suffix[:4]):
                raise SplitError(
                    f"{names[kind]} could replace a file of the split. Within --out, "
                    f"{flag(kind)} takes a name that ends in {suffix}."
                )
            inputs = [Path(each) for each in getattr(flags, "files", ())]
            if kind == "report":
                from sqlsplit.features.plot.report import refuse_data

                refuse_data(file, inputs)
            elif real in map(Path.resolve, inputs):
                raise SplitError(f"{names[kind]} is the input, so it cannot be overwritten.")
            elif file.is_file() and file.stat().st_size and not _is_recipe(file):
                raise SplitError(
                    f"{names[kind]} exists and is not a recipe, so --save-recipe does not "
                    "overwrite it. Choose another path."
                )


def _is_recipe(file: Path) -> bool:
    from sqlsplit.features.recipes.recipe import parsed

    with file.open("rb") as opened:
        try:
            parsed(opened.read(_LONGEST_RECIPE))
        except SplitError:
            return False
    return True


def check_folds(flags: argparse.Namespace, folds: Collection[int | None], count: int) -> None:
    """Before any fold is written, so that a refusal never leaves folds of two runs."""
    from sqlsplit.features.store.folder import replaceable

    out, names = locate(flags.out), [f"fold={fold}" for fold in range(count)]
    with reaching(out):
        present = [path.name for path in out.glob("fold=*")]
    if others := sorted(set(present) - set(names)):
        raise SplitError(
            f"{out} holds {', '.join(others)} of a run with more than {count} folds. Remove them, "
            "or choose another folder."
        )
    for fold in folds:
        replaceable(out / f"fold={fold}", getattr(flags, "overwrite", False))


def hand_on(flags: argparse.Namespace, made: Mapping[int | None, Split], **notes: str) -> Result:
    """Finish, write and print one split, whose key is None, or some folds."""
    for fold in made:
        _check_files(flags, fold)
    splits = {fold: _finished(split, flags) for fold, split in made.items()}
    if flags.sql:
        return "\n".join(split.sql for split in splits.values()).rstrip(), 0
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
    recipe = flags.save_recipe and split.recipe()
    if flags.out:
        from sqlsplit.features.store import manifest

        place: Location = locate(flags.out)
        place = place if isinstance(place, Remote) else Path(flags.out)
        out: Any = place if fold is None else place / f"fold={fold}"
        split.write(out, **writing)
        extra["folder"] = str(out)
        written = manifest.read(out) if "fingerprint" in writing else {}
    if "fingerprint" in writing:
        extra["fingerprint"] = written.get("fingerprint") or split.fingerprint()
    if flags.report:
        split.report(page := _of_fold(flags.report, fold))
        extra["report"] = str(page)
    if recipe:
        _save(recipe, file := _of_fold(flags.save_recipe, fold))
        extra["recipe"] = str(file)
    if flags.describe:
        extra["description"] = split.describe(flags.describe)
    return extra


def _of_fold(name: str, fold: int | None) -> Path:
    path = Path(name)
    return path if fold is None else path.parent / f"{path.stem}-fold{fold}{path.suffix}"


def _save(recipe: str, name: Path) -> None:
    from sqlsplit.features.store.manifest import local_path

    file = local_path(name)
    with reaching(file, "write"):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(recipe, encoding="utf-8")
