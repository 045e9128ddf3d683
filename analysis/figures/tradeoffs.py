"""The paper's Figure 5: an arrow a task, from the baseline's time and tokens to the arm's."""

import math

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..compare import Analysis, Comparison
from ..report import wording
from ..stats.pairs import SIDES, ratio, speedup
from .marks import label_at_right, shade_density
from .picture import (
    BLUE,
    CHARCOAL,
    GREY,
    ORANGE,
    Picture,
    legend_above,
    log_axis,
    new_figure,
    short,
    styled,
    time_unit,
)

_MOST_LABELS = 30
_MOST_ARROWS = 200


@styled()
def arrows(analysis: Analysis, comparison: Comparison) -> Picture | None:
    points = comparison.same_run.points
    points = points[ratio(points, "tokens").notna() & speedup(points).notna()]
    if points.empty:
        return None
    unit, units = time_unit(points["baseline_seconds"].median())
    points = points.assign(**{f"{side}_time": points[f"{side}_seconds"] / unit for side in SIDES})
    figure = new_figure(analysis, 4.6)
    axes = figure.subplots()
    log_axis(axes, "x", points[["baseline_tokens", "arm_tokens"]], wording.tokens)
    log_axis(axes, "y", points[["baseline_time", "arm_time"]], wording.significant)
    axes.set(xlabel="Total tokens", ylabel=f"Solving time, {units}")

    arm, baseline, gain = short(comparison.arm), short(analysis.baseline), speedup(points)
    handles = [Line2D([], [], color=CHARCOAL, marker="o", mfc="white", ms=4, ls="", label=baseline)]
    named = gain[gain > 1].nlargest(_MOST_LABELS).index
    # Thousands of arrows would only show the colour that was drawn last.
    every = math.ceil(len(points) / _MOST_ARROWS)
    is_drawn = points.index.isin(points.index[::every].union(named))
    outcomes = {"faster": (gain > 1, BLUE), "slower": (gain < 1, ORANGE), "tied": (gain == 1, GREY)}
    for outcome, (members, colour) in outcomes.items():
        if members.any():
            ends = points.loc[members, ["arm_tokens", "arm_time"]].to_numpy()
            shade_density(axes, ends[:, 0], ends[:, 1], colour)
            _draw(axes, points[members & is_drawn], colour)
            label = f"{arm} {outcome} ({members.sum():,})"
            handles.append(Line2D([], [], color=colour, marker=">", markersize=4, label=label))
    legend_above(figure, handles, columns=4 if len(arm) < 12 else 2)

    labels = points.loc[named, ["task", "arm_tokens", "arm_time"]].itertuples(index=False)
    label_at_right(
        axes, [(wording.clip(task, 26), x, y) for task, x, y in labels], 1 / _MOST_LABELS
    )
    which = "the tasks" if len(named) == (gain > 1).sum() else f"the {len(named)} best tasks"
    caption = (
        f"Time and tokens on each task (the paper's Figure 5). Arrows run from {analysis.baseline} "
        f"to {comparison.arm}. Labels name {which} on which {comparison.arm} finishes sooner, and "
        "shading shows where many arrows end."
    )
    if every > 1:
        caption += f" Of the unlabelled tasks, one in {every} is drawn."
    return Picture("figure5-tradeoffs", caption, figure)


def _draw(axes: Axes, points: pd.DataFrame, colour: str) -> None:
    start, end = (points[[f"{side}_tokens", f"{side}_time"]].to_numpy() for side in SIDES)
    to_scale = {"angles": "xy", "scale_units": "xy", "scale": 1}
    shape = {"width": 0.0018, "headwidth": 6, "headlength": 8, "headaxislength": 7}
    axes.quiver(*start.T, *(end - start).T, color=colour, alpha=0.9, **to_scale, **shape)
    axes.scatter(start[:, 0], start[:, 1], s=11, color="white", ec=colour, lw=0.7, zorder=3)
