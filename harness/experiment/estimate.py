"""What the runs still to be made may take, before any of them starts."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from statistics import fmean

from ..errors import Refusal
from ..record.rows import Row, RunKey
from .plan import Plan


@dataclass(frozen=True)
class Estimate:
    seconds: float
    tokens: float
    dollars: float | None
    runs_seen: int
    """How many of the runs the pilot had made on the same task."""


def worst_case_seconds(plan: Plan, runs: Sequence[RunKey]) -> float:
    """If every run lasts to the cutoff and none has to be retried."""
    return ceil(len(runs) / plan.experiment.parallel) * plan.experiment.cutoff


def estimate(plan: Plan, runs: Sequence[RunKey], pilot: Sequence[Row]) -> Estimate:
    """Each run is taken to cost what its arm did in the pilot: on that task, suite, or at all."""
    groups: defaultdict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in pilot:
        if row.status != "error":
            if row.source != plan.source:
                raise Refusal(f"The pilot is {row['source']}, and says nothing of {plan.model}.")
            for group in _groups(row.arm, row.suite, row.task):
                groups[group].append(row)
    means = {group: _means(plan, rows) for group, rows in groups.items()}
    likes = []
    for key in runs:
        like = next((g for g in _groups(key.arm, key.suite, key.task) if g in means), None)
        if like is None:
            raise Refusal(f"The pilot has no finished run of the arm {key.arm!r}.")
        likes.append(like)
    dollars = [means[like][2] for like in likes]
    return Estimate(
        seconds=sum(means[like][0] for like in likes) / plan.experiment.parallel,
        tokens=sum(means[like][1] for like in likes),
        dollars=None if None in dollars else sum(filter(None, dollars)),
        runs_seen=sum(len(like) == 3 for like in likes),
    )


def _groups(arm: str, suite: str, task: str) -> list[tuple[str, ...]]:
    return [(arm, suite, task), (arm, suite), (arm,)]


def _means(plan: Plan, rows: list[Row]) -> tuple[float, float, float | None]:
    dollars = [_dollars(plan, row) for row in rows]
    return (
        fmean(row.seconds for row in rows),
        fmean(row.spent_tokens for row in rows),
        None if None in dollars else sum(filter(None, dollars)) / len(rows),
    )


def _dollars(plan: Plan, row: Row) -> float | None:
    """At the plan's price if it gives one, or else at what the same model cost in the pilot."""
    price = plan.experiment.price
    if price is None:
        return row.cost_usd if row.model == plan.model else None
    cached, output = row.cached_tokens, row.output_tokens
    rest = row.spent_tokens - cached - output
    cached_price = price.input if price.cached is None else price.cached
    return (rest * price.input + cached * cached_price + output * price.output) / 1e6
