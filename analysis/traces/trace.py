"""Reads what one run left in its graph file."""

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from ...graph.errors import GraphError
from ...graph.records import Snapshot
from ...graph.store import Store
from ...harness.record.critical_path import CriticalPath, critical_path
from ...harness.record.events import Event, ModelCalled, read_events
from .timeline import TIMED, Timeline, timeline


class NoTrace(Exception):
    """Why a run has no graph or transcript to show."""


@dataclass(frozen=True)
class Trace:
    run: Any
    """Its row of the runs table."""
    snapshot: Snapshot
    timeline: Timeline
    events: list[Event]

    @cached_property
    def critical_path(self) -> CriticalPath:
        return critical_path(self.events, self.snapshot)


def read_trace(run: Any, more: Collection[type[Event]] = ()) -> Trace:
    """The trace of a row of the runs table, with the timeline's events and `more`."""
    if not run.graph or run.folder is None:
        raise NoTrace("The runs table names no graph file")
    folder: Path = run.folder.resolve()
    path = (folder / run.graph).resolve()
    # A table from elsewhere must not pull this machine's other experiments into a report.
    if not path.is_relative_to(folder):
        raise NoTrace("The graph file lies outside the runs table's folder")
    if not path.is_file():
        raise NoTrace("The graph file is missing")
    try:
        with Store(path, read_only=True) as store:
            snapshot, events = store.project().snapshot(), read_events(store, *TIMED, *more)
    except GraphError as error:
        raise NoTrace("The graph file cannot be read") from error
    return Trace(run, snapshot, timeline(events), events)


def some_traces(
    runs: pd.DataFrame, most: int, more: Collection[type[Event]] = ()
) -> Iterator[Trace]:
    """Those of at most `most` runs, spread evenly over `runs`, in which a model was called."""
    runs = runs[runs["graph"] != ""]
    for run in runs[:: math.ceil(len(runs) / most) or 1].itertuples():
        with suppress(NoTrace):
            trace = read_trace(run, more)
            if any(isinstance(event, ModelCalled) for event in trace.events):
                yield trace
