"""Train real RecBole models on exports, and score them on the task, by docs/frameworks.md.

The log is the file given, or else the bundled example. The exit status is 1 if the rows that
RecBole holds are not the split's, or if the task's figures are not RecBole's own. RecBole runs this
same file in its own environment, which has no sqlsplit, so each side imports what it needs.
"""

import argparse
import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import environments

DOCS = Path(__file__).resolve().parents[2] / "docs"
MAX_LENGTH = 20
METRICS = {"hit@10": "hit_rate", "recall@10": "recall", "ndcg@10": "ndcg", "mrr@10": "mrr"}


def in_recbole(name: str) -> None:
    """Run the manual's lines for this model, and save RecBole's own rows and figures."""
    # RecBole would take this script's arguments for settings.
    del sys.argv[1:]
    manual = re.findall(r"```py\n(.*?)```", (DOCS / "frameworks.md").read_text("utf-8"), re.S)[0]
    made: dict = {}
    exec(manual.replace('"BPR"', repr(name)), made)
    config, dataset, rows = made["config"], made["dataset"], {}
    users, items = (dataset.field2id_token[field] for field in ("user_id", "item_id"))
    for part in ("train", "test"):
        held = made[part].dataset.inter_feat
        columns = [users[held["user_id"]].tolist(), items[held["item_id"]].tolist()]
        if "item_id_list" in held:
            lists = zip(held["item_id_list"].numpy(), held["item_length"].tolist(), strict=True)
            columns.append([" ".join(items[padded[:length]]) for padded, length in lists])
        rows[part] = list(zip(*columns, strict=True))
    trainer = made["get_trainer"](config["MODEL_TYPE"], name)(config, made["model"])
    figures = trainer.evaluate(made["test"], load_best_model=False)
    Path("recbole.json").write_text(json.dumps({"rows": rows, "figures": figures}, default=float))


def our_rows(split, part: str, sequential: bool) -> Counter:
    keys, table = split.summary()["columns"], getattr(split, part)
    columns = [map(str, table[keys[key]].to_pylist()) for key in ("user", "item")]
    if sequential:
        histories = split.task(part, per="target").sequences(MAX_LENGTH)["history"].to_pylist()
        columns.append(" ".join(map(str, history)) for history in histories)
    return Counter(row for row in zip(*columns, strict=True) if row[-1])


def agrees(title: str, split, model: str, python: Path, folder: Path) -> bool:
    sequential = model != "BPR"
    options = {"sequential": True, "max_length": MAX_LENGTH} if sequential else {}
    split.write(folder / "export", "recbole", **options)
    command = [python, "-W", "ignore", Path(__file__).resolve(), "--inside", model]
    subprocess.run(command, cwd=folder, check=True, env=os.environ | {"OMP_NUM_THREADS": "1"})
    theirs = json.loads((folder / "recbole.json").read_text())
    same_rows = all(
        Counter(map(tuple, rows)) == our_rows(split, part, sequential)
        for part, rows in theirs["rows"].items()
    )
    task = split.task(exclude_seen=not sequential)
    ours = task.evaluate(folder / "lists.csv", like="recbole")
    print(f"{title}, {model}: {'the same rows' if same_rows else 'DIFFERENT ROWS'}")
    for key, name in METRICS.items():
        print(f"  {name:<9} RecBole {theirs['figures'][key]:.4f}  sqlsplit {ours[name]:.4f}")
    print(task.compare({model: folder / "lists.csv"}, metrics=["recall", "ndcg"]), end="\n\n")
    # RecBole rounds to four decimals.
    return same_rows and all(
        math.isclose(theirs["figures"][key], ours[name], abs_tol=1e-4)
        for key, name in METRICS.items()
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", nargs="?", type=Path, default=DOCS / "examples" / "ratings.csv")
    parser.add_argument("--names", type=lambda text: text.split(","), help="As in the command.")
    parser.add_argument("--python", type=Path, help="One that has RecBole; installed if unset.")
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.inside:
        in_recbole(flags.inside)
        return 0
    import sqlsplit

    python = flags.python or environments.peer("recbole")
    log = sqlsplit.read(flags.log, names=flags.names)
    last = sqlsplit.leave_last_out(log, validation=1).encode()
    cut = sqlsplit.time_cut(log, 0.2, validation=0.1, target="last").drop_cold().encode()
    cases = [
        ("Leave-last-out", last, "BPR"),
        ("Refitted", last.refit(), "BPR"),
        ("A refitted time cut with context", cut.refit(), "BPR"),
        ("Leave-last-out", last, "GRU4Rec"),
        # Caser's layers have the width that the config states, so it fails if that is wrong.
        ("A refitted time cut with context", cut.refit(), "Caser"),
    ]
    results = []
    for case in cases:
        with tempfile.TemporaryDirectory() as folder:
            results.append(agrees(*case, python, Path(folder)))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
