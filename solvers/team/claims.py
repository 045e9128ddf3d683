"""The one way in which every team runs a session: in a slot, under a claim on the graph."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ...graph.records import Intent
from ...graph.tools import MAX_TEXT_LENGTH
from ...harness.run import Run
from ...harness.session import Session
from ...harness.templates import Prompts
from ...harness.toolbox import SUBMIT

TRIES = 3
"""Sessions that may fail at one intent before it is dropped, and its planner hears of that."""
LEASE_SECONDS = math.inf
"""A lease frees the work of a holder that has died, and these holders die only with their run."""

_prompts = Prompts(__file__)


@asynccontextmanager
async def claimed_session(
    run: Run,
    role: str,
    instructions: str,
    intent: Intent | None = None,
    continues: Session | None = None,
    *,
    decides: bool = True,
) -> AsyncIterator[Session]:
    """A session that holds the claim on `intent`, or with no intent on the review.

    Under `final`, one that doesn't decide is told that its answer is only a finding.
    """
    graph = run.graph
    checks = role == "verifier"
    if run.is_final and not (decides or checks):  # A verifier is told to give no answer.
        instructions = f"{instructions}\n{_prompts.render('finding')}".strip()
    opened = run.session(
        role,
        instructions,
        intent=intent and intent.id,
        continues=continues,
        decides=decides,
        supports=intent is None or checks,
    )
    async with opened as session:
        if intent is None:
            session.claim = graph.claim_review(session.id, LEASE_SECONDS)
        elif is_open(run, intent):
            session.claim = graph.claim_intent(intent.id, session.id, LEASE_SECONDS)
        else:  # It ended while the session waited for its slot.
            session.drop()
        try:
            yield session
        finally:
            # When the run ends, the graph keeps showing who was working on what.
            if session.claim and run.end_reason is None:
                graph.release(session.claim)


def pass_on_answer(session: Session, intent: Intent) -> None:
    """Within a worker's `claimed_session`: conclude its intent with the answer that it gave."""
    if session.answer is not None and session.run.graph.intent(intent.id).unfinished:
        proposes = "It proposes this answer to the whole task"
        finding = f"{proposes if session.calls[SUBMIT] else 'It only replied'}: {session.answer}"
        session.run.graph.conclude(intent.id, finding[:MAX_TEXT_LENGTH], session.id)


def is_open(run: Run, intent: Intent) -> bool:
    return run.graph.intent(intent.id).state == "open"


def drop_after_tries(run: Run, intent: Intent) -> None:
    if is_open(run, intent):
        run.graph.drop_intent(intent.id, f"{TRIES} sessions ended without concluding it.")
