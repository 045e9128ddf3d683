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


def make(recipes: Sequence[Recipe], facts: Mapping[str, Sequence[str]]) -> list[dict[str, Any]]:
    """The `question` and `answer` of each, with the `facts` wanted of its generator's metadata."""
    if not find_spec("reasoning_gym"):
        raise Refusal(
            "The reasoning-gym suite needs its library: pip install 'cairn-eval[reasoning-gym]', "
            "or in a checkout .venv/bin/pip install -e '.[reasoning-gym]'."
        )
    requests = [
        {"recipe": asdict(each), "facts": facts[each.generator], "seconds": SECONDS_TO_MAKE}
        for each in recipes
    ]
    given = json.dumps(requests).encode()
    made = _replies(subprocess.run(_COMMAND, input=given, capture_output=True, env=_environment()))
    if made and "error" in made[-1]:
        raise Refusal(f"{_in_words(recipes[len(made) - 1])}: {made[-1]['error']}.")
    if len(made) < len(recipes):
        raise Refusal(
            f"{_in_words(recipes[len(made)])}: one problem took over {SECONDS_TO_MAKE} s to make. "
            "Choose a lower difficulty."
        )
    return made


async def verify(answers: Sequence[tuple[Recipe, str]]) -> list[bool]:
    """Whether the library gives each full marks. One that breaks or stalls its scorer is wrong."""
    verdicts: list[bool] = []
    while rest := answers[len(verdicts) :]:
        requests = [
            {"recipe": asdict(recipe), "answer": answer, "seconds": SECONDS_TO_CHECK}
            for recipe, answer in rest
        ]
        ended = await anyio.run_process(
            _COMMAND, input=json.dumps(requests).encode(), check=False, env=_environment()
        )
        for reply in _replies(ended):
            if "error" in reply:
                raise RuntimeError(f"reasoning-gym could not check an answer: {reply['error']}")
            verdicts.append(reply["is_right"])
        if len(verdicts) < len(answers):
            verdicts.append(False)
    return verdicts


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
