"""What the runs still to be made may take, before any of them starts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from statistics import fmean

from inspect_ai.model import ModelUsage

from ..errors import Refusal
from ..models.prices import GIVEN, Tariff
from ..record.rows import Row, RunKey
from ..record.spending import Spent
from .plan import Plan

Tariffs = Mapping[str, Tariff | None]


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


def estimate(
    plan: Plan, runs: Sequence[RunKey], pilot: Sequence[Row], tariffs: Tariffs
) -> Estimate:
    """Each run is taken to cost what its arm did in the pilot: on that task, suite, or at all."""
    groups: defaultdict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in pilot:
        if row.status != "error":
            if row.source != plan.source:
                raise Refusal(f"The pilot is {row['source']}, and says nothing of {plan.model}.")
            for group in _groups(row.arm, row.suite, row.task):
                groups[group].append(row)
    means = {group: _means(plan, tariffs, rows) for group, rows in groups.items()}
    likes = []
    for key in runs:
        like = next((g for g in _groups(key.arm, key.suite, key.task) if g in means), None)
        if like is None:
            raise Refusal(f"The pilot has no finished run of the arm {key.arm!r}.")
        likes.append(like)
    return Estimate(
        seconds=sum(means[like][0] for like in likes) / plan.experiment.parallel,
        tokens=sum(means[like][1] for like in likes),
        dollars=_total(means[like][2] for like in likes),
        runs_seen=sum(len(like) == 3 for like in likes),
    )


def _groups(arm: str, suite: str, task: str) -> list[tuple[str, ...]]:
    return [(arm, suite, task), (arm, suite), (arm,)]


def _means(plan: Plan, tariffs: Tariffs, rows: list[Row]) -> tuple[float, float, float | None]:
    dollars = _total(_dollars(plan, tariffs, row) for row in rows)
    return (
        fmean(row.seconds for row in rows),
        fmean(row.spent_tokens for row in rows),
        dollars and dollars / len(rows),
    )


def _dollars(plan: Plan, tariffs: Tariffs, row: Row) -> float | None:
    """What the tokens of a pilot's run would cost with the models that its arm has now."""
    if row.arm not in plan.arms:
        return None
    if row.model == plan.cast.in_words(row.arm):
        return _total(_again(spent, tariffs.get(label)) for label, spent in row.spending.items())
    label, *others = plan.cast.of(row.arm)
    # With several, nothing says how they would share the work.
    return None if others else _at(Spent.of(row), tariffs.get(label))


def _again(spent: Spent, tariff: Tariff | None) -> float | None:
    """What a model did cost knows of cache writes and long prompts, so only a given price wins."""
    is_given = tariff is not None and tariff.source == GIVEN
    return _at(spent, tariff) if is_given or spent.cost_usd is None else spent.cost_usd


def _at(spent: Spent, tariff: Tariff | None) -> float | None:
    cached, output = spent.cached_tokens, spent.output_tokens
    rest = spent.total_tokens + spent.cancelled_tokens_estimate - cached - output
    usage = ModelUsage(input_tokens=rest, input_tokens_cache_read=cached, output_tokens=output)
    return tariff and tariff.cost(usage, prompt_tokens=0)


def _total(dollars: Iterable[float | None]) -> float | None:
    parts = list(dollars)
    return None if None in parts else sum(filter(None, parts))
