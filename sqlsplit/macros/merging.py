"""Renderings of a template that differ only in some expressions, as one query that decides in SQL.

WHEN ts >= cut THEN 'test'
WHEN ts > cut THEN 'test'      WHEN if(boundary = 'test', ts >= cut, ts > cut) THEN 'test'
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from difflib import SequenceMatcher

# The number of a case for each blank.
Call = tuple[int, ...]
# A line, less the expression in it that may vary.
Frame = tuple[str, str]

# A column's expressions must open with the same function, so that they have one type.
_SHAPES = (
    r"(?P<before> *WHEN )(?P<expression>.+)(?P<after> THEN .+)",
    r"(?P<before> *(WHERE|QUALIFY|AND|OR) )(?P<expression>.+)(?P<after>)",
    r"(?P<before> +)(?P<expression>(?P<function>\w+)\(.+)(?P<after> AS \S+)",
)
# What a condition counts as in the renderings that lack its line.
_ABSENT = {"WHEN": "false", "OR": "false", "WHERE": "true", "QUALIFY": "true", "AND": "true"}


@dataclass
class Line:
    frame: Frame
    function: str | None = None
    expressions: dict[str, set[Call]] = field(default_factory=dict)


@dataclass
class Merged:
    calls: set[Call]
    lines: list[Line]

    @classmethod
    def of(cls, query: str, call: Call) -> Merged:
        return cls({call}, [_line(text, call) for text in query.split("\n")])

    def absorb(self, other: Merged) -> bool:
        """Takes in the other's lines, if only expressions and whole conditions differ."""
        ours, theirs = ([(line.frame, line.function) for line in m.lines] for m in (self, other))
        changes = SequenceMatcher(None, ours, theirs, autojunk=False).get_opcodes()
        unequal = [(ours[a:b] + theirs[c:d]) for kind, a, b, c, d in changes if kind != "equal"]
        if any(frame[0].strip() not in _ABSENT for lines in unequal for frame, _ in lines):
            return False
        for kind, start, end, other_start, other_end in reversed(changes):
            if kind != "equal":
                self.lines[end:end] = other.lines[other_start:other_end]
                continue
            for line, same in zip(self.lines[start:end], other.lines[other_start:], strict=False):
                for expression, calls in same.expressions.items():
                    line.expressions.setdefault(expression, set()).update(calls)
        self.calls |= other.calls
        return True

    def query(self, condition: Callable[[set[Call]], str]) -> str:
        return "\n".join(self._text(line, condition) for line in self.lines)

    def _text(self, line: Line, condition: Callable[[set[Call]], str]) -> str:
        (before, after), cases = line.frame, list(line.expressions.items())
        if lacking := self.calls.difference(*line.expressions.values()):
            cases.append((_ABSENT[before.strip()], lacking))
        *first, (last, _) = sorted(cases, key=lambda case: (case[1] is lacking, len(case[1])))
        if len(first) == 1:
            return f"{before}if({condition(first[0][1])}, {first[0][0]}, {last}){after}"
        margin = "\n" + " " * (len(before) - len(before.lstrip()))
        whens = "".join(f"{margin}    WHEN {condition(calls)} THEN {sql}" for sql, calls in first)
        return (
            before + (f"CASE{whens}{margin}    ELSE {last}{margin}END" if first else last) + after
        )


def _line(text: str, call: Call) -> Line:
    for found in filter(None, (re.fullmatch(shape, text) for shape in _SHAPES)):
        outermost = re.sub(r"'[^']*'", "", found["expression"])
        while (fewer := re.sub(r"\([^()]*\)", "", outermost)) != outermost:
            outermost = fewer
        if not re.search(r"[(),]|\bCASE\b(?!.*\bEND\b)", outermost):
            frame, function = (found["before"], found["after"]), found.groupdict().get("function")
            return Line(frame, function, {found["expression"]: {call}})
    return Line(("", text), None, {"": {call}})
