"""A verdict in words and figures. The terminal, the tables and the page all show these."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..compare import Analysis
from ..stats.intervals import Interval
from ..stats.measures import MEASURES, Measure
from ..stats.verdicts import BLANKS, IN_DOUBT, Verdict
from . import wording

_MEANS = {
    "solve_rate": wording.percent,
    "score": wording.significant,
    "time": wording.duration,
    "finish_first": wording.percent,
    "critical_calls": wording.significant,
    "tokens": wording.tokens,
    "tokens_with_cancelled": wording.tokens,
    "cost": wording.dollars,
    "tokens_per_score": wording.tokens,
    "cost_per_score": wording.dollars,
}


@dataclass(frozen=True)
class Finding:
    key: str
    verdict: Verdict
    all_tasks: int
    lower_score_is_better: bool

    @property
    def measure(self) -> Measure:
        return MEASURES[self.key]

    @property
    def outcome(self) -> str:
        measure, outcome = self.measure, self.verdict.outcome
        if self.key == "score" and self.verdict.is_difference and self.lower_score_is_better:
            return "scores better" if outcome == "lower" else "scores worse"
        words = {"lower": measure.lower, "higher": measure.higher, "same": "about the same"}
        return (words | {"withheld": "no verdict"}).get(outcome, outcome)

    @property
    def is_better(self) -> bool:
        less_is_more = self.measure.is_ratio or (self.key == "score" and self.lower_score_is_better)
        return self.verdict.outcome == ("lower" if less_is_more else "higher")

    @property
    def effect(self) -> str:
        if self.verdict.estimate is None:
            return ""
        unit = " points" if self.measure.kind == "share" else ""
        return f"{self._number(self.verdict.estimate)}{unit}"

    @property
    def interval(self) -> str:
        if self.verdict.interval is None:
            return "too few solves" if self.measure.is_ratio else "too few tasks"
        return self._range(self.verdict.interval)

    @property
    def bounds(self) -> str:
        """Empty unless the provider's doings widen the interval enough to see."""
        text = self._range(self.verdict.bounds) if self.verdict.bounds else ""
        return "" if text == self.interval else text

    @property
    def doubt(self) -> str:
        """The bounds, where they are why there is no verdict."""
        is_why = self.verdict.withheld_because in (IN_DOUBT, BLANKS) and self.bounds
        return f"or as wide as {self.bounds}" if is_why else ""

    @property
    def means(self) -> tuple[str, str]:
        """The baseline's, and the arm's."""
        show, verdict = _MEANS[self.key], self.verdict
        return show(verdict.baseline_mean or 0), show(verdict.arm_mean or 0)

    @property
    def basis(self) -> str:
        """Empty if it rests on every task."""
        tasks = self.verdict.tasks
        return f"on {tasks:,} of {self.all_tasks:,} tasks" if 0 < tasks < self.all_tasks else ""

    @property
    def remark(self) -> str:
        """Why there is no verdict, or what would give one."""
        verdict = self.verdict
        if verdict.tasks_needed is None:
            return verdict.withheld_because or ""
        roughly = "about" if verdict.interval else "at least"
        epochs = f", or {verdict.epochs_needed:,} epochs" if verdict.epochs_needed else ""
        return f"needs {roughly} {verdict.tasks_needed:,} tasks{epochs}"

    @property
    def sentence(self) -> str:
        """The verdict, after its evidence."""
        bounds = f"; {self.doubt}" if self.doubt else ""
        evidence = f"{self.effect} ({self.interval}{bounds}) {self.basis}".strip()
        outcome = f"so it {self.outcome}" if self.verdict.is_difference else self.outcome
        remark = f": {self.remark}" if self.remark else ""
        return f"{self.measure.name.capitalize()}: {evidence}, {outcome}{remark}."

    def _range(self, interval: Interval) -> str:
        return " to ".join(map(self._number, interval))

    def _number(self, value: float) -> str:
        if self.measure.is_ratio:
            return wording.times(value)
        if self.measure.kind == "share":
            return wording.points(value)
        return f"{'+' if value >= 0 else ''}{wording.significant(value + 0.0)}"


def of(analysis: Analysis, verdicts: Mapping[str, Verdict]) -> dict[str, Finding]:
    """The verdicts worth showing: not those that no run has figures for, or that repeat another."""
    repeats = {"tokens_with_cancelled": verdicts["tokens_with_cancelled"] == verdicts["tokens"]}
    reversed_scale = analysis.scale[0] > analysis.scale[1]
    return {
        key: Finding(key, verdict, verdicts["solve_rate"].tasks, reversed_scale)
        for key, verdict in verdicts.items()
        if key not in analysis.unrecorded
        and not repeats.get(key)
        and (analysis.timed or not MEASURES[key].is_timed)
    }
