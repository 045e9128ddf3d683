"""The paper's Figures 8 and 9: how a run's sessions filled its slots."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from ..compare import Analysis
from ..report import wording
from ..traces.timeline import Span, Timeline, concurrency
from ..traces.trace import Trace
from .picture import (
    BLUE,
    CHARCOAL,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    SKY,
    Picture,
    legend_above,
    new_figure,
    short,
    styled,
    time_unit,
)

STAR = {"marker": "*", "markersize": 12, "color": RED, "mec": "white", "mew": 0.5, "ls": ""}
FACT = {"marker": "o", "markersize": 4.5, "color": "white", "mec": CHARCOAL, "mew": 0.8, "ls": ""}
START = {"marker": "s", "markersize": 4, "color": CHARCOAL, "mec": "white", "mew": 0.4, "ls": ""}
_CROSS = {"marker": "x", "markersize": 5, "color": RED, "ls": ""}
_PALE = 0.35
_MOST_LANES_LABELLED = 24
_LABEL_SHARE_A_CHARACTER = 0.011


def mark(
    axes: Axes, spots: Sequence[tuple[float, float]], style: dict[str, Any], scale: float = 1
) -> None:
    sized: dict[str, Any] = style | {"markersize": style["markersize"] * scale}
    if spots:  # An empty line that is not clipped claims the figure's corner in the layout.
        axes.plot([x for x, _ in spots], [y for _, y in spots], clip_on=False, **sized)


def run_title(trace: Trace) -> str:
    run = trace.run
    return (
        f"{short(run.arm)} on {wording.clip(run.task, 30)}, epoch {run.epoch}: {run.status}, "
        f"{wording.duration(trace.timeline.seconds)}, {wording.tokens(run.tokens)} tokens"
    )


@styled()
def active_sessions(analysis: Analysis, traces: Sequence[Trace]) -> Picture:
    """One panel for each of `traces`, which are runs on one task."""
    traces = sorted(traces, key=lambda trace: (trace.timeline.slots, trace.run.arm))
    colours = _role_colours(span for trace in traces for span in trace.timeline.spans)
    longest = max(trace.timeline.seconds for trace in traces)
    unit, units = time_unit(longest)
    figure = new_figure(analysis, 0.95 + 1.0 * len(traces))
    panels = figure.subplots(len(traces), sharex=True, sharey=True, squeeze=False)[:, 0]
    for axes, trace in zip(panels, traces, strict=True):
        _stack(axes, trace, colours, unit)
    tallest = max(trace.timeline.slots for trace in traces)
    panels[-1].set(
        xlabel=f"Elapsed {units}", xlim=(0, 1.02 * longest / unit), ylim=(0, tallest * 1.1)
    )
    panels[-1].yaxis.set_major_locator(MaxNLocator(3, integer=True))

    handles = [Patch(color=colour, label=short(role)) for role, colour in colours.items()]
    slots = Line2D([], [], color=GREY, linestyle="--", linewidth=0.8, label="slots")
    legend_above(figure, [*handles, slots], columns=6)
    caption = f"Active sessions on {traces[0].run.task}, by slot count (the paper's Figure 8)."
    return Picture("figure8-active-workers", caption, figure)


def _stack(axes: Axes, trace: Trace, colours: dict[str, str], unit: float) -> None:
    timeline, run = trace.timeline, trace.run
    roles = [role for role in colours if role in timeline.roles]
    # Each band is the count of its own role and those beneath it, painted from the top down.
    for depth in range(len(roles), 0, -1):
        steps = concurrency(span for span in timeline.spans if span.role in roles[:depth])
        x, y = [moment / unit for moment, _ in steps], [active for _, active in steps]
        axes.fill_between(x, y, step="post", color=colours[roles[depth - 1]], linewidth=0)
    axes.hlines(timeline.slots, 0, timeline.seconds / unit, color=GREY, linestyle="--", lw=0.8)
    role = "worker" if "worker" in roles else None
    counted = [span for span in timeline.spans if role in (None, span.role)]
    peak = max(active for _, active in concurrency(counted))
    axes.set_ylabel("Active")
    axes.set_title(
        f"{short(run.arm)}, {wording.plural(timeline.slots, 'slot')}: {run.status}, "
        f"{wording.duration(timeline.seconds)}, {wording.tokens(run.tokens)} tokens, "
        f"at most {wording.plural(peak, role or 'session')}"
    )


@styled()
def by_slot(analysis: Analysis, trace: Trace) -> Picture:
    timeline = trace.timeline
    colours = _role_colours(timeline.spans)
    unit, units = time_unit(timeline.seconds)
    lanes = 1 + max(span.slot for span in timeline.spans)
    figure = new_figure(analysis, 1.45 + min(0.38 * lanes, 8))
    axes = figure.subplots()
    for slot in range(lanes):
        _lane(axes, timeline, [span for span in timeline.spans if span.slot == slot], colours, unit)

    handles: list[Patch | Line2D] = [
        Patch(color=colour, label=short(role)) for role, colour in colours.items()
    ]
    slot_of = {span.session: span.slot for span in timeline.spans}
    facts = [(fact.created_at - timeline.zero, fact.session) for fact in trace.snapshot.facts]
    marks = {
        "intent starts": (START, [(s.start, s.session) for s in timeline.spans if s.intent]),
        "fact": (FACT, facts),
        "wrong answer": (_CROSS, [(a.at, a.session) for a in timeline.answers if not a.accepted]),
        "accepted": (STAR, [(a.at, a.session) for a in timeline.answers if a.accepted]),
    }
    for name, (style, moments) in marks.items():
        spots = [
            (min(at, timeline.seconds) / unit, slot_of[session])
            for at, session in moments
            if session in slot_of
        ]
        if spots:
            mark(axes, spots, style)
            handles.append(Line2D([], [], label=name, **style))
    legend_above(figure, handles, columns=6)

    reach = timeline.seconds / unit
    axes.set(xlabel=f"Elapsed {units}", title=run_title(trace), xlim=(-0.01 * reach, 1.03 * reach))
    named = range(0, lanes, 1 + lanes // (2 * _MOST_LANES_LABELLED))
    axes.set_yticks(named, [f"slot {slot + 1}" for slot in named])
    axes.set_ylim(lanes - 0.55, -0.7)
    axes.grid(axis="x")
    caption = (
        f"One run of {trace.run.arm}, slot by slot (the paper's Figure 9). A bar is a session, "
        "named for its intent where there is room. A pale one did not finish its work."
    )
    return Picture("figure9-timeline", caption, figure)


def _lane(
    axes: Axes, timeline: Timeline, spans: Sequence[Span], colours: dict[str, str], unit: float
) -> None:
    if not spans:
        return
    winners = {answer.session for answer in timeline.answers if answer.accepted}
    fills = [
        to_rgba(colours[s.role], 1 if s.reason == "finished" or s.session in winners else _PALE)
        for s in spans
    ]
    bars = [(span.start / unit, (span.end - span.start) / unit) for span in spans]
    axes.broken_barh(
        bars, (spans[0].slot - 0.18, 0.36), facecolors=fills, edgecolor="white", lw=0.6
    )
    for span in spans:
        room = (span.end - span.start) / timeline.seconds
        if (
            span.intent
            and timeline.slots <= _MOST_LANES_LABELLED
            and room > _LABEL_SHARE_A_CHARACTER * len(span.intent)
        ):
            axes.text(span.start / unit, span.slot - 0.24, span.intent, size=6)


def _role_colours(spans: Iterable[Span]) -> dict[str, str]:
    """In stacking order: workers at the bottom, other roles by how busy, the reasoner on top."""
    busy: defaultdict[str, float] = defaultdict(float)
    for span in spans:
        busy[span.role] += span.end - span.start
    ordered = sorted(busy, key=lambda role: (role != "worker", role == "reasoner", -busy[role]))
    spare = cycle((BLUE, ORANGE, GREEN, PINK, SKY, GREY))
    return {role: CHARCOAL if role == "reasoner" else next(spare) for role in ordered}
