"""The rows of the paper's Tables 1 and 2: a group of tasks, summed up."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .pairs import SIDES, ratio, speedup

EFFORT_BOUNDS = (100_000, 1_000_000)


@dataclass(frozen=True)
class Group:
    """Counts are fractions where a task's epochs differ. A mean of nothing is None."""

    tasks: float
    faster: float
    slower: float
    solved: dict[str, float]
    mean_minutes: dict[str, float | None]
    mean_tokens: dict[str, float | None]
    mean_time_ratio: float | None
    """Baseline over arm."""
    mean_token_ratio: float | None
    """Arm over baseline."""
    geometric_time_ratio: float | None
    """Unlike the mean of ratios, this is 1 for two equal arms with noisy times."""
    max_time_ratio: float | None


def sum_up(points: pd.DataFrame) -> Group:
    weight = points["weight"]

    def count(values: pd.Series | int) -> float:
        total = round(float((weight * values).sum()), 9)
        return int(total) if total.is_integer() else total

    def mean(values: pd.Series) -> float | None:
        known = values.notna()
        return float(np.average(values[known], weights=weight[known])) if known.any() else None

    saved = (points["baseline_seconds"] - points["arm_seconds"]).round(9)
    speedups = speedup(points)
    mean_log = mean(speedups.transform(np.log))
    return Group(
        tasks=count(1),
        faster=count(saved > 0),
        slower=count(saved < 0),
        solved={side: count(points[f"{side}_solved"]) for side in SIDES},
        mean_minutes={side: mean(points[f"{side}_seconds"] / 60) for side in SIDES},
        mean_tokens={side: mean(points[f"{side}_tokens"]) for side in SIDES},
        mean_time_ratio=mean(speedups),
        mean_token_ratio=mean(ratio(points, "tokens")),
        geometric_time_ratio=None if mean_log is None else math.exp(mean_log),
        max_time_ratio=None if mean_log is None else float(speedups.max()),
    )


def by_suite(points: pd.DataFrame) -> dict[str, Group]:
    return {str(suite): sum_up(members) for suite, members in points.groupby("suite")}


def by_effort(points: pd.DataFrame, bounds: Sequence[int]) -> dict[int, Group]:
    """Every group, empty or not, by its least effort."""
    return {least: sum_up(members) for least, members in split_by_effort(points, bounds).items()}


def split_by_effort(points: pd.DataFrame, bounds: Sequence[int]) -> dict[int, pd.DataFrame]:
    """A bound belongs to the group above it."""
    points = points.dropna(subset="effort")
    group = np.digitize(points["effort"].round(6), bounds)
    return {least: points[group == index] for index, least in enumerate((0, *bounds))}
