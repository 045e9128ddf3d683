"""Reads a file of problems and answers: YAML, JSON, JSON Lines, CSV or TSV."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from ...harness.errors import Refusal
from ...harness.inputs.documents import read_document
from ...harness.inputs.sheets import column_name, read_sheet
from .equality import MAX_CHARACTERS, canonical_integer, canonical_text

ANSWER_TYPES = ("integer", "sympy", "text")

_SHEETS = (".csv", ".tsv")
_FIELDS = ("id", "statement", "answer", "answer_type", "tier")
_REQUIRED = ("statement", "answer")
_ALSO_STATEMENT = ("question", "problem")
_ID = re.compile(r"\w[\w.:/ -]{0,99}")
# Mostly what became of \alpha, \beta, \frac, \vec, \ell, \rho or \times inside "double quotes".
_CONTROL = re.compile(r"[\x00-\x08\v\f\x0e-\x1f]|\r(?!\n)|\t(?:imes|heta|ext)")
# 1,234 or 1.23E+12 or 12.0: what a spreadsheet makes of an integer.
_REFORMATTED_NUMBER = re.compile(r"-?(\d{1,3}([,.'\s]\d{3})+|\d([.,]\d+)?[eE]\+?\d+|\d+[.,]0+)")


@dataclass(frozen=True)
class Problem:
    id: str
    statement: str
    answer: str
    answer_type: str
    tier: str | None


def is_problem_file(path: Path) -> bool:
    """Whether `path` holds problems, as opposed to an experiment's settings."""
    return path.suffix.lower() in _SHEETS or isinstance(_unwrapped(read_document(path)), list)


def read_problems(path: Path, answer_types: Sequence[str] = ANSWER_TYPES) -> list[Problem]:
    """The file's problems, in order. Fields other than a `Problem`'s are ignored."""
    problems: dict[str, Problem] = {}
    for number, (place, entry) in enumerate(_entries(path), 1):
        try:
            problem = _problem(_fields(entry), f"p{number:03}", answer_types)
            if problem.id.lower() in problems:
                raise ValueError(f"the id {problem.id} is used twice")
        except ValueError as error:
            raise Refusal(f"{path}, {place}: {error}.") from None
        problems[problem.id.lower()] = problem
    if not problems:
        raise Refusal(f"{path} holds no problems.")
    return list(problems.values())


def _entries(path: Path) -> Iterator[tuple[str, Any]]:
    if not path.is_file():
        raise Refusal(f"There is no problem file at {path}.")
    if path.suffix.lower() in _SHEETS:
        return ((f"line {row.line}", row.cells) for row in read_sheet(path, ["answer"]))
    document = _unwrapped(read_document(path)) or []
    if not isinstance(document, list):
        raise Refusal(f"{path} must hold a list of problems, each with a statement and an answer.")
    return ((f"problem {number}", entry) for number, entry in enumerate(document, 1))


def _unwrapped(document: Any) -> Any:
    """The list may stand alone or under the key `problems`."""
    if isinstance(document, dict) and isinstance(document.get("problems"), list):
        return document["problems"]
    return document


def _fields(entry: Any) -> dict[str, str]:
    """The entry's known fields that are not blank, trimmed."""
    if not isinstance(entry, dict):
        raise ValueError("it must be a mapping with a statement and an answer")
    names = [column_name(key) for key in entry]
    if "statement" not in names:
        names = ["statement" if name in _ALSO_STATEMENT else name for name in names]
    fields = {}
    for name, value in zip(names, entry.values(), strict=True):
        if name not in _FIELDS:
            absent = [field for field in _FIELDS if field not in names]
            if meant := get_close_matches(name, absent, n=1, cutoff=0.85):
                raise ValueError(f"there is no field {name}. Rename it to {meant[0]}")
        elif names.count(name) > 1:
            raise ValueError(f"the {name} is given twice")
        elif text := _text(name, value):
            fields[name] = text
    if missing := [name for name in _REQUIRED if name not in fields]:
        raise ValueError(f"it has no {' and no '.join(missing)}")
    return fields


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str | None):
        raise ValueError(f"the {name} must be text or a number. Put it in quotes")
    if control := _CONTROL.search(value or ""):
        raise ValueError(
            f"the {name} has the control character {control[0][0]!a}. Remove it or, if it is "
            "LaTeX inside double quotes, write each backslash twice"
        )
    return canonical_text(value or "")


def _problem(fields: dict[str, str], default_id: str, answer_types: Sequence[str]) -> Problem:
    identifier, answer = fields.get("id", default_id), fields["answer"]
    if not _ID.fullmatch(identifier):
        raise ValueError(
            f"the id {identifier[:100]!r} must be up to 100 letters, digits, spaces or _-.:/"
        )
    if len(answer) > MAX_CHARACTERS:
        raise ValueError(f"the answer is over the limit of {MAX_CHARACTERS:,} characters")
    answer_type = fields.get("answer_type", "").lower() or _evident_type(answer)
    if answer_type not in answer_types:
        raise ValueError(f"set answer_type to {' or '.join(answer_types)}, not {answer_type!r}")
    if answer_type == "integer":
        answer = _integer(answer)
    elif answer_type == "sympy":
        _check_expression(answer)
    return Problem(identifier, fields["statement"], answer, answer_type, fields.get("tier"))


def _evident_type(answer: str) -> str:
    if _REFORMATTED_NUMBER.fullmatch(answer):
        raise ValueError(
            f"the answer {answer!r} may be an integer that a spreadsheet reformatted. "
            "Write it in plain digits, or set answer_type to text"
        )
    is_padded = answer.startswith("0") and answer != "0"
    return "integer" if canonical_integer(answer) and not is_padded else "text"


def _integer(answer: str) -> str:
    if integer := canonical_integer(answer):
        return integer
    raise ValueError(
        f"the answer {answer[:60]!r} is not an integer in plain digits. "
        "Write it out in full, or change the answer_type"
    )


def _check_expression(answer: str) -> None:
    import sympy

    from .expressions import NotExact, parse

    try:
        with sympy.evaluate(False):
            parse(answer)
    except NotExact as error:
        raise ValueError(f"the answer {answer[:60]!r} cannot be used: {error}") from None
