"""What `cairn run --dry-run` prints."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from ..harness.errors import Refusal
from ..harness.experiment.estimate import estimate, worst_case_seconds
from ..harness.experiment.folder import Folder, folder_for
from ..harness.experiment.launch import connect_model
from ..harness.experiment.plan import Plan
from ..harness.quantities import format_duration
from ..harness.record.rows import RunKey, read_rows
from .tables import heading
from .terminal import plain


def show_plan(plan: Plan, pilot: Path | None) -> None:
    folder = Folder(folder_for(plan), plan)
    runs = folder.remaining(plan)
    lines = [heading(plan)]
    for (suite, task, epoch), pair in groupby(runs, key=lambda key: key[:3]):
        lines.append(f"  {suite}/{task}, epoch {epoch}: {', '.join(key.arm for key in pair)}")
    done = len(plan.runs) - len(runs)
    lines.append(
        f"{len(runs)} runs to make" + (f"; the folder has the other {done}." if done else ".")
    )
    lines.append(
        f"Worst case, if all reach the cutoff: {format_duration(worst_case_seconds(plan, runs))}."
    )
    lines.append(_cost(plan, runs, pilot))
    try:
        connect_model(plan)
    except Refusal as refusal:
        lines.append(f"Not ready to run: {refusal}")
    print(plain("\n".join(lines)))


def _cost(plan: Plan, runs: Sequence[RunKey], pilot: Path | None) -> str:
    if pilot is None:
        return "For an estimate of the cost, run a few tasks and give their folder as --pilot."
    rows = read_rows(pilot / "runs.csv" if pilot.is_dir() else pilot)
    if not rows:
        raise Refusal(f"The pilot {pilot} has no runs. Give a folder that `cairn run` made.")
    guess = estimate(plan, runs, rows)
    dollars = (
        "an unknown price (give --price)" if guess.dollars is None else f"${guess.dollars:,.2f}"
    )
    return (
        f"Estimated from the pilot: {format_duration(guess.seconds)} and {guess.tokens:,.0f} "
        f"tokens, for {dollars}. It had the task of {guess.runs_seen} of these runs; the rest "
        "take its means."
    )
