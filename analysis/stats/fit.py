"""The paper's log-log fit of time advantage on effort, with a bootstrap over tasks."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr, stdtrit

from .intervals import DRAWS, Interval
from .pairs import means_by_task, speedup

FEWEST_FOR_A_LINE = 3
FEWEST_FOR_AN_INTERVAL = 5
_NO_SPREAD = 1e-10
_BAND_POINTS = 25
_CELLS_AT_ONCE = 50_000
_TOKEN_DECADES = (0, 15)


@dataclass(frozen=True)
class Band:
    """The line's pointwise interval across the data's range of effort."""

    tokens: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass(frozen=True)
class Fit:
    """log10(baseline time / arm time) = intercept + slope * log10(effort)"""

    tasks: int
    slope: float
    intercept: float
    slope_ci: Interval | None = None
    break_even_tokens: float | None = None
    break_even_ci: Interval | None = None
    band: Band | None = None

    @property
    def has_trend(self) -> bool:
        """Whether the slope's sign is sure."""
        return self.slope_ci is not None and not self.slope_ci[0] <= 0 <= self.slope_ci[1]

    def speedup_at(self, tokens: np.ndarray) -> np.ndarray:
        return 10 ** (self.intercept + self.slope * np.log10(tokens))


def fit_points(points: pd.DataFrame, rng: np.random.Generator, alpha: float = 0.05) -> Fit | None:
    """The fit through a table of points, leaving out those that have no logarithm."""
    effort, gain = points["effort"].to_numpy(), speedup(points).to_numpy()
    usable = (effort > 0) & (gain > 0)
    task = points["task_number"].to_numpy()[usable]
    return fit_line(np.log10(effort[usable]), np.log10(gain[usable]), task, rng, alpha)


def fit_line(
    x: np.ndarray, y: np.ndarray, task: np.ndarray, rng: np.random.Generator, alpha: float = 0.05
) -> Fit | None:
    """Least squares in which each `task` number counts once and is resampled whole."""
    tasks = len(np.unique(task))
    if tasks < FEWEST_FOR_A_LINE or x.var() <= _NO_SPREAD:
        return None
    # A line depends only on these four means, so a resample is one row of a matrix product.
    centre = float(x.mean())
    u = x - centre
    moments = np.column_stack([means_by_task(term, task) for term in (u, y, u * u, u * y)])
    slope, intercept = (float(part[0]) for part in _lines(moments.mean(0, keepdims=True), centre))
    if tasks < FEWEST_FOR_AN_INTERVAL:
        return Fit(tasks, slope, intercept)

    slopes, intercepts = _lines(_resampled_means(moments, rng), centre)
    tails = _tails(tasks, alpha)
    low, high = np.quantile(slopes, tails).tolist()
    grid = np.linspace(x.min(), x.max(), _BAND_POINTS)
    heights = np.quantile(intercepts + np.outer(grid, slopes), tails, axis=1)
    band = Band(10**grid, *10 ** np.clip(heights, -30, 30))
    if low <= 0 <= high or not x.min() <= -intercept / slope <= x.max():
        return Fit(tasks, slope, intercept, (low, high), band=band)

    crossings = np.clip(-intercepts[slopes != 0] / slopes[slopes != 0], *_TOKEN_DECADES)
    first, last = (10 ** np.quantile(crossings, tails)).tolist()
    return Fit(
        tasks, slope, intercept, (low, high), 10 ** (-intercept / slope), (first, last), band
    )


def _resampled_means(moments: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    tasks = len(moments)
    means = []
    batch = max(1, _CELLS_AT_ONCE // tasks)  # It keeps the counts in the CPU's cache.
    for size in (min(batch, DRAWS - done) for done in range(0, DRAWS, batch)):
        picks = rng.integers(tasks, size=(size, tasks)) + tasks * np.arange(size)[:, None]
        counts = np.bincount(picks.ravel(), minlength=size * tasks).reshape(size, tasks)
        means.append(counts.astype(float) @ moments / tasks)
    return np.concatenate(means)


def _lines(means: np.ndarray, centre: float) -> tuple[np.ndarray, np.ndarray]:
    """A slope and an intercept for each row of moments that holds more than one effort."""
    u, y, uu, uy = means[means[:, 2] - means[:, 0] ** 2 > _NO_SPREAD / 100].T
    # Rounding keeps a line that is flat on paper from having a sure sign.
    slopes = ((uy - u * y) / (uu - u * u)).round(12)
    return slopes, y - slopes * (u + centre)


def _tails(tasks: int, alpha: float) -> tuple[float, float]:
    """The percentiles, moved out as Student's t is, since the plain ones cover too little."""
    freedom = tasks - 2
    tail = float(ndtr(math.sqrt(tasks / freedom) * stdtrit(freedom, alpha / 2)))
    return tail, 1 - tail
