"""The `adaptive` arm."""

from math import inf

from ...harness.arm import arm
from ...harness.quantities import CountOrUnlimited, Seconds
from ...harness.run import Run
from ...harness.session import Budget
from ..cairn.dispatcher import Dispatcher
from ..team import PLANNER_SECONDS, WORKER_SECONDS, Team
from .opening import Opening
from .pacing import PacedReviews
from .reasoner import Reasoner
from .workers import Workers


@arm
async def adaptive(
    run: Run,
    *,
    start_direct: bool = True,
    split_on_request: bool = True,
    split_tokens: CountOrUnlimited = 100_000,
    carry_findings: bool = True,
    keep_working: bool = True,
    focused_workers: bool = True,
    continuing_reasoner: bool = True,
    paced_reviews: bool = True,
    plan_ahead: bool = True,
    refuse_duplicates: bool = True,
    intent_tokens: CountOrUnlimited = 500_000,
    worker_budget: Seconds = WORKER_SECONDS,
    planner_budget: Seconds = PLANNER_SECONDS,
) -> None:
    """Starts as Direct, and grows a graph only when the agent asks or has spent enough.

    Args:
        run: The run.
        start_direct: Begin with one session on the whole task, and not with the reasoner.
        split_on_request: Offer that session the tool `split`.
        split_tokens: What it may spend before the work is split anyway.
        carry_findings: Make a fact of what it has found.
        keep_working: Let its conversation go on, as a worker on the part that it chose.
        focused_workers: Show a worker the facts that its intent cites, and not the whole graph.
        continuing_reasoner: Keep the reasoner's conversation, and feed it only what changed.
        paced_reviews: Let results gather before a review, and waiting intents go first.
        plan_ahead: Let a review order the step that follows the open work, and save the next one.
        refuse_duplicates: Refuse an intent that repeats another.
        intent_tokens: What one worker may spend before it must report.
        worker_budget: How long one worker may work.
        planner_budget: How long one review may work.
    """
    team = Team(run, Budget(worker_budget, intent_tokens or inf), planner_budget)
    workers = Workers(team, focused=focused_workers)
    if start_direct:
        opening = Opening(team)
        first = await opening.work(offer_split=split_on_request, tokens=split_tokens or inf)
        facts = opening.publish(first) if carry_findings else []
        if keep_working and opening.kept_part:
            workers.take_on(first, opening.kept_part, facts)
    reasoner = Reasoner(
        team,
        continuing=continuing_reasoner,
        refuse_duplicates=refuse_duplicates,
        plan_ahead=plan_ahead,
    )
    if paced_reviews:
        paced = PacedReviews(run, reasoner.review)
        await Dispatcher(run, paced.review, workers.explore, paced.can_wait).dispatch()
    else:
        await Dispatcher(run, reasoner.review, workers.explore).dispatch()
