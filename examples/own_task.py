"""An ordinary Inspect task. `cairn run examples/own_task.py --model …` pairs our arms on it."""

from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from inspect_ai.tool import python


@task
def powers() -> Task:
    return Task(
        dataset=[
            Sample("Use python3 to compute pow(7, 222, 1009).", target=str(pow(7, 222, 1009))),
            Sample("Use python3 to compute pow(3, 500, 7919).", target=str(pow(3, 500, 7919))),
        ],
        solver=react(prompt="You are a careful calculator.", tools=[python()]),
        scorer=match("exact"),
        sandbox="local",
    )
