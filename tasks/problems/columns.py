"""Finds a problem's fields among the columns of a file, whatever its publisher called them."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import lru_cache
from typing import Any

from ...harness.errors import Refusal
from ...harness.inputs.settings import unknown
from ...harness.inputs.sheets import column_name
from .choices import split_choices
from .equality import canonical_text

USUAL_NAMES = {
    "statement": ("statement", "question", "problem", "prompt", "input"),
    "answer": ("answer", "final_answer", "expected_answer", "ground_truth", "target", "solution"),
    "id": ("id", "unique_id", "problem_id", "problem_idx"),
    "context": ("context", "body"),
    "choices": ("choices", "options"),
    "answer_type": ("answer_type",),
    "tolerance": ("tolerance",),
    "tier": ("tier",),
}
"""For each field, the columns that may hold it. The first that a problem has is taken."""

Columns = Mapping[str, tuple[str, ...]]

# OlympiadBench, known by its column is_multiple_answer, has its own words for these.
_OLYMPIAD_BENCH = {"tolerance": ("tolerance", "error"), "answer_type": ()}
# Mostly what became of \alpha, \beta, \frac, \vec, \ell, \rho or \times inside "double quotes".
_CONTROL = re.compile(r"[\x00-\x08\v\f\x0e-\x1f]|\r(?!\n)|\t(?:imes|heta|ext)")

_column_name = lru_cache(maxsize=1024)(column_name)


def named_columns(given: Mapping[str, Any] | str | None) -> Columns:
    """The user's names, from a mapping or from `statement=prompt,answer=gold`."""
    if isinstance(given, str):
        pairs = [pair.split("=") for pair in given.split(",")]
        if any(len(pair) != 2 for pair in pairs):
            raise Refusal(f"columns: write {given!r} as statement=COLUMN,answer=COLUMN.")
        given = {field: column for field, column in pairs}  # noqa: C416
    named = {}
    for field, column in (given or {}).items():
        if (field := column_name(field)) not in USUAL_NAMES:
            raise Refusal(f"columns: {unknown('field', field, USUAL_NAMES)}")
        name = column_name(str(column or ""))
        named[field] = (name,) if name else ()
    return named


def fields_of(entry: Any, named: Columns) -> dict[str, Any]:
    """The entry's fields that are not blank, trimmed. `answer_column` says where its answer was.

    Each is a text, but for the list of `choices`.
    """
    if not isinstance(entry, dict):
        raise ValueError("it must be a mapping with a statement and an answer")
    names = [_column_name(key) for key in entry]
    values = dict(zip(names, entry.values(), strict=True))
    fields = {}
    for field, column in _layout(tuple(names), tuple(named.items())).items():
        if field == "choices":
            if choices := _choices(values[column]):
                fields[field] = choices
        elif text := _text(field, values[column]):
            fields[field] = text
            if field == "answer":
                fields["answer_column"] = column
    for field in ("statement", "answer"):
        if field not in fields:
            raise ValueError(f"it has no {field}")
    return fields


@lru_cache(maxsize=64)
def _layout(
    names: tuple[str, ...], named: tuple[tuple[str, tuple[str, ...]], ...]
) -> dict[str, str]:
    """The column of each field."""
    taken = {column for _, columns in named for column in columns}
    for column in taken.difference(names):
        raise ValueError(unknown("column", column, names))
    usual = USUAL_NAMES | (_OLYMPIAD_BENCH if "is_multiple_answer" in names else {})
    free = {field: [name for name in each if name not in taken] for field, each in usual.items()}
    layout = {}
    for field, columns in (free | dict(named)).items():
        if column := next((name for name in columns if name in names), None):
            if names.count(column) > 1:
                raise ValueError(f"the {field} is given twice")
            layout[field] = column

    known = taken.union(*USUAL_NAMES.values())
    absent = [
        field
        for field in ("statement", "answer", "answer_type", "id", "tier", "tolerance")
        if field not in [*names, *dict(named)]
    ]
    for name in (name for name in names if name not in known):
        if meant := get_close_matches(name, absent, n=1, cutoff=0.85):
            raise ValueError(
                f"there is no field {name}. Rename it to {meant[0]}, "
                f"or give --columns {meant[0]}={name}"
            )
    for field in ("statement", "answer"):
        if field not in layout:
            raise ValueError(
                f"it has no {field} among {', '.join(names[:12])}. "
                f"Name it with --columns {field}=COLUMN"
            )
    return layout


def _choices(value: Any) -> list[str]:
    is_list = isinstance(value, list)
    given = [_text("choices", each) for each in value] if is_list else _text("choices", value)
    return split_choices(given) if given else []


def _text(field: str, value: Any) -> str:
    match field, value:
        case "answer", [str() as only]:
            value = only
        case "answer", [str(), str(), *_]:
            raise ValueError(
                "the answer is a list, which may mean all of its items or any one. "
                "Put it in quotes, as one text"
            )
        case "statement", [{"role": "user", "content": str() as only}]:
            value = only
    if not isinstance(value, str | None):
        raise ValueError(f"the {field} must be text or a number. Put it in quotes")
    if control := _CONTROL.search(value or ""):
        raise ValueError(
            f"the {field} has the control character {control[0][0]!a}. Remove it or, if it is "
            "LaTeX inside double quotes, write each backslash twice"
        )
    return str(canonical_text(value or ""))
