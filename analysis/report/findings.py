"""A verdict in words and figures. The terminal, the tables and the page all show these."""

from dataclasses import dataclass

from ..compare import Analysis, Comparison
from ..stats.intervals import Interval
from ..stats.measures import MEASURES, PER_SCORE, Measure
from ..stats.verdicts import BLANKS, IN_DOUBT, Verdict
from . import wording

_FEW_SUITES = 4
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
    same_models: bool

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
    def is_unlike(self) -> bool:
        """Whether it sets one model's tokens against another's, where fewer need not be better."""
        return self.measure.spent.startswith("tokens") and not self.same_models

    @property
    def tone(self) -> str:
        """`better` or `worse`, or else the kind of outcome."""
        if self.is_unlike:
            return "withheld"
        if self.verdict.is_difference:
            return "better" if self.is_better else "worse"
        return self.verdict.outcome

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
            return "too few tasks"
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
        if self.is_unlike and verdict.outcome != "withheld":
            return "these are different models' tokens, and no measure of cost"
        if verdict.tasks_needed is None:
            return verdict.withheld_because or ""
        roughly = "about" if verdict.interval else "perhaps"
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
        return wording.signed(value)


def of(analysis: Analysis, comparison: Comparison, suite: str | None = None) -> dict[str, Finding]:
    """The verdicts worth showing: not those that no run has figures for, or that repeat another.

    Where any arms' models differ, dollars come first.
    """
    verdicts = comparison.verdicts if suite is None else comparison.verdicts_by_suite[suite]
    repeats = {"tokens_with_cancelled": verdicts["tokens_with_cancelled"] == verdicts["tokens"]}
    tasks, reversed_scale = verdicts["solve_rate"].tasks, analysis.scale[0] > analysis.scale[1]
    keys = sorted(
        verdicts, key=lambda key: len(analysis.models) < 2 or MEASURES[key].spent != "cost"
    )
    return {
        key: Finding(key, verdicts[key], tasks, reversed_scale, comparison.same_models)
        for key in keys
        if key not in analysis.unrecorded
        and not repeats.get(key)
        and (analysis.timed or not MEASURES[key].is_timed)
    }


def main(
    analysis: Analysis, comparison: Comparison, suite: str | None = None
) -> dict[str, Finding]:
    """`of`, with one price for tokens and one for dollars: of the score, if it comes in parts."""
    found = of(analysis, comparison, suite)
    lesser = {key for key, per_score in PER_SCORE.items() if per_score in found}
    return {k: each for k, each in found.items() if k not in {*lesser, "tokens_with_cancelled"}}


def leading(analysis: Analysis, comparison: Comparison, suite: str | None = None) -> list[Finding]:
    """`main`, with one measure of speed, and no tokens of unlike models."""
    lesser = ("finish_first", "critical_calls") if analysis.timed else ()
    found = main(analysis, comparison, suite).values()
    return [each for each in found if each.key not in lesser and not each.is_unlike]


def few_suites(comparison: Comparison) -> list[str]:
    """The suites, if there are several and they fit beside the verdicts on all the tasks."""
    suites = list(comparison.verdicts_by_suite)
    return suites if 1 < len(suites) <= _FEW_SUITES and not comparison.pairs.empty else []
