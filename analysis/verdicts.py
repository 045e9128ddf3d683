"""Decides, for each measure, whether an arm differs from the baseline."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from . import intervals
from .intervals import Interval
from .pairs import SIDES, TASK, ratio

ALPHA = 0.05
NEGLIGIBLE = 0.1
"""A ratio within 10%, or a solve rate within 10 points, is about the same."""

Outcome = Literal["lower", "higher", "same", "inconclusive", "withheld"]


@dataclass(frozen=True)
class Measure:
    name: str
    figure: str
    """Its column in a table of points."""
    lower: str
    higher: str
    restates: str | None = None
    """The measure that this one gives again, with the estimate for cancelled calls."""

    @property
    def is_ratio(self) -> bool:
        return self.figure != "solved"


MEASURES = {
    "solve_rate": Measure("solve rate", "solved", "solves fewer", "solves more"),
    "time": Measure("time", "seconds", "is faster", "is slower"),
    "tokens": Measure("tokens", "tokens", "uses fewer tokens", "uses more tokens"),
    "tokens_with_cancelled": Measure(
        "tokens with cancelled calls",
        "tokens_with_cancelled",
        "uses fewer tokens",
        "uses more tokens",
        restates="tokens",
    ),
    "cost": Measure("cost", "cost", "costs less", "costs more"),
    "cost_with_cancelled": Measure(
        "cost with cancelled calls",
        "cost_with_cancelled",
        "costs less",
        "costs more",
        restates="cost",
    ),
}


@dataclass(frozen=True)
class Verdict:
    """`estimate` is arm minus baseline for solve rate, else the geometric mean of arm/baseline."""

    outcome: Outcome
    tasks: int = 0
    baseline_mean: float | None = None
    arm_mean: float | None = None
    estimate: float | None = None
    interval: Interval | None = None
    confidence: float | None = None
    tasks_needed: int | None = None
    epochs_needed: int | None = None
    withheld_because: str | None = None


def judge(
    pairs: pd.DataFrame, *, arms: int, timed: bool, rng: np.random.Generator
) -> dict[str, Verdict]:
    """A verdict for each of `MEASURES`. One `ALPHA` is shared by all measures of all `arms`."""
    withheld = {key: _why_withheld(pairs, key, timed) for key in MEASURES}
    claims = sum(not withheld[key] and not measure.restates for key, measure in MEASURES.items())
    return {
        key: Verdict("withheld", withheld_because=withheld[key])
        if withheld[key]
        else weigh(pairs, measure, ALPHA / (arms * claims), rng)
        for key, measure in MEASURES.items()
    }


def _why_withheld(pairs: pd.DataFrame, key: str, timed: bool) -> str | None:
    measure = MEASURES[key]
    if pairs.empty:
        return "no pair has two runs that can be scored"
    if key == "time" and not timed:
        return "the embedded model queues all slots on one CPU"
    if key == "time" and not (pairs["baseline_solved"] + pairs["arm_solved"]).any():
        return "neither arm solved a task"
    if measure.is_ratio and ratio(pairs, measure.figure).isna().all():
        return "the figures are zero or not recorded"
    return None


def weigh(pairs: pd.DataFrame, measure: Measure, alpha: float, rng: np.random.Generator) -> Verdict:
    """The verdict on one measure, from one paired difference a task."""
    baseline, arm = columns = [f"{side}_{measure.figure}" for side in SIDES]
    pairs = pairs.dropna(subset=columns)
    means = pairs.groupby(TASK)[columns].mean()
    differences = _differences(means, measure).dropna().to_numpy()
    mean = float(differences.mean())
    margin = math.log1p(NEGLIGIBLE) if measure.is_ratio else NEGLIGIBLE

    interval = intervals.sign_flip_interval(differences, alpha, rng)
    if interval and not measure.is_ratio:
        # Twelve tasks that both arms solve have no spread, yet do not prove the arms equal.
        reach = intervals.unseen_share(len(pairs), alpha)
        low, high = min(interval[0], mean - reach), max(interval[1], mean + reach)
        interval = max(low, -1.0), min(high, 1.0)

    outcome = _outcome(interval, margin)
    tasks_needed, epochs_needed = (
        _to_settle(pairs, measure, differences, max(abs(mean), margin), alpha)
        if outcome == "inconclusive"
        else (None, None)
    )
    unscale = math.exp if measure.is_ratio else float
    return Verdict(
        outcome=outcome,
        tasks=len(differences),
        baseline_mean=float(means[baseline].mean()),
        arm_mean=float(means[arm].mean()),
        estimate=unscale(mean),
        interval=(unscale(interval[0]), unscale(interval[1])) if interval else None,
        confidence=1 - alpha,
        tasks_needed=tasks_needed,
        epochs_needed=epochs_needed,
    )


def _differences(points: pd.DataFrame, measure: Measure) -> pd.Series:
    if measure.is_ratio:
        return ratio(points, measure.figure).transform(np.log)
    return points["arm_solved"] - points["baseline_solved"]


def _outcome(interval: Interval | None, margin: float) -> Outcome:
    if interval is None:
        return "inconclusive"
    low, high = interval
    if low > 0:
        return "higher"
    if high < 0:
        return "lower"
    return "same" if -margin < low and high < margin else "inconclusive"


def _to_settle(
    pairs: pd.DataFrame, measure: Measure, differences: np.ndarray, effect: float, alpha: float
) -> tuple[int, int | None]:
    """The tasks at today's epochs, or the epochs on today's tasks, that would show `effect`."""
    count = len(differences)
    by_task = _differences(pairs, measure).groupby([pairs[column] for column in TASK])
    epochs_now = float(by_task.size().mean())
    variance = float(differences.var(ddof=1)) if count > 1 else 0.0
    fewest_pairs = 0 if measure.is_ratio else intervals.pairs_to_see(effect, alpha)

    tasks = intervals.tasks_needed(effect, variance, alpha)
    tasks = max(tasks, math.ceil(fewest_pairs / epochs_now), count + 1)
    within = float(by_task.var().mean())
    if math.isnan(within):
        return tasks, None
    between = max(variance - within / epochs_now, 0.0)
    epochs = intervals.epochs_needed(effect, between, within, count, alpha)
    if epochs is None:
        return tasks, None
    return tasks, max(epochs, math.ceil(fewest_pairs / count), math.floor(epochs_now) + 1)
