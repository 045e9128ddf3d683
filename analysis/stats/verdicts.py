"""Decides, for each measure, whether an arm differs from the baseline."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from . import intervals
from .intervals import Interval
from .pairs import SIDES, means_by_task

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
    none_cancelled = all(
        pairs[f"{side}_tokens"].equals(pairs[f"{side}_tokens_with_cancelled"]) for side in SIDES
    )
    verdicts: dict[str, Verdict] = {}
    for key, measure in MEASURES.items():
        if measure.restates and none_cancelled:
            verdicts[key] = verdicts[measure.restates]
        elif withheld[key]:
            verdicts[key] = Verdict("withheld", withheld_because=withheld[key])
        else:
            verdicts[key] = weigh(pairs, measure, ALPHA / (arms * claims), rng)
    return verdicts


def _why_withheld(pairs: pd.DataFrame, key: str, timed: bool) -> str | None:
    measure = MEASURES[key]
    if pairs.empty:
        return "no pair has two runs that can be scored"
    if key == "time" and not timed:
        return "the embedded model queues all slots on one CPU"
    if key == "time" and not any(pairs[f"{side}_solved"].any() for side in SIDES):
        return "neither arm solved a task"
    if np.isnan(_differences(_figures(pairs, measure), measure)).all():
        return "zero or not recorded"
    return None


def weigh(pairs: pd.DataFrame, measure: Measure, alpha: float, rng: np.random.Generator) -> Verdict:
    """The verdict on one measure, from one paired difference a task."""
    figures = _figures(pairs, measure)
    is_known = ~np.isnan(figures).any(axis=0)
    figures, task = figures[:, is_known], pairs["task_number"].to_numpy()[is_known]
    means = np.array([means_by_task(side, task) for side in figures])
    differences = _differences(means, measure)
    differences = differences[~np.isnan(differences)]
    mean = float(differences.mean())
    margin = math.log1p(NEGLIGIBLE) if measure.is_ratio else NEGLIGIBLE

    interval = intervals.sign_flip_interval(differences, alpha, rng)
    if interval and not measure.is_ratio:
        # Twelve tasks that both arms solve have no spread, yet do not prove the arms equal.
        reach = intervals.unseen_share(len(task), alpha)
        low, high = min(interval[0], mean - reach), max(interval[1], mean + reach)
        interval = max(low, -1.0), min(high, 1.0)

    outcome = _outcome(interval, margin)
    tasks_needed = epochs_needed = None
    if outcome == "inconclusive":
        effect = max(abs(mean), margin)
        tasks_needed, epochs_needed = intervals.to_settle(
            differences,
            effect,
            alpha,
            epochs=len(task) / means.shape[1],
            within=_variance_within(_differences(figures, measure), task),
            fewest_pairs=0 if measure.is_ratio else intervals.pairs_to_see(effect, alpha),
        )
    unscale = math.exp if measure.is_ratio else float
    return Verdict(
        outcome=outcome,
        tasks=len(differences),
        baseline_mean=float(means[0].mean()),
        arm_mean=float(means[1].mean()),
        estimate=unscale(mean),
        interval=(unscale(interval[0]), unscale(interval[1])) if interval else None,
        confidence=1 - alpha,
        tasks_needed=tasks_needed,
        epochs_needed=epochs_needed,
    )


def _figures(pairs: pd.DataFrame, measure: Measure) -> np.ndarray:
    """Two rows: the baseline's figures, and the arm's."""
    return np.array([pairs[f"{side}_{measure.figure}"].to_numpy() for side in SIDES])


def _differences(figures: np.ndarray, measure: Measure) -> np.ndarray:
    """Arm minus baseline. For a ratio they are of logarithms, and NaN where a figure is zero."""
    baseline, arm = np.log(np.where(figures > 0, figures, np.nan)) if measure.is_ratio else figures
    return arm - baseline


def _variance_within(differences: np.ndarray, task: np.ndarray) -> float | None:
    """The pooled variance between one task's epochs, if any task has two."""
    is_known = ~np.isnan(differences)
    distinct, task = np.unique(task[is_known], return_inverse=True)
    residuals = differences[is_known] - means_by_task(differences[is_known], task)[task]
    freedom = len(task) - len(distinct)
    return float(residuals @ residuals) / freedom if freedom else None


def _outcome(interval: Interval | None, margin: float) -> Outcome:
    if interval is None:
        return "inconclusive"
    low, high = interval
    if low > 0:
        return "higher"
    if high < 0:
        return "lower"
    return "same" if -margin < low and high < margin else "inconclusive"
