"""The Inspect task of every world. Each try at a run gets a ticket, by which the server knows it.

This file is copied beside the experiment. It imports nothing of ours, so any release can load it.
"""

from uuid import uuid4
from weakref import WeakKeyDictionary

from inspect_ai import Task, task
from inspect_ai.dataset import json_dataset
from inspect_ai.scorer import match
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver


@task
def placebo(samples: str) -> Task:
    return Task(
        dataset=json_dataset(samples),
        solver=[ticket(), generate()],
        scorer=match("exact"),
        sandbox="local",
    )


@solver
def ticket() -> Solver:
    # A try is one eval. Each racer in it is set up apart, but all are given the same `generate`.
    serials: WeakKeyDictionary[Generate, str] = WeakKeyDictionary()

    async def issue(state: TaskState, generate: Generate) -> TaskState:
        serial = serials.setdefault(generate, uuid4().hex)
        state.user_prompt.text += f"\nTicket {state.sample_id}/{serial}"
        return state

    return issue
