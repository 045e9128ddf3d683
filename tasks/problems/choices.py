"""Multiple choice: lists a problem's choices, and finds the letter that an answer stands for."""

import re
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from itertools import takewhile
from string import ascii_lowercase, ascii_uppercase

from .equality import canonical_integer
from .finals import bare_text

CHOICE_TYPES: tuple[str, ...] = ("choice_letter", "choice_text", "choice_from_0", "choice_from_1")
"""The ways in which a file may name the right choice."""

_LETTERED = re.compile(r"\(?([A-Za-z])(?: ?[).:]\s*(.*))?", re.DOTALL)
_QUOTED = r"""(?:'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")"""
_PRINTED_LIST = re.compile(rf"\[(?:[\s,]*{_QUOTED})+[\s,]*\]")
_WRONG_CHOICE = re.compile(r"(incorrect_answer|wrong_answer|distractor)_?\d+")
_CHOICE_COLUMNS = [
    [f"{word}{gap}{label}" for label in labels]
    for word in ("option", "choice", "op")
    for gap in ("_", "")
    for labels in (ascii_lowercase, range(26), range(1, 27))
]


@lru_cache(maxsize=64)
def choice_columns(names: tuple[str, ...]) -> tuple[list[str], bool]:
    """The columns that hold a choice each, and whether they hold only the wrong ones."""
    if wrong := list(filter(_WRONG_CHOICE.fullmatch, names)):
        return wrong, True
    for series in (*_CHOICE_COLUMNS, ascii_lowercase):
        found = list(takewhile(names.__contains__, series))
        # Alone, `a` and `b` are more likely a problem's parameters.
        if found[1:] and found != ["a", "b"]:
            return found, False
    return [], False


def shuffled(choices: Sequence[str], *, seed: str) -> list[str]:
    """In an order that says nothing of the answer, and is the same for every arm and machine."""
    return sorted(set(choices), key=lambda choice: sha256(f"{seed}{choice}".encode()).digest())


def split_choices(given: str | list[str]) -> list[str]:
    """The choices without their letters. In one text, each has its letter or a line of its own."""
    if isinstance(given, str) and _PRINTED_LIST.fullmatch(given):  # As pandas writes to CSV.
        given = [
            re.sub(r"""\\([\\'"])""", r"\1", each[1:-1]) for each in re.findall(_QUOTED, given)
        ]
    elif isinstance(given, str):
        given = _cut_at_letters(given) or [line for line in given.splitlines() if line.strip()]
    if not 2 <= len(given) <= len(ascii_uppercase):
        raise ValueError(
            "it must have 2 to 26 choices, in a list or one a line. "
            "To ignore that column, give --columns choices="
        )
    labels = [_LETTERED.fullmatch(choice.strip()) for choice in given]
    texts = [
        label[2]
        for letter, label in zip(ascii_uppercase, labels, strict=False)
        if label and label[1].upper() == letter and label[2]
    ]
    return [text.strip() for text in (texts if len(texts) == len(given) else given)]


def lettered(choices: Sequence[str]) -> str:
    return "\n".join(f"({ascii_uppercase[n]}) {choice}" for n, choice in enumerate(choices))


def readings(answer: str, choices: Sequence[str]) -> dict[str, str]:
    """The letter that `answer` stands for, under each of `CHOICE_TYPES` that it fits."""
    by_letter = dict(zip(ascii_uppercase, choices, strict=False))
    found, bare = {}, bare_text(answer)
    if (label := _LETTERED.fullmatch(bare)) and (letter := label[1].upper()) in by_letter:
        added = bare_text(label[2] or "").casefold()
        if added in ("", bare_text(by_letter[letter]).casefold()):
            found["choice_letter"] = letter
    same = [letter for letter, text in by_letter.items() if text == answer] or [
        letter for letter, text in by_letter.items() if bare_text(text).lower() == bare.lower()
    ]
    if len(same) == 1:
        found["choice_text"] = same[0]
    for start in (0, 1):
        by_number = {str(number): letter for number, letter in enumerate(by_letter, start)}
        if letter := by_number.get(canonical_integer(bare) or ""):
            found[f"choice_from_{start}"] = letter
    return found


def letter_of_reference(found: dict[str, str], fitting_the_file: set[str]) -> str:
    """The one letter among an answer's readings, given the types that fit every answer."""
    # A file that keeps to no one way gives no ground for taking a number as a position.
    letters = {found[each] for each in fitting_the_file or found}
    if len(letters) == 1 and (fitting_the_file or found.keys() & {"choice_letter", "choice_text"}):
        return letters.pop()
    ways = " or ".join(f"{each} (making it {letter})" for each, letter in found.items())
    raise ValueError(
        "the file doesn't settle which choice the answer names. "
        f"Set answer_type, or give -T answer_type=TYPE, with {ways}"
    )


def letter_of_submission(submission: str, choices: Sequence[str]) -> str | None:
    found = readings(submission, choices)
    return found.get("choice_letter") or found.get("choice_text")


def _cut_at_letters(text: str) -> list[str]:
    """The parts of `(A) one (B) two`, or none if it is not of that form."""
    starts: list[int] = []
    for label in re.finditer(r"(?<!\S)\(?([A-Za-z]) ?[).:]", text):
        if ord(label[1].upper()) - ord("A") == len(starts):
            starts.append(label.start())
    if len(starts) < 2 or starts[0]:
        return []
    ends = [*starts[1:], len(text)]
    return [text[start:end].rstrip(",; \n") for start, end in zip(starts, ends, strict=True)]
