"""Prints the manual's tables: a log's rows, beside what some splits or cleaning made of them."""

import warnings

import sqlsplit


def show(log, *columns, by=None, **results):
    """Each result is a Split or a cleaned Log, and gets a column. `by` sorts the rows."""
    table = log.table.select(["user", "item", "time", *columns])
    for name, result in results.items():
        table = table.append_column(name, [labels(result)])
    table = table.sort_by(by) if by else table
    texts = [[name, *map(str, cells)] for name, cells in table.to_pydict().items()]
    padded = [[cell.ljust(max(map(len, cells))) for cell in cells] for cells in texts]
    for row in zip(*padded, strict=True):
        print("  ".join(row).rstrip())


def labels(result):
    """Each input row's part, or in brackets why it was dropped."""
    if isinstance(result, sqlsplit.Log):
        # Only a split has labels. This one is all train, and would warn that test is empty.
        with warnings.catch_warnings(action="ignore", category=sqlsplit.SplitWarning):
            split = sqlsplit.from_column(result.derive(split="'train'"))
        return ["kept" if label == "train" else label for label in labels(split)]
    rows = result.labels.to_pylist()
    return [f"({row['drop_reason']})" if row["drop_reason"] else row["split"] for row in rows]
