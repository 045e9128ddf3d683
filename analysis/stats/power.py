"""What a design could detect, before it has run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, variance

from ...harness.record.rows import Row
from .intervals import detectable, fewest_tasks, unseen_share

_FEWEST_IN_A_PILOT = 5


@dataclass(frozen=True)
class Noise:
    """How two arms' runs of one task differ. The defaults are Terminal-Bench's noisiest agent's."""

    both_solve: float = 0.42
    one_solves: float = 0.15
    log_ratio_variance: float = 0.25


def noise_of(pilot: Sequence[Row], baseline: str) -> Noise | None:
    """None if too few of the pilot's pairs were solved by both arms."""
    scored = {row.key: row for row in pilot if row.status not in ("error", "refused")}
    pairs = [
        (theirs, ours)
        for key, ours in scored.items()
        if key.arm != baseline and (theirs := scored.get(key._replace(arm=baseline)))
    ]
    ratios: dict[str, list[float]] = {}
    for theirs, ours in pairs:
        times = [row.seconds - (row.lost_seconds or 0) for row in (theirs, ours)]
        if theirs.status == ours.status == "solved" and min(times) > 0:
            ratios.setdefault(ours.arm, []).append(math.log(times[1] / times[0]))
    variances = [variance(each) for each in ratios.values() if len(each) >= _FEWEST_IN_A_PILOT]
    if not variances:
        return None
    one_solves = fmean((a.status == "solved") != (b.status == "solved") for a, b in pairs)
    return Noise(sum(map(len, ratios.values())) / len(pairs), one_solves, max(variances))


def detectable_time_ratio(noise: Noise, tasks: int, epochs: int, alpha: float) -> float | None:
    """Found four times in five, if the effect is the same on every task."""
    effect = detectable(noise.log_ratio_variance / epochs, tasks * noise.both_solve, alpha)
    return None if effect is None else math.exp(effect)


def detectable_solve_rate(noise: Noise, tasks: int, epochs: int, alpha: float) -> float | None:
    """As `detectable_time_ratio`. The pairs that make the difference add noise of their own."""
    if tasks < fewest_tasks(alpha):
        return None
    for effect in (points / 100 for points in range(1, 100)):
        differing = noise.one_solves + effect * (1 - noise.one_solves)
        least = detectable((differing - effect**2) / epochs, tasks, alpha) or 0
        if effect >= max(least, unseen_share(tasks, 0.1)):
            return effect
    return 1
