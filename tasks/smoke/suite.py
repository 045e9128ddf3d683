"""The `smoke` suite."""

from collections.abc import Sequence

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from ...harness.sandboxes.choose import isolate
from ...harness.sandboxes.quota import Quota
from .families import generate

DEFAULT_TASKS = ("count-lines", "find-code", "power", "branches-2x2", "branches-5x6")


@task
def smoke(*, tasks: str | Sequence[str] = DEFAULT_TASKS, sandbox: str = "bwrap") -> Task:
    """Seeded tasks that are generated on the spot.

    Args:
        tasks: Their ids, such as `power`, `power-2` or `branches-12x20`.
        sandbox: The kind of sandbox.
    """
    problems = {
        id.lower(): generate(id.lower()) for id in ([tasks] if isinstance(tasks, str) else tasks)
    }
    return Task(
        dataset=[
            Sample(
                id=id,
                input=problem.statement,
                target=problem.answer,
                files=problem.files,
                metadata={"answer_in_files": problem.answer_in_files},
            )
            for id, problem in problems.items()
        ],
        scorer=smoke_checker(),
        sandbox=isolate(None, kind=sandbox, quota=Quota()),
    )


@scorer(metrics=[accuracy()])
def smoke_checker() -> Scorer:
    """Accepts exactly the answer, after trimming."""

    async def check(state: TaskState, target: Target) -> Score:
        answer = state.output.completion.strip()
        return Score(value=CORRECT if answer == target.text else INCORRECT, answer=answer)

    return check


@solver
def smoke_oracle() -> Solver:
    """Submits the known answer."""

    async def submit(state: TaskState, generate: Generate) -> TaskState:
        state.output = ModelOutput.from_content("oracle", state.target.text)
        return state

    return submit
