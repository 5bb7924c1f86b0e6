"""The figures of a split, and their printed form."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

from sqlsplit.arguments import spelled
from sqlsplit.log.state import LogState
from sqlsplit.parts.keys import ShownKeys
from sqlsplit.parts.record import making
from sqlsplit.parts.state import PARTS, SplitState
from sqlsplit.words import counted

Summary = dict[str, Any]
_RESHAPING = ("sessionize", "derive", "rekey")
_WITHOUT_LOOKING_AHEAD = {
    "k_core": "In its place, train_k_core after the split counts train alone.",
    "dedup": "keep='first' does not look ahead.",
}


def summarise(split: SplitState) -> Summary:
    log = split.log
    values = {"events": log.events(everything=True), "labels": split.labels}
    held = log.engine.table("held", "parts.held", **values)
    found = log.engine.records("parts.summary", held=held, **values)
    figures = {each["part"]: each for each in found}
    parts = {
        part: {
            "rows": split.sizes[part],
            "users": figures.get(part, {}).get("users", 0),
            "items": figures.get(part, {}).get("items", 0),
            "first_time": log.clock.shown(figures.get(part, {}).get("first_ts")),
            "last_time": log.clock.shown(figures.get(part, {}).get("last_ts")),
        }
        for part in PARTS
    }
    drawn = split.protocol.name in ("random_split", "k_fold", "holdout_items")
    return making(split) | {
        "parts": parts,
        "cuts": {
            name: log.clock.shown(ts) if log.has_times else int(ts)
            for name, ts in split.protocol.cuts.items()
        },
        "tied_users": found[0]["tied_users"] if found and not drawn else 0,
        "notes": _notes(split),
    }


def _notes(split: SplitState) -> list[str]:
    notes = [
        f"{change.name} saw the whole log, so rows after the cut helped to decide what is in "
        f"train. {_WITHOUT_LOOKING_AHEAD[change.name]}"
        for change in split.log.changes
        if split.protocol.cuts
        and change.name in _WITHOUT_LOOKING_AHEAD
        and change.arguments.get("keep") != "first"
    ]
    return list(dict.fromkeys(notes))


def title(summary: Summary) -> str:
    refit = ", refitted" if summary["refit"] else ""
    name = spelled(summary["protocol"], summary["arguments"])
    return f"{name} of {counted(summary['rows'], 'row')}{refit}"


def table(summary: Summary, keys: ShownKeys) -> list[list[str]]:
    """A header and a line for each part in use."""
    return [["part", "rows", "users", "items", "first time", "last time"]] + [
        [part, *(f"{figures[key]:,}" for key in ("rows", "users", "items"))]
        + [keys.time(figures[key]) for key in ("first_time", "last_time")]
        for part, figures in summary["parts"].items()
        if figures["rows"] or part in ("train", "test")
    ]


def remarks(summary: Summary, keys: ShownKeys) -> list[str]:
    lines = [keys.columns]
    lines += [f"{name.replace('_', ' ')}: {keys.cut(at)}" for name, at in summary["cuts"].items()]
    for step in summary["cleaning"][1:] + summary["filters"]:
        removed = f" removed {counted(step['removed'], 'row')}"
        call = spelled(step["name"], step["arguments"])
        lines.append(call if step["name"] in _RESHAPING and not step["removed"] else call + removed)
    if dropped := summary["dropped"]:
        lines.append("dropped: " + ", ".join(f"{n:,} {reason}" for reason, n in dropped.items()))
    if tied := summary["tied_users"]:
        lines.append(f"users whose boundary a tie decided: {tied:,} (ties={summary['ties']!r})")
    return [*lines, *summary["notes"]]


def aligned(lines: Sequence[Sequence[str]]) -> list[str]:
    """Cells in columns: the first to the left, the rest to the right."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return [
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])
        for first, *rest in lines
    ]


def as_text(summary: Summary, keys: ShownKeys) -> str:
    return "\n".join([title(summary), *aligned(table(summary, keys)), *remarks(summary, keys)])


def as_html(summary: Summary, keys: ShownKeys) -> str:
    def line(cells: Sequence[str], tag: str) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(cell)}</{tag}>" for cell in cells) + "</tr>"

    header, *lines = table(summary, keys)
    return (
        f"<p><b>{escape(title(summary))}</b></p><table><thead>{line(header, 'th')}</thead>"
        f"<tbody>{''.join(line(cells, 'td') for cells in lines)}</tbody></table>"
        + "".join(f"<p>{escape(remark)}</p>" for remark in remarks(summary, keys))
    )


def stats_lines(log: LogState, stats: Mapping[str, Any]) -> list[str]:
    """The printed form of the log's `stats`."""
    keys = ShownKeys.of(log)

    def figure(name: str, value: Any) -> str:
        if value is None or name.endswith("time"):
            return keys.time(value)
        return f"{value:,}" if isinstance(value, int) else f"{value:.4%}"

    lines = [[name.replace("_", " "), figure(name, value)] for name, value in stats.items()]
    return [*aligned(lines), keys.columns]
