"""Finds each problem's answer in what was submitted for a whole task.

Only the text and the number of problems decide how it is read, never the right answers, so
writing several answers to one problem gains nothing.
"""

import json
import re
from contextlib import suppress

from ..problems.finals import marked_answer

_NAME = r"(?:problem|answer|question|solution|task)[ _]?#?"
_NUMBER = r"([1-9]\d{0,2})"
_LINE = r"^[ \t>*#-]*"
_LINE_OR_WORD = rf"(?:{_LINE}|(?<=[\s,;|]))"
_LABELS = (
    rf"{_LINE_OR_WORD}{_NAME}{_NUMBER}\**(?: answer)?(?: ?[:=)]|\.(?!\d)| - | is\b|$)\**",
    rf"{_LINE_OR_WORD}[pqa]?{_NUMBER}\**:(?!\d)\**",
    rf"{_LINE_OR_WORD}\(?{_NUMBER}\)\**(?=\s+[^\s*/+])",
    rf"{_LINE_OR_WORD}{_NUMBER}\.\**(?=\s)",
)
"""Ways to number the answers, the least mistakable first. An answer may hold a later one."""
_DOUBTFUL_LABEL = rf"{_LINE_OR_WORD}\[?{_NUMBER}(?:\]:?| ?(?:->|=>|=|→|:)| - )"
"""A time or a sum begins like this too, so it counts only if it numbers several, and all."""
_SEPARATORS = (r"\n\s*\n", r"\n", ";", r"\|", r",\s", ",", r"\s+")
_FENCE = re.compile(r"```(?:[a-z]+\n)?|</?answers?>")


def split_answers(submission: str, width: int) -> list[str]:
    """One text for each of `width` problems, which is empty where none was given."""
    text = _FENCE.sub("", submission.replace("\r\n", "\n")).strip()
    found = {}
    with suppress(ValueError, RecursionError):
        found = _from_json(json.loads(text, parse_float=str), width)
    text = text.replace("\\n", "\n")  # Weak models escape a tool's argument twice.
    if width == 1:  # Its working may be numbered too.
        text = marked_answer(text)
    found = found or _numbered(text, width) or _in_order(text, width)
    return [found.get(number, "").strip().rstrip(",;|").strip() for number in range(1, width + 1)]


def _from_json(value: object, width: int) -> dict[int, str]:
    if isinstance(value, dict) and [key.lower() for key in value] in (["answer"], ["answers"]):
        (value,) = value.values()
        return dict(enumerate(split_answers(_as_text(value), width), 1))
    if isinstance(value, list) and width > 1:
        texts = list(map(_as_text, value))
        if all(_numbered(text, width) for text in texts):
            return _numbered("\n".join(texts), width)
        return dict(enumerate(texts, 1)) if len(texts) == width else {}
    if isinstance(value, dict):
        keys = [re.fullmatch(f"(?:{_NAME}|[pqa])?{_NUMBER}", key, re.IGNORECASE) for key in value]
        numbers = [int(key[1]) if key else 0 for key in keys]
        if all(1 <= number <= width for number in numbers):
            return dict(zip(numbers, map(_as_text, value.values()), strict=True))
    return {}


def _as_text(value: object) -> str:
    if isinstance(value, dict) and "answer" in value:
        return _as_text(value["answer"])
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _numbered(text: str, width: int) -> dict[int, str]:
    readings = (_under_labels(label, text, width) for label in _LABELS)
    found = next((each for each in readings if any(each.get(n + 1) for n in range(width))), {})
    if width > 1 and len(found) < width:
        doubtful = _under_labels(_DOUBTFUL_LABEL, text, width)
        if list(doubtful) == list(range(1, width + 1)):
            return doubtful
    return found


def _under_labels(label: str, text: str, width: int) -> dict[int, str]:
    """Of two answers under one number, the later stands."""
    matches = list(re.finditer(label, text, re.IGNORECASE | re.MULTILINE))
    line_starts = {0} | {match.end() for match in re.finditer(r"\n|\A[^\d\n]*: ", text)}
    starting_lines = {int(match[1]) for match in matches if match.start() in line_starts}
    labels: list[re.Match[str]] = []
    for match in matches:
        number = int(match[1])
        follows = labels and number == int(labels[-1][1]) + 1 <= width
        if match.start() in line_starts or (follows and number not in starting_lines):
            labels.append(match)
    ends = [match.start() for match in labels[1:]] + [len(text)]
    spans = zip(labels, ends, strict=False)
    return {int(match[1]): text[match.end() : end].strip() for match, end in spans}


def _in_order(text: str, width: int) -> dict[int, str]:
    """With no numbers, there must be exactly one part for each problem."""
    if width == 1:
        return {1: text}
    for separator in _SEPARATORS:
        parts = [part for part in re.split(separator, text) if part.strip()]
        if len(parts) == width:
            return dict(enumerate(parts, 1))
    return {}
