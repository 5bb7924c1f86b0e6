"""What each release gave, to compare with."""

import json
import math

import pytest
from release_results import CLI, RELEASES, groups, record_of, results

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
    return pytest.param(release, group, marks=[pytest.mark.slow] * slow)


@pytest.mark.parametrize(
    ("release", "group"),
    [case(r, g) for r in RELEASES for g in groups(r) if not g.endswith(".parameters")],
)
def test_calls_give_what_the_release_gave(release, group, tmp_path):
    if not CLI and group.startswith(NEED_THE_CLI):
        pytest.skip("the DuckDB CLI is not installed")
    then, now = RELEASED[release][group], results(release, group, tmp_path)
    assert list(now) == list(then), "the grid has changed: see record_release.py"
    found = [line for call in then for line in differences(then[call], now.get(call), call)]
    if found:
        pytest.fail("\n".join(found), pytrace=False)
