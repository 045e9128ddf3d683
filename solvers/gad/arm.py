"""The `gad` arm (arXiv 2610.39193)."""

from typing import Annotated

from pydantic import Field

from ...harness.arm import arm
from ...harness.quantities import Count, Seconds
from ...harness.run import Run
from ...harness.session import Budget
from ..errands import running_errands
from ..team import WORKER_SECONDS, Team
from .moves import Tree
from .node import Node

ROOT_GOAL = "Solve the whole task.\nAccepted when: submit_answer accepts your answer."


@arm
async def gad(
    run: Run,
    *,
    max_children: Count = 8,
    max_depth: Annotated[int, Field(ge=0)] = 3,
    max_routes: Count = 3,
    max_nodes: Count = 64,
    max_verifications: Count = 3,
    worker_budget: Seconds = WORKER_SECONDS,
) -> str:
    """A root agent starts on the whole task, and any agent may decompose its part on evidence.

    Args:
        run: The run.
        max_children: Subtasks in one decomposition.
        max_depth: Levels of subtasks below the root. 0 switches decomposition off.
        max_routes: Decompositions by one node.
        max_nodes: Subtasks in the whole run.
        max_verifications: Reviews of one node's results. All but the last allow a repair.
        worker_budget: How long a subtask's session or a review may work.
    """
    team = Team(run, Budget(worker_budget))
    tree = Tree(max_children, max_depth, max_routes, max_verifications, max_nodes)
    async with running_errands(team):
        await Node(team, tree, ROOT_GOAL, depth=0).solve([])
    return "gave_up"
