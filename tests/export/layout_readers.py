"""Strict readers, written from each framework's layout. They give rows under the log's own ids.

A row is (user, item), followed by whatever else the layout has: rating, time, history.
"""

import csv
import re
from fractions import Fraction

_INDEX = r"(?:0|[1-9]\d*)"
_NUMBER = r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?"
_FIELDS = {
    "user_id:token": _INDEX,
    "item_id:token": _INDEX,
    "rating:float": _NUMBER,
    "timestamp:float": _NUMBER,
    "item_id_list:token_seq": rf"{_INDEX}(?: {_INDEX})*",
}
_RATED = rf"{_INDEX}\t{_INDEX}\t{_NUMBER}(?:\t{_NUMBER})?"


def lines(file, pattern=".+"):
    *found, last = file.read_bytes().decode("ascii").split("\n")
    assert found and not last, file
    assert [line for line in found if not re.fullmatch(pattern, line)] == [], file
    return found


def maps(folder, start=0, file="{}_map.tsv", header="id\tindex", delimiter="\t"):
    """For users and for items, the id of each index as the data files spell it."""
    both = []
    for role in ("user", "item"):
        with (folder / file.format(role)).open(newline="", encoding="utf-8") as text:
            assert text.readline() == header + "\n"
            ids, indexes = zip(*csv.reader(text, delimiter=delimiter, strict=True), strict=True)
        assert list(indexes) == [str(start + n) for n in range(len(set(ids)))]
        both.append(dict(zip(indexes, ids, strict=True)))
    return both


def rated(file, users, items):
    cells = [line.split("\t") for line in lines(file, _RATED)]
    return [(users[user], items[item], *map(Fraction, rest)) for user, item, *rest in cells]


def recbole(folder, name="data"):
    users, items = maps(folder)
    parsers = {
        "user_id:token": users.__getitem__,
        "item_id:token": items.__getitem__,
        "item_id_list:token_seq": lambda cell: [items[each] for each in cell.split(" ")],
    }
    parts = {}
    [suffixes] = re.findall(r"benchmark_filename: \[(.*)\]", (folder / "config.yaml").read_text())
    for suffix in suffixes.split(", "):
        part = suffix.replace("valid", "validation")
        header, *body = lines(folder / name / f"{name}.{suffix}.inter")
        fields = header.split("\t")
        assert body and fields == [field for field in _FIELDS if field in fields]
        assert all(re.fullmatch("\t".join(map(_FIELDS.get, fields)), line) for line in body)
        parts[part] = [
            tuple(
                parsers.get(field, Fraction)(cell)
                for field, cell in zip(fields, line.split("\t"), strict=True)
            )
            for line in body
        ]
    return parts


def elliot(folder):
    config = (folder / "config.yaml").read_text()
    assert "\nexperiment:\n  dataset: data\n  data_config:\n    strategy: fixed\n" in config
    paths = re.findall(r"^    (\w+)_path: (.*)$", config, re.M)
    return {part: rated(folder / path, *maps(folder)) for part, path in paths}


def lightgcn(folder):
    users, items = maps(folder, 0, "{}_list.txt", "org_id remap_id", " ")
    parts = {}
    for part in ("train", "test"):
        lists = [line.split(" ") for line in lines(folder / f"{part}.txt", r"\d+( \d+)+")]
        assert len({user for user, *_ in lists}) == len(lists)
        parts[part] = [(users[user], items[item]) for user, *own in lists for item in own]
    assert {user for user, _ in parts["train"]} == set(users.values())
    assert {item for rows in parts.values() for _, item in rows} == set(items.values())
    return parts


def ncf(folder, name="data"):
    """The parts, and each test row's negatives."""
    users, items = maps(folder)
    parts = {
        part: rated(folder / f"{name}.{part}.rating", users, items) for part in ("train", "test")
    }
    # The loader sizes its matrix by train, and keeps the rows rated above 0.
    assert {row[0] for row in parts["train"]} == set(users.values())
    assert {row[1] for row in parts["train"]} == set(items.values())
    assert all(row[2] > 0 for row in parts["train"])
    negatives = []
    drawn = lines(folder / f"{name}.test.negative", r"\(\d+,\d+\)(\t\d+)+")
    for line, row in zip(drawn, parts["test"], strict=True):
        target, *others = line.split("\t")
        user, item = target[1:-1].split(",")
        assert (users[user], items[item]) == row[:2]
        negatives.append([items[other] for other in others])
    return parts, negatives


def sasrec(folder, name="data"):
    """The parts as the loader cuts them, each by user and then in the file's order."""
    users, items = maps(folder, start=1)
    pairs = [line.split(" ") for line in lines(folder / f"{name}.txt", r"[1-9]\d* [1-9]\d*")]
    order = [int(user) for user, _ in pairs]
    assert order == sorted(order) and set(order) == set(range(1, len(users) + 1))
    assert {item for _, item in pairs} == set(items)
    parts = {"train": [], "validation": [], "test": []}
    for user in users:
        own = [(users[user], items[item]) for each, item in pairs if each == user]
        if len(own) >= 3:
            parts["test"].append(own.pop())
            parts["validation"].append(own.pop())
        parts["train"] += own
    return parts
