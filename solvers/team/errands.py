"""Carries out a person's intents in the arms that have no dispatcher to do it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio

from ...graph.records import Change, Intent
from ...harness.templates import Prompts
from . import CONTROLLER, Job, Team

_prompts = Prompts(__file__)


@asynccontextmanager
async def running_errands(team: Team) -> AsyncIterator[None]:
    """Give each intent that a person adds to a worker, and tell every session its result."""

    async def run_errand(intent: Intent) -> None:
        await team.carry_out(intent, Job())
        if fact := team.result(intent):
            team.notices.post(_prompts.render("errand", intent=intent, fact=fact))

    def on_change(change: Change) -> None:
        if change.kind == "intent" and change.id:
            intent = team.graph.intent(change.id)
            if intent.creator != CONTROLLER:
                errands.start_soon(run_errand, intent)

    team.run.heeds.add("intent")
    unsubscribe = team.graph.subscribe(on_change)
    try:
        async with anyio.create_task_group() as errands:
            yield
    finally:
        unsubscribe()
