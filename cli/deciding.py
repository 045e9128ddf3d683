"""`cairn run --until-decided`: runs the tasks in batches, and looks at the verdicts after each."""

from dataclasses import replace

from ..analysis.compare import analyse
from ..analysis.reading.runs import read_runs
from ..analysis.stats.looks import planned_looks
from ..analysis.stats.verdicts import is_settled
from ..harness.experiment.coordinator import Coordinator
from ..harness.experiment.folder import Folder, folder_for
from ..harness.experiment.launch import Observer, launch
from ..harness.experiment.plan import Plan


async def launch_until_decided(plan: Plan, observer: Observer) -> tuple[Coordinator, Plan]:
    """The last batch's coordinator, and `plan` less the runs that turned out not to be needed."""
    tasks = list(dict.fromkeys(key[:2] for key in plan.runs))
    runs_a_task = len(plan.runs) // len(tasks)
    made = Folder(folder_for(plan), plan).rows
    # An experiment that is taken up again has had the looks that it went on from.
    last_epoch = plan.experiment.epochs
    begun = [n for n, key in enumerate(plan.runs) if key in made and key.epoch == last_epoch]
    sizes = planned_looks(len(tasks), len(plan.arms) - 1)
    done = 0
    for size in (size for size in sizes[:-1] if size * runs_a_task > max(begun, default=0)):
        end = size * runs_a_task
        coordinator = await launch(replace(plan, runs=plan.runs[done:end]), observer)
        if coordinator.capped:
            return coordinator, plan
        done, unsettled = end, _unsettled(plan)
        if not unsettled:
            observer.note(f"Decided after {size} of {len(tasks)} tasks. The rest are not run.")
            return coordinator, replace(plan, runs=plan.runs[:end])
        observer.note(
            f"After {size} of {len(tasks)} tasks, not yet decided: {', '.join(unsettled)}."
        )
    return await launch(replace(plan, runs=plan.runs[done:]), observer), plan


def _unsettled(plan: Plan) -> list[str]:
    analysis = analyse(read_runs([folder_for(plan)]), baseline=plan.baseline)
    return [
        arm
        for arm, comparison in analysis.comparisons.items()
        if arm in plan.arms and not is_settled(comparison.verdicts, timed=analysis.timed)
    ]
