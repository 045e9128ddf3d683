"""The report's tables. Each has a row for every arm, so ten arms make it longer, not wider."""

from collections.abc import Iterator
from typing import Any

from .compare import Analysis
from .reading.runs import STATUSES
from .report import sentences, wording
from .report.table import Column, Table
from .report.wording import count, minutes, percent, times, tokens
from .stats.groups import Group
from .stats.pairs import SIDES

_PAIR_COLUMNS = [Column("Arm"), Column("Suite"), Column("Task"), Column("Epoch", str)]


def new_table(
    analysis: Analysis, name: str, title: str, columns: list[Column], rows: list[Any], note: str
) -> Table:
    """A table that says which kind of number it holds."""
    note = f"{sentences.provenance(analysis)} {note}"
    return Table(name, title, columns, rows, note, analysis.source)


def verdicts(analysis: Analysis) -> Table:
    def rows() -> Iterator[list[Any]]:
        for arm, comparison in analysis.comparisons.items():
            for measure, verdict in sentences.distinct_verdicts(comparison):
                start = [arm, measure.name, sentences.outcome_text(measure, verdict)]
                if verdict.estimate is None:
                    yield [*start, None, None, None, None, None, verdict.withheld_because]
                    continue
                yield [
                    *start,
                    verdict.tasks,
                    sentences.mean_text(measure, verdict.baseline_mean or 0),
                    sentences.mean_text(measure, verdict.arm_mean or 0),
                    sentences.difference_text(measure, verdict.estimate),
                    sentences.interval_text(measure, verdict),
                    f"needs {sentences.remedy_text(verdict)}" if verdict.tasks_needed else "",
                ]

    figures = ["Tasks", f"Mean, {analysis.baseline}", "Mean, arm", "Difference", "Interval"]
    columns = [*map(Column, ["Arm", "Measure", "Verdict"]), *(Column(h, str) for h in figures)]
    note = (
        "A ratio is the geometric mean over tasks of arm / baseline. The intervals hold together "
        "at 95%, over all arms and measures. Where calls were cancelled, tokens and cost are also "
        "given with the estimate for those calls."
    )
    title = f"Each arm against {analysis.baseline}"
    return new_table(analysis, "verdicts", title, [*columns, Column("Remark")], list(rows()), note)


def arms(analysis: Analysis) -> Table:
    columns = [
        Column("Arm"),
        *(Column(word.capitalize(), count) for word in ("runs", *STATUSES)),
        Column("Out of attempts", count),
        Column("Assisted", count),
        Column("Solve rate", percent),
        Column("Mean minutes", minutes),
        Column("Mean tokens", tokens),
        Column("Mean cost", wording.dollars),
    ]
    rows = [
        [
            *(arm, each.runs, *each.statuses.values(), each.out_of_attempts, each.assisted),
            *(each.solve_rate, each.mean_minutes, each.mean_tokens, each.mean_cost_usd),
        ]
        for arm, each in analysis.arms.items()
    ]
    note = "Means are over each arm's own scored tasks. A miss counts as the cutoff."
    return new_table(analysis, "arms", "How the runs ended", columns, rows, note)


def by_suite(analysis: Analysis) -> Table:
    rows = [
        [arm, suite, *_group_cells(group)]
        for arm, comparison in analysis.comparisons.items()
        for suite, group in comparison.suites.items()
    ]
    columns = [Column("Arm"), Column("Suite"), *_group_columns(analysis)]
    note = "A task's figure is its mean over epochs. A miss counts as the cutoff."
    return new_table(
        analysis, "table1-suites", "Results by suite (the paper's Table 1)", columns, rows, note
    )


def by_effort(analysis: Analysis, *, held_out: bool) -> Table:
    rows = []
    for arm, comparison in analysis.comparisons.items():
        trend = comparison.held_out if held_out else comparison.same_run
        if trend and not trend.points.empty:
            groups = zip(wording.effort_ranges(analysis.bounds), trend.groups.values(), strict=True)
            rows += [[arm, name, *_group_cells(each), *_ratio_cells(each)] for name, each in groups]
    ratios = ["Time ratio, mean", "Time ratio, geometric", "Token ratio, mean"]
    columns = [
        *(Column("Arm"), Column("Effort"), *_group_columns(analysis)),
        *(Column(heading, times) for heading in ratios),
    ]
    note = (
        f"The time ratio is {analysis.baseline} / arm, and the token ratio its opposite. Noise "
        "lifts a mean of ratios above 1 even between equal arms; it does not lift a geometric mean."
    )
    if held_out:
        effort = (
            f"Effort is {analysis.baseline}'s tokens in a task's other epochs, "
            "so a task can be shared between groups."
        )
        title = "Results by held-out effort"
        return new_table(
            analysis, "table2-effort-held-out", title, columns, rows, f"{effort} {note}"
        )
    effort = (
        f"Effort is {analysis.baseline}'s tokens in the same runs, which flatters the top group."
    )
    title = "Results by effort (the paper's Table 2)"
    return new_table(analysis, "table2-effort", title, columns, rows, f"{effort} {note}")


def matched_budgets(analysis: Analysis) -> Table:
    columns = [
        Column("Arm"),
        Column("Tokens a run", tokens),
        Column(f"Solved, {analysis.baseline}", percent),
        Column("Solved, arm", percent),
        *(Column(heading, wording.points) for heading in ("Points", "95% low", "95% high")),
    ]
    rows = [
        [
            *(arm, each.tokens, each.baseline_share, each.arm_share, each.difference),
            *(each.interval or (None, None)),
        ]
        for arm, comparison in analysis.comparisons.items()
        for each in comparison.budgets
    ]
    note = (
        f"The budgets are the median, the 90th percentile and the largest of {analysis.baseline}'s "
        "runs. These are plain counts, and each interval stands alone."
    )
    return new_table(
        analysis, "matched-budgets", "Solved within the same token budget", columns, rows, note
    )


def left_out(analysis: Analysis) -> Table:
    rows = [
        [arm, *pair]
        for arm, comparison in analysis.comparisons.items()
        for pair in comparison.left_out.itertuples(index=False)
    ]
    note = "Each is left out of that arm's comparison only."
    return new_table(
        analysis, "left-out", "Pairs left out", [*_PAIR_COLUMNS, Column("Reason")], rows, note
    )


def far_apart(analysis: Analysis) -> Table:
    rows = [
        [arm, *pair]
        for arm, comparison in analysis.comparisons.items()
        for pair in comparison.far_apart.itertuples(index=False)
    ]
    columns = [*_PAIR_COLUMNS, Column("Hours apart", wording.significant)]
    return new_table(
        analysis, "far-apart", "Pairs run far apart in time", columns, rows, "They are scored."
    )


def _group_columns(analysis: Analysis) -> list[Column]:
    figures = {"Solved": count, "Minutes": minutes, "Tokens": tokens, "Faster": count}
    return [
        Column("Tasks", count),
        *(
            Column(f"{figure}, {side}", show)
            for figure, show in figures.items()
            for side in (analysis.baseline, "arm")
        ),
    ]


def _group_cells(group: Group) -> list[float | None]:
    figures = (group.solved, group.mean_minutes, group.mean_tokens)
    both_sides = (figure[side] for figure in figures for side in SIDES)
    return [group.tasks, *both_sides, group.slower, group.faster]


def _ratio_cells(group: Group) -> list[float | None]:
    return [group.mean_time_ratio, group.geometric_time_ratio, group.mean_token_ratio]
