"""The README's chart: how many times as fast as each row's fastest peer."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

import verdicts
from tables import duration
from timings import Row

WON, LOST, INK, FAINT = "#2563a8", "#c2570c", "#1f2328", "#59636e"
# The whole process's target is a difference, a tail is no typical time, and the busy rows have no peer.
LEFT_OUT = (verdicts.PROCESS, verdicts.ROW_TAIL, verdicts.NEIGHBOURS)
STYLE = {"font.size": 9, "text.color": INK, "svg.hashsalt": "gramian"}


def draw(setting: dict[str, str], every_row: list[Row], path: Path) -> None:
    rows = [row for row in every_row if row.measured and row.work not in LEFT_OUT]
    if not rows:
        path.unlink(missing_ok=True)
        return
    works = list(dict.fromkeys(row.work for row in rows))
    places = [k + 0.5 * works.index(row.work) for k, row in enumerate(rows)]
    ratios = [row.ratio for row in rows]

    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(9, 1.3 + 0.23 * places[-1]), layout="constrained")
        axes = figure.add_subplot()
        # On a logarithmic axis, a bar from 1 shows a win and a loss of the same factor at the same length.
        colours = [WON if row.ratio >= 1 and not row.wrong else LOST for row in rows]
        axes.barh(places, [ratio - 1 for ratio in ratios], left=1, height=0.72, color=colours)
        axes.set_xscale("log")
        low, high = min(1, *ratios) / 1.05, max(2, *ratios)
        axes.set(xlim=(low, high * (high / low) ** 0.15), ylim=(places[-1] + 0.7, -0.7))
        ticks = [step * 10.0**power for power in range(-2, 4) for step in (1, 2, 5)]
        ticks = [tick for tick in ticks if low <= tick <= high]
        axes.set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
        axes.set_yticks(places, [f"{row.work}: {row.data}" for row in rows])
        axes.minorticks_off()
        axes.tick_params(length=0, labelcolor=INK)
        axes.spines[:].set_visible(False)
        axes.grid(axis="x", color="#e4e7eb")
        axes.set_axisbelow(True)
        axes.axvline(1, color=INK, linewidth=0.8)

        beside = {"xytext": (4, 0), "textcoords": "offset points", "va": "center"}
        for place, row in zip(places, rows):
            axes.annotate(f"{row.ratio:.{1 if row.ratio >= 2 else 2}f}×", (max(row.ratio, 1), place), **beside)
            times = f"{duration(row.ours.median)} vs {row.rival.side} {duration(row.rival.median)}"
            text = "a worse answer" if row.wrong else times
            axes.annotate(text, (1, place), xycoords=("axes fraction", "data"), color=FAINT, **beside)

        figure.suptitle("gramian's speed over the fastest peer of each row", fontsize=12, fontweight="bold")
        figure.supxlabel(f"{setting['processor']}. Medians of {setting['command']}", fontsize=8, color=FAINT)
        figure.savefig(path, metadata={"Date": None})
