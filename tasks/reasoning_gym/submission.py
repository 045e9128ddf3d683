"""Finds each problem's answer in what was submitted for a whole task.

Only the text and the number of problems decide how it is read, never the right answers, so
writing several answers to one problem gains nothing.
"""

import json
import re

_NAME = r"(?:problem|answer|question|solution|task|[pqa])[ _]?#?"
_NUMBER = r"(\d{1,4})"
_LINE = r"^[ \t>*#-]*"
_LINE_OR_WORD = rf"(?:{_LINE}|(?<=[\s,;|]))"
_LABELS = [
    re.compile(pattern, re.IGNORECASE | re.MULTILINE)
    for pattern in (
        rf"{_LINE_OR_WORD}{_NAME}{_NUMBER}\**(?: answer)?(?: ?[:=)]|\.(?!\d)| - | is\b|$)\**",
        rf"{_LINE_OR_WORD}{_NUMBER}\**:(?!\d)\**|{_LINE}{_NUMBER}:(?=\d)",
        rf"{_LINE_OR_WORD}\(?{_NUMBER}\)(?=\s)\**",
        rf"{_LINE_OR_WORD}{_NUMBER}\.\**(?=\s)",
        rf"{_LINE}\[{_NUMBER}\]:? |{_LINE}{_NUMBER} ?(?:->|=>|=|→| - )",
    )
]
"""Ways to number the answers, the least mistakable first. An answer may hold a later one."""
_SEPARATORS = (r"\n\s*\n", r"\n", ";", r"\|", r",\s", ",", r"\s+")
_FENCE = re.compile(r"```(?:[a-z]+\n)?|</?answers?>")


def split_answers(submission: str, width: int) -> list[str]:
    """One text for each of `width` problems, which is empty where none was given."""
    text = _FENCE.sub("", submission.replace("\r\n", "\n")).strip()
    found = _from_json(text, width)
    text = text.replace("\\n", "\n")  # Weak models escape a tool's argument twice.
    found = found or _numbered(text, width) or _in_order(text, width)
    return [found.get(number, "").strip().rstrip(",;|").strip() for number in range(1, width + 1)]


def _from_json(text: str, width: int) -> dict[int, str]:
    try:
        value = json.loads(text, parse_float=str)
    except (ValueError, RecursionError):
        return {}
    if isinstance(value, dict) and [key.lower() for key in value] in (["answer"], ["answers"]):
        (value,) = value.values()
        if not isinstance(value, list | dict) or width == 1:
            return dict(enumerate(split_answers(_as_text(value), width), 1))
    if isinstance(value, list) and width > 1:
        texts = list(map(_as_text, value))
        in_order = dict(enumerate(texts, 1)) if len(texts) == width else {}
        are_labelled = all(isinstance(each, str) for each in value)
        return (are_labelled and _numbered("\n".join(texts), width)) or in_order
    if isinstance(value, dict):
        keys = [re.fullmatch(f"(?:{_NAME})?{_NUMBER}", key, re.IGNORECASE) for key in value]
        numbers = [int(key[1]) if key else 0 for key in keys]
        if all(1 <= number <= width for number in numbers):
            return dict(zip(numbers, map(_as_text, value.values()), strict=True))
    return {}


def _as_text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _numbered(text: str, width: int) -> dict[int, str]:
    """Of two answers under one number, the later stands."""
    for label in _LABELS:
        marks = [(int(match[match.lastindex or 0]), match) for match in label.finditer(text)]
        # Within a line, a number is a label only if it is the next one.
        labels: list[tuple[int, re.Match[str]]] = []
        for number, match in marks:
            starts_line = match.start() == 0 or text[match.start() - 1] == "\n"
            is_next = number == (labels[-1][0] + 1 if labels else 1)
            if starts_line or (is_next and number <= width and width > 1):
                labels.append((number, match))
        ends = [match.start() for _, match in labels[1:]] + [len(text)]
        found = {n: text[match.end() : end] for (n, match), end in zip(labels, ends, strict=False)}
        if any(1 <= number <= width and answer.strip() for number, answer in found.items()):
            return found
    return {}


def _in_order(text: str, width: int) -> dict[int, str]:
    """With no numbers, there must be exactly one part for each problem."""
    if width == 1:
        return {1: text}
    for separator in _SEPARATORS:
        parts = [part for part in re.split(separator, text) if part.strip()]
        if len(parts) == width:
            return dict(enumerate(parts, 1))
    return {}
