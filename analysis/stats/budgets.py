"""What each arm solves within a given time or number of tokens."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .effects import share_difference
from .intervals import Interval
from .pairs import SIDES

BUDGET_QUANTILES = (0.5, 0.9, 1.0)


@dataclass(frozen=True)
class Curve:
    """The share solved after each distinct amount spent, and which amounts end a censored run."""

    spent: np.ndarray
    share: np.ndarray
    censored: np.ndarray


@dataclass(frozen=True)
class MatchedBudget:
    tokens: float
    baseline_share: float | None
    arm_share: float | None
    difference: float | None
    interval: Interval | None


def solved_curve(runs: pd.DataFrame, figure: str) -> Curve:
    """The Kaplan-Meier curve of one arm's scored runs, against `seconds` or `tokens`.

    A run that a limit cut short is censored there. One that gave up or used its last attempt
    stays a miss at every budget: censoring it would credit an arm for quitting early. Runs with
    the figure stand for those that ended as they did and lack it, so blanks move no solve rate.
    """
    count, known_share = len(runs), runs[figure].notna().groupby(runs["status"]).mean()
    runs = runs.dropna(subset=figure)
    weight = 1 / known_share[runs["status"]].to_numpy()
    is_solved = (runs["status"] == "solved").to_numpy()
    is_censored = runs["cut_short"].to_numpy()
    amounts = runs[figure]
    if figure == "seconds":
        amounts = amounts.mask(is_censored & (runs["status"] != "timeout"), runs["elapsed"])
        amounts = amounts.fillna(0)

    spent, step = np.unique(amounts.to_numpy(), return_inverse=True)
    solved, censored = (
        np.bincount(step, weight * is_solved),
        np.bincount(step, weight * is_censored),
    )
    gone = solved + censored
    at_risk = count - (np.cumsum(gone) - gone)
    return Curve(spent, 1 - np.cumprod(1 - solved / at_risk), censored > 0)


def matched_budgets(pairs: pd.DataFrame, seed: int) -> list[MatchedBudget]:
    """Both arms' solve rates, had every run been stopped at what the baseline's runs spent."""
    pairs = pairs.dropna(subset=[f"{side}_tokens" for side in SIDES])
    if not pairs["arm_tokens"].any():
        return []
    budgets = np.unique(np.quantile(pairs["baseline_tokens"], BUDGET_QUANTILES, method="higher"))
    return [_within(pairs, budget, seed) for budget in budgets.tolist() if budget > 0]


def _within(pairs: pd.DataFrame, budget: float, seed: int) -> MatchedBudget:
    baseline, arm = (
        (pairs[f"{side}_solved"] * (pairs[f"{side}_tokens"] <= budget)).to_numpy() for side in SIDES
    )
    rate = share_difference(baseline, arm, pairs["task_number"].to_numpy(), 0.05, seed)
    return MatchedBudget(budget, rate.baseline_mean, rate.arm_mean, rate.estimate, rate.interval)
