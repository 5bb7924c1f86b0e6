"""A comparison as one LaTeX `tabular`, with no package."""

from __future__ import annotations

import re
from collections.abc import Sequence
from string import Template

from sqlsplit.core.errors import SplitError
from sqlsplit.core.words import legible
from sqlsplit.features.comparison.sheets import Cell, Sheet
from sqlsplit.features.latex import latex

_MARKS = {"close": r"\dagger", "above": r"\uparrow", "below": r"\downarrow"}
# With more columns, each margin goes below its mean, and each k below its metric.
_ON_ONE_LINE = 3
_MOST_DIGITS = 15
_TABLE = Template(r"""\begin{table}
\centering\caption{$caption}$label
\smallskip\footnotesize\setlength{\tabcolsep}{${gap}pt}
\begin{tabular}{@{}$columns} \hline
$head \hline
$body \hline
\end{tabular}
\end{table}""")


def as_latex(
    sheets: Sequence[Sheet], caption: str, label: str | None, digits: int | None, intervals: bool
) -> str:
    """The first sheet has the means. The differences, if there are any, give them their marks."""
    if label is not None and not re.fullmatch(r"[\w:./+ -]+", label, re.ASCII):
        raise SplitError(f"label takes letters, digits and the signs _:./+-, unlike {label!r}.")
    if digits is not None and digits > _MOST_DIGITS:
        raise SplitError(f"digits must be from 0 to {_MOST_DIGITS}, not {digits}.")
    means, tests = sheets[0], sheets[-1]
    stacked, indent = len(means.columns) > _ON_ONE_LINE, [""] * len(means.names)
    spans = [rf"\multicolumn{{{span}}}{{c}}{{{latex(name)}}}" for name, span in means.datasets()]
    head = [indent + spans] if spans else []
    metrics = [
        metric.partition("@") if stacked else (metric, "", "") for _, metric in means.columns
    ]
    head.append([*map(_text, means.names), *(_text(name) for name, _, _ in metrics)])
    head.append(indent + [_text(at + k) for _, at, k in metrics])
    body = []
    for key, own in means.lines.items():
        line, below = list(map(_text, key)), list(indent)
        for column in means.columns:
            mean, margin = _figures(own.get(column), tests.lines.get(key, {}).get(column), digits)
            margin = rf"$\pm${margin}" if margin and intervals else ""
            line.append(mean if stacked or not margin else rf"{mean}\,\,{margin}")
            below.append(rf"\scriptsize{margin}" if stacked and margin else "")
        body += [line, below]
    return _TABLE.substitute(
        caption=_text(caption),
        label=rf"\label{{{label}}}" if label else "",
        gap=2.5 if stacked else 5,
        columns="l" * len(indent) + "r" * len(means.columns),
        head=_rows(head),
        body=_rows(body),
    )


def _figures(cell: Cell | None, test: Cell | None, digits: int | None) -> tuple[str, str]:
    """A mean with its marks, and its margin."""
    if cell is None:
        return "", ""
    mean, _, margin = cell.shown(digits).replace("-", "$-$").partition(" ± ")
    if cell.standing == "best":
        mean = rf"\textbf{{{mean}}}"
    if test and test.standing in _MARKS:
        # With no width, so that the figures of a column stay in line.
        mean += rf"\rlap{{$^{_MARKS[test.standing]}$}}"
    return mean, margin


def _rows(lines: Sequence[Sequence[str]]) -> str:
    return "\n".join(" & ".join(line) + r" \\" for line in lines if any(line))


def _text(text: str) -> str:
    return latex(legible(text))
