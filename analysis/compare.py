"""From a runs table to every statistic in the report."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ..harness.errors import Refusal
from .reading.runs import STATUSES, check_runs
from .stats.budgets import MatchedBudget, matched_budgets
from .stats.fit import Fit, fit_points
from .stats.groups import EFFORT_BOUNDS, Group, by_effort, by_suite
from .stats.pairs import TASK, far_apart, held_out_points, pair_up, score, task_points
from .stats.verdicts import Verdict, judge

MOST_ARMS = 30
MOST_SUITES = 100


@dataclass(frozen=True)
class ArmTotals:
    runs: int
    statuses: dict[str, int]
    out_of_attempts: int
    assisted: int
    solve_rate: float | None
    mean_minutes: float | None
    mean_tokens: float | None
    mean_cost_usd: float | None


@dataclass(frozen=True)
class Trend:
    """Time advantage against one definition of effort."""

    points: pd.DataFrame
    groups: dict[int, Group]
    fit: Fit | None


@dataclass(frozen=True)
class Comparison:
    """One arm against the baseline."""

    arm: str
    pairs: pd.DataFrame
    left_out: pd.DataFrame
    far_apart: pd.DataFrame
    verdicts: dict[str, Verdict]
    suites: dict[str, Group]
    same_run: Trend
    """The paper's: effort comes from the very runs whose times are compared."""
    held_out: Trend | None
    budgets: list[MatchedBudget]


@dataclass(frozen=True)
class Analysis:
    runs: pd.DataFrame
    """Every run, as `pairs.score` leaves it."""
    baseline: str
    source: str
    model: str
    timed: bool
    """Whether times can be compared. The embedded model's cannot."""
    bounds: tuple[int, ...]
    seed: int
    arms: dict[str, ArmTotals]
    """The baseline comes first."""
    comparisons: dict[str, Comparison]
    folder_caveats: tuple[str, ...] = ()
    """What the experiment folders know and the runs table does not."""

    @cached_property
    def scored(self) -> pd.DataFrame:
        return self.runs[self.runs["excluded"] == ""]


def analyse(
    runs: pd.DataFrame,
    *,
    baseline: str = "direct",
    model: str | None = None,
    include_assisted: bool = False,
    bounds: Sequence[int] = EFFORT_BOUNDS,
    seed: int = 0,
) -> Analysis:
    """Compare every arm with the baseline.

    Args:
        runs: What `read_runs` gives, or any DataFrame with a runs table's columns.
        baseline: The arm that the others are compared with.
        model: Keep only this model's runs.
        include_assisted: Also score runs in which a person stepped in.
        bounds: The baseline tokens at which each further effort group starts.
        seed: Seeds all resampling.
    """
    if seed < 0:
        raise Refusal(f"The seed is {seed}. It must be 0 or more.")
    if not bounds or min(bounds) <= 0 or list(bounds) != sorted(set(bounds)):
        raise Refusal("Effort bounds must be positive and rising, such as 100000,1000000.")
    is_checked = {"where", "folder", "started"} <= set(runs.columns)
    runs = _one_population(runs if is_checked else check_runs(runs), model)
    runs = score(runs, include_assisted=include_assisted)
    names = sorted(runs["arm"].unique())
    baseline = _choose_baseline(names, baseline)
    others = [name for name in names if name != baseline]
    model = str(runs["model"].iloc[0])
    timed = not model.startswith("local/")

    def compare(arm: str) -> Comparison:
        rng = np.random.default_rng(seed)
        pairs, left_out = pair_up(runs, baseline, arm)
        points, held_out = task_points(pairs), held_out_points(pairs)
        return Comparison(
            arm=arm,
            pairs=pairs,
            left_out=left_out,
            far_apart=far_apart(pairs),
            same_run=_trend(points, bounds, timed, rng),
            held_out=None if held_out.empty else _trend(held_out, bounds, timed, rng),
            verdicts=judge(pairs, arms=len(others), timed=timed, rng=rng),
            suites=by_suite(points),
            budgets=matched_budgets(pairs, rng),
        )

    return Analysis(
        runs=runs,
        baseline=baseline,
        source=str(runs["source"].iloc[0]) or "unstated",
        model=model,
        timed=timed,
        bounds=tuple(bounds),
        seed=seed,
        arms={arm: _totals(runs[runs["arm"] == arm]) for arm in (baseline, *others)},
        comparisons={arm: compare(arm) for arm in others},
    )


def _one_population(runs: pd.DataFrame, model: str | None) -> pd.DataFrame:
    if model is not None:
        if model not in set(runs["model"]):
            raise Refusal(f"No run has the model {model!r}. The table has {_list(runs['model'])}.")
        runs = runs[runs["model"] == model]
    for column in ("source", "model"):
        kinds = runs.drop_duplicates(column)
        if len(kinds) > 1:
            one, other = (
                f"{run[column] or 'empty'} ({run['where']})" for _, run in kinds[:2].iterrows()
            )
            raise Refusal(
                f"Runs of a different {column} are never pooled, and these have both {one} and "
                f"{other}. Report on each by itself; --model picks one model from a table."
            )
    for column, most in (("arm", MOST_ARMS), ("suite", MOST_SUITES)):
        if (count := runs[column].nunique()) > most:
            raise Refusal(f"The table has {count} {column}s. One report takes at most {most}.")
    return runs


def _choose_baseline(arms: Sequence[str], wanted: str) -> str:
    """`wanted`, in any case. Failing `direct`, the only arm, or the only variant of Direct."""
    matches = [arm for arm in arms if arm.casefold() == wanted.casefold()]
    if not matches and wanted == "direct":
        matches = [arm for arm in arms if len(arms) == 1 or arm.casefold().startswith(wanted)]
    if len(matches) != 1:
        raise Refusal(f"No arm is named {wanted!r}. Choose --baseline from {', '.join(arms)}.")
    return matches[0]


def _list(names: pd.Series) -> str:
    return ", ".join(name or "none named" for name in names.unique()[:10])


def _trend(
    points: pd.DataFrame, bounds: Sequence[int], timed: bool, rng: np.random.Generator
) -> Trend:
    fit = fit_points(points, rng)
    if fit and not timed:
        fit = replace(fit, break_even_tokens=None, break_even_ci=None)
    return Trend(points, by_effort(points, bounds), fit)


def _totals(runs: pd.DataFrame) -> ArmTotals:
    scored = runs[runs["excluded"] == ""]

    def mean(values: pd.Series) -> float | None:
        by_task = values.groupby([scored[column] for column in TASK]).mean()
        return float(by_task.mean()) if by_task.notna().any() else None

    return ArmTotals(
        runs=len(runs),
        statuses={status: int((runs["status"] == status).sum()) for status in STATUSES},
        out_of_attempts=int((runs["end_reason"] == "no_attempts").sum()),
        assisted=int(runs["assisted"].sum()),
        solve_rate=mean(scored["solved"]),
        mean_minutes=mean(scored["seconds"] / 60),
        mean_tokens=mean(scored["tokens"]),
        mean_cost_usd=mean(scored["cost"]),
    )
