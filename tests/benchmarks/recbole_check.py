"""Load the general and the sequential export in the real RecBole, and train one epoch on each.

The log is the file given, or else the bundled example. The exit status is 1 if the rows that
RecBole holds are not the split's. RecBole runs this same file in its own environment, which has no
sqlsplit, so each side imports what it needs.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import environments

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "ratings.csv"
PARTS = ("train", "validation", "test")
MAX_LENGTH = 20
# Caser's layers have the width that the config states, so it fails if that is wrong.
MODELS = {"general": ["BPR"], "sequential": ["GRU4Rec", "Caser"]}


def in_recbole(model_name: str, result: Path) -> None:
    """Run from an export's folder, with its config and nothing else about the data."""
    from recbole.config import Config
    from recbole.data import create_dataset, data_preparation
    from recbole.utils import get_model, get_trainer, init_seed

    # RecBole would take this script's arguments for settings.
    del sys.argv[1:]
    quick = {"epochs": 1, "use_gpu": False, "show_progress": False, "eval_batch_size": 1 << 20}
    config = Config(model_name, config_file_list=["config.yaml"], config_dict=quick)
    init_seed(0, True)
    dataset = create_dataset(config)
    loaders = data_preparation(config, dataset)
    users, items = (dataset.field2id_token[field] for field in ("user_id", "item_id"))
    rows = {}
    for part, loader in zip(PARTS, loaders, strict=True):
        held = loader.dataset.inter_feat
        columns = [users[held["user_id"]].tolist(), items[held["item_id"]].tolist()]
        if "item_id_list" in held:
            lists = zip(held["item_id_list"].numpy(), held["item_length"].tolist(), strict=True)
            columns.append([items[padded[:length]].tolist() for padded, length in lists])
        rows[part] = list(zip(*columns, strict=True))
    model = get_model(model_name)(config, loaders[0].dataset)
    trainer = get_trainer(config["MODEL_TYPE"], model_name)(config, model)
    trainer.fit(loaders[0], loaders[1], saved=False, verbose=False)
    scores = trainer.evaluate(loaders[2], load_best_model=False)
    result.write_text(json.dumps({"rows": rows, "hit@10": float(scores["hit@10"])}))


def their_rows(folder: Path, rows: list[list]) -> Counter:
    """RecBole's rows as (user, item, *history), under the log's ids."""
    users, items = (read_map(folder / f"{role}_map.tsv") for role in ("user", "item"))
    return Counter(
        (users[user], items[item], *(items[each] for history in rest for each in history))
        for user, item, *rest in rows
    )


def read_map(file: Path) -> dict[str, str]:
    with file.open(newline="", encoding="utf-8") as text:
        return {row["index"]: row["id"] for row in csv.DictReader(text, delimiter="\t")}


def our_rows(split, part: str, sequential: bool) -> Counter:
    keys = split.summary()["columns"]
    table = split.sequences(part, MAX_LENGTH) if sequential else getattr(split, part)
    return Counter(
        tuple(map(str, (row[keys["user"]], row[keys["item"]], *row.get("history", ()))))
        for row in table.to_pylist()
        if not sequential or row["history"]
    )


def compare(log: Path, names: list[str] | None, scratch: Path) -> bool:
    import sqlsplit

    python = environments.peer("recbole")
    split = sqlsplit.leave_last_out(log, validation=1, names=names)
    agreed = True
    for kind, models in MODELS.items():
        folder, sequential = scratch / kind, kind == "sequential"
        options = {"sequential": True, "max_length": MAX_LENGTH} if sequential else {}
        split.write(folder, "recbole", **options)
        for model in models:
            result = scratch / f"{model}.json"
            command = [python, "-W", "ignore", Path(__file__).resolve(), "--inside", model, result]
            subprocess.run(command, cwd=folder, check=True)
            found = json.loads(result.read_text())
            print(f"{kind} export, {model}: hit@10 {found['hit@10']:.4f} after one epoch")
            for part in PARTS:
                ours = our_rows(split, part, sequential)
                theirs = their_rows(folder, found["rows"][part])
                agreed &= ours == theirs
                print(
                    f"  {part:<10}  split {ours.total():>7,}  RecBole {theirs.total():>7,}  "
                    + ("same rows" if ours == theirs else "DIFFERENT ROWS")
                )
    return agreed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("log", nargs="?", type=Path, default=EXAMPLE)
    parser.add_argument("--names", type=lambda text: text.split(","), help="As in the command.")
    parser.add_argument("--inside", nargs=2, help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.inside:
        in_recbole(flags.inside[0], Path(flags.inside[1]))
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        return 0 if compare(flags.log, flags.names, Path(scratch)) else 1


if __name__ == "__main__":
    sys.exit(main())
