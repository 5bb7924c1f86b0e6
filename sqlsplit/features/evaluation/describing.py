"""A task's terms: as figures, in print, as prose for a paper, and as a digest."""

from __future__ import annotations

import hashlib
from dataclasses import replace
from functools import partial
from typing import Any

from sqlsplit.core.arguments import spelled
from sqlsplit.core.engine.base import Record
from sqlsplit.core.words import counted
from sqlsplit.features.encoding import ROLES
from sqlsplit.features.evaluation.task import TaskState
from sqlsplit.features.latex import as_code

_SHARES = {
    "cold_share": "cold",
    "seen_share": "already seen",
    "seen_since_cut_share": "seen only since the cut",
    "no_candidate_share": "no candidate",
}
_COMPETING = {
    "scored": "the items of its own rows",
    "given": "a given list of candidates, to which no relevant item was added",
    "catalogue": "the items of a catalogue",
}
_TIES = {
    "id": "by item id",
    "worst": "with relevant items last",
    "best": "with relevant items first",
}


def chosen(task: TaskState) -> dict[str, Any]:
    return {name: value for name, value in task.terms.stated().items() if name != "part"}


def summary(task: TaskState) -> dict[str, Any]:
    [counts], doubts = task.records("evaluation/terms.counts"), _doubts(task)
    targets, unreachable = doubts["targets"], doubts["targets"] - counts.pop("reachable")
    sizes = doubts["cold"], doubts["seen"], doubts["seen_since_cut"], unreachable
    return {
        "terms": task.terms.as_dict(),
        "queries": task.size,
        "targets": targets,
        **counts,
        **{name: size / targets for name, size in zip(_SHARES, sizes, strict=True)},
    }


def as_text(task: TaskState) -> str:
    found, targets = summary(task), _doubts(task)["targets"]
    shares = (f"{round(found[k] * targets):,} ({found[k]:.1%}) {v}" for k, v in _SHARES.items())
    lines = [
        spelled("task", task.terms.stated()),
        f"{_queries(task.size)} of {counted(found['users'], 'user')}, "
        f"{counted(targets, 'target')}, {found['candidates'] / task.size:,.1f} candidates a query",
        f"targets: {', '.join(shares)}",
    ]
    if found["left_out"]:
        lines.append(f"left out: {_queries(found['left_out'])} with no relevant item")
    return "\n".join(lines)


def since_the_cut(task: TaskState) -> list[str]:
    """A remark, if some targets are in a history only through held-out rows."""
    if not _may_see_held_out(task) or not (since := _doubts(task)["seen_since_cut"]):
        return []
    return [
        f"{since:,} of {counted(_doubts(task)['targets'], 'target')} were seen only since the cut, "
        "which a model that is refreshed nightly does not know; frozen=True hides those rows."
    ]


def describe(task: TaskState, format: str) -> str:
    code = partial(as_code, format=format)
    found, restriction = summary(task), task.restriction
    each = {"user": "user", "target": f"{task.part} interaction"}.get(task.per)
    users = counted(found["users"], "user")
    if task.terms.sample:
        users = f"a sample of {users} (seed {task.seed})"
    sentences = [
        f"We ranked items for {_queries(task.size)} from the {task.part} set, one for each "
        f"{each or f'user and {code(task.per)}'}, of {users}."
    ]
    if task.terms.relevance is not None:
        sentences.append(
            f"An item's relevance was {code(task.terms.relevance)}, and we left out "
            f"{_queries(found['left_out'])} with no relevant item."
        )
    history = "earlier interactions"
    if task.drawn:
        history = "training and context interactions"
    sentences.append(
        f"A model saw the user's {history}{', as they were known at the cut' * task.frozen}."
    )
    competing = _COMPETING.get(restriction.get("candidates", ""), "all items")
    competing += " that were available at its time" * task.dated
    if isinstance(count := restriction.get("negatives"), int):
        competing = (
            f"its relevant items and {count:,} uniformly sampled negatives (seed {task.seed})"
        )
    elif count:
        competing = "its relevant items and a given list of negatives"
    seen = "excluding" if task.exclude_seen else "including"
    return " ".join(
        [
            *sentences,
            f"Each query ranked {competing}, {seen} those that the user had seen, and equal scores "
            f"were ordered {_TIES[task.equal_scores]}.",
            f"The task's fingerprint is {code(fingerprint(task))}.",
        ]
    )


def fingerprint(task: TaskState) -> str:
    def digest() -> str:
        if task.ordered:
            task.need_order()
        row = task.engine.expression("evaluation/terms.spelled_row", keys=task.keys)
        own = {f"own_{role}s": task.known(role, own_ids=True) for role in ROLES}
        found = task.records("evaluation/terms.fingerprint", timelines=task.timelines(row), **own)
        lines = sorted(f"{each['term']}:{each['total'] or 0}" for each in found)
        lines += [f"exclude_seen:{int(task.exclude_seen)}", f"equal_scores:{task.equal_scores}"]
        return hashlib.sha256("\n".join(lines).encode()).hexdigest()[:16]

    return task.kept("fingerprint", digest)


def _may_see_held_out(task: TaskState) -> bool:
    several = task.per != "user" or task.split.sizes["context"] or task.split.sizes["dropped"]
    return bool(several) and not task.frozen and task.part != "train"


def _doubts(task: TaskState) -> Record:
    if not _may_see_held_out(task):
        return task.target_counts | {"seen_since_cut": 0}
    return task.kept(
        "doubts",
        lambda: task.records(
            "evaluation/terms.doubts",
            met=task.seen_items,
            met_at_cut=task.having(terms=replace(task.terms, frozen=True)).seen_items,
        )[0],
    )


def _queries(size: int) -> str:
    return f"{size:,} {'query' if size == 1 else 'queries'}"
