"""An experiment folder as the page lists it. It may be empty, in use, or left by a crash."""

import re
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from ..graph.errors import GraphError, NotFound
from ..harness.errors import Refusal
from ..harness.record.rows import read_rows
from ..harness.record.tally import read_run

TABLES = ("runs.csv", "voided.csv")

_FILE_NAME = re.compile(r"[A-Za-z0-9_.+-]{1,248}\.sqlite")
_WRITE_AHEAD = b"\x02\x02"
"""Bytes 18 and 19 of an SQLite file in that mode."""


def listing(folder: Path) -> dict[str, Any]:
    """Every try on record: the rows of both tables, and the graph files that have no row yet."""
    tries, problems = [], []
    for table in TABLES:
        try:
            tries += [{**row, "voided": table != "runs.csv"} for row in read_rows(folder / table)]
        except (Refusal, OSError):
            problems.append(
                f"{table} is not as `cairn run` wrote it. These figures come from the graph files."
            )
    files = {f"graphs/{file.name}": file for file in sorted(folder.glob("graphs/*.sqlite"))}
    for each in tries:
        file = files.pop(each["graph"], None)
        each["file"] = file and file.name
    for file in files.values():
        with suppress(GraphError, OSError):
            if not _is_being_made(graph_file(folder, file.name)):
                tries += _unrecorded(file, (_version(file), _version(_log(file))))
    return {"name": folder.name, "tries": tries, "problems": problems}


def graph_file(folder: Path, name: str) -> Path:
    file = folder / "graphs" / name
    if not _FILE_NAME.fullmatch(name) or file.is_symlink() or not file.is_file():
        raise NotFound("This experiment has no such run")
    return file


def tables_version(folder: Path) -> list[int]:
    """Changes whenever a try is recorded."""
    return [_version(folder / table) for table in TABLES]


def logs_version(folder: Path) -> list[int]:
    """Changes whenever a run writes to its file."""
    return sorted(filter(None, map(_version, folder.glob("graphs/*.sqlite-wal"))))


@lru_cache(maxsize=10_000)
def _unrecorded(file: Path, version: object) -> list[dict[str, str]]:
    row = read_run(file)
    if row is None:
        return []
    # Only the experiment can tell a run that goes on from one that was killed.
    going = {"status": "unfinished", "end_reason": ""} if row.end_reason == "interrupted" else {}
    return [{**row, **going, "file": file.name}]


def _is_being_made(file: Path) -> bool:
    """A reader could keep it from switching to write-ahead mode, and would then block its run."""
    if _log(file).exists():
        return False
    with file.open("rb") as stream:
        return stream.read(20)[18:] != _WRITE_AHEAD


def _log(file: Path) -> Path:
    return file.with_name(f"{file.name}-wal")


def _version(file: Path) -> int:
    """Zero if it is missing or empty, as is the log that a mere reader makes."""
    try:
        status = file.stat()
    except OSError:
        return 0
    return status.st_size and status.st_mtime_ns + status.st_size
