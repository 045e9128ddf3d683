"""The analysis as plain data: the contents of summary.json."""

from dataclasses import asdict
from typing import Any

from ..compare import Analysis, Comparison, Trend
from .sentences import caveats, headlines

FORMAT = 1


def summarise(analysis: Analysis) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "source": analysis.source,
        "model": analysis.model or None,
        "baseline": analysis.baseline,
        "seed": analysis.seed,
        "headlines": headlines(analysis),
        "caveats": caveats(analysis),
        "arms": {arm: asdict(totals) for arm, totals in analysis.arms.items()},
        "comparisons": {arm: _comparison(each) for arm, each in analysis.comparisons.items()},
    }


def _comparison(comparison: Comparison) -> dict[str, Any]:
    held_out = comparison.held_out
    return {
        "tasks": len(comparison.same_run.points),
        "pairs": len(comparison.pairs),
        "verdicts": {key: asdict(verdict) for key, verdict in comparison.verdicts.items()},
        "suites": {suite: asdict(group) for suite, group in comparison.suites.items()},
        "effort_groups": _groups(comparison.same_run),
        "effort_groups_held_out": _groups(held_out) if held_out else None,
        "fit": _fit(comparison.same_run),
        "fit_held_out": _fit(held_out) if held_out else None,
        "matched_budgets": [asdict(budget) for budget in comparison.budgets],
        "left_out": comparison.left_out.to_dict("records"),
        "far_apart": comparison.far_apart.to_dict("records"),
    }


def _groups(trend: Trend) -> list[dict[str, Any]]:
    return [{"min_tokens": least, **asdict(group)} for least, group in trend.groups.items()]


def _fit(trend: Trend) -> dict[str, Any] | None:
    if trend.fit is None:
        return None
    return {name: value for name, value in vars(trend.fit).items() if name != "band"}
