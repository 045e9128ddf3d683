"""One pair's runs on one clock, each with its critical path marked."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from ..compare import Analysis
from ..report import wording
from ..traces.breakdown import PLANNER
from ..traces.trace import Trace
from .picture import (
    CHARCOAL,
    GREY,
    Picture,
    arm_colour,
    legend_above,
    new_figure,
    short,
    styled,
    time_unit,
)
from .sessions import STAR, mark

_LANE_INCHES = 0.15
_MOST_LANES_AT_FULL_HEIGHT = 12
_PALE = 0.45
_HATCH = "//////"


@styled()
def side_by_side(analysis: Analysis, traces: Sequence[Trace]) -> Picture:
    traces = sorted(traces, key=lambda trace: list(analysis.arms).index(trace.run.arm))
    lanes = [1 + max(span.slot for span in trace.timeline.spans) for trace in traces]
    heights = [_LANE_INCHES * (0.6 + min(each, _MOST_LANES_AT_FULL_HEIGHT)) for each in lanes]
    figure = new_figure(analysis, 0.95 + sum(heights) + 0.36 * len(traces))
    panels = figure.subplots(len(traces), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    longest = max(trace.timeline.seconds for trace in traces)
    unit, units = time_unit(longest)
    for axes, trace, count in zip(panels, traces, lanes, strict=True):
        _draw(axes, trace, arm_colour(analysis, trace.run.arm), unit)
        axes.set(ylim=(count - 0.2, -0.8), yticks=[])
        axes.spines["left"].set_visible(False)
    panels[-1].set(xlabel=f"Elapsed {units}", xlim=(0, 1.02 * longest / unit))
    legend_above(
        figure,
        [
            Patch(facecolor=to_rgba(GREY, _PALE), label="session"),
            Patch(facecolor="none", edgecolor=GREY, hatch=_HATCH, lw=0, label="planner"),
            Line2D([], [], color=CHARCOAL, linewidth=2, label="critical path"),
            Line2D([], [], label="accepted", **STAR),
        ],
    )
    run = traces[0].run
    caption = (
        f"Each arm's run on {run.task}, epoch {run.epoch}, with a row for each slot. The line is "
        "the chain of work that the run's end had to wait for."
    )
    return Picture("critical-paths", caption, figure)


def _draw(axes: Axes, trace: Trace, colour: str, unit: int) -> None:
    timeline, path = trace.timeline, trace.critical_path
    for is_planner in (False, True):
        spans = [span for span in timeline.spans if (span.role == PLANNER) == is_planner]
        axes.barh(
            [span.slot for span in spans],
            [(span.end - span.start) / unit for span in spans],
            left=[span.start / unit for span in spans],
            height=0.72,
            edgecolor=colour,
            linewidth=0.3,
            color=to_rgba(colour, 0 if is_planner else _PALE),
            hatch=_HATCH if is_planner else None,
        )
    slot_of = {span.session: span.slot for span in timeline.spans}
    x = [min(at - timeline.zero, timeline.seconds) / unit for s in path.stretches for at in s[1:]]
    y = [slot_of[stretch.session] for stretch in path.stretches for _ in range(2)]
    axes.plot(x, y, color=CHARCOAL, linewidth=1.6)
    accepted = [a for a in timeline.answers if a.accepted and a.session in slot_of]
    mark(axes, [(a.at / unit, slot_of[a.session or ""]) for a in accepted], STAR)
    axes.set_title(
        f"{short(trace.run.arm)}: {trace.run.status}, {wording.duration(timeline.seconds)}, "
        f"{wording.plural(path.calls, 'call')} in a row"
    )
