"""The `cairn` arm."""

from ...harness.arm import arm, roles
from ...harness.quantities import CountOrUnlimited, Seconds
from ...harness.run import Run
from ..team import CONCLUSION_SECONDS, PLANNER_SECONDS, WORKER_SECONDS
from .dispatcher import Dispatcher
from .reasoner import Reasoner
from .snapshots import Snapshots
from .worker import Worker


@arm
@roles("reasoner", "worker")
async def cairn(
    run: Run,
    *,
    review_budget: Seconds = PLANNER_SECONDS,
    worker_budget: Seconds = WORKER_SECONDS,
    conclusion_budget: Seconds = CONCLUSION_SECONDS,
    max_intents: CountOrUnlimited = None,
) -> None:
    """A reasoner turns facts into intents, and workers turn intents into facts.

    Args:
        run: The run.
        review_budget: How long one review may work.
        worker_budget: How long one worker may work.
        conclusion_budget: How long either then has to conclude.
        max_intents: How many intents one review may create.
    """
    snapshots = Snapshots(run, conclusion_budget)
    reasoner = Reasoner(run, snapshots, review_budget, max_intents)
    worker = Worker(run, snapshots, worker_budget)
    await Dispatcher(run, reasoner.review, worker.explore).dispatch()
