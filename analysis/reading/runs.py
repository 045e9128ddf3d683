"""Reads runs tables and checks every cell once, so that the statistics can trust them."""

import math
import unicodedata
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandas as pd

from ...harness.errors import Refusal
from ...harness.inputs.sheets import SheetRow, column_name, read_sheet
from .numerals import decimal_mark, read_number

REQUIRED = ("suite", "task", "arm", "status", "seconds", "total_tokens")
STATUSES = ("solved", "unsolved", "timeout", "error", "refused")
UNSCORED = ("error", "refused")
SOURCES = ("measured", "simulated")
PAIR = ["suite", "task", "epoch"]
DEFAULT_CUTOFF_SECONDS = 5 * 3600.0

_COUNTS = ("total_tokens", "epoch", "slots", "cancelled_tokens_estimate", "refusals")
_NUMBERS = (*_COUNTS, "seconds", "lost_seconds", "cutoff_seconds", "cost_usd")
_SMALLEST, _LARGEST = 1e-12, 1e15
_LONGEST_NAME = 1000
_UNKNOWN = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}
_YES, _NO = {"true", "yes", "y", "1"}, {"false", "no", "n", "0"}
_PROBLEMS_SHOWN = 10


def read_runs(paths: Sequence[Path]) -> pd.DataFrame:
    """One checked table from experiment folders and runs tables, one row a run."""
    runs = []
    for path in map(Path, paths):
        table = path / "runs.csv" if path.is_dir() else path
        if not table.is_file():
            raise Refusal(f"{table} does not exist. Name an experiment folder or a runs table.")
        runs += read_table(table)
    return _combine(runs)


def read_table(table: Path) -> list[dict[str, Any]]:
    """One file's rows, each checked by itself."""
    return _parse(read_sheet(table, REQUIRED), f"{table}, line", table.parent)


def check_runs(frame: pd.DataFrame) -> pd.DataFrame:
    """What `read_runs` gives, from a DataFrame with a runs table's columns."""
    names = [column_name(str(column)) for column in frame.columns]
    if missing := [name for name in REQUIRED if name not in names]:
        raise Refusal(f"The runs table has no column named {', '.join(missing)}.")
    rows = [
        SheetRow(number, dict(zip(names, map(_as_cell, names, values), strict=True)))
        for number, values in enumerate(frame.itertuples(index=False))
    ]
    return _combine(_parse(rows, "row", Path()))


def _as_cell(column: str, value: Any) -> str:
    if pd.isna(value):
        return ""
    if not isinstance(value, float):
        return str(value).strip()
    # An exponent keeps 12.345 from looking like twelve thousand.
    return f"{value:.17e}" if column in _NUMBERS else str(value).removesuffix(".0")


def _parse(rows: Sequence[SheetRow], place: str, folder: Path) -> list[dict[str, Any]]:
    mark = decimal_mark(row.cells.get(column, "") for row in rows for column in _NUMBERS)
    runs, problems = [], []
    for row in rows:
        where = f"{place} {row.line}"
        try:
            runs.append({**_run(row.cells, mark), "where": where, "folder": folder})
        except ValueError as problem:
            problems.append(f"{where}: {problem}.")
    _refuse(problems)
    return runs


def _run(cells: dict[str, str], mark: str | None) -> dict[str, Any]:
    run: dict[str, Any] = {column: _name(cells, column) for column in ("suite", "task", "arm")}
    run["status"] = _choice(cells, "status", STATUSES)
    run |= {column: _number(cells, column, mark) for column in _NUMBERS}
    for column in ("seconds", "total_tokens"):
        if math.isnan(run[column]) and run["status"] not in UNSCORED:
            raise ValueError(f"{column} is missing")
    for column in ("epoch", "slots"):
        if run[column] % 1 > 0:
            raise ValueError(f"{column} {cells[column]!r} is not a whole number")
    if run["cutoff_seconds"] == 0:
        raise ValueError("cutoff_seconds is 0. Leave it empty for five hours")

    run |= {column: _text(cells, column) for column in ("model", "end_reason", "graph")}
    run["source"] = _text(cells, "source") and _choice(cells, "source", SOURCES)
    run["assisted"] = bool(_text(cells, "assisted")) and (
        _choice(cells, "assisted", sorted(_YES | _NO)) in _YES
    )
    run["started_at"] = _text(cells, "started_at")
    run["started"] = _unix_time(run["started_at"])
    return run


def _text(cells: dict[str, str], column: str) -> str:
    cell = cells.get(column, "")
    return "" if cell.casefold() in _UNKNOWN else cell


def _name(cells: dict[str, str], column: str) -> str:
    if not cells[column]:
        raise ValueError(f"{column} is missing")
    if len(cells[column]) > _LONGEST_NAME:
        raise ValueError(f"{column} is longer than {_LONGEST_NAME} characters")
    return unicodedata.normalize("NFC", cells[column])


def _choice(cells: dict[str, str], column: str, choices: Sequence[str]) -> str:
    word = cells[column].casefold()
    if word not in choices:
        raise ValueError(f"{column} {cells[column][:40]!r} is not one of {', '.join(choices)}")
    return word


def _number(cells: dict[str, str], column: str, mark: str | None) -> float:
    cell = _text(cells, column)
    if not cell:
        return math.nan
    try:
        number = read_number(cell, mark, count=column in _COUNTS)
        if number < 0:
            raise ValueError("is negative")
        if number and not _SMALLEST <= number <= _LARGEST:
            raise ValueError(f"is not 0 or between {_SMALLEST:g} and {_LARGEST:g}")
    except ValueError as problem:
        raise ValueError(f"{column} {cell[:40]!r} {problem}") from None
    return number


def _unix_time(text: str) -> float:
    """NaN for anything but ISO 8601. Only a warning rests on it, and the report counts these."""
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return math.nan
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _combine(records: list[dict[str, Any]]) -> pd.DataFrame:
    if not records:
        raise Refusal("The runs table has a header but no runs.")
    runs = pd.DataFrame(records).fillna(
        {"epoch": 1, "cutoff_seconds": DEFAULT_CUTOFF_SECONDS}
        | dict.fromkeys(("cancelled_tokens_estimate", "refusals", "lost_seconds"), 0)
    )
    runs["epoch"] = runs["epoch"].astype(int)
    _refuse_near_twins(runs, "suite")
    _refuse_near_twins(runs, "arm")
    runs["arm"] = _label_by_slots(runs)
    _refuse_duplicates(runs)
    # A fixed order makes the resampling, and so every interval, independent of the rows' order.
    return runs.sort_values([*PAIR, "arm"], ignore_index=True)


def _refuse_near_twins(runs: pd.DataFrame, column: str) -> None:
    first: dict[str, str] = {}
    distinct = runs.drop_duplicates(column)
    for name, where in zip(distinct[column], distinct["where"], strict=True):
        twin = first.setdefault(name.casefold(), name)
        if twin != name:
            raise Refusal(f"{where}: {column} {name!r} is also spelled {twin!r}. Use one spelling.")


def _label_by_slots(runs: pd.DataFrame) -> pd.Series:
    """An arm that ran the same pair at several slot counts becomes one arm for each count."""
    counts = runs.groupby(["model", *PAIR, "arm"])["slots"].transform("nunique")
    split = runs["arm"].isin(runs.loc[counts > 1, "arm"]) & runs["slots"].notna()
    return runs["arm"].mask(split, runs["arm"] + runs["slots"].map("-{:.0f}".format))


def _refuse_duplicates(runs: pd.DataFrame) -> None:
    key = ["source", "model", *PAIR, "arm"]
    runs = runs.assign(first=runs.groupby(key)["where"].transform("first"))
    _refuse(
        [
            f"{run.where}: a second run of {run.arm} on {run.suite}/{run.task} in epoch "
            f"{run.epoch}. The first is at {run.first}. Remove one, or give it another epoch."
            for run in runs[runs.duplicated(key)].itertuples()
        ]
    )


def _refuse(problems: Sequence[str]) -> None:
    if problems:
        hidden = len(problems) - _PROBLEMS_SHOWN
        more = [f"And {hidden} more."] if hidden > 0 else []
        raise Refusal("\n".join([*problems[:_PROBLEMS_SHOWN], *more]))
