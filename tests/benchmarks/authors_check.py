"""Run each paper's own script beside our recipe, and compare the rows of every part.

    python authors_check.py AUTHORS --python OLD/bin/python [RECIPE ...]

AUTHORS holds the checkouts in CHECKOUTS, under those names. Their code is run, so read it first.
OLD is an environment with pandas==1.5.3, numpy<1.24, scipy, tqdm and duckdb. The logs are
seeded ones, the authors' samples, and those in SQLSPLIT_DATA. It exits with 1 if any rows differ.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))
import paper_rules as rules

import sqlsplit

# The folder of each recipe's script, and the version that was checked.
CHECKOUTS = {
    "sasrec": "SASRec",  # kang205, e373896
    "s3rec": "CIKM2020-S3Rec",  # RUCAIBox, 2a81540
    "amazon2023-last-out": "AmazonReviews2023",  # hyp1231, b18fdf5
    "amazon2023-timestamp": "AmazonReviews2023",
    "time-to-split": "SplitLight",  # monkey0head, 2367b99
    "gru4rec": "GRU4Rec",  # hidasib, a4ed5fb; its sample is in rn5l/session-rec, 5dcd583
    "gru4rec-2023": "gru4rec_third_party_comparison",  # hidasib, 455f7dd
    "srgnn-diginetica": "SR-GNN",  # CRIPAC-DIG, e21cfa4
    "mult-vae": "vae_cf",  # dawenl, ad103c5
    "next-basket": "A-Next-Basket-Recommendation-Reality-Check",  # liming-7, ca1a58e
    "tgb": "py-tgb",  # the wheel of 2.3.0, unzipped
    "bert4rec": "BERT4Rec",  # FeiSun, 615eaf2
    "hstu": "generative-recommenders",  # meta-recsys, db1bf8f
    "relbench-hm": "relbench",  # snap-stanford, dd8d6ef
    "recbole": "RecBole",  # RUCAIBox, 7b02be5e
}
# The columns that are compared: user, item, and time if the authors' output has it.
KEYS = {
    "sasrec": ("reviewerID", "asin", None),
    "s3rec": ("reviewerID", "asin", None),
    "amazon2023-last-out": ("user_id", "parent_asin", "timestamp"),
    "amazon2023-timestamp": ("user_id", "parent_asin", "timestamp"),
    "time-to-split": ("reviewerID", "asin", "unixReviewTime"),
    "gru4rec": ("session_id", "item_id", "time"),
    "gru4rec-2023": ("session_id", "item_id", "time"),
    "srgnn-diginetica": ("session_id", "item_id", None),
    "mult-vae": ("userId", "movieId", "timestamp"),
    "next-basket": ("CUSTOMER_ID", "PRODUCT_ID", None),
    "tgb": ("user_id", "item_id", "timestamp"),
    "bert4rec": ("user_id", "item_id", None),
    "hstu": ("user_id", "item_id", "timestamp"),
    "relbench-hm": ("customer_id", "article_id", None),
    # The draws differ, so only each user's sizes are compared.
    "recbole": ("user_id:token", None, None),
}


def ours(name, file):
    """Each row's part, or "dropped"."""
    return sqlsplit.run(name, file).labels["split"].to_pylist()


def theirs(name, folder, authors, python):
    script = Path(__file__).with_name("authors_scripts.py").resolve()
    # Two scripts read times in the local zone.
    env = {**os.environ, "TZ": "UTC", "PYTHONDONTWRITEBYTECODE": "1"}
    command = [python, script, name, authors]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"The authors' script for {name} failed:\n{done.stderr[-2000:]}")
    return Counter(map(tuple, json.loads((folder / "theirs.json").read_text())))


def key(name, row):
    user, item, time = KEYS[name]
    when = row.get(time)
    if name.startswith("gru4rec"):
        when = rules.milliseconds(when) // (1000 if name == "gru4rec-2023" else 1)
    return str(row[user]), str(row.get(item)), when


def counted(name, rows, labels):
    pairs = zip(labels, rows, strict=True)
    found = [(label, *key(name, row)) for label, row in pairs if label != "dropped"]
    # RelBench lists each of a user's items once.
    return Counter(set(found) if name == "relbench-hm" else found)


def table(path, **options):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, **options))


def public_logs(data):
    """Lists of (user, item, rating, time in milliseconds)."""
    lines = (data / "ml-latest-small/ratings.csv").read_text().splitlines()[1:]
    logs = {"ml-latest-small": [line.split(",") for line in lines]}
    lines = (data / "movietweetings-100k/ratings.dat").read_text().splitlines()
    # From 1 to 5, as reviews are: S3-Rec's script leaves out ratings of 0.
    tweets = (line.split("::") for line in lines)
    logs["movietweetings-100k"] = [(u, i, max(int(r) / 2, 1), t) for u, i, r, t in tweets]
    return {
        title: [(int(u), int(i), float(r), int(t) * 1000) for u, i, r, t in log]
        for title, log in logs.items()
    }


def fitted(name, title, log):
    """A log of ratings, made to suit the recipe; or nothing, if it cannot be."""
    tweets = title.startswith("movietweetings")
    if name.startswith("amazon2023"):  # stretched, with one row on the test cut
        on_cut = sorted(time for *_, time in log)[len(log) * 9 // 10]
        return [(u, i, r, rules.AMAZON_CUTS[1] + (t - on_cut) * 5) for u, i, r, t in log]
    if name.startswith(("gru4rec", "srgnn")):  # a session is three days of one user
        days = 3 * rules.DAY * 1000
        return tweets and [(u * 10_000 + (t // days) % 10_000, i, r, t) for u, i, r, t in log]
    if name == "mult-vae":  # copied until there are over 20,000 users
        return tweets and [(u + 10**6 * n, i, r, t) for n in range(8) for u, i, r, t in log]
    if name == "relbench-hm":  # moved, so that the log ends where H&M's does
        shift = rules.milliseconds("2020-09-22T12:00Z") - max(time for *_, time in log)
        return [(u, i, r, t + shift) for u, i, r, t in log]
    if name == "next-basket":  # their script is quadratic
        return [row for row in log if row[0] <= 1000]
    return log


def logs(name, authors, public, seeds):
    """Titles and raw rows."""
    row = rules.PAPERS[name].row
    for seed in range(1 if name == "mult-vae" else seeds):
        yield f"seed {seed}", rules.raw_log(name, seed)
    for title, log in public.items():
        if log := fitted(name, title, log):
            yield title, [row(*visit) for visit in log]
    if name == "srgnn-diginetica":
        sample = authors / "SR-GNN/datasets/sample_train-item-views.csv"
        yield "their sample", table(sample, delimiter=";")
    if name == "bert4rec":
        columns = {"fieldnames": ["user_id", "item_id"], "delimiter": " "}
        yield "their Beauty", table(authors / "BERT4Rec/data/beauty.txt", **columns)
    sample = authors / "session-rec/data/rsc15/prepared/yoochoose-clicks-100k_train_full.txt"
    if name.startswith("gru4rec") and sample.exists():
        clicks = [click.values() for click in table(sample, delimiter="\t")]
        rows = [row(int(u), int(i), 0, round(float(t) * 1000)) for u, i, t in clicks]
        yield "session-rec's Yoochoose", rows


def published_beauty(authors):
    """Amazon Beauty, put together from one of SplitLight's splits; and the split that we match."""

    def part(split, name):
        path = authors / f"SplitLight/data/Beauty/GTS-q09-val_by_time-target_{split}/{name}.csv"
        return [(f"U{u}", f"B{i}", int(t)) for u, i, t in map(dict.values, table(path))]

    names = ("train", "validation_input", "validation_target", "test_input", "test_target")
    log = dict.fromkeys(row for name in names for row in part("all", name))
    train, seen, validation, seen_later, test = (part("last-no_cold_items", n) for n in names)
    context = {*seen, *seen_later} - {*train, *validation}
    parts = {"train": train, "validation": validation, "test": test, "context": context}
    rows = [dict(zip(KEYS["time-to-split"], row, strict=True)) for row in log]
    return rows, Counter((label, *row) for label, held in parts.items() for row in held)


def compare(name, title, rows, arguments, wanted=None):
    with tempfile.TemporaryDirectory() as folder:
        labels = ours(name, rules.write_raw(name, rows, Path(folder)))
        wanted = wanted or theirs(name, Path(folder), arguments.authors, arguments.python)
    got = counted(name, rows, labels)
    verdict = "same sizes" if name == "recbole" else "same rows"
    if name == "mult-vae":
        # The draws differ, so each side is held to the rule under its own.
        verdict = "same rule"
        part_of = {row[1:]: row[0] for row in wanted}
        their_labels = [part_of.get(key(name, row), "dropped") for row in rows]
        wanted += counted(name, rows, rules.expected(name, rows, labels))
        got += counted(name, rows, rules.expected(name, rows, their_labels))
    sizes = ", ".join(f"{part} {count:,}" for part, count in sorted(Counter(labels).items()))
    if got != wanted:
        verdict = f"DIFFERENT: ours {[*got - wanted][:3]}, theirs {[*wanted - got][:3]}"
    print(f"{name}, {title}: {verdict} ({sizes})", flush=True)
    return got == wanted


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("authors", type=lambda text: Path(text).resolve())
    parser.add_argument("recipes", nargs="*", default=list(CHECKOUTS))
    parser.add_argument("--python", type=lambda text: Path(text).absolute(), required=True)
    parser.add_argument("--seeds", type=int, default=2)
    arguments = parser.parse_intermixed_args()
    if unknown := set(arguments.recipes) - set(CHECKOUTS):
        parser.error(f"no script for {sorted(unknown)}; choose from {list(CHECKOUTS)}")
    data = os.environ.get("SQLSPLIT_DATA")
    if not data:
        print("SQLSPLIT_DATA is not set: the public logs are skipped.")
    public = public_logs(Path(data)) if data else {}
    agreed = []
    for name in arguments.recipes:
        if not (arguments.authors / CHECKOUTS[name]).is_dir():
            print(f"{name}: skipped, with no checkout {CHECKOUTS[name]}")
            continue
        for title, rows in logs(name, arguments.authors, public, arguments.seeds):
            agreed.append(compare(name, title, rows, arguments))
        if name == "time-to-split":
            rows, wanted = published_beauty(arguments.authors)
            agreed.append(compare(name, "their published Beauty files", rows, arguments, wanted))
    return 0 if agreed and all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
