"""Nothing public has changed since each release. Additions are allowed."""

import json
import math

import pytest
from release_results import CLI, RELEASES, groups, record_of, results, signatures

import sqlsplit

RELEASED = {each: json.loads(record_of(each).read_text("utf-8")) for each in RELEASES}
NEED_THE_CLI = ("macros.", "python.scripts", "command.protocols")


def differences(then, now, where):
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then:
            if key == "format_version":
                assert now[key] >= then[key]
            elif key in now:
                yield from differences(then[key], now[key], f"{where} [{key}]")
            else:
                yield f"{where} [{key}]: is gone"
    elif isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        for place, pair in enumerate(zip(then, now, strict=True)):
            yield from differences(*pair, f"{where} [{place}]")
    elif isinstance(then, float) and isinstance(now, float):
        if not math.isclose(then, now, rel_tol=0, abs_tol=1e-9):
            yield f"{where}: was {then!r}, is {now!r}"
    elif then != now or isinstance(then, bool) != isinstance(now, bool):
        yield f"{where}: was {then!r}, is {now!r}"


def case(release, group):
    """The latest release's grid goes through the same commands and macros."""
    slow = release != RELEASES[-1] and group.startswith(("command.", *NEED_THE_CLI))
    slow &= not group.endswith(".parameters")
    return pytest.param(release, group, marks=[pytest.mark.slow] * slow)


@pytest.mark.parametrize(("release", "group"), [case(r, g) for r in RELEASES for g in groups(r)])
def test_calls_give_what_the_release_gave(release, group, tmp_path):
    if not CLI and group.startswith(NEED_THE_CLI):
        pytest.skip("the DuckDB CLI is not installed")
    then, now = RELEASED[release][group], results(release, group, tmp_path)
    if not group.endswith(".parameters"):
        assert list(now) == list(then), "the grid has changed: see record_release.py"
    found = [line for call in then for line in differences(then[call], now.get(call), call)]
    if found:
        pytest.fail("\n".join(found), pytrace=False)


def extends(then, now):
    """Released parameters keep their order and positions, and new ones are optional."""
    if then is None or now is None:
        return then == now
    positional = [each for each in then if each[1].startswith("POSITIONAL")]
    added = [each for each in now if each not in then]
    return (
        [each for each in now if each in then] == then
        and now[: len(positional)] == positional
        and all(default is not None or kind.startswith("VAR") for _, kind, default in added)
    )


@pytest.mark.parametrize("release", RELEASES)
def test_signatures_only_grow(release):
    now = signatures()
    changed = [
        f"{name}: was {then}, is {now.get(name, 'gone')}"
        for name, then in RELEASED[release]["signatures"].items()
        if name not in now or not extends(then, now[name])
    ]
    assert not changed, "\n".join(changed)


def test_errors_keep_their_base():
    assert issubclass(sqlsplit.SplitError, ValueError)
