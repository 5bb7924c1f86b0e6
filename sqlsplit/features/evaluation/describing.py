"""A task's terms: as figures, in print, as prose for a paper, and as a digest."""

from __future__ import annotations

import hashlib
from functools import partial
from typing import Any

from sqlsplit.core.arguments import spelled
from sqlsplit.core.words import counted
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.features.latex import as_code

_SHARES = {
    "cold_share": "cold",
    "seen_share": "already seen",
    "seen_since_cut_share": "seen only since the cut",
    "no_candidate_share": "no candidate",
}
_TIES = {
    "mean": "each metric is its mean over all orders of equal scores",
    "id": "equal scores were ordered by item id",
    "worst": "equal scores were ordered with relevant items last",
    "best": "equal scores were ordered with relevant items first",
}


def summary(task: TaskState) -> dict[str, Any]:
    [counts] = task.records("evaluation/terms.counts")
    [found] = task.records("engine.all", step=task.target_counts)
    targets, unreachable = found["targets"], found["targets"] - counts.pop("reachable")
    sizes = found["cold"], found["seen"], found["seen_since_cut"], unreachable
    return {
        "terms": task.terms.as_dict(),
        "queries": task.size,
        "targets": targets,
        "catalogue": task.catalogue_size,
        **counts,
        **{name: size / targets for name, size in zip(_SHARES, sizes, strict=True)},
    }


def as_text(task: TaskState) -> str:
    found = summary(task)
    targets = found["targets"]
    shares = (f"{round(found[k] * targets):,} ({found[k]:.1%}) {v}" for k, v in _SHARES.items())
    lines = [
        spelled("task", task.terms.stated()),
        f"{_queries(task.size)} of {counted(found['users'], 'user')}, "
        f"{counted(targets, 'target')}, a catalogue of {counted(found['catalogue'], 'item')}, "
        f"{found['candidates'] / task.size:,.1f} candidates a query",
        f"targets: {', '.join(shares)}",
    ]
    if found["left_out"]:
        lines.append(f"left out: {_queries(found['left_out'])} with no relevant item")
    return "\n".join(lines)


def describe(task: TaskState, format: str) -> str:
    code, found, terms = partial(as_code, format=format), summary(task), task.terms
    each = {"user": "user", "target": f"{task.terms.part} interaction"}.get(task.terms.per)
    users = counted(found["users"], "user")
    if terms.sample:
        users = f"a sample of {users} (seed {terms.seed})"
    sentences = [
        f"We ranked items for {_queries(task.size)} from the {task.terms.part} set, one for each "
        f"{each or f'user and {code(task.terms.per)}'}, of {users}."
    ]
    if terms.relevance is not None:
        sentences.append(
            f"An item's relevance was {code(terms.relevance)}, and we left out "
            f"{_queries(found['left_out'])} with no relevant item."
        )
    if terms.rating is not None:
        sentences.append(f"Predicted ratings were compared with {code(terms.rating)}.")
    seen = "excluding" if task.terms.exclude_seen else "including"
    return " ".join(
        [
            *sentences,
            f"A model saw the user's {_history(task)}.",
            f"Each query ranked {_competing(task)}, {seen} those that the user had seen, and "
            f"{_TIES[task.terms.equal_scores]}.",
            f"The task's fingerprint is {code(fingerprint(task))}.",
        ]
    )


def fingerprint(task: TaskState) -> str:
    def digest() -> str:
        if task.ordered:
            task.need_order()
        items = task.table("evaluation/terms.item_hashes")
        visible = task.split.for_windows(task.visible)
        values = {"item_hashes": items, "visible": visible}
        histories = task.table("evaluation/terms.history_hashes", **values)
        found = task.records("evaluation/terms.fingerprint", history_hashes=histories, **values)
        lines = sorted(f"{each['term']}:{each['total'] or 0}" for each in found)
        lines += [
            f"exclude_seen:{int(task.terms.exclude_seen)}",
            f"equal_scores:{task.terms.equal_scores}",
        ]
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]

    return task.kept("fingerprint", digest)


def _history(task: TaskState) -> str:
    kinds = ["earlier"]
    if task.whole:
        validated = task.terms.part == "test" and task.split.sizes["validation"]
        kinds = ["training", *["validation"] * bool(validated)]
        if task.may_see_held_out_rows:
            kinds.append("context" if task.drawn else "other earlier")
    at_cut = ", as they were known at the cut" * task.terms.frozen
    return f"{' and '.join(kinds)} interactions{at_cut}"


def _competing(task: TaskState) -> str:
    terms, items = task.terms, counted(task.catalogue_size, "item")
    if isinstance(terms.negatives, int):
        how = "uniformly" if terms.negatives_by == "uniform" else "by popularity"
        drawn = counted(terms.negatives, "negative")
        return f"its relevant items and {drawn}, sampled {how} (seed {terms.seed})"
    if terms.negatives:
        return "its relevant items and a given list of negatives"
    if terms.candidates == "scored":
        return "the items of its own rows"
    if task.candidates:
        return "a given list of candidates, to which no relevant item was added"
    if task.catalogue:
        return f"a given catalogue of {items}{', where available at its time' * task.dated}"
    return f"all {items}"


def _queries(size: int) -> str:
    return f"{size:,} {'query' if size == 1 else 'queries'}"
