"""The verdict that the front page shows: the report's own sentences, from the table as it is."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from ..harness.record.rows import read_table
from .folder import tables_version


def verdict(folder: Path) -> dict[str, Any]:
    return _verdict(folder, tuple(tables_version(folder)))


@lru_cache(maxsize=1)
def _verdict(folder: Path, version: object) -> dict[str, Any]:
    table = folder / "runs.csv"
    arms = [run["arm"] for run in read_table(table, ["arm"]).values()] if table.exists() else []
    if len(set(arms)) < 2:
        return {"arms": [], "notes": []}

    # These take a second to import, which the page need not wait for.
    from ..analysis.compare import analyse
    from ..analysis.reading.runs import read_runs
    from ..analysis.report import sentences
    from ..analysis.report.caveats import caveats

    analysis = analyse(read_runs([folder]))
    own = sentences.models(analysis, analysis.baseline)
    return {
        "arms": [
            {
                "verdict": sentences.overall(analysis, each),
                "models": sentences.models(analysis, arm),
                "why": sentences.why(analysis, arm),
            }
            for arm, each in analysis.comparisons.items()
        ],
        "notes": [
            *([f"{analysis.baseline}: {own}"] if own else []),
            *caveats(analysis),
            sentences.level(analysis),
        ],
    }
