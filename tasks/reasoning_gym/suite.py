"""The `reasoning-gym` suite."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import yaml
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from pydantic import Field

from ...harness.errors import Refusal
from ...harness.inputs.settings import Arguments, Settings, normal_key, unknown
from ...harness.sandboxes.choose import isolate
from ...harness.sandboxes.quota import Quota
from ...harness.templates import Prompts
from .forms import is_same
from .library import Recipe, make
from .submission import split_answers

MAX_PROBLEMS = 100_000


class _Choices(Settings):
    difficulty: Annotated[int, Field(ge=0)] | None = None
    seed: int
    count: Annotated[int, Field(ge=1)]
    width: Annotated[int, Field(ge=1, le=100)]
    settings: Arguments


@task
def reasoning_gym(
    *,
    generator: str | Sequence[str] = "chain_sum",
    difficulty: int | None = None,
    seed: int = 0,
    count: int = 20,
    width: int = 1,
    settings: Mapping[str, Any] | None = None,
    sandbox: str = "bwrap",
) -> Task:
    """Tasks of several independent problems each, made on the spot by reasoning-gym."""
    c = _Choices.of(
        {
            "difficulty": difficulty,
            "seed": seed,
            "count": count,
            "width": width,
            "settings": settings,
        }
    )
    table = yaml.safe_load(Path(__file__).with_name("generators.yaml").read_text())
    forms = {name: form for form, names in table.items() for name in names}
    names = [
        normal_key(n) for n in (generator.split(",") if isinstance(generator, str) else generator)
    ]
    for name in names:
        if name not in forms:
            raise Refusal(unknown("generator", name, forms))
    recipes = [
        Recipe(names[n % len(names)], c.difficulty, c.settings, _seed(c.seed, c.width, n))
        for n in range(c.count * c.width)
    ]
    made = make(recipes, dict.fromkeys(names, ()))
    samples = []
    for n in range(c.count):
        part = slice(n * c.width, (n + 1) * c.width)
        samples.append(
            Sample(
                id=f"w{c.width}-{n + 1}",
                input=Prompts(__file__).render(
                    "task", questions=[each["question"].strip() for each in made[part]]
                ),
                target=json.dumps([each["answer"] for each in made[part]]),
                metadata={"forms": [forms[each.generator] for each in recipes[part]]},
            )
        )
    return Task(
        dataset=samples, scorer=share_right(), sandbox=isolate(None, kind=sandbox, quota=Quota())
    )


def _seed(seed: int, width: int, number: int) -> int:
    """The library's own seeds n and n + 1 share all their problems but one."""
    return int.from_bytes(hashlib.sha256(f"{seed} {width} {number}".encode()).digest()[:4]) >> 1


@scorer(metrics=[mean()])
def share_right() -> Scorer:
    """The share of a task's problems that are answered rightly."""

    async def score(state: TaskState, target: Target) -> Score:
        references = json.loads(target.text)
        answers = split_answers(state.output.completion, len(references))
        marks = list(map(is_same, state.metadata["forms"], answers, references))
        missed = [str(number) for number, is_right in enumerate(marks, 1) if not is_right]
        explanation = f"Missed: {', '.join(missed)}." if missed else ""
        return Score(value=sum(marks) / len(marks), explanation=explanation)

    return score


@solver
def reasoning_gym_oracle() -> Solver:
    """Submits the library's answers, in the format that the task asks for."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        answers = enumerate(json.loads(state.target.text), 1)
        state.output.completion = "\n".join(f"{number}: {answer}" for number, answer in answers)
        return state

    return solve
