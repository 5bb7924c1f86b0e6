"""Renders sql/README.md: the steps of each rule's plain case, and those that options add."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence

from sqlsplit.core.engine.templates import SQL_FOLDER
from sqlsplit.core.rules.rule import ALWAYS, NEVER, Condition, Stage, Test
from sqlsplit.macros import chains
from sqlsplit.macros.listing import MACROS, NOTE, Macro, needed

_OPENING = f"""\
<!-- {NOTE} -->

# How the SQL fits together

Each protocol, cleaning step and filter is a short chain of queries, its *steps*. This page lists
them in the order in which they run: first the plain case, then the steps that options add. Python,
Spark and the [macro file](sqlsplit.sql), which the [dbt package](dbt/) installs, all follow these
chains. Start with [`leave_last_out`](#leave_last_out). The [scripts](scripts/) show each protocol's
plain case as SQL that runs by itself.

A step is a Jinja template: a file, or a macro in one, written here as `file.macro`. Its blanks hold
the arguments, the results of earlier steps, and the rows. Those are `events` (`pos`, `user_id`,
`item_id` and the time `ts`), or for a filter `labelled`, which also has each row's `part`. The last
`outcomes` holds `pos` and `outcome` of the rows that the rule takes away, and all other rows stay
as they were. [Architecture](../docs/architecture.md) explains the other blanks.

A *check* stops the call with a message. A *shortcut* only saves time, so a reader can skip it.
"""
_OWN_SQL = """\
### where and derive

Each is one step around your own SQL: [`where`](cleaning/where.sql) drops the rows that do not
match, and [`derive`](cleaning/derive.sql) computes a column.
"""
_SECTIONS = {
    "protocol": "Protocols",
    "cleaning": "Cleaning steps",
    "filter": "Filters",
    "audit": "The audit",
}
# The plain case gives the required arguments and these, on a log with a time and stated ties.
_ALSO_GIVEN = {"time_cut": "test", "k_core": "k"}
_PLAIN_LOG = {"has_times": True, "checks_ties": False, "looked_ahead": None}


def readme() -> str:
    pieces = [_OPENING]
    for kind, group in itertools.groupby(MACROS, key=lambda macro: macro.kind):
        macros = list(group)
        links = ", ".join(f"[`{m.rule.name}`](#{m.rule.name})" for m in macros)
        pieces += [f"## {_SECTIONS[kind]}\n", *([f"{links}\n"] if macros[1:] else [])]
        pieces += ["\n".join(_lines(macro)) + "\n" for macro in macros]
        pieces += [_OWN_SQL] if kind == "cleaning" else []
    return "\n".join(pieces)


def _lines(macro: Macro) -> Iterator[str]:
    rule = macro.rule
    given = [a.name for a in macro.arguments if a.required or _ALSO_GIVEN.get(rule.name) == a.name]
    call = ", ".join(
        ["split" if macro.labelled else "log", *(f"{n}=…" for n in given if n != "fold")]
    )
    steps = [s for s in rule.stages if s.name != "problem" and not _saves_time(s)]
    plain = _plain(macro, steps, given)
    yield f"### {rule.name}\n\n{macro.summary} The plain case, `{rule.name}({call})`:\n"
    for number, stage in enumerate(plain, 1):
        yield f"{number}. {_link(stage)} makes `{stage.name}`. {_purpose(stage)}"
    if len(plain) < len(steps):
        yield "\n| Step | Place | Runs if | What it does |\n|---|---|---|---|"
    for place, stage in enumerate(steps):
        if stage not in plain:
            before = sum(each in plain for each in steps[:place])
            where = f"after {before}" if before else "first"
            yield f"| {_link(stage)} | {where} | {_in_words(stage.when)} | {_purpose(stage)} |"
    others = {
        "Checks": [stage for stage in rule.stages if stage.name == "problem"],
        "Shortcuts": list(filter(_saves_time, rule.stages)),
    }
    for title, listed in others.items():
        if listed:
            yield f"\n{title}: {', '.join(dict.fromkeys(map(_link, listed)))}."


def _plain(macro: Macro, steps: Sequence[Stage], given: Sequence[str]) -> list[Stage]:
    values = dict.fromkeys(macro.blanks) | {each.name: each.default for each in macro.arguments}
    values |= dict.fromkeys(macro.rule.zeros, 0) | dict.fromkeys(given, 1) | _PLAIN_LOG
    return needed(steps, lambda stage: ALWAYS if stage.when.holds(values) else NEVER)


def _in_words(condition: Condition) -> str:
    def words(test: Test) -> str:
        if test.value is None:
            return f"`{test.name}` is {'unset' if test.equal else 'given'}"
        if test.name == "checks_ties":
            return "`ties` is unset"
        return f"`{test.name}` is {'' if test.equal else 'not '}`{test.value!r}`"

    terms = chains.simplified(condition, {"has_times"}).terms
    return ", or ".join(" and ".join(map(words, term)) for term in terms) or "a later step reads it"


def _saves_time(stage: Stage) -> bool:
    return stage.template.startswith("shortcuts.")


def _link(stage: Stage) -> str:
    file = stage.template.partition(".")[0] + ".sql"
    path = file if (SQL_FOLDER / file).exists() else f"internal/{file}"
    return f"[`{stage.template.rpartition('/')[2]}`]({path})"


def _purpose(stage: Stage) -> str:
    """The comment that a step opens with."""
    return str(chains.private(stage.template)[0]).removeprefix("--").strip()
