"""Many simulated experiments at once, in worlds whose truth is known."""

from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from cairn_eval.analysis.reading.runs import as_frame
from cairn_eval.analysis.stats.pairs import pair_up, score
from cairn_eval.analysis.stats.sample import gather

TERMINAL_BENCH = Path(__file__).parents[2] / "results/terminal-bench/runs.csv"


@dataclass(frozen=True)
class World:
    """By default `cairn` is a copy of `direct`. Each pair holds direct's figure, then cairn's."""

    noise: float = 0.7
    """The log deviation from run to run. Tasks have one of 1.5."""
    heavy_tails: bool = False
    time_ratio: float = 1.0
    slope: float = 0.0
    """cairn's speed grows as a task's size to this power."""
    misses: tuple[float, float] = (0.2, 0.2)
    hopeless: tuple[float, float] = (0.0, 0.0)
    """The share of tasks that the arm never solves."""
    errors_an_hour: float = 0.0
    """Of cairn's. A run has three tries."""
    cutoff: float = 18_000.0
    median_seconds: float = 400.0

    def runs(self, rng, tasks, epochs=1):
        """A checked runs table, with what each run's voided tries spent."""
        size = self.median_seconds * np.repeat(np.exp(rng.normal(0, 1.5, tasks)), epochs)
        knack = np.repeat(rng.random(tasks), epochs)
        return pd.concat(
            checked(
                task=np.repeat(np.arange(tasks), epochs),
                epoch=np.tile(np.arange(epochs) + 1, tasks),
                arm=arm,
                cutoff_seconds=self.cutoff,
                **self._figures(rng, side, size, knack < self.hopeless[side]),
            )
            for side, arm in enumerate(("direct", "cairn"))
        ).reset_index(drop=True)

    def _figures(self, rng, side, size, is_hopeless):
        count = len(size)
        pace = self.time_ratio * (size / self.median_seconds) ** -self.slope if side else 1
        seconds, voided = np.zeros(count), np.zeros(count)
        status = np.full(count, "error", dtype=object)
        for _ in range(3):
            going = status == "error"
            voided += seconds * going
            luck = rng.standard_t(3, count) if self.heavy_tails else rng.normal(size=count)
            needs = size * pace * np.exp(self.noise * luck.clip(-30, 30))
            lasts = np.minimum(needs, self.cutoff)
            fault = 3600 * rng.exponential(size=count) / (side * self.errors_an_hour or 1e-30)
            missed = is_hopeless | (rng.random(count) < self.misses[side])
            ends = [fault < lasts, needs > self.cutoff, missed]
            status[going] = np.select(ends, ["error", "timeout", "unsolved"], "solved")[going]
            seconds[going] = np.minimum(lasts, fault)[going]
        tokens = 1000 * seconds / pace
        return {
            "status": status,
            "seconds": seconds,
            "total_tokens": tokens,
            "score": np.where(status == "solved", rng.beta(5, 2, count), 0),
            "voided_seconds": voided,
            "voided_tokens": 1000 * voided / pace,
        }


def checked(**columns):
    """What the analysis has after reading a table, made without the cost of reading one."""
    blank = as_frame([{"suite": "s"}]).iloc[0].to_dict() | {"started": np.nan, "queued_seconds": 0}
    voided = dict.fromkeys(("voided_seconds", "voided_tokens", "voided_cost"), 0.0)
    return pd.DataFrame(blank | voided | columns)


def split_in_two(agent, rng, experiments, tasks, epochs=1, time_ratio=1.5):
    """One Terminal-Bench agent's real trials, dealt at random to two arms, one of them slowed."""
    real = pd.read_csv(TERMINAL_BENCH).query("arm == @agent")
    seconds, status = (real[name].to_numpy().reshape(-1, 5) for name in ("seconds", "status"))
    task = np.concatenate([rng.permutation(len(seconds))[:tasks] for _ in range(experiments)])
    trials = rng.random((len(task), 5)).argsort()
    halves = {"direct": (trials[:, :epochs], 1), "cairn": (trials[:, -epochs:], time_ratio)}
    return pd.concat(
        checked(
            task=np.repeat(np.arange(len(task)), epochs),
            epoch=np.tile(np.arange(epochs) + 1, len(task)),
            arm=arm,
            status=status[task[:, None], trial].ravel(),
            seconds=pace * seconds[task[:, None], trial].ravel(),
        )
        for arm, (trial, pace) in halves.items()
    ).reset_index(drop=True)


def pairs_of(runs):
    return pair_up(score(runs, include_assisted=False), "direct", "cairn")


def cut_up(runs, tasks):
    """The evidence of each experiment, when each `tasks` tasks of `runs` are one."""
    whole = gather(pairs_of(runs), (0, 1))
    edges = np.arange(0, runs["task"].max() + 2, tasks)
    parts = [
        [sample[start:end] for start, end in pairwise(np.searchsorted(sample.task, edges))]
        for sample in (whole.seen, *whole.extremes)
    ]
    return [
        replace(whole, seen=seen, extremes=tuple(extremes))
        for seen, *extremes in zip(*parts, strict=True)
    ]
