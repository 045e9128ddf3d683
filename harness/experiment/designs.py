"""Each size that an experiment has had. Someone may have looked at its verdicts at every one."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ..record.rows import RunKey
from .plan import all_runs
from .settings import Experiment

FEWEST_TASKS_FOR_A_VERDICT = 6

Design = dict[str, Any]
"""The `pairs` that were planned, and whether `until_decided` could stop short of them."""


def designs_with(
    experiment: Experiment, earlier: Sequence[Mapping[str, Any]], made: Collection[RunKey]
) -> list[Design]:
    """A folder's designs, once `experiment` is added to the runs that it has `made`."""
    pairs = len({key[:3] for key in (*made, *all_runs(experiment))})
    designs = [
        {"pairs": int(each["pairs"]), "until_decided": str(each["until_decided"]).lower() == "true"}
        for each in earlier or [{"pairs": len({key[:3] for key in made}), "until_decided": False}]
    ]
    could_stop = experiment.until_decided
    if len({key[:2] for key in made}) < FEWEST_TASKS_FOR_A_VERDICT:
        designs = []
    elif designs[-1]["pairs"] == pairs:
        could_stop |= designs.pop()["until_decided"]
    return [*designs, {"pairs": pairs, "until_decided": could_stop}]
