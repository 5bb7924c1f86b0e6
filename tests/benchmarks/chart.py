"""The chart of leave-last-out times: a panel for each size, a bar for each contender."""

from matplotlib.figure import Figure
from tables import TIMES

OURS, OTHERS = "#1f6fb4", "#aab2bb"


def draw(cases, path):
    heights = [len(case["runs"]) + 0.4 for case in cases]
    figure = Figure(figsize=(8, 0.3 * sum(heights) + 0.35 * len(cases) + 0.5), layout="constrained")
    panels = figure.subplots(len(cases), squeeze=False, height_ratios=heights)[:, 0]
    for panel, case in zip(panels, cases, strict=True):
        _panel(panel, case)
    figure.suptitle("Leave-last-out in memory (shorter is faster; each size has its own scale)")
    path.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(path, dpi=150)


def _panel(panel, case):
    ours = next(iter(case["runs"].values()))
    runs = sorted(case["runs"].values(), key=lambda run: run.get("seconds", float("inf")))
    bars = panel.barh(
        [run["label"] for run in runs],
        [run.get("seconds", 0) for run in runs],
        color=[OURS if run is ours else OTHERS for run in runs],
    )
    panel.bar_label(bars, [_caption(run, ours) for run in runs], padding=4, fontsize=9)
    panel.set_title(f"{case['rows']:,} rows", loc="left", fontsize=10, fontweight="bold")
    panel.margins(x=0.25)
    panel.invert_yaxis()
    panel.set_xticks([])
    panel.tick_params(length=0)
    panel.spines[["top", "right", "bottom"]].set_visible(False)


def _caption(run, ours):
    if "seconds" not in run:
        return "not finished"
    if run is ours or "seconds" not in ours:
        return f"{run['seconds']:.3g} s"
    return f"{run['seconds']:.3g} s ({run['seconds'] / ours['seconds']:.1f}{TIMES})"
