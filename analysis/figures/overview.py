"""Figures of all arms at once: solved share, and the time-cost frontier."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from ..compare import Analysis
from ..report import wording
from ..report.sentences import FEW_ARMS
from ..stats.budgets import solved_curve
from .marks import label_at_right
from .picture import (
    GREY,
    MANY_POINTS,
    Picture,
    arm_colour,
    legend_above,
    log_axis,
    new_figure,
    short,
    styled,
    time_unit,
)


@styled()
def solved_share(analysis: Analysis) -> Picture | None:
    scored = analysis.scored
    spendings = [spent for spent in ("seconds", "tokens") if (scored[spent] > 0).any()]
    spendings = [spent for spent in spendings if analysis.timed or spent != "seconds"]
    if not spendings:
        return None
    # Many curves in one panel are a tangle, so each arm then gets a row, beside the baseline.
    is_split = len(analysis.comparisons) > FEW_ARMS
    rows = (
        [[analysis.baseline, arm] for arm in analysis.comparisons]
        if is_split
        else [list(analysis.arms)]
    )
    figure = new_figure(analysis, 0.9 + 0.85 * len(rows) if is_split else 3.0)
    grid = figure.subplots(len(rows), len(spendings), sharex="col", sharey=True, squeeze=False)
    for column, spent in zip(grid.T, spendings, strict=True):
        unit, units = time_unit(scored[spent].median()) if spent == "seconds" else (1, spent)
        show = wording.significant if spent == "seconds" else wording.tokens
        log_axis(column[-1], "x", scored.loc[scored[spent] > 0, spent] / unit, show, most_ticks=6)
        column[-1].set_xlabel(units.capitalize())
        for axes, arms in zip(column, rows, strict=True):
            axes.grid()
            for arm in arms:
                _solved_curve(axes, analysis, arm, spent, unit)
    for axes, arms in zip(grid[:, 0], rows, strict=True):
        axes.set(ylabel="Solved", ylim=(-0.03, 1.03), title=short(arms[-1]) if is_split else "")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    named = [analysis.baseline] if is_split else analysis.arms
    lines = [Line2D([], [], color=arm_colour(analysis, arm), label=short(arm)) for arm in named]
    legend_above(figure, lines)
    caption = (
        "The share of runs solved within a time or a number of tokens (Kaplan-Meier). A tick is a "
        "run that a limit cut short, censored there. A run that gave up stays a miss."
    )
    return Picture("solved-share", caption, figure)


def _solved_curve(axes: Axes, analysis: Analysis, arm: str, spent: str, unit: int) -> None:
    runs = analysis.scored[analysis.scored["arm"] == arm]
    if not (runs[spent] > 0).any():
        return
    curve = solved_curve(runs, spent)
    left, right = axes.get_xlim()
    x = np.maximum(curve.spent / unit, left)
    style = {"color": arm_colour(analysis, arm), "rasterized": len(x) > MANY_POINTS}
    end = x[-1] if curve.censored[-1] else right
    axes.step([left, *x, end], [0, *curve.share, curve.share[-1]], where="post", **style)
    axes.plot(x[curve.censored], curve.share[curve.censored], "|", markersize=5, **style)


@styled()
def frontier(analysis: Analysis) -> Picture | None:
    ran = {arm: each for arm, each in analysis.arms.items() if each.mean_minutes}
    priced = all(each.mean_cost_usd for each in ran.values())
    costs = {arm: each.mean_cost_usd if priced else each.mean_tokens for arm, each in ran.items()}
    seconds = {arm: 60 * (each.mean_minutes or 0) for arm, each in ran.items()}
    unit, units = time_unit(max(seconds.values(), default=0))
    spots = {arm: (cost, seconds[arm] / unit) for arm, cost in costs.items() if cost}
    is_alike = priced or len(analysis.models) < 2
    is_whole = analysis.scored["cost" if priced else "tokens"].notna().all()
    if len(spots) < 2 or not (analysis.timed and is_alike and is_whole):
        return None
    height = max(2.8, 0.9 + 0.14 * len(spots))
    figure = new_figure(analysis, height)
    axes = figure.subplots()
    x, y = zip(*spots.values(), strict=True)
    log_axis(axes, "x", x, wording.dollars if priced else wording.tokens)
    log_axis(axes, "y", y, wording.significant)

    best_x, best_y = zip(*unbeaten(list(spots.values())), strict=True)
    steps = [best_x[0], *best_x, axes.get_xlim()[1]], [axes.get_ylim()[1], *best_y, best_y[-1]]
    axes.step(*steps, where="post", color=GREY, linewidth=0.9)
    for arm, spot in spots.items():
        axes.plot(
            *spot, "o", color=arm_colour(analysis, arm), markersize=7, markeredgecolor="white"
        )
    labels = [
        (f"{short(arm)}, {wording.percent(ran[arm].solve_rate or 0)} solved", *spot)
        for arm, spot in spots.items()
    ]
    label_at_right(axes, labels, gap=0.13 / (height - 0.7))
    axes.set(xlabel=f"Mean {'cost' if priced else 'tokens'} a task", ylabel=f"Mean {units} a task")
    caption = (
        "The time-cost frontier. No other arm is both faster and cheaper than an arm on the line. "
        "Means are over each arm's own scored tasks, and a miss counts as the cutoff."
    )
    return Picture("frontier", caption, figure)


def unbeaten(spots: Sequence[tuple[float, float]]) -> list[tuple[float, float]]:
    """The (cost, time) spots that no other beats on both, from the cheapest to the fastest."""
    best: list[tuple[float, float]] = []
    for cost, time in sorted(spots):
        if not best or time < best[-1][1]:
            best.append((cost, time))
    return best
