"""Measure sqlsplit against its peers and print the results as Markdown.

Needs Linux and the `dev` extra. Logs and the peers' environments are made on first use and cached.

Each contender runs in its own process and starts from its own in-memory frame. Timing ends when
the parts are materialised: the best of three runs. Peak memory is that of the whole process, input
included. The command is timed from start to exit.
"""

import argparse
import json
import math
import os
import platform
import sys
import time
from pathlib import Path

import environments
import measuring
import processes
import suites
import tables


def main():
    options = _parser().parse_args()
    cache = options.cache.absolute()
    cache.mkdir(parents=True, exist_ok=True)
    # Named by size, so that a trial on small logs never replaces a full run's figures.
    stem = f"results-{options.max_rows}" if options.max_rows else "results"
    saved = options.json or cache / f"{stem}.json"
    merges = (options.only or options.no_run) and saved.exists()
    results = json.loads(saved.read_text()) if merges else {}
    for suite in [] if options.no_run else options.only or suites.TITLES:
        results[suite] = {"machine": _machine(), "cases": []}
        start = time.perf_counter()
        for case in suites.cases(suite, options.max_rows or math.inf):
            print(f"{suite}: {case.name} {getattr(case, 'log', '')}", file=sys.stderr)
            results[suite]["cases"].append(measuring.measure(case, cache))
            results[suite]["minutes"] = (time.perf_counter() - start) / 60
            saved.write_text(json.dumps(results, indent=1))
            saved.with_suffix(".md").write_text(tables.markdown(results))
    print(tables.markdown(results))
    print(f"The results are in {saved} and {saved.with_suffix('.md')}", file=sys.stderr)
    if options.chart:
        if "sizes" not in results:
            sys.exit("The chart needs the results of the suite 'sizes'.")
        import chart

        chart.draw(results["sizes"]["cases"], options.chart)


def _parser():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    names = ", ".join(suites.TITLES)
    add("--only", type=_suites, metavar="NAME,...", help=f"rerun these, keep the rest: {names}")
    add("--max-rows", type=int, metavar="N", help="shrink the logs, for a quick trial")
    add("--cache", type=Path, default=environments.CACHE, metavar="DIR", help="(%(default)s)")
    add("--json", type=Path, metavar="FILE", help="where the results go (in the cache)")
    add("--chart", type=Path, metavar="FILE", help="draw the suite 'sizes' as a picture")
    add("--no-run", action="store_true", help="measure nothing; show the saved results")
    return parser


def _suites(text):
    names = text.split(",")
    if unknown := [name for name in names if name not in suites.TITLES]:
        known = ", ".join(suites.TITLES)
        raise argparse.ArgumentTypeError(f"no suite {unknown[0]!r}; choose among {known}")
    return names


def _machine():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return (
        f"{next(models, platform.machine())}, {len(os.sched_getaffinity(0))} cores, "
        f"{processes.total_memory() / 2**30:.0f} GiB, {platform.system()}, "
        f"Python {platform.python_version()}"
    )


if __name__ == "__main__":
    main()
