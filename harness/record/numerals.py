"""Reads numbers written with either decimal mark, and never guesses between the two."""

import re
from collections.abc import Iterable

_IGNORED = re.compile(r"^\$\s*|(?<=\d)[\s'\u2019_](?=\d{3})")
_FORMS = {
    mark: re.compile(
        rf"[+-]?(\d*|[1-9]\d{{0,2}}([{group}]\d{{2,3}})*[{group}]\d{{3}})([{mark}]\d*)?(e[+-]?\d+)?",
        re.IGNORECASE,
    )
    for mark, group in (".,", ",.")
}


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that a table's unambiguous numbers agree on, if they show one."""
    marks = set()
    for cell in set(cells):
        readings = _readings(cell)
        if len(readings) == 1:
            marks.update(readings)
    return marks.pop() if len(marks) == 1 else None


def read_number(cell: str, mark: str | None, *, count: bool) -> float:
    """The number in `cell`, or a ValueError that says why there is none.

    `1,234` and `1.234` can each be read in two ways. The table's decimal `mark` decides, and so
    does being a `count`, which is not given to three decimal places.
    """
    readings = _readings(cell)
    if not readings:
        raise ValueError("is not a number")
    if len(set(readings.values())) == 1:
        return next(iter(readings.values()))
    small, large = sorted(readings.values(), key=abs)
    is_fraction = (mark or ".") in cell
    if count and not is_fraction:
        return large
    if not count and (mark or is_fraction):
        return small if is_fraction else large
    raise ValueError(f"could be {small:g} or {large:g}. Write it with no thousands separator")


def _readings(cell: str) -> dict[str, float]:
    """The cell's value under each decimal mark that it makes sense with."""
    if cell.isascii() and cell.isdigit():
        return dict.fromkeys(_FORMS, float(cell))
    text = _IGNORED.sub("", cell)
    return {
        mark: float(text.replace("," if mark == "." else ".", "").replace(",", "."))
        for mark, form in _FORMS.items()
        if form.fullmatch(text) and re.match(r"[+-]?[.,]?\d", text)
    }
