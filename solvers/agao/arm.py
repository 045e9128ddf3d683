"""The `agao` arm."""

from itertools import count, islice

from ...harness.arm import arm, roles
from ...harness.quantities import Count, CountOrUnlimited, Seconds
from ...harness.run import Run
from ...harness.session import Budget
from ...harness.templates import Prompts
from ..team import PLANNER_SECONDS, WORKER_SECONDS, Team
from ..team.errands import running_errands
from ..team.steps import Step
from .plan import Plan

PLANS_SHOWN = 3
"""A planner sees the results of as many steps as this many full plans have."""

_prompts = Prompts(__file__)


@arm
@roles("reasoner", "worker")
async def agao(
    run: Run,
    *,
    max_plans: CountOrUnlimited = None,
    max_steps: Count = 16,
    plan_tokens: Count = 3_000_000,
    worker_budget: Seconds = WORKER_SECONDS,
    planner_budget: Seconds = PLANNER_SECONDS,
) -> str:
    """A planner lays out a graph of steps, and attention gives each its turn and its tokens.

    Args:
        run: The run.
        max_plans: Plans to try. Each planner sees what the earlier plans found.
        max_steps: Steps in one plan.
        plan_tokens: What the steps of one plan share.
        worker_budget: How long one step may work.
        planner_budget: How long a planner may work.
    """
    team = Team(run, Budget(worker_budget), planner_budget, has_decider=True)
    instructions = _prompts.render("planner", max_steps=max_steps)
    done: list[Step] = []
    async with running_errands(team):
        for _ in islice(count(), max_plans):
            plan = Plan(team, max_steps, plan_tokens, worker_budget)
            await team.plan(instructions, _prompts.render("earlier", steps=done), plan.tools)
            await plan.execute()
            done = [*done, *plan.steps.values()][-PLANS_SHOWN * max_steps :]
    return "gave_up"
