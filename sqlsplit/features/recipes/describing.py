"""A split as a paper reports it: a table of figures, and a paragraph on its preparation."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from sqlsplit.core.catalogue import BEFORE
from sqlsplit.core.split.state import SplitState
from sqlsplit.core.split.summary import ShownKeys
from sqlsplit.core.version import VERSION
from sqlsplit.core.words import counted
from sqlsplit.features.latex import as_code, latex
from sqlsplit.features.recipes.prose import sentences_of
from sqlsplit.features.recipes.recipe import KEPT
from sqlsplit.features.recipes.recorded import Record, complete_rows, steps_of
from sqlsplit.features.recipes.wording import Wording, joined
from sqlsplit.features.store import record
from sqlsplit.features.store.fingerprint import fingerprint

_HEADER = ("Data", "Rows", "Users", "Items", "Rows per user", "Density")


def describe(split: SplitState, format: str) -> str:
    made = record.steps_taken(split)
    table, percent = (_latex, latex("%")) if format == "latex" else (_markdown, "%")
    code = partial(as_code, format=format)
    return f"{table(_lines(split))}\n\n{_paragraph(split, made, code, percent)}\n"


def _lines(split: SplitState) -> list[Sequence[str]]:
    log = split.decoded.log
    values = {"labelled": split.decoded.labelled(everything=True), "cleaned": log.events()}
    found = {each["stage"]: each for each in log.engine.records("recipes.figures", **values)}
    stages = ["raw", *(["cleaned"] if log.size < log.rows.size else []), *KEPT]
    # A split that was stored with these indexes has lost the ids that cleaning removed.
    lost = split.encoding and split.encoding.arguments.get("ids") == "cleaned"
    if lost and "files" in log.source and "cleaned" in stages:
        stages.remove("raw")
    return [_HEADER, *(_line(found[stage]) for stage in stages if stage in found)]


def _line(figures: Mapping[str, Any]) -> list[str]:
    size, users, items = figures["size"], figures["users"], figures["items"]
    density = figures["pairs"] / max(users * items, 1)
    counts = (f"{count:,}" for count in (size, users, items))
    return [figures["stage"].title(), *counts, f"{size / max(users, 1):,.1f}", f"{density:.4%}"]


def _paragraph(split: SplitState, made: Record, code: Callable[[str], str], percent: str) -> str:
    names, source = record.source_names(split.log), ""
    if names:
        further = " and further files" if names[3:] else ""
        source = f" from {', '.join(map(code, names[:3]))}{further}"
    size = counted(made["rows"], "interaction")
    sentences = [f"We prepared {size}{source} with sqlsplit {VERSION}"]
    if missing := made["rows"] - complete_rows(made):
        sentences.append(f"We removed {missing:,} with no user, item or time")
    sentences += _steps(split, made, code, percent)
    cleaned = sum(each["removed"] for each in made["cleaning"] if each["name"] == "dedup")
    if (copies := made["dropped"].get("duplicate", 0) - cleaned) > 0:
        sentences.append(f"We removed {copies:,} for being an exact copy of a held-out interaction")
    if split.log.keys.time is not None:
        sentences.append(
            f"A user's interactions at equal times were ordered by {_ties(made, code)}"
        )
    elif split.log.has_order:
        sentences.append("The data have no times, so we took their order as the order of events")
    parts = [
        f"{split.sizes[part]:,} {'training' if part == 'train' else part}"
        for part in KEPT
        if split.sizes[part] or part in ("train", "test")
    ]
    sentences.append(
        f"The resulting split has {joined(parts)} interactions, "
        f"and the fingerprint {code(fingerprint(split))}"
    )
    return " ".join(f"{sentence}." for sentence in sentences)


def _steps(
    split: SplitState, made: Record, code: Callable[[str], str], percent: str
) -> Iterator[str]:
    """Each step's sentences. One that cleans the log also says how much it left."""
    keys, steps, left = ShownKeys.of(split.log), steps_of(made), complete_rows(made)
    cuts = {name: _instant(keys, ts) for name, ts in split.protocol.cuts.items()}
    retimed = any(step.name == "rekey" and "time" in step.arguments for step in steps)
    for step in steps:
        cleans = step.name in BEFORE
        per_second = None if retimed and cleans else keys.per_second
        sentences = sentences_of(Wording(step, code, cuts, per_second, percent))
        if cleans and sentences and isinstance(step.rows, int) and step.rows < left:
            left = step.rows
            sentences[0] += f", which left {counted(left, 'interaction')}"
        yield from sentences


def _instant(keys: ShownKeys, ts: Any) -> str:
    if not keys.log.has_times:
        return f"input row {int(ts):,}"
    time = keys.log.clock.shown(ts)
    if keys.per_second:
        return f"{keys.time(time)} UTC"
    return f"time {time}" if isinstance(time, int | float) else str(time)


def _ties(made: Record, code: Callable[[str], str]) -> str:
    if made["ties"] == "hash":
        return f"a hash with seed {made['tie_seed']}"
    if made["ties"] == "reversed":
        return "their place in the input, from last to first"
    columns = [] if made["ties"] == "input" else made["ties"]
    return ", then by ".join([*map(code, columns), "their place in the input"])


def _markdown(lines: Sequence[Sequence[str]]) -> str:
    header, *rows = (f"| {' | '.join(line)} |" for line in lines)
    return "\n".join([header, "|---|" + "--:|" * (len(_HEADER) - 1), *rows])


def _latex(lines: Sequence[Sequence[str]]) -> str:
    header, *rows = (" & ".join(map(latex, line)) + r" \\" for line in lines)
    begin = rf"\begin{{tabular}}{{l{'r' * (len(_HEADER) - 1)}}}"
    return "\n".join([begin, r"\hline", header, r"\hline", *rows, r"\hline", r"\end{tabular}"])
