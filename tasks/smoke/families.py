"""Generates the smoke tasks. A task's id is its seed, so an id always gives the same task."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from textwrap import fill

from ...harness.errors import Refusal
from ...harness.inputs.settings import unknown

MAX_WIDTH = 256
MAX_NOTES = 10_000
NOTE_CHARACTERS = 4000
"""About 1,000 tokens, like a page of a file or a test's output, so that contexts really grow."""

_WORDS = """amber birch cedar delta ember fjord grove heron islet jasper kelp larch marsh nettle
otter pebble quartz reed spruce thistle umber vale willow yarrow""".split()  # noqa: SIM905
_FILLER = fill(" ".join(Random(0).choices(_WORDS, k=NOTE_CHARACTERS // 2)))


@dataclass(frozen=True)
class Problem:
    statement: str
    answer: str
    files: dict[str, str] = field(default_factory=dict)
    answer_in_files: bool = False


def _count_lines(random: Random) -> Problem:
    levels = random.choices(
        ["INFO", "WARN", "ERROR"], weights=[6, 2, 2], k=random.randint(600, 900)
    )
    return Problem(
        "How many lines of the file app.log contain the word ERROR? Submit the number.",
        str(levels.count("ERROR")),
        {"app.log": "".join(f"{level} {' '.join(random.sample(_WORDS, 3))}\n" for level in levels)},
    )


def _find_code(random: Random) -> Problem:
    code = random.randint(100_000, 999_999)
    pages = [[" ".join(random.sample(_WORDS, 6)) for _ in range(12)] for _ in range(30)]
    random.choice(pages)[random.randrange(12)] = f"passcode {code}"
    return Problem(
        "One file under the folder data has a line with the word passcode and a number. "
        "Submit that number.",
        str(code),
        {f"data/page{n:02d}.txt": "\n".join(lines) + "\n" for n, lines in enumerate(pages)},
        answer_in_files=True,
    )


def _power(random: Random) -> Problem:
    base, exponent = random.randint(11, 99), random.randint(200, 999)
    modulus = random.randint(100_000, 999_999)
    return Problem(
        f"Use python3 -c to print {base} ** {exponent} % {modulus}. Submit the number.",
        str(pow(base, exponent, modulus)),
    )


def _note(name: str, end: str) -> str:
    """A line that matters, and then a stretch of words that don't."""
    start = int(name.removeprefix("notes/"), 16) % NOTE_CHARACTERS
    return f"{name}: {end}\n{_FILLER[start:]}"[: NOTE_CHARACTERS - 1] + "\n"


def _branches(random: Random, width: int, depth: int) -> Problem:
    """`width` independent trails of `depth` notes: the critical path is one trail and the sum.

    As many trails again lead nowhere, so that collecting every last note gives a wrong sum.
    """
    names = iter(f"notes/{n:06x}" for n in random.sample(range(16**6), 2 * width * depth))
    files, starts, values = {}, [], []
    for _ in range(2 * width):
        trail = [next(names) for _ in range(depth)]
        starts.append(trail[0])
        values.append(random.randint(100_000, 999_999))
        ends = [f"next {name}" for name in trail[1:]] + [f"value {values[-1]}"]
        files |= {name: _note(name, end) for name, end in zip(trail, ends, strict=True)}
    trails = "\n".join(f"Trail {n + 1} starts at {start}" for n, start in enumerate(starts[:width]))
    return Problem(
        "The first line of each file in the folder notes names the next note of its trail, or ends "
        f"the trail with a value. Follow these trails of {depth} notes to their ends, and submit "
        f"the sum of their values.\n{trails}",
        str(sum(values[:width])),
        dict(sorted(files.items())),
        answer_in_files=width == 1,
    )


_EASY: dict[str, Callable[[Random], Problem]] = {
    "count-lines": _count_lines,
    "find-code": _find_code,
    "power": _power,
}


def generate(task_id: str) -> Problem:
    """The task `FAMILY` or `branches-WIDTHxDEPTH`. Adding `-N` gives another of the same kind."""
    family = re.sub(r"-\d+$", "", task_id)
    if family in _EASY:
        return _EASY[family](Random(task_id))
    if size := re.fullmatch(r"branches-([1-9]\d{0,8})x([1-9]\d{0,8})", family):
        width, depth = map(int, size.groups())
        if width > MAX_WIDTH or width * depth > MAX_NOTES:
            raise Refusal(
                f"{task_id} is too large: the width may be up to {MAX_WIDTH}, "
                f"and width times depth up to {MAX_NOTES:,}."
            )
        return _branches(Random(task_id), width, depth)
    raise Refusal(unknown("smoke task", task_id, [*_EASY, "branches-4x3"]))
