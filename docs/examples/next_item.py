"""Trains a small GRU with early stopping, refits it with validation, and tests it.

Usage: python docs/examples/next_item.py ml-latest-small/ratings.csv

It needs PyTorch. The tasks give it padded histories, take out seen items, and rank the rest.
"""

import sys
from itertools import islice

import torch
from torch import nn

import sqlsplit

LENGTH, WIDTH, BATCH = 5, 48, 512
MAX_EPOCHS, PATIENCE = 20, 2


class NextItem(nn.Module):
    """From histories to a score for each item."""

    def __init__(self, items):
        super().__init__()
        self.vectors = nn.Embedding(items, WIDTH)
        nn.init.normal_(self.vectors.weight, std=0.1)
        self.gru = nn.GRU(WIDTH, WIDTH, batch_first=True)

    def forward(self, histories):
        _, state = self.gru(self.vectors(histories))
        return state[-1] @ self.vectors.weight.T


def epochs(split):
    """Yields one model, after each pass over the split's train rows."""
    examples = split.task("train", per="target")
    histories = torch.tensor(examples.padded(LENGTH))
    targets = torch.tensor(examples.targets.column(1).to_pylist())  # the item's column
    torch.manual_seed(0)
    model = NextItem(1 + len(split.item_map))
    optimizer = torch.optim.Adam(model.parameters(), lr=0.01)
    for _ in range(MAX_EPOCHS):
        for batch in torch.randperm(len(examples)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(histories[batch]), targets[batch]).backward()
            optimizer.step()
        yield model


@torch.no_grad()
def scores(model, task):
    return model(torch.tensor(task.padded(LENGTH))).numpy()


def main(path, min_item_rows=20):
    log = sqlsplit.read(path).dedup().k_core(min_item_rows=min_item_rows)
    # Indexes start at 1, which leaves 0 for padding.
    split = sqlsplit.leave_last_out(log, validation=1).encode(1, ids="cleaned")

    tuning = split.task("validation")
    best_ndcg, best_epoch = -1, 0
    for epoch, model in enumerate(epochs(split), 1):
        ndcg = tuning.evaluate(scores(model, tuning))["ndcg"]
        print(f"epoch {epoch}: validation NDCG@10 {ndcg:.4f}")
        if ndcg > best_ndcg:
            best_ndcg, best_epoch = ndcg, epoch
        elif epoch - best_epoch == PATIENCE:
            break

    print(f"Refitting on train and validation for {best_epoch} epochs.")
    final = split.refit()
    *_, model = islice(epochs(final), best_epoch)
    test = final.task()
    print(test.compare({"gru": scores(model, test)}, metrics=["hit_rate", "ndcg"]))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    torch.set_num_threads(1)
    main(sys.argv[1])
