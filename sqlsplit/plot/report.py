"""`Split.report`: one HTML page that loads nothing and runs no script."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import jinja2

from sqlsplit.audit import findings
from sqlsplit.errors import SplitError
from sqlsplit.parts import summary as figures
from sqlsplit.parts.keys import ShownKeys
from sqlsplit.parts.state import SplitState
from sqlsplit.parts.summary import Summary
from sqlsplit.plot import style
from sqlsplit.plot.picture import NOTHING, Picture, measure
from sqlsplit.words import counted

_USERS = 30
_DOCTYPE = b"<!doctype html"
_REASONS = {
    "missing_user": "the row has no user",
    "missing_item": "the row has no item",
    "missing_time": "the row has no time",
    "filtered": "the row does not match where",
    "duplicate": "dedup kept another row of this user and item",
    "repeat": "the item is that of the user's previous row",
    "k_core": "the user or the item has too few rows",
    "short_user": "the user has too few rows to split",
    "gap": "the row lies in the gap before a cut",
    "after_target": "the row comes after the user's scored row",
    "outside_window": "the row lies outside this fold's windows",
    "cold_user": "the user has no train or context row",
    "cold_item": "the item has no train row",
    "seen": "the item is in the user's history",
}


def write_report(split: SplitState, summary: Summary, path: Path) -> None:
    split.log.rows.duckdb("report")
    try:
        _refuse_data(path, split.log.rows.files)
        page = _page(split, summary).encode(errors="backslashreplace")
        if not path.parent.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(page)
    except OSError as error:
        raise SplitError(f"Cannot write the report to {path}: {error.strerror or error}.") from None


def _refuse_data(path: Path, inputs: Iterable[Path]) -> None:
    if not path.is_file():
        return
    if any(file.exists() and path.samefile(file) for file in inputs):
        raise SplitError(f"{path} is the input, so the report cannot overwrite it.")
    # A frame, a relation or a loaded split does not say which files it came from.
    with path.open("rb") as file:
        start = file.read(len(_DOCTYPE)).lower()
    if start not in (b"", _DOCTYPE) and path.resolve().suffix.lower() not in (".html", ".htm"):
        raise SplitError(
            f"{path} exists and is not an HTML page, so the report does not overwrite it. "
            "Choose another path."
        )


def _page(split: SplitState, summary: Summary) -> str:
    audit = findings.examine(split.log, split.blanks, None, split.protocol.name)
    keys = ShownKeys.of(split.log)
    picture = measure(split, _USERS, "report")
    return _template().render(
        summary=summary,
        title=figures.title(summary),
        table=figures.table(summary, keys),
        # Dropped rows get a table of their own.
        remarks=figures.remarks(summary | {"dropped": {}}, keys)[1:],
        reasons=_REASONS,
        encoded=split.encoding is not None,
        audit=findings.described(audit),
        picture=picture,
        dates=_dates(summary, picture),
        nothing=NOTHING,
        styles=style.STYLES,
    )


def _dates(summary: Summary, picture: Picture | None) -> dict[str, str]:
    """Each part's range as dates, where the summary has it as epoch numbers."""
    if picture is None or not picture.axis.dated:
        return {}
    return {
        part: " to ".join(picture.axis.text(picture.axis.place(time)) for time in times)
        for part, found in summary["parts"].items()
        for times in [(found["first_time"], found["last_time"])]
        if all(isinstance(time, int | float) and math.isfinite(time) for time in times)
    }


def _share(size: int, total: int) -> str:
    share = size / (total or 1)
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "page"),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        legible=style.legible, counted=counted, share=_share, grouped="{:,}".format
    )
    environment.globals.update(ink=style.INK, faint=style.FAINT, rule=style.RULE)
    return environment.get_template("report.html")
