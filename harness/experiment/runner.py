"""Runs a plan. Each try at a run is one Inspect task, with one sample and a log of its own."""

import asyncio
import shutil
import time
from collections import Counter, deque
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from typing import Any

from inspect_ai import Task, TaskSource, eval_async, task_with
from inspect_ai.log import EvalLog
from inspect_ai.model import Model
from inspect_ai.scorer import CORRECT, INCORRECT, Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver

from ...graph.errors import StorageError
from ..arm import leave_result
from ..errors import Refusal
from ..inputs.own_task import set_up
from ..inspect_compat.evals import current_log, init_display_type
from ..inspect_compat.speed import tune_own_process
from ..models.connect import redact, warm
from ..models.faults import ProviderRefusal
from ..models.usage import Usage
from ..record.events import RunEnded, RunStarted
from ..record.rows import Row, RunKey
from ..record.tally import read_run, tally
from ..run import Run
from ..scoring.answers import checker_of
from .folder import Folder, file_name
from .plan import Plan

TRIES = 3
BATCH_PAIRS = 25
"""Times `parallel`, the pairs in one eval. Inspect keeps about 80 kB a run until its eval ends."""
MIN_FREE_BYTES = 20 * 2**20

# A task's settings that the experiment replaces. Inspect's limits would bind each arm differently.
_UNSET: dict[str, Any] = dict.fromkeys(
    [
        *("epochs", "metrics", "headline_metric", "early_stopping", "fail_on_error"),
        *(f"{kind}_limit" for kind in ("message", "token", "turn", "time", "working", "cost")),
    ]
)


@dataclass
class _Try:
    key: RunKey
    row: Row | None = None
    error: BaseException | None = None


class Runner(TaskSource):
    """Hands Inspect the next run whenever one ends, and records each in the folder.

    Args:
        plan: The runs.
        folder: Where their results go. Runs that it has already are left out.
        model: The plan's model, connected.
        on_row: Told of each try's row, and of the cause if that is an `error`.
    """

    def __init__(
        self, plan: Plan, folder: Folder, model: Model, on_row: Callable[[Row, str], None]
    ) -> None:
        self.plan, self.folder = plan, folder
        self.queue = deque(folder.remaining(plan))
        self.live: dict[RunKey, Run] = {}
        """The runs whose clocks are going."""
        self.capped = False
        """Whether the experiment's cap has stopped it."""
        self._model, self._on_row = model, on_row
        self._tries: dict[str, _Try] = {}
        self._tried: Counter[RunKey] = Counter()
        self._batch: set[tuple[str, str, int]] = set()
        self._failure: BaseException | None = None
        earlier = [
            (row.spent_tokens, row.cost_usd or 0) for row in [*folder.rows.values(), *folder.voided]
        ]
        self._tokens = sum(tokens for tokens, _ in earlier)
        self._dollars = sum(dollars for _, dollars in earlier)

    async def run(self) -> None:
        self._spend(Usage())
        tune_own_process()
        init_display_type("none")
        while self._may_go_on():
            self._batch.clear()
            batch = asyncio.ensure_future(self._evaluate())
            try:
                await asyncio.shield(batch)
            finally:  # Inspect swallows a cancellation, so it gets one of its own.
                batch.cancel()
                await asyncio.wait([batch])
        if self._failure is not None:
            raise self._failure

    async def _evaluate(self) -> None:
        await eval_async(
            self,
            model=self._model,
            log_dir=str(self.folder.path / "logs"),
            max_tasks=self.plan.experiment.parallel,
            log_realtime=False,
            log_model_api=False,
            log_header_only=True,
            ctl_server=False,
        )

    def initial_tasks(self) -> list[Task]:
        return [task for _ in range(self.plan.experiment.parallel) for task in self._next()]

    async def task_complete(self, log: EvalLog) -> list[Task]:
        done = self._tries.pop((log.eval.metadata or {})["cairn_try"])
        if log.status == "cancelled" or (self._failure and done.row is None):
            return []
        try:
            self._record_end(done, log)
        except OSError as error:
            self._stop(error)
        return self._next()

    def _record_end(self, done: _Try, log: EvalLog) -> None:
        if done.row is None:  # The sandbox or the task's own set-up failed.
            failed = RunEnded(status="error", end_reason="sandbox", seconds=0)
            about = self._about(done.key, log.location)
            done.row = tally([about, failed])
            self.folder.add(done.row)
        failed = done.row.status == "error"
        cause = (done.error and str(done.error)) or (log.error and log.error.message) or ""
        self._on_row(done.row, redact(cause) if failed else "")
        if failed and self._tried[done.key] < TRIES:
            self.queue.appendleft(done.key)

    def _may_go_on(self) -> bool:
        if self.queue and shutil.disk_usage(self.folder.path).free < MIN_FREE_BYTES:
            self._stop(Refusal(f"The disk that holds {self.folder.path} is full. Make room."))
        return bool(self.queue) and not (self.capped or self._failure)

    def _next(self) -> list[Task]:
        if not self._may_go_on():
            return []
        batch = self._batch | {self.queue[0][:3]}
        if len(batch) > BATCH_PAIRS * self.plan.experiment.parallel:
            return []
        self._batch, key = batch, self.queue.popleft()
        self._tried[key] += 1
        name = f"{'/'.join(map(str, key))}/{self._tried[key]}"
        this_try = self._tries[name] = _Try(key)

        async def solve(state: TaskState, generate: Generate) -> TaskState:
            return await self._solve(this_try, state, generate)

        suite = self.plan.suites[key.suite]
        task = task_with(
            copy(suite.task),
            name=file_name(f"{key.suite}-{key.task}-{key.arm}"),
            dataset=[suite.samples[key.task]],
            sandbox=suite.samples[key.task].sandbox,
            solver=paired(solve),
            scorer=accepted(),
            metadata={**key._asdict(), "cairn_try": name},
            model=self._model,
            **_UNSET,
        )
        return [task]

    async def _solve(self, this_try: _Try, state: TaskState, generate: Generate) -> TaskState:
        state = await set_up(self.plan.suites[this_try.key.suite].task.solver, state, generate)
        await warm(self._model)
        try:
            run = await self._execute(this_try, state, generate)
        except (StorageError, OSError) as error:  # We can't keep records, as on a full disk.
            self._stop(error)
            raise
        this_try.error = run.error
        if isinstance(run.error, ProviderRefusal | StorageError):
            self._stop(run.error)
        return leave_result(run)

    async def _execute(self, this_try: _Try, state: TaskState, generate: Generate) -> Run:
        key = this_try.key
        arm, checker = self.plan.arms[key.arm], checker_of(self.plan.suites[key.suite].task)
        file = self.folder.new_graph(key)
        run = self.live[key] = Run(state, generate, checker, arm.limits, file)
        run.on_spending = self._spend
        if self.capped or self._failure:  # The experiment stopped while this sandbox started.
            run.end("interrupted")
        try:
            await run.execute(arm.policy, self._about(key, current_log()))
        finally:
            del self.live[key]
            # Before the sandbox is cleaned up and the log written, so that no death loses the run.
            if row := read_run(file):
                this_try.row = row
                self.folder.add(this_try.row)
        return run

    def _about(self, key: RunKey, log: str) -> RunStarted:
        limits = self.plan.arms[key.arm].limits
        return RunStarted(
            **key._asdict(),
            at=time.time(),
            model=self.plan.model,
            source=self.plan.source,
            slots=limits.slots,
            cutoff_seconds=limits.cutoff,
            log=log and self.folder.relative(log),
        )

    def _spend(self, usage: Usage) -> None:
        self._tokens += usage.spent_tokens
        self._dollars += usage.cost_usd or 0
        tokens, dollars = self.plan.experiment.total_tokens, self.plan.experiment.total_dollars
        if (tokens and self._tokens >= tokens) or (dollars and self._dollars >= dollars):
            self.capped = True
            for run in self.live.values():
                run.end("experiment_cap")

    def _stop(self, failure: BaseException) -> None:
        """End the experiment for a cause that would spoil every further run."""
        self._failure = self._failure or failure
        for run in self.live.values():
            run.end("interrupted")


@solver
def paired(solve: Solver) -> Solver:
    """Inspect takes only solvers that a registered factory made."""
    return solve


@scorer(metrics=[accuracy()])
def accepted() -> Scorer:
    """Repeats the verdict that the suite's checker gave during the run."""

    async def repeat(state: TaskState, target: Target) -> Score:
        reason = state.store.get("cairn")["end_reason"]
        value = CORRECT if reason == "accepted" else INCORRECT
        return Score(value=value, answer=state.output.completion, explanation=reason)

    return repeat
