"""Runs the command. It exits 2 on bad input, and 1 when an audit or a verify fails."""

from __future__ import annotations

import json
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from sqlsplit.arguments import arguments_of
from sqlsplit.audit.external import audit
from sqlsplit.command import parser, terminal
from sqlsplit.engine import connections
from sqlsplit.errors import SplitError
from sqlsplit.log.log import Log, read
from sqlsplit.log.reading import Options
from sqlsplit.macros.file import macro_file
from sqlsplit.parts.summary import aligned
from sqlsplit.protocols.running import PROTOCOLS
from sqlsplit.rules.protocols import RULES
from sqlsplit.split import Split
from sqlsplit.split.loading import load
from sqlsplit.store import folder, manifest

# What to print, and the exit status.
Result = tuple[str, int]


def main(argv: Sequence[str] | None = None) -> int:
    flags = parser.build().parse_args(argv)
    commands = {"stats": _stats, "audit": _audit, "verify": _verify, "macros": _macros}
    # Ending as Ctrl-C does lets a terminated run remove its staging and spill folders.
    earlier = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with terminal.reporting():
            text, status = commands.get(flags.command, _split)(flags)
        print(text, flush=True)
    except SplitError as error:
        print(f"sqlsplit: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("sqlsplit: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    finally:
        signal.signal(signal.SIGTERM, earlier)
    return status


def _split(flags: Namespace) -> Result:
    function, folded = PROTOCOLS[flags.command], RULES[flags.command].folds
    writing = _given(flags, Split.write)
    if flags.sql and (flags.out or flags.report or flags.json):
        raise SplitError("--sql only prints the script. Leave out --out, --report and --json.")
    if needless := [name for name in writing if not flags.out and name != "fingerprint"]:
        raise SplitError(f"--{needless[0].replace('_', '-')} needs --out.")
    if flags.out and not folded:
        folder.replaceable(Path(flags.out).absolute(), writing.get("overwrite", False), ())
    made = function(_log(flags), **_given(flags, function))
    splits: dict[int | None, Split] = dict(enumerate(made)) if folded else {None: made}
    count = len(splits)
    if (fold := getattr(flags, "fold", None)) is not None:
        if fold not in splits:
            raise SplitError(f"--fold must be from 0 to {len(splits) - 1}, not {fold}.")
        splits = {fold: splits[fold]}
    if flags.out and folded:
        _check_folds(Path(flags.out).expanduser(), splits, count, writing.get("overwrite", False))
    splits = {fold: _finished(split, flags) for fold, split in splits.items()}
    if flags.sql:
        return "\n".join(split.sql for split in splits.values()).rstrip(), 0
    extras = [_hand_on(split, fold, flags, writing) for fold, split in splits.items()]
    if flags.json:
        summaries = [s.summary() | extra for s, extra in zip(splits.values(), extras, strict=True)]
        return _json(summaries if folded else summaries[0]), 0
    return "\n\n".join(
        "\n".join([str(split), *(f"{key}: {value}" for key, value in extra.items())])
        for split, extra in zip(splits.values(), extras, strict=True)
    ), 0


def _check_folds(out: Path, folds: Iterable[int | None], count: int, overwrite: bool) -> None:
    """Before any fold is written, so that a refusal never leaves folds of two runs."""
    names = [f"fold={fold}" for fold in range(count)]
    if others := sorted(path.name for path in out.glob("fold=*") if path.name not in names):
        raise SplitError(
            f"{out} holds {', '.join(others)} of a run with more than {count} folds. Remove them, "
            "or choose another folder."
        )
    for fold in folds:
        folder.replaceable((out / f"fold={fold}").absolute(), overwrite, ())


def _finished(split: Split, flags: Namespace) -> Split:
    if flags.refit:
        split = split.refit()
    if flags.drop_cold:
        split = split.drop_cold(users=flags.drop_cold != "items", items=flags.drop_cold != "users")
    if flags.drop_seen:
        split = split.drop_seen()
    return split if flags.encode is None else split.encode(flags.encode)


def _hand_on(
    split: Split, fold: int | None, flags: Namespace, writing: dict[str, Any]
) -> dict[str, str]:
    """Write what was asked for, and say what there is to add to the summary."""
    extra = {}
    if flags.out:
        out = Path(flags.out) / ("" if fold is None else f"fold={fold}")
        split.write(out, **writing)
        extra["folder"] = str(out)
    if writing.get("fingerprint"):
        written = manifest.read(out.expanduser()) if flags.out else {}
        extra["fingerprint"] = written.get("fingerprint") or split.fingerprint()
    if flags.report:
        page = Path(flags.report)
        page = page if fold is None else page.with_stem(f"{page.stem}-fold{fold}")
        split.report(page)
        extra["report"] = str(page)
    return extra


def _stats(flags: Namespace) -> Result:
    stats = _log(flags).stats()
    if flags.json:
        return _json(stats), 0
    lines = [[name.replace("_", " "), _figure(name, value)] for name, value in stats.items()]
    return "\n".join(aligned(lines)), 0


def _figure(name: str, value: object) -> str:
    if value is None or name.endswith("time"):
        return "-" if value is None else str(value)
    return f"{value:,}" if isinstance(value, int) else f"{value:.4%}"


def _audit(flags: Namespace) -> Result:
    options, limits = _options(flags), dict(flags.max)
    if flags.test:
        found = audit(
            flags.train, flags.test, flags.validation, flags.context, limits=limits, **options
        )
    elif not Path(flags.train).is_dir() or len(options) > 1 or flags.validation or flags.context:
        raise SplitError("audit takes TRAIN and TEST, or the folder of a written split alone.")
    else:
        found = load(flags.train, **options).audit(limits=limits)
    counts = {part: found.counts(part) for part in ("validation", "test")}
    text = _json({"passed": found.passed, **counts}) if flags.json else str(found)
    return text, 0 if found.passed else 1


def _verify(flags: Namespace) -> Result:
    problems = manifest.mismatches(Path(flags.folder))
    return problems or f"{flags.folder} matches its manifest.", 1 if problems else 0


def _macros(_: Namespace) -> Result:
    return macro_file().rstrip("\n"), 0


def _log(flags: Namespace) -> Log:
    log = read(flags.files, **_options(flags))
    for method, arguments in flags.cleaning:
        log = getattr(log, method)(**arguments)
    return log


def _options(flags: Namespace) -> dict[str, Any]:
    connection = connections.connect(flags.memory_limit, flags.threads, flags.temp_dir)
    if flags.threads:
        pa.set_cpu_count(flags.threads)
    given = {name: value for name, value in vars(flags).items() if name in Options.__annotations__}
    return given | {"connection": connection}


def _given(flags: Namespace, function: Callable[..., object]) -> dict[str, Any]:
    names = [each.name for each in arguments_of(function)]
    return {name: getattr(flags, name) for name in names if hasattr(flags, name)}


def _json(value: object) -> str:
    return json.dumps(value, indent=2, default=lambda moment: moment.isoformat())
