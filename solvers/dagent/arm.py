"""The `dagent` arm: evaluate, then grow."""

import anyio

from ...harness.arm import arm
from ...harness.quantities import Count, Seconds
from ...harness.run import Run
from ...harness.session import Budget
from ..errands import running_errands
from ..team import PLANNER_SECONDS, WORKER_SECONDS, Team
from .executor import execute
from .planner import Planner


@arm
async def dagent(
    run: Run,
    *,
    max_batches: Count = 30,
    max_batch_size: Count = 12,
    worker_budget: Seconds = WORKER_SECONDS,
    planner_budget: Seconds = PLANNER_SECONDS,
) -> str:
    """One planner grades the last batch of nodes and emits the next, until a lone answer node.

    Args:
        run: The run.
        max_batches: Batches in the run. The last can only be the answer node.
        max_batch_size: Nodes in one batch.
        worker_budget: How long one node may work.
        planner_budget: How long the planner may work on one batch.
    """
    team = Team(run, Budget(worker_budget), planner_budget)
    planner = Planner(team, max_batch_size)
    async with running_errands(team):
        for number in range(1, max_batches + 1):
            batch = await planner.next_batch(is_last=number == max_batches)
            if not batch:
                return "no_progress"
            async with anyio.create_task_group() as barrier:
                for node in batch:
                    barrier.start_soon(execute, team, node.intent)
            if batch[0].is_answer:
                break
    return "gave_up"
