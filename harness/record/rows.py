"""A run's row in `runs.csv`."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, NamedTuple, get_args

from ..errors import Refusal
from ..inputs.cells import guard, unguard
from .outcome import Status


class RunKey(NamedTuple):
    suite: str
    task: str
    epoch: int
    arm: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Row(Mapping[str, str]):
    """`docs/formats.md` describes each column. As a mapping, it gives the text of each cell."""

    suite: str
    task: str
    arm: str
    epoch: int = 1
    status: Status
    end_reason: str = ""
    seconds: float
    total_tokens: int = 0
    input_tokens: int = 0
    cached_tokens: int = 0
    output_tokens: int = 0
    cancelled_calls: int = 0
    cancelled_tokens_estimate: int = 0
    cost_usd: float | None = None
    wait_seconds: float = 0.0
    attempts: int | None = None
    sessions: int | None = None
    peak_workers: int | None = None
    slots: int | None = None
    cutoff_seconds: float | None = None
    model: str = ""
    source: str = ""
    assisted: bool = False
    started_at: str = ""
    log: str = ""
    graph: str = ""
    # Format 1 has none of the rest.
    score: float | None = None
    refusals: int | None = None
    lost_seconds: float | None = None
    critical_calls: int | None = None
    provenance: str = ""

    def __getitem__(self, column: str) -> str:
        if column not in _PARSERS:
            raise KeyError(column)
        return _cell(getattr(self, column))

    def __iter__(self) -> Iterator[str]:
        return iter(COLUMNS)

    def __len__(self) -> int:
        return len(COLUMNS)

    @property
    def key(self) -> RunKey:
        return RunKey(self.suite, self.task, self.epoch, self.arm)

    @property
    def spent_tokens(self) -> int:
        """Counted and estimated tokens together."""
        return self.total_tokens + self.cancelled_tokens_estimate


def _parser(annotation: Any) -> Callable[[str], object]:
    kinds = get_args(annotation) or (annotation,)
    if bool in kinds:
        return lambda cell: cell == "true"
    for number in {int, float} & set(kinds):
        return lambda cell: None if not cell and type(None) in kinds else number(cell)
    return str


_PARSERS = {each.name: _parser(each.type) for each in fields(Row)}
COLUMNS = list(_PARSERS)
_FORMAT_1_COLUMNS = COLUMNS[: COLUMNS.index("score")]


def format_rows(rows: Iterable[Row], *, header: bool = True) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerows([COLUMNS] if header else [])
    writer.writerows([guard(row[column]) for column in COLUMNS] for row in rows)
    return text.getvalue()


def read_rows(file: Path) -> list[Row]:
    """The rows that `format_rows` wrote to `file`, if it exists."""
    if not file.exists():
        return []
    with file.open(encoding="utf-8-sig", newline="") as stream:
        header, *lines = [line for line in csv.reader(stream) if line] or [[]]
    try:
        if header not in (COLUMNS, _FORMAT_1_COLUMNS):
            raise ValueError
        return [_row(zip(header, line, strict=True)) for line in lines]
    except ValueError:
        raise Refusal(
            f"{file} has been edited. Move it away, and it will be rebuilt from the graphs folder."
        ) from None


def _row(cells: Iterable[tuple[str, str]]) -> Row:
    values: dict[str, Any] = {column: _PARSERS[column](unguard(cell)) for column, cell in cells}
    return Row(**values)


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.6f}".rstrip("0").rstrip(".")
    return str(value)
