"""Puts one submission to a task's checker, with no agent and no run."""

from dataclasses import dataclass

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelName
from inspect_ai.scorer import Target
from inspect_ai.solver import TaskState

from ..inspect_compat.scoring import mark_choices
from .checker import Checker, Marks, put_answer
from .scale import Scale

NO_MODEL = "none/none"


@dataclass(frozen=True)
class Grade:
    accepted: bool
    score: str
    """The value that each of the task's scorers gave."""
    reason: str
    """The checker's explanation, if it gave one."""
    needs_review: bool


async def grade(task: Task, sample: Sample, submission: str, scale: Scale | None = None) -> Grade:
    """The verdict on `submission`. A failure on our side is raised, never called incorrect."""
    state = TaskState(
        model=ModelName(NO_MODEL),
        sample_id=1 if sample.id is None else sample.id,
        epoch=1,
        input=sample.input,
        messages=[],
        target=Target(sample.target),
        choices=sample.choices,
        metadata=sample.metadata,
    )
    put_answer(state, [], submission)
    mark_choices(state)
    return await check(task, state, scale or Scale())


async def check(task: Task, state: TaskState, scale: Scale) -> Grade:
    """The verdict on the submission in `state.output`. A run would give the same."""
    marks = Marks(await Checker(task.scorer).scores(state))
    verdict = marks.event(state.output.completion, scale)
    return Grade(
        accepted=verdict.accepted,
        score=", ".join(str(score.value) for score in marks.scores.values()),
        reason=marks.explanation,
        needs_review=bool(verdict.review),
    )
