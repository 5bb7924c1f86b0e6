"""Follows a recipe, and compares what comes out with what it expects."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sqlsplit.core.catalogue import SPLITTING
from sqlsplit.core.errors import SplitError, warn
from sqlsplit.core.log.state import LogState
from sqlsplit.core.rows.options import Source
from sqlsplit.core.words import counted, legible
from sqlsplit.features.recipes import guard, limits, recorded
from sqlsplit.features.recipes.reading import read_with
from sqlsplit.features.recipes.recipe import KEPT, Recipe, parsed
from sqlsplit.features.store import manifest, record
from sqlsplit.readers.locations import Location, Remote, locate, reaching

PAPERS = {file.stem: file for file in sorted(Path(__file__).with_name("papers").glob("*.toml"))}
_LACKS_OPTIONS = (
    " The folder is from a release that did not record the reading options. Pass any of names, "
    "delimiter, encoding, time_format and time_unit that the log was read with."
)


class MismatchError(SplitError):
    """The split is not the one that the recipe expects."""


@dataclass(frozen=True)
class Rebuilt:
    split: Any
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
) -> Rebuilt:
    """`read` is the front's. It gives the `Log` on which the recipe's steps are called."""
    if isinstance(name, str) and "\n" in name:
        raise SplitError(
            "recipe takes a name or a path, not a recipe's text. Save the text first, as in "
            "Path('split.toml').write_text(split.recipe(), 'utf-8'), and pass that path."
        )
    paper = PAPERS.get(name) if isinstance(name, str) else None
    place = paper or locate(name)
    # A URL may hold credentials, which a Remote does not print.
    name = str(place if isinstance(place, Remote) else name)
    with _refusing(name):
        recipe, written = _open(place, trusted)
        if not trusted:
            limits.check_steps(len(recipe.steps))
            for sql in (sql for step in recipe.steps for sql in step.sql.values()):
                guard.columns_read(sql)
    lacks = _LACKS_OPTIONS if written and not recorded.has_reading_options(written) else ""
    try:
        log = read_with(read, source, recipe.read, options, any_keys=paper is not None)
    except SplitError as error:
        raise SplitError(f"{_shown(error)}{lacks}") from None
    if not trusted:
        with _refusing(name):
            guard.check_steps(recipe.steps, log._state)
    try:
        rebuilt = _follow(recipe if check else recipe.expecting_nothing(), log)
    except MismatchError as error:
        raise MismatchError(
            f"This is not the split of {name}: {error}.{_of_files(recipe, log._state)}{lacks} "
            "check=False (--no-check) gives the split all the same."
        ) from None
    if check and written and "fingerprint" not in written:
        warn(f"{name} was written with no fingerprint, so only its counts were compared.")
    return rebuilt


@contextmanager
def _refusing(name: object) -> Iterator[None]:
    try:
        yield
    except SplitError as error:
        raise SplitError(f"Cannot run {name}: {_shown(error)}") from None


def _shown(error: SplitError) -> str:
    """An error may quote a stranger's recipe."""
    return "\n".join(map(legible, str(error).split("\n")))


def _open(place: Location, trusted: bool) -> tuple[Recipe, manifest.Manifest | None]:
    """The recipe, and the manifest if that is where it is from."""
    with reaching(place):
        if place.is_file():
            with place.open("rb") as file:
                return parsed(file.read() if trusted else limits.text_of(file)).checked(), None
        if not place.is_dir():
            raise SplitError(
                "there is no such file. A recipe is a TOML file, the folder of a written split, "
                f"or one of {', '.join(PAPERS)}."
            )
    written = manifest.read(place)
    try:
        limits.check_values(written)
        return recorded.recipe_of(written).checked(), written
    except (LookupError, TypeError, AttributeError) as error:
        raise manifest.damaged(place, error) from None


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
        try:
            made = step.renamed(keys).applied_to(made)
        except SplitError as error:
            raise SplitError(
                f"Step {number} of the recipe, {step}, failed: {_shown(error)}"
            ) from None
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
