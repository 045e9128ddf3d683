"""The `adaptive` arm."""

from math import inf

from ...harness.arm import arm, roles
from ...harness.quantities import Count, CountOrUnlimited, Seconds
from ...harness.run import Run
from ...harness.session import Budget
from ..cairn.dispatcher import Dispatcher
from ..team import PLANNER_SECONDS, WORKER_SECONDS, Team
from .lone_work import LoneWork
from .pacing import PacedReviews
from .reasoner import Reasoner
from .workers import Workers

# The paper found a team faster on tasks that take Direct over 1.24M tokens, resent ones included.
# A conversation that grows by 2,000 tokens a step has sent that many after 35 steps.
BREAK_EVEN_STEPS = 35
BREAK_EVEN_NEW_TOKENS = 70_000


@arm
@roles("direct", "reasoner", "worker")
async def adaptive(
    run: Run,
    *,
    start_direct: bool = True,
    split_on_request: bool = True,
    split_steps: Count = BREAK_EVEN_STEPS,
    split_tokens: CountOrUnlimited = BREAK_EVEN_NEW_TOKENS,
    carry_findings: bool = True,
    keep_working: bool = True,
    focused_workers: bool = True,
    continuing_reasoner: bool = True,
    paced_reviews: bool = True,
    plan_ahead: bool = True,
    refuse_duplicates: bool = True,
    intent_tokens: CountOrUnlimited = 200_000,
    worker_budget: Seconds = WORKER_SECONDS,
    planner_budget: Seconds = PLANNER_SECONDS,
) -> None:
    """Starts as Direct, and grows a team only on a task that is long enough to pay for one.

    Args:
        run: The run.
        start_direct: Begin with one session on the whole task, and not with the reasoner.
        split_on_request: Let that session ask for a team, with the tool `split`.
        split_steps: How many steps it is told must remain before it asks.
        split_tokens: The new tokens, written or read, after which the work is split anyway.
        carry_findings: Make a fact of what it has found.
        keep_working: Let its conversation go on, as a worker on the part that it chose.
        focused_workers: Show a worker the facts that its intent cites, and not the whole graph.
        continuing_reasoner: Keep the reasoner's conversation, and feed it only what changed.
        paced_reviews: Let results gather before a review, and waiting intents go first.
        plan_ahead: Let a review order the step that follows the open work, and save the next one.
        refuse_duplicates: Refuse an intent that repeats another.
        intent_tokens: The new tokens after which a worker must report.
        worker_budget: How long one worker may work.
        planner_budget: How long one review may work.
    """
    team = Team(
        run,
        Budget(worker_budget, new_tokens=intent_tokens or inf),
        planner_budget,
        has_decider=True,
    )
    workers = Workers(team, focused=focused_workers)
    steps = split_steps if split_on_request else None
    lone_work = LoneWork(team, steps=steps, new_tokens=split_tokens)
    hand_over = await lone_work.work() if start_direct else None
    if hand_over:
        workers.take_over(hand_over, carry_findings=carry_findings, keep_working=keep_working)
    reasoner = Reasoner(
        team,
        continuing=continuing_reasoner,
        refuse_duplicates=refuse_duplicates,
        plan_ahead=plan_ahead,
    )
    if paced_reviews:
        paced = PacedReviews(run, reasoner.review)
        if hand_over and hand_over.other_parts and keep_working:
            paced.count_as_reviewed(hand_over.seconds_a_reply)
        await Dispatcher(run, paced.review, workers.explore, paced.can_wait).dispatch()
    else:
        await Dispatcher(run, reasoner.review, workers.explore).dispatch()
