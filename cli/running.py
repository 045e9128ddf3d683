"""What `cairn run` does once it has a plan: runs it with progress, then shows the comparison."""

import asyncio
import signal

from rich.console import Console

from ..harness.experiment.folder import folder_for
from ..harness.experiment.launch import launch
from ..harness.experiment.plan import Plan
from ..harness.experiment.runner import Runner
from .progress import Progress
from .tables import heading, paired_table


def run_and_show(plan: Plan, *, report: bool) -> int:
    """The exit code: 0 if every run has a result, 1 if some have none, 130 if interrupted."""
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 20 + 45 * len(plan.arms)
    progress = Progress(console)
    progress.note(heading(plan))
    path = folder_for(plan)
    try:
        runner = asyncio.run(_launch(plan, progress))
    except asyncio.CancelledError:
        progress.note(f"Interrupted. Finished runs are kept in {path}; the same command goes on.")
        return 130
    console.print(paired_table(plan, runner.folder.rows))
    if report and any(row["status"] != "error" for row in runner.folder.rows.values()):
        from ..analysis.report.write import write_report

        written = write_report([path], path / "report", baseline=_baseline(plan))
        progress.note("\n".join([*written.sentences, f"Report: {written.page}"]))
    missing = len(runner.folder.remaining(plan))
    if missing and runner.capped:
        progress.note(f"The experiment's cap left {missing} runs unscored. Raise it to go on.")
    elif missing:
        progress.note(f"{missing} runs ended in `error`. The same command tries them again.")
    return 1 if missing else 0


async def _launch(plan: Plan, progress: Progress) -> Runner:
    task = asyncio.current_task()
    assert task
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN or number == signal.SIGINT:  # nohup
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    try:
        return await launch(plan, progress)
    finally:
        await progress.end()


def _baseline(plan: Plan) -> str:
    return "direct" if "direct" in plan.arms else next(iter(plan.arms))
