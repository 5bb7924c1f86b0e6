"""A comparison as one LaTeX `tabular`, with no package."""

from __future__ import annotations

import re
from collections.abc import Sequence

from sqlsplit.core.errors import SplitError
from sqlsplit.core.words import legible
from sqlsplit.features.comparison.sheets import Cell, Sheet
from sqlsplit.features.latex import latex

_MARKS = {"close": r"\dagger", "above": r"\uparrow", "below": r"\downarrow"}
# With more columns, each margin goes below its mean, and each k below its metric.
_ON_ONE_LINE = 3


def as_latex(sheets: Sequence[Sheet], caption: str, label: str | None) -> str:
    """The first sheet has the means. The differences, if there are any, give them their marks."""
    if label is not None and not re.fullmatch(r"[\w:./+ -]+", label, re.ASCII):
        raise SplitError(f"label takes letters, digits and the signs _:./+-, unlike {label!r}.")
    means, tests = sheets[0], sheets[-1]
    stacked, names = len(means.columns) > _ON_ONE_LINE, len(means.names)

    def rows(
        key: Sequence[str], cells: Sequence[tuple[str, str]], size: str = "", gap: str = ""
    ) -> list[str]:
        """Each cell has two halves, which stand side by side or one above the other."""
        lines = [
            [
                *map(_text, key),
                *(top if stacked or not rest else top + gap + rest for top, rest in cells),
            ]
        ]
        if stacked and any(rest for _, rest in cells):
            lines.append([""] * names + [size + rest for _, rest in cells])
        return [" & ".join(line) + r" \\" for line in lines]

    spans = [rf"\multicolumn{{{span}}}{{c}}{{{latex(name)}}}" for name, span in means.datasets()]
    metrics = [metric.partition("@") for _, metric in means.columns]
    body = []
    for key, own in means.lines.items():
        tested = tests.lines.get(key, {})
        cells = [_halves(means, own.get(column), tested.get(column)) for column in means.columns]
        body += rows(key, cells, size=r"\scriptsize", gap=r"\,\,")
    return "\n".join(
        [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_text(caption)}}}",
            *([rf"\label{{{label}}}"] if label else []),
            rf"\smallskip\footnotesize\setlength{{\tabcolsep}}{{{2.5 if stacked else 5}pt}}",
            rf"\begin{{tabular}}{{@{{}}{'l' * names}{'r' * len(means.columns)}}}",
            r"\hline",
            *([" & ".join([""] * names + spans) + r" \\"] if spans else []),
            *rows(means.names, [(_text(name), _text(at + k)) for name, at, k in metrics]),
            r"\hline",
            *body,
            r"\hline",
            r"\end{tabular}",
            r"\end{table}",
        ]
    )


def _halves(sheet: Sheet, cell: Cell | None, test: Cell | None) -> tuple[str, str]:
    """A mean with its marks, and its margin."""
    if cell is None:
        return "", ""
    mean, _, margin = cell.shown(sheet.digits, sheet.intervals).partition(" ± ")
    mean = mean.replace("-", "$-$")
    if cell.standing == "best":
        mean = rf"\textbf{{{mean}}}"
    if test and test.standing in _MARKS:
        # With no width, so that the figures of a column stay in line.
        mean += rf"\rlap{{$^{_MARKS[test.standing]}$}}"
    return mean, margin and rf"$\pm${margin}"


def _text(text: str) -> str:
    return latex(legible(text))
