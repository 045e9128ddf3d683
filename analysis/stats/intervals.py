"""Intervals for a mean of paired differences, and the sample that would make one decisive."""

import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

DRAWS = 10_000
POWER = 0.8
_EXACT_UP_TO = 14
_CELLS_AT_ONCE = 50_000

Interval = tuple[float, float]


def batches(draws: int, tasks: int) -> Iterator[int]:
    """Batch sizes that add up to `draws`, and keep a draws-by-tasks array in the CPU's cache."""
    size = max(1, _CELLS_AT_ONCE // tasks)
    return (min(size, draws - done) for done in range(0, draws, size))


def fewest_tasks(alpha: float) -> int:
    """With fewer tasks, even all of them agreeing happens by chance more often than `alpha`."""
    return math.ceil(math.log2(2 / alpha))


def sign_flip_interval(
    differences: np.ndarray, alpha: float, rng: np.random.Generator
) -> Interval | None:
    """Every mean difference that the paired permutation test does not reject at `alpha`.

    Swapping the arms on a subset of tasks makes the result more extreme exactly when that
    subset's mean lies beyond the tested value, so the ends are order statistics of subset means.
    """
    if len(differences) < fewest_tasks(alpha):
        return None
    sums, sizes = [], []
    for subsets in _subsets(len(differences), max(DRAWS, math.ceil(20 / alpha)), rng):
        sums.append(subsets @ differences)
        sizes.append(subsets.sum(axis=1))
    total, size = np.concatenate(sums), np.concatenate(sizes)
    # Rounding keeps a sum that is zero on paper from passing for a difference.
    means = np.sort(total[size > 0] / size[size > 0]).round(12)
    rank = max(1, math.floor(alpha / 2 * (len(means) + 1)))
    return float(means[rank - 1]), float(means[-rank])


def _subsets(tasks: int, draws: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    if tasks <= _EXACT_UP_TO:
        yield ((np.arange(2**tasks)[:, None] >> np.arange(tasks)) & 1).astype(float)
        return
    for size in batches(draws, tasks):
        bits = rng.integers(256, size=(size, math.ceil(tasks / 8)), dtype=np.uint8)
        yield np.unpackbits(bits, axis=1, count=tasks).astype(float)


def unseen_share(pairs: int, alpha: float) -> float:
    """The largest share of pairs that could differ, if none of `pairs` was seen to."""
    return 1 - (alpha / 2) ** (1 / pairs)


def pairs_to_see(share: float, alpha: float) -> int:
    """The number of pairs at which `unseen_share` falls to `share`."""
    return math.ceil(math.log(alpha / 2) / math.log1p(-share)) if share < 1 else 1


def to_settle(
    differences: np.ndarray,
    effect: float,
    alpha: float,
    *,
    epochs: float,
    within: float | None,
    fewest_pairs: int,
) -> tuple[int, int | None]:
    """The tasks at today's `epochs`, or the epochs on today's tasks, that would show `effect`."""
    tasks = len(differences)
    variance = float(differences.var(ddof=1)) if tasks > 1 else 0.0
    more_tasks = max(
        tasks_needed(effect, variance, alpha), math.ceil(fewest_pairs / epochs), tasks + 1
    )
    if within is None:
        return more_tasks, None
    between = max(variance - within / epochs, 0.0)
    more_epochs = epochs_needed(effect, between, within, tasks, alpha)
    if more_epochs is None:
        return more_tasks, None
    return more_tasks, max(more_epochs, math.ceil(fewest_pairs / tasks), math.floor(epochs) + 1)


def tasks_needed(effect: float, variance: float, alpha: float) -> int:
    """Tasks that would show `effect` with `POWER`, when their differences have `variance`."""
    small_sample = NormalDist().inv_cdf(1 - alpha / 2) ** 2 / 2
    needed = math.ceil(variance / _decisive_variance(effect, alpha) + small_sample)
    return max(needed, fewest_tasks(alpha))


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
