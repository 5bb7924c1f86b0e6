"""Chooses what writes a format. A framework's options are the keywords of its function."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from inspect import signature
from pathlib import Path
from typing import Any

from sqlsplit.core.errors import SplitError
from sqlsplit.core.split.state import SplitState
from sqlsplit.features.export import layouts, recbole
from sqlsplit.features.export.files import Export
from sqlsplit.features.store.manifest import Manifest
from sqlsplit.features.store.writing import write_parts

FRAMEWORKS: dict[str, Callable[..., Manifest]] = {
    "recbole": recbole.write,
    "elliot": layouts.elliot,
    "lightgcn": layouts.lightgcn,
    "ncf": layouts.ncf,
    "sasrec": layouts.sasrec,
}
# Any other option is unset if it is None or False.
_UNSET = {"within_session": True}


def writer_for(split: SplitState, format: str, **arguments: Any) -> Callable[[Path], Manifest]:
    """What fills a folder, given the frameworks' arguments of `Split.write`."""
    options = {}
    escape = arguments.pop("escape_formulas", None)
    for option, value in arguments.items():
        takers = [name for name, f in FRAMEWORKS.items() if option in signature(f).parameters]
        if value is not None and value is not _UNSET.get(option, False):
            if format not in takers:
                raise SplitError(
                    f"{option} does not apply to format={format!r}, only to {', '.join(takers)}."
                )
            options[option] = value
    if format not in FRAMEWORKS:
        return partial(write_parts, split, format, escape=escape)

    def fill(folder: Path) -> Manifest:
        files = Export(split, format, folder, escape)
        files.check("train_and_test")
        layout = FRAMEWORKS[format](files, **options)
        return {"layout": layout} | ({"escape_formulas": True} if escape else {})

    return fill
