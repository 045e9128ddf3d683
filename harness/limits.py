"""What a run may use. Every arm of a pair gets the same."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, FiniteFloat, model_validator

from .errors import Refusal
from .inputs.settings import Settings
from .quantities import Count, CountOrUnlimited, DollarsOrUnlimited, Seconds
from .scoring.scale import Scale

Slots = Annotated[int, Field(ge=1, le=256)]
Scoring = Annotated[
    Literal["checked", "final"], BeforeValidator(lambda value: str(value).strip().lower())
]

_CHECKED_SUITES = ("smoke", "frontiermath", "cybench")


def _pair(value: object) -> object:
    parts = value.split(",") if isinstance(value, str) else value
    if not isinstance(parts, list | tuple) or len(parts) != 2:
        raise ValueError("write it as WORST,BEST, such as 1,10")
    return parts


class Limits(Settings):
    slots: Slots = 6
    """Sessions that may work at once."""
    cutoff: Seconds = 5 * 3600
    attempts: CountOrUnlimited = 20
    """Answers that the run's sessions may submit between them."""
    lives: Count = 20
    """Sessions in a row that may do nothing new. A run has at least one for each slot."""
    run_tokens: CountOrUnlimited = None
    run_dollars: DollarsOrUnlimited = None
    scoring: Scoring | None = None
    """By default each suite's own way."""
    score: str | None = None
    """Which of a task's scores counts."""
    score_range: Annotated[tuple[FiniteFloat, FiniteFloat], BeforeValidator(_pair)] | None = None
    """The worst score and the best."""
    threshold: FiniteFloat | None = None
    """The score from which an answer is accepted. By default the best."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.score_range and self.score_range[0] == self.score_range[1]:
            raise ValueError("score_range: the worst score and the best must differ")
        if self.scoring == "final" and self._asks_for_attempts:
            raise ValueError("attempts: under `final` scoring a run has one answer")
        return self

    @property
    def scale(self) -> Scale:
        scale = Scale(self.score, self.score_range, self.threshold)
        if not 0 < scale.share(scale.pass_mark) <= 1:
            raise Refusal(
                f"threshold: {scale.pass_mark:g} must be better than the worst score, "
                f"{scale.worst:g}, and no better than the best, {scale.best:g}. "
                "For another scale, give --score-range WORST,BEST."
            )
        return scale

    def scoring_of(self, suite: str, its_own: Scoring | None = None) -> Scoring:
        """How the suite of this name is scored."""
        is_papers = suite.lower().removeprefix("cairn_eval/") in _CHECKED_SUITES
        default = "checked" if is_papers or self._asks_for_attempts else "final"
        return self.scoring or its_own or default

    @property
    def _asks_for_attempts(self) -> bool:
        return "attempts" in self.model_fields_set and self.attempts != 1
