"""Finds suites and arms by name in Inspect's registry, so that a user's own plug in as ours do."""

import inspect
import os
import runpy
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from inspect_ai import Task
from inspect_ai.agent import as_solver, is_agent
from inspect_ai.dataset import Sample
from inspect_ai.solver import Solver
from inspect_ai.util import registry_info

from ..arm import ARM_NAMES, Arm
from ..errors import Refusal
from ..inspect_compat.evals import load_tasks, registry_lookup
from ..loops.bridged.coding_agents import CODING_AGENTS, coding_agent
from ..loops.bridged.command import CommandAgent
from ..loops.bridged.inspect_agent import InspectAgent
from ..loops.choice import NATIVE, LoopChoice
from ..loops.foreign import foreign_arm
from .settings import unknown
from .widths import by_width, is_reasoning_gym

SUITE_NAMES = ("smoke", "frontiermath", "cybench", "reasoning-gym")
_CODING_AGENTS_IN_INSPECT = {
    "inspect_swe/codex_cli": "codex",
    "inspect_swe/claude_code": "claude-code",
    "inspect_swe/mini_swe_agent": "mini-swe-agent",
}
PROBLEM_FILES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".yaml", ".yml", ".parquet")


def short_name(name: str) -> str:
    """What tables call the suite or arm `name`."""
    file, within = _file_and_name(name)
    if file or Path(name).suffix.lower() in PROBLEM_FILES:
        return within or Path(name).stem
    name = name.rpartition("/")[2]
    return name.lower() if name.lower() in (*SUITE_NAMES, *ARM_NAMES) else name


def source_file(name: str) -> Path | None:
    """The user's Python file that the suite or arm `name` is in, if any."""
    return _file_and_name(name)[0]


def load_suite(
    name: str,
    args: Mapping[str, Any] | None = None,
    *,
    tasks: Sequence[str] | None = None,
    sandbox: str | None = None,
) -> Task:
    """The suite `name`: ours, an installed Inspect task, `FILE.py[@NAME]` or a file of problems.

    `args` are its own arguments. `tasks` and `sandbox` go to those of our suites that take them.
    """
    args = dict(args or {})
    if Path(name).suffix.lower() in PROBLEM_FILES:
        name, args = "problems", args | {"problems": name}
    if is_reasoning_gym(name):
        args, *others = by_width(name, args).values()
        if others:
            raise Refusal("width: only an experiment takes several. Give one here.")
    if factory := _ours("task", "reasoning_gym" if is_reasoning_gym(name) else name):
        accepted = inspect.signature(factory).parameters
        offered = {"tasks": tasks, "sandbox": sandbox}
        args |= {key: value for key, value in offered.items() if value and key in accepted}
        for key in args.keys() - accepted.keys():
            raise Refusal(f"{name} takes no {key!r}. It takes {', '.join(accepted)}.")
        if name == "problems" and "problems" not in args:
            raise Refusal("Name the file of problems itself, as in `cairn run problems.csv`.")
        return factory(**args)
    return _own_task(name, args)


def select(task: Task, ids: Sequence[str] | None) -> list[Sample]:
    """The samples of `task` with these ids, or all. Letter case matters only where it must."""
    exact = {str(sample.id): sample for sample in task.dataset}
    samples = {id.lower(): sample for id, sample in exact.items()} | exact
    chosen = {}
    for id in ids or exact:
        sample = samples.get(id) or samples.get(id.lower())
        if sample is None:
            raise Refusal(unknown("task", id, exact))
        chosen[sample.id] = sample
    return list(chosen.values())


def load_arm(name: str, /, **settings: Any) -> Arm:
    """The arm `name`: ours, an installed solver or agent, or `FILE.py@NAME`."""
    with _blamed_on(f"arm {name}"):
        # Direct on that loop is the same agent, with our feedback and its set-up off the clock.
        if (known := _CODING_AGENTS_IN_INSPECT.get(name, name)) in CODING_AGENTS:
            loop = LoopChoice(known, coding_agent(known, settings))
            return replace(load_arm("direct"), settings=settings, loop=loop)
        file, within = _file_and_name(name)
        factory = _from_file(file, within) if file else _registered_arm(name)
        if factory is not None and not name.endswith("_oracle"):
            made = factory(**settings)
            return made if isinstance(made, Arm) else foreign_arm(factory, settings)
    raise Refusal(unknown("arm", name, ARM_NAMES))


def load_loop(name: str) -> LoopChoice:
    """The loop `name`: ours, a coding agent, an installed Inspect agent, or `FILE.py@NAME`."""
    file, within = _file_and_name(name)
    known = _CODING_AGENTS_IN_INSPECT.get(name, name.strip().lower().replace("_", "-"))
    if known == NATIVE:
        return LoopChoice()
    if known in CODING_AGENTS:
        return LoopChoice(known, CODING_AGENTS[known]())
    with _blamed_on(f"loop {name}"):
        found = _from_file(file, within, CommandAgent) if file else _registered("agent", name)
        if isinstance(found, CommandAgent):
            files = {
                inside: Path(path).resolve(strict=True) for inside, path in found.files.items()
            }
            return LoopChoice(short_name(name), replace(found, files=files))
        if found and registry_info(found).type != "agent":
            raise Refusal("a loop is an @agent or a CommandAgent. A solver can be an arm.")
        if found:
            return LoopChoice(short_name(name), InspectAgent(found))
    raise Refusal(unknown("loop", name, [NATIVE, *CODING_AGENTS]))


def load_oracle(name: str) -> Solver:
    """The solver or agent `name`, installed or in `FILE.py[@NAME]`, that solves a suite's tasks."""
    with _blamed_on(f"oracle {name}"):
        file, within = _file_and_name(name)
        factory = _from_file(file, within) if file else _registered_arm(name)
        if factory is None:
            raise Refusal("no solver has that name. Write PACKAGE/NAME or FILE.py@NAME.")
        made = factory()
        return as_solver(made) if is_agent(made) else made


def arm_file(name: str) -> Path | None:
    """The file that defines the arm `name`, unless it was typed into an interpreter."""
    if file := source_file(name):
        return file.resolve()
    module = inspect.getmodule(_registered_arm(name))
    return Path(file) if (file := getattr(module, "__file__", None)) else None


def _registered_arm(name: str) -> Callable[..., Any] | None:
    return _ours("solver", name) or _registered("agent", name) or _registered("solver", name)


def _own_task(name: str, args: dict[str, Any]) -> Task:
    file, within = _file_and_name(name)
    if file is None and not _registered("task", name):
        raise Refusal(unknown("suite", name, SUITE_NAMES))
    with _blamed_on(name):
        spec = "@".join(filter(None, [os.path.relpath(_existing(file)), within])) if file else name
        tasks = load_tasks(spec, args)
        if not tasks:
            raise Refusal("it defines no @task.")
        if len(tasks) > 1:
            names = ", ".join(task.name for task in tasks)
            raise Refusal(
                f"it has several tasks ({names}). Name one, as in {name}@{tasks[0].name}."
            )
        (task,) = tasks
        if not task.scorer:
            raise Refusal("the task has no scorer, so no answer could be accepted.")
        for number, sample in enumerate(task.dataset, 1):
            sample.id = number if sample.id is None else sample.id
        for id, count in Counter(str(sample.id) for sample in task.dataset).items():
            if count > 1:
                raise Refusal(f"{count} samples have the id {id!r}. Give each its own.")
    return task


def _from_file(file: Path, name: str, *also: type) -> Any:
    sys.path.insert(0, str(_existing(file).resolve().parent))
    try:
        defined = runpy.run_path(str(file), run_name=file.stem)
    finally:
        del sys.path[0]
    arms = {
        key: value
        for key, value in defined.items()
        if isinstance(value, also) or (_is_solver_or_agent(value) and value.__module__ == file.stem)
    }
    if not arms:
        raise Refusal("the file defines no @arm, @solver or @agent.")
    if not name and len(arms) > 1:
        raise Refusal(f"the file has several ({', '.join(arms)}). Name one after an @.")
    if name and name not in arms:
        raise Refusal(unknown("arm", name, arms))
    return arms[name or next(iter(arms))]


def _is_solver_or_agent(value: object) -> bool:
    try:
        return inspect.isfunction(value) and registry_info(value).type in ("solver", "agent")
    except ValueError:
        return False


def _file_and_name(name: str) -> tuple[Path | None, str]:
    file, _, within = name.rpartition("@") if ".py@" in name else (name, "", "")
    return (Path(file), within) if file.endswith(".py") else (None, "")


def _existing(file: Path) -> Path:
    if not file.is_file():
        raise Refusal("there is no such file.")
    return file


def _ours(kind: str, name: str) -> Callable[..., Any] | None:
    name = name.lower().removeprefix("cairn_eval/")
    # Inspect leaves the prefix off when it doesn't see us as installed, as in a bare checkout.
    found = _registered(kind, f"cairn_eval/{name}") or _registered(kind, name)
    return found if found and found.__module__.startswith("cairn_eval.") else None


def _registered(kind: Any, name: str) -> Callable[..., Any] | None:
    found = registry_lookup(kind, name)
    return found if callable(found) else None


@contextmanager
def _blamed_on(what: str) -> Iterator[None]:
    """A user's code may raise anything. Say whose it was, in one line."""
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{what}: {refusal}") from None
    except Exception as error:
        raise Refusal(f"{what}: {type(error).__name__}: {' '.join(str(error).split())}") from None
