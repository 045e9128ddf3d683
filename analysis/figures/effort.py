"""The paper's Figures 6 and 7: how the ratios change with a task's effort."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..compare import Analysis, Comparison, Trend
from ..report import wording
from ..stats.fit import Fit
from ..stats.groups import split_by_effort
from ..stats.pairs import ratio, speedup
from .marks import shade_density
from .picture import (
    BLUE,
    CHARCOAL,
    COLOURS,
    MANY_POINTS,
    MARKERS,
    PALE,
    RED,
    Picture,
    legend_above,
    log_axis,
    new_figure,
    short,
    styled,
)

_MOST_SUITES_TOLD_APART = 8


@styled()
def by_effort(analysis: Analysis, comparison: Comparison) -> Picture | None:
    points = _with_ratios(comparison.same_run.points).dropna(subset=["time", "tokens"])
    if points.empty:
        return None
    arm, baseline = wording.clip(comparison.arm, 16), wording.clip(analysis.baseline, 16)
    names = {
        "time": f"Time ratio, {baseline} / {arm}",
        "tokens": f"Token ratio, {arm} / {baseline}",
    }
    figure = new_figure(analysis, 5.2)
    columns = figure.subplots(2, 2).T
    for (top, bottom), letters, (measure, name) in zip(
        columns, ("ac", "bd"), names.items(), strict=True
    ):
        for axes, letter in zip((top, bottom), letters, strict=True):
            _ratio_axis(axes, points[measure].to_numpy())
            axes.set(title=f"({letter}) {name}", xlabel=f"Effort: tokens of {baseline}")
        _boxes(top, analysis, points, measure)
        log_axis(bottom, "x", points["effort"], wording.tokens, most_ticks=6)
        for members, style in _suites(analysis, points):
            x, y = members["effort"].to_numpy(), members[measure].to_numpy()
            shade_density(bottom, x, y, style["color"])
            bottom.plot(x, y, **style)
    mean = Line2D([], [], color=CHARCOAL, marker="D", markersize=4, label="arithmetic mean")
    legend_above(figure, [*_suite_handles(analysis, points), mean])
    caption = (
        f"Each task's ratios by effort, for {comparison.arm} (the paper's Figure 6). In (a) and "
        "(b), the light and dark boxes span the 10th to 90th and the 25th to 75th percentiles. In "
        "(c) and (d), shading shows where each suite's tasks cluster. Effort is from the same runs."
    )
    return Picture("figure6-effort", caption, figure)


def _boxes(axes: Axes, analysis: Analysis, points: pd.DataFrame, measure: str) -> None:
    groups = list(split_by_effort(points, analysis.bounds).values())
    for position, group in enumerate(groups):
        if group.empty:
            continue
        for tail, colour in ((0.1, "#eceef1"), (0.25, "#c9ced6")):
            low, high = group[measure].quantile([tail, 1 - tail])
            axes.bar(position, high - low, width=0.56, bottom=low, color=colour, zorder=0)
        # Steps of the golden ratio scatter points evenly, with no random numbers.
        jitter = (0.5 + 0.618 * np.arange(len(group))) % 1 - 0.5
        for members, style in _suites(analysis, group.assign(x=position + 0.44 * jitter)):
            axes.plot(members["x"], members[measure], **style)
    means = [group[measure].mean() for group in groups]
    axes.plot(means, color=CHARCOAL, marker="D", markersize=5, markeredgecolor="white")
    ranges = wording.effort_ranges(analysis.bounds)
    labels = [f"{name}\nn = {len(group):,}" for name, group in zip(ranges, groups, strict=True)]
    axes.set_xticks(range(len(groups)), labels, rotation=90 if len(groups) > 4 else 0)
    axes.set_xlim(-0.5, len(groups) - 0.5)


@styled()
def fitted(analysis: Analysis, comparison: Comparison) -> Picture | None:
    trends = {
        "Held-out effort, where both solve": comparison.held_out,
        "Effort from the same runs (biased upwards)": comparison.same_run,
    }
    fits = {title: (trend, trend.fit) for title, trend in trends.items() if trend and trend.fit}
    if not fits:
        return None
    figure = new_figure(analysis, 3.6)
    panels = figure.subplots(1, len(fits), sharey=True, squeeze=False)[0]
    shown = pd.concat(_plotted(trend) for trend, _ in fits.values())
    # A band gets room too, unless it is so wide that it would flatten the points.
    ratios = shown["time"].to_numpy()
    edges = [edge for _, fit in fits.values() if fit.band for edge in (fit.band.low, fit.band.high)]
    extent = np.concatenate([ratios, *edges]).clip(ratios.min() / 5, ratios.max() * 5)
    arm, baseline = wording.clip(comparison.arm, 14), wording.clip(analysis.baseline, 14)
    for axes, (title, (trend, fit)) in zip(panels, fits.items(), strict=True):
        _ratio_axis(axes, extent)
        log_axis(axes, "x", shown["effort"], wording.tokens, most_ticks=6)
        _fit_panel(axes, analysis, _plotted(trend), fit)
        axes.set(title=f"{title}\n{_fit_text(fit)}", xlabel=f"Effort: tokens of {baseline}")
    panels[0].set_ylabel(f"Time ratio, {baseline} / {arm}")

    handles: list[Artist] = [
        *_suite_handles(analysis, shown),
        Line2D([], [], color=CHARCOAL, label="fit"),
    ]
    if any(fit.band for _, fit in fits.values()):
        handles.append(Patch(color=PALE, label="band"))
    if any(fit.break_even_tokens for _, fit in fits.values()):
        handles.append(Line2D([], [], color=RED, linestyle=":", label="break-even"))
    legend_above(figure, handles, columns=5 if len(handles) <= 5 else 4)
    caption = (
        f"Time advantage against effort (the paper's Figure 7). Above 1, {comparison.arm} is "
        "faster. The line is a pooled log-log fit, with a pointwise 95% band from resampling tasks."
    )
    if len(fits) > 1:
        caption += (
            " On the left, a point is a pair that both arms solved, and the band is at the "
            "verdicts' level. On the right it is one task's means, with a miss as the cutoff."
        )
    caption += " Luck and misses can tilt the paper's line even between identical arms."
    return Picture("figure7-fit", caption, figure)


def _fit_panel(axes: Axes, analysis: Analysis, points: pd.DataFrame, fit: Fit) -> None:
    for members, style in _suites(analysis, points):
        axes.plot(members["effort"], members["time"], **style)
    if fit.band:
        axes.fill_between(fit.band.tokens, fit.band.low, fit.band.high, color=PALE, lw=0, zorder=0)
    ends = points["effort"].agg(["min", "max"]).to_numpy()
    axes.plot(ends, fit.speedup_at(ends), color=CHARCOAL, linewidth=1.5)
    if fit.break_even_tokens and fit.break_even_ci:
        axes.axvline(fit.break_even_tokens, color=RED, linestyle=":", linewidth=1.1)
        axes.plot(fit.break_even_ci, (1, 1), color=RED, marker="|", linewidth=1.6)


def _fit_text(fit: Fit) -> str:
    interval = " ({:z.2f} to {:z.2f})".format(*fit.slope_ci) if fit.slope_ci else ""
    even = "no break-even"
    if fit.break_even_tokens and fit.break_even_ci:
        low, high = map(wording.tokens, fit.break_even_ci)
        even = f"break-even {wording.tokens(fit.break_even_tokens)} ({low} to {high})"
    return f"slope {fit.slope:z.2f}{interval}\n{even}"


def _with_ratios(points: pd.DataFrame) -> pd.DataFrame:
    return points.assign(time=speedup(points), tokens=ratio(points, "tokens"))


def _plotted(trend: Trend) -> pd.DataFrame:
    points = _with_ratios(trend.points)
    return points[points["time"].notna() & (points["effort"] > 0)]


def _ratio_axis(axes: Axes, ratios: np.ndarray) -> None:
    log_axis(axes, "y", np.append(ratios, 1), lambda value: f"{value:g}{wording.TIMES}")
    axes.axhline(1, color=CHARCOAL, linewidth=0.6, zorder=1)


def _suites(analysis: Analysis, points: pd.DataFrame) -> list[tuple[pd.DataFrame, dict[str, Any]]]:
    """Each suite's points, with the look that the suite has in every panel."""
    crowded = len(points) > MANY_POINTS
    look = {"linestyle": "", "markersize": 2 if crowded else 4.5, "rasterized": crowded}
    look |= {"mew": 0, "alpha": 0.15} if crowded else {"mew": 0.4, "mec": "white"}
    # From last to first, so that FrontierMath has circles and Cybench triangles, as in the paper.
    suites = sorted(analysis.runs["suite"].unique(), reverse=True)
    if len(suites) > _MOST_SUITES_TOLD_APART:
        return [(points, look | {"color": BLUE, "marker": "o", "label": "task"})]
    styles = {
        suite: {"color": COLOURS[i % len(COLOURS)], "marker": MARKERS[i], "label": short(suite)}
        for i, suite in enumerate(suites)
    }
    return [(members, look | styles[suite]) for suite, members in points.groupby("suite")]


def _suite_handles(analysis: Analysis, points: pd.DataFrame) -> list[Line2D]:
    one_of_each = points.drop_duplicates("suite")
    return [Line2D([], [], **style) for _, style in _suites(analysis, one_of_each)]
