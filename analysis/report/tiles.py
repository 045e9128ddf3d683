"""The first screen's tiles: each of an arm's effects, drawn on a scale that all arms share."""

import math
from dataclasses import dataclass

from ..compare import Analysis
from . import findings
from .findings import Finding

_LEAST_REACH = {"share": 0.2, "score": 0, "solves": math.log(1.5), "price": math.log(1.5)}
_MOST_RATIO = math.log(50)


@dataclass(frozen=True)
class Tile:
    """Places are percentages of the tile's width. No difference is at 50."""

    finding: Finding
    estimate: float | None
    interval: list[float]
    bounds: list[float]


def tiles(analysis: Analysis) -> dict[str, list[Tile]]:
    found = {arm: findings.main(analysis, each) for arm, each in analysis.comparisons.items()}
    reach: dict[str, float] = {}
    for each in (finding for of_arm in found.values() for finding in of_arm.values()):
        verdict, least = each.verdict, _LEAST_REACH[each.measure.kind] or 1e-9
        values = [] if verdict.estimate is None else [verdict.estimate, *(verdict.interval or ())]
        sizes = [1.1 * abs(_linear(each, value)) for value in values]
        reach[each.key] = max(reach.get(each.key, least), *sizes, least)

    def tile(finding: Finding) -> Tile:
        def place(value: float) -> float:
            share = _linear(finding, value) / reach[finding.key]
            return round(50 + 48 * max(-1, min(share, 1)), 1)

        verdict = finding.verdict
        return Tile(
            finding,
            None if verdict.estimate is None else place(verdict.estimate),
            [place(end) for end in verdict.interval or ()],
            [place(end) for end in verdict.bounds or ()],
        )

    return {arm: [tile(each) for each in of_arm.values()] for arm, of_arm in found.items()}


def _linear(finding: Finding, value: float) -> float:
    if not finding.measure.is_ratio:
        return value
    return max(-_MOST_RATIO, min(math.log(value), _MOST_RATIO))
