"""Finds suites and arms by name in Inspect's registry, so that a user's own plug in as ours do."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from inspect_ai import Task
from inspect_ai.dataset import Sample

from .arm import ARM_NAMES, Arm
from .errors import Refusal
from .inspect_private import registry_lookup
from .settings import unknown

SUITE_NAMES = ("smoke", "frontiermath", "cybench")
PROBLEM_FILES = (".csv", ".tsv", ".json", ".jsonl", ".yaml", ".yml")


def short_name(name: str) -> str:
    """What tables call the suite or arm `name`."""
    file, _, within = name.rpartition("@") if ".py@" in name else (name, "", "")
    if within or Path(file).suffix.lower() in (".py", *PROBLEM_FILES):
        return within or Path(file).stem
    name = name.rpartition("/")[2]
    return name.lower() if name.lower() in (*SUITE_NAMES, *ARM_NAMES) else name


def load_suite(
    name: str, *, tasks: Sequence[str] | None = None, sandbox: str | None = None, **args: Any
) -> Task:
    """The suite `name`: ours, an installed Inspect task, `FILE.py[@NAME]` or a file of problems.

    `tasks` and `sandbox` go to the suites that take them. The rest are its own arguments.
    """
    if Path(name).suffix.lower() in PROBLEM_FILES:
        name, args = "problems", args | {"problems": name}
    factory = _ours("task", name)
    if factory is None:
        raise Refusal(unknown("suite", name, SUITE_NAMES))
    accepted = inspect.signature(factory).parameters
    offered = {"tasks": tasks, "sandbox": sandbox}
    args |= {key: value for key, value in offered.items() if value and key in accepted}
    for key in args.keys() - accepted.keys():
        raise Refusal(f"{name}: {unknown('argument', key, accepted)}")
    return factory(**args)


def select(task: Task, ids: Sequence[str] | None) -> list[Sample]:
    """The samples of `task` with these ids, in any letter case, or all of them."""
    samples = {str(sample.id).lower(): sample for sample in task.dataset}
    for id in ids or ():
        if id.lower() not in samples:
            raise Refusal(unknown("task", id, [str(sample.id) for sample in task.dataset]))
    return [samples[id] for id in dict.fromkeys(map(str.lower, ids or samples))]


def load_arm(name: str, /, **settings: Any) -> Arm:
    """The arm `name`: ours, an installed solver or agent, or `FILE.py@NAME`."""
    factory = _ours("solver", name)
    if factory is None or name.lower() not in ARM_NAMES:
        raise Refusal(unknown("arm", name, ARM_NAMES))
    try:
        return factory(**settings)
    except Refusal as refusal:
        raise Refusal(f"arm {name}: {refusal}") from None


def _ours(kind: Any, name: str) -> Callable[..., Any] | None:
    found = registry_lookup(kind, f"cairn_eval/{name.lower().removeprefix('cairn_eval/')}")
    return found if callable(found) else None
