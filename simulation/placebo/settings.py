"""The benchmark's settings."""

from typing import Annotated

from pydantic import Field

from ...harness.experiment.settings import Names
from ...harness.inputs.settings import Settings
from ...harness.quantities import Seconds

BASELINE = "direct"


class PlaceboSettings(Settings):
    arms: Names = ("race", "subagents", "cairn", "adaptive", "gad", "dagent", "reactnet", "agao")
    loop: str | None = None
    worlds: Names | None = None
    seed: int = 0
    size: Annotated[float, Field(gt=0, le=100)] = 1
    """Multiplies each world's number of tasks."""
    cutoff: Annotated[Seconds, Field(ge=5)] = 30
    """Of the worlds that play against the clock."""
