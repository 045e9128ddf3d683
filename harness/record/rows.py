"""A run's row in `runs.csv`, made from the events in its file."""

import csv
import io
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from ...graph.store import Store
from ..errors import Refusal
from ..inputs.cells import guard, unguard
from ..models.usage import Usage

COLUMNS = """suite task arm epoch status end_reason seconds total_tokens input_tokens cached_tokens
output_tokens cancelled_calls cancelled_tokens_estimate cost_usd wait_seconds attempts sessions
peak_workers slots cutoff_seconds model source assisted started_at log graph""".split()  # noqa: SIM905

Row = dict[str, str]

_KINDS = """run_started run_ended session_started session_ended model_call answer
intervention""".split()  # noqa: SIM905


def read_run(file: Path) -> Row | None:
    """The row of the run in `file`, or None if that never began. One cut short is an `error`."""
    with Store(file, read_only=True) as store:
        events = store.events.read(kinds=_KINDS)
    if not events:
        return None
    start, workers, usage = events[0], 0, Usage()
    row: dict[str, Any] = start.detail | {"attempts": 0, "sessions": 0, "peak_workers": 0}
    row |= {"status": "error", "end_reason": "interrupted", "seconds": events[-1].at - start.at}
    for event in events:
        match event.kind:
            case "model_call":
                usage += _usage(event.tokens, event.detail)
            case "session_started":
                row["sessions"] += 1
                workers += event.role != "reasoner"
                row["peak_workers"] = max(row["peak_workers"], workers)
            case "session_ended":
                workers -= event.role != "reasoner"
            case "answer":
                row["attempts"] += 1
                if event.detail["accepted"]:  # It stands even if we die while cleaning up.
                    row |= {"status": "solved", "end_reason": "accepted"}
                    row["seconds"] = event.at - start.at
            case "intervention":
                row["assisted"] = True
            case "run_ended":
                row |= event.detail
    return make_row(row, usage, start.at)


def make_row(fields: Mapping[str, Any], usage: Usage, started_at: float) -> Row:
    values = {column: getattr(usage, column, None) for column in COLUMNS}
    started = datetime.fromtimestamp(started_at, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    values |= {"assisted": False, "started_at": started, **fields}
    return {column: _cell(values[column]) for column in COLUMNS}


def spending(row: Row) -> tuple[int, float]:
    """The tokens, estimated ones included, and the dollars that a row accounts for."""
    tokens = int(row["total_tokens"]) + int(row["cancelled_tokens_estimate"])
    return tokens, float(row["cost_usd"] or 0)


def format_rows(rows: Iterable[Row]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    writer.writerows([guard(row[column]) for column in COLUMNS] for row in rows)
    return text.getvalue()


def read_rows(file: Path) -> list[Row]:
    """The rows that `format_rows` wrote to `file`, if it exists."""
    if not file.exists():
        return []
    with file.open(encoding="utf-8-sig", newline="") as stream:
        header, *lines = [line for line in csv.reader(stream) if line] or [[]]
    if header != COLUMNS or any(len(line) != len(COLUMNS) for line in lines):
        raise Refusal(
            f"{file} has been edited. Move it away, and it will be rebuilt from the graphs folder."
        )
    return [dict(zip(COLUMNS, map(unguard, line), strict=True)) for line in lines]


def _usage(tokens: int, call: Mapping[str, Any]) -> Usage:
    return Usage(
        input_tokens=call["input"],
        cached_tokens=call["cached"],
        output_tokens=call["output"],
        total_tokens=tokens,
        cancelled_calls=call["cancelled"],
        cancelled_tokens_estimate=call["estimate"],
        cost_usd=call["cost"],
        wait_seconds=call["wait"],
    )


def _cell(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.6f}".rstrip("0").rstrip(".")
    return str(value)
