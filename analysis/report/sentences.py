"""The analysis in plain sentences: verdicts, the trend with effort, and what to beware of."""

from collections.abc import Callable, Iterator, Mapping

from ..compare import Analysis, Comparison
from ..stats.fit import FEWEST_FOR_AN_INTERVAL, Fit
from ..stats.verdicts import MEASURES, Measure, Verdict
from . import wording
from .wording import plural

FEW_ARMS = 3
"""With more arms than this beside the baseline, each one is shown more briefly."""

_MEANS: dict[str, Callable[[float], str]] = {
    "solved": wording.percent,
    "seconds": wording.duration,
    "tokens": wording.tokens,
    "cost": wording.dollars,
}


def provenance(analysis: Analysis) -> str:
    """Which kind of number this is. Every table and figure carries it."""
    model = wording.clip(analysis.model, 60)
    if analysis.source == "simulated":
        return "Simulated: this says nothing about an arm's skill with a real model."
    if analysis.source == "measured":
        queued = "" if analysis.timed else " All slots share one CPU, so times do not compare."
        return f"Measured{f' with {model}' if model else ''}.{queued}"
    return "The runs table does not say whether this is measured or simulated."


def title(analysis: Analysis) -> str:
    arms = list(analysis.comparisons)
    if not arms:
        return f"{analysis.baseline} alone"
    named = _and(arms) if len(arms) <= FEW_ARMS else plural(len(arms), "arm")
    return f"{named} against {analysis.baseline}"


def headlines(analysis: Analysis) -> list[str]:
    """What a terminal shows: the kind of number, then each arm's verdicts."""
    lines = [provenance(analysis)]
    if not analysis.comparisons:
        lines.append(lone_arm(analysis))
    for comparison in analysis.comparisons.values():
        lines.append(overall(analysis, comparison))
        lines += [
            f"  {_finding(analysis.baseline, measure, verdict, verdict.estimate)}"
            for measure, verdict in distinct_verdicts(comparison)
            if verdict.estimate is not None and len(analysis.comparisons) <= FEW_ARMS
        ]
    return lines


def lone_arm(analysis: Analysis) -> str:
    ((arm, totals),) = analysis.arms.items()
    scored = analysis.scored
    if scored.empty:
        return f"{arm} ran alone, and none of its runs can be scored."
    return (
        f"{arm} ran alone, so nothing is compared. It solved {scored['solved'].sum():.0f} of "
        f"{plural(len(scored), 'run')}, at a mean of "
        f"{wording.duration(60 * (totals.mean_minutes or 0))} and "
        f"{wording.tokens(totals.mean_tokens or 0)} tokens a task."
    )


def overall(analysis: Analysis, comparison: Comparison) -> str:
    """One sentence on an arm against the baseline."""
    if comparison.pairs.empty:
        return (
            f"{comparison.arm} against {analysis.baseline}: no verdict, "
            "since no pair has two runs that can be scored."
        )
    outcomes = {key: verdict.outcome for key, verdict in comparison.verdicts.items()}
    parts = _clauses({key: outcomes[key] for key in MEASURES if not MEASURES[key].restates})
    if not analysis.timed:
        parts.append("no verdict on time for the embedded model")
    tasks = plural(len(comparison.same_run.points), "task")
    sentence = f"{comparison.arm} against {analysis.baseline}, on {tasks}: {'; '.join(parts)}."
    overturned = {
        measure.restates: outcomes[key]
        for key, measure in MEASURES.items()
        if measure.restates and outcomes[key] != outcomes[measure.restates]
    }
    if overturned:
        return f"{sentence} But with cancelled calls counted: {'; '.join(_clauses(overturned))}."
    return sentence


def _clauses(outcomes: Mapping[str, str]) -> list[str]:
    """A clause for each kind of outcome that these measures had."""
    by_outcome: dict[str, list[str]] = {}
    for key, outcome in outcomes.items():
        measure = MEASURES[key]
        claim = {"lower": measure.lower, "higher": measure.higher}.get(outcome)
        by_outcome.setdefault("claim" if claim else outcome, []).append(claim or measure.name)
    openings = {"claim": "it", "same": "about the same in", "inconclusive": "inconclusive on"}
    return [
        f"{opening} {_and(by_outcome[outcome])}"
        for outcome, opening in openings.items()
        if outcome in by_outcome
    ]


def distinct_verdicts(comparison: Comparison) -> Iterator[tuple[Measure, Verdict]]:
    """Every verdict, but for those on cancelled calls where there were none."""
    for key, verdict in comparison.verdicts.items():
        measure = MEASURES[key]
        if not measure.restates or verdict != comparison.verdicts[measure.restates]:
            yield measure, verdict


def _finding(baseline: str, measure: Measure, verdict: Verdict, estimate: float) -> str:
    """A verdict, after its evidence."""
    whose = f" {baseline}'s" if measure.is_ratio else ""
    evidence = f"{difference_text(measure, estimate)}{whose} ({interval_text(measure, verdict)})"
    outcome = outcome_text(measure, verdict)
    if verdict.outcome in ("lower", "higher"):
        outcome = f"so it {outcome}"
    remedy = f"; settling it takes {remedy_text(verdict)}" if verdict.tasks_needed else ""
    return f"{measure.name.capitalize()}: {evidence}, {outcome}{remedy}."


def outcome_text(measure: Measure, verdict: Verdict) -> str:
    words = {"lower": measure.lower, "higher": measure.higher, "same": "about the same"}
    return (words | {"withheld": "no verdict"}).get(verdict.outcome, verdict.outcome)


def difference_text(measure: Measure, value: float) -> str:
    return wording.times(value) if measure.is_ratio else f"{wording.points(value)} points"


def interval_text(measure: Measure, verdict: Verdict) -> str:
    if verdict.interval is None:
        return "too few tasks"
    return " to ".join(map(wording.times if measure.is_ratio else wording.points, verdict.interval))


def mean_text(measure: Measure, value: float) -> str:
    return _MEANS[measure.figure.removesuffix("_with_cancelled")](value)


def remedy_text(verdict: Verdict) -> str:
    roughly = "about" if verdict.interval else "at least"
    epochs = f", or {verdict.epochs_needed:,} epochs" if verdict.epochs_needed else ""
    return f"{roughly} {verdict.tasks_needed:,} tasks{epochs}"


def trend(analysis: Analysis, comparison: Comparison) -> list[str]:
    """Whether the time advantage changes with effort. The held-out fit leads."""
    if not analysis.timed:
        return ["No trend in time is given for the embedded model."]
    same_run = f"With effort from the same runs, as in the paper, {_slope(comparison.same_run.fit)}"
    bias = (
        f"an unlucky run of {analysis.baseline} is both slow and high in effort, "
        "which tilts the line upwards even between identical arms"
    )
    if comparison.held_out is None:
        return [
            same_run,
            f"With one epoch, a trend can't be told from this bias: {bias}. "
            "Run two or more epochs.",
        ]
    return [
        f"With effort from held-out epochs, {_slope(comparison.held_out.fit)}",
        f"{same_run} That fit is biased: {bias}.",
    ]


def _slope(fit: Fit | None) -> str:
    if fit is None or fit.slope_ci is None:
        return f"a trend needs {FEWEST_FOR_AN_INTERVAL} or more tasks that differ in effort."
    low, high = fit.slope_ci
    evidence = f"slope {fit.slope:z.2f}, 95% interval {low:z.2f} to {high:z.2f}"
    if not fit.has_trend:
        return f"the time advantage shows no clear trend ({evidence})."
    sentence = f"the time advantage {'grows' if fit.slope > 0 else 'shrinks'} ({evidence})"
    if fit.break_even_tokens is None or fit.break_even_ci is None:
        return f"{sentence}, with no break-even within the data."
    interval = " to ".join(map(wording.tokens, fit.break_even_ci))
    return (
        f"{sentence}, breaking even at {wording.tokens(fit.break_even_tokens)} tokens ({interval})."
    )


def caveats(analysis: Analysis) -> list[str]:
    """Whatever was left out, or weakens a comparison."""
    runs, notes = analysis.runs, list(analysis.folder_caveats)
    for arm, totals in analysis.arms.items():
        if errors := totals.statuses["error"]:
            notes.append(f"{arm}: {plural(errors, 'run')} ended in an error, which is not scored.")
        if refused := totals.statuses["refused"]:
            notes.append(f"{arm}: the provider refused {plural(refused, 'run')}, not scored.")
    if assisted := int(runs["assisted"].sum()):
        was_left_out = (runs["excluded"] == "assisted").any()
        fate = "left out (see --include-assisted)" if was_left_out else "included"
        notes.append(f"{plural(assisted, 'run')} in which a person stepped in: {fate}.")
    for comparison in analysis.comparisons.values():
        own = (*_split_caveats(comparison), *_pair_caveats(comparison))
        notes += [f"{comparison.arm}: {note}" for note in own]
    if undated := int((runs["started"].isna() & (runs["started_at"] != "")).sum()):
        notes.append(
            f"started_at is not ISO 8601 in {plural(undated, 'row')}, "
            "so pairs run far apart in time may have gone unnoticed."
        )
    if late := int((runs["solved"] * runs["elapsed"] > 1.01 * runs["cutoff_seconds"]).sum()):
        notes.append(
            f"{plural(late, 'run')} solved after the cutoff, and so slower than a miss. "
            "Give the real one in cutoff_seconds."
        )
    timeouts = runs[runs["status"] == "timeout"]
    if early := int((timeouts["elapsed"] < 0.9 * timeouts["cutoff_seconds"]).sum()):
        notes.append(
            f"{plural(early, 'run')} timed out well before the cutoff that a miss counts as. "
            "Give the real one in cutoff_seconds."
        )
    for arm, slots in runs.groupby("arm")["slots"].nunique().items():
        if slots > 1:
            notes.append(f"{arm}: its runs have {slots} different slot counts.")
    return notes


def _pair_caveats(comparison: Comparison) -> Iterator[str]:
    pairs = comparison.pairs
    has_zero = (pairs[["baseline_tokens", "arm_tokens"]] == 0).any(axis="columns")
    both_missed = pairs["baseline_solved"] + pairs["arm_solved"] == 0
    counts = {
        "missed by both arms; such ties at the cutoff make the times look alike": (
            comparison.verdicts["time"].outcome == "same" and both_missed.sum()
        ),
        "left out for an error, an assisted run or a missing run": len(comparison.left_out),
        "run far apart in time, so the provider's speed may differ": len(comparison.far_apart),
        "with a different cutoff in each run": (
            pairs["baseline_cutoff_seconds"] != pairs["arm_cutoff_seconds"]
        ).sum(),
        "with a run of zero tokens; a task whose mean is zero has no ratio": has_zero.sum(),
    }
    for what, number in counts.items():
        if number:
            yield f"{plural(number, 'pair')} {what}."
    priced, tasks = comparison.verdicts["cost"].tasks, len(comparison.same_run.points)
    if 0 < priced < tasks:
        yield (
            f"the verdict on cost rests on {priced} of {tasks} tasks. "
            "In the rest a cost is zero or not recorded."
        )


def _split_caveats(comparison: Comparison) -> Iterator[str]:
    """A verdict counts every task alike, while a mean is led by the largest tasks."""
    for key, verdict in comparison.verdicts.items():
        measure, baseline, arm = MEASURES[key], verdict.baseline_mean or 0, verdict.arm_mean or 0
        is_split = {"lower": arm > baseline, "higher": arm < baseline}.get(verdict.outcome)
        if is_split and not measure.restates:
            yield (
                f"it {outcome_text(measure, verdict)} on the typical task, but the mean, which "
                f"the largest tasks lead, goes the other way: {mean_text(measure, arm)} "
                f"against {mean_text(measure, baseline)}."
            )


def _and(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
