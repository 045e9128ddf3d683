"""The one way in which every team runs a session: in a slot, under a claim on the graph."""

import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ...graph.records import Intent
from ...harness.run import Run
from ...harness.session import Session

TRIES = 3
"""Sessions that may fail at one intent before it is dropped, and its planner hears of that."""
LEASE_SECONDS = math.inf
"""A lease frees the work of a holder that has died, and these holders die only with their run."""


@asynccontextmanager
async def claimed_session(
    run: Run,
    role: str,
    instructions: str,
    intent: Intent | None = None,
    continues: Session | None = None,
) -> AsyncIterator[Session]:
    """A session that holds the claim on `intent`, or with no intent on the review."""
    graph = run.graph
    opened = run.session(role, instructions, intent=intent and intent.id, continues=continues)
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


def is_open(run: Run, intent: Intent) -> bool:
    return run.graph.intent(intent.id).state == "open"


def drop_after_tries(run: Run, intent: Intent) -> None:
    if is_open(run, intent):
        run.graph.drop_intent(intent.id, f"{TRIES} sessions ended without concluding it.")
