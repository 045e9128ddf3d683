"""Each arm's effects with their intervals, on all the tasks and suite by suite."""

import math
from itertools import zip_longest
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ..compare import Analysis
from ..report import findings, wording
from ..report.findings import Finding
from .picture import (
    CHARCOAL,
    Picture,
    arm_colour,
    legend_above,
    log_axis,
    new_figure,
    short,
    styled,
)

_MOST_PANELS_A_ROW = 4
_ROW_INCHES = 0.3
_CAPTION = (
    "Paired differences, with their intervals. Dots extend a bar by all that "
    "waiting, errors, refusals, retries and blanks could have changed."
)


class _Row(NamedTuple):
    label: str
    arm: str
    found: dict[str, Finding]


@styled()
def overall(analysis: Analysis) -> Picture | None:
    rows = [
        _Row(short(arm), arm, findings.main(analysis, comparison))
        for arm, comparison in analysis.comparisons.items()
    ]
    return _draw(analysis, "verdicts", rows)


@styled()
def by_suite(analysis: Analysis) -> Picture | None:
    rows = [
        _Row(
            f"{short(arm)}\n{short(suite or 'all tasks')}",
            arm,
            findings.main(analysis, comparison, suite),
        )
        for arm, comparison in analysis.comparisons.items()
        if (suites := findings.few_suites(comparison))
        for suite in (None, *suites)
    ]
    return _draw(analysis, "verdicts-by-suite", rows)


def _draw(analysis: Analysis, name: str, rows: list[_Row]) -> Picture | None:
    shown = {key for row in rows for key, each in row.found.items() if each.effect}
    if not shown:
        return None
    keys = [key for key in rows[0].found if key in shown]
    lines = math.ceil(len(keys) / _MOST_PANELS_A_ROW)
    figure = new_figure(analysis, 0.55 + lines * (0.75 + _ROW_INCHES * len(rows)))
    grid = figure.subplots(lines, math.ceil(len(keys) / lines), sharey=True, squeeze=False)
    for axes, key in zip_longest(grid.flat, keys):
        if key:
            _panel(axes, analysis, rows, key)
        else:
            axes.set_axis_off()
    grid[0, 0].set_yticks(range(len(rows)), [row.label for row in rows])
    grid[0, 0].set_ylim(len(rows) - 0.5, -0.8)
    marks = [(f"differs from {short(analysis.baseline)}", CHARCOAL, "-")]
    marks.append(("no difference shown", "white", "-"))
    if any(each.effect and not each.verdict.interval for r in rows for each in r.found.values()):
        marks.append(("too few tasks for an interval", "white", "none"))
    legend_above(
        figure,
        [
            Line2D([], [], marker="o", color=CHARCOAL, mfc=fill, ms=5, ls=line, label=label)
            for label, fill, line in marks
        ],
    )
    return Picture(name, _CAPTION, figure)


def _panel(axes: Axes, analysis: Analysis, rows: list[_Row], key: str) -> None:
    measure = rows[0].found[key].measure
    scale, equal = 100 if measure.kind == "share" else 1, float(measure.is_ratio)
    extent = [equal]
    for y, row in enumerate(rows):
        finding, colour = row.found[key], arm_colour(analysis, row.arm)
        verdict = finding.verdict
        if verdict.estimate is None:
            continue
        x = scale * verdict.estimate
        for ends, width, dashes in ((verdict.bounds, 1, ":"), (verdict.interval, 1.6, "-")):
            ends = [scale * end for end in ends or ()]
            axes.plot(ends, [y] * len(ends), color=colour, linewidth=width, linestyle=dashes)
            extent += ends
        fill = colour if verdict.is_difference else "white"
        axes.plot(x, y, "o", color=colour, mfc=fill, markersize=5)
        label = axes.annotate(
            finding.effect.removesuffix(" points"),
            (x, y),
            (0, 4.5),
            textcoords="offset points",
            size=6.5,
            ha="center",
            bbox={"facecolor": "white", "linewidth": 0, "pad": 0.4},
            zorder=1.5,
        )
        label.set_in_layout(False)
        extent.append(x)
    axes.axvline(equal, color=CHARCOAL, linewidth=0.6, zorder=1)
    axes.set_title(measure.name.capitalize(), size=8)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    if measure.is_ratio:
        room = (max(extent) / min(extent)) ** 0.08
        extent = [min(extent) / room, max(extent) * room]
        log_axis(axes, "x", extent, lambda value: f"{value:g}{wording.TIMES}", most_ticks=4)
        axes.set_xlabel(f"arm / {wording.clip(analysis.baseline, 12)}")
    else:
        reach = 1.25 * max(scale / 10, *map(abs, extent))
        axes.set(xlim=(-reach, reach), xlabel="difference, points" if scale > 1 else "difference")
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=(1, 2, 5, 10)))
