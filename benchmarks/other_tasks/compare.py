"""Makes the table, in the environment that has the tasks."""

import asyncio
import os
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from copy import copy
from multiprocessing import get_context
from pathlib import Path

import inspect_ai
from inspect_ai.model import get_model
from inspect_ai.scorer import value_to_float

from cairn_eval.harness.errors import Refusal
from cairn_eval.harness.experiment.launch import launch
from cairn_eval.harness.experiment.plan import make_plan
from cairn_eval.harness.experiment.settings import Experiment
from cairn_eval.harness.inputs.catalog import load_suite
from cairn_eval.harness.inspect_compat.speed import preload_first_call, tune_own_process

from . import stand_ins
from .agent import AGENTS
from .cases import CASES

ARMS = ("direct", "cairn", "race")


def plan_for(case, agent):
    """The first task of the suite, in an experiment folder that is empty."""
    out = Path("runs", case.name.replace(", ", "-"), agent)
    shutil.rmtree(out, ignore_errors=True)
    first = min(str(sample.id) for sample in load_suite(case.suite, case.args).dataset)
    suite = {"name": case.suite, "args": case.args, "tasks": [first]}
    common = {"model": f"agent/{agent}", "arms": ARMS, "slots": 2, "cutoff": 300, "out": out}
    return make_plan(Experiment.of({"suites": [suite]} | common | case.settings))


def under_arms(plan):
    rows = {key.arm: row for key, row in asyncio.run(launch(plan)).folder.rows.items()}
    return [_cell(rows.get(arm)) for arm in ARMS]


def _cell(row):
    if row is None or row.score is None:
        return row.end_reason if row else "not run"
    return f"{row.score:g}"


def under_inspect(plan, key):
    """With the task's own solver and limits. Only its sandbox is ours."""
    (suite,) = plan.suites.values()
    task = inspect_ai.task_with(
        copy(suite.task), dataset=list(suite.samples.values()), sandbox=None, epochs=1
    )
    logs = str(plan.experiment.out / "plain")
    (log,) = inspect_ai.eval(task, model=plan.model, log_dir=logs, display="none")
    if log.error:
        return "error"
    (score,) = log.samples[0].scores.values()
    return f"{value_to_float()(score.value[key] if key else score.value):g}"


def scores(case, agent):
    """Under plain Inspect, and under each arm."""
    AGENTS.update(right=case.right, wrong=case.wrong)
    plan = plan_for(case, agent)
    arms = under_arms(plan)
    return [under_inspect(plan, case.settings.get("score")), *arms]


def _forked(work, *args):
    """So that no eval leaves anything behind for the next."""
    with ProcessPoolExecutor(1, get_context("fork")) as process:
        return process.submit(work, *args).result()


def _load_once():
    """What each fork would otherwise load for itself."""
    load_suite("inspect_evals/gsm8k", {"fewshot": 0})
    preload_first_call(get_model("agent/right"))
    tune_own_process()


def main(folder, *wanted):
    os.chdir(folder)
    cases = [case for case in CASES if not wanted or any(part in case.name for part in wanted)]
    stand_ins.install(Path.cwd())
    if any(case.needs_image for case in cases):
        stand_ins.build_image()
    _load_once()
    print("| Task | Shape | Stood in for | `inspect eval` | `direct` | `cairn` | `race` |")
    print("|---|---|---|---|---|---|---|")
    refused, agree = [], True
    for case in cases:
        try:
            right, wrong = (_forked(scores, case, agent) for agent in ("right", "wrong"))
        except Refusal as refusal:
            reason = str(refusal).rpartition("its solver, which ")[2].partition(". ")[0]
            refused.append(f"| `{case.name}` | {case.shape} | {reason} |")
            if case.right.answer:
                print(f"{case.name} should run: {refusal}", file=sys.stderr)
                agree = False
            continue
        cells = [f"{good} / {bad}" for good, bad in zip(right, wrong, strict=True)]
        agree &= len(set(cells)) == 1 and right[0] != wrong[0] and "error" not in right + wrong
        row = [f"`{case.name}`", case.shape, case.stand_in, *cells]
        print(f"| {' | '.join(row)} |", flush=True)
    print("\n| Task | Shape | Refused, because its solver |\n|---|---|---|", *refused, sep="\n")
    return 0 if agree else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
