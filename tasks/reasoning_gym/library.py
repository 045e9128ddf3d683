"""Asks reasoning-gym for problems and verdicts, in a process apart.

There its sets have one order whatever this process's hash seed, and its time can be limited.
"""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from typing import Any

import anyio

from ...harness.errors import Refusal
from .generators import usable

SECONDS_TO_MAKE = 20
"""Of CPU time, for each problem."""
SECONDS_TO_CHECK = 3 * SECONDS_TO_MAKE
"""A check makes its problem again, perhaps on a busier machine."""

_COMMAND = (sys.executable, "-P", "-m", f"{__package__}.generating")


@dataclass(frozen=True)
class Recipe:
    """All that decides a problem."""

    generator: str
    difficulty: int | None
    settings: Mapping[str, Any]
    seed: int


@dataclass(frozen=True)
class Problem:
    recipe: Recipe
    question: str
    answers: list[str]
    """Each is right."""


def make(recipes: Sequence[Recipe]) -> list[Problem]:
    if not find_spec("reasoning_gym"):
        raise Refusal(
            "The reasoning-gym suite needs an extra. Run: pip install 'cairn-eval[reasoning-gym]'"
        )
    asked = json.dumps([_request(each, SECONDS_TO_MAKE) for each in recipes]).encode()
    made = _replies(subprocess.run(_COMMAND, input=asked, capture_output=True, env=_environment()))
    if made and "error" in made[-1]:
        raise Refusal(f"{_in_words(recipes[len(made) - 1])}: {made[-1]['error']}.")
    if len(made) < len(recipes):
        raise Refusal(
            f"{_in_words(recipes[len(made)])}: one problem took over {SECONDS_TO_MAKE} s to make. "
            "Choose a lower difficulty."
        )
    return [Problem(recipe, **each) for recipe, each in zip(recipes, made, strict=True)]


async def verify(answers: Sequence[tuple[Recipe, str]]) -> list[bool]:
    """Whether the library's scorer passes each. One that breaks or stalls it is wrong."""
    scores: list[float] = []
    while rest := answers[len(scores) :]:
        requests = [_request(recipe, SECONDS_TO_CHECK) | {"answer": text} for recipe, text in rest]
        ended = await anyio.run_process(
            _COMMAND, input=json.dumps(requests).encode(), check=False, env=_environment()
        )
        for reply in _replies(ended):
            if "error" in reply:
                raise RuntimeError(f"reasoning-gym could not check an answer: {reply['error']}")
            scores.append(reply["score"])
        if len(scores) < len(answers):
            scores.append(0)
    marks = (usable()[recipe.generator].pass_mark or 1 for recipe, _ in answers)
    return [score >= mark for score, mark in zip(scores, marks, strict=True)]


def _request(recipe: Recipe, seconds: float) -> dict[str, Any]:
    rules = asdict(usable()[recipe.generator])
    return {"recipe": asdict(recipe), "rules": rules, "seconds": seconds}


def _environment() -> dict[str, str]:
    return os.environ | {"PYTHONHASHSEED": "0", "MPLBACKEND": "agg"}


def _replies(ended: "subprocess.CompletedProcess[bytes]") -> list[dict[str, Any]]:
    if ended.returncode not in (0, -signal.SIGPROF):
        last_words = ended.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise RuntimeError(f"reasoning-gym ended with code {ended.returncode}: {last_words}")
    return [json.loads(line) for line in ended.stdout.splitlines()]


def _in_words(recipe: Recipe) -> str:
    level = "" if recipe.difficulty is None else f" at difficulty {recipe.difficulty}"
    return f"The generator {recipe.generator}{level}"
