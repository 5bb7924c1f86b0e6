"""`Split.report`: one HTML page that loads nothing and runs no script."""

from __future__ import annotations

from pathlib import Path

import jinja2

from sqlsplit.core.arguments import Folder
from sqlsplit.core.split import summary as figures
from sqlsplit.core.split.state import Protocol, SplitState
from sqlsplit.core.split.summary import ShownKeys, Summary
from sqlsplit.core.version import VERSION
from sqlsplit.core.words import counted
from sqlsplit.features.audit import findings
from sqlsplit.features.audit.stats import stats_of
from sqlsplit.features.plot import style
from sqlsplit.features.plot.picture import NOTHING, measure
from sqlsplit.features.store import output
from sqlsplit.features.store.record import source_names

_USERS = 30
_PER_USER = ("leave_last_out", "user_ratio", "last_window", "holdout_users")


def write_report(split: SplitState, summary: Summary, path: Folder, overwrite: bool) -> None:
    split.log.rows.duckdb("report")
    with output.file(path, overwrite=overwrite, inputs=split.log.rows.files) as staged:
        staged.write_bytes(_page(split, summary).encode(errors="backslashreplace"))


def _page(split: SplitState, summary: Summary) -> str:
    log, keys = split.log, ShownKeys.of(split.log)
    picture = measure(split, _USERS, "report", own_order=_is_per_user(split.protocol))
    [cleaned] = log.engine.records("log.stats", events=log.events())
    return _template().render(
        summary=summary,
        title=figures.title(summary),
        source=_source(split),
        cleaned=cleaned,
        stats={part: own for part, own in stats_of(split).items() if own["rows"]},
        table=figures.table(summary, keys),
        # Dropped rows get a table of their own.
        remarks=figures.remarks(summary | {"dropped": {}}, keys),
        encoded=split.encoding is not None,
        audit=findings.described(findings.examine_split(split)),
        picture=picture,
        nothing=NOTHING,
        styles=style.STYLES,
        version=VERSION,
    )


def _is_per_user(protocol: Protocol) -> bool:
    arguments = protocol.arguments
    asked = bool(arguments.get("per_user")) or arguments.get("by") == "user"
    return asked or protocol.name in _PER_USER


def _source(split: SplitState) -> str:
    """File names without their folders, since a report is passed on."""
    names = source_names(split.log)
    others = f" and {counted(len(names) - 1, 'more file')}" if names[1:] else ""
    return names[0] + others if names else ""


def _share(size: int, total: int) -> str:
    share = size / (total or 1)
    return "<0.1%" if 0 < share < 0.001 else ">99.9%" if 0.999 < share < 1 else f"{share:.1%}"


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
