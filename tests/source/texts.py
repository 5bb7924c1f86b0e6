"""Logs in text, for the tests of the reader."""

import sqlsplit

HEADER = "user,item,time\n"
# Longer than any sample, so that what follows it is met only by a pass over the whole file.
LONG = HEADER + "".join(f"{n},{n},{n}\n" for n in range(50_000))


def saved(folder, content, name="log[1].txt"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def table(folder, content, name="log[1].txt", **options):
    return sqlsplit.read(saved(folder, content, name), **options).table


def columns(folder, content, name="log[1].txt", **options):
    return table(folder, content, name, **options).to_pydict()
