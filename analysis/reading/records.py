"""Caveats from what an experiment folder records beside its runs table."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

import pandas as pd

from ...harness.errors import Refusal
from ...harness.inputs.documents import read_document
from ..report import wording
from .runs import read_table

T = TypeVar("T")


def folder_caveats(runs: pd.DataFrame) -> list[str]:
    """Which arms did not use our loop, and what was spent on tries that no table holds."""
    caveats = []

    def gather(name: str, read: Callable[[Path], Iterable[T]]) -> list[T]:
        found = []
        for path in sorted({folder / name for folder in runs["folder"].unique()}):
            try:
                found += read(path) if path.is_file() else ()
            except Refusal as problem:
                # The statistics do not rest on these files, so the report goes on without them.
                caveats.append(f"{name} was not used: {problem}")
        return found

    for arm in sorted(set(gather("experiment.yaml", _foreign_arms)) & set(runs["arm"])):
        caveats.append(
            f"{arm}: it ran its own agent loop, not ours, so it differs from the other arms "
            "in more than coordination."
        )
    if tries := gather("voided.csv", read_table):
        tokens, cost = pd.DataFrame(tries)[["total_tokens", "cost_usd"]].sum()
        dollars = f" and {wording.dollars(cost)}" if cost else ""
        caveats.append(
            f"{wording.plural(len(tries), 'interrupted or retried run')} in voided.csv spent "
            f"{wording.tokens(tokens)} tokens{dollars}, which no figure here includes."
        )
    return caveats


def _foreign_arms(path: Path) -> list[str]:
    match read_document(path):
        case {"record": {"foreign_arms": list(arms)}}:
            return [str(arm) for arm in arms]
    return []
