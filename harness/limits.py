"""What a run may use. Every arm of a pair gets the same."""

from typing import Annotated

from pydantic import Field

from .inputs.settings import Settings
from .quantities import Count, CountOrUnlimited, DollarsOrUnlimited, Seconds

Slots = Annotated[int, Field(ge=1, le=256)]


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
    threshold: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1.0
    """The score from which an answer is accepted."""
