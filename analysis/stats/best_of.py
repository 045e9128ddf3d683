"""Sets an arm beside as many independent runs of the baseline as its spending would buy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import comb

from .effects import share_difference
from .intervals import Interval, mean_interval
from .pairs import SIDES, means_by_task
from .verdicts import Standard


@dataclass(frozen=True)
class BestOf:
    """Differences and ratios are of the arm against the best of `k`."""

    k: int
    spend_ratio: float
    """What one run of the arm spends, in runs of the baseline. `k` is the nearest whole number."""
    spent: str
    """`cost`, or `tokens` where there is no price."""
    tasks: int = 0
    """Those with `k` epochs or more. With none there is no comparison."""
    baseline_share: float | None = None
    arm_share: float | None = None
    difference: float | None = None
    interval: Interval | None = None
    time_ratio: float | None = None
    """Against the fastest of `k` runs at once, on tasks that both solve."""
    time_interval: Interval | None = None


def best_of(
    pairs: pd.DataFrame, spendings: Sequence[str], standard: Standard, *, timed: bool
) -> BestOf | None:
    """None unless one run of the arm costs about two of the baseline's, or more.

    The first of `spendings` that the pairs have figures for says what a run costs.
    """
    for spent in spendings:
        theirs, ours = pairs[[f"{side}_{spent}" for side in SIDES]].dropna().sum()
        if theirs > 0 and ours > 0:
            break
    else:
        return None
    if (k := round(ours / theirs)) < 2:
        return None
    pairs = pairs[pairs.groupby("task_number")["epoch"].transform("size") >= k]
    if pairs.empty:
        return BestOf(k, ours / theirs, spent)

    # Of all ways to pick k of a task's n runs, C(n - rank, k - 1) have a given one as their best.
    time = pairs["baseline_elapsed"].fillna(1e300).where(pairs["baseline_solved"] > 0, math.inf)
    by_task = time.groupby(pairs["task_number"])
    rank, epochs = by_task.rank(method="first").to_numpy(), by_task.transform("size").to_numpy()
    is_best = comb(epochs - rank, k - 1) / comb(epochs, k) * pairs["baseline_solved"].to_numpy()
    task, solved = pairs["task_number"].to_numpy(), pairs["arm_solved"].to_numpy()
    rate = share_difference(is_best * epochs, solved, task, standard.alpha, standard.seed)

    their_logs = _mean_log(pairs["baseline_elapsed"], is_best, task)
    gaps = _mean_log(pairs["arm_elapsed"], solved, task) - their_logs
    gaps = gaps[~np.isnan(gaps) & timed]
    ends = mean_interval(gaps, standard.alpha, standard.seed)
    return BestOf(
        *(k, ours / theirs, spent, rate.tasks, rate.baseline_mean, rate.arm_mean),
        difference=rate.estimate,
        interval=rate.interval,
        time_ratio=math.exp(gaps.mean()) if len(gaps) else None,
        time_interval=ends and (math.exp(ends[0]), math.exp(ends[1])),
    )


def _mean_log(seconds: pd.Series, weight: np.ndarray, task: np.ndarray) -> np.ndarray:
    """Each task's weighted mean log, or NaN where it has no weight."""
    weight = weight * (seconds > 0).to_numpy()
    logs = np.log(seconds.where(seconds > 0, 1).to_numpy())
    total = means_by_task(weight, task)
    return means_by_task(weight * logs, task) / np.where(total > 0, total, np.nan)
