"""Puts one submission to a task's checker, with no agent and no run."""

from dataclasses import dataclass

from inspect_ai import Task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ModelName, ModelOutput
from inspect_ai.scorer import Target
from inspect_ai.solver import TaskState

from .answers import checker_of, reaches
from .review import needs_review

NO_MODEL = "none/none"


@dataclass(frozen=True)
class Grade:
    accepted: bool
    score: str
    """The value that each of the task's scorers gave."""
    reason: str
    """The checker's explanation, if it gave one."""
    needs_review: bool


async def grade(task: Task, sample: Sample, submission: str, threshold: float = 1.0) -> Grade:
    """The verdict on `submission`. A failure on our side is raised, never called incorrect."""
    state = TaskState(
        model=ModelName(NO_MODEL),
        sample_id=1 if sample.id is None else sample.id,
        epoch=1,
        input=sample.input,
        messages=[ChatMessageAssistant(content=submission)],
        target=Target(sample.target),
        output=ModelOutput.from_content(NO_MODEL, submission),
        metadata=sample.metadata,
    )
    return await check(task, state, threshold)


async def check(task: Task, state: TaskState, threshold: float) -> Grade:
    """The verdict on the submission in `state.output`. A run would give the same."""
    scores = await checker_of(task)(state)
    reasons = [score.explanation for score in scores if score.explanation]
    return Grade(
        accepted=reaches(scores, threshold),
        score=", ".join(str(score.value) for score in scores),
        reason="; ".join(reasons),
        needs_review=any(map(needs_review, scores)),
    )
