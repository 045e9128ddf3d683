"""What a task's own solver must do without, while arms work in its place."""

import math

from inspect_ai._util.registry import registry_params
from inspect_ai.scorer import Target
from inspect_ai.scorer._score import init_scoring_context
from inspect_ai.solver import Solver
from inspect_ai.util import registry_info
from inspect_ai.util._limit import message_limit_tree, time_limit_tree


def withhold_scores() -> None:
    """From here on `score()` gives this async task nothing, which ends Inspect's agents' tries."""
    init_scoring_context([], Target(""))


def lift_limits() -> None:
    """Let the calling solver wait for any time, and take a conversation of any length."""
    messages, time = message_limit_tree.get(), time_limit_tree.get()
    while messages:
        messages.limit, messages = None, messages.parent
    while time:
        time._cancel_scope.deadline, time = math.inf, time.parent


def is_plain_generate(solver: Solver) -> bool:
    """Whether this is Inspect's default, which sends the sample as it is and keeps the reply."""
    try:
        return registry_info(solver).name == "inspect_ai/generate" and not registry_params(solver)
    except ValueError:
        return False
