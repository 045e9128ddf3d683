"""The `cairn` arm."""

from ...harness.arm import arm
from ...harness.quantities import CountOrUnlimited, Seconds
from ...harness.run import Run
from .dispatcher import Dispatcher
from .roles import Roles


@arm
async def cairn(
    run: Run,
    *,
    review_budget: Seconds = 5 * 60,
    worker_budget: Seconds = 30 * 60,
    conclusion_budget: Seconds = 2 * 60,
    max_intents: CountOrUnlimited = None,
) -> str:
    """A reasoner turns facts into intents, and workers turn intents into facts.

    Args:
        run: The run.
        review_budget: How long one review may work.
        worker_budget: How long one worker may work.
        conclusion_budget: How long either then has to conclude.
        max_intents: How many intents one review may create.
    """
    roles = Roles(run, review_budget, worker_budget, conclusion_budget, max_intents)
    return await Dispatcher(run, roles.review, roles.explore).dispatch()
