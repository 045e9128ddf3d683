"""Loads the suite that `validate` or `grade` was given, as `run` would."""

import argparse

from inspect_ai import Task
from inspect_ai.dataset import Sample

from ..harness.experiment.settings import SuiteEntry
from ..harness.inputs.catalog import load_suite, select
from ..harness.limits import Limits
from ..harness.scoring.scale import Scale


def load_named_suite(
    args: argparse.Namespace, tasks: str | list[str] | None
) -> tuple[Task, list[Sample]]:
    flags = {"problems": args.problems, "columns": args.columns}
    own = dict(args.suite_args) | {name: value for name, value in flags.items() if value}
    entry = SuiteEntry.of({"name": args.suite, "tasks": tasks, "args": own})
    task = load_suite(entry.name, entry.args, tasks=entry.tasks, sandbox=args.sandbox)
    return task, select(task, entry.tasks)


def scale_of(args: argparse.Namespace) -> Scale:
    given = {key: getattr(args, key) for key in ("score", "score_range", "threshold")}
    return Limits.of({key: value for key, value in given.items() if value is not None}).scale
