"""The analysis as plain data: the contents of summary.json."""

from dataclasses import asdict
from typing import Any

from ..compare import Analysis, Comparison, Trend
from ..stats.verdicts import Verdict
from .caveats import caveats
from .sentences import headlines, why

FORMAT = 2


def summarise(analysis: Analysis) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "source": analysis.source,
        "model": analysis.model or None,
        "models": analysis.models,
        "baseline": analysis.baseline,
        "seed": analysis.seed,
        "look": {**asdict(analysis.look), "alpha": analysis.look.alpha},
        "headlines": headlines(analysis),
        "caveats": caveats(analysis),
        "arms": {arm: _arm(analysis, arm) for arm in analysis.arms},
        "comparisons": {arm: _comparison(each) for arm, each in analysis.comparisons.items()},
    }


def _arm(analysis: Analysis, arm: str) -> dict[str, Any]:
    breakdown = analysis.breakdowns.get(arm)
    more = {"breakdown": breakdown and asdict(breakdown), "why": why(analysis, arm)}
    return asdict(analysis.arms[arm]) | more


def _verdicts(verdicts: dict[str, Verdict]) -> dict[str, Any]:
    # A run's cost always holds the estimate for its cancelled calls.
    both = verdicts | {"cost_with_cancelled": verdicts["cost"]}
    return {key: asdict(verdict) for key, verdict in both.items()}


def _comparison(comparison: Comparison) -> dict[str, Any]:
    held_out = comparison.held_out
    return {
        "tasks": len(comparison.same_run.points),
        "same_models": comparison.same_models,
        "pairs": len(comparison.pairs),
        "verdicts": _verdicts(comparison.verdicts),
        "verdicts_by_suite": {
            suite: _verdicts(verdicts) for suite, verdicts in comparison.verdicts_by_suite.items()
        },
        "best_of": comparison.best_of and asdict(comparison.best_of),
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
