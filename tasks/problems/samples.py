"""Turns problems into what an Inspect task is made of."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import astuple

from inspect_ai.dataset import Sample

from .reader import Problem


def to_sample(problem: Problem, instructions: str) -> Sample:
    return Sample(
        id=problem.id,
        input=f"{problem.statement}\n\n{instructions}",
        target=problem.answer,
        metadata={"answer_type": problem.answer_type, "tier": problem.tier},
    )


def describe(name: str, problems: Sequence[Problem]) -> dict[str, str]:
    """Which set was used. The hash is of what the problems say, not of how their file was saved."""
    content = json.dumps([astuple(problem) for problem in problems])
    return {"problems": name, "problems_sha256": hashlib.sha256(content.encode()).hexdigest()}
