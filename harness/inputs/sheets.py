"""Reads CSV and TSV files as people and spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..errors import Refusal
from .cells import unguard
from .documents import read_text

MAX_BYTES = 100 * 2**20
_SEPARATORS = ",;\t|"
_HEADER_WITHIN_ROWS = 50


@dataclass(frozen=True, slots=True)
class SheetRow:
    line: int
    """The line of the file on which the row starts, from 1."""
    cells: dict[str, str]
    """Every named column's text, stripped, by its `column_name`."""
    separator: str = ","


def column_name(heading: str) -> str:
    """`Total Tokens`, `total-tokens` and `totalTokens` are all `total_tokens`."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return "_".join(re.findall(r"[^\W_]+", words)).casefold()


def read_sheet(path: Path, required: Sequence[str | tuple[str, ...]]) -> list[SheetRow]:
    """The rows below the header, which is the first row that names every `required` column.

    A tuple gives the names that one column may go by. The header also decides the separator.
    Titles above it, empty rows and repeats of it (as in files joined with `cat`) are skipped.
    """
    text = read_text(path, MAX_BYTES)
    separator, header_line, header = _find_header(path, text, required)
    names = [column_name(heading) for heading in header]
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise Refusal(f"{path}, line {header_line}: two columns are named {repeated[0]}.")

    rows = []
    for line, cells in _records(path, text, separator, strict=True):
        if line <= header_line or cells == header or not any(cells):
            continue
        if any(cells[len(names) :]):
            raise Refusal(
                f"{path}, line {line}: {len(cells)} cells under a header of {len(names)}. "
                f"Put quotes around any cell that holds {separator!r}."
            )
        cells += [""] * (len(names) - len(cells))
        named = zip(names, cells, strict=False)
        rows.append(
            SheetRow(line, {name: unguard(cell) for name, cell in named if name}, separator)
        )
    return rows


def _find_header(
    path: Path, text: str, required: Sequence[str | tuple[str, ...]]
) -> tuple[str, int, list[str]]:
    choices = [(names,) if isinstance(names, str) else names for names in required]
    fewest_missing = usual = [names[0] for names in choices]
    for separator in _SEPARATORS:
        records = _records(path, text, separator, strict=False)
        for line, cells in islice(records, _HEADER_WITHIN_ROWS):
            names = {column_name(cell) for cell in cells}
            missing = [each[0] for each in choices if names.isdisjoint(each)]
            if not missing:
                return separator, line, cells
            fewest_missing = min(fewest_missing, missing, key=len)
    raise Refusal(
        f"{path} has no column named {', '.join(fewest_missing)}. "
        f"It needs a header row with {', '.join(usual)}."
    )


def _records(
    path: Path, text: str, separator: str, *, strict: bool
) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line and stripped cells. Only a `strict` reading refuses bad quoting."""
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=strict
    )
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        if strict:
            raise Refusal(f"{path}, line {line}: {error}. Check that row's quotes.") from None
