"""Reproduce three published results through a task, and print them beside the published figures.

    python published.py AUTHORS [ease] [poprec] [sar]

AUTHORS holds the folders that the paths below begin with. `sar` needs `numpy<2`, `pandas<3`,
scikit-learn and `--no-deps recommenders==1.2.1`. The exit status is 1 if a figure does not agree.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pyarrow.compute as pc

import sqlsplit

# MaurizioFD/RecSys2019_DeepLearning_Evaluation, f5618c6.
SPECTRAL_CF = "RecSys2019_DeepLearning_Evaluation/Conferences/RecSys/SpectralCF_github/data/ml-1m"
# aHuiWang/CIKM2020-S3Rec, 49a890d.
S3REC = "CIKM2020-S3Rec/data"
# GroupLens' MovieLens 100K.
MOVIELENS = "ml-100k/u.data"

# As they were printed, so that each has its own number of places.
PUBLISHED = {
    "ease": {"recall@20": "0.0956", "map@20": "0.0212", "recall@40": "0.1563"},
    "poprec": {"hit_rate@10": "0.3037", "ndcg@10": "0.1687"},
    "sar": {
        "map@10": "0.106959",
        "ndcg@10": "0.379533",
        "precision@10": "0.331071",
        "recall@10": "0.176837",
    },
}


def ease(authors):
    """Ferrari Dacrema et al., TOIS 2021: EASE on SpectralCF's split of MovieLens 1M."""
    parts = [authors / SPECTRAL_CF / f"{part}_users.dat" for part in ("train", "test")]
    split = sqlsplit.from_parts(*parts, lists=True).encode()
    task = split.task(exclude_seen=True)
    train = split.matrix("train")
    inverse = np.linalg.inv((train.T @ train).toarray() + 292 * np.eye(train.shape[1]))
    # A seen item's score lacks a term, but those are excluded.
    scores = task.history_matrix() @ (inverse / -inverse.diagonal())
    return {"ours": task.evaluate(scores, [20, 40], like="dacrema")}


def poprec(authors):
    """S3-Rec, CIKM 2020: popularity on Last.fm, among the authors' 99 negatives."""
    log = sqlsplit.read(authors / S3REC / "LastFM.txt", lists=True)
    negatives = sqlsplit.read(authors / S3REC / "LastFM_sample.txt", lists=True)
    split = sqlsplit.leave_last_out(log, validation=1).encode()
    train, *held_out = (split.matrix(part).sum(axis=0) for part in ("train", "validation", "test"))
    everywhere = train + sum(held_out)
    terms = {"negatives": negatives, "ids": "log"}
    # Their code puts the target before the file's negatives, and sorts by NumPy's unstable sort.
    # It is the same on each processor only for a type that has no vector instructions.
    targets = split.task(**terms).targets["item_id"].to_numpy()
    others = pc.index_in(negatives.table["item_id"], split.item_map["id"]).to_numpy()
    lists = np.column_stack([targets, others.reshape(-1, 99)])
    order = np.argsort(-everywhere[lists].astype(np.longdouble))
    found = {"ours": split.task(**terms).evaluate(np.take_along_axis(lists, order, 1), [10])}
    for rule in ("worst", "best"):
        task = split.task(**terms, equal_scores=rule)
        items = task.candidates["item_id"].to_numpy()
        for rows, counts in {"all rows": everywhere, "train": train}.items():
            found[f"{rows}, {rule}"] = task.evaluate(counts[items], [10])
    return found


def sar(authors):
    """Microsoft Recommenders' quick start: their SAR on their draw of MovieLens 100K."""
    import pandas as pd
    from recommenders.datasets.python_splitters import python_stratified_split
    from recommenders.models.sar import SAR

    names = ["userID", "itemID", "rating", "timestamp"]
    ratings = pd.read_csv(authors / MOVIELENS, sep="\t", names=names, dtype={"rating": "float32"})
    train, test = python_stratified_split(ratings, ratio=0.75, seed=42)
    model = SAR(
        similarity_type="jaccard", time_decay_coefficient=30, timedecay_formula=True, normalize=True
    )
    model.fit(train)
    scores = model.recommend_k_items(test, top_k=model.n_items).rename(
        columns={"prediction": "score"}
    )
    task = sqlsplit.from_parts(train, test).task(exclude_seen=True)
    return {"ours": task.evaluate(scores, [10])}


def main():
    results = {"ease": ease, "poprec": poprec, "sar": sar}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("authors", type=Path)
    parser.add_argument("names", nargs="*", help="All of them if unset.")
    flags = parser.parse_args()
    if unknown := set(flags.names) - set(results):
        parser.error(f"choose from {', '.join(results)}, not {', '.join(unknown)}")
    agrees = True
    for name in flags.names or results:
        found = results[name](flags.authors)
        for metric, published in PUBLISHED[name].items():
            places = len(published) - 2
            ours = {case: round(means[metric], places) for case, means in found.items()}
            print(f"{name} {metric}: published {published}, {ours}")
            agrees &= ours["ours"] == float(published)
    sys.exit(0 if agrees else 1)


if __name__ == "__main__":
    main()
