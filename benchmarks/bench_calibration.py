"""How often the statistics are wrong, on simulated experiments whose truth is known.

Every figure is a share of seeded experiments, so it has a sampling error of its own. A target is
met when the share is within three such errors of the nominal rate, or on its safe side.
`CAIRN_EXPERIMENTS` sets how many experiments stand behind each figure.
"""

import math
import os

import numpy as np

from benchmarks.figure import Figure
from cairn_eval.analysis.stats.fit import fit_points
from cairn_eval.analysis.stats.pairs import held_out_points, pair_up, score, task_points
from cairn_eval.analysis.stats.verdicts import MEASURES, judge, weigh
from tests.analysis.made_up import noisy_runs

EXPERIMENTS = int(os.environ.get("CAIRN_EXPERIMENTS", "300"))
NOISES = (0.4, 0.7, 1.0)
PLANTED = {"slope": 0.35, "speedup": 0.9, "token_ratio": 3.0}
VERY_MANY_TASKS = 200_000

SLACK = 3 * math.sqrt(0.05 * 0.95 / EXPERIMENTS)


def pairs_of(rng, **design):
    runs = noisy_runs(rng, **design).assign(
        assisted=False, cancelled_tokens_estimate=0, lost_seconds=0, started=math.nan
    )
    return pair_up(score(runs, include_assisted=False), "direct", "cairn")[0]


def experiments(rng, tasks, **design):
    """The pairs of each experiment. One large table is made and cut up, which is much quicker."""
    pairs = pairs_of(rng, tasks=tasks * EXPERIMENTS, **design)
    number = pairs["task"].str.removeprefix("task-").astype(int)
    return [each for _, each in pairs.groupby(number // tasks)]


def claims_a_difference(pairs, rng):
    verdicts = judge(pairs, arms=1, timed=True, rng=rng).values()
    return any(verdict.outcome in ("lower", "higher") for verdict in verdicts)


def false_claims(work, claims, *, bounded=True):
    at_most = 1 + SLACK / 0.05 if bounded else None
    return Figure(f"Simulated: {work}", 100 * np.mean(claims), "%", "nominal", 5, at_most=at_most)


def coverage(work, intervals, truth):
    given = [interval for interval in intervals if interval]
    covered = 100 * np.mean([low <= truth <= high for low, high in given])
    slack = SLACK * math.sqrt(EXPERIMENTS / len(given))
    work = f"Simulated: {work} covers {truth:.3g} (given in {len(given)} of {len(intervals)})"
    return Figure(work, covered, "%", "nominal", 95, at_least=1 - slack / 0.95)


def identical_arms(noise, tasks, rng):
    where = f"identical arms, {tasks} tasks, noise {noise}"
    ones = experiments(rng, tasks, noise=noise, give_up=0.1)
    yield false_claims(f"{where}: any verdict", [claims_a_difference(p, rng) for p in ones])
    twos = experiments(rng, tasks, noise=noise, epochs=2)
    held_out = [fit_points(held_out_points(pairs), rng).has_trend for pairs in twos]
    yield false_claims(f"{where}: held-out slope", held_out)
    if tasks == 52:
        ones = experiments(rng, tasks, noise=noise)
        same_run = [fit_points(task_points(pairs), rng).has_trend for pairs in ones]
        yield false_claims(f"{where}: the paper's slope, one epoch", same_run, bounded=False)


def planted_effect(noise, rng):
    where = f"planted effect, 52 tasks, noise {noise}"
    design = {"noise": noise, "epochs": 2, **PLANTED}
    population = pairs_of(rng, tasks=VERY_MANY_TASKS, **design)
    points = held_out_points(population)
    x, y = np.log10(points["effort"]), np.log10(points["baseline_seconds"] / points["arm_seconds"])
    slope, intercept = np.polyfit(x, y, 1)
    means = task_points(population)
    time_ratio = np.exp(np.log(means["arm_seconds"] / means["baseline_seconds"]).mean())

    samples = experiments(rng, 52, **design)
    fits = [fit_points(held_out_points(pairs), rng) for pairs in samples]
    yield coverage(f"{where}: held-out slope", [fit.slope_ci for fit in fits], slope)
    break_evens = [fit.break_even_ci for fit in fits]
    yield coverage(f"{where}: break-even", break_evens, 10 ** (-intercept / slope))
    times = [weigh(pairs, MEASURES["time"], 0.05, rng).interval for pairs in samples]
    yield coverage(f"{where}: time ratio", times, time_ratio)


def measure():
    rng = np.random.default_rng(0)
    for noise in NOISES:
        for tasks in (12, 52):
            yield from identical_arms(noise, tasks, rng)
        yield from planted_effect(noise, rng)
