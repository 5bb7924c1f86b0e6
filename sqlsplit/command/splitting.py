"""A subcommand for each protocol, and `from-parts`."""

from __future__ import annotations

from argparse import ArgumentParser, Namespace
from functools import partial

from sqlsplit.command import reading, results
from sqlsplit.command.flags import flags_of, given, running_flags
from sqlsplit.command.parser import Action, Result
from sqlsplit.core.arguments import arguments_of
from sqlsplit.core.catalogue import ONE_FOLD, SPLITTING
from sqlsplit.core.errors import SplitError
from sqlsplit.core.rules.protocols import RULES
from sqlsplit.front.sources import from_parts
from sqlsplit.front.split import Split


def protocol(parser: ArgumentParser) -> Action:
    name = parser.get_default("command")
    reading.files_argument(parser)
    group = parser.add_argument_group("protocol")
    flags_of(group, SPLITTING[name])
    if name in ONE_FOLD:
        group.add_argument("--fold", type=int, metavar="N", help="Only this fold, from 0.")
    reading.reading_flags(parser)
    reading.cleaning_flags(parser)
    results.result_flags(parser)
    running_flags(parser)
    return _split


def _split(flags: Namespace) -> Result:
    function = SPLITTING[flags.command]
    counter = RULES[flags.command].folds if flags.command in ONE_FOLD else None
    results.check_output(flags, counter is not None)
    log, arguments = reading.log_of(flags), given(flags, function)
    if counter is None:
        return results.hand_on(flags, {None: function(log, **arguments)})
    [known] = (each for each in arguments_of(function) if each.name == counter)
    count = known.checked(arguments.get(counter, known.default))
    folds: dict[int | None, Split]
    if flags.fold is None:
        folds = dict(enumerate(function(log, **arguments)))
    elif 0 <= flags.fold < count:
        folds = {flags.fold: ONE_FOLD[flags.command](log, fold=flags.fold, **arguments)}
    else:
        raise SplitError(f"--fold must be from 0 to {count - 1}, not {flags.fold}.")
    if flags.out:
        results.check_folds(flags, count)
    return results.hand_on(flags, folds)


def parts(parser: ArgumentParser) -> Action:
    reading.parts_arguments(parser)
    reading.reading_flags(parser)
    results.result_flags(parser)
    running_flags(parser)
    flags_of(parser, from_parts)
    return _from_parts


def _from_parts(flags: Namespace) -> Result:
    results.check_output(flags)
    files = flags.train, flags.test, flags.validation, flags.context
    call = partial(from_parts, *files, **given(flags, from_parts))
    return results.hand_on(flags, {None: reading.with_options(flags, call)})
