"""The paper's reported figures beside ours, and where we depart from its method."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

from ..compare import Analysis, Comparison
from ..stats.groups import EFFORT_BOUNDS, Group, by_effort
from ..tables import new_table
from .table import Column, Table
from .wording import count, minutes, times, tokens

Show = Callable[[float], str]

_FIGURES: dict[str, tuple[str, Show, Callable[[Group], float | None]]] = {
    "tasks": ("tasks", count, lambda group: group.tasks),
    "cairn_faster": ("Cairn is faster on", count, lambda group: group.faster),
    "direct_faster": ("Direct is faster on", count, lambda group: group.slower),
    "direct_minutes": ("Direct's minutes", minutes, lambda group: group.mean_minutes["baseline"]),
    "cairn_minutes": ("Cairn's minutes", minutes, lambda group: group.mean_minutes["arm"]),
    "direct_tokens": ("Direct's tokens", tokens, lambda group: group.mean_tokens["baseline"]),
    "cairn_tokens": ("Cairn's tokens", tokens, lambda group: group.mean_tokens["arm"]),
    "token_ratio": ("mean token ratio", times, lambda group: group.mean_token_ratio),
    "best_speedup": ("best speed-up", times, lambda group: group.max_time_ratio),
}


def departures() -> Table:
    columns = [Column("Subject"), Column("The paper"), Column("This project")]
    rows = [[each["subject"], each["paper"], each["ours"]] for each in _load("departures.yaml")]
    return Table("departures", "Where we depart from the paper, or had to guess", columns, rows)


def beside_the_paper(analysis: Analysis) -> Table:
    """It has rows only where a Cairn arm is compared with Direct on the paper's suites."""
    rows = [
        [arm, *row]
        for arm, comparison in analysis.comparisons.items()
        if arm.casefold().startswith("cairn") and analysis.baseline.casefold().startswith("direct")
        for row in _rows(comparison)
    ]
    columns = [
        *map(Column, ["Arm", "Tasks", "Figure"]),
        Column("Reported by the paper", str),
        Column(f"Ours ({analysis.source})", str),
    ]
    note = (
        "That holds for the last column. The reported figures are from arXiv 2609.32700, with "
        "glm-5.1-highspeed on six slots; its Cybench minutes come to us second-hand. "
        "Read them with the table of departures."
    )
    return new_table(analysis, "paper", "Beside the paper", columns, rows, note)


def _rows(comparison: Comparison) -> Iterator[list[str | None]]:
    reported = _load("reported.yaml")
    suites = {suite.casefold(): group for suite, group in comparison.suites.items()}
    for suite, figures in reported["suites"].items():
        if suite in suites:
            yield from _group_rows(suite, figures, suites[suite])
    # The paper pools both suites for the rest, so nothing less, or more, is comparable.
    if suites.keys() == reported["suites"].keys():
        lowest, _, highest = by_effort(comparison.same_run.points, EFFORT_BOUNDS).values()
        yield from _group_rows("lowest effort", reported["lowest_effort"], lowest)
        yield from _group_rows("1M tokens or more", reported["highest_effort"], highest)
        fit = comparison.same_run.fit
        ours = fit.break_even_tokens if fit else None
        yield _row("all", "break-even tokens", tokens, reported["break_even_tokens"], ours)


def _group_rows(tasks: str, figures: dict[str, float], group: Group) -> Iterator[list[str | None]]:
    for key, reported in figures.items():
        name, show, read = _FIGURES[key]
        yield _row(tasks, name, show, reported, read(group))


def _row(tasks: str, name: str, show: Show, theirs: float, ours: float | None) -> list[str | None]:
    return [tasks, name, show(theirs), None if ours is None else show(ours)]


def _load(name: str) -> Any:
    return yaml.safe_load(Path(__file__).with_name(name).read_text(encoding="utf-8"))
