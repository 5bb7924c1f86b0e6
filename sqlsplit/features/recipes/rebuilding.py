"""Follows a recipe, and compares what comes out with what it expects."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from sqlsplit.core.catalogue import SPLITTING
from sqlsplit.core.errors import SplitError, rebuilding
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.options import Source
from sqlsplit.core.words import counted
from sqlsplit.features.recipes import guard, limits, recorded, tasks
from sqlsplit.features.recipes.reading import read_with
from sqlsplit.features.recipes.recipe import KEPT, Recipe, parsed
from sqlsplit.features.recipes.refusals import MismatchError, refusing
from sqlsplit.features.store import manifest, migration, record
from sqlsplit.features.store.fingerprint import fingerprint
from sqlsplit.features.store.loading import open_folder
from sqlsplit.features.store.tables import DELIMITERS
from sqlsplit.readers.locations import Location, Remote, locate, reaching

PAPERS = {file.stem: file for file in sorted(Path(__file__).with_name("papers").glob("*.toml"))}


@dataclass(frozen=True)
class Rebuilt:
    # The `Split`, or the `Task` of a recipe that has one.
    made: Any
    # What it was compared with, in words.
    checked: str


def rebuild(
    name: str | os.PathLike[str],
    source: Source,
    options: Mapping[str, Any],
    read: Callable[..., Any],
    *,
    check: bool = True,
    trusted: bool = False,
    sources: Mapping[str, Source],
) -> Rebuilt:
    """`read` is the front's, and gives a `Log`. `sources` are a task's, by the name of the term."""
    if isinstance(name, str) and "\n" in name:
        raise SplitError(
            "recipe takes a name or a path, not a recipe's text. Save the text first, as in "
            "Path('split.toml').write_text(split.recipe(), 'utf-8'), and pass that path."
        )
    paper = PAPERS.get(name) if isinstance(name, str) else None
    place = paper or locate(name)
    # A URL may hold credentials, which a Remote does not print.
    name = str(place if isinstance(place, Remote) else name)
    with refusing(f"Cannot run {name}: "):
        recipe = _open(place, check=check, trusted=trusted)
        recipe = recipe if check else recipe.expecting_nothing()
        _check_sources(recipe.task or {}, sources)
        if not trusted:
            limits.check_steps(len(recipe.steps))
            for sql in (sql for step in recipe.steps for sql in step.sql.values()):
                guard.columns_read(sql)
    with rebuilding() if "fingerprint" in recipe.expect else nullcontext():
        with refusing(""):
            log = read_with(read, source, recipe, options, any_keys=paper is not None)
        if not trusted:
            with refusing(f"Cannot run {name}: "):
                guard.check_steps(recipe.steps, log._state)
        try:
            rebuilt = _follow(recipe, log)
        except MismatchError as error:
            raise MismatchError(
                f"This is not the split of {name}: {error}.{_of_files(recipe, log._state)} "
                "check=False (--no-check) gives the split all the same."
            ) from None
    if recipe.task is None:
        return rebuilt
    with refusing(f"Cannot make the task of {name}: "):
        split = rebuilt.made._state
        fold = split.protocol.arguments.get("fold")
        tables = {term: tasks.of_fold(split, each, term, fold) for term, each in sources.items()}
        task = tasks.remade(rebuilt.made, recipe.task, tables, trusted)
    if "fingerprint" in recipe.task:
        return Rebuilt(task, f"the task's fingerprint is the recipe's, {task.fingerprint()}")
    return Rebuilt(task, rebuilt.checked)


def _check_sources(task: Mapping[str, Any], sources: Mapping[str, Source]) -> None:
    needed = tasks.given(task)
    if spare := sorted(sources.keys() - set(needed)):
        raise SplitError(f"it has no task that was given {spare[0]}.")
    for term in (term for term in needed if term not in sources):
        files = [each for each in task.get("files", ()) if each["term"] == term]
        named = "".join(f", {f['name']!r} with SHA-256 {f.get('sha256', 'unknown')}" for f in files)
        raise SplitError(
            f"its task was given {term}{named}. Pass {term}=FILE (--given {term}=FILE)."
        )


def _open(place: Location, *, check: bool, trusted: bool) -> Recipe:
    with reaching(place):
        if place.is_file():
            with place.open("rb") as file:
                return parsed(file.read() if trusted else limits.text_of(file)).checked()
        if not place.is_dir():
            raise SplitError(
                "there is no such file. A recipe is a TOML file, the folder of a written split, "
                f"or one of {', '.join(PAPERS)}."
            )
    written = manifest.read(place)
    with manifest.trusting(place):
        limits.check_values(written)
        recipe = recorded.recipe_of(migration.manifest(written)).checked()
        recipe = replace(recipe, version=1) if written["format_version"] < 3 else recipe
        if not check or "fingerprint" in recipe.expect:
            return recipe
        if written["format"] not in DELIMITERS:
            raise SplitError(
                "it is an export with no fingerprint, so nothing shows that this log gives its "
                "rows. Pass check=False (--no-check) to follow its steps unchecked."
            )
    stored = fingerprint(open_folder(place, None).split)
    return replace(recipe, expect={**recipe.expect, "fingerprint": stored})


def _follow(recipe: Recipe, log: Any) -> Rebuilt:
    state, expect = log._state, recipe.expect
    _compare("the log has", {"rows": state.rows.size}, {"rows": expect.get("raw_rows")})
    _compare("reading kept", {"rows": state.size}, {"rows": expect.get("complete_rows")})
    published = next((each for each in recipe.datasets if each["raw_rows"] == state.rows.size), {})
    # A step that names a key column follows that key, whatever this log calls it.
    stated = {role: recipe.read.get(role) for role in ("user", "item", "time")}
    keys = {name: getattr(state.keys, role) for role, name in stated.items() if type(name) is str}
    made: Any = log
    for number, step in enumerate(recipe.steps, 1):
        if step.name in SPLITTING and "cleaned" in published:
            _compare(f"cleaning of {published['name']!r} left", made.stats(), published["cleaned"])
        with refusing(f"Step {number} of the recipe, {step}, failed: "):
            made = step.renamed(keys).applied_to(made)
        if step.rows is not None:
            wanted = step.rows if isinstance(step.rows, Mapping) else {"rows": step.rows}
            _compare(f"step {number}, {step}, left", _sizes(made), wanted)
    if "parts" in published:
        _compare(f"the split of {published['name']!r} has", _sizes(made), published["parts"])
    if "fingerprint" in expect:
        if (found := made.fingerprint()) != expect["fingerprint"]:
            raise MismatchError(
                f"no count differs, but the fingerprint is {found!r}, not "
                f"{expect['fingerprint']!r}. Ids or times may have been read as other types, as "
                "when the id 007 becomes 7"
            )
        return Rebuilt(made, f"the fingerprint is the recipe's, {found}")
    if published:
        return Rebuilt(made, f"the counts are those published for {published['name']!r}")
    has_counts = "raw_rows" in expect or any(step.rows is not None for step in recipe.steps)
    if has_counts:
        return Rebuilt(made, "the counts are the recipe's")
    return Rebuilt(made, "nothing was compared, since the recipe has no counts for this log")


def _sizes(made: Any) -> dict[str, int]:
    if isinstance(made._state, LogState):
        return {"rows": made._state.size}
    parts: dict[str, int] = {part: made._state.sizes[part] for part in KEPT}
    return parts | {"rows": sum(parts.values())}


def _compare(subject: str, found: Mapping[str, int], wanted: Mapping[str, int | None]) -> None:
    differences = [
        f"{counted(found[key], f'{key} row' if key in KEPT else key[:-1])}, not {size:,}"
        for key, size in wanted.items()
        if size not in (None, found[key])
    ]
    if differences:
        raise MismatchError(f"{subject} {'; '.join(differences)}")


def _of_files(recipe: Recipe, log: LogState) -> str:
    """Checksums fail no run, but they tell where to look."""
    theirs = recipe.expect.get("files")
    if not theirs or not (ours := record.source_files(log)):
        return ""
    if [each.get("sha256") for each in ours] == [each.get("sha256") for each in theirs]:
        return " The source has the recipe's SHA-256, so the cause is in the steps or options."
    return f" The source is not, byte for byte, {', '.join(repr(each['name']) for each in theirs)}."
