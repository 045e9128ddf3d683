"""The three kinds of effect: a difference of shares, a ratio of solves, a ratio of prices.

Each takes arrays with an entry for each pair, and treats the task as the unit.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import brentq

from .intervals import Interval, finite, halves_interval, mean_interval, unseen_share
from .pairs import means_by_task

_USUAL = 1.25
"""A task's log ratio counts in full up to this many median distances from the rest."""
_ALWAYS_USUAL = math.log(1.25)
_MOST_STEPS = 24


class NoEffect(Exception):
    """Why the figures give no estimate."""


@dataclass(frozen=True)
class Effect:
    """A ratio's `estimate`, `interval` and `differences` are logarithms."""

    tasks: int
    baseline_mean: float
    arm_mean: float
    estimate: float
    interval: Interval | None
    differences: np.ndarray
    """What each pair adds to the estimate, for working out how many more are needed."""


def mean_difference(
    baseline: np.ndarray, arm: np.ndarray, task: np.ndarray, alpha: float, seed: int
) -> Effect:
    """The mean over tasks of arm minus baseline."""
    known = ~np.isnan(arm - baseline)
    if not known.any():
        raise NoEffect("not recorded")
    theirs, ours = (means_by_task(side[known], task[known]) for side in (baseline, arm))
    interval = mean_interval(ours - theirs, alpha, seed)
    means = float(theirs.mean()), float(ours.mean())
    return Effect(len(ours), *means, float((ours - theirs).mean()), interval, arm - baseline)


def share_difference(
    baseline: np.ndarray, arm: np.ndarray, task: np.ndarray, alpha: float, seed: int
) -> Effect:
    """`mean_difference` for figures from 0 to 1."""
    return with_unseen_tasks(mean_difference(baseline, arm, task, alpha, seed), alpha)


def with_unseen_tasks(effect: Effect, alpha: float, span: float = 1) -> Effect:
    """Twelve tasks that both arms always solve have no spread, yet a thirteenth may differ."""
    if effect.interval is None:
        return effect
    low, high = effect.interval
    # More epochs bring no new tasks, so against a difference that shows, a plain 5% is enough.
    below, above = (
        span * unseen_share(effect.tasks, 2 * 0.05 if shows else alpha)
        for shows in (low > 0, high < 0)
    )
    low = max(min(low, effect.estimate - below), -span)
    high = min(max(high, effect.estimate + above), span)
    return replace(effect, interval=(low, high))


def ratio_of_solves(
    baseline: np.ndarray,
    arm: np.ndarray,
    task: np.ndarray,
    alpha: float,
    seed: int,
    cutoffs: tuple[np.ndarray, np.ndarray] | None = None,
) -> Effect:
    """The typical ratio of the arm's figure to the baseline's, on tasks that both solve.

    It is the ratio that leaves the tasks' log ratios balanced around it, and the interval holds
    those that a permutation test does not reject. Three rules keep it steady:

    - A task weighs as much as the chance that both solve it, which more epochs don't change.
    - A task that lies far out counts as if it lay less far, as in Huber's mean.
    - A solve is set aside if it would have passed the cutoff at the other arm's pace. The slower
      arm's long solves are unseen, and the ratio would otherwise shrink with the cutoff.
    """
    _, task, epochs = np.unique(task, return_inverse=True, return_counts=True)
    theirs, ours = (np.log(np.where(side > 0, side, np.nan)) for side in (baseline, arm))
    their_limit, our_limit = np.log(cutoffs) if cutoffs else (math.inf, math.inf)

    def by_task(values: np.ndarray, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each task's mean of the kept values, and the share of its epochs that they are."""
        counts = np.bincount(task, kept)
        return np.bincount(task, np.where(kept, values, 0)) / np.maximum(counts, 1), counts / epochs

    (their_means, their_share), (our_means, our_share) = (
        by_task(side, side > 0) for side in (baseline, arm)
    )
    both = their_share * our_share > 0
    if not both.any():
        raise NoEffect("no task that both arms solve has this figure")

    def terms(shift: float) -> np.ndarray:
        """For each task, its weighted distance from `shift`, and its weight."""
        left, left_share = by_task(theirs, theirs + shift <= our_limit)
        right, right_share = by_task(ours, ours - shift <= their_limit)
        distance, weight = (right - left - shift)[both], (left_share * right_share)[both]
        usual = _USUAL * np.median(np.abs(distance[weight > 0])) if weight.any() else 0
        limit = max(usual, _ALWAYS_USUAL)
        return np.array([weight * distance.clip(-limit, limit), weight])

    def balance(shift: float) -> float:
        distance, weight = terms(shift).sum(axis=1)
        return distance / weight if weight else math.nan

    def end(which: int) -> float:
        found = _root(
            lambda shift: halves_interval(terms(shift), np.divide, alpha, seed)[which], estimate
        )
        # Rounding keeps an end that is zero on paper from passing for a difference.
        return round(found, 5) if abs(found) < 1e-5 else found

    gaps = by_task(ours, arm > 0)[0] - by_task(theirs, baseline > 0)[0]
    plain = float(np.average(gaps, weights=their_share * our_share))
    estimate = _root(balance, plain)
    estimate = estimate if math.isfinite(estimate) else plain
    means = float(their_means[both].mean()), float(our_means[both].mean())
    return Effect(int(both.sum()), *means, estimate, finite((end(0), end(1))), ours - theirs)


def _root(distance: Callable[[float], float], start: float) -> float:
    """The nearest place where `distance`, which is roughly how far off that is, changes sign."""
    distance = cache(distance)
    here, away = start, distance(start)
    for step in range(_MOST_STEPS):
        if not math.isfinite(away):
            break
        if abs(away) < 1e-11:
            return here
        there = here + math.copysign(max(1.3 * abs(away), 1e-3 * 2**step), away)
        beyond = distance(there)
        if math.isfinite(beyond) and beyond * away < 0:
            found: Any = brentq(lambda x: np.nan_to_num(distance(x)), here, there, xtol=1e-7)
            return found
        here, away = there, beyond
    return math.inf


def ratio_of_prices(
    spent: tuple[np.ndarray, np.ndarray],
    solved: tuple[np.ndarray, np.ndarray],
    task: np.ndarray,
    alpha: float,
    seed: int,
) -> Effect:
    """All that the arm spent over all that it solved, as a multiple of the baseline's.

    `spent` and `solved` each hold the baseline's and then the arm's.
    """
    known = ~np.isnan(spent[0] + spent[1])
    figures = np.array([*spent, *solved])
    terms = np.array([means_by_task(row[known], task[known]) for row in figures])
    if not known.any() or not terms[:2].any(axis=1).all():
        raise NoEffect("zero or not recorded")
    if not terms[2:].any(axis=1).all():
        idle = "the baseline" if terms[3].any() else "it" if terms[2].any() else "each arm"
        raise NoEffect(f"{idle} solved nothing, so a solve has no price")

    def log_ratio(theirs: Any, ours: Any, their_solves: Any, our_solves: Any) -> Any:
        return np.log(ours * their_solves / (theirs * our_solves))

    means = terms.mean(axis=1)
    estimate = float(log_ratio(*means))
    interval = finite(halves_interval(terms, log_ratio, alpha, seed))
    pulls = estimate + np.array([-1, 1, 1, -1]) @ (figures / means[:, None])
    prices = (means[:2] / means[2:]).tolist()
    return Effect(terms.shape[1], prices[0], prices[1], estimate, interval, pulls)
