"""Reads the cells of a runs table, ours or anyone's, by the types of a row's fields."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, get_args

from ..errors import Refusal
from .numerals import decimal_mark, read_number
from .outcome import Status

STATUSES: tuple[str, ...] = get_args(Status)
SOURCES = ("measured", "simulated", "reported")

Values = dict[str, Any]
"""One row's known values, by column. A blank cell has no entry."""
ScoreRange = tuple[float, float]
"""The worst score and the best."""

_NAMES = ("suite", "task", "arm")
_WHOLE = ("epoch", "slots")
_SMALLEST, _LARGEST = 1e-12, 1e15
_LONGEST_NAME = 1000
_UNKNOWN = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_YES, _NO = {"true", "yes", "y", "1"}, {"false", "no", "n", "0"}
_PROBLEMS_SHOWN = 10


@dataclass(frozen=True)
class ColumnReader:
    name: str
    type: type

    def read(self, cell: str, mark: str | None) -> Any:
        """The value in `cell`, None if it is blank, or a ValueError that says what is wrong."""
        if self.name in _NAMES:
            return _name(cell)
        if self.name == "status":
            return _choice(cell, STATUSES)
        if cell.casefold() in _UNKNOWN:
            return None
        if self.name == "source":
            return _choice(cell, SOURCES)
        if self.name == "score":
            return _score(cell, mark)
        if self.type is bool:
            return _choice(cell, sorted(_YES | _NO)) in _YES
        return cell if self.type is str else self._amount(cell, mark)

    def _amount(self, cell: str, mark: str | None) -> float:
        try:
            number = read_number(cell, mark, count=self.type is int)
            if number < 0:
                raise ValueError("is negative")
            if number and not _SMALLEST <= number <= _LARGEST:
                raise ValueError(f"is not 0 or between {_SMALLEST:g} and {_LARGEST:g}")
            if self.name in _WHOLE and number % 1:
                raise ValueError("is not a whole number")
        except ValueError as problem:
            raise ValueError(f"{cell[:40]!r} {problem}") from None
        if self.name == "cutoff_seconds" and not number:
            raise ValueError("is 0. Leave it empty for five hours")
        return int(number) if self.type is int and number.is_integer() else number


def read_values(
    lines: Sequence[tuple[str, Mapping[str, str]]], columns: Iterable[ColumnReader]
) -> list[Values]:
    """The values of each line, which comes with the place that a refusal calls it by."""
    present = [column for column in columns if lines and column.name in lines[0][1]]
    numeric = [column.name for column in present if column.type in (int, float)]
    mark = decimal_mark(cells[name] for _, cells in lines for name in numeric)
    readers = [(column.name, cache(partial(column.read, mark=mark))) for column in present]
    rows, problems = [], []
    for where, cells in lines:
        values = {}
        for name, read in readers:
            try:
                if (value := read(cells[name])) is not None:
                    values[name] = value
            except ValueError as problem:
                problems.append(f"{where}: {name} {problem}.")
                break
        rows.append(values)
    refuse_all(problems)
    return rows


def refuse_all(problems: Sequence[str]) -> None:
    if problems:
        hidden = len(problems) - _PROBLEMS_SHOWN
        more = [f"And {hidden} more."] if hidden > 0 else []
        raise Refusal("\n".join([*problems[:_PROBLEMS_SHOWN], *more]))


def _name(cell: str) -> str:
    if not cell:
        raise ValueError("is missing")
    if len(cell) > _LONGEST_NAME:
        raise ValueError(f"is longer than {_LONGEST_NAME} characters")
    return cell


def _choice(cell: str, choices: Sequence[str]) -> str:
    if cell.casefold() not in choices:
        raise ValueError(f"{cell[:40]!r} is not one of {', '.join(choices)}")
    return cell.casefold()


def _score(cell: str, mark: str | None) -> float | None:
    """Other tools' tables have a `score` of letters or words, which is no reason to refuse them."""
    try:
        number = read_number(cell.removesuffix("%").strip(), mark, count=False)
    except ValueError:
        return None
    return number if abs(number) <= _LARGEST else None
