"""Whether contenders did the same job: order-free checksums of their rows, and what differs."""

import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

KEYS = ["user_id", "item_id", "timestamp"]
# Small enough to keep a hash of each row, from which a difference can be counted.
LISTED = ["validation", "test", "dropped"]
_SLICE = 1_000_000


def checksums(parts, hashes_file):
    """The row count and checksum of each part. The hashes of `LISTED` parts go to a file."""
    sums, listed = {}, {}
    for name, part in parts.items():
        hashes = row_hashes(part)
        sums[name] = {"rows": len(hashes), "checksum": f"{hashes.sum():016x}"}
        if name in LISTED:
            listed[name] = hashes
    np.savez(hashes_file, **listed)
    return sums


def row_hashes(part):
    """One integer for each (user, item, time) of an Arrow, Polars or pandas frame."""
    if hasattr(part, "to_arrow"):
        part = part.select(KEYS).to_arrow()
    elif not isinstance(part, pa.Table):
        part = pa.Table.from_pandas(part[KEYS], preserve_index=False)
    hashes = np.zeros(part.num_rows, dtype=np.uint64)
    for start in range(0, part.num_rows, _SLICE):
        piece = hashes[start : start + _SLICE]
        for key in KEYS:
            piece ^= _as_integers(part[key].slice(start, _SLICE))
            piece *= np.uint64(0x9E3779B97F4A7C15)
            piece ^= piece >> np.uint64(29)
    return hashes


def _as_integers(column):
    if pa.types.is_integer(column.type):
        return column.to_numpy().astype(np.uint64)
    encoded = column.cast(pa.large_string()).combine_chunks().dictionary_encode()
    codes = [zlib.crc32(text.encode()) for text in encoded.dictionary.to_pylist()]
    return np.array(codes, dtype=np.uint64)[encoded.indices.to_numpy()]


def difference(ours, theirs, our_hashes_file, their_hashes_file):
    """In words, how their parts differ from ours; empty if they hold the same rows."""
    found = []
    with np.load(our_hashes_file) as our_hashes, np.load(their_hashes_file) as their_hashes:
        for name in theirs:
            if theirs[name] == ours[name]:
                continue
            if name not in LISTED:
                more = theirs[name]["rows"] - ours[name]["rows"]
                found.append(f"{name} {more:+,}" if more else f"other {name} rows")
                continue
            added = np.setdiff1d(their_hashes[name], our_hashes[name])
            lacking = np.setdiff1d(our_hashes[name], their_hashes[name])
            short = np.isin(added, our_hashes["dropped"]).sum()
            counts = [
                (short, f"+{short:,} of short users"),
                (len(added) - short, f"+{len(added) - short:,}"),
                (len(lacking), f"-{len(lacking):,}"),
            ]
            words = ", ".join(text for count, text in counts if count)
            found.append(f"{name} {words or 'with other repeats'}")
    return "; ".join(found)


def audit_passed(counts, split, path):
    assert counts["rows"] == split.test.num_rows and counts["user_leaks"] == 0, counts
    return {}


def our_negatives(result, split, path):
    queries, candidates = result
    users = queries["user_id"].to_numpy()
    pairs = {"user_id": users[candidates["query_index"]], "item_id": candidates["item_id"]}
    drawn = pa.table(pairs).join(split.test, ["user_id", "item_id"], join_type="left anti")
    items = drawn.sort_by("user_id")["item_id"].to_numpy().reshape(len(users), -1)
    return negatives((np.sort(users), items), [split.test["user_id"].to_numpy()], path)


def negatives(result, arrays, path):
    """Fail unless each test user has 100 distinct items of the log that they never touched."""
    (users, drawn), targets = result, arrays[-1]
    log = pq.read_table(path, columns=["user_id", "item_id"])
    items = log["item_id"].to_numpy()
    width = items.max() + 1
    touched = np.sort(log["user_id"].to_numpy() * width + items)
    keys = np.sort(users[:, None] * width + drawn, axis=None)
    assert drawn.shape[1] == 100 and np.array_equal(np.sort(users), np.sort(targets)), "wrong shape"
    assert np.isin(drawn, items).all(), "an item that is not in the log"
    assert np.diff(keys).all(), "a repeated item"
    assert (touched.take(np.searchsorted(touched, keys), mode="clip") != keys).all(), "a seen item"
    return {}
