"""Intervals from random halves of the tasks, and the sample that would make one decisive."""

import math
from collections.abc import Callable
from functools import lru_cache
from statistics import NormalDist

import numpy as np

DRAWS = 10_000
POWER = 0.8
_MOST_DRAWS = 50_000
_EXACT_UP_TO = 14
_MOST_BLOCKS = 128

Interval = tuple[float, float]


def fewest_tasks(alpha: float) -> int:
    """With fewer tasks, even all of them agreeing happens by chance more often than `alpha`."""
    return math.ceil(math.log2(2 / alpha))


def halves_interval(
    terms: np.ndarray, statistic: Callable[..., np.ndarray], alpha: float, seed: int
) -> Interval:
    """The range of `statistic` over random halves of the tasks, less `alpha` in its tails.

    `terms` has a column for each task, and `statistic` gets the sums of its rows over each half.
    For a mean, these are the values that a paired permutation test does not reject: swapping the
    arms on a half makes the result more extreme exactly when that half's mean lies beyond the
    tested value. An end is infinite if there are too few tasks to find it.
    """
    if (tasks := terms.shape[1]) > _MOST_BLOCKS:
        # Swapping whole blocks of tasks is as exact, and takes the same time for any number.
        block = np.arange(tasks) % _MOST_BLOCKS
        terms, tasks = np.array([np.bincount(block, row) for row in terms]), _MOST_BLOCKS
    draws = DRAWS if alpha * DRAWS >= 20 else _MOST_DRAWS
    halves = _all_subsets(tasks) if tasks <= _EXACT_UP_TO else _random_subsets(draws, seed)[:tasks]
    with np.errstate(divide="ignore", invalid="ignore"):
        values = statistic(*terms @ halves)
    # A half that has no value, such as the empty one, could lie on either side.
    known = np.sort(values[~np.isnan(values)])
    rank = math.floor(alpha / 2 * len(values)) - (len(values) - len(known))
    if rank < 0:
        return -math.inf, math.inf
    # Rounding keeps a sum that is zero on paper from passing for a difference.
    return round(float(known[rank]), 12), round(float(known[-1 - rank]), 12)


def mean_interval(differences: np.ndarray, alpha: float, seed: int) -> Interval | None:
    """Every mean difference that the paired permutation test does not reject at `alpha`."""
    terms = np.array([differences, np.ones(len(differences))])
    return finite(halves_interval(terms, np.divide, alpha, seed))


def finite(interval: Interval) -> Interval | None:
    return interval if all(map(math.isfinite, interval)) else None


@lru_cache(maxsize=_EXACT_UP_TO + 1)
def _all_subsets(tasks: int) -> np.ndarray:
    return ((np.arange(2**tasks) >> np.arange(tasks)[:, None]) & 1).astype(float)


@lru_cache(maxsize=2)
def _random_subsets(draws: int, seed: int) -> np.ndarray:
    subsets = np.random.default_rng(seed).integers(2, size=(_MOST_BLOCKS, draws), dtype=np.uint8)
    subsets[:, 0] = 0  # The arms as they are, which makes a test from random swaps exact.
    return subsets.astype(float)


def unseen_share(tasks: int, alpha: float) -> float:
    """The largest share of tasks on which the arms could differ, if none of `tasks` showed it."""
    return 1 - (alpha / 2) ** (1 / tasks)


def tasks_to_see(share: float, alpha: float) -> int:
    """The number of tasks at which `unseen_share` falls to `share`."""
    return math.ceil(math.log(alpha / 2) / math.log1p(-share)) if share < 1 else 1


def to_settle(
    differences: np.ndarray, task: np.ndarray, effect: float, alpha: float
) -> tuple[int, int | None]:
    """The tasks at today's epochs, or the epochs on today's tasks, that would show `effect`.

    There is a difference for each pair, which is NaN where that pair says nothing.
    """
    all_tasks, is_known = len(np.unique(task)), ~np.isnan(differences)
    epochs = len(task) / all_tasks
    _, task, sizes = np.unique(task[is_known], return_inverse=True, return_counts=True)
    if (tasks := len(sizes)) == 0:
        return max(fewest_tasks(alpha), all_tasks + 1), None
    means = np.bincount(task, differences[is_known]) / sizes
    variance = float(means.var(ddof=1)) if tasks > 1 else 0.0
    more_tasks = math.ceil(tasks_needed(effect, variance, alpha) * all_tasks / tasks)
    more_epochs = None
    if freedom := len(task) - tasks:
        residuals = differences[is_known] - means[task]
        noise = float(residuals @ residuals) / freedom * float(np.mean(1 / sizes))
        more_epochs = epochs_needed(effect, max(variance - noise, 0), noise * epochs, tasks, alpha)
    if more_epochs is not None:
        more_epochs = max(more_epochs, math.floor(epochs) + 1)
    return max(more_tasks, all_tasks + 1), more_epochs


def tasks_needed(effect: float, variance: float, alpha: float) -> int:
    """Tasks that would show `effect` with `POWER`, when their differences have `variance`."""
    small_sample = NormalDist().inv_cdf(1 - alpha / 2) ** 2 / 2
    needed = math.ceil(variance / _decisive_variance(effect, alpha) + small_sample)
    return max(needed, fewest_tasks(alpha))


def detectable(variance: float, tasks: float, alpha: float) -> float | None:
    """The least effect for which `tasks_needed` is `tasks`. None if no effect could be shown."""
    if tasks < fewest_tasks(alpha):
        return None
    small_sample = NormalDist().inv_cdf(1 - alpha / 2) ** 2 / 2
    return math.sqrt(variance / (tasks - small_sample) / _decisive_variance(1, alpha))


def epochs_needed(
    effect: float, between: float, within: float, tasks: int, alpha: float
) -> int | None:
    """Epochs that would show `effect` on the same tasks. None if the tasks differ too much.

    Epochs only average away the variance `within` a task, not the variance `between` tasks.
    """
    room = tasks * _decisive_variance(effect, alpha) - between
    return math.ceil(within / room) if room > 0 and tasks >= fewest_tasks(alpha) else None


def _decisive_variance(effect: float, alpha: float) -> float:
    """The variance of an estimate at which `effect` is detected with `POWER`."""
    quantile = NormalDist().inv_cdf
    return (effect / (quantile(1 - alpha / 2) + quantile(POWER))) ** 2
