"""The control that separates coordination from merely running several agents."""

import re
from collections import Counter

import anyio

from ..harness.arm import arm, unshared
from ..harness.run import Run
from ..harness.session import Session
from ..harness.workplace import Workplace
from .notices import Notices

_MARKED_ANSWER = re.compile(r"\\boxed\{(.+)\}|\banswer\**:(.+)", re.IGNORECASE)


@arm
@unshared
async def race(run: Run) -> str:
    """One Direct in each slot, each in a sandbox of its own.

    Under `checked` the first accepted answer wins. Under `final` the racers' answers are votes.
    """
    notices = Notices(run)
    voters: list[Session] = []
    racing = len(run.places)

    async def racer(place: Workplace) -> None:
        nonlocal racing
        while not place.wrecked:
            async with run.session("direct", decides=False, place=place) as session:
                notices.catch_up(session)
                await session.work()
            if session.answer is not None:
                voters.append(session)
                break
        racing -= 1
        if voters:
            leader, lead = count_votes([str(voter.answer) for voter in voters])
            run.answers.choose(voters[leader])  # The cutoff may come before the other votes.
            if lead > racing:
                racers.cancel_scope.cancel()

    async with anyio.create_task_group() as racers:
        for place in run.places:
            racers.start_soon(racer, place)
    return "answered" if voters else "wrecked"


def count_votes(answers: list[str]) -> tuple[int, int]:
    """Where the commonest answer first occurs, and its lead in votes. A tie goes to the earlier."""
    votes = list(map(_vote, answers))
    (winner, most), *others = Counter(votes).most_common(2)
    return votes.index(winner), most - (others[0][1] if others else 0)


def _vote(answer: str) -> str:
    """Answers agree if they end in the same marked result, but for case, spacing and dressing."""
    marked = ["".join(groups) for groups in _MARKED_ANSWER.findall(answer)]
    if marked:
        return _vote(marked[-1])
    return " ".join(answer.casefold().split()).strip("$*` ").rstrip(".")
