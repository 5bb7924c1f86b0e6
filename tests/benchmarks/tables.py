"""The results as Markdown."""

from itertools import pairwise

from suites import GROWTH_LIMIT, TITLES

TIMES = "\N{MULTIPLICATION SIGN}"


def markdown(results):
    sections = []
    for suite, title in TITLES.items():
        if suite in results:
            cases = results[suite]["cases"]
            body = [_tenfold(cases, results)] if suite == "growth" else _suite(suite, cases)
            sections += [f"## {title}", *body]
    return "\n\n".join([*sections, "## Machine and versions", _setting(results)]) + "\n"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(
        "| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines
    )


def _suite(suite, cases):
    if suite == "spill":
        yield _spill(cases)
        return
    if suite in ("scripts", "memory"):
        yield from (f"`{case['name']}`\n\n```\n{case['output']}\n```" for case in cases)
        return
    header = ["Case", "Rows", "Contender", "Seconds", "Time / ours", "Peak MiB", "Peak / ours"]
    yield table([*header, "Target", "Check"], [row for case in cases for row in _rows(case)])
    rules = {(run["label"], run.get("rule")) for case in cases for run in case["runs"].values()}
    if notes := sorted(f"- {label}: {rule}" for label, rule in rules if rule):
        yield "\n".join(notes)
    if suite == "sizes" and len(cases) > 1:
        yield _growth(cases)


def _rows(case):
    ours = next(iter(case["runs"].values()))
    targets = {target["rival"]: target for target in case["targets"]}
    for name, run in case["runs"].items():
        start = [case["name"], f"{case['rows']:,}"] if run is ours else ["", ""]
        if "failure" in run:
            yield [*start, run["label"], "not finished", "", "", "", "", run["failure"]]
            continue
        time_ratio = peak_ratio = verdict = ""
        if "failure" not in ours:
            ratio = run["seconds"] / ours["seconds"]
            time_ratio = f"{ratio:.2f}{TIMES}"
            peak_ratio = f"{run['peak_bytes'] / ours['peak_bytes']:.2f}{TIMES}"
            verdict = _verdict(targets[name], ratio) if name in targets else ""
        if run is ours and (limit := case["peak_limit"]):
            verdict = f"under {_mib(limit)} MiB: {_met(run['peak_bytes'] < limit)}"
        measured = [f"{run['seconds']:.3f}", time_ratio, _mib(run["peak_bytes"]), peak_ratio]
        yield [*start, run["label"], *measured, verdict, run.get("check", "")]


def _verdict(target, ratio):
    least, most = target["least"], target["most"]
    if most:
        return f"at most {most:g}{TIMES}: {_met(ratio <= most)}"
    if least < 1:
        return (
            f"ours at most {1 / least:g}{TIMES} this (is {1 / ratio:.2f}): {_met(ratio >= least)}"
        )
    return f"at least {least:g}{TIMES}: {_met(ratio >= least)}"


def _growth(cases):
    def steps(name):
        for small, large in pairwise(case["runs"].get(name, {}) for case in cases):
            if "seconds" not in small or "seconds" not in large:
                yield ""
                continue
            ratio = large["seconds"] / small["seconds"]
            verdict = f"at most {GROWTH_LIMIT}{TIMES}: {_met(ratio <= GROWTH_LIMIT)}"
            yield f"{ratio:.1f}{TIMES}" + (f" ({verdict})" if name == "sqlsplit_last" else "")

    header = [f"{small['rows']:,} to {large['rows']:,}" for small, large in pairwise(cases)]
    rows = [[run["label"], *steps(name)] for name, run in cases[0]["runs"].items()]
    return table(["Time for ten times the rows", *header], rows)


def _tenfold(cases, results):
    """Our time on a tenth of the rows, beside that in the suite of calls."""

    def seconds(case):
        return next(iter(case["runs"].values())).get("seconds", float("nan"))

    large = {case["name"]: seconds(case) for case in results.get("calls", {}).get("cases", [])}
    rows = [
        [name, f"{small:.3f}", f"{ratio:.1f}{TIMES}", _met(ratio <= GROWTH_LIMIT)]
        for name, small in ((case["name"], seconds(case)) for case in cases)
        for ratio in [large.get(name, float("nan")) / small]
    ]
    return table(["Case", "Seconds", "Ten times the rows", f"At most {GROWTH_LIMIT}{TIMES}"], rows)


def _spill(cases):
    rows = []
    for case in cases:
        run = case["runs"]["command"]
        finished = f"**no**, {run['failure']}" if "failure" in run else "yes"
        seconds = f"{run['seconds']:.1f}" if "seconds" in run else ""
        peak = _mib(run["peak_bytes"])
        rows.append([f"`{case['name']}`", finished, seconds, peak, run.get("check", "")])
    first = cases[0]
    return (
        f"{first['rows']:,} rows in a Parquet file of {first['file_bytes'] / 1e6:,.0f} MB, with "
        f"`--memory-limit {first['memory_limit']}`.\n\n"
    ) + table(["Command", "Finished", "Seconds", "Peak MiB", "Check"], rows)


def _setting(results):
    machines, versions = {}, {}
    for suite, result in results.items():
        machines.setdefault(result["machine"], []).append(
            f"{suite}: {result.get('minutes', 0):.1f} min"
        )
        for case in result["cases"]:
            for run in case["runs"].values():
                versions.setdefault(run["label"], set()).update(run.get("versions", {}).items())
    lines = [f"- {machine} ({', '.join(suites)})" for machine, suites in machines.items()]
    for label, used in versions.items():
        if used:
            lines.append(f"- {label}: " + ", ".join(" ".join(pair) for pair in sorted(used)))
    return "\n".join(lines)


def _met(condition):
    return "met" if condition else "**missed**"


def _mib(size):
    return f"{size / 2**20:,.0f}"
