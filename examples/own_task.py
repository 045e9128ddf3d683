"""An ordinary Inspect task. `cairn run examples/own_task.py --model …` pairs our arms on it."""

from inspect_ai import Task, task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.scorer import match
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import python
from inspect_ai.util import sandbox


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


@solver
def powers_oracle() -> Solver:
    """Solves a sample as an agent would, so that `cairn validate` can prove the task."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        formula = state.input_text.removeprefix("Use python3 to compute ").removesuffix(".")
        state.output.completion = (
            await sandbox().exec(["python3", "-c", f"print({formula})"])
        ).stdout
        return state

    return solve
