"""Run one paper's own preparation on the raw file in the current folder.

authors_check.py starts this file in an environment of the authors' time, which has no sqlsplit.
Their code is read from their checkout, and each function says what it adapts. The result is
theirs.json: a list of [part, user, item, time], with no time where their output has none.
"""

import ast
import gzip
import json
import os
import pickle
import re
import sys
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pandas as pd


def edited(text, changes):
    for old, new in changes.items():
        if old not in text:
            raise SystemExit(f"The authors' script has changed: it no longer holds {old!r}.")
        text = text.replace(old, new)
    return text


def run(script, *arguments, changes=None):
    """Run a script as a program, and return its variables."""
    sys.argv = [str(script), *arguments]
    scope = {"__name__": "__main__"}
    exec(edited(script.read_text(encoding="utf-8"), changes or {}), scope)
    return scope


def functions(script, *names, **scope):
    """Some of a script's functions, without its imports and its program."""
    nodes = ast.walk(ast.parse(script.read_text(encoding="utf-8")))
    wanted = [node for node in nodes if isinstance(node, ast.FunctionDef) and node.name in names]
    code = "from __future__ import annotations\n" + "\n".join(map(ast.unparse, wanted))
    exec(code, scope)
    return scope


def inverse(mapping):
    return {value: key for key, value in mapping.items()}


def rows_of(part, frame, *columns):
    return [(part, *row) for row in zip(*(frame[name].tolist() for name in columns), strict=True)]


def sasrec(authors):
    """Adapted: the print statements of Python 2."""
    changes = {"print usernum, itemnum": "print(usernum, itemnum)"}
    scope = run(authors / "SASRec/data/DataProcessing.py", changes=changes)
    Path("data").mkdir()
    Path("Beauty.txt").rename("data/Beauty.txt")
    util = run(authors / "SASRec/util.py", changes={"print '.',": "pass"})
    parts = util["data_partition"]("Beauty")
    users, items = inverse(scope["usermap"]), inverse(scope["itemmap"])
    for part, lists in zip(("train", "validation", "test"), parts[:3], strict=True):
        yield from ((part, users[u], items[i], None) for u, line in lists.items() for i in line)


def s3rec(authors):
    """Their functions for reading, ordering and the core; `main` also wants items' metadata.

    The last two items are picked here, as their datasets.py does, which needs PyTorch.
    """
    script = authors / "CIKM2020-S3Rec/data/data_process.py"
    names = ("parse", "Amazon", "get_interaction", "check_Kcore", "filter_Kcore")
    scope = functions(script, *names, gzip=gzip, defaultdict=defaultdict)
    parse = scope["parse"]
    scope["parse"] = lambda path: parse(Path(path).name)
    lines = scope["get_interaction"](scope["Amazon"]("Beauty_5", 0.0))
    for user, line in scope["filter_Kcore"](lines, 5, 5).items():
        for place, item in enumerate(reversed(line)):
            yield {0: "test", 1: "validation"}.get(place, "train"), user, item, None


def amazon2023(authors, protocol):
    """Unchanged. It wants plain .json, whose time has the name it had before publication."""
    scripts = authors / "AmazonReviews2023/benchmark_scripts"
    raw, out = Path("AmazonRaw/review_categories"), Path("release_amazon/5core")
    for folder in ("rating_only", "../0core/rating_only", protocol, f"{protocol}_w_his"):
        (out / folder).mkdir(parents=True)
    raw.mkdir(parents=True)
    text = gzip.decompress(Path("A.jsonl.gz").read_bytes())
    (raw / "A.json").write_bytes(text.replace(b'"timestamp"', b'"sortTimestamp"'))
    run(scripts / "kcore_filtering.py")
    run(scripts / f"{protocol}_split.py")
    for part, name in {"train": "train", "validation": "valid", "test": "test"}.items():
        for line in (out / protocol / f"A.{name}.csv").read_text().splitlines():
            user, item, _, time = line.split(",")
            yield part, user, item, int(time)


def time_to_split(authors):
    """SplitLight's two functions, unchanged, with its settings given here and not by Hydra."""
    sys.path.insert(0, str(authors / "SplitLight"))
    from src.preprocess.pipeline import preprocess
    from src.splits import GlobalTimeSplitter

    keys = {"user_id": "reviewerID", "item_id": "asin", "timestamp": "unixReviewTime"}
    raw = pd.read_csv("raw.csv").rename_axis("row").reset_index()
    log = preprocess(
        raw, drop_consec_repeats=True, encoding=False, verbose=False, relevance="row", **keys
    )
    splitter = GlobalTimeSplitter(
        0.9, 0.9, validation_type="by_time", remove_cold_items=True, target_type="last"
    )
    train, validation_input, validation, test_input, test = splitter.split(log)
    inputs = pd.concat([validation_input, test_input]).drop_duplicates("row")
    context = inputs[~inputs["row"].isin(pd.concat([train, validation])["row"])]
    parts = {"train": train, "validation": validation, "test": test, "context": context}
    for part, frame in parts.items():
        yield from rows_of(part, frame, *keys)


def sessions(train_file, test_file, per_second):
    """A test session's first click is context, in the order of GRU4Rec's evaluation.py."""
    train, test = (pd.read_csv(file, sep="\t") for file in (train_file, test_file))
    test = test.sort_values(["SessionId", "Time", "ItemId"])
    later = test.duplicated("SessionId")
    for part, frame in {"train": train, "context": test[~later], "test": test[later]}.items():
        timed = frame.assign(Time=(frame["Time"] * per_second).round().astype("int64"))
        yield from rows_of(part, timed, "SessionId", "ItemId", "Time")


def gru4rec(authors):
    """Adapted: two paths."""
    changes = {"/path/to/clicks/dat/file/": "", "/path/to/store/processed/data/": ""}
    run(authors / "GRU4Rec/examples/rsc15/preprocess.py", changes=changes)
    return sessions("rsc15_train_full.txt", "rsc15_test.txt", 1000)


def gru4rec_2023(authors):
    """Unchanged, on one file's rows.

    It joins two files and removes rows by line number, so each removal also takes the other
    file's row of that number. Here the second file is one lone click, and so is its twin.
    """
    clicks = Path("yoochoose-clicks.dat")
    clicks.write_text("-1,2000-01-01T00:00:00.000Z,1,0\n" + clicks.read_text())
    Path("yoochoose-test.dat").write_text("-2,2000-01-01T00:00:00.000Z,1,0\n")
    run(authors / "gru4rec_third_party_comparison/yoochoose_preproc.py", "--path", ".")
    return sessions(*(f"yoochoose_processed_view_{p}.tsv" for p in ("train_full", "test")), 1)


def srgnn_diginetica(authors):
    """Unchanged."""
    scope = run(authors / "SR-GNN/datasets/preprocess.py", "--dataset", "diginetica")
    items = inverse(scope["item_dict"])
    train = pickle.loads(Path("diginetica/all_train_seq.txt").read_bytes())
    for user, line in zip(scope["tra_ids"], train, strict=True):
        yield from (("train", user, items[item], None) for item in line)
    for user, line in zip(scope["tes_ids"], scope["tes_seqs"], strict=True):
        yield "context", user, items[line[0]], None
    for place, item in zip(scope["te_ids"], scope["te_labs"], strict=True):
        yield "test", scope["tes_ids"][place], items[item], None


def mult_vae(authors):
    """The notebook's cells from reading to the split. Adapted: a path, and one old groupby.

    Fold-in rows of a user with nothing scored count as dropped.
    """
    cells = json.loads((authors / "vae_cf/VAE_ML20M_WWW2018.ipynb").read_text())["cells"]
    code = "\n".join("".join(c["source"]) for c in cells[6:28] if c["cell_type"] == "code")
    scope = {"os": os, "sys": sys, "np": np, "pd": pd}
    exec(edited(code, {"/home/ubuntu/data/ml-20m/": ".", ", as_index=False": ""}), scope)
    keys = ("userId", "movieId", "timestamp")
    yield from rows_of("train", scope["train_plays"], *keys)
    for part, name in {"validation": "vad_plays", "test": "test_plays"}.items():
        given, scored = scope[f"{name}_tr"], scope[f"{name}_te"]
        yield from rows_of(part, scored, *keys)
        yield from rows_of("context", given[given["userId"].isin(scored["userId"])], *keys)


def next_basket(authors):
    """Adapted: one path. Their output numbers the baskets, and has no dates."""
    Path("dataset").mkdir()
    script = authors / "A-Next-Basket-Recommendation-Reality-Check/preprocess/tafeng.py"
    scope = run(script, changes={"../DataSource/": ""})
    users, items = inverse(scope["user_dict"]), inverse(scope["item_dict"])
    for row in pd.read_csv("dataset/tafeng.csv").itertuples():
        part = {"prior": "train", "train": "test"}[row.eval_set]
        yield part, users[row.user_id], items[row.product_id], None


def tgb(authors):
    """The method that splits, unchanged and without its class, which downloads data."""
    script = authors / "py-tgb/tgb/linkproppred/dataset.py"
    split = functions(script, "generate_splits", np=np)["generate_splits"]
    log = pd.read_csv("edgelist.csv")
    masks = split(None, {"timestamps": log["timestamp"].to_numpy()})
    for part, mask in zip(("train", "validation", "test"), masks, strict=True):
        yield from rows_of(part, log[mask], "user_id", "item_id", "timestamp")


def bert4rec(authors):
    """Their partition, unchanged. Validation joins train here, as in their gen_data_fin.py."""
    parts = run(authors / "BERT4Rec/util.py")["data_partition"]("beauty.txt")
    for part, lists in zip(("train", "train", "test"), parts[:3], strict=True):
        yield from ((part, user, item, None) for user, line in lists.items() for item in line)


def hstu(authors):
    """Their method for Amazon, without its class. Adapted: a stable sort, and the ids are kept.

    The last row is picked here, as their dataset.py does, which needs PyTorch.
    """
    script = authors / "generative-recommenders/generative_recommenders/research/data"
    changes = {
        'by=["timestamp"])': 'by=["timestamp"], kind="stable")',
        ".cat.codes": ".astype(str)",
    }
    Path("theirs.py").write_text(edited((script / "preprocessor.py").read_text(), changes))
    found = []
    owner = SimpleNamespace(
        download=lambda: None,
        _saved_name="ratings_Books.csv",
        _prefix="books",
        to_seq_data=lambda users: found.append(users) or users,
        output_format_csv=lambda: "out.csv",
        expected_num_unique_items=lambda: None,
    )
    # Of the methods of that name, Amazon's is the last.
    functions(Path("theirs.py"), "preprocess_rating", pd=pd, os=os)["preprocess_rating"](owner)
    for user in found[0].itertuples():
        for place, row in enumerate(zip(user.item_ids, user.timestamps, strict=True), 1):
            yield "test" if place == len(user.item_ids) else "train", user.user_id, *row


def relbench_hm(authors):
    """The task's query, unchanged. The days are read from their data set, which also cuts train."""
    import duckdb

    folder = authors / "relbench/relbench"
    days = re.findall(r'pd.Timestamp\("(.*)"\)', (folder / "datasets/hm.py").read_text())
    validation, test, first = map(pd.Timestamp, days)
    log = pd.read_csv("transactions_train.csv", parse_dates=["t_dat"])
    log = log[log["t_dat"] >= first]
    Path("theirs.py").write_text((folder / "tasks/hm.py").read_text().split("class UserChurn")[0])
    scope = functions(Path("theirs.py"), "make_table", pd=pd, duckdb=duckdb, Table=dict)
    task = Mock(timedelta=pd.Timedelta(days=7))
    tables = Mock(table_dict={"customer": Mock(), "transactions": Mock(df=log)})
    found = set(rows_of("train", log[log["t_dat"] <= validation], "customer_id", "article_id"))
    for part, day in {"validation": validation, "test": test}.items():
        lists = scope["make_table"](task, tables, [day])["df"].explode("article_id")
        found |= set(rows_of(part, lists.dropna(), "customer_id", "article_id"))
    return [(*row, None) for row in found]


def recbole(authors):
    """The method that gives one user's sizes, unchanged and without its class."""
    script = authors / "RecBole/recbole/data/dataset/dataset.py"
    ends = functions(script, "_calcu_split_ids", np=np)["_calcu_split_ids"]
    for user, size in pd.read_csv("log.inter", sep="\t")["user_id:token"].value_counts().items():
        sizes = np.diff([0, *ends(None, size, [0.8, 0.1, 0.1]), size])
        for part, count in zip(("train", "validation", "test"), sizes, strict=True):
            yield from [(part, user, None, None)] * count


SCRIPTS = {
    "sasrec": sasrec,
    "s3rec": s3rec,
    "amazon2023-last-out": lambda authors: amazon2023(authors, "last_out"),
    "amazon2023-timestamp": lambda authors: amazon2023(authors, "timestamp"),
    "time-to-split": time_to_split,
    "gru4rec": gru4rec,
    "gru4rec-2023": gru4rec_2023,
    "srgnn-diginetica": srgnn_diginetica,
    "mult-vae": mult_vae,
    "next-basket": next_basket,
    "tgb": tgb,
    "bert4rec": bert4rec,
    "hstu": hstu,
    "relbench-hm": relbench_hm,
    "recbole": recbole,
}

if __name__ == "__main__":
    found = SCRIPTS[sys.argv[1]](Path(sys.argv[2]))
    result = [(part, str(user), str(item), time) for part, user, item, time in found]
    Path("theirs.json").write_text(json.dumps(result))
