"""Short ways to say which tasks and arms to run: ranges, samples and sweeps."""

import re
from collections.abc import Iterator, Sequence
from random import Random

_RANGE = re.compile(r"(.*?)(\d{1,9})\s*\.\.\s*\1?(\d{1,9})", re.IGNORECASE)
LONGEST_RANGE = 100_000


def with_ranges_spelled_out(ids: Sequence[str]) -> tuple[str, ...]:
    """`p-08..10` and `p-08..p-10` are both `p-08`, `p-09` and `p-10`."""
    return tuple(each for id in ids for each in _ids_in(id))


def _ids_in(id: str) -> Iterator[str]:
    match = _RANGE.fullmatch(id)
    if not match:
        yield id
        return
    prefix, first, last = match.groups()
    if not 0 <= int(last) - int(first) < LONGEST_RANGE:
        raise ValueError(f"the range {id!r} must rise, by less than {LONGEST_RANGE:,}")
    yield from (f"{prefix}{n:0{len(first)}}" for n in range(int(first), int(last) + 1))


def place_in_shuffle(seed: int, suite: str, task: str) -> float:
    """A random order that depends on no other task, so a larger sample holds every smaller one."""
    return Random(repr((seed, (suite, task)))).random()
