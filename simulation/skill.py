"""What the scripted model can do on a smoke task. Every role of every arm has just this skill.

A task has independent parts, each found by running one command a reply. Whoever sees every
part's result can add them up. Nothing is known that the request does not show.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from .request import Call, Request, call

_ONE_COMMAND = {
    r"lines of the file (\S+) contain the word (\w+)": "grep -c {1} {0}",
    r"under the folder (\S+) has a line with the word (\w+)": "grep -rh {1} {0} | cut -d' ' -f2",
    r"(?:compute|to print) ([\w(), *%]+)": "python3 -c 'print({0})'",
}


class Skill:
    def __init__(self, request: Request) -> None:
        self.request = request
        self._trails = {
            int(part): start
            for part, start in re.findall(r"Trail (\d+) starts at (\S+)", request.task)
        }
        self._command = next(
            (
                command.format(*match.groups())
                for pattern, command in _ONE_COMMAND.items()
                if (match := re.search(pattern, request.task))
            ),
            None,
        )
        self.parts = list(self._trails) or ([1] if self._command else [])
        """Empty when the task is not one that it knows."""

    @cached_property
    def results(self) -> dict[int, int]:
        """Each part's result, as far as the request shows it or the commands that lead to it."""
        results = {part: int(value) for part, value in reported(self.request.text).items()}
        for part in self._trails:
            if (end := self._follow(part)).isdigit():
                results[part] = int(end)
        for output in self.request.results("bash"):
            if found := re.fullmatch(r"\s*(\d+)\s*", output):
                results[1] = int(found[1])
        return results

    @property
    def missing(self) -> list[int]:
        return [part for part in self.parts if part not in self.results]

    def step(self, part: int) -> Call:
        """The next command towards `part`'s result."""
        return call("bash", command=self._command or f"cat {self._follow(part)}")

    def advance(self, parts: Iterable[int]) -> list[Call]:
        """The next command towards `parts`, unless they are done or there is no shell."""
        todo = [part for part in parts if part not in self.results]
        return [self.step(todo[0])] if todo and self.request.offers("bash") else []

    def submit(self) -> Call:
        return call("submit_answer", answer=str(sum(self.results[part] for part in self.parts)))

    def report(self, parts: Iterable[int]) -> str:
        """The results that it has among `parts`, in the words that `reported` reads."""
        found = [f"Part_{part}={self.results[part]}." for part in parts if part in self.results]
        return " ".join(found) or "No result yet."

    @cached_property
    def _notes(self) -> dict[str, str]:
        return dict(re.findall(r"(notes/\w+): (?:next|value) ([\w/]+)", self.request.text))

    def _follow(self, part: int) -> str:
        """The trail's value, or its first note not yet read."""
        place = self._trails[part]
        while place in self._notes:
            place = self._notes[place]
        return place


def reported(text: str) -> dict[int, str]:
    return {int(part): value for part, value in re.findall(r"Part_(\d+)=(\d+)", text)}


def assignment(*parts: int) -> str:
    """Parts as a piece of work, in the words that `assigned` reads."""
    return " ".join(f"Find the result of part_{part}." for part in parts)


def shares(parts: Sequence[int], limit: int) -> list[str]:
    """`parts` dealt out into at most `limit` assignments."""
    return [assignment(*parts[first::limit]) for first in range(min(len(parts), limit))]


def assigned(text: str) -> list[int]:
    return [int(part) for part in re.findall(r"result of part_(\d+)", text)]
