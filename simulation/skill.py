"""What the scripted model can do on a smoke task. Every role of every arm has just this skill.

A task has independent parts. Each is a chain of commands, so a reply can run the next command of
every part, and no more. Whoever sees every part's result adds them up. Nothing is known that the
request does not show.
"""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from .request import Call, Request, call

NO_RESULT = "No result yet."
MOST_COMMANDS = 60
"""In one reply, so that its thought fits the 64,000 tokens that a real reply may have."""

_ONE_COMMAND = {
    r"lines of the file (\S+) contain the word (\w+)": "grep -c {1} {0}",
    r"under the folder (\S+) has a line with the word (\w+)": "grep -rh {1} {0} | cut -d' ' -f2",
    r"(?:compute|to print) ([\w(), *%]+)": "python3 -c 'print({0})'",
}


class _Progress(NamedTuple):
    notes_read: int
    place: str
    """The trail's value, or its first note not yet read."""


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
        for part, (_, place) in self._progress.items():
            if place.isdigit():
                results[part] = int(place)
        for output in self.request.results("bash"):
            if found := re.fullmatch(r"\s*(\d+)\s*", output):
                results[1] = int(found[1])
        return results

    @property
    def missing(self) -> list[int]:
        return [part for part in self.parts if part not in self.results]

    @property
    def steps_left(self) -> int:
        """The commands that remain. The statement says how long a trail is."""
        if length := re.search(r"trails of (\d+) notes", self.request.task):
            return sum(int(length[1]) - self._progress[part].notes_read for part in self.missing)
        return len(self.missing)

    def advance(self, parts: Iterable[int]) -> list[Call]:
        """The next command towards each of `parts` that is not done, if it may run commands."""
        todo = [part for part in parts if part not in self.results][:MOST_COMMANDS]
        commands = [self._command or f"cat {self._progress[part].place}" for part in todo]
        return [call("bash", command=each) for each in commands if self.request.may_investigate]

    def submit(self) -> list[Call]:
        """The sum, if it has every result and has not submitted that already."""
        if self.missing or not self.request.allows("submit_answer"):
            return []
        if "don't choose the team's answer" in self.request.messages[0].text:
            return []  # Its report tells whoever chooses more than the bare sum would.
        answer = str(sum(self.results[part] for part in self.parts))
        tried = [arguments["answer"] for arguments, _ in self.request.exchanges("submit_answer")]
        return [] if answer in tried else [call("submit_answer", answer=answer)]

    def report(self, parts: Iterable[int]) -> str:
        """How far it has got with `parts`, in words from which another session can go on."""
        return " ".join(filter(None, map(self._state, parts))) or NO_RESULT

    def shares(self, parts: Sequence[int], limit: int) -> list[str]:
        """`parts` dealt out into at most `limit` assignments, which say how far each has got."""
        hands = [parts[first::limit] for first in range(min(len(parts), limit))]
        return [" ".join(filter(None, [assignment(*h), *map(self._state, h)])) for h in hands]

    def _state(self, part: int) -> str:
        if part in self.results:
            return f"Part_{part}={self.results[part]}."
        read, place = self._progress.get(part, (0, ""))
        return f"Part_{part} is at {place}, after {read}." if read else ""

    @cached_property
    def _progress(self) -> dict[int, _Progress]:
        """The furthest point of each trail, by what it was told and the notes that it has seen."""
        text = self.request.text
        notes = dict(re.findall(r"(notes/\w+): (?:next|value) ([\w/]+)", text))
        furthest = {part: _Progress(0, start) for part, start in self._trails.items()}
        for part, place, read in re.findall(r"Part_(\d+) is at (notes/\w+), after (\d+)", text):
            furthest[int(part)] = max(furthest[int(part)], _Progress(int(read), place))
        for part, (read, place) in furthest.items():
            while place in notes:
                read, place = read + 1, notes[place]
            furthest[part] = _Progress(read, place)
        return furthest


def reported(text: str) -> dict[int, str]:
    return {int(part): value for part, value in re.findall(r"Part_(\d+)=(\d+)", text)}


def assignment(*parts: int) -> str:
    """Parts as a piece of work, in the words that `assigned` reads."""
    return f"Find the result of {', '.join(f'part_{part}' for part in parts)}."


def assigned(text: str) -> list[int]:
    return [int(part) for part in re.findall(r"\bpart_(\d+)", text)]
