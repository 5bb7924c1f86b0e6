"""`sqlsplit compare`, and the flags and output of any subcommand that ends in a comparison."""

from __future__ import annotations

import sys
from argparse import ArgumentParser, Namespace
from typing import Any

from sqlsplit.command.flags import as_json, comma_list, connection_of, running_flags
from sqlsplit.command.parser import Action, Result
from sqlsplit.core.arguments import number
from sqlsplit.core.errors import SplitError
from sqlsplit.core.words import legible
from sqlsplit.features.comparison.result import Comparison
from sqlsplit.front import comparing


def compare(parser: ArgumentParser) -> Action:
    flag = parser.add_argument
    flag("files", metavar="FILE", nargs="+", help="Saved runs: files, folders or patterns.")
    flag("--by", choices=("fold", "group"), help="Show each fold, or each group of the runs.")
    flag("--metrics", type=comma_list, metavar="A,B", help="Such as ndcg@10, or a column of yours.")
    better = "Whether higher or lower is better in a metric of yours: latency=lower. Repeatable."
    flag("--better", type=_pair, action="append", metavar="METRIC=WAY", help=better)
    comparison_flags(parser)
    running_flags(parser)
    return _compare


def comparison_flags(parser: ArgumentParser) -> None:
    flag = parser.add_argument_group("the comparison").add_argument
    flag("--against", metavar="MODEL", help="Test each model against this one, not the best.")
    flag(
        "--max-drop",
        type=_pair,
        action="append",
        metavar="METRIC=X",
        help="Exit 1 if a model may be over X worse than --against: ndcg@10=0.002. Repeatable.",
    )
    forms = ("text", "markdown", "latex")
    flag("--format", choices=forms, default="text", help="How to print the table.")
    flag("--digits", type=int, metavar="N", help="The decimals of --format latex. Default: 4.")
    flag("--no-intervals", action="store_true", help="For --format latex: the means alone.")
    flag("--caption", metavar="TEXT", help="The caption of --format latex.")
    flag("--label", metavar="KEY", help="The label of --format latex.")


def comparison_arguments(flags: Namespace) -> dict[str, Any]:
    """What those flags give to `compare`."""
    for_latex = flags.caption or flags.label or flags.no_intervals or flags.digits is not None
    if for_latex and flags.format != "latex":
        raise SplitError("--caption, --label, --digits and --no-intervals are for --format latex.")
    drops = dict(flags.max_drop or ())
    if len(drops) < len(flags.max_drop or ()):
        raise SplitError("--max-drop names one metric twice.")
    return {"against": flags.against, "max_drop": drops or None}


def result_of(found: Comparison, flags: Namespace) -> Result:
    status = int(found.passed is False)
    if flags.json:
        gate = {"passed": found.passed, "reasons": found.reasons} if found.reasons else {}
        return as_json({"users": found.users, "table": found.table.to_pylist(), **gate}), status
    if flags.format == "latex":
        # A caption is no place for the gate's verdict.
        sys.stderr.writelines(f"sqlsplit: {legible(reason)}\n" for reason in found.reasons)
        shown = {"digits": flags.digits, "intervals": not flags.no_intervals}
        return found.to_latex(flags.caption, flags.label, **shown), status
    return found.to_markdown() if flags.format == "markdown" else str(found), status


def _compare(flags: Namespace) -> Result:
    options = {"by": flags.by, "metrics": flags.metrics, **comparison_arguments(flags)}
    options |= {"better": dict(flags.better or ()), "connection": connection_of(flags)}
    return result_of(comparing.compare(flags.files, **options), flags)


def _pair(text: str) -> tuple[str, str | float]:
    """`compare` refuses a value that is of the wrong kind."""
    metric, _, value = text.partition("=")
    return metric.strip(), value if number(value) is None else float(value)
