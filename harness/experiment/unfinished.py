"""Rows for the tries that could not record their own end."""

import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ...graph.errors import GraphError
from ...graph.store import Store
from ..record.events import RunEnded, RunStarted, read_events, write_event
from ..record.outcome import STATUS_OF
from ..record.rows import Row
from ..record.tally import read_run, tally
from .messages import RunSpec, TryEnded


def row_without_a_run(start: RunStarted, reason: str) -> Row:
    """The row of a try whose clock never started."""
    end = RunEnded(status=STATUS_OF[reason], end_reason=reason, seconds=0)
    return tally([replace(start, at=time.time()), end])


def end_of_a_dead_process(spec: RunSpec, reason: str, cause: str) -> TryEnded:
    """End the try in its file, for `reason`. A result that the file has already stands."""
    with suppress(GraphError):  # The process died before it had made the file.
        if row := read_run(spec.file):
            with Store(spec.file) as store:
                if row.end_reason == "interrupted" and not read_events(store, RunEnded):
                    end = RunEnded(status=STATUS_OF[reason], end_reason=reason, seconds=row.seconds)
                    write_event(store, end)
            return TryEnded(read_run(spec.file), provenance_in(spec.file), cause)
    return TryEnded(row_without_a_run(spec.start, reason), spec.start.provenance, cause)


def provenance_in(file: Path) -> dict[str, object]:
    """What ran the try in `file`."""
    with Store(file, read_only=True) as store:
        return read_events(store, RunStarted)[0].provenance
